//! A model's columns, and how their cells become a net's inputs and targets.

use bp_core::ndarray::Array2;
use sheet::{Cell, Fault, Sheet};

use crate::infer::is_unknown;
use crate::labels::Labels;
use crate::remarks::Tally;
use crate::scale::{Compression, Scale};
use crate::table::{Column, Table, is_missing, require_number};
use crate::{Error, Remarks};

/// A scaled value is held within this, so that no sum in a net overflows.
const MAX_SCALED: f64 = 1e9;

/// A column that a model reads or predicts.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub(crate) name: String,
    pub(crate) coding: Coding,
    pub(crate) unit: Unit,
    pub(crate) range: Option<[f64; 2]>,
}

/// What a field made of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Usual,
    Missing,
    /// A label that it does not know.
    Unknown,
    /// A number that is further from the training range than half that range.
    Outside,
}

/// The unit that a column's numbers had in training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The model was saved in format version 1, which kept no units.
    Unknown,
    /// The column had no unit.
    Plain,
    /// A percent or currency sign. The model takes `12%` as 0.12.
    Sign(char),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Coding {
    /// The scaled number; then its compressed copy, if any; then any flag of `fill`.
    Number { scale: Scale, compression: Option<Compression>, fill: Option<Fill> },
    /// A value for each label: 1 for the cell's own, and 0 for the others.
    Labels { labels: Labels, may_be_empty: bool },
}

/// The value that is imputed for a missing number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fill {
    pub value: f64,
    /// Whether the net also gets a missing-value indicator. It does only if training had gaps, since
    /// an input that was always 0 has untrained weights.
    pub is_flagged: bool,
}

impl Field {
    pub(crate) fn new(column: &Column, coding: Coding) -> Self {
        Self {
            name: column.name.clone(),
            range: matches!(coding, Coding::Number { .. }).then_some(column.summary.range),
            coding,
            unit: column.sign.map_or(Unit::Plain, Unit::Sign),
        }
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The unit that the column had in training.
    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// The least and the greatest number in training. Models of format version 1 kept none.
    pub fn range(&self) -> Option<[f64; 2]> {
        self.range
    }

    /// Whether the numbers of a column with this `sign` are in another unit than those of training.
    pub(crate) fn differs_in_unit(&self, sign: Option<char>) -> bool {
        let usual_form = |sign| match sign {
            '％' => '%',
            '￥' | '元' => '¥',
            other => other,
        };
        match self.unit {
            _ if self.labels().is_some() => false,
            Unit::Unknown => false,
            Unit::Plain => sign.is_some(),
            Unit::Sign(own) => sign.map(usual_form) != Some(usual_form(own)),
        }
    }

    /// Whether a cell of this target holds no answer to learn from or to score.
    pub(crate) fn lacks_answer(&self, cell: Cell) -> bool {
        match &self.coding {
            Coding::Number { .. } => is_missing(cell),
            Coding::Labels { labels, .. } => {
                cell.is_empty() || is_unknown(cell.text) && labels.find(cell).is_none()
            }
        }
    }

    /// The classes or categories, unless the column holds numbers.
    pub fn labels(&self) -> Option<&[String]> {
        match &self.coding {
            Coding::Number { .. } => None,
            Coding::Labels { labels, .. } => Some(labels.names()),
        }
    }

    /// The number of a net's inputs or outputs that the column takes.
    pub(crate) fn width(&self) -> usize {
        match &self.coding {
            Coding::Number { compression, fill, .. } => {
                1 + usize::from(compression.is_some())
                    + usize::from(fill.is_some_and(|fill| fill.is_flagged))
            }
            Coding::Labels { labels, .. } => labels.names().len(),
        }
    }

    /// A number's scale. Labels are not scaled.
    pub(crate) fn scale(&self) -> Scale {
        match self.coding {
            Coding::Number { scale, .. } => scale,
            Coding::Labels { .. } => Scale { centre: 0.0, spread: 1.0 },
        }
    }

    /// Appends a cell's values.
    #[inline]
    pub(crate) fn encode(&self, cell: Cell, values: &mut Vec<f32>) -> Result<Reading, Fault> {
        match &self.coding {
            Coding::Number { scale, compression, fill } => {
                let filled = fill.filter(|_| is_missing(cell));
                let number = filled.map_or_else(|| require_number(cell), |fill| Ok(fill.value))?;
                values.push(scale.apply(number).clamp(-MAX_SCALED, MAX_SCALED) as f32);
                values.extend(compression.map(|compression| {
                    compression.apply(number).clamp(-MAX_SCALED, MAX_SCALED) as f32
                }));
                values.extend(
                    fill.filter(|fill| fill.is_flagged).map(|_| f32::from(filled.is_some())),
                );
                let is_far =
                    |[low, high]: [f64; 2]| (2.0 * number - low - high).abs() > 2.0 * (high - low);
                Ok(match filled {
                    Some(_) => Reading::Missing,
                    None if self.range.is_some_and(is_far) => Reading::Outside,
                    None => Reading::Usual,
                })
            }
            Coding::Labels { may_be_empty: false, .. } if cell.is_empty() => Err(Fault::EmptyCell),
            Coding::Labels { labels, .. } => {
                let own = labels.find(cell);
                let start = values.len();
                values.resize(start + self.width(), 0.0);
                if let Some(label) = own {
                    values[start + label] = 1.0;
                }
                Ok(match own {
                    Some(_) => Reading::Usual,
                    None if cell.is_empty() => Reading::Missing,
                    None => Reading::Unknown,
                })
            }
        }
    }

    fn is_valid(&self) -> bool {
        match &self.coding {
            Coding::Number { scale, compression, fill } => {
                scale.is_valid()
                    && compression.is_none_or(|both| both.inner.is_valid() && both.outer.is_valid())
                    && fill.is_none_or(|fill| fill.value.is_finite())
            }
            Coding::Labels { labels, .. } => !labels.names().is_empty(),
        }
    }
}

/// The columns that a model reads, and those that it predicts.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    /// The columns that the model reads.
    pub inputs: Vec<Field>,
    /// The columns that it predicts.
    pub targets: Vec<Field>,
    /// The column that weights the rows in training.
    pub weight: Option<String>,
}

impl Schema {
    /// Groups the targets by net, or "head": each class target has its own, and adjacent number targets share one.
    pub(crate) fn heads(&self) -> impl Iterator<Item = &[Field]> {
        self.targets.chunk_by(|a, b| a.labels().is_none() && b.labels().is_none())
    }

    pub(crate) fn is_valid(&self) -> bool {
        let is_plain = |target: &Field| target.labels().is_some() || target.width() == 1;
        !self.inputs.is_empty()
            && self.inputs.iter().chain(&self.targets).all(Field::is_valid)
            && self.targets.iter().all(is_plain)
    }
}

pub(crate) fn width(fields: &[Field]) -> usize {
    fields.iter().map(Field::width).sum()
}

/// Where a file has a field.
pub(crate) struct Place {
    pub column: usize,
    /// The field's unit, if the file's numbers have another.
    wanted_unit: Option<Unit>,
}

impl Place {
    /// Zero is the same in any unit, and is often written without one.
    #[inline]
    pub fn check_unit(&self, cell: Cell) -> Result<(), Fault> {
        match self.wanted_unit {
            Some(unit) if cell.number.is_some_and(|number| number != 0.0) => {
                Err(Self::unit_fault(unit, cell))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn unit_fault(unit: Unit, cell: Cell) -> Fault {
        let trained = match unit {
            Unit::Sign(sign) => format!("the unit {sign}"),
            _ => "no unit".into(),
        };
        let number = cell.number.filter(|_| cell.is_bare);
        let text = number.map_or(cell.text.into(), |number| number.to_string());
        Fault::Invalid(format!(
            "this column had {trained} in training, but here it has {text:?}; write it as it was in training"
        ))
    }
}

pub(crate) fn locate(fields: &[Field], sheet: &Sheet) -> Result<Vec<Place>, Error> {
    let place = |field: &Field| {
        let column = sheet.column(&field.name)?;
        let wanted_unit = field.differs_in_unit(sheet.unit(column)).then_some(field.unit);
        Ok(Place { column, wanted_unit })
    };
    fields.iter().map(place).collect()
}

/// Encodes the first columns of `table`, one for each field, and takes them out of it.
pub(crate) fn encode(
    fields: &[Field],
    table: &mut Table,
    known_labels_only: bool,
) -> Result<(Array2<f32>, Remarks), Error> {
    // The split and the trainer each make a copy.
    table.check_size(width(fields), 3 * size_of::<f32>() * table.rows() * width(fields))?;
    let mut values = Vec::with_capacity(table.rows() * width(fields));
    let mut tallies = vec![Tally::default(); fields.len()];
    for row in 0..table.rows() {
        for ((field, column), tally) in fields.iter().zip(&table.columns).zip(&mut tallies) {
            let fault = match field.encode(column.cell(row), &mut values) {
                Ok(Reading::Usual) => continue,
                Ok(Reading::Unknown) if known_labels_only => {
                    Fault::Invalid("the model does not have this class".into())
                }
                Ok(unusual) => {
                    tally.see(field, unusual, table.line(row), column.cell(row).text);
                    continue;
                }
                Err(fault) => fault,
            };
            return Err(table.error_at(row, column, fault));
        }
    }
    table.columns.drain(..fields.len());
    let values = Array2::from_shape_vec((table.rows(), width(fields)), values);
    Ok((values.expect("rows are whole"), Remarks::of_inputs(tallies)))
}
