use ndarray::{Array1, Array2, Axis};
use ndarray_rand::RandomExt;

use crate::Network;
use crate::random::Random;
use crate::random::rand::Rng;
use crate::random::rand_distr::StandardNormal;

/// How the first weights are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Init {
    /// Scaled to each layer's number of inputs. See [`Network::initialise`].
    Scaled,
    /// Weights and biases uniform between this and its negative.
    Uniform(f32),
    /// Normal weights and no biases.
    Normal {
        /// The standard deviation in hidden layers.
        hidden: f32,
        /// The standard deviation in the last layer.
        output: f32,
    },
    /// Nguyen and Widrow's, which spreads sigmoid units over inputs from -1 to 1: each of `H` hidden
    /// units on `N` inputs has weights of length `0.7 H^(1/N)` and a bias within as much of 0.
    NguyenWidrow,
    /// The weights of least training loss that a genetic algorithm breeds from [`Self::Scaled`] ones.
    Genetic {
        /// Sets of weights, from 2 to 1,000.
        population: usize,
        /// Up to 100,000. Each takes a pass over up to 2,048 samples for each set.
        generations: usize,
    },
    /// The same by particle swarm optimisation.
    Swarm {
        /// Particles, from 2 to 1,000.
        population: usize,
        /// Up to 100,000 moves of each.
        generations: usize,
    },
}

impl Init {
    /// Gives `network` new weights. The searches need samples, so only a [`Trainer`](crate::Trainer) runs them.
    pub fn apply(self, network: &mut Network, rng: &mut Random) {
        network.initialise(rng);
        let last = network.layers().len() - 1;
        for layer in 0..=last {
            let (inputs, units) = network.weights(layer).dim();
            let uniform = |rng: &mut Random, size: f32| size * rng.random_range(-1.0f32..=1.0);
            let normal = |rng| Array2::<f32>::random_using((inputs, units), StandardNormal, rng);
            match self {
                Self::Uniform(size) => {
                    network.weights_mut(layer).mapv_inplace(|_| uniform(rng, size));
                    network.biases_mut(layer).mapv_inplace(|_| uniform(rng, size));
                }
                Self::Normal { hidden, output } => {
                    let deviation = if layer == last { output } else { hidden };
                    network.weights_mut(layer).assign(&(normal(&mut *rng) * deviation));
                }
                Self::NguyenWidrow if layer < last => {
                    let length = 0.7 * (units as f32).powf(1.0 / inputs as f32);
                    let directions = normal(&mut *rng);
                    let lengths: Array1<f32> = directions.pow2().sum_axis(Axis(0)).sqrt();
                    network.weights_mut(layer).assign(&(directions / lengths * length));
                    network.biases_mut(layer).mapv_inplace(|_| uniform(rng, length));
                }
                Self::Scaled | Self::NguyenWidrow | Self::Genetic { .. } | Self::Swarm { .. } => {}
            }
        }
    }

    pub(crate) fn is_valid(self) -> bool {
        let positive = |size: f32| size > 0.0 && size.is_finite();
        match self {
            Self::Uniform(size) => positive(size),
            Self::Normal { hidden, output } => positive(hidden) && positive(output),
            Self::Scaled | Self::NguyenWidrow | Self::Genetic { .. } | Self::Swarm { .. } => true,
        }
    }
}

/// Moves each parameter at random by up to `share` of the range of all.
pub(super) fn perturb(network: &mut Network, share: f32, rng: &mut Random) {
    let values = network.packed_parameters();
    let range = values.fold(f32::MIN, |a, &b| a.max(b)) - values.fold(f32::MAX, |a, &b| a.min(b));
    let reach = share * if range > 0.0 { range } else { 1.0 };
    for place in network.parameter_places() {
        network.parameters[place] += reach * rng.random_range(-1.0f32..=1.0);
    }
}
