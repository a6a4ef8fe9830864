//! What a stage must say of itself to be trained, and the handle through which it learns.

use bp_core::{Network, Pass};
use rayon::prelude::*;

use crate::TrainError;
use crate::rng::Rng;

/// Samples that go through the nets together, and that batch norm measures.
pub const SHARD: usize = 16;

/// What one stage learns from, and by which loss.
pub trait Recipe: Sync {
    /// The stage's name.
    const NAME: &'static str;
    /// What is made anew for each round.
    type Pool: Sync;
    /// What the nets should make of one sample.
    type Target;

    /// The pool for a round of this many samples. `round` seeds it.
    fn pool(
        &self,
        nets: &[Network],
        samples: usize,
        round: &[u64],
    ) -> Result<Self::Pool, TrainError>;

    /// The sample for one of a shard's [`SHARD`] slots. Each slot has its own source, so shards are alike.
    fn sample(&self, pool: &Self::Pool, slot: usize, rng: &mut Rng) -> (Vec<f32>, Self::Target);

    /// Adds each net's gradient of some samples' summed loss, and returns that sum.
    fn learn(
        inputs: &[f32],
        targets: &[Self::Target],
        learners: &mut [Learner],
    ) -> Result<f32, TrainError>;

    /// The nets of a version 1 checkpoint, in the shapes that this recipe trains.
    fn upgrade(&self, nets: Vec<Network>) -> Result<Vec<Network>, TrainError> {
        Ok(nets)
    }

    /// The inputs and targets of this many samples.
    fn draw(
        &self,
        pool: &Self::Pool,
        count: usize,
        rng: &mut Rng,
    ) -> (Vec<f32>, Vec<Self::Target>) {
        let (inputs, targets): (Vec<_>, _) =
            (0..count).map(|index| self.sample(pool, index % SHARD, rng)).unzip();
        (inputs.concat(), targets)
    }
}

/// Makes `count` things on all cores, each with a generator of its own.
pub fn make<T: Send>(
    count: usize,
    round: &[u64],
    stream: u64,
    one: impl Fn(&mut Rng) -> T + Sync,
) -> Vec<T> {
    let rng = |index: usize| Rng::new(&[round, &[stream, index as u64]].concat());
    (0..count.max(1)).into_par_iter().map(|index| one(&mut rng(index))).collect()
}

/// A net with the scratch space and the gradient of one shard.
pub struct Learner<'a> {
    pub net: &'a Network,
    pub pass: &'a mut Pass,
    pub gradient: &'a mut [f32],
}

impl Learner<'_> {
    /// Both passes for a net that stands alone. `loss_and_gradient` returns one sample's loss, and turns its outputs into the gradient.
    pub fn learn_alone<T>(
        &mut self,
        inputs: &[f32],
        targets: &[T],
        loss_and_gradient: impl Fn(&mut [f32], &T) -> f32,
    ) -> Result<f32, TrainError> {
        let mut gradients = self.forward(inputs)?.to_vec();
        let samples = gradients.chunks_exact_mut(self.net.output().size()).zip(targets);
        let loss = samples.map(|(outputs, target)| loss_and_gradient(outputs, target)).sum();
        self.backward(inputs, &gradients)?;
        Ok(loss)
    }

    pub fn forward(&mut self, inputs: &[f32]) -> Result<&[f32], bp_core::Error> {
        self.net.forward_training(inputs, self.pass)
    }

    pub fn backward(&mut self, inputs: &[f32], gradients: &[f32]) -> Result<(), bp_core::Error> {
        self.net.backward(inputs, gradients, self.pass, self.gradient)
    }

    pub fn backward_to_inputs(
        &mut self,
        inputs: &[f32],
        gradients: &[f32],
    ) -> Result<&[f32], bp_core::Error> {
        self.net.backward_to_inputs(inputs, gradients, self.pass, self.gradient)
    }
}

#[cfg(test)]
pub mod testing {
    use crate::rng::Rng;

    /// Checks by finite differences a function that returns a loss and turns the outputs into its gradient.
    pub fn check_gradients(count: usize, loss_and_gradient: impl Fn(&mut [f32]) -> f32) {
        let mut rng = Rng::new(&[2]);
        let outputs: Vec<f32> = (0..count).map(|_| rng.normal(1.0)).collect();
        let mut gradients = outputs.clone();
        loss_and_gradient(&mut gradients);
        for (index, gradient) in gradients.into_iter().enumerate() {
            let [up, down] = [0.01, -0.01].map(|step| {
                let mut moved = outputs.clone();
                moved[index] += step;
                loss_and_gradient(&mut moved)
            });
            assert!(
                ((up - down) / 0.02 - gradient).abs() < 0.01,
                "output {index}: {gradient} against {up} and {down}"
            );
        }
    }
}
