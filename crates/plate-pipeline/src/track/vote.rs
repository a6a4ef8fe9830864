//! The vote of many frames on one plate.
//!
//! Frames of one plate share its dirt and its light, so they are not independent witnesses, and
//! multiplying their chances would make a steady mistake look certain. The vote is a weighted mean
//! instead: clear frames outweigh blurred ones, and clear frames that disagree lower the confidence.

use std::collections::BTreeMap;

use crate::{Character, Colour, Kind, Plate, Refusal};

/// No frame weighs as if it had less doubt than this.
const LEAST_DOUBT: f64 = 0.03;
/// How far the visible characters of a partly covered plate are trusted to be in their places.
const COVERED_FIT: f32 = 0.8;

/// Its size does not grow with the number of frames.
#[derive(Clone, Debug, Default)]
pub struct Vote {
    kind: Tally<Kind>,
    colour: Tally<Colour>,
    /// Each kind has its own places, so that an eighth character does not shift the others' votes.
    places: BTreeMap<Kind, Vec<Tally<char>>>,
}

pub struct Outcome {
    pub characters: Vec<Character>,
    kind: Kind,
    /// The chance that the plate has that kind's layout.
    fit: f32,
    colour: Colour,
}

impl Vote {
    /// The vote of one frame.
    pub fn of(plate: &Plate) -> Self {
        let text_chance = chance(&plate.characters);
        let fit = if text_chance > 0.0 { (plate.confidence / text_chance).min(1.0) } else { 0.0 };
        let trust = if let Some(Refusal::Covered(_)) = plate.reason { COVERED_FIT } else { fit };
        let place = |&Character { char, confidence }: &Character| {
            Tally::of(char, confidence, weight(confidence * trust))
        };
        Self {
            kind: Tally::of(plate.kind, fit, weight(fit)),
            colour: Tally::of(plate.colour, 1.0, weight(plate.confidence)),
            places: [(plate.kind, plate.characters.iter().map(place).collect())].into(),
        }
    }

    pub fn add(&mut self, other: Self) {
        self.kind.add(other.kind);
        self.colour.add(other.colour);
        for (kind, places) in other.places {
            let own = self.places.entry(kind).or_default();
            own.resize_with(own.len().max(places.len()), Tally::default);
            own.iter_mut().zip(places).for_each(|(own, place)| own.add(place));
        }
    }

    pub fn outcome(&self) -> Outcome {
        let (kind, fit) = self.kind.winner();
        let winners = self.places[&kind].iter().map(Tally::winner);
        let characters = winners.map(|(char, confidence)| Character { char, confidence }).collect();
        Outcome { characters, kind, fit, colour: self.colour.winner().0 }
    }
}

impl Outcome {
    /// The plate that was voted for, at the place of its `best` sighting.
    pub fn judge(self, best: &Plate, threshold: f32) -> Plate {
        let Self { characters, kind, fit, colour } = self;
        let text: String = characters.iter().map(|character| character.char).collect();
        let confidence = fit * chance(&characters);
        let reason = if confidence == 0.0 && best.reason.is_some() {
            best.reason
        } else if confidence >= threshold && best.layout.allows(&text) {
            None
        } else {
            Some(Refusal::of_doubt(&characters, fit))
        };
        Plate { text, confidence, kind, colour, characters, reason, fit, ..best.clone() }
    }
}

fn chance(characters: &[Character]) -> f32 {
    characters.iter().map(|character| character.confidence).product()
}

/// The cube of the odds, so that a few clear frames are not drowned by a long blurred approach.
fn weight(chance: f32) -> f64 {
    let chance = f64::from(chance).max(1e-6);
    (chance / (1.0 - chance + LEAST_DOUBT)).powi(3)
}

/// The weighted chances of each candidate, out of a total weight.
#[derive(Clone, Debug)]
struct Tally<C> {
    candidates: Vec<(C, f64)>,
    total: f64,
}

impl<C> Default for Tally<C> {
    fn default() -> Self {
        Self { candidates: Vec::new(), total: 0.0 }
    }
}

impl<C: Copy + PartialEq> Tally<C> {
    fn of(candidate: C, chance: f32, weight: f64) -> Self {
        Self { candidates: vec![(candidate, f64::from(chance) * weight)], total: weight }
    }

    fn add(&mut self, other: Self) {
        self.total += other.total;
        for (candidate, votes) in other.candidates {
            match self.candidates.iter_mut().find(|own| own.0 == candidate) {
                Some(own) => own.1 += votes,
                None => self.candidates.push((candidate, votes)),
            }
        }
    }

    fn winner(&self) -> (C, f32) {
        let best = self.candidates.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let &(candidate, votes) = best.expect("every tally has a frame's vote");
        (candidate, (votes / self.total) as f32)
    }
}
