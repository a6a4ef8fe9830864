//! A whole file in memory, column by column, before anything is known of its types.

use std::path::PathBuf;

use sheet::{Cell, Fault, Sheet};

use crate::frame::text_cell;
use crate::limits::{MAX_CELLS, check_memory};
use crate::totals::{self, Totals};
use crate::{Error, Gaps, Values};

pub(crate) const NO_ROWS: &str = "there are no rows below the header";

/// Above this, an `f64` no longer tells all whole numbers apart.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

#[rustfmt::skip]
const MISSING_MARKERS: [&str; 23] = [
    "", "?", "-", "--", "—", ".", "/", "na", "n/a", "nan", "null", "none", "\\N", "无", "暂无", "缺失", "未知",
    "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?",
];

/// Whether the cell is empty, or holds a common marker for a missing number.
pub(crate) fn is_missing(cell: Cell) -> bool {
    cell.number.is_none() && MISSING_MARKERS.iter().any(|text| text.eq_ignore_ascii_case(cell.text))
}

/// The cell's number, which must be small enough for its square to fit an `f32`.
#[inline]
pub(crate) fn require_number(cell: Cell) -> Result<f64, Fault> {
    match cell.require_number()? {
        number if number.abs() <= 1e18 => Ok(number),
        number => Err(Fault::Invalid(format!("{number:e} is over the limit of 1e18"))),
    }
}

/// What is known of a column's numbers as soon as they are read.
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub count: usize,
    sum: f64,
    pub range: [f64; 2],
}

impl Summary {
    const EMPTY: Self = Self { count: 0, sum: 0.0, range: [f64::INFINITY, f64::NEG_INFINITY] };

    #[inline]
    fn add(&mut self, number: f64) {
        self.count += 1;
        self.sum += number;
        self.range = [self.range[0].min(number), self.range[1].max(number)];
    }

    pub fn mean(self) -> f64 {
        self.sum / self.count as f64
    }
}

pub(crate) struct Column {
    pub name: String,
    /// Its place in the file.
    pub index: usize,
    /// The percent or currency sign of its numbers.
    pub sign: Option<char>,
    pub summary: Summary,
    keeps_spelling: bool,
    /// NaN where a cell is no number.
    numbers: Vec<f64>,
    /// The texts end to end, and where each row's starts, up to the last row that has one.
    text: String,
    starts: Vec<usize>,
}

impl Column {
    fn new(name: &str, index: usize, sign: Option<char>, keeps_spelling: bool) -> Self {
        Self {
            name: name.into(),
            index,
            sign,
            summary: Summary::EMPTY,
            keeps_spelling,
            numbers: Vec::new(),
            text: String::new(),
            starts: Vec::new(),
        }
    }

    /// To save memory, a plain number keeps its text only if it may be a code, such as `007`.
    pub fn cell(&self, row: usize) -> Cell<'_> {
        let end = || self.starts.get(row + 1).map_or(self.text.len(), |&end| end);
        let text = self.starts.get(row).map_or("", |&start| &self.text[start..end()]);
        let number = Some(self.numbers[row]).filter(|number| !number.is_nan());
        Cell { text, number, is_bare: number.is_some() && text.is_empty() }
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell<'_>> + Clone {
        (0..self.numbers.len()).map(|row| self.cell(row))
    }

    /// The cells that are numbers.
    pub fn numbers(&self) -> impl Iterator<Item = f64> + Clone {
        self.numbers.iter().copied().filter(|number| !number.is_nan())
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.numbers[..]) + self.text.len() + size_of_val(&self.starts[..])
    }

    #[inline]
    fn push(&mut self, cell: Cell) {
        let is_code = self.keeps_spelling || cell.number.is_some_and(|x| x.abs() >= EXACT_INTEGERS);
        if !cell.is_bare || is_code && cell.text.parse::<i128>().is_ok() {
            self.starts.resize(self.numbers.len() + 1, self.text.len());
            self.text += cell.text;
        }
        self.numbers.push(cell.number.unwrap_or(f64::NAN));
        if let Some(number) = cell.number {
            self.summary.add(number);
        }
    }
}

pub(crate) struct Table {
    path: PathBuf,
    lines: Vec<u64>,
    pub columns: Vec<Column>,
}

impl Table {
    /// Reads some columns. Those that may hold labels keep the spelling of numbers such as `007`.
    pub fn read(
        sheet: &mut Sheet,
        columns: &[usize],
        has_labels: impl Fn(usize) -> bool,
    ) -> Result<Self, Error> {
        let column = |&index: &usize| {
            Column::new(&sheet.names()[index], index, sheet.unit(index), has_labels(index))
        };
        let columns = columns.iter().map(column).collect();
        let mut table = Self { path: sheet.path().into(), lines: Vec::new(), columns };
        let mut totals = Totals::default();
        let mut next_check = 16;
        while let Some(row) = sheet.next_row()? {
            totals.see(row)?;
            for column in &mut table.columns {
                column.push(row.cell(column.index)?);
            }
            table.lines.push(row.line());
            if table.rows() == next_check {
                // Before the next check, each column may be reallocated at twice its size.
                let held = table.columns.iter().map(Column::bytes).sum::<usize>();
                table.check_size(table.columns.len(), (held + 8 * table.rows()) / 2 * 5)?;
                next_check += next_check / 4;
            }
        }
        if table.lines.is_empty() {
            return Err(table.error(NO_ROWS));
        }
        totals.finish()?;
        match table.columns.iter().find(|column| totals::ends_in_sum(&column.numbers)) {
            Some(sum) => {
                Err(table.error_at(table.rows() - 1, sum, Fault::Invalid(totals::REMEDY.into())))
            }
            None => Ok(table),
        }
    }

    /// A table of named columns. Errors count its rows from 1, as lines.
    pub fn from_columns(named: &[(String, Values)]) -> Result<Self, Error> {
        let column = |(index, (name, values)): (usize, &(String, Values))| {
            let mut column = Column::new(name, index, None, true);
            match values {
                Values::Texts(texts) => texts.iter().for_each(|text| column.push(text_cell(text))),
                Values::Numbers(numbers) => numbers.iter().for_each(|&number| {
                    let number = (!number.is_nan()).then_some(number);
                    column.push(Cell { text: "", number, is_bare: true });
                }),
            }
            column
        };
        let columns = Vec::from_iter(named.iter().enumerate().map(column));
        let rows = columns.first().map_or(0, |first| first.numbers.len());
        let table = Self { path: "the table".into(), lines: (1..=rows as u64).collect(), columns };
        if rows == 0 || table.columns.iter().any(|column| column.numbers.len() != rows) {
            return Err(
                table.error("the columns must have the same number of rows, and at least one")
            );
        }
        Ok(table)
    }

    /// Keeps the columns with these names, in this order.
    pub fn arrange<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Result<(), Error> {
        let named = self.columns.drain(..).map(|column| (column.name.clone(), column));
        let mut by_name = std::collections::HashMap::<_, _>::from_iter(named);
        for name in names {
            let missing = || self.error(format!("there is no column {name:?}"));
            let column = by_name.remove(name).ok_or_else(missing)?;
            self.columns.push(column);
        }
        Ok(())
    }

    /// Drops the rows in which the target in that `place` has a gap, and says how many those were.
    pub fn skip_rows(
        &mut self,
        place: usize,
        is_gap: impl Fn(Cell) -> bool,
    ) -> Result<Option<Gaps>, Error> {
        let target = &self.columns[place];
        let Some(first) = target.cells().position(&is_gap) else { return Ok(None) };
        let kept = Vec::from_iter((0..self.rows()).filter(|&row| !is_gap(target.cell(row))));
        if kept.is_empty() {
            return Err(self.error(format!("the target {:?} has no values", target.name)));
        }
        let cells = (self.rows() - kept.len()) as u64;
        let gaps = Gaps { column: target.name.clone(), cells, line: self.lines[first] };
        *self = self.select(&kept);
        Ok(Some(gaps))
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let select = |column: &Column| {
            let mut shorter = Column::new(&column.name, column.index, column.sign, false);
            rows.iter().for_each(|&row| shorter.push(column.cell(row)));
            shorter
        };
        let lines = rows.iter().map(|&row| self.lines[row]).collect();
        Self { path: self.path.clone(), lines, columns: self.columns.iter().map(select).collect() }
    }

    pub fn line(&self, row: usize) -> u64 {
        self.lines[row]
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// Checks that there may be `width` values a row, and that there are `bytes` more for them.
    pub fn check_size(&self, width: usize, bytes: usize) -> Result<(), Error> {
        if self.rows().saturating_mul(width) > MAX_CELLS {
            return Err(self.error(format!("the table is over the limit of {MAX_CELLS} values")));
        }
        check_memory("table", bytes).map_err(|error| self.error(error.to_string()))
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        let fault = Fault::Invalid(message.into());
        sheet::Error { path: self.path.clone(), line: None, column: None, fault }.into()
    }

    pub fn error_at(&self, row: usize, column: &Column, fault: Fault) -> Error {
        let line = Some(self.lines[row]);
        let column = Some((column.index + 1, column.name.clone()));
        sheet::Error { path: self.path.clone(), line, column, fault }.into()
    }
}
