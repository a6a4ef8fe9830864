use fearless_simd::Simd;

use crate::kernels::math;
use crate::softmax;

/// How a class is encoded in the outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// One output for each class.
    OneHot,
    /// The class's number in `ceil(log2(classes))` outputs, the highest bit first.
    Binary,
}

/// What a classifier's outputs mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClassCode {
    /// The number of classes.
    pub classes: usize,
    /// How each is encoded.
    pub code: Code,
    /// The targets of an output that is off and of one that is on.
    pub levels: [f32; 2],
    /// Whether the outputs are logits, as after training on cross-entropy, rather than estimates of the targets.
    pub logits: bool,
}

impl ClassCode {
    /// The most classes.
    pub const MAX_CLASSES: usize = 1 << 16;

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        match self.code {
            Code::OneHot => self.classes,
            Code::Binary => (self.classes.max(2) - 1).ilog2() as usize + 1,
        }
    }

    fn is_on(&self, class: usize, output: usize) -> bool {
        match self.code {
            Code::OneHot => class == output,
            Code::Binary => class >> (self.outputs() - 1 - output) & 1 == 1,
        }
    }

    /// The targets for a class.
    pub fn targets(&self, class: usize) -> impl Iterator<Item = f32> {
        (0..self.outputs()).map(move |output| self.levels[usize::from(self.is_on(class, output))])
    }

    /// Turns one sample's outputs into each class's probability. Both slices need a vector of slack.
    #[inline(always)]
    pub(crate) fn probabilities<S: Simd>(
        &self,
        simd: S,
        outputs: &[f32],
        probabilities: &mut [f32],
    ) {
        if self.logits && self.code == Code::OneHot {
            math::softmax(simd, outputs, self.classes, probabilities);
        } else {
            self.decode(&outputs[..self.outputs()], &mut probabilities[..self.classes]);
        }
    }

    fn decode(&self, outputs: &[f32], probabilities: &mut [f32]) {
        let [off, on] = self.levels;
        let share = |output: f32| (output - off) / (on - off);
        // Outputs at or below the off level map to small positive values that keep their order.
        let above_zero = |share: f32| if share > 1e-3 { share } else { 1e-6 / (2e-3 - share) };
        match self.code {
            Code::OneHot => {
                let pairs = probabilities.iter_mut().zip(outputs);
                pairs.for_each(|(slot, &output)| *slot = above_zero(share(output)));
                let total: f32 = probabilities.iter().sum();
                probabilities.iter_mut().for_each(|slot| *slot /= total);
            }
            Code::Binary => {
                probabilities.fill(0.0);
                for (bit, &output) in outputs.iter().enumerate() {
                    let odds = || above_zero(share(output)) / above_zero(1.0 - share(output));
                    let logit = if self.logits { output } else { odds().ln() };
                    for (class, score) in probabilities.iter_mut().enumerate() {
                        *score += if self.is_on(class, bit) { logit } else { 0.0 };
                    }
                }
                softmax(probabilities);
            }
        }
    }

    pub(crate) fn is_valid(&self) -> bool {
        let span = self.levels[1] - self.levels[0];
        (1..=Self::MAX_CLASSES).contains(&self.classes) && span > 0.0 && span.is_finite()
    }
}
