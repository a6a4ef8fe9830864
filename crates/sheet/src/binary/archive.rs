//! Measures a zipped workbook before calamine opens it, since a small one can unpack to any size.

use std::io::{self, BufReader, Cursor, Read};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::{damaged, too_many_bytes, too_many_cells};
use crate::{Fault, MAX_BINARY_BYTES, MAX_BINARY_CELLS};

/// The parts that calamine holds whole, with the most MiB of each. A few bytes there become many in memory.
const HELD_PARTS: [(&str, u64); 5] = [
    ("sharedstrings.xml", 64),
    ("content.xml", 128),
    ("styles.xml", 8),
    ("workbook.xml", 8),
    (".rels", 16),
];

pub(super) enum Kind {
    Xlsx,
    Ods,
}

/// Which kind of workbook an archive is, if it is within the limits.
pub(super) fn inspect(bytes: &[u8]) -> Result<Kind, Fault> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut room = MAX_BINARY_BYTES as u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_ascii_lowercase();
        // The size that a part declares may be false, so its bytes are counted.
        let size = io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(damaged)?;
        room = room.checked_sub(size).ok_or_else(too_many_bytes)?;
        let is_over = |(end, most): &&(&str, u64)| name.ends_with(end) && size > most << 20;
        if let Some((end, most)) = HELD_PARTS.iter().find(is_over) {
            return Err(Fault::TooLarge(format!("{most} MiB for its {end}")));
        }
    }
    let Ok(content) = archive.by_name("content.xml") else { return Ok(Kind::Xlsx) };
    check_repeats(content).map(|()| Kind::Ods)
}

/// An ods file can repeat a row or a cell any number of times, and calamine makes every copy.
fn check_repeats(content: impl Read) -> Result<(), Fault> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    let mut buffer = Vec::new();
    let mut size = SheetSize::default();
    loop {
        buffer.clear();
        let start = reader.buffer_position();
        match reader.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(tag) | Event::Empty(tag) => size.see(&tag),
            Event::Eof => return Ok(()),
            _ => {}
        }
        size.bytes += size.copies * (reader.buffer_position() - start) as f64;
        if size.earlier_cells + size.area() > MAX_BINARY_CELLS as f64 {
            return Err(too_many_cells());
        }
        if size.bytes > MAX_BINARY_BYTES as f64 {
            return Err(too_many_bytes());
        }
    }
}

/// The sheets of an ods file with their repeats written out. Floats count, as they cannot overflow.
#[derive(Default)]
struct SheetSize {
    earlier_cells: f64,
    /// The last row and the last column of this sheet that have a filled cell.
    extent: [f64; 2],
    /// The last row and the last column of the current cell's repeats.
    place: [f64; 2],
    row_repeats: f64,
    /// How often the current cell occurs, or 0 if it is empty.
    copies: f64,
    bytes: f64,
}

impl SheetSize {
    fn area(&self) -> f64 {
        self.extent[0] * self.extent[1]
    }

    fn see(&mut self, tag: &BytesStart) {
        let attribute = |name: &str| tag.try_get_attribute(name).ok().flatten();
        let count = |name| attribute(name).and_then(|found| found.value.parse::<u64>().ok());
        let repeats = |name| count(name).unwrap_or(1) as f64;
        match tag.name().as_ref() {
            "table:table" => {
                let earlier_cells = self.earlier_cells + self.area();
                *self = Self { earlier_cells, bytes: self.bytes, ..Self::default() };
            }
            "table:table-row" => {
                self.row_repeats = repeats("table:number-rows-repeated");
                self.place = [self.place[0] + self.row_repeats, 0.0];
                self.copies = 0.0;
            }
            "table:table-cell" | "table:covered-table-cell" => {
                let columns = repeats("table:number-columns-repeated");
                self.place[1] += columns;
                self.copies = 0.0;
                let mut attributes = tag.attributes().flatten();
                let is_value = |key: &str| key.starts_with("office:") || key == "table:formula";
                if attributes.any(|found| is_value(found.key.as_ref())) {
                    self.extent = [self.place[0], self.extent[1].max(self.place[1])];
                    self.copies = self.row_repeats * columns;
                }
            }
            "text:s" => self.bytes += self.copies * repeats("text:c"),
            _ => {}
        }
    }
}
