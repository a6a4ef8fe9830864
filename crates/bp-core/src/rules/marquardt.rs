use ndarray::{ArrayView2, Axis};

use super::{Point, Surface, widen};
use crate::linalg::solve_positive;

/// Levenberg-Marquardt, as MATLAB's `trainlm`, for a loss that is half a sum of squared residuals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevenbergMarquardt {
    /// What is added to the curvature's diagonal (MATLAB's `mu`).
    pub damping: f64,
}

impl Default for LevenbergMarquardt {
    fn default() -> Self {
        Self { damping: 1e-3 }
    }
}

impl LevenbergMarquardt {
    /// The most parameters that a [`Trainer`](crate::Trainer) takes for this rule, whose two square matrices then fill 1 GiB.
    pub const MAX_PARAMETERS: usize = 8192;

    /// One epoch. `curvature` is J'J, for the Jacobian J of the residuals at `point`; only its lower triangle is read.
    ///
    /// A singular matrix, or a step that does not lower the loss, raises the damping for another
    /// try. Returns false, with the point unmoved, once the damping passes 1e10.
    pub fn step(
        &mut self,
        point: &mut Point,
        curvature: ArrayView2<f64>,
        surface: &mut impl Surface,
    ) -> bool {
        let gradient = widen(&point.gradient).insert_axis(Axis(1));
        self.damping = self.damping.max(1e-20);
        while self.damping <= 1e10 {
            let mut damped = curvature.to_owned();
            damped.diag_mut().mapv_inplace(|value| value + self.damping);
            if let Some(step) = solve_positive(damped, gradient.view()) {
                let trial = point.moved(surface, -1.0, &step.column(0).to_vec());
                if trial.loss < point.loss {
                    *point = trial;
                    self.damping *= 0.1;
                    return true;
                }
            }
            self.damping *= 10.0;
        }
        false
    }
}
