//! The matrix products behind dense and convolution layers, forward and backward.
//!
//! Every layer is one product. Its input is a matrix of `rows x fan_in` values, with a row for each
//! sample of a dense layer, or for each window of a convolution. Its weights are `fan_in x units`.
//! Pictures are stored channels last, so a window is a few contiguous runs of the input, and [`Rows`]
//! points at those runs instead of copying them as im2col would.
//!
//! | Step | Product | Result | Kernel |
//! |---|---|---|---|
//! | Forward | inputs x weights | `rows x units` | [`product()`] |
//! | Gradient of the weights | inputsᵀ x deltas | `fan_in x units` | [`add_outer_products`] |
//! | Gradient of the inputs | deltas x weightsᵀ | `rows x fan_in` | [`transpose`], then [`product()`] |
//!
//! "Deltas" are the loss's gradient at a layer's weighted sums, `rows x units`.
//!
//! The products are register-tiled. A tile of up to 8 rows by 4 vectors of the result stays in
//! registers while the whole inner dimension is summed, so each vector that is loaded serves several
//! multiply-adds. Blocks of rows keep the operands in cache. A single sample has no rows to share
//! loads between, so it has its own kernels in [`single`].
//!
//! No kernel has a scalar loop for leftover columns. Rows of weights are padded with zeros to a
//! multiple of 16 floats, and every [`buffer::Buffer`] ends in 16 floats of "slack". A row's last vector
//! may therefore run past the row's end. Kernels mask those lanes, or write in an order that overwrites them.

pub mod buffer;
pub mod math;
mod matrix;
mod outer;
mod product;
pub mod single;

use fearless_simd::prelude::*;
pub use matrix::{add_columns, transpose};
pub use outer::add_outer_products;
pub use product::{Output, product};

/// A matrix whose rows lie scattered in a slice, as a convolution's windows do in its input.
///
/// Row `r` is `runs` stretches of `run_len` values, `run_stride` apart, from `starts[r]`.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub values: &'a [f32],
    pub starts: &'a [usize],
    pub runs: usize,
    pub run_len: usize,
    pub run_stride: usize,
}

/// Vectors across one tile. AVX-512 has the registers for four.
const fn tile_vectors(lanes: usize) -> usize {
    if lanes == 16 { 4 } else { 2 }
}

/// Calls `$function::<S, ROWS, VECTORS>` with the tallest tile of `$vectors` that fits the registers.
macro_rules! with_tile {
    ($vectors:expr, $function:ident($($argument:expr),*)) => {
        if const { S::f32s::LEN == 16 } {
            match $vectors {
                1 => $function::<S, 8, 1>($($argument),*),
                2 => $function::<S, 8, 2>($($argument),*),
                3 => $function::<S, 8, 3>($($argument),*),
                _ => $function::<S, 6, 4>($($argument),*),
            }
        } else {
            match $vectors {
                1 => $function::<S, 8, 1>($($argument),*),
                _ => $function::<S, 6, 2>($($argument),*),
            }
        }
    };
}
use with_tile;

#[inline(always)]
pub fn load<S: Simd, const VECTORS: usize>(simd: S, values: &[f32]) -> [S::f32s; VECTORS] {
    let mut vectors = [S::f32s::splat(simd, 0.0); VECTORS];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = S::f32s::from_slice(simd, &values[index * S::f32s::LEN..][..S::f32s::LEN]);
    }
    vectors
}

#[inline(always)]
fn multiply_add<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &mut [S::f32s; VECTORS],
    factor: f32,
    vectors: [S::f32s; VECTORS],
) {
    let factor = S::f32s::splat(simd, factor);
    for (sum, vector) in sums.iter_mut().zip(vectors) {
        *sum = factor.mul_add(vector, *sum);
    }
}

#[inline(always)]
fn store<S: Simd, const VECTORS: usize>(vectors: [S::f32s; VECTORS], values: &mut [f32]) {
    for (index, vector) in vectors.into_iter().enumerate() {
        vector.store_slice(&mut values[index * S::f32s::LEN..][..S::f32s::LEN]);
    }
}

/// The vector that starts at `values[place]`.
#[inline(always)]
pub fn at<S: Simd>(simd: S, values: &[f32], place: usize) -> S::f32s {
    S::f32s::from_slice(simd, &values[place..place + S::f32s::LEN])
}

/// The mask of a vector's first `count` lanes.
#[inline(always)]
pub fn first_lanes<S: Simd>(simd: S, count: usize) -> S::mask32s {
    S::mask32s::from_bitmask(simd, (1 << count.min(S::f32s::LEN)) - 1)
}

/// Whether no value is NaN or infinite. It has no early exit, so that it vectorises.
#[inline(always)]
pub fn all_finite(values: &[f32]) -> bool {
    values.iter().fold(0, |non_finite, value| non_finite | u32::from(!value.is_finite())) == 0
}
