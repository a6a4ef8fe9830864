//! The passes of a batch through one layer of any kind.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::kernels::buffer::{Buffer, whole_vectors};
use crate::kernels::{Output, Rows, add_columns, add_outer_products, product, transpose};
use crate::network::Stage;
use crate::network::activation::{activate, apply_derivative};
use crate::network::batch_norm::{self, Affine, Moments};

/// Temporary buffers that all layers share.
#[derive(Clone, Debug, Default)]
pub(super) struct Shared {
    pub input_deltas: Buffer,
    padded_deltas: Buffer,
    transposed: Buffer,
    zeros: Buffer,
    norm: [batch_norm::Scratch; 2],
}

/// What one layer keeps from the forward pass for the backward pass.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    padded: Buffer,
    /// The stage and the batch size that the cached starts belong to.
    placed: Option<(Stage, usize)>,
    window_starts: Vec<usize>,
    output_starts: Vec<usize>,
    /// The sums before batch norm.
    sums: Buffer,
    pub moments: Vec<Moments>,
    pub outputs: Buffer,
}

impl Record {
    /// Computes the offset of each window and each output, unless they are cached.
    pub fn place(&mut self, stage: &Stage, samples: usize) {
        let Stage { window, input, output, .. } = *stage;
        self.outputs.resize(samples * output.size());
        if self.placed.replace((*stage, samples)) == self.placed {
            return;
        }
        let padded = window.padded(input);
        let (down, across) =
            (window.stride[0] * padded.width * padded.channels, window.stride[1] * padded.channels);
        self.window_starts.clear();
        for sample in 0..samples {
            for y in 0..output.height {
                self.window_starts.extend(
                    (0..output.width).map(|x| sample * padded.size() + y * down + x * across),
                );
            }
        }
        self.output_starts.clear();
        self.output_starts.extend((0..self.window_starts.len()).map(|row| row * output.channels));
    }
}

/// Where each line of `samples` inputs starts once they are padded.
fn padded_lines(stage: &Stage, samples: usize) -> impl Iterator<Item = usize> {
    let input = stage.input;
    let padded = stage.window.padded(input);
    let [top, left] = stage.window.padding;
    (0..samples).flat_map(move |sample| {
        (0..input.height).map(move |y| {
            sample * padded.size() + ((y + top) * padded.width + left) * input.channels
        })
    })
}

/// A layer's windows, as the rows of a matrix.
fn windows<'a>(
    stage: &Stage,
    starts: &'a [usize],
    inputs: &'a [f32],
    padded: &'a [f32],
) -> Rows<'a> {
    let [height, width] = stage.window.size;
    let input = stage.input;
    let run_stride = stage.window.padded(input).width * input.channels;
    let values = if stage.window.padding == [0, 0] { inputs } else { padded };
    let runs = if width * input.channels == run_stride { 1 } else { height };
    Rows { values, starts, runs, run_len: stage.fan_in / runs, run_stride }
}

/// `running` holds the moments for batch norm; without them the batch's own are used.
#[simd]
pub(super) fn forward<S: Simd>(
    simd: S,
    stage: &Stage,
    parameters: &[f32],
    running: Option<&[Moments]>,
    inputs: &[f32],
    record: &mut Record,
    shared: &mut Shared,
) {
    let input = stage.input;
    let units = stage.layer.units;
    if stage.window.padding != [0, 0] {
        let samples = inputs.len() / input.size();
        record.padded.resize(samples * stage.window.padded(input).size());
        let mut done = 0;
        for (line, start) in
            inputs.chunks_exact(input.width * input.channels).zip(padded_lines(stage, samples))
        {
            record.padded[done..start].fill(0.0);
            done = start + line.len();
            record.padded[start..done].copy_from_slice(line);
        }
        record.padded[done..].fill(0.0);
    }
    let rows = windows(stage, &record.window_starts, inputs, &record.padded);
    let weights = &parameters[stage.weights()];
    let biases = &parameters[stage.biases()];
    let (sums, bias) = if stage.layer.batch_norm {
        record.sums.resize(record.outputs.len());
        shared.zeros.resize(biases.len());
        (&mut record.sums, &*shared.zeros)
    } else {
        (&mut record.outputs, biases)
    };
    let mut output = Output {
        values: sums.with_slack_mut(),
        starts: &record.output_starts,
        columns: units,
        bias: Some(bias),
    };
    product(simd, rows, weights, &mut output);
    if stage.layer.batch_norm {
        let scratch = &mut shared.norm[0];
        record.moments.clear();
        if let Some(running) = running {
            record.moments.extend_from_slice(running);
        } else {
            record.moments.resize(units, Moments::STANDARD);
            batch_norm::measure(simd, &record.sums, &mut record.moments, scratch);
        }
        let affine = Affine { scales: &parameters[stage.scales()], shifts: biases };
        batch_norm::normalise(
            simd,
            &record.sums,
            &record.moments,
            affine,
            &mut record.outputs,
            scratch,
        );
    }
    activate(simd, stage.layer.activation, &mut record.outputs);
}

/// What the backward pass reads of one layer.
#[derive(Clone, Copy)]
pub(super) struct Backward<'a> {
    pub stage: &'a Stage,
    pub record: &'a Record,
    pub parameters: &'a [f32],
}

/// Adds to `gradient`, and leaves `deltas` as the gradient at the weighted sums.
#[simd]
pub(super) fn to_parameters<S: Simd>(
    simd: S,
    layer: Backward,
    inputs: &[f32],
    deltas: &mut Buffer,
    gradient: &mut [f32],
    shared: &mut Shared,
) {
    let Backward { stage, record, parameters } = layer;
    let units = stage.layer.units;
    apply_derivative(simd, stage.layer.activation, &record.outputs, deltas);
    let (biases, scales) =
        gradient[stage.biases().start..stage.scales().end].split_at_mut(stage.stride());
    if stage.layer.batch_norm {
        let affine = Affine { scales, shifts: biases };
        batch_norm::backward(
            simd,
            &record.sums,
            &record.moments,
            &parameters[stage.scales()],
            deltas,
            affine,
            &mut shared.norm,
        );
    } else {
        add_columns(simd, deltas, units, biases);
    }
    let rows = windows(stage, &record.window_starts, inputs, &record.padded);
    add_outer_products(simd, rows, deltas.with_slack(), units, &mut gradient[stage.weights()]);
}

/// Leaves the gradient at the layer's `len` inputs in `shared.input_deltas`.
#[simd]
pub(super) fn to_layer_inputs<S: Simd>(
    simd: S,
    layer: Backward,
    len: usize,
    deltas: &Buffer,
    shared: &mut Shared,
) {
    let Backward { stage, record, parameters } = layer;
    let input = stage.input;
    let units = stage.layer.units;
    let samples = len / input.size();
    let Rows { runs, run_len, run_stride, .. } = windows(stage, &[], &[], &[]);
    let rows = Rows {
        values: deltas,
        starts: &record.output_starts,
        runs: 1,
        run_len: units,
        run_stride: 0,
    };
    let padded = &mut shared.padded_deltas;
    padded.resize(samples * stage.window.padded(input).size());
    // A dense layer writes each place once, so it starts from a bias of zeros and need not clear them.
    let bias = if stage.layer.window.is_none() {
        shared.zeros.resize(whole_vectors(run_len));
        Some(&*shared.zeros)
    } else {
        padded.fill(0.0);
        None
    };
    let run_weights = parameters[stage.weights()].chunks_exact(run_len * stage.stride());
    for (run, weights) in run_weights.enumerate().take(runs) {
        transpose(simd, weights, run_len, units, &mut shared.transposed);
        // Windows overlap, so each adds its gradient to the inputs that it covers.
        let values = &mut padded.with_slack_mut()[run * run_stride..];
        let mut output = Output { values, starts: &record.window_starts, columns: run_len, bias };
        product(simd, rows, &shared.transposed, &mut output);
    }
    if stage.window.padding == [0, 0] {
        return std::mem::swap(padded, &mut shared.input_deltas);
    }
    shared.input_deltas.resize(len);
    for (line, start) in shared
        .input_deltas
        .chunks_exact_mut(input.width * input.channels)
        .zip(padded_lines(stage, samples))
    {
        line.copy_from_slice(&padded[start..start + line.len()]);
    }
}
