use bp_core::random::rand::seq::SliceRandom;
use bp_core::random::seeded;
use bp_core::{Activation, ModelFile, Network, Pass};
use ndarray::{Array2, ArrayView1, ArrayView2, s};

use crate::Error;
use crate::error::{check_inputs, check_pairs, setting, stored};
use crate::linear::{bipolar, is_layer, largest, layer};

/// How a [`Perceptron`] is fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PerceptronSettings {
    /// The most passes over the samples.
    pub epochs: usize,
    /// Whether each pass takes the samples in a new order.
    pub shuffle: bool,
    /// Seeds that order.
    pub seed: u64,
}

impl Default for PerceptronSettings {
    fn default() -> Self {
        Self { epochs: 100, shuffle: true, seed: 0 }
    }
}

/// Rosenblatt's perceptron: threshold units that learn from their mistakes.
///
/// Where no planes separate the samples the rule never settles, and the net is the mean of all the
/// weights that it passed through.
#[derive(Clone, Debug, PartialEq)]
pub struct Perceptron {
    pub(crate) layer: Network,
    pub(crate) updates: usize,
    pub(crate) converged: bool,
}

impl Perceptron {
    /// Learns from zero weights, and stops after a pass with no mistake.
    ///
    /// A single target column is on where it is above 0. Several columns are classes, of which a
    /// row's largest is meant.
    pub fn fit(
        inputs: ArrayView2<f32>,
        targets: ArrayView2<f32>,
        settings: &PerceptronSettings,
    ) -> Result<Self, Error> {
        check_pairs(inputs, targets)?;
        setting(settings.epochs > 0, "the epochs must be 1 or more")?;
        let width = inputs.ncols();
        let inputs = inputs.as_standard_layout();
        // For the averaged perceptron: the sum of each update times its step number. The mean of the
        // weights over all steps is the last weights minus this sum divided by the steps.
        let mut dated = Array2::<f64>::zeros((width + 1, targets.ncols()));
        let zeros = dated.mapv(|_| 0.0);
        let mut net = layer(zeros.slice(s![..-1, ..]), zeros.row(width), Activation::Linear)?;
        let mut pass = Pass::default();
        let mut rng = seeded(settings.seed);
        let mut order: Vec<_> = (0..inputs.nrows()).collect();
        let mut steps = 0.0;
        let mut updates = 0;
        for _ in 0..settings.epochs {
            if settings.shuffle {
                order.shuffle(&mut rng);
            }
            let before = updates;
            for &row in &order {
                let input = inputs.row(row);
                let sums = net.forward(input.as_slice().unwrap_or_default(), &mut pass)?;
                let corrections = corrections(sums, targets.row(row));
                updates += usize::from(corrections[0].is_some());
                for (unit, sign) in corrections.into_iter().flatten() {
                    net.weights_mut(0).column_mut(unit).scaled_add(sign, &input);
                    net.biases_mut(0)[unit] += sign;
                    for (sum, &value) in
                        dated.column_mut(unit).iter_mut().zip(input.iter().chain(&[1.0]))
                    {
                        *sum += steps * f64::from(sign * value);
                    }
                }
                steps += 1.0;
            }
            if updates == before {
                return Ok(Self { layer: net, updates, converged: true });
            }
        }
        let late = dated.mapv(|sum| (sum / steps) as f32);
        let weights = &net.weights(0) - &late.slice(s![..-1, ..]);
        let biases = &net.biases(0) - &late.row(width);
        let layer = layer(weights.view(), biases.view(), Activation::Linear)?;
        Ok(Self { layer, updates, converged: false })
    }

    /// 1 or -1 for each unit. Of several units, only the one with the largest sum gives 1.
    pub fn predict(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        check_inputs(inputs, self.layer.input().size())?;
        let mut outputs = self.layer.predict(inputs)?;
        for mut sums in outputs.rows_mut() {
            if sums.len() == 1 {
                sums.mapv_inplace(bipolar);
            } else {
                let winner = largest(&sums);
                sums.fill(-1.0);
                sums[winner] = 1.0;
            }
        }
        Ok(outputs)
    }

    /// The weights and biases, as a linear layer that gives the sums before the threshold.
    pub fn network(&self) -> &Network {
        &self.layer
    }

    /// The mistakes that training corrected.
    pub fn updates(&self) -> usize {
        self.updates
    }

    /// Whether training ended with every sample right.
    pub fn converged(&self) -> bool {
        self.converged
    }
}

/// The units to which a sample is added (1) or from which it is taken (-1). A tie is a mistake.
fn corrections(sums: &[f32], targets: ArrayView1<f32>) -> [Option<(usize, f32)>; 2] {
    if let [sum] = sums {
        let sign = bipolar(targets[0]);
        return [(sign * sum <= 0.0).then_some((0, sign)), None];
    }
    let class = largest(targets);
    let rivals = (0..sums.len()).filter(|&unit| unit != class && sums[unit] >= sums[class]);
    let rival = rivals.max_by(|&one, &other| sums[one].total_cmp(&sums[other]));
    rival.map_or([None, None], |rival| [Some((class, 1.0)), Some((rival, -1.0))])
}

impl ModelFile for Perceptron {
    const KIND: &'static str = "perceptron";

    fn validate(&self) -> Result<(), String> {
        stored(is_layer(&self.layer, Activation::Linear))
    }
}
