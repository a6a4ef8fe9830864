//! Ordinary pictures, which are decoded whole.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::codec::Codec;
use super::limits::limit;
use super::sample::{Encoding, Predictor, Sample};
use super::source::{Band, Source};
use super::store::Store;
use crate::RasterError;

const MAX_BYTES: u64 = 512 << 20;
const LIMIT: &str = "512 MiB for a picture that is not a TIFF";

/// `bytes` is what has been read of the file so far.
pub fn open(path: &Path, mut bytes: Vec<u8>, file: File) -> Result<Source, RasterError> {
    let format = image::guess_format(&bytes).map_err(|_| RasterError::NotARaster)?;
    limit(file.metadata()?.len() <= MAX_BYTES, LIMIT)?;
    // Growing by doubling would ask for twice the file.
    bytes.reserve_exact(file.metadata()?.len() as usize);
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    let mut decoder = ImageReader::with_format(Cursor::new(&bytes), format).into_decoder()?;
    limit(decoder.total_bytes() <= MAX_BYTES, LIMIT)?;
    // The decoder would silently fill in the missing part.
    if format == ImageFormat::Jpeg && !jpeg_is_whole(&bytes, decoder.dimensions()) {
        return Err(RasterError::Damaged("it is cut short".into()));
    }
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    drop(bytes);
    picture.apply_orientation(orientation);

    let width = picture.width() as usize;
    let height = picture.height() as usize;
    let colour = picture.color();
    if width == 0 || height == 0 {
        return Err(RasterError::Damaged("it has no pixels".into()));
    }
    let colours = usize::from(colour.channel_count() - u8::from(colour.has_alpha()));
    let mut bands = vec![Band { no_data: [None; 2], is_mask: false }; colours];
    bands.extend(colour.has_alpha().then_some(Band::MASK));
    let sample = match colour.bytes_per_pixel() / colour.channel_count() {
        1 => Sample::U8,
        2 => Sample::U16,
        _ => Sample::F32,
    };
    let bytes = picture.into_bytes();
    Ok(Source {
        path: path.into(),
        width,
        height,
        bands,
        georeference: None,
        codec: Codec::None,
        encoding: Encoding {
            sample,
            predictor: Predictor::None,
            big_endian: cfg!(target_endian = "big"),
            is_ycbcr: false,
        },
        palette: None,
        planes: 1,
        chunk_width: width,
        chunk_height: height,
        chunks: std::iter::once(0..bytes.len() as u64).collect(),
        store: Store::Memory(bytes),
    })
}

/// Whether the headers, which may hold a whole thumbnail, are followed by an end marker and by a
/// bit or more for each block of 8 x 8 pixels.
fn jpeg_is_whole(bytes: &[u8], (width, height): (u32, u32)) -> bool {
    let mut rest = &bytes[2..];
    while let &[0xFF, 0xC0..=0xD9 | 0xDB..=0xFE, high, low, ..] = rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    let blocks = u64::from(width / 8) * u64::from(height / 8);
    8 * rest.len() as u64 >= blocks && rest.windows(2).any(|pair| pair == [0xFF, 0xD9])
}
