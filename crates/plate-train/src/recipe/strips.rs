//! The segmenter's samples: rectified plates, with where each character must be found.

use plate_pipeline::internals::shapes::STRIP;
use plate_pipeline::internals::shapes::segmenter::COLUMNS;
use plate_pipeline::internals::view;
use plate_pipeline::layout::{Form, Layouts, Route};
use plate_pipeline::{Point, Quad};

use crate::canvas::Canvas;
use crate::data::photo::{Corners, Example};
use crate::rng::Rng;
use crate::synth::augment::{self, Harshness, Misplacement};

/// A little further off than the aligner is.
const SLIGHT: Misplacement = Misplacement {
    shift: [0.013, 0.04],
    stretch: [0.028, 0.085],
    shear: [0.02, 0.055],
    corner: [0.008, 0.025],
};

/// Up to the blur at which a person can no longer read a plate.
pub const HARSH: Harshness = Harshness { blur: 1.6, inversion: 0.3 };

/// One character that a strip must be cut into.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub route: Route,
    /// Its place in the route's alphabet, unless too little of it shows.
    pub class: Option<usize>,
    /// Whether calling it hidden is right too.
    pub hidden: bool,
    /// The column of its cell's centre.
    pub centre: f32,
    /// The columns that it may lie from there at no cost. Without this limit the nets learn to
    /// emit a common character anywhere near, instead of looking at the cell.
    pub slack: f32,
}

/// A standardised strip of an example, and its characters: none if it is no plate.
pub fn sample(
    layouts: &Layouts,
    example: &Example,
    harshness: Harshness,
    rng: &mut Rng,
) -> (Vec<f32>, Vec<Wanted>) {
    let quad = &example.quad;
    let mut pyramid = example.photo.pyramid();
    let form = match &example.truth {
        Some(truth) => truth.layout.grid.form,
        None if rng.chance(0.7) => Form::ONE_ROW,
        None => Form(rng.below(layouts.forms().len())),
    };
    let strength = rng.between(0.25, 1.25) * if form == Form::ONE_ROW { 1.0 } else { 0.7 };
    let misplaced = SLIGHT.draw(strength, rng);
    let exact = example.corners == Corners::Exact;
    let whole_frame = pyramid.frame();
    if example.corners != Corners::Cropped && rng.chance(0.12) {
        pyramid = pyramid.cropped(augment::tight_frame(quad, rng));
    } else if exact && rng.chance(0.04) {
        pyramid = pyramid.cropped(augment::cutting_frame(quad, rng));
    }
    let mut strip = [0.0; STRIP[0] * STRIP[1]];
    view::strip(&pyramid, &quad.part(&misplaced), layouts.bands(form), &mut strip);
    let mut canvas = Canvas { width: STRIP[0], height: STRIP[1], pixels: strip.to_vec() };

    let mut wanted = Vec::new();
    if let Some(truth) = &example.truth {
        let count = truth.layout.places.len();
        let covered = (example.corners != Corners::Cropped && rng.chance(0.07))
            .then(|| if rng.chance(0.4) { *rng.pick(&[0, count - 1]) } else { rng.below(count) });
        let slack = match example.corners {
            Corners::Exact if form == Form::ONE_ROW => 1.3,
            Corners::Exact | Corners::Marked => 1.8,
            Corners::Cropped => 2.6,
        };
        for (index, (character, place)) in truth.text.chars().zip(&truth.layout.places).enumerate()
        {
            let cell = truth.layout.grid.unit_cell(index);
            let [low, high] = misplaced
                .locate(&cell)
                .bounds()
                .map(|corner| view::strip_point(layouts.band_of(&truth.layout, index), corner));
            let mut shown = if pyramid.frame() == whole_frame {
                1.0
            } else {
                share_inside(&quad.part(&cell), pyramid.frame())
            };
            if covered == Some(index) {
                shown = shown.min(cover(&mut canvas, [low, high], exact, rng));
            }
            let class = layouts
                .alphabet(place.route)
                .chars()
                .position(|known| known == character)
                .filter(|_| shown > 0.4);
            let centre = ((low[0] + high[0]) / 2.0 * COLUMNS as f32 / STRIP[0] as f32 - 0.5)
                .clamp(0.0, COLUMNS as f32 - 1.0);
            wanted.push(Wanted {
                route: place.route,
                class,
                hidden: class.is_none() || shown < 0.6,
                centre,
                slack,
            });
        }
    }
    augment::relight(&mut canvas, harshness, rng);
    view::standardise(&mut canvas.pixels);
    (canvas.pixels, wanted)
}

/// Covers a cell of the strip, and returns the share of it that still shows.
fn cover(strip: &mut Canvas, [mut low, mut high]: [Point; 2], exact: bool, rng: &mut Rng) -> f32 {
    // Half a character can look like another whole one, so the nets must learn to doubt it.
    let shown = if exact && rng.chance(0.45) { rng.between(0.0, 0.7) } else { 0.0 };
    let axis = usize::from(rng.chance(0.25));
    let left_over = shown * (high[axis] - low[axis]);
    let spare = [rng.between(if exact { 0.0 } else { 0.5 }, 2.5), rng.between(-1.0, 10.0)];
    let cell = [low, high];
    (low, high) =
        ([0, 1].map(|axis| low[axis] - spare[axis]), [0, 1].map(|axis| high[axis] + spare[axis]));
    match shown > 0.0 {
        true if rng.chance(0.5) => low[axis] = cell[0][axis] + left_over,
        true => high[axis] = cell[1][axis] - left_over,
        false => {}
    }
    augment::cover(strip, [low, high], rng);
    // A cover's edge can pass for a stroke, so the part that shows counts for less.
    shown * 0.75
}

/// The share of a cell's width that lies between a frame's sides.
fn share_inside(cell: &Quad, [low, high]: [Point; 2]) -> f32 {
    let [left, right] = [0.0, 1.0].map(|across| cell.homography().apply([across, 0.5])[0]);
    ((right.min(high[0]) - left.max(low[0])) / (right - left)).clamp(0.0, 1.0)
}
