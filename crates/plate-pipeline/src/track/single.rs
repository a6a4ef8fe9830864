//! One track: a plate's course, its looks and its readings so far.

use super::evidence::{detail, resolution};
use super::fusion::Fusion;
use super::motion::{Direction, Motion};
use super::pixels::Pixels;
use super::surroundings::Surroundings;
use super::template::Comparison;
use super::text::{agreements, begins_like_a_plate, is_painted_like_a_plate, is_whole};
use super::vehicle::Vehicle;
use super::verdict::{Testimony, Verdict};
use crate::{Plate, Quad, Reader, Refusal};

/// A view less like the mean than this is misaligned or shows something else, and would spoil it.
const LEAST_FUSED_LIKENESS: f32 = 0.6;
/// The weight of a view that gave no reading, where a sure reading's has 1 more.
const UNREAD_WEIGHT: f32 = 0.25;
/// The frames that it takes to show that a doubtful track is more than a few misreadings.
const SOLID_FRAMES: usize = 3;

/// How a vehicle has been handed to the caller. A refusal may yet be followed by a reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Given {
    No,
    AsRefused,
    AsRead,
}

#[derive(Clone, Debug)]
pub struct Track<T> {
    pub id: u64,
    pub motion: Motion,
    pub first_time: f64,
    /// When the reader last found the plate, which may since have been followed by its looks alone.
    pub read_time: f64,
    /// For how many seconds frames have not shown it.
    pub absence: f64,
    /// For how many they have not shown the car around it either.
    pub car_absence: f64,
    /// Whether the latest frame showed the car without the plate.
    pub is_hidden: bool,
    /// Whether the latest frame showed it.
    pub is_in_view: bool,
    /// Whether it began by contradicting the text of another track, in its place.
    pub is_challenger: bool,
    pub given: Given,
    pub fusion: Option<Fusion>,
    pub verdict: Verdict,
    /// Where it was first and last read from end to end. A cut plate would seem to grow as it came into view.
    course: Option<[Quad; 2]>,
    /// From the last frame that showed the plate, if it stood then.
    surroundings: Option<Surroundings>,
    frames: usize,
    testimony: Testimony,
    best: Sighting<T>,
    threshold: f32,
}

#[derive(Clone, Debug)]
struct Sighting<T> {
    time: f64,
    plate: Plate,
    frame: T,
}

impl<T: Clone> Track<T> {
    /// The track of a single reading.
    pub fn new(id: u64, time: f64, plate: &Plate, frame: &T, threshold: f32) -> Self {
        let testimony = Testimony::of(plate);
        let is_uncut = is_whole(plate) || matches!(plate.reason, Some(Refusal::Covered(_)));
        Self {
            id,
            motion: Motion::new(time, plate.corners),
            first_time: time,
            read_time: time,
            absence: 0.0,
            car_absence: 0.0,
            is_hidden: false,
            course: is_uncut.then_some([plate.corners; 2]),
            surroundings: None,
            is_in_view: true,
            is_challenger: false,
            given: Given::No,
            fusion: None,
            verdict: testimony.verdict(plate, threshold),
            frames: 1,
            testimony,
            best: Sighting { time, plate: plate.clone(), frame: frame.clone() },
            threshold,
        }
    }

    /// Makes the track of a single reading one that is to be followed.
    pub fn begin(&mut self, pixels: Option<&Pixels>, is_challenger: bool) {
        self.is_challenger = is_challenger;
        if let Some(pixels) = pixels {
            self.fuse(pixels, &self.best.plate.clone(), None);
        }
    }

    /// Takes in the track of a single later reading, which compares so with the mean view.
    pub fn extend(
        &mut self,
        mut seen: Self,
        pixels: Option<&Pixels>,
        comparison: Option<Comparison>,
    ) {
        if let Some(pixels) = pixels {
            self.fuse(pixels, &seen.best.plate, comparison);
        }
        // Corners that were refined against the mean give a steadier course than the reader's.
        if let Some(alike) = comparison.filter(|it| it.likeness >= LEAST_FUSED_LIKENESS) {
            seen.motion.quad = alike.quad;
            seen.course = seen.course.map(|_| [alike.quad; 2]);
        }
        self.absorb(seen);
    }

    /// Takes in another track of the same plate.
    pub fn absorb(&mut self, other: Self) {
        // A plate and its reflection are still one frame.
        let shares_a_frame = self.is_in_view && other.is_in_view;
        self.frames += other.frames - usize::from(shares_a_frame);
        if !self.is_in_view && other.absence <= self.absence {
            self.motion.advance(other.motion.time, other.motion.quad);
            self.absence = other.absence;
            self.car_absence = other.car_absence;
            self.is_in_view = other.is_in_view;
        }
        match (&mut self.course, other.course) {
            (Some([_, last]), Some([_, later])) if other.read_time > self.read_time => {
                *last = later
            }
            _ => self.course = self.course.or(other.course),
        }
        self.first_time = self.first_time.min(other.first_time);
        self.read_time = self.read_time.max(other.read_time);
        let weight = |fusion: &Option<Fusion>| fusion.as_ref().map(|fusion| fusion.weight);
        if weight(&other.fusion) > weight(&self.fusion) {
            self.fusion = other.fusion;
        }
        self.testimony.add(other.testimony);
        self.judge();
        let leader = &self.verdict.plate.characters;
        let merit = |plate: &Plate| {
            (is_whole(plate), agreements(leader, &plate.characters), plate.confidence)
        };
        if merit(&other.best.plate) > merit(&self.best.plate) {
            self.best = other.best;
            self.judge();
        }
    }

    /// Adds the view of a reading to the mean. It comes before the reading is absorbed.
    fn fuse(&mut self, pixels: &Pixels, plate: &Plate, comparison: Option<Comparison>) {
        let detail = detail(resolution(plate));
        let weight = detail * (UNREAD_WEIGHT + plate.confidence);
        let alike = comparison.filter(|comparison| comparison.likeness >= LEAST_FUSED_LIKENESS);
        let looks_the_same = alike.is_some_and(|comparison| !comparison.differs_locally);
        let has_been_whole = self.testimony.whole_frames() > 0;
        let is_covered = matches!(plate.reason, Some(Refusal::Covered(_)));
        if is_covered && (looks_the_same || !has_been_whole) {
            self.testimony.soiled += detail;
        }
        match (is_whole(plate), has_been_whole) {
            // A view that is only blurred still adds to the mean.
            (false, true) if plate.reason == Some(Refusal::Unreadable) && looks_the_same => {}
            (false, true) if self.fusion.is_some() => return,
            // Until now the mean held cut or covered views, only to follow the plate by.
            (true, false) => {
                self.fusion = None;
                if !looks_the_same {
                    self.testimony.soiled = 0.0;
                }
            }
            _ => {}
        }
        match (&mut self.fusion, alike) {
            (Some(fusion), Some(alike)) => fusion.add(pixels, &alike.quad, weight),
            // A mean that readings keep failing to match began badly, and gives way to them.
            (Some(fusion), None) if fusion.weight > 2.0 * weight => fusion.weight /= 2.0,
            _ => self.fusion = Some(Fusion::of(pixels, &plate.corners, weight)),
        }
    }

    /// Carries on through a frame in which the plate was found by its looks, though not by the reader.
    pub fn follow(&mut self, time: f64, pixels: &Pixels, comparison: Comparison) {
        let best = &self.best.plate;
        let resolution = resolution(best) * comparison.quad.width() / best.corners.width();
        if let Some(fusion) = self.fusion.as_mut().filter(|_| !comparison.differs_locally) {
            fusion.add(pixels, &comparison.quad, detail(resolution) * UNREAD_WEIGHT);
        }
        self.motion.advance(time, comparison.quad);
        self.absence = 0.0;
        self.is_in_view = true;
    }

    /// Remembers the car around a standing plate, and looks for it once the plate is not in view.
    pub fn watch_surroundings(&mut self, pixels: &Pixels, plates: &[Quad]) {
        let quad = &self.motion.quad;
        if self.is_in_view {
            self.surroundings = self.motion.is_standing().then(|| Surroundings::of(pixels, quad));
        } else if plates.iter().any(|other| other.contains(quad.centre())) {
            // The next car may be of the same make.
            self.surroundings = None;
        }
        let remain = |surroundings: &Surroundings| surroundings.remain_in(pixels);
        self.is_hidden = !self.is_in_view && self.surroundings.as_ref().is_some_and(remain);
    }

    /// Counts the seconds up to the latest frame.
    pub fn age(&mut self, elapsed: f64) {
        if !self.is_in_view {
            self.absence += elapsed;
        }
        let shows_car = self.is_in_view || self.is_hidden;
        self.car_absence = if shows_car { 0.0 } else { self.car_absence + elapsed };
    }

    /// Reads the mean view again if over this share of it is new.
    pub fn read_fusion(&mut self, reader: &Reader, share: f32) {
        let Some(fusion) = self.fusion.as_mut().filter(|fusion| fusion.unread > share) else {
            return;
        };
        fusion.unread = 0.0;
        self.testimony
            .set_fused(fusion.read(reader, self.verdict.plate.layout.grid.aspect_ratio()));
        self.judge();
    }

    fn judge(&mut self) {
        self.verdict = self.testimony.verdict(&self.best.plate, self.threshold);
    }

    /// The verdict's reason, or that the track has too few frames to stand against another.
    pub fn refusal(&self) -> Option<Refusal> {
        let is_unproven = self.is_challenger && self.frames < SOLID_FRAMES;
        self.verdict.plate.reason.or(is_unproven.then_some(Refusal::Glimpsed))
    }

    pub fn frames(&self) -> usize {
        self.frames
    }

    /// The vehicle, unless it has been given so before or is no vehicle at all.
    pub fn give(&mut self) -> Option<Vehicle<T>> {
        let given = if self.refusal().is_none() { Given::AsRead } else { Given::AsRefused };
        let is_vehicle = given == Given::AsRead
            || self.frames >= SOLID_FRAMES
                && (self.motion.has_travelled || is_painted_like_a_plate(&self.verdict.plate))
            || begins_like_a_plate(&self.verdict.plate);
        (is_vehicle && given > self.given).then(|| {
            self.given = given;
            self.vehicle()
        })
    }

    pub fn vehicle(&self) -> Vehicle<T> {
        let plate = Plate { reason: self.refusal(), ..self.verdict.plate.clone() };
        let aspect_ratio = plate.layout.grid.aspect_ratio();
        Vehicle {
            plate,
            first_time: self.first_time,
            last_time: self.motion.time,
            best_time: self.best.time,
            best_frame: self.best.frame.clone(),
            frames: self.frames,
            id: self.id,
            direction: self.course.and_then(|[first, last]| Direction::between(&first, &last)),
            has_left: false,
            picture: self.fusion.as_ref().map(|fusion| fusion.picture(aspect_ratio)),
            evidence: self.verdict.evidence,
        }
    }
}
