//! The segmenter's loss, a form of CTC: minus the log of the probability of all the cuts of a strip
//! that spell its text. `plate_pipeline::internals::ctc` explains the sum.
//!
//! Unlike plain CTC, each character is tied to the columns near its cell. The gradient at a column's
//! softmax is its probabilities, less the posterior of each output there.

use std::sync::Arc;

use bp_core::softmax;
use plate_pipeline::internals::ctc::{Cuts, Run};
use plate_pipeline::internals::shapes::segmenter::{
    self, COLUMNS, CONTEXT, CUTTER_OUTPUTS, GAP, HIDDEN, LONGEST_RUN,
};

use super::learner::Learner;
use super::strips::{Target, Wanted};
use crate::TrainError;

/// Columns beyond its slack that a character can still take, at a steep cost.
const OVERREACH: f32 = 1.0;
/// A strip's loss is about this many characters' losses.
const CHARACTERS: f32 = 7.0;

/// What the nets say of one column, as probabilities, and then the loss's gradient at their scores.
#[derive(Clone, Default)]
struct Column {
    cut: [f32; CUTTER_OUTPUTS],
    /// For each route, the row of its net's batch that is this column, if any character may be here.
    rows: [Option<usize>; 4],
}

impl Wanted {
    /// The columns that the character may take, each with the factor that it pays for straying.
    fn columns(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        let stray = |column: usize| ((column as f32 - self.centre).abs() - self.slack).max(0.0);
        (0..COLUMNS)
            .filter(move |&column| stray(column) < OVERREACH)
            .map(move |column| (column, f64::from(-10.0 * stray(column)).exp()))
    }
}

/// Runs every net forward and backward on a batch of strips, and returns the summed loss.
pub(super) fn learn_strips(
    strips: &[f32],
    targets: &[Target],
    learners: &mut [Learner],
) -> Result<f32, TrainError> {
    let [trunk, cutter, routed @ ..] = learners else { return Ok(0.0) };
    let features = trunk.forward(strips)?.to_vec();
    let depth = features.len() / targets.len() / COLUMNS;
    let mut columns = vec![Column::default(); targets.len() * COLUMNS];
    for (column, scores) in columns.iter_mut().zip(cutter.forward(&features)?.as_chunks().0) {
        column.cut = *scores;
        softmax(&mut column.cut);
    }

    // Each net runs only where one of its characters may be: elsewhere its gradient is zero.
    let mut heads: [Head; 4] = Default::default();
    for (strip, Target { characters: wanted, .. }) in targets.iter().enumerate() {
        for (wanted, (column, _)) in
            wanted.iter().flat_map(|wanted| wanted.columns().map(move |column| (wanted, column)))
        {
            let head = &mut heads[wanted.route as usize];
            columns[strip * COLUMNS + column].rows[wanted.route as usize].get_or_insert_with(
                || {
                    let start = (strip * COLUMNS + segmenter::context(column).start) * depth;
                    head.inputs.extend_from_slice(&features[start..start + CONTEXT * depth]);
                    head.starts.push(start);
                    head.priors.push(wanted.prior.clone());
                    head.starts.len() - 1
                },
            );
        }
    }
    for (head, learner) in
        heads.iter_mut().zip(&mut *routed).filter(|(head, _)| !head.starts.is_empty())
    {
        head.classes = learner.net.output().size();
        head.chances = learner.forward(&head.inputs)?.to_vec();
        head.chances.chunks_exact_mut(head.classes).for_each(softmax);
        // Logit adjustment: with the source's own frequencies multiplied in here, the net has no
        // need to learn them, and left to itself takes every province as equally likely.
        for (chances, prior) in head.chances.chunks_exact_mut(head.classes).zip(&head.priors) {
            if let Some(prior) = prior {
                chances.iter_mut().zip(&**prior).for_each(|(chance, prior)| *chance *= prior);
                let total: f32 = chances.iter().sum();
                chances.iter_mut().for_each(|chance| *chance /= total);
            }
        }
        head.gradients = vec![0.0; head.chances.len()];
    }

    let loss: f32 = columns
        .chunks_exact_mut(COLUMNS)
        .zip(targets)
        .map(|(columns, target)| loss_and_gradient(columns, target, &mut heads))
        .sum();

    let cut_gradients: Vec<f32> = columns.iter().flat_map(|column| column.cut).collect();
    let mut feature_gradients = cutter.backward_to_inputs(&features, &cut_gradients)?.to_vec();
    for (head, learner) in heads.iter().zip(routed).filter(|(head, _)| !head.starts.is_empty()) {
        for (gradients, &start) in learner
            .backward_to_inputs(&head.inputs, &head.gradients)?
            .chunks_exact(CONTEXT * depth)
            .zip(&head.starts)
        {
            feature_gradients[start..]
                .iter_mut()
                .zip(gradients)
                .for_each(|(total, gradient)| *total += gradient);
        }
    }
    trunk.backward(strips, &feature_gradients)?;
    Ok(loss)
}

/// One routed net's batch.
#[derive(Default)]
struct Head {
    inputs: Vec<f32>,
    /// Where each row of inputs starts in the trunk's features.
    starts: Vec<usize>,
    priors: Vec<Option<Arc<[f32]>>>,
    classes: usize,
    chances: Vec<f32>,
    gradients: Vec<f32>,
}

/// Returns minus the log of the sum over every right cut of one strip, and leaves its gradient in
/// the columns and the heads.
fn loss_and_gradient(columns: &mut [Column], target: &Target, heads: &mut [Head; 4]) -> f32 {
    let wanted = &target.characters;
    if target.is_partial {
        // A column that is a gap for certain adds nothing to the loss or the gradient.
        let is_taken =
            |index| wanted.iter().any(|wanted| wanted.columns().any(|(column, _)| column == index));
        for (_, column) in columns.iter_mut().enumerate().filter(|&(index, _)| !is_taken(index)) {
            column.cut = std::array::from_fn(|output| f32::from(output == GAP));
        }
    }
    // The floor keeps a hopeless sample's sum above zero, so that it still teaches.
    let floored = |chance: f32| f64::from(chance) + 1e-12;
    let mut runs = Vec::new();
    let mut outputs = Vec::new();
    for (place, wanted) in wanted.iter().enumerate() {
        let route = wanted.route as usize;
        let head = &heads[wanted.route as usize];
        let named = |column: &Column| {
            column.rows[route]
                .zip(wanted.class)
                .map_or(0.0, |(row, class)| head.chances[row * head.classes + class])
        };
        for output in
            [wanted.class.map(|_| route), wanted.hidden.then_some(HIDDEN)].into_iter().flatten()
        {
            let chance = |column: &Column| {
                floored(column.cut[output] * if output == HIDDEN { 1.0 } else { named(column) })
            };
            let chances: Vec<_> = wanted
                .columns()
                .map(|(column, factor)| (column, chance(&columns[column]) * factor))
                .collect();
            for (first, &(start, _)) in chances.iter().enumerate() {
                let mut weight = 1.0;
                for &(column, chance) in chances[first..].iter().take(LONGEST_RUN) {
                    weight *= chance;
                    runs.push(Run { place, columns: start..column + 1, weight });
                    outputs.push(output);
                }
            }
        }
    }
    let gaps = std::array::from_fn(|column| floored(columns[column].cut[GAP]));
    let cuts = Cuts::new(&gaps, wanted.len(), &runs);
    if cuts.total() < f64::MIN_POSITIVE {
        columns.iter_mut().for_each(|column| column.cut.fill(0.0));
        return 0.0;
    }
    // Every column starts as a gap for certain, and each run then moves its posterior to its own output.
    columns.iter_mut().for_each(|column| column.cut[GAP] -= 1.0);
    for ((run, output), share) in
        runs.iter().zip(outputs).zip(cuts.posteriors()).filter(|(_, share)| *share > 1e-7)
    {
        let share = share as f32;
        for column in &mut columns[run.columns.clone()] {
            column.cut[output] -= share;
            column.cut[GAP] += share;
            if let Some(((head, row), class)) = heads
                .get_mut(output)
                .zip(column.rows.get(output).copied().flatten())
                .zip(wanted[run.place].class)
            {
                let row = row * head.classes..(row + 1) * head.classes;
                head.gradients[row.clone()]
                    .iter_mut()
                    .zip(&head.chances[row.clone()])
                    .for_each(|(gradient, chance)| *gradient += chance * share / CHARACTERS);
                head.gradients[row.start + class] -= share / CHARACTERS;
            }
        }
    }
    columns
        .iter_mut()
        .flat_map(|column| &mut column.cut)
        .for_each(|gradient| *gradient /= CHARACTERS);
    -cuts.total().ln() as f32 / CHARACTERS
}

#[cfg(test)]
mod tests {
    use bp_core::{Network, Pass};
    use plate_pipeline::internals::shapes::STRIP;
    use plate_pipeline::layout::{Layouts, Route};

    use super::*;
    use crate::recipe::segmenter::nets;
    use crate::rng::Rng;

    #[test]
    fn every_net_gets_the_gradient_of_the_loss() {
        let mut rng = Rng::new(&[1]);
        let strips: Vec<f32> = (0..3 * STRIP[0] * STRIP[1]).map(|_| rng.normal(1.0)).collect();
        let character = |(place, route): (usize, Route)| Wanted {
            route,
            class: (place != 2).then_some(place),
            hidden: (2..4).contains(&place),
            centre: 3.0 + 5.0 * place as f32,
            slack: 1.8,
            prior: (place == 0).then(|| (1..=48u8).map(f32::from).collect()),
        };
        let routes = [
            Route::Province,
            Route::Office,
            Route::Serial,
            Route::Serial,
            Route::Serial,
            Route::Last,
        ];
        let characters = Vec::from_iter(routes.into_iter().enumerate().map(character));
        let partial = Target { characters: characters[2..3].into(), is_partial: true };
        let wanted = [Target { characters, is_partial: false }, partial, Target::default()];
        let measure = |nets: &[Network]| {
            let mut parts: Vec<_> = nets
                .iter()
                .map(|net| (Pass::default(), vec![0.0; net.parameters().len()]))
                .collect();
            let mut learners: Vec<_> = nets
                .iter()
                .zip(&mut parts)
                .map(|(net, (pass, gradient))| Learner { net, pass, gradient })
                .collect();
            (learn_strips(&strips, &wanted, &mut learners).unwrap(), parts)
        };
        let nets = nets(Layouts::builtin(), 1).unwrap();
        for (index, (_, gradient)) in measure(&nets).1.into_iter().enumerate() {
            let square: f32 = gradient.iter().map(|gradient| gradient * gradient).sum();
            // A step along the gradient that should change the loss by 0.01.
            let [up, down] = [0.01, -0.01].map(|change| {
                let mut nets = nets.clone();
                nets[index]
                    .parameters_mut()
                    .iter_mut()
                    .zip(&gradient)
                    .for_each(|(weight, gradient)| *weight += gradient * change / square);
                measure(&nets).0
            });
            assert!(((up - down) / 0.02 - 1.0).abs() < 0.03, "net {index}: {up} and {down}");
        }
    }
}
