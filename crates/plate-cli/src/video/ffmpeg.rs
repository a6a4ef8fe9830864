//! The ffmpeg process that decodes a video. Frames come on its standard output, and their times
//! on its standard error.

use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use plate_pipeline::Frame;

use super::log::{self, Stamp};
use super::source::Source;
use super::y4m::{Planes, Y4m};

/// A frame, and its time in seconds.
pub type Timed = (f64, Planes);

pub struct Ffmpeg {
    child: Running,
    frames: Y4m<ChildStdout>,
    stamps: Receiver<Stamp>,
    last: Option<Stamp>,
    complaints: JoinHandle<Vec<String>>,
}

impl Ffmpeg {
    /// Starts to decode `source`, to give at most `rate` frames for each second of it until `stop` is set.
    pub fn start(source: &Source, rate: f64, stop: Arc<AtomicBool>) -> Result<Self> {
        let mut child = Command::new("ffmpeg")
            .args(["-nostdin", "-nostats", "-hide_banner", "-loglevel", "repeat+level+info"])
            .args(["-max_pixels", &Frame::MAX_PIXELS.to_string()])
            .args(source.arguments())
            .args(["-an", "-sn", "-dn", "-vf", &filters(rate), "-fps_mode", "passthrough"])
            .args(["-enc_time_base", "1/1000000", "-f", "yuv4mpegpipe", "pipe:1"])
            .env("AV_LOG_FORCE_NOCOLOR", "1")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context(
                "cannot start ffmpeg, which decodes video; install version 5.1 or later \
                 (apt install ffmpeg, brew install ffmpeg) and put it on the PATH",
            )?;
        let (frames, log) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        // With the usual 64 KiB, the two processes would wake each other fifty times a frame.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&frames, 1 << 20);
        let (send_stamp, stamps) = mpsc::channel();
        let complaints = thread::spawn(move || log::sort(log, &send_stamp));
        let child = Running::until(stop, child);
        Ok(Self { child, frames: Y4m::new(frames), stamps, last: None, complaints })
    }

    pub fn read(&mut self) -> Result<Option<Timed>> {
        let Some(planes) = self.frames.read()? else { return Ok(None) };
        let stamp = self.stamps.recv_timeout(Duration::from_secs(30));
        let stamp = stamp.map_err(|_| anyhow!("ffmpeg gave a frame without its time"))?;
        Ok(Some((self.last.insert(stamp).time, planes)))
    }

    /// Whether frames have come of a video that says how long it is.
    pub fn has_length(&self) -> bool {
        self.last.is_some_and(|stamp| stamp.has_length)
    }

    /// After the last frame, fails unless the whole video was decoded.
    pub fn finish(self, source: &Source) -> Result<()> {
        let status = lock(&self.child.0).wait()?;
        let complaints = self.complaints.join().unwrap_or_default();
        let complaints: Vec<_> = complaints.iter().map(|line| source.censor(line)).collect();
        let fault = if self.last.is_some() { "damaged or broken off" } else { "gave no video" };
        ensure!(complaints.is_empty(), "{fault}; ffmpeg says: {}", complaints.join("; "));
        ensure!(status.success(), "{fault}; ffmpeg ended with {status}");
        ensure!(self.last.is_some(), "{fault}");
        Ok(())
    }
}

/// A process that does not outlive us.
struct Running(Arc<Mutex<Child>>);

impl Running {
    /// Ends the process when `stop` is set, since nothing else ends a wait for a silent source.
    fn until(stop: Arc<AtomicBool>, child: Child) -> Self {
        let running = Self(Arc::new(Mutex::new(child)));
        let watched = Arc::clone(&running.0);
        thread::spawn(move || {
            while !stop.load(Ordering::Relaxed) && Arc::strong_count(&watched) > 1 {
                thread::sleep(Duration::from_millis(50));
            }
            let _ = lock(&watched).kill();
        });
        running
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut child = lock(&self.0);
        let _ = child.kill();
        let _ = child.wait();
    }
}

fn lock(child: &Mutex<Child>) -> MutexGuard<'_, Child> {
    child.lock().unwrap_or_else(PoisonError::into_inner)
}

/// None of these touches the pixels of ordinary video, which is 8-bit 4:2:0 with square pixels.
fn filters(rate: f64) -> String {
    let period = |time| format!("floor({time}*{rate}+0.02)");
    [
        // Unlike `fps`, this never repeats a frame, and keeps the true times.
        &format!("select='not(eq({},{}))'", period("t"), period("prev_selected_t")),
        // Pixels are made square by stretching, which loses no detail.
        "scale='iw*max(1,sar)':'ih/min(1,sar)'",
        "format=yuv420p|yuvj420p",
        "settb=1/1000000",
        // Only a frame that has metadata gets its time printed.
        "metadata=add:key=plate:value=1",
        r"metadata=print:key=plate:direct=1:file='pipe\:2'",
    ]
    .join(",")
}
