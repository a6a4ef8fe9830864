use std::thread;
use std::time::Duration;

/// What a server will take on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The largest body, in bytes. Beyond it the answer is 413.
    pub body: usize,
    /// The most bytes that all bodies may take at once, though never less than `body`. Beyond it the answer is 503.
    pub memory: usize,
    /// The most pictures that may be waiting or being read. Beyond it the answer is 503.
    pub queue: u16,
    /// The longest that a request may take, after which the answer is 503, and that a connection may idle.
    pub time: Duration,
    /// How many pictures are read at once.
    pub jobs: usize,
}

impl Default for Limits {
    fn default() -> Self {
        let jobs = thread::available_parallelism().map_or(1, usize::from);
        Self { body: 32 << 20, memory: 256 << 20, queue: 128, time: Duration::from_secs(30), jobs }
    }
}
