//! TIFF's compressions as streams, so that a chunk of any size decodes in little memory.

use std::io::{self, BufRead, BufReader, Read};

use weezl::LzwStatus;

use super::jpeg::Jpeg;
use super::store::Part;

/// About what any decoder takes for its input and its tables.
const STREAM_BYTES: usize = 128 << 10;
/// Zstandard's largest window, at all levels but the three highest.
const ZSTD_WINDOW: usize = 8 << 20;

pub type Stream<'a> = Box<dyn Read + Send + 'a>;

#[derive(PartialEq, Eq)]
pub enum Codec {
    None,
    Lzw,
    Deflate,
    PackBits,
    Zstd,
    Jpeg(Jpeg),
}

impl Codec {
    /// About the memory that a stream takes while a chunk of this decoded size is partly read.
    pub fn stream_bytes(&self, chunk_bytes: usize) -> usize {
        STREAM_BYTES.saturating_add(match self {
            Self::Zstd => chunk_bytes.min(ZSTD_WINDOW),
            Self::Jpeg(_) => chunk_bytes,
            _ => 0,
        })
    }

    pub fn decode<'a>(&self, part: Part<'a>) -> io::Result<Stream<'a>> {
        let buffered = |part| BufReader::with_capacity(32 << 10, part);
        Ok(match self {
            Self::None => Box::new(part),
            Self::Lzw => {
                let settings =
                    weezl::decode::Configuration::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
                Box::new(Lzw {
                    input: buffered(part),
                    decoder: settings.with_yield_on_full_buffer(true).build(),
                })
            }
            Self::Deflate => Box::new(flate2::bufread::ZlibDecoder::new(buffered(part))),
            Self::PackBits => Box::new(PackBits { input: buffered(part), run: Default::default() }),
            Self::Zstd => Box::new(
                ruzstd::decoding::StreamingDecoder::new(buffered(part))
                    .map_err(io::Error::other)?,
            ),
            Self::Jpeg(jpeg) => Box::new(io::Cursor::new(jpeg.decode(part)?)),
        })
    }
}

struct Lzw<R> {
    input: R,
    decoder: weezl::decode::Decoder,
}

impl<R: BufRead> Read for Lzw<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let step = self.decoder.decode_bytes(self.input.fill_buf()?, buffer);
            self.input.consume(step.consumed_in);
            let going = matches!(step.status.map_err(io::Error::other)?, LzwStatus::Ok);
            if step.consumed_out > 0 || !going {
                return Ok(step.consumed_out);
            }
        }
    }
}

struct PackBits<R> {
    input: R,
    run: io::Cursor<Vec<u8>>,
}

impl<R: Read> Read for PackBits<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.run.fill_buf()?.is_empty() {
            let mut byte = [0];
            self.input.read_exact(&mut byte)?;
            self.run.set_position(0);
            let run = self.run.get_mut();
            run.clear();
            match usize::from(byte[0]) {
                code @ ..128 => {
                    run.resize(code + 1, 0);
                    self.input.read_exact(run)?;
                }
                128 => {}
                code => {
                    self.input.read_exact(&mut byte)?;
                    run.resize(257 - code, byte[0]);
                }
            }
        }
        self.run.read(buffer)
    }
}
