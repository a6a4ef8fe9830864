//! Grey photos in memory, and what is known of the plates in them.

use std::sync::Arc;

use image::GrayImage;
use plate_pipeline::layout::{Form, Layout, Layouts};
use plate_pipeline::{Grey, Halves, Pyramid, Quad};

use crate::canvas::Canvas;

/// A grey picture with its pyramid. Clones share the pixels.
#[derive(Clone, Debug)]
pub struct Photo(Arc<(GrayImage, Halves)>);

fn plane(picture: &GrayImage) -> Grey<'_> {
    let [width, height] = [picture.width(), picture.height()].map(|side| side as usize);
    let stand_in = || Grey::new(&[0], 1, 1, 1).expect("one pixel is a plane");
    Grey::new(picture, width, height, width).unwrap_or_else(stand_in)
}

impl From<GrayImage> for Photo {
    fn from(picture: GrayImage) -> Self {
        let mut halves = Halves::default();
        halves.build(plane(&picture));
        Self(Arc::new((picture, halves)))
    }
}

impl Photo {
    /// The pixels.
    pub fn image(&self) -> &GrayImage {
        &self.0.0
    }

    /// The picture at every scale.
    pub fn pyramid(&self) -> Pyramid<'_> {
        self.0.1.of(plane(self.image()))
    }

    /// The picture's own corners.
    pub fn whole(&self) -> Quad {
        let [low, high] = self.pyramid().frame();
        Quad::rectangle(low, high)
    }
}

/// The corners of a canvas of this size.
pub fn rectangle(size: [usize; 2]) -> Quad {
    Quad::rectangle([0.0; 2], size.map(|side| side as f32))
}

/// Stretches `quad` over a new canvas, which is NaN where the quad leaves the picture.
pub fn sample(pyramid: &Pyramid, quad: &Quad, size: [usize; 2]) -> Canvas {
    let mut canvas = Canvas::new(size, 0.0);
    pyramid.sample(quad, &mut canvas.pixels, canvas.width, canvas.width);
    canvas
}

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
}

impl Truth {
    /// A plate whose layout is known.
    pub fn new(layout: &Arc<Layout>, text: &str) -> Self {
        Self { layout: layout.clone(), text: text.into(), is_form_unsure: false }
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
