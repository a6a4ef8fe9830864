/// Platt scaling: a straight line through the log-odds turns the nets' probability into how often
/// such readings are right.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    /// The line's slope. It is above 0, so the order of readings is kept.
    pub slope: f32,
    /// The line's height at even odds.
    pub offset: f32,
}

/// The calibration that changes nothing.
impl Default for Calibration {
    fn default() -> Self {
        Self { slope: 1.0, offset: 0.0 }
    }
}

impl Calibration {
    /// The log-odds of a probability, kept finite.
    pub fn log_odds(probability: f32) -> f32 {
        (probability.max(1e-12) / (1.0 - probability).max(1e-7)).ln()
    }

    /// The confidence for a probability. That of 0 stays 0.
    pub fn confidence(&self, probability: f32) -> f32 {
        if probability > 0.0 {
            1.0 / (1.0 + (-self.slope * Self::log_odds(probability) - self.offset).exp())
        } else {
            0.0
        }
    }

    pub(crate) fn is_valid(&self) -> bool {
        (0.01..100.0).contains(&self.slope) && self.offset.abs() < 100.0
    }
}
