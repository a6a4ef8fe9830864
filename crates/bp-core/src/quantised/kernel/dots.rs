//! What the kernel needs of a CPU.

use fearless_simd::prelude::*;

use super::tile::Stripe;
use super::{Line, SPAN_INPUTS};

/// The 32-bit sums of as many units as a vector has lanes.
pub(super) type Sums<D> = <<D as Dots>::Simd as Simd>::i32s;

/// The inputs of one span.
pub(super) type Span = [u8; SPAN_INPUTS];

/// A CPU's way to multiply bytes by weights. Holding a value proves that the CPU has the instructions.
///
/// For each span of inputs the kernel calls [`open`](Self::open), then [`add`](Self::add) for each
/// group, then [`close`](Self::close). Every method must be inlined, to get the vector instructions.
pub(super) trait Dots: Copy {
    type Simd: Simd;
    /// The sums while a span is added up.
    type Partial: Copy;

    /// The most vectors across a tile.
    const VECTORS: usize;
    /// What [`Self::add`] takes off each input, where both factors have to be signed.
    const INPUT_SHIFT: i32 = 0;

    fn simd(self) -> Self::Simd;

    /// Runs `work` in a function that is compiled with this CPU's instructions.
    #[inline(always)]
    fn vectorize(self, work: impl FnOnce()) {
        self.simd().vectorize(work);
    }

    /// Runs a stripe in the tallest tiles that fit the registers.
    fn run(self, stripe: Stripe);

    fn open(self, sums: Sums<Self>) -> Self::Partial;

    /// Adds group `INDEX` of the inputs times the weights of the units from `unit` on.
    fn add<const INDEX: usize>(
        self,
        partial: Self::Partial,
        inputs: &Span,
        line: &Line,
        unit: usize,
    ) -> Self::Partial;

    fn close(self, sums: Sums<Self>, partial: Self::Partial) -> Sums<Self>;
}

/// `Partial`, `open` and `close` for instructions that add straight into the 32-bit sums.
macro_rules! whole_sums {
    () => {
        type Partial = Sums<Self>;

        #[inline(always)]
        fn open(self, sums: Sums<Self>) -> Sums<Self> {
            sums
        }

        #[inline(always)]
        fn close(self, _: Sums<Self>, partial: Sums<Self>) -> Sums<Self> {
            partial
        }
    };
}
pub(super) use whole_sums;
