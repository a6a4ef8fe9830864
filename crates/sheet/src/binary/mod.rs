//! Files that hold cells and not lines of text: workbooks and MATLAB's matrices.

mod archive;
mod grid;
mod matlab;
mod workbook;

use std::io::Read;

use crate::{Fault, MAX_BINARY_BYTES, Options};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    /// xlsx or ods.
    Zipped,
    Xls,
    Matlab,
}

impl Format {
    /// The format that a file's first bytes show. Names are no guide: many an `.xls` is plain text.
    pub fn of(head: &[u8]) -> Option<Self> {
        if head.starts_with(b"PK\x03\x04") {
            Some(Self::Zipped)
        } else if head.starts_with(b"\xd0\xcf\x11\xe0") {
            Some(Self::Xls)
        } else {
            matlab::has_header(head).then_some(Self::Matlab)
        }
    }
}

/// One table of such a file, as CSV with a line for each of its rows.
pub(crate) struct Table {
    pub text: Vec<u8>,
    /// Which part of the file it is, if the user did not say and might wonder.
    pub remark: Option<String>,
}

pub(crate) fn read(format: Format, input: impl Read, options: &Options) -> Result<Table, Fault> {
    let mut bytes = Vec::new();
    // A read of exactly the limit keeps the buffer from doubling once more.
    if input.take(MAX_BINARY_BYTES as u64).read_to_end(&mut bytes)? == MAX_BINARY_BYTES {
        return Err(too_many_bytes());
    }
    match format {
        Format::Zipped => workbook::read_zipped(&bytes, options.sheet.as_deref()),
        Format::Xls => workbook::read_xls(&bytes, options.sheet.as_deref()),
        Format::Matlab => matlab::read(&bytes, options),
    }
}

fn too_many_bytes() -> Fault {
    Fault::TooLarge(format!("{} MiB", MAX_BINARY_BYTES >> 20))
}

fn too_many_cells() -> Fault {
    Fault::TooLarge(format!("{} cells", crate::MAX_BINARY_CELLS))
}

fn damaged(cause: impl ToString) -> Fault {
    Fault::Damaged(cause.to_string().chars().take(200).collect())
}
