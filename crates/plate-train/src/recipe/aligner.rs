//! The aligner learns from misplaced plates, tight crops, lettering and the finder's false alarms.

use bp_core::Activation::{Linear, Relu};
use bp_core::{Layer, Network, Shape, softmax};
use plate_pipeline::Quad;
use plate_pipeline::finder::Finder;
use plate_pipeline::internals::shapes::SURROUND;
use plate_pipeline::internals::shapes::aligner::{CORRECTION_UNIT, CORRECTIONS, outputs};
use plate_pipeline::internals::view;
use plate_pipeline::layout::{Form, Layouts};

use super::layers::{conv, stem};
use super::learner::{Learner, Recipe, make};
use super::sources::Sources;
use super::{grow, mining};
use crate::TrainError;
use crate::canvas::Canvas;
use crate::data::example::{Corners, Example};
use crate::data::photo;
use crate::rng::Rng;
use crate::synth::Setting;
use crate::synth::augment::{self, Harshness, Misplacement};

/// About as far off as the finder is.
const ROUGH: Misplacement = Misplacement {
    shift: [0.06, 0.15],
    stretch: [0.12, 0.17],
    shear: [0.06, 0.17],
    corner: [0.025, 0.06],
};

pub fn net(layouts: &Layouts, seed: u64) -> Result<Network, bp_core::Error> {
    let layers = [
        stem(),
        conv(32, [2, 2]),
        conv(32, [1, 1]),
        conv(48, [2, 2]),
        conv(48, [1, 1]),
        conv(64, [2, 2]),
        Layer::dense(96, Relu),
        Layer::dense(outputs(layouts.forms().len()), Linear),
    ];
    let mut net = Network::new(Shape::new(SURROUND[1], SURROUND[0], 1), &layers, seed)?;
    net.weights_mut(layers.len() - 1).mapv_inplace(|weight| weight * 0.1);
    Ok(net)
}

pub struct AlignerRecipe<'a> {
    pub sources: Sources<'a>,
    pub finder: &'a Finder,
}

pub struct Pool {
    synthetic: Vec<Example>,
    scenes: Vec<Example>,
    reposed: Vec<Example>,
    lettering: Vec<Example>,
    false_alarms: Vec<Example>,
}

pub struct Target {
    /// The plate's corners in the candidate's unit square, and how much they count.
    corners: Option<(Quad, f32)>,
    class: Class,
}

/// What a candidate shows.
#[derive(Clone, Copy)]
enum Class {
    Plate(Form),
    PlateOfAnyForm,
    NoPlate,
}

impl Recipe for AlignerRecipe<'_> {
    const NAME: &'static str = "aligner";
    type Pool = Pool;
    type Target = Target;

    fn pool(&self, _: &[Network], samples: usize, round: &[u64]) -> Result<Pool, TrainError> {
        let data = self.sources.data;
        let sources = self.sources;
        let false_alarms =
            make(samples / 70, round, 2, |rng| mining::false_alarms(data, self.finder, rng));
        Ok(Pool {
            synthetic: make(samples / 25, round, 0, |rng| {
                sources.synthesise_any(Setting::Patch, rng)
            }),
            scenes: make(samples / 150, round, 3, |rng| {
                sources.synthesise_any(Setting::Scene, rng)
            }),
            reposed: make(samples / 60, round, 1, |rng| {
                sources.repose(Setting::Patch, &data.patches, rng)
            }),
            lettering: make(samples / 200, round, 4, |rng| sources.lettering(rng)),
            false_alarms: false_alarms.concat(),
        })
    }

    fn upgrade(&self, nets: Vec<Network>) -> Result<Vec<Network>, TrainError> {
        Ok(vec![grow::aligner(&nets[0], &self.sources.data.layouts)?])
    }

    fn sample(&self, pool: &Pool, slot: usize, rng: &mut Rng) -> (Vec<f32>, Target) {
        let example = match slot {
            0..2 => rng.pick(&self.sources.data.patches).clone(),
            2..4 => rng.pick(&pool.reposed).clone(),
            4 if rng.chance(0.7) => rng.pick(&self.sources.data.crops).clone(),
            4..11 => rng.pick(&pool.synthetic).clone(),
            11 => rng.pick(&self.sources.data.scenes).clone(),
            12 => rng.pick(&pool.scenes).clone(),
            13 if rng.chance(0.7) => rng.pick(&pool.lettering).clone(),
            13.. if rng.chance(0.85) && !pool.false_alarms.is_empty() => {
                rng.pick(&pool.false_alarms).clone()
            }
            _ => self.sources.empty_place(rng),
        };
        // Only scenes have enough around the plate to show a candidate that is far too large.
        let far = (11..13).contains(&slot) && example.neighbours.is_empty() && rng.chance(0.75);
        let (view, target) = misplace(&example, far, rng);
        (view.pixels, target)
    }

    fn learn(
        inputs: &[f32],
        targets: &[Target],
        learners: &mut [Learner],
    ) -> Result<f32, TrainError> {
        learners[0].learn_alone(inputs, targets, loss_and_gradient)
    }
}

/// The view of a candidate near an example, and the corrections that it needs.
fn misplace(example: &Example, far: bool, rng: &mut Rng) -> (Canvas, Target) {
    let quad = &example.quad;
    let mut pyramid = example.photo.pyramid();
    let strength = rng.between(0.1, 1.0) * if rng.chance(0.12) { 1.6 } else { 1.0 };
    let mut candidate = quad.part(&ROUGH.draw(strength, rng));
    if far {
        let mut sides = [rng.between(0.0, 0.75), rng.between(-0.1, 0.25)];
        sides.rotate_left(rng.below(2));
        let [top, bottom] = [(); 2].map(|()| rng.between(-0.05, 0.35));
        candidate = quad
            .part(&Quad::rectangle([-sides[0], -top], [1.0 + sides[1], 1.0 + bottom]))
            .part(&ROUGH.draw(strength * 0.5, rng));
    } else if example.corners == Corners::Cropped {
        candidate = quad.part(&ROUGH.draw(strength * 0.3, rng));
    } else if rng.chance(0.2) {
        pyramid = pyramid.cropped(augment::tight_frame(quad, rng));
        let [low, high] = pyramid.frame();
        // The first look at a crop takes the whole picture for the plate.
        if rng.chance(0.5) && low[0] < high[0] && low[1] < high[1] {
            candidate = Quad::rectangle(low, high);
        }
    } else if rng.chance(0.08) {
        pyramid = pyramid.cropped(augment::cutting_frame(quad, rng));
    } else if rng.chance(0.4) {
        // Most plates come with a small margin only; without this, a blank border would mean a plate.
        pyramid =
            pyramid.cropped(quad.grown([rng.between(0.15, 0.35), rng.between(0.4, 0.9)]).bounds());
    }
    let mut surround = [0.0; SURROUND[0] * SURROUND[1]];
    view::surround(&pyramid, &candidate, &mut surround);
    let mut canvas = Canvas { width: SURROUND[0], height: SURROUND[1], pixels: surround.to_vec() };
    let grid = example.truth.as_ref().map(|truth| &truth.layout.grid);
    let in_view = |quad: &Quad| {
        photo::rectangle(SURROUND).part(&candidate.grown(view::SURROUND_MARGINS).locate(quad))
    };
    if example.corners != Corners::Cropped && rng.chance(if far { 0.3 } else { 0.08 }) {
        augment::camouflage(&mut canvas, &in_view(quad), rng);
    } else if let Some(grid) = grid.filter(|_| !far && rng.chance(0.06)) {
        let place = if rng.chance(0.6) {
            *rng.pick(&[0, grid.cells.len() - 1])
        } else {
            rng.below(grid.cells.len())
        };
        let cell = quad
            .part(&grid.unit_cell(place).grown([rng.between(0.0, 0.25), rng.between(0.0, 0.4)]));
        augment::cover(&mut canvas, in_view(&cell).bounds(), rng);
    }
    augment::relight(&mut canvas, Harshness { blur: 1.0, inversion: 0.2 }, rng);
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
            class: match &example.truth {
                Some(truth) if truth.is_form_unsure => Class::PlateOfAnyForm,
                Some(truth) => Class::Plate(truth.layout.grid.form),
                None => Class::NoPlate,
            },
        },
    )
}

/// Returns one sample's loss, and turns its outputs into that loss's gradient.
fn loss_and_gradient(outputs: &mut [f32], target: &Target) -> f32 {
    let (corrections, scores) = outputs.split_at_mut(CORRECTIONS);
    let no_plate = scores.len() - 1;
    let right = match target.class {
        Class::Plate(Form(form)) => form..form + 1,
        Class::PlateOfAnyForm => 0..no_plate,
        Class::NoPlate => no_plate..no_plate + 1,
    };
    // Cross-entropy on the right classes together: each gives up its share of their probability.
    softmax(scores);
    let chance = scores[right.clone()].iter().sum::<f32>() + 1e-12;
    let floor = 1e-12 / right.len() as f32;
    for score in &mut scores[right] {
        *score -= (*score + floor) / chance;
    }
    let mut loss = -chance.ln();
    let (corners, weight) = target.corners.unwrap_or((Quad::UNIT, 0.0));
    for (part, output) in corrections.iter_mut().enumerate() {
        let corner = part / 2;
        let axis = part % 2;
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
    use crate::recipe::learner::testing::check_gradients;

    #[test]
    fn the_gradient_matches_finite_differences() {
        let corners = Some((Quad::rectangle([0.1, -0.1], [0.9, 1.2]), 0.5));
        for class in [Class::Plate(Form::TWO_ROW), Class::PlateOfAnyForm, Class::NoPlate] {
            let target = Target { corners, class };
            check_gradients(outputs(3), |outputs| loss_and_gradient(outputs, &target));
        }
    }
}
