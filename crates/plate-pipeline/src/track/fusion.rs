//! The running mean of a track's rectified views. Noise and compression differ from frame to frame
//! and cancel in it, while the characters stay. It takes about 60 KB, however many views it has.

use image::RgbImage;

use super::pixels::Pixels;
use super::template::{self, Template};
use crate::{Frame, Grey, Halves, Options, Plate, Quad, Reader, Rotation};

/// The plate's size in a view: twice the template's.
const PLATE: [usize; 2] = [2 * template::WIDTH, 2 * template::HEIGHT];
/// The pixels of a view beside and above the plate.
const MARGIN: [usize; 2] = [24, 16];
const WIDTH: usize = PLATE[0] + 2 * MARGIN[0];
const HEIGHT: usize = PLATE[1] + 2 * MARGIN[1];
/// Colour is kept for blocks of this many pixels each way.
const BLOCK: usize = 4;
/// The mean weighs as no more than this many of the newest view, so that it follows a change of light.
const MEMORY: f32 = 100.0;
/// A view narrower than this share of the widest would add more blur than it takes away noise.
const LEAST_WIDTH: f32 = 0.7;

/// A reader for mean views, which are upright and hold just a plate.
pub fn reader_of_views(reader: &Reader) -> Reader {
    let options = Options {
        min_width: reader.options().min_width.map(|_| PLATE[0] as f32 / 2.0),
        rotate: Some(Rotation::NONE),
        ..Options::default()
    };
    let reader = reader.clone().with_region(None).with_sideways_search(false);
    reader.with_options(options).expect("the options are in range")
}

#[derive(Clone, Debug)]
pub struct Fusion {
    luma: Vec<f32>,
    /// U and V, unless the frames are grey.
    chroma: Option<[Vec<f32>; 2]>,
    /// The sum of the views' weights.
    pub weight: f32,
    /// The plate's greatest width in any of their frames.
    width: f32,
    /// The share of the mean that has come since it was last read.
    pub unread: f32,
}

impl Fusion {
    /// The view of the plate at `quad` in one frame.
    pub fn of(pixels: &Pixels, quad: &Quad, weight: f32) -> Self {
        let area = quad.grown([0, 1].map(|axis| MARGIN[axis] as f32 / PLATE[axis] as f32));
        let mut luma = vec![0.0; WIDTH * HEIGHT];
        pixels.sample(&area, &mut luma, WIDTH);
        let chroma = (!pixels.frame.is_grey()).then(|| sample_chroma(pixels, &area));
        Self { luma, chroma, weight, width: quad.width(), unread: 0.0 }
    }

    /// Takes in the view of a plate that lies exactly over ours at `quad`.
    pub fn add(&mut self, pixels: &Pixels, quad: &Quad, weight: f32) {
        self.width = self.width.max(quad.width());
        if quad.width() < LEAST_WIDTH * self.width {
            return;
        }
        let view = Self::of(pixels, quad, weight);
        self.weight = self.weight.min(MEMORY * weight) + weight;
        let share = weight / self.weight;
        let blend = |ours: &mut [f32], theirs: &[f32]| {
            ours.iter_mut()
                .zip(theirs)
                .for_each(|(ours, theirs)| *ours += share * (theirs - *ours));
        };
        blend(&mut self.luma, &view.luma);
        for (ours, theirs) in self.chroma.iter_mut().flatten().zip(view.chroma.iter().flatten()) {
            blend(ours, theirs);
        }
        self.unread += share * (1.0 - self.unread);
    }

    pub fn template(&self) -> Option<Template> {
        Template::new(std::array::from_fn(|index| {
            let x = MARGIN[0] + 2 * (index % template::WIDTH);
            let y = MARGIN[1] + 2 * (index / template::WIDTH);
            [0, 1, WIDTH, WIDTH + 1].map(|step| self.luma[y * WIDTH + x + step]).iter().sum::<f32>()
                / 4.0
        }))
    }

    /// What the reader makes of the mean, for a plate of this width over height.
    pub fn read(&self, reader: &Reader, aspect_ratio: f32) -> Option<Plate> {
        self.as_frame(aspect_ratio, |frame| {
            let readings = reader.read(frame);
            let centre = [frame.width() as f32 / 2.0, frame.height() as f32 / 2.0];
            let mut plates = readings.plates.into_iter().chain(readings.refused);
            plates.find(|plate| plate.corners.contains(centre))
        })
    }

    pub fn picture(&self, aspect_ratio: f32) -> RgbImage {
        self.as_frame(aspect_ratio, |frame| frame.to_rgb())
    }

    /// Lends the mean as a frame in which the plate has its true shape.
    fn as_frame<R>(&self, aspect_ratio: f32, borrow: impl FnOnce(&Frame) -> R) -> R {
        const FITS: &str = "the planes were made to this size";
        let stretch = PLATE[0] as f32 / PLATE[1] as f32 / aspect_ratio.clamp(1.0, 6.0);
        let half = (WIDTH / 2, (HEIGHT as f32 * stretch / 2.0).round() as usize);
        let size = (WIDTH, 2 * half.1);
        let luma = resize(&self.luma, WIDTH, size);
        let Some(chroma) = &self.chroma else {
            return borrow(&Grey::new(&luma, size.0, size.1, size.0).expect(FITS).into());
        };
        let [u, v] = chroma.each_ref().map(|plane| resize(plane, WIDTH / BLOCK, half));
        borrow(
            &Frame::planar(size, half, [(&luma, size.0), (&u, half.0), (&v, half.0)]).expect(FITS),
        )
    }
}

/// U and V of BT.601 at the centre of each block.
fn sample_chroma(pixels: &Pixels, area: &Quad) -> [Vec<f32>; 2] {
    let to_frame = area.homography();
    let centres =
        |length: usize| (BLOCK / 2..length).step_by(BLOCK).map(move |at| at as f32 / length as f32);
    let points = centres(HEIGHT).flat_map(|v| centres(WIDTH).map(move |u| [u, v]));
    let chroma = points.map(|point| {
        let [red, green, blue] = pixels.rgb(to_frame.apply(point)).map(f32::from);
        let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
        (128.0 + 0.564 * (blue - luma), 128.0 + 0.713 * (red - luma))
    });
    let planes: (Vec<_>, Vec<_>) = chroma.unzip();
    planes.into()
}

/// A plane with rows of `stride` values, as bytes at another size.
fn resize(plane: &[f32], stride: usize, (width, height): (usize, usize)) -> Vec<u8> {
    let to_bytes = |values: &[f32]| Vec::from_iter(values.iter().map(|value| (value + 0.5) as u8));
    let bytes = to_bytes(plane);
    let source =
        Grey::new(&bytes, stride, bytes.len() / stride, stride).expect("the rows are whole");
    let no_halves = Halves::default();
    let pyramid = no_halves.of(source);
    let [low, high] = pyramid.frame();
    let mut resized = vec![0.0; width * height];
    pyramid.sample(&Quad::rectangle(low, high), &mut resized, width, width);
    to_bytes(&resized)
}
