use std::sync::Arc;

use crate::Character;
use crate::layout::Layout;

/// The best reading of one strip.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// The likeliest layout.
    pub layout: Arc<Layout>,
    /// The probability that the strip has that layout.
    pub fit: f32,
    /// The likeliest character at each place, given the layout.
    pub characters: Vec<Character>,
    /// Where each character lies across the strip, in pixels.
    pub centres: Vec<f32>,
}

impl Reading {
    /// The characters as one string.
    pub fn text(&self) -> String {
        self.characters.iter().map(|character| character.char).collect()
    }

    /// The probability of the layout and of every character.
    pub fn probability(&self) -> f32 {
        self.fit * self.characters.iter().map(|character| character.confidence).product::<f32>()
    }
}
