//! Whether a reading continues a track: by its course and its looks first, and by its text second.

use super::evidence::Evidence;
use super::fusion::Fusion;
use super::motion::MOMENT;
use super::pixels::Pixels;
use super::single::Track;
use super::template::{Comparison, Template};
use super::text::{agreements, unlikeness};
use crate::{DEFAULT_THRESHOLD, Plate, Quad};

/// Views this alike show one plate, or plates that differ in a character or two.
const SAME_LOOKS: f32 = 0.75;
/// Widths within this factor of each other are the same, as far as a reader's corners can tell.
const SAME_SIZE: f32 = 1.25;
/// A plate within this many widths of its prediction is on course.
const ON_COURSE: f32 = 0.5;
/// The [`unlikeness`] allowed to a fair reading that looks the same.
const UNLIKE_SAME_LOOKS: f32 = 3.0;
/// That allowed to any other that follows within reach and within a moment. One clear character
/// may be a misreading, but two are another plate.
const UNLIKE_NEARBY: f32 = 1.7;
/// That allowed to the rest: less than one clear character, as a fleet's plates differ by one.
const UNLIKE_ELSEWHERE: f32 = 0.8;
/// A reading less confident than this says little about which plate it shows.
const POOR: f32 = 0.5;
/// For this many seconds after its last reading, a plate is followed by its looks alone.
const LONGEST_FOLLOWING: f64 = 2.0;

pub enum Match {
    /// The reading may continue the track. The lower the cost, the better it does.
    Continues {
        cost: f32,
        comparison: Option<Comparison>,
    },
    /// It stands in the track's place and clearly has one other character.
    Challenges,
    Unrelated,
}

/// Compares one track with the plates of one frame.
pub struct Matcher<'a, T> {
    track: &'a Track<T>,
    time: f64,
    looks: Option<(&'a Pixels<'a>, Template)>,
}

impl<'a, T> Matcher<'a, T> {
    pub fn new(track: &'a Track<T>, time: f64, pixels: Option<&'a Pixels<'a>>) -> Self {
        let looks = pixels
            .and_then(|pixels| Some((pixels, track.fusion.as_ref().and_then(Fusion::template)?)));
        Self { track, time, looks }
    }

    pub fn judge(&self, plate: &Plate) -> Match {
        let Self { track, time, .. } = *self;
        let leader = &track.verdict.plate;
        let deviation = track.motion.deviation(time, &plate.corners);
        let reach = track.motion.reach(time);
        let is_recent = time - track.motion.time <= MOMENT;
        let is_on_course = is_recent && deviation <= ON_COURSE;
        let unlike = unlikeness(&leader.characters, &plate.characters);
        let is_poor = plate.confidence.min(leader.confidence) < POOR;
        let has_like_text = unlike <= UNLIKE_ELSEWHERE
            && agreements(&leader.characters, &plate.characters) + 2 >= leader.characters.len();
        if !(has_like_text || deviation <= reach && (is_poor || unlike <= UNLIKE_SAME_LOOKS)) {
            return Match::Unrelated;
        }

        let comparison = self.compare(&plate.corners, is_on_course);
        let likeness = comparison.map_or(0.0, |comparison| comparison.likeness);
        let growth = plate.corners.width() / track.motion.quad.width();
        let continues = if self.is_contradicted_by(plate) {
            // A plate is misread now and then, but another cannot take its place from one frame to
            // the next. After a gap it can, unless the plate has come nearer and is only read better.
            let is_unbroken = is_on_course && (track.absence == 0.0 || growth > SAME_SIZE);
            let differs =
                comparison.is_some_and(|it| it.differs_locally || it.likeness < SAME_LOOKS);
            if unlike <= UNLIKE_NEARBY && deviation <= ON_COURSE && (differs || !is_unbroken) {
                return Match::Challenges;
            }
            is_unbroken && !differs && unlike <= UNLIKE_NEARBY
        } else {
            // Blurred plates all look much alike, so after a gap the next vehicle's may pass for this one.
            let is_same_size = growth.max(1.0 / growth) <= SAME_SIZE;
            let follows_on = is_recent && (track.absence == 0.0 || is_same_size && is_on_course);
            has_like_text
                || follows_on && (likeness >= SAME_LOOKS || is_on_course && is_poor)
                || unlike <= UNLIKE_NEARBY && (is_recent || likeness >= SAME_LOOKS)
        };
        // A track that is still in view has the first claim.
        let cost =
            deviation.min(2.0) + (1.0 - likeness) + unlike / 2.0 + track.absence.min(1.0) as f32;
        if continues { Match::Continues { cost, comparison } } else { Match::Unrelated }
    }

    /// Looks for the plate on its course, in a frame where the reader did not find it.
    pub fn search(&self) -> Option<Comparison> {
        let Self { track, time, .. } = *self;
        if time - track.read_time > LONGEST_FOLLOWING {
            return None;
        }
        let (pixels, template) = self.looks.as_ref()?;
        let expected = track.motion.predict(time);
        let found = template.compare(pixels, &expected);
        let growth = found.quad.width() / expected.width();
        let is_same_size = growth.max(1.0 / growth) <= SAME_SIZE;
        (found.likeness >= SAME_LOOKS && pixels.contains(&found.quad) && is_same_size)
            .then_some(found)
    }

    /// Whether the track and the reading are both sure, and of different texts. The first character
    /// does not count: it is the one most often misread, and no two neighbours differ only there.
    fn is_contradicted_by(&self, plate: &Plate) -> bool {
        let leader = &self.track.verdict.plate;
        let confidence = leader.confidence.min(Evidence::of_frame(plate).confidence());
        confidence >= DEFAULT_THRESHOLD
            && leader.text.chars().skip(1).ne(plate.text.chars().skip(1))
    }

    /// The reader's corners may be too far out to refine, and then the plate's course is a second start.
    fn compare(&self, corners: &Quad, is_on_course: bool) -> Option<Comparison> {
        let (pixels, template) = self.looks.as_ref()?;
        let first = template.compare(pixels, corners);
        if first.likeness >= SAME_LOOKS || !is_on_course {
            return Some(first);
        }
        let second = template.compare(pixels, &self.track.motion.predict(self.time));
        Some(if second.likeness > first.likeness { second } else { first })
    }
}

/// Whether two tracks are of one plate, though they began with different readings.
pub fn are_twins<T>(earlier: &Track<T>, later: &Track<T>) -> bool {
    let [a, b] = [earlier, later].map(|track| &track.verdict.plate);
    // A plate that is read again in the place of a newer track with nearly its text never left it.
    let is_back = earlier.read_time > later.read_time
        && later.motion.predict(earlier.motion.time).contains(earlier.motion.quad.centre())
        && unlikeness(&a.characters, &b.characters) <= UNLIKE_NEARBY;
    let has_same_text =
        a.text == b.text && agreements(&a.characters, &b.characters) + 1 >= a.characters.len();
    // Two plates in view at once are two vehicles if either may be misread, and else a reflection.
    let are_both_sure = a.confidence.min(b.confidence) >= DEFAULT_THRESHOLD;
    is_back || has_same_text && (are_both_sure || earlier.motion.time < later.first_time)
}
