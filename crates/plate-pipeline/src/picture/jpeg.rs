//! JPEG, decoded no further than its own planes where it has the usual ones.

use image::metadata::Orientation;
use image::{DynamicImage, RgbImage};
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Picture, PictureError, Size, Storage, check_memory, check_size, orient};
use crate::PixelFormat;

type Decoder<'a> = zune_jpeg::JpegDecoder<ZCursor<&'a [u8]>>;

const END_MARKER: &[u8] = &[0xFF, 0xD9];
const SCAN_MARKER: &[u8] = &[0xFF, 0xDA];
/// The share of its rows that a file which ends early must still have.
const LEAST_ROWS: f32 = 0.9;
/// What the missing rows are filled with.
const GREY: u8 = 128;

pub(super) fn decode(bytes: &[u8]) -> Result<Picture, PictureError> {
    let result = decode_whole(bytes);
    if !matches!(result, Err(PictureError::Truncated)) {
        return result;
    }
    if bytes.ends_with(END_MARKER) {
        return Err(data_is_missing());
    }
    // Some cameras leave out only the end marker. But a progressive file is a whole picture after
    // every scan, so there the marker would hide a loss.
    let headers = read_headers(bytes)?;
    let components = headers.info().map_or(0, |info| info.components.into());
    let is_progressive = headers.decoded_scans().is_some();
    if (!is_progressive || finished_components(bytes) >= components)
        && let Ok(picture) = decode_whole(&[bytes, END_MARKER].concat())
    {
        return Ok(picture);
    }
    to_rgb(bytes, LEAST_ROWS)
}

fn decode_whole(bytes: &[u8]) -> Result<Picture, PictureError> {
    let mut decoder = read_headers(bytes)?;
    let size = decoder.dimensions().unwrap_or_default();
    let planes = decoder.raw_output().layout().unwrap_or_default();
    let samples: usize = planes.iter().map(|plane| plane.width * plane.height).sum();
    check_memory(bytes, samples, coefficient_bytes(&decoder, samples))?;
    let orientation = orientation(&decoder);
    match to_planes(&mut decoder, size) {
        Some(picture) => Ok(upright(picture.map_err(explain)?, orientation)),
        None => {
            drop(decoder);
            to_rgb(bytes, 1.0)
        }
    }
}

/// Oddities in the headers are forgiven, but none in the picture's data. After a lost packet a viewer
/// carries on with every later block out of place, which can turn one character into another.
fn read_headers(bytes: &[u8]) -> Result<Decoder<'_>, PictureError> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder =
        Decoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers().map_err(explain)?;
    check_size(decoder.dimensions().unwrap_or_default())?;
    if let Some(bits) = decoder.info().map(|info| info.pixel_density).filter(|&bits| bits != 8) {
        return Err(PictureError::Unsupported(format!("a JPEG of {bits} bits; save it with 8")));
    }
    decoder.set_options(options.set_strict_mode(true));
    Ok(decoder)
}

/// For how many components a progressive file has begun the scan of the last bit of the finest detail.
fn finished_components(bytes: &[u8]) -> usize {
    let scans =
        (0..bytes.len()).filter_map(|at| bytes[at..].strip_prefix(SCAN_MARKER)?.first_chunk());
    let is_finest = |&&[_, _, components, _, _, _, last_coefficient, bits]: &&[u8; 8]| {
        (components, last_coefficient, bits & 15) == (1, 63, 0)
    };
    scans.filter(is_finest).count()
}

/// A file of several scans keeps a 16-bit coefficient for each sample until the last.
fn coefficient_bytes(decoder: &Decoder, samples: usize) -> usize {
    if decoder.buffers_all_coefficients() == Some(true) { 2 * samples } else { 0 }
}

fn orientation(decoder: &Decoder) -> Orientation {
    decoder
        .exif()
        .and_then(|exif| Orientation::from_exif_chunk(exif))
        .unwrap_or(Orientation::NoTransforms)
}

/// `None` unless the picture is grey, or YCbCr with luma at full size and chroma planes alike.
fn to_planes(decoder: &mut Decoder, size: Size) -> Option<Result<Picture, DecodeErrors>> {
    let colours = decoder.input_colorspace()?;
    let mut raw = decoder.raw_output();
    let [y, u, v, _] = raw.layout()?.map(|plane| (plane.width, plane.height));
    let (storage, count) = match (colours, raw.num_components()?) {
        (ColorSpace::Luma, 1) if y == size => (Storage::Packed(PixelFormat::Grey), 1),
        (ColorSpace::YCbCr, 3) if y == size && u == v => (Storage::Planes { chroma: u }, 3),
        _ => return None,
    };
    let mut bytes = vec![0; y.0 * y.1 + 2 * u.0 * u.1];
    let (luma, chroma) = bytes.split_at_mut(y.0 * y.1);
    let (blue, red) = chroma.split_at_mut(u.0 * u.1);
    let mut planes = [luma, blue, red];
    let strides = [y.0, u.0, v.0];
    let decoded = raw.decode_into_planes_strided(&mut planes[..count], &strides[..count]);
    Some(decoded.map(|()| Picture { bytes, size, storage }))
}

/// Takes every colour space, and a file that ends after this share of its rows.
fn to_rgb(bytes: &[u8], least_rows: f32) -> Result<Picture, PictureError> {
    let mut decoder = read_headers(bytes)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let length = decoder.output_buffer_size().unwrap_or_default();
    check_memory(bytes, length, coefficient_bytes(&decoder, length))?;
    let mut pixels = vec![0; length];
    if let Err(error) = decoder.decode_into(&mut pixels) {
        let decoded = decoder.decoded_output_bytes().unwrap_or_default();
        if !error.is_recoverable_eof() || (decoded as f32) < least_rows * length as f32 {
            return Err(explain(error));
        }
        pixels[decoded..].fill(GREY);
    }
    let rgb = RgbImage::from_raw(width as u32, height as u32, pixels);
    let mut image = DynamicImage::from(rgb.ok_or_else(|| {
        PictureError::Unsupported("a JPEG whose colours cannot be made RGB".into())
    })?);
    image.apply_orientation(orientation(&decoder));
    image.try_into()
}

fn upright(picture: Picture, orientation: Orientation) -> Picture {
    if orientation == Orientation::NoTransforms {
        return picture;
    }
    let turn = orient::Turn::from(orientation);
    let (chroma, storage) = match picture.storage {
        Storage::Planes { chroma } => (chroma, Storage::Planes { chroma: turn.size(chroma) }),
        grey => ((0, 0), grey),
    };
    let mut bytes = vec![0; picture.bytes.len()];
    let mut start = 0;
    for size in [picture.size, chroma, chroma] {
        let plane = start..start + size.0 * size.1;
        start = plane.end;
        turn.apply(&picture.bytes[plane.clone()], size, &mut bytes[plane]);
    }
    Picture { bytes, size: turn.size(picture.size), storage }
}

fn explain(error: DecodeErrors) -> PictureError {
    match error {
        _ if error.is_recoverable_eof() => PictureError::Truncated,
        DecodeErrors::Unsupported(scheme) => PictureError::Unsupported(format!("{scheme:?}")),
        DecodeErrors::FormatStatic(fault) if fault.starts_with("Premature marker") => {
            data_is_missing()
        }
        _ => PictureError::Damaged(error.to_string().trim().trim_matches('"').into()),
    }
}

fn data_is_missing() -> PictureError {
    PictureError::Damaged("some of its data is missing".into())
}
