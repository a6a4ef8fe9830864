//! The kernels of WebAssembly: the byte dot product of relaxed SIMD, and else a product of 16-bit pairs.
//!
//! A module that holds a relaxed instruction does not load in an engine that lacks them. The loader of
//! the JavaScript package then turns this one into `v128.bitselect`, which [`multiply`] notices.

use std::arch::wasm32::{i32x4_relaxed_dot_i8x16_i7x16_add, v128};
use std::hint::black_box;

use fearless_simd::{WasmSimd128, i8x16, i16x8, i32x4, prelude::*, u8x16, u16x8, u32x4};

use super::dots::{Dots, Span, Sums, whole_sums};
use super::tile::{Stripe, multiply_with};
use super::{GROUP, Line, Product, Target};
use crate::simd::InstructionSet;

/// Computes a product with the fastest kernel that this engine runs.
pub fn multiply(set: InstructionSet, product: &Product, target: &mut Target, starts: &[usize]) {
    let simd = set.level().as_wasm_simd128().expect("this build has no other level");
    // An engine may take inputs over 127 as unsigned, as x86 does, or as signed, as ARM does.
    // It must always do the same, so one product of 255 and 2 tells.
    let [weights, inputs, zeros] = black_box([2, 255, 0].map(|word| u32x4::splat(simd, word)));
    let probe = relaxed_dots(weights.into(), inputs.into(), zeros.into());
    match i32x4::simd_from(simd, probe)[0] {
        510 => multiply_with(Relaxed::<0>(simd), product, target, starts),
        -2 => multiply_with(Relaxed::<128>(simd), product, target, starts),
        _ => multiply_with(simd, product, target, starts),
    }
}

#[inline]
#[target_feature(enable = "relaxed-simd")]
fn relaxed_dots(weights: v128, inputs: v128, sums: v128) -> v128 {
    i32x4_relaxed_dot_i8x16_i7x16_add(weights, inputs, sums)
}

/// One group of a span, in every lane.
#[inline(always)]
fn broadcast(simd: WasmSimd128, inputs: &Span, index: usize) -> u32x4<WasmSimd128> {
    u32x4::splat(simd, u32::from_ne_bytes(inputs.as_chunks::<GROUP>().0[index]))
}

/// Relaxed SIMD, in an engine that needs inputs less `SHIFT`.
#[derive(Clone, Copy)]
struct Relaxed<const SHIFT: u8>(WasmSimd128);

impl<const SHIFT: u8> Dots for Relaxed<SHIFT> {
    type Simd = WasmSimd128;
    const VECTORS: usize = 4;
    const INPUT_SHIFT: i32 = SHIFT as i32;
    whole_sums!();

    #[inline(always)]
    fn simd(self) -> WasmSimd128 {
        self.0
    }

    #[inline(always)]
    fn vectorize(self, work: impl FnOnce()) {
        #[target_feature(enable = "relaxed-simd")]
        fn enabled(work: impl FnOnce()) {
            work();
        }
        enabled(work);
    }

    fn run(self, stripe: Stripe) {
        stripe.run::<Self, 2, 4>(self);
    }

    #[inline(always)]
    fn add<const INDEX: usize>(
        self,
        sums: Sums<Self>,
        inputs: &Span,
        line: &Line,
        unit: usize,
    ) -> Sums<Self> {
        let inputs = broadcast(self.0, inputs, INDEX).bitcast::<u8x16<WasmSimd128>>() ^ SHIFT;
        let weights = i8x16::from_slice(self.0, &line.bytes[unit * GROUP..][..16]);
        relaxed_dots(weights.into(), inputs.into(), sums.into()).simd_into(self.0)
    }
}

impl Dots for WasmSimd128 {
    type Simd = Self;
    const VECTORS: usize = 4;
    whole_sums!();

    #[inline(always)]
    fn simd(self) -> Self {
        self
    }

    fn run(self, stripe: Stripe) {
        // With more rows, V8 runs out of registers and is slower.
        stripe.run::<Self, 1, 4>(self);
    }

    #[inline(always)]
    fn add<const INDEX: usize>(
        self,
        mut sums: i32x4<Self>,
        inputs: &Span,
        line: &Line,
        unit: usize,
    ) -> i32x4<Self> {
        let bytes: u16x8<Self> = broadcast(self, inputs, INDEX).bitcast();
        for (parity, inputs) in [bytes & 255, bytes >> 8].into_iter().enumerate() {
            let inputs: i16x8<Self> = inputs.bitcast();
            let weights = i16x8::from_slice(self, &line.words[parity][unit * 2..][..8]);
            sums += inputs.pairwise_dot_product(weights);
        }
        sums
    }
}
