//! A table read for training: its columns chosen, typed and encoded.

use bp_core::holdout::Split;
use bp_core::ndarray::Array2;
use bp_core::random::rand::seq::SliceRandom;
use bp_core::random::seeded;
use sheet::{Fault, Sheet};

use crate::answer::{row_of, select_rows};
use crate::infer::{self, Hints};
use crate::schema::{encode, locate};
use crate::table::{Column, Table, require_number};
use crate::{Answer, Columns, Error, Remarks, Schema, Targets, Unused};

/// A table as arrays, with a row for each sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    pub(crate) schema: Schema,
    pub(crate) inputs: Array2<f32>,
    pub(crate) targets: Array2<f32>,
    pub(crate) weights: Option<Vec<f32>>,
    unused: Vec<(String, Unused)>,
    remarks: Remarks,
}

impl Dataset {
    /// Reads a table, and works out its schema. Rows that lack a target are skipped.
    pub fn read(mut sheet: Sheet, options: &Columns) -> Result<Self, Error> {
        let find = |names: &[String]| -> Result<Vec<_>, _> {
            names.iter().map(|name| sheet.column(name)).collect()
        };
        let ignored = find(&options.ignore)?;
        let text = find(&options.text)?;
        let wanted = find(&options.inputs)?;
        let weight = find(options.weight.as_slice())?;
        let (mut inputs, unnamed): (Vec<_>, Vec<_>) = (0..sheet.names().len())
            .filter(|column| !ignored.contains(column) && !weight.contains(column))
            .partition(|&column| !sheet.names()[column].is_empty());
        let mut targets = match &options.targets {
            Targets::Last(count) => inputs[inputs.len().saturating_sub(*count)..].to_vec(),
            Targets::Named(names) => find(names)?,
        };
        targets.sort_unstable();
        targets.dedup();
        inputs.retain(|column| targets.binary_search(column).is_err());
        inputs.retain(|column| wanted.is_empty() || wanted.contains(column));
        if inputs.is_empty() {
            return Err(no_inputs(&sheet, &[]));
        }
        // Prediction finds columns by name, so a duplicate name is an error.
        for &column in inputs.iter().chain(&targets) {
            sheet.column(&sheet.names()[column])?;
        }

        let has_labels = |column| targets.binary_search(&column).is_ok() || text.contains(&column);
        let mut table =
            Table::read(&mut sheet, &[&inputs[..], &targets, &weight].concat(), has_labels)?;
        let mut skipped = Vec::new();
        for place in inputs.len()..inputs.len() + targets.len() {
            let is_gap = infer::target_gap_test(&table.columns[place], options.task);
            skipped.extend(table.skip_rows(place, is_gap)?);
        }
        let target_columns = table.columns.split_off(inputs.len());
        let target = |column| infer::target(&table, column, options.task);
        let targets =
            target_columns[..targets.len()].iter().map(target).collect::<Result<Vec<_>, _>>()?;
        let has_classes = targets.iter().all(|target| target.labels().is_some());

        let unnamed =
            unnamed.iter().map(|column| (format!("column {}", column + 1), Unused::Unnamed));
        let mut fields = Vec::new();
        let mut unused = unnamed.collect::<Vec<_>>();
        for column in std::mem::take(&mut table.columns) {
            let hints = Hints {
                used: !wanted.is_empty(),
                alone: inputs.len() == 1,
                text: text.contains(&column.index),
            };
            match infer::input(&table, &column, hints, options, has_classes)? {
                Ok(field) => {
                    fields.push(field);
                    table.columns.push(column);
                }
                Err(reason) => unused.push((column.name, reason)),
            }
        }
        if fields.is_empty() {
            return Err(no_inputs(&sheet, &unused));
        }
        table.columns.extend(target_columns);
        let weight = options.weight.clone();
        let data = Self::encode(Schema { inputs: fields, targets, weight }, table, true)?;
        // Categories beyond the commonest are a known limit, and no news in training.
        let remarks = Remarks { filled: data.remarks.filled, skipped, ..Remarks::default() };
        Ok(Self { unused, remarks, ..data })
    }

    /// Reads a table with the columns and scaling of a model that exists.
    pub fn read_as(sheet: Sheet, schema: &Schema) -> Result<Self, Error> {
        Self::read_with_schema(sheet, schema, true)
    }

    /// [`Self::read_as`] for rows that are only scored. They need no weights, and may have classes that the model lacks.
    pub fn read_for_scoring(sheet: Sheet, schema: &Schema) -> Result<Self, Error> {
        Self::read_with_schema(sheet, schema, false)
    }

    fn read_with_schema(
        mut sheet: Sheet,
        schema: &Schema,
        is_for_training: bool,
    ) -> Result<Self, Error> {
        let mut places = locate(&schema.inputs, &sheet)?;
        places.extend(locate(&schema.targets, &sheet)?);
        let mut columns = Vec::from_iter(places.iter().map(|place| place.column));
        if let Some(weight) = schema.weight.as_ref().filter(|_| is_for_training) {
            columns.push(sheet.column(weight)?);
        }
        let mut table = Table::read(&mut sheet, &columns, |_| false)?;
        for (place, column) in places.iter().zip(&table.columns) {
            for (row, cell) in column.cells().enumerate() {
                place.check_unit(cell).map_err(|fault| table.error_at(row, column, fault))?;
            }
        }
        let mut skipped = Vec::new();
        for (place, target) in (schema.inputs.len()..).zip(&schema.targets) {
            skipped.extend(table.skip_rows(place, |cell| target.lacks_answer(cell))?);
        }
        let mut data = Self::encode(schema.clone(), table, is_for_training)?;
        data.remarks.skipped = skipped;
        Ok(data)
    }

    /// Encodes a table whose columns are the inputs, the targets and any weight.
    pub(crate) fn encode(
        schema: Schema,
        mut table: Table,
        known_classes_only: bool,
    ) -> Result<Self, Error> {
        let (inputs, remarks) = encode(&schema.inputs, &mut table, false)?;
        let (targets, _) = encode(&schema.targets, &mut table, known_classes_only)?;
        let weights = table.columns.first().map(|column| weights(&table, column)).transpose()?;
        Ok(Self { schema, inputs, targets, weights, unused: Vec::new(), remarks })
    }

    /// The numbers of the rows to learn from, and a `share` of them to validate on; `None` if that is no row.
    ///
    /// The validation rows are spread evenly over the first target, and each class keeps a row to learn from.
    pub(crate) fn split(&self, share: f32, seed: u64) -> Result<Option<(Vec<usize>, Self)>, Error> {
        if !(0.0..1.0).contains(&share) {
            return Err(Error::Unsupported("the validation share must be from 0 to below 1"));
        }
        let Split { training, validation } = Split::systematic(self.strata(), share, seed);
        Ok((!validation.is_empty()).then(|| (training, self.select(&validation))))
    }

    /// Deals the rows out to `count` folds, each of which covers the first target evenly.
    pub(crate) fn folds(&self, count: usize, seed: u64) -> Result<Vec<Split>, Error> {
        if !(2..=self.rows()).contains(&count) {
            return Err(Error::Unsupported(
                "there must be at least 2 folds, and no more than rows",
            ));
        }
        let mut rng = seeded(seed);
        let mut order = Vec::from_iter(self.strata().enumerate());
        order.shuffle(&mut rng);
        order.sort_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut fold_of_row = vec![0; self.rows()];
        let mut turn = Vec::from_iter(0..count);
        for neighbours in order.chunks(count) {
            turn.shuffle(&mut rng);
            neighbours.iter().zip(&turn).for_each(|(&(row, _), &fold)| fold_of_row[row] = fold);
        }
        let split = |fold| {
            let (validation, training) =
                (0..self.rows()).partition(|&row| fold_of_row[row] == fold);
            Split { training, validation }
        };
        Ok((0..count).map(split).collect())
    }

    /// Each row's first target, as a class or a number.
    fn strata(&self) -> impl Iterator<Item = (usize, f64)> {
        self.target_rows().map(|row| match Answer::all(&self.schema.targets, row).next() {
            Some(Answer::Class { index, .. }) => (index, 0.0),
            Some(Answer::Number(number)) => (0, number),
            None => (0, 0.0),
        })
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self {
            schema: self.schema.clone(),
            inputs: select_rows(&self.inputs, rows),
            targets: select_rows(&self.targets, rows),
            weights: self.select_weights(rows),
            unused: Vec::new(),
            remarks: Remarks::default(),
        }
    }

    pub(crate) fn select_weights(&self, rows: &[usize]) -> Option<Vec<f32>> {
        self.weights.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect())
    }

    pub(crate) fn target_rows(&self) -> impl Iterator<Item = &[f32]> {
        (0..self.rows()).map(|row| row_of(&self.targets, row))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.inputs.nrows()
    }

    /// The columns in use.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The scaled inputs.
    pub fn inputs(&self) -> &Array2<f32> {
        &self.inputs
    }

    /// The targets: a standardised value for a number, and a 1 among 0s for a class.
    pub fn targets(&self) -> &Array2<f32> {
        &self.targets
    }

    /// The columns that were left out without being asked, and why.
    pub fn unused(&self) -> &[(String, Unused)] {
        &self.unused
    }

    /// The cells that were filled or were unusual, and the rows that were skipped.
    pub fn remarks(&self) -> &Remarks {
        &self.remarks
    }
}

fn no_inputs(sheet: &Sheet, unused: &[(String, Unused)]) -> Error {
    let cause = match (sheet.names().len(), unused.last()) {
        (1, _) => {
            "; the table has only one, as commas, semicolons, tabs or spaces must part its cells"
                .into()
        }
        (_, Some((name, reason))) => format!("; {name:?} was left out, as {reason}"),
        _ => String::new(),
    };
    sheet.error(format!("no column is left to learn from{cause}")).into()
}

fn weights(table: &Table, column: &Column) -> Result<Vec<f32>, Error> {
    let weight = |cell| match require_number(cell)? {
        weight @ 0.0.. => Ok(weight as f32),
        _ => Err(Fault::Invalid("a weight must be 0 or more".into())),
    };
    let placed = |(row, cell)| weight(cell).map_err(|fault| table.error_at(row, column, fault));
    column.cells().enumerate().map(placed).collect()
}
