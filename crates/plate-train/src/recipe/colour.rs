//! The colour net learns from real and drawn plates in every light, whole and with an end lost.

use bp_core::Activation::{Linear, Relu};
use bp_core::{Layer, Loss, Network, Shape, SoftmaxCrossEntropy};
use plate_pipeline::internals::shapes::colour::{FOREIGN, OUTPUTS, VIEW};
use plate_pipeline::internals::view;
use plate_pipeline::{Colour, Quad};

use super::layers::{conv, stem};
use super::learner::{Learner, Recipe, make};
use super::sources::Sources;
use crate::TrainError;
use crate::data::example::Example;
use crate::data::photo::Light;
use crate::rng::Rng;
use crate::synth::Setting;
use crate::synth::augment::Misplacement;

/// About as far off as the aligner is at its worst.
const OFF: Misplacement = Misplacement {
    shift: [0.02, 0.05],
    stretch: [0.04, 0.1],
    shear: [0.02, 0.05],
    corner: [0.01, 0.03],
};

pub fn net(seed: u64) -> Result<Network, bp_core::Error> {
    let layers = [
        stem(),
        conv(32, [2, 2]),
        conv(32, [2, 2]),
        Layer::dense(48, Relu),
        Layer::dense(OUTPUTS, Linear),
    ];
    Network::new(Shape::new(VIEW[1], VIEW[0], 3), &layers, seed)
}

pub struct ColourRecipe<'a> {
    sources: Sources<'a>,
    /// The real plates of each colour that has any, with the root of their number as a weight.
    real: Vec<(f32, Vec<Example>)>,
}

impl<'a> ColourRecipe<'a> {
    pub fn new(sources: Sources<'a>) -> Self {
        let of_colour = |colour| {
            let examples = sources.data.patches.iter().chain(&sources.data.crops);
            let examples =
                Vec::from_iter(examples.filter(|example| class(example) == Some(colour)).cloned());
            ((examples.len() as f32).sqrt(), examples)
        };
        let real = (0..OUTPUTS).map(of_colour).filter(|(weight, _)| *weight > 0.0).collect();
        Self { sources: sources.in_colour(), real }
    }
}

/// The output for an example's colour, if that is known.
fn class(example: &Example) -> Option<usize> {
    let truth = example.truth.as_ref()?;
    match truth.colour? {
        Colour::White if truth.is_foreign => Some(FOREIGN),
        colour => Colour::GROUNDS.iter().position(|&ground| ground == colour),
    }
}

pub struct Pool {
    synthetic: Vec<Example>,
    reposed: Vec<Example>,
}

impl Recipe for ColourRecipe<'_> {
    const NAME: &'static str = "colour";
    type Pool = Pool;
    type Target = usize;

    fn pool(&self, _: &[Network], samples: usize, round: &[u64]) -> Result<Pool, TrainError> {
        let synthetic =
            make(samples / 30, round, 0, |rng| self.sources.synthesise_any(Setting::Patch, rng));
        let repose = |rng: &mut Rng| {
            self.sources.repose(Setting::Patch, rng.weighted(&self.real[..]).as_slice(), rng)
        };
        let reposed = if self.real.is_empty() {
            synthetic.clone()
        } else {
            make(samples / 60, round, 1, repose)
        };
        Ok(Pool { synthetic, reposed })
    }

    fn sample(&self, pool: &Pool, slot: usize, rng: &mut Rng) -> (Vec<f32>, usize) {
        let examples = match slot {
            0..5 if !self.real.is_empty() => rng.weighted(&self.real),
            0..8 => &pool.reposed,
            _ => &pool.synthetic,
        };
        let example = rng.pick(examples);
        let mut quad = example.quad.part(&OFF.draw(rng.between(0.2, 1.2), rng));
        if rng.chance(0.15) {
            quad = quad.part(&Quad::rectangle([0.0; 2], [rng.between(0.84, 0.92), 1.0]));
        }
        let mut pixels = view::colours(&example.photo.frame(), &quad);
        relight(&mut pixels, rng);
        view::standardise_colours(&mut pixels);
        (pixels.into_flattened(), class(example).unwrap_or(FOREIGN))
    }

    fn learn(
        inputs: &[f32],
        classes: &[usize],
        learners: &mut [Learner],
    ) -> Result<f32, TrainError> {
        learners[0].learn_alone(inputs, classes, |scores, &class| {
            let mut wanted = [0.0; OUTPUTS];
            wanted[class] = 1.0;
            let mut gradient = [0.0; OUTPUTS];
            let loss = SoftmaxCrossEntropy.evaluate(scores, &wanted, &mut gradient);
            scores.copy_from_slice(&gradient);
            loss
        })
    }
}

/// Another lamp, exposure, gamma and strength of colour, with noise.
fn relight(pixels: &mut [[f32; 3]], rng: &mut Rng) {
    let warmth = rng.normal(0.08) * if rng.chance(0.2) { 2.5 } else { 1.0 };
    let exposure =
        if rng.chance(0.3) { rng.scale_between(0.2, 2.2) } else { rng.normal(0.2).exp() };
    let gains = [warmth, rng.normal(0.04), -1.3 * warmth].map(|shift| exposure * shift.exp());
    let saturation = if rng.chance(0.08) { 0.0 } else { rng.scale_between(0.5, 1.4) };
    let contrast = rng.between(-0.6, 0.6);
    let haze = rng.mostly_small(0.45, 3);
    let grain = rng.mostly_small(7.0, 2);
    let noise = rng.noise(3 * pixels.len());
    for (pixel, noise) in pixels.iter_mut().zip(noise.as_chunks::<3>().0) {
        let lit = [0, 1, 2].map(|channel| {
            let tone = (pixel[channel] * gains[channel] + noise[channel] * grain).clamp(0.0, 255.0);
            // A parabola through black and white is a cheap gamma.
            let tone = tone + contrast * tone * (1.0 - tone / 255.0);
            tone + (200.0 - tone) * haze
        });
        let grey: f32 = lit.iter().zip(Light::GREY.0).map(|(tone, share)| tone * share).sum();
        *pixel = lit.map(|tone| (grey + (tone - grey) * saturation).clamp(0.0, 255.0));
    }
}
