//! Outlines, text and rows of pictures. Whatever falls outside a picture is left out.

use std::sync::LazyLock;

use image::imageops::{self, FilterType};
use image::{DynamicImage, GrayImage, Rgb, RgbImage};
use plate_pipeline::Quad;

use crate::font::StrokeFont;

pub const READ: Rgb<u8> = Rgb([40, 220, 90]);
pub const REFUSED: Rgb<u8> = Rgb([255, 160, 30]);
pub const PAPER: Rgb<u8> = Rgb([32; 3]);
const GAP: u32 = 8;

pub fn outline(picture: &mut RgbImage, quad: &Quad, thickness: u32, colour: Rgb<u8>) {
    let pen = RgbImage::from_pixel(thickness, thickness, colour);
    for edge in 0..4 {
        let [x0, y0] = quad.0[edge];
        let [x1, y1] = quad.0[(edge + 1) % 4];
        let steps = (x1 - x0).hypot(y1 - y0).clamp(1.0, 20_000.0).ceil();
        for share in (0..=steps as u32).map(|step| step as f32 / steps) {
            let place =
                |from: f32, to: f32| (from + share * (to - from) - thickness as f32 / 2.0).round();
            imageops::replace(picture, &pen, place(x0, x1) as i64, place(y0, y1) as i64);
        }
    }
}

/// A line of text whose characters are `height` tall. One that the font lacks leaves a space.
pub fn text(text: &str, height: u32, ink: Rgb<u8>, ground: Rgb<u8>) -> RgbImage {
    static FONT: LazyLock<StrokeFont> = LazyLock::new(StrokeFont::builtin);
    let margin = height / 6;
    let width = height * 3 / 5;
    let pitch = width + margin;
    let mut cover =
        GrayImage::new(margin + pitch * text.chars().count() as u32, height + 2 * margin);
    for (place, character) in (0..).zip(text.chars()) {
        if let Some(glyph) = FONT.draw(character, width, height) {
            imageops::replace(&mut cover, &glyph, (margin + place * pitch).into(), margin.into());
        }
    }
    RgbImage::from_fn(cover.width(), cover.height(), |x, y| mix(ground, ink, cover[(x, y)][0]))
}

pub fn mix(under: Rgb<u8>, over: Rgb<u8>, cover: u8) -> Rgb<u8> {
    let blend = |under: u8, over: u8| {
        u32::from(under) * u32::from(!cover) + u32::from(over) * u32::from(cover)
    };
    Rgb([0, 1, 2].map(|channel| (blend(under[channel], over[channel]) / 255) as u8))
}

/// A grey picture at some height, with its pixels left square so that they can be counted.
pub fn enlarged(picture: &GrayImage, height: u32) -> RgbImage {
    let width = (picture.width() * height / picture.height().max(1)).clamp(1, 8 * height);
    DynamicImage::from(imageops::resize(picture, width, height, FilterType::Nearest)).into_rgb8()
}

/// Pictures side by side.
pub fn row(pictures: &[RgbImage]) -> RgbImage {
    arrange(pictures, 0)
}

/// Pictures one under another.
pub fn column(pictures: &[RgbImage]) -> RgbImage {
    arrange(pictures, 1)
}

fn arrange(pictures: &[RgbImage], axis: usize) -> RgbImage {
    let sizes = || pictures.iter().map(|picture| [picture.width(), picture.height()]);
    let mut size = [sizes().map(|size| size[1 - axis]).max().unwrap_or(0); 2];
    size[axis] = sizes().map(|size| size[axis] + GAP).sum();
    let mut sheet = RgbImage::from_pixel(size[0], size[1], PAPER);
    let mut corner = [0; 2];
    for (picture, size) in pictures.iter().zip(sizes()) {
        imageops::replace(&mut sheet, picture, corner[0], corner[1]);
        corner[axis] += i64::from(size[axis] + GAP);
    }
    sheet
}
