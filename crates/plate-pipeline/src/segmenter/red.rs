//! A plate's red channel.
//!
//! Glare turns a blue plate cyan, which is nearly as bright as its white characters. Cyan has no
//! red in it, so in that channel they still stand out. So does black ink on yellow.

use crate::{Frame, Grey, Halves, Pyramid, Quad};

/// A wider plate is copied with pixels skipped, since the strip has fewer than this anyway.
const MAX_WIDTH: f32 = 400.0;
/// How many times the contrast in red must be that in brightness.
const LEAST_GAIN: f32 = 1.15;

/// The red of the pixels around one plate.
pub struct RedChannel {
    pixels: Vec<u8>,
    width: usize,
    halves: Halves,
    /// The plate's corners among those pixels.
    pub plate: Quad,
}

impl RedChannel {
    /// `None` unless the plate has clearly more contrast in red than in brightness. In a dim plate it
    /// has not, and one channel alone is the noisier.
    pub fn around(frame: &Frame, plate: &Quad) -> Option<Self> {
        let [low, high] = plate.grown([0.1, 0.15]).bounds();
        let [left, top] = low.map(|value| value as usize);
        let right = frame.width().min(high[0] as usize);
        let bottom = frame.height().min(high[1] as usize);
        if frame.is_grey() || left >= right || top >= bottom {
            return None;
        }
        let step = ((right - left).max(bottom - top) as f32 / MAX_WIDTH).ceil() as usize;
        let columns = (left..right).step_by(step);
        let row = |y| columns.clone().map(move |x| frame.rgb(x, y));
        let colours = Vec::from_iter((top..bottom).step_by(step).flat_map(row));
        let pixels = Vec::from_iter(colours.iter().map(|&[red, ..]| red));
        let brightness = colours.iter().map(|&[red, green, blue]| {
            0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue)
        });
        if variance(pixels.iter().map(|&red| red.into()))
            < LEAST_GAIN.powi(2) * variance(brightness)
        {
            return None;
        }
        let place = |value: f32, start: usize| (value - start as f32 - 0.5) / step as f32 + 0.5;
        let plate = plate.map(|[x, y]| [place(x, left), place(y, top)]);
        let mut halves = Halves::default();
        halves.build(plane(&pixels, columns.len()));
        Some(Self { width: columns.len(), pixels, halves, plate })
    }

    pub fn pyramid(&self) -> Pyramid<'_> {
        self.halves.of(plane(&self.pixels, self.width))
    }
}

fn variance(tones: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = tones.len() as f32;
    let (sum, squares) =
        tones.fold((0.0, 0.0), |(sum, squares), tone| (sum + tone, squares + tone * tone));
    squares / count - (sum / count).powi(2)
}

fn plane(pixels: &[u8], width: usize) -> Grey<'_> {
    Grey::new(pixels, width, pixels.len() / width, width).expect("there are whole rows of pixels")
}
