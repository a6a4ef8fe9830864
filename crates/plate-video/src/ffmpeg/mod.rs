//! The ffmpeg process that decodes a video. Bare frames come on its standard output. Their times
//! and sizes come on its standard error, since no container that it writes lets the size change.

mod command;
mod log;
mod version;

use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use self::command::SILENCE;
pub use self::command::{Probe, Recipe};
pub use self::log::{Input, Log, Stamp};
use crate::error::Fault;
use crate::planes::Planes;

/// How often a wait looks whether it should stop.
pub const TICK: Duration = Duration::from_millis(50);
/// A URL has failed when it gives no frame for this long, though it may still send sound.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// One run of ffmpeg, which does not outlive this value.
pub struct Ffmpeg<'a> {
    recipe: &'a Recipe,
    child: Child,
    frames: ChildStdout,
    stamps: Receiver<Stamp>,
    log: Option<JoinHandle<Log>>,
    has_frames: bool,
    /// When the latest wait for a frame began.
    waiting_since: Instant,
}

/// How a run ended.
pub struct Ending {
    pub result: Result<(), Fault>,
    /// Whether ffmpeg reached the input and knew its format.
    pub was_opened: bool,
}

impl<'a> Ffmpeg<'a> {
    pub fn start(recipe: &'a Recipe, probe: Probe) -> Result<Self, Fault> {
        let mut command = recipe.command(probe);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(Fault::NoFfmpeg)?;
        let frames = child.stdout.take().expect("it was piped");
        let messages = child.stderr.take().expect("it was piped");
        // With the usual 64 KiB, the two processes would wake each other fifty times a frame.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&frames, 1 << 20);
        let (sender, stamps) = mpsc::channel();
        let mut ffmpeg = Self {
            recipe,
            child,
            frames,
            stamps,
            log: None,
            has_frames: false,
            waiting_since: Instant::now(),
        };
        let read_log = move || Log::read(messages, |stamp| _ = sender.send(stamp));
        ffmpeg.log = Some(thread::Builder::new().spawn(read_log).map_err(Fault::System)?);
        Ok(ffmpeg)
    }

    /// Waits for the next frame. There is none at the end, or once `is_stopped`.
    pub fn read(
        &mut self,
        is_stopped: impl Fn() -> bool,
    ) -> Result<Option<(Stamp, Planes)>, Fault> {
        self.waiting_since = Instant::now();
        while !is_stopped() {
            match self.stamps.recv_timeout(TICK) {
                Ok(stamp) => {
                    let Stamp { width, height, is_full_range, .. } = stamp;
                    let mut planes = Planes::read(&mut self.frames, width, height, is_full_range)?;
                    planes.iter_mut().filter(|_| stamp.is_interlaced).for_each(Planes::deinterlace);
                    self.has_frames |= planes.is_some();
                    return Ok(planes.map(|planes| (stamp, planes)));
                }
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {
                    if self.recipe.source.is_url() && self.waiting_since.elapsed() > LONGEST_WAIT {
                        return Err(self.fault(format!("no frame came for {LONGEST_WAIT:?}")));
                    }
                }
            }
        }
        Ok(None)
    }

    /// After the last frame, tells whether the whole video was decoded.
    pub fn finish(mut self) -> Ending {
        let status = self.child.wait();
        let log = self.log.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        let complaints =
            Vec::from_iter(log.complaints.iter().map(|line| self.recipe.source.censor(line)));
        let result = match status {
            Err(cause) => Err(Fault::System(cause)),
            Ok(_) if !complaints.is_empty() => {
                // ffmpeg often calls a timeout no more than an input/output error.
                let was_silent =
                    self.recipe.source.is_url() && self.waiting_since.elapsed() >= SILENCE;
                let silence = if was_silent {
                    format!("no frame came for {SILENCE:?}; ")
                } else {
                    String::new()
                };
                Err(self.fault(format!("{silence}ffmpeg says: {}", complaints.join("; "))))
            }
            Ok(status) if !status.success() => {
                Err(self.fault(format!("ffmpeg ended with {status}")))
            }
            Ok(_) if !self.has_frames => {
                Err(self.fault("it has no frame that can be decoded".into()))
            }
            Ok(_) => Ok(()),
        };
        Ending { result, was_opened: log.input.is_some() }
    }

    fn fault(&self, cause: String) -> Fault {
        if self.has_frames { Fault::Damaged(cause) } else { Fault::NoVideo(cause) }
    }
}

impl Drop for Ffmpeg<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
