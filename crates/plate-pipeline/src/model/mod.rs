//! All that the default reader has learnt.

mod file;
mod layouts_v1;
mod stored;

use crate::Calibration;
use crate::aligner::Aligner;
use crate::colour::ColourNet;
use crate::finder::Finder;
use crate::layout::Layouts;
use crate::segmenter::Segmenter;

/// Every net of the default reader. It is saved and loaded through [`ModelFile`](crate::ModelFile).
#[derive(Clone, Debug)]
pub struct Model {
    /// Proposes places.
    pub finder: Finder,
    /// Finds their corners.
    pub aligner: Aligner,
    /// Cuts and reads the characters.
    pub segmenter: Segmenter,
    /// Tells the colour.
    pub colour: ColourNet,
    /// Turns their probabilities into confidences.
    pub calibration: Calibration,
}

impl Model {
    /// The layouts that it reads.
    pub fn layouts(&self) -> &Layouts {
        self.segmenter.layouts()
    }
}
