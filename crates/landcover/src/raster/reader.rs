use std::io::{self, Read};
use std::ops::Range;

use super::codec::{Codec, Stream};
use super::source::{Band, Source};
use crate::{Error, RasterError};

/// Bytes of a chunk that are decoded at a time, unless one row has more.
const BATCH_BYTES: usize = 256 << 10;

/// Reads a scene's rows, fastest from top to bottom. Each thread has its own.
pub struct Reader<'a> {
    sources: &'a [Source],
    bands: usize,
    /// For each source, a cursor for each plane and each column of chunks.
    cursors: Vec<Vec<Cursor<'a>>>,
    row: Vec<f32>,
    /// A chunk's part of a row, before it is spread among the other bands.
    part: Vec<f32>,
}

impl<'a> Reader<'a> {
    pub fn new(sources: &'a [Source], width: usize, bands: usize) -> Self {
        let cursors = |source: &Source| {
            (0..source.planes * source.chunks_across()).map(|_| Cursor::default()).collect()
        };
        let cursors = sources.iter().map(cursors).collect();
        Self { sources, bands, cursors, row: vec![0.0; width * bands], part: Vec::new() }
    }

    /// Row `y`, pixel after pixel. No-data is NaN.
    pub fn row(&mut self, y: usize) -> Result<&[f32], Error> {
        let all_bands = self.bands;
        let mut first_band = 0;
        for (source, cursors) in self.sources.iter().zip(&mut self.cursors) {
            let across = source.chunks_across();
            let count = source.chunk_bands();
            for (index, cursor) in cursors.iter_mut().enumerate() {
                let plane = index / across;
                let column = index % across;
                let chunk =
                    (plane * source.chunks_down() + y / source.chunk_height) * across + column;
                let left = column * source.chunk_width;
                let right = source.width.min(left + source.chunk_width);
                let pixels = &mut self.row[left * all_bands..right * all_bands];
                let read = if count == all_bands {
                    cursor.read(source, chunk, y, plane, pixels)
                } else {
                    self.part.resize((right - left) * count, 0.0);
                    let read = cursor.read(source, chunk, y, plane, &mut self.part);
                    spread(&self.part, count, &mut pixels[first_band + plane..], all_bands);
                    read
                };
                read.map_err(|cause| damaged(source, y, &cause))?;
            }
            first_band += source.bands.len();
        }
        Ok(&self.row)
    }
}

/// Copies pixels of `count` values to the start of pixels of `all_bands` values.
fn spread(part: &[f32], count: usize, pixels: &mut [f32], all_bands: usize) {
    let pixels = pixels.chunks_mut(all_bands);
    if count == 1 {
        pixels.zip(part).for_each(|(pixel, &value)| pixel[0] = value);
    } else {
        pixels
            .zip(part.chunks(count))
            .for_each(|(pixel, values)| pixel[..count].copy_from_slice(values));
    }
}

fn blank_no_data(bands: &[Band], values: &mut [f32]) {
    fn blank<'a>(values: impl Iterator<Item = &'a mut f32>, no_data: f32) {
        values.for_each(|value| *value = if *value == no_data { f32::NAN } else { *value });
    }
    if bands.iter().all(|band| band.no_data == bands[0].no_data) {
        // The usual case, which vectorises.
        for no_data in bands[0].no_data.into_iter().flatten() {
            blank(values.iter_mut(), no_data);
        }
    } else {
        for (place, band) in bands.iter().enumerate() {
            for no_data in band.no_data.into_iter().flatten() {
                blank(values[place..].iter_mut().step_by(bands.len()), no_data);
            }
        }
    }
}

/// Turns the palette indices that fill the first third of `values` into their colours.
fn look_up(palette: &[[f32; 3]], values: &mut [f32]) {
    for pixel in (0..values.len() / 3).rev() {
        let colour = palette.get(values[pixel] as usize).filter(|_| !values[pixel].is_nan());
        values[3 * pixel..][..3].copy_from_slice(colour.unwrap_or(&[f32::NAN; 3]));
    }
}

fn damaged(source: &Source, y: usize, cause: &io::Error) -> Error {
    let cause = match cause.kind() {
        io::ErrorKind::UnexpectedEof => format!("the data of row {y} is cut short"),
        _ => format!("row {y} cannot be read: {cause}"),
    };
    Error::Raster { path: source.path.clone(), cause: RasterError::Damaged(cause) }
}

fn batch_rows(source: &Source) -> usize {
    (BATCH_BYTES / source.chunk_row_bytes()).clamp(1, source.chunk_height)
}

/// About the most memory that a reader's cursors in `source` hold.
pub fn held_bytes(source: &Source) -> usize {
    let rows = batch_rows(source);
    let chunk = source.chunk_row_bytes().saturating_mul(source.chunk_height);
    let stream = if rows < source.chunk_height { source.codec.stream_bytes(chunk) } else { 0 };
    let cursor = stream.saturating_add(size_of::<Cursor>() + rows * source.chunk_row_bytes());
    cursor.saturating_mul(source.planes * source.chunks_across())
}

/// A place in one chunk, with the rows that were last decoded there.
#[derive(Default)]
struct Cursor<'a> {
    chunk: usize,
    /// The chunk's rows that `bytes` holds.
    rows: Range<usize>,
    bytes: Vec<u8>,
    /// The rows after those, until the chunk ends.
    stream: Option<Stream<'a>>,
}

impl<'a> Cursor<'a> {
    /// Fills `values` from the chunk's part of the scene's row `y`.
    fn read(
        &mut self,
        source: &'a Source,
        chunk: usize,
        y: usize,
        plane: usize,
        values: &mut [f32],
    ) -> io::Result<()> {
        let bands = &source.bands[plane..][..source.chunk_bands()];
        let count = values.len() / bands.len() * source.stored_bands();
        let stored = &mut values[..count];
        if source.chunks[chunk].is_empty() {
            // GDAL leaves out a chunk that is all no-data, or all 0 in a file that has none.
            let left_out = bands.iter().any(|band| band.no_data[0].is_some() && !band.is_mask);
            stored.fill(if left_out { f32::NAN } else { 0.0 });
        } else {
            let row = y % source.chunk_height;
            let row_bytes = source.chunk_row_bytes();
            if chunk != self.chunk || !self.rows.contains(&row) {
                let height = source.chunk_height.min(source.height - (y - row));
                self.decode(source, chunk, row..height.min(row + batch_rows(source)), height)?;
            }
            source
                .encoding
                .sample
                .convert(&self.bytes[(row - self.rows.start) * row_bytes..], stored);
        }
        blank_no_data(bands, stored);
        if let Some(palette) = &source.palette {
            look_up(palette, values);
        }
        Ok(())
    }

    /// Decodes `rows` of a chunk that has `height` of them.
    fn decode(
        &mut self,
        source: &'a Source,
        chunk: usize,
        rows: Range<usize>,
        height: usize,
    ) -> io::Result<()> {
        let row_bytes = source.chunk_row_bytes();
        let Range { start, end } = source.chunks[chunk].clone();
        let bytes_in = |rows: usize| rows as u64 * row_bytes as u64;
        let held = std::mem::take(&mut self.rows);
        let (mut stream, next) = match self.stream.take() {
            _ if source.codec == Codec::None => {
                let start = start.saturating_add(bytes_in(rows.start));
                (source.codec.decode(source.store.part(start..end))?, rows.start)
            }
            Some(stream) if chunk == self.chunk && held.end <= rows.start => (stream, held.end),
            _ => (source.codec.decode(source.store.part(start..end))?, 0),
        };
        io::copy(&mut (&mut stream).take(bytes_in(rows.start - next)), &mut io::sink())?;
        self.bytes.resize(rows.len() * row_bytes, 0);
        stream.read_exact(&mut self.bytes)?;
        for row in self.bytes.chunks_exact_mut(row_bytes) {
            source.encoding.restore(row, source.stored_bands());
        }
        self.stream = (rows.end < height).then_some(stream);
        self.chunk = chunk;
        self.rows = rows;
        Ok(())
    }
}
