//! The forward and backward passes.

mod batch;
mod buffers;
pub(crate) mod single;

use fearless_simd::dispatch;
use ndarray::{Array2, ArrayView2};

use self::batch::{Backward, forward, to_layer_inputs, to_parameters};
pub use self::buffers::Pass;
use self::single::Sink;
use crate::error::expect_size;
use crate::{Error, Network};

/// Input values that [`Network::predict`] sends through the net at a time, to stay in cache.
const PREDICT_VALUES: usize = 1 << 11;

impl Network {
    /// The outputs for each row of `inputs`.
    pub fn predict(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        let mut pass = Pass::default();
        let outputs =
            map_blocks(inputs, self.input().size(), self.output().size(), |block, outputs| {
                outputs.extend_from_slice(self.forward(block, &mut pass)?);
                Ok(())
            })?;
        Ok(Array2::from_shape_vec((inputs.nrows(), self.output().size()), outputs)
            .expect("a row of outputs a row of inputs"))
    }

    /// The outputs for one or more samples, laid end to end in `inputs`.
    pub fn forward<'p>(&self, inputs: &[f32], pass: &'p mut Pass) -> Result<&'p [f32], Error> {
        self.run(inputs, false, pass)
    }

    /// [`Self::forward`] that prepares [`Self::backward`]. Batch norm uses this batch's moments.
    pub fn forward_training<'p>(
        &self,
        inputs: &[f32],
        pass: &'p mut Pass,
    ) -> Result<&'p [f32], Error> {
        self.run(inputs, true, pass)
    }

    /// Adds the parameters' gradient to `gradient`, given the loss's gradient at the outputs.
    ///
    /// `inputs` and `pass` are those of the last [`Self::forward_training`].
    pub fn backward(
        &self,
        inputs: &[f32],
        output_gradient: &[f32],
        pass: &mut Pass,
        gradient: &mut [f32],
    ) -> Result<(), Error> {
        self.run_backward(inputs, output_gradient, false, pass, gradient)
    }

    /// [`Self::backward`] that also returns the gradient at the inputs, for joining nets.
    pub fn backward_to_inputs<'p>(
        &self,
        inputs: &[f32],
        output_gradient: &[f32],
        pass: &'p mut Pass,
        gradient: &mut [f32],
    ) -> Result<&'p [f32], Error> {
        self.run_backward(inputs, output_gradient, true, pass, gradient)?;
        Ok(&pass.deltas)
    }

    /// Moves the running moments of batch norm by the share `rate` towards those of a training pass.
    pub fn track_moments(&mut self, pass: &Pass, rate: f32) {
        for (running, record) in self.moments.iter_mut().zip(&pass.records) {
            for (running, seen) in running.iter_mut().zip(&record.moments) {
                running.mean += rate * (seen.mean - running.mean);
                running.variance += rate * (seen.variance - running.variance);
            }
        }
    }

    #[inline]
    fn run<'p>(
        &self,
        inputs: &[f32],
        training: bool,
        pass: &'p mut Pass,
    ) -> Result<&'p [f32], Error> {
        if inputs.len() == self.input().size() && self.is_dense() {
            dispatch!(pass.level, simd => single::forward(simd, self, inputs, pass));
        } else {
            self.run_batch(inputs, training, pass)?;
        }
        if training {
            pass.trained.extend_from_slice(&self.stages);
        }
        Ok(pass.outputs())
    }

    fn run_batch(&self, inputs: &[f32], training: bool, pass: &mut Pass) -> Result<(), Error> {
        let samples = (inputs.len() / self.input().size()).max(1);
        expect_size("input values", samples * self.input().size(), inputs.len())?;
        pass.fit(self.stages.len());
        let mut inputs = inputs;
        for ((stage, running), record) in
            self.stages.iter().zip(&self.moments).zip(&mut pass.records)
        {
            record.place(stage, samples);
            let running = (!training).then_some(&running[..]);
            dispatch!(pass.level, simd => forward(simd, stage, &self.parameters, running, inputs, record, &mut pass.shared));
            inputs = &record.outputs;
        }
        Ok(())
    }

    fn run_backward(
        &self,
        inputs: &[f32],
        output_gradient: &[f32],
        to_inputs: bool,
        pass: &mut Pass,
        gradient: &mut [f32],
    ) -> Result<(), Error> {
        let samples = pass.outputs().len() / self.output().size();
        if pass.trained != self.stages || inputs.len() != samples * self.input().size() {
            return Err(Error::NoForwardPass);
        }
        expect_size("output gradient values", pass.outputs().len(), output_gradient.len())?;
        expect_size("gradient values", self.parameters.len(), gradient.len())?;
        pass.deltas.set(output_gradient);
        self.propagate(inputs, to_inputs, pass, gradient);
        Ok(())
    }

    /// The backward pass from the deltas in `pass`, with no checks.
    pub(crate) fn propagate(
        &self,
        inputs: &[f32],
        to_inputs: bool,
        pass: &mut Pass,
        gradient: &mut [f32],
    ) {
        if inputs.len() == self.input().size() && self.is_dense() {
            let sink = Sink::Gradient { parameters: &self.parameters, gradient };
            return dispatch!(pass.level, simd => single::backward(simd, &self.stages, inputs, to_inputs, pass, sink));
        }
        let Pass { level, records, deltas, shared, .. } = pass;
        for (index, (stage, record)) in self.stages.iter().zip(&*records).enumerate().rev() {
            let inputs = if index == 0 { inputs } else { &records[index - 1].outputs };
            let layer = Backward { stage, record, parameters: &self.parameters };
            dispatch!(*level, simd => to_parameters(simd, layer, inputs, deltas, gradient, shared));
            if index > 0 || to_inputs {
                dispatch!(*level, simd => to_layer_inputs(simd, layer, inputs.len(), deltas, shared));
                std::mem::swap(deltas, &mut shared.input_deltas);
            }
        }
    }
}

/// Hands `map` a few rows of `width` inputs at a time, and collects its `columns` results for each.
pub(crate) fn map_blocks<T>(
    inputs: ArrayView2<f32>,
    width: usize,
    columns: usize,
    mut map: impl FnMut(&[f32], &mut Vec<T>) -> Result<(), Error>,
) -> Result<Vec<T>, Error> {
    expect_size("input columns", width, inputs.ncols())?;
    let mut results = Vec::with_capacity(inputs.nrows() * columns);
    for block in
        inputs.axis_chunks_iter(ndarray::Axis(0), (PREDICT_VALUES / width / 48).clamp(1, 4) * 48)
    {
        map(block.as_standard_layout().as_slice().unwrap_or_default(), &mut results)?;
    }
    Ok(results)
}
