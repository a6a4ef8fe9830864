//! One sheet that shows what each stage of a reader saw.

use image::imageops::{self, FilterType};
use image::{GrayImage, Rgb, RgbImage};
use plate_pipeline::{Character, Frame, Quad};

use crate::canvas::{self, PAPER, READ, REFUSED};

/// The longest side of the photo on the sheet.
const PHOTO_SIDE: f32 = 800.0;
/// The plates that get a panel. With hundreds, the sheet would be too tall to open.
const MAX_PANELS: usize = 24;
const STRIP_HEIGHT: u32 = 144;
const HEAT: Rgb<u8> = Rgb([255, 30, 30]);
const CANDIDATE: Rgb<u8> = Rgb([255, 255, 0]);
const INK: Rgb<u8> = Rgb([230; 3]);

/// What the stages of a reader saw in one picture.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// How much each part of the picture looks like a plate, at any scale.
    pub heat: GrayImage,
    /// The places that were proposed.
    pub candidates: Vec<Quad>,
    /// The plates read and refused.
    pub plates: Vec<SeenPlate>,
}

/// What the later stages saw of one plate.
#[derive(Clone, Debug)]
pub struct SeenPlate {
    /// Its corners.
    pub corners: Quad,
    /// Whether it was read, and not refused.
    pub read: bool,
    /// The rectified plate.
    pub strip: GrayImage,
    /// Each cut character, with its best guess.
    pub cuts: Vec<(GrayImage, Character)>,
}

impl Explanation {
    /// The heat map over the photo, and beside it each plate's strip, cuts, guesses and confidences.
    pub fn draw(&self, frame: &Frame) -> RgbImage {
        let plates: Vec<_> = self.plates.iter().take(MAX_PANELS).map(SeenPlate::draw).collect();
        let photo = canvas::column(&[caption("HEAT MAP AND CANDIDATES"), self.heat_map(frame)]);
        canvas::row(&[photo, canvas::column(&plates)])
    }

    fn heat_map(&self, frame: &Frame) -> RgbImage {
        let scale = PHOTO_SIDE / frame.width().max(frame.height()) as f32;
        let [width, height] =
            [frame.width(), frame.height()].map(|side| (side as f32 * scale).ceil() as u32);
        let heat = imageops::resize(&self.heat, width, height, FilterType::Triangle);
        let mut photo = RgbImage::from_fn(width, height, |x, y| {
            let [column, row] = [x, y].map(|pixel| ((pixel as f32 + 0.5) / scale) as usize);
            let dimmed = frame.rgb(column, row)[1] / 3 * 2;
            canvas::mix(Rgb([dimmed; 3]), HEAT, heat[(x, y)][0] / 5 * 4)
        });
        let candidates = self.candidates.iter().map(|quad| (quad, 1, CANDIDATE));
        let plates = self.plates.iter().map(|plate| (&plate.corners, 2, plate.colour()));
        for (quad, thickness, colour) in candidates.chain(plates) {
            let quad = quad.map(|corner| corner.map(|value| value * scale));
            canvas::outline(&mut photo, &quad, thickness, colour);
        }
        photo
    }
}

impl SeenPlate {
    fn colour(&self) -> Rgb<u8> {
        if self.read { READ } else { REFUSED }
    }

    fn draw(&self) -> RgbImage {
        let cut = |(picture, guess): &(GrayImage, Character)| {
            canvas::column(&[
                canvas::enlarged(picture, STRIP_HEIGHT),
                canvas::text(&guess.char.to_string(), 48, self.colour(), PAPER),
                caption(&format!("{:.0}", (100.0 * guess.confidence).floor())),
            ])
        };
        canvas::column(&[
            caption(if self.read { "READ" } else { "REFUSED" }),
            canvas::enlarged(&self.strip, STRIP_HEIGHT),
            canvas::row(&self.cuts.iter().map(cut).collect::<Vec<_>>()),
        ])
    }
}

fn caption(text: &str) -> RgbImage {
    canvas::text(text, 18, INK, PAPER)
}
