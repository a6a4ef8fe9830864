//! Turns a file of any format into delimited UTF-8 text.

use std::io::{Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::binary::{self, Format};
use crate::{Fault, Options};

/// The format and the encoding are judged from this many bytes.
const HEAD_BYTES: u64 = 64 << 10;

/// A file as text, and what is known of that text.
pub(crate) struct Source<'a> {
    pub text: Box<dyn Read + Send + 'a>,
    pub separator: Option<u8>,
    pub header: Option<bool>,
    /// The encoding that the text was decoded from, unless that is UTF-8.
    pub decoded_from: Option<&'static Encoding>,
    /// Whether the file held cells and not lines. Its numbers then have a decimal point, and its
    /// rows end at their last filled cell.
    pub has_cells: bool,
    pub remarks: Vec<String>,
}

impl<'a> Source<'a> {
    pub fn new(mut input: impl Read + Send + 'a, options: &Options) -> Result<Self, Fault> {
        let mut head = Vec::new();
        input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let Some(format) = Format::of(&head) else {
            return Ok(Self::decoded(head, input, options));
        };
        let table = binary::read(format, Cursor::new(head).chain(input), options)?;
        Ok(Self {
            text: Box::new(Cursor::new(table.text)),
            separator: Some(b','),
            header: if format == Format::Matlab { Some(false) } else { options.header },
            decoded_from: None,
            has_cells: true,
            remarks: Vec::from_iter(table.remark),
        })
    }

    fn decoded(head: Vec<u8>, rest: impl Read + Send + 'a, options: &Options) -> Self {
        let marked = Encoding::for_bom(&head).map(|(encoding, _)| encoding);
        let stated = marked.or(options.encoding.map(|encoding| encoding.0));
        let encoding = stated.unwrap_or_else(|| detect(&head));
        let decoded_from = (encoding != UTF_8).then_some(encoding);
        let detected = decoded_from.filter(|_| stated.is_none());
        let remark = detected.map(|encoding| format!("the text was read as {}", encoding.name()));
        let bytes = Cursor::new(head).chain(rest);
        Self {
            text: match decoded_from {
                None => Box::new(bytes),
                _ => Box::new(DecodeReaderBytesBuilder::new().encoding(decoded_from).build(bytes)),
            },
            separator: options.separator,
            header: options.header,
            decoded_from,
            has_cells: false,
            remarks: Vec::from_iter(remark),
        }
    }
}

fn detect(head: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(head, false);
    // A list of plates has too few hanzi to tell GBK from its neighbours without the country.
    detector.guess(Some(b"cn"), Utf8Detection::Allow)
}
