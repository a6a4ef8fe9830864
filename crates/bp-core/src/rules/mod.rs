//! The update rules. They see only slices, so they serve nets of any form.
//!
//! An [`Optimizer`] needs just a gradient. The other rules evaluate the loss at trial steps, so they take a
//! [`Surface`] and move a [`Point`] on it.
//!
//! ```
//! use bp_core::rules::{Point, ScaledConjugateGradient};
//!
//! let mut bowl = |w: &[f32], gradient: &mut [f32]| {
//!     gradient[0] = w[0] - 3.0;
//!     0.5 * gradient[0] * gradient[0]
//! };
//! let mut point = Point::on(&mut bowl, vec![0.0]);
//! ScaledConjugateGradient::default().step(&mut point, &mut bowl);
//! assert!((point.parameters[0] - 3.0).abs() < 0.01);
//! ```

mod adaptive;
mod bayesian;
mod conjugate;
mod first_order;
mod marquardt;
mod muon;
mod stored;

pub use adaptive::AdaptiveRate;
pub use bayesian::BayesianRegularisation;
pub use conjugate::ScaledConjugateGradient;
pub use first_order::{AdamW, Momentum, Optimizer, Rprop, Sgd, clip_norm};
pub use marquardt::LevenbergMarquardt;
pub use muon::Muon;

/// A loss: it takes parameters, overwrites the second slice with the gradient, and returns the loss.
pub trait Surface: FnMut(&[f32], &mut [f32]) -> f32 {}

impl<F: FnMut(&[f32], &mut [f32]) -> f32> Surface for F {}

/// Parameters, with the loss and the gradient there.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// Where it is.
    pub parameters: Vec<f32>,
    /// The loss there.
    pub loss: f32,
    /// The gradient there.
    pub gradient: Vec<f32>,
}

impl Point {
    /// Evaluates `surface` at `parameters`.
    pub fn on(surface: &mut impl Surface, parameters: Vec<f32>) -> Self {
        let mut gradient = vec![0.0; parameters.len()];
        let loss = surface(&parameters, &mut gradient);
        Self { parameters, loss, gradient }
    }

    /// The point that lies `scale` times `step` away.
    fn moved(&self, surface: &mut impl Surface, scale: f64, step: &[f64]) -> Self {
        let moved = self.parameters.iter().zip(step);
        Self::on(
            surface,
            moved.map(|(&from, step)| (f64::from(from) + scale * step) as f32).collect(),
        )
    }
}

fn widen(values: &[f32]) -> ndarray::Array1<f64> {
    values.iter().map(|&value| f64::from(value)).collect()
}
