//! From a sighting to a plate: its colour, its confidence, and whether it is refused.
//!
//! The segmenter sees grey, in which a green plate that has lost one character is a perfect
//! ordinary one, and a foreign `AB12345` is a perfect military one. So each colour that the layout
//! does not come in counts against the reading, by its probability times the prior odds that such
//! a plate would be read in this way.

use super::recogniser::Recogniser;
use super::sighting::Sighting;
use crate::layout::{Colour, Layout, Layouts};
use crate::{Calibration, Character, Guess, Model, Plate, Quad, Refusal};

/// The prior odds for a colour that nothing explains. Usually the colour net is wrong then.
const UNEXPLAINED: f32 = 0.02;
/// For the colour of a layout with one character more or fewer than were read.
const MISCOUNTED: f32 = 0.1;
/// For the colour of a longer layout at the picture's edge, and for any other colour if
/// the text has no hanzi, as a foreign plate's has none.
const EVEN: f32 = 1.0;
/// Where one more character would end, in widths of the plate that was read.
const NEXT_CELL_END: f32 = 1.09;

pub struct Judge<'a> {
    pub model: &'a Model,
    pub recogniser: &'a Recogniser,
    pub threshold: f32,
    /// The corners of the picture.
    pub picture: Quad,
}

impl Judge<'_> {
    pub fn plate(&self, sighting: Sighting) -> Plate {
        let Sighting { quad, colours, reading, is_legible, .. } = &sighting;
        let layout = &reading.layout;
        let to_picture = quad.homography();
        let is_outside = |point| !self.picture.contains(to_picture.apply(point));
        let is_cut =
            (0..layout.places.len()).any(|place| is_outside(layout.grid.unit_cell(place).centre()));
        let is_at_edge = is_outside([NEXT_CELL_END, 0.5]);

        let suited = colours.of_layout(layout);
        let against = colour_against(self.model.layouts(), &sighting, is_at_edge);
        let colour_fit = suited / (suited + against);
        let fit = reading.fit * colour_fit;
        let certain_fault = if !is_legible {
            Some(self.recogniser.illegible(reading))
        } else if is_cut {
            Some(Refusal::CutByFrame)
        } else if colour_fit < 0.5 {
            let may_be_cut = is_at_edge
                && colour_against(self.model.layouts(), &sighting, false) < against / 2.0;
            Some(if may_be_cut { Refusal::CutByFrame } else { Refusal::WrongColour })
        } else {
            None
        };
        let calibration = self.recogniser.calibration(self.model);
        let confidence = match certain_fault {
            Some(_) => 0.0,
            None => calibration.confidence(reading.probability() * colour_fit),
        };
        let doubt = match Refusal::of_doubt(&reading.characters, fit) {
            covered @ Refusal::Covered(_) => Some(covered),
            _ if confidence >= self.threshold => None,
            doubt => Some(doubt),
        };

        let candidates = colours
            .grounds()
            .filter(|&(colour, _)| certain_fault.is_some() || layout.comes_in(colour));
        let best = candidates.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| !colours.is_monochrome);
        let (colour, chance) = best.unwrap_or((Colour::Unknown, 0.0));
        let colour_confidence =
            if certain_fault.is_some() { chance } else { chance / (suited + against) };

        let character = |character: &Character| {
            if *is_legible {
                calibrated(character, calibration)
            } else {
                Character::new(Character::HIDDEN, 0.0)
            }
        };
        let characters = Vec::from_iter(reading.characters.iter().map(character));
        Plate {
            text: characters.iter().map(|character| character.char).collect(),
            confidence,
            kind: layout.kind,
            colour,
            colour_confidence,
            corners: *quad,
            characters,
            reason: certain_fault.or(doubt),
            layout: layout.clone(),
            fit: calibration.confidence(fit),
            centres: reading.centres.clone(),
        }
    }
}

/// The weight of the colours that the reading's layout does not come in.
fn colour_against(layouts: &Layouts, sighting: &Sighting, is_at_edge: bool) -> f32 {
    let Sighting { colours, reading, .. } = sighting;
    let text = reading.text();
    let odds_of_rival = |rival: &Layout| {
        if rival.allows_with_one_more(&text) {
            if is_at_edge { EVEN } else { MISCOUNTED }
        } else if rival.places.len() + 1 == reading.characters.len()
            && rival.allows_with_one_fewer(&text)
        {
            MISCOUNTED
        } else {
            UNEXPLAINED
        }
    };
    let odds = |colour| {
        let rivals = layouts
            .iter()
            .filter(|rival| rival.grid.form == reading.layout.grid.form && rival.comes_in(colour));
        rivals.map(|rival| odds_of_rival(rival)).fold(UNEXPLAINED, f32::max)
    };
    let unsuited = colours
        .grounds()
        .filter(|&(colour, chance)| chance > 1e-4 && !reading.layout.comes_in(colour));
    let has_hanzi = reading.layout.places.iter().any(|place| !place.allowed.is_ascii());
    if has_hanzi {
        colours.foreign() * UNEXPLAINED
            + unsuited.map(|(colour, chance)| chance * odds(colour)).sum::<f32>()
    } else {
        EVEN * (1.0 - colours.of_layout(&reading.layout))
    }
}

/// The runners-up keep their shares of whatever doubt the calibration leaves.
fn calibrated(character: &Character, calibration: Calibration) -> Character {
    let confidence = calibration.confidence(character.confidence);
    let scale = (1.0 - confidence) / (1.0 - character.confidence).max(f32::EPSILON);
    let rescale = |guess: Guess| {
        let most = if confidence > 0.0 { confidence } else { 1.0 };
        Guess { confidence: (guess.confidence * scale).min(most), ..guess }
    };
    Character {
        confidence,
        alternatives: character.alternatives.map(|guess| guess.map(rescale)),
        ..*character
    }
}
