//! Batch norm on values stored channels last.
//!
//! Each per-channel factor is repeated to a whole number of vectors, so that every loop is a flat
//! one that the compiler vectorises, whatever the number of channels.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::kernels::buffer::LANES;

const EPSILON: f32 = 1e-5;

/// The mean and variance of one unit's sums.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Moments {
    pub mean: f32,
    pub variance: f32,
}

impl Moments {
    pub const STANDARD: Self = Self { mean: 0.0, variance: 1.0 };

    pub fn inverse_deviation(self) -> f32 {
        1.0 / (self.variance + EPSILON).sqrt()
    }
}

/// Reusable buffers for the repeated factors.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scratch([Vec<f32>; 3]);

impl Scratch {
    #[inline(always)]
    fn repeat(&mut self, channels: usize, factors: impl Fn(usize) -> [f32; 3]) -> [&mut [f32]; 3] {
        self.0.iter_mut().for_each(Vec::clear);
        for channel in 0..channels {
            self.0.iter_mut().zip(factors(channel)).for_each(|(list, factor)| list.push(factor));
        }
        self.0.each_mut().map(|list| {
            (1..LANES).for_each(|_| list.extend_from_within(..channels));
            &mut list[..]
        })
    }
}

fn channel_total(repeated: &[f32], channel: usize) -> f32 {
    repeated[channel..].iter().step_by(repeated.len() / LANES).sum()
}

/// Measures each channel of `sums`.
#[simd]
pub(crate) fn measure<S: Simd>(_: S, sums: &[f32], moments: &mut [Moments], scratch: &mut Scratch) {
    // Subtracting the first row avoids cancellation in the variance when the mean is large.
    let [origins, totals, squares] =
        scratch.repeat(moments.len(), |channel| [sums[channel], 0.0, 0.0]);
    for chunk in sums.chunks(origins.len()) {
        for (((sum, origin), total), square) in
            chunk.iter().zip(&*origins).zip(&mut *totals).zip(&mut *squares)
        {
            *total += sum - origin;
            *square += (sum - origin) * (sum - origin);
        }
    }
    let count = (sums.len() / moments.len()) as f32;
    for (channel, moments) in moments.iter_mut().enumerate() {
        let offset = channel_total(totals, channel) / count;
        let variance = (channel_total(squares, channel) / count - offset * offset).max(0.0);
        *moments = Moments { mean: origins[channel] + offset, variance };
    }
}

/// The learned part of batch norm, or its gradient.
pub(crate) struct Affine<T> {
    pub scales: T,
    pub shifts: T,
}

#[simd]
pub(crate) fn normalise<S: Simd>(
    _: S,
    sums: &[f32],
    moments: &[Moments],
    affine: Affine<&[f32]>,
    outputs: &mut [f32],
    scratch: &mut Scratch,
) {
    let [means, gains, shifts] = scratch.repeat(moments.len(), |channel| {
        let gain = affine.scales[channel] * moments[channel].inverse_deviation();
        [moments[channel].mean, gain, affine.shifts[channel]]
    });
    for (sums, outputs) in sums.chunks(means.len()).zip(outputs.chunks_mut(means.len())) {
        for ((((output, sum), mean), gain), shift) in
            outputs.iter_mut().zip(sums).zip(&*means).zip(&*gains).zip(&*shifts)
        {
            *output = (sum - mean) * gain + shift;
        }
    }
}

/// Adds to `gradient`, and turns `deltas` into the gradient at `sums`.
#[simd]
pub(crate) fn backward<S: Simd>(
    _: S,
    sums: &[f32],
    moments: &[Moments],
    scales: &[f32],
    deltas: &mut [f32],
    gradient: Affine<&mut [f32]>,
    [totals_buffers, factors_buffers]: &mut [Scratch; 2],
) {
    let [means, totals, products] =
        totals_buffers.repeat(moments.len(), |channel| [moments[channel].mean, 0.0, 0.0]);
    for (sums, deltas) in sums.chunks(means.len()).zip(deltas.chunks(means.len())) {
        for ((((sum, delta), mean), total), product) in
            sums.iter().zip(deltas).zip(&*means).zip(&mut *totals).zip(&mut *products)
        {
            *total += delta;
            *product += delta * (sum - mean);
        }
    }
    for (channel, moments) in moments.iter().enumerate() {
        gradient.shifts[channel] += channel_total(totals, channel);
        gradient.scales[channel] += channel_total(products, channel) * moments.inverse_deviation();
    }
    let count = (sums.len() / moments.len()) as f32;
    let [gains, sum_factors, offsets] = factors_buffers.repeat(moments.len(), |channel| {
        let inverse = moments[channel].inverse_deviation();
        let gain = scales[channel] * inverse;
        let sum_factor = -gain * inverse * inverse * channel_total(products, channel) / count;
        [
            gain,
            sum_factor,
            -gain * channel_total(totals, channel) / count - sum_factor * means[channel],
        ]
    });
    for (sums, deltas) in sums.chunks(gains.len()).zip(deltas.chunks_mut(gains.len())) {
        for ((((delta, sum), gain), sum_factor), offset) in
            deltas.iter_mut().zip(sums).zip(&*gains).zip(&*sum_factors).zip(&*offsets)
        {
            *delta = *delta * gain + sum * sum_factor + offset;
        }
    }
}
