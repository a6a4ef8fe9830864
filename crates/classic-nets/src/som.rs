use bp_core::ModelFile;
use bp_core::random::seeded;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip};

use crate::Error;
use crate::codebook::{Codebook, move_to_means};
use crate::error::{at_least, check_inputs, check_samples, same_size, setting, stored};
use crate::linear::{largest, shuffled};

const MAX_UNITS: usize = 4096;

/// How a [`Som`] is fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SomSettings {
    /// The rows and columns of the grid. `None` makes a square of about 5 √samples units, up to 20 x 20.
    pub grid: Option<[usize; 2]>,
    /// Passes over the samples, during which the neighbourhood shrinks.
    pub epochs: usize,
    /// The last neighbourhood's standard deviation in grid steps. Less fits closer, more is smoother.
    pub radius: f32,
    /// Seeds the choice of the samples at which units start.
    pub seed: u64,
}

impl Default for SomSettings {
    fn default() -> Self {
        Self { grid: None, epochs: 30, radius: 0.7, seed: 0 }
    }
}

impl SomSettings {
    /// The number of units in the map of this many samples.
    pub fn units(&self, samples: usize) -> Result<usize, Error> {
        units(self.grid_for(samples))
    }

    fn grid_for(&self, samples: usize) -> [usize; 2] {
        let side = (5.0 * (samples as f32).sqrt()).sqrt().round().min(20.0) as usize;
        self.grid.unwrap_or([side, side])
    }
}

/// Kohonen's self-organising map: a grid of units on which like samples land close together.
///
/// Units are numbered row by row. Distances are Euclidean, so scale the columns first.
#[derive(Clone, Debug, PartialEq)]
pub struct Som {
    pub(crate) grid: [usize; 2],
    pub(crate) weights: Array2<f32>,
}

impl Som {
    /// A map of `[rows, columns]` units that start at the rows of `weights`, for [`Self::learn`].
    pub fn new(grid: [usize; 2], weights: Array2<f32>) -> Result<Self, Error> {
        same_size("rows of weights", units(grid)?, weights.nrows())?;
        check_samples(weights.view())?;
        Ok(Self { grid, weights })
    }

    /// Learns by the batch rule: each epoch moves a unit to the mean of its neighbourhood's samples.
    pub fn fit(inputs: ArrayView2<f32>, settings: &SomSettings) -> Result<Self, Error> {
        check_samples(inputs)?;
        setting(settings.epochs > 0, "the epochs must be 1 or more")?;
        setting((0.01..=100.0).contains(&settings.radius), "the radius must be from 0.01 to 100")?;
        let grid = settings.grid_for(inputs.nrows());
        let order = shuffled(inputs.nrows(), &mut seeded(settings.seed));
        let starts: Vec<_> = order.into_iter().cycle().take(units(grid)?).collect();
        let mut map = Self { grid, weights: inputs.select(Axis(0), &starts) };
        let first = (grid[0].max(grid[1]) as f32 / 2.0).max(settings.radius);
        for epoch in 1..=settings.epochs {
            // The last fifth of the epochs settle at the final radius.
            let done = (1.25 * epoch as f32 / settings.epochs as f32).min(1.0);
            let radius = first * (settings.radius / first).powf(done);
            let (mut sums, mut counts) = Codebook::new(map.weights.view())?.gather(inputs)?;
            // A Gaussian neighbourhood spreads down the grid and then across it.
            for axis in 0..2 {
                sums = map.spread(sums.view(), axis, radius);
                counts = map
                    .spread(counts.view().insert_axis(Axis(1)), axis, radius)
                    .remove_axis(Axis(1));
            }
            move_to_means(&mut map.weights, &sums, &counts);
        }
        Ok(map)
    }

    /// One pass of the online rule: for each row, units move by `rate` x nearness to the winner.
    ///
    /// With a `radius` of 0 only the winner moves.
    pub fn learn(&mut self, inputs: ArrayView2<f32>, rate: f32, radius: f32) -> Result<(), Error> {
        check_inputs(inputs, self.weights.ncols())?;
        setting((0.0..=1.0).contains(&rate), "the rate must be from 0 to 1")?;
        setting(radius >= 0.0, "the radius must be 0 or more")?;
        for row in inputs.rows() {
            let winner = largest(&self.weights.map_axis(Axis(1), |unit| -distance(unit, row)));
            let [down, across] = self.place(winner);
            for unit in 0..self.weights.nrows() {
                let [y, x] = self.place(unit);
                let pull =
                    nearness(y.abs_diff(down), radius) * nearness(x.abs_diff(across), radius);
                let share = rate * pull as f32;
                let mut weights = self.weights.row_mut(unit);
                weights.zip_mut_with(&row, |weight, value| *weight += share * (value - *weight));
            }
        }
        Ok(())
    }

    /// The unit nearest to each row.
    pub fn predict(&self, inputs: ArrayView2<f32>) -> Result<Vec<usize>, Error> {
        check_inputs(inputs, self.weights.ncols())?;
        Codebook::new(self.weights.view())?.nearest(inputs)
    }

    /// The rows and columns of the grid.
    pub fn grid(&self) -> [usize; 2] {
        self.grid
    }

    /// A unit's row and column.
    pub fn place(&self, unit: usize) -> [usize; 2] {
        [unit / self.grid[1], unit % self.grid[1]]
    }

    /// A row for each unit: its position in the input space.
    pub fn weights(&self) -> ArrayView2<'_, f32> {
        self.weights.view()
    }

    /// The U-matrix: each unit's mean distance to those beside it. High values mark the borders between clusters.
    pub fn u_matrix(&self) -> Array2<f32> {
        let [rows, columns] = self.grid;
        let unit = |(y, x): (usize, usize)| self.weights.row(y * columns + x);
        Array2::from_shape_fn(self.grid, |(y, x)| {
            let beside = [(y.wrapping_sub(1), x), (y + 1, x), (y, x.wrapping_sub(1)), (y, x + 1)];
            let beside = beside.into_iter().filter(|&(y, x)| y < rows && x < columns);
            let gaps: Array1<_> = beside.map(|other| distance(unit((y, x)), unit(other))).collect();
            gaps.mean().unwrap_or(0.0)
        })
    }

    /// How many rows land on each place of the grid.
    pub fn hits(&self, inputs: ArrayView2<f32>) -> Result<Array2<usize>, Error> {
        let mut hits = Array2::zeros(self.grid);
        self.predict(inputs)?.into_iter().for_each(|unit| hits[self.place(unit)] += 1);
        Ok(hits)
    }

    /// The mean distance from a row to its unit.
    pub fn quantisation_error(&self, inputs: ArrayView2<f32>) -> Result<f32, Error> {
        at_least("rows", 1, inputs.nrows())?;
        let pairs = inputs.rows().into_iter().zip(self.predict(inputs)?);
        let sum: f64 =
            pairs.map(|(row, unit)| f64::from(distance(row, self.weights.row(unit)))).sum();
        Ok((sum / inputs.nrows() as f64) as f32)
    }

    /// Shares each unit's row of `values` with the units along one axis of the grid.
    fn spread(&self, values: ArrayView2<f64>, axis: usize, radius: f32) -> Array2<f64> {
        let step = [self.grid[1], 1][axis];
        let pulls: Vec<_> = (0..self.grid[axis]).map(|steps| nearness(steps, radius)).collect();
        let mut spread = Array2::zeros(values.dim());
        for (unit, mut sum) in spread.rows_mut().into_iter().enumerate() {
            let here = self.place(unit)[axis];
            for there in 0..self.grid[axis] {
                let other = unit - here * step + there * step;
                sum.scaled_add(pulls[here.abs_diff(there)], &values.row(other));
            }
        }
        spread
    }
}

fn units([rows, columns]: [usize; 2]) -> Result<usize, Error> {
    let units = rows.saturating_mul(columns);
    setting((1..=MAX_UNITS).contains(&units), "a map has 1 to 4096 units")?;
    Ok(units)
}

fn nearness(steps: usize, radius: f32) -> f64 {
    if steps == 0 { 1.0 } else { (-0.5 * (steps as f64 / f64::from(radius)).powi(2)).exp() }
}

fn distance(one: ArrayView1<f32>, other: ArrayView1<f32>) -> f32 {
    Zip::from(one).and(other).fold(0.0, |sum, one, other| sum + (one - other).powi(2)).sqrt()
}

impl ModelFile for Som {
    const KIND: &'static str = "self-organising map";

    fn validate(&self) -> Result<(), String> {
        stored(
            units(self.grid) == Ok(self.weights.nrows())
                && check_samples(self.weights.view()).is_ok(),
        )
    }
}
