//! Stage 2: move a candidate's corners onto the plate's, or find that it is no plate.

use bp_core::{Quantised, QuantisedPass, Shape};

use crate::internals::shapes::aligner::{CORRECTION_UNIT, CORRECTIONS, outputs};
use crate::internals::shapes::{self, SURROUND};
use crate::internals::view;
use crate::layout::{Form, Layouts};
use crate::{ModelError, Pyramid, Quad};

const MAX_PASSES: usize = 3;
/// A candidate is dropped between passes when it is less likely than this to be a plate.
const MIN_PLATE_BETWEEN_PASSES: f32 = 0.05;
/// The same after the last pass.
const MIN_PLATE: f32 = 0.4;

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
#[derive(Clone, Debug)]
pub struct Aligner(Quantised);

/// The aligner's reusable memory.
#[derive(Debug, Default)]
pub struct Scratch(QuantisedPass);

impl Aligner {
    /// The stage that runs a net that was trained for the forms of `layouts`.
    pub fn new(net: Quantised, layouts: &Layouts) -> Result<Self, ModelError> {
        let input = Shape::new(SURROUND[1], SURROUND[0], 1);
        shapes::expect("aligner", &net, input, outputs(layouts.forms().len()).into())?;
        Ok(Self(net))
    }

    /// Its net.
    pub fn net(&self) -> &Quantised {
        &self.0
    }

    /// Corrects `quad` once.
    pub fn correct(&self, pyramid: &Pyramid, quad: &Quad, scratch: &mut Scratch) -> Alignment {
        let mut view = [0.0; SURROUND[0] * SURROUND[1]];
        view::surround(pyramid, quad, &mut view);
        view::standardise(&mut view);
        let mut outputs =
            self.0.forward(&view, &mut scratch.0).expect("the shapes were checked").to_vec();
        let (corrections, scores) = outputs.split_at_mut(CORRECTIONS);
        bp_core::softmax(scores);
        let moved = Quad(std::array::from_fn(|corner| {
            [0, 1].map(|axis| {
                Quad::UNIT.0[corner][axis] + corrections[2 * corner + axis] * CORRECTION_UNIT[axis]
            })
        }));
        let no_plate = scores.len() - 1;
        let form = (0..no_plate).max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        let quad = quad.part(&moved);
        let plate = if quad.is_convex() { 1.0 - scores[no_plate] } else { 0.0 };
        Alignment { quad, form: Form(form.unwrap_or(0)), plate }
    }

    /// Corrects `quad` until it comes to rest, unless it turns out to be no plate.
    pub fn align(
        &self,
        pyramid: &Pyramid,
        quad: &Quad,
        scratch: &mut Scratch,
    ) -> Option<Alignment> {
        let mut last = self.correct(pyramid, quad, scratch);
        for _ in 1..MAX_PASSES {
            if last.plate < MIN_PLATE_BETWEEN_PASSES {
                return None;
            }
            let next = self.correct(pyramid, &last.quad, scratch);
            let is_at_rest = !has_moved(&last.quad, &next.quad);
            last = next;
            if is_at_rest {
                break;
            }
        }
        (last.plate > MIN_PLATE).then_some(last)
    }
}

/// Whether two quads differ enough that the segmenter might read them differently.
pub(crate) fn has_moved(from: &Quad, to: &Quad) -> bool {
    let mut corners = from.locate(to).0.into_iter().zip(Quad::UNIT.0);
    !corners
        .all(|([x, y], [unit_x, unit_y])| (x - unit_x).abs() < 0.025 && (y - unit_y).abs() < 0.08)
}
