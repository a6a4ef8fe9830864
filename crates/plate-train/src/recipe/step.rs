//! One step of training, shared out among the threads.

use bp_core::{Muon, Network, Optimizer, Pass};
use rayon::prelude::*;

use super::learner::{Learner, Recipe, SHARD};
use crate::TrainError;
use crate::rng::Rng;

/// Shards in one step. The number is fixed, so that the result does not depend on the threads.
const SHARDS: usize = 8;
pub const BATCH: usize = SHARD * SHARDS;

/// The memory that every step reuses.
pub struct Buffers {
    /// For each thread, a pass a net.
    passes: Vec<Vec<Pass>>,
    /// For each shard, a gradient a net.
    gradients: Vec<Vec<Vec<f32>>>,
}

impl Buffers {
    pub fn new(nets: &[Network]) -> Self {
        let threads = SHARDS.div_ceil(SHARDS.div_ceil(rayon::current_num_threads()));
        let gradients: Vec<_> = nets.iter().map(|net| vec![0.0; net.parameters().len()]).collect();
        Self {
            passes: vec![vec![Pass::default(); nets.len()]; threads],
            gradients: vec![gradients; SHARDS],
        }
    }

    /// Computes one batch's gradients, and returns its mean loss.
    pub fn backpropagate<R: Recipe>(
        &mut self,
        recipe: &R,
        pool: &R::Pool,
        nets: &[Network],
        [seed, step]: [u64; 2],
    ) -> Result<f32, TrainError> {
        let each = SHARDS.div_ceil(self.passes.len());
        let groups = self.gradients.par_chunks_mut(each).zip(&mut self.passes).enumerate();
        let losses = groups.flat_map_iter(|(group, (shards, passes))| {
            (group * each..).zip(shards).map(move |(shard, gradients)| {
                gradients.iter_mut().for_each(|gradient| gradient.fill(0.0));
                let parts = nets.iter().zip(&mut *passes).zip(gradients);
                let mut learners: Vec<_> =
                    parts.map(|((net, pass), gradient)| Learner { net, pass, gradient }).collect();
                let (inputs, targets) =
                    recipe.draw(pool, SHARD, &mut Rng::new(&[seed, step, shard as u64]));
                R::learn(&inputs, &targets, &mut learners)
            })
        });
        let loss: f32 = losses.collect::<Result<Vec<_>, _>>()?.into_iter().sum();
        let (totals, others) = self.gradients.split_at_mut(1);
        for (net, total) in totals[0].iter_mut().enumerate() {
            for other in &*others {
                total.iter_mut().zip(&other[net]).for_each(|(total, gradient)| *total += gradient);
            }
            total.iter_mut().for_each(|total| *total /= BATCH as f32);
        }
        Ok(loss / BATCH as f32)
    }

    /// The last batch's gradient for each net.
    pub fn gradients(&mut self) -> &mut [Vec<f32>] {
        &mut self.gradients[0]
    }

    pub fn update(&self, nets: &mut [Network], optimizers: &mut [Muon], rate: f32) {
        // The last thread's passes hold the last shard, however many threads there are.
        let parts = nets
            .par_iter_mut()
            .zip(optimizers)
            .zip(&self.gradients[0])
            .zip(&self.passes[self.passes.len() - 1]);
        parts.for_each(|(((net, optimizer), gradient), pass)| {
            optimizer.set_rate(rate);
            optimizer.step(net.parameters_mut(), gradient);
            net.track_moments(pass, 0.02);
        });
    }
}
