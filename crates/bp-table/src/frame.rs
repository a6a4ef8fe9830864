//! Tables that are already in memory, such as arrays from another language.

use bp_core::ndarray::Array2;
use sheet::Cell;

use crate::infer::{self, Hints};
use crate::schema::encode;
use crate::table::Table;
use crate::{Answer, Columns, Dataset, Error, Field, Schema, TableModel, Task};

/// The cells of a column.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// Numbers, with NaN for a missing one.
    Numbers(Vec<f64>),
    /// Categories or classes, with an empty text for a missing one.
    Texts(Vec<String>),
}

/// A text as the cell of a file, so that `3` and `3.0` are one label here as well.
pub(crate) fn text_cell(text: &str) -> Cell<'_> {
    let text = text.trim();
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    Cell { text, number, is_bare: number.is_some() }
}

impl Dataset {
    /// Takes named columns, of which the last is the target.
    ///
    /// Nothing is inferred: texts are categories or classes, and only an empty column is left out.
    pub fn from_columns(columns: &[(String, Values)]) -> Result<Self, Error> {
        let is_text = |index: usize| matches!(columns[index].1, Values::Texts(_));
        let mut table = Table::from_columns(columns)?;
        let target_column = table.columns.pop().ok_or_else(|| table.error("there is no target"))?;
        let task =
            if is_text(target_column.index) { Task::Classification } else { Task::Regression };
        let targets = vec![infer::target(&table, &target_column, Some(task))?];
        let mut inputs = Vec::new();
        for column in std::mem::take(&mut table.columns) {
            let hints = Hints { used: true, alone: false, text: is_text(column.index) };
            if let Ok(field) = infer::input(&table, &column, hints, &Columns::default(), false)? {
                inputs.push(field);
                table.columns.push(column);
            }
        }
        if inputs.is_empty() {
            return Err(table.error("no column is left to learn from"));
        }
        table.columns.push(target_column);
        Self::encode(Schema { inputs, targets, weight: None }, table, true)
    }
}

impl TableModel {
    /// For each row of some named columns: each number target, and the score of each class of the others.
    pub fn predict_columns(&self, columns: &[(String, Values)]) -> Result<Array2<f64>, Error> {
        let mut table = Table::from_columns(columns)?;
        table.arrange(self.schema.inputs.iter().map(Field::name))?;
        let (inputs, _) = encode(&self.schema.inputs, &mut table, false)?;
        let mut values = Vec::new();
        self.answer(inputs.view(), |answers| {
            for answer in answers {
                match *answer {
                    Answer::Number(number) => values.push(number),
                    Answer::Class { scores, .. } => {
                        values.extend(scores.iter().copied().map(f64::from))
                    }
                }
            }
        })?;
        let shape = (inputs.nrows(), values.len() / inputs.nrows());
        Ok(Array2::from_shape_vec(shape, values).expect("rows are whole"))
    }
}

impl Field {
    /// The place in [`Self::labels`] of the label that a text stands for, however it is spelt.
    pub fn find_label(&self, text: &str) -> Option<usize> {
        match &self.coding {
            crate::schema::Coding::Labels { labels, .. } => labels.find(text_cell(text)),
            crate::schema::Coding::Number { .. } => None,
        }
    }
}
