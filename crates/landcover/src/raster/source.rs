use std::ops::Range;
use std::path::PathBuf;

use super::Georeference;
use super::codec::Codec;
use super::sample::Encoding;
use super::store::Store;

/// One picture, as a grid of chunks (strips or tiles) that each decode on their own.
pub struct Source {
    pub path: PathBuf,
    pub width: usize,
    pub height: usize,
    pub bands: Vec<Band>,
    pub georeference: Option<Georeference>,
    pub store: Store,
    pub codec: Codec,
    pub encoding: Encoding,
    /// The colours that the stored values stand for, if they do. The bands are then red, green and blue.
    pub palette: Option<Vec<[f32; 3]>>,
    /// 1 if the bands are interleaved, or else the number of bands.
    pub planes: usize,
    pub chunk_width: usize,
    pub chunk_height: usize,
    /// Where each chunk's bytes lie: plane by plane, and row by row in a plane.
    pub chunks: Vec<Range<u64>>,
}

#[derive(Clone, Copy)]
pub struct Band {
    /// The value that the file declares, and the one that the user adds.
    pub no_data: [Option<f32>; 2],
    pub is_mask: bool,
}

impl Band {
    pub const MASK: Self = Self { no_data: [Some(0.0), None], is_mask: true };
}

impl Source {
    pub fn chunks_across(&self) -> usize {
        self.width.div_ceil(self.chunk_width)
    }

    pub fn chunks_down(&self) -> usize {
        self.height.div_ceil(self.chunk_height)
    }

    /// The bands in one chunk.
    pub fn chunk_bands(&self) -> usize {
        self.bands.len() / self.planes
    }

    /// The values that a chunk stores for each pixel.
    pub fn stored_bands(&self) -> usize {
        if self.palette.is_some() { 1 } else { self.chunk_bands() }
    }

    /// The decoded bytes of one row of a chunk.
    pub fn chunk_row_bytes(&self) -> usize {
        (self.chunk_width * self.stored_bands() * self.encoding.sample.bits()).div_ceil(8)
    }
}
