use bp_core::{Activation, ModelFile, Network};
use ndarray::{Array2, ArrayView2, Axis};

use crate::Error;
use crate::error::{check_inputs, check_pairs, stored};
use crate::linear::{is_layer, layer};

/// How a [`Hebb`] net is fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HebbSettings {
    /// Whether units have a bias. Without one, orthonormal inputs recall their targets exactly.
    pub bias: bool,
}

impl Default for HebbSettings {
    fn default() -> Self {
        Self { bias: true }
    }
}

/// Linear units whose weights are the sum over the samples of input times target.
#[derive(Clone, Debug, PartialEq)]
pub struct Hebb {
    pub(crate) layer: Network,
}

impl Hebb {
    /// Learns in one pass. Targets of 1 and -1 work best: a target of 0 teaches nothing.
    pub fn fit(
        inputs: ArrayView2<f32>,
        targets: ArrayView2<f32>,
        settings: &HebbSettings,
    ) -> Result<Self, Error> {
        check_pairs(inputs, targets)?;
        let weights = inputs.t().dot(&targets);
        let biases = targets.sum_axis(Axis(0)) * f32::from(settings.bias);
        Ok(Self { layer: layer(weights.view(), biases.view(), Activation::Linear)? })
    }

    /// The weighted sums, whose signs are the classes.
    pub fn predict(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        check_inputs(inputs, self.layer.input().size())?;
        Ok(self.layer.predict(inputs)?)
    }

    /// The weights and biases, as a net of one linear layer.
    pub fn network(&self) -> &Network {
        &self.layer
    }
}

impl ModelFile for Hebb {
    const KIND: &'static str = "Hebb net";

    fn validate(&self) -> Result<(), String> {
        stored(is_layer(&self.layer, Activation::Linear))
    }
}
