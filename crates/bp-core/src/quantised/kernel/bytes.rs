//! From floats to the bytes that a layer takes.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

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
                store_bytes::<S, 1>([scaled + offset], bytes);
            } else {
                for ((value, gain), byte) in values.iter().zip(gains).zip(bytes) {
                    *byte = (value * gain + offset) as u8;
                }
            }
        }
    }
}

/// Rounds up to four vectors down to bytes, saturating.
#[inline(always)]
pub(super) fn store_bytes<S: Simd, const VECTORS: usize>(
    values: [S::f32s; VECTORS],
    bytes: &mut [u8],
) {
    // Narrowing takes two vectors at a time, so the last stands in for any that are missing.
    let mut words = [byte_values::<S>(values[VECTORS - 1]); 4];
    for (words, &values) in words.iter_mut().zip(&values) {
        *words = byte_values::<S>(values);
    }
    let first = words[0].relaxed_narrow(words[1]);
    let second = if VECTORS > 2 { words[2].relaxed_narrow(words[3]) } else { first };
    bytes.copy_from_slice(&first.relaxed_narrow(second).as_slice()[..VECTORS * S::f32s::LEN]);
}

/// Each value rounded down, and held between 0 and 255.
#[inline(always)]
fn byte_values<S: Simd>(values: S::f32s) -> S::u32s {
    if cfg!(target_arch = "wasm32") {
        // WebAssembly's `min`, `max` and conversion treat NaN in ways that each cost x86 several
        // instructions. Adding 2^23 to a whole number leaves it in the low bits of the float.
        const SHIFTER: f32 = 8_388_608.0;
        let positive = values.simd_gt(0.0).select(values, S::f32s::splat(values.token(), 0.0));
        let bits: S::u32s = (positive.floor() + SHIFTER).bitcast();
        (bits - SHIFTER.to_bits()).min(255)
    } else {
        values.max(0.0).min(255.0).to_int::<S::i32s>().bitcast()
    }
}
