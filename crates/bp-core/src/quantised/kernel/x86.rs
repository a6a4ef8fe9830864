//! The kernels of x86-64: `vpdpbusd` where there is VNNI, and `pmaddubsw` from SSSE3 on.

use std::arch::x86_64::{
    _mm_maddubs_epi16, _mm256_dpbusd_avx_epi32, _mm256_maddubs_epi16, _mm512_dpbusd_epi32,
};

use fearless_simd::{
    Avx2, Avx512, Level, Sse4_2, i8x16, i8x32, i8x64, i16x8, i16x16, i32x8, i32x16, kernel,
    prelude::*, u8x16, u8x32, u8x64,
};

use super::dots::{Dots, Span, Sums, whole_sums};
use super::portable::{Portable, operands};
use super::tile::{Stripe, multiply_with};
use super::{Line, Product, Target};
use crate::simd::InstructionSet;

/// Computes a product with the fastest kernel that these instructions allow.
pub fn multiply(set: InstructionSet, product: &Product, target: &mut Target, starts: &[usize]) {
    match set.level() {
        Level::Avx512(avx512) => multiply_with(avx512, product, target, starts),
        Level::Avx2(avx2) => match AvxVnni::detect(avx2).filter(|_| set.is_extended()) {
            Some(vnni) => multiply_with(vnni, product, target, starts),
            None => multiply_with(avx2, product, target, starts),
        },
        Level::Sse4_2(sse) => multiply_with(sse, product, target, starts),
        level => {
            let sse = level.as_sse2().expect("every x86-64 CPU has SSE2");
            multiply_with(Portable(sse), product, target, starts);
        }
    }
}

impl Dots for Avx512 {
    type Simd = Self;
    const VECTORS: usize = 4;
    whole_sums!();

    #[inline(always)]
    fn simd(self) -> Self {
        self
    }

    fn run(self, stripe: Stripe) {
        match stripe.panels_left() {
            1 => stripe.run::<Self, 8, 1>(self),
            2 => stripe.run::<Self, 8, 2>(self),
            3 => stripe.run::<Self, 6, 3>(self),
            _ => stripe.run::<Self, 6, 4>(self),
        }
    }

    #[inline(always)]
    fn add<const INDEX: usize>(
        self,
        sums: i32x16<Self>,
        inputs: &Span,
        line: &Line,
        unit: usize,
    ) -> i32x16<Self> {
        let (inputs, weights) = operands(self, inputs, INDEX, line, unit);
        add_dots_512(self, sums, inputs, weights)
    }
}

/// AVX2 with the byte dot product that Alder Lake and Zen 5 add to it.
#[derive(Clone, Copy)]
struct AvxVnni(Avx2);

impl AvxVnni {
    fn detect(avx2: Avx2) -> Option<Self> {
        is_x86_feature_detected!("avxvnni").then_some(Self(avx2))
    }
}

#[expect(unsafe_code, reason = "fearless_simd has no level for AVX-VNNI, which beats AVX2")]
impl Dots for AvxVnni {
    type Simd = Avx2;
    const VECTORS: usize = 2;
    whole_sums!();

    #[inline(always)]
    fn simd(self) -> Avx2 {
        self.0
    }

    #[inline(always)]
    fn vectorize(self, work: impl FnOnce()) {
        /// The features of [`Avx2`], and AVX-VNNI.
        #[target_feature(enable = "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe")]
        #[target_feature(enable = "popcnt,xsave,avxvnni")]
        fn enabled(work: impl FnOnce()) {
            work();
        }
        // SAFETY: `detect` is the only way to get a `Self`, and it found these features.
        unsafe { enabled(work) }
    }

    fn run(self, stripe: Stripe) {
        stripe.run::<Self, 6, 2>(self);
    }

    #[inline(always)]
    fn add<const INDEX: usize>(
        self,
        sums: i32x8<Avx2>,
        inputs: &Span,
        line: &Line,
        unit: usize,
    ) -> i32x8<Avx2> {
        let (inputs, weights) = operands(self.0, inputs, INDEX, line, unit);
        // SAFETY: `detect` is the only way to get a `Self`, and it found AVX-VNNI.
        let sums = unsafe { _mm256_dpbusd_avx_epi32(sums.into(), inputs.into(), weights.into()) };
        sums.simd_into(self.0)
    }
}

/// The kernel of a level whose `$multiply` adds two products into each 16-bit half of a lane.
macro_rules! sums_in_halves {
    ($level:ident, $multiply:ident, $rows:literal x $vectors:literal) => {
        impl Dots for $level {
            type Simd = Self;
            type Partial = <Self as Simd>::i16s;
            const VECTORS: usize = $vectors;

            #[inline(always)]
            fn simd(self) -> Self {
                self
            }

            fn run(self, stripe: Stripe) {
                stripe.run::<Self, $rows, $vectors>(self);
            }

            #[inline(always)]
            fn open(self, _: Sums<Self>) -> Self::Partial {
                Self::Partial::splat(self, 0)
            }

            #[inline(always)]
            fn add<const INDEX: usize>(
                self,
                halves: Self::Partial,
                inputs: &Span,
                line: &Line,
                unit: usize,
            ) -> Self::Partial {
                let (inputs, weights) = operands(self, inputs, INDEX, line, unit);
                halves + $multiply(self, inputs, weights)
            }

            #[inline(always)]
            fn close(self, sums: Sums<Self>, halves: Self::Partial) -> Sums<Self> {
                sums + halves.pairwise_widening_add()
            }
        }
    };
}

sums_in_halves!(Avx2, multiply_pairs_256, 2 x 2);
sums_in_halves!(Sse4_2, multiply_pairs_128, 2 x 4);

kernel!(
    #[inline(always)]
    fn add_dots_512(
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
    fn multiply_pairs_256(token: Avx2, inputs: u8x32<Avx2>, weights: i8x32<Avx2>) -> i16x16<Avx2> {
        _mm256_maddubs_epi16(inputs.into(), weights.into()).simd_into(token)
    }
);

kernel!(
    #[inline(always)]
    fn multiply_pairs_128(
        token: Sse4_2,
        inputs: u8x16<Sse4_2>,
        weights: i8x16<Sse4_2>,
    ) -> i16x8<Sse4_2> {
        _mm_maddubs_epi16(inputs.into(), weights.into()).simd_into(token)
    }
);
