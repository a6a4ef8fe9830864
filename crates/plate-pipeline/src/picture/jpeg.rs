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

pub(super) fn decode(bytes: &[u8]) -> Result<Picture, PictureError> {
    let lenient = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    match decode_with(bytes, lenient) {
        // Some cameras leave out only the end marker. Strictness shows that nothing else is missing,
        // except in a progressive file, which is a whole picture after every scan.
        Err(PictureError::Truncated) if read_headers(bytes, lenient)?.decoded_scans().is_none() => {
            decode_with(&[bytes, END_MARKER].concat(), lenient.set_strict_mode(true))
                .map_err(|_| PictureError::Truncated)
        }
        result => result,
    }
}

fn decode_with(bytes: &[u8], options: DecoderOptions) -> Result<Picture, PictureError> {
    let mut decoder = read_headers(bytes, options)?;
    let size = decoder.dimensions().unwrap_or_default();
    check_size(size)?;
    let planes = decoder.raw_output().layout().unwrap_or_default();
    let samples: usize = planes.iter().map(|plane| plane.width * plane.height).sum();
    // A file of several scans keeps a 16-bit coefficient for each sample until the last.
    let coefficients =
        if decoder.buffers_all_coefficients() == Some(true) { 2 * samples } else { 0 };
    check_memory(bytes, samples, coefficients)?;
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let orientation = orientation.unwrap_or(Orientation::NoTransforms);
    let whole = bytes.ends_with(END_MARKER) && !options.strict_mode();
    match to_planes(&mut decoder, size) {
        Some(Ok(picture)) => Ok(upright(picture, orientation)),
        Some(Err(error)) if !whole => Err(explain(error)),
        // The way to RGB takes every colour space, and forgives damage as viewers do. It would
        // also give a truncated file back partly grey, were it not told to expect more.
        _ => {
            drop(decoder);
            check_memory(bytes, 3 * size.0 * size.1, coefficients)?;
            let mut decoder = read_headers(bytes, options)?;
            decoder.set_incremental_mode(!whole);
            to_rgb(decoder, size, orientation)
        }
    }
}

fn read_headers(bytes: &[u8], options: DecoderOptions) -> Result<Decoder<'_>, PictureError> {
    let mut decoder = Decoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(explain)?;
    Ok(decoder)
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

fn to_rgb(
    mut decoder: Decoder,
    (width, height): Size,
    orientation: Orientation,
) -> Result<Picture, PictureError> {
    let rgb = RgbImage::from_raw(width as u32, height as u32, decoder.decode().map_err(explain)?);
    let mut image = DynamicImage::from(rgb.ok_or_else(|| {
        PictureError::Unsupported("a JPEG whose colours cannot be made RGB".into())
    })?);
    image.apply_orientation(orientation);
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
        _ => PictureError::Damaged(error.to_string().trim().trim_matches('"').into()),
    }
}
