//! Finds the header among the first rows, and tells it from a row of data.

use csv::StringRecord;

use crate::cell::{Amount, tidy};
use crate::number::read_any;

/// Finds the header: the first row with several filled cells, and over half as many as the median row.
pub(crate) fn find(rows: &[StringRecord]) -> Option<usize> {
    let mut counts: Vec<usize> = rows.iter().map(named).collect();
    counts.sort_unstable();
    let usual = *counts.get(counts.len() / 2)?;
    let is_wide = |row| named(row) > 1 && named(row) * 2 > usual;
    let header = (0..rows.len()).find(|&row| is_wide(&rows[row]) && !is_subtitle(&rows[row..]))?;
    // If most rows have one cell, a wider row counts as the header only near the top, and with no
    // numbers. Otherwise it is a cell of a one-column table that happens to hold the separator.
    (usual > 1 || header < 4 && rows[header].iter().all(|cell| read_any(cell.trim()).is_none()))
        .then_some(header)
}

/// The columns that a row could name. An index column often has no name.
fn named(row: &StringRecord) -> usize {
    1 + row.iter().skip(1).filter(|cell| !cell.trim().is_empty()).count()
}

/// Whether the first row holds a form's captions, such as `单位：万元`, or the headings of groups of
/// columns, and the second the names.
fn is_subtitle(rows: &[StringRecord]) -> bool {
    let [row, next, below @ ..] = rows else { return false };
    let has_number = |row: &StringRecord| row.iter().any(|cell| read_any(tidy(cell)).is_some());
    let captions = row.iter().filter(|cell| tidy(cell).trim_end_matches('：').contains('：'));
    let is_sparser = named(row) < named(next) && below.first().is_some_and(has_number);
    (is_sparser || captions.count() * 2 > named(row) && named(row) <= named(next))
        && !has_number(next)
        && !is_data(&Vec::from_iter(next.iter().map(|cell| tidy(cell).into())), below)
}

/// Whether `row` is the header again. In a single column it could as well be a value.
#[inline]
pub(crate) fn is_repeated(names: &[String], row: &StringRecord) -> bool {
    names.len() > 1 && row.iter().map(tidy).take(names.len()).eq(names)
}

/// Whether half of the `names` are numbers, or are like the cells below them.
pub(crate) fn is_data(names: &[String], below: &[StringRecord]) -> bool {
    let below = Vec::from_iter(below.iter().filter(|row| !is_repeated(names, row)));
    let mut numbers = Vec::new();
    let mut alike = 0;
    for (column, name) in names.iter().enumerate() {
        let cells = below.iter().filter_map(|row| row.get(column)).map(tidy);
        match read_any(Amount::of(name).digits) {
            Some(number) => numbers.push(number),
            None => alike += usize::from(is_among(name, cells.filter(|cell| !cell.is_empty()))),
        }
    }
    if alike == 0 && is_series(&numbers, names.len()) {
        return false;
    }
    (numbers.len() + alike) * 2 >= names.len() && (alike > 1 || !numbers.is_empty())
}

/// Whether `name` is one of its column's values, or a date or code of the same form as the first.
fn is_among<'a>(name: &str, cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let form =
        |text: &'_ str| Vec::from_iter(text.split(|c: char| c.is_ascii_digit()).map(String::from));
    let has_form = name.contains(|c: char| c.is_ascii_digit())
        && cells.clone().next().is_some_and(|first| first != name && form(first) == form(name));
    // Survey exports mark a ticked box with the column's own name, so a name that is the only value
    // in its column is still a name.
    has_form || cells.clone().any(|cell| cell == name) && cells.clone().any(|cell| cell != name)
}

/// Whether numbers are likely to name some of `columns` columns, as counts, years and wavelengths do.
fn is_series(numbers: &[f64], columns: usize) -> bool {
    let Some(&first) = numbers.first() else { return false };
    let is_year = |number: &f64| number.fract() == 0.0 && (1800.0..2200.0).contains(number);
    let has_step = |step: f64| numbers.windows(2).all(|two| (two[1] - two[0] - step).abs() < 1e-9);
    let is_regular = match numbers {
        [only] => *only == 0.0,
        [_, _] => first.fract() == 0.0 && has_step(1.0),
        _ => numbers.len() > 5 || has_step(numbers[1] - first),
    };
    numbers.is_sorted_by(|a, b| a < b)
        && (is_regular || numbers.iter().all(is_year))
        && (numbers.len() < columns || numbers.len() > 1 && first == 0.0)
}
