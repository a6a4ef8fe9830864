//! The net that tells a plate's colour.

use bp_core::{Quantised, QuantisedPass, Shape};

use crate::internals::shapes::colour::{FOREIGN, OUTPUTS, VIEW};
use crate::internals::{shapes, view};
use crate::layout::{Colour, Layout};
use crate::{Frame, ModelError, Quad};

/// Looks at a plate's pixels, and gives each colour a probability.
#[derive(Clone, Debug)]
pub struct ColourNet(Quantised);

/// The colour net's reusable memory.
#[derive(Debug, Default)]
pub struct Scratch(QuantisedPass);

/// How likely a plate is to have each colour.
///
/// A grey picture has these too, since dark characters on a light ground still rule out blue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColourChances {
    chances: [f32; OUTPUTS],
    /// Whether the whole picture is grey or infrared, though it may be stored in colour.
    pub is_monochrome: bool,
}

impl ColourChances {
    /// Each ground colour with its probability.
    pub fn grounds(&self) -> impl Iterator<Item = (Colour, f32)> {
        Colour::GROUNDS.into_iter().zip(self.chances)
    }

    /// The probability of white with no red on it, which no Chinese plate is.
    pub fn foreign(&self) -> f32 {
        self.chances[FOREIGN]
    }

    /// The probability of any colour that `layout` comes in.
    pub fn of_layout(&self, layout: &Layout) -> f32 {
        self.grounds()
            .filter(|&(colour, _)| layout.comes_in(colour))
            .map(|(_, chance)| chance)
            .sum()
    }
}

impl ColourNet {
    /// The stage that runs a trained net.
    pub fn new(net: Quantised) -> Result<Self, ModelError> {
        shapes::expect("colour net", &net, Shape::new(VIEW[1], VIEW[0], 3), OUTPUTS.into())?;
        Ok(Self(net))
    }

    /// Its net.
    pub fn net(&self) -> &Quantised {
        &self.0
    }

    /// The colours that the plate at `quad` may have.
    pub fn judge(&self, frame: &Frame, quad: &Quad, scratch: &mut Scratch) -> ColourChances {
        let mut pixels = view::colours(frame, quad);
        let is_monochrome = has_one_tint(pixels.iter().copied()) && has_one_tint(lattice(frame));
        view::standardise_colours(&mut pixels);
        let scores = self.0.forward(pixels.as_flattened(), &mut scratch.0);
        let mut chances = [0.0; OUTPUTS];
        chances.copy_from_slice(scores.expect("the shapes were checked"));
        bp_core::softmax(&mut chances);
        ColourChances { chances: chances.map(|chance| chance.max(1e-9)), is_monochrome }
    }
}

/// Pixels from all over a frame.
fn lattice(frame: &Frame) -> impl Iterator<Item = [f32; 3]> {
    const SIDE: usize = 16;
    let place = |index: usize, length: usize| (2 * index + 1) * length / (2 * SIDE);
    (0..SIDE * SIDE).map(move |index| {
        frame
            .rgb(place(index % SIDE, frame.width()), place(index / SIDE, frame.height()))
            .map(f32::from)
    })
}

/// Whether all pixels differ from grey in the same way, to within the noise of compression.
fn has_one_tint(pixels: impl Iterator<Item = [f32; 3]>) -> bool {
    let mut tints = pixels.map(|[red, green, blue]| [red - green, blue - green]);
    let first = tints.next().unwrap_or_default();
    tints.all(|tint| (0..2).all(|axis| (tint[axis] - first[axis]).abs() <= 6.0))
}
