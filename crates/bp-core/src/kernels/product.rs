//! The product of a batch of rows and a weight matrix. A stripe is one column of register tiles.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Rows, tile_vectors, with_tile};
use crate::kernels::buffer::whole_vectors;

/// Rows that go through every column before the next are touched, so that they stay in cache.
const BLOCK_ROWS: usize = 48;

/// Where a product goes: its row `r` starts at `values[starts[r]]`.
pub struct Output<'a> {
    /// Needs a vector of slack after the last row.
    pub values: &'a mut [f32],
    pub starts: &'a [usize],
    pub columns: usize,
    /// With a bias, rows are overwritten and must be in rising order. Without, they are added to.
    pub bias: Option<&'a [f32]>,
}

/// `rows` times `matrix`, whose own rows are padded with zeros to whole vectors.
#[simd]
pub fn product<S: Simd>(simd: S, rows: Rows, matrix: &[f32], output: &mut Output) {
    let lanes = S::f32s::LEN;
    let vectors = output.columns.div_ceil(lanes);
    let step = tile_vectors(lanes);
    for first in (0..rows.starts.len()).step_by(BLOCK_ROWS) {
        let end = rows.starts.len().min(first + BLOCK_ROWS);
        // Right to left: a row's last vector may spill into the next row, which is written later.
        for tile in (0..vectors.div_ceil(step)).rev() {
            let column = tile * step * lanes;
            with_tile!(
                vectors - tile * step,
                stripe(simd, &rows, matrix, output, first..end, column)
            );
        }
    }
}

#[simd]
fn stripe<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    rows: &Rows,
    matrix: &[f32],
    output: &mut Output,
    mut range: std::ops::Range<usize>,
    column: usize,
) {
    while range.len() >= ROWS {
        tile::<S, ROWS, VECTORS>(simd, rows, matrix, output, range.start, column);
        range.start += ROWS;
    }
    while range.len() >= 2 {
        tile::<S, 2, VECTORS>(simd, rows, matrix, output, range.start, column);
        range.start += 2;
    }
    if !range.is_empty() {
        tile::<S, 1, VECTORS>(simd, rows, matrix, output, range.start, column);
    }
}

#[inline(always)]
fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    rows: &Rows,
    matrix: &[f32],
    output: &mut Output,
    first: usize,
    column: usize,
) {
    let lanes = S::f32s::LEN;
    let stride = whole_vectors(output.columns);
    let span = column..column + VECTORS * lanes;
    let starts = &rows.starts[first..first + ROWS];
    let mut sums = [[S::f32s::splat(simd, 0.0); VECTORS]; ROWS];
    let mut matrix = matrix;
    for run in 0..rows.runs {
        let mut inputs = [&[][..]; ROWS];
        for (input, start) in inputs.iter_mut().zip(starts) {
            *input = &rows.values[start + run * rows.run_stride..][..rows.run_len];
        }
        for index in 0..rows.run_len {
            let line;
            (line, matrix) = matrix.split_at(stride);
            let weights = super::load::<S, VECTORS>(simd, &line[span.clone()]);
            for (sums, input) in sums.iter_mut().zip(inputs) {
                super::multiply_add::<S, VECTORS>(simd, sums, input[index], weights);
            }
        }
    }
    #[expect(
        clippy::manual_map,
        reason = "a closure might be compiled without the vector features"
    )]
    let bias = match output.bias {
        Some(bias) => Some(super::load::<S, VECTORS>(simd, &bias[span.clone()])),
        None => None,
    };
    for (sums, start) in sums.into_iter().zip(&output.starts[first..first + ROWS]) {
        let target = &mut output.values[start + column..][..VECTORS * lanes];
        let base = match bias {
            Some(bias) => bias,
            None => super::load::<S, VECTORS>(simd, target),
        };
        for ((sum, base), target) in sums.into_iter().zip(base).zip(target.chunks_exact_mut(lanes))
        {
            (sum + base).store_slice(target);
        }
    }
}
