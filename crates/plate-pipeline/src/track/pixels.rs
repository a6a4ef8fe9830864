//! A frame's pixels, at the places that readings give: those of the picture once it is turned.

use crate::internals::view::fill_unseen;
use crate::{Frame, Point, Pyramid, Quad, Rotation};

pub struct Pixels<'a> {
    pub frame: &'a Frame<'a>,
    /// Of the frame's brightness.
    pub pyramid: Pyramid<'a>,
    /// How far the reader turns the frame. Only the places are turned here, which costs nothing.
    pub rotation: Rotation,
}

impl Pixels<'_> {
    /// Stretches `quad` over `view`, whose rows have `width` values from 0 to 255.
    pub fn sample(&self, quad: &Quad, view: &mut [f32], width: usize) {
        self.pyramid.sample(&quad.map(|corner| self.in_frame(corner)), view, width, width);
        fill_unseen(view);
    }

    pub fn rgb(&self, point: Point) -> [u8; 3] {
        let [x, y] = self.in_frame(point);
        self.frame.rgb(x as usize, y as usize)
    }

    pub fn contains(&self, quad: &Quad) -> bool {
        let [low, high] = self.pyramid.frame();
        quad.0.iter().all(|&corner| Quad::rectangle(low, high).contains(self.in_frame(corner)))
    }

    fn in_frame(&self, point: Point) -> Point {
        self.rotation.undo(point, [self.frame.width() as f32, self.frame.height() as f32])
    }
}
