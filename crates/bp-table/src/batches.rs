//! Streams a file as batches of encoded rows, and writes a row of CSV for each.

use std::collections::HashSet;
use std::io::{self, Write};

use bp_core::ndarray::ArrayView2;
use sheet::{Row, Sheet, as_text, name_key};

use crate::schema::{locate, width};
use crate::{Error, Field};

/// A batch has up to this many rows, and fewer if they would be over this many values.
const BATCH_ROWS: usize = 512;
const BATCH_VALUES: usize = 1 << 20;

/// A text input that held categories which the model has no input for. Those cells are encoded as all zeros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    /// The column's name.
    pub column: String,
    /// The number of such cells.
    pub cells: u64,
    /// The line of the first.
    pub line: u64,
    /// The text of the first.
    pub text: String,
}

/// Calls `answer` with each batch of inputs and with whatever `extract` collected from the same rows.
pub(crate) fn for_each<T>(
    mut sheet: Sheet,
    fields: &[Field],
    mut extract: impl FnMut(Row, &mut Vec<T>) -> Result<(), Error>,
    mut answer: impl FnMut(ArrayView2<f32>, &[T]) -> Result<(), Error>,
) -> Result<Vec<Unknown>, Error> {
    let columns = locate(fields, &sheet)?;
    let width = width(fields);
    let mut unknown: Vec<Option<Unknown>> = vec![None; fields.len()];
    let mut values = Vec::new();
    let mut extracted = Vec::new();
    loop {
        for _ in 0..(BATCH_VALUES / width).clamp(1, BATCH_ROWS) {
            let Some(row) = sheet.next_row()? else { break };
            for ((field, &column), unknown) in fields.iter().zip(&columns).zip(&mut unknown) {
                let cell = row.cell(column)?;
                if !field.encode(cell, &mut values).map_err(|fault| row.fault(column, fault))? {
                    let column = field.name.clone();
                    let text = cell.text.into();
                    unknown
                        .get_or_insert(Unknown { column, cells: 0, line: row.line(), text })
                        .cells += 1;
                }
            }
            extract(row, &mut extracted)?;
        }
        if values.is_empty() {
            return Ok(unknown.into_iter().flatten().collect());
        }
        let inputs = ArrayView2::from_shape((values.len() / width, width), &values);
        answer(inputs.expect("rows are whole"), &extracted)?;
        values.clear();
        extracted.clear();
    }
}

/// Writes the columns `keep` of each row, followed by the cells that `answer` makes of it.
///
/// `answer` appends the cells of a whole batch, row after row, one for each of `names`.
pub(crate) fn write_csv(
    sheet: Sheet,
    fields: &[Field],
    (keep, names): (&[String], Vec<String>),
    out: impl Write,
    mut answer: impl FnMut(ArrayView2<f32>, &mut Vec<String>) -> Result<(), Error>,
) -> Result<Vec<Unknown>, Error> {
    let kept = keep.iter().map(|name| sheet.column(name)).collect::<Result<Vec<_>, _>>()?;
    locate(fields, &sheet)?;
    let mut out = csv::Writer::from_writer(out);
    let taken = HashSet::<String>::from_iter(keep.iter().map(|name| name_key(name)));
    let new_name = |name: &String| {
        if taken.contains(&name_key(name)) { format!("predicted {name}") } else { name.clone() }
    };
    let header =
        kept.iter().map(|&column| sheet.names()[column].clone()).chain(names.iter().map(new_name));
    write_row(&mut out, header)?;

    let extract = |row: Row, cells: &mut Vec<String>| {
        cells.extend(kept.iter().map(|&column| row.text(column).to_owned()));
        Ok(())
    };
    let mut answers = Vec::new();
    let unknown = for_each(sheet, fields, extract, |inputs, cells| {
        answers.clear();
        answer(inputs, &mut answers)?;
        for (row, answers) in answers.chunks(names.len()).enumerate() {
            write_row(&mut out, cells[row * kept.len()..][..kept.len()].iter().chain(answers))?;
        }
        Ok(())
    })?;
    out.flush()?;
    Ok(unknown)
}

pub(crate) fn write_row(
    out: &mut csv::Writer<impl Write>,
    cells: impl IntoIterator<Item = impl AsRef<str>>,
) -> io::Result<()> {
    let write = || {
        cells
            .into_iter()
            .try_for_each(|cell| out.write_field(as_text(cell.as_ref()).as_bytes()))?;
        out.write_record(None::<&[u8]>)
    };
    // csv's own conversion loses the `ErrorKind`, which callers need to detect a closed pipe.
    write().map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    })
}

/// `value` with as many decimals as give `spread` six significant digits.
pub(crate) fn rounded(value: f64, spread: f64) -> String {
    let decimals = (5.0 - spread.log10().floor()).clamp(0.0, 40.0);
    format!("{value:.0$}", decimals as usize)
}
