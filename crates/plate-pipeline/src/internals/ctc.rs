//! A forward-backward sum over every way to cut a strip into characters, as in CTC.
//!
//! The nets describe a strip as 40 columns, and nothing says which columns belong to which
//! character. So, as connectionist temporal classification does, we add up the probability of all
//! alignments. In one alignment each of the layout's places takes a *run* of 1 to 5 columns, in
//! order, and every other column is a *gap* (CTC's blank). Its probability is the product of its
//! runs' weights and its gaps' probabilities. Unlike in CTC, a gap must lie between any two runs.
//!
//! There are too many alignments to list, so dynamic programming fills two tables of
//! `[characters done][column boundary]`, each 9 x 41: the forward probabilities, of everything left
//! of a boundary, and the backward ones, of everything right of it. Forward times weight times
//! backward, over the total, is a run's posterior: the share of alignments that use it.
//!
//! Reading uses the total to choose a layout, and the posteriors to name the characters. Training
//! takes minus the log of the total as its loss, and the posteriors give the gradient. Values are
//! `f64` from 0 to 1, whose range holds a product of 40 small probabilities without logarithms.

use std::ops::Range;

use super::shapes::segmenter::{COLUMNS, MAX_PLACES};

/// One way for a character to take some columns.
#[derive(Clone, Debug)]
pub struct Run {
    /// The character's place on the plate, from 0.
    pub place: usize,
    /// The columns.
    pub columns: Range<usize>,
    /// The probability of those columns being that character.
    pub weight: f64,
}

/// For each number of characters, a value at each boundary between columns.
type Table = [[f64; COLUMNS + 1]; MAX_PLACES + 1];

/// The cuts of one strip into `places` characters.
#[derive(Debug)]
pub struct Cuts<'a> {
    gaps: &'a [f64; COLUMNS],
    places: usize,
    runs: &'a [Run],
    /// The probability of everything left of a boundary where the next character may start.
    forward: Table,
    total: f64,
}

impl<'a> Cuts<'a> {
    /// `gaps` has each column's probability of being a gap. Panics on a run outside the strip or the places.
    pub fn new(gaps: &'a [f64; COLUMNS], places: usize, runs: &'a [Run]) -> Self {
        let mut forward: Table = [[0.0; COLUMNS + 1]; MAX_PLACES + 1];
        forward[0][0] = 1.0;
        let mut ending = [0.0; COLUMNS + 1];
        for (place, forward) in forward.iter_mut().enumerate().take(places + 1) {
            for column in 0..COLUMNS {
                forward[column + 1] = (forward[column] + ending[column]) * gaps[column];
            }
            if place < places {
                ending.fill(0.0);
                for run in runs.iter().filter(|run| run.place == place) {
                    ending[run.columns.end] += forward[run.columns.start] * run.weight;
                }
            }
        }
        Self { gaps, places, runs, forward, total: forward[places][COLUMNS] + ending[COLUMNS] }
    }

    /// The probability of all cuts together.
    pub fn total(&self) -> f64 {
        self.total
    }

    /// Each run's posterior: the share of [`Self::total`] that comes from cuts that use it.
    pub fn posteriors(&self) -> impl Iterator<Item = f64> {
        // The probability of everything right of a boundary where so many characters have just ended.
        let mut backward: Table = [[0.0; COLUMNS + 1]; MAX_PLACES + 1];
        let mut starting = [0.0; COLUMNS + 1];
        starting[COLUMNS] = 1.0;
        backward[self.places][COLUMNS] = 1.0;
        for place in (1..=self.places).rev() {
            let mut free = starting[COLUMNS];
            for column in (0..COLUMNS).rev() {
                backward[place][column] = self.gaps[column] * free;
                free = backward[place][column] + starting[column];
            }
            starting.fill(0.0);
            for run in self.runs.iter().filter(|run| run.place == place - 1) {
                starting[run.columns.start] += run.weight * backward[place][run.columns.end];
            }
        }
        self.runs.iter().map(move |run| {
            let through = self.forward[run.place][run.columns.start]
                * run.weight
                * backward[run.place + 1][run.columns.end];
            through / self.total.max(f64::MIN_POSITIVE)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sum_and_posteriors_match_trying_every_cut() {
        let gaps = std::array::from_fn(|column| 0.5 + (column * 7 % 10) as f64 / 20.0);
        let mut runs = Vec::new();
        for place in 0..3 {
            for start in [0, 1, 2, 4, 20, 36, 38] {
                for end in start + 1..=start + 2 {
                    runs.push(Run {
                        place,
                        columns: start..end,
                        weight: 0.1 + (runs.len() * 3 % 7) as f64 / 10.0,
                    });
                }
            }
        }
        let each = runs.len() / 3;
        let mut total = 0.0;
        let mut through = vec![0.0; runs.len()];
        for choice in 0..each.pow(3) {
            let chosen =
                [choice % each, each + choice / each % each, 2 * each + choice / each / each];
            if chosen.windows(2).all(|pair| runs[pair[0]].columns.end < runs[pair[1]].columns.start)
            {
                let free = (0..COLUMNS)
                    .filter(|column| !chosen.iter().any(|&run| runs[run].columns.contains(column)));
                let weight: f64 = free
                    .map(|column| gaps[column])
                    .chain(chosen.map(|run| runs[run].weight))
                    .product();
                total += weight;
                for run in chosen {
                    through[run] += weight;
                }
            }
        }
        let cuts = Cuts::new(&gaps, 3, &runs);
        assert!((cuts.total() / total - 1.0).abs() < 1e-12);
        assert!(
            cuts.posteriors()
                .zip(through)
                .all(|(share, through)| (share - through / total).abs() < 1e-12)
        );
    }
}
