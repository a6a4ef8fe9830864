//! Things that look like Chinese plates and are none: foreign plates, signs and lettering.

use plate_pipeline::layout::{
    Colour, DIGITS, Form, Grid, Layout, OFFICES, Paint, Place, Route, SERIAL,
};
use plate_pipeline::{Character, Kind, Quad};

use super::text::Design;
use super::typefaces::{Pen, Typefaces};
use crate::canvas::Canvas;
use crate::rng::Rng;

/// A plate of another country: five to eight letters and digits in one row.
pub fn foreign_plate(rng: &mut Rng) -> Design {
    let size = *rng.pick(&[
        [520.0, 112.0],
        [440.0, 140.0],
        [400.0, 130.0],
        [380.0, 160.0],
        [305.0, 152.0],
    ]);
    let count = *rng.pick(&[5, 6, 6, 7, 7, 7, 7, 8]);
    let letters = 1 + rng.below(3);
    let is_mixed = rng.chance(0.3);
    let character = |place| {
        rng.character(if is_mixed {
            SERIAL
        } else if place < letters {
            OFFICES
        } else {
            DIGITS
        })
    };
    let text = (0..count).map(character).collect();
    let colours = [(7.0, Colour::White), (1.5, Colour::Yellow), (1.5, Colour::Black)];
    let colour = *rng.weighted(&colours);
    one_row(text, size, letters, colour, rng)
}

/// A board with a few hanzi or digits on it, such as lorries carry beside their plates.
pub fn sign(rng: &mut Rng) -> Design {
    let count = 2 + rng.below(4);
    let text = (0..count)
        .map(|_| if rng.chance(0.9) { Character::HIDDEN } else { rng.character(DIGITS) })
        .collect();
    let size = [110.0 * count as f32, rng.between(110.0, 150.0)];
    let colour =
        *rng.pick(&[Colour::Yellow, Colour::Yellow, Colour::White, Colour::Blue, Colour::Black]);
    one_row(text, size, 0, colour, rng)
}

/// Evenly spaced characters, with a wider gap after the first `group` of them.
fn one_row(text: String, size: [f32; 2], group: usize, colour: Colour, rng: &mut Rng) -> Design {
    let count = text.chars().count();
    let left = size[0] * rng.between(0.03, 0.11);
    let gap = if group > 0 { size[0] * rng.between(0.0, 0.08) } else { 0.0 };
    let pitch = (size[0] * 0.97 - left - gap) / count as f32;
    let lefts = Vec::from_iter(
        (0..count).map(|place| left + pitch * place as f32 + if place < group { 0.0 } else { gap }),
    );
    let height = (size[1] * rng.between(0.6, 0.74)).min(pitch * 2.2);
    let mut grid = Grid::new(Form::ONE_ROW, size).cells(
        [pitch * 0.82, height],
        (size[1] - height) / 2.0,
        &lefts,
    );
    if gap > 18.0 {
        grid = grid.dot([lefts[group] - gap / 2.0 - pitch * 0.09, size[1] / 2.0]);
    }
    let paint = Paint::new(colour, 1.0);
    let places = vec![Place::new(Route::Serial, SERIAL); count];
    Design {
        layout: Layout::new(Kind::Ordinary, 1.0, &grid, &[paint], &places).into(),
        text,
        paint,
    }
}

/// A burnt-in clock, a caption, a telephone number or a maker's name.
fn words(rng: &mut Rng) -> String {
    let pattern = *rng.pick(&[
        "20dd-dd-dd dd:dd:dd",
        "20dd-dd-dd",
        "dd:dd:dd",
        "dd:dd:dd ddd",
        "20dd?dd?dd? ???",
        "??:????? dd",
        "????????",
        "??????",
        "????",
        "??:ddkm/h",
        "1dddddddddd",
        "ddd-dddd-ddd",
        "LLLLLL",
        "LLLLLLLL",
        "LLLL ddd",
        "L L L L L",
        "LLLLd dd",
        "??LLL",
    ]);
    let fill = |letter| match letter {
        'd' => rng.character(DIGITS),
        'L' => rng.character(OFFICES),
        other => other.to_ascii_uppercase(),
    };
    pattern.chars().map(fill).collect()
}

/// Writes a line or two of lettering across the middle of `scene`, `height` pixels tall, and
/// returns a plate-shaped part of the first line.
pub fn write(scene: &mut Canvas, height: f32, typefaces: &Typefaces, rng: &mut Rng) -> Quad {
    let mut ink = Canvas::new(scene.size(), 0.0);
    let [middle_x, middle_y] = scene.size().map(|side| side as f32 / 2.0);
    let pen = Pen { level: rng.between(0.3, 0.6), sharpness: 3.0 };
    let narrow = height * rng.between(0.5, 0.85);
    let advance = |character| if character == Character::HIDDEN { height * 1.08 } else { narrow };
    let mut first_line = [0.0; 2];
    for line in 0..1 + usize::from(rng.chance(0.3)) {
        let text = words(rng);
        let length: f32 = text.chars().map(advance).sum();
        let mut left = middle_x - length / 2.0;
        let top = middle_y - height / 2.0 + line as f32 * height * 1.3;
        if line == 0 {
            first_line = [left.max(0.0), (left + length).min(2.0 * middle_x)];
        }
        for character in text.chars() {
            let cell =
                Quad::rectangle([left, top], [left + advance(character) * 0.84, top + height]);
            let [x, y] = cell.centre();
            match character {
                '-' => ink.paint(cell.grown([-0.1, -0.44]).bounds(), |_, _| 1.0),
                ':' => [-0.22, 0.3]
                    .into_iter()
                    .for_each(|offset| ink.disc([x, y + offset * height], height * 0.08, 1.0)),
                _ => {
                    if let Some(glyph) = typefaces.pick(character, [45.0, 90.0], true, rng) {
                        pen.draw(&mut ink, &glyph, &cell, 0.0, rng);
                    }
                }
            }
            left += advance(character);
        }
    }
    let is_light = rng.chance(0.7);
    let [tone, shadow] =
        if is_light { [rng.between(190.0, 255.0), 10.0] } else { [rng.between(0.0, 60.0), 235.0] };
    if rng.chance(0.4) {
        let margin = height * rng.between(0.1, 1.5);
        scene.paint(
            [
                [0.0, middle_y - height / 2.0 - margin],
                [2.0 * middle_x, middle_y + height / 2.0 + margin],
            ],
            |_, _| shadow,
        );
    } else if rng.chance(0.5) {
        let mut outline = ink.clone();
        outline.blur(1.2);
        scene.combine(&outline, |old, outline| old + (shadow - old) * (3.0 * outline).min(1.0));
    }
    scene.combine(&ink, |old, ink| old + (tone - old) * ink);
    let half = [height * rng.between(2.0, 2.8), height * 0.78];
    let slack = ((first_line[1] - first_line[0]) / 2.0 - half[0]).max(0.0);
    let centre = middle_x + rng.between(-slack, slack);
    Quad::rectangle([centre - half[0], middle_y - half[1]], [centre + half[0], middle_y + half[1]])
}
