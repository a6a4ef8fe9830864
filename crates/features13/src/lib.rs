//! The textbook 13 features of a character.
//!
//! A picture of one character is cropped to its ink and stretched to a 16x16 [`Character`], whose
//! ink is then counted:
//!
//! | Feature | Ink counted | At most |
//! |---|---|---|
//! | 0 to 7 | In 8 zones, each 8 wide and 4 high, in reading order | 32 |
//! | 8, 9 | On rows 5 and 10, counted from 0 | 16 |
//! | 10, 11 | On columns 5 and 10 | 16 |
//! | 12 | In all | 256 |
//!
//! ```
//! use features13::{Character, Ink};
//!
//! // A black L on white paper, 4 pixels wide.
//! let pixels = [
//!     0, 255, 255, 255, //
//!     0, 255, 255, 255, //
//!     0, 255, 255, 255, //
//!     0, 0, 0, 0,
//! ];
//! let character = Character::from_grey(&pixels, 4, Ink::Black)?;
//! assert_eq!(character.features(), [16, 0, 16, 0, 16, 0, 32, 32, 4, 4, 4, 4, 112]);
//! # Ok::<(), features13::SizeError>(())
//! ```

use std::fmt::{self, Write};
use std::ops::Range;

/// The width and height of a [`Character`].
pub const SIDE: usize = 16;

/// The number of features.
pub const COUNT: usize = 13;

/// The value of each feature when every pixel is ink.
pub const MAXIMA: [u16; COUNT] = [32, 32, 32, 32, 32, 32, 32, 32, 16, 16, 16, 16, 256];

const ZONE_WIDTH: usize = 8;
const ZONE_HEIGHT: usize = 4;
/// The rows and columns that are counted: at the thirds, since adjacent lines would be nearly equal.
const LINES: [usize; 2] = [5, 10];

/// Which tone of a picture is the character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    /// Values below 128, as on paper.
    Black,
    /// Values from 128 up, as on a blue plate.
    White,
}

/// Pixels that make no whole number of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{pixels} pixels do not make rows of {width}")]
pub struct SizeError {
    /// The number of pixels given.
    pub pixels: usize,
    /// The width given.
    pub width: usize,
}

/// A binary character of 16x16 pixels. It prints as rows of `#` and `.`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Character {
    /// Bit x of a row is its pixel x.
    rows: [u16; SIDE],
}

impl Character {
    /// Crops a grey picture, stored row by row, to its ink and stretches that to 16x16.
    pub fn from_grey(pixels: &[u8], width: usize, ink: Ink) -> Result<Self, SizeError> {
        if width == 0 || !pixels.len().is_multiple_of(width) {
            return Err(SizeError { pixels: pixels.len(), width });
        }
        let is_ink = |x, y| (pixels[y * width + x] >= 128) == (ink == Ink::White);
        Ok(Self::from_fn(width, pixels.len() / width, is_ink))
    }

    /// Crops a picture, given as `is_ink(x, y)`, to its ink and stretches that to 16x16.
    ///
    /// A picture with no ink gives a blank character.
    pub fn from_fn(width: usize, height: usize, is_ink: impl Fn(usize, usize) -> bool) -> Self {
        let [columns, rows] = ink_bounds(width, height, &is_ink);
        Self::stretch(columns, rows, is_ink)
    }

    /// Stretches these columns and rows of a picture to 16x16, with no cropping.
    ///
    /// A pixel of the result is ink when ink covers at least half of it.
    pub fn stretch(
        columns: Range<usize>,
        rows: Range<usize>,
        is_ink: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let area = columns.len() as u64 * rows.len() as u64;
        let stretch_row = |row| {
            let mut cover = [0; SIDE];
            for (y, height) in sources(row, &rows) {
                for (column, cover) in cover.iter_mut().enumerate() {
                    let ink = sources(column, &columns).filter(|&(x, _)| is_ink(x, y));
                    *cover += height * ink.map(|(_, width)| width).sum::<u64>();
                }
            }
            (0..SIDE).map(|x| u16::from(2 * cover[x] >= area.max(1)) << x).sum()
        };
        Self { rows: std::array::from_fn(stretch_row) }
    }

    /// Whether the pixel in column `x` of row `y` is ink. Outside the grid, none is.
    pub fn is_ink(&self, x: usize, y: usize) -> bool {
        x < SIDE && y < SIDE && self.rows[y] >> x & 1 == 1
    }

    /// The 13 counts, in the order of the [table](crate).
    pub fn features(&self) -> [u16; COUNT] {
        let zone = |index: usize| {
            let (left, top) = (index % 2 * ZONE_WIDTH, index / 2 * ZONE_HEIGHT);
            self.count(left..left + ZONE_WIDTH, top..top + ZONE_HEIGHT)
        };
        let line = |index: usize| LINES[index % 2]..LINES[index % 2] + 1;
        std::array::from_fn(|index| match index {
            0..8 => zone(index),
            8..10 => self.count(0..SIDE, line(index)),
            10..12 => self.count(line(index), 0..SIDE),
            _ => self.count(0..SIDE, 0..SIDE),
        })
    }

    /// The features as inputs for a net: -1 for no ink, 1 for [all ink](MAXIMA).
    pub fn inputs(&self) -> [f32; COUNT] {
        let features = self.features();
        std::array::from_fn(|index| {
            2.0 * f32::from(features[index]) / f32::from(MAXIMA[index]) - 1.0
        })
    }

    fn count(&self, columns: Range<usize>, rows: Range<usize>) -> u16 {
        let mask = u16::MAX >> (SIDE - columns.len()) << columns.start;
        self.rows[rows].iter().map(|row| (row & mask).count_ones() as u16).sum()
    }
}

impl fmt::Display for Character {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for y in 0..SIDE {
            (0..SIDE)
                .try_for_each(|x| out.write_char(if self.is_ink(x, y) { '#' } else { '.' }))?;
            out.write_char('\n')?;
        }
        Ok(())
    }
}

/// The columns and the rows from the first ink to the last. Both are empty if there is no ink.
pub fn ink_bounds(
    width: usize,
    height: usize,
    is_ink: impl Fn(usize, usize) -> bool,
) -> [Range<usize>; 2] {
    let rows = inked(0..height, |y| (0..width).any(|x| is_ink(x, y)));
    [inked(0..width, |x| rows.clone().any(|y| is_ink(x, y))), rows]
}

/// `lines` without the blank ones at its ends.
fn inked(mut lines: Range<usize>, has_ink: impl Fn(usize) -> bool) -> Range<usize> {
    let Some(first) = lines.find(|&line| has_ink(line)) else { return 0..0 };
    first..lines.rfind(|&line| has_ink(line)).unwrap_or(first) + 1
}

/// The lines of `source` that one line of the grid covers, each with its overlap in sixteenths of a line.
fn sources(line: usize, source: &Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let (start, end) = (line * source.len(), (line + 1) * source.len());
    (start / SIDE..end.div_ceil(SIDE)).map(move |index| {
        let overlap = end.min((index + 1) * SIDE) - start.max(index * SIDE);
        (source.start + index, overlap as u64)
    })
}
