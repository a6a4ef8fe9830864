use bp_core::{Network, Pass};

use crate::{Error, NO_DATA};

/// Pixels sent through the net at a time, so that its layers stay in the fastest cache.
const BLOCK_PIXELS: usize = 128;

/// A model made ready for the raw pixels of one scene.
pub struct Classifier {
    /// The scaling is folded into its first layer. A band that it does not use has weights of 0,
    /// through which the NaN of no-data still reaches the outputs.
    network: Network,
    values: Vec<u8>,
}

impl Classifier {
    /// `used` lists, for each of the model's inputs, its place among a pixel's `bands` values.
    pub fn new(
        model: &bp_core::Model,
        used: &[usize],
        bands: usize,
        values: Vec<u8>,
    ) -> Result<Self, Error> {
        let trained = model.network().folded();
        let scaler = model.scaler();
        let layers: Vec<_> = trained.layers().collect();
        let mut network = Network::new(bands, &layers, 0)?;
        network.parameters_mut().fill(0.0);
        for layer in 0..layers.len() {
            network.biases_mut(layer).assign(&trained.biases(layer));
            if layer > 0 {
                network.weights_mut(layer).assign(&trained.weights(layer));
            }
        }
        for (input, &band) in used.iter().enumerate() {
            let weights = &trained.weights(0).row(input) * scaler.gains()[input];
            network.biases_mut(0).scaled_add(-scaler.offsets()[input], &weights);
            network.weights_mut(0).row_mut(band).assign(&weights);
        }
        Ok(Self { network, values })
    }

    /// Writes each pixel's class value.
    pub fn classify(
        &self,
        pixels: &[f32],
        pass: &mut Pass,
        values: &mut [u8],
    ) -> Result<(), Error> {
        let blocks = pixels.chunks(BLOCK_PIXELS * self.network.input().size());
        for (block, values) in blocks.zip(values.chunks_mut(BLOCK_PIXELS)) {
            let scores = self.network.forward(block, pass)?;
            for (scores, value) in scores.chunks_exact(self.values.len()).zip(values) {
                // Comparisons with NaN are false, so a no-data pixel stays `NO_DATA`.
                let mut best = (f32::NEG_INFINITY, NO_DATA);
                for (&score, &value) in scores.iter().zip(&self.values) {
                    best = std::hint::select_unpredictable(score > best.0, (score, value), best);
                }
                *value = best.1;
            }
        }
        Ok(())
    }
}
