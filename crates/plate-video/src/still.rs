//! Telling a still scene, which need not be read again, from one that has changed.

use plate_pipeline::{Frame, Halves};

/// Frames are compared at this level of their pyramid, where a pixel is the mean of 8 x 8. That
/// averages a sensor's noise away, and still shows one character of a small plate.
const LEVEL: usize = 3;
/// The grey levels by which such a mean must change.
const LEAST_CHANGE: u8 = 8;
/// The frames that are read after the last change, since a vote gains from more than one.
const SETTLING_FRAMES: usize = 10;
/// The seconds after which a frame is read anyway, in case a change was too faint to notice.
const LONGEST_REST: f64 = 1.0;

/// Remembers what the last frame that was read looked like.
#[derive(Default)]
pub struct Stillness {
    halves: Halves,
    reference: Vec<u8>,
    reference_time: f64,
    unchanged_frames: usize,
}

impl Stillness {
    /// Whether the frame would give the same readings as the last for which the answer was no.
    pub fn is_still(&mut self, time: f64, frame: &Frame) -> bool {
        let mut no_scratch = Vec::new();
        let pyramid = self.halves.build(frame.luma(&mut no_scratch));
        let Some(level) = pyramid.level(LEVEL) else { return false };
        let means = level.bytes();
        let change = means.iter().zip(&self.reference).map(|(a, b)| a.abs_diff(*b)).max();
        let has_changed = means.len() != self.reference.len() || change >= Some(LEAST_CHANGE);
        self.unchanged_frames =
            if has_changed { 0 } else { self.unchanged_frames.saturating_add(1) };
        let is_still = self.unchanged_frames >= SETTLING_FRAMES
            && (time - self.reference_time).abs() < LONGEST_REST;
        if !is_still {
            means.clone_into(&mut self.reference);
            self.reference_time = time;
        }
        is_still
    }

    /// Has the next frame read, because the last one that should have been was dropped.
    pub fn forget(&mut self) {
        self.reference.clear();
    }
}

#[cfg(test)]
mod tests {
    use plate_pipeline::PixelFormat;

    use super::*;

    /// The numbers of the frames that are read, of 40 at ten a second. Each has fresh noise.
    fn frames_read(paint: impl Fn(usize, &mut [u8])) -> Vec<usize> {
        let mut stillness = Stillness::default();
        let is_read = |&number: &usize| {
            let noise = |index: usize| ((index + number) * 7919 % 31) as u8;
            let mut pixels: Vec<u8> = (0..64 * 64).map(|index| 100 + noise(index)).collect();
            paint(number, &mut pixels);
            let frame = Frame::new(PixelFormat::Grey, 64, 64, &pixels).unwrap();
            !stillness.is_still(number as f64 * 0.101, &frame)
        };
        (0..40).filter(is_read).collect()
    }

    #[test]
    fn noise_is_no_change() {
        assert_eq!(frames_read(|_, _| ())[9..], [9, 19, 29, 39]);
    }

    #[test]
    fn one_stroke_is_a_change() {
        let stroke = |number, pixels: &mut [u8]| {
            if number >= 25 {
                (8..16).for_each(|row| pixels[64 * row + 20] = 220);
            }
        };
        assert_eq!(frames_read(stroke)[10..13], [19, 25, 26]);
    }
}
