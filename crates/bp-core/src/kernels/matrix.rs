//! Whole-matrix helpers of the backward pass.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{at, first_lanes};
use crate::kernels::buffer::{Buffer, LANES, whole_vectors};

/// Adds each column of `matrix` to `totals`, which is padded to whole vectors.
#[simd]
pub fn add_columns<S: Simd>(simd: S, matrix: &Buffer, columns: usize, totals: &mut [f32]) {
    let lanes = S::f32s::LEN;
    let zero = S::f32s::splat(simd, 0.0);
    // Blocks keep the rows in cache from one vector of columns to the next.
    for block in (0..matrix.len()).step_by(64 * columns) {
        let end = matrix.len().min(block + 64 * columns);
        for column in (0..columns).step_by(lanes) {
            let mut sum = zero;
            let mut place = block + column;
            while place < end {
                sum += at(simd, matrix.with_slack(), place);
                place += columns;
            }
            let sum = first_lanes(simd, columns - column).select(sum, zero);
            (sum + at(simd, totals, column)).store_slice(&mut totals[column..column + lanes]);
        }
    }
}

/// Transposes a `rows x columns` matrix. Both matrices have their rows padded with zeros to whole vectors.
#[simd]
pub fn transpose<S: Simd>(
    simd: S,
    matrix: &[f32],
    rows: usize,
    columns: usize,
    transposed: &mut Buffer,
) {
    let lanes = S::f32s::LEN;
    let from_stride = whole_vectors(columns);
    let to_stride = whole_vectors(rows);
    transposed.resize(from_stride * to_stride);
    for row in (0..to_stride).step_by(lanes) {
        for column in (0..columns).step_by(lanes) {
            let mut square = [S::f32s::splat(simd, 0.0); LANES];
            for (line, vector) in square[..lanes].iter_mut().enumerate() {
                if row + line < rows {
                    *vector = at(simd, matrix, (row + line) * from_stride + column);
                }
            }
            // Interleaving the two halves log2(lanes) times transposes the square.
            for _ in 0..lanes.ilog2() {
                let before = square;
                for line in 0..lanes / 2 {
                    (square[2 * line], square[2 * line + 1]) =
                        before[line].interleave(before[line + lanes / 2]);
                }
            }
            for (line, vector) in square[..lanes].iter().enumerate() {
                vector.store_slice(&mut transposed[(column + line) * to_stride + row..][..lanes]);
            }
        }
    }
}
