//! A track's confidence, calibrated on tracks as a photo's is on photos.
//!
//! The reader's confidence is right on average over photos, most of whose plates are large. The
//! small and compressed plates of video mislead it more often, and many frames less often than one.

use crate::{Calibration, Plate};

/// The weights of [`Evidence::features`], then the bias, of a logistic regression.
/// `cargo xtask bench video -- calibrate` fits them on videos made of the training photos.
const WEIGHTS: [f32; 4] = include!("calibration.in");

/// From this [`resolution`] on, more pixels make a reading no safer.
pub(super) const AMPLE_RESOLUTION: f32 = 100.0;
/// From this many on, more frames make a reading no safer.
const AMPLE_FRAMES: usize = 8;

/// What speaks for a track's text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evidence {
    /// The chance that the votes and the fused view give it.
    pub probability: f32,
    /// The plate's greatest width in pixels, scaled to what an ordinary plate with characters of that size has.
    pub resolution: f32,
    /// How many frames showed the whole plate.
    pub frames: usize,
}

impl Evidence {
    /// The inputs of the calibration. The last two are 0 for a large plate in many frames.
    pub fn features(&self) -> [f32; 3] {
        [
            Calibration::log_odds(self.probability),
            (self.resolution / AMPLE_RESOLUTION).clamp(0.1, 1.0).ln(),
            (self.frames.clamp(1, AMPLE_FRAMES) as f32 / AMPLE_FRAMES as f32).ln(),
        ]
    }

    /// How often a text with this evidence is right.
    pub fn confidence(&self) -> f32 {
        let [_, size, frames] = self.features();
        let [slope, per_size, per_frames, bias] = WEIGHTS;
        let offset = per_size * size + per_frames * frames + bias;
        Calibration { slope, offset }.confidence(self.probability)
    }

    /// That of a single frame.
    pub(super) fn of_frame(plate: &Plate) -> Self {
        Self { probability: plate.confidence, resolution: resolution(plate), frames: 1 }
    }
}

/// The width in pixels of an ordinary plate whose characters are as large as this one's.
pub(super) fn resolution(plate: &Plate) -> f32 {
    const CHARACTERS_IN_AN_ORDINARY_WIDTH: f32 = 440.0 / 45.0;
    let grid = &plate.layout.grid;
    let character = grid.cells.last().map_or(0.0, |cell| cell.size[0] / grid.size[0]);
    plate.corners.width() * character * CHARACTERS_IN_AN_ORDINARY_WIDTH
}

/// The weight of a frame for its resolution. It rises steeply, so that a few near frames outweigh
/// a long approach.
pub(super) fn detail(resolution: f32) -> f32 {
    (resolution / AMPLE_RESOLUTION).clamp(0.1, 1.5).powi(4)
}
