//! ffmpeg's command line. The user's text appears only as the input and as the name of a file of
//! certificates, each a whole argument.

use std::fs::File;
use std::process::Command;
use std::time::Duration;

use plate_pipeline::Frame;

use super::version::{self, Version};
use crate::error::Fault;
use crate::options::{Certificates, Options};
use crate::source::{Source, Transport};

/// The silence after which a connection has failed.
pub const SILENCE: Duration = Duration::from_secs(10);
/// A frame this share of a period early still begins it, since containers round their times.
const PERIOD_SLACK: f64 = 0.02;

/// How much of a stream ffmpeg studies before it gives the first frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probe {
    /// About one frame, which is enough unless sound comes well before the first picture.
    Brief,
    /// ffmpeg's default of 5 seconds.
    Thorough,
}

/// How to decode one source with the ffmpeg that is installed.
pub struct Recipe {
    pub source: Source,
    pub options: Options,
    version: Version,
}

impl Recipe {
    /// Fails if ffmpeg is missing or cannot do what the options ask.
    pub fn new(source: Source, options: Options) -> Result<Self, Fault> {
        let mut recipe = Self { source, options, version: Version::installed()? };
        if let Certificates::SignedBy(path) = &recipe.options.certificates {
            // Some builds of ffmpeg pass over a file that they cannot open.
            File::open(path).map_err(|cause| Fault::Authorities(path.clone(), cause))?;
        }
        let is_rtsps = recipe.source.uses_tls && recipe.source.transport == Transport::Rtsp;
        if is_rtsps && !version::checks_rtsps()? {
            if recipe.options.certificates != Certificates::Any {
                return Err(Fault::UncheckedCertificate);
            }
            // This ffmpeg would refuse even the option that turns the check off.
            recipe.source.uses_tls = false;
        }
        Ok(recipe)
    }

    /// Whether frames may be on their way as they happen, so that a delay matters.
    pub fn may_be_live(&self) -> bool {
        self.source.is_url() || self.options.live && !self.source.is_file()
    }

    /// The command that writes bare 4:2:0 frames to standard output, and describes each on standard error.
    pub fn command(&self, probe: Probe) -> Command {
        let mut command = Command::new("ffmpeg");
        command.env("AV_LOG_FORCE_NOCOLOR", "1");
        command.args(["-nostdin", "-nostats", "-hide_banner", "-loglevel", "repeat+level+info"]);
        // The frames before a stream's first keyframe fail to decode, and may be most of a short clip.
        command.args(["-max_error_rate", "1", "-max_pixels", &Frame::MAX_PIXELS.to_string()]);
        command.args(self.transport_options()).args(self.delay_options(probe));
        if let Some(timeout) = self.timeout_option() {
            command.args([timeout, &SILENCE.as_micros().to_string()]);
        }
        if self.source.uses_tls {
            let is_checked = self.options.certificates != Certificates::Any;
            command.args(["-tls_verify", if is_checked { "1" } else { "0" }]);
            if let Certificates::SignedBy(path) = &self.options.certificates {
                command.arg("-ca_file").arg(path);
            }
        }
        command.args(["-protocol_whitelist", self.protocols(), "-i"]).arg(&self.source.input);

        let timing = if self.version >= Version::RELEASE_5_1 { "-fps_mode" } else { "-vsync" };
        command.args(["-an", "-sn", "-dn", "-map_metadata", "-1", "-map_chapters", "-1"]);
        command.args(["-vf", &self.filters(), timing, "passthrough", "-noautoscale"]);
        // More threads would hold frames back, and buffered output would copy each once more.
        command.args(["-threads", "1", "-avioflags", "direct", "-enc_time_base", "1/1000000"]);
        command.args(["-f", "rawvideo", "pipe:1"]);
        command
    }

    /// No URL may open a file and no file a URL, so a playlist cannot lead from one to the other.
    fn protocols(&self) -> &'static str {
        match self.source.transport {
            Transport::File | Transport::PatternLikeFile => "file",
            Transport::Stdin => "pipe",
            Transport::Rtsp => "rtp,udp,tcp,tls",
            Transport::Rtmp => "rtmp,rtmps,tcp,tls",
            Transport::Http => "http,https,httpproxy,tcp,tls,crypto",
            Transport::Srt => "srt",
            Transport::Tcp => "tcp",
            Transport::Udp => "udp",
        }
    }

    fn transport_options(&self) -> &'static [&'static str] {
        match self.source.transport {
            Transport::PatternLikeFile => &["-f", "image2pipe"],
            Transport::Rtsp => &["-rtsp_flags", "prefer_tcp"],
            Transport::Udp => &["-overrun_nonfatal", "1"],
            _ => &[],
        }
    }

    fn timeout_option(&self) -> Option<&'static str> {
        match self.source.transport {
            Transport::File | Transport::PatternLikeFile | Transport::Stdin => None,
            // Before 5.0, `-timeout` made the RTSP client a server.
            Transport::Rtsp if self.version < Version::RELEASE_5_0 => Some("-stimeout"),
            // These two pay no heed to `-rw_timeout`.
            Transport::Rtsp | Transport::Udp => Some("-timeout"),
            Transport::Rtmp | Transport::Http | Transport::Srt | Transport::Tcp => {
                Some("-rw_timeout")
            }
        }
    }

    fn delay_options(&self, probe: Probe) -> Vec<&'static str> {
        let mut options = Vec::new();
        if self.may_be_live() {
            // Decoding several frames at once holds back one frame for each thread.
            options.extend(["-thread_type", "slice"]);
        }
        if self.source.transport == Transport::Stdin {
            // A pipe cannot be tried again, so it gets a longer look than a URL.
            options.extend(["-analyzeduration", "300000", "-fpsprobesize", "0"]);
        } else if self.source.is_url() && probe == Probe::Brief {
            options.extend(["-analyzeduration", "200000", "-fpsprobesize", "0"]);
            options.extend(["-probesize", "4096"]);
        }
        options
    }

    /// None of these touches the pixels of ordinary video, which is 8-bit 4:2:0 with square pixels.
    fn filters(&self) -> String {
        let fps = self.options.fps;
        let period = |time| format!("floor({time}*{fps}+{PERIOD_SLACK})");
        // Unlike the `fps` filter, this never repeats a frame, and keeps the true times.
        let mut is_due = format!("not(eq({},{}))", period("t"), period("prev_selected_t"));
        if self.may_be_live() {
            // ffmpeg counts a stream without times at 25 frames a second however slow it is, so a
            // frame is also due by the clock. Variable 0 holds the clock at the last chosen frame.
            is_due = format!("if({is_due}+gte((time(0)-ld(0))*{fps},1),st(0,time(0)))");
        }
        [
            &format!("select='gt({is_due},0)'"),
            // Pixels are made square by stretching, which loses no detail.
            "scale='iw*max(1,sar)':'ih/min(1,sar)':interl=-1",
            "format=yuv420p|yuvj420p",
            "settb=1/1000000",
            "showinfo=checksum=0",
        ]
        .join(",")
    }

    /// Which of the periods of `1 / fps` seconds a time lies in, as the filters count them.
    pub fn period(&self, time: f64) -> f64 {
        (time * self.options.fps + PERIOD_SLACK).floor()
    }
}
