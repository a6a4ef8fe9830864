//! Streams the rows of a table as people really save it: delimited text in any common encoding, an xlsx,
//! xls or ods workbook, or a MATLAB file. The content decides the format, and [`Options`] settle what it leaves open.
//!
//! Cells are separated by commas, semicolons, tabs or spaces. A byte-order mark, a title above the header, empty rows,
//! spaces round a cell and any kind of line end make no difference. Numbers may have a decimal comma and
//! thousands marks, and [`Row::cell`] also reads percentages and sums of money. Every [`Error`] names the
//! file, and the line and column where there is one.
//!
//! ```
//! let text = "Harvest 2024\n\nField ; Yield\nnorth ; 1.204,5\n";
//! let mut sheet = sheet::Sheet::from_reader("harvest.csv", text.as_bytes())?;
//! let (field, tonnes) = (sheet.column("field")?, sheet.column("yield")?);
//! while let Some(row) = sheet.next_row()? {
//!     assert_eq!((row.text(field), row.number(tonnes)?), ("north", 1204.5));
//! }
//! # Ok::<(), sheet::Error>(())
//! ```

mod binary;
mod cell;
mod error;
mod formula;
mod header;
mod layout;
mod number;
mod options;
mod reader;
mod records;
mod source;

pub use cell::Cell;
pub use error::{Error, Fault};
pub use formula::as_text;
pub use number::half_width;
pub use options::{Encoding, Options};
pub use reader::{Row, Sheet, name_key};

/// The longest row, in bytes. The number of rows has no limit.
pub const MAX_ROW_BYTES: usize = 4 << 20;

/// The most columns.
pub const MAX_COLUMNS: usize = 65_536;

/// The most bytes of a workbook or MATLAB file: as it is, unpacked, and as text. These are held in memory.
pub const MAX_BINARY_BYTES: usize = 256 << 20;

/// The most cells of an xls, ods or MATLAB file, counting the empty ones among them.
pub const MAX_BINARY_CELLS: usize = 5_000_000;
