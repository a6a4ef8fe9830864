//! The gradient of a layer's weights, as a sum of outer products over the rows of a batch.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Rows, tile_vectors, with_tile};
use crate::kernels::buffer::whole_vectors;

/// Rows summed in registers at a time; their deltas stay in the first-level cache.
const BLOCK_ROWS: usize = 96;

/// The deltas under one tile's columns.
#[derive(Clone, Copy)]
struct Deltas<'a> {
    values: &'a [f32],
    columns: usize,
    first_column: usize,
}

/// Adds `rows` transposed times `deltas` to `matrix`: the gradient of a layer's weights.
///
/// `deltas` has `columns` values a row and a vector of slack. The rows of `matrix` are padded to
/// whole vectors, and the padding is left as it is.
#[simd]
pub fn add_outer_products<S: Simd>(
    simd: S,
    rows: Rows,
    deltas: &[f32],
    columns: usize,
    matrix: &mut [f32],
) {
    let lanes = S::f32s::LEN;
    let vectors = columns.div_ceil(lanes);
    for (block, starts) in rows.starts.chunks(BLOCK_ROWS).enumerate() {
        let rows = Rows { starts, ..rows };
        let values = &deltas[block * BLOCK_ROWS * columns..];
        for vector in (0..vectors).step_by(tile_vectors(lanes)) {
            let deltas = Deltas { values, columns, first_column: vector * lanes };
            with_tile!(vectors - vector, stripe(simd, &rows, deltas, matrix));
        }
    }
}

#[simd]
fn stripe<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    rows: &Rows,
    deltas: Deltas,
    matrix: &mut [f32],
) {
    let stride = whole_vectors(deltas.columns);
    for run in 0..rows.runs {
        let mut index = 0;
        while index < rows.run_len {
            let values = &rows.values[run * rows.run_stride + index..];
            let matrix = &mut matrix[(run * rows.run_len + index) * stride..];
            index += match rows.run_len - index {
                left if left >= ROWS => {
                    tile::<S, ROWS, VECTORS>(simd, values, rows.starts, deltas, matrix)
                }
                4.. => tile::<S, 4, VECTORS>(simd, values, rows.starts, deltas, matrix),
                _ => tile::<S, 1, VECTORS>(simd, values, rows.starts, deltas, matrix),
            };
        }
    }
}

/// Returns the number of matrix rows done.
#[inline(always)]
fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    values: &[f32],
    starts: &[usize],
    deltas: Deltas,
    matrix: &mut [f32],
) -> usize {
    let lanes = S::f32s::LEN;
    let zero = S::f32s::splat(simd, 0.0);
    let mut sums = [[zero; VECTORS]; ROWS];
    let mut at = deltas.first_column;
    for &start in starts {
        let vectors = super::load::<S, VECTORS>(simd, &deltas.values[at..][..VECTORS * lanes]);
        for (sums, &input) in sums.iter_mut().zip(&values[start..][..ROWS]) {
            super::multiply_add::<S, VECTORS>(simd, sums, input, vectors);
        }
        at += deltas.columns;
    }
    // The last vector may have read into the next row of deltas.
    let last_lanes = deltas.columns - deltas.first_column - (VECTORS - 1) * lanes;
    let real = S::f32s::from_fn(simd, |lane| lane as f32).simd_lt(last_lanes as f32);
    for (row, mut sums) in sums.into_iter().enumerate() {
        sums[VECTORS - 1] = real.select(sums[VECTORS - 1], zero);
        let at = row * whole_vectors(deltas.columns) + deltas.first_column;
        for (sum, target) in
            sums.into_iter().zip(matrix[at..][..VECTORS * lanes].chunks_exact_mut(lanes))
        {
            (sum + S::f32s::from_slice(simd, target)).store_slice(target);
        }
    }
    ROWS
}
