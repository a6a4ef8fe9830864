//! The csv crate's records, with true line numbers and a limit on their length.

use std::io::{self, Read};

use csv::StringRecord;

use crate::{Fault, MAX_ROW_BYTES};

const BUFFER_BYTES: usize = 64 << 10;

pub(crate) struct Records<R> {
    reader: csv::Reader<Lines<io::Chain<R, &'static [u8]>>>,
    /// The record last read, and the line on which it or the last fault starts.
    pub record: StringRecord,
    pub line: u64,
    /// A second record, for a file whose cells are set apart by runs of spaces.
    spare: Option<StringRecord>,
}

impl<R: Read> Records<R> {
    pub fn new(input: R, separator: u8) -> Self {
        let input = input.chain(&b"\n"[..]);
        let is_spaced = separator == b' ';
        let lines = Lines { input, is_spaced, after_return: false, row_bytes: 0, ended: false };
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(BUFFER_BYTES)
            .from_reader(lines);
        Self {
            reader,
            record: StringRecord::new(),
            line: 0,
            spare: is_spaced.then(StringRecord::new),
        }
    }

    /// Moves to the next record that is not blank, if there is one.
    pub fn advance(&mut self) -> Result<bool, Fault> {
        loop {
            self.reader.get_mut().row_bytes = 0;
            self.line = self.reader.position().line();
            match self.reader.read_record(&mut self.record) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(_) if self.reader.get_ref().is_over_limit() => return Err(Fault::RowTooLong),
                Err(error) => match error.into_kind() {
                    csv::ErrorKind::Io(error) => return Err(error.into()),
                    _ => return Err(Fault::NotUtf8),
                },
            }
            // Every line ends in a line feed, so only an open quote makes csv read to the end.
            let open_quote = self.reader.get_ref().ended;
            // csv's own record position lies before any empty lines, so count back from the end.
            let last_line = self.reader.position().line() - u64::from(!open_quote);
            if last_line != self.line {
                self.line = last_line - self.record.as_slice().matches('\n').count() as u64;
            }
            if open_quote {
                return Err(Fault::OpenQuote);
            }
            if let Some(spare) = &mut self.spare {
                spare.clear();
                spare.extend(self.record.iter().filter(|cell| !cell.is_empty()));
                std::mem::swap(spare, &mut self.record);
            }
            if !self.record.as_slice().trim_start().is_empty() {
                return Ok(true);
            }
        }
    }
}

/// Turns every kind of line end into a line feed, the only one that csv counts.
struct Lines<R> {
    input: R,
    /// Whether tabs become spaces, too.
    is_spaced: bool,
    after_return: bool,
    row_bytes: usize,
    ended: bool,
}

impl<R> Lines<R> {
    fn is_over_limit(&self) -> bool {
        self.row_bytes > MAX_ROW_BYTES
    }
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if self.is_over_limit() {
                return Err(io::ErrorKind::InvalidData.into());
            }
            let count = self.input.read(buffer)?;
            self.row_bytes += count;
            self.ended = count == 0;
            if self.is_spaced {
                let tabs = buffer[..count].iter_mut().filter(|byte| **byte == b'\t');
                tabs.for_each(|tab| *tab = b' ');
            }
            if self.ended || !(self.after_return || buffer[..count].contains(&b'\r')) {
                return Ok(count);
            }
            let mut kept = 0;
            for index in 0..count {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}
