//! The textbook reader: binarise, cut into seven characters, count 13 features, ask four small nets.
//!
//! It takes the place of the [`segmenter`](crate::segmenter), after the same finder and aligner:
//! see [`Reader::with_classic`](crate::Reader::with_classic).

mod binarise;
mod filters;
mod nets;
mod projection;
mod stored;

use std::sync::Arc;

use bp_core::{ModelFile, Scratch};
use serde::{Deserialize, Serialize};

use self::binarise::{Script, binarise};
pub use self::nets::{Guess, Net, Role};
use self::projection::Cells;
use crate::internals::view;
use crate::layout::{Form, Layout, Layouts};
use crate::reading::Reading;
use crate::{Character, ModelError, Pyramid, Quad};

/// Below this mean confidence, the seven characters are taken for something that is no plate.
const MIN_MEAN_CONFIDENCE: f32 = 0.6;

/// Cuts an ordinary plate into its seven characters. For another spacing, gives a layout that has it.
pub fn cut<'a>(
    layouts: &'a Layouts,
    pyramid: &Pyramid,
    plate: &Quad,
    form: Form,
) -> Result<[features13::Character; 7], &'a Arc<Layout>> {
    if form != Form::ONE_ROW {
        return Err(layouts.commonest(form));
    }
    let cells = Cells::find(layouts, pyramid, plate)?;
    Ok(std::array::from_fn(|place| {
        let script = if place == 0 { Script::Hanzi } else { Script::Latin };
        binarise(pyramid, &cells.cell(place), cells.ink, script)
    }))
}

/// The four nets with their calibration. It is saved and loaded through [`ModelFile`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "stored::Reader", into = "stored::Reader")]
pub struct ClassicModel {
    nets: [Net; 4],
    calibrations: [bp_core::Model; 4],
}

impl ModelFile for ClassicModel {
    const KIND: &'static str = "classic plate reader";
}

impl TryFrom<stored::Reader> for ClassicModel {
    type Error = ModelError;

    fn try_from(stored: stored::Reader) -> Result<Self, ModelError> {
        let net = |stored::Net { alphabet, model, means }| Net { alphabet, model, means };
        Self::new(stored.nets.map(net), stored.calibrations)
    }
}

impl From<ClassicModel> for stored::Reader {
    fn from(model: ClassicModel) -> Self {
        let net = |Net { alphabet, model, means }| stored::Net { alphabet, model, means };
        Self { nets: model.nets.map(net), calibrations: model.calibrations }
    }
}

impl ClassicModel {
    /// Joins a net and a calibration for each [`Role`]. A calibration sorts [`Guess::evidence`]
    /// into class 0, for a wrong guess, and class 1, for a right one.
    pub fn new(nets: [Net; 4], calibrations: [bp_core::Model; 4]) -> Result<Self, ModelError> {
        let suits = |role: Role| nets[role as usize].suits(role, &calibrations[role as usize]);
        if !Role::ALL.into_iter().all(suits) {
            return Err(ModelError::Net("classic reader"));
        }
        Ok(Self { nets, calibrations })
    }

    /// The model that is built into this crate.
    pub fn builtin() -> Self {
        Self::from_bytes(include_bytes!("../../models/classic.model"))
            .expect("the built-in model is valid")
    }

    /// One of the four nets.
    pub fn net(&self, role: Role) -> &Net {
        &self.nets[role as usize]
    }

    /// Names a character that was routed to `role`.
    ///
    /// Real plates have letters in the last places too, so the letter-or-digit net overrules the
    /// digit net when it is surer of a letter.
    pub fn name(&self, role: Role, character: &features13::Character) -> Character {
        let routed = self.ask(role, character);
        let rival = (role == Role::Digit).then(|| self.ask(Role::Mixed, character));
        let overrules =
            |rival: &Character| rival.char.is_alphabetic() && rival.confidence > routed.confidence;
        rival.filter(overrules).unwrap_or(routed)
    }

    /// Reads the plate of this form at `plate`. In a layout that it cannot read, every character is hidden.
    pub fn read(&self, layouts: &Layouts, pyramid: &Pyramid, plate: &Quad, form: Form) -> Reading {
        let (layout, characters, is_plate) = match cut(layouts, pyramid, plate, form) {
            Ok(pieces) => {
                let routed = pieces.iter().zip(Role::BY_PLACE);
                let characters = Vec::from_iter(routed.map(|(piece, role)| self.name(role, piece)));
                let total: f32 = characters.iter().map(|character| character.confidence).sum();
                let is_plate = total >= MIN_MEAN_CONFIDENCE * characters.len() as f32;
                (layouts.commonest(form), characters, is_plate)
            }
            Err(layout) => (layout, vec![UNREAD; layout.places.len()], true),
        };
        let centre = |place| {
            let band = layouts.band_of(layout, place);
            view::strip_point(band, layout.grid.unit_cell(place).centre())[0]
        };
        let centres = (0..layout.places.len()).map(centre).collect();
        Reading { layout: layout.clone(), fit: is_plate.into(), characters, centres }
    }

    fn ask(&self, role: Role, character: &features13::Character) -> Character {
        let Some(Guess { char, evidence }) = Guess::new(&self.nets, role, character) else {
            return UNREAD;
        };
        let mut scratch = Scratch::default();
        let chances = self.calibrations[role as usize].probabilities_with(&evidence, &mut scratch);
        let confidence = chances.ok().map(|chances| chances[1]).filter(|chance| chance.is_finite());
        Character::new(char, confidence.unwrap_or(0.0))
    }
}

const UNREAD: Character = Character::new(Character::HIDDEN, 0.0);
