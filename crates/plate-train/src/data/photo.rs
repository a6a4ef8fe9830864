//! Grey photos in memory, and what is known of the plates in them.

use std::sync::Arc;

use image::GrayImage;
use plate_pipeline::layout::Layout;
use plate_pipeline::{Grey, Halves, Pyramid, Quad};

use crate::synth::canvas::Canvas;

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
    pub layout: &'static Layout,
    /// A character for each place of the layout.
    pub text: String,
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
