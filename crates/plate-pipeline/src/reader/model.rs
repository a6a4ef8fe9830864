use bp_core::{ModelFile, Quantised, Shape};
use serde::{Deserialize, Serialize};

use crate::Calibration;
use crate::aligner::Aligner;
use crate::finder::Finder;
use crate::segmenter::Segmenter;

/// No layer holds more values than this many times its net's input, so memory follows the picture's size.
const MOST_GROWTH: usize = 16;

/// Every net of the default reader. It is saved and loaded through [`ModelFile`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    /// Proposes places.
    pub finder: Finder,
    /// Finds their corners.
    pub aligner: Aligner,
    /// Cuts and reads the characters.
    pub segmenter: Segmenter,
    /// Turns their probabilities into confidences.
    pub calibration: Calibration,
}

impl Model {
    /// The model that is built into this crate.
    pub fn builtin() -> Self {
        Self::from_bytes(include_bytes!("../../models/default.model"))
            .expect("the built-in model is valid")
    }
}

impl ModelFile for Model {
    const KIND: &'static str = "plate reader";

    fn validate(&self) -> Result<(), String> {
        self.calibration
            .is_valid()
            .then_some(())
            .ok_or_else(|| "its calibration is out of range".into())
    }
}

/// A net does not fit the stage that it was given to.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {0} has the wrong inputs, outputs or layers")]
pub struct ModelError(pub(crate) &'static str);

pub(crate) fn expect_shapes(
    name: &'static str,
    net: &Quantised,
    input: Shape,
    output: Shape,
) -> Result<(), ModelError> {
    let fits = (net.input(), net.output()) == (input, output);
    if fits && net.widest() <= MOST_GROWTH * input.size() { Ok(()) } else { Err(ModelError(name)) }
}
