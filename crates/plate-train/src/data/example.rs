//! A place in a photo, and what is known of the plate there.

use std::sync::Arc;

use plate_pipeline::layout::{Form, Layout, Layouts};
use plate_pipeline::{Colour, Quad};

use super::photo::Photo;

/// How well an example's corners are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Corners {
    /// We drew the plate.
    Exact,
    /// A person or the aligner placed them.
    Marked,
    /// They are those of a tight crop.
    Cropped,
}

/// What a plate says.
#[derive(Clone, Debug, PartialEq)]
pub struct Truth {
    /// Its layout.
    pub layout: Arc<Layout>,
    /// A character for each place of the layout.
    pub text: String,
    /// Whether the plate may have another form that allows the same text.
    pub is_form_unsure: bool,
    /// The colour of its ground, if that is known.
    pub colour: Option<Colour>,
    /// Whether it is another country's, in a layout that was made up for it.
    pub is_foreign: bool,
}

impl Truth {
    /// A plate whose layout is known.
    pub fn new(layout: &Arc<Layout>, text: &str) -> Self {
        let colour = if let [paint] = layout.paints[..] { Some(paint.ground) } else { None };
        Self {
            layout: layout.clone(),
            text: text.into(),
            is_form_unsure: false,
            colour,
            is_foreign: false,
        }
    }

    /// This truth with a labelled colour, unless its layout does not come in that.
    pub fn painted(self, colour: Option<Colour>) -> Self {
        Self {
            colour: colour.filter(|&colour| self.layout.comes_in(colour)).or(self.colour),
            ..self
        }
    }

    /// The commonest layout that allows a labelled text.
    ///
    /// Labels do not say how many rows a plate has. A long quad has one, but a short one may hold
    /// two rows, or one row that is seen from the side.
    pub fn of_label(layouts: &Layouts, text: &str, quad: &Quad) -> Option<Self> {
        const SHORTEST_SURE_ROW: f32 = 2.4;
        let layout = layouts.find(text)?;
        let has_rival = layouts.allowing(text).any(|other| other.grid.form != layout.grid.form);
        let is_long = quad.width() > SHORTEST_SURE_ROW * quad.height();
        let is_sure = !has_rival || is_long && layout.grid.form == Form::ONE_ROW;
        Some(Self { is_form_unsure: !is_sure, ..Self::new(layout, text) })
    }

    /// This truth in the form that an aligner saw, if its own is unsure and that one allows the text.
    pub fn settled(&self, layouts: &Layouts, form: Form) -> Self {
        let seen = layouts.find_in_form(form, &self.text).filter(|_| self.is_form_unsure);
        Self { layout: seen.unwrap_or(&self.layout).clone(), is_form_unsure: false, ..self.clone() }
    }
}

/// A place in a photo to learn from.
#[derive(Clone, Debug)]
pub struct Example {
    /// The photo.
    pub photo: Photo,
    /// The place.
    pub quad: Quad,
    /// How well the place is known.
    pub corners: Corners,
    /// The plate there, if there is one.
    pub truth: Option<Truth>,
    /// Other plates that are known to be in the photo.
    pub neighbours: Vec<Quad>,
}

impl Example {
    /// A place with no other plate known to be near.
    pub fn new(photo: Photo, quad: Quad, corners: Corners, truth: Option<Truth>) -> Self {
        Self { photo, quad, corners, truth, neighbours: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use plate_pipeline::Kind;

    use super::*;

    #[test]
    fn a_short_plate_takes_the_form_that_the_aligner_sees() {
        let layouts = Layouts::builtin();
        let kind = |text, height, seen| {
            let quad = Quad::rectangle([0.0; 2], [440.0, height]);
            Truth::of_label(layouts, text, &quad).unwrap().settled(layouts, seen).layout.kind
        };
        assert_eq!(kind("豫C63094", 220.0, Form::TWO_ROW), Kind::TwoRow);
        assert_eq!(kind("豫C63094", 220.0, Form::ONE_ROW), Kind::Ordinary);
        assert_eq!(kind("豫C63094", 140.0, Form::TWO_ROW), Kind::Ordinary);
        assert_eq!(kind("冀J5182挂", 140.0, Form::ONE_ROW), Kind::Trailer);
    }
}
