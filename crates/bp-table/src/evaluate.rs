//! How well a model's answers match the targets of a table.

use bp_core::Confusion;
use bp_core::ndarray::{ArrayView2, Axis};
use bp_core::random::rand::Rng;
use bp_core::random::{Random, seeded};
use sheet::{Cell, Fault, Row, Sheet};

use crate::answer::row_of;
use crate::metrics::{self, Measure, Roc};
use crate::remarks::Tally;
use crate::schema::{Coding, Reading, locate};
use crate::table::{NO_ROWS, require_number};
use crate::totals::Totals;
use crate::{Answer, Dataset, Error, Errors, Field, Remarks, TableModel, Unknown, batches};

/// ROC curves and charts need each row's answer. Beyond this many outputs, a random sample of the rows is kept.
const KEPT_OUTPUTS: usize = 1 << 19;
const BATCH_ROWS: usize = 1024;

/// A model's score on each of its targets.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// The number of rows.
    pub rows: u64,
    /// A score for each target, in the order of [`Schema::targets`](crate::Schema::targets).
    pub scores: Vec<Score>,
    /// Categories of the inputs that the model does not know.
    pub unknown: Vec<Unknown>,
    /// Those, and whatever else was unusual in a streamed table.
    pub remarks: Remarks,
    pub(crate) targets: Vec<Field>,
    /// For each number target, the errors of its training mean.
    baselines: Vec<Errors>,
    /// The sum of the squared errors of the scaled numbers and of the classes' scores.
    squared_error: f64,
    /// The kept rows, end to end.
    truths: Vec<Truth>,
    outputs: Vec<f32>,
    rng: Random,
}

/// The score on one target.
#[derive(Clone, Debug, PartialEq)]
pub enum Score {
    /// The table has one class more than the model, for the rows whose class the model never saw.
    Classes(Confusion),
    /// The errors in a number.
    Numbers(Errors),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Truth {
    Class(usize),
    Number(f64),
}

impl Truth {
    fn in_cell(target: &Field, cell: Cell) -> Result<Self, Fault> {
        match &target.coding {
            Coding::Number { .. } => require_number(cell).map(Self::Number),
            Coding::Labels { labels, .. } => {
                Ok(Self::Class(labels.find(cell).unwrap_or(target.width())))
            }
        }
    }

    /// The truth in encoded targets, where a class that the model never saw is all zeros.
    fn encoded(answer: Answer) -> Self {
        match answer {
            Answer::Class { index, scores, .. } if scores[index] > 0.0 => Self::Class(index),
            Answer::Class { scores, .. } => Self::Class(scores.len()),
            Answer::Number(number) => Self::Number(number),
        }
    }
}

impl Evaluation {
    pub(crate) fn new(targets: &[Field]) -> Self {
        let score = |target: &Field| match target.labels() {
            Some(labels) => Score::Classes(Confusion::new(labels.len() + 1)),
            None => Score::Numbers(Errors::default()),
        };
        Self {
            rows: 0,
            scores: targets.iter().map(score).collect(),
            unknown: Vec::new(),
            remarks: Remarks::default(),
            targets: targets.into(),
            baselines: vec![Errors::default(); targets.len()],
            squared_error: 0.0,
            truths: Vec::new(),
            outputs: Vec::new(),
            rng: seeded(0),
        }
    }

    /// Scores a model on more rows, which were read with its schema.
    pub(crate) fn add_rows(&mut self, model: &TableModel, data: &Dataset) -> Result<(), Error> {
        let mut target_rows = data.target_rows();
        for inputs in data.inputs.axis_chunks_iter(Axis(0), BATCH_ROWS) {
            let rows = target_rows.by_ref().take(inputs.nrows());
            let truths = rows.flat_map(|row| Answer::all(&data.schema.targets, row));
            self.add_batch(model, inputs, &Vec::from_iter(truths.map(Truth::encoded)))?;
        }
        Ok(())
    }

    fn add_batch(
        &mut self,
        model: &TableModel,
        inputs: ArrayView2<f32>,
        truths: &[Truth],
    ) -> Result<(), Error> {
        let outputs = model.outputs(inputs)?;
        for (row, truths) in truths.chunks(self.targets.len()).enumerate() {
            self.add(truths, row_of(&outputs, row));
            self.keep(truths, row_of(&outputs, row));
        }
        Ok(())
    }

    fn add(&mut self, truths: &[Truth], outputs: &[f32]) {
        self.rows += 1;
        for (target, answer) in Answer::all(&self.targets, outputs).enumerate() {
            match (&mut self.scores[target], truths[target], answer) {
                (
                    Score::Classes(table),
                    Truth::Class(truth),
                    Answer::Class { index, scores, .. },
                ) => {
                    table.add(truth, index).expect("the table has every class");
                    let miss = |(class, score): (usize, &f32)| score - f32::from(class == truth);
                    let misses = scores.iter().enumerate().map(miss);
                    self.squared_error += f64::from(misses.map(|miss| miss * miss).sum::<f32>());
                }
                (Score::Numbers(errors), Truth::Number(truth), Answer::Number(answer)) => {
                    let scale = self.targets[target].scale();
                    errors.add(truth, answer);
                    self.baselines[target].add(truth, scale.centre);
                    self.squared_error += ((answer - truth) / scale.spread).powi(2);
                }
                _ => unreachable!("all three follow the same targets"),
            }
        }
    }

    /// Reservoir sampling: every row so far is equally likely to be among the kept ones.
    fn keep(&mut self, truths: &[Truth], outputs: &[f32]) {
        let kept = self.outputs.len() / outputs.len();
        if self.outputs.len() < KEPT_OUTPUTS {
            self.truths.extend(truths);
            self.outputs.extend(outputs);
            return;
        }
        let slot = self.rng.random_range(0..self.rows) as usize;
        if slot < kept {
            self.truths[slot * truths.len()..][..truths.len()].copy_from_slice(truths);
            self.outputs[slot * outputs.len()..][..outputs.len()].copy_from_slice(outputs);
        }
    }

    fn kept(&self, target: usize) -> impl Iterator<Item = (Truth, &[f32])> {
        let start = crate::schema::width(&self.targets[..target]);
        let own = start..start + self.targets[target].width();
        let outputs = self.outputs.chunks(crate::schema::width(&self.targets));
        let rows = self.truths.chunks(self.targets.len()).zip(outputs);
        rows.map(move |(truths, outputs)| (truths[target], &outputs[own.clone()]))
    }

    /// The true and the predicted value of a number target, in each kept row.
    pub(crate) fn pairs(&self, target: usize) -> Vec<(f64, f64)> {
        let scale = self.targets[target].scale();
        let pair = |(truth, outputs): (Truth, &[f32])| match truth {
            Truth::Number(truth) => Some((truth, scale.undo(outputs[0].into()))),
            Truth::Class(_) => None,
        };
        self.kept(target).filter_map(pair).collect()
    }

    /// The ROC curve of a class of the target in that place, if some rows have it and some do not.
    ///
    /// It is exact up to half a million scores, and drawn from a random sample of the rows beyond.
    pub fn roc(&self, target: usize, class: usize) -> Option<Roc> {
        self.targets.get(target)?.labels()?.get(class)?;
        let scored =
            |(truth, scores): (Truth, &[f32])| (scores[class], truth == Truth::Class(class));
        Roc::of(self.kept(target).map(scored).collect())
    }

    /// The metrics of the target in that place, each beside a trivial baseline. Panics if there is no such target.
    pub fn measures(&self, target: usize) -> Vec<Measure> {
        match &self.scores[target] {
            Score::Numbers(errors) => metrics::of_numbers(errors, &self.baselines[target]),
            Score::Classes(table) => {
                let curves =
                    (0..self.targets[target].width()).filter_map(|class| self.roc(target, class));
                let auc = crate::scale::mean(curves.map(|curve| curve.area()));
                metrics::of_classes(table, auc.is_finite().then_some(auc))
            }
        }
    }

    /// The mean squared error of the standardised numbers and the classes' scores: one figure for all targets.
    pub(crate) fn loss(&self) -> f64 {
        self.squared_error / self.rows as f64 / self.targets.len() as f64
    }

    /// The share of right answers, averaged over the targets that are classes, if any are.
    pub fn accuracy(&self) -> Option<f64> {
        self.mean(
            |score| if let Score::Classes(table) = score { Some(table.accuracy()) } else { None },
        )
    }

    /// The mean squared error, averaged over the targets that are numbers, if any are.
    pub fn mse(&self) -> Option<f64> {
        self.mean(
            |score| if let Score::Numbers(errors) = score { Some(errors.mse()) } else { None },
        )
    }

    /// Whether the answers for some target are nearer the truth than guesses that ignore the inputs.
    pub fn beats_guessing(&self) -> bool {
        self.scores.iter().any(|score| match score {
            Score::Classes(table) => table.kappa() > 0.0,
            Score::Numbers(errors) => errors.r2().is_none_or(|r2| r2 > 0.0),
        })
    }

    fn mean(&self, measure: impl Fn(&Score) -> Option<f64>) -> Option<f64> {
        let values: Vec<_> = self.scores.iter().filter_map(measure).collect();
        (!values.is_empty()).then(|| crate::scale::mean(values.into_iter()))
    }
}

impl TableModel {
    /// Streams a table that has the inputs and the targets, and scores the model on it.
    ///
    /// A row that lacks a target is skipped.
    pub fn evaluate(&self, sheet: Sheet) -> Result<Evaluation, Error> {
        let targets = &self.schema.targets;
        let places = locate(targets, &sheet)?;
        let no_rows = sheet.error(NO_ROWS);
        let mut totals = Totals::default();
        let mut gaps = vec![Tally::default(); targets.len()];
        let extract = |row: Row, truths: &mut Vec<Truth>| {
            totals.see(row)?;
            let start = truths.len();
            for ((target, place), gaps) in targets.iter().zip(&places).zip(&mut gaps) {
                let cell = row.cell(place.column)?;
                if target.lacks_answer(cell) {
                    gaps.see(target, Reading::Missing, row.line(), cell.text);
                    truths.truncate(start);
                    return Ok(false);
                }
                let truth = place.check_unit(cell).and_then(|()| Truth::in_cell(target, cell));
                truths.push(truth.map_err(|fault| row.fault(place.column, fault))?);
            }
            Ok(true)
        };
        let mut evaluation = Evaluation::new(targets);
        let mut remarks =
            batches::for_each(sheet, &self.schema.inputs, extract, |batch, truths| {
                evaluation.add_batch(self, batch.inputs, truths)
            })?;
        totals.finish()?;
        if evaluation.rows == 0 {
            return Err(no_rows.into());
        }
        remarks.skipped = gaps.into_iter().filter_map(Tally::gaps).collect();
        Ok(Evaluation { unknown: remarks.unknown.clone(), remarks, ..evaluation })
    }

    /// Scores the model on rows that were read with its schema.
    pub(crate) fn score(&self, data: &Dataset) -> Result<Evaluation, Error> {
        let mut evaluation = Evaluation::new(&self.schema.targets);
        evaluation.add_rows(self, data)?;
        Ok(evaluation)
    }
}
