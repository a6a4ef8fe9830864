//! The ffmpeg process that writes the redacted copy.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};

use crate::error::Fault;
use crate::ffmpeg::Log;
use crate::planes::Planes;
use crate::source::Source;

/// It does not outlive this value.
pub struct Encoder {
    child: Child,
    log: Option<JoinHandle<Log>>,
}

impl Encoder {
    /// The format is the one that ffmpeg takes the file's extension for. Only the sound comes from `source`.
    pub fn start(
        source: &Source,
        [width, height]: [usize; 2],
        fps: f64,
        start: f64,
        file: &Path,
    ) -> Result<Self, Fault> {
        let mut command = Command::new("ffmpeg");
        command.env("AV_LOG_FORCE_NOCOLOR", "1").args([
            "-y",
            "-nostats",
            "-hide_banner",
            "-loglevel",
            "level+error",
        ]);
        command.args([
            "-f",
            "rawvideo",
            "-pixel_format",
            "yuv420p",
            "-video_size",
            &format!("{width}x{height}"),
        ]);
        command.args([
            "-framerate",
            &format!("{fps:.3}"),
            "-itsoffset",
            &format!("{start:.3}"),
            "-i",
            "pipe:0",
        ]);
        command.args(["-protocol_whitelist", "file", "-i"]).arg(&source.input);
        command.args(["-map", "0:v", "-map", "1:a?", "-map_metadata", "-1", "-map_chapters", "-1"]);
        // Each encoder takes the option of quality that it knows.
        command
            .args(["-crf", "20", "-q:v", "3"])
            .arg(["file:".as_ref(), file.as_os_str()].join("".as_ref()));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut encoder = Self { child: command.spawn().map_err(Fault::NoFfmpeg)?, log: None };
        let messages = encoder.child.stderr.take().expect("it was piped");
        encoder.log = Some(
            thread::Builder::new().spawn(|| Log::read(messages, drop)).map_err(Fault::System)?,
        );
        Ok(encoder)
    }

    /// If it fails, [`Self::finish`] tells why.
    pub fn write(&mut self, planes: &Planes) -> io::Result<()> {
        self.child.stdin.as_mut().expect("it was piped").write_all(planes.bytes())
    }

    pub fn finish(mut self) -> Result<(), Fault> {
        if self.child.wait().map_err(Fault::System)?.success() {
            return Ok(());
        }
        let log = self.log.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        Err(Fault::Copy(format!("ffmpeg says: {}", log.complaints.join("; "))))
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
