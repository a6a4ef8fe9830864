//! Post-training quantisation of ReLU nets to 8 bits, for inference several times faster than in floats.
//!
//! # The scheme
//!
//! A layer's inputs are `u8`, `height x width x channels`. Each channel has its own step (its scale),
//! so that `input = (byte - zero) * step`. After a ReLU, `zero` is 0 and the step maps the largest
//! value seen in calibration to 255. Signed inputs of the first layer use a `zero` of 128.
//!
//! Weights are `i8`, `fan_in x units`. Each is multiplied by the step of its input channel and divided
//! by a step for its unit, so a unit's integer sum needs only one factor:
//! `output = sum(byte * weight) * sum_step + bias`. Batch norm is folded in first, and the bias absorbs
//! the zero point and the mean rounding error. Hidden layers convert their outputs straight to the next
//! layer's bytes, and the last gives floats.
//!
//! # Why no sum overflows
//!
//! VNNI and `sdot` add four byte products straight into 32 bits. Other CPUs are fast only with
//! 16-bit sums, and with full-range weights just two products could overflow those (2 * 255 * 127).
//! So the weights are limited instead. The kernel splits each 16 consecutive inputs between two 16-bit
//! accumulators of 8 products each, and then widens both. Among those 8 weights, the positive ones may
//! add up to at most 128, and the negative ones to at least -128. Bytes are 0 to 255, so every partial
//! sum lies within ±255 * 128 = ±32,640, which fits an `i16`. On ARM the bytes are shifted to -128
//! to 127, which gives the same bound.
//!
//! Each unit's step is chosen so that its worst such total is 124 before rounding, which can add 0.5
//! to each of the 8 weights. Loading checks the bound again, since a file can hold anything. With at
//! most 2¹⁶ inputs a unit, the 32-bit sum stays below 2¹⁶ * 255 * 128 < 2³¹.
//!
//! All sums are thus exact, and every CPU gives the same bits.

mod kernel;
mod pass;

use serde::{Deserialize, Serialize};

use self::kernel::{GROUP, LARGEST_HALF, SPAN, Weights};
pub use self::pass::QuantisedPass;
use crate::error::expect_size;
use crate::kernels::buffer::{LANES, whole_vectors};
use crate::network::Stage;
use crate::{Activation, Error, Layer, ModelFile, Network, Pass, Shape};

/// Samples that calibration sends through the net at a time.
const CALIBRATION_BATCH: usize = 16;
/// More inputs to a unit than this could overflow its sum.
const MAX_FAN_IN: usize = 1 << 16;

/// A trained net with bytes for its weights and for the values between its layers.
///
/// Hidden layers must be ReLU with a multiple of 16 units, and the last ReLU or linear. The outputs
/// differ from the float net's by a few hundredths of their spread, and are the same on every CPU.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "QuantisedV1", into = "QuantisedV1")]
pub struct Quantised {
    stored: QuantisedV1,
    stages: Vec<ByteStage>,
    /// The inverse of each input channel's step, repeated to whole vectors.
    input_gains: Vec<f32>,
}

/// A quantised net as files hold it. Other kinds of model embed this encoding, so it must never change.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct QuantisedV1 {
    input: Shape,
    /// The byte that stands for an input of 0.
    input_zero: u8,
    layers: Vec<ByteLayerV1>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct ByteLayerV1 {
    layer: Layer,
    /// For each input channel, the real value of one step of its byte.
    input_steps: Vec<f32>,
    /// `fan_in x units`, row by row.
    weights: Vec<i8>,
    /// For each unit, the real value of one step of its integer sum.
    sum_steps: Vec<f32>,
    biases: Vec<f32>,
}

/// A layer with its weights packed for the kernel.
#[derive(Clone, Debug)]
struct ByteStage {
    stage: Stage,
    weights: Weights,
    gains: Vec<f32>,
    offsets: Vec<f32>,
}

/// Statistics of one channel's values during calibration.
#[derive(Clone, Copy, Default)]
struct ChannelStats {
    largest: f32,
    total: f64,
    count: f64,
}

impl ModelFile for Quantised {
    const KIND: &'static str = "quantised network";
}

impl Quantised {
    /// Quantises `network`, with each channel's range taken from running it on `samples`.
    ///
    /// With an `input_range`, inputs run from minus that to that, with byte 128 for 0. Without, they
    /// are taken to be ReLU outputs, and get their ranges from the samples too.
    pub fn new(
        network: &Network,
        samples: &[f32],
        input_range: Option<f32>,
    ) -> Result<Self, Error> {
        let network = network.folded();
        let mut seen: Vec<_> = network
            .stages
            .iter()
            .map(|stage| vec![ChannelStats::default(); stage.input.channels])
            .collect();
        let mut pass = Pass::default();
        expect_size(
            "input values",
            samples.len().max(1).next_multiple_of(network.input().size()),
            samples.len(),
        )?;
        for batch in samples.chunks(CALIBRATION_BATCH * network.input().size()) {
            network.forward(batch, &mut pass)?;
            for (seen, values) in
                seen.iter_mut().zip([batch].into_iter().chain(pass.layer_outputs()))
            {
                for place in values.chunks_exact(seen.len()) {
                    for (seen, &value) in seen.iter_mut().zip(place) {
                        *seen = ChannelStats {
                            largest: seen.largest.max(value),
                            total: seen.total + f64::from(value),
                            count: seen.count + 1.0,
                        };
                    }
                }
            }
        }
        let layer = |(index, seen): (usize, &Vec<ChannelStats>)| {
            let step = |seen: &ChannelStats| {
                input_range
                    .filter(|_| index == 0)
                    .map_or(seen.largest.max(1e-6) / 255.0, |range| range / 128.0)
            };
            ByteLayerV1::new(&network, index, seen.iter().map(step).collect(), seen)
        };
        let layers = seen.iter().enumerate().map(layer).collect();
        QuantisedV1 {
            input: network.input(),
            input_zero: if input_range.is_some() { 128 } else { 0 },
            layers,
        }
        .try_into()
    }

    /// The float net that these bytes stand for, to train further.
    pub fn to_network(&self) -> Network {
        let mut network = Network::zeroed(self.stages.iter().map(|stage| stage.stage).collect());
        for (index, stored) in self.stored.layers.iter().enumerate() {
            for (((input, unit), weight), &byte) in
                network.weights_mut(index).indexed_iter_mut().zip(&stored.weights)
            {
                *weight = f32::from(byte) * stored.sum_steps[unit]
                    / stored.input_steps[input % stored.input_steps.len()];
            }
            network.biases_mut(index).assign(&ndarray::aview1(&stored.biases));
        }
        network
    }

    /// The shape of one input sample.
    pub fn input(&self) -> Shape {
        self.stored.input
    }

    /// The shape of one sample's output.
    pub fn output(&self) -> Shape {
        self.stages[self.stages.len() - 1].stage.output
    }

    /// The most values that one sample has at any layer, with its padding.
    pub fn widest(&self) -> usize {
        let inputs =
            self.stages.iter().map(|ByteStage { stage, .. }| stage.window.padded(stage.input));
        inputs.map(Shape::size).fold(self.output().size(), usize::max)
    }
}

impl ByteLayerV1 {
    fn new(network: &Network, index: usize, input_steps: Vec<f32>, seen: &[ChannelStats]) -> Self {
        let mut scaled = network.weights(index).to_owned();
        scaled
            .rows_mut()
            .into_iter()
            .zip(input_steps.iter().cycle())
            .for_each(|(mut row, &step)| row *= step);
        // Rounding can add 0.5 to each of the 8 weights in a 16-bit sum.
        let limit = LARGEST_HALF - (GROUP * SPAN / 4) as f32;
        let halves =
            largest_halves(&network.stages[index], &Vec::from_iter(scaled.iter().copied()));
        let sum_steps: Vec<f32> = halves.into_iter().map(|half| half.max(1e-20) / limit).collect();
        let mut biases = network.biases(index).to_vec();
        let round = |((input, unit), weight): ((usize, usize), &f32)| {
            let rounded = (weight / sum_steps[unit]).round();
            let channel = input % seen.len();
            // Bias correction: the bias cancels this weight's mean rounding error.
            let mean_byte =
                (seen[channel].total / seen[channel].count) as f32 / input_steps[channel];
            biases[unit] += (weight - rounded * sum_steps[unit]) * mean_byte;
            rounded as i8
        };
        let weights = scaled.indexed_iter().map(round).collect();
        Self { layer: network.stages[index].layer, input_steps, weights, sum_steps, biases }
    }

    fn check(&self, stage: &Stage, last: bool) -> Result<(), Error> {
        let Layer { units, activation, batch_norm, .. } = self.layer;
        let fits = if last {
            matches!(activation, Activation::Relu | Activation::Linear)
        } else {
            activation == Activation::Relu && units.is_multiple_of(LANES)
        };
        if !fits || batch_norm || stage.fan_in > MAX_FAN_IN {
            return Err(Error::Architecture(format!(
                "8-bit layers must be ReLU with a multiple of {LANES} units, or last and linear, with at most {MAX_FAN_IN} inputs a unit"
            )));
        }
        expect_size("input steps", stage.input.channels, self.input_steps.len())?;
        expect_size("weights", stage.fan_in * units, self.weights.len())?;
        expect_size("sum steps", units, self.sum_steps.len())?;
        expect_size("biases", units, self.biases.len())?;
        let valid = self
            .input_steps
            .iter()
            .chain(&self.sum_steps)
            .all(|step| step.is_normal() && *step > 0.0)
            && self.biases.iter().all(|bias| bias.is_finite())
            && largest_halves(stage, &self.weights).into_iter().all(|half| half <= LARGEST_HALF);
        if valid { Ok(()) } else { Err(Error::Architecture("a weight is out of range".into())) }
    }
}

/// For each unit, the most that weights of one sign add up to in any 16-bit sum of the kernel.
fn largest_halves<T: Copy + Into<f32>>(stage: &Stage, weights: &[T]) -> Vec<f32> {
    let units = stage.layer.units;
    let mut largest = vec![0.0f32; units];
    let mut positive = vec![0.0; units];
    let mut negative = vec![0.0; units];
    let runs = weights.chunks(stage.fan_in / stage.window.size[0] * units);
    for span in runs.flat_map(|run| run.chunks(GROUP * SPAN * units)) {
        for half in 0..2 {
            for row in span
                .chunks(GROUP / 2 * units)
                .skip(half)
                .step_by(2)
                .flat_map(|pair| pair.chunks(units))
            {
                for ((positive, negative), &weight) in
                    positive.iter_mut().zip(&mut negative).zip(row)
                {
                    *positive += weight.into().max(0.0);
                    *negative -= weight.into().min(0.0);
                }
            }
            for ((largest, positive), negative) in
                largest.iter_mut().zip(&mut positive).zip(&mut negative)
            {
                *largest = largest.max(std::mem::take(positive)).max(std::mem::take(negative));
            }
        }
    }
    largest
}

impl ByteStage {
    /// `output_steps` are the next layer's input steps; the last layer gives floats.
    fn new(
        stage: Stage,
        stored: &ByteLayerV1,
        input_zero: u8,
        output_steps: Option<&[f32]>,
    ) -> Self {
        let units = stage.layer.units;
        let stride = whole_vectors(units);
        let weights = Weights::new(&stored.weights, units, stage.window.size[0]);
        let totals = weights.totals();
        let mut gains = vec![0.0; stride];
        let mut offsets = vec![0.0; stride];
        for unit in 0..units {
            let bias = stored.biases[unit]
                - f32::from(input_zero) * totals[unit] as f32 * stored.sum_steps[unit];
            // Bytes are rounded down, so half a step is added first.
            let (step, rounding) = output_steps.map_or((1.0, 0.0), |steps| (steps[unit], 0.5));
            gains[unit] = stored.sum_steps[unit] / step;
            offsets[unit] = bias / step + rounding;
        }
        Self { stage, weights, gains, offsets }
    }
}

impl TryFrom<QuantisedV1> for Quantised {
    type Error = Error;

    fn try_from(stored: QuantisedV1) -> Result<Self, Error> {
        let chain = Stage::chain(
            stored.input,
            &stored.layers.iter().map(|stored| stored.layer).collect::<Vec<_>>(),
        )?;
        for (index, (layer, stage)) in stored.layers.iter().zip(&chain).enumerate() {
            layer.check(stage, index + 1 == chain.len())?;
        }
        let prepare = |(index, stage): (usize, Stage)| {
            let output_steps = stored.layers.get(index + 1).map(|next| &next.input_steps[..]);
            ByteStage::new(
                stage,
                &stored.layers[index],
                if index == 0 { stored.input_zero } else { 0 },
                output_steps,
            )
        };
        let stages = chain.into_iter().enumerate().map(prepare).collect();
        let input_gains = stored.layers[0]
            .input_steps
            .iter()
            .map(|step| 1.0 / step)
            .collect::<Vec<_>>()
            .repeat(LANES);
        Ok(Self { stored, stages, input_gains })
    }
}

impl From<Quantised> for QuantisedV1 {
    fn from(quantised: Quantised) -> Self {
        quantised.stored
    }
}
