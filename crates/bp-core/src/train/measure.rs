//! The loss of each sample, and its gradient at the outputs.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::set::Rows;
use super::{Config, Objective};
use crate::kernels::math::softmax;
use crate::kernels::{at, first_lanes};
use crate::{Code, LogisticCrossEntropy, Loss, Model, Pass, Readout};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// Half the sum of the squared errors, times this.
    Squares(f32),
    Softmax,
    Logistic,
}

/// The loss function, and the error below which an output counts as right.
#[derive(Clone, Copy, Debug)]
pub(super) struct Criterion {
    pub form: Form,
    pub tolerance: f32,
}

impl Criterion {
    pub fn new(config: &Config, model: &Model) -> Self {
        let form = match model.readout() {
            Readout::Classes(code) if code.logits && code.code == Code::OneHot => Form::Softmax,
            Readout::Classes(code) if code.logits => Form::Logistic,
            _ if config.objective == Objective::SquaredError => Form::Squares(1.0),
            _ => Form::Squares(2.0 / model.network.output().size() as f32),
        };
        Self { form, tolerance: config.tolerance }
    }
}

/// Returns the weighted sum of the losses of the pass's outputs, and sets its deltas to `gain` times the gradient of that.
#[simd]
pub(super) fn measure<S: Simd>(
    simd: S,
    criterion: Criterion,
    rows: Rows,
    gain: f32,
    pass: &mut Pass,
) -> f32 {
    let Criterion { form, tolerance } = criterion;
    let width = rows.widths[1];
    let (outputs, deltas) = pass.outputs_and_deltas();
    let lanes = S::f32s::LEN;
    let zero = S::f32s::splat(simd, 0.0);
    let mut losses = zero;
    let mut loss = 0.0;
    // A row's last vector may spill into the next row of deltas, which is written later.
    if let Form::Squares(scale) = form {
        for (row, weight) in rows.weights.iter().enumerate() {
            for column in (0..width).step_by(lanes) {
                let place = row * width + column;
                let errors = at(simd, outputs, place) - at(simd, rows.targets, place);
                let errors = errors.abs().simd_lt(tolerance).select(zero, errors);
                let errors = first_lanes(simd, width - column).select(errors, zero);
                losses = (errors * *weight).mul_add(errors, losses);
                (errors * (weight * scale * gain)).store_slice(&mut deltas[place..place + lanes]);
            }
        }
        return 0.5 * scale * losses.reduce_sum();
    }
    for (row, weight) in rows.weights.iter().enumerate() {
        let outputs = &outputs[row * width..];
        let targets = &rows.targets[row * width..];
        let deltas = &mut deltas[row * width..];
        let gain = weight * gain;
        let row_loss = if form == Form::Logistic {
            let loss = LogisticCrossEntropy.evaluate(outputs, targets, &mut deltas[..width]);
            deltas[..width].iter_mut().for_each(|delta| *delta *= gain);
            loss
        } else {
            let (top, total) = softmax(simd, outputs, width, deltas);
            let mut masses = zero;
            let mut gaps = zero;
            for place in (0..width).step_by(lanes) {
                let real = first_lanes(simd, width - place);
                let targets = real.select(at(simd, targets, place), zero);
                masses += targets;
                gaps += real.select(targets * (at(simd, outputs, place) - top), zero);
            }
            let mass = masses.reduce_sum();
            for place in (0..width).step_by(lanes) {
                let errors = at(simd, deltas, place) * mass - at(simd, targets, place);
                (errors * gain).store_slice(&mut deltas[place..place + lanes]);
            }
            mass * total.ln() - gaps.reduce_sum()
        };
        if tolerance > 0.0
            && deltas[..width].iter().all(|delta| delta.abs() < tolerance * gain.abs())
        {
            deltas[..width].fill(0.0);
        } else {
            loss += weight * row_loss;
        }
    }
    loss
}
