use fearless_simd::{dispatch, f32x16, i32x16, prelude::*, u32x16};
use fearless_simd_macros::simd;

use crate::{Grey, Homography, Point, Quad};

/// Sampling moves to a coarser level before its steps grow this long, since longer ones alias.
const LONGEST_STEP: f32 = 1.7;

/// A picture's ever smaller copies, each half the size of the last. Reuse it to reuse its memory.
#[derive(Clone, Debug, Default)]
pub struct Halves {
    pixels: Vec<u8>,
    /// Where each copy starts, its width and its height.
    levels: Vec<[usize; 3]>,
}

impl Halves {
    /// Shrinks `picture`, and returns it with its copies.
    pub fn build<'a>(&'a mut self, picture: Grey<'a>) -> Pyramid<'a> {
        self.levels.clear();
        let mut end = 0;
        let mut width = picture.width() / 2;
        let mut height = picture.height() / 2;
        while width.min(height) >= 2 {
            self.levels.push([end, width, height]);
            (end, width, height) = (end + width * height, width / 2, height / 2);
        }
        if self.pixels.len() < end {
            self.pixels = vec![0; end];
        }
        let mut source = picture;
        let mut rest = &mut self.pixels[..];
        for &[_, width, height] in &self.levels {
            let half;
            (half, rest) = rest.split_at_mut(width * height);
            dispatch!(bp_core::simd::level(), simd => halve(simd, source, half));
            source = Grey::new(half, width, height, width).expect("a level is not empty");
        }
        self.of(picture)
    }

    /// The pyramid that [`Self::build`] last made of this same picture.
    pub fn of<'a>(&'a self, picture: Grey<'a>) -> Pyramid<'a> {
        Pyramid {
            picture,
            halves: self,
            chroma: None,
            frame: [[0.0; 2], [picture.width() as f32, picture.height() as f32]],
        }
    }
}

#[simd]
fn halve<S: Simd>(simd: S, source: Grey, half: &mut [u8]) {
    let lanes = S::u8s::LEN;
    let width = source.width() / 2;
    for (y, row) in half.chunks_exact_mut(width).enumerate() {
        let (upper, lower) = (source.row(2 * y), source.row(2 * y + 1));
        if width < lanes {
            for (x, pixel) in row.iter_mut().enumerate() {
                let sum: u16 = [upper, lower]
                    .iter()
                    .map(|row| u16::from(row[2 * x]) + u16::from(row[2 * x + 1]))
                    .sum();
                *pixel = ((sum + 2) / 4) as u8;
            }
            continue;
        }
        for x in (0..width).step_by(lanes) {
            // The last vector steps back to end with the row.
            let x = x.min(width - lanes);
            let left = block_means(simd, upper, lower, 2 * x);
            left.narrow(block_means(simd, upper, lower, 2 * x + lanes))
                .store_slice(&mut row[x..x + lanes]);
        }
    }
}

#[inline(always)]
fn block_means<S: Simd>(simd: S, upper: &[u8], lower: &[u8], x: usize) -> S::u16s {
    let upper = S::u8s::from_slice(simd, &upper[x..x + S::u8s::LEN]).pairwise_widening_add();
    let lower = S::u8s::from_slice(simd, &lower[x..x + S::u8s::LEN]).pairwise_widening_add();
    (upper + lower + 2) >> 2
}

/// A grey picture at full size, half size, quarter size and so on.
#[derive(Clone, Copy, Debug)]
pub struct Pyramid<'a> {
    picture: Grey<'a>,
    halves: &'a Halves,
    frame: [Point; 2],
    /// The pyramids of U and V, and the level of this one that their largest planes match.
    chroma: Option<(&'a [Pyramid<'a>; 2], usize)>,
}

impl<'a> Pyramid<'a> {
    /// The picture halved `level` times, while that leaves 2 x 2 pixels.
    pub fn level(&self, level: usize) -> Option<Grey<'a>> {
        let Some(index) = level.checked_sub(1) else { return Some(self.picture) };
        let &[start, width, height] = self.halves.levels.get(index)?;
        Grey::new(&self.halves.pixels[start..], width, height, width)
    }

    /// The same picture with its colour: pyramids of [`Frame::chroma`](crate::Frame::chroma) at `level`.
    pub fn with_chroma(self, planes: &'a [Self; 2], level: usize) -> Self {
        Self { chroma: Some((planes, level)), ..self }
    }

    /// U and V at the size of a level, if the pyramid has them.
    pub fn chroma(&self, level: usize) -> Option<[Grey<'a>; 2]> {
        let ([u, v], first) = self.chroma?;
        let level = level.checked_sub(first)?;
        Some([u.level(level)?, v.level(level)?])
    }

    /// The top left and bottom right of what can be seen.
    pub fn frame(&self) -> [Point; 2] {
        self.frame
    }

    /// The same picture with everything outside a rectangle out of sight.
    pub fn cropped(self, [low, high]: [Point; 2]) -> Self {
        let [old_low, old_high] = self.frame;
        let frame = [
            [0, 1].map(|axis| low[axis].max(old_low[axis])),
            [0, 1].map(|axis| high[axis].min(old_high[axis])),
        ];
        Self { frame, ..self }
    }

    /// Stretches `quad` over the first `width` values of each row of `view`, which are `stride` apart.
    ///
    /// Values are from 0 to 255, and NaN where the quad leaves the picture.
    pub fn sample(&self, quad: &Quad, view: &mut [f32], width: usize, stride: usize) {
        let height = view.len().div_ceil(stride.max(1));
        if width == 0 || width > stride || view.len() + stride < height * stride + width {
            return view.fill(f32::NAN);
        }
        let (across, down) = (quad.width() / width as f32, quad.height() / height as f32);
        // A plate seen from the side is finer one way than the other; keep most of that detail.
        let step = (across * down).sqrt().min(across.min(down) * 1.25);
        let level =
            ((step / LONGEST_STEP).log2().ceil().max(0.0) as usize).min(self.halves.levels.len());
        let source = self.level(level).unwrap_or(self.picture);
        let scale = 0.5f32.powi(level as i32);
        let to_source = quad.map(|[x, y]| [x * scale - 0.5, y * scale - 0.5]).homography();
        let frame = self.frame.map(|corner| corner.map(|value| value * scale - 0.5));
        for (y, row) in view.chunks_mut(stride).enumerate() {
            let down = (y as f32 + 0.5) / height as f32;
            dispatch!(bp_core::simd::level(), simd => sample_row(simd, source, &to_source, frame, down, &mut row[..width]));
        }
    }
}

/// Bilinear samples along the line of the unit square at `down`.
#[simd]
fn sample_row<S: Simd>(
    simd: S,
    source: Grey,
    to_source: &Homography,
    [low, high]: [Point; 2],
    down: f32,
    row: &mut [f32],
) {
    if source.width() < 2 || source.height() < 2 {
        return row.fill(f32::NAN);
    }
    let pixels = source.bytes();
    let stride = source.stride();
    let upper_pixels = &pixels[..pixels.len() - stride];
    let lower_pixels = &pixels[stride..];
    let step = 1.0 / row.len() as f32;
    let lanes = f32x16::from_fn(simd, |lane| lane as f32 + 0.5);
    let [to_x, to_y, to_depth] = to_source.0;
    for (index, chunk) in row.chunks_mut(16).enumerate() {
        let across = (lanes + (index * 16) as f32) * step;
        let depth = (across * to_depth[0] + (to_depth[1] * down + to_depth[2])).recip();
        let x = (across * to_x[0] + (to_x[1] * down + to_x[2])) * depth;
        let y = (across * to_y[0] + (to_y[1] * down + to_y[2])) * depth;
        let seen = x.simd_ge(low[0]) & x.simd_le(high[0]) & y.simd_ge(low[1]) & y.simd_le(high[1]);
        let (left, rightward) = split_place(seen.select(x, lanes), source.width());
        let (top, downward) = split_place(seen.select(y, lanes), source.height());
        let starts = top * stride as u32 + left;
        let (mut upper, mut lower) = ([0u32; 16], [0u32; 16]);
        for lane in 0..16 {
            let start = starts[lane] as usize;
            let pair =
                |pixels: &[u8]| pixels[start..start + 2].try_into().map_or(0, u16::from_le_bytes);
            (upper[lane], lower[lane]) = (pair(upper_pixels).into(), pair(lower_pixels).into());
        }
        let upper = blend_pairs(u32x16::from_slice(simd, &upper), rightward);
        let lower = blend_pairs(u32x16::from_slice(simd, &lower), rightward);
        let values = seen.select(upper + (lower - upper) * downward, f32x16::splat(simd, f32::NAN));
        if chunk.len() == 16 {
            values.store_slice(chunk);
        } else {
            chunk.copy_from_slice(&values.as_slice()[..chunk.len()]);
        }
    }
}

/// The first of the two pixels around each place, and the share of the way to the second.
#[inline(always)]
fn split_place<S: Simd>(place: f32x16<S>, length: usize) -> (u32x16<S>, f32x16<S>) {
    let place = place.max(0.0).min((length - 1) as f32);
    let first = place.to_int::<i32x16<S>>().min(length as i32 - 2);
    (first.bitcast(), place - first.to_float::<f32x16<S>>())
}

#[inline(always)]
fn blend_pairs<S: Simd>(pairs: u32x16<S>, share: f32x16<S>) -> f32x16<S> {
    let pairs: i32x16<S> = pairs.bitcast();
    let (first, second) =
        ((pairs & 255).to_float::<f32x16<S>>(), (pairs >> 8).to_float::<f32x16<S>>());
    first + (second - first) * share
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_are_block_means() {
        for (width, height) in [(7, 5), (129, 9), (301, 34)] {
            let pixels: Vec<u8> =
                (0..(width + 3) * height).map(|index| (index * 7919 % 256) as u8).collect();
            let picture = Grey::new(&pixels, width, height, width + 3).unwrap();
            let mut halves = Halves::default();
            let half = halves.build(picture).level(1).unwrap();
            assert_eq!((half.width(), half.height()), (width / 2, height / 2));
            for (y, row) in half.rows().enumerate() {
                for (x, &pixel) in row.iter().enumerate() {
                    let sum: u32 = (0..4)
                        .map(|part| u32::from(picture.row(2 * y + part / 2)[2 * x + part % 2]))
                        .sum();
                    assert_eq!(u32::from(pixel), (sum + 2) / 4);
                }
            }
        }
    }

    #[test]
    fn samples_of_a_ramp_lie_on_it_and_are_nan_outside() {
        let pixels: Vec<u8> =
            (0..128 * 64).map(|index| (index % 128 + 2 * (index / 128)) as u8).collect();
        let mut halves = Halves::default();
        let pyramid = halves.build(Grey::new(&pixels, 128, 64, 128).unwrap());
        let quad = Quad([[-20.0, 10.0], [110.0, 6.0], [100.0, 50.0], [-10.0, 58.0]]);
        for (width, height) in [(150, 50), (37, 11)] {
            let mut view = vec![0.0; width * height];
            pyramid.sample(&quad, &mut view, width, width);
            for (index, value) in view.into_iter().enumerate() {
                let unit = [
                    ((index % width) as f32 + 0.5) / width as f32,
                    ((index / width) as f32 + 0.5) / height as f32,
                ];
                let [x, y] = quad.homography().apply(unit);
                assert_eq!(value.is_nan(), x < 0.0);
                assert!(
                    x < 2.0 || (value - (x - 0.5 + 2.0 * (y - 0.5))).abs() < 1.1,
                    "{value} at {x}, {y}"
                );
            }
        }
    }
}
