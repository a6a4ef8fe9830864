//! What a net is: layers, their activations and their parameters.

pub(crate) mod activation;
pub(crate) mod batch_norm;
mod layer;
mod stored;

use std::ops::Range;

use ndarray::{Array1, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, s};
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;

pub use self::activation::Activation;
use self::batch_norm::Moments;
pub use self::layer::{Layer, Shape, Window};
use crate::Error;
use crate::error::expect_size;
use crate::kernels::buffer::{Buffer, whole_vectors};
use crate::random::{Random, seeded};

/// The most values in a net's parameters, and in one sample at any layer.
pub(crate) const MAX_VALUES: usize = 1 << 26;

/// A chain of layers over one flat vector of parameters.
///
/// A net is not changed by running it: the buffers are in a [`Pass`](crate::Pass).
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub(crate) stages: Vec<Stage>,
    pub(crate) parameters: Buffer,
    /// For each layer, the running moments of its batch norm, if any.
    pub(crate) moments: Vec<Vec<Moments>>,
}

/// A layer with its shapes and its position in the parameter vector.
///
/// Its parameters are `fan_in` rows of weights, a row of biases, and under batch norm a row of scales.
/// The biases then serve as batch norm's shifts. Each row has `units` values, padded to whole vectors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stage {
    pub layer: Layer,
    pub window: Window,
    pub input: Shape,
    pub output: Shape,
    pub fan_in: usize,
    start: usize,
}

impl Stage {
    pub fn stride(&self) -> usize {
        whole_vectors(self.layer.units)
    }

    fn rows(&self, rows: Range<usize>) -> Range<usize> {
        self.start + rows.start * self.stride()..self.start + rows.end * self.stride()
    }

    pub fn weights(&self) -> Range<usize> {
        self.rows(0..self.fan_in)
    }

    pub fn biases(&self) -> Range<usize> {
        self.rows(self.fan_in..self.fan_in + 1)
    }

    pub fn scales(&self) -> Range<usize> {
        self.rows(self.fan_in + 1..self.fan_in + 1 + usize::from(self.layer.batch_norm))
    }

    /// The indices in the parameter vector that are not padding.
    pub fn unpadded_rows(self) -> impl Iterator<Item = Range<usize>> {
        let rows = (self.start..self.scales().end).step_by(self.stride());
        rows.map(move |row| row..row + self.layer.units)
    }

    pub fn count(&self) -> usize {
        (self.fan_in + 1 + usize::from(self.layer.batch_norm)) * self.layer.units
    }

    /// The shape of the output for an input of another height and width.
    pub fn output_for(&self, input: Shape) -> Result<Shape, Error> {
        if input == self.input {
            return Ok(self.output);
        }
        let output = self.layer.window.and_then(|window| window.output(input, self.layer.units));
        output.ok_or_else(|| {
            Error::Architecture(format!(
                "a layer cannot take {} x {} inputs",
                input.height, input.width
            ))
        })
    }

    /// Lays `layers` out one after another.
    pub fn chain(mut input: Shape, layers: &[Layer]) -> Result<Vec<Self>, Error> {
        if layers.is_empty() || input.size() == 0 {
            return Err(Error::Architecture("it needs at least one input and one layer".into()));
        }
        let mut start = 0;
        let place = |(index, &layer): (usize, &Layer)| {
            let fault = |cause: &str| Error::Architecture(format!("layer {} {cause}", index + 1));
            let window = layer.window.unwrap_or(Window::whole(input));
            let output = window
                .output(input, layer.units)
                .ok_or_else(|| fault("has a window that does not fit its input"))?;
            if layer.units == 0 {
                return Err(fault("has no units"));
            }
            let fan_in = Shape::new(window.size[0], window.size[1], input.channels).size();
            let stage = Self { layer, window, input, output, fan_in, start };
            let counts = [fan_in, input.size(), output.size(), window.stride[0], window.stride[1]];
            if counts.into_iter().any(|count| count > MAX_VALUES)
                || window.padded(input).size() > MAX_VALUES
                || fan_in.saturating_mul(stage.stride()) > MAX_VALUES.saturating_sub(start)
            {
                return Err(fault(&format!("takes the net past its limit of {MAX_VALUES} values")));
            }
            input = output;
            start = stage.scales().end;
            Ok(stage)
        };
        layers.iter().enumerate().map(place).collect()
    }
}

impl Network {
    /// A net with random weights, scaled to each layer's number of inputs.
    pub fn new(input: impl Into<Shape>, layers: &[Layer], seed: u64) -> Result<Self, Error> {
        let mut network = Self::zeroed(Stage::chain(input.into(), layers)?);
        network.initialise(&mut seeded(seed));
        Ok(network)
    }

    /// A dense net. `sizes` counts the inputs, each hidden layer's units, and the outputs.
    pub fn dense(
        sizes: &[usize],
        hidden: Activation,
        output: Activation,
        seed: u64,
    ) -> Result<Self, Error> {
        let activation = |index| if index + 1 == sizes.len() { output } else { hidden };
        let layers: Vec<_> =
            (1..sizes.len()).map(|index| Layer::dense(sizes[index], activation(index))).collect();
        Self::new(sizes.first().copied().unwrap_or(0), &layers, seed)
    }

    pub(crate) fn zeroed(stages: Vec<Stage>) -> Self {
        let len = stages.last().map_or(0, |last| last.scales().end);
        let normalised = |layer: Layer| if layer.batch_norm { layer.units } else { 0 };
        let moments =
            stages.iter().map(|stage| vec![Moments::STANDARD; normalised(stage.layer)]).collect();
        Self { stages, parameters: Buffer::zeros(len), moments }
    }

    /// Draws new weights: normal, of variance 2 / inputs for ReLU units and 1 / inputs otherwise.
    pub fn initialise(&mut self, rng: &mut Random) {
        self.parameters.fill(0.0);
        for index in 0..self.stages.len() {
            let stage = self.stages[index];
            let gain = if stage.layer.activation == Activation::Relu { 2.0 } else { 1.0 };
            let mut weights = self.weights_mut(index);
            weights.assign(&ndarray::Array2::<f32>::random_using(
                (stage.fan_in, stage.layer.units),
                StandardNormal,
                rng,
            ));
            weights *= (gain / stage.fan_in as f32).sqrt();
            self.parameters[stage.scales()]
                .iter_mut()
                .take(stage.layer.units)
                .for_each(|scale| *scale = 1.0);
            self.moments[index].fill(Moments::STANDARD);
        }
    }

    /// The layers, from input to output.
    pub fn layers(&self) -> impl ExactSizeIterator<Item = Layer> + DoubleEndedIterator + '_ {
        self.stages.iter().map(|stage| stage.layer)
    }

    /// The shape of one input sample.
    pub fn input(&self) -> Shape {
        self.stages[0].input
    }

    /// The shape of one sample's output.
    pub fn output(&self) -> Shape {
        self.stages[self.stages.len() - 1].output
    }

    /// Whether every layer is dense and free of batch norm.
    #[inline]
    pub(crate) fn is_dense(&self) -> bool {
        self.stages.iter().all(|stage| stage.layer.window.is_none() && !stage.layer.batch_norm)
    }

    /// Multiply-adds in one sample's forward pass.
    pub fn multiply_adds(&self) -> usize {
        self.stages.iter().map(|stage| stage.fan_in * stage.output.size()).sum()
    }

    /// The flat vector that optimisers work on; a gradient has the same layout.
    ///
    /// Rows are padded with zeros to whole vectors. The gradient there is zero, so they stay zero.
    pub fn parameters(&self) -> &[f32] {
        &self.parameters
    }

    /// The flat vector, whose padding must stay zero. See [`Self::parameter_places`].
    pub fn parameters_mut(&mut self) -> &mut [f32] {
        &mut self.parameters
    }

    /// The indices in [`Self::parameters`] that are not padding, in rising order.
    pub fn parameter_places(&self) -> impl Iterator<Item = usize> + use<> {
        self.stages.clone().into_iter().flat_map(Stage::unpadded_rows).flatten()
    }

    /// The number of weights, biases and batch-norm scales.
    pub fn parameter_count(&self) -> usize {
        self.stages.iter().map(Stage::count).sum()
    }

    /// Every weight, bias and batch-norm scale, without the padding.
    pub fn packed_parameters(&self) -> Array1<f32> {
        self.pack(&self.parameters).into()
    }

    /// `values`, laid out as [`Self::parameters`], without the padding.
    pub(crate) fn pack(&self, values: &[f32]) -> Vec<f32> {
        let mut packed = Vec::with_capacity(self.parameter_count());
        let rows = self.stages.iter().flat_map(|stage| stage.unpadded_rows());
        rows.for_each(|row| packed.extend_from_slice(&values[row]));
        packed
    }

    /// Sets every parameter, in the order of [`Self::packed_parameters`].
    pub fn set_packed_parameters(&mut self, values: &[f32]) -> Result<(), Error> {
        expect_size("parameters", self.parameter_count(), values.len())?;
        let mut done = 0;
        for row in self.stages.iter().flat_map(|stage| stage.unpadded_rows()) {
            let len = row.len();
            self.parameters[row].copy_from_slice(&values[done..done + len]);
            done += len;
        }
        Ok(())
    }

    /// Where [`Self::parameters`] holds weights, as against biases and scales.
    pub fn weight_ranges(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.stages.iter().map(Stage::weights)
    }

    /// A layer's weights: a row for each input, and a column for each unit. Panics if there is no such layer.
    pub fn weights(&self, layer: usize) -> ArrayView2<'_, f32> {
        let stage = self.stages[layer];
        let padded = ArrayView2::from_shape(
            (stage.fan_in, stage.stride()),
            &self.parameters[stage.weights()],
        );
        padded.expect("the range holds whole rows").slice_move(s![.., ..stage.layer.units])
    }

    /// [`Self::weights`], to change.
    pub fn weights_mut(&mut self, layer: usize) -> ArrayViewMut2<'_, f32> {
        let stage = self.stages[layer];
        let padded = ArrayViewMut2::from_shape(
            (stage.fan_in, stage.stride()),
            &mut self.parameters[stage.weights()],
        );
        padded.expect("the range holds whole rows").slice_move(s![.., ..stage.layer.units])
    }

    /// A layer's biases, which under batch norm are its shifts. Panics if there is no such layer.
    pub fn biases(&self, layer: usize) -> ArrayView1<'_, f32> {
        let stage = self.stages[layer];
        self.parameters[stage.biases()][..stage.layer.units].into()
    }

    /// [`Self::biases`], to change.
    pub fn biases_mut(&mut self, layer: usize) -> ArrayViewMut1<'_, f32> {
        let stage = self.stages[layer];
        (&mut self.parameters[stage.biases()][..stage.layer.units]).into()
    }

    /// The same function with batch norm folded into the weights, which is faster to run.
    pub fn folded(&self) -> Self {
        let layers: Vec<_> =
            self.layers().map(|layer| Layer { batch_norm: false, ..layer }).collect();
        let mut folded =
            Self::zeroed(Stage::chain(self.input(), &layers).expect("a valid net stays valid"));
        for (index, stage) in self.stages.iter().enumerate() {
            folded.weights_mut(index).assign(&self.weights(index));
            folded.biases_mut(index).assign(&self.biases(index));
            for (unit, moments) in self.moments[index].iter().enumerate() {
                let gain = self.parameters[stage.scales()][unit] * moments.inverse_deviation();
                folded.weights_mut(index).column_mut(unit).mapv_inplace(|weight| weight * gain);
                folded.biases_mut(index)[unit] -= moments.mean * gain;
            }
        }
        folded
    }
}
