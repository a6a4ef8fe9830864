//! Checksums by which a checkpoint knows the data that it was trained on.

use bp_core::Network;

use crate::data::example::Example;
use crate::data::photo::Photo;

/// Checksums of what a run learns from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    /// Of the pixels and the texts, and of the weights that the run began with.
    pub pictures: u32,
    /// Of the rest of the labels: corners, layouts and colours. Version 1 checkpoints lack it.
    pub labels: Option<u32>,
}

impl Fingerprint {
    pub fn of<'a>(examples: impl IntoIterator<Item = &'a Example>) -> Self {
        let mut pictures = crc32fast::Hasher::new();
        let mut labels = crc32fast::Hasher::new();
        for Example { photo, quad, truth, .. } in examples {
            pictures.update(photo.image());
            for value in quad.0.as_flattened() {
                labels.update(&value.to_le_bytes());
            }
            if let Some(truth) = truth {
                pictures.update(truth.text.as_bytes());
                labels.update(truth.layout.kind.name().as_bytes());
                labels.update(truth.colour.map_or("", |colour| colour.name()).as_bytes());
            }
        }
        Self { pictures: pictures.finalize(), labels: Some(labels.finalize()) }
    }

    pub fn with_backgrounds(self, photos: &[Photo]) -> Self {
        self.with(photos.iter().map(|photo| crc32fast::hash(photo.image())))
    }

    pub fn with_weights(self, nets: &[Network]) -> Self {
        self.with(nets.iter().flat_map(Network::parameters).map(|weight| weight.to_bits()))
    }

    fn with(self, words: impl Iterator<Item = u32>) -> Self {
        Self { pictures: words.fold(self.pictures, |sum, word| sum.rotate_left(1) ^ word), ..self }
    }

    /// Whether a checkpoint with this fingerprint may be of the run on `other`. Version 1 summed
    /// pictures that were cut and made grey in another way, so its checksum tells nothing.
    pub fn matches(self, other: Self) -> bool {
        self.labels.is_none() || self == other
    }
}
