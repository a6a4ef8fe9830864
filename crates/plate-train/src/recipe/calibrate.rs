//! Fits the reader's confidence to how often it is right on plates that it never trained on.

use bp_core::ndarray::arr2;
use bp_core::{Config, Rule, Samples};
use plate_pipeline::{Calibration, Character, Frame, Model, Reader};
use rayon::prelude::*;

use super::learner::make;
use crate::TrainError;
use crate::canvas::Canvas;
use crate::data::photo::Example;
use crate::rng::Rng;
use crate::synth;
use crate::synth::augment::{self, Harshness};

/// Worsened copies of each plate. As they are, too few are misread to fit a line to.
const COPIES: usize = 6;
/// With fewer right or wrong readings than this, the nets' own probabilities are the better guess.
const MIN_OUTCOMES: usize = 20;
/// Labels are sometimes wrong, so the surest readings say more of them than of the reader.
const SUREST: f32 = 0.995;

pub fn calibrate(
    model: &Model,
    held_out: &[Example],
    seed: u64,
) -> Result<Calibration, TrainError> {
    if held_out.is_empty() {
        return Ok(Calibration::default());
    }
    let reader = Reader::new(Model { calibration: Calibration::default(), ..model.clone() });
    let worsened = make(held_out.len() * COPIES, &[seed], 0, |rng| worsen(rng.pick(held_out), rng));
    let outcomes =
        held_out.par_iter().chain(&worsened).filter_map(|example| outcome(&reader, example));
    let (odds, right): (Vec<_>, Vec<_>) = outcomes
        .filter(|(confidence, _)| (0.05..SUREST).contains(confidence))
        .map(|(confidence, right)| ([Calibration::log_odds(confidence)], usize::from(right)))
        .unzip();
    if (0..2).any(|class| right.iter().filter(|&&outcome| outcome == class).count() < MIN_OUTCOMES)
    {
        return Ok(Calibration::default());
    }
    let config =
        Config { hidden: Vec::new(), rule: Rule::ScaledConjugateGradient, ..Config::default() };
    let line = config.fit(Samples::classes(arr2(&odds).view(), &right, 2))?;
    let chances = line.probabilities(arr2(&[[0.0], [1.0]]).view())?;
    let [offset, above] = [0, 1].map(|row| Calibration::log_odds(chances[[row, 1]]));
    Ok(Calibration { slope: (above - offset).max(0.1), offset })
}

fn worsen(example: &Example, rng: &mut Rng) -> Example {
    let example = synth::repose(example, rng);
    let mut canvas = Canvas::from(example.photo.image());
    augment::relight(&mut canvas, Harshness { blur: 1.0, inversion: 0.0 }, rng);
    Example { photo: canvas.to_image().into(), ..example }
}

/// The best whole reading's confidence, and whether it is right.
fn outcome(reader: &Reader, example: &Example) -> Option<(f32, bool)> {
    let readings = reader.read(&Frame::from(example.photo.pyramid().level(0)?));
    let best = readings
        .plates
        .iter()
        .chain(&readings.refused)
        .find(|plate| !plate.text.contains(Character::HIDDEN))?;
    Some((best.confidence, best.text == example.truth.as_ref()?.text))
}
