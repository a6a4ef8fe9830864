//! Frames from a source to the readers, for as long as it has any.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::ffmpeg::{Ffmpeg, Timed};
use super::pace::Pace;
use super::source::Source;
use super::y4m::Planes;
use crate::log;
use crate::read::format::one_line;

const TICK: Duration = Duration::from_millis(100);
/// The ticks before each try to reconnect, of which the last repeats.
const PAUSES: [u32; 5] = [2, 10, 20, 40, 80];

pub struct Feed<'a> {
    pub source: &'a Source,
    /// The most frames for each second of video.
    pub rate: f64,
    /// Whether the user says that the source is live.
    pub live: bool,
    /// Whether a lost stream ends the run.
    pub once: bool,
    pub interrupted: Arc<AtomicBool>,
}

/// The time of the last frame, and when it came.
#[derive(Clone, Copy)]
struct Clock(f64, Instant);

impl Clock {
    fn now(self) -> f64 {
        self.0 + self.1.elapsed().as_secs_f64()
    }
}

impl Feed<'_> {
    pub fn connect(&self) -> Result<Ffmpeg> {
        Ffmpeg::start(self.source, self.rate, Arc::clone(&self.interrupted))
    }

    /// Hands on frames until the video ends, the readers stop or we are interrupted.
    pub fn run(&self, mut ffmpeg: Ffmpeg, mut pace: Pace<Timed>) -> Result<()> {
        let (mut clock, mut failures) = (None::<Clock>, 0);
        loop {
            let mut shift = None;
            while let Some((time, planes)) = ffmpeg.read()? {
                // Each connection counts from 0, and our times carry on.
                let time =
                    time + *shift.get_or_insert_with(|| clock.map_or(0.0, |at| at.now() - time));
                clock = Some(Clock(time, Instant::now()));
                let dropped = pace.dropped;
                if !pace.offer(time, (time, planes), self.is_live(&ffmpeg), Instant::now()) {
                    return Ok(());
                }
                if pace.dropped > dropped && 10_u64.pow(pace.dropped.ilog10()) == pace.dropped {
                    log(format_args!("frames dropped to keep up, so far: {}", pace.dropped));
                }
            }
            // An interrupt is how a stream is meant to end.
            if self.is_interrupted() {
                ensure!(self.is_live(&ffmpeg), "interrupted before the end");
                return Ok(());
            }
            let returns = self.returns(&ffmpeg);
            let ended = ffmpeg.finish(self.source);
            let Some(clock) = clock.filter(|_| returns) else { return ended };

            if shift.is_some() {
                let cause = ended.map_or_else(|error| error.to_string(), |()| "ended".into());
                log(format_args!("{}: {cause}; reconnecting", one_line(&self.source.name)));
                failures = 0;
            }
            for _ in 0..PAUSES[failures.min(PAUSES.len() - 1)] {
                thread::sleep(TICK);
                // Time passes for the tracker, which so gives up the vehicles that were in view.
                let time = clock.now();
                let goes_on = pace.offer(time, (time, Planes::blank()), false, Instant::now());
                if !goes_on || self.is_interrupted() {
                    return Ok(());
                }
            }
            (ffmpeg, failures) = (self.connect()?, failures + 1);
        }
    }

    fn is_live(&self, ffmpeg: &Ffmpeg) -> bool {
        self.live || self.source.is_url && !ffmpeg.has_length()
    }

    /// Whether the source would have new frames after its end, where a recording would repeat itself.
    fn returns(&self, ffmpeg: &Ffmpeg) -> bool {
        let is_camera = self.source.is_camera || self.source.is_url && self.live;
        is_camera && !ffmpeg.has_length() && !self.once
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}
