//! The car's body around a plate, which tells a hidden plate from one that has gone.

use std::ops::Range;

use bp_core::ndarray::{Array1, Array2};

use super::pixels::Pixels;
use crate::Quad;

/// What is compared, in sizes of the plate: about 1.3 m across, from the bonnet to the bumper.
const AREA: Quad = Quad::rectangle([-1.0, -3.0], [2.0, 1.5]);
/// The area is compared in square blocks, so many across and down.
const BLOCKS: [usize; 2] = [6, 3];
const SIDE: usize = 8;
/// The deviation, in grey levels, below which a block is too plain to be recognised.
const LEAST_CONTRAST: f32 = 5.0;
/// How far the exposure may change as someone passes.
const GAINS: Range<f32> = 0.7..1.4;
/// The difference that noise explains, as a share of a block's deviation.
const NOISE: f32 = 0.15;
/// A person hides much of a car, so this many unchanged blocks are enough.
const LEAST_UNCHANGED: usize = 3;

#[derive(Clone, Debug)]
pub struct Surroundings {
    plate: Quad,
    view: Array2<f32>,
}

impl Surroundings {
    pub fn of(pixels: &Pixels, plate: &Quad) -> Self {
        let [width, height] = BLOCKS.map(|count| count * SIDE);
        let mut view = Array2::zeros((height, width));
        pixels.sample(&plate.part(&AREA), view.as_slice_mut().expect("it is new"), width);
        Self { plate: *plate, view }
    }

    /// Whether the car is still in its place.
    pub fn remain_in(&self, pixels: &Pixels) -> bool {
        let later = Self::of(pixels, &self.plate);
        let blocks = self.blocks().zip(later.blocks());
        blocks.filter(|(before, after)| is_unchanged(before, after)).count() >= LEAST_UNCHANGED
    }

    fn blocks(&self) -> impl Iterator<Item = Array1<f32>> {
        self.view
            .exact_chunks((SIDE, SIDE))
            .into_iter()
            .map(|block| block.iter().copied().collect())
    }
}

fn is_unchanged(before: &Array1<f32>, after: &Array1<f32>) -> bool {
    let contrast = before.std(0.0);
    let gain = after.sum() / before.sum();
    let difference = (after - before * gain).std(0.0);
    contrast > LEAST_CONTRAST && GAINS.contains(&gain) && difference < NOISE * contrast
}
