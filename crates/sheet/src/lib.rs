//! Streams the rows of a delimited UTF-8 text file as people really save it.
//!
//! Cells are separated by commas, semicolons or tabs. A byte-order mark, a title above the header, empty rows,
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

mod cell;
mod error;
mod formula;
mod header;
mod layout;
mod number;
mod reader;
mod records;

pub use cell::Cell;
pub use error::{Error, Fault};
pub use formula::as_text;
pub use number::half_width;
pub use reader::{Row, Sheet, name_key};

/// The longest row, in bytes. The number of rows has no limit.
pub const MAX_ROW_BYTES: usize = 4 << 20;

/// The most columns.
pub const MAX_COLUMNS: usize = 65_536;
