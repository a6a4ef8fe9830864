//! The finder learns from square patches, most of which hold a plate or a few, of any size and tilt.

use bp_core::Activation::{Linear, Relu};
use bp_core::{Layer, Network, Shape};
use plate_pipeline::finder::Finder;
use plate_pipeline::internals::shapes::finder::{
    self, CELL, CHANNELS, OFFSET_UNIT, OUTPUTS, PATCH,
};
use plate_pipeline::{Point, Quad};

use super::layers::conv;
use super::learner::{Learner, Recipe, make};
use super::run::quantise;
use super::sources::Sources;
use super::{grow, mining};
use crate::TrainError;
use crate::canvas::Canvas;
use crate::data::example::Example;
use crate::data::photo::{self, Photo};
use crate::rng::Rng;
use crate::synth::Setting;
use crate::synth::augment::{self, Harshness, Pose};

const SIZE: [usize; 2] = [PATCH; 2];
const CELLS: usize = PATCH / CELL;
/// A cell should fire when a plate's centre is within this many pixels of its own, each way.
const REACH: f32 = 5.5;

pub fn net(seed: u64) -> Result<Network, bp_core::Error> {
    let layers = [
        Layer::conv(32, [4, 4], Relu).stride([2, 2]).padding([1, 1]).with_batch_norm(),
        conv(32, [2, 2]),
        conv(32, [1, 1]),
        conv(32, [1, 1]),
        conv(32, [1, 1]),
        Layer::conv(OUTPUTS, [1, 1], Linear),
    ];
    let mut net = Network::new(Shape::new(PATCH / 2, PATCH / 2, CHANNELS), &layers, seed)?;
    net.weights_mut(layers.len() - 1).mapv_inplace(|weight| weight * 0.1);
    // Nearly every cell is empty.
    net.biases_mut(layers.len() - 1)[0] = -4.0;
    Ok(net)
}

pub struct FinderRecipe<'a>(pub Sources<'a>);

pub struct Pool {
    scenes: Vec<Example>,
    patches: Vec<Example>,
    reposed: Vec<Example>,
    lettering: Vec<Example>,
    false_alarms: Vec<Example>,
}

impl Recipe for FinderRecipe<'_> {
    const NAME: &'static str = "finder";
    type Pool = Pool;
    /// The corners of each plate.
    type Target = Vec<Quad>;

    fn pool(&self, nets: &[Network], samples: usize, round: &[u64]) -> Result<Pool, TrainError> {
        let sources = self.0.in_colour();
        let data = sources.data;
        let pool = Pool {
            scenes: make(samples / 70, round, 0, |rng| sources.synthesise_any(Setting::Scene, rng)),
            patches: make(samples / 300, round, 1, |rng| {
                sources.synthesise_any(Setting::Patch, rng)
            }),
            reposed: make(samples / 160, round, 3, |rng| {
                sources.repose(Setting::Scene, &data.scenes, rng)
            }),
            lettering: make(samples / 400, round, 4, |rng| sources.lettering(rng)),
            false_alarms: Vec::new(),
        };
        let finder =
            Finder::new(quantise(nets, &self.draw(&pool, 64, &mut Rng::new(round)).0)?.remove(0))?;
        let false_alarms =
            make(samples / 100, round, 2, |rng| mining::false_alarms(data, &finder, rng));
        Ok(Pool { false_alarms: false_alarms.concat(), ..pool })
    }

    fn sample(&self, pool: &Pool, slot: usize, rng: &mut Rng) -> (Vec<f32>, Vec<Quad>) {
        let example = match slot {
            0..3 => rng.pick(&self.0.data.scenes).clone(),
            3..5 => rng.pick(&pool.reposed).clone(),
            5 => rng.pick(&self.0.data.patches).clone(),
            6..11 => rng.pick(&pool.scenes).clone(),
            11 => rng.pick(&pool.patches).clone(),
            12..14 if !pool.false_alarms.is_empty() => rng.pick(&pool.false_alarms).clone(),
            14 if rng.chance(0.7) => rng.pick(&pool.lettering).clone(),
            _ => self.0.empty_place(rng),
        };
        let (patch, window) = self.patch(&example, rng);
        let plates = example.truth.iter().map(|_| &example.quad).chain(&example.neighbours);
        let in_photo = plates.filter(|quad| example.photo.whole().contains(quad.centre()));
        let in_patch = in_photo.map(|quad| photo::rectangle(SIZE).part(&window.locate(quad)));
        let [low, high] = patch.shown;
        let plates = in_patch.filter(|quad| Quad::rectangle(low, high).contains(quad.centre()));
        (patch.inputs(), plates.map(from_top_left).collect())
    }

    fn upgrade(&self, nets: Vec<Network>) -> Result<Vec<Network>, TrainError> {
        Ok(vec![grow::finder(&nets[0])?])
    }

    fn learn(
        inputs: &[f32],
        plates: &[Vec<Quad>],
        learners: &mut [Learner],
    ) -> Result<f32, TrainError> {
        learners[0].learn_alone(inputs, plates, |outputs, plates| {
            loss_and_gradient(outputs.as_chunks_mut().0, plates)
        })
    }
}

/// The finder cannot tell that a plate is upside down, so its corners begin at the patch's top left.
fn from_top_left(mut quad: Quad) -> Quad {
    if quad.0[0][0] > quad.0[1][0] {
        quad.0.rotate_left(2);
    }
    quad
}

/// Brightness at full size, and U and V about 0 at half size.
struct Patch {
    luma: Canvas,
    chroma: [Canvas; 2],
    /// The part that is not beyond the edge of the picture.
    shown: [Point; 2],
}

impl Patch {
    /// What `window` of a photo shows. The brightness is NaN outside the photo.
    fn of(photo: &Photo, window: &Quad) -> Self {
        let luma = photo::sample(&photo.pyramid(), window, SIZE);
        let chroma = photo.sample_chroma(window, SIZE.map(|side| side / 2));
        Self { luma, chroma, shown: photo::rectangle(SIZE).bounds() }
    }

    /// Another white balance and strength of colour, or no colour at all.
    fn recolour(&mut self, is_grey: bool, rng: &mut Rng) {
        let saturation = if is_grey { 0.0 } else { rng.scale_between(0.35, 1.6) };
        let (sin, cos) = rng.normal(0.15).sin_cos();
        let cast =
            if is_grey && rng.chance(0.7) { [0.0; 2] } else { [(); 2].map(|()| rng.normal(5.0)) };
        let [us, vs] = &mut self.chroma;
        for (u, v) in us.pixels.iter_mut().zip(&mut vs.pixels) {
            (*u, *v) = (
                saturation * (*u * cos - *v * sin) + cast[0],
                saturation * (*u * sin + *v * cos) + cast[1],
            );
        }
        if !is_grey {
            let grain = rng.mostly_small(5.0, 2);
            self.chroma.iter_mut().for_each(|plane| plane.add_noise(grain, rng));
        }
    }

    fn inputs(&self) -> Vec<f32> {
        let [low, high] = self.shown;
        let mut inputs = vec![0.0; PATCH * PATCH / 4 * CHANNELS];
        for (block, values) in inputs.as_chunks_mut::<CHANNELS>().0.iter_mut().enumerate() {
            let (x, y) = (block % (PATCH / 2) * 2, block / (PATCH / 2) * 2);
            if (low[0]..high[0]).contains(&(x as f32 + 1.0))
                && (low[1]..high[1]).contains(&(y as f32 + 1.0))
            {
                let tones =
                    [0, 1, PATCH, PATCH + 1].map(|offset| self.luma.pixels[y * PATCH + x + offset]);
                let [u, v] = self
                    .chroma
                    .each_ref()
                    .map(|plane| (plane.pixels[block] + 128.0).clamp(0.0, 255.0));
                *values = [tones[0], tones[1], tones[2], tones[3], u, v].map(finder::input);
            }
        }
        inputs
    }
}

impl FinderRecipe<'_> {
    /// A patch around an example, and the window of its photo that the patch shows.
    fn patch(&self, example: &Example, rng: &mut Rng) -> (Patch, Quad) {
        let scale = rng.scale_between(8.0, 60.0) / example.quad.width();
        // Plates seen from the side are narrow, and so tall for their width.
        let tallness =
            rng.normal(0.15).exp() * if rng.chance(0.18) { rng.between(1.0, 1.8) } else { 1.0 };
        let tallness = tallness.min(58.0 / (example.quad.height() * scale));
        let turn = if rng.chance(0.22) { rng.between(-0.87, 0.87) } else { rng.normal(0.12) };
        let turn = if rng.chance(0.06) { turn + std::f32::consts::PI } else { turn };
        let pose = Pose { scale: [scale, scale * tallness], shear: rng.normal(0.15), turn };
        let margin = if rng.chance(0.25) { 3.0 } else { 16.0 };
        let quad =
            pose.place(&example.quad, [(); 2].map(|()| rng.between(margin, PATCH as f32 - margin)));
        let window = augment::window(&example.quad, &quad, SIZE);
        let mut patch = Patch::of(&example.photo, &window);
        if patch.luma.pixels.iter().any(|tone| tone.is_nan()) {
            self.fill_beyond_photo(&mut patch, turn, rng);
        }
        // A negative has no true colours, so only grey patches are inverted.
        let is_grey = rng.chance(0.25);
        let inversion = if is_grey { 0.25 } else { 0.0 };
        augment::relight(&mut patch.luma, Harshness { blur: 0.6, inversion }, rng);
        patch.recolour(is_grey, rng);
        if rng.chance(0.1) {
            patch.shown = if rng.chance(0.5) {
                augment::tight_frame(&quad, rng)
            } else {
                quad.grown([rng.between(0.0, 0.5), rng.between(0.0, 1.5)]).bounds()
            };
        }
        (patch, window)
    }

    /// Puts a background, or a flat tone, where the patch reaches beyond its photo.
    fn fill_beyond_photo(&self, patch: &mut Patch, turn: f32, rng: &mut Rng) {
        let place = self.0.empty_place(rng);
        let side = rng.between(90.0, 320.0);
        let square =
            Pose { scale: [side; 2], shear: 0.0, turn }.place(&Quad::UNIT, place.quad.centre());
        let mut backdrop = Patch::of(&place.photo, &square);
        let flat = rng.between(0.0, 255.0);
        let is_flat = rng.chance(0.15);
        backdrop.luma.map(|tone| if is_flat || tone.is_nan() { flat } else { tone });
        for (plane, behind) in patch.chroma.iter_mut().zip(&backdrop.chroma).filter(|_| !is_flat) {
            for (block, (value, behind)) in plane.pixels.iter_mut().zip(&behind.pixels).enumerate()
            {
                if patch.luma.pixels[block / (PATCH / 2) * 2 * PATCH + block % (PATCH / 2) * 2]
                    .is_nan()
                {
                    *value = *behind;
                }
            }
        }
        patch
            .luma
            .combine(&backdrop.luma, |tone, behind| if tone.is_nan() { behind } else { tone });
    }
}

/// Returns one patch's loss, and turns its outputs into that loss's gradient.
fn loss_and_gradient(cells: &mut [[f32; OUTPUTS]], plates: &[Quad]) -> f32 {
    let plates = Vec::from_iter(plates.iter().map(|quad| (quad, quad.centre(), quad.bounds())));
    let mut loss = 0.0;
    for (index, cell) in cells.iter_mut().enumerate() {
        let outputs = std::mem::take(cell);
        let centre = finder::cell_centre(index % CELLS, index / CELLS);
        let distance =
            |middle: Point| (centre[0] - middle[0]).abs().max((centre[1] - middle[1]).abs());
        let nearest = plates.iter().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        let mut sign = -1.0;
        if let Some(&(quad, middle, [low, high])) = nearest {
            let is_near_miss = |axis: usize| {
                (centre[axis] - middle[axis]).abs()
                    < ((high[axis] - low[axis]) * 0.3 + 5.0).max(10.0)
            };
            if distance(middle) < REACH {
                sign = 1.0;
                let weight = 8.0 / quad.width().max(11.0);
                for (part, gradient) in cell[1..].iter_mut().enumerate() {
                    let miss = outputs[1 + part]
                        - (quad.0[part / 2][part % 2] - centre[part % 2]) / OFFSET_UNIT;
                    loss += miss.abs() * weight;
                    *gradient = miss.signum() * weight;
                }
            } else if (0..2).all(is_near_miss) {
                // Near misses are neither right nor wrong.
                continue;
            }
        }
        // Focal loss: cross-entropy times the size of the error, so that the many easy cells count for little.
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
            loss_and_gradient(
                outputs.as_chunks_mut().0,
                &[plate, plate.map(|[x, y]| [x + 1.0, y + 15.0])],
            )
        });
    }
}
