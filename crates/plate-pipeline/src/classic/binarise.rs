//! Turns one cell of a plate into a binary 16x16 character.

use features13::{Character, Ink, ink_bounds};
use image::{GrayImage, imageops};

use super::filters::{box_blur, connected_components, otsu_level};
use crate::internals::view;
use crate::{Pyramid, Quad};

/// A cell's width and height in pixels.
const CELL: [u32; 2] = [30, 60];
/// The pixels around the cell that its lighting is judged from.
const SURROUND: u32 = 6;
/// The pixels around the cell that its ink may spread into.
const SLACK: u32 = 2;
/// Ink that stays within this many pixels of the cut's edge is a neighbour's, the rim or a screw.
const FRINGE: u32 = 3;
/// The radius of the local mean that stands for the lighting, and the share of it taken away.
const LIGHTING: (u32, f32) = (10, 0.45);

/// What a cell is expected to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Script {
    /// Thin strokes, perhaps in several pieces.
    Hanzi,
    /// A letter or digit: thick strokes in one piece.
    Latin,
}

pub(super) fn binarise(pyramid: &Pyramid, cell: &Quad, ink: Ink, script: Script) -> Character {
    let (smoothing, least_piece) = if script == Script::Hanzi { (0, 0.01) } else { (1, 0.15) };
    let cut = evenly_lit(&box_blur(&white_on_black(pyramid, cell, ink), smoothing));
    let kept = main_pieces(&cut, least_piece);
    let [width, height] = [cut.width(), cut.height()].map(|side| side as usize);
    let is_ink = |x, y| kept[y * width + x];
    let [mut columns, rows] = ink_bounds(width, height, is_ink);
    // Stretching a narrow character such as 1 to full width would make a solid block, so it keeps
    // the width of its cell.
    let full = CELL[0] as usize;
    if columns.len() <= full / 2 + 1 {
        let start = columns.start.midpoint(columns.end).saturating_sub(full / 2).min(width - full);
        columns = start..start + full;
    }
    Character::stretch(columns, rows, is_ink)
}

fn white_on_black(pyramid: &Pyramid, cell: &Quad, ink: Ink) -> GrayImage {
    let size = CELL.map(|side| side + 2 * SURROUND);
    let [width, height] = size.map(|side| side as usize);
    let framed = cell.grown(CELL.map(|side| SURROUND as f32 / side as f32));
    let mut tones = vec![0.0; width * height];
    pyramid.sample(&framed, &mut tones, width, width);
    view::fill_unseen(&mut tones);
    let mut picture = full_contrast(&tones, size);
    if ink == Ink::Black {
        imageops::invert(&mut picture);
    }
    picture
}

/// The cell and its slack, with shadows and glare weakened.
fn evenly_lit(picture: &GrayImage) -> GrayImage {
    let lighting = box_blur(picture, LIGHTING.0);
    let [width, height] = CELL.map(|side| side + 2 * SLACK);
    let tone = |index| {
        let pixel = (index % width + SURROUND - SLACK, index / width + SURROUND - SLACK);
        f32::from(picture[pixel][0]) - LIGHTING.1 * f32::from(lighting[pixel][0])
    };
    full_contrast(&Vec::from_iter((0..width * height).map(tone)), [width, height])
}

fn full_contrast(tones: &[f32], [width, height]: [u32; 2]) -> GrayImage {
    let darkest = tones.iter().copied().fold(f32::MAX, f32::min);
    let lightest = tones.iter().copied().fold(f32::MIN, f32::max);
    let gain = 255.0 / (lightest - darkest).max(1.0);
    let pixels = tones.iter().map(|tone| ((tone - darkest) * gain) as u8).collect();
    GrayImage::from_vec(width, height, pixels).expect("a tone for each pixel")
}

/// For each pixel, whether it is in a piece that has at least this share of the largest one's ink.
fn main_pieces(cut: &GrayImage, least_share: f32) -> Vec<bool> {
    let pieces = connected_components(cut, otsu_level(cut));
    let inside = |place, side: u32| (FRINGE..side - FRINGE).contains(&place);
    let mut sizes = vec![0.0; pieces.iter().max().unwrap_or(&0) + 1];
    for ((x, y, _), &piece) in cut.enumerate_pixels().zip(&pieces) {
        if piece != 0 && inside(x, cut.width()) && inside(y, cut.height()) {
            sizes[piece] += 1.0;
        }
    }
    let least = least_share * sizes.iter().copied().fold(1.0, f32::max);
    pieces.iter().map(|&piece| sizes[piece] >= least).collect()
}
