//! The two ways to read the characters of an aligned plate.

use std::sync::Arc;

use super::sighting::Sighting;
use crate::aligner::Alignment;
use crate::classic::ClassicModel;
use crate::reading::Reading;
use crate::segmenter::{self, Hints};
use crate::{Calibration, Character, Frame, Home, Kind, Model, Pyramid, Quad, Refusal, colour};

/// A strip that fits no layout this well is not a Chinese plate at all.
const MIN_FIT: f32 = 0.0025;
/// Fences and lettering seldom fit a layout this well.
const PLATE_FIT: f32 = 0.4;
/// The classic reader's comb fits any fence, so there the whole text must be this probable.
const CLASSIC_PLATE: f32 = 0.01;
/// The share of a plate's width that is left without the last of eight cells.
const SEVEN_OF_EIGHT: f32 = 0.88;

/// What cuts and names the characters, once the finder and the aligner have placed a plate.
#[derive(Clone, Debug)]
pub enum Recogniser {
    /// The model's own [`segmenter`].
    Segmenter,
    /// The textbook's projections, 13 features and four nets: see [`classic`](crate::classic).
    Classic(Arc<ClassicModel>),
}

#[derive(Default)]
pub(super) struct Scratch {
    segmenter: segmenter::Scratch,
    colour: colour::Scratch,
}

/// The picture in hand, and what it is read with.
pub(super) struct Scene<'a> {
    pub model: &'a Model,
    pub homes: &'a [Home],
    pub frame: &'a Frame<'a>,
    pub pyramid: &'a Pyramid<'a>,
}

impl Recogniser {
    /// Reads an aligned candidate.
    pub(super) fn read(
        &self,
        scene: &Scene,
        alignment: &Alignment,
        scratch: &mut Scratch,
    ) -> Sighting {
        let Scene { model, homes, frame, pyramid } = *scene;
        let Alignment { mut quad, form, .. } = *alignment;
        let colours = model.colour.judge(frame, &quad, &mut scratch.colour);
        match self {
            Self::Segmenter => {
                let hints = Hints {
                    homes,
                    colours: Some(&colours),
                    frame: (!colours.is_monochrome).then_some(frame),
                };
                let mut read = |quad: &Quad| {
                    model.segmenter.read_with(pyramid, quad, form, hints, &mut scratch.segmenter)
                };
                let mut reading = read(&quad);
                // In grey, a blue plate with a piece of its holder looks like a green one with its end covered.
                let ends_hidden =
                    reading.characters.get(7).is_some_and(|last| last.char == Character::HIDDEN);
                if ends_hidden && colours.of_layout(&reading.layout) < 0.1 {
                    quad = quad.part(&Quad::rectangle([0.0; 2], [SEVEN_OF_EIGHT, 1.0]));
                    reading = read(&quad);
                }
                let is_legible = is_legible(&reading);
                let reads_like_a_plate = is_legible && reading.fit > PLATE_FIT;
                Sighting { quad, colours, is_legible, reads_like_a_plate, reading }
            }
            Self::Classic(classic) => {
                let reading = classic.read(model.layouts(), pyramid, &quad, form);
                let is_legible = reading.fit > MIN_FIT && reading.layout.kind == Kind::Ordinary;
                let reads_like_a_plate = is_legible && reading.probability() > CLASSIC_PLATE;
                Sighting { quad, colours, is_legible, reads_like_a_plate, reading }
            }
        }
    }

    /// What turns its probabilities into confidences. The classic nets give confidences already.
    pub(super) fn calibration(&self, model: &Model) -> Calibration {
        match self {
            Self::Segmenter => model.calibration,
            Self::Classic(_) => Calibration::default(),
        }
    }

    /// Why it made nothing of a plate.
    pub(super) fn illegible(&self, reading: &Reading) -> Refusal {
        match self {
            Self::Classic(_) if reading.layout.kind != Kind::Ordinary => Refusal::NotOrdinary,
            _ => Refusal::Unreadable,
        }
    }
}

fn is_legible(reading: &Reading) -> bool {
    // A blank of the right shape can fit a layout, with characters that are mere guesses.
    let guessed = reading.characters.iter().filter(|character| character.confidence < 0.5);
    reading.fit > MIN_FIT && 2 * guessed.count() < reading.characters.len()
}
