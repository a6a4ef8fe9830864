//! The legend under a PNG map, drawn with indices into the map's palette.

use ndarray::{Array2, s};

use crate::Class;

pub const INK: u8 = 253;
pub const PAPER: u8 = 254;

/// The height of a glyph, and the side of a swatch.
const GLYPH: usize = 16;
const GAP: usize = 6;
const MAX_NAME_CHARACTERS: usize = 40;
/// A map this many times wider gets a legend that many times larger.
const PLAIN_WIDTH: usize = 800;
const MAX_SCALE: usize = 32;

pub struct Legend {
    dots: Array2<u8>,
    scale: usize,
    width: usize,
}

impl Legend {
    /// A swatch and a name for each class, in as many columns as fit the map's width.
    pub fn new(classes: &[Class], map_width: usize) -> Self {
        let names: Vec<_> = classes.iter().map(|class| glyphs(&class.name)).collect();
        let longest =
            names.iter().map(|name| name.iter().map(|glyph| glyph.get_width()).sum()).max();
        let cell = GLYPH + longest.unwrap_or(0) + 3 * GAP;
        let scale = (map_width / PLAIN_WIDTH).clamp(1, MAX_SCALE);
        let columns = (map_width / scale / cell).clamp(1, classes.len());
        let rows = classes.len().div_ceil(columns);
        let mut dots = Array2::from_elem((rows * (GLYPH + GAP) + GAP, columns * cell), PAPER);
        for (index, (class, name)) in classes.iter().zip(names).enumerate() {
            let (top, mut left) =
                (GAP + index / columns * (GLYPH + GAP), GAP + index % columns * cell);
            let mut swatch = dots.slice_mut(s![top..top + GLYPH, left..left + GLYPH]);
            swatch.fill(INK);
            swatch.slice_mut(s![1..GLYPH - 1, 1..GLYPH - 1]).fill(class.value);
            left += GLYPH + GAP;
            for glyph in name {
                let mut place =
                    dots.slice_mut(s![top..top + GLYPH, left..left + glyph.get_width()]);
                place
                    .indexed_iter_mut()
                    .filter(|&((y, x), _)| glyph.get_pixel(x, y))
                    .for_each(|(_, dot)| *dot = INK);
                left += glyph.get_width();
            }
        }
        Self { width: map_width.max(dots.ncols() * scale), dots, scale }
    }

    /// The map's width, or more if one name needs it.
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.dots.nrows() * self.scale
    }

    pub fn lines(&self) -> impl Iterator<Item = Vec<u8>> {
        let dot = |y: usize, x: usize| {
            self.dots.get((y / self.scale, x / self.scale)).map_or(PAPER, |&dot| dot)
        };
        (0..self.height()).map(move |y| (0..self.width).map(|x| dot(y, x)).collect())
    }
}

fn glyphs(name: &str) -> Vec<&'static unifont::Glyph> {
    let cut = name.chars().nth(MAX_NAME_CHARACTERS).map(|_| '…');
    let characters = name.chars().take(MAX_NAME_CHARACTERS).chain(cut);
    characters
        .filter_map(|character| unifont::get_glyph(character).or(unifont::get_glyph('?')))
        .collect()
}
