//! How well a model's answers match the targets of a table.

use bp_core::Confusion;
use bp_core::ndarray::Axis;
use sheet::{Cell, Fault, Row, Sheet};

use crate::batches::{self, Unknown};
use crate::schema::{Coding, locate};
use crate::table::{NO_ROWS, require_number};
use crate::totals::Totals;
use crate::{Answer, Dataset, Error, Field, TableModel};

/// A model's score on each of its targets.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// The number of rows.
    pub rows: u64,
    /// A score for each target, in the order of [`Schema::targets`](crate::Schema::targets).
    pub scores: Vec<Score>,
    /// Categories of the inputs that the model does not know.
    pub unknown: Vec<Unknown>,
}

/// The score on one target.
#[derive(Clone, Debug, PartialEq)]
pub enum Score {
    /// The table has one class more than the model, for the rows whose class the model never saw.
    Classes(Confusion),
    /// The errors in a number.
    Numbers(Errors),
}

/// The errors in a number, in its column's own units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Errors {
    count: f64,
    squared: f64,
    absolute: f64,
    /// The mean of the true values, and the sum of their squared distances from it.
    mean: f64,
    scatter: f64,
}

impl Errors {
    pub(crate) fn add(&mut self, truth: f64, answer: f64) {
        self.count += 1.0;
        self.squared += (answer - truth).powi(2);
        self.absolute += (answer - truth).abs();
        let distance = truth - self.mean;
        self.mean += distance / self.count;
        self.scatter += distance * (truth - self.mean);
    }

    /// The mean squared error.
    pub fn mse(&self) -> f64 {
        self.squared / self.count
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.absolute / self.count
    }

    /// The share of the true values' variance that the answers explain, if they vary.
    pub fn r2(&self) -> Option<f64> {
        (self.scatter > 0.0).then(|| 1.0 - self.squared / self.scatter)
    }
}

#[derive(Clone, Copy)]
enum Truth {
    Class(usize),
    Number(f64),
}

impl Truth {
    fn in_cell(target: &Field, cell: Cell) -> Result<Self, Fault> {
        match &target.coding {
            Coding::Number { .. } => require_number(cell).map(Self::Number),
            Coding::Labels { .. } if cell.is_empty() => Err(Fault::EmptyCell),
            Coding::Labels { labels, .. } => {
                Ok(Self::Class(labels.find(cell).unwrap_or(target.width())))
            }
        }
    }
}

impl Evaluation {
    fn new(targets: &[Field]) -> Self {
        let score = |target: &Field| match target.labels() {
            Some(labels) => Score::Classes(Confusion::new(labels.len() + 1)),
            None => Score::Numbers(Errors::default()),
        };
        Self { rows: 0, scores: targets.iter().map(score).collect(), unknown: Vec::new() }
    }

    fn add(&mut self, truths: impl Iterator<Item = Truth>, answers: &[Answer]) {
        self.rows += 1;
        for ((score, truth), answer) in self.scores.iter_mut().zip(truths).zip(answers) {
            match (score, truth, answer) {
                (Score::Classes(table), Truth::Class(truth), Answer::Class { index, .. }) => {
                    table.add(truth, *index).expect("the table has every class");
                }
                (Score::Numbers(errors), Truth::Number(truth), Answer::Number(answer)) => {
                    errors.add(truth, *answer);
                }
                _ => unreachable!("all three follow the same targets"),
            }
        }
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
    pub fn evaluate(&self, sheet: Sheet) -> Result<Evaluation, Error> {
        let targets = &self.schema.targets;
        let columns = locate(targets, &sheet)?;
        let no_rows = sheet.error(NO_ROWS);
        let mut totals = Totals::default();
        let extract = |row: Row, truths: &mut Vec<Truth>| {
            totals.see(row)?;
            for (target, &column) in targets.iter().zip(&columns) {
                let truth = Truth::in_cell(target, row.cell(column)?);
                truths.push(truth.map_err(|fault| row.fault(column, fault))?);
            }
            Ok(())
        };
        let mut evaluation = Evaluation::new(targets);
        let unknown = batches::for_each(sheet, &self.schema.inputs, extract, |inputs, truths| {
            self.answer(inputs, |row, answers| {
                evaluation.add(truths[row * targets.len()..].iter().copied(), answers);
            })
        })?;
        totals.finish()?;
        if evaluation.rows == 0 {
            Err(no_rows.into())
        } else {
            Ok(Evaluation { unknown, ..evaluation })
        }
    }

    /// Scores the model on rows that were read with its schema.
    pub(crate) fn score(&self, data: &Dataset) -> Result<Evaluation, Error> {
        const BATCH_ROWS: usize = 1024;
        let mut evaluation = Evaluation::new(&self.schema.targets);
        let mut targets = data.target_rows();
        for inputs in data.inputs.axis_chunks_iter(Axis(0), BATCH_ROWS) {
            self.answer(inputs, |_, answers| {
                let truths = Answer::all(&self.schema.targets, targets.next().unwrap_or_default());
                let truths = truths.map(|truth| match truth {
                    Answer::Class { index, .. } => Truth::Class(index),
                    Answer::Number(number) => Truth::Number(number),
                });
                evaluation.add(truths, answers);
            })?;
        }
        Ok(evaluation)
    }
}
