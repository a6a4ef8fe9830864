//! The recipes that train the default reader: the finder, then the aligner, then the segmenter.

mod aligner;
mod calibrate;
mod cut_loss;
mod finder;
mod mining;
mod run;
mod segmenter;
mod step;
mod strips;
mod tune;

use std::path::PathBuf;

use bp_core::Activation::Relu;
use bp_core::Layer;
use plate_pipeline::aligner::Aligner;
use plate_pipeline::finder::Finder;
use plate_pipeline::{Calibration, Model};
pub use run::Progress;
use run::{Plan, train};
pub use tune::{Tuned, Tuning, keep_aside, tune_reader};

use crate::TrainError;
use crate::data::Data;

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
    let (seed, checkpoints) = (settings.seed, settings.checkpoints.as_deref());
    let checksum = data.checksum();
    let plans = settings.samples.map(|samples| Plan { samples, rate: 0.005, seed, data: checksum });

    let recipe = finder::FinderRecipe(data);
    let finder = Finder::new(
        train(&recipe, vec![finder::net(seed)?], plans[0], checkpoints, &mut report)?.remove(0),
    )?;

    let recipe = aligner::AlignerRecipe { data, finder: &finder };
    let aligner = Aligner::new(
        train(&recipe, vec![aligner::net(seed)?], plans[1], checkpoints, &mut report)?.remove(0),
    )?;

    let recipe = segmenter::SegmenterRecipe::new(data, &finder, &aligner);
    let nets = train(&recipe, segmenter::nets(seed)?, plans[2], checkpoints, &mut report)?;
    let segmenter = segmenter::assemble(nets)?;
    let model = Model { finder, aligner, segmenter, calibration: Calibration::default() };
    Ok(Model { calibration: calibrate::calibrate(&model, &data.held_out, seed)?, ..model })
}

/// The first layer over a view. Its rows of four pixels suit byte dot products.
fn stem() -> Layer {
    Layer::conv(16, [4, 4], Relu).stride([2, 2]).with_batch_norm()
}

fn conv(channels: usize, stride: [usize; 2]) -> Layer {
    Layer::conv(channels, [3, 3], Relu).stride(stride).with_batch_norm()
}

#[cfg(test)]
mod tests {
    use crate::dice::Dice;

    /// Checks a function that returns a loss and turns the outputs into its gradient.
    pub fn check_slopes(count: usize, loss_to_slopes: impl Fn(&mut [f32]) -> f32) {
        let mut dice = Dice::new(&[2]);
        let outputs: Vec<f32> = (0..count).map(|_| dice.normal(1.0)).collect();
        let mut slopes = outputs.clone();
        loss_to_slopes(&mut slopes);
        for (index, slope) in slopes.into_iter().enumerate() {
            let [up, down] = [0.01, -0.01].map(|step| {
                let mut moved = outputs.clone();
                moved[index] += step;
                loss_to_slopes(&mut moved)
            });
            assert!(
                ((up - down) / 0.02 - slope).abs() < 0.01,
                "output {index}: {slope} against {up} and {down}"
            );
        }
    }
}
