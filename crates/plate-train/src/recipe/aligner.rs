//! The aligner learns from misplaced plates, tight crops, and the finder's false alarms.

use bp_core::Activation::{Linear, Relu};
use bp_core::{Layer, Loss, Network, Shape, SoftmaxCrossEntropy};
use plate_pipeline::Quad;
use plate_pipeline::aligner::{CORRECTION_UNIT, CORRECTIONS, OUTPUTS};
use plate_pipeline::finder::Finder;
use plate_pipeline::layout::Form;
use plate_pipeline::view::{self, SURROUND};

use super::run::{Recipe, make};
use super::step::Learner;
use super::{conv, mining, stem};
use crate::TrainError;
use crate::data::Data;
use crate::data::photo::{self, Corners, Example};
use crate::dice::Dice;
use crate::synth::augment::{self, Harshness, Misplacement};
use crate::synth::canvas::Canvas;
use crate::synth::{self, Setting};

/// About as far off as the finder is.
const ROUGH: Misplacement = Misplacement {
    shift: [0.06, 0.15],
    stretch: [0.12, 0.17],
    shear: [0.06, 0.17],
    corner: [0.025, 0.06],
};
const CLASSES: usize = OUTPUTS - CORRECTIONS;

pub fn net(seed: u64) -> Result<Network, bp_core::Error> {
    let layers = [
        stem(),
        conv(32, [2, 2]),
        conv(32, [1, 1]),
        conv(48, [2, 2]),
        conv(48, [1, 1]),
        conv(64, [2, 2]),
        Layer::dense(96, Relu),
        Layer::dense(OUTPUTS, Linear),
    ];
    let mut net = Network::new(Shape::new(SURROUND[1], SURROUND[0], 1), &layers, seed)?;
    net.weights_mut(layers.len() - 1).mapv_inplace(|weight| weight * 0.1);
    Ok(net)
}

pub struct AlignerRecipe<'a> {
    pub data: &'a Data,
    pub finder: &'a Finder,
}

pub struct Pool {
    synthetic: Vec<Example>,
    scenes: Vec<Example>,
    reposed: Vec<Example>,
    false_alarms: Vec<Example>,
}

pub struct Target {
    /// The plate's corners in the candidate's unit square, and how much they count.
    corners: Option<(Quad, f32)>,
    form: Option<Form>,
}

impl Recipe for AlignerRecipe<'_> {
    const NAME: &'static str = "aligner";
    type Pool = Pool;
    type Target = Target;

    fn pool(&self, _: &[Network], samples: usize, round: &[u64]) -> Result<Pool, TrainError> {
        let data = self.data;
        Ok(Pool {
            synthetic: make(samples / 25, round, 0, |dice| data.synthesise(Setting::Patch, dice)),
            scenes: make(samples / 150, round, 3, |dice| data.synthesise(Setting::Scene, dice)),
            reposed: make(samples / 100, round, 1, |dice| {
                synth::repose(dice.pick(&data.patches), dice)
            }),
            false_alarms: make(samples / 70, round, 2, |dice| {
                mining::false_alarms(data, self.finder, dice)
            })
            .concat(),
        })
    }

    fn sample(&self, pool: &Pool, slot: usize, dice: &mut Dice) -> (Vec<f32>, Target) {
        let example = match slot {
            0..3 => dice.pick(&self.data.patches).clone(),
            3 => dice.pick(&pool.reposed).clone(),
            4 if dice.chance(0.5) => dice.pick(&self.data.crops).clone(),
            4..11 => dice.pick(&pool.synthetic).clone(),
            11 => dice.pick(&self.data.scenes).clone(),
            12 => dice.pick(&pool.scenes).clone(),
            13.. if dice.chance(0.85) && !pool.false_alarms.is_empty() => {
                dice.pick(&pool.false_alarms).clone()
            }
            _ => self.data.empty_place(dice),
        };
        // Only scenes have enough around the plate to show a candidate that is far too large.
        let far = (11..13).contains(&slot) && dice.chance(0.75);
        let (view, target) = misplace(&example, far, dice);
        (view.pixels, target)
    }

    fn learn(
        inputs: &[f32],
        targets: &[Target],
        learners: &mut [Learner],
    ) -> Result<f32, TrainError> {
        learners[0].learn_alone(inputs, targets, loss_to_slopes)
    }
}

/// The view of a candidate near an example, and the corrections that it needs.
fn misplace(example: &Example, far: bool, dice: &mut Dice) -> (Canvas, Target) {
    let (quad, mut pyramid) = (&example.quad, example.photo.pyramid());
    let strength = dice.between(0.1, 1.0) * if dice.chance(0.12) { 1.6 } else { 1.0 };
    let mut candidate = quad.part(&ROUGH.draw(strength, dice));
    if far {
        let mut sides = [dice.between(0.0, 0.75), dice.between(-0.1, 0.25)];
        sides.rotate_left(dice.below(2));
        let [top, bottom] = [(); 2].map(|()| dice.between(-0.05, 0.35));
        candidate = quad
            .part(&Quad::rectangle([-sides[0], -top], [1.0 + sides[1], 1.0 + bottom]))
            .part(&ROUGH.draw(strength * 0.5, dice));
    } else if example.corners == Corners::Cropped {
        candidate = quad.part(&ROUGH.draw(strength * 0.3, dice));
    } else if dice.chance(0.2) {
        pyramid = pyramid.cropped(augment::tight_frame(quad, dice));
        let [low, high] = pyramid.frame();
        // The first look at a crop takes the whole picture for the plate.
        if dice.chance(0.5) && low[0] < high[0] && low[1] < high[1] {
            candidate = Quad::rectangle(low, high);
        }
    } else if dice.chance(0.08) {
        pyramid = pyramid.cropped(augment::cutting_frame(quad, dice));
    } else if dice.chance(0.4) {
        // Most plates come with a small margin only; without this, a blank border would mean a plate.
        pyramid = pyramid
            .cropped(quad.grown([dice.between(0.15, 0.35), dice.between(0.4, 0.9)]).bounds());
    }
    let mut surround = [0.0; SURROUND[0] * SURROUND[1]];
    view::surround(&pyramid, &candidate, &mut surround);
    let mut canvas = Canvas { width: SURROUND[0], height: SURROUND[1], pixels: surround.to_vec() };
    let grid = example.truth.as_ref().map(|truth| truth.layout.grid);
    let in_view = |quad: &Quad| {
        photo::rectangle(SURROUND).part(&candidate.grown(view::SURROUND_MARGINS).locate(quad))
    };
    if example.corners != Corners::Cropped && dice.chance(if far { 0.3 } else { 0.08 }) {
        augment::camouflage(&mut canvas, &in_view(quad), dice);
    } else if let Some(grid) = grid.filter(|_| !far && dice.chance(0.06)) {
        let place = if dice.chance(0.6) {
            *dice.pick(&[0, grid.cells.len() - 1])
        } else {
            dice.below(grid.cells.len())
        };
        let cell = quad
            .part(&grid.unit_cell(place).grown([dice.between(0.0, 0.25), dice.between(0.0, 0.4)]));
        augment::cover(&mut canvas, in_view(&cell).bounds(), dice);
    }
    augment::relight(&mut canvas, Harshness { blur: 1.0, inversion: 0.2 }, dice);
    view::standardise(&mut canvas.pixels);
    // People mark corners loosely, so exact ones count for more.
    let weight = match example.corners {
        Corners::Exact => 0.75,
        Corners::Marked => 0.5,
        Corners::Cropped => 0.0,
    };
    (
        canvas,
        Target {
            corners: grid.map(|_| (candidate.locate(quad), weight)),
            form: grid.map(|grid| grid.form),
        },
    )
}

/// Returns one sample's loss, and turns its outputs into that loss's gradient.
fn loss_to_slopes(outputs: &mut [f32], target: &Target) -> f32 {
    let (corrections, scores) = outputs.split_at_mut(CORRECTIONS);
    let (mut wanted, mut slopes) = ([0.0; CLASSES], [0.0; CLASSES]);
    wanted[target.form.map_or(Form::ALL.len(), |form| form as usize)] = 1.0;
    let mut loss = SoftmaxCrossEntropy.evaluate(scores, &wanted, &mut slopes);
    scores.copy_from_slice(&slopes);
    let (corners, weight) = target.corners.unwrap_or((Quad::UNIT, 0.0));
    for (part, output) in corrections.iter_mut().enumerate() {
        let (corner, axis) = (part / 2, part % 2);
        let miss = *output
            - (corners.0[corner][axis] - Quad::UNIT.0[corner][axis]) / CORRECTION_UNIT[axis];
        loss += miss.abs() * weight;
        *output = miss.signum() * weight;
    }
    loss
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recipe::tests::check_slopes;

    #[test]
    fn the_slopes_are_the_gradient_of_the_loss() {
        let target = Target {
            corners: Some((Quad::rectangle([0.1, -0.1], [0.9, 1.2]), 0.5)),
            form: Some(Form::TwoRow),
        };
        check_slopes(OUTPUTS, |outputs| loss_to_slopes(outputs, &target));
    }
}
