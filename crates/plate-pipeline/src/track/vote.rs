//! The vote of many frames on one plate.
//!
//! Frames of one plate share its dirt and its light, so they are not independent witnesses, and
//! multiplying their chances would make a steady mistake look certain. The vote is a weighted mean
//! instead: clear frames outweigh blurred ones, and clear frames that disagree lower the confidence.

use std::sync::Arc;

use crate::layout::Layout;
use crate::{Character, Colour, Guess, Plate};

/// No frame weighs as if it had less doubt than this.
const LEAST_DOUBT: f64 = 0.03;
/// The chance that a character needs to be listed as an alternative.
const LEAST_GUESS: f32 = 0.01;

/// Its size does not grow with the number of frames.
#[derive(Clone, Debug, Default)]
pub struct Vote {
    layout: Tally<Arc<Layout>>,
    colour: Tally<Colour>,
    /// Each layout has its own places, so that an eighth character does not shift the others' votes.
    places: Vec<(Arc<Layout>, Vec<Tally<char>>)>,
    pub ballots: usize,
}

pub struct Outcome {
    pub layout: Arc<Layout>,
    /// The chance that the plate has that layout.
    pub fit: f32,
    pub characters: Vec<Character>,
    pub colour: Colour,
    pub colour_confidence: f32,
}

impl Vote {
    /// The vote of one reading, which counts `importance` times as much as its clarity alone would.
    pub fn of(plate: &Plate, importance: f32) -> Self {
        let weight = |chance| f64::from(importance) * weight(chance);
        let text_chance = chance(&plate.characters);
        // A calibrated reading's confidence is not quite the product of its parts, and is the better figure.
        let fit = if plate.confidence > 0.0 {
            (plate.confidence / text_chance).min(1.0)
        } else {
            plate.fit
        };
        let place = |character: &Character| {
            let weight = weight(character.confidence * fit);
            let mut tally = Tally::of(character.char, character.confidence, weight);
            let guesses = character.alternatives.iter().flatten();
            tally
                .candidates
                .extend(guesses.map(|guess| (guess.char, f64::from(guess.confidence) * weight)));
            tally
        };
        Self {
            layout: Tally::of(plate.layout.clone(), fit, weight(fit)),
            colour: Tally::of(plate.colour, plate.colour_confidence, weight(plate.confidence)),
            places: vec![(plate.layout.clone(), plate.characters.iter().map(place).collect())],
            ballots: 1,
        }
    }

    pub fn add(&mut self, other: Self) {
        self.ballots += other.ballots;
        self.layout.add(other.layout);
        self.colour.add(other.colour);
        for (layout, places) in other.places {
            match self.places.iter_mut().find(|own| own.0 == layout) {
                Some((_, own)) => {
                    own.iter_mut().zip(places).for_each(|(own, place)| own.add(place))
                }
                None => self.places.push((layout, places)),
            }
        }
    }

    /// There is none before the first ballot.
    pub fn outcome(&self) -> Option<Outcome> {
        let (layout, fit) = self.layout.winner()?;
        let (_, places) = self.places.iter().find(|own| own.0 == layout)?;
        let characters = places.iter().filter_map(Tally::character).collect();
        let (colour, colour_confidence) = self.colour.winner()?;
        Some(Outcome { layout, fit, characters, colour, colour_confidence })
    }
}

impl Outcome {
    /// The chance that the layout and every character are right.
    pub fn probability(&self) -> f32 {
        self.fit * chance(&self.characters)
    }
}

fn chance(characters: &[Character]) -> f32 {
    characters.iter().map(|character| character.confidence).product()
}

/// The cube of the odds, so that a few clear frames are not drowned by many blurred ones.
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

impl<C: Clone + PartialEq> Tally<C> {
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

    fn winner(&self) -> Option<(C, f32)> {
        self.ranking().next()
    }

    /// The candidates with their chances, best first.
    fn ranking(&self) -> impl Iterator<Item = (C, f32)> {
        let mut candidates = self.candidates.clone();
        candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
        candidates.into_iter().map(|(candidate, votes)| (candidate, (votes / self.total) as f32))
    }
}

impl Tally<char> {
    fn character(&self) -> Option<Character> {
        let mut ranking = self.ranking().map(|(char, confidence)| Guess { char, confidence });
        let Guess { char, confidence } = ranking.next()?;
        let next = |_| ranking.next().filter(|guess| guess.confidence >= LEAST_GUESS);
        Some(Character { char, confidence, alternatives: std::array::from_fn(next) })
    }
}
