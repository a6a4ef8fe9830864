//! Stage 2: move a candidate's corners onto the plate's, or find that it is no plate.

use bp_core::{Quantised, QuantisedPass, Shape};
use serde::{Deserialize, Serialize};

use crate::layout::Form;
use crate::reader::model::expect_shapes;
use crate::view::{self, SURROUND};
use crate::{ModelError, Pyramid, Quad};

/// Outputs that move the corners. Scores for each [`Form`], then for no plate, follow them.
pub const CORRECTIONS: usize = 8;
/// All outputs.
pub const OUTPUTS: usize = CORRECTIONS + Form::ALL.len() + 1;
/// The shares of a candidate's width and height in one unit of correction.
pub const CORRECTION_UNIT: [f32; 2] = [1.0 / 8.0, 2.5 / 8.0];

const MOST_PASSES: usize = 3;
/// A candidate is dropped between passes when it is less likely than this to be a plate.
const LEAST_HOPE: f32 = 0.05;
/// The same after the last pass.
const LEAST_PLATE: f32 = 0.4;

/// What the aligner made of a candidate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alignment {
    /// The corrected corners.
    pub quad: Quad,
    /// The likeliest arrangement of characters.
    pub form: Form,
    /// The probability that there is a plate.
    pub plate: f32,
}

/// The net that looks at a candidate and its surroundings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Quantised", into = "Quantised")]
pub struct Aligner(Quantised);

impl TryFrom<Quantised> for Aligner {
    type Error = ModelError;

    fn try_from(net: Quantised) -> Result<Self, ModelError> {
        Self::new(net)
    }
}

impl From<Aligner> for Quantised {
    fn from(aligner: Aligner) -> Self {
        aligner.0
    }
}

/// The aligner's reusable memory.
#[derive(Debug, Default)]
pub struct Scratch(QuantisedPass);

impl Aligner {
    /// The stage that runs a trained net.
    pub fn new(net: Quantised) -> Result<Self, ModelError> {
        expect_shapes("aligner", &net, Shape::new(SURROUND[1], SURROUND[0], 1), OUTPUTS.into())?;
        Ok(Self(net))
    }

    /// Corrects `quad` once.
    pub fn correct(&self, pyramid: &Pyramid, quad: &Quad, scratch: &mut Scratch) -> Alignment {
        let mut view = [0.0; SURROUND[0] * SURROUND[1]];
        view::surround(pyramid, quad, &mut view);
        view::standardise(&mut view);
        let mut outputs = [0.0; OUTPUTS];
        outputs.copy_from_slice(
            self.0.forward(&view, &mut scratch.0).expect("the shapes were checked"),
        );
        let (corrections, scores) = outputs.split_at_mut(CORRECTIONS);
        bp_core::softmax(scores);
        let moved = Quad(std::array::from_fn(|corner| {
            [0, 1].map(|axis| {
                Quad::UNIT.0[corner][axis] + corrections[2 * corner + axis] * CORRECTION_UNIT[axis]
            })
        }));
        let form = Form::ALL
            .into_iter()
            .max_by(|&a, &b| scores[a as usize].total_cmp(&scores[b as usize]));
        let quad = quad.part(&moved);
        let plate = if quad.is_convex() { 1.0 - scores[Form::ALL.len()] } else { 0.0 };
        Alignment { quad, form: form.unwrap_or(Form::OneRow), plate }
    }

    /// Corrects `quad` until it comes to rest, unless it turns out to be no plate.
    pub fn align(
        &self,
        pyramid: &Pyramid,
        quad: &Quad,
        scratch: &mut Scratch,
    ) -> Option<Alignment> {
        let mut last = self.correct(pyramid, quad, scratch);
        for _ in 1..MOST_PASSES {
            if last.plate < LEAST_HOPE {
                return None;
            }
            let next = self.correct(pyramid, &last.quad, scratch);
            if !has_moved(&std::mem::replace(&mut last, next).quad, &next.quad) {
                break;
            }
        }
        (last.plate > LEAST_PLATE).then_some(last)
    }
}

/// Whether two quads differ enough that the segmenter might read them differently.
pub fn has_moved(from: &Quad, to: &Quad) -> bool {
    let mut corners = from.locate(to).0.into_iter().zip(Quad::UNIT.0);
    !corners
        .all(|([x, y], [unit_x, unit_y])| (x - unit_x).abs() < 0.025 && (y - unit_y).abs() < 0.08)
}
