//! The distinct values of a text column, or the classes of a target.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use sheet::Cell;
use unicode_normalization::UnicodeNormalization;

use crate::table::Column;

/// Labels in the order that people expect, numbers first, and a sorted index to find them by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub(crate) struct Labels {
    names: Vec<String>,
    index: Vec<(String, usize)>,
}

impl Labels {
    /// The `limit` commonest labels of a column, and how many it has in all.
    pub fn commonest(column: &Column, limit: usize) -> (Self, usize) {
        let mut counts: HashMap<Cow<str>, (usize, usize)> = HashMap::new();
        for (row, cell) in column.cells().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            counts.entry(key(cell)).or_insert((0, row)).0 += 1;
        }
        let mut found: Vec<_> = counts.into_values().collect();
        found.sort_unstable_by_key(|&(count, row)| (std::cmp::Reverse(count), row));
        let mut cells: Vec<_> =
            found.iter().take(limit).map(|&(_, row)| column.cell(row)).collect();
        let number = |cell: &Cell| cell.number.unwrap_or(f64::INFINITY);
        cells.sort_by(|a, b| number(a).total_cmp(&number(b)).then_with(|| key(*a).cmp(&key(*b))));
        (cells.into_iter().map(spelling).collect::<Vec<_>>().into(), found.len())
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn find(&self, cell: Cell) -> Option<usize> {
        let key = key(cell);
        if let Ok(place) = self.index.binary_search_by(|entry| entry.0.as_str().cmp(&key)) {
            return Some(self.index[place].1);
        }
        // Models of format version 1 hold a label such as `'-1'` without its first apostrophe.
        let old_key = key.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@']));
        let is_alike = |known: &str| known.eq_ignore_ascii_case(&key) || Some(known) == old_key;
        let mut alike = self.index.iter().filter(|entry| is_alike(&entry.0));
        alike.next().filter(|_| alike.next().is_none()).map(|entry| entry.1)
    }
}

impl From<Vec<String>> for Labels {
    fn from(names: Vec<String>) -> Self {
        let entry = |(place, text): (usize, &String)| {
            (key(Cell { text, number: None, is_bare: false }).into_owned(), place)
        };
        let mut index: Vec<_> = names.iter().enumerate().map(entry).collect();
        index.sort_unstable();
        Self { names, index }
    }
}

impl From<Labels> for Vec<String> {
    fn from(labels: Labels) -> Self {
        labels.names
    }
}

/// How a label is written out: as in the file, but `3` for `3.0` and `1.5` for `1,5`.
fn spelling(cell: Cell) -> String {
    match cell.number {
        Some(number) if cell.is_bare => (number + 0.0).to_string(),
        _ => cell.text.into(),
    }
}

/// The key by which labels are compared. Case and a closing full stop count only in short codes, such as
/// `a` and `A`, or `Aa` and `AA`.
fn key(cell: Cell<'_>) -> Cow<'_, str> {
    let text: Cow<str> = match (cell.text.parse::<i128>(), cell.number) {
        (Ok(whole), _) => return whole.to_string().into(),
        (_, Some(number)) if cell.is_bare => return (number + 0.0).to_string().into(),
        _ if cell.text.is_ascii() => cell.text.into(),
        _ => cell.text.nfkc().collect(),
    };
    let is_word = text.chars().nth(2).is_some() || text.eq_ignore_ascii_case("no");
    if is_word { text.strip_suffix('.').unwrap_or(&text).to_lowercase().into() } else { text }
}
