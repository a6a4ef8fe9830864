//! The small pictures that the aligner, the segmenter and the colour net look at.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::shapes::{INPUT_RANGE, STRIP, SURROUND, colour};
use crate::layout::Band;
use crate::{Frame, Point, Pyramid, Quad};

/// How much the aligner sees beside and above a candidate, as shares of its width and height.
pub const SURROUND_MARGINS: [f32; 2] = [0.25, 0.5];

/// Samples a candidate and its surroundings.
pub fn surround(pyramid: &Pyramid, quad: &Quad, view: &mut [f32; SURROUND[0] * SURROUND[1]]) {
    pyramid.sample(&quad.grown(SURROUND_MARGINS), view, SURROUND[0], SURROUND[0]);
    fill_unseen(view);
}

/// Rectifies a plate. The rows of a two-row plate are laid end to end.
pub fn strip(
    pyramid: &Pyramid,
    quad: &Quad,
    bands: &[Band],
    view: &mut [f32; STRIP[0] * STRIP[1]],
) {
    for Band { columns, area: [low, high] } in bands {
        let part = quad.part(&Quad::rectangle(*low, *high));
        pyramid.sample(&part, &mut view[columns.start..], columns.len(), STRIP[0]);
    }
    fill_unseen(view);
}

/// Where a point of the plate's unit square lies in a band of the strip, in pixels.
pub fn strip_point(band: &Band, [x, y]: Point) -> Point {
    let Band { columns, area: [low, high] } = band;
    [
        columns.start as f32 + (x - low[0]) / (high[0] - low[0]) * columns.len() as f32,
        (y - low[1]) / (high[1] - low[1]) * STRIP[1] as f32,
    ]
}

/// The red, green and blue of a lattice of pixels over a plate and a little of its surroundings.
pub fn colours(frame: &Frame, quad: &Quad) -> Vec<[f32; 3]> {
    let [width, height] = colour::VIEW;
    let to_frame = quad.grown([0.08, 0.2]).homography();
    let pixel = |index: usize| {
        let across = ((index % width) as f32 + 0.5) / width as f32;
        let down = ((index / width) as f32 + 0.5) / height as f32;
        let [x, y] = to_frame.apply([across, down]);
        frame.rgb(x as u32 as usize, y as u32 as usize).map(f32::from)
    };
    (0..width * height).map(pixel).collect()
}

/// Turns [`colours`] into the colour net's input, in which the strength of the light is divided out.
pub fn standardise_colours(pixels: &mut [[f32; 3]]) {
    let brightness = |[red, green, blue]: [f32; 3]| (red + 2.0 * green + blue) / 4.0;
    let mean = pixels.iter().copied().map(brightness).sum::<f32>() / pixels.len() as f32;
    // The offset keeps the noise of a dark picture from becoming strong colour.
    let gain = 3.0 / (mean + 24.0);
    for pixel in pixels {
        let tone = brightness(*pixel);
        let values = [tone - mean, pixel[2] - tone, pixel[0] - tone];
        *pixel = values.map(|value| (value * gain).clamp(-INPUT_RANGE, INPUT_RANGE));
    }
}

/// Fills the part of a view that lies outside the picture (NaN) with the mean of the rest.
/// Repeating the edge pixels instead would draw streaks, which look like strokes.
pub fn fill_unseen(view: &mut [f32]) {
    let (mean, _, seen) = dispatch!(bp_core::simd::level(), simd => moments(simd, view));
    if seen < view.len() {
        view.iter_mut().for_each(|value| *value = if value.is_nan() { mean } else { *value });
    }
}

/// Turns values from 0 to 255 into a net's input, of mean 0 and deviation near 1.
pub fn standardise(view: &mut [f32]) {
    dispatch!(bp_core::simd::level(), simd => {
        let (mean, deviation, _) = moments(simd, view);
        let gain = 1.0 / (deviation + 2.55);
        for value in view {
            *value = ((*value - mean) * gain).clamp(-INPUT_RANGE, INPUT_RANGE);
        }
    });
}

/// The mean, deviation and number of the values that are not NaN, in the whole vectors of `view`.
#[simd]
fn moments<S: Simd>(simd: S, view: &[f32]) -> (f32, f32, usize) {
    const MID_GREY: f32 = 128.0;
    let zero = f32x16::splat(simd, 0.0);
    let mut count = zero;
    let mut sum = zero;
    let mut squares = zero;
    for chunk in view.chunks_exact(16) {
        let values = f32x16::from_slice(simd, chunk) - MID_GREY;
        let unseen = values.is_nan();
        let values = unseen.select(zero, values);
        count += unseen.select(zero, zero + 1.0);
        sum += values;
        squares += values * values;
    }
    // Lanes are added in one order, so that every vector level gives the same bits.
    let [count, sum, squares] =
        [count, sum, squares].map(|lanes| lanes.as_slice().iter().sum::<f32>());
    let mean = sum / count.max(1.0);
    (MID_GREY + mean, (squares / count.max(1.0) - mean * mean).max(0.0).sqrt(), count as usize)
}
