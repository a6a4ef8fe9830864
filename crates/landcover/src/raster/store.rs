use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;

/// Bytes that several threads read at once, each at its own place.
pub enum Store {
    File(File),
    Memory(Vec<u8>),
}

impl Store {
    pub fn part(&self, range: Range<u64>) -> Part<'_> {
        Part { store: self, range }
    }
}

pub struct Part<'a> {
    store: &'a Store,
    range: Range<u64>,
}

impl Read for Part<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Range { start, end } = self.range;
        let wanted = end.saturating_sub(start).min(buffer.len() as u64) as usize;
        let buffer = &mut buffer[..wanted];
        let count = match self.store {
            #[cfg(unix)]
            Store::File(file) => std::os::unix::fs::FileExt::read_at(file, buffer, start)?,
            #[cfg(windows)]
            Store::File(file) => std::os::windows::fs::FileExt::seek_read(file, buffer, start)?,
            Store::Memory(bytes) => bytes.get(start as usize..).unwrap_or_default().read(buffer)?,
        };
        self.range.start += count as u64;
        Ok(count)
    }
}
