use bp_core::random::seeded;
use bp_core::{Activation, ModelFile, Network};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::Error;
use crate::codebook::{BLOCK_ROWS, Codebook, k_means};
use crate::error::{check_inputs, check_pairs, check_samples, is_positive, setting, stored};
use crate::linear::{is_layer, layer, least_squares, shuffled};

const MAX_CENTRES: usize = 4000;
/// The widths tried, narrowest first, in units of the usual gap between neighbouring centres.
const WIDTHS: [f32; 7] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
const RIDGES: [f32; 4] = [1e-5, 1e-3, 1e-1, 1.0];
/// With fewer rows than this, none are held out to choose the width and the ridge.
const MIN_ROWS_TO_CHOOSE: usize = 20;
/// The most rows that the choice of the width and the ridge looks at, for each centre.
const CHOICE_ROWS: usize = 20;

/// How an [`Rbf`] net is fitted. A width or ridge left as `None` is chosen on a fifth of the rows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RbfSettings {
    /// The most hidden units, up to 4,000. `None` takes 8 √samples, up to 1,000.
    pub centres: Option<usize>,
    /// The Gaussians' sigma.
    pub width: Option<f32>,
    /// The weight of the squared output weights beside the summed squared error.
    pub ridge: Option<f32>,
    /// Seeds the centres and the choice of rows.
    pub seed: u64,
}

/// A radial basis function net: units exp(-|x - c|² / 2σ²) feed a linear layer fitted by least squares.
///
/// Distances are Euclidean, so scale the columns first. For classes, give one-hot targets and take
/// the largest output.
#[derive(Clone, Debug, PartialEq)]
pub struct Rbf {
    pub(crate) centres: Array2<f32>,
    pub(crate) width: f32,
    pub(crate) output: Network,
}

impl Rbf {
    /// Places the centres by k-means, and fits the output layer.
    pub fn fit(
        inputs: ArrayView2<f32>,
        targets: ArrayView2<f32>,
        settings: &RbfSettings,
    ) -> Result<Self, Error> {
        check_pairs(inputs, targets)?;
        let usual = ((8.0 * (inputs.nrows() as f32).sqrt()) as usize).min(1000);
        let count = settings.centres.unwrap_or(usual).min(inputs.nrows());
        check_count(count)?;
        let centres = k_means(inputs, count, &mut seeded(settings.seed))?;
        Self::fit_with_centres(centres, inputs, targets, settings)
    }

    /// [`Self::fit`] with a unit at each row of `centres`.
    pub fn fit_with_centres(
        centres: Array2<f32>,
        inputs: ArrayView2<f32>,
        targets: ArrayView2<f32>,
        settings: &RbfSettings,
    ) -> Result<Self, Error> {
        check_pairs(inputs, targets)?;
        check_count(centres.nrows())?;
        check_inputs(centres.view(), inputs.ncols())?;
        setting(settings.width.is_none_or(is_positive), "the width must be above 0")?;
        setting(settings.ridge.is_none_or(is_positive), "the ridge must be above 0")?;
        let codebook = Codebook::new(centres.view())?;
        let gap = usual_gap(&codebook, centres.view())?;
        let data = Data {
            codebook,
            units: centres.nrows(),
            inputs: inputs.view(),
            targets: targets.view(),
        };
        let rows = shuffled(inputs.nrows(), &mut seeded(settings.seed));
        let (width, ridge) = match (settings.width, settings.ridge) {
            (Some(width), Some(ridge)) => (width, ridge),
            (width, ridge) if rows.len() < MIN_ROWS_TO_CHOOSE => {
                (width.unwrap_or(gap), ridge.unwrap_or(1e-3))
            }
            (width, ridge) => data.choose(
                &rows[..rows.len().min(CHOICE_ROWS * data.units.max(200))],
                &width.map_or(WIDTHS.map(|factor| factor * gap).to_vec(), |width| vec![width]),
                &ridge.map_or(RIDGES.to_vec(), |ridge| vec![ridge]),
            )?,
        };
        let output = data.equations(&rows, width)?.solve(ridge)?;
        Ok(Self { centres, width, output })
    }

    /// The outputs for each row.
    pub fn predict(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        check_inputs(inputs, self.centres.ncols())?;
        let codebook = Codebook::new(self.centres.view())?;
        let mut outputs = Array2::zeros((inputs.nrows(), self.output.output().size()));
        let blocks = inputs.axis_chunks_iter(Axis(0), BLOCK_ROWS);
        for (block, mut outputs) in blocks.zip(outputs.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS)) {
            outputs.assign(&self.output.predict(gaussians(&codebook, block, self.width)?.view())?);
        }
        Ok(outputs)
    }

    /// The hidden units' outputs for each row.
    pub fn hidden_outputs(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        check_inputs(inputs, self.centres.ncols())?;
        gaussians(&Codebook::new(self.centres.view())?, inputs, self.width)
    }

    /// A row for each hidden unit.
    pub fn centres(&self) -> ArrayView2<'_, f32> {
        self.centres.view()
    }

    /// The Gaussians' sigma.
    pub fn width(&self) -> f32 {
        self.width
    }
}

fn check_count(centres: usize) -> Result<(), Error> {
    setting((1..=MAX_CENTRES).contains(&centres), "an RBF net has 1 to 4000 centres")
}

fn gaussians(codebook: &Codebook, rows: ArrayView2<f32>, width: f32) -> Result<Array2<f32>, Error> {
    let gain = (-0.5 / (width * width)).max(f32::MIN);
    // The floor keeps products clear of subnormal numbers, which are very slow.
    Ok(codebook.squared_distances(rows)?.mapv_into(|square| (gain * square).max(-40.0).exp()))
}

/// The mean distance from a centre to the nearest other one, or 1 if there is none.
fn usual_gap(codebook: &Codebook, centres: ArrayView2<f32>) -> Result<f32, Error> {
    let mut squares = codebook.squared_distances(centres)?;
    squares.diag_mut().fill(f32::INFINITY);
    let nearest = squares.fold_axis(Axis(0), f32::INFINITY, |least, &square| least.min(square));
    Ok(nearest.sqrt().mean().filter(|&gap| is_positive(gap)).unwrap_or(1.0))
}

struct Data<'a> {
    codebook: Codebook,
    units: usize,
    inputs: ArrayView2<'a, f32>,
    targets: ArrayView2<'a, f32>,
}

impl Data<'_> {
    /// The width and ridge that, fitted on four fifths of `rows`, err least on the rest.
    fn choose(&self, rows: &[usize], widths: &[f32], ridges: &[f32]) -> Result<(f32, f32), Error> {
        let (held, fitted) = rows.split_at(rows.len() / 5);
        let inputs = self.inputs.select(Axis(0), held);
        let targets = self.targets.select(Axis(0), held);
        let mut best = (f32::INFINITY, widths[0], ridges[0]);
        for &width in widths {
            let equations = self.equations(fitted, width)?;
            let hidden = gaussians(&self.codebook, inputs.view(), width)?;
            for &ridge in ridges {
                let Ok(output) = equations.solve(ridge) else { continue };
                let error = (output.predict(hidden.view())? - &targets).pow2().sum();
                if error < best.0 {
                    best = (error, width, ridge);
                }
            }
            if best.1 != width {
                break;
            }
        }
        Ok((best.1, best.2))
    }

    fn equations(&self, rows: &[usize], width: f32) -> Result<Equations, Error> {
        let mut products = Array2::zeros((self.units, self.units));
        let mut moments = Array2::zeros((self.units, self.targets.ncols()));
        let mut hidden_means = Array2::zeros((1, self.units));
        let targets = self.targets.select(Axis(0), rows).mapv(f64::from);
        let target_means = targets.sum_axis(Axis(0)).insert_axis(Axis(0)) / rows.len() as f64;
        let targets = targets - &target_means;
        for (block, targets) in
            rows.chunks(BLOCK_ROWS).zip(targets.axis_chunks_iter(Axis(0), BLOCK_ROWS))
        {
            let inputs = self.inputs.select(Axis(0), block);
            let hidden = gaussians(&self.codebook, inputs.view(), width)?.mapv(f64::from);
            // The products are symmetric, so strips on and below the diagonal do.
            for first in (0..self.units).step_by(128) {
                let end = self.units.min(first + 128);
                let strip = hidden.slice(s![.., first..end]);
                let earlier = hidden.slice(s![.., ..end]);
                general_mat_mul(
                    1.0,
                    &strip.t(),
                    &earlier,
                    1.0,
                    &mut products.slice_mut(s![first..end, ..end]),
                );
            }
            general_mat_mul(1.0, &hidden.t(), &targets, 1.0, &mut moments);
            hidden_means.scaled_add(1.0 / rows.len() as f64, &hidden.sum_axis(Axis(0)));
        }
        general_mat_mul(-(rows.len() as f64), &hidden_means.t(), &hidden_means, 1.0, &mut products);
        Ok(Equations { products, moments, hidden_means, target_means })
    }
}

/// The normal equations of the output layer, centred so that the ridge does not penalise the biases.
struct Equations {
    products: Array2<f64>,
    moments: Array2<f64>,
    hidden_means: Array2<f64>,
    target_means: Array2<f64>,
}

impl Equations {
    fn solve(&self, ridge: f32) -> Result<Network, Error> {
        let weights = least_squares(self.products.view(), self.moments.view(), ridge.into());
        let weights = weights.ok_or(Error::Diverged)?;
        let biases = &self.target_means - self.hidden_means.dot(&weights);
        let [weights, biases] = [weights, biases].map(|values| values.mapv(|value| value as f32));
        layer(weights.view(), biases.row(0), Activation::Linear)
    }
}

impl ModelFile for Rbf {
    const KIND: &'static str = "RBF net";

    fn validate(&self) -> Result<(), String> {
        stored(
            check_samples(self.centres.view()).is_ok()
                && is_positive(self.width)
                && is_layer(&self.output, Activation::Linear)
                && self.output.input().size() == self.centres.nrows(),
        )
    }
}
