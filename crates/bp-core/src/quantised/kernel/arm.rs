//! The kernels of 64-bit ARM: `sdot` from the Cortex-A55 and A75 on, and `smlal` before them.
//!
//! Both multiply only bytes of one sign, so inputs are shifted from 0..=255 to -128..=127.

use std::arch::aarch64::{
    int8x16_t, int32x4_t, vcreate_s8, vdup_n_u32, vmlal_s8, vpadalq_s16, vpaddq_s16,
    vreinterpret_s8_u32,
};
use std::arch::{asm, is_aarch64_feature_detected};

use fearless_simd::{Neon, i8x16, i16x8, i32x4, kernel, prelude::*, u8x16};

use super::dots::{Dots, Span, Sums, whole_sums};
use super::tile::{Stripe, multiply_with};
use super::{GROUP, Line, Product, Target};
use crate::simd::InstructionSet;

const INPUT_SHIFT: u8 = 128;

/// Computes a product with the fastest kernel that these instructions allow.
pub fn multiply(set: InstructionSet, product: &Product, target: &mut Target, starts: &[usize]) {
    let neon = set.level().as_neon().expect("every 64-bit ARM CPU has NEON");
    match DotProd::detect(neon).filter(|_| set.is_extended()) {
        Some(dotprod) => multiply_with(dotprod, product, target, starts),
        None => multiply_with(neon, product, target, starts),
    }
}

/// The weights of four units.
#[inline(always)]
fn weights(line: &Line, unit: usize) -> &[i8; 16] {
    &line.bytes.as_chunks().0[unit / 4]
}

/// NEON with the byte dot product.
#[derive(Clone, Copy)]
struct DotProd(Neon);

impl DotProd {
    fn detect(neon: Neon) -> Option<Self> {
        is_aarch64_feature_detected!("dotprod").then_some(Self(neon))
    }
}

#[expect(unsafe_code, reason = "`sdot` does the work of two `smlal`, and has no stable intrinsic")]
impl Dots for DotProd {
    type Simd = Neon;
    const VECTORS: usize = 4;
    const INPUT_SHIFT: i32 = INPUT_SHIFT as i32;
    whole_sums!();

    #[inline(always)]
    fn simd(self) -> Neon {
        self.0
    }

    #[inline(always)]
    fn vectorize(self, work: impl FnOnce()) {
        #[target_feature(enable = "dotprod")]
        fn enabled(work: impl FnOnce()) {
            work();
        }
        // SAFETY: `detect` is the only way to get a `Self`, and it found this feature.
        unsafe { enabled(work) }
    }

    fn run(self, stripe: Stripe) {
        stripe.run::<Self, 4, 4>(self);
    }

    #[inline(always)]
    fn add<const INDEX: usize>(
        self,
        sums: i32x4<Neon>,
        inputs: &Span,
        line: &Line,
        unit: usize,
    ) -> i32x4<Neon> {
        #[inline]
        #[target_feature(enable = "dotprod")]
        fn sdot<const INDEX: usize>(mut sums: int32x4_t, operands: [int8x16_t; 2]) -> int32x4_t {
            // SAFETY: the instruction touches only these registers.
            unsafe {
                asm!(
                    "sdot {sums:v}.4s, {weights:v}.16b, {inputs:v}.4b[{index}]",
                    sums = inout(vreg) sums,
                    inputs = in(vreg) operands[0],
                    weights = in(vreg) operands[1],
                    index = const INDEX,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            sums
        }
        let inputs: i8x16<Neon> = (u8x16::from_slice(self.0, inputs) ^ INPUT_SHIFT).bitcast();
        let weights = i8x16::from_slice(self.0, weights(line, unit));
        // SAFETY: `detect` is the only way to get a `Self`, and it found this feature.
        unsafe { sdot::<INDEX>(sums.into(), [inputs.into(), weights.into()]) }.simd_into(self.0)
    }
}

/// Four units' 16-bit sums, one for each place in a group.
type Quarters = [i16x8<Neon>; 2];

impl Dots for Neon {
    type Simd = Self;
    type Partial = Quarters;
    const VECTORS: usize = 4;
    const INPUT_SHIFT: i32 = INPUT_SHIFT as i32;

    #[inline(always)]
    fn simd(self) -> Self {
        self
    }

    fn run(self, stripe: Stripe) {
        stripe.run::<Self, 2, 4>(self);
    }

    #[inline(always)]
    fn open(self, _: i32x4<Self>) -> Quarters {
        [i16x8::splat(self, 0); 2]
    }

    #[inline(always)]
    fn add<const INDEX: usize>(
        self,
        quarters: Quarters,
        inputs: &Span,
        line: &Line,
        unit: usize,
    ) -> Quarters {
        let group = u32::from_ne_bytes(inputs.as_chunks::<GROUP>().0[INDEX]);
        let shifted = group ^ u32::from_ne_bytes([INPUT_SHIFT; GROUP]);
        add_products(self, quarters, shifted, weights(line, unit))
    }

    #[inline(always)]
    fn close(self, sums: i32x4<Self>, quarters: Quarters) -> i32x4<Self> {
        add_quarters(self, sums, quarters)
    }
}

kernel!(
    #[inline(always)]
    fn add_products(token: Neon, quarters: Quarters, group: u32, weights: &[i8; 16]) -> Quarters {
        let inputs = vreinterpret_s8_u32(vdup_n_u32(group));
        // Loading each half by itself saves moving the upper one down.
        let halves = weights.as_chunks::<8>().0;
        let half = |index: usize| u64::from_ne_bytes(halves[index].map(i8::cast_unsigned));
        let low = vmlal_s8(quarters[0].into(), inputs, vcreate_s8(half(0)));
        let high = vmlal_s8(quarters[1].into(), inputs, vcreate_s8(half(1)));
        [low.simd_into(token), high.simd_into(token)]
    }
);

kernel!(
    #[inline(always)]
    fn add_quarters(token: Neon, sums: i32x4<Neon>, quarters: Quarters) -> i32x4<Neon> {
        // Neighbouring quarters make the halves whose weights are limited, so these fit 16 bits too.
        let halves = vpaddq_s16(quarters[0].into(), quarters[1].into());
        vpadalq_s16(sums.into(), halves).simd_into(token)
    }
);
