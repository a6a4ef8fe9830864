use fearless_simd::{Level, dispatch};

use super::kernel::{Product, SPAN_INPUTS, Target, multiply, to_bytes};
use super::{ByteStage, Quantised};
use crate::error::expect_size;
use crate::kernels::buffer::Buffer;
use crate::simd::InstructionSet;
use crate::{Activation, Error, Shape, Window};

/// Reusable buffers for running a [`Quantised`] net. Keep one per thread and reuse it.
#[derive(Clone, Debug)]
pub struct QuantisedPass {
    instructions: InstructionSet,
    /// A layer's padded inputs, and the next layer's.
    bytes: [Vec<u8>; 2],
    window_starts: Vec<usize>,
    output_starts: Vec<usize>,
    outputs: Buffer,
}

impl Default for QuantisedPass {
    fn default() -> Self {
        Self::with_instructions(InstructionSet::current())
    }
}

impl QuantisedPass {
    /// Reusable buffers that run nets at a vector level, without any extension of it.
    pub fn at_level(level: Level) -> Self {
        Self::with_instructions(InstructionSet::plain("", level))
    }

    /// Reusable buffers that run nets on the given vector instructions.
    pub fn with_instructions(instructions: InstructionSet) -> Self {
        Self {
            instructions,
            bytes: Default::default(),
            window_starts: Vec::new(),
            output_starts: Vec::new(),
            outputs: Buffer::default(),
        }
    }
}

/// The layout of a batch of feature maps, each surrounded by a layer's padding.
#[derive(Clone, Copy)]
struct Maps {
    samples: usize,
    shape: Shape,
    window: Window,
}

impl Maps {
    fn padded(self) -> Shape {
        self.window.padded(self.shape)
    }

    /// Fills `bytes` with padding. A run's last span may reach a little past the end.
    fn clear(self, bytes: &mut Vec<u8>, zero: u8) {
        bytes.clear();
        bytes.resize(self.samples * self.padded().size() + SPAN_INPUTS, zero);
    }

    /// Fills `starts` with the byte offsets of a grid of `places.height x places.width` positions in each
    /// map. The grid begins at `corner` and steps by `stride`, both `[down, across]`.
    fn list(self, starts: &mut Vec<usize>, places: Shape, corner: [usize; 2], stride: [usize; 2]) {
        let Shape { width, channels, .. } = self.padded();
        starts.resize(self.samples * places.height * places.width, 0);
        let (down, across) = (stride[0] * width * channels, stride[1] * channels);
        for (sample, map) in starts.chunks_exact_mut(places.height * places.width).enumerate() {
            let mut start =
                sample * self.padded().size() + (corner[0] * width + corner[1]) * channels;
            let (first, rest) = map.split_at_mut(places.width);
            for slot in &mut *first {
                *slot = start;
                start += across;
            }
            for (y, line) in (1..).zip(rest.chunks_exact_mut(places.width)) {
                line.iter_mut().zip(&*first).for_each(|(slot, above)| *slot = above + y * down);
            }
        }
    }
}

impl Quantised {
    /// The outputs for one or more samples, laid end to end in `inputs`.
    pub fn forward<'p>(
        &self,
        inputs: &[f32],
        pass: &'p mut QuantisedPass,
    ) -> Result<&'p [f32], Error> {
        let shape = self.input();
        let samples = (inputs.len() / shape.size()).max(1);
        expect_size("input values", samples * shape.size(), inputs.len())?;
        let level = pass.instructions.level();
        let offset = f32::from(self.stored.input_zero) + 0.5;
        let mut lines = inputs.chunks_exact(shape.width * shape.channels);
        self.run(samples, shape, pass, |bytes| {
            let line = lines.next().unwrap_or_default();
            dispatch!(level, simd => to_bytes(simd, line, &self.input_gains, offset, bytes));
        })
    }

    /// The outputs for one picture of any height and width, for a net with no dense layer.
    ///
    /// `fill_row` is handed each row in turn, full of the byte that stands for 0, and writes its bytes.
    pub fn forward_bytes<'p>(
        &self,
        [height, width]: [usize; 2],
        pass: &'p mut QuantisedPass,
        fill_row: impl FnMut(&mut [u8]),
    ) -> Result<&'p [f32], Error> {
        self.run(1, Shape::new(height, width, self.input().channels), pass, fill_row)
    }

    fn run<'p>(
        &self,
        samples: usize,
        shape: Shape,
        pass: &'p mut QuantisedPass,
        mut fill_row: impl FnMut(&mut [u8]),
    ) -> Result<&'p [f32], Error> {
        let maps = Maps { samples, shape, window: self.stages[0].stage.window };
        self.stages[0].stage.output_for(shape)?;
        maps.clear(&mut pass.bytes[0], self.stored.input_zero);
        maps.list(
            &mut pass.output_starts,
            Shape { width: 1, ..shape },
            maps.window.padding,
            [1, 1],
        );
        for &start in &pass.output_starts {
            fill_row(&mut pass.bytes[0][start..][..shape.width * shape.channels]);
        }
        self.run_layers(maps, pass)
    }

    fn run_layers<'p>(
        &self,
        mut maps: Maps,
        pass: &'p mut QuantisedPass,
    ) -> Result<&'p [f32], Error> {
        let QuantisedPass { instructions, bytes, window_starts, output_starts, outputs } = pass;
        for (index, ByteStage { stage, weights, gains, offsets }) in self.stages.iter().enumerate()
        {
            let shape = stage.output_for(maps.shape)?;
            let next = self.stages.get(index + 1);
            let next_maps = Maps {
                shape,
                window: next.map_or(Window::whole(shape), |next| next.stage.window),
                ..maps
            };
            maps.list(window_starts, shape, [0, 0], stage.window.stride);
            next_maps.list(output_starts, shape, next_maps.window.padding, [1, 1]);
            let [inputs, next_inputs] = &mut *bytes;
            let mut target = if next.is_some() {
                next_maps.clear(next_inputs, 0);
                Target::Bytes(next_inputs)
            } else {
                outputs.resize(maps.samples * shape.size());
                let floor = if stage.layer.activation == Activation::Relu { 0.0 } else { f32::MIN };
                Target::Floats { values: outputs.with_slack_mut(), floor }
            };
            let product = Product {
                inputs,
                starts: window_starts,
                run_stride: maps.padded().width * maps.shape.channels,
                weights,
                gains,
                offsets,
            };
            multiply(*instructions, &product, &mut target, output_starts);
            bytes.swap(0, 1);
            maps = next_maps;
        }
        Ok(outputs)
    }
}
