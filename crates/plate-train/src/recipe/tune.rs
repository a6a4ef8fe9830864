//! Adapts a trained reader to the photos of one camera.

use std::path::PathBuf;

use bp_core::Network;
use plate_pipeline::aligner::Aligner;
use plate_pipeline::colour::ColourNet;
use plate_pipeline::finder::Finder;
use plate_pipeline::layout::Layout;
use plate_pipeline::{Model, Reader};

use super::aligner::AlignerRecipe;
use super::calibrate::calibrate;
use super::checkpoint::Plan;
use super::colour::ColourRecipe;
use super::ctc_loss::learn_strips;
use super::finder::FinderRecipe;
use super::fingerprint::Fingerprint;
use super::learner::{Learner, Recipe, make};
use super::own_photos::OwnPhotos;
use super::run::{Progress, train};
use super::sources::Sources;
use super::strips::{self, Target};
use super::{grow, segmenter};
use crate::TrainError;
use crate::data::example::Example;
use crate::data::labels::Label;
use crate::rng::Rng;
use crate::synth::{Setting, Synthesiser, Typefaces};

const RATE: f32 = 3e-4;
/// A new character starts from nothing, so it needs longer steps than a new camera does.
const NEW_LAYOUT_RATE: f32 = 2e-3;
/// The share of each weight's change that is kept. Averaging with the base weights keeps most of what
/// was learnt from the camera, and restores most of what was forgotten about other photos.
const KEPT_CHANGE: f32 = 0.5;

/// How to adapt a reader.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    /// Samples for the segmenter. The other nets get half as many each, if they are trained.
    pub samples: usize,
    /// The seed of every random choice.
    pub seed: u64,
    /// A folder to save checkpoints in, and to resume from.
    pub checkpoints: Option<PathBuf>,
    /// Layouts to learn besides the base model's, of forms that it knows.
    pub new_layouts: Vec<Layout>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { samples: 200_000, seed: 1, checkpoints: None, new_layouts: Vec::new() }
    }
}

/// An adapted reader.
#[derive(Clone, Debug)]
pub struct Tuned {
    /// The new model.
    pub model: Model,
    /// The plates that it learnt from.
    pub learnt: usize,
    /// Photos that it did not learn from, since the plate was not found or fits no layout.
    pub skipped: Vec<PathBuf>,
}

/// Trains the nets of `base` further on labelled photos, mixed with synthetic plates so that they
/// forget no province or layout. Where a label has no corners, `base` finds them.
///
/// The segmenter always learns. The finder and the aligner do if `base` misses a plate whose corners
/// are marked, and the colour net does if the labels give colours.
pub fn tune_reader(
    base: &Model,
    labels: &[Label],
    typefaces: &Typefaces,
    tuning: &Tuning,
    mut report: impl FnMut(Progress),
) -> Result<Tuned, TrainError> {
    let mut layouts = base.layouts().clone();
    for layout in &tuning.new_layouts {
        layouts = layouts.with(layout.clone())?;
    }
    let own = OwnPhotos::load(&Reader::new(base.clone()), &layouts, labels)?;
    let data = &own.data;
    let synthesiser = Synthesiser { layouts: &layouts, typefaces, in_colour: false };
    let sources = Sources { data, synthesiser };
    let checkpoints = tuning.checkpoints.as_deref();
    let nets = grow::segmenter(grow::in_floats(base.segmenter.nets()), base.layouts(), &layouts)?;
    let plan = Plan {
        samples: tuning.samples,
        rate: RATE,
        kept_change: KEPT_CHANGE,
        seed: tuning.seed,
        data: Fingerprint::of(&data.patches).with_weights(&nets),
    };
    let shorter = Plan { samples: tuning.samples.div_ceil(2), ..plan };
    let mut model = base.clone();

    if own.has_missed_plates {
        let net = grow::finder(&base.finder.net().to_network())?;
        let mut nets = train(&FinderRecipe(sources), vec![net], shorter, checkpoints, &mut report)?;
        model.finder = Finder::new(nets.remove(0))?;
        let recipe = AlignerRecipe { sources, finder: &model.finder };
        let mut nets = train(
            &recipe,
            vec![base.aligner.net().to_network()],
            shorter,
            checkpoints,
            &mut report,
        )?;
        model.aligner = Aligner::new(nets.remove(0), &layouts)?;
    }
    if own.has_colours {
        let net = base.colour.net().to_network();
        let mut nets =
            train(&ColourRecipe::new(sources), vec![net], shorter, checkpoints, &mut report)?;
        model.colour = ColourNet::new(nets.remove(0))?;
    }
    let plan = match tuning.new_layouts[..] {
        [] => plan,
        _ => Plan { rate: NEW_LAYOUT_RATE, kept_change: 1.0, ..plan },
    };
    let nets = train(&TuneRecipe(sources), nets, plan, checkpoints, &mut report)?;
    model.segmenter = segmenter::assemble(nets, &layouts)?;
    model.calibration =
        calibrate(&model, &data.held_out, synthesiser, tuning.seed)?.unwrap_or(base.calibration);
    Ok(Tuned { model, learnt: data.patches.len() + data.held_out.len(), skipped: own.skipped })
}

/// The segmenter's recipe for a few photos, whose provinces are the camera's own.
struct TuneRecipe<'a>(Sources<'a>);

impl Recipe for TuneRecipe<'_> {
    const NAME: &'static str = "tuning";
    type Pool = Vec<Example>;
    type Target = Target;

    fn pool(&self, _: &[Network], samples: usize, round: &[u64]) -> Result<Self::Pool, TrainError> {
        let Sources { data, synthesiser } = self.0;
        Ok(make(samples / 9, round, 0, |rng| {
            synthesiser.draw(Setting::Patch, rng.pick(&data.patches), rng)
        }))
    }

    fn sample(&self, pool: &Self::Pool, slot: usize, rng: &mut Rng) -> (Vec<f32>, Target) {
        let data = self.0.data;
        let (examples, harshness) =
            if slot < 6 { (&data.patches, strips::GENTLE) } else { (pool, strips::HARSH) };
        strips::sample(&data.layouts, rng.pick(examples), harshness, rng)
    }

    fn learn(
        strips: &[f32],
        targets: &[Target],
        learners: &mut [Learner],
    ) -> Result<f32, TrainError> {
        learn_strips(strips, targets, learners)
    }
}
