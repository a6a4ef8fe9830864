//! The kernel of WebAssembly, whose `i32x4.dot_i16x8_s` multiplies pairs of 16-bit numbers.

use fearless_simd::{WasmSimd128, i16x8, i32x4, prelude::*, u16x8, u32x4};

use super::dots::{Dots, Span, Sums, whole_sums};
use super::tile::{Stripe, multiply_with};
use super::{GROUP, Line, Product, Target};
use crate::simd::InstructionSet;

/// Computes a product with the fastest kernel that these instructions allow.
pub fn multiply(set: InstructionSet, product: &Product, target: &mut Target, starts: &[usize]) {
    let simd = set.level().as_wasm_simd128().expect("this build has no other level");
    multiply_with(simd, product, target, starts);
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
        let group = u32::from_ne_bytes(inputs.as_chunks::<GROUP>().0[INDEX]);
        let bytes: u16x8<Self> = u32x4::splat(self, group).bitcast();
        for (parity, inputs) in [bytes & 255, bytes >> 8].into_iter().enumerate() {
            let inputs: i16x8<Self> = inputs.bitcast();
            let weights = i16x8::from_slice(self, &line.0[Line::place(unit, parity)..][..8]);
            sums += inputs.pairwise_dot_product(weights);
        }
        sums
    }
}
