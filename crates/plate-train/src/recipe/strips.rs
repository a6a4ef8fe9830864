//! The segmenter's samples: rectified plates, with where each character must be found.

use std::sync::Arc;

use plate_pipeline::internals::shapes::STRIP;
use plate_pipeline::internals::shapes::segmenter::COLUMNS;
use plate_pipeline::internals::view;
use plate_pipeline::layout::{Band, Form, Layouts, Route};
use plate_pipeline::{Point, Quad};

use crate::canvas::Canvas;
use crate::data::example::{Corners, Example};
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

/// For plates that are as bad as they will get.
pub const GENTLE: Harshness = Harshness { blur: 0.7, inversion: 0.15 };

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
    /// How common each character of its alphabet is where this sample came from, if they are not alike.
    pub prior: Option<Arc<[f32]>>,
}

/// What the nets should make of one strip.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// From left to right; none if the strip is no plate.
    pub characters: Vec<Wanted>,
    /// Whether the columns away from those characters may be anything, and not only gaps.
    pub is_partial: bool,
}

/// A standardised strip of an example, and what it says.
pub fn sample(
    layouts: &Layouts,
    example: &Example,
    harshness: Harshness,
    rng: &mut Rng,
) -> (Vec<f32>, Target) {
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
    } else if exact && rng.chance(0.05) {
        pyramid = pyramid.cropped(augment::cutting_frame(quad, rng));
    }
    let mut strip = [0.0; STRIP[0] * STRIP[1]];
    let mut bands = layouts.bands(form).to_vec();
    if bands.len() > 1 {
        bands.iter_mut().for_each(|band| vary(band, rng));
    }
    view::strip(&pyramid, &quad.part(&misplaced), &bands, &mut strip);
    let mut canvas = Canvas { width: STRIP[0], height: STRIP[1], pixels: strip.to_vec() };

    let mut wanted = Vec::new();
    if let Some(truth) = &example.truth {
        let count = truth.layout.places.len();
        let covered = (example.corners != Corners::Cropped && rng.chance(0.06))
            .then(|| if rng.chance(0.4) { *rng.pick(&[0, count - 1]) } else { rng.below(count) });
        let slack = match example.corners {
            Corners::Exact if form == Form::ONE_ROW => 1.3,
            Corners::Exact | Corners::Marked => 1.8,
            Corners::Cropped => 2.6,
        };
        for (index, (character, place)) in truth.text.chars().zip(&truth.layout.places).enumerate()
        {
            let cell = truth.layout.grid.unit_cell(index);
            let columns = &layouts.band_of(&truth.layout, index).columns;
            let band = bands.iter().find(|band| band.columns == *columns).unwrap_or(&bands[0]);
            let [low, high] =
                misplaced.locate(&cell).bounds().map(|corner| view::strip_point(band, corner));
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
                prior: None,
            });
        }
    }
    let mut target = Target { characters: wanted, is_partial: false };
    if let Some(truth) =
        example.truth.as_ref().filter(|_| form == Form::ONE_ROW && rng.chance(0.025))
    {
        target = flip(&mut canvas, &truth.text, target.characters, rng);
    }
    augment::relight(&mut canvas, harshness, rng);
    view::standardise(&mut canvas.pixels);
    (canvas.pixels, target)
}

/// Moves and scales one row by itself. The rows of real plates keep to their drawings only loosely.
fn vary(band: &mut Band, rng: &mut Rng) {
    let [low, high] = &mut band.area;
    for (axis, deviation) in [0.035, 0.06].into_iter().enumerate() {
        let size = high[axis] - low[axis];
        low[axis] -= size * (0.01 + rng.normal(deviation));
        high[axis] += size * (0.01 + rng.normal(deviation));
    }
}

/// Mirrors a strip or turns it over. The characters that then look like no other must be hidden.
/// Nothing is asked of the rest, since an 8 upside down is still an 8.
fn flip(strip: &mut Canvas, text: &str, wanted: Vec<Wanted>, rng: &mut Rng) -> Target {
    let [across, down] = *rng.pick(&[[false, true], [false, true], [true, false], [true, true]]);
    strip.flip([across, down]);
    let looks_wrong = |character: char| match [across, down] {
        [_, true] if !character.is_ascii() => !"川津".contains(character),
        [_, true] => "47AFJLRTUVY".contains(character),
        _ => "47BCDEFJKLPR".contains(character),
    };
    let hide = |(_, wanted): (char, Wanted)| {
        let centre = if across { COLUMNS as f32 - 1.0 - wanted.centre } else { wanted.centre };
        Wanted { class: None, hidden: true, centre, ..wanted }
    };
    let mut characters = Vec::from_iter(
        text.chars().zip(wanted).filter(|(character, _)| looks_wrong(*character)).map(hide),
    );
    characters.sort_by(|a, b| a.centre.total_cmp(&b.centre));
    Target { characters, is_partial: true }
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
