use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use crate::kernels::buffer::whole_vectors;
use crate::{AdamW, Network, Optimizer};

const MOMENTUM: f32 = 0.95;

/// Muon (Jordan and others, 2024): each chosen layer steps along its momentum made orthogonal, so
/// that a few dominant directions do not take up the whole step. [`AdamW`] moves the other parameters, and decays all.
///
/// It suits the hidden layers of convolutional nets, which it trains in fewer samples than Adam.
#[derive(Clone, Debug, PartialEq)]
pub struct Muon {
    pub(super) adam: AdamW,
    pub(super) matrices: Vec<Matrix>,
}

/// One layer's weights in the parameter vector.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Matrix {
    pub start: usize,
    pub units: usize,
    /// As long as the weights, padding included.
    pub momentum: Vec<f32>,
}

impl Muon {
    /// Muon for the weights of the given layers of `network`, and `adam` for the rest.
    pub fn new(adam: AdamW, network: &Network, layers: impl IntoIterator<Item = usize>) -> Self {
        let stages = layers.into_iter().filter_map(|layer| network.stages.get(layer));
        let matrix = |stage: &crate::network::Stage| Matrix {
            start: stage.weights().start,
            units: stage.layer.units,
            momentum: vec![0.0; stage.weights().len()],
        };
        Self { adam, matrices: stages.map(matrix).collect() }
    }

    /// Sets the learning rate. Steps are scaled to be as large as Adam's, so its rates carry over.
    pub fn set_rate(&mut self, rate: f32) {
        self.adam.rate = rate;
    }
}

impl Optimizer for Muon {
    fn step(&mut self, parameters: &mut [f32], gradient: &[f32]) {
        let mut rest = gradient.to_vec();
        for matrix in &mut self.matrices {
            matrix.step(parameters, &mut rest, self.adam.rate);
        }
        self.adam.step(parameters, &rest);
    }
}

impl Matrix {
    /// Moves this matrix and zeroes its part of `gradient`, if both slices hold it.
    fn step(&mut self, parameters: &mut [f32], gradient: &mut [f32], rate: f32) -> Option<()> {
        let gradient = gradient.get_mut(self.start..)?.get_mut(..self.momentum.len())?;
        let stride = whole_vectors(self.units.min(gradient.len()));
        let shape = (gradient.len().checked_div(stride)?, stride);
        let mut weights =
            ArrayViewMut2::from_shape(shape, parameters.get_mut(self.start..)?).ok()?;
        for (momentum, grad) in self.momentum.iter_mut().zip(&mut *gradient) {
            *momentum = MOMENTUM * *momentum + *grad;
            *grad += MOMENTUM * *momentum;
        }
        let direction = orthogonalised(
            ArrayView2::from_shape(shape, gradient).ok()?.slice(s![.., ..self.units.min(stride)]),
        );
        let size = 0.2 * (direction.nrows().max(direction.ncols()) as f32).sqrt();
        weights.slice_mut(s![.., ..direction.ncols()]).scaled_add(-rate * size, &direction);
        gradient.fill(0.0);
        Some(())
    }
}

/// The matrix with its singular values all near 1, by five Newton-Schulz steps.
fn orthogonalised(matrix: ArrayView2<f32>) -> Array2<f32> {
    if matrix.nrows() < matrix.ncols() {
        return orthogonalised(matrix.t()).reversed_axes();
    }
    let norm = matrix.iter().map(|value| value * value).sum::<f32>().sqrt();
    let mut matrix = &matrix / (norm + 1e-12);
    for _ in 0..5 {
        let gram = matrix.t().dot(&matrix);
        let mut polynomial = gram.dot(&gram) * 2.0315 - gram * 4.775;
        polynomial.diag_mut().mapv_inplace(|value| value + 3.4445);
        matrix = matrix.dot(&polynomial);
    }
    matrix
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Activation::Linear;

    #[test]
    fn weak_and_strong_directions_take_like_steps() {
        let mut network = Network::dense(&[3, 2], Linear, Linear, 0).unwrap();
        network.set_packed_parameters(&[0.0; 8]).unwrap();
        let mut gradient = network.clone();
        gradient.set_packed_parameters(&[50.0, 0.0, 0.0, -1.0, 0.0, 0.0, 3.0, 0.0]).unwrap();
        Muon::new(AdamW::new(1.0), &network, [0])
            .step(network.parameters_mut(), gradient.parameters());
        let steps = &network.weights(0) / (0.2 * 3f32.sqrt());
        assert!(
            (0.6..1.3).contains(&-steps[[0, 0]]) && (0.6..1.3).contains(&steps[[1, 1]]),
            "{steps}"
        );
        assert_eq!(steps.iter().filter(|step| **step != 0.0).count(), 2);
        assert!((network.biases(0)[0] + 1.0).abs() < 1e-4);
    }
}
