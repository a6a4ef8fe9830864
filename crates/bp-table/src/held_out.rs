//! Evidence from rows that a model never learnt from: scores, cross-validation and the inputs' importance.

use std::ops::ControlFlow;

use bp_core::ndarray::{Array2, Axis, s};
use bp_core::random::rand::seq::SliceRandom;
use bp_core::random::seeded;

use crate::train::Observer;
use crate::{Dataset, Error, Evaluation, Plan, Progress, TableModel};

/// Importance is measured on about this many rows: a sample of more, or fewer shuffled several times.
const IMPORTANCE_ROWS: usize = 2000;
const MAX_SHUFFLES: usize = 10;

/// Rows, each with a model that did not learn from it.
#[derive(Clone, Debug)]
pub struct HeldOut {
    /// At least one, and all with the same schema.
    pub(crate) parts: Vec<(TableModel, Dataset)>,
    /// The number of folds that the table was cut into, if the parts are folds.
    pub(crate) folds: Option<usize>,
}

/// How much a model relies on an input.
#[derive(Clone, Debug, PartialEq)]
pub struct Importance {
    /// The column's name.
    pub column: String,
    /// How far the mean squared error rises when the column is shuffled among the rows.
    ///
    /// That error is of the standardised number, so the rise is about the fall in R², or of the
    /// probabilities, where it is the Brier score.
    pub rise: f64,
}

impl HeldOut {
    /// A model with test rows from [`Dataset::read_for_scoring`].
    pub fn new(model: &TableModel, test: Dataset) -> Result<Self, Error> {
        model.check_schema(&test)?;
        Ok(Self { parts: vec![(model.without_training_state(), test)], folds: None })
    }

    /// The number of folds, if this is a whole cross-validation.
    pub fn folds(&self) -> Option<usize> {
        self.folds.filter(|&folds| folds == self.parts.len())
    }

    /// The score on all the rows together.
    pub fn score(&self) -> Result<Evaluation, Error> {
        let mut evaluation = Evaluation::new(&self.parts[0].1.schema.targets);
        self.parts.iter().try_for_each(|(model, rows)| evaluation.add_rows(model, rows))?;
        Ok(evaluation)
    }

    /// The permutation importance of each input, the greatest first.
    pub fn importance(&self, seed: u64) -> Result<Vec<Importance>, Error> {
        let mut rng = seeded(seed);
        let all_rows = self.parts.iter().map(|(_, rows)| rows.rows()).sum::<usize>();
        let sampled = |(model, rows): &(TableModel, Dataset)| {
            let mut chosen = Vec::from_iter(0..rows.rows());
            chosen.shuffle(&mut rng);
            chosen.truncate(rows.rows().div_ceil(all_rows.div_ceil(IMPORTANCE_ROWS)));
            (model.clone(), rows.select(&chosen))
        };
        let mut sample = Self { parts: self.parts.iter().map(sampled).collect(), folds: None };
        let intact_loss = sample.score()?.loss();
        // Values move between the parts, since a fold may have a single row.
        let inputs = Vec::from_iter(sample.parts.iter().map(|(_, rows)| rows.inputs.view()));
        let pool = bp_core::ndarray::concatenate(Axis(0), &inputs).expect("the parts are alike");
        let in_order = Vec::from_iter(0..pool.nrows());
        let shuffles = (IMPORTANCE_ROWS / pool.nrows()).clamp(1, MAX_SHUFFLES);

        let mut importances = Vec::new();
        let mut start = 0;
        for field in &self.parts[0].1.schema.inputs {
            let values = pool.slice(s![.., start..start + field.width()]);
            let mut order = in_order.clone();
            let mut rise = 0.0;
            for _ in 0..shuffles {
                order.shuffle(&mut rng);
                sample.replace_inputs(start, &values.select(Axis(0), &order));
                rise += (sample.score()?.loss() - intact_loss) / shuffles as f64;
            }
            sample.replace_inputs(start, &values.to_owned());
            importances.push(Importance { column: field.name.clone(), rise });
            start += field.width();
        }
        importances.sort_by(|a, b| b.rise.total_cmp(&a.rise));
        Ok(importances)
    }

    /// Overwrites the inputs from `first_column` on, through all the parts.
    fn replace_inputs(&mut self, first_column: usize, values: &Array2<f32>) {
        let columns = first_column..first_column + values.ncols();
        let mut first_row = 0;
        for (_, rows) in &mut self.parts {
            let own = values.slice(s![first_row..first_row + rows.rows(), ..]);
            rows.inputs.slice_mut(s![.., columns.clone()]).assign(&own);
            first_row += rows.rows();
        }
    }
}

impl Plan {
    /// Cuts the rows into `folds` parts, and follows the whole plan on all but each part.
    ///
    /// The columns keep the scaling that all rows gave them. `None` means that `observer` interrupted it.
    pub fn cross_validate(
        &self,
        data: &Dataset,
        folds: usize,
        observer: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Option<HeldOut>, Error> {
        let mut parts = Vec::new();
        for split in data.folds(folds, self.seed)? {
            let mut was_interrupted = false;
            let watcher: Observer = &mut |progress| {
                let flow = observer(progress);
                was_interrupted |= flow.is_break();
                flow
            };
            let trained = self.train_with(&data.select(&split.training), None, watcher)?;
            if was_interrupted {
                return Ok(None);
            }
            parts.push((trained.model.without_training_state(), data.select(&split.validation)));
        }
        Ok(Some(HeldOut { parts, folds: Some(folds) }))
    }
}
