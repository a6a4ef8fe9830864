//! What a net of an ensemble sees in place of the scaled inputs.
//!
//! Trees beat plain nets on tables for two reasons: they can cut a column anywhere, and they ignore the
//! columns that do not matter. Piecewise-linear embeddings (Gorishniy and others, 2022) give a net the
//! first, and a gain for each input the second.

use bp_core::ndarray::{Array2, ArrayView2};
use bp_core::random::rand::Rng;
use bp_core::random::seeded;
use bp_core::{Network, Pass};

use crate::Error;

/// Quantiles and gradients are taken on at most this many rows, spread evenly.
const SAMPLE_ROWS: usize = 2048;
/// The share of the mean sensitivity that every input is granted, in case the pilot net missed its use.
const LEAST_SENSITIVITY: f32 = 0.02;

/// Each input times its gain, followed by the ramps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Embedding {
    pub gains: Vec<f32>,
    pub ramps: Vec<Ramp>,
}

/// `(input - centre) * slope`, held within `limit` of 0. It rises across one bin of the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ramp {
    pub input: usize,
    pub centre: f32,
    pub slope: f32,
    pub limit: f32,
}

impl Embedding {
    /// Cuts each input of more than two values into up to `bins` bins of equally many rows.
    pub fn fit(inputs: ArrayView2<f32>, gains: Vec<f32>, bins: usize) -> Self {
        // However many ramps an input has, together they vary about as much as it does.
        let height = 2.0 / (bins as f32).sqrt();
        let mut ramps = Vec::new();
        for (input, values) in sample(inputs).columns().into_iter().enumerate().filter(|_| bins > 1)
        {
            let mut sorted = values.to_vec();
            sorted.sort_unstable_by(f32::total_cmp);
            let mut edges =
                Vec::from_iter((0..=bins).map(|edge| sorted[(sorted.len() - 1) * edge / bins]));
            edges.dedup_by(|edge, last| *edge - *last < 1e-6);
            let rise = height * gains[input];
            ramps.extend(edges.windows(2).filter(|_| edges.len() > 2).map(|bin| Ramp {
                input,
                centre: bin[0].midpoint(bin[1]),
                slope: rise / (bin[1] - bin[0]),
                limit: rise / 2.0,
            }));
        }
        Self { gains, ramps }
    }

    pub fn width(&self) -> usize {
        self.gains.len() + self.ramps.len()
    }

    pub fn apply(&self, inputs: ArrayView2<f32>) -> Array2<f32> {
        let mut values = Vec::with_capacity(inputs.nrows() * self.width());
        for row in inputs.rows() {
            let row = row.to_slice().expect("the inputs are stored row by row");
            values.extend(row.iter().zip(&self.gains).map(|(value, gain)| value * gain));
            values.extend(self.ramps.iter().map(|ramp| {
                ((row[ramp.input] - ramp.centre) * ramp.slope).min(ramp.limit).max(-ramp.limit)
            }));
        }
        Array2::from_shape_vec((inputs.nrows(), self.width()), values).expect("rows are whole")
    }

    pub fn fits(&self, inputs: usize) -> bool {
        let numbers = self.ramps.iter().flat_map(|ramp| [ramp.centre, ramp.slope, ramp.limit]);
        self.gains.len() == inputs
            && self.ramps.iter().all(|ramp| ramp.input < inputs)
            && self.gains.iter().copied().chain(numbers).all(f32::is_finite)
    }
}

/// A gain for each input, by how steeply a `pilot` net's outputs follow it. Their mean square is 1.
pub(super) fn gains(pilot: &Network, inputs: ArrayView2<f32>) -> Result<Vec<f32>, Error> {
    let rows = Vec::from_iter(sample(inputs).iter().copied());
    let mut pass = Pass::default();
    let outputs = pilot.forward_training(&rows, &mut pass)?.len();
    // With random signs, one backward pass estimates the squared gradients of all outputs together.
    let mut rng = seeded(0);
    let signs = Vec::from_iter((0..outputs).map(|_| if rng.random() { 1.0 } else { -1.0 }));
    let mut unused = vec![0.0; pilot.parameters().len()];
    let gradients = pilot.backward_to_inputs(&rows, &signs, &mut pass, &mut unused)?;
    let gradients =
        ArrayView2::from_shape((rows.len() / inputs.ncols(), inputs.ncols()), gradients);
    let squares = gradients.expect("a gradient for each input").pow2();
    let sensitivities = squares.sum_axis(bp_core::ndarray::Axis(0)).sqrt();
    let mean = sensitivities.mean().unwrap_or(0.0);
    let share = |sensitivity: &f32| if mean.is_normal() { sensitivity / mean } else { 1.0 };
    let gain = |share: f32| ((share + LEAST_SENSITIVITY) / (1.0 + LEAST_SENSITIVITY)).sqrt();
    Ok(sensitivities.iter().map(share).map(gain).collect())
}

fn sample(mut inputs: ArrayView2<f32>) -> ArrayView2<f32> {
    let step = inputs.nrows().div_ceil(SAMPLE_ROWS).max(1);
    inputs.slice_collapse(bp_core::ndarray::s![..;step, ..]);
    inputs
}

#[cfg(test)]
mod tests {
    use bp_core::Activation::Linear;
    use bp_core::ndarray::array;

    use super::*;

    #[test]
    fn ramps_rise_across_their_own_bins_only() {
        let inputs = array![[0.0, 0.0], [1.0, 1.0], [2.0, 0.0], [4.0, 1.0], [8.0, 0.0]];
        let embedding = Embedding::fit(inputs.view(), vec![1.0, 3.0], 4);
        let embedded = embedding.apply(array![[3.5, 1.0]].view());
        assert_eq!(embedded, array![[3.5, 3.0, 0.5, 0.5, 0.25, -0.5]]);
    }

    #[test]
    fn gains_follow_the_gradient() {
        let mut pilot = Network::dense(&[3, 1], Linear, Linear, 0).unwrap();
        pilot.set_packed_parameters(&[2.0, -1.0, 0.0, 5.0]).unwrap();
        let gains = gains(&pilot, Array2::ones((4, 3)).view()).unwrap();
        for (gain, share) in gains.into_iter().zip([2.0, 1.0, 0.0]) {
            assert!((gain * gain - (share + 0.02) / 1.02).abs() < 1e-5);
        }
    }
}
