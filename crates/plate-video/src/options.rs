use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// The most frames that are read for each second of video, unless another rate is set.
pub const DEFAULT_FPS: f64 = 10.0;

/// How a [`Video`](crate::Video) treats its source.
#[derive(Clone, Debug)]
pub struct Options {
    /// The most frames to read for each second of video.
    pub fps: f64,
    /// Takes any source for a camera, which is timed by the clock and reconnected.
    pub live: bool,
    /// Ends when a camera's stream does, without reconnecting.
    pub once: bool,
    /// Keeps trying a camera that gives no video at first, where that is otherwise an error.
    pub await_camera: bool,
    /// Which TLS servers are trusted.
    pub certificates: Certificates,
    /// How many frames are read at once.
    pub jobs: usize,
    /// Set this, from any thread, to end the video. The vehicles in view are still given.
    pub stop: Arc<AtomicBool>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            fps: DEFAULT_FPS,
            live: false,
            once: false,
            await_camera: false,
            certificates: Certificates::default(),
            jobs: std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
            stop: Arc::default(),
        }
    }
}

/// The certificates that an `https`, `rtsps` or `rtmps` server may show.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Certificates {
    /// Those that the system's authorities have signed.
    #[default]
    System,
    /// Those that an authority in this PEM file has signed. A camera may be its own authority.
    SignedBy(PathBuf),
    /// Any, so that whoever is on the way can pose as the server.
    Any,
}
