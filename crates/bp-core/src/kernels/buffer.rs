//! Aligned float storage with slack at its end.

use std::ops::{Deref, DerefMut};

use aligned_vec::{AVec, ConstAlign};

/// Floats in the widest vector of any CPU.
pub(crate) const LANES: usize = 16;

/// `count` rounded up to whole vectors.
pub(crate) const fn whole_vectors(count: usize) -> usize {
    count.next_multiple_of(LANES)
}

/// Floats that start on a cache line and are followed by [`LANES`] floats of slack. Kernels may read
/// and write whole vectors into the slack, so they need no scalar loop for the last few values.
#[derive(Clone, Debug)]
pub(crate) struct Buffer {
    store: AVec<f32, ConstAlign<64>>,
    len: usize,
}

impl Buffer {
    pub fn zeros(len: usize) -> Self {
        Self { store: AVec::from_iter(64, std::iter::repeat_n(0.0, len + LANES)), len }
    }

    /// Sets the length. The values are then unspecified, and no memory is given back.
    #[inline]
    pub fn resize(&mut self, len: usize) {
        if self.store.len() < len + LANES {
            self.grow(len);
        }
        self.len = len;
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        *self = Self::zeros(len);
    }

    /// Becomes a copy of `values`.
    #[inline]
    pub fn set(&mut self, values: &[f32]) {
        self.resize(values.len());
        self.copy_from_slice(values);
    }

    #[inline]
    pub fn with_slack(&self) -> &[f32] {
        &self.store[..self.len + LANES]
    }

    #[inline]
    pub fn with_slack_mut(&mut self) -> &mut [f32] {
        &mut self.store[..self.len + LANES]
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self::zeros(0)
    }
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.store[..self.len]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.store[..self.len]
    }
}
