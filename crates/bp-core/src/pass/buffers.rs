use fearless_simd::Level;

use super::batch::{Record, Shared};
use crate::kernels::buffer::Buffer;
use crate::network::Stage;

/// Buffers for running a net, which also keep the activations for its backward pass.
///
/// Keep one per thread and reuse it: it stops allocating once it has seen the largest batch.
#[derive(Clone, Debug)]
pub struct Pass {
    pub(super) level: Level,
    pub(super) records: Vec<Record>,
    /// The stages of the net whose training pass the records hold; empty after any other pass.
    pub(super) trained: Vec<Stage>,
    pub(super) deltas: Buffer,
    pub(super) shared: Shared,
}

impl Default for Pass {
    fn default() -> Self {
        Self::at_level(crate::simd::level())
    }
}

impl Pass {
    /// Buffers that run nets on the given vector instructions.
    pub fn at_level(level: Level) -> Self {
        Self {
            level,
            records: Vec::new(),
            trained: Vec::new(),
            deltas: Buffer::default(),
            shared: Shared::default(),
        }
    }

    /// The outputs of the last forward pass, sample after sample.
    pub fn outputs(&self) -> &[f32] {
        self.records.last().map_or(&[], |record| &record.outputs)
    }

    /// Each layer's outputs in the last forward pass.
    pub fn layer_outputs(&self) -> impl Iterator<Item = &[f32]> {
        self.records.iter().map(|record| &*record.outputs)
    }

    /// The last outputs, and a buffer for the gradient at them, each with a vector of slack.
    #[inline]
    pub(crate) fn outputs_and_deltas(&mut self) -> (&[f32], &mut [f32]) {
        let outputs = &self.records.last().expect("a forward pass has run").outputs;
        self.deltas.resize(outputs.len());
        (outputs.with_slack(), self.deltas.with_slack_mut())
    }

    /// Prepares for a new forward pass.
    #[inline]
    pub(super) fn fit(&mut self, layers: usize) {
        self.trained.clear();
        if self.records.len() != layers {
            self.records.resize_with(layers, Record::default);
        }
    }
}
