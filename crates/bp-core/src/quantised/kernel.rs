//! The 8-bit matrix product: `rows x fan_in` bytes times `fan_in x units` signed weights.
//!
//! It is tiled like the float product in [`crate::kernels`]. Each 32-bit lane belongs to one unit, and
//! takes a group of 4 inputs at a time. Weights are packed to match: a [`Line`] holds one group for a
//! panel of 16 units. The [parent module](super) shows why no sum overflows.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::kernels::buffer::LANES;

/// Inputs that one lane multiplies and adds at a time.
pub const GROUP: usize = 4;

/// Groups that are summed in 16 bits before widening, where the CPU has no byte dot product. Each
/// 16-bit half of a lane takes two inputs of each group, so it sums 8 products.
pub const SPAN: usize = 4;

/// The limit on the total of the positive weights in one such half, and on that of the negative ones.
/// 255 times this still fits an `i16`.
pub const LARGEST_HALF: f32 = 128.0;

/// Rows that go through every column before the next are touched, so that they stay in cache.
const BLOCK_ROWS: usize = 48;

/// One group of weights for each unit of a panel.
pub type Line = [i8; LANES * GROUP];

/// Whether [`add_dots`] sums into whole 32-bit lanes on vectors of this many lanes. It has the
/// instruction for that only on x86-64, so 32-bit x86 takes the 16-bit path even with AVX-512.
const fn has_dot_product(lanes: usize) -> bool {
    cfg!(target_arch = "x86_64") && lanes == 16
}

/// Windows of bytes times a matrix of weights.
pub struct Product<'a> {
    pub inputs: &'a [u8],
    /// Window `r` is `runs` stretches of `groups` groups, `run_stride` apart, from `starts[r]`.
    pub starts: &'a [usize],
    pub runs: usize,
    pub groups: usize,
    pub run_stride: usize,
    /// For each panel of 16 units, a line for each group of inputs.
    pub weights: &'a [Line],
    /// A unit's output is its sum times its gain, plus its offset, and at least `floor`.
    pub gains: &'a [f32],
    pub offsets: &'a [f32],
    pub floor: f32,
}

/// Where the outputs go: those of window `r` start at `starts[r]`.
pub enum Target<'a> {
    Bytes(&'a mut [u8]),
    /// Needs a vector of slack at its end, and `starts` in rising order.
    Floats(&'a mut [f32]),
}

#[simd]
pub fn multiply<S: Simd>(simd: S, product: &Product, target: &mut Target, starts: &[usize]) {
    let lanes = S::i32s::LEN;
    let vectors = product.gains.len() / lanes;
    let step = if lanes == 8 { 2 } else { 4 };
    for first in (0..starts.len()).step_by(BLOCK_ROWS) {
        let rows = first..starts.len().min(first + BLOCK_ROWS);
        // Right to left: a row's padding spills into the next row, which is written later.
        for tile in (0..vectors.div_ceil(step)).rev() {
            let rows = rows.clone();
            let unit = tile * step * lanes;
            if const { S::i32s::LEN == 16 } {
                match vectors - tile * step {
                    1 => stripe::<S, 8, 1>(simd, product, target, starts, rows, unit),
                    2 => stripe::<S, 8, 2>(simd, product, target, starts, rows, unit),
                    3 => stripe::<S, 6, 3>(simd, product, target, starts, rows, unit),
                    _ => stripe::<S, 6, 4>(simd, product, target, starts, rows, unit),
                }
            } else if const { S::i32s::LEN == 8 } {
                stripe::<S, 3, 2>(simd, product, target, starts, rows, unit);
            } else {
                stripe::<S, 2, 4>(simd, product, target, starts, rows, unit);
            }
        }
    }
}

#[simd]
fn stripe<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    product: &Product,
    target: &mut Target,
    starts: &[usize],
    mut rows: Range<usize>,
    unit: usize,
) {
    while rows.len() >= ROWS {
        let sums = tile::<S, ROWS, VECTORS>(simd, product, rows.start, unit);
        store::<S, ROWS, VECTORS>(simd, product, sums, target, &starts[rows.start..], unit);
        rows.start += ROWS;
    }
    for row in rows {
        let sums = tile::<S, 1, VECTORS>(simd, product, row, unit);
        store::<S, 1, VECTORS>(simd, product, sums, target, &starts[row..], unit);
    }
}

#[inline(always)]
fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    product: &Product,
    first: usize,
    unit: usize,
) -> [[S::i32s; VECTORS]; ROWS] {
    let zeros = [[S::i32s::splat(simd, 0); VECTORS]; ROWS];
    let groups = product.groups;
    let starts = &product.starts[first..first + ROWS];
    let mut sums = zeros;
    for run in 0..product.runs {
        let mut inputs = [&[][..]; ROWS];
        for (input, &start) in inputs.iter_mut().zip(starts) {
            *input = &product.inputs[start + run * product.run_stride..].as_chunks::<GROUP>().0
                [..groups];
        }
        let mut panels = [&[][..]; VECTORS];
        for (vector, lines) in panels.iter_mut().enumerate() {
            let panel = unit / LANES + vector * S::i32s::LEN / LANES;
            *lines = &product.weights[(panel * product.runs + run) * groups..][..groups];
        }
        if const { has_dot_product(S::i32s::LEN) } {
            for group in 0..groups {
                add_group(
                    simd,
                    &mut sums,
                    |row| inputs[row][group],
                    |vector| &panels[vector][group],
                );
            }
            continue;
        }
        for span in 0..groups / SPAN {
            let mut halves = zeros;
            for group in 0..SPAN {
                let input = |row: usize| inputs[row].as_chunks::<SPAN>().0[span][group];
                add_group(simd, &mut halves, input, |vector| {
                    &panels[vector].as_chunks::<SPAN>().0[span][group]
                });
            }
            add_halves::<S>(sums.as_flattened_mut(), halves.as_flattened());
        }
        if !groups.is_multiple_of(SPAN) {
            let mut halves = zeros;
            for group in groups - groups % SPAN..groups {
                add_group(
                    simd,
                    &mut halves,
                    |row| inputs[row][group],
                    |vector| &panels[vector][group],
                );
            }
            add_halves::<S>(sums.as_flattened_mut(), halves.as_flattened());
        }
    }
    sums
}

#[inline(always)]
fn add_group<'a, S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut [[S::i32s; VECTORS]; ROWS],
    input: impl Fn(usize) -> [u8; GROUP],
    line: impl Fn(usize) -> &'a Line,
) {
    let mut weights = [S::i8s::splat(simd, 0); VECTORS];
    for (vector, weights) in weights.iter_mut().enumerate() {
        *weights = S::i8s::from_slice(
            simd,
            &line(vector)[vector * S::i8s::LEN % size_of::<Line>()..][..S::i8s::LEN],
        );
    }
    for (row, sums) in sums.iter_mut().enumerate() {
        let input = S::u32s::splat(simd, u32::from_ne_bytes(input(row))).bitcast();
        for (sum, weights) in sums.iter_mut().zip(weights) {
            *sum = add_dots(simd, *sum, input, weights);
        }
    }
}

#[inline(always)]
fn add_halves<S: Simd>(sums: &mut [S::i32s], halves: &[S::i32s]) {
    for (sum, halves) in sums.iter_mut().zip(halves) {
        *sum += halves.bitcast::<S::i16s>().pairwise_widening_add();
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
    let span = unit..unit + VECTORS * lanes;
    let gains = crate::kernels::load::<S, VECTORS>(simd, &product.gains[span.clone()]);
    let offsets = crate::kernels::load::<S, VECTORS>(simd, &product.offsets[span.clone()]);
    // A separate multiply and add round alike on every CPU, whether or not it has FMA.
    macro_rules! output {
        ($sums:ident[$vector:ident]) => {
            ($sums[$vector].to_float::<S::f32s>() * gains[$vector] + offsets[$vector])
                .max(product.floor)
        };
    }
    match target {
        Target::Bytes(bytes) => {
            for (sums, &start) in sums.into_iter().zip(&starts[..ROWS]) {
                let row = &mut bytes[start + unit..][..VECTORS * lanes];
                for (vector, chunk) in row.chunks_exact_mut(lanes).enumerate() {
                    store_bytes::<S>(output!(sums[vector]), chunk);
                }
            }
        }
        Target::Floats(floats) => {
            for (sums, &start) in sums.into_iter().zip(&starts[..ROWS]) {
                let row = &mut floats[start + unit..][..VECTORS * lanes];
                for (vector, chunk) in row.chunks_exact_mut(lanes).enumerate() {
                    output!(sums[vector]).store_slice(chunk);
                }
            }
        }
    }
}

/// Rounds values that are not negative down to bytes, saturating.
#[inline(always)]
fn store_bytes<S: Simd>(values: S::f32s, bytes: &mut [u8]) {
    let words: S::u32s = values.min(255.0).to_int::<S::i32s>().bitcast();
    let halves = words.relaxed_narrow(words);
    bytes.copy_from_slice(&halves.relaxed_narrow(halves).as_slice()[..S::f32s::LEN]);
}

/// Adds the products of each lane's four inputs and four weights: with AVX-512 to the whole lane, and
/// elsewhere two to each 16-bit half of it.
#[inline(always)]
fn add_dots<S: Simd>(simd: S, sums: S::i32s, inputs: S::u8s, weights: S::i8s) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! with {
            ($function:ident, $token:ident) => {{
                let sums = $function(
                    $token,
                    SimdBase::from_slice($token, sums.as_slice()),
                    SimdBase::from_slice($token, inputs.as_slice()),
                    SimdBase::from_slice($token, weights.as_slice()),
                );
                return S::i32s::from_slice(simd, sums.as_slice());
            }};
        }
        use x86::{add_dots_avx2, add_dots_avx512};
        if let Some(avx512) = simd.level().as_avx512() {
            with!(add_dots_avx512, avx512);
        }
        if let Some(avx2) = simd.level().as_avx2() {
            with!(add_dots_avx2, avx2);
        }
    }
    let (inputs, weights): (S::u16s, S::i16s) = (inputs.bitcast(), weights.bitcast());
    let (low, high): (S::i16s, S::i16s) = ((inputs & 255).bitcast(), (inputs >> 8).bitcast());
    (sums.bitcast::<S::i16s>() + low * ((weights << 8) >> 8) + high * (weights >> 8)).bitcast()
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_mm256_add_epi16, _mm256_maddubs_epi16, _mm512_dpbusd_epi32};

    use fearless_simd::{
        Avx2, Avx512, SimdInto, i8x32, i8x64, i32x8, i32x16, kernel, u8x32, u8x64,
    };

    kernel!(
        #[inline(always)]
        pub fn add_dots_avx512(
            token: Avx512,
            sums: i32x16<Avx512>,
            inputs: u8x64<Avx512>,
            weights: i8x64<Avx512>,
        ) -> i32x16<Avx512> {
            _mm512_dpbusd_epi32(sums.into(), inputs.into(), weights.into()).simd_into(token)
        }
    );

    kernel!(
        #[inline(always)]
        pub fn add_dots_avx2(
            token: Avx2,
            sums: i32x8<Avx2>,
            inputs: u8x32<Avx2>,
            weights: i8x32<Avx2>,
        ) -> i32x8<Avx2> {
            _mm256_add_epi16(sums.into(), _mm256_maddubs_epi16(inputs.into(), weights.into()))
                .simd_into(token)
        }
    );
}

/// Each value times its gain plus `offset`, as a byte. The gains repeat, and fill whole vectors.
#[simd]
pub fn to_bytes<S: Simd>(simd: S, values: &[f32], gains: &[f32], offset: f32, bytes: &mut [u8]) {
    let lanes = S::f32s::LEN;
    for (values, bytes) in values.chunks(gains.len()).zip(bytes.chunks_mut(gains.len())) {
        for ((values, gains), bytes) in
            values.chunks(lanes).zip(gains.chunks_exact(lanes)).zip(bytes.chunks_mut(lanes))
        {
            if values.len() == lanes && bytes.len() == lanes {
                let scaled = S::f32s::from_slice(simd, values) * S::f32s::from_slice(simd, gains);
                store_bytes::<S>((scaled + offset).max(0.0), bytes);
            } else {
                for ((value, gain), byte) in values.iter().zip(gains).zip(bytes) {
                    *byte = (value * gain + offset) as u8;
                }
            }
        }
    }
}
