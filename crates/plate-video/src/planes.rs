//! The pixels of one decoded frame.

use std::fmt;
use std::io::Read;

use plate_pipeline::image::imageops::{self, FilterType};
use plate_pipeline::image::{GrayImage, RgbImage};
use plate_pipeline::{Frame, PixelFormat, Quad, Rotation};

use crate::error::Fault;

/// The Y, U and V planes of one 4:2:0 frame.
#[derive(Clone)]
pub struct Planes {
    width: usize,
    height: usize,
    is_full_range: bool,
    bytes: Vec<u8>,
}

impl Planes {
    /// Reads a frame of this size, unless the stream ends first.
    pub(crate) fn read(
        stream: impl Read,
        width: usize,
        height: usize,
        is_full_range: bool,
    ) -> Result<Option<Self>, Fault> {
        if !(1..=Frame::MAX_PIXELS).contains(&width.saturating_mul(height)) {
            return Err(Fault::FrameSize(width, height));
        }
        let length = width * height + 2 * width.div_ceil(2) * height.div_ceil(2);
        let mut bytes = Vec::with_capacity(length);
        stream.take(length as u64).read_to_end(&mut bytes).map_err(Fault::System)?;
        Ok((bytes.len() == length).then_some(Self { width, height, is_full_range, bytes }))
    }

    /// The pixels as they were decoded.
    pub fn frame(&self) -> Frame<'_> {
        Frame::new(PixelFormat::I420, self.width, self.height, &self.bytes)
            .expect("the planes were read to this size")
    }

    /// The picture as a player shows it, turned as the reader turns frames.
    pub fn picture(&self, rotation: Rotation) -> RgbImage {
        self.clone().in_range(true).frame().to_turned_rgb(rotation)
    }

    pub(crate) fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The frame at this size, in the range that players assume.
    pub(crate) fn for_encoding(mut self, [width, height]: [usize; 2]) -> Self {
        if self.size() != [width, height] {
            let resized =
                self.planes().into_iter().zip([1, 2, 2]).flat_map(|((plane, stride), shrink)| {
                    let rows = plane.len() / stride;
                    let plane = GrayImage::from_raw(stride as u32, rows as u32, plane.into())
                        .expect("the rows are whole");
                    let [width, height] = [width, height].map(|side| side.div_ceil(shrink) as u32);
                    imageops::resize(&plane, width, height, FilterType::Triangle).into_raw()
                });
            self = Self { bytes: resized.collect(), width, height, ..self };
        }
        self.in_range(false)
    }

    /// Paints an area grey.
    pub(crate) fn cover(&mut self, area: &Quad) {
        for ((plane, stride), shrink) in self.planes().into_iter().zip([1.0, 2.0, 2.0]) {
            let area = area.map(|corner| corner.map(|at| at / shrink));
            area.pixels([stride, plane.len() / stride])
                .for_each(|[x, y]| plane[y * stride + x] = 128);
        }
    }

    /// In the full range, black is 0 and white is 255. Most video has 16 and 235, which the reader
    /// does not mind, but which looks pale in a picture.
    fn in_range(mut self, is_full: bool) -> Self {
        if std::mem::replace(&mut self.is_full_range, is_full) == is_full {
            return self;
        }
        // For each plane, one level in both ranges, and how many levels the limited range spans.
        let ranges = [([16.0, 0.0], 219.0), ([128.0; 2], 224.0), ([128.0; 2], 224.0)];
        for ((plane, _), ([limited, full], span)) in self.planes().into_iter().zip(ranges) {
            let (from, to, gain) =
                if is_full { (limited, full, 255.0 / span) } else { (full, limited, span / 255.0) };
            let table: [u8; 256] =
                std::array::from_fn(|level| ((level as f32 - from) * gain + to + 0.5) as u8);
            plane.iter_mut().for_each(|level| *level = table[usize::from(*level)]);
        }
        self
    }

    /// Y, U and V, each with the length of its rows.
    fn planes(&mut self) -> [(&mut [u8], usize); 3] {
        let half_width = self.width.div_ceil(2);
        let (luma, chroma) = self.bytes.split_at_mut(self.width * self.height);
        let (u, v) = chroma.split_at_mut(chroma.len() / 2);
        [(luma, self.width), (u, half_width), (v, half_width)]
    }

    /// Removes the combing of an interlaced frame, whose odd rows were taken at another moment.
    ///
    /// Each pixel of an odd row becomes the median of itself and those above and below. That
    /// follows the even rows where things move, and keeps the full detail where they stand.
    /// ffmpeg's own filters would hold every frame back until the next, interlaced or not.
    pub(crate) fn deinterlace(&mut self) {
        for (plane, width) in self.planes() {
            for start in (width..plane.len() - width).step_by(2 * width) {
                let (above, rest) = plane[start - width..].split_at_mut(width);
                let (row, below) = rest.split_at_mut(width);
                for (pixel, (&above, &below)) in row.iter_mut().zip(above.iter().zip(&*below)) {
                    *pixel = (*pixel).max(above.min(below)).min(above.max(below));
                }
            }
        }
    }
}

impl fmt::Debug for Planes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Planes({}x{})", self.width, self.height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_frames_of_a_sane_size_are_given() {
        assert!(Planes::read(&[0; 27][..], 5, 3, true).unwrap().is_some());
        assert!(Planes::read(&[0; 26][..], 5, 3, true).unwrap().is_none());
        assert!(Planes::read(&[0; 27][..], 99_999, 99_999, true).is_err());
    }

    #[test]
    fn pictures_get_the_full_range() {
        for (is_full_range, expected) in [(false, [0, 255]), (true, [16, 235])] {
            let planes = Planes::read(&[16, 235, 128, 128][..], 2, 1, is_full_range);
            let planes = planes.unwrap().unwrap().in_range(true);
            assert_eq!([0, 1].map(|x| planes.frame().rgb(x, 0)[0]), expected);
        }
    }

    #[test]
    fn combing_goes_and_slopes_stay() {
        let luma = [10, 200, 10, 30, 90];
        let bytes = [&luma[..], &[128; 6]].concat();
        let mut planes = Planes::read(&bytes[..], 1, 5, true).unwrap().unwrap();
        planes.deinterlace();
        assert_eq!(planes.bytes[..5], [10, 10, 10, 30, 90]);
    }
}
