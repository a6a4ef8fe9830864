//! Frames from a source into the queue, across lost connections, for as long as it has any.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::clock::{Clock, Timing};
use crate::error::Fault;
use crate::ffmpeg::{Ending, Ffmpeg, Input, Probe, Recipe, TICK};
use crate::queue::{Message, Queue};

/// The milliseconds before each try to reconnect, of which the last repeats.
const PAUSES: [u64; 5] = [100, 500, 1000, 2000, 4000];

pub struct Feed<'a> {
    recipe: &'a Recipe,
    queue: Queue,
    /// Set when nobody takes from the queue any more.
    abandoned: Arc<AtomicBool>,
    probe: Probe,
    /// What the latest connection that gave frames said of itself.
    input: Option<Input>,
    /// When the very first frame came.
    start: Option<Instant>,
    last_time: f64,
    frames: u64,
}

impl<'a> Feed<'a> {
    pub fn new(recipe: &'a Recipe, queue: Queue, abandoned: Arc<AtomicBool>) -> Self {
        let probe = if recipe.source.is_url() { Probe::Brief } else { Probe::Thorough };
        Self {
            recipe,
            queue,
            abandoned,
            probe,
            input: None,
            start: None,
            last_time: 0.0,
            frames: 0,
        }
    }

    /// Runs until the video ends or is stopped.
    pub fn run(mut self) {
        if let Err(fault) = self.follow() {
            self.queue.push(Message::Failed(fault));
        }
    }

    fn follow(&mut self) -> Result<(), Fault> {
        let mut failures = 0;
        loop {
            let frames_before = self.frames;
            let result = self.connect();
            if self.is_stopped() {
                // Being stopped is how a live stream is meant to end.
                return if self.is_live() { Ok(()) } else { Err(Fault::Interrupted) };
            }
            if !self.reconnects() {
                return result;
            }
            let is_first_try = failures == 0;
            if self.frames > frames_before || is_first_try {
                self.queue.push(Message::Lost(result.err().unwrap_or(Fault::Ended)));
                failures = 0;
            }
            let pause = Duration::from_millis(PAUSES[failures.min(PAUSES.len() - 1)]);
            let start = Instant::now();
            while start.elapsed() < pause && !self.is_stopped() {
                thread::sleep(TICK);
            }
            failures += 1;
        }
    }

    /// Plays the source once. If a brief probe finds no video in it, a thorough one has a try.
    fn connect(&mut self) -> Result<(), Fault> {
        let Ending { result, was_opened } = self.play()?;
        if was_opened && self.frames == 0 && self.probe == Probe::Brief {
            self.probe = Probe::Thorough;
            let second = self.play()?;
            if second.was_opened {
                return second.result;
            }
        }
        result
    }

    fn play(&mut self) -> Result<Ending, Fault> {
        let stopped = Ending { result: Ok(()), was_opened: false };
        if self.is_stopped() {
            return Ok(stopped);
        }
        let mut ffmpeg = Ffmpeg::start(self.recipe, self.probe)?;
        let mut clock = None;
        let mut last_stated = None;
        while let Some((stamp, planes)) = ffmpeg.read(|| self.is_stopped())? {
            self.input = Some(stamp.input);
            // Some frames are chosen only in case the stream's times are made up.
            let period = |time: Option<f64>| time.map(|time| self.recipe.period(time));
            let is_extra = self.recipe.may_be_live() && !stamp.input.is_untimed;
            if is_extra && stamp.time.is_some() && period(stamp.time) == period(last_stated) {
                continue;
            }
            let stated = *last_stated.insert(stamp.time.or(last_stated).unwrap_or(0.0));
            let now = Instant::now();
            let arrival = (now - *self.start.get_or_insert(now)).as_secs_f64();
            let timing = self.timing(stamp.input);
            let clock = clock.get_or_insert_with(|| Clock::new(timing, stated, arrival));
            let mut time = clock.time(stated, arrival);
            if timing != Timing::Stated {
                // A corrected offset must not turn time back. Microseconds are as fine as stated times.
                time = (time.max(self.last_time) * 1e6).round() / 1e6;
            }
            self.last_time = time;
            self.frames += 1;
            let start = self.start.filter(|_| self.is_live());
            self.queue.push_frame(time, planes, start, clock.is_late(stated, arrival));
        }
        Ok(if self.is_stopped() { stopped } else { ffmpeg.finish() })
    }

    fn timing(&self, input: Input) -> Timing {
        if !self.recipe.may_be_live() {
            return Timing::Stated;
        }
        let is_called_camera = self.recipe.source.has_camera_scheme() || self.recipe.options.live;
        let is_camera = (is_called_camera || input.is_multipart) && !input.has_length;
        match (is_camera, input.is_untimed) {
            (true, true) => Timing::Arrival,
            (true, false) => Timing::Tied,
            (false, true) => Timing::Counted,
            (false, false) => Timing::Elapsed,
        }
    }

    fn is_live(&self) -> bool {
        let has_length = self.input.is_some_and(|input| input.has_length);
        self.recipe.options.live || self.recipe.source.is_url() && !has_length
    }

    /// Whether the source has worked, and would have new frames where a recording would repeat itself.
    fn reconnects(&self) -> bool {
        let Recipe { source, options, .. } = self.recipe;
        let is_camera = source.has_camera_scheme() || source.is_url() && options.live;
        let has_more = self.input.map_or(options.await_camera, |input| !input.has_length);
        is_camera && !options.once && has_more
    }

    fn is_stopped(&self) -> bool {
        self.recipe.options.stop.load(Ordering::Relaxed) || self.abandoned.load(Ordering::Relaxed)
    }
}
