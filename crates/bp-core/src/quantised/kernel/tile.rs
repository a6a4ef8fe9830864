//! The loops of the product. A stripe is one column of register tiles.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::bytes::store_bytes;
use super::dots::{Dots, Span, Sums};
use super::{Line, Product, SPAN, SPAN_INPUTS, Target};
use crate::kernels::buffer::LANES;
use crate::kernels::load;

/// Rows that go through every column before the next are touched, so that they stay in cache.
const BLOCK_ROWS: usize = 48;

/// A loop of up to 8 rounds, written out with its index as a constant. A tile stays in registers only
/// if its loops are unrolled, which the compiler declines to do for WebAssembly.
macro_rules! unroll {
    ($index:ident < $end:expr, $body:block) => {
        unroll!($index < $end, $body, 0 1 2 3 4 5 6 7)
    };
    ($index:ident < $end:expr, $body:block, $($round:literal)*) => {
        $(if const { $round < $end } {
            const $index: usize = $round;
            $body
        })*
    };
}

pub(super) fn multiply_with<D: Dots>(
    dots: D,
    product: &Product,
    target: &mut Target,
    starts: &[usize],
) {
    let units = product.gains.len();
    let width = D::VECTORS * Sums::<D>::LEN;
    for first in (0..starts.len()).step_by(BLOCK_ROWS) {
        let rows = first..starts.len().min(first + BLOCK_ROWS);
        // Right to left: a row's padding spills into the next row, which is written later.
        for unit in (0..units).step_by(width).rev() {
            dots.run(Stripe { product, target, starts, rows: rows.clone(), unit });
        }
    }
}

/// Some rows of a product, for the units from `unit` on.
pub(super) struct Stripe<'a, 'values> {
    product: &'a Product<'a>,
    target: &'a mut Target<'values>,
    starts: &'a [usize],
    rows: Range<usize>,
    unit: usize,
}

impl Stripe<'_, '_> {
    /// The panels from this stripe's first unit to the layer's last.
    #[cfg(target_arch = "x86_64")]
    pub fn panels_left(&self) -> usize {
        (self.product.gains.len() - self.unit) / LANES
    }

    #[inline(always)]
    pub fn run<D: Dots, const ROWS: usize, const VECTORS: usize>(self, dots: D) {
        let Self { product, target, starts, mut rows, unit } = self;
        dots.vectorize(
            #[inline(always)]
            move || {
                while rows.len() >= ROWS {
                    let sums = tile::<D, ROWS, VECTORS>(dots, product, rows.start, unit);
                    store(dots.simd(), product, sums, target, &starts[rows.start..], unit);
                    rows.start += ROWS;
                }
                for row in rows {
                    let sums = tile::<D, 1, VECTORS>(dots, product, row, unit);
                    store(dots.simd(), product, sums, target, &starts[row..], unit);
                }
            },
        );
    }
}

#[inline(always)]
fn tile<D: Dots, const ROWS: usize, const VECTORS: usize>(
    dots: D,
    product: &Product,
    first: usize,
    unit: usize,
) -> [[Sums<D>; VECTORS]; ROWS] {
    let lanes = Sums::<D>::LEN;
    let weights = product.weights;
    let spans = weights.groups.div_ceil(SPAN);
    // Windows of one length let one bounds check serve every row of a run.
    let window_len = (weights.runs - 1) * product.run_stride + spans * SPAN_INPUTS;
    let mut windows = [&[][..]; ROWS];
    for (window, &start) in windows.iter_mut().zip(&product.starts[first..first + ROWS]) {
        *window = &product.inputs[start..][..window_len];
    }

    // Sums start with whatever the shift of the inputs will take from them.
    let mut initial = [Sums::<D>::splat(dots.simd(), 0); VECTORS];
    if D::INPUT_SHIFT != 0 {
        let totals = weights.totals[unit..][..VECTORS * lanes].chunks_exact(lanes);
        for (sums, totals) in initial.iter_mut().zip(totals) {
            *sums = Sums::<D>::from_slice(dots.simd(), totals) * D::INPUT_SHIFT;
        }
    }
    let mut sums = [initial; ROWS];
    for run in 0..weights.runs {
        let mut operands = Run { inputs: [&[]; ROWS], panels: [&[]; VECTORS] };
        for (inputs, window) in operands.inputs.iter_mut().zip(windows) {
            *inputs = &window[run * product.run_stride..].as_chunks().0[..spans];
        }
        for (vector, lines) in operands.panels.iter_mut().enumerate() {
            let panel = unit / LANES + vector * lanes / LANES;
            *lines = &weights.spans[(panel * weights.runs + run) * spans..][..spans];
        }
        for span in 0..spans {
            operands.add_span(dots, &mut sums, span, weights.groups - span * SPAN);
        }
    }
    sums
}

/// One run of each row's inputs, and each vector's weights for it.
struct Run<'a, const ROWS: usize, const VECTORS: usize> {
    inputs: [&'a [Span]; ROWS],
    panels: [&'a [[Line; SPAN]]; VECTORS],
}

impl<const ROWS: usize, const VECTORS: usize> Run<'_, ROWS, VECTORS> {
    /// Adds a span, or its first `groups` groups if the run ends with them.
    #[inline(always)]
    fn add_span<D: Dots>(
        &self,
        dots: D,
        sums: &mut [[Sums<D>; VECTORS]; ROWS],
        span: usize,
        groups: usize,
    ) {
        let mut partials = [[dots.open(sums[0][0]); VECTORS]; ROWS];
        for (partial, &sums) in partials.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *partial = dots.open(sums);
        }
        unroll!(INDEX < SPAN, {
            if INDEX == 0 || INDEX < groups {
                self.add_group::<D, INDEX>(dots, &mut partials, span);
            }
        });
        for (sums, &partial) in sums.as_flattened_mut().iter_mut().zip(partials.as_flattened()) {
            *sums = dots.close(*sums, partial);
        }
    }

    #[inline(always)]
    fn add_group<D: Dots, const INDEX: usize>(
        &self,
        dots: D,
        partials: &mut [[D::Partial; VECTORS]; ROWS],
        span: usize,
    ) {
        // The operands of the inner loop stay in registers, so it takes the tile's shorter side.
        unroll!(OUTER < if ROWS >= VECTORS { ROWS } else { VECTORS }, {
            for inner in 0..ROWS.min(VECTORS) {
                let (row, vector) = if ROWS >= VECTORS { (OUTER, inner) } else { (inner, OUTER) };
                let line = &self.panels[vector][span][INDEX];
                let unit = vector * Sums::<D>::LEN % LANES;
                let partial = &mut partials[row][vector];
                *partial = dots.add::<INDEX>(*partial, &self.inputs[row][span], line, unit);
            }
        });
    }
}

#[inline(always)]
fn store<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    product: &Product,
    sums: [[S::i32s; VECTORS]; ROWS],
    target: &mut Target,
    starts: &[usize],
    unit: usize,
) {
    let lanes = S::i32s::LEN;
    let width = VECTORS * lanes;
    let gains = load::<S, VECTORS>(simd, &product.gains[unit..][..width]);
    let offsets = load::<S, VECTORS>(simd, &product.offsets[unit..][..width]);
    let rows = sums.into_iter().zip(&starts[..ROWS]);
    match target {
        Target::Bytes(bytes) => {
            for (sums, &start) in rows {
                let outputs = scale::<S, VECTORS>(sums, gains, offsets);
                store_bytes::<S, VECTORS>(outputs, &mut bytes[start + unit..][..width]);
            }
        }
        Target::Floats { values, floor } => {
            for (sums, &start) in rows {
                let row = values[start + unit..][..width].chunks_exact_mut(lanes);
                for (outputs, chunk) in scale::<S, VECTORS>(sums, gains, offsets).iter().zip(row) {
                    outputs.max(*floor).store_slice(chunk);
                }
            }
        }
    }
}

#[inline(always)]
fn scale<S: Simd, const VECTORS: usize>(
    sums: [S::i32s; VECTORS],
    gains: [S::f32s; VECTORS],
    offsets: [S::f32s; VECTORS],
) -> [S::f32s; VECTORS] {
    let mut outputs = offsets;
    // A separate multiply and add round alike on every CPU, whether or not it has FMA.
    for vector in 0..VECTORS {
        outputs[vector] += sums[vector].to_float::<S::f32s>() * gains[vector];
    }
    outputs
}
