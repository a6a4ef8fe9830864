//! Trained nets together with the columns that they read and predict.

use std::io::Write;

use bp_core::ndarray::{Array2, ArrayView2, s};
use bp_core::{Model, ModelFile};
use classic_nets::{Cascade, Perceptron, Rbf};
use sheet::Sheet;

use crate::answer::row_of;
use crate::batches::{self, rounded};
use crate::ensemble::{self, Member};
use crate::schema::width;
use crate::train::TrainingState;
use crate::{Answer, Dataset, Error, Field, Remarks, Schema, Unknown};

/// Answers for the rows of any table that has the input columns.
#[derive(Clone, Debug, PartialEq)]
pub struct TableModel {
    pub(crate) schema: Schema,
    /// One for each of [`Schema::heads`].
    pub(crate) nets: Vec<Net>,
    /// An encoded [`TrainingState`]. Only resuming decodes it.
    pub(crate) training_state: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Net {
    Backprop(Model),
    Perceptron(Perceptron),
    Rbf(Rbf),
    Cascade(Cascade),
    Average(Vec<Member>),
}

/// What [`TableModel::write_answers`] writes beside each row's answers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    /// Columns of the table to copy in front.
    pub keep: Vec<String>,
    /// Each class's probability.
    pub probabilities: bool,
    /// A last column, `outside training range`, that names the inputs which lie far outside it.
    pub marks: bool,
}

/// A dense net's scaled numbers, or its probabilities.
pub(crate) fn dense_outputs(net: &Model, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
    Ok(if net.classes().is_some() { net.probabilities(inputs)? } else { net.predict(inputs)? })
}

impl Net {
    /// Scaled numbers, or a score for each class: its probability, if the net has them.
    fn outputs(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        Ok(match self {
            Self::Backprop(net) => dense_outputs(net, inputs)?,
            Self::Average(members) => ensemble::outputs(members, inputs)?,
            Self::Perceptron(net) => net.predict(inputs)?,
            Self::Rbf(net) => net.predict(inputs)?,
            Self::Cascade(net) => net.predict(inputs)?,
        })
    }

    fn validate(&self, inputs: usize) -> Result<(), String> {
        match self {
            Self::Average(members) => ensemble::validate(members, inputs),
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
            && self.nets.iter().all(|net| !matches!(net, Net::Perceptron(_) | Net::Rbf(_)))
    }

    /// Streams a table, and calls `take` with each row's answers, one for each target.
    pub fn predict(
        &self,
        sheet: Sheet,
        mut take: impl FnMut(&[Answer]),
    ) -> Result<Vec<Unknown>, Error> {
        let answer = |batch: batches::Batch, _: &[()]| self.answer(batch.inputs, &mut take);
        Ok(batches::for_each(sheet, &self.schema.inputs, |_, _| Ok(true), answer)?.unknown)
    }

    /// Streams a table, and writes CSV: the columns `keep`, then each target and, if asked, its classes' probabilities.
    pub fn write_predictions(
        &self,
        sheet: Sheet,
        keep: &[String],
        probabilities: bool,
        out: impl Write,
    ) -> Result<Vec<Unknown>, Error> {
        let extras = Extras { keep: keep.into(), probabilities, marks: false };
        Ok(self.write_answers(sheet, &extras, out)?.unknown)
    }

    /// [`Self::write_predictions`] that can mark rows, and tells all that was unusual in them.
    pub fn write_answers(
        &self,
        sheet: Sheet,
        extras: &Extras,
        out: impl Write,
    ) -> Result<Remarks, Error> {
        let &Extras { ref keep, probabilities, marks } = extras;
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
        names.extend(marks.then(|| "outside training range".into()));
        batches::write_csv(sheet, &self.schema.inputs, (keep, names), out, |batch, cells| {
            let mut outside = batch.outside.iter().peekable();
            let mut row = 0;
            self.answer(batch.inputs, |answers| {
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
                if marks {
                    let own = std::iter::from_fn(|| outside.next_if(|cell| cell.0 == row));
                    cells.push(Vec::from_iter(own.map(|cell| cell.1.name())).join("; "));
                }
                row += 1;
            })
        })
    }

    /// Calls `take` with the answers of each row of `inputs`.
    pub(crate) fn answer(
        &self,
        inputs: ArrayView2<f32>,
        mut take: impl FnMut(&[Answer]),
    ) -> Result<(), Error> {
        let outputs = self.outputs(inputs)?;
        let mut answers = Vec::new();
        for row in 0..inputs.nrows() {
            answers.clear();
            answers.extend(Answer::all(&self.schema.targets, row_of(&outputs, row)));
            take(&answers);
        }
        Ok(())
    }

    /// The outputs of all nets, side by side.
    pub(crate) fn outputs(&self, inputs: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        if let [only] = &self.nets[..] {
            return only.outputs(inputs);
        }
        let mut all = Array2::zeros((inputs.nrows(), width(&self.schema.targets)));
        let mut start = 0;
        for net in &self.nets {
            let own = net.outputs(inputs)?;
            all.slice_mut(s![.., start..start + own.ncols()]).assign(&own);
            start += own.ncols();
        }
        Ok(all)
    }

    pub(crate) fn with_training_state(self, state: &TrainingState) -> Result<Self, Error> {
        Ok(Self { training_state: state.to_bytes()?, ..self })
    }

    pub(crate) fn without_training_state(&self) -> Self {
        Self { schema: self.schema.clone(), nets: self.nets.clone(), training_state: Vec::new() }
    }

    pub(crate) fn check_schema(&self, data: &Dataset) -> Result<(), Error> {
        match data.schema == self.schema {
            true => Ok(()),
            false => Err(Error::Unsupported("the rows were not read with the model's schema")),
        }
    }

    /// Says what is wrong with a model that was just decoded.
    pub(crate) fn check(&self) -> Result<(), String> {
        self.nets.iter().try_for_each(|net| net.validate(width(&self.schema.inputs)))?;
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
