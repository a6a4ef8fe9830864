//! Decodes a row of a net's outputs into numbers and classes.

use bp_core::ndarray::Array2;

use crate::schema::{Coding, Field};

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
        /// A score for each class: probabilities, if [`TableModel::has_probabilities`](crate::TableModel::has_probabilities).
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

pub(crate) fn row_of(values: &Array2<f32>, row: usize) -> &[f32] {
    &values.as_slice().expect("the values are stored row by row")[row * values.ncols()..]
        [..values.ncols()]
}

pub(crate) fn select_rows(values: &Array2<f32>, rows: &[usize]) -> Array2<f32> {
    let mut selected = Vec::with_capacity(rows.len() * values.ncols());
    rows.iter().for_each(|&row| selected.extend_from_slice(row_of(values, row)));
    Array2::from_shape_vec((rows.len(), values.ncols()), selected).expect("rows are whole")
}
