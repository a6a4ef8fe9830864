//! Stage 1: propose the places where a plate may be.

use bp_core::{Quantised, QuantisedPass, Shape};

use crate::internals::shapes;
use crate::internals::shapes::finder::{CELL, OFFSET_UNIT, OUTPUTS, PATCH, cell_centre};
use crate::{Grey, ModelError, Pyramid, Quad};

/// A place where a plate may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// Its rough corners.
    pub quad: Quad,
    /// The finder's score, from 0 to 1.
    pub score: f32,
}

/// The net that scores every place in a picture for plates 14 to 60 pixels wide.
#[derive(Clone, Debug)]
pub struct Finder(Quantised);

/// The finder's reusable memory.
#[derive(Debug, Default)]
pub struct Scratch(QuantisedPass);

/// The finder's outputs over one level of a pyramid.
#[derive(Clone, Copy, Debug)]
pub struct HeatMap<'a> {
    /// Cells across.
    pub columns: usize,
    /// Cells down.
    pub rows: usize,
    /// Pixels of margin that were added on each side of the picture.
    pub margin: usize,
    cells: &'a [[f32; OUTPUTS]],
}

impl HeatMap<'_> {
    /// A cell's score, from 0 to 1. Panics if there is no such cell.
    pub fn score(&self, column: usize, row: usize) -> f32 {
        1.0 / (1.0 + (-self.logit(column, row)).exp())
    }

    fn logit(&self, column: usize, row: usize) -> f32 {
        self.cells[row * self.columns + column][0]
    }

    fn is_peak(&self, column: usize, row: usize) -> bool {
        let around = |index: usize, count: usize| index.saturating_sub(1)..count.min(index + 2);
        around(row, self.rows).all(|y| {
            around(column, self.columns).all(|x| self.logit(x, y) <= self.logit(column, row))
        })
    }

    fn quad(&self, column: usize, row: usize) -> Quad {
        let offsets = &self.cells[row * self.columns + column][1..];
        let centre = cell_centre(column, row);
        Quad(std::array::from_fn(|corner| {
            [0, 1].map(|axis| {
                centre[axis] + offsets[2 * corner + axis] * OFFSET_UNIT - self.margin as f32
            })
        }))
    }
}

impl Finder {
    /// The stage that runs a trained net.
    pub fn new(net: Quantised) -> Result<Self, ModelError> {
        shapes::expect(
            "finder",
            &net,
            Shape::new(PATCH, PATCH, 1),
            Shape::new(PATCH / CELL, PATCH / CELL, OUTPUTS),
        )?;
        Ok(Self(net))
    }

    /// Its net.
    pub fn net(&self) -> &Quantised {
        &self.0
    }

    /// The first level of the pyramid to search: the one that shows the narrowest plate worth reading.
    pub fn first_level(pyramid: &Pyramid) -> usize {
        let [_, [width, height]] = pyramid.frame();
        if width * height > 500_000.0 { 2 } else { 1 }
    }

    /// A level of the pyramid, unless it is too small to search.
    pub fn level<'a>(pyramid: &Pyramid<'a>, level: usize) -> Option<Grey<'a>> {
        pyramid.level(level).filter(|picture| picture.width() >= 20)
    }

    /// Runs the net over one picture.
    pub fn heat_map<'a>(&self, picture: Grey, scratch: &'a mut Scratch) -> HeatMap<'a> {
        // Training patches are larger than such a picture, so it gets a margin to look like one.
        let margin = if picture.width().min(picture.height()) < 48 { CELL } else { 0 };
        let [width, height] = [picture.width(), picture.height()]
            .map(|side| (side + 2 * margin).next_multiple_of(CELL));
        let mut rows = std::iter::repeat_n(&[][..], margin).chain(picture.rows());
        let outputs = self.0.forward_bytes([height, width], &mut scratch.0, |row| {
            let pixels = rows.next().unwrap_or_default();
            row[margin..][..pixels.len()].copy_from_slice(pixels);
        });
        let cells = outputs.unwrap_or_default().as_chunks().0;
        HeatMap { columns: width / CELL, rows: cells.len() / (width / CELL), margin, cells }
    }

    /// The places that score over `floor` at the given levels of the pyramid, best first.
    pub fn find(
        &self,
        pyramid: &Pyramid,
        levels: impl IntoIterator<Item = usize>,
        floor: f32,
        scratch: &mut Scratch,
    ) -> Vec<Candidate> {
        let least_logit = (floor / (1.0 - floor)).ln();
        let mut candidates = Vec::new();
        for level in levels {
            let Some(picture) = Self::level(pyramid, level) else {
                break;
            };
            let map = self.heat_map(picture, scratch);
            for (index, _) in map.cells.iter().enumerate().filter(|(_, cell)| cell[0] > least_logit)
            {
                let (column, row) = (index % map.columns, index / map.columns);
                let quad = map
                    .quad(column, row)
                    .map(|corner| corner.map(|value| value * (1 << level) as f32));
                if map.is_peak(column, row) && quad.is_convex() {
                    candidates.push(Candidate { quad, score: map.score(column, row) });
                }
            }
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        candidates
    }
}
