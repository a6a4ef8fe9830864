//! Trains every net of a reader on a data folder, from nothing or from another reader's nets.

use std::path::PathBuf;

use bp_core::Network;
use plate_pipeline::aligner::Aligner;
use plate_pipeline::colour::ColourNet;
use plate_pipeline::finder::Finder;
use plate_pipeline::{Calibration, Model};

use super::aligner::AlignerRecipe;
use super::calibrate::calibrate;
use super::checkpoint::Plan;
use super::colour::ColourRecipe;
use super::finder::FinderRecipe;
use super::fingerprint::Fingerprint;
use super::run::{Progress, train};
use super::segmenter::SegmenterRecipe;
use super::sources::Sources;
use super::{aligner, colour, finder, grow, segmenter};
use crate::TrainError;
use crate::data::Data;
use crate::synth::{Synthesiser, Typefaces};

/// The peak learning rate for new nets.
const RATE: f32 = 0.005;
/// That for trained ones, which have no batch norm to steady them.
const RETRAINING_RATE: f32 = 0.0015;

/// How to train a reader.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Samples for the finder, the aligner and the segmenter. The colour net gets half the finder's.
    pub samples: [usize; 3],
    /// The seed. With the same data on the same CPU it gives the same model, on any number of threads.
    pub seed: u64,
    /// A folder to save checkpoints in, and to resume from.
    pub checkpoints: Option<PathBuf>,
}

/// The settings for [`train_reader`].
impl Default for Settings {
    fn default() -> Self {
        Self { samples: [2_000_000, 2_400_000, 3_200_000], seed: 1, checkpoints: None }
    }
}

impl Settings {
    /// The settings for [`retrain_reader`] that make the built-in model.
    pub fn retraining() -> Self {
        Self { samples: [1_200_000, 1_000_000, 2_000_000], ..Self::default() }
    }
}

/// Trains every net of the default reader on all cores, and calls `report` after each step.
pub fn train_reader(
    data: &Data,
    settings: &Settings,
    report: impl FnMut(Progress),
) -> Result<Model, TrainError> {
    let Settings { seed, .. } = *settings;
    let nets = [
        vec![finder::net(seed)?],
        vec![aligner::net(&data.layouts, seed)?],
        segmenter::nets(&data.layouts, seed)?,
    ];
    train_stages(data, settings, nets, RATE, fingerprint(data), report)
}

/// As [`train_reader`], starting from the nets of `base`, which gain outputs for the layouts of
/// `data`. Only the colour net starts from nothing.
pub fn retrain_reader(
    base: &Model,
    data: &Data,
    settings: &Settings,
    report: impl FnMut(Progress),
) -> Result<Model, TrainError> {
    let nets = [
        vec![grow::finder(&base.finder.net().to_network())?],
        vec![grow::aligner(&base.aligner.net().to_network(), &data.layouts)?],
        grow::segmenter(grow::in_floats(base.segmenter.nets()), base.layouts(), &data.layouts)?,
    ];
    let fingerprint = fingerprint(data).with_weights(&nets.concat());
    train_stages(data, settings, nets, RETRAINING_RATE, fingerprint, report)
}

fn fingerprint(data: &Data) -> Fingerprint {
    Fingerprint::of(data.examples()).with_backgrounds(&data.backgrounds)
}

fn train_stages(
    data: &Data,
    settings: &Settings,
    [finder, aligner, segmenter]: [Vec<Network>; 3],
    rate: f32,
    fingerprint: Fingerprint,
    mut report: impl FnMut(Progress),
) -> Result<Model, TrainError> {
    let Settings { samples, seed, .. } = *settings;
    let checkpoints = settings.checkpoints.as_deref();
    let plan = |samples| Plan { samples, rate, kept_change: 1.0, seed, data: fingerprint };
    let layouts = &data.layouts;
    let mut typefaces = Typefaces::default();
    typefaces.add_pictures(&data.glyphs);
    let synthesiser = Synthesiser { layouts, typefaces: &typefaces, in_colour: false };
    let sources = Sources { data, synthesiser };

    let mut nets =
        train(&FinderRecipe(sources), finder, plan(samples[0]), checkpoints, &mut report)?;
    let finder = Finder::new(nets.remove(0))?;

    let recipe = AlignerRecipe { sources, finder: &finder };
    let mut nets = train(&recipe, aligner, plan(samples[1]), checkpoints, &mut report)?;
    let aligner = Aligner::new(nets.remove(0), layouts)?;

    let colour_plan = Plan { rate: RATE, ..plan(samples[0].div_ceil(2)) };
    let mut nets = train(
        &ColourRecipe::new(sources),
        vec![colour::net(seed)?],
        colour_plan,
        checkpoints,
        &mut report,
    )?;
    let colour = ColourNet::new(nets.remove(0))?;

    let recipe = SegmenterRecipe::new(sources, &finder, &aligner);
    let nets = train(&recipe, segmenter, plan(samples[2]), checkpoints, &mut report)?;
    let segmenter = segmenter::assemble(nets, layouts)?;

    let model = Model { finder, aligner, segmenter, colour, calibration: Calibration::default() };
    let calibration = calibrate(&model, &data.held_out, synthesiser, seed)?.unwrap_or_default();
    Ok(Model { calibration, ..model })
}
