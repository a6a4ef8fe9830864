//! The recipes that train the default reader: the finder, then the aligner, then the segmenter.

mod aligner;
mod calibrate;
mod checkpoint;
mod ctc_loss;
mod finder;
mod fingerprint;
mod grow;
mod layers;
mod learner;
mod mining;
mod run;
mod segmenter;
mod sources;
mod step;
mod strips;
mod tune;

use std::path::PathBuf;

use checkpoint::Plan;
use fingerprint::Fingerprint;
use plate_pipeline::aligner::Aligner;
use plate_pipeline::finder::Finder;
use plate_pipeline::{Calibration, Model};
pub use run::Progress;
use run::train;
use sources::Sources;
pub use tune::{Tuned, Tuning, keep_aside, tune_reader};

use crate::TrainError;
use crate::data::Data;
use crate::synth::{Synthesiser, Typefaces};

/// How to train a reader.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Samples for the finder, the aligner and the segmenter.
    pub samples: [usize; 3],
    /// The seed. With the same data on the same CPU it gives the same model, on any number of threads.
    pub seed: u64,
    /// A folder to save checkpoints in, and to resume from.
    pub checkpoints: Option<PathBuf>,
}

/// The settings of the built-in model.
impl Default for Settings {
    fn default() -> Self {
        Self { samples: [2_000_000, 2_400_000, 3_200_000], seed: 1, checkpoints: None }
    }
}

/// Trains every net of the default reader on all cores, and calls `report` after each step.
pub fn train_reader(
    data: &Data,
    settings: &Settings,
    mut report: impl FnMut(Progress),
) -> Result<Model, TrainError> {
    let seed = settings.seed;
    let checkpoints = settings.checkpoints.as_deref();
    let checksum = Fingerprint::of(data.examples()).with_backgrounds(&data.backgrounds);
    let layouts = &data.layouts;
    let mut typefaces = Typefaces::default();
    typefaces.add_pictures(&data.glyphs);
    let sources = Sources { data, synthesiser: Synthesiser { layouts, typefaces: &typefaces } };
    let plans = settings.samples.map(|samples| Plan { samples, rate: 0.005, seed, data: checksum });

    let recipe = finder::FinderRecipe(sources);
    let finder = Finder::new(
        train(&recipe, vec![finder::net(seed)?], plans[0], checkpoints, &mut report)?.remove(0),
    )?;

    let recipe = aligner::AlignerRecipe { sources, finder: &finder };
    let aligner = Aligner::new(
        train(&recipe, vec![aligner::net(layouts, seed)?], plans[1], checkpoints, &mut report)?
            .remove(0),
        layouts,
    )?;

    let recipe = segmenter::SegmenterRecipe::new(sources, &finder, &aligner);
    let nets = train(&recipe, segmenter::nets(layouts, seed)?, plans[2], checkpoints, &mut report)?;
    let segmenter = segmenter::assemble(nets, layouts)?;
    let model = Model { finder, aligner, segmenter, calibration: Calibration::default() };
    Ok(Model { calibration: calibrate::calibrate(&model, &data.held_out, seed)?, ..model })
}
