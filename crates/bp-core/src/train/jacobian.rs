//! The Gauss-Newton curvature that Levenberg-Marquardt needs.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, s};

use super::evaluator::Evaluator;
use super::measure::Form;
use super::set::Rows;
use crate::{Error, Network, Pass};

/// Rows of the Jacobian that are held at a time.
const BLOCK_ROWS: usize = 256;
/// Rows of the curvature that one product fills.
const BAND: usize = 96;

/// The lower triangle of J'J for the residuals of the evaluator's loss and penalty, over the packed parameters.
pub(super) fn curvature(
    evaluator: &Evaluator,
    network: &Network,
    rows: Rows,
) -> Result<Array2<f64>, Error> {
    let Form::Squares(scale) = evaluator.criterion.form else {
        return Err(Error::Config("Levenberg-Marquardt needs a squared error".into()));
    };
    let places: Vec<_> = network.parameter_places().collect();
    let mut curvature = Array2::zeros((places.len(), places.len()));
    let mut block = Vec::with_capacity(BLOCK_ROWS * places.len());
    let mut pass = Pass::default();
    let mut gradient = vec![0.0; network.parameters.len()];
    let mut deltas = vec![0.0; rows.widths[1]];
    for sample in rows.chunks(1) {
        network.forward_training(sample.inputs, &mut pass)?;
        for (output, target) in sample.targets[..rows.widths[1]].iter().enumerate() {
            if (pass.outputs()[output] - target).abs() < evaluator.criterion.tolerance {
                continue;
            }
            deltas[output] = (scale * sample.weights[0] / rows.len() as f32).sqrt();
            network.backward(sample.inputs, &deltas, &mut pass, &mut gradient)?;
            deltas[output] = 0.0;
            block.extend(
                places.iter().map(|&place| f64::from(std::mem::take(&mut gradient[place]))),
            );
            if block.len() == BLOCK_ROWS * places.len() {
                absorb(&mut block, &mut curvature);
            }
        }
    }
    absorb(&mut block, &mut curvature);
    for (value, place) in curvature.diag_mut().iter_mut().zip(&places) {
        if network.weight_ranges().any(|range| range.contains(place)) {
            *value += f64::from(evaluator.l2);
        }
    }
    Ok(curvature)
}

/// Adds the rows in `block` to the lower triangle, and empties it.
fn absorb(block: &mut Vec<f64>, curvature: &mut Array2<f64>) {
    let size = curvature.nrows();
    let rows =
        ArrayView2::from_shape((block.len() / size, size), block).expect("the rows are whole");
    for first in (0..size).step_by(BAND) {
        let end = size.min(first + BAND);
        let band = rows.slice(s![.., first..end]);
        let before = rows.slice(s![.., ..end]);
        general_mat_mul(
            1.0,
            &band.t(),
            &before,
            1.0,
            &mut curvature.slice_mut(s![first..end, ..end]),
        );
    }
    block.clear();
}
