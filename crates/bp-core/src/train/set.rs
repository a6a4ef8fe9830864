//! Samples as a net sees them.

use crate::kernels::buffer::LANES;

/// Scaled inputs, coded targets, and weights whose mean is 1.
#[derive(Clone, Debug, Default)]
pub(super) struct Set {
    pub inputs: Vec<f32>,
    /// Ends in a vector of slack.
    pub targets: Vec<f32>,
    pub weights: Vec<f32>,
    /// The numbers of inputs and of targets in a row.
    pub widths: [usize; 2],
}

impl Set {
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows {
            inputs: &self.inputs,
            targets: &self.targets,
            weights: &self.weights,
            widths: self.widths,
        }
    }

    /// Becomes the given rows of `source`.
    pub fn gather(&mut self, source: Rows, order: &[usize]) {
        self.inputs.clear();
        self.targets.clear();
        self.weights.clear();
        for row in order.iter().map(|&row| source.slice(row, 1)) {
            self.inputs.extend_from_slice(row.inputs);
            self.targets.extend_from_slice(&row.targets[..row.widths[1]]);
            self.weights.push(row.weights[0]);
        }
        self.targets.extend([0.0; LANES]);
        self.widths = source.widths;
    }

    /// A hash of the set (FNV-1a over whole values), by which resuming recognises it.
    pub fn fingerprint(&self) -> u64 {
        let values = self.inputs.iter().chain(&self.targets).chain(&self.weights);
        values.fold(0xcbf2_9ce4_8422_2325, |hash, value| {
            (hash ^ u64::from(value.to_bits())).wrapping_mul(0x100_0000_01b3)
        })
    }
}

/// A range of rows of a [`Set`].
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub inputs: &'a [f32],
    /// Extends at least a vector past the last row, so that kernels can load whole vectors.
    pub targets: &'a [f32],
    pub weights: &'a [f32],
    pub widths: [usize; 2],
}

impl Rows<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    #[inline]
    pub fn slice(self, first: usize, most: usize) -> Self {
        let end = self.len().min(first + most);
        let [inputs, targets] = self.widths;
        Self {
            inputs: &self.inputs[first * inputs..end * inputs],
            targets: &self.targets[first * targets..],
            weights: &self.weights[first..end],
            widths: self.widths,
        }
    }

    #[inline]
    pub fn chunks(self, size: usize) -> impl Iterator<Item = Self> {
        (0..self.len()).step_by(size).map(move |first| self.slice(first, size))
    }
}
