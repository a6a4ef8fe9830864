//! The sizes and units of each net's inputs and outputs.

use bp_core::{Quantised, Shape};

use crate::ModelError;

/// Every net's input lies within this distance of 0.
pub const INPUT_RANGE: f32 = 4.0;
/// The width and height of the aligner's view.
pub const SURROUND: [usize; 2] = [96, 48];
/// The width and height of a rectified plate.
pub const STRIP: [usize; 2] = [160, 48];

/// No layer holds more values than this many times its net's input, so memory follows the picture's size.
const MAX_GROWTH: usize = 16;

/// Checks that the net called `name` fits its stage.
pub(crate) fn expect(
    name: &'static str,
    net: &Quantised,
    input: Shape,
    output: Shape,
) -> Result<(), ModelError> {
    let fits = net.input() == input && net.output() == output;
    if fits && net.widest() <= MAX_GROWTH * input.size() {
        Ok(())
    } else {
        Err(ModelError::Net(name))
    }
}

/// The finder: a picture in, and a score and four corners for each cell out.
pub mod finder {
    use crate::Point;

    /// The side of the patches that the net is trained on. It runs on any size.
    pub const PATCH: usize = 96;
    /// Pixels along the side of one cell of the net's output.
    pub const CELL: usize = 8;
    /// Outputs a cell: a score, then four corners as offsets from the cell's centre.
    pub const OUTPUTS: usize = 9;
    /// Pixels in one unit of a corner's offset.
    pub const OFFSET_UNIT: f32 = 16.0;
    /// The net's input has one place for each 2 x 2 block of pixels, with this many channels: the
    /// four tones in reading order, then U and V. The nets of version 1 files take tones alone.
    pub const CHANNELS: usize = 6;
    /// The reader looks at every place with this score, and at a few poorer ones while it has read nothing.
    pub const GOOD_SCORE: f32 = 0.5;
    /// The tone that the net sees beyond a picture's edge.
    pub const EDGE_TONE: f32 = 128.0;

    /// A pixel as the net's input in training. Once quantised, the net takes the byte as it is.
    #[inline]
    pub fn input(tone: f32) -> f32 {
        (tone - EDGE_TONE) * (super::INPUT_RANGE / EDGE_TONE)
    }

    /// The centre of a cell, in pixels.
    pub fn cell_centre(column: usize, row: usize) -> Point {
        [column, row].map(|index| (index * CELL + CELL / 2) as f32)
    }
}

/// The aligner: a candidate in, and corrections to its corners and a score for each form out.
pub mod aligner {
    /// Outputs that move the corners. A score for each form, then one for no plate, follow them.
    pub const CORRECTIONS: usize = 8;
    /// The shares of a candidate's width and height in one unit of correction.
    pub const CORRECTION_UNIT: [f32; 2] = [1.0 / 8.0, 2.5 / 8.0];

    /// All outputs, for a table with this many forms.
    pub fn outputs(forms: usize) -> usize {
        CORRECTIONS + forms + 1
    }
}

/// The colour net: a small colour picture of a plate in, and a score for each colour out.
pub mod colour {
    /// The width and height of its view.
    pub const VIEW: [usize; 2] = [48, 16];
    /// The values in a view: brightness, blueness and redness for each pixel.
    pub const INPUTS: usize = VIEW[0] * VIEW[1] * 3;
    /// The output for a white plate with no red on it, which only other countries issue.
    /// Those before it are for `Colour::GROUNDS`.
    pub const FOREIGN: usize = 6;
    /// All outputs.
    pub const OUTPUTS: usize = FOREIGN + 1;
}

/// The segmenter: a strip in, and for each column a choice of net and that net's character out.
pub mod segmenter {
    use std::ops::Range;

    /// Columns of features in a strip.
    pub const COLUMNS: usize = 40;
    /// The most characters on a plate.
    pub const MAX_PLACES: usize = 8;
    /// The most characters that one routed net tells apart.
    pub const MAX_CLASSES: usize = 48;
    /// The most columns that one character takes.
    pub const LONGEST_RUN: usize = 5;
    /// The cutter's output for a character that cannot be seen. The four before it are the routes.
    pub const HIDDEN: usize = 4;
    /// The cutter's output for a column between characters: the blank of CTC.
    pub const GAP: usize = HIDDEN + 1;
    /// The cutter's outputs a column.
    pub const CUTTER_OUTPUTS: usize = GAP + 1;
    /// Columns of features that a routed net sees.
    pub const CONTEXT: usize = 3;

    /// The columns that a routed net sees for `column`; at the strip's ends, the nearest whole set.
    pub fn context(column: usize) -> Range<usize> {
        let first = column.saturating_sub(CONTEXT / 2).min(COLUMNS - CONTEXT);
        first..first + CONTEXT
    }
}
