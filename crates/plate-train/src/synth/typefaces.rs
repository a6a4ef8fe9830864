use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use image::GrayImage;
use image::imageops::{self, FilterType};
use plate_draw::font::StrokeFont;
use plate_pipeline::layout::DIGITS;
use plate_pipeline::{Character, Point, Quad};

use crate::TrainError;
use crate::canvas::Canvas;
use crate::data::glyphs::{self, GlyphPicture, PHOTO_STYLE};
use crate::rng::Rng;

/// The styles of a glyph folder that are the plate typeface: one-row, new-energy, and two-row top and bottom.
const PLATE_STYLES: [&str; 4] = ["single", "green", "upper", "lower"];
const STROKE_STYLE: &str = "stroke";
/// Hanzi in WenQuanYi Micro Hei, one under another, and the list of them.
const HANZI_SHEET: &[u8] = include_bytes!("../../glyphs/hanzi.png");
const HANZI_LIST: &str = include_str!("../../glyphs/hanzi.txt");
const HANZI_STYLE: &str = "microhei";
/// Pixels of blank around a stored glyph.
const MARGIN: u32 = 6;

/// A character's shape, blurred so that cutting it at different levels gives different stroke weights.
#[derive(Clone, Debug)]
pub(super) struct Glyph(Canvas);

impl Glyph {
    fn new(ink: &GrayImage, [width, height]: [u32; 2]) -> Self {
        let mut padded = GrayImage::new(width + 2 * MARGIN, height + 2 * MARGIN);
        imageops::replace(
            &mut padded,
            &imageops::resize(ink, width, height, FilterType::Triangle),
            MARGIN.into(),
            MARGIN.into(),
        );
        let mut field = Canvas::from(&padded);
        field.map(|tone| tone / 255.0);
        field.blur(1.3);
        Self(field)
    }

    /// From 0 to 1, the nearness to ink of a point in the cell's unit square.
    pub fn at(&self, point: Point) -> f32 {
        let size = self.0.size();
        self.0.at([0, 1]
            .map(|axis| MARGIN as f32 + point[axis] * (size[axis] as u32 - 2 * MARGIN) as f32))
    }
}

/// Every shape that is known for each character.
#[derive(Clone, Debug)]
pub struct Typefaces {
    glyphs: BTreeMap<char, BTreeMap<String, Vec<Glyph>>>,
    /// The hanzi that no plate in use has.
    strangers: Vec<char>,
}

/// The project's own stroke font, and the hanzi of one free font.
impl Default for Typefaces {
    fn default() -> Self {
        let mut typefaces = Self::stroke_font();
        let flagged_one = StrokeFont::parse("1 11 7,17 22,0 22,80").expect("the line is valid");
        typefaces.add_font("flagged", &flagged_one);
        let sheet =
            image::load_from_memory(HANZI_SHEET).expect("the sheet is a picture").into_luma8();
        let side = sheet.width();
        for (row, hanzi) in (0..).zip(HANZI_LIST.chars().filter(|character| !character.is_ascii()))
        {
            if !typefaces.glyphs.contains_key(&hanzi) {
                typefaces.strangers.push(hanzi);
            }
            typefaces.add(
                HANZI_STYLE,
                hanzi,
                &imageops::crop_imm(&sheet, 0, row * side, side, side).to_image(),
            );
        }
        typefaces
    }
}

impl Typefaces {
    /// The project's own stroke font alone.
    pub fn stroke_font() -> Self {
        let mut typefaces = Self { glyphs: BTreeMap::new(), strangers: Vec::new() };
        typefaces.add_font(STROKE_STYLE, &StrokeFont::builtin());
        typefaces
    }

    fn add_font(&mut self, style: &str, font: &StrokeFont) {
        for character in font.characters() {
            if let Some(ink) = font.draw(character, 90, 180) {
                self.add(style, character, &ink);
            }
        }
    }

    fn add(&mut self, style: &str, character: char, ink: &GrayImage) {
        let size = if style == "upper" { [80, 60] } else { [45, 90] };
        self.glyphs
            .entry(character)
            .or_default()
            .entry(style.into())
            .or_default()
            .push(Glyph::new(ink, size));
    }

    /// Adds the pictures named `<style>_<character>.png` in a folder: white ink on black, filling the cell.
    pub fn add_glyphs(&mut self, folder: &Path) -> Result<(), TrainError> {
        self.add_pictures(&glyphs::load(folder)?);
        Ok(())
    }

    /// Adds glyphs that are in memory.
    pub fn add_pictures(&mut self, pictures: &[GlyphPicture]) {
        for GlyphPicture { style, character, ink } in pictures {
            self.add(style, *character, ink);
        }
    }

    /// A shape for `character`, mostly in the style that suits a cell of this size in millimetres,
    /// or with `is_other_type` mostly not in the plate typeface. For `?`, a [`Self::stranger`].
    pub(super) fn pick(
        &self,
        character: char,
        cell: [f32; 2],
        is_other_type: bool,
        rng: &mut Rng,
    ) -> Option<Cow<'_, Glyph>> {
        if character == Character::HIDDEN {
            return self.stranger(cell, rng);
        }
        // Plates draw the letter O as a zero.
        let styles = self.glyphs.get(&if character == 'O' { '0' } else { character })?;
        let suited = PLATE_STYLES[match cell {
            [width, height] if width >= height => 2,
            [width, height] if width > 0.55 * height => 3,
            [width, height] if width < 0.49 * height => 1,
            _ => 0,
        }];
        let weight = |style: &str| match (style, character.is_ascii()) {
            (_, true) if is_other_type => {
                if PLATE_STYLES.contains(&style) {
                    0.1
                } else {
                    1.0
                }
            }
            _ if style == suited => 10.0,
            (PHOTO_STYLE, _) => 2.0,
            ("single", false) => 3.0,
            (_, false) if PLATE_STYLES.contains(&style) => 1.5,
            (_, false) => 1.1,
            ("single" | "lower", true) if suited != "green" => 0.6,
            _ => 0.15,
        };
        let choices: Vec<_> =
            styles.iter().map(|(style, glyphs)| (weight(style), glyphs)).collect();
        let glyphs = *rng.weighted(&choices);
        Some(Cow::Borrowed(rng.pick(glyphs)))
    }

    /// A shape that is no province. Some are made from provinces, or the nets would learn that
    /// anything in the plate typeface is one.
    fn stranger(&self, cell: [f32; 2], rng: &mut Rng) -> Option<Cow<'_, Glyph>> {
        /// The provinces that look unlike any other when upside down or cut in half.
        const UNLIKE: &str = "京冀晋蒙辽吉黑沪苏皖闽赣鲁豫鄂粤琼渝贵云藏陕甘青宁新";
        let pick = |characters: &str, rng: &mut Rng| {
            let character = rng.character(characters);
            Some((character, self.pick(character, cell, false, rng)?.into_owned().0))
        };
        let shape = match rng.between(0.0, 1.0) {
            ..0.6 if !self.strangers.is_empty() => {
                // The list begins with the hanzi of withdrawn plates, which are the likeliest to be met.
                let among = if rng.chance(0.3) { 30 } else { self.strangers.len() };
                return self.pick(self.strangers[rng.below(among)], cell, false, rng);
            }
            ..0.75 => {
                let (_, mut shape) = pick(UNLIKE, rng)?;
                shape.flip([rng.chance(0.5), true]);
                shape
            }
            ..0.9 => {
                let (upper, mut shape) = pick(UNLIKE, rng)?;
                let (_, lower) = pick(&UNLIKE.replace(upper, ""), rng)?;
                let [width, height] = shape.size().map(|side| side as f32);
                let scale = [lower.width as f32 / width, lower.height as f32 / height];
                shape.paint([[0.0, height / 2.0], [width, height]], |_, [x, y]| {
                    lower.at([x * scale[0], y * scale[1]])
                });
                shape
            }
            // The armed police once had two small digits here.
            _ => {
                let digits = [pick(DIGITS, rng)?.1, pick(DIGITS, rng)?.1].map(Glyph);
                let mut shape = Canvas::new(digits[0].0.size(), 0.0);
                let [width, height] = shape.size().map(|side| side as f32);
                shape.paint([[0.0, 0.3 * height], [width, height]], |_, [x, y]| {
                    let across = 2.0 * x / width;
                    digits[usize::from(across >= 1.0)]
                        .at([across.fract() * 1.3 - 0.15, (y / height - 0.35) / 0.58])
                });
                shape
            }
        };
        Some(Cow::Owned(Glyph(shape)))
    }
}

/// How the strokes of one plate are cut from the blurred glyphs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pen {
    pub level: f32,
    pub sharpness: f32,
}

impl Pen {
    /// Adds a glyph's ink, from 0 to 1, to the rectangle `cell`. `bend` distorts it, in shares of its size.
    pub fn draw(&self, ink: &mut Canvas, glyph: &Glyph, cell: &Quad, bend: f32, rng: &mut Rng) {
        let [low, high] = cell.bounds();
        let size = [high[0] - low[0], high[1] - low[1]];
        let reach = cell.grown([0.07, 0.05]).bounds();
        let extent = [0, 1].map(|axis| (reach[1][axis] - reach[0][axis]) as usize + 4);
        let bends = (bend > 0.0).then(|| [(); 2].map(|()| Canvas::field(extent, [3, 4], rng)));
        ink.paint(reach, |old, at| {
            let mut unit = [0, 1].map(|axis| (at[axis] - low[axis]) / size[axis]);
            if let Some(bends) = &bends {
                let index =
                    (at[1] - reach[0][1]) as usize * extent[0] + (at[0] - reach[0][0]) as usize;
                unit = [0, 1].map(|axis| unit[axis] + bends[axis].pixels[index] * bend);
            }
            old.max(((glyph.at(unit) - self.level) * self.sharpness + 0.5).clamp(0.0, 1.0))
        });
    }
}
