//! Finds the characters' cells by projection, guided by the layout table.
//!
//! A grid's cells and gaps are slid along the projection like a comb. So a character in several
//! pieces stays whole, a thin one keeps its place, and the rim and screws fall outside every cell.

use std::ops::Range;
use std::sync::Arc;

use bp_core::ndarray::{Array1, Array2, ArrayView2, Axis, s};
use features13::Ink;

use crate::internals::view;
use crate::layout::{Form, Layout, Layouts};
use crate::{Kind, Pyramid, Quad};

/// The plate's width and height in a projection's pixels, each of which is about 2 mm.
const PLATE: [usize; 2] = [220, 70];
/// The pixels around it.
const MARGIN: [usize; 2] = [18, 6];
/// The furthest that a plate's end moves in one step, in pixels.
const REACH: usize = 9;
const SHIFTS: usize = 2 * REACH + 1;
/// The pixels on each side of an edge that are compared.
const EDGE: usize = 5;
/// The step between the five slants that each round tries, in pixels at the plate's top.
const SLANT_STEPS: [f32; 3] = [2.4, 1.2, 0.8];
/// A move or a slant as long as [`REACH`] must score this much better than none.
const SHIFT_PENALTY: f32 = 0.1;
/// Any other layout must score this much better than the ordinary one.
const RARE_LAYOUT_PENALTY: f32 = 0.08;
/// How far one cell may leave the grid, in pixels, and the share of the score that one pixel costs.
const LONGEST_NUDGE: f32 = 2.5;
const NUDGE_PENALTY: f32 = 0.03;

/// Where the characters of a one-row plate stand.
#[derive(Clone, Debug)]
pub(super) struct Cells<'a> {
    /// The commonest layout with this spacing.
    layout: &'a Arc<Layout>,
    pub ink: Ink,
    /// The plate's corners, moved to suit its characters.
    plate: Quad,
    /// How far each cell stands to the right of its place in the grid, in pixels.
    nudges: Vec<f32>,
    /// How much more ink the cells hold than the gaps.
    score: f32,
}

impl<'a> Cells<'a> {
    /// Tries every spacing in both polarities, and refines the best if it is the ordinary one.
    /// Otherwise the error is the commonest layout that has it.
    pub fn find(
        layouts: &'a Layouts,
        pyramid: &Pyramid,
        plate: &Quad,
    ) -> Result<Self, &'a Arc<Layout>> {
        let mut choices: Vec<(&Arc<Layout>, Ink)> = Vec::new();
        for layout in layouts.iter().filter(|layout| layout.grid.form == Form::ONE_ROW) {
            if choices.iter().all(|(other, _)| spacing(other) != spacing(layout)) {
                choices.extend([(layout, Ink::White), (layout, Ink::Black)]);
            }
        }
        let mut cells = Self::fit_columns(pyramid, plate, &choices, SLANT_STEPS[0]);
        let is_ordinary = cells.layout.kind == Kind::Ordinary && cells.layout.places.len() == 7;
        if !is_ordinary || cells.layout != choices[0].0 {
            return Err(cells.layout);
        }
        for &step in &SLANT_STEPS[1..] {
            let choice = (cells.layout, cells.ink);
            cells = Self::fit_columns(pyramid, &cells.fit_rows(pyramid), &[choice], step);
        }
        Ok(cells)
    }

    /// One cell's corners in the picture.
    pub fn cell(&self, place: usize) -> Quad {
        let nudge = self.nudges[place] / PLATE[0] as f32;
        self.plate.part(&self.layout.grid.unit_cell(place).map(|[x, y]| [x + nudge, y]))
    }

    /// Slants the plate and moves its ends until the gaps between the cells are emptiest.
    fn fit_columns(
        pyramid: &Pyramid,
        plate: &Quad,
        choices: &[(&'a Arc<Layout>, Ink)],
        slant_step: f32,
    ) -> Self {
        let slanted = [-2.0, -1.0, 0.0, 1.0, 2.0].into_iter().flat_map(|steps: f32| {
            let slant = steps * slant_step / PLATE[0] as f32;
            let plate = plate.part(&Quad::UNIT.map(|[x, y]| [x + slant * (1.0 - 2.0 * y), y]));
            let favour = 1.0 - SHIFT_PENALTY * (steps * slant_step / REACH as f32).powi(2);
            let view = rectify(pyramid, &plate);
            let [_, rows] = spans(choices[0].0, 0);
            let band = view.slice(s![rows.start + 1..rows.end - 1, ..]);
            let profiles = [Ink::Black, Ink::White].map(|ink| project(band, Axis(0), ink).to_vec());
            choices.iter().map(move |&(layout, ink)| {
                let profile = &profiles[usize::from(ink == Ink::White)];
                let cells = Self::comb(profile, &plate, layout, ink);
                let rarity = if layout.kind == Kind::Ordinary { 0.0 } else { RARE_LAYOUT_PENALTY };
                Self { score: cells.score * favour * (1.0 - rarity), ..cells }
            })
        });
        slanted.max_by(|a, b| a.score.total_cmp(&b.score)).expect("there is a choice")
    }

    fn comb(profile: &[f32], plate: &Quad, layout: &'a Arc<Layout>, ink: Ink) -> Self {
        let scores = Scores::new(layout, |place, shift| {
            let [columns, _] = spans(layout, place);
            let [left, right] = [columns.start, columns.end].map(|edge| edge + shift - REACH);
            let gaps = mean(&profile[left - EDGE..left]).midpoint(mean(&profile[right..][..EDGE]));
            let edges = (rise(profile, left) - rise(profile, right)) / 2.0;
            mean(&profile[left..right]) - gaps + edges
        });
        let (score, ends) = scores.best_line();
        let [left, right] = ends.map(|end| end / PLATE[0] as f32);
        let plate = plate.part(&Quad::rectangle([left, 0.0], [1.0 + right, 1.0]));
        Self { layout, ink, plate, nudges: scores.nudges(ends, score), score }
    }

    /// The plate with its top and bottom moved to suit where the characters begin and end.
    fn fit_rows(&self, pyramid: &Pyramid) -> Quad {
        let view = rectify(pyramid, &self.plate);
        let ink = |columns: Range<usize>| project(view.slice(s![.., columns]), Axis(1), self.ink);
        // The rim and the holder also cross the gaps, so taking the gaps away removes them.
        let profile = |place| {
            let [Range { start, end }, _] = spans(self.layout, place);
            let gaps = (ink(start - 4..start - 1) + ink(end + 1..end + 4)) / 2.0;
            (ink(start..end) - gaps).to_vec()
        };
        let profiles: Vec<_> = (0..self.nudges.len()).map(profile).collect();
        let [_, rows] = spans(self.layout, 0);
        let [tops, bottoms] = [(rows.start, 1.0), (rows.end, -1.0)].map(|(row, sign)| {
            let score = |place: usize, shift| sign * rise(&profiles[place], row + shift - REACH);
            Scores::new(self.layout, score).best_line().1
        });
        // The characters' edges move by `tops` and `bottoms`, and the plate's in proportion.
        self.plate.part(&Quad::UNIT.map(|[x, y]| {
            let (top, bottom) = (tops[x as usize], bottoms[x as usize]);
            let row = MARGIN[1] as f32 + y * PLATE[1] as f32;
            let shift = top + (bottom - top) * (row - rows.start as f32) / rows.len() as f32;
            [x, y + shift / PLATE[1] as f32]
        }))
    }
}

/// For each cell, its centre as a share of the plate's width, and how well each shift suits it.
struct Scores(Vec<(f32, [f32; SHIFTS])>);

impl Scores {
    /// `score` takes a place and a shift, which counts from 0 for a move of minus [`REACH`].
    fn new(layout: &Layout, score: impl Fn(usize, usize) -> f32) -> Self {
        let cell = |place| {
            let [centre, _] = layout.grid.unit_cell(place).centre();
            (centre, std::array::from_fn(|shift| score(place, shift)))
        };
        Self((0..layout.places.len()).map(cell).collect())
    }

    /// The best mean score of moves that change evenly along the plate, and the moves at its ends.
    fn best_line(&self) -> (f32, [f32; 2]) {
        let mut best = (0.0, [0.0; 2]);
        for ends in moves().flat_map(|left| moves().map(move |right| [left, right])) {
            let cell = |(centre, scores): &(f32, [f32; SHIFTS])| {
                let shift = along(ends, *centre) + REACH as f32;
                let below = (shift as usize).min(SHIFTS - 2);
                along([scores[below], scores[below + 1]], shift - below as f32)
            };
            let distance = ends[0].powi(2).midpoint(ends[1].powi(2)) / (REACH * REACH) as f32;
            let total: f32 = self.0.iter().map(cell).sum();
            let score = total / self.0.len() as f32 * (1.0 - SHIFT_PENALTY * distance);
            if score > best.0 {
                best = (score, ends);
            }
        }
        best
    }

    /// Each cell's own best move off the line between `ends`, since plates are often bent.
    fn nudges(&self, ends: [f32; 2], line_score: f32) -> Vec<f32> {
        let nudge = |(centre, scores): &(f32, [f32; SHIFTS])| {
            let nudges = moves().map(|shift| shift - along(ends, *centre)).zip(scores);
            let worth =
                |(nudge, score): &(f32, &f32)| *score - NUDGE_PENALTY * line_score * nudge * nudge;
            let near = nudges.filter(|(nudge, _)| nudge.abs() <= LONGEST_NUDGE);
            near.max_by(|a, b| worth(a).total_cmp(&worth(b))).map_or(0.0, |(nudge, _)| nudge)
        };
        self.0.iter().map(nudge).collect()
    }
}

fn moves() -> impl Iterator<Item = f32> {
    (0..SHIFTS).map(|shift| shift as f32 - REACH as f32)
}

fn along([from, to]: [f32; 2], share: f32) -> f32 {
    from + (to - from) * share
}

fn rectify(pyramid: &Pyramid, plate: &Quad) -> Array2<f32> {
    let [width, height] = [0, 1].map(|axis| PLATE[axis] + 2 * MARGIN[axis]);
    let framed = plate.grown([0, 1].map(|axis| MARGIN[axis] as f32 / PLATE[axis] as f32));
    let mut tones = vec![0.0; width * height];
    pyramid.sample(&framed, &mut tones, width, width);
    view::fill_unseen(&mut tones);
    Array2::from_shape_vec((height, width), tones).expect("a tone for each pixel")
}

/// What tells one row of cells from another: their number, and the one before the widest gap.
fn spacing(layout: &Layout) -> (usize, Option<usize>) {
    let cells = &layout.grid.cells;
    let gap =
        |place: usize| cells[place + 1].corner[0] - cells[place].corner[0] - cells[place].size[0];
    (cells.len(), (0..cells.len() - 1).max_by(|&a, &b| gap(a).total_cmp(&gap(b))))
}

/// A cell's columns and rows in a rectified plate, kept far enough from the edges to be shifted.
fn spans(layout: &Layout, place: usize) -> [Range<usize>; 2] {
    const ROOM: usize = REACH + EDGE;
    const SHORTEST: usize = 3;
    let [low, high] = layout.grid.unit_cell(place).bounds();
    [0, 1].map(|axis| {
        let pixel = |share: f32| MARGIN[axis] + (share * PLATE[axis] as f32).round() as usize;
        let last = PLATE[axis] + 2 * MARGIN[axis] - ROOM;
        let start = pixel(low[axis]).clamp(ROOM, last - SHORTEST);
        start..pixel(high[axis]).clamp(start + SHORTEST, last)
    })
}

/// The ink on each line along `axis`: its mean and its peak, so that one thin stroke counts too.
fn project(view: ArrayView2<f32>, axis: Axis, ink: Ink) -> Array1<f32> {
    let sign = if ink == Ink::White { 1.0 } else { -1.0 };
    let peaks = view.fold_axis(axis, f32::MIN, |peak, tone| peak.max(sign * tone));
    peaks + view.sum_axis(axis) * (sign / view.len_of(axis) as f32)
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

/// How much more ink there is just after `edge` than just before it.
fn rise(profile: &[f32], edge: usize) -> f32 {
    mean(&profile[edge..][..EDGE]) - mean(&profile[edge - EDGE..edge])
}
