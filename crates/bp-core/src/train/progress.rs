//! How training is going, and why it stopped.

use std::fmt;

/// What one epoch achieved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Epoch {
    /// The restart that it belongs to, from 1.
    pub start: usize,
    /// Its number within that start, from 1.
    pub number: usize,
    /// The training loss: after the epoch for the adaptive rate and the second-order rules, and
    /// otherwise the mean over its batches, each before its update.
    pub loss: f32,
    /// The loss on the validation set after the epoch.
    pub validation_loss: Option<f32>,
    /// The learning rate that it used, for a rule that has one.
    pub rate: Option<f32>,
}

/// Why training stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// [`Config::epochs`](crate::Config::epochs) have run.
    Epochs,
    /// The training loss reached [`Config::goal`](crate::Config::goal).
    Goal,
    /// Every output is within [`Config::tolerance`](crate::Config::tolerance).
    Tolerance,
    /// [`Config::patience`](crate::Config::patience) ran out.
    Validation,
    /// The gradient has a norm below [`Config::min_gradient`](crate::Config::min_gradient).
    Gradient,
    /// No damping lets Levenberg-Marquardt lower the loss.
    Damping,
    /// The callback asked for it.
    Callback,
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Epochs => "the last epoch was reached",
            Self::Goal => "the loss reached the goal",
            Self::Tolerance => "every output is within the tolerance",
            Self::Validation => "the validation loss stopped falling",
            Self::Gradient => "the gradient vanished",
            Self::Damping => "no step lowers the loss",
            Self::Callback => "it was asked to stop",
        })
    }
}

/// The lowest of a series of losses, and the epochs since then.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct BestLoss {
    pub loss: f32,
    pub age: usize,
}

impl BestLoss {
    pub const NONE: Self = Self { loss: f32::INFINITY, age: 0 };

    /// Takes the next loss, which is a new best if it is lower by the fraction `gain`.
    pub fn see(&mut self, loss: f32, gain: f32) {
        *self = if loss < self.loss * (1.0 - gain) {
            Self { loss, age: 0 }
        } else {
            Self { age: self.age.saturating_add(1), ..*self }
        };
    }
}
