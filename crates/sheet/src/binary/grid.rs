//! Writes cells as CSV, so that one reader serves every format.

use std::borrow::Cow;

use super::{damaged, too_many_bytes};
use crate::{Fault, MAX_BINARY_BYTES};

/// Cells that arrive row by row. Each row of the sheet becomes the line of that number.
#[derive(Default)]
pub(super) struct Grid {
    text: Vec<u8>,
    /// The row and the column of the last cell.
    last: Option<(usize, usize)>,
    /// The first column that has a cell in any row.
    first_column: Option<usize>,
}

impl Grid {
    pub fn push(&mut self, row: usize, column: usize, cell: &str) -> Result<(), Fault> {
        if cell.trim().is_empty() {
            return Ok(());
        }
        if Some((row, column)) <= self.last {
            return Err(damaged("its cells are out of order"));
        }
        let (last_row, last_column) = self.last.unwrap_or_default();
        let lines = row - last_row;
        let commas = if lines == 0 { column - last_column } else { column };
        let cell = quoted(cell);
        let room = MAX_BINARY_BYTES - self.text.len();
        if lines.saturating_add(commas).saturating_add(cell.len()) > room {
            return Err(too_many_bytes());
        }
        self.text.resize(self.text.len() + lines, b'\n');
        self.text.resize(self.text.len() + commas, b',');
        self.text.extend_from_slice(cell.as_bytes());
        self.last = Some((row, column));
        self.first_column = Some(self.first_column.map_or(column, |first| first.min(column)));
        Ok(())
    }

    /// The CSV, without the empty columns to the left of the table. It is empty if no cell was filled.
    pub fn finish(mut self) -> Vec<u8> {
        let margin = self.first_column.unwrap_or(0);
        let mut place = 0;
        self.text.retain(|&byte| {
            place = if byte == b'\n' { 0 } else { place + 1 };
            place == 0 || place > margin
        });
        self.text
    }
}

fn quoted(cell: &str) -> Cow<'_, str> {
    if !cell.contains([',', '"', '\r', '\n']) {
        return cell.into();
    }
    let one_line = cell.replace("\r\n", " ").replace(['\r', '\n'], " ");
    format!("\"{}\"", one_line.replace('"', "\"\"")).into()
}

/// The shortest text that reads as the same number. NaN, MATLAB's missing value, becomes `NaN`.
pub(super) fn spelt(number: f64) -> String {
    let is_moderate = number == 0.0 || (1e-6..1e19).contains(&number.abs());
    if is_moderate { number.to_string() } else { format!("{number:e}") }
}
