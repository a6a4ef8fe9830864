//! The 8-bit matrix product: `rows x fan_in` bytes times `fan_in x units` signed weights.
//!
//! It is tiled like the float product in [`crate::kernels`]. Each 32-bit lane belongs to one unit, and
//! takes a group of 4 inputs at a time. Weights are packed to match: a [`Line`] holds one group for a
//! panel of 16 units. The [parent module](super) shows why no sum overflows.
//!
//! The loops in [`tile`] serve every CPU. Each family of CPUs adds only its [`dots::Dots`]: the few
//! instructions that multiply one group, and the size of tile that fits its registers.

mod bytes;
mod dots;
#[cfg(test)]
mod tests;
mod tile;

cfg_select! {
    target_arch = "x86_64" => {
        mod portable;
        mod x86;
        pub use self::x86::multiply;
    }
    target_arch = "aarch64" => {
        mod arm;
        pub use self::arm::multiply;
    }
    target_feature = "simd128" => {
        mod wasm;
        pub use self::wasm::multiply;
    }
    _ => {
        mod portable;
        pub use self::portable::multiply;
    }
}

pub use self::bytes::to_bytes;
use crate::kernels::buffer::LANES;

/// Inputs that one lane multiplies and adds at a time.
pub const GROUP: usize = 4;

/// Groups that are summed in 16 bits before widening, where the CPU has no byte dot product. Each
/// 16-bit half of a lane takes two inputs of each group, so it sums 8 products.
pub const SPAN: usize = 4;

/// The inputs in a span.
pub const SPAN_INPUTS: usize = SPAN * GROUP;

/// The limit on the total of the positive weights in one such half, and on that of the negative ones.
/// 255 times this still fits an `i16`.
pub const LARGEST_HALF: f32 = 128.0;

/// One group of weights for each unit of a panel.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
struct Line {
    bytes: [i8; LANES * GROUP],
    /// The same in 16 bits, since plain WebAssembly multiplies nothing narrower: each unit's weights
    /// for the even inputs, and then for the odd ones.
    #[cfg(target_feature = "simd128")]
    words: [[i16; LANES * 2]; 2],
}

impl Line {
    const ZEROS: Self = Self {
        bytes: [0; _],
        #[cfg(target_feature = "simd128")]
        words: [[0; _]; 2],
    };

    /// Sets the weight that joins one of the panel's units to one of the group's inputs.
    fn set(&mut self, unit: usize, input: usize, weight: i8) {
        self.bytes[unit * GROUP + input] = weight;
        #[cfg(target_feature = "simd128")]
        {
            self.words[input % 2][unit * 2 + input / 2] = weight.into();
        }
    }
}

/// A layer's weights, packed for the kernel.
#[derive(Clone, Debug)]
pub struct Weights {
    /// A window of inputs is this many runs, of this many groups each.
    runs: usize,
    groups: usize,
    /// For each panel and each run, the lines of its spans. Zeros fill up the last span.
    spans: Vec<[Line; SPAN]>,
    /// The total of each unit's weights, up to a whole panel.
    totals: Vec<i32>,
}

impl Weights {
    /// Packs a matrix of `fan_in x units`, whose inputs come in `runs` of equal length.
    pub fn new(matrix: &[i8], units: usize, runs: usize) -> Self {
        let run_len = matrix.len() / units / runs;
        let run_spans = run_len.div_ceil(SPAN_INPUTS);
        let panels = units.div_ceil(LANES);
        let mut spans = vec![[Line::ZEROS; SPAN]; panels * runs * run_spans];
        let mut totals = vec![0; panels * LANES];
        for (input, row) in matrix.chunks_exact(units).enumerate() {
            let run = input / run_len;
            let place = input % run_len;
            for (panel, row) in row.chunks(LANES).enumerate() {
                let span = &mut spans[(panel * runs + run) * run_spans + place / SPAN_INPUTS];
                let line = &mut span[place % SPAN_INPUTS / GROUP];
                for (unit, &weight) in row.iter().enumerate() {
                    line.set(unit, place % GROUP, weight);
                }
            }
            totals.iter_mut().zip(row).for_each(|(total, &weight)| *total += i32::from(weight));
        }
        Self { runs, groups: run_len.div_ceil(GROUP), spans, totals }
    }

    /// The total of each unit's weights.
    pub fn totals(&self) -> &[i32] {
        &self.totals
    }
}

/// Windows of bytes times a matrix of weights.
pub struct Product<'a> {
    /// Needs a span of slack at its end.
    pub inputs: &'a [u8],
    /// The runs of window `r` begin at `starts[r]`, and lie `run_stride` apart.
    pub starts: &'a [usize],
    pub run_stride: usize,
    pub weights: &'a Weights,
    /// A unit's output is its sum times its gain, plus its offset. Both fill whole panels.
    pub gains: &'a [f32],
    pub offsets: &'a [f32],
}

/// Where the outputs go: those of window `r` start at `starts[r]`.
pub enum Target<'a> {
    /// Outputs are rounded down, and held between 0 and 255.
    Bytes(&'a mut [u8]),
    /// Needs a vector of slack at its end, and `starts` in rising order.
    Floats { values: &'a mut [f32], floor: f32 },
}
