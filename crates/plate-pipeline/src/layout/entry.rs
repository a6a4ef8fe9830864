//! One entry of the layout table.

use std::borrow::Cow;

use features13::Ink;

use super::{Colour, Grid, Kind};

/// The 31 provinces.
pub const PROVINCES: &str = "京津冀晋蒙辽吉黑沪苏浙皖闽赣鲁豫鄂湘粤桂琼渝川贵云藏陕甘青宁新";
/// The office letters: every letter but I.
pub const OFFICES: &str = "ABCDEFGHJKLMNOPQRSTUVWXYZ";
/// The digits.
pub const DIGITS: &str = "0123456789";
/// The characters of a serial: digits, and letters but I and O.
pub const SERIAL: &str = "0123456789ABCDEFGHJKLMNPQRSTUVWXYZ";

/// One of the four nets that a character can be sent to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The hanzi that begins a plate.
    Province,
    /// The issuing office's letter.
    Office,
    /// A letter or digit.
    Serial,
    /// A letter, digit or suffix in the last place.
    Last,
}

impl Route {
    /// The routes, in the order of their nets.
    pub const ALL: [Self; 4] = [Self::Province, Self::Office, Self::Serial, Self::Last];
}

/// What may stand in one cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// The net that reads it.
    pub route: Route,
    /// The characters allowed.
    pub allowed: Cow<'static, str>,
    /// The share of plates on which it is red.
    pub red: f32,
}

impl Place {
    /// A place in the plate's own ink.
    pub const fn new(route: Route, allowed: &'static str) -> Self {
        Self { route, allowed: Cow::Borrowed(allowed), red: 0.0 }
    }

    /// The same place, red on this share of plates.
    pub fn red(self, share: f32) -> Self {
        Self { red: share, ..self }
    }
}

/// One way that a layout is painted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paint {
    /// The colour of the ground.
    pub ground: Colour,
    /// The tone of the characters.
    pub ink: Ink,
    /// Its weight among the layout's paints when synthetic plates are drawn. At 0 it is only read.
    pub weight: f32,
}

impl Paint {
    /// A ground with its usual ink: white on blue and black, and black on the rest.
    pub const fn new(ground: Colour, weight: f32) -> Self {
        let ink = if let Colour::Blue | Colour::Black = ground { Ink::White } else { Ink::Black };
        Self { ground, ink, weight }
    }
}

/// One sort of plate.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// What it is issued for.
    pub kind: Kind,
    /// Where its characters stand.
    pub grid: Grid,
    /// What they may be: one place a cell.
    pub places: Vec<Place>,
    /// The colours that it comes in, commonest first.
    pub paints: Vec<Paint>,
    /// Its weight among the layouts when synthetic plates are drawn.
    pub weight: f32,
}

impl Layout {
    /// Joins the parts of a layout.
    pub fn new(kind: Kind, weight: f32, grid: &Grid, paints: &[Paint], places: &[Place]) -> Self {
        Self { kind, grid: grid.clone(), places: places.into(), paints: paints.into(), weight }
    }

    /// Whether `text` follows this layout's grammar.
    pub fn allows(&self, text: &str) -> bool {
        let mut pairs = text.chars().zip(&self.places);
        text.chars().count() == self.places.len()
            && pairs.all(|(character, place)| place.allowed.contains(character))
    }

    /// Whether `text` would follow this layout's grammar with one more character, anywhere.
    pub fn allows_with_one_more(&self, text: &str) -> bool {
        let fits_without = |lost: usize| {
            let places = self.places[..lost].iter().chain(&self.places[lost + 1..]);
            text.chars().zip(places).all(|(character, place)| place.allowed.contains(character))
        };
        text.chars().count() + 1 == self.places.len() && (0..self.places.len()).any(fits_without)
    }

    /// Whether `text` would follow this layout's grammar without one of its characters.
    pub fn allows_with_one_fewer(&self, text: &str) -> bool {
        let without = |(start, extra): (usize, char)| {
            [&text[..start], &text[start + extra.len_utf8()..]].concat()
        };
        text.char_indices().map(without).any(|shorter| self.allows(&shorter))
    }

    /// Whether its ground may have this colour.
    pub fn comes_in(&self, colour: Colour) -> bool {
        self.paints.iter().any(|paint| paint.ground == colour)
    }

    /// The place that holds the province, unless it has none or can have only one.
    pub fn province_place(&self) -> Option<usize> {
        self.places.iter().position(|place| {
            place.route == Route::Province && place.allowed.chars().nth(1).is_some()
        })
    }
}
