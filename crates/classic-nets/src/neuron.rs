use bp_core::ModelFile;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::Error;
use crate::error::{all_finite, check_inputs, setting, stored};

/// The McCulloch-Pitts neuron: it gives 1 when its weighted inputs reach a threshold, and else 0.
///
/// It does not learn. [`Perceptron`](crate::Perceptron) finds such weights from samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Neuron {
    pub(crate) weights: Array1<f32>,
    pub(crate) threshold: f32,
    pub(crate) inhibitors: Vec<usize>,
}

impl Neuron {
    /// A neuron with a weight for each input.
    ///
    /// `inhibitors` lists the inputs that keep it from firing whenever they are above 0.
    pub fn new(weights: &[f32], threshold: f32, inhibitors: &[usize]) -> Result<Self, Error> {
        let neuron =
            Self { weights: weights.to_vec().into(), threshold, inhibitors: inhibitors.to_vec() };
        let rule = "a neuron needs finite weights and threshold, and inhibitors among its inputs";
        setting(neuron.validate().is_ok(), rule)?;
        Ok(neuron)
    }

    /// One column: 1 for each row that fires the neuron, and 0 for the rest.
    pub fn predict(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        check_inputs(inputs, self.weights.len())?;
        let outputs = inputs.map_axis(Axis(1), |row| {
            let inhibited = self.inhibitors.iter().any(|&input| row[input] > 0.0);
            f32::from(!inhibited && row.dot(&self.weights) >= self.threshold)
        });
        Ok(outputs.insert_axis(Axis(1)))
    }
}

impl ModelFile for Neuron {
    const KIND: &'static str = "McCulloch-Pitts neuron";

    fn validate(&self) -> Result<(), String> {
        stored(
            !self.weights.is_empty()
                && all_finite(&self.weights)
                && self.threshold.is_finite()
                && self.inhibitors.iter().all(|&input| input < self.weights.len()),
        )
    }
}
