//! Finds the separator and the header from the start of a file.

use csv::StringRecord;

use crate::cell::{Amount, tidy};
use crate::header;
use crate::number::read_any;
use crate::records::Records;

/// When two separators fit equally well, the one less likely to stand inside a cell comes first.
const SEPARATORS: [u8; 3] = *b"\t;,";
const SAMPLE_ROWS: usize = 200;

pub(crate) struct Layout {
    pub separator: u8,
    /// The rows above the table that are not blank.
    pub title_rows: usize,
    pub has_header: bool,
    /// The first rows of data.
    pub rows: Vec<StringRecord>,
}

impl Layout {
    /// The layout of a file that starts with `sample`, given what is known of its separator and its header.
    pub fn of(sample: &[u8], is_cut: bool, separator: Option<u8>, header: Option<bool>) -> Self {
        // A number that is cut short could show the wrong decimal mark.
        let whole_lines = sample.iter().rposition(|byte| b"\r\n".contains(byte));
        let sample = &sample[..whole_lines.filter(|_| is_cut).unwrap_or(sample.len())];
        let Split { separator, mut rows, start } = match separator {
            Some(separator) => Split::at(sample, separator),
            None => Split::likeliest(sample),
        };
        let has_header = header.unwrap_or_else(|| !starts_with_data(&rows[start..]));
        // With no header, a row with gaps at the top is data, though it is as sparse as a title.
        let is_title = |row: &&StringRecord| has_header || !row.iter().all(is_number_or_empty);
        let title_rows = rows[..start].iter().take_while(is_title).count();
        rows.drain(..rows.len().min(title_rows + usize::from(has_header)));
        Self { separator, title_rows, has_header, rows }
    }
}

/// The first rows of a file, as one separator cuts them.
struct Split {
    separator: u8,
    rows: Vec<StringRecord>,
    /// The row at which the table starts.
    start: usize,
}

impl Split {
    fn at(sample: &[u8], separator: u8) -> Self {
        let rows = split(sample, separator);
        let start = match separator {
            b' ' => rows.iter().take_while(|row| row[0].starts_with(['#', '%'])).count(),
            _ => header::find(&rows).unwrap_or(0),
        };
        Self { separator, rows, start }
    }

    /// Spaces also stand inside cells, so they separate only where no mark does.
    fn likeliest(sample: &[u8]) -> Self {
        let marked = Self::at_marks(sample);
        let spaced = Self::at(sample, b' ');
        let is_one_column = marked.rows.iter().all(|row| row.len() == 1);
        // In `1,5 2,5` the commas are decimal marks.
        let has_decimal_commas = marked.separator == b',' && spaced.holds_only_numbers();
        if spaced.is_even_table() && (is_one_column || has_decimal_commas) {
            spaced
        } else {
            marked
        }
    }

    fn holds_only_numbers(&self) -> bool {
        let mut cells = self.rows.iter().skip(self.start + 1).flatten();
        cells.all(|cell| !cell.ends_with(',') && is_number_or_empty(cell))
    }

    /// Whether rows that were cut at spaces make a table, and are not single cells such as `1 234` or `京A 12345`.
    fn is_even_table(&self) -> bool {
        let table = &self.rows[self.start..];
        let [first, below @ ..] = table else { return false };
        let is_one_number = |row| read_any(&Vec::from_iter(row).join(" ")).is_some();
        first.len() > 1
            && below.iter().all(|row| row.len() == first.len())
            && !below.iter().all(is_one_number)
            && (first.len() > 2 || self.holds_only_numbers() || !starts_with_data(table))
    }

    fn at_marks(sample: &[u8]) -> Self {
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
        let (_, separator, rows, start) = best.unwrap_or_else(one_column);
        Self { separator, rows: rows.clone(), start }
    }
}

fn starts_with_data(rows: &[StringRecord]) -> bool {
    rows.split_first().is_some_and(|(first, below)| header::is_data(&names(first), below))
}

fn is_number_or_empty(cell: &str) -> bool {
    tidy(cell).is_empty() || read_any(tidy(cell)).is_some()
}

/// A row's cells as the names of columns.
pub(crate) fn names(row: &StringRecord) -> Vec<String> {
    row.iter().take(reach(row)).map(|name| tidy(name).into()).collect()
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
