//! Single layers on bp-core's kernels, and small helpers for their rows.

use bp_core::linalg::solve_positive;
use bp_core::random::Random;
use bp_core::random::rand::seq::SliceRandom;
use bp_core::{Activation, Layer, Network};
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::Error;
use crate::error::still_finite;

/// A dense layer with these weights: a row an input, a column a unit.
pub(crate) fn layer(
    weights: ArrayView2<f32>,
    biases: ArrayView1<f32>,
    activation: Activation,
) -> Result<Network, Error> {
    let mut layer = Network::new(weights.nrows(), &[Layer::dense(biases.len(), activation)], 0)?;
    layer.weights_mut(0).assign(&weights);
    layer.biases_mut(0).assign(&biases);
    still_finite(layer.parameters())?;
    Ok(layer)
}

/// Whether a stored net is one plain dense layer.
pub(crate) fn is_layer(network: &Network, activation: Activation) -> bool {
    network.layers().eq([Layer::dense(network.output().size(), activation)])
}

/// Solves normal equations with `ridge` added to the diagonal, from their lower triangle.
pub(crate) fn least_squares(
    products: ArrayView2<f64>,
    moments: ArrayView2<f64>,
    ridge: f64,
) -> Option<Array2<f64>> {
    let mut products = products.to_owned();
    products.diag_mut().mapv_inplace(|square| square + ridge);
    solve_positive(products, moments)
}

/// The place of the first of the largest values.
pub(crate) fn largest<'a>(values: impl IntoIterator<Item = &'a f32>) -> usize {
    let mut best = (0, f32::NEG_INFINITY);
    for (place, &value) in values.into_iter().enumerate() {
        if value > best.1 {
            best = (place, value);
        }
    }
    best.0
}

/// The numbers below `count` in random order.
pub(crate) fn shuffled(count: usize, rng: &mut Random) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.shuffle(rng);
    order
}

/// 1 for a value above 0, and otherwise -1.
pub(crate) fn bipolar(value: f32) -> f32 {
    if value > 0.0 { 1.0 } else { -1.0 }
}
