//! Trained nets together with the columns that they read and predict.

use std::io::Write;

use bp_core::ndarray::{Array2, ArrayView2};
use bp_core::{Checkpoint, Model, ModelFile};
use classic_nets::{Cascade, Perceptron, Rbf};
use serde::{Deserialize, Serialize};
use sheet::Sheet;

use crate::batches::{self, Unknown, rounded};
use crate::dataset::row_of;
use crate::schema::{Coding, width};
use crate::{Error, Field, Schema};

/// Answers for the rows of any table that has the input columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableModel {
    pub(crate) schema: Schema,
    /// One for each of [`Schema::heads`].
    pub(crate) nets: Vec<Net>,
    /// The share of the rows that the nets never learnt from, and the seed that chose them.
    pub(crate) held_out: (f32, u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Net {
    Backprop(Box<Backprop>),
    Perceptron(Perceptron),
    Rbf(Rbf),
    Cascade(Cascade),
}

/// A dense net, with what it takes to train on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Checkpoint")]
pub(crate) struct Backprop {
    pub checkpoint: Checkpoint,
    /// The checkpoint's own model, ready to run.
    #[serde(skip_serializing)]
    pub model: Model,
}

impl From<Checkpoint> for Backprop {
    fn from(checkpoint: Checkpoint) -> Self {
        Self { model: checkpoint.model(), checkpoint }
    }
}

impl Net {
    /// Scaled numbers, or a score for each class: its probability, if the net has them.
    fn outputs(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        Ok(match self {
            Self::Backprop(net) if net.model.classes().is_some() => {
                net.model.probabilities(inputs)?
            }
            Self::Backprop(net) => net.model.predict(inputs)?,
            Self::Perceptron(net) => net.predict(inputs)?,
            Self::Rbf(net) => net.predict(inputs)?,
            Self::Cascade(net) => net.predict(inputs)?,
        })
    }

    fn validate(&self) -> Result<(), String> {
        match self {
            Self::Backprop(net) => net.checkpoint.validate(),
            Self::Perceptron(net) => net.validate(),
            Self::Rbf(net) => net.validate(),
            Self::Cascade(net) => net.validate(),
        }
    }
}

/// What a model makes of one target in one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer<'a> {
    /// A number, in the column's own units.
    Number(f64),
    /// A class.
    Class {
        /// Its place in [`Field::labels`].
        index: usize,
        /// Its name.
        label: &'a str,
        /// A score for each class: probabilities, if [`TableModel::has_probabilities`].
        scores: &'a [f32],
    },
}

impl<'a> Answer<'a> {
    /// The answers in a row of outputs, one for each target.
    pub(crate) fn all(targets: &'a [Field], mut outputs: &'a [f32]) -> impl Iterator<Item = Self> {
        targets.iter().map_while(move |target| {
            let scores = outputs.split_off(..target.width())?;
            Some(match &target.coding {
                Coding::Number { scale, .. } => Self::Number(scale.undo(scores[0].into())),
                Coding::Labels { labels, .. } => {
                    let index = largest(scores);
                    Self::Class { index, label: &labels.names()[index], scores }
                }
            })
        })
    }
}

/// The place of the first of the largest values.
pub(crate) fn largest(values: &[f32]) -> usize {
    (1..values.len()).fold(0, |best, place| if values[place] > values[best] { place } else { best })
}

impl TableModel {
    /// The columns that the model reads and predicts.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Whether there are classes, and their scores are probabilities. A perceptron's and an RBF net's are not.
    pub fn has_probabilities(&self) -> bool {
        self.schema.targets.iter().any(|target| target.labels().is_some())
            && self.nets.iter().all(|net| matches!(net, Net::Backprop(..) | Net::Cascade(_)))
    }

    /// Streams a table, and calls `take` with each row's answers, one for each target.
    pub fn predict(
        &self,
        sheet: Sheet,
        mut take: impl FnMut(&[Answer]),
    ) -> Result<Vec<Unknown>, Error> {
        batches::for_each(
            sheet,
            &self.schema.inputs,
            |_, _| Ok(()),
            |inputs, _: &[()]| self.answer(inputs, |_, answers| take(answers)),
        )
    }

    /// Streams a table, and writes CSV: the columns `keep`, then each target and, if asked, its classes' probabilities.
    pub fn write_predictions(
        &self,
        sheet: Sheet,
        keep: &[String],
        probabilities: bool,
        out: impl Write,
    ) -> Result<Vec<Unknown>, Error> {
        if probabilities && !self.has_probabilities() {
            return Err(Error::Unsupported(
                "only classes that were learnt by back-propagation or cascade-correlation have probabilities",
            ));
        }
        let mut names = Vec::new();
        for target in &self.schema.targets {
            names.push(target.name.clone());
            let labels = target.labels().filter(|_| probabilities).unwrap_or_default();
            names.extend(labels.iter().map(|label| format!("p({}={label})", target.name)));
        }
        batches::write_csv(sheet, &self.schema.inputs, (keep, names), out, |inputs, cells| {
            self.answer(inputs, |_, answers| {
                for (target, answer) in self.schema.targets.iter().zip(answers) {
                    match *answer {
                        Answer::Number(number) => {
                            cells.push(rounded(number, target.scale().spread))
                        }
                        Answer::Class { label, scores, .. } => {
                            cells.push(label.into());
                            let scores = if probabilities { scores } else { &[] };
                            cells.extend(scores.iter().map(|score| format!("{score:.6}")));
                        }
                    }
                }
            })
        })
    }

    /// Calls `take` with the number and the answers of each row of `inputs`.
    pub(crate) fn answer(
        &self,
        inputs: ArrayView2<f32>,
        mut take: impl FnMut(usize, &[Answer]),
    ) -> Result<(), Error> {
        let outputs =
            self.nets.iter().map(|net| net.outputs(inputs)).collect::<Result<Vec<_>, _>>()?;
        let (heads, mut answers) = (Vec::from_iter(self.schema.heads()), Vec::new());
        for row in 0..inputs.nrows() {
            answers.clear();
            for (head, outputs) in heads.iter().zip(&outputs) {
                answers.extend(Answer::all(head, row_of(outputs, row)));
            }
            take(row, &answers);
        }
        Ok(())
    }
}

impl ModelFile for TableModel {
    const KIND: &'static str = "table model";

    fn validate(&self) -> Result<(), String> {
        self.nets.iter().try_for_each(Net::validate)?;
        let row = Array2::zeros((1, width(&self.schema.inputs)));
        let fits = |(net, head): (&Net, &[Field])| {
            net.outputs(row.view()).is_ok_and(|outputs| outputs.ncols() == width(head))
        };
        let is_sound = self.schema.is_sound()
            && !self.nets.is_empty()
            && self.nets.len() == self.schema.heads().count()
            && self.nets.iter().zip(self.schema.heads()).all(fits)
            && (0.0..1.0).contains(&self.held_out.0);
        if is_sound { Ok(()) } else { Err("its nets do not fit its columns".into()) }
    }
}
