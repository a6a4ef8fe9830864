//! The header of a TIFF. The tiff crate parses it, but can only decode a chunk whole.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use tiff::decoder::ifd::Value;
use tiff::decoder::{ChunkType, Decoder};
use tiff::tags::{ByteOrder, Tag};

use super::Georeference;
use super::codec::Codec;
use super::jpeg::Jpeg;
use super::limits::{MAX_BANDS, MAX_ROW_VALUES, limit};
use super::sample::{Encoding, Predictor, Sample};
use super::source::{Band, Source};
use super::store::Store;
use crate::RasterError;

/// The `NewSubfileType` of a mask at full resolution.
const MASK_SUBFILE: u32 = 4;
/// The `PlanarConfiguration` that stores each band apart.
const PLANAR: u16 = 2;
/// Values of `PhotometricInterpretation`.
const PALETTE: u16 = 3;
const YCBCR: u16 = 6;
/// The `ExtraSamples` that are alpha.
const ALPHAS: [u16; 2] = [1, 2];
/// How many further directories, which are mostly overviews, are searched for a mask.
const MAX_DIRECTORIES: usize = 32;

/// The first picture of a TIFF, and then its mask if it has one.
pub fn open(path: &Path, file: File) -> Result<Vec<Source>, RasterError> {
    let mut decoder = Decoder::new(BufReader::new(&file))?;
    let mut picture = source(path, &file, &mut decoder)?;
    picture.georeference = Georeference::read(&mut decoder)?;
    for _ in 0..MAX_DIRECTORIES {
        if !decoder.more_images() {
            break;
        }
        decoder.next_image()?;
        if decoder.find_tag_unsigned(Tag::NewSubfileType)? == Some(MASK_SUBFILE) {
            let mut mask = source(path, &file, &mut decoder)?;
            mask.bands.fill(Band::MASK);
            return Ok(vec![picture, mask]);
        }
    }
    Ok(vec![picture])
}

type Tags<'a> = Decoder<BufReader<&'a File>>;

fn source(path: &Path, file: &File, tags: &mut Tags) -> Result<Source, RasterError> {
    let count = usize::from(first(tags, Tag::SamplesPerPixel, 1)?);
    limit(count <= MAX_BANDS, "1,024 bands")?;
    let planes = if first(tags, Tag::PlanarConfiguration, 1)? == PLANAR { count } else { 1 };
    let (width, height) = tags.dimensions()?;
    let (chunk_width, chunk_height) = tags.chunk_dimensions();
    let (chunk_width, chunk_height) = (chunk_width as usize, chunk_height as usize);
    limit(chunk_width.saturating_mul(count) <= MAX_ROW_VALUES, "2^24 values a row")?;

    let codec = codec(tags, [chunk_width, chunk_height, count / planes])?;
    let encoding = encoding(tags, &codec, count / planes)?;
    let palette = palette(tags, count)?;
    let (offsets, sizes) = match tags.get_chunk_type() {
        ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
        ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
    };
    let places = tags.get_tag_u64_vec(offsets)?.into_iter().zip(tags.get_tag_u64_vec(sizes)?);
    let source = Source {
        path: path.into(),
        width: width as usize,
        height: height as usize,
        bands: bands(tags, count)?.repeat(if palette.is_some() { 3 } else { 1 }),
        georeference: None,
        store: Store::File(file.try_clone()?),
        codec,
        encoding,
        palette,
        planes,
        chunk_width,
        chunk_height: chunk_height.min(height as usize),
        chunks: places.map(|(offset, size)| offset..offset.saturating_add(size)).collect(),
    };
    let length = file.metadata()?.len();
    let needed = source.chunks_down().saturating_mul(source.chunks_across()).saturating_mul(planes);
    if source.chunks.len() != needed || source.chunks.iter().any(|chunk| chunk.end > length) {
        return Err(RasterError::Damaged("it is cut short".into()));
    }
    Ok(source)
}

/// `shape` is a chunk's width, height and bands.
fn codec(tags: &mut Tags, shape: [usize; 3]) -> Result<Codec, RasterError> {
    Ok(match first(tags, Tag::Compression, 1)? {
        1 => Codec::None,
        5 => Codec::Lzw,
        7 if shape[2] == 2 => return unsupported("two bands in one JPEG"),
        7 => Codec::Jpeg(Jpeg {
            tables: tags.find_tag(Tag::JPEGTables)?.map_or(Ok(Vec::new()), Value::into_u8_vec)?,
            is_ycbcr: colours(tags)? == YCBCR,
            shape,
        }),
        8 | 32946 => Codec::Deflate,
        32773 => Codec::PackBits,
        50000 => Codec::Zstd,
        34887 => return unsupported("LERC compression"),
        34925 => return unsupported("LZMA compression"),
        50001 => return unsupported("WebP compression"),
        other => return unsupported(format!("compression {other}")),
    })
}

fn encoding(tags: &mut Tags, codec: &Codec, chunk_bands: usize) -> Result<Encoding, RasterError> {
    let is_jpeg = matches!(codec, Codec::Jpeg(_));
    let sample = match (first(tags, Tag::SampleFormat, 1)?, first(tags, Tag::BitsPerSample, 1)?) {
        (1, 8) => Sample::U8,
        (_, bits) if is_jpeg => return unsupported(format!("{bits}-bit JPEG compression")),
        (1, bits @ 1..16) => Sample::Packed(bits as u8),
        (2, 8) => Sample::I8,
        (1, 16) => Sample::U16,
        (2, 16) => Sample::I16,
        (1, 32) => Sample::U32,
        (2, 32) => Sample::I32,
        (1, 64) => Sample::U64,
        (2, 64) => Sample::I64,
        (3, 16) => Sample::F16,
        (3, 32) => Sample::F32,
        (3, 64) => Sample::F64,
        (format, bits) => {
            return unsupported(format!("{bits}-bit values of sample format {format}"));
        }
    };
    if first(tags, Tag::FillOrder, 1)? != 1 {
        return unsupported("its bits in reverse order");
    }
    let is_packed = matches!(sample, Sample::Packed(_));
    // As in libtiff, the other codecs ignore the tag.
    let predicts = !is_packed && matches!(codec, Codec::Lzw | Codec::Deflate | Codec::Zstd);
    let predictor = match first(tags, Tag::Predictor, 1)? {
        2 if predicts => Predictor::Horizontal,
        3 if predicts => Predictor::FloatingPoint,
        _ => Predictor::None,
    };
    let is_ycbcr = colours(tags)? == YCBCR;
    let is_subsampled = !is_jpeg && first(tags, Tag::ChromaSubsampling, 2)? != 1;
    if is_ycbcr && (is_subsampled || sample != Sample::U8 || chunk_bands != 3) {
        return unsupported("YCbCr colour that is subsampled, planar or not of 8 bits");
    }
    let big_endian = !is_packed && tags.byte_order() == ByteOrder::BigEndian;
    Ok(Encoding { sample, predictor, big_endian, is_ycbcr: is_ycbcr && !is_jpeg })
}

/// The colours from 0 to 255, as a PNG's palette gives them.
fn palette(tags: &mut Tags, count: usize) -> Result<Option<Vec<[f32; 3]>>, RasterError> {
    if colours(tags)? != PALETTE {
        return Ok(None);
    }
    if count > 1 {
        return unsupported("further bands beside a palette");
    }
    // All the reds come first.
    let levels = tags.get_tag_u16_vec(Tag::ColorMap)?;
    let size = levels.len() / 3;
    let colour = |place| [0, 1, 2].map(|channel| f32::from(levels[channel * size + place] >> 8));
    Ok(Some((0..size).map(colour).collect()))
}

fn bands(tags: &mut Tags, count: usize) -> Result<Vec<Band>, RasterError> {
    let no_data = tags.find_tag(Tag::GdalNodata)?.map(Value::into_string).transpose()?;
    let no_data = no_data.map(|text| text.trim().parse::<f64>()).transpose();
    let no_data =
        no_data.map_err(|_| RasterError::Damaged("its no-data value is not a number".into()))?;
    // NaN is no-data anyway, and would make the bands compare unequal.
    let no_data = no_data.map(|value| if value.is_nan() { f32::INFINITY } else { value as f32 });
    let mut bands = vec![Band { no_data: [no_data, None], is_mask: false }; count];
    let extras: Vec<u16> = tags.find_tag_unsigned_vec(Tag::ExtraSamples)?.unwrap_or_default();
    for (band, extra) in bands.iter_mut().rev().zip(extras.iter().rev()) {
        if ALPHAS.contains(extra) {
            *band = Band::MASK;
        }
    }
    Ok(bands)
}

fn colours(tags: &mut Tags) -> Result<u16, RasterError> {
    first(tags, Tag::PhotometricInterpretation, 1)
}

/// A tag's first value.
fn first(tags: &mut Tags, tag: Tag, usual: u16) -> Result<u16, RasterError> {
    let values = tags.find_tag_unsigned_vec(tag)?;
    Ok(values.and_then(|values| values.first().copied()).unwrap_or(usual))
}

fn unsupported<T>(what: impl Into<String>) -> Result<T, RasterError> {
    Err(RasterError::Unsupported(what.into()))
}
