use serde::{Deserialize, Serialize};

use crate::error::expect_size;
use crate::network::Stage;
use crate::network::batch_norm::Moments;
use crate::{Error, Layer, ModelFile, Network, Shape};

/// A net as files hold it, free of the kernels' padding.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredNetwork {
    input: Shape,
    layers: Vec<Layer>,
    parameters: Vec<f32>,
    moments: Vec<Moments>,
}

impl ModelFile for Network {
    const KIND: &'static str = "network";
}

impl From<Network> for StoredNetwork {
    fn from(network: Network) -> Self {
        Self {
            input: network.input(),
            layers: network.layers().collect(),
            parameters: network.packed_parameters().to_vec(),
            moments: network.moments.concat(),
        }
    }
}

impl TryFrom<StoredNetwork> for Network {
    type Error = Error;

    fn try_from(stored: StoredNetwork) -> Result<Self, Error> {
        let stages = Stage::chain(stored.input, &stored.layers)?;
        // Checked before allocating, so that a small file cannot ask for a large net.
        expect_size("parameters", stages.iter().map(Stage::count).sum(), stored.parameters.len())?;
        let sound = |moments: &Moments| {
            moments.mean.is_finite() && (0.0..f32::INFINITY).contains(&moments.variance)
        };
        if !stored.parameters.iter().all(|value| value.is_finite())
            || !stored.moments.iter().all(sound)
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
