//! The true time of each frame.
//!
//! A recording's own times are right. A camera's are not to be trusted: they start anew with each
//! connection, drift, jump, or are missing. Its frames' arrivals are true but uneven, since the
//! network delays some frames more than others. So a camera's frames keep their stated spacing, and
//! are shifted onto our clock by the offset of the frame that was delayed least of late.
//!
//! All times are in seconds. Arrivals are counted from the first frame of the first connection.

/// The seconds over which the least delayed frame is sought.
const WINDOW: f64 = 1.0;
/// The seconds by which a frame may lag its stream's pace before it is late.
const SLACK: f64 = 0.5;

/// Where the times of one connection's frames come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// A file: the stated times.
    Stated,
    /// What may be a recording sent at any speed: the stated times, from its first frame on.
    Elapsed,
    /// The same in a format with no times, where a slow camera would fall behind ffmpeg's count.
    Counted,
    /// A camera: the stated times, tied to our clock.
    Tied,
    /// A camera in a format with no times: the arrivals.
    Arrival,
}

/// Times the frames of one connection.
pub struct Clock {
    timing: Timing,
    /// The arrival less the stated time, of the first frame.
    first_offset: f64,
    /// What is added to a camera's stated times.
    offset: f64,
    window_start: f64,
    /// The least offset of any frame in the window.
    window_offset: f64,
    is_first_window: bool,
}

impl Clock {
    /// Starts with a connection's first frame.
    pub fn new(timing: Timing, stated: f64, arrival: f64) -> Self {
        let offset = arrival - stated;
        Self {
            timing,
            first_offset: offset,
            offset,
            window_start: arrival,
            window_offset: offset,
            is_first_window: true,
        }
    }

    pub fn time(&mut self, stated: f64, arrival: f64) -> f64 {
        match self.timing {
            Timing::Stated => stated,
            Timing::Elapsed => stated + self.first_offset,
            Timing::Counted => arrival.max(stated + self.first_offset),
            Timing::Tied => self.tie(stated, arrival),
            Timing::Arrival => arrival,
        }
    }

    /// Whether the stream has fallen behind its own pace, as it does when we hold it up.
    pub fn is_late(&self, stated: f64, arrival: f64) -> bool {
        // A frame that is timed by its arrival must never be held up.
        self.timing == Timing::Arrival || arrival - stated > self.first_offset + SLACK
    }

    fn tie(&mut self, stated: f64, arrival: f64) -> f64 {
        let offset = arrival - stated;
        if arrival - self.window_start >= WINDOW {
            self.offset = self.window_offset;
            self.window_start = arrival;
            self.window_offset = offset;
            self.is_first_window = false;
        }
        self.window_offset = self.window_offset.min(offset);
        // Servers begin with a burst of stored frames, and stated times can leap. A smaller lead
        // is left alone, since it comes from frames that ffmpeg held and gives up at the end.
        if self.is_first_window || offset < self.offset - 2.0 * WINDOW {
            self.offset = self.window_offset;
        }
        stated + self.offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The largest error from frame `from` on, for a camera that takes ten frames a second for 20 s.
    /// `send` gives the stated time and the arrival of the frame that was taken at a time.
    fn error(timing: Timing, from: usize, send: impl Fn(f64) -> (f64, f64)) -> f64 {
        let (stated, arrival) = send(0.0);
        let mut clock = Clock::new(timing, stated, arrival);
        let errors = (0..200).map(|number| {
            let taken = f64::from(number) / 10.0;
            let (stated, arrival) = send(taken);
            (clock.time(stated, arrival) - taken).abs()
        });
        errors.collect::<Vec<_>>()[from..].iter().fold(0.0, |worst, &error| error.max(worst))
    }

    #[test]
    fn a_camera_keeps_to_the_clock() {
        type Camera = fn(f64) -> (f64, f64);
        let cases: [(&str, usize, Camera); 6] = [
            ("jitter", 0, |taken| (taken + 95_443.0, taken + 0.3 * (taken % 0.4))),
            ("a burst of stored frames", 20, |taken| (taken, taken.max(2.0))),
            ("a stall", 0, |taken| (taken, if (5.0..8.0).contains(&taken) { 8.0 } else { taken })),
            ("a slow clock", 0, |taken| (taken * 0.95, taken)),
            ("a leap ahead", 0, |taken| (if taken < 5.0 { taken } else { taken + 3600.0 }, taken)),
            ("a restart", 75, |taken| (if taken < 5.0 { taken } else { taken - 5.0 }, taken)),
        ];
        for (case, from, camera) in cases {
            assert!(error(Timing::Tied, from, camera) < 0.15, "{case}");
        }
    }

    #[test]
    fn a_slow_stream_without_times_is_not_counted_at_25_frames_a_second() {
        for timing in [Timing::Counted, Timing::Arrival] {
            assert!(error(timing, 0, |taken| (taken * 0.4, taken)) < 1e-9);
        }
    }

    #[test]
    fn a_recording_that_is_sent_fast_keeps_its_times_and_is_never_late() {
        assert!(error(Timing::Elapsed, 0, |taken| (taken + 1.4, taken / 50.0)) < 1e-9);
        let clock = Clock::new(Timing::Elapsed, 1.4, 0.0);
        assert!(!clock.is_late(11.4, 0.2) && clock.is_late(11.4, 10.6));
    }
}
