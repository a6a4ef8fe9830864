//! Streams a file as batches of encoded rows, and writes a row of CSV for each.

use std::collections::HashSet;
use std::io::{self, Write};

use bp_core::ndarray::ArrayView2;
use sheet::{Row, Sheet, as_text, name_key};

use crate::remarks::Tally;
use crate::schema::{Reading, locate, width};
use crate::{Error, Field, Remarks};

/// A batch has up to this many rows, and fewer if they would be over this many values.
const BATCH_ROWS: usize = 512;
const BATCH_VALUES: usize = 1 << 20;

/// Encoded rows.
pub(crate) struct Batch<'a> {
    pub inputs: ArrayView2<'a, f32>,
    /// The row and the field of each number that is far outside its training range, in order.
    pub outside: &'a [(usize, &'a Field)],
}

/// Calls `answer` with each batch of inputs and with whatever `extract` collected from the same rows.
///
/// A row for which `extract` returns `false` is skipped.
pub(crate) fn for_each<T>(
    mut sheet: Sheet,
    fields: &[Field],
    mut extract: impl FnMut(Row, &mut Vec<T>) -> Result<bool, Error>,
    mut answer: impl FnMut(Batch, &[T]) -> Result<(), Error>,
) -> Result<Remarks, Error> {
    let places = locate(fields, &sheet)?;
    let width = width(fields);
    let batch_rows = (BATCH_VALUES / width).clamp(1, BATCH_ROWS);
    let mut tallies = vec![Tally::default(); fields.len()];
    let mut values = Vec::new();
    let mut extracted = Vec::new();
    let mut outside = Vec::new();
    loop {
        let mut rows = 0;
        while rows < batch_rows {
            let Some(row) = sheet.next_row()? else { break };
            if !extract(row, &mut extracted)? {
                continue;
            }
            for ((field, place), tally) in fields.iter().zip(&places).zip(&mut tallies) {
                let cell = row.cell(place.column)?;
                let placed = |fault| row.fault(place.column, fault);
                place.check_unit(cell).map_err(placed)?;
                let reading = field.encode(cell, &mut values).map_err(placed)?;
                if reading != Reading::Usual {
                    tally.see(field, reading, row.line(), cell.text);
                    outside.extend((reading == Reading::Outside).then_some((rows, field)));
                }
            }
            rows += 1;
        }
        if rows == 0 {
            return Ok(Remarks::of_inputs(tallies));
        }
        let inputs = ArrayView2::from_shape((rows, width), &values).expect("rows are whole");
        answer(Batch { inputs, outside: &outside }, &extracted)?;
        values.clear();
        extracted.clear();
        outside.clear();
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
    mut answer: impl FnMut(Batch, &mut Vec<String>) -> Result<(), Error>,
) -> Result<Remarks, Error> {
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
        Ok(true)
    };
    let mut answers = Vec::new();
    let remarks = for_each(sheet, fields, extract, |batch, cells| {
        answers.clear();
        answer(batch, &mut answers)?;
        for (row, answers) in answers.chunks(names.len()).enumerate() {
            write_row(&mut out, cells[row * kept.len()..][..kept.len()].iter().chain(answers))?;
        }
        Ok(())
    })?;
    out.flush()?;
    Ok(remarks)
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
