//! Fits the reader's confidence to how often it is right on plates that it never trained on.

use bp_core::ndarray::arr2;
use bp_core::{Config, Rule, Samples};
use plate_pipeline::{Calibration, Model, Reader};
use rayon::prelude::*;

use super::learner::make;
use crate::TrainError;
use crate::canvas::Canvas;
use crate::data::example::Example;
use crate::rng::Rng;
use crate::synth::augment::{self, Harshness};
use crate::synth::{Setting, Synthesiser};

/// Worsened copies of each plate. As they are, too few are misread to fit a line to.
const COPIES: usize = 6;
/// With fewer right or wrong readings than this, the nets' own probabilities are the better guess.
const MIN_OUTCOMES: usize = 20;
/// Readings surer than this are left out of the fit: when they differ from their label, the label
/// is usually the one that is wrong.
const SUREST: f32 = 0.995;

/// The calibration that fits `held_out`, or `None` if too few of them are right or wrong to tell.
pub fn calibrate(
    model: &Model,
    held_out: &[Example],
    synthesiser: Synthesiser,
    seed: u64,
) -> Result<Option<Calibration>, TrainError> {
    if held_out.is_empty() {
        return Ok(None);
    }
    let reader = Reader::new(Model { calibration: Calibration::default(), ..model.clone() })
        .with_sideways_search(false);
    let synthesiser = Synthesiser { in_colour: true, ..synthesiser };
    let copies = (held_out.len() * COPIES).max(held_out.len().min(20) * 50);
    let worsened = make(copies, &[seed], 0, |rng| {
        worsen(&synthesiser.repose(Setting::Patch, rng.pick(held_out), rng), rng)
    });
    let outcomes =
        held_out.par_iter().chain(&worsened).filter_map(|example| outcome(&reader, example));
    let (odds, right): (Vec<_>, Vec<_>) = outcomes
        .filter(|(confidence, _)| (0.05..SUREST).contains(confidence))
        .map(|(confidence, right)| ([Calibration::log_odds(confidence)], usize::from(right)))
        .unzip();
    if (0..2).any(|class| right.iter().filter(|&&outcome| outcome == class).count() < MIN_OUTCOMES)
    {
        return Ok(None);
    }
    let config =
        Config { hidden: Vec::new(), rule: Rule::ScaledConjugateGradient, ..Config::default() };
    let line = config.fit(Samples::classes(arr2(&odds).view(), &right, 2))?;
    let chances = line.probabilities(arr2(&[[0.0], [1.0]]).view())?;
    let [offset, above] = [0, 1].map(|row| Calibration::log_odds(chances[[row, 1]]));
    Ok(Some(Calibration { slope: (above - offset).clamp(0.1, 10.0), offset }))
}

fn worsen(example: &Example, rng: &mut Rng) -> Example {
    let mut canvas = Canvas::from(example.photo.image());
    let blur = example.quad.width() / 140.0;
    augment::relight(&mut canvas, Harshness { blur, inversion: 0.0 }, rng);
    Example { photo: example.photo.with_luma(canvas.to_image()), ..example.clone() }
}

/// The confidence of the whole reading at the example's place, and whether it is right.
fn outcome(reader: &Reader, example: &Example) -> Option<(f32, bool)> {
    let readings = reader.read(&example.photo.frame());
    let mut plates = readings.plates.iter().chain(&readings.refused);
    let best = plates
        .find(|plate| plate.confidence > 0.0 && example.quad.contains(plate.corners.centre()))?;
    Some((best.confidence, best.text == example.truth.as_ref()?.text))
}
