//! Vector forms of the transcendental functions, good to about 2e-7.

use fearless_simd::prelude::*;

use super::{at, first_lanes};

/// `exp(x)` as a numerator and a denominator, so that a sigmoid needs only one division.
#[inline(always)]
fn exp_fraction<S: Simd>(x: S::f32s) -> (S::f32s, S::f32s) {
    // Clamping by comparison lets NaN through, so that divergence is detected. `min` would hide it.
    let x = x.abs().simd_gt(80.0).select(S::f32s::splat(x.token(), 80.0).copysign(x), x);
    // exp(x) = 2^n * exp(rest). Adding 1.5 * 2^23 rounds x / ln 2 to the integer n, and leaves n plus
    // the exponent bias of 127 in the low bits.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    let biased = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let rest = (biased - ROUNDER).mul_add(-std::f32::consts::LN_2, x);
    // The (3, 3) Padé approximant of exp(rest).
    let square = rest * rest;
    let (even, odd) = (square.mul_add(0.1, 1.0), square.mul_add(1.0 / 120.0, 0.5));
    let power = S::f32s::from_bits(biased.to_bits() << 23);
    (rest.mul_add(odd, even) * power, (-rest).mul_add(odd, even))
}

#[inline(always)]
pub fn exp<S: Simd>(x: S::f32s) -> S::f32s {
    let (above, below) = exp_fraction::<S>(x);
    above / below
}

#[inline(always)]
pub fn logistic<S: Simd>(x: S::f32s) -> S::f32s {
    let (above, below) = exp_fraction::<S>(x);
    above / (above + below)
}

#[inline(always)]
pub fn tanh<S: Simd>(x: S::f32s) -> S::f32s {
    let (above, below) = exp_fraction::<S>(x + x);
    (above - below) / (above + below)
}

/// Writes the softmax of the first `len` scores, and returns their greatest and the sum of their
/// exponentials relative to it. Both slices need a vector of slack.
#[inline(always)]
pub fn softmax<S: Simd>(
    simd: S,
    scores: &[f32],
    len: usize,
    probabilities: &mut [f32],
) -> (f32, f32) {
    let lanes = S::f32s::LEN;
    let zero = S::f32s::splat(simd, 0.0);
    let mut tops = S::f32s::splat(simd, f32::NEG_INFINITY);
    for place in (0..len).step_by(lanes) {
        tops = first_lanes(simd, len - place).select(tops.max(at(simd, scores, place)), tops);
    }
    let top = tops.reduce_max();
    let mut totals = zero;
    for place in (0..len).step_by(lanes) {
        let below = at(simd, scores, place) - top;
        // The floor keeps probabilities and their gradients from becoming subnormal, which is slow.
        let exponentials = exp::<S>(below.simd_lt(-60.0).select(zero - 60.0, below));
        totals += first_lanes(simd, len - place).select(exponentials, zero);
        exponentials.store_slice(&mut probabilities[place..place + lanes]);
    }
    let total = totals.reduce_sum();
    for place in (0..len).step_by(lanes) {
        (at(simd, probabilities, place) * total.recip())
            .store_slice(&mut probabilities[place..place + lanes]);
    }
    (top, total)
}
