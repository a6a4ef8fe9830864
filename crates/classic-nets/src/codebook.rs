use bp_core::random::Random;
use bp_core::random::rand::Rng;
use bp_core::random::rand::distr::weighted::WeightedIndex;
use bp_core::{Activation, Network};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::Error;
use crate::linear::{largest, layer, shuffled};

/// Rows handled at a time, so that memory does not grow with rows times points.
pub(crate) const BLOCK_ROWS: usize = 256;

const K_MEANS_ROUNDS: usize = 5;
/// Rows that k-means looks at for each point that it places.
const K_MEANS_ROWS: usize = 16;

/// Points to which many distances are taken, each as one output of a dense layer.
pub(crate) struct Codebook {
    /// The points' mean. Subtracting it avoids losing precision when all points share a large offset.
    origin: Array1<f32>,
    /// Gives 2 x'p - |p|², which is largest for the nearest point.
    nearness: Network,
}

impl Codebook {
    pub fn new(points: ArrayView2<f32>) -> Result<Self, Error> {
        let origin = points.sum_axis(Axis(0)) / points.nrows() as f32;
        let points = &points - &origin;
        let biases = points.map_axis(Axis(1), |point| -point.dot(&point));
        let nearness = layer((2.0 * points).t(), biases.view(), Activation::Linear)?;
        Ok(Self { origin, nearness })
    }

    /// A row of squared distances for each of `rows`.
    pub fn squared_distances(&self, rows: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        let rows = &rows - &self.origin;
        let mut distances = self.nearness.predict(rows.view())?;
        for (mut line, row) in distances.rows_mut().into_iter().zip(rows.rows()) {
            let square = row.dot(&row);
            line.mapv_inplace(|nearness| (square - nearness).max(0.0));
        }
        Ok(distances)
    }

    /// The point nearest to each of `rows`.
    pub fn nearest(&self, rows: ArrayView2<f32>) -> Result<Vec<usize>, Error> {
        let mut nearest = Vec::with_capacity(rows.nrows());
        for block in rows.axis_chunks_iter(Axis(0), BLOCK_ROWS) {
            let nearness = self.nearness.predict((&block - &self.origin).view())?;
            let lines = nearness.rows().into_iter();
            nearest.extend(lines.map(|line| largest(line.to_slice().unwrap_or_default())));
        }
        Ok(nearest)
    }

    /// For each point, the sum and the number of the rows nearest to it.
    pub fn gather(&self, rows: ArrayView2<f32>) -> Result<(Array2<f64>, Array1<f64>), Error> {
        let points = self.nearness.output().size();
        let mut sums = Array2::zeros((points, rows.ncols()));
        let mut counts = Array1::zeros(points);
        for (row, point) in rows.rows().into_iter().zip(self.nearest(rows)?) {
            sums.row_mut(point).zip_mut_with(&row, |sum, &value| *sum += f64::from(value));
            counts[point] += 1.0;
        }
        Ok((sums, counts))
    }
}

/// Moves each point that has any weight to its weighted mean.
pub(crate) fn move_to_means(points: &mut Array2<f32>, sums: &Array2<f64>, weights: &Array1<f64>) {
    for ((mut point, sum), &weight) in points.rows_mut().into_iter().zip(sums.rows()).zip(weights) {
        if weight > 1e-200 {
            point.zip_mut_with(&sum, |value, sum| *value = (sum / weight) as f32);
        }
    }
}

/// Up to `count` distinct points that stand for `rows`, by k-means from a k-means++ start.
pub(crate) fn k_means(
    rows: ArrayView2<f32>,
    count: usize,
    rng: &mut Random,
) -> Result<Array2<f32>, Error> {
    let mut order = shuffled(rows.nrows(), rng);
    order.truncate(count.saturating_mul(K_MEANS_ROWS).max(4096));
    let rows = rows.select(Axis(0), &order);
    let columns = rows.t().as_standard_layout().into_owned();
    let mut chosen = vec![0];
    let mut last = 0;
    let mut gaps = Array1::from_elem(rows.nrows(), f64::MAX);
    while chosen.len() < count {
        let mut squares = Array1::<f32>::zeros(rows.nrows());
        for (column, &centre) in columns.rows().into_iter().zip(rows.row(last)) {
            squares.zip_mut_with(&column, |square, value| *square += (value - centre).powi(2));
        }
        gaps.zip_mut_with(&squares, |gap, &square| *gap = gap.min(square.into()));
        // If all distances are zero, every distinct row has been chosen.
        let Ok(by_gap) = WeightedIndex::new(&gaps) else { break };
        last = rng.sample(by_gap);
        chosen.push(last);
    }
    let mut points = rows.select(Axis(0), &chosen);
    for _ in 0..K_MEANS_ROUNDS {
        let (sums, counts) = Codebook::new(points.view())?.gather(rows.view())?;
        move_to_means(&mut points, &sums, &counts);
    }
    Ok(points)
}
