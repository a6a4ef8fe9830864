use std::path::PathBuf;
use std::{fmt, io};

use crate::{MAX_COLUMNS, MAX_ROW_BYTES};

/// A fault in a file, and where it is.
#[derive(Debug)]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1.
    pub line: Option<u64>,
    /// The column, counted from 1, and its name.
    pub column: Option<(usize, String)>,
    /// What is wrong.
    pub fault: Fault,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is binary, or its encoding was not recognised.
    #[error("this is not UTF-8 text; name its encoding, or save the table as CSV UTF-8")]
    NotUtf8,
    /// The text has bytes that its encoding does not allow.
    #[error("this is not {0} text; name its encoding, or save the table as CSV UTF-8")]
    Undecodable(&'static str),
    /// No encoding has this name.
    #[error("{0:?} is no known encoding; try gb18030, big5, utf-8, utf-16le or latin1")]
    UnknownEncoding(String),
    /// A workbook or MATLAB file cannot be parsed.
    #[error("the file is damaged, locked by a password or of an unknown format: {0}")]
    Damaged(String),
    /// A workbook or MATLAB file is over this limit.
    #[error("the file is over the limit of {0}; save the table as CSV")]
    TooLarge(String),
    /// More than one of these sheets has cells, and none was chosen.
    #[error("several sheets have cells; choose one of {0}")]
    SeveralSheets(String),
    /// No sheet has the name asked for.
    #[error("there is no sheet {name:?}; the sheets are {known}")]
    NoSheet {
        /// The name asked for.
        name: String,
        /// The first names of the workbook.
        known: Box<str>,
    },
    /// A MATLAB file has these matrices, and none was chosen.
    #[error("there are several matrices; choose among {0}")]
    SeveralVariables(String),
    /// No matrix has the name asked for.
    #[error("there is no matrix {name:?}; the matrices are {known}")]
    NoVariable {
        /// The name asked for.
        name: String,
        /// The first matrices of the file.
        known: Box<str>,
    },
    /// These matrices cannot be set side by side.
    #[error("these matrices do not have the same number of samples: {0}")]
    UnequalVariables(String),
    /// A MATLAB file has only variables of other types.
    #[error("there is no matrix of real numbers; save one, or export a table with writetable")]
    NoMatrix,
    /// A MATLAB file is of version 7.3, or big-endian.
    #[error("this version of MATLAB file cannot be read; save it again with -v7")]
    MatlabVersion,
    /// The file has no cell with anything in it.
    #[error("the file is empty")]
    Empty,
    /// A column was asked for by name, but the first row looks like data.
    #[error("this row holds values, not column names; add a header row above it")]
    NoHeader,
    /// A row is over [`MAX_ROW_BYTES`].
    #[error("the row is over the limit of {} MiB; is a closing quote missing?", MAX_ROW_BYTES >> 20)]
    RowTooLong,
    /// The header is over [`MAX_COLUMNS`].
    #[error("the table is over the limit of {MAX_COLUMNS} columns")]
    TooManyColumns,
    /// A quoted cell runs to the end of the file.
    #[error("a quote opens here and is never closed")]
    OpenQuote,
    /// A row is longer or shorter than the header.
    #[error("the row has {found} cells, but the header on line {header_line} has {expected}")]
    Ragged {
        /// The cells in the row.
        found: usize,
        /// The cells in the header.
        expected: usize,
        /// The header's line.
        header_line: u64,
    },
    /// No column has the name asked for.
    #[error("there is no column {name:?}; the columns are {known}")]
    NoColumn {
        /// The name asked for.
        name: String,
        /// The first names of the header.
        known: String,
    },
    /// Several columns have the name asked for.
    #[error("more than one column is named {0:?}")]
    SameName(String),
    /// A cell that needs a value has none.
    #[error("the cell is empty")]
    EmptyCell,
    /// A cell that needs a finite number holds something else.
    #[error("{0:?} is not a number")]
    NotANumber(String),
    /// A cell has a percent or currency sign that others in its column lack.
    #[error("{0:?} is not in the unit of every number in its column; write them all one way")]
    MixedUnits(String),
    /// Nothing in the file shows whether a mark is a decimal mark.
    #[error(
        "{0:?} may have a decimal mark or a thousands mark; save the table with commas between cells, decimal points and no thousands marks"
    )]
    AmbiguousNumber(String),
    /// A number lacks the unit of its column, so its scale is in doubt.
    #[error("{text:?} lacks the {unit} that the numbers at the top of its column have")]
    NoUnit {
        /// The cell.
        text: String,
        /// The column's percent or currency sign.
        unit: char,
    },
    /// A fault that the caller found, with its message.
    #[error("{0}")]
    Invalid(String),
}

/// The first of some names, for a message.
pub(crate) fn listed<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let mut shown = Vec::from_iter(names.by_ref().take(20).map(|name| format!("{name:?}")));
    shown.extend(names.next().map(|_| "…".into()));
    shown.join(", ")
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        if let Some((number, name)) = &self.column {
            write!(f, ", column {number} ({})", name.escape_debug())?;
        }
        write!(f, ": {}", self.fault)
    }
}

impl std::error::Error for Error {}
