use super::{Momentum, Optimizer, Point, Surface};

/// A rate that grows while the loss falls and shrinks when it rises. The defaults are MATLAB's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AdaptiveRate {
    /// The rate's factor after the loss fell.
    pub grow: f32,
    /// The rate's factor after a step was discarded.
    pub shrink: f32,
    /// A step that multiplies the loss by more than this is discarded.
    pub max_rise: f32,
}

impl Default for AdaptiveRate {
    fn default() -> Self {
        Self { grow: 1.05, shrink: 0.7, max_rise: 1.04 }
    }
}

impl AdaptiveRate {
    /// Adapts `rate` to a step that took the loss from `before` to `after`, and says whether to keep the step.
    pub fn judge(self, rate: &mut f32, before: f32, after: f32) -> bool {
        let keep = after <= before * self.max_rise;
        if !keep {
            *rate *= self.shrink;
        } else if after < before {
            *rate = (*rate * self.grow).min(f32::MAX);
        }
        keep
    }

    /// One epoch of MATLAB's `traingdx`, which without momentum is `traingda`.
    pub fn step(self, descent: &mut Momentum, point: &mut Point, surface: &mut impl Surface) {
        let mut parameters = point.parameters.clone();
        descent.step(&mut parameters, &point.gradient);
        let trial = Point::on(surface, parameters);
        if self.judge(&mut descent.rate, point.loss, trial.loss) {
            *point = trial;
        } else {
            descent.halt();
        }
    }
}
