//! The passes of one sample through dense layers, which need none of a batch's book-keeping.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::buffers::Pass;
use crate::Network;
use crate::kernels::single::{add_outer_product, row_dots, weighted_sums};
use crate::kernels::{at, first_lanes};
use crate::network::Stage;
use crate::network::activation::{activate, apply_derivative};

/// Where the backward pass adds the gradient.
pub(crate) enum Sink<'a> {
    Gradient {
        parameters: &'a [f32],
        gradient: &'a mut [f32],
    },
    /// To the parameters themselves: a step of descent, if the deltas were scaled by minus the rate.
    Parameters(&'a mut [f32]),
}

/// Leaves the outputs in `pass`.
#[simd]
pub(crate) fn forward<S: Simd>(simd: S, network: &Network, inputs: &[f32], pass: &mut Pass) {
    pass.fit(network.stages.len());
    let mut inputs = inputs;
    for (stage, record) in network.stages.iter().zip(&mut pass.records) {
        record.outputs.resize(stage.layer.units);
        weighted_sums(
            simd,
            inputs,
            &network.parameters[stage.weights().start..],
            &mut record.outputs,
        );
        activate(simd, stage.layer.activation, &mut record.outputs);
        inputs = &record.outputs;
    }
}

/// Takes the pass's deltas back from the outputs, and with `to_inputs` all the way to the inputs.
#[simd]
pub(crate) fn backward<S: Simd>(
    simd: S,
    stages: &[Stage],
    inputs: &[f32],
    to_inputs: bool,
    pass: &mut Pass,
    mut sink: Sink,
) {
    let mut deltas = &mut pass.deltas;
    let mut next = &mut pass.shared.input_deltas;
    let mut swapped = false;
    for (index, (stage, record)) in stages.iter().zip(&pass.records).enumerate().rev() {
        apply_derivative(simd, stage.layer.activation, &record.outputs, deltas);
        let units = stage.layer.units;
        let lanes = S::f32s::LEN;
        // The kernels read whole vectors, so the lanes past the last delta must be zero.
        let last = units / lanes * lanes;
        let slack = deltas.with_slack_mut();
        let tail = first_lanes(simd, units - last)
            .select(at(simd, slack, last), S::f32s::splat(simd, 0.0));
        tail.store_slice(&mut slack[last..last + lanes]);

        let start = stage.weights().start;
        let onwards = index > 0 || to_inputs;
        if onwards {
            let parameters = match &sink {
                Sink::Gradient { parameters, .. } => parameters,
                Sink::Parameters(parameters) => &**parameters,
            };
            next.resize(stage.fan_in);
            row_dots(simd, &parameters[start..], deltas, next);
        }
        let (Sink::Gradient { gradient: target, .. } | Sink::Parameters(target)) = &mut sink;
        let inputs = if index == 0 { inputs } else { &pass.records[index - 1].outputs };
        add_outer_product(simd, inputs, deltas, &mut target[start..]);
        if onwards {
            (deltas, next) = (next, deltas);
            swapped = !swapped;
        }
    }
    if swapped && to_inputs {
        std::mem::swap(deltas, next);
    }
}
