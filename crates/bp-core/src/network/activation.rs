use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::kernels::buffer::Buffer;
use crate::kernels::math::{logistic, tanh};

/// A unit's activation function, of its weighted sum `x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// `x`.
    Linear,
    /// `max(x, 0)`.
    Relu,
    /// `tanh(x)`, from -1 to 1.
    Tanh,
    /// `1 / (1 + exp(-x))`, from 0 to 1.
    Logistic,
    /// The bipolar sigmoid `(1 - exp(-x)) / (1 + exp(-x))`, from -1 to 1.
    Bipolar,
    /// 1 if `x >= 0`, else 0. It trains as if its derivative were 1, which is the perceptron rule.
    Threshold,
}

impl Activation {
    /// The least and the greatest output.
    pub const fn range(self) -> [f32; 2] {
        match self {
            Self::Linear => [f32::NEG_INFINITY, f32::INFINITY],
            Self::Relu => [0.0, f32::INFINITY],
            Self::Tanh | Self::Bipolar => [-1.0, 1.0],
            Self::Logistic | Self::Threshold => [0.0, 1.0],
        }
    }
}

/// Turns sums into outputs.
#[simd]
pub(crate) fn activate<S: Simd>(simd: S, activation: Activation, sums: &mut Buffer) {
    macro_rules! map {
        (|$sum:ident| $output:expr) => {{
            let len = sums.len().next_multiple_of(S::f32s::LEN);
            for chunk in sums.with_slack_mut()[..len].chunks_exact_mut(S::f32s::LEN) {
                let $sum = S::f32s::from_slice(simd, chunk);
                $output.store_slice(chunk);
            }
        }};
    }
    let zero = S::f32s::splat(simd, 0.0);
    match activation {
        Activation::Linear => {}
        // A comparison keeps NaN, which `max` may hide.
        Activation::Relu => map!(|sum| sum.simd_lt(zero).select(zero, sum)),
        Activation::Tanh => map!(|sum| tanh::<S>(sum)),
        Activation::Logistic => map!(|sum| logistic::<S>(sum)),
        Activation::Bipolar => map!(|sum| tanh::<S>(sum * 0.5)),
        Activation::Threshold => {
            map!(|sum| sum.simd_ge(zero).select(zero + 1.0, sum.simd_lt(zero).select(zero, sum)))
        }
    }
}

/// Turns the gradient at the outputs into the gradient at the sums.
#[simd]
pub(crate) fn apply_derivative<S: Simd>(
    simd: S,
    activation: Activation,
    outputs: &Buffer,
    deltas: &mut Buffer,
) {
    macro_rules! map {
        (|$output:ident, $delta:ident| $result:expr) => {{
            let len = deltas.len().next_multiple_of(S::f32s::LEN);
            let chunks = deltas.with_slack_mut()[..len].chunks_exact_mut(S::f32s::LEN);
            for (chunk, outputs) in chunks.zip(outputs.with_slack().chunks_exact(S::f32s::LEN)) {
                let $output = S::f32s::from_slice(simd, outputs);
                let $delta = S::f32s::from_slice(simd, chunk);
                $result.store_slice(chunk);
            }
        }};
    }
    let zero = S::f32s::splat(simd, 0.0);
    let one = S::f32s::splat(simd, 1.0);
    match activation {
        Activation::Linear | Activation::Threshold => {}
        Activation::Bipolar => map!(|output, delta| delta * (one - output * output) * 0.5),
        Activation::Relu => map!(|output, delta| output.simd_gt(zero).select(delta, zero)),
        Activation::Tanh => map!(|output, delta| delta * (one - output * output)),
        Activation::Logistic => map!(|output, delta| delta * output * (one - output)),
    }
}
