//! Finds the column of a table that holds the time, and which way it runs.

use std::borrow::Cow;

use sheet::{Fault, name_key};

use super::calendar::{Calendar, Unit};
use crate::Error;
use crate::table::{Column, Table};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// The positions of the year, the month and the day among a date's fields, in each way to write one.
/// The first is a time of day alone.
const ORDERS: [&[usize]; 6] = [&[], &[0, 1, 2], &[2, 1, 0], &[2, 0, 1], &[0, 1], &[1, 0]];

/// The column of a table that orders its rows.
pub(crate) struct Time<'a> {
    pub column: &'a Column,
    pub runs_backwards: bool,
    /// The first row that is much further from the one above than rows usually are.
    pub gap: Option<usize>,
    /// For regular dates, their calendar and each row's place on it, the oldest first.
    pub calendar: Option<(Calendar, Vec<usize>)>,
}

impl<'a> Time<'a> {
    /// The first column of dates or years that is in order, or else the first column if it holds numbers.
    pub fn of(table: &'a Table, values: &Column) -> Result<Option<Self>, Error> {
        let others = || table.columns.iter().filter(|column| column.index != values.index);
        let is_hours = |column: &&Column| is_named(column, &["hour", "hr", "time", "时间", "小时"]);
        let hours = others().rfind(is_hours);
        let mut first_fault = None;
        for column in others() {
            let Some(timestamps) = Timestamps::of(column) else { continue };
            let (rises, falls) = timestamps.rises_and_falls();
            // A constant column, such as the date of an export, is skipped. Once a column of dates has
            // been found out of order, a later one is accepted only if it is strictly in order.
            let is_strictly_ordered = timestamps.is_certain && rises.max(falls) + 1 == table.rows();
            if rises + falls == 0 || first_fault.is_some() && !is_strictly_ordered {
                continue;
            }
            let has_hours = hours.is_some_and(|hours| hours.index != column.index);
            let runs_backwards = timestamps.runs_backwards();
            let Some((row, fault)) = timestamps.misplaced(runs_backwards, has_hours) else {
                let gap = timestamps.gap();
                let calendar = timestamps.calendar(column, runs_backwards);
                return Ok(Some(Self { column, runs_backwards, gap, calendar }));
            };
            first_fault.get_or_insert(table.error_at(row, column, Fault::Invalid(fault.into())));
        }
        first_fault.map_or(Ok(()), Err)?;
        let first = others().find(|column| column.index == 0 && is_all_numbers(column));
        Ok(first.map(|column| Self {
            column,
            runs_backwards: falls(column),
            gap: None,
            calendar: None,
        }))
    }

    /// Whether later times follow by adding a step. Years do, but not months written as `202312` or `2023.12`.
    pub fn can_be_extrapolated(&self) -> bool {
        let is_month =
            |number: f64| is_year(number) && number.fract() != 0.0 && number.fract() < 0.125;
        !self.column.numbers().all(|number| packed_date(number).is_some())
            && !self.column.numbers().any(is_month)
    }
}

fn is_year(number: f64) -> bool {
    (1800.0..2300.0).contains(&number)
}

/// Whether the numbers decrease. In `year.month` form, `2023.10` is later than `2023.9` but smaller,
/// so there it is enough that most steps fall and the years never rise.
fn falls(column: &Column) -> bool {
    let steps = || column.numbers().zip(column.numbers().skip(1));
    let falling = steps().filter(|(from, to)| from > to).count();
    let in_years =
        || column.numbers().all(is_year) && steps().all(|(from, to)| from.floor() >= to.floor());
    falling == steps().count() || falling * 2 > steps().count() && in_years()
}

/// `202312` or `20231231`.
fn packed_date(number: f64) -> Option<[u32; 6]> {
    let whole = number as u32;
    let (months, day) =
        if whole < 1_000_000 { (whole, None) } else { (whole / 100, Some(whole % 100)) };
    let year = months / 100;
    let month = months % 100;
    let is_date = number.fract() == 0.0
        && (1900..2100).contains(&year)
        && (1..=12).contains(&month)
        && day.is_none_or(|day| (1..=31).contains(&day));
    is_date.then_some([year, month, day.unwrap_or(0), 0, 0, 0])
}

/// Whether every filled cell is a date or a time, in whatever order.
pub(crate) fn holds_times(column: &Column) -> bool {
    let is_timestamp = |text, order: &[usize]| {
        timestamp(text, order).is_some_and(|at| order.is_empty() || at[0] >= 1000)
    };
    let filled = || column.cells().filter(|cell| !cell.is_empty());
    ORDERS.iter().any(|order| filled().all(|cell| is_timestamp(cell.text, order)))
}

pub(crate) fn is_dates(column: &Column) -> bool {
    Timestamps::of(column).is_some()
}

fn is_named(column: &Column, names: &[&str]) -> bool {
    names.contains(&&*name_key(&column.name))
}

fn is_all_numbers(column: &Column) -> bool {
    column.cells().all(|cell| cell.number.is_some())
}

/// The year, month and day of each row, then its time of day.
struct Timestamps {
    rows: Vec<[u32; 6]>,
    /// Whether the years have four digits. With two, the cells could be codes and not dates.
    is_certain: bool,
}

impl Timestamps {
    fn of(column: &Column) -> Option<Self> {
        if is_all_numbers(column) {
            if let Some(rows) = column.numbers().map(packed_date).collect() {
                return Some(Self { rows, is_certain: true });
            }
            let rows = column.numbers().map(|year| [year as u32, 0, 0, 0, 0, 0]).collect();
            let is_years = is_named(column, &["year", "年", "年份", "年度"])
                && column.numbers().all(|year| year.fract() == 0.0 && year > 0.0);
            return is_years.then_some(Self { rows, is_certain: true });
        }
        let in_order = |order: &[usize]| {
            let rows = column.cells().map(|cell| timestamp(cell.text, order));
            let rows: Vec<_> = rows.collect::<Option<_>>()?;
            Some(Self { is_certain: rows.iter().all(|row| row[0] >= 1000), rows })
        };
        // Of the ways to read `01/02/2024`, the right one puts the rows in order, and evenly.
        let faults = |reading: &Self| (reading.disorder(), reading.gap().is_some());
        let best = ORDERS.into_iter().filter_map(in_order).min_by_key(faults)?;
        (best.is_certain || best.disorder() * 10 < best.rows.len()).then_some(best)
    }

    fn calendar(mut self, column: &Column, runs_backwards: bool) -> Option<(Calendar, Vec<usize>)> {
        let has_mark = |marks: &[char]| column.cell(0).text.contains(marks);
        let counts_weeks = self.rows[0][2] == 0 && has_mark(&['W', 'w', '周']);
        if !self.is_certain || counts_weeks {
            return None;
        }
        if runs_backwards {
            self.rows.reverse();
        }
        Calendar::of(
            &self.rows,
            if has_mark(&['Q', 'q', '季']) { Unit::Quarters } else { Unit::Months },
        )
    }

    fn rises_and_falls(&self) -> (usize, usize) {
        let steps = || self.rows.windows(2);
        (
            steps().filter(|two| two[0] < two[1]).count(),
            steps().filter(|two| two[0] > two[1]).count(),
        )
    }

    fn disorder(&self) -> usize {
        let (rises, falls) = self.rises_and_falls();
        rises.min(falls)
    }

    fn runs_backwards(&self) -> bool {
        let dates =
            [self.rows[0], self.rows[self.rows.len() - 1]].map(|row| [row[0], row[1], row[2]]);
        let (rises, falls) = self.rises_and_falls();
        if self.is_certain && dates[0] != dates[1] { dates[0] > dates[1] } else { falls > rises }
    }

    fn gap(&self) -> Option<usize> {
        // With no days, the second field counts the months, quarters or weeks of a year.
        let periods = self.rows.iter().map(|row| row[1]).max()?.max(1);
        let place = |&[year, month, day, ..]: &[u32; 6]| match day {
            0 => year * periods + month,
            _ => days(year, month, day),
        };
        let steps =
            Vec::from_iter(self.rows.windows(2).map(|two| place(&two[0]).abs_diff(place(&two[1]))));
        let mut sorted = steps.clone();
        sorted.sort_unstable();
        let usual = (*sorted.get(sorted.len() / 2)?).max(1);
        steps.iter().position(|&step| self.is_certain && step * 2 > usual * 3).map(|step| step + 1)
    }

    /// The first row whose date is out of order or repeated. Times of day may be out of order, because
    /// of daylight saving and 12-hour clocks.
    fn misplaced(&self, backwards: bool, has_hours: bool) -> Option<(usize, &'static str)> {
        let steps = || (1..).zip(self.rows.windows(2)).filter(|_| self.is_certain);
        let is_wrong = |two: &[[u32; 6]]| {
            two[0][..3] != two[1][..3] && (two[0][..3] > two[1][..3]) != backwards
        };
        if let Some((row, _)) = steps().find(|(_, two)| is_wrong(two)) {
            return Some((
                row,
                "the rows are not in order of time; sort them, and keep one series",
            ));
        }
        let repeats = || steps().filter(|(_, two)| two[0] == two[1] && two[0][2] > 0 && !has_hours);
        let (row, _) = repeats().next().filter(|_| repeats().count() * 20 > self.rows.len())?;
        Some((row, "this date is also in the row above; a series has one row for each time"))
    }
}

/// A date as a count of days. Years start in March, so that the leap day comes last.
fn days(year: u32, month: u32, day: u32) -> u32 {
    let year = year + 400 - u32::from(month < 3);
    let month = (month + 9) % 12;
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day
}

/// `2021年第4季度` for `二〇二一年第四季度`.
fn with_digits(text: &str) -> String {
    let value =
        |numeral: &char| "〇一二三四五六七八九十".chars().position(|known| known == *numeral);
    let characters = Vec::from_iter(text.chars());
    let spell = |run: &[char]| match run.iter().map(value).collect::<Option<Vec<_>>>().as_deref() {
        None => String::from_iter(run),
        Some([10, units]) => format!("1{units}"),
        Some([tens, 10]) => format!("{tens}0"),
        Some([tens, 10, units]) => format!("{tens}{units}"),
        Some(digits) => digits.iter().map(usize::to_string).collect(),
    };
    characters.chunk_by(|a, b| value(a).is_some() == value(b).is_some()).map(spell).collect()
}

/// A date whose year, month and day stand in this `order`, and up to three numbers after it.
fn timestamp(text: &str, order: &[usize]) -> Option<[u32; 6]> {
    let text = if text.is_ascii() { Cow::from(text) } else { with_digits(text).into() };
    let mut fields = Vec::new();
    let mut named_month = None;
    let same_kind = |a: &u8, b: &u8| {
        a.is_ascii_digit() && b.is_ascii_digit()
            || a.is_ascii_alphabetic() && b.is_ascii_alphabetic()
    };
    for word in text.as_bytes().chunk_by(same_kind) {
        let is_month = |month: &&str| {
            word.get(..3).is_some_and(|it| it.eq_ignore_ascii_case(month.as_bytes()))
        };
        if word[0].is_ascii_digit() {
            let number = str::from_utf8(word).ok()?.parse::<u32>().ok()?;
            // ISO 8601 may leave out the marks, as in `20140527T093000`.
            match (word.len(), fields.len()) {
                (8, 0) | (6, 3) => {
                    fields.extend([number / 10_000, number / 100 % 100, number % 100])
                }
                (4, 3) => fields.extend([number / 100, number % 100]),
                _ => fields.push(number),
            }
        } else if let Some(month) = MONTHS.iter().position(is_month) {
            named_month = Some(fields.len());
            fields.push(month as u32 + 1);
        }
    }
    let is_time = text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(':');
    let date_fields = if is_time { 0 } else { fields.len().clamp(1, 3) };
    if date_fields != order.len() || named_month.is_some_and(|place| order.get(1) != Some(&place)) {
        return None;
    }
    let mut timestamp = [0; 6];
    timestamp.iter_mut().zip(order).for_each(|(field, &place)| *field = fields[place]);
    timestamp[3..]
        .iter_mut()
        .zip(&fields[order.len()..])
        .for_each(|(field, &value)| *field = value);
    let [year, month, day, ..] = timestamp;
    // With no day, the second field may count weeks or quarters.
    let months = if order.len() == 2 && year >= 1000 { 53 } else { 12 };
    let is_date = matches!(year, ..100 | 1000..2300) && (1..=months).contains(&month) && day <= 31;
    (is_time || is_date).then_some(timestamp)
}
