//! Splits rows into a training set and a validation set.
//!
//! Both samplers are stratified, and leave every class at least one row to train on. Which rows they
//! draw must never change: resuming repeats the split from its seed, and needs the same rows again.

use crate::random::rand::Rng;
use crate::random::rand::seq::SliceRandom;
use crate::random::seeded;

/// Row numbers, in rising order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Split {
    /// The rows to train on.
    pub training: Vec<usize>,
    /// The rows that are held out.
    pub validation: Vec<usize>,
}

impl Split {
    /// Draws a `share` of each class at random, and at least one row in all if the share is above 0.
    pub(crate) fn random(
        count: usize,
        class: impl Fn(usize) -> usize,
        share: f32,
        seed: u64,
    ) -> Self {
        let mut rows = Vec::from_iter(0..count);
        if share == 0.0 {
            return Self { training: rows, validation: Vec::new() };
        }
        rows.shuffle(&mut seeded(!seed));
        rows.sort_by_key(|&row| class(row));
        let mut split = Self::default();
        let mut seen = 0;
        for members in rows.chunk_by(|&a, &b| class(a) == class(b)) {
            seen += members.len();
            let due = (f64::from(share) * seen as f64).round().max(1.0) as usize;
            let held = (due - split.validation.len()).min(members.len() - 1);
            split.validation.extend(&members[..held]);
            split.training.extend(&members[held..]);
        }
        split.sorted()
    }

    /// Systematic sampling: sorts the rows by their `(class, value)`, and holds out a `share` of them
    /// at even steps. The validation rows of a regression then cover the target's whole range.
    pub fn systematic(targets: impl Iterator<Item = (usize, f64)>, share: f32, seed: u64) -> Self {
        let mut order = Vec::from_iter(targets.enumerate());
        let mut rng = seeded(seed);
        order.shuffle(&mut rng);
        order.sort_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut split = Self::default();
        let mut due = rng.random::<f64>();
        for class in order.chunk_by(|(_, a), (_, b)| a.0 == b.0) {
            for (place, &(row, _)) in class.iter().enumerate() {
                due += f64::from(share);
                if due >= 1.0 && place > 0 {
                    due -= 1.0;
                    split.validation.push(row);
                } else {
                    split.training.push(row);
                }
            }
        }
        split.sorted()
    }

    fn sorted(mut self) -> Self {
        self.training.sort_unstable();
        self.validation.sort_unstable();
        self
    }
}
