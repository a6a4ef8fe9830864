//! Following plates from frame to frame, to give one answer for each vehicle.
//!
//! A single frame misreads a small or compressed plate too often for its text to say which vehicle
//! it shows, so a reading joins the track whose course it lies on and whose plate it looks like
//! (`matching`). Text decides only between plates that are both clear, such as those of a fleet.
//! Each track keeps two summaries of fixed size: a weighted vote on every character (`vote`), and the
//! mean of its rectified views (`fusion`), which are first aligned to each other (`template`).
//! Noise cancels in the mean, so the reader often reads it where it read none of its frames, and that
//! reading joins the vote (`verdict`). The result is calibrated on tracks, by the plate's size and
//! its number of frames (`evidence`). Only frames can show that a vehicle has left: the time
//! between two of them does not, so neither a slow camera nor a lost link repeats a waiting car.

mod evidence;
mod fusion;
mod matching;
mod motion;
mod pixels;
mod single;
mod surroundings;
mod template;
mod text;
mod vehicle;
mod verdict;
mod vote;

pub use self::evidence::Evidence;
use self::matching::{Match, Matcher};
pub use self::motion::Direction;
use self::pixels::Pixels;
use self::single::{Given, Track};
pub use self::vehicle::{Passage, Vehicle};
use crate::{DEFAULT_THRESHOLD, Frame, Halves, Plate, Reader, Readings, Rotation};

/// The seconds that a plate may be out of sight and still be the same vehicle, unless another time is set.
pub const DEFAULT_PATIENCE: f64 = 2.0;

/// After this many seconds without a frame, a plate that is still there counts as a new visit.
const LONGEST_OUTAGE: f64 = 120.0;
/// More tracks than this are no real scene. The oldest are ended, so that memory stays bounded.
const MOST_TRACKS: usize = 256;
/// The frames that an eager tracker waits for, unless they would take longer than [`EAGER_SECONDS`].
const EAGER_FRAMES: usize = 3;
const EAGER_SECONDS: f64 = 0.15;
/// Of the doubt that the threshold allows, the share that an eager tracker allows to a small plate that
/// is still approaching. Better frames are on their way, and each frame is one more chance to err.
const APPROACHING_DOUBT: f32 = 0.05;
/// The same for one that moves and comes no nearer. Its next frames are no better, but have errors of their own.
const PASSING_DOUBT: f32 = 0.5;
/// The seconds in view after which an eager tracker gives a plate that it cannot read.
const UNREADABLE_SECONDS: f64 = 2.0;
/// An eager tracker reads a mean view again when this share of it is new.
const EAGER_REREADING: f32 = 0.2;

/// Turns the readings of successive frames into vehicles, by a vote on each character.
///
/// `T` is whatever the caller wants back of each vehicle's best frame, such as its number or its pixels.
/// [`Self::with_fusion`] and [`Self::update_with_pixels`] make it follow plates by their looks as
/// well, and read many that no single frame shows clearly.
///
/// ```
/// use plate_pipeline::{Frame, PixelFormat, Reader, Tracker};
///
/// # let camera = [vec![0; 64 * 48], vec![0; 64 * 48]];
/// let (reader, mut tracker, mut vehicles) = (Reader::default(), Tracker::default(), Vec::new());
/// for (number, pixels) in camera.iter().enumerate() {
///     let readings = reader.read(&Frame::new(PixelFormat::Grey, 64, 48, pixels)?);
///     vehicles.extend(tracker.update(number as f64 / 25.0, &readings, &number));
/// }
/// vehicles.extend(tracker.finish());
/// for vehicle in vehicles.iter().filter(|vehicle| vehicle.plate.reason.is_none()) {
///     println!("{} in frame {}", vehicle.plate.text, vehicle.best_frame);
/// }
/// # Ok::<(), plate_pipeline::FrameError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tracker<T = ()> {
    threshold: f32,
    patience: f64,
    cover_patience: f64,
    eager: bool,
    departures: bool,
    /// Reads the mean views.
    reader: Option<Reader>,
    /// How far frames are turned before they are read.
    rotation: Rotation,
    /// Oldest first.
    tracks: Vec<Track<T>>,
    /// The departures that are yet to be returned, of tracks that were joined to others.
    merged: Vec<Vehicle<T>>,
    next_id: u64,
    /// The time of the latest frame.
    time: Option<f64>,
    /// The seconds between the latest two.
    interval: f64,
    /// Whether [`Self::wait`] has been called since.
    has_waited: bool,
    luma: Vec<u8>,
    halves: Halves,
}

impl<T> Default for Tracker<T> {
    fn default() -> Self {
        Self {
            threshold: DEFAULT_THRESHOLD,
            patience: DEFAULT_PATIENCE,
            cover_patience: 0.0,
            eager: false,
            departures: false,
            merged: Vec::new(),
            reader: None,
            rotation: Rotation::NONE,
            tracks: Vec::new(),
            next_id: 0,
            time: None,
            interval: 0.0,
            has_waited: false,
            luma: Vec::new(),
            halves: Halves::default(),
        }
    }
}

impl<T: Clone> Tracker<T> {
    /// Sets the confidence that a vehicle needs. The reader's own threshold plays no part.
    pub fn with_threshold(self, threshold: f32) -> Self {
        Self { threshold, ..self }
    }

    /// Sets the seconds for which a plate must be out of sight before its vehicle has left.
    pub fn with_patience(self, patience: f64) -> Self {
        Self { patience, ..self }
    }

    /// Gives each vehicle as soon as its plate is sure, and not again when it leaves, as a barrier needs.
    ///
    /// A plate that is still refused after 2 seconds in view is given then, and once more if it is read later.
    pub fn with_eagerness(self, eager: bool) -> Self {
        Self { eager, ..self }
    }

    /// Sets the seconds for which a standing plate may be hidden, as by a person, while the car around
    /// it stays in place. It needs [`Self::update_with_pixels`].
    pub fn with_cover_patience(self, cover_patience: f64) -> Self {
        Self { cover_patience, ..self }
    }

    /// Gives a vehicle once more when it leaves, with its final reading, if it was given before.
    pub fn with_departures(self, departures: bool) -> Self {
        Self { departures, ..self }
    }

    /// Has this reader read the mean of each plate's views, which [`Self::update_with_pixels`] gathers.
    /// If the reader turns frames, the pixels are those from before the turn.
    pub fn with_fusion(self, reader: &Reader) -> Self {
        let rotation = reader.options().rotate.unwrap_or_default();
        Self { reader: Some(fusion::reader_of_views(reader)), rotation, ..self }
    }

    /// Takes the readings of the frame at `time` seconds, and returns the vehicles that are due.
    pub fn update(&mut self, time: f64, readings: &Readings, frame: &T) -> Vec<Vehicle<T>> {
        self.step(time, |tracker| tracker.assign(time, None, readings, frame))
    }

    /// As [`Self::update`], with the pixels that the readings were made from.
    pub fn update_with_pixels(
        &mut self,
        time: f64,
        pixels: &Frame,
        readings: &Readings,
        frame: &T,
    ) -> Vec<Vehicle<T>> {
        if self.tracks.is_empty() && *readings == Readings::default() {
            return self.update(time, readings, frame);
        }
        let mut luma = std::mem::take(&mut self.luma);
        let mut halves = std::mem::take(&mut self.halves);
        let pyramid = halves.build(pixels.luma(&mut luma));
        let pixels = Pixels { frame: pixels, pyramid, rotation: self.rotation };
        let vehicles =
            self.step(time, |tracker| tracker.assign(time, Some(&pixels), readings, frame));
        self.luma = luma;
        self.halves = halves;
        vehicles
    }

    /// Takes a frame that shows just what the last one did, and so was not read.
    pub fn repeat(&mut self, time: f64) -> Vec<Vehicle<T>> {
        self.step(time, |tracker| {
            for track in tracker.tracks.iter_mut().filter(|track| track.is_in_view) {
                track.motion.advance(time, track.motion.quad);
            }
        })
    }

    /// Says that it is `time` and no frame has come, as when a camera's link is down.
    ///
    /// It returns the vehicles that have become due, but remembers them: one that is still there
    /// when frames come again is not given twice.
    pub fn wait(&mut self, time: f64) -> Vec<Vehicle<T>> {
        self.has_waited = true;
        let patience = self.patience_for_frames();
        self.give(time, |track| time - track.motion.time > patience)
    }

    /// The vehicles that have not yet left, as they stand so far.
    pub fn vehicles(&mut self) -> Vec<Vehicle<T>> {
        if let Some(reader) = &self.reader {
            self.tracks.iter_mut().for_each(|track| track.read_fusion(reader, 0.0));
        }
        self.tracks.iter().map(Track::vehicle).collect()
    }

    /// Ends the video, and returns the vehicles that were still in view.
    pub fn finish(mut self) -> Vec<Vehicle<T>> {
        self.end(|_| true)
    }

    /// Moves on to a frame, in which `look` marks the tracks that are in view.
    fn step(&mut self, time: f64, look: impl FnOnce(&mut Self)) -> Vec<Vehicle<T>> {
        let mut elapsed = self.time.replace(time).map_or(0.0, |last| (time - last).abs());
        let patience = self.patience_for_frames();
        let is_remembered = elapsed <= LONGEST_OUTAGE.max(patience);
        let mut vehicles = self.end(|_| !is_remembered);

        look(self);
        let interval = std::mem::replace(&mut self.interval, elapsed);
        if std::mem::take(&mut self.has_waited) {
            // Nobody was watching for most of that time.
            elapsed = elapsed.min(interval.max(motion::MOMENT));
        }
        self.tracks.iter_mut().for_each(|track| track.age(elapsed));
        let longest = patience.max(self.cover_patience);
        let excess = self.tracks.len().saturating_sub(MOST_TRACKS);
        let oldest = Vec::from_iter(self.tracks[..excess].iter().map(|track| track.id));
        vehicles.extend(self.end(|track| {
            track.car_absence > patience || track.absence > longest || oldest.contains(&track.id)
        }));
        vehicles.extend(self.give(time, |_| false));
        vehicles
    }

    /// However far apart the frames are, a plate may be missed in one.
    fn patience_for_frames(&self) -> f64 {
        self.patience.max(1.5 * self.interval)
    }

    /// Gives each reading to a track or begins one with it, and looks for the plates of the tracks left over.
    fn assign(&mut self, time: f64, pixels: Option<&Pixels>, readings: &Readings, frame: &T) {
        let plates: Vec<&Plate> = readings.plates.iter().chain(&readings.refused).collect();
        let matchers =
            Vec::from_iter(self.tracks.iter().map(|track| Matcher::new(track, time, pixels)));
        let mut pairs = Vec::new();
        let mut challenged = vec![false; plates.len()];
        for (owner, matcher) in matchers.iter().enumerate() {
            for (index, plate) in plates.iter().enumerate() {
                match matcher.judge(plate) {
                    Match::Continues { cost, comparison } => {
                        pairs.push((cost, owner, index, comparison))
                    }
                    Match::Challenges => challenged[index] = true,
                    Match::Unrelated => {}
                }
            }
        }
        // The closest pairs are settled first.
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut owners = vec![None; plates.len()];
        let mut is_taken = vec![false; matchers.len()];
        for (_, owner, index, comparison) in pairs {
            if owners[index].is_none() && !is_taken[owner] {
                owners[index] = Some((owner, comparison));
                is_taken[owner] = true;
            }
        }
        // The newest tracks search first, and no two plates can be at one place.
        let mut places = Vec::from_iter(plates.iter().map(|plate| plate.corners));
        let mut found = Vec::new();
        for (owner, matcher) in
            matchers.iter().enumerate().rev().filter(|(owner, _)| !is_taken[*owner])
        {
            let Some(comparison) = matcher.search() else { continue };
            if !places.iter().any(|place| place.contains(comparison.quad.centre())) {
                places.push(comparison.quad);
                found.push((owner, comparison));
            }
        }

        self.tracks.iter_mut().for_each(|track| track.is_in_view = false);
        for ((owner, comparison), pixels) in found.into_iter().zip(pixels.into_iter().cycle()) {
            self.tracks[owner].follow(time, pixels, comparison);
        }
        for ((plate, owner), is_challenger) in plates.into_iter().zip(owners).zip(challenged) {
            let mut seen = Track::new(self.next_id, time, plate, frame, self.threshold);
            match owner {
                Some((owner, comparison)) => self.tracks[owner].extend(seen, pixels, comparison),
                None => {
                    seen.begin(pixels, is_challenger);
                    self.tracks.push(seen);
                    self.next_id += 1;
                }
            }
        }
        self.join_twins();
        if let Some(pixels) = pixels.filter(|_| self.cover_patience > 0.0) {
            let read = Vec::from_iter(readings.plates.iter().map(|plate| plate.corners));
            self.tracks.iter_mut().for_each(|track| track.watch_surroundings(pixels, &read));
        }
    }

    /// Joins tracks that have turned out to be of one plate.
    fn join_twins(&mut self) {
        for later in (1..self.tracks.len()).rev() {
            let is_twin = |track: &Track<T>| matching::are_twins(track, &self.tracks[later]);
            if let Some(earlier) = self.tracks[..later].iter().position(is_twin) {
                let mut twin = self.tracks.remove(later);
                let track = &mut self.tracks[earlier];
                // The vehicle keeps the number under which the caller knows most of it.
                if twin.given > track.given {
                    std::mem::swap(&mut twin.id, &mut track.id);
                    std::mem::swap(&mut twin.given, &mut track.given);
                }
                if self.departures && twin.given != Given::No {
                    self.merged.push(Vehicle { has_left: true, ..twin.vehicle() });
                }
                track.absorb(twin);
            }
        }
    }

    /// Removes the tracks that are over, and returns those of their vehicles that are yet to be given.
    fn end(&mut self, is_over: impl Fn(&Track<T>) -> bool) -> Vec<Vehicle<T>> {
        if !self.tracks.iter().any(&is_over) {
            return std::mem::take(&mut self.merged);
        }
        let departures = self.departures;
        // A last reading of the mean views may show that a track carries on as another.
        if let Some(reader) = &self.reader {
            let is_open = |track: &&mut Track<T>| departures || track.given != Given::AsRead;
            self.tracks.iter_mut().filter(is_open).for_each(|track| track.read_fusion(reader, 0.0));
        }
        self.join_twins();
        let ended = self.tracks.extract_if(.., |track| is_over(track)).filter_map(|mut track| {
            let is_due_again = departures && track.given != Given::No;
            let vehicle = track.give().or_else(|| is_due_again.then(|| track.vehicle()))?;
            Some(Vehicle { has_left: true, ..vehicle })
        });
        self.merged.drain(..).chain(ended).collect()
    }

    /// Returns the vehicles that are due though their tracks go on: the overdue, and those that eagerness allows.
    fn give(&mut self, time: f64, is_overdue: impl Fn(&Track<T>) -> bool) -> Vec<Vehicle<T>> {
        if let Some(reader) = &self.reader {
            for track in self.tracks.iter_mut().filter(|track| track.given != Given::AsRead) {
                if is_overdue(track) {
                    track.read_fusion(reader, 0.0);
                } else if self.eager {
                    track.read_fusion(reader, EAGER_REREADING);
                }
            }
        }
        self.join_twins();
        let is_due =
            |track: &Track<T>| is_overdue(track) || self.eager && self.is_ripe(track, time);
        let due = Vec::from_iter(self.tracks.iter().map(is_due));
        let tracks = self.tracks.iter_mut().zip(due).filter(|(_, is_due)| *is_due);
        tracks.filter_map(|(track, _)| track.give()).collect()
    }

    /// Whether waiting for more frames would be unlikely to change a track's answer.
    fn is_ripe(&self, track: &Track<T>, time: f64) -> bool {
        if track.refusal().is_some() {
            return track.is_in_view && track.motion.time - track.first_time >= UNREADABLE_SECONDS;
        }
        let has_frames = track.frames() >= EAGER_FRAMES
            || self.interval.max(time - track.first_time) >= EAGER_SECONDS;
        let doubt = 1.0 - track.verdict.plate.confidence;
        let is_small = track.verdict.evidence.resolution < evidence::AMPLE_RESOLUTION;
        let may_improve = is_small && track.absence <= motion::MOMENT;
        let share = match &track.motion {
            motion if may_improve && motion.may_approach => APPROACHING_DOUBT,
            motion if may_improve && !motion.is_standing() => PASSING_DOUBT,
            _ => 1.0,
        };
        has_frames && doubt <= share * (1.0 - self.threshold)
    }
}
