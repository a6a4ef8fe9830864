//! The multiply-adds of a dense layer on one sample, where latency counts for more than throughput.
//!
//! `matrix` is a row of weights for each input and then the biases, each padded to whole vectors.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{load, multiply_add, store};
use crate::kernels::buffer::{Buffer, LANES, whole_vectors};

/// Sets `sums` to the biases plus `inputs` times the weights.
#[simd]
pub fn weighted_sums<S: Simd>(simd: S, inputs: &[f32], matrix: &[f32], sums: &mut Buffer) {
    let columns = sums.len();
    let stride = whole_vectors(sums.len());
    let mut column = 0;
    while column < columns {
        let matrix = &matrix[column..];
        let sums = &mut sums.with_slack_mut()[column..];
        column += match (columns - column).div_ceil(S::f32s::LEN) {
            1 => sums_tile::<S, 4, 1>(simd, inputs, matrix, stride, sums),
            2 => sums_tile::<S, 4, 2>(simd, inputs, matrix, stride, sums),
            3 => sums_tile::<S, 2, 3>(simd, inputs, matrix, stride, sums),
            4..8 => sums_tile::<S, 2, 4>(simd, inputs, matrix, stride, sums),
            _ => sums_tile::<S, 1, 8>(simd, inputs, matrix, stride, sums),
        };
    }
}

/// Splits each sum between `CHAINS` independent accumulators, to hide the latency of a multiply-add.
/// Returns the number of columns done.
#[inline(always)]
fn sums_tile<S: Simd, const CHAINS: usize, const VECTORS: usize>(
    simd: S,
    inputs: &[f32],
    matrix: &[f32],
    stride: usize,
    sums: &mut [f32],
) -> usize {
    let width = VECTORS * S::f32s::LEN;
    let mut chains = [[S::f32s::splat(simd, 0.0); VECTORS]; CHAINS];
    chains[0] = load(simd, &matrix[inputs.len() * stride..][..width]);
    let (groups, rest) = inputs.as_chunks::<CHAINS>();
    let mut at = 0;
    for group in groups {
        for (chain, &input) in chains.iter_mut().zip(group) {
            multiply_add(simd, chain, input, load(simd, &matrix[at..at + width]));
            at += stride;
        }
    }
    for &input in rest {
        multiply_add(simd, &mut chains[0], input, load(simd, &matrix[at..at + width]));
        at += stride;
    }
    let mut total = chains[CHAINS - 1];
    for chain in chains[..CHAINS - 1].iter().rev() {
        for (total, &sum) in total.iter_mut().zip(chain) {
            *total += sum;
        }
    }
    store::<S, VECTORS>(total, &mut sums[..width]);
    width
}

/// Adds each input times `deltas` to its row, and `deltas` to the biases. The slack of `deltas` must be zero.
#[simd]
pub fn add_outer_product<S: Simd>(simd: S, inputs: &[f32], deltas: &Buffer, matrix: &mut [f32]) {
    let columns = deltas.len();
    let stride = whole_vectors(deltas.len());
    let mut column = 0;
    while column < columns {
        let matrix = &mut matrix[column..];
        let deltas = &deltas.with_slack()[column..];
        column += match (columns - column).div_ceil(S::f32s::LEN) {
            1 => outer_tile::<S, 1>(simd, inputs, deltas, matrix, stride),
            2 => outer_tile::<S, 2>(simd, inputs, deltas, matrix, stride),
            3 => outer_tile::<S, 3>(simd, inputs, deltas, matrix, stride),
            4..8 => outer_tile::<S, 4>(simd, inputs, deltas, matrix, stride),
            _ => outer_tile::<S, 8>(simd, inputs, deltas, matrix, stride),
        };
    }
}

#[inline(always)]
fn outer_tile<S: Simd, const VECTORS: usize>(
    simd: S,
    inputs: &[f32],
    deltas: &[f32],
    matrix: &mut [f32],
    stride: usize,
) -> usize {
    let width = VECTORS * S::f32s::LEN;
    let deltas = load::<S, VECTORS>(simd, &deltas[..width]);
    for (row, &input) in inputs.iter().enumerate() {
        add_scaled(simd, &mut matrix[row * stride..][..width], input, deltas);
    }
    add_scaled(simd, &mut matrix[inputs.len() * stride..][..width], 1.0, deltas);
    width
}

#[inline(always)]
fn add_scaled<S: Simd, const VECTORS: usize>(
    simd: S,
    line: &mut [f32],
    factor: f32,
    vectors: [S::f32s; VECTORS],
) {
    let mut sums = load(simd, line);
    multiply_add(simd, &mut sums, factor, vectors);
    store::<S, VECTORS>(sums, line);
}

/// Sets each of `dots` to its row of weights times `deltas`, whose slack must be zero.
#[simd]
pub fn row_dots<S: Simd>(simd: S, matrix: &[f32], deltas: &Buffer, dots: &mut Buffer) {
    let lanes = S::f32s::LEN;
    let rows = dots.len();
    let stride = whole_vectors(deltas.len());
    for first in (0..rows).step_by(lanes) {
        let mut sums = [S::f32s::splat(simd, 0.0); LANES];
        for column in (0..deltas.len()).step_by(lanes) {
            let [deltas] = load::<S, 1>(simd, &deltas.with_slack()[column..]);
            for (row, sum) in sums[..lanes].iter_mut().enumerate() {
                let at = (first + row).min(rows) * stride + column;
                *sum = deltas.mul_add(S::f32s::from_slice(simd, &matrix[at..at + lanes]), *sum);
            }
        }
        // A tree of pairwise additions leaves the total of `sums[i]` in lane `i` of `sums[0]`.
        for round in 1..=lanes.ilog2() {
            for pair in 0..lanes >> round {
                let (even, odd) = sums[2 * pair].deinterleave(sums[2 * pair + 1]);
                sums[pair] = even + odd;
            }
        }
        sums[0].store_slice(&mut dots.with_slack_mut()[first..first + lanes]);
    }
}
