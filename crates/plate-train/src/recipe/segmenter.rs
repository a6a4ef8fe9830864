//! The trunk, the cutter and the four nets learn together, by the loss of `ctc_loss.rs`.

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
use super::real_plates::RealPlates;
use super::sources::Sources;
use super::strips::{self, Target};
use super::{grow, mining};
use crate::TrainError;
use crate::data::Data;
use crate::data::example::{Corners, Example, Truth};
use crate::rng::Rng;
use crate::synth::Setting;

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
    /// The patches, and the crops.
    real: [RealPlates; 2],
}

impl<'a> SegmenterRecipe<'a> {
    pub fn new(sources: Sources<'a>, finder: &'a Finder, aligner: &Aligner) -> Self {
        let Data { patches, crops, layouts, .. } = sources.data;
        let real = [patches, crops].map(|examples| {
            let aligned = examples
                .par_iter()
                .flat_map_iter(|example| with_aligned(example, aligner, layouts));
            RealPlates::new(aligned.collect(), layouts)
        });
        Self { sources, finder, real }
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

pub struct Pool {
    synthetic: Vec<Example>,
    /// Of the patches, and of the crops.
    reposed: [Vec<Example>; 2],
    /// False alarms and lettering.
    no_plates: Vec<Example>,
}

impl Recipe for SegmenterRecipe<'_> {
    const NAME: &'static str = "segmenter";
    type Pool = Pool;
    type Target = Target;

    fn pool(&self, _: &[Network], samples: usize, round: &[u64]) -> Result<Pool, TrainError> {
        let sources = self.sources;
        let reposed = [0, 1].map(|set| {
            make(samples / 45, round, 4 + set as u64, |rng| {
                sources.repose(Setting::Patch, &self.real[set].examples, rng)
            })
        });
        let mut no_plates = make(samples / 500, round, 2, |rng| {
            mining::false_alarms(sources.data, self.finder, rng)
        })
        .concat();
        no_plates.extend(make(samples / 1000, round, 3, |rng| sources.lettering(rng)));
        let synthetic = make(samples / 10, round, 0, |rng| sources.synthesise(Setting::Patch, rng));
        Ok(Pool { synthetic, reposed, no_plates })
    }

    fn sample(&self, pool: &Pool, slot: usize, rng: &mut Rng) -> (Vec<f32>, Target) {
        let set = slot % 2;
        let (examples, real) = match slot {
            0..5 => (&self.real[set].examples, Some(&self.real[set])),
            5..8 => (&pool.reposed[set], Some(&self.real[set])),
            8 if rng.chance(0.25) => (&pool.no_plates, None),
            _ => (&pool.synthetic, None),
        };
        let example = rng.pick(examples);
        // A small plate has lost enough already.
        let harshness = if example.quad.width() < 62.0 { strips::GENTLE } else { strips::HARSH };
        let (strip, mut target) =
            strips::sample(&self.sources.data.layouts, example, harshness, rng);
        for wanted in target.characters.iter_mut().filter(|wanted| wanted.route == Route::Province)
        {
            wanted.prior = real.and_then(|real| real.prior(example));
        }
        (strip, target)
    }

    fn upgrade(&self, nets: Vec<Network>) -> Result<Vec<Network>, TrainError> {
        Ok(grow::segmenter(nets, &Layouts::version_1(), &self.sources.data.layouts)?)
    }

    fn learn(
        strips: &[f32],
        targets: &[Target],
        learners: &mut [Learner],
    ) -> Result<f32, TrainError> {
        learn_strips(strips, targets, learners)
    }
}
