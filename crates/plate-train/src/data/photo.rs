//! Photos in memory, at every scale, and views of them in one channel.

use std::sync::Arc;

use image::GrayImage;
use plate_pipeline::{Frame, Grey, Halves, Pyramid, Quad};

use crate::canvas::Canvas;

/// A picture's brightness, and its U and V at half the size unless it is grey. Clones share the pixels.
#[derive(Clone, Debug)]
pub struct Photo {
    luma: Arc<Plane>,
    chroma: Option<Arc<[Plane; 2]>>,
}

#[derive(Debug)]
struct Plane {
    picture: GrayImage,
    halves: Halves,
}

impl From<GrayImage> for Plane {
    fn from(picture: GrayImage) -> Self {
        let mut halves = Halves::default();
        halves.build(borrow(&picture));
        Self { picture, halves }
    }
}

impl Plane {
    fn pyramid(&self) -> Pyramid<'_> {
        self.halves.of(borrow(&self.picture))
    }
}

fn borrow(picture: &GrayImage) -> Grey<'_> {
    let [width, height] = [picture.width(), picture.height()].map(|side| side as usize);
    let stand_in = || Grey::new(&[0], 1, 1, 1).expect("one pixel is a plane");
    Grey::new(picture, width, height, width).unwrap_or_else(stand_in)
}

/// A copy of a borrowed plane.
pub(crate) fn to_image(plane: Grey) -> GrayImage {
    let pixels = plane.rows().collect::<Vec<_>>().concat();
    GrayImage::from_vec(plane.width() as u32, plane.height() as u32, pixels)
        .expect("a byte a pixel")
}

/// A plane of U or V from a canvas of [`Photo::sample_chroma`].
pub(crate) fn chroma_image(mut canvas: Canvas) -> GrayImage {
    canvas.map(|value| value + 128.0);
    canvas.to_image()
}

impl From<GrayImage> for Photo {
    fn from(picture: GrayImage) -> Self {
        Self::new(picture, None)
    }
}

impl From<&Frame<'_>> for Photo {
    fn from(frame: &Frame) -> Self {
        let chroma = frame.chroma(1, &mut Default::default()).map(|planes| planes.map(to_image));
        Self::new(to_image(frame.luma(&mut Vec::new())), chroma)
    }
}

/// The shares of red, green and blue that one channel sees. They add up to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light(pub [f32; 3]);

impl Light {
    /// Brightness.
    pub const GREY: Self = Self([0.299, 0.587, 0.114]);
    /// The channels of a colour picture.
    pub const CHANNELS: [Self; 3] =
        [Self([1.0, 0.0, 0.0]), Self([0.0, 1.0, 0.0]), Self([0.0, 0.0, 1.0])];
}

impl Photo {
    /// A photo of these planes. U and V have half the width and height, rounded down.
    pub fn new(luma: GrayImage, chroma: Option<[GrayImage; 2]>) -> Self {
        Self {
            luma: Arc::new(luma.into()),
            chroma: chroma.map(|planes| Arc::new(planes.map(Plane::from))),
        }
    }

    /// The same colours with another brightness, of the same size.
    pub fn with_luma(&self, luma: GrayImage) -> Self {
        Self { luma: Arc::new(luma.into()), chroma: self.chroma.clone() }
    }

    /// The brightness.
    pub fn image(&self) -> &GrayImage {
        &self.luma.picture
    }

    /// The brightness at every scale.
    pub fn pyramid(&self) -> Pyramid<'_> {
        self.luma.pyramid()
    }

    /// U and V at every scale, from half size down.
    pub fn chroma(&self) -> Option<[Pyramid<'_>; 2]> {
        self.chroma.as_deref().map(|planes| planes.each_ref().map(Plane::pyramid))
    }

    /// The photo as a reader takes it. An odd last row or column has no colour, and is left out.
    pub fn frame(&self) -> Frame<'_> {
        let luma = borrow(self.image());
        let in_colour = self.chroma.as_deref().and_then(|[u, v]| {
            let planes = [luma, borrow(&u.picture), borrow(&v.picture)];
            let half = (planes[1].width(), planes[1].height());
            Frame::planar(
                (2 * half.0, 2 * half.1),
                half,
                planes.map(|plane| (plane.bytes(), plane.stride())),
            )
            .ok()
        });
        in_colour.unwrap_or(luma.into())
    }

    /// The picture's own corners.
    pub fn whole(&self) -> Quad {
        let [low, high] = self.pyramid().frame();
        Quad::rectangle(low, high)
    }

    /// Stretches `quad` of U and of V over new canvases, with 0 for no colour and outside the picture.
    pub fn sample_chroma(&self, quad: &Quad, size: [usize; 2]) -> [Canvas; 2] {
        let halved = quad.map(|corner| corner.map(|value| value / 2.0));
        let Some(planes) = self.chroma() else { return [(); 2].map(|()| Canvas::new(size, 0.0)) };
        planes.map(|plane| {
            let mut canvas = sample(&plane, &halved, size);
            canvas.map(|value| if value.is_nan() { 0.0 } else { value - 128.0 });
            canvas
        })
    }

    /// As [`sample`], once for each of `lights`.
    pub fn sample_in(&self, lights: &[Light], quad: &Quad, size: [usize; 2]) -> Vec<Canvas> {
        let luma = sample(&self.pyramid(), quad, size);
        if lights == [Light::GREY] {
            return vec![luma];
        }
        let [u, v] = self.sample_chroma(quad, size);
        let channel = |&Light([red, green, blue]): &Light| {
            let mut canvas = luma.clone();
            canvas.combine(&u, |tone, u| tone + u * (1.772 * blue - 0.344 * green));
            canvas.combine(&v, |tone, v| tone + v * (1.402 * red - 0.714 * green));
            canvas
        };
        lights.iter().map(channel).collect()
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
