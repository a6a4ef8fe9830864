use ndarray::ArrayView2;

use super::LevenbergMarquardt;
use crate::linalg::inverse_diagonal;

/// The most that the penalty grows or shrinks in an epoch. The estimate holds only near a minimum,
/// and followed at once from random weights it can shrink them all to zero.
const MAX_CHANGE: f64 = 2.0;
/// Keeps the curvature invertible when a unit is saturated, and its bias has no effect.
const JITTER: f64 = 1e-9;

/// Bayesian regularisation, as MATLAB's `trainbr`: Levenberg-Marquardt under an L2 penalty that is
/// estimated anew after each step, by MacKay's evidence rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BayesianRegularisation {
    /// The rule that takes the steps.
    pub marquardt: LevenbergMarquardt,
    /// The current penalty, as [`Config::l2`](crate::Config::l2) defines it.
    pub l2: f32,
}

impl Default for BayesianRegularisation {
    fn default() -> Self {
        Self { marquardt: LevenbergMarquardt::default(), l2: 1e-3 }
    }
}

impl BayesianRegularisation {
    /// Moves the penalty towards the one that makes the data likeliest.
    ///
    /// `curvature` is the lower triangle of J'J plus the penalty. `weights` has the value of each
    /// parameter that is penalised, and `None` for a bias. `loss` is half the sum of the squares of
    /// that many `residuals`.
    pub fn estimate(
        &mut self,
        curvature: ArrayView2<f64>,
        weights: &[Option<f32>],
        loss: f32,
        residuals: usize,
    ) {
        let mut steadied = curvature.to_owned();
        steadied.diag_mut().mapv_inplace(|value| value + JITTER);
        let Some(variances) = inverse_diagonal(steadied) else { return };
        let l2 = f64::from(self.l2);
        // A parameter counts as far as the data, and not the penalty, decides it.
        let mut effective_weights = 0.0;
        let mut effective_biases = 0.0;
        let mut squares = 0.0;
        for (weight, variance) in weights.iter().zip(variances) {
            match weight {
                Some(weight) => {
                    effective_weights += 1.0 - (l2 + JITTER) * variance;
                    squares += f64::from(*weight).powi(2);
                }
                None => effective_biases += 1.0 - JITTER * variance,
            }
        }
        let spare_residuals = (residuals as f64 - effective_weights - effective_biases).max(1.0);
        let noise = 2.0 * f64::from(loss) / spare_residuals;
        let likeliest = noise * effective_weights / squares;
        self.l2 = likeliest.max(l2 / MAX_CHANGE).min(l2 * MAX_CHANGE).clamp(1e-10, 1e3) as f32;
    }
}
