//! The finder learns from square patches, most of which hold one plate of any size and tilt.

use bp_core::Activation::{Linear, Relu};
use bp_core::{Layer, Network, Shape};
use plate_pipeline::Quad;
use plate_pipeline::finder::Finder;
use plate_pipeline::internals::shapes::finder::{
    self, CELL, EDGE_TONE, OFFSET_UNIT, OUTPUTS, PATCH,
};

use super::layers::conv;
use super::learner::{Learner, Recipe, make};
use super::mining;
use super::run::quantise;
use super::sources::Sources;
use crate::TrainError;
use crate::canvas::Canvas;
use crate::data::photo::{self, Example};
use crate::rng::Rng;
use crate::synth::Setting;
use crate::synth::augment::{self, Harshness, Pose};

const CELLS: usize = PATCH / CELL;
/// A cell should fire when a plate's centre is within this many pixels of its own, each way.
const REACH: f32 = 5.5;

pub fn net(seed: u64) -> Result<Network, bp_core::Error> {
    let layers = [
        Layer::conv(32, [8, 8], Relu).stride([4, 4]).padding([2, 2]).with_batch_norm(),
        conv(32, [2, 2]),
        conv(32, [1, 1]),
        conv(32, [1, 1]),
        conv(32, [1, 1]),
        Layer::conv(OUTPUTS, [1, 1], Linear),
    ];
    let mut net = Network::new(Shape::new(PATCH, PATCH, 1), &layers, seed)?;
    net.weights_mut(layers.len() - 1).mapv_inplace(|weight| weight * 0.1);
    // Nearly every cell is empty.
    net.biases_mut(layers.len() - 1)[0] = -4.0;
    Ok(net)
}

pub struct FinderRecipe<'a>(pub Sources<'a>);

pub struct Pool {
    scenes: Vec<Example>,
    patches: Vec<Example>,
    false_alarms: Vec<Example>,
}

impl Recipe for FinderRecipe<'_> {
    const NAME: &'static str = "finder";
    type Pool = Pool;
    /// The plate's corners, if there is one.
    type Target = Option<Quad>;

    fn pool(&self, nets: &[Network], samples: usize, round: &[u64]) -> Result<Pool, TrainError> {
        let pool = Pool {
            scenes: make(samples / 60, round, 0, |rng| self.0.synthesise(Setting::Scene, rng)),
            patches: make(samples / 200, round, 1, |rng| self.0.synthesise(Setting::Patch, rng)),
            false_alarms: Vec::new(),
        };
        let finder =
            Finder::new(quantise(nets, &self.draw(&pool, 64, &mut Rng::new(round)).0)?.remove(0))?;
        let false_alarms =
            make(samples / 100, round, 2, |rng| mining::false_alarms(self.0.data, &finder, rng))
                .concat();
        Ok(Pool { false_alarms, ..pool })
    }

    fn sample(&self, pool: &Pool, slot: usize, rng: &mut Rng) -> (Vec<f32>, Option<Quad>) {
        let example = match slot {
            0..5 => rng.pick(&self.0.data.scenes).clone(),
            5 => rng.pick(&self.0.data.patches).clone(),
            6..11 => rng.pick(&pool.scenes).clone(),
            11 => rng.pick(&pool.patches).clone(),
            12..14 if !pool.false_alarms.is_empty() => rng.pick(&pool.false_alarms).clone(),
            _ => self.0.empty_place(rng),
        };
        let (mut patch, quad) = self.patch(&example, rng);
        patch.map(finder::input);
        (patch.pixels, example.truth.map(|_| quad))
    }

    fn learn(
        inputs: &[f32],
        plates: &[Option<Quad>],
        learners: &mut [Learner],
    ) -> Result<f32, TrainError> {
        learners[0].learn_alone(inputs, plates, |outputs, &plate| {
            loss_and_gradient(outputs.as_chunks_mut().0, plate)
        })
    }
}

impl FinderRecipe<'_> {
    /// A patch around an example, and where its quad lands.
    fn patch(&self, example: &Example, rng: &mut Rng) -> (Canvas, Quad) {
        const SIZE: [usize; 2] = [PATCH; 2];
        let scale = rng.scale_between(13.0, 62.0) / example.quad.width();
        // Plates seen from the side are narrow, and so tall for their width.
        let tallness =
            rng.normal(0.15).exp() * if rng.chance(0.18) { rng.between(1.0, 1.8) } else { 1.0 };
        let tallness = tallness.min(58.0 / (example.quad.height() * scale));
        let turn = if rng.chance(0.25) { rng.between(-0.87, 0.87) } else { rng.normal(0.12) };
        let pose = Pose { scale: [scale, scale * tallness], shear: rng.normal(0.15), turn };
        let margin = if rng.chance(0.25) { 3.0 } else { 16.0 };
        let quad =
            pose.place(&example.quad, [(); 2].map(|()| rng.between(margin, PATCH as f32 - margin)));
        let mut patch = photo::sample(
            &example.photo.pyramid(),
            &augment::window(&example.quad, &quad, SIZE),
            SIZE,
        );
        if patch.pixels.iter().any(|tone| tone.is_nan()) {
            let place = self.0.empty_place(rng);
            let side = rng.between(90.0, 200.0);
            let square =
                Pose { scale: [side; 2], shear: 0.0, turn }.place(&Quad::UNIT, place.quad.centre());
            let backdrop = if rng.chance(0.8) {
                photo::sample(&place.photo.pyramid(), &square, SIZE)
            } else {
                Canvas::new(SIZE, f32::NAN)
            };
            let flat = rng.between(0.0, 255.0);
            patch.combine(&backdrop, |tone, behind| {
                if !tone.is_nan() {
                    tone
                } else if behind.is_nan() {
                    flat
                } else {
                    behind
                }
            });
        }
        augment::relight(&mut patch, Harshness { blur: 0.6, inversion: 0.1 }, rng);
        if rng.chance(0.1) {
            let [low, high] = if rng.chance(0.5) {
                augment::tight_frame(&quad, rng)
            } else {
                quad.grown([rng.between(0.0, 0.5), rng.between(0.0, 1.5)]).bounds()
            };
            let mut framed = Canvas::new(SIZE, EDGE_TONE);
            framed.paint([low, high], |_, [x, y]| patch.pixels[y as usize * PATCH + x as usize]);
            patch = framed;
        }
        (patch, quad)
    }
}

/// Returns one patch's loss, and turns its outputs into that loss's gradient.
fn loss_and_gradient(cells: &mut [[f32; OUTPUTS]], plate: Option<Quad>) -> f32 {
    let plate = plate.map(|quad| (quad, quad.centre(), quad.bounds()));
    let mut loss = 0.0;
    for (index, cell) in cells.iter_mut().enumerate() {
        let outputs = std::mem::take(cell);
        let centre = finder::cell_centre(index % CELLS, index / CELLS);
        let mut sign = -1.0;
        if let Some((quad, middle, [low, high])) = plate {
            let within = |reach: [f32; 2]| {
                (0..2).all(|axis| (centre[axis] - middle[axis]).abs() < reach[axis])
            };
            if within([REACH; 2]) {
                sign = 1.0;
                let weight = 8.0 / quad.width();
                for (part, gradient) in cell[1..].iter_mut().enumerate() {
                    let miss = outputs[1 + part]
                        - (quad.0[part / 2][part % 2] - centre[part % 2]) / OFFSET_UNIT;
                    loss += miss.abs() * weight;
                    *gradient = miss.signum() * weight;
                }
            } else if within([0, 1].map(|axis| ((high[axis] - low[axis]) * 0.3 + 5.0).max(10.0))) {
                // Near misses are neither right nor wrong.
                continue;
            }
        }
        // Cross-entropy times the size of the error, so that the many easy cells count for little.
        let right = (1.0 / (1.0 + (-sign * outputs[0]).exp())).max(1e-12);
        loss -= (1.0 - right) * right.ln();
        cell[0] = sign * (1.0 - right) * (right * right.ln() - (1.0 - right));
    }
    loss
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipe::learner::testing::check_gradients;

    #[test]
    fn the_gradient_matches_finite_differences() {
        let plate = Quad::rectangle([20.0, 30.0], [60.0, 43.0]);
        check_gradients(CELLS * CELLS * OUTPUTS, |outputs| {
            loss_and_gradient(outputs.as_chunks_mut().0, Some(plate))
        });
    }
}
