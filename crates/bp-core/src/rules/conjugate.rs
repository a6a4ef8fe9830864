use ndarray::aview1;

use super::{Point, Surface, widen};

/// The finite-difference step that estimates the curvature. MATLAB's 5e-5 is lost in the rounding of `f32`.
const PROBE: f64 = 1.0 / 256.0;

/// Møller's scaled conjugate gradient, as MATLAB's `trainscg`.
#[derive(Clone, Debug, PartialEq)]
pub struct ScaledConjugateGradient {
    pub(super) damping: f64,
    pub(super) direction: Vec<f64>,
    /// Steps since the direction was last reset to the negative gradient.
    pub(super) moves: usize,
}

impl Default for ScaledConjugateGradient {
    fn default() -> Self {
        Self { damping: 5e-7, direction: Vec::new(), moves: 0 }
    }
}

impl ScaledConjugateGradient {
    /// One epoch, of two evaluations. The point stays if the step would raise the loss.
    pub fn step(&mut self, point: &mut Point, surface: &mut impl Surface) {
        let downhill = -widen(&point.gradient);
        if self.direction.len() != downhill.len() || self.moves >= downhill.len() {
            self.direction = downhill.to_vec();
            self.moves = 0;
        }
        let direction = aview1(&self.direction);
        let square = direction.dot(&direction);
        let fall = direction.dot(&downhill);
        if fall == 0.0 {
            return self.direction.clear();
        }
        let probe = PROBE / square.sqrt();
        let probed = widen(&point.moved(surface, probe, &self.direction).gradient);
        let bend = direction.dot(&(probed + &downhill)) / probe;
        let mut curvature = bend + self.damping * square;
        if curvature <= 0.0 {
            let raised = 2.0 * (self.damping - curvature / square);
            curvature = self.damping * square - curvature;
            self.damping = raised;
        }
        let trial = point.moved(surface, fall / curvature, &self.direction);
        // The ratio of the loss's actual decrease to the predicted one.
        let fit = 2.0 * curvature * f64::from(point.loss - trial.loss) / (fall * fall);
        let fit = if fit.is_finite() { fit } else { -1.0 };
        if fit >= 0.0 {
            let next = -widen(&trial.gradient);
            let keep = (next.dot(&next) - next.dot(&downhill)) / fall;
            self.direction = (next + &direction * keep).to_vec();
            self.moves += 1;
            *point = trial;
        }
        if fit >= 0.75 {
            self.damping = (self.damping / 4.0).max(1e-30);
        } else if fit < 0.25 {
            self.damping = (self.damping + curvature * (1.0 - fit) / square).min(1e30);
        }
    }
}
