//! The chunks of a JPEG-compressed TIFF, each of which is a small JPEG.

use std::io::{self, Read};

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// The length of the markers that start and end a JPEG.
const MARKER: usize = 2;

#[derive(PartialEq, Eq)]
pub struct Jpeg {
    /// What all chunks share, as a JPEG with no pixels. It may be empty.
    pub tables: Vec<u8>,
    /// Whether to convert YCbCr to RGB. If not, the components are the bands as they are stored.
    pub is_ycbcr: bool,
    /// A chunk's width, greatest height and bands.
    pub shape: [usize; 3],
}

impl Jpeg {
    pub fn decode(&self, mut chunk: impl Read) -> io::Result<Vec<u8>> {
        let [width, height, bands] = self.shape;
        let mut bytes = self.tables[..self.tables.len().saturating_sub(MARKER)].to_vec();
        if !bytes.is_empty() {
            chunk.read_exact(&mut [0; MARKER])?;
        }
        chunk.read_to_end(&mut bytes)?;
        let options = DecoderOptions::default().set_strict_mode(true);
        let options = options.set_max_width(width).set_max_height(height);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
        decoder.decode_headers().map_err(io::Error::other)?;
        let fits = decoder.dimensions().is_some_and(|(found, _)| found == width);
        let stored = decoder.input_colorspace().filter(|space| space.num_components() == bands);
        let Some(stored) = stored.filter(|_| fits) else {
            return Err(io::Error::other("its JPEG has another width or other bands"));
        };
        let wanted = if self.is_ycbcr { ColorSpace::RGB } else { stored };
        decoder.set_options(options.jpeg_set_out_colorspace(wanted));
        decoder.decode().map_err(io::Error::other)
    }
}
