//! One sheet of an xlsx, xls or ods workbook.

use std::io::{Cursor, Read, Seek};

use calamine::{Data, ExcelDateTime, Ods, Reader, SheetType, SheetVisible, Xls, XlsOptions, Xlsx};

use super::archive::{self, Kind};
use super::grid::{Grid, spelt};
use super::{Table, damaged};
use crate::error::listed;
use crate::{Fault, MAX_BINARY_CELLS, name_key};

pub(super) fn read_zipped(bytes: &[u8], wanted: Option<&str>) -> Result<Table, Fault> {
    let file = Cursor::new(bytes);
    match archive::inspect(bytes)? {
        Kind::Xlsx => choose(Xlsx::new(file).map_err(damaged)?, wanted, streamed_sheet),
        Kind::Ods => choose(Ods::new(file).map_err(damaged)?, wanted, held_sheet),
    }
}

pub(super) fn read_xls(bytes: &[u8], wanted: Option<&str>) -> Result<Table, Fault> {
    let mut options = XlsOptions::default();
    options.max_cells = MAX_BINARY_CELLS;
    choose(Xls::new_with_options(Cursor::new(bytes), options).map_err(damaged)?, wanted, held_sheet)
}

/// Reads the `wanted` sheet, or else the only visible one that has anything in it.
fn choose<File: Read + Seek, Book: Reader<File>>(
    mut book: Book,
    wanted: Option<&str>,
    read: impl Fn(&mut Book, &str) -> Result<Grid, Fault>,
) -> Result<Table, Fault> {
    let mut sheets = book.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    if let Some(wanted) = wanted {
        let names = || sheets.iter().map(|sheet| sheet.name.as_str());
        let alike = || names().find(|name| name_key(name) == name_key(wanted));
        let name = names().find(|&name| name == wanted).or_else(alike);
        let missing = || Fault::NoSheet { name: wanted.into(), known: listed(names()).into() };
        let text = read(&mut book, name.ok_or_else(missing)?)?.finish();
        return Ok(Table { text, remark: None });
    }
    let has_others = sheets.len() > 1;
    sheets.retain(|sheet| sheet.visible == SheetVisible::Visible);
    let mut chosen = None;
    for name in sheets.iter().map(|sheet| &sheet.name) {
        let text = read(&mut book, name)?.finish();
        if text.is_empty() {
            continue;
        }
        if chosen.is_some() {
            return Err(Fault::SeveralSheets(listed(sheets.iter().map(|sheet| &*sheet.name))));
        }
        let remark = format!("the sheet {name:?} was read, as the others are empty or hidden");
        chosen = Some(Table { text, remark: has_others.then_some(remark) });
    }
    chosen.ok_or(Fault::Empty)
}

/// Takes the cells one by one, as calamine would otherwise make room for all between the outermost.
fn streamed_sheet(book: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Grid, Fault> {
    let mut cells = book.worksheet_cells_reader(name).map_err(damaged)?;
    let mut grid = Grid::default();
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        let (row, column) = cell.get_position();
        grid.push(row as usize, column as usize, &text(&cell.get_value().clone().into()))?;
    }
    Ok(grid)
}

fn held_sheet<File: Read + Seek>(
    book: &mut impl Reader<File, Error: ToString>,
    name: &str,
) -> Result<Grid, Fault> {
    let range = book.worksheet_range(name).map_err(damaged)?;
    let top = range.start().map_or(0, |(row, _)| row as usize);
    let mut grid = Grid::default();
    for (row, column, cell) in range.used_cells() {
        grid.push(top + row, column, &text(cell))?;
    }
    Ok(grid)
}

/// A cell's value, whatever format shows it: 12% is 0.12.
fn text(cell: &Data) -> String {
    match cell {
        Data::Float(number) => spelt(*number),
        Data::Bool(true) => "TRUE".into(),
        Data::Bool(false) => "FALSE".into(),
        Data::DateTime(time) => time_text(time),
        Data::DateTimeIso(time) => time.trim_end_matches("T00:00:00").replace('T', " "),
        other => other.to_string(),
    }
}

fn time_text(time: &ExcelDateTime) -> String {
    /// The day after 31 December 9999, as Excel counts.
    const END_OF_DATES: f64 = 2_958_466.0;
    let days = time.as_f64();
    if !(0.0..END_OF_DATES).contains(&days) {
        return spelt(days);
    }
    let seconds = (days * 86_400.0).round() as u64;
    if time.is_duration() || days < 1.0 {
        return format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
