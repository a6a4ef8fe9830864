//! The two ways to read the characters of an aligned plate.

use super::search::Sighting;
use crate::aligner::Alignment;
use crate::classic::ClassicModel;
use crate::reading::Reading;
use crate::{
    Calibration, Character, Colour, Frame, Kind, Model, Pyramid, Quad, Refusal, segmenter,
};

/// A strip that fits no layout this well is not a plate at all.
const MIN_FIT: f32 = 0.0025;
/// The share of a new-energy plate's width that its first seven cells take, with a margin.
const SEVEN_OF_EIGHT: f32 = 0.88;

/// What cuts and names the characters, once the finder and the aligner have placed a plate.
#[derive(Clone, Debug)]
pub enum Recogniser {
    /// The model's own [`segmenter`].
    Segmenter,
    /// The textbook's projections, 13 features and four nets: see [`classic`](crate::classic).
    Classic(Box<ClassicModel>),
}

impl Recogniser {
    /// Reads an aligned candidate, unless it turns out to be no plate.
    pub(super) fn read(
        &self,
        model: &Model,
        frame: &Frame,
        pyramid: &Pyramid,
        alignment: &Alignment,
        scratch: &mut segmenter::Scratch,
    ) -> Option<Sighting> {
        match self {
            Self::Segmenter => segment(model, frame, pyramid, alignment, scratch),
            Self::Classic(classic) => {
                let Alignment { quad, form, .. } = *alignment;
                let reading = classic.read(model.layouts(), pyramid, &quad, form);
                (reading.fit > MIN_FIT).then_some(Sighting { quad, reading })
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

    /// The refusal of a layout that it cannot read.
    pub(super) fn refusal(&self, reading: &Reading) -> Option<Refusal> {
        match self {
            Self::Segmenter => None,
            Self::Classic(_) => {
                (reading.layout.kind != Kind::Ordinary).then_some(Refusal::NotOrdinary)
            }
        }
    }
}

fn segment(
    model: &Model,
    frame: &Frame,
    pyramid: &Pyramid,
    &Alignment { mut quad, form, .. }: &Alignment,
    scratch: &mut segmenter::Scratch,
) -> Option<Sighting> {
    let mut reading = model.segmenter.read(pyramid, &quad, form, scratch);
    // In grey, a blue plate with a piece of its holder looks like a green one with its end covered.
    if reading.characters.get(7).is_some_and(|last| last.char == Character::HIDDEN) {
        let shorter = quad.part(&Quad::rectangle([0.0; 2], [SEVEN_OF_EIGHT, 1.0]));
        if Colour::judge(frame, &shorter, &reading.layout) == Colour::Blue {
            quad = shorter;
            reading = model.segmenter.read(pyramid, &shorter, form, scratch);
        }
    }
    is_plate(&reading).then_some(Sighting { quad, reading })
}

fn is_plate(reading: &Reading) -> bool {
    // A blank of the right shape can fit a layout, with characters that are mere guesses.
    let illegible = reading.characters.iter().filter(|character| character.confidence < 0.5);
    reading.fit > MIN_FIT && 2 * illegible.count() < reading.characters.len()
}
