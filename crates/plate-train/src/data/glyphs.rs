//! Pictures of characters that synthetic plates are drawn with.

use std::path::Path;

use image::{GrayImage, imageops};

use super::characters;
use super::loading::{load_grey, pictures_in};
use crate::TrainError;

/// The style of hanzi that were cut from photos.
pub(crate) const PHOTO_STYLE: &str = "photo";

/// One shape of one character: white ink on black, filling its cell.
#[derive(Clone, Debug)]
pub struct GlyphPicture {
    /// The name of its typeface.
    pub style: String,
    /// The character.
    pub character: char,
    /// Its shape.
    pub ink: GrayImage,
}

/// Loads the pictures named `<style>_<character>.png` in a folder.
pub fn load(folder: &Path) -> Result<Vec<GlyphPicture>, TrainError> {
    let load_one = |path: &Path| {
        let name = path.file_stem().and_then(|name| name.to_str()?.rsplit_once('_'));
        let Some((style, Ok(character))) =
            name.map(|(style, character)| (style, character.parse()))
        else {
            let cause = "a glyph must be named STYLE_CHARACTER, as single_A.png is";
            return Err(TrainError::data(path, cause));
        };
        Ok(GlyphPicture { style: style.into(), character, ink: load_grey(path)? })
    };
    pictures_in(folder)?.iter().map(|path| load_one(path)).collect()
}

/// Loads the hanzi in a folder of characters that were cut from photos, white ink on black.
pub fn load_cut_hanzi(folder: &Path) -> Result<Vec<GlyphPicture>, TrainError> {
    let trim = |(character, picture): (char, GrayImage)| {
        let is_ink = |x, y| picture[(x as u32, y as u32)][0] > 64;
        let bounds =
            features13::ink_bounds(picture.width() as usize, picture.height() as usize, is_ink);
        let [left, top] = bounds.each_ref().map(|span| span.start as u32);
        let [width, height] = bounds.map(|span| span.len() as u32);
        let ink = imageops::crop_imm(&picture, left, top, width, height).to_image();
        let is_legible = ink.iter().filter(|&&tone| tone > 64).count() > 60;
        is_legible.then(|| GlyphPicture { style: PHOTO_STYLE.into(), character, ink })
    };
    let pictures = characters::pictures(folder)?.into_iter();
    Ok(pictures.filter(|(character, _)| !character.is_ascii()).filter_map(trim).collect())
}
