//! Trained nets together with the columns that they read and predict.

use std::io::Write;

use bp_core::ndarray::{Array2, ArrayView2};
use bp_core::{Model, ModelFile};
use classic_nets::{Cascade, Perceptron, Rbf};
use sheet::Sheet;

use crate::answer::row_of;
use crate::batches::{self, Unknown, rounded};
use crate::schema::width;
use crate::{Answer, Error, Field, Schema};

/// Answers for the rows of any table that has the input columns.
#[derive(Clone, Debug, PartialEq)]
pub struct TableModel {
    pub(crate) schema: Schema,
    /// One for each of [`Schema::heads`].
    pub(crate) nets: Vec<Net>,
    /// An encoded [`TrainingState`](crate::training_state::TrainingState). Only resuming decodes it.
    pub(crate) training_state: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Net {
    Backprop(Model),
    Perceptron(Perceptron),
    Rbf(Rbf),
    Cascade(Cascade),
}

impl Net {
    /// Scaled numbers, or a score for each class: its probability, if the net has them.
    fn outputs(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        Ok(match self {
            Self::Backprop(net) if net.classes().is_some() => net.probabilities(inputs)?,
            Self::Backprop(net) => net.predict(inputs)?,
            Self::Perceptron(net) => net.predict(inputs)?,
            Self::Rbf(net) => net.predict(inputs)?,
            Self::Cascade(net) => net.predict(inputs)?,
        })
    }

    fn validate(&self) -> Result<(), String> {
        match self {
            Self::Backprop(net) => net.validate(),
            Self::Perceptron(net) => net.validate(),
            Self::Rbf(net) => net.validate(),
            Self::Cascade(net) => net.validate(),
        }
    }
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
        let heads = Vec::from_iter(self.schema.heads());
        let mut answers = Vec::new();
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

impl TableModel {
    /// Says what is wrong with a model that was just decoded.
    pub(crate) fn check(&self) -> Result<(), String> {
        self.nets.iter().try_for_each(Net::validate)?;
        let row = Array2::zeros((1, width(&self.schema.inputs)));
        let fits = |(net, head): (&Net, &[Field])| {
            net.outputs(row.view()).is_ok_and(|outputs| outputs.ncols() == width(head))
        };
        let is_valid = self.schema.is_valid()
            && !self.nets.is_empty()
            && self.nets.len() == self.schema.heads().count()
            && self.nets.iter().zip(self.schema.heads()).all(fits);
        if is_valid { Ok(()) } else { Err("its nets do not fit its columns".into()) }
    }
}
