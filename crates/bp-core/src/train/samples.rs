use ndarray::{ArrayView2, Axis};

use super::set::Set;
use super::{ClassWeights, Config};
use crate::error::expect_size;
use crate::holdout::Split;
use crate::kernels::all_finite;
use crate::kernels::buffer::LANES;
use crate::{Activation, ClassCode, Error, Model, Network, Objective, Readout, Scaler, Scaling};

/// Rows that are copied and scaled at a time.
const GATHER_ROWS: usize = 64;

/// Rows of raw inputs, with what the net should answer.
#[derive(Clone, Copy, Debug)]
pub struct Samples<'a> {
    /// A row a sample.
    pub inputs: ArrayView2<'a, f32>,
    /// The right answers.
    pub targets: Targets<'a>,
    /// How much each sample counts. Only their ratios matter.
    pub weights: Option<&'a [f32]>,
}

/// The right answers to [`Samples`].
#[derive(Clone, Copy, Debug)]
pub enum Targets<'a> {
    /// A class for each sample.
    Classes {
        /// Each below `classes`.
        labels: &'a [usize],
        /// The number of classes.
        classes: usize,
    },
    /// A row of numbers for each sample.
    Values(ArrayView2<'a, f32>),
}

impl<'a> Samples<'a> {
    /// Samples to classify, with `labels` below `classes`.
    pub fn classes<'i: 'a>(
        inputs: ArrayView2<'i, f32>,
        labels: &'a [usize],
        classes: usize,
    ) -> Self {
        Self {
            inputs: inputs.reborrow(),
            targets: Targets::Classes { labels, classes },
            weights: None,
        }
    }

    /// Samples for regression.
    pub fn values<'i: 'a, 't: 'a>(
        inputs: ArrayView2<'i, f32>,
        targets: ArrayView2<'t, f32>,
    ) -> Self {
        Self {
            inputs: inputs.reborrow(),
            targets: Targets::Values(targets.reborrow()),
            weights: None,
        }
    }

    /// Sets how much each sample counts.
    pub fn weighted(self, weights: &'a [f32]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let rows = self.inputs.nrows();
        if rows == 0 {
            return Err(Error::Data("there are no samples".into()));
        }
        expect_finite("input", self.inputs)?;
        match self.targets {
            Targets::Values(values) => {
                expect_size("target rows", rows, values.nrows())?;
                expect_finite("target", values)?;
            }
            Targets::Classes { labels, classes } => {
                expect_size("labels", rows, labels.len())?;
                if classes > ClassCode::MAX_CLASSES {
                    return Err(Error::Data(format!(
                        "{classes} classes are over the limit of {}",
                        ClassCode::MAX_CLASSES
                    )));
                }
                if let Some(row) = labels.iter().position(|&label| label >= classes) {
                    let number = row + 1;
                    let label = labels[row];
                    return Err(Error::Data(format!(
                        "the label of sample {number} is {label}, which is not below {classes}"
                    )));
                }
            }
        }
        let weights = self.weights.unwrap_or_default();
        expect_size("sample weights", self.weights.map_or(0, |_| rows), weights.len())?;
        match weights.iter().position(|weight| !(0.0..f32::INFINITY).contains(weight)) {
            Some(row) => {
                Err(Error::Data(format!("the weight of sample {} is {}", row + 1, weights[row])))
            }
            None => Ok(()),
        }
    }

    /// Holds out a `share` of each class.
    pub(super) fn split(&self, share: f32, seed: u64) -> Split {
        let class = |row: usize| match self.targets {
            Targets::Classes { labels, .. } => labels[row],
            Targets::Values(_) => 0,
        };
        Split::random(self.inputs.nrows(), class, share, seed)
    }

    /// An untrained model for these samples, with its scaling fitted to `rows`.
    pub(super) fn model(&self, config: &Config, rows: &[usize]) -> Result<Model, Error> {
        let fit = |values: ArrayView2<f32>, fit: &dyn Fn(ArrayView2<f32>) -> Scaler| {
            if rows.len() == values.nrows() {
                fit(values)
            } else {
                fit(values.select(Axis(0), rows).view())
            }
        };
        let (outputs, readout) = match self.targets {
            Targets::Classes { classes, .. } => {
                let code = ClassCode {
                    classes,
                    code: config.code,
                    levels: config.levels,
                    logits: config.gives_logits(),
                };
                (code.outputs(), Readout::Classes(code))
            }
            Targets::Values(values) => {
                let bounded =
                    config.output != Activation::Linear && config.target_scaling != Scaling::None;
                let scaler = fit(values, &|values| {
                    if bounded {
                        Scaler::fit_between(values, config.levels)
                    } else {
                        Scaler::fit(config.target_scaling, values)
                    }
                });
                (values.ncols(), Readout::Values(scaler))
            }
        };
        let sizes = [&[self.inputs.ncols()], &config.hidden[..], &[outputs]].concat();
        let network = Network::dense(&sizes, config.activation, config.output, 0)?;
        Model::new(
            fit(self.inputs, &|inputs| Scaler::fit(config.scaling, inputs)),
            network,
            readout,
        )
    }

    /// Each class's weight, given the training `rows`; empty if they are all equal.
    pub(super) fn class_weights(&self, config: &Config, rows: &[usize]) -> Result<Vec<f32>, Error> {
        match (&config.class_weights, self.targets) {
            (ClassWeights::Equal, _) if config.objective != Objective::CrossEntropy => {
                Ok(Vec::new())
            }
            (_, Targets::Values(_)) => Err(Error::Config(
                "class weights and cross-entropy need classes, not values".into(),
            )),
            (ClassWeights::Equal, _) => Ok(Vec::new()),
            (ClassWeights::Given(weights), Targets::Classes { classes, .. }) => {
                expect_size("class weights", classes, weights.len()).map(|()| weights.clone())
            }
            (ClassWeights::Balanced, Targets::Classes { labels, classes }) => {
                let mut totals = vec![0.0; classes];
                for &row in rows {
                    totals[labels[row]] +=
                        self.weights.map_or(1.0, |weights| f64::from(weights[row]));
                }
                Ok(totals
                    .into_iter()
                    .map(|total| if total > 0.0 { total.recip() as f32 } else { 0.0 })
                    .collect())
            }
        }
    }

    /// `rows`, scaled and encoded for `model`'s net.
    pub(super) fn encode(
        &self,
        rows: &[usize],
        model: &Model,
        class_weights: &[f32],
    ) -> Result<Set, Error> {
        let gather = |values: ArrayView2<f32>, scaler: &Scaler, what| {
            expect_size(what, scaler.gains().len(), values.ncols())?;
            let mut raw = Vec::new();
            let mut scaled = vec![0.0; rows.len() * values.ncols()];
            for (rows, scaled) in
                rows.chunks(GATHER_ROWS).zip(scaled.chunks_mut(GATHER_ROWS * values.ncols()))
            {
                raw.clear();
                for row in rows.iter().map(|&row| values.row(row)) {
                    raw.extend_from_slice(row.as_standard_layout().as_slice().unwrap_or_default());
                }
                if !scaler.scale(&raw, scaled) {
                    return Err(Error::Data("values are too far apart to be scaled".into()));
                }
            }
            Ok(scaled)
        };
        let mut weights: Vec<_> =
            rows.iter().map(|&row| self.weights.map_or(1.0, |all| f64::from(all[row]))).collect();
        let mut targets = match (self.targets, model.readout()) {
            (Targets::Values(values), Readout::Values(scaler)) => {
                gather(values, scaler, "target columns")?
            }
            (Targets::Classes { labels, classes }, Readout::Classes(code)) => {
                expect_size("classes", code.classes, classes)?;
                for (weight, &row) in weights.iter_mut().zip(rows) {
                    *weight *=
                        class_weights.get(labels[row]).map_or(1.0, |&weight| f64::from(weight));
                }
                rows.iter().flat_map(|&row| code.targets(labels[row])).collect()
            }
            _ => return Err(Error::Data("classes and values are mixed up as targets".into())),
        };
        let mean = weights.iter().sum::<f64>() / rows.len() as f64;
        if mean == 0.0 {
            return Err(Error::Data("every sample has a weight of 0".into()));
        }
        targets.extend([0.0; LANES]);
        Ok(Set {
            widths: [model.inputs(), model.network().output().size()],
            inputs: gather(self.inputs, model.scaler(), "input columns")?,
            targets,
            weights: weights.iter().map(|weight| (weight / mean) as f32).collect(),
        })
    }
}

fn expect_finite(what: &str, values: ArrayView2<f32>) -> Result<(), Error> {
    if values.as_slice_memory_order().is_some_and(all_finite) {
        return Ok(());
    }
    match values.indexed_iter().find(|(_, value)| !value.is_finite()) {
        Some(((row, column), value)) => {
            Err(Error::Data(format!("{what} {} of sample {} is {value}", column + 1, row + 1)))
        }
        None => Ok(()),
    }
}
