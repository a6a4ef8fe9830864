//! Draws the sheet of hanzi that plate-train builds in.

use std::fs;
use std::path::PathBuf;

use ab_glyph::{Font, FontRef};
use anyhow::{Context, Result};
use image::codecs::png::{self, CompressionType, PngEncoder};
use image::imageops::{self, FilterType};
use image::{GrayImage, Luma};

use crate::process;

/// The side of one hanzi on the sheet, in pixels.
const SIDE: u32 = 40;

#[derive(clap::Args)]
pub struct Args {
    /// The file of WenQuanYi Micro Hei, which Debian's fonts-wqy-microhei installs
    font: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let bytes = fs::read(&args.font).with_context(|| args.font.display().to_string())?;
    let font = FontRef::try_from_slice_and_index(&bytes, 0)?;
    let folder = process::root().join("crates/plate-train/glyphs");
    let list = fs::read_to_string(folder.join("hanzi.txt"))?;
    let hanzi = Vec::from_iter(list.chars().filter(|character| !character.is_ascii()));
    let mut sheet = GrayImage::new(SIDE, SIDE * hanzi.len() as u32);
    for (row, character) in (0..).zip(hanzi) {
        let glyph = font.outline_glyph(font.glyph_id(character).with_scale(160.0));
        let glyph = glyph.with_context(|| format!("the font lacks {character}"))?;
        let bounds = glyph.px_bounds();
        let mut ink = GrayImage::new(bounds.width() as u32, bounds.height() as u32);
        glyph.draw(|x, y, cover| ink.put_pixel(x, y, Luma([(255.0 * cover) as u8])));
        let ink = imageops::resize(&ink, SIDE, SIDE, FilterType::Triangle);
        imageops::replace(&mut sheet, &ink, 0, row * i64::from(SIDE));
    }
    // Four tones are enough for glyphs that are blurred before use, and make a far smaller file.
    sheet.iter_mut().for_each(|tone| *tone = *tone / 64 * 85);
    let file = fs::File::create(folder.join("hanzi.png"))?;
    let encoder =
        PngEncoder::new_with_quality(file, CompressionType::Best, png::FilterType::NoFilter);
    Ok(sheet.write_with_encoder(encoder)?)
}
