//! The kernel for CPUs with no byte multiplication, such as those that have only SSE2.

use fearless_simd::prelude::*;

use super::dots::{Dots, Span, Sums, whole_sums};
use super::tile::Stripe;
use super::{GROUP, Line};
use crate::kernels::buffer::LANES;

/// Computes a product on a CPU that has no kernel of its own.
#[cfg(not(target_arch = "x86_64"))]
pub fn multiply(
    set: crate::simd::InstructionSet,
    product: &super::Product,
    target: &mut super::Target,
    starts: &[usize],
) {
    fearless_simd::dispatch!(set.level(), simd => {
        super::tile::multiply_with(Portable(simd), product, target, starts);
    });
}

/// Widens both inputs and weights to 16 bits, as it goes.
#[derive(Clone, Copy)]
pub(super) struct Portable<S>(pub S);

impl<S: Simd> Dots for Portable<S> {
    type Simd = S;
    const VECTORS: usize = LANES / S::i32s::LEN;
    whole_sums!();

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    fn run(self, stripe: Stripe) {
        if const { Self::VECTORS == 4 } {
            stripe.run::<Self, 3, 4>(self);
        } else if const { Self::VECTORS == 2 } {
            stripe.run::<Self, 3, 2>(self);
        } else {
            stripe.run::<Self, 3, 1>(self);
        }
    }

    #[inline(always)]
    fn add<const INDEX: usize>(
        self,
        sums: S::i32s,
        inputs: &Span,
        line: &Line,
        unit: usize,
    ) -> S::i32s {
        let (inputs, weights) = operands(self.0, inputs, INDEX, line, unit);
        let inputs: S::u16s = inputs.bitcast();
        let weights: S::i16s = weights.bitcast();
        let even = (inputs & 255).bitcast::<S::i16s>().pairwise_dot_product((weights << 8) >> 8);
        let odd = (inputs >> 8).bitcast::<S::i16s>().pairwise_dot_product(weights >> 8);
        sums + even + odd
    }
}

/// One group of a span in every lane, and the weights of as many units as a vector has lanes.
#[inline(always)]
pub(super) fn operands<S: Simd>(
    simd: S,
    inputs: &Span,
    index: usize,
    line: &Line,
    unit: usize,
) -> (S::u8s, S::i8s) {
    let group = u32::from_ne_bytes(inputs.as_chunks::<GROUP>().0[index]);
    let weights = &line.bytes[unit * GROUP..][..S::i8s::LEN];
    (S::u32s::splat(simd, group).bitcast(), S::i8s::from_slice(simd, weights))
}
