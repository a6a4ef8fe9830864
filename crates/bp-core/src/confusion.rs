use ndarray::{Array2, ArrayView2, Axis};

use crate::Error;

/// How often each true class was taken for each class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion {
    counts: Array2<u64>,
}

impl Confusion {
    /// An empty table.
    pub fn new(classes: usize) -> Self {
        Self { counts: Array2::zeros((classes, classes)) }
    }

    /// The table of `(true, found)` pairs.
    pub fn from_pairs(
        classes: usize,
        pairs: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self, Error> {
        let mut table = Self::new(classes);
        pairs.into_iter().try_for_each(|(truth, found)| table.add(truth, found))?;
        Ok(table)
    }

    /// Counts one sample.
    pub fn add(&mut self, truth: usize, found: usize) -> Result<(), Error> {
        let classes = self.counts.nrows();
        let unknown = || Error::Data(format!("class {} is not below {classes}", truth.max(found)));
        *self.counts.get_mut((truth, found)).ok_or_else(unknown)? += 1;
        Ok(())
    }

    /// A row for each true class, and a column for each class found.
    pub fn counts(&self) -> ArrayView2<'_, u64> {
        self.counts.view()
    }

    /// The number of samples.
    pub fn total(&self) -> u64 {
        self.counts.sum()
    }

    /// The share of samples that are right; 0 if there are none.
    pub fn accuracy(&self) -> f64 {
        self.counts.diag().sum() as f64 / self.total().max(1) as f64
    }

    /// Cohen's kappa: 0 for the agreement of chance, and 1 for full agreement.
    pub fn kappa(&self) -> f64 {
        let total = self.total().max(1) as f64;
        let shares = |axis| self.counts.sum_axis(Axis(axis)).mapv(|sum| sum as f64 / total);
        let chance = shares(0).dot(&shares(1));
        if chance < 1.0 { (self.accuracy() - chance) / (1.0 - chance) } else { 1.0 }
    }

    /// The share of a class's samples that were found, if it has any.
    pub fn recall(&self, class: usize) -> Option<f64> {
        self.share_right(class, Axis(0))
    }

    /// The share of the samples taken for a class that belong to it, if any were.
    pub fn precision(&self, class: usize) -> Option<f64> {
        self.share_right(class, Axis(1))
    }

    fn share_right(&self, class: usize, axis: Axis) -> Option<f64> {
        let right = *self.counts.get((class, class))?;
        let all = self.counts.index_axis(axis, class).sum();
        (all > 0).then(|| right as f64 / all as f64)
    }
}
