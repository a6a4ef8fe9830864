//! A net as files hold it. Other kinds of model embed this encoding, so it must never change.

use bp_file::stored_as;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::expect_size;
use crate::network::Stage;
use crate::network::batch_norm::Moments;
use crate::{Activation, Error, Layer, ModelFile, Network, Shape, Window};

stored_as! {
    Shape => ShapeV1,
    Window => WindowV1,
    Layer => LayerV1,
    Activation => ActivationV1,
    Moments => MomentsV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Shape")]
struct ShapeV1 {
    height: usize,
    width: usize,
    channels: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Window")]
struct WindowV1 {
    size: [usize; 2],
    stride: [usize; 2],
    padding: [usize; 2],
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Layer")]
struct LayerV1 {
    units: usize,
    window: Option<Window>,
    batch_norm: bool,
    activation: Activation,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Activation")]
enum ActivationV1 {
    Linear,
    Relu,
    Tanh,
    Logistic,
    Bipolar,
    Threshold,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Moments")]
struct MomentsV1 {
    mean: f32,
    variance: f32,
}

/// The parameters are free of the kernels' padding.
#[derive(Serialize, Deserialize)]
struct NetworkV1 {
    input: Shape,
    layers: Vec<Layer>,
    parameters: Vec<f32>,
    moments: Vec<Moments>,
}

impl ModelFile for Network {
    const KIND: &'static str = "network";
}

impl Serialize for Network {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        NetworkV1::from(self).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Network {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        NetworkV1::deserialize(input)?.try_into().map_err(de::Error::custom)
    }
}

impl From<&Network> for NetworkV1 {
    fn from(network: &Network) -> Self {
        Self {
            input: network.input(),
            layers: network.layers().collect(),
            parameters: network.pack(&network.parameters),
            moments: network.moments.concat(),
        }
    }
}

impl TryFrom<NetworkV1> for Network {
    type Error = Error;

    fn try_from(stored: NetworkV1) -> Result<Self, Error> {
        let stages = Stage::chain(stored.input, &stored.layers)?;
        // Checked before allocating, so that a small file cannot ask for a large net.
        expect_size("parameters", stages.iter().map(Stage::count).sum(), stored.parameters.len())?;
        let valid = |moments: &Moments| {
            moments.mean.is_finite() && (0.0..f32::INFINITY).contains(&moments.variance)
        };
        if !stored.parameters.iter().all(|value| value.is_finite())
            || !stored.moments.iter().all(valid)
        {
            return Err(Error::Architecture("a weight is not a finite number".into()));
        }
        let mut network = Self::zeroed(stages);
        network.set_packed_parameters(&stored.parameters)?;
        expect_size(
            "batch-norm moments",
            network.moments.iter().map(Vec::len).sum(),
            stored.moments.len(),
        )?;
        network
            .moments
            .iter_mut()
            .flatten()
            .zip(stored.moments)
            .for_each(|(slot, moments)| *slot = moments);
        Ok(network)
    }
}
