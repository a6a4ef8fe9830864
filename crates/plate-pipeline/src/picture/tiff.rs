//! The sorts of TIFF that the `image` crate refuses: with a palette, grey with alpha, and YCbCr.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, RgbImage};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{PhotometricInterpretation, Tag};
use tiff::{ColorType, TiffError};

use super::{Picture, PictureError, check_memory, check_size};
use crate::frame::yuv_to_rgb;

const PALETTE: u16 = PhotometricInterpretation::RGBPalette.to_u16();
const GREY: u16 = PhotometricInterpretation::BlackIsZero.to_u16();

impl From<TiffError> for PictureError {
    fn from(error: TiffError) -> Self {
        match error {
            TiffError::IoError(error) => image::ImageError::IoError(error).into(),
            TiffError::LimitsExceeded => Self::TooMuchMemory,
            TiffError::UnsupportedError(cause) => Self::Unsupported(cause.to_string()),
            error => Self::Damaged(error.to_string()),
        }
    }
}

/// `None` for a TIFF of any other sort.
pub(super) fn decode(bytes: &[u8]) -> Result<Option<Picture>, PictureError> {
    let mut decoder = open(bytes)?;
    let (width, height) = decoder.dimensions()?;
    let size = check_size((width as usize, height as usize))?;
    let has_palette = decoder.find_tag_unsigned(Tag::PhotometricInterpretation)? == Some(PALETTE);
    let is_ours = has_palette
        || matches!(
            decoder.colortype()?,
            ColorType::YCbCr(8) | ColorType::Multiband { num_samples: 2, bit_depth: 8 | 16 }
        );
    if !is_ours {
        return Ok(None);
    }
    check_memory(bytes, 4 * size.0 * size.1, bytes.len() + size.0 * size.1)?;
    let orientation = decoder.find_tag_unsigned(Tag::Orientation).ok().flatten();
    let image = if has_palette {
        through_palette(bytes, &mut decoder)?.map(DynamicImage::from)
    } else {
        match (decoder.colortype()?, decoder.read_image()?) {
            (ColorType::YCbCr(_), DecodingResult::U8(mut samples)) => {
                for pixel in samples.as_chunks_mut::<3>().0 {
                    *pixel = yuv_to_rgb(pixel[0], pixel[1], pixel[2]);
                }
                RgbImage::from_raw(width, height, samples).map(DynamicImage::from)
            }
            (_, DecodingResult::U8(samples)) => {
                ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLumaA8)
            }
            (_, DecodingResult::U16(samples)) => {
                ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLumaA16)
            }
            _ => None,
        }
    };
    // Of a planar file, `read_image` gives one plane, which is too little for any of these.
    let unsupported = || PictureError::Unsupported("this sort of TIFF; save it as RGB".into());
    let mut image = image.ok_or_else(unsupported)?;
    if let Some(orientation) = orientation.and_then(Orientation::from_exif) {
        image.apply_orientation(orientation);
    }
    image.try_into().map(Some)
}

fn open(bytes: &[u8]) -> Result<Decoder<Cursor<&[u8]>>, TiffError> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = Picture::MAX_DECODING_BYTES / 2;
    Ok(Decoder::new(Cursor::new(bytes))?.with_limits(limits))
}

fn through_palette(
    bytes: &[u8],
    decoder: &mut Decoder<Cursor<&[u8]>>,
) -> Result<Option<RgbImage>, TiffError> {
    let (width, height) = decoder.dimensions()?;
    let palette = decoder.get_tag_u16_vec(Tag::ColorMap)?;
    let Some(grey) = decoder.ifd_pointer().and_then(|tags| called_grey(bytes, tags.0 as usize))
    else {
        return Ok(None);
    };
    let mut decoder = open(&grey)?;
    let ColorType::Gray(bits @ (1 | 2 | 4 | 8)) = decoder.colortype()? else { return Ok(None) };
    let DecodingResult::U8(indices) = decoder.read_image()? else { return Ok(None) };
    let (bits, colours) = (usize::from(bits), 1 << bits);
    let row_bits = (width as usize * bits).next_multiple_of(8);
    let fits = palette.len() == 3 * colours && 8 * indices.len() >= row_bits * height as usize;
    Ok(fits.then(|| {
        RgbImage::from_fn(width, height, |x, y| {
            let bit = y as usize * row_bits + x as usize * bits;
            let index = usize::from(indices[bit / 8] >> (8 - bits - bit % 8)) % colours;
            [0, 1, 2].map(|channel| (palette[channel * colours + index] >> 8) as u8).into()
        })
    }))
}

/// A copy whose directory at `start` calls it grey, since the `tiff` crate decodes no palette's indices.
fn called_grey(bytes: &[u8], start: usize) -> Option<Vec<u8>> {
    let is_big = bytes[2..4].contains(&b'+');
    let (count_bytes, entry_bytes, value_start) = if is_big { (8, 20, 12) } else { (2, 12, 8) };
    let in_order = if bytes[0] == b'I' { u16::to_le_bytes } else { u16::to_be_bytes };
    let tag = in_order(Tag::PhotometricInterpretation.to_u16());
    let mut copy = bytes.to_vec();
    let mut entries = copy.get_mut(start + count_bytes..)?.chunks_exact_mut(entry_bytes);
    entries.find(|entry| entry[..2] == tag)?[value_start..][..2].copy_from_slice(&in_order(GREY));
    Some(copy)
}
