//! A frame's U and V planes at a reduced size, whatever its format.

use fearless_simd::dispatch;

use super::{Frame, Grey, Pixels, Plane};

impl Frame<'_> {
    /// U and V at one pixel in each square of `2^level`, written to `scratch`.
    /// `None` if the frame is grey, or smaller than one square.
    pub fn chroma<'b>(&self, level: usize, scratch: &'b mut [Vec<u8>; 2]) -> Option<[Grey<'b>; 2]> {
        let step = 1usize.checked_shl(level.try_into().ok()?)?;
        let [width, height] = [self.width / step, self.height / step];
        if self.is_grey() || width == 0 || height == 0 {
            return None;
        }
        scratch.iter_mut().for_each(|plane| plane.resize(width * height, 0));
        let [us, vs] = scratch;
        let rows = us.chunks_exact_mut(width).zip(vs.chunks_exact_mut(width));
        dispatch!(bp_core::simd::level(), _ => for (row, (us, vs)) in rows.enumerate() {
            let y = row * step + step / 2;
            match self.pixels {
                Pixels::Grey(_) => {}
                Pixels::Rgb(plane) => convert::<0, 2>(plane.at(0, y), plane.step * step, us, vs),
                Pixels::Bgr(plane) => convert::<2, 0>(plane.at(0, y), plane.step * step, us, vs),
                Pixels::Yuv { u, v, block, .. } => {
                    pick(u, y / block.1, step, block.0, us);
                    pick(v, y / block.1, step, block.0, vs);
                }
            }
        });
        let [us, vs] = [&*us, &*vs].map(|plane| Grey::new(plane, width, height, width));
        Some([us?, vs?])
    }
}

/// Copies the sample under every `step`th pixel, from a plane with one sample for `block` pixels.
#[inline(always)]
fn pick(plane: Plane, row: usize, step: usize, block: usize, out: &mut [u8]) {
    let samples = plane.at(0, row);
    // A constant stride lets the compiler use vector shuffles.
    let done = match step.is_multiple_of(block).then_some(plane.step * step / block) {
        Some(1) => pick_every::<1>(samples, out),
        Some(2) => pick_every::<2>(samples, out),
        Some(4) => pick_every::<4>(samples, out),
        _ => 0,
    };
    for (x, value) in out.iter_mut().enumerate().skip(done) {
        *value = samples[x * step / block * plane.step];
    }
}

/// Returns how many values it wrote. The last row of a buffer may end before its last whole stride.
#[inline(always)]
fn pick_every<const STRIDE: usize>(samples: &[u8], out: &mut [u8]) -> usize {
    let groups = samples.as_chunks::<STRIDE>().0;
    for (value, group) in out.iter_mut().zip(groups) {
        *value = group[0];
    }
    groups.len()
}

/// Full-range BT.601 for pixels that start `stride` bytes apart.
#[inline(always)]
fn convert<const RED: usize, const BLUE: usize>(
    pixels: &[u8],
    stride: usize,
    us: &mut [u8],
    vs: &mut [u8],
) {
    for ((u, v), pixel) in us.iter_mut().zip(vs).zip(pixels.chunks(stride)) {
        let [red, green, blue] = [RED, 1, BLUE].map(|channel| i32::from(pixel[channel]));
        *u = ((127 * blue - 43 * red - 84 * green + 32_896) >> 8) as u8;
        *v = ((127 * red - 106 * green - 21 * blue + 32_896) >> 8) as u8;
    }
}
