use std::collections::HashMap;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use crate::cell::{Format, tidy};
use crate::error::listed;
use crate::layout::{self, Layout, reach};
use crate::number::half_width;
use crate::records::Records;
use crate::source::Source;
use crate::{Cell, Error, Fault, MAX_COLUMNS, MAX_ROW_BYTES, Options, header};

/// The layout is judged from at least this many bytes and lines, if the file has them.
const SAMPLE_BYTES: u64 = 32 << 10;
const SAMPLE_LINES: usize = 24;

/// A table that is being read, row by row.
pub struct Sheet<'a> {
    path: PathBuf,
    records: Records<Box<dyn Read + Send + 'a>>,
    formats: Vec<Format>,
    names: Vec<String>,
    columns: HashMap<String, Vec<usize>>,
    /// The line of the header, or else of the first row.
    header_line: u64,
    has_header: bool,
    /// Whether the current record is a row that has not been handed out yet.
    is_row_waiting: bool,
    short_rows: bool,
    decoded_from: Option<&'static encoding_rs::Encoding>,
    remarks: Vec<String>,
}

impl<'a> Sheet<'a> {
    /// Opens a file of any format, and reads up to its header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_with(path, &Options::default())
    }

    /// [`Self::open`] with options.
    pub fn open_with(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|error| in_file(path, error.into()))?;
        Self::from_reader_with(path, file, options)
    }

    /// Reads up to the header of any stream. Errors call it `name`.
    pub fn from_reader(
        name: impl Into<PathBuf>,
        input: impl Read + Send + 'a,
    ) -> Result<Self, Error> {
        Self::from_reader_with(name, input, &Options::default())
    }

    /// [`Self::from_reader`] with options.
    pub fn from_reader_with(
        name: impl Into<PathBuf>,
        input: impl Read + Send + 'a,
        options: &Options,
    ) -> Result<Self, Error> {
        let path = name.into();
        let in_this_file = |fault| in_file(&path, fault);
        let mut source = Source::new(input, options).map_err(in_this_file)?;
        let (sample, is_cut) = read_sample(&mut source.text).map_err(in_this_file)?;
        let layout = Layout::of(&sample, is_cut, source.separator, source.header);
        let text = Cursor::new(sample).chain(source.text);
        let mut sheet = Self {
            path,
            records: Records::new(Box::new(text), layout.separator),
            formats: Vec::new(),
            names: Vec::new(),
            columns: HashMap::new(),
            header_line: 0,
            has_header: layout.has_header,
            is_row_waiting: !layout.has_header,
            short_rows: source.has_cells,
            decoded_from: source.decoded_from,
            remarks: source.remarks,
        };
        for _ in 0..=layout.title_rows {
            if !sheet.advance()? {
                return Err(in_file(&sheet.path, Fault::Empty));
            }
        }
        sheet.name_columns(&layout).map_err(|fault| sheet.on_line(fault))?;
        sheet.formats = Format::all(&layout.rows, sheet.names.len(), layout.separator);
        if source.has_cells {
            sheet.formats.iter_mut().for_each(|format| *format = format.with_decimal_point());
        }
        Ok(sheet)
    }

    /// What was chosen for the user in reading the file, and should be told: a sheet, an encoding, or names.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }

    /// Whether a row names the columns. If none does, their names are `x1`, `x2` and so on.
    pub fn has_header(&self) -> bool {
        self.has_header
    }

    /// Lets rows end early. Their missing cells are empty.
    #[must_use]
    pub fn allow_short_rows(mut self) -> Self {
        self.short_rows = true;
        self
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names in the header. A column that has none has the name `""`.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The percent or currency sign that all numbers in the first rows of a column have, if any.
    pub fn unit(&self, column: usize) -> Option<char> {
        self.formats.get(column)?.unit
    }

    /// The index of the column with this name, if there is one. Names are compared by [`name_key`].
    pub fn find(&self, name: &str) -> Result<Option<usize>, Error> {
        let alike = self.columns.get(&name_key(name)).map_or(&[][..], Vec::as_slice);
        let mut exact = alike.iter().filter(|&&column| self.names[column] == name);
        match (alike, exact.next(), exact.next()) {
            ([], ..) => Ok(None),
            ([column], ..) | (_, Some(column), None) => Ok(Some(*column)),
            _ => Err(self.in_header(Fault::SameName(name.into()))),
        }
    }

    /// The index of a column that must be there.
    pub fn column(&self, name: &str) -> Result<usize, Error> {
        let missing = || match self.has_header || is_place_name(name) {
            true => {
                let known = listed(self.names.iter().map(String::as_str));
                Fault::NoColumn { name: name.into(), known }
            }
            false => Fault::NoHeader,
        };
        self.find(name)?.ok_or_else(|| self.in_header(missing()))
    }

    /// The next row that is not blank, and is not the header again, as it is in joined files.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, Error> {
        while !std::mem::take(&mut self.is_row_waiting) {
            if !self.advance()? {
                return Ok(None);
            }
            if !header::is_repeated(&self.names, &self.records.record) {
                break;
            }
        }
        let record = &self.records.record;
        let expected = self.names.len();
        let found = record.len();
        if found < expected && !self.short_rows || found > expected && reach(record) > expected {
            let ragged = Fault::Ragged { found, expected, header_line: self.header_line };
            return Err(self.on_line(ragged));
        }
        Ok(Some(Row { sheet: self }))
    }

    /// An error with the caller's own message about the file as a whole.
    pub fn error(&self, message: impl Into<String>) -> Error {
        in_file(&self.path, Fault::Invalid(message.into()))
    }

    fn advance(&mut self) -> Result<bool, Error> {
        let has_record = self.records.advance().map_err(|fault| self.on_line(fault))?;
        // The decoder writes this character for bytes that the encoding does not allow.
        let is_garbled = || self.records.record.as_slice().contains(char::REPLACEMENT_CHARACTER);
        match self.decoded_from.filter(|_| is_garbled()) {
            Some(encoding) => Err(self.on_line(Fault::Undecodable(encoding.name()))),
            None => Ok(has_record),
        }
    }

    /// Takes the names from the current record if that is the header, and otherwise numbers the columns.
    fn name_columns(&mut self, layout: &Layout) -> Result<(), Fault> {
        let first = &self.records.record;
        // A ragged row among the first must not widen the table, or the others would get the blame.
        let is_even = |row: &&csv::StringRecord| self.short_rows || row.len() == first.len();
        let below = layout.rows.iter().filter(|_| !self.has_header).filter(is_even);
        let width = below.map(reach).fold(reach(first), usize::max);
        if width > MAX_COLUMNS {
            return Err(Fault::TooManyColumns);
        }
        if first.iter().any(|cell| tidy(cell).contains('\0')) {
            return Err(Fault::NotUtf8);
        }
        if self.has_header {
            self.names = layout::names(first);
        } else {
            self.names = (1..=width).map(|place| format!("x{place}")).collect();
            self.remarks.push(format!("there is no header, so the columns are x1 to x{width}"));
        }
        for (column, name) in self.names.iter().enumerate() {
            self.columns.entry(name_key(name)).or_default().push(column);
        }
        self.header_line = self.records.line;
        Ok(())
    }

    fn on_line(&self, fault: Fault) -> Error {
        Error { line: Some(self.records.line), ..in_file(&self.path, fault) }
    }

    fn in_header(&self, fault: Fault) -> Error {
        Error { line: Some(self.header_line), ..in_file(&self.path, fault) }
    }
}

/// One row of a [`Sheet`].
#[derive(Clone, Copy)]
pub struct Row<'a> {
    sheet: &'a Sheet<'a>,
}

impl<'a> Row<'a> {
    /// The line on which the row starts, counted from 1.
    pub fn line(self) -> u64 {
        self.sheet.records.line
    }

    /// A cell without the spaces round it. It may be empty.
    #[inline]
    pub fn text(self, column: usize) -> &'a str {
        self.sheet.records.record.get(column).map_or("", tidy)
    }

    /// Every cell's [`Self::text`].
    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        self.sheet.records.record.iter().map(tidy)
    }

    /// A cell that must not be empty.
    pub fn required(self, column: usize) -> Result<&'a str, Error> {
        let text = self.text(column);
        if text.is_empty() { Err(self.fault(column, Fault::EmptyCell)) } else { Ok(text) }
    }

    /// A cell that must hold a finite number, with no unit.
    #[inline]
    pub fn number(self, column: usize) -> Result<f64, Error> {
        let cell = self.cell(column)?;
        cell.number.filter(|_| cell.is_bare).ok_or_else(|| self.fault(column, cell.no_number()))
    }

    /// A cell of any kind. It is an error only if its number could be read in two ways.
    #[inline]
    pub fn cell(self, column: usize) -> Result<Cell<'a>, Error> {
        let Some(format) = self.sheet.formats.get(column) else {
            return Ok(Cell { text: "", number: None, is_bare: false });
        };
        format.read(self.text(column)).map_err(|fault| self.fault(column, fault))
    }

    /// An error with the caller's own message about a cell.
    pub fn error(self, column: usize, message: impl Into<String>) -> Error {
        self.fault(column, Fault::Invalid(message.into()))
    }

    /// An error with a cell's line and column.
    #[cold]
    pub fn fault(self, column: usize, fault: Fault) -> Error {
        let column = self.sheet.names.get(column).map(|name| (column + 1, name.clone()));
        Error { column, ..self.sheet.on_line(fault) }
    }
}

/// What a column's name is compared by: `Petal Width`, `petal_width` and `PETAL-WIDTH` are one name,
/// and so are `面积(m2)` and `面积（m2）`.
pub fn name_key(name: &str) -> String {
    let name = half_width(name);
    let words = name.split(|c: char| c.is_whitespace() || c == '_' || c == '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Whether a name is like those of the columns of a table that has no header.
fn is_place_name(name: &str) -> bool {
    name.strip_prefix(['x', 'X']).is_some_and(|place| place.parse::<usize>().is_ok())
}

/// The first bytes, and whether there may be more.
fn read_sample(input: &mut impl Read) -> Result<(Vec<u8>, bool), Fault> {
    let mut sample = Vec::new();
    let mut lines = 0;
    while lines < SAMPLE_LINES && sample.len() <= MAX_ROW_BYTES {
        let start = sample.len();
        if input.take(SAMPLE_BYTES).read_to_end(&mut sample)? < SAMPLE_BYTES as usize {
            return Ok((sample, false));
        }
        lines += sample[start..].iter().filter(|byte| b"\r\n".contains(byte)).count();
    }
    Ok((sample, true))
}

fn in_file(path: &Path, fault: Fault) -> Error {
    Error { path: path.into(), line: None, column: None, fault }
}
