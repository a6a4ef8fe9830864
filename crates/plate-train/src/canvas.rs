//! A grey picture in floats, with the filters that synthesis and augmentation share.

use image::GrayImage;
use plate_pipeline::Point;

use crate::rng::Rng;

/// Tones, nominally from 0 to 255, row by row.
#[derive(Clone, Debug, PartialEq)]
pub struct Canvas {
    /// Pixels in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// The tones.
    pub pixels: Vec<f32>,
}

impl From<&GrayImage> for Canvas {
    fn from(picture: &GrayImage) -> Self {
        let pixels = picture.iter().map(|&tone| tone.into()).collect();
        Self { width: picture.width() as usize, height: picture.height() as usize, pixels }
    }
}

impl Canvas {
    /// A canvas of one tone. It has at least one pixel.
    pub fn new([width, height]: [usize; 2], tone: f32) -> Self {
        let (width, height) = (width.max(1), height.max(1));
        Self { width, height, pixels: vec![tone; width * height] }
    }

    /// A smooth random field: standard normal values on a coarse grid of `knots`, blended between.
    pub fn field(size: [usize; 2], knots: [usize; 2], rng: &mut Rng) -> Self {
        let mut coarse = Self::new(knots.map(|count| count.max(2)), 0.0);
        coarse.add_noise(1.0, rng);
        let mut field = Self::new(size, 0.0);
        let between = |index: usize, count: usize, knots: usize| {
            let place = (index as f32 + 0.5) / count as f32 * (knots - 1) as f32;
            (place as usize, place - place as usize as f32)
        };
        let columns: Vec<_> =
            (0..field.width).map(|x| between(x, field.width, coarse.width)).collect();
        let mut widened = Vec::with_capacity(coarse.height * field.width);
        for row in coarse.pixels.chunks_exact(coarse.width) {
            widened.extend(
                columns
                    .iter()
                    .map(|&(left, share)| row[left] + (row[left + 1] - row[left]) * share),
            );
        }
        for (y, row) in field.pixels.chunks_exact_mut(field.width).enumerate() {
            let (top, share) = between(y, field.height, coarse.height);
            let (upper, lower) = widened[top * field.width..].split_at(field.width);
            for ((value, upper), lower) in row.iter_mut().zip(upper).zip(lower) {
                *value = upper + (lower - upper) * share;
            }
        }
        field
    }

    /// The width and height.
    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    /// The tones rounded to bytes.
    pub fn to_image(&self) -> GrayImage {
        let bytes = self.pixels.iter().map(|&tone| byte(tone)).collect();
        GrayImage::from_vec(self.width as u32, self.height as u32, bytes).expect("a byte a pixel")
    }

    /// The mean tone.
    pub fn mean(&self) -> f32 {
        bp_core::ndarray::aview1(&self.pixels).sum() / self.pixels.len() as f32
    }

    /// The standard deviation of the tones.
    pub fn deviation(&self) -> f32 {
        let tones = bp_core::ndarray::aview1(&self.pixels);
        (tones.dot(&tones) / tones.len() as f32 - self.mean().powi(2)).max(0.0).sqrt()
    }

    /// Changes each tone.
    pub fn map(&mut self, change: impl Fn(f32) -> f32) {
        self.pixels.iter_mut().for_each(|tone| *tone = change(*tone));
    }

    /// Changes each tone by the value at the same place of `other`.
    pub fn combine(&mut self, other: &Self, change: impl Fn(f32, f32) -> f32) {
        self.pixels
            .iter_mut()
            .zip(&other.pixels)
            .for_each(|(tone, &other)| *tone = change(*tone, other));
    }

    /// Changes each tone by a fresh [`Self::field`].
    pub fn vary(&mut self, knots: [usize; 2], rng: &mut Rng, change: impl Fn(f32, f32) -> f32) {
        self.combine(&Self::field(self.size(), knots, rng), change);
    }

    /// Changes the tones in a rectangle, given each pixel's centre.
    pub fn paint(&mut self, [low, high]: [Point; 2], change: impl Fn(f32, Point) -> f32) {
        let span = |axis: usize, count: usize| {
            (low[axis] + 0.5) as usize..count.min((high[axis] + 0.5) as usize)
        };
        for y in span(1, self.height) {
            for x in span(0, self.width) {
                let tone = &mut self.pixels[y * self.width + x];
                *tone = change(*tone, [x as f32 + 0.5, y as f32 + 0.5]);
            }
        }
    }

    /// Paints a disc with a soft edge.
    pub fn disc(&mut self, [x, y]: Point, radius: f32, tone: f32) {
        let reach = radius + 1.0;
        self.paint([[x - reach, y - reach], [x + reach, y + reach]], |old, at| {
            let cover = radius + 0.5 - ((at[0] - x).powi(2) + (at[1] - y).powi(2)).sqrt();
            old + (tone - old) * cover.clamp(0.0, 1.0)
        });
    }

    /// Paints a band of this thickness along the inside of a rectangle.
    pub fn border(
        &mut self,
        [[left, top], [right, bottom]]: [Point; 2],
        thickness: f32,
        tone: f32,
    ) {
        self.paint([[left, top], [right, top + thickness]], |_, _| tone);
        self.paint([[left, bottom - thickness], [right, bottom]], |_, _| tone);
        self.paint([[left, top], [left + thickness, bottom]], |_, _| tone);
        self.paint([[right - thickness, top], [right, bottom]], |_, _| tone);
    }

    /// The tone at a point, blended from the four pixels around it; 0 outside.
    pub fn at(&self, [x, y]: Point) -> f32 {
        let (x, y) = (x - 0.5, y - 0.5);
        let (left, top) = (x as i32 as usize, y as i32 as usize);
        if x < 0.0 || y < 0.0 || left + 1 >= self.width || top + 1 >= self.height {
            return 0.0;
        }
        let row = |top: usize| {
            let pair = &self.pixels[top * self.width + left..][..2];
            pair[0] + (pair[1] - pair[0]) * (x - left as i32 as f32)
        };
        row(top) + (row(top + 1) - row(top)) * (y - top as i32 as f32)
    }

    /// Adds white noise.
    pub fn add_noise(&mut self, deviation: f32, rng: &mut Rng) {
        for chunk in self.pixels.chunks_mut(1024) {
            let noise = rng.noise(chunk.len());
            chunk.iter_mut().zip(noise).for_each(|(tone, noise)| *tone += noise * deviation);
        }
    }

    /// Replaces each pixel by a weighted sum of those at the given `[across, down]` offsets. Edges repeat.
    pub fn convolve(&mut self, taps: &[([isize; 2], f32)]) {
        let reach = taps.iter().map(|(offset, _)| offset[0].unsigned_abs()).max().unwrap_or(0);
        let stride = self.width + 2 * reach;
        let mut padded = Vec::with_capacity(stride * self.height);
        for row in self.pixels.chunks_exact(self.width) {
            padded.extend(std::iter::repeat_n(row[0], reach));
            padded.extend_from_slice(row);
            padded.extend(std::iter::repeat_n(row[self.width - 1], reach));
        }
        for (y, row) in self.pixels.chunks_exact_mut(self.width).enumerate() {
            row.fill(0.0);
            for &([across, down], weight) in taps {
                let start = y.saturating_add_signed(down).min(self.height - 1) * stride
                    + reach.saturating_add_signed(across);
                row.iter_mut()
                    .zip(&padded[start..])
                    .for_each(|(tone, source)| *tone += source * weight);
            }
        }
    }

    /// A Gaussian blur of this deviation, in pixels.
    pub fn blur(&mut self, deviation: f32) {
        if deviation > 0.3 {
            let taps = gaussian(deviation);
            self.convolve(
                &taps.iter().map(|&(step, weight)| ([step, 0], weight)).collect::<Vec<_>>(),
            );
            self.convolve(
                &taps.iter().map(|&(step, weight)| ([0, step], weight)).collect::<Vec<_>>(),
            );
        }
    }

    /// A Gaussian blur along one direction, as motion makes.
    pub fn smear(&mut self, deviation: f32, angle: f32) {
        if deviation > 0.3 {
            let offset = |step: isize| {
                [angle.cos(), angle.sin()].map(|part| (part * step as f32).round() as isize)
            };
            self.convolve(
                &gaussian(deviation)
                    .into_iter()
                    .map(|(step, weight)| (offset(step), weight))
                    .collect::<Vec<_>>(),
            );
        }
    }

    /// The even blur of a steady motion of `length` pixels.
    pub fn streak(&mut self, length: f32, angle: f32) {
        let steps = length.round().max(1.0);
        let tap = |step: usize| {
            let distance = step as f32 - (steps - 1.0) / 2.0;
            (
                [angle.cos(), angle.sin()].map(|part| (part * distance + 0.49).floor() as isize),
                1.0 / steps,
            )
        };
        self.convolve(&Vec::from_iter((0..steps as usize).map(tap)));
    }

    /// Multiplies the light by `gain`. What the sensor cannot hold is lost, but first a share of it,
    /// `bloom`, spills this many pixels into its neighbours.
    pub fn overexpose(&mut self, gain: f32, bloom: f32, reach: f32) {
        self.map(|tone| tone * gain);
        let mut excess = self.clone();
        excess.map(|tone| (tone - 255.0).max(0.0));
        excess.blur(reach);
        self.combine(&excess, |tone, excess| (tone + bloom * excess).min(255.0));
    }

    /// Turns the picture left to right, top to bottom, or both.
    pub fn flip(&mut self, [across, down]: [bool; 2]) {
        if down {
            self.pixels.reverse();
        }
        if across != down {
            self.pixels.chunks_exact_mut(self.width).for_each(<[f32]>::reverse);
        }
    }

    /// Overshoots edges, as cameras do.
    pub fn sharpen(&mut self, deviation: f32, amount: f32) {
        let mut soft = self.clone();
        soft.blur(deviation);
        self.combine(&soft, |tone, soft| tone + (tone - soft) * amount);
    }
}

/// The nearest byte to a tone.
#[inline]
pub fn byte(tone: f32) -> u8 {
    // Adding 2^23 rounds and leaves the result in the low bits, which vectorises where `as` does not.
    (tone.clamp(0.0, 255.0) + 8_388_608.0).to_bits() as u8
}

fn gaussian(deviation: f32) -> Vec<(isize, f32)> {
    let reach = (deviation * 2.4).ceil() as isize;
    let weight = |step: isize| (-0.5 * (step as f32 / deviation).powi(2)).exp();
    let total: f32 = (-reach..=reach).map(weight).sum();
    (-reach..=reach).map(|step| (step, weight(step) / total)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blurs_keep_the_light_and_its_centre() {
        let mut canvas = Canvas::new([31, 31], 0.0);
        canvas.pixels[15 * 31 + 15] = 961.0;
        canvas.blur(1.5);
        canvas.smear(2.0, 0.7);
        assert!((canvas.mean() - 1.0).abs() < 1e-4);
        assert!((canvas.at([12.5, 13.5]) - canvas.at([18.5, 17.5])).abs() < 1e-3);
        assert!(canvas.at([18.5, 17.5]) > 2.0 * canvas.at([18.5, 13.5]));
    }

    #[test]
    fn bytes_round_and_saturate() {
        assert_eq!([-9.0, 0.4, 0.6, 254.7, 900.0].map(byte), [0, 0, 1, 255, 255]);
    }
}
