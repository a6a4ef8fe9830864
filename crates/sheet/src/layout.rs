//! Finds the separator and the header from the start of a file.

use csv::StringRecord;

use crate::cell::Amount;
use crate::header;
use crate::number::read_any;
use crate::records::Records;

/// When two separators fit equally well, the one less likely to stand inside a cell comes first.
const SEPARATORS: [u8; 3] = *b"\t;,";
const SAMPLE_ROWS: usize = 200;

pub(crate) struct Layout {
    pub separator: u8,
    /// The rows above the header that are not blank.
    pub title_rows: usize,
    /// The first rows below it.
    pub rows: Vec<StringRecord>,
}

impl Layout {
    pub fn of(sample: &[u8], is_cut: bool) -> Self {
        // A number that is cut short could show the wrong decimal mark.
        let whole_lines = sample.iter().rposition(|byte| b"\r\n".contains(byte));
        let sample = &sample[..whole_lines.filter(|_| is_cut).unwrap_or(sample.len())];
        let splits = SEPARATORS.map(|separator| (separator, split(sample, separator)));
        let tables = splits.iter().rev().filter_map(|(separator, rows)| {
            let header = header::find(rows)?;
            let width = reach(&rows[header]);
            let fits = |row: &&StringRecord| row.len() > 1 && reach(row) <= width;
            Some((rows[header..].iter().filter(fits).count(), *separator, rows, header))
        });
        let one_column = || {
            // Only a writer that separates with commas puts quotes round every comma.
            let quotes_commas = splits[2].1.iter().all(|row| row.len() == 1)
                && splits[2].1.iter().skip(1).any(|row| row[0].contains(','));
            let named =
                splits.iter().find(|(_, rows)| rows.first().is_none_or(|row| row.len() > 1));
            let (separator, rows) = named.unwrap_or(&splits[if quotes_commas { 2 } else { 0 }]);
            (0, *separator, rows, 0)
        };
        // A single column of numbers with decimal commas would otherwise be split in two.
        let is_one_column = splits[0].1.len() > 1
            && splits[2].1.first().is_some_and(|name| name.len() == 1)
            && splits[0].1[1..]
                .iter()
                .all(|row| read_any(Amount::of(row.as_slice().trim()).digits).is_some())
            && splits[0].1.iter().all(|row| row.len() == 1);
        let best = tables.max_by_key(|table| table.0).filter(|_| !is_one_column);
        let (_, separator, rows, title_rows) = best.unwrap_or_else(one_column);
        Self { separator, title_rows, rows: rows.get(title_rows + 1..).unwrap_or_default().into() }
    }
}

/// The number of cells up to the last one that is not empty.
pub(crate) fn reach(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.trim().is_empty()).count()
}

fn split(sample: &[u8], separator: u8) -> Vec<StringRecord> {
    let mut records = Records::new(sample, separator);
    let mut rows = Vec::new();
    while rows.len() < SAMPLE_ROWS && records.advance().unwrap_or(false) {
        // A clone would copy the whole buffer, which is as large as the longest row so far.
        rows.push(records.record.iter().collect());
    }
    rows
}
