//! Opens tables, as the flags say.

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, anyhow};
use bp_table::{Dataset, Schema};
use cli_kit::note;
use sheet::{Encoding, Fault, Options, Sheet};

use crate::options::{is_standard, one_of};
use crate::report;

/// How tables are read.
#[derive(clap::Args, Clone, Default)]
#[command(
    next_help_heading = "Files (text, xlsx, xls, ods or MATLAB; all found from the file by default)"
)]
pub struct FileArgs {
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The matrices of a MATLAB file, set side by side, such as X,y
    #[arg(long, visible_alias = "variables", value_name = "NAMES", value_delimiter = ',')]
    pub variable: Vec<String>,
    /// Those matrices have a column for each sample
    #[arg(long)]
    transpose: bool,
    /// The encoding of text, such as gb18030, utf-16le or latin1
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// What stands between cells
    #[arg(long, value_parser = one_of([
        ("comma", b','), ("semicolon", b';'), ("tab", b'\t'), ("space", b' '), ("bar", b'|'),
    ]))]
    separator: Option<u8>,
    /// The first row names the columns, even if it holds numbers
    #[arg(long)]
    header: bool,
    /// No row names the columns, so they are x1, x2 and so on
    #[arg(long, conflicts_with = "header")]
    no_header: bool,
}

impl FileArgs {
    pub fn options(&self) -> Options {
        Options {
            encoding: self.encoding,
            separator: self.separator,
            header: (self.header || self.no_header).then_some(self.header),
            sheet: self.sheet.clone(),
            variables: self.variable.clone(),
            transpose: self.transpose,
        }
    }

    /// Opens a table, or the standard input for `-`, and says what was chosen in reading it.
    pub fn open(&self, path: &Path) -> Result<Sheet<'static>> {
        let sheet = match is_standard(path) {
            true => self.open_stream("standard input".as_ref(), io::stdin()),
            false => Sheet::open_with(path, &self.options()).map_err(with_flag),
        };
        sheet.inspect(note_choices)
    }

    pub fn open_stream<'a>(&self, name: &Path, input: impl Read + Send + 'a) -> Result<Sheet<'a>> {
        Sheet::from_reader_with(name, input, &self.options()).map_err(with_flag)
    }

    /// Reads a table to learn from or to stop by, with the columns and scaling of a model.
    pub fn read_as(&self, path: &Path, schema: &Schema) -> Result<Dataset> {
        noted(path, Dataset::read_as(self.open(path)?, schema))
    }

    /// Reads a table to score a model on.
    pub fn read_for_scoring(&self, path: &Path, schema: &Schema) -> Result<Dataset> {
        noted(path, Dataset::read_for_scoring(self.open(path)?, schema))
    }
}

pub fn note_choices(sheet: &Sheet) {
    for remark in sheet.remarks() {
        note(format_args!("{}: {remark}", sheet.path().display()));
    }
}

fn noted(path: &Path, data: Result<Dataset, bp_table::Error>) -> Result<Dataset> {
    let data = data.map_err(report::for_model)?;
    report::remarks(path, data.remarks());
    Ok(data)
}

/// An error with the flag that settles it, if there is one.
pub fn with_flag(error: sheet::Error) -> anyhow::Error {
    let flag = match error.fault {
        Fault::SeveralSheets(_) => "--sheet NAME",
        Fault::SeveralVariables(_) => "--variable X,y sets several side by side",
        Fault::UnequalVariables(_) => "--transpose takes a column for each sample",
        Fault::NotUtf8 | Fault::Undecodable(_) => "--encoding NAME",
        Fault::NoHeader => "--header takes it for names all the same",
        _ => return error.into(),
    };
    anyhow!("{error} ({flag})")
}
