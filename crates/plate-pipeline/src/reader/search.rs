//! The order of work in one picture: the likeliest places first, and extra looks only where in doubt.

use crate::aligner::{self, Alignment};
use crate::finder::{self, Finder};
use crate::internals::shapes::finder::GOOD_SCORE;
use crate::segmenter::Reading;
use crate::{Model, Pyramid, Quad};

/// While nothing has been read, a few places down to this score are looked at too.
const POOR_SCORE: f32 = 0.05;
/// How many: this number for each megapixel begun.
const POOR_PLACES: usize = 3;

/// A reading this probable settles its place: no other candidate there is tried.
const SETTLED: f32 = 0.9;
/// The widths over heights at which a picture may itself be a plate.
const CROP_SHAPES: std::ops::Range<f32> = 1.4..7.0;

#[derive(Default)]
pub(crate) struct Scratch {
    finder: finder::Scratch,
    aligner: aligner::Scratch,
}

/// A reading, and where it was made.
pub(crate) struct Sighting {
    pub quad: Quad,
    pub reading: Reading,
}

/// Finds and aligns the plates in a picture, and has `read` read or reject each. Sightings may overlap.
pub(crate) fn search(
    model: &Model,
    pyramid: &Pyramid,
    scratch: &mut Scratch,
    mut read: impl FnMut(&Alignment) -> Option<Sighting>,
) -> Vec<Sighting> {
    let candidates =
        model.finder.find(pyramid, Finder::first_level(pyramid).., POOR_SCORE, &mut scratch.finder);

    let (good, poor) =
        candidates.split_at(candidates.partition_point(|candidate| candidate.score >= GOOD_SCORE));
    let mut sightings: Vec<Sighting> = Vec::new();
    let mut look = |quad: &Quad, sightings: &mut Vec<Sighting>| {
        let known = |sighting: &Sighting| {
            sighting.quad.contains(quad.centre()) && sighting.reading.probability() > SETTLED
        };
        if sightings.iter().any(known) {
            return;
        }
        let Some(alignment) = model.aligner.align(pyramid, quad, &mut scratch.aligner) else {
            return;
        };
        // Candidates from several scales come to rest on the same corners.
        let centre = alignment.quad.centre();
        let mut near = sightings.iter().filter(|sighting| sighting.quad.contains(centre));
        if near.all(|sighting| aligner::has_moved(&sighting.quad, &alignment.quad)) {
            sightings.extend(read(&alignment));
        }
    };
    good.iter().for_each(|candidate| look(&candidate.quad, &mut sightings));
    let [origin, [width, height]] = pyramid.frame();
    let whole =
        CROP_SHAPES.contains(&(width / height)).then_some(Quad::rectangle(origin, [width, height]));
    for quad in whole.iter().chain(
        poor.iter()
            .take(POOR_PLACES * (width * height / 1e6).ceil() as usize)
            .map(|candidate| &candidate.quad),
    ) {
        if sightings.iter().all(|sighting| sighting.reading.probability() <= SETTLED) {
            look(quad, &mut sightings);
        }
    }
    sightings
}
