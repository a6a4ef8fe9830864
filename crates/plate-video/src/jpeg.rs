//! Pictures of frames and plates, as files.

use std::io;

use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use plate_pipeline::image::RgbImage;

const QUALITY: u8 = 90;

/// The bytes of a JPEG file. It fails if a side is over 65,535 pixels.
pub fn jpeg(picture: &RgbImage) -> io::Result<Vec<u8>> {
    let side = |length| u16::try_from(length).map_err(|_| io::Error::other("too large for a JPEG"));
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, QUALITY);
    // Video has no finer colour than this.
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    encoder
        .encode(picture, side(picture.width())?, side(picture.height())?, ColorType::Rgb)
        .map_err(io::Error::other)?;
    Ok(bytes)
}
