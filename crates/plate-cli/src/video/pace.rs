//! Keeping up with a live stream.

use std::sync::mpsc::{SyncSender, TrySendError};
use std::time::Instant;

/// The seconds by which a frame may lag the clock before it is late.
const SLACK: f64 = 0.5;

/// Queues frames for the readers. One is dropped only if the stream is live, the readers are busy
/// and it is late. So a recording that a server sends faster than it plays loses nothing.
pub struct Pace<T> {
    queue: SyncSender<T>,
    /// When the first frame came, and its time.
    start: Option<(Instant, f64)>,
    pub dropped: u64,
}

impl<T> Pace<T> {
    pub fn new(queue: SyncSender<T>) -> Self {
        Self { queue, start: None, dropped: 0 }
    }

    /// Returns whether the readers want more.
    pub fn offer(&mut self, time: f64, frame: T, live: bool, now: Instant) -> bool {
        let (start, first_time) = *self.start.get_or_insert((now, time));
        let late = (now - start).as_secs_f64() > time - first_time + SLACK;
        match self.queue.try_send(frame) {
            Ok(()) => true,
            Err(TrySendError::Full(_)) if live && late => {
                self.dropped += 1;
                true
            }
            Err(TrySendError::Full(frame)) => self.queue.send(frame).is_ok(),
            Err(TrySendError::Disconnected(_)) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::sync_channel;
    use std::thread;
    use std::time::Duration;

    use super::*;

    /// Offers frames a second apart, which come `interval` apart, to a slow reader. Returns how
    /// many it got and how many were dropped.
    fn offer(live: bool, interval: Duration) -> (usize, usize) {
        let (queue, frames) = sync_channel(1);
        let slowly = |_: &u32| thread::sleep(Duration::from_millis(2));
        let reader = thread::spawn(move || frames.iter().inspect(slowly).count());
        let (mut pace, start) = (Pace::new(queue), Instant::now());
        assert!((0..50).all(|number| pace.offer(
            number.into(),
            number,
            live,
            start + interval * number
        )));
        let dropped = pace.dropped as usize;
        drop(pace);
        (reader.join().unwrap(), dropped)
    }

    #[test]
    fn only_the_late_frames_of_live_streams_are_dropped() {
        let (early, late) = (Duration::from_millis(100), Duration::from_secs(2));
        assert_eq!([offer(false, late), offer(true, early)], [(50, 0); 2]);
        let (read, dropped) = offer(true, late);
        assert!(dropped > 0 && read + dropped == 50, "{read} and {dropped}");
    }
}
