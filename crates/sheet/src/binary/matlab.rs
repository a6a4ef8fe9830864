//! The matrices of a MATLAB file, of versions 5 to 7.
//!
//! The matfile crate unpacks without limit, prints when it meets what it does not know, and gives up
//! a whole file for one object in it. It is therefore handed one checked matrix at a time.

use std::io::Read;

use flate2::read::ZlibDecoder;
use matfile::{MatFile, NumericData};

use super::grid::{Grid, spelt};
use super::{Table, damaged, too_many_cells};
use crate::{Fault, MAX_BINARY_CELLS, Options};

const HEADER_BYTES: usize = 128;
/// The version and the byte order that end the header of the files that can be read.
const VERSION_5: &[u8] = b"\x00\x01IM";
/// The most that all variables may unpack to: a double for each cell, and as much again for the rest.
const MAX_UNPACKED: usize = 16 * MAX_BINARY_CELLS;

/// Types of elements.
const MATRIX: usize = 14;
const COMPRESSED: usize = 15;

/// Where a matrix element has its class, the size of its list of dimensions, its rows and its columns.
const CLASS_AT: usize = 16;
const DIMENSION_BYTES_AT: usize = 28;
const ROWS_AT: usize = 32;
const COLUMNS_AT: usize = 36;

/// Classes of matrices. All from the first to the last hold plain numbers.
const DOUBLE: u8 = 6;
const INT32: u8 = 12;
const UINT64: u8 = 15;

pub(super) fn has_header(head: &[u8]) -> bool {
    head.starts_with(b"MATLAB ") && matches!(head.get(126..HEADER_BYTES), Some(b"IM" | b"MI"))
}

struct Matrix {
    name: String,
    rows: usize,
    columns: usize,
    /// Column by column.
    values: Vec<f64>,
}

pub(super) fn read(bytes: &[u8], options: &Options) -> Result<Table, Fault> {
    let all = matrices(bytes)?;
    let chosen = choose(&all, &options.variables)?;
    // A vector is one column of the table, whichever way it stands.
    let is_turned = |matrix: &Matrix| matrix.columns > 1 && (options.transpose || matrix.rows == 1);
    let shape = |matrix: &Matrix| match is_turned(matrix) {
        true => (matrix.columns, matrix.rows),
        false => (matrix.rows, matrix.columns),
    };
    let rows = shape(chosen[0]).0;
    if chosen.iter().any(|matrix| shape(matrix).0 != rows) {
        return Err(Fault::UnequalVariables(described(chosen)));
    }
    let mut grid = Grid::default();
    for row in 0..rows {
        let cells = chosen.iter().flat_map(|matrix| {
            let [down, across] =
                if is_turned(matrix) { [matrix.rows, 1] } else { [1, matrix.rows] };
            (0..shape(matrix).1).map(move |column| matrix.values[row * down + column * across])
        });
        cells.enumerate().try_for_each(|(column, value)| grid.push(row, column, &spelt(value)))?;
    }
    let remark = format!("{} was read as {rows} samples", described(chosen));
    Ok(Table { text: grid.finish(), remark: Some(remark) })
}

/// The `wanted` matrices, or else the only one that is more than a single number. There is at least one.
fn choose<'a>(all: &'a [Matrix], wanted: &[String]) -> Result<Vec<&'a Matrix>, Fault> {
    let find = |name: &String| {
        let missing = || Fault::NoVariable { name: name.clone(), known: described(all).into() };
        all.iter().find(|matrix| matrix.name == *name).ok_or_else(missing)
    };
    let tables = Vec::from_iter(all.iter().filter(|matrix| matrix.values.len() > 1));
    match tables.len() {
        0 => Err(Fault::NoMatrix),
        _ if !wanted.is_empty() => wanted.iter().map(find).collect(),
        1 => Ok(tables),
        _ => Err(Fault::SeveralVariables(described(tables))),
    }
}

fn described<'a>(matrices: impl IntoIterator<Item = &'a Matrix>) -> String {
    let describe = |Matrix { name, rows, columns, .. }: &Matrix| {
        format!("{} ({rows}x{columns})", name.escape_debug())
    };
    Vec::from_iter(matrices.into_iter().take(20).map(describe)).join(", ")
}

/// Every matrix of real numbers in a file.
fn matrices(bytes: &[u8]) -> Result<Vec<Matrix>, Fault> {
    let (header, mut rest) = bytes.split_at(HEADER_BYTES);
    if !header.ends_with(VERSION_5) {
        return Err(Fault::MatlabVersion);
    }
    let mut matrices = Vec::new();
    let mut byte_room = MAX_UNPACKED;
    let mut cell_room = MAX_BINARY_CELLS;
    while !rest.is_empty() {
        let mut element = next_element(&mut rest, byte_room)?;
        byte_room = byte_room.checked_sub(element.len()).ok_or_else(too_many_cells)?;
        let Some(cells @ 1..) = cells_of_numbers(&element) else { continue };
        cell_room = cell_room.checked_sub(cells).ok_or_else(too_many_cells)?;
        // matfile refuses every matrix of the class int32, but takes the same bytes for doubles.
        if element[CLASS_AT] == INT32 {
            element[CLASS_AT] = DOUBLE;
        }
        let file = MatFile::parse(header.chain(&element[..])).map_err(damaged)?;
        matrices.extend(file.arrays().iter().filter_map(matrix));
    }
    Ok(matrices)
}

/// Takes the next variable off `rest`, unpacked to at most one byte over `room`.
fn next_element(rest: &mut &[u8], room: usize) -> Result<Vec<u8>, Fault> {
    let length = word(rest, 4).and_then(|length| length.checked_add(8));
    let element = length.and_then(|length| rest.split_off(..length));
    let element = element.ok_or_else(|| damaged("it is cut short"))?;
    let mut unpacked = Vec::new();
    match word(element, 0) {
        Some(COMPRESSED) => {
            let mut decoder = ZlibDecoder::new(&element[8..]).take(room as u64 + 1);
            decoder.read_to_end(&mut unpacked).map_err(damaged)?;
        }
        Some(MATRIX) => unpacked.extend(element.iter().take(room + 1)),
        _ => return Err(damaged("it holds something other than variables")),
    }
    Ok(unpacked)
}

/// The size of an element that is exactly one matrix of numbers in two dimensions.
fn cells_of_numbers(element: &[u8]) -> Option<usize> {
    let is_matrix = word(element, 0)? == MATRIX
        && word(element, 4)? == element.len() - 8
        && (DOUBLE..=UINT64).contains(element.get(CLASS_AT)?)
        && word(element, DIMENSION_BYTES_AT)? == 8;
    is_matrix.then_some(word(element, ROWS_AT)?.saturating_mul(word(element, COLUMNS_AT)?))
}

fn word(bytes: &[u8], place: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(place..)?.first_chunk()?) as usize)
}

fn matrix(array: &matfile::Array) -> Option<Matrix> {
    macro_rules! widened {
        ($($class:ident)*) => {
            match array.data() {
                NumericData::Double { real, imag: None } => real.clone(),
                $(NumericData::$class { real, imag: None } => {
                    real.iter().map(|&value| value as f64).collect()
                })*
                _ => return None,
            }
        };
    }
    let values = widened!(Single Int8 UInt8 Int16 UInt16 Int32 UInt32 Int64 UInt64);
    let &[rows, columns] = &array.size()[..] else { return None };
    Some(Matrix { name: array.name().into(), rows, columns, values })
}
