//! Stage 1: propose the places where a plate may be.

use bp_core::{Quantised, QuantisedPass, Shape};

use crate::internals::shapes;
use crate::internals::shapes::finder::{CELL, CHANNELS, OFFSET_UNIT, OUTPUTS, PATCH, cell_centre};
use crate::{Grey, ModelError, Pyramid, Quad, Rotation};

/// A place where a plate may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// Its rough corners.
    pub quad: Quad,
    /// The finder's score, from 0 to 1.
    pub score: f32,
}

/// The net that scores every place in a picture for plates 9 to 58 pixels wide.
#[derive(Clone, Debug)]
pub struct Finder(Quantised);

/// The finder's reusable memory.
#[derive(Debug, Default)]
pub struct Scratch {
    pass: QuantisedPass,
    turned: [Vec<u8>; 3],
}

/// One size of a picture, as the finder sees it.
#[derive(Clone, Copy, Debug)]
pub struct Level<'a> {
    /// Its tones.
    pub luma: Grey<'a>,
    /// Its U and V at half that size, unless it is grey.
    pub chroma: Option<[Grey<'a>; 2]>,
}

impl<'a> From<Grey<'a>> for Level<'a> {
    fn from(luma: Grey<'a>) -> Self {
        Self { luma, chroma: None }
    }
}

impl<'a> Level<'a> {
    fn turned(self, rotation: Rotation, [luma, u, v]: &'a mut [Vec<u8>; 3]) -> Self {
        let chroma = self.chroma.map(|[us, vs]| [rotation.plane(us, u), rotation.plane(vs, v)]);
        Self { luma: rotation.plane(self.luma, luma), chroma }
    }

    /// Writes one row of the net's blocks, each of which holds four tones, U and V.
    fn fill_blocks(&self, row: usize, blocks: &mut [[u8; CHANNELS]]) {
        let [upper, lower] = [0, 1].map(|line| self.luma.row(2 * row + line).as_chunks::<2>().0);
        for ((block, upper), lower) in blocks.iter_mut().zip(upper).zip(lower) {
            block[..2].copy_from_slice(upper);
            block[2..4].copy_from_slice(lower);
        }
        if let Some([u, v]) =
            self.chroma.filter(|planes| planes.iter().all(|plane| row < plane.height()))
        {
            for ((block, &u), &v) in blocks.iter_mut().zip(u.row(row)).zip(v.row(row)) {
                block[4..].copy_from_slice(&[u, v]);
            }
        }
    }
}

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

    /// Whether no cell beside this one scores higher for the same plate. A better cell that points
    /// at another plate does not count, or of two plates close together only one would be found.
    fn is_peak(&self, column: usize, row: usize) -> bool {
        let around = |index: usize, count: usize| index.saturating_sub(1)..count.min(index + 2);
        let centre = self.quad(column, row).centre();
        let beats =
            |x, y| self.logit(x, y) > self.logit(column, row) && self.quad(x, y).contains(centre);
        !around(row, self.rows).any(|y| around(column, self.columns).any(|x| beats(x, y)))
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
        let input = match net.input().channels {
            1 => Shape::new(PATCH, PATCH, 1),
            _ => Shape::new(PATCH / 2, PATCH / 2, CHANNELS),
        };
        shapes::expect("finder", &net, input, Shape::new(PATCH / CELL, PATCH / CELL, OUTPUTS))?;
        Ok(Self(net))
    }

    /// Its net.
    pub fn net(&self) -> &Quantised {
        &self.0
    }

    /// The first level of the pyramid to search: the one that shows the narrowest plate worth reading.
    pub fn first_level(pyramid: &Pyramid) -> usize {
        Self::first_level_for(pyramid.frame()[1], None)
    }

    /// As [`Self::first_level`] for a picture of this size, or finer if plates of `min_width` need it.
    pub fn first_level_for([width, height]: [f32; 2], min_width: Option<f32>) -> usize {
        /// The narrowest plate that the net finds reliably, in the pixels of a level.
        const NARROWEST: f32 = 10.0;
        let usual = if width * height > 500_000.0 { 2 } else { 1 };
        min_width.map_or(usual, |plate| usual.min((plate / NARROWEST).log2() as usize))
    }

    /// A level of the pyramid, unless it is too small to search.
    pub fn level<'a>(pyramid: &Pyramid<'a>, level: usize) -> Option<Level<'a>> {
        let luma = pyramid.level(level).filter(|luma| luma.width().max(luma.height()) >= 20)?;
        Some(Level { luma, chroma: pyramid.chroma(level + 1) })
    }

    /// Runs the net over one picture.
    pub fn heat_map<'a, 'p>(
        &self,
        picture: impl Into<Level<'p>>,
        scratch: &'a mut Scratch,
    ) -> HeatMap<'a> {
        self.run(picture.into(), &mut scratch.pass)
    }

    fn run<'a>(&self, picture: Level, pass: &'a mut QuantisedPass) -> HeatMap<'a> {
        let luma = picture.luma;
        // Training patches are larger than such a picture, so it gets a margin to look like one.
        let margin = if luma.width().min(luma.height()) < 48 { CELL } else { 0 };
        let [width, height] =
            [luma.width(), luma.height()].map(|side| (side + 2 * margin).next_multiple_of(CELL));
        let outputs = if self.0.input().channels == 1 {
            let mut rows = std::iter::repeat_n(&[][..], margin).chain(luma.rows());
            self.0.forward_bytes([height, width], pass, |row| {
                let pixels = rows.next().unwrap_or_default();
                row[margin..][..pixels.len()].copy_from_slice(pixels);
            })
        } else {
            // Rows come filled with the byte for 0, which is both the edge's tone and no colour.
            let mut rows =
                std::iter::repeat_n(None, margin / 2).chain((0..luma.height() / 2).map(Some));
            self.0.forward_bytes([height / 2, width / 2], pass, |bytes| {
                if let Some(row) = rows.next().flatten() {
                    picture.fill_blocks(row, &mut bytes.as_chunks_mut().0[margin / 2..]);
                }
            })
        };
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
        self.find_turned(pyramid, Rotation::NONE, levels, floor, scratch)
    }

    /// As [`Self::find`], for plates that are upright once the picture is turned. Only the small
    /// levels that are searched get turned, and the corners are those of the picture as it is.
    pub fn find_turned(
        &self,
        pyramid: &Pyramid,
        rotation: Rotation,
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
            let size = [picture.luma.width(), picture.luma.height()].map(|side| side as f32);
            let to_full_size =
                |corner| rotation.undo(corner, size).map(|value| value * (1 << level) as f32);
            let map = self.run(picture.turned(rotation, &mut scratch.turned), &mut scratch.pass);
            for (index, _) in map.cells.iter().enumerate().filter(|(_, cell)| cell[0] > least_logit)
            {
                let (column, row) = (index % map.columns, index / map.columns);
                let quad = map.quad(column, row).map(to_full_size);
                if quad.is_convex() && map.is_peak(column, row) {
                    candidates.push(Candidate { quad, score: map.score(column, row) });
                }
            }
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        candidates
    }
}
