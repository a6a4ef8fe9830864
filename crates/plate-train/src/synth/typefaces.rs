use std::collections::BTreeMap;
use std::path::Path;

use image::GrayImage;
use image::imageops::{self, FilterType};
use plate_draw::font::StrokeFont;
use plate_pipeline::{Point, Quad};

use crate::TrainError;
use crate::canvas::Canvas;
use crate::data::glyphs::{self, GlyphPicture, PHOTO_STYLE};
use crate::rng::Rng;

/// The styles of a glyph folder that are the plate typeface: one-row, new-energy, and two-row top and bottom.
const PLATE_STYLES: [&str; 4] = ["single", "green", "upper", "lower"];
const STROKE_STYLE: &str = "stroke";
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
pub struct Typefaces(BTreeMap<char, BTreeMap<String, Vec<Glyph>>>);

/// The project's own stroke font alone.
impl Default for Typefaces {
    fn default() -> Self {
        let mut typefaces = Self(BTreeMap::new());
        let font = StrokeFont::builtin();
        for character in font.characters() {
            if let Some(ink) = font.draw(character, 90, 180) {
                typefaces.add(STROKE_STYLE, character, &ink);
            }
        }
        typefaces
    }
}

impl Typefaces {
    fn add(&mut self, style: &str, character: char, ink: &GrayImage) {
        let size = if style == "upper" { [80, 60] } else { [45, 90] };
        self.0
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

    /// A shape for `character`, mostly in the style that suits a cell of this size in millimetres.
    pub(super) fn pick(&self, character: char, cell: [f32; 2], rng: &mut Rng) -> Option<&Glyph> {
        // Plates draw the letter O as a zero.
        let styles = self.0.get(&if character == 'O' { '0' } else { character })?;
        let suited = PLATE_STYLES[match cell {
            [width, height] if width >= height => 2,
            [width, height] if width > 0.55 * height => 3,
            [width, height] if width < 0.49 * height => 1,
            _ => 0,
        }];
        let weight = |style: &str| match (style, character.is_ascii()) {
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
        Some(rng.pick(glyphs))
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
