//! From the pieces that a strip could be cut into, to the likeliest layout and characters.

use std::ops::Range;

use super::prior;
use crate::colour::ColourChances;
use crate::internals::ctc::{Cuts, Run};
use crate::internals::shapes::STRIP;
use crate::internals::shapes::segmenter::{COLUMNS, HIDDEN, MAX_CLASSES, MAX_PLACES};
use crate::layout::{Form, Layouts, Place};
use crate::reading::Reading;
use crate::{Character, Guess, Home};

/// A place is reported as hidden when all its characters together are less likely than this.
const MIN_SHOWN: f32 = 0.2;
/// A character that is less likely than this is not worth listing as a guess.
const MIN_GUESS: f32 = 0.01;
/// The weight of a layout whose colour the plate does not seem to have.
const MIN_COLOUR_WEIGHT: f64 = 0.02;
/// Colour can multiply a layout's probability by the inverse of this at most.
const MIN_REMAINING: f64 = 0.2;

/// Some columns, and the probability that they are each character of one net.
#[derive(Debug)]
pub struct Piece {
    /// A route, or [`HIDDEN`], which has one class.
    pub output: usize,
    pub columns: Range<usize>,
    pub classes: [f32; MAX_CLASSES],
}

/// What one strip says.
#[derive(Clone, Debug)]
pub struct Look {
    /// The likeliest layout's index in the table.
    layout: usize,
    pub fit: f32,
    posteriors: [[f32; MAX_CLASSES]; MAX_PLACES],
    centres: [f32; MAX_PLACES],
}

/// A table of layouts, prepared for decoding.
#[derive(Clone, Debug)]
pub struct Grammar {
    pub layouts: Layouts,
    /// For each layout and place, the net that reads it and a mask of its classes: 1 where allowed.
    masks: Vec<Vec<(usize, [f32; MAX_CLASSES])>>,
}

impl Grammar {
    pub fn new(layouts: Layouts) -> Self {
        let mask = |place: &Place| {
            let mut mask = [0.0; MAX_CLASSES];
            for (slot, character) in mask.iter_mut().zip(layouts.alphabet(place.route).chars()) {
                *slot = place.allowed.contains(character).into();
            }
            (place.route as usize, mask)
        };
        let masks = layouts.iter().map(|layout| layout.places.iter().map(mask).collect()).collect();
        Self { layouts, masks }
    }
}

#[derive(Debug, Default)]
pub struct Decoder {
    /// Every stretch of columns that could be one character.
    pub pieces: Vec<Piece>,
    runs: Vec<Run>,
    /// The piece that each run came from.
    sources: Vec<usize>,
}

impl Decoder {
    /// `gaps` has each column's probability of being a gap. `colours` weighs the layouts.
    pub fn decode(
        &mut self,
        grammar: &Grammar,
        form: Form,
        gaps: &[f64; COLUMNS],
        colours: Option<&ColourChances>,
    ) -> Look {
        let mut best = (0, -1.0, 1.0);
        let mut unweighted_sum = 0.0;
        let mut weighted_sum = 0.0;
        let layouts = grammar.layouts.iter().enumerate();
        for (index, layout) in layouts.filter(|(_, layout)| layout.grid.form == form) {
            self.list_runs(&grammar.masks[index]);
            let total = Cuts::new(gaps, layout.places.len(), &self.runs).total();
            let weight = colours
                .map_or(1.0, |colours| f64::from(colours.of_layout(layout)) + MIN_COLOUR_WEIGHT);
            unweighted_sum += total;
            weighted_sum += total * weight;
            // A hidden character can make layouts tie, and the commoner one should win then.
            if total * weight > best.1 * 1.01 {
                best = (index, total * weight, weight);
            }
            // The totals add up to 1 at most, so the remaining layouts cannot change much.
            if 1.0 - unweighted_sum < 0.03 * best.1 {
                break;
            }
        }
        let (layout, _, weight) = best;
        let mut look = self.look(grammar, layout, gaps);
        // Rivals that the colour rules out give up their probability. What fits no layout keeps its own.
        let remaining = weighted_sum / weight + (1.0 - unweighted_sum).max(0.0);
        look.fit = (look.fit / remaining.max(MIN_REMAINING) as f32).min(1.0);
        look
    }

    /// Lists the pieces that could stand at each place of a layout.
    fn list_runs(&mut self, masks: &[(usize, [f32; MAX_CLASSES])]) {
        self.runs.clear();
        self.sources.clear();
        for (place, (route, allowed)) in masks.iter().enumerate() {
            for (source, piece) in self.pieces.iter().enumerate() {
                let weight = match piece.output {
                    HIDDEN => piece.classes[0],
                    output if output == *route => dot(&piece.classes, allowed),
                    _ => continue,
                };
                self.runs.push(Run {
                    place,
                    columns: piece.columns.clone(),
                    weight: weight.into(),
                });
                self.sources.push(source);
            }
        }
    }

    fn look(&mut self, grammar: &Grammar, layout: usize, gaps: &[f64; COLUMNS]) -> Look {
        let masks = &grammar.masks[layout];
        self.list_runs(masks);
        let cuts = Cuts::new(gaps, masks.len(), &self.runs);
        let mut look = Look {
            layout,
            fit: cuts.total().min(1.0) as f32,
            posteriors: [[0.0; MAX_CLASSES]; MAX_PLACES],
            centres: [0.0; MAX_PLACES],
        };
        for ((run, &source), share) in self
            .runs
            .iter()
            .zip(&self.sources)
            .zip(cuts.posteriors())
            .filter(|(_, share)| *share > 1e-9)
        {
            look.centres[run.place] += share as f32
                * ((run.columns.start + run.columns.end) * STRIP[0] / COLUMNS / 2) as f32;
            let piece = &self.pieces[source];
            let gain = share / run.weight;
            if piece.output != HIDDEN {
                for ((posterior, class), allowed) in
                    look.posteriors[run.place].iter_mut().zip(piece.classes).zip(masks[run.place].1)
                {
                    *posterior += (f64::from(class * allowed) * gain) as f32;
                }
            }
        }
        look
    }
}

impl Look {
    /// The mean of several looks at one plate. Each is weighted by how well it fits its layout, so
    /// one that missed the plate does little harm.
    pub fn merge(looks: &[Self]) -> Option<Self> {
        let support = |layout: usize| {
            looks.iter().filter(|look| look.layout == layout).map(|look| look.fit).sum::<f32>()
        };
        let first =
            looks.iter().rev().max_by(|a, b| support(a.layout).total_cmp(&support(b.layout)))?;
        let mut merged =
            Self { fit: 0.0, posteriors: [[0.0; MAX_CLASSES]; MAX_PLACES], ..first.clone() };
        let support = support(first.layout);
        let all = looks.iter().map(|look| look.fit).sum::<f32>();
        for look in looks.iter().filter(|look| look.layout == first.layout && look.fit > 0.0) {
            merged.fit += look.fit * look.fit / all;
            let pairs =
                merged.posteriors.as_flattened_mut().iter_mut().zip(look.posteriors.as_flattened());
            pairs.for_each(|(merged, posterior)| *merged += posterior * look.fit / support);
        }
        Some(merged)
    }

    pub fn reading(&self, layouts: &Layouts, homes: &[Home]) -> Reading {
        let layout = &layouts.iter().as_slice()[self.layout];
        let mut posteriors = self.posteriors;
        prior::apply(layouts, layout, homes, &mut posteriors);
        let places = layout.places.iter().zip(&posteriors);
        let characters = places
            .map(|(place, chances)| character(layouts.alphabet(place.route), chances))
            .collect();
        Reading {
            layout: layout.clone(),
            fit: self.fit,
            characters,
            centres: self.centres[..layout.places.len()].to_vec(),
        }
    }
}

/// The likeliest character of an alphabet, and its runners-up.
fn character(alphabet: &str, chances: &[f32; MAX_CLASSES]) -> Character {
    let guess = |(char, &chance): (char, &f32)| Guess { char, confidence: chance.min(1.0) };
    let guesses = alphabet.chars().zip(chances).map(guess);
    let mut guesses = Vec::from_iter(guesses.filter(|guess| guess.confidence >= MIN_GUESS));
    guesses.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let mut guesses = guesses.into_iter();
    let is_shown = chances.iter().sum::<f32>() > MIN_SHOWN;
    let best = if is_shown { guesses.next() } else { None };
    let Guess { char, confidence } =
        best.unwrap_or(Guess { char: Character::HIDDEN, confidence: 0.0 });
    Character { char, confidence, alternatives: std::array::from_fn(|_| guesses.next()) }
}

/// Adds up in eight lanes, which the compiler can keep in a vector.
fn dot(a: &[f32; MAX_CLASSES], b: &[f32; MAX_CLASSES]) -> f32 {
    let mut lanes = [0.0; 8];
    for (a, b) in a.chunks_exact(8).zip(b.chunks_exact(8)) {
        (0..8).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
    }
    lanes.iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    /// The look at a strip whose every fourth column is surely a character of `text`, routed as in `like`.
    fn look_at(text: &str, like: &str) -> Look {
        let layouts = Layouts::builtin();
        let mut decoder = Decoder::default();
        let mut gaps = [1.0; COLUMNS];
        for (index, (character, place)) in
            text.chars().zip(&layouts.find(like).unwrap().places).enumerate()
        {
            let class = layouts.alphabet(place.route).chars().position(|known| known == character);
            let mut classes = [0.0; MAX_CLASSES];
            classes[class.unwrap_or(0)] = 1.0;
            gaps[4 * index + 2] = 0.0;
            decoder.pieces.push(Piece {
                output: class.map_or(HIDDEN, |_| place.route as usize),
                columns: 4 * index + 2..4 * index + 3,
                classes,
            });
        }
        decoder.decode(&Grammar::new(layouts.clone()), Form::ONE_ROW, &gaps, None)
    }

    #[test]
    fn pieces_become_the_layout_that_allows_them() {
        for (text, like, kind) in [
            ("京A1234警", "京A1234警", Kind::Police),
            ("粤B12345D", "粤B12345D", Kind::LargeNewEnergy),
            ("京A1234?", "京A12345", Kind::Ordinary),
        ] {
            let reading = look_at(text, like).reading(Layouts::builtin(), &[]);
            assert_eq!(
                (reading.text().as_str(), reading.layout.kind, reading.fit),
                (text, kind, 1.0)
            );
        }
        assert_eq!(look_at("京A123456", "京AD23456").fit, 0.0);
    }

    #[test]
    fn looks_that_disagree_lower_the_confidence() {
        let [eight, bee, long] =
            [("京A12348", "京A12345"), ("京A1234B", "京A12345"), ("京AD23456", "京AD23456")]
                .map(|(text, like)| look_at(text, like));
        let reading = Look::merge(&[bee, eight.clone(), long, eight.clone(), eight])
            .unwrap()
            .reading(Layouts::builtin(), &[]);
        assert_eq!(reading.text(), "京A12348");
        assert!(
            (reading.characters[6].confidence - 0.75).abs() < 1e-6
                && (reading.probability() - 0.6).abs() < 1e-6
        );
    }
}
