//! Every kernel that this CPU runs, against a plain twin.

use super::*;
use crate::random::rand::Rng;
use crate::random::{Random, seeded};
use crate::simd::InstructionSet;

/// A layer's operands. Its windows overlap, as those of a convolution do.
struct Case {
    units: usize,
    runs: usize,
    run_len: usize,
    inputs: Vec<u8>,
    starts: Vec<usize>,
    matrix: Vec<i8>,
    gains: Vec<f32>,
    offsets: Vec<f32>,
}

const RUN_STRIDE: usize = 37;

impl Case {
    /// Sizes that fall on and off the edge of every tile, block, span and group.
    fn random(rng: &mut Random, is_extreme: bool) -> Self {
        let units = rng.random_range(1..=112usize);
        let runs = rng.random_range(1..=3);
        let run_len = rng.random_range(1..=50);
        let rows = rng.random_range(1..=60);
        let mut byte =
            || if is_extreme { 255 * u8::from(rng.random_bool(0.8)) } else { rng.random() };
        let length = 3 * rows + runs * RUN_STRIDE + run_len + SPAN_INPUTS;
        let inputs = Vec::from_iter((0..length).map(|_| byte()));
        // Eight weights of 16 are the most that a 16-bit sum may take.
        let mut weight = |unit: usize| match is_extreme {
            true => [16, -16][unit % 2],
            false => rng.random_range(-16..=16),
        };
        let matrix = Vec::from_iter((0..runs * run_len * units).map(|index| weight(index % units)));
        let mut floats = |range: f32| {
            Vec::from_iter(
                (0..units.next_multiple_of(LANES)).map(|_| rng.random_range(-range..range)),
            )
        };
        let starts = Vec::from_iter((0..rows).map(|row| 3 * row));
        let (gains, offsets) = (floats(0.02), floats(200.0));
        Self { units, runs, run_len, inputs, starts, matrix, gains, offsets }
    }

    fn plain_output(&self, start: usize, unit: usize) -> f32 {
        let product = |input: usize| {
            let byte =
                self.inputs[start + input / self.run_len * RUN_STRIDE + input % self.run_len];
            i32::from(byte) * i32::from(self.matrix[input * self.units + unit])
        };
        let sum: i32 = (0..self.runs * self.run_len).map(product).sum();
        sum as f32 * self.gains[unit] + self.offsets[unit]
    }

    fn multiply(&self, set: InstructionSet, mut target: Target) {
        let weights = &Weights::new(&self.matrix, self.units, self.runs);
        let Self { inputs, starts, gains, offsets, .. } = self;
        let product = Product { inputs, starts, run_stride: RUN_STRIDE, weights, gains, offsets };
        let output_starts = Vec::from_iter((0..starts.len()).map(|row| row * self.units));
        multiply(set, &product, &mut target, &output_starts);
    }
}

#[test]
fn every_kernel_gives_the_bits_of_its_plain_twin() {
    let mut rng = seeded(7);
    for number in 0..200 {
        let case = Case::random(&mut rng, number % 4 == 0);
        let mut expected = Vec::new();
        for &start in &case.starts {
            expected.extend((0..case.units).map(|unit| case.plain_output(start, unit)));
        }
        let expected_bytes = Vec::from_iter(expected.iter().map(|&output| output as u8));
        let count = expected.len();
        for set in InstructionSet::available() {
            let mut floats = vec![0.0; count + LANES];
            case.multiply(set, Target::Floats { values: &mut floats, floor: f32::MIN });
            assert_eq!(floats[..count], expected, "{}, case {number}", set.name());
            let mut bytes = vec![0; count + LANES];
            case.multiply(set, Target::Bytes(&mut bytes));
            assert_eq!(bytes[..count], expected_bytes, "{}, case {number}", set.name());
        }
    }
}
