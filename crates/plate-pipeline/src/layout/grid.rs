//! A plate's geometry.

use std::ops::Range;

use crate::{Point, Quad};

/// How a plate's rows are arranged, which the aligner tells without reading them.
///
/// It is an index into [`Layouts::forms`](super::Layouts::forms).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form(pub usize);

impl Form {
    /// All characters in one row.
    pub const ONE_ROW: Self = Self(0);
    /// A low row above a tall one.
    pub const TWO_ROW: Self = Self(1);
    /// Two rows of like height, on a small plate.
    pub const MOTORCYCLE: Self = Self(2);
    /// Two rows of three digits, with 使 beside both.
    pub const EMBASSY_MOTORCYCLE: Self = Self(3);
}

/// One row of characters. A plate is read from a strip in which its bands lie end to end.
#[derive(Clone, Debug, PartialEq)]
pub struct Band {
    /// The pixel columns of the strip that the row fills.
    pub columns: Range<usize>,
    /// The top left and bottom right of the row, in the plate's unit square.
    pub area: [Point; 2],
}

/// The box of one character, in millimetres from the plate's top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    /// Its top left.
    pub corner: Point,
    /// Its width and height.
    pub size: [f32; 2],
}

/// The dot or emblem between two groups of characters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Separator {
    /// Its centre.
    pub centre: Point,
    /// Its radius: 5 for a dot.
    pub radius: f32,
}

/// The measurements of a plate, in millimetres.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// The arrangement of the rows.
    pub form: Form,
    /// The plate's width and height.
    pub size: [f32; 2],
    /// The dot or emblem, if there is one.
    pub separator: Option<Separator>,
    /// The cells, in reading order.
    pub cells: Vec<Cell>,
}

impl Grid {
    /// A plate with nothing on it yet.
    pub fn new(form: Form, size: [f32; 2]) -> Self {
        Self { form, size, separator: None, cells: Vec::new() }
    }

    /// Adds cells of one size, whose top edge is at `top` and whose left edges are at `lefts`.
    pub fn cells(mut self, size: [f32; 2], top: f32, lefts: &[f32]) -> Self {
        self.cells.extend(lefts.iter().map(|&left| Cell { corner: [left, top], size }));
        self
    }

    /// Adds the usual dot.
    pub fn dot(self, centre: Point) -> Self {
        self.emblem(centre, 5.0)
    }

    /// Adds a larger mark in the dot's place.
    pub fn emblem(self, centre: Point, radius: f32) -> Self {
        Self { separator: Some(Separator { centre, radius }), ..self }
    }

    /// A cell in the plate's unit square. Panics if there is no such cell.
    pub fn unit_cell(&self, place: usize) -> Quad {
        let Cell { corner: [x, y], size: [width, height] } = self.cells[place];
        Quad::rectangle([x, y], [x + width, y + height])
            .map(|[x, y]| [x / self.size[0], y / self.size[1]])
    }

    /// The plate's width over its height.
    pub fn aspect_ratio(&self) -> f32 {
        self.size[0] / self.size[1]
    }
}

impl Band {
    /// Whether the row's area holds a point of the plate's unit square.
    pub fn contains(&self, point: Point) -> bool {
        Quad::rectangle(self.area[0], self.area[1]).contains(point)
    }
}
