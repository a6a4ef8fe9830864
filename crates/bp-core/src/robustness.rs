//! How well a model tolerates noisy inputs and lost weights. Score the results with [`Model::confusion`].

use ndarray::{Array2, ArrayView2};
use ndarray_rand::RandomExt;

use crate::error::expect_size;
use crate::random::rand::seq::SliceRandom;
use crate::random::rand_distr::StandardNormal;
use crate::random::seeded;
use crate::{Error, Model};

/// `inputs` with normal noise whose `deviation` is in the model's scaled units, as [`Config::noise`](crate::Config::noise) is.
pub fn noisy_inputs(
    model: &Model,
    inputs: ArrayView2<f32>,
    deviation: f32,
    seed: u64,
) -> Result<Array2<f32>, Error> {
    expect_size("input columns", model.inputs(), inputs.ncols())?;
    let gains = ndarray::aview1(model.scaler().gains());
    let deviations = gains.mapv(|gain| if gain == 0.0 { 0.0 } else { deviation / gain });
    Ok(Array2::<f32>::random_using(inputs.dim(), StandardNormal, &mut seeded(seed)) * deviations
        + inputs)
}

/// `model` with a random `share` of its weights set to zero. Biases are kept.
pub fn cut_weights(model: &Model, share: f32, seed: u64) -> Model {
    let mut model = model.clone();
    let network = &mut model.network;
    let is_weight = |place: &usize| network.weight_ranges().any(|range| range.contains(place));
    let mut places: Vec<_> = network.parameter_places().filter(is_weight).collect();
    let count = (share * places.len() as f32).round() as usize;
    for &place in &*places.partial_shuffle(&mut seeded(seed), count).0 {
        network.parameters[place] = 0.0;
    }
    model
}
