//! The order of work in one picture: the likeliest places first, and extra looks only where in doubt.

use super::sighting::Sighting;
use crate::aligner::{self, Alignment};
use crate::finder::{self, Candidate};
use crate::internals::shapes::finder::GOOD_SCORE;
use crate::{Model, Options, Pyramid, Quad, Rotation};

/// Places down to this score are looked at too, while nothing has been read or if several plates have.
const POOR_SCORE: f32 = 0.05;
/// How many: this number for each megapixel begun, or else for each plate after the first.
const POOR_PLACES: usize = 3;
/// A reading this probable settles its place: no other candidate there is tried.
const SETTLED: f32 = 0.9;
/// With no reading this probable, the picture may be the wrong way up.
const UPRIGHT: f32 = 0.1;
/// A place that does not read like a plate is still one if the finder and the aligner are this sure.
const SURE_PLATE: [f32; 2] = [0.85, 0.9];
/// The widths over heights at which a picture may itself be a plate.
const CROP_SHAPES: std::ops::Range<f32> = 1.4..7.0;
/// Measured widths are a little off, so plates down to this share of `min_width` are kept.
const WIDTH_TOLERANCE: f32 = 0.9;

#[derive(Default)]
pub struct Scratch {
    pub finder: finder::Scratch,
    pub aligner: aligner::Scratch,
}

/// Finds and aligns the plates in a picture, and has `read` read each.
pub struct Search<'a, Read> {
    pub model: &'a Model,
    pub options: &'a Options,
    pub pyramid: &'a Pyramid<'a>,
    pub first_level: usize,
    pub scratch: &'a mut Scratch,
    pub read: Read,
    /// They may overlap.
    pub sightings: Vec<Sighting>,
}

impl<Read: FnMut(&Alignment) -> Sighting> Search<'_, Read> {
    /// With `sideways`, a picture that shows no upright plate is tried at the other right angles.
    pub fn run(mut self, sideways: bool) -> Vec<Sighting> {
        let rotation = self.rotation();
        let candidates = self.find(rotation, POOR_SCORE);
        let (good, poor) = candidates
            .split_at(candidates.partition_point(|candidate| candidate.score >= GOOD_SCORE));
        for &candidate in good {
            self.look(candidate);
        }
        if let Some(whole) = self.whole(rotation).filter(|_| !self.has_reading_over(SETTLED)) {
            self.look(whole);
        }
        let mut looks = 0;
        for &candidate in poor {
            if looks >= self.poor_places() {
                break;
            }
            looks += usize::from(!self.is_settled(&candidate.quad));
            self.look(candidate);
        }
        // The finder sees a plate that is upside down too, so one pass of it serves two ways up.
        if sideways && !self.has_reading_over(UPRIGHT) {
            for &candidate in good.iter().chain(&self.whole(rotation)) {
                self.look(upside_down(candidate));
            }
        }
        if sideways && !self.has_reading_over(UPRIGHT) {
            let rotation = rotation.then(Rotation::QUARTER);
            for candidate in self.find(rotation, GOOD_SCORE).into_iter().chain(self.whole(rotation))
            {
                self.look(candidate);
                self.look(upside_down(candidate));
            }
        }
        self.sightings
    }

    fn rotation(&self) -> Rotation {
        self.options.rotate.unwrap_or_default()
    }

    fn find(&mut self, rotation: Rotation, floor: f32) -> Vec<Candidate> {
        let levels = self.first_level..;
        let mut candidates = self.model.finder.find_turned(
            self.pyramid,
            rotation,
            levels,
            floor,
            &mut self.scratch.finder,
        );
        // The finder's corners are rough, so this only drops what is plainly unwanted.
        candidates.retain(|Candidate { quad, .. }| {
            let is_near_region =
                quad.0.into_iter().chain([quad.centre()]).any(|point| self.is_in_region(point));
            is_near_region && self.is_wide_enough(1.5 * quad.width())
        });
        candidates
    }

    /// The whole picture as a candidate, if it is shaped like a plate once turned.
    fn whole(&self, rotation: Rotation) -> Option<Candidate> {
        let [origin, end] = self.pyramid.frame();
        let quad = rotation.reorder(Quad::rectangle(origin, end));
        CROP_SHAPES
            .contains(&(quad.width() / quad.height()))
            .then_some(Candidate { quad, score: 0.0 })
    }

    fn look(&mut self, Candidate { quad, score }: Candidate) {
        if self.is_settled(&quad) {
            return;
        }
        let Some(alignment) =
            self.model.aligner.align(self.pyramid, &quad, &mut self.scratch.aligner)
        else {
            return;
        };
        let centre = alignment.quad.centre();
        // Candidates from several scales come to rest on the same corners.
        let mut near = self.sightings.iter().filter(|sighting| sighting.quad.contains(centre));
        let is_new = near.all(|sighting| aligner::has_moved(&sighting.quad, &alignment.quad));
        if is_new && self.is_in_region(centre) && self.is_wide_enough(alignment.quad.width()) {
            let sighting = (self.read)(&alignment);
            if sighting.reads_like_a_plate
                || score > SURE_PLATE[0] && alignment.plate > SURE_PLATE[1]
            {
                self.sightings.push(sighting);
            }
        }
    }

    /// Where plates lie close together the finder scores each one low, so every plate earns more looks.
    fn poor_places(&self) -> usize {
        let [width, height] = self.pyramid.frame()[1];
        match self.settled().count() {
            0 => POOR_PLACES * (width * height / 1e6).ceil() as usize,
            plates => POOR_PLACES * (plates - 1),
        }
    }

    fn settled(&self) -> impl Iterator<Item = &Sighting> {
        self.sightings.iter().filter(|sighting| sighting.reading.probability() > SETTLED)
    }

    fn is_settled(&self, place: &Quad) -> bool {
        self.settled().any(|sighting| sighting.quad.contains(place.centre()))
    }

    fn has_reading_over(&self, probability: f32) -> bool {
        self.sightings.iter().any(|sighting| sighting.reading.probability() > probability)
    }

    fn is_in_region(&self, point: crate::Point) -> bool {
        let turned = self.rotation().apply(point, self.pyramid.frame()[1]);
        self.options.region.as_ref().is_none_or(|region| region.contains(turned))
    }

    fn is_wide_enough(&self, width: f32) -> bool {
        self.options.min_width.is_none_or(|least| width >= WIDTH_TOLERANCE * least)
    }
}

pub fn upside_down(candidate: Candidate) -> Candidate {
    Candidate { quad: Rotation::HALF.reorder(candidate.quad), ..candidate }
}
