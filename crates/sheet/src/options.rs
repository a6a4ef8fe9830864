//! What the caller may say of a file, where the file itself leaves it open.

use std::str::FromStr;

use crate::Fault;

/// How to read a file. By default everything is found from the file.
///
/// An option that does not apply to a format is passed over, so one set serves several files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The encoding of a text file that has no byte-order mark.
    pub encoding: Option<Encoding>,
    /// The ASCII character between the cells of a text file. A space stands for any run of spaces and tabs.
    pub separator: Option<u8>,
    /// Whether a row names the columns. Without one they are named `x1`, `x2` and so on.
    pub header: Option<bool>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The matrices of a MATLAB file, which are set side by side.
    pub variables: Vec<String>,
    /// Whether those matrices have a column for each sample, as MATLAB's own nets take them.
    pub transpose: bool,
}

/// A text encoding, parsed from a name such as `gb18030`, `utf-16le` or `latin1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = Fault;

    fn from_str(name: &str) -> Result<Self, Fault> {
        let known = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
        known.map(Self).ok_or_else(|| Fault::UnknownEncoding(name.into()))
    }
}
