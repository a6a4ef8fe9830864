//! The trunk, the cutter and the four nets learn together, from the sum over every right cut.

use std::collections::HashMap;

use bp_core::Activation::{Linear, Relu};
use bp_core::{Layer, Network, Quantised, Shape};
use plate_pipeline::aligner::{self, Aligner};
use plate_pipeline::finder::Finder;
use plate_pipeline::internals::shapes::STRIP;
use plate_pipeline::internals::shapes::segmenter::{COLUMNS, CONTEXT, CUTTER_OUTPUTS};
use plate_pipeline::layout::{Layouts, Route};
use plate_pipeline::segmenter::{Nets, Segmenter};
use rayon::prelude::*;

use super::ctc_loss::learn_strips;
use super::layers::{conv, stem};
use super::learner::{Learner, Recipe, make};
use super::mining;
use super::sources::Sources;
use super::strips::{self, Wanted};
use crate::TrainError;
use crate::data::photo::{Corners, Example, Truth};
use crate::rng::Rng;
use crate::synth::{self, Setting};

const FEATURES: usize = 128;

/// The trunk, the cutter, and a net for each route.
pub fn nets(layouts: &Layouts, seed: u64) -> Result<Vec<Network>, bp_core::Error> {
    let trunk = [
        stem(),
        conv(32, [2, 2]),
        conv(48, [1, 1]),
        conv(64, [2, 1]),
        conv(64, [2, 1]),
        conv(FEATURES, [1, 1]).padding([0, 1]),
    ];
    let cutter = [Layer::conv(32, [1, 7], Relu), Layer::conv(CUTTER_OUTPUTS, [1, 1], Linear)];
    let mut nets = vec![
        Network::new(Shape::new(STRIP[1], STRIP[0], 1), &trunk, seed)?,
        Network::new(Shape::new(1, COLUMNS, FEATURES), &cutter, seed ^ 1)?,
    ];
    for route in Route::ALL {
        let hidden = if route == Route::Province { 128 } else { 64 };
        let layers = [
            Layer::dense(hidden, Relu),
            Layer::dense(layouts.alphabet(route).chars().count(), Linear),
        ];
        nets.push(Network::new(
            Shape::new(1, CONTEXT, FEATURES),
            &layers,
            seed ^ (2 + route as u64),
        )?);
    }
    Ok(nets)
}

/// The stage that runs [`nets`] once they are trained.
pub fn assemble(nets: Vec<Quantised>, layouts: &Layouts) -> Result<Segmenter, TrainError> {
    let [trunk, cutter, routed @ ..] =
        <[_; 6]>::try_from(nets).expect("training keeps the number of nets");
    Ok(Segmenter::new(Nets { trunk, cutter, routed }, layouts.clone())?)
}

pub struct SegmenterRecipe<'a> {
    sources: Sources<'a>,
    finder: &'a Finder,
    /// Real plates, each repeated so that rare provinces come up more often than they do in the data.
    patches: Vec<Example>,
    crops: Vec<Example>,
}

impl<'a> SegmenterRecipe<'a> {
    pub fn new(sources: Sources<'a>, finder: &'a Finder, aligner: &Aligner) -> Self {
        let data = sources.data;
        let prepare = |examples: &[Example]| {
            balance(
                examples
                    .par_iter()
                    .map(|example| with_aligned(example, aligner, &data.layouts))
                    .collect(),
            )
        };
        Self { sources, finder, patches: prepare(&data.patches), crops: prepare(&data.crops) }
    }
}

/// An example as it is marked, and twice as the aligner places it, which is how reading will see it.
fn with_aligned(example: &Example, aligner: &Aligner, layouts: &Layouts) -> [Example; 3] {
    let aligned =
        aligner.align(&example.photo.pyramid(), &example.quad, &mut aligner::Scratch::default());
    let settle = |truth: &Truth| {
        aligned.map_or(truth.clone(), |aligned| truth.settled(layouts, aligned.form))
    };
    let example = &Example { truth: example.truth.as_ref().map(settle), ..example.clone() };
    let agrees = |quad: &plate_pipeline::Quad| {
        let corners = example.quad.locate(quad).0.into_iter().zip(plate_pipeline::Quad::UNIT.0);
        corners
            .into_iter()
            .all(|([x, y], [unit_x, unit_y])| (x - unit_x).abs() < 0.12 && (y - unit_y).abs() < 0.6)
    };
    let aligned = match aligned.map(|alignment| alignment.quad).filter(agrees) {
        Some(quad) => Example { quad, corners: Corners::Marked, ..example.clone() },
        None => example.clone(),
    };
    [example.clone(), aligned.clone(), aligned]
}

/// Repeats examples so that a province and office's share grows only as the root of its number of photos.
fn balance(groups: Vec<[Example; 3]>) -> Vec<Example> {
    let key = |example: &Example| {
        example.truth.as_ref().map(|truth| {
            (
                truth.text.chars().next(),
                truth.text.chars().nth(1) == Some('A'),
                truth.layout.places.len(),
            )
        })
    };
    let mut counts = HashMap::new();
    groups.iter().for_each(|group| *counts.entry(key(&group[0])).or_insert(0.0f32) += 1.0);
    let most = counts.values().copied().fold(1.0, f32::max);
    let repeats =
        |example: &Example| (most / counts[&key(example)]).powf(0.4).round().min(5.0) as usize;
    groups
        .iter()
        .flatten()
        .flat_map(|example| std::iter::repeat_n(example.clone(), repeats(example)))
        .collect()
}

pub struct Pool {
    synthetic: Vec<Example>,
    reposed: Vec<Example>,
    false_alarms: Vec<Example>,
}

impl Recipe for SegmenterRecipe<'_> {
    const NAME: &'static str = "segmenter";
    type Pool = Pool;
    type Target = Vec<Wanted>;

    fn pool(&self, _: &[Network], samples: usize, round: &[u64]) -> Result<Pool, TrainError> {
        let real = |rng: &mut Rng| {
            let examples = if rng.chance(0.6) { &self.patches } else { &self.crops };
            synth::repose(rng.pick(examples), rng)
        };
        Ok(Pool {
            synthetic: make(samples / 9, round, 0, |rng| {
                self.sources.synthesise(Setting::Patch, rng)
            }),
            reposed: make(samples / 50, round, 1, real),
            false_alarms: make(samples / 400, round, 2, |rng| {
                mining::false_alarms(self.sources.data, self.finder, rng)
            })
            .concat(),
        })
    }

    fn sample(&self, pool: &Pool, slot: usize, rng: &mut Rng) -> (Vec<f32>, Vec<Wanted>) {
        let examples = match slot {
            0..4 => &self.patches,
            4..6 => &self.crops,
            6 if rng.chance(0.3) && !pool.false_alarms.is_empty() => &pool.false_alarms,
            6 => &pool.reposed,
            _ => &pool.synthetic,
        };
        strips::sample(&self.sources.data.layouts, rng.pick(examples), strips::HARSH, rng)
    }

    fn learn(
        strips: &[f32],
        wanted: &[Vec<Wanted>],
        learners: &mut [Learner],
    ) -> Result<f32, TrainError> {
        learn_strips(strips, wanted, learners)
    }
}
