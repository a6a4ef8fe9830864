//! The ways in which a photo is altered.

use std::fmt;

use anyhow::{Context, Result};
use image::imageops::{self, FilterType};
use image::metadata::Orientation;
use image::{DynamicImage, Rgb, RgbImage};
use plate_pipeline::{Frame, Homography, Picture, Plate, Point, Quad, Rotation};

use crate::common::jpeg;

const MUD: Rgb<u8> = Rgb([110, 85, 55]);
/// The share of a plate's width that is put outside the frame.
const CUT: f32 = 0.15;

/// A photo, and the reading of its labelled plate.
pub struct Original {
    pub name: String,
    pub photo: RgbImage,
    pub plate: Plate,
    /// Every text that is read in the photo, since other plates may be in view.
    pub texts: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Alteration<'a> {
    /// Degrees clockwise.
    Tilt(f32),
    /// To 60% of the width, with rows sloping this much.
    Squeeze(f32),
    /// With a margin of this share of the plate's size on each side.
    Crop(f32),
    /// To this many pixels of plate, on this backdrop.
    Shrink(f32, &'a RgbImage),
    /// With a copy of the plate 20 pixels above it.
    Stack,
    /// By this many degrees, with nothing in the file to say so.
    Turn(u32),
    /// By a motion of 7 pixels across.
    Smear,
    /// To 3.2 times the light.
    Expose,
    /// To 3.2 times each stored tone, which is about 13 times the light.
    Brighten,
    Flip,
    Mirror,
    Tile,
    Exif,
    Grey,
    CoverFirst,
    CoverLater,
    CutLeft,
    CutRight,
}

use Alteration::*;

impl<'a> Alteration<'a> {
    pub fn all([full_hd, four_k]: &'a [RgbImage; 2]) -> Vec<Self> {
        let shapes =
            [Tilt(20.0), Tilt(-20.0), Tilt(40.0), Tilt(-40.0), Squeeze(0.3), Squeeze(-0.3)];
        let framings = [Crop(0.0), Crop(0.2), Tile, Stack, Exif, Turn(90), Turn(180), Turn(270)];
        let sizes = [Shrink(70.0, four_k), Shrink(40.0, full_hd), Shrink(32.0, full_hd)];
        let lights = [Grey, Smear, Expose, Brighten];
        [
            &shapes[..],
            &framings,
            &sizes,
            &lights,
            &[CoverFirst, CoverLater, CutLeft, CutRight, Flip, Mirror],
        ]
        .concat()
    }

    /// Whether the whole plate can still be seen.
    pub fn is_legible(self) -> bool {
        !matches!(self, CoverFirst | CoverLater | CutLeft | CutRight | Flip | Mirror)
    }

    /// The `--min-width` to read with.
    pub fn min_width(self) -> Option<f32> {
        if let Shrink(width @ ..40.0, _) = self { Some(width) } else { None }
    }

    /// How many times the plate is in each altered picture.
    pub fn copies(self) -> usize {
        match self {
            Tile => 9,
            Stack => 2,
            _ => 1,
        }
    }

    pub fn apply(self, original: &Original) -> Result<Vec<Picture>> {
        let photo = &original.photo;
        let corners = &original.plate.corners;
        let [width, height] = [photo.width(), photo.height()];
        let [[left, top], [right, bottom]] = corners.bounds();
        let across = |share| corners.homography().apply([share, 0.5])[0];
        let altered = match self {
            Tilt(degrees) => {
                let (sin, cos) = degrees.to_radians().sin_cos();
                warp(photo, [[cos, -sin], [sin, cos]])
            }
            Squeeze(slope) => {
                let squeezed = imageops::resize(photo, width * 3 / 5, height, FilterType::Triangle);
                warp(&squeezed, [[1.0, 0.0], [slope, 1.0]])
            }
            Crop(margin) => {
                let (x, y) = (margin * (right - left), margin * (bottom - top));
                crop(photo, [left - x, top - y], [right + x, bottom + y])
            }
            Shrink(width, backdrop) => shrink(original, width, backdrop),
            Stack => {
                // A grey band above the photo makes room for the copy.
                let step = (bottom - top) as u32 + 20;
                let mut stacked = RgbImage::from_pixel(width, height + step, Rgb([114; 3]));
                imageops::replace(&mut stacked, photo, 0, step.into());
                let plate = crop(photo, [left, top], [right, bottom]);
                imageops::replace(&mut stacked, &plate, left as i64, top as i64);
                stacked
            }
            Turn(degrees) => Frame::try_from(photo)?
                .to_turned_rgb(Rotation::from_degrees(degrees).context("no right angle")?),
            Smear => RgbImage::from_fn(width, height, |x, y| {
                let along = |channel: usize| {
                    let tone = |step: u32| {
                        u32::from(photo[((x + step).saturating_sub(3).min(width - 1), y)][channel])
                    };
                    ((0..7).map(tone).sum::<u32>() / 7) as u8
                };
                Rgb([0, 1, 2].map(along))
            }),
            Expose => {
                // Stored tones are about the 2.2th root of the light.
                let gain = 3.2f32.powf(1.0 / 2.2);
                brighten(photo, gain)
            }
            Brighten => brighten(photo, 3.2),
            Flip => imageops::flip_vertical(photo),
            Mirror => imageops::flip_horizontal(photo),
            Tile => RgbImage::from_fn(3 * width, 3 * height, |x, y| photo[(x % width, y % height)]),
            Exif => return (1..=8).map(|code| saved_turned(photo, code)).collect(),
            Grey => return Ok(vec![DynamicImage::from(imageops::grayscale(photo)).try_into()?]),
            CoverFirst => cover(original, 0)?,
            CoverLater => {
                let covered = |place| Ok(DynamicImage::from(cover(original, place)?).try_into()?);
                return (1..original.plate.characters.len()).map(covered).collect();
            }
            CutLeft => crop(photo, [across(CUT), 0.0], [f32::MAX; 2]),
            CutRight => crop(photo, [0.0; 2], [across(1.0 - CUT), f32::MAX]),
        };
        Ok(vec![DynamicImage::from(altered).try_into()?])
    }
}

impl fmt::Display for Alteration<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Tilt(degrees) => write!(out, "tilted by {degrees} degrees"),
            Squeeze(slope) => write!(out, "squeezed to 60%, sheared by {slope}"),
            Crop(margin) => write!(out, "cropped with a margin of {:.0}%", 100.0 * margin),
            Shrink(width, frame) => {
                write!(out, "shrunk to a {width} px plate in {}p", frame.height())?;
                self.min_width().map_or(Ok(()), |width| write!(out, ", with --min-width {width}"))
            }
            Stack => write!(out, "stacked 20 px apart, both read"),
            Turn(degrees) => write!(out, "turned by {degrees} degrees"),
            Smear => write!(out, "smeared by 7 px"),
            Expose => write!(out, "given 3.2 times the light"),
            Brighten => write!(out, "given 3.2 times each stored tone"),
            Flip => write!(out, "flipped top to bottom"),
            Mirror => write!(out, "mirrored"),
            Tile => write!(out, "tiled nine times, all nine read"),
            Exif => write!(out, "saved in each EXIF orientation"),
            Grey => write!(out, "made grey"),
            CoverFirst => write!(out, "first character covered"),
            CoverLater => write!(out, "each later character covered"),
            CutLeft => write!(out, "15% outside the frame on the left"),
            CutRight => write!(out, "15% outside the frame on the right"),
        }
    }
}

/// The whole photo under a linear map, on grey.
fn warp(photo: &RgbImage, [[a, b], [c, d]]: [[f32; 2]; 2]) -> RgbImage {
    let map = Homography([[a, b, 0.0], [c, d, 0.0], [0.0, 0.0, 1.0]]);
    let frame = Quad::rectangle([0.0; 2], [photo.width() as f32, photo.height() as f32]);
    let [[left, top], [right, bottom]] = frame.map(|corner| map.apply(corner)).bounds();
    let back = map.inverse();
    RgbImage::from_fn((right - left) as u32, (bottom - top) as u32, |x, y| {
        let [x, y] = back.apply([left + x as f32 + 0.5, top + y as f32 + 0.5]);
        imageops::interpolate_bilinear(photo, x - 0.5, y - 0.5).unwrap_or(Rgb([114; 3]))
    })
}

fn brighten(photo: &RgbImage, gain: f32) -> RgbImage {
    let mut bright = photo.clone();
    bright.iter_mut().for_each(|tone| *tone = (f32::from(*tone) * gain) as u8);
    bright
}

fn crop(photo: &RgbImage, low: Point, high: Point) -> RgbImage {
    let [[left, top], [right, bottom]] =
        [low, high].map(|corner| corner.map(|at| at.round() as u32));
    imageops::crop_imm(photo, left, top, right - left, bottom - top).to_image()
}

fn shrink(
    Original { photo, plate, .. }: &Original,
    plate_width: f32,
    backdrop: &RgbImage,
) -> RgbImage {
    let scale = plate_width / plate.corners.width();
    let [width, height] =
        [photo.width(), photo.height()].map(|side| (side as f32 * scale).round() as u32);
    // The text picks the place, so that plates fall on the reader's grids in every way.
    let hash = plate
        .text
        .chars()
        .fold(0, |hash, character| (hash * 31 + i64::from(u32::from(character))) % 999_983);
    let [x, y] = plate.corners.centre().map(|at| (at * scale) as i64);
    let mut frame = backdrop.clone();
    let small = imageops::resize(photo, width, height, FilterType::Triangle);
    imageops::replace(
        &mut frame,
        &small,
        200 + hash % (i64::from(backdrop.width()) - 440) - x,
        200 + hash % (i64::from(backdrop.height()) - 401) - y,
    );
    frame
}

/// Stored so that EXIF orientation `code` puts it upright.
fn saved_turned(photo: &RgbImage, code: u8) -> Result<Picture> {
    let undo = match code {
        6 => 8,
        8 => 6,
        _ => code,
    };
    let mut stored = DynamicImage::from(photo.clone());
    stored.apply_orientation(Orientation::from_exif(undo).context("no such orientation")?);
    Ok(Picture::decode(&jpeg(&stored.into_rgb8(), code)?)?)
}

fn cover(Original { photo, plate, .. }: &Original, place: usize) -> Result<RgbImage> {
    let cell = plate.corners.part(&plate.layout.grid.unit_cell(place));
    let covered = |x: u32, y: u32| cell.contains([x as f32 + 0.5, y as f32 + 0.5]);
    Ok(RgbImage::from_fn(photo.width(), photo.height(), |x, y| {
        if covered(x, y) { MUD } else { photo[(x, y)] }
    }))
}
