//! Runs a reader's stages one by one, to see what each made of a picture.

use image::{GrayImage, imageops};
use plate_pipeline::finder::{self, Finder};
use plate_pipeline::internals::shapes::STRIP;
use plate_pipeline::internals::shapes::finder::{CELL, GOOD_SCORE, cell_centre};
use plate_pipeline::internals::view;
use plate_pipeline::{
    Frame, Plate, Pyramid, PyramidBuffers, Reader, Readings, Recogniser, classic,
};

use crate::explain::{Explanation, SeenPlate};

/// The width of the strip that is shown around each character's centre.
const CUT_WIDTH: u32 = 20;

impl Explanation {
    /// What the stages of `reader` saw on the way to `readings`. If the reader turns frames, give
    /// this the turned one.
    pub fn of(reader: &Reader, frame: &Frame, readings: &Readings) -> Self {
        let finder = &reader.model().finder;
        let size = [frame.width() as f32, frame.height() as f32];
        let first = Finder::first_level_for(size, reader.options().min_width);
        PyramidBuffers::default().with(frame, first, |pyramid| {
            let candidates = finder.find(pyramid, first.., GOOD_SCORE, &mut Default::default());
            let plates = readings.plates.iter().chain(&readings.refused);
            Self {
                heat: heat(finder, pyramid, first, frame),
                candidates: candidates.iter().map(|candidate| candidate.quad).collect(),
                plates: plates.map(|plate| seen(reader, pyramid, plate)).collect(),
            }
        })
    }
}

/// The finder's scores over all the levels that it searches, each as a spot at its cell's centre.
fn heat(finder: &Finder, pyramid: &Pyramid, first: usize, frame: &Frame) -> GrayImage {
    let mut scratch = finder::Scratch::default();
    let [width, height] = [frame.width(), frame.height()].map(|side| (side >> first).max(1));
    let mut heat = GrayImage::new(width as u32, height as u32);
    let levels = (first..).map_while(|level| Finder::level(pyramid, level));
    for (halvings, picture) in levels.enumerate() {
        let map = finder.heat_map(picture, &mut scratch);
        for (column, row) in
            (0..map.rows).flat_map(|row| (0..map.columns).map(move |column| (column, row)))
        {
            let score = (255.0 * map.score(column, row)) as u8;
            let [left, top] = cell_centre(column, row).map(|at| {
                ((at - map.margin as f32) * (1 << halvings) as f32 - CELL as f32 / 2.0) as u32
            });
            for (x, y) in (0..(CELL * CELL) as u32).map(|at| (at % CELL as u32, at / CELL as u32)) {
                if let Some(pixel) = heat.get_pixel_mut_checked(left + x, top + y) {
                    pixel[0] = pixel[0].max(score);
                }
            }
        }
    }
    heat
}

fn seen(reader: &Reader, pyramid: &Pyramid, plate: &Plate) -> SeenPlate {
    let layouts = reader.model().layouts();
    let form = plate.layout.grid.form;
    let mut tones = [0.0; STRIP[0] * STRIP[1]];
    view::strip(pyramid, &plate.corners, layouts.bands(form), &mut tones);
    let [width, height] = STRIP.map(|side| side as u32);
    let strip =
        GrayImage::from_fn(width, height, |x, y| [tones[(y * width + x) as usize] as u8].into());
    let around = |&centre: &f32| {
        let left = (centre as u32).saturating_sub(CUT_WIDTH / 2).min(width - CUT_WIDTH);
        imageops::crop_imm(&strip, left, 0, CUT_WIDTH, height).to_image()
    };
    let pictures: Vec<_> = match reader.recogniser() {
        Recogniser::Segmenter => plate.centres.iter().map(around).collect(),
        Recogniser::Classic(_) => {
            let pieces = classic::cut(layouts, pyramid, &plate.corners, form);
            pieces.into_iter().flatten().map(binary_picture).collect()
        }
    };
    let cuts = pictures.into_iter().zip(plate.characters.iter().copied()).collect();
    SeenPlate { corners: plate.corners, read: plate.reason.is_none(), strip, cuts }
}

/// A 16x16 character, drawn three times as tall as it is wide so that seven fit under the strip.
fn binary_picture(character: features13::Character) -> GrayImage {
    let side = features13::SIDE as u32;
    let tone = |x, y| if character.is_ink(x as usize, y as usize / 3) { 255 } else { 0 };
    GrayImage::from_fn(side, 3 * side, |x, y| [tone(x, y)].into())
}
