use plate_pipeline::layout::{Cell, SERIAL};
use plate_pipeline::{Point, Quad};

use super::typefaces::Pen;
use super::{Design, Typefaces};
use crate::dice::Dice;
use crate::synth::canvas::Canvas;

/// The colour of a plate's ground. Its characters are white on blue and black, and black on the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paint {
    /// A small vehicle.
    Blue,
    /// A large vehicle, trailer, school car or motorcycle.
    Yellow,
    /// White fading to green.
    Green,
    /// Yellow behind two characters, then green.
    YellowGreen,
    /// Police.
    White,
    /// Hong Kong, Macau and diplomats.
    Black,
}

/// The shares of red, green and blue that a camera's one channel sees.
///
/// Everything is drawn in one channel. Drawing three times with the same dice gives colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light(pub [f32; 3]);

impl Light {
    /// Brightness.
    pub const GREY: Self = Self([0.299, 0.587, 0.114]);
    /// The channels of a colour picture.
    pub const CHANNELS: [Self; 3] =
        [Self([1.0, 0.0, 0.0]), Self([0.0, 1.0, 0.0]), Self([0.0, 0.0, 1.0])];

    fn tone(self, [low, high]: [[f32; 3]; 2], dice: &mut Dice) -> f32 {
        (0..3).map(|channel| self.0[channel] * dice.between(low[channel], high[channel])).sum()
    }
}

const BLUE: [[f32; 3]; 2] = [[0.0, 30.0, 140.0], [60.0, 130.0, 240.0]];
const YELLOW: [[f32; 3]; 2] = [[205.0, 150.0, 0.0], [250.0, 205.0, 70.0]];
const GREEN: [[f32; 3]; 2] = [[70.0, 190.0, 90.0], [150.0, 230.0, 160.0]];
const RED: [[f32; 3]; 2] = [[150.0, 20.0, 20.0], [230.0, 50.0, 50.0]];

/// A plate seen from straight ahead, perhaps in a holder.
#[derive(Clone, Debug)]
pub struct Face {
    /// The drawing.
    pub canvas: Canvas,
    /// The plate's corners in it.
    pub plate: Quad,
}

/// Draws in millimetres from the plate's top left.
struct Draft<'a> {
    typefaces: &'a Typefaces,
    scale: f32,
    origin: Point,
    size: [f32; 2],
}

impl Face {
    /// Draws a plate finely enough to be shown `width` pixels wide, with its own stroke weight, wear, screws and holder.
    pub fn draw(
        design: &Design,
        typefaces: &Typefaces,
        width: f32,
        light: Light,
        dice: &mut Dice,
    ) -> Self {
        let size = design.layout.grid.size;
        let scale = (width / size[0] * 1.6).clamp(0.4, 0.9);
        let holder = dice
            .chance(0.3)
            .then(|| [dice.between(4.0, 50.0), dice.between(3.0, 22.0), dice.between(3.0, 36.0)]);
        let [side, top, bottom] = holder.unwrap_or_default();
        let draft = Draft { typefaces, scale, origin: [side, top], size };
        let mut canvas = Canvas::new(
            draft.pixel([size[0] + side, size[1] + bottom]).map(|side| side.round() as usize),
            0.0,
        );
        if holder.is_some() {
            draft.holder(&mut canvas, bottom, dice);
        }
        draft.ground(&mut canvas, design.paint, light, dice);
        let ink = draft.ink(canvas.size(), design, dice);
        draft.apply_ink(&mut canvas, ink, design, light, dice);
        draft.fittings(&mut canvas, dice);
        let [low, high] = draft.inset(0.0);
        Self { canvas, plate: Quad::rectangle(low, high) }
    }
}

fn light_or_dark(dice: &mut Dice) -> f32 {
    if dice.chance(0.5) { dice.between(150.0, 250.0) } else { dice.between(10.0, 100.0) }
}

impl Draft<'_> {
    fn pixel(&self, point: Point) -> Point {
        [0, 1].map(|axis| (self.origin[axis] + point[axis]) * self.scale)
    }

    fn cell(&self, Cell { corner: [x, y], size: [width, height] }: Cell) -> Quad {
        Quad::rectangle(self.pixel([x, y]), self.pixel([x + width, y + height]))
    }

    /// The plate's rectangle, this many millimetres in from its edge.
    fn inset(&self, by: f32) -> [Point; 2] {
        [self.pixel([by, by]), self.pixel([self.size[0] - by, self.size[1] - by])]
    }

    fn holder(&self, canvas: &mut Canvas, depth: f32, dice: &mut Dice) {
        let tone = light_or_dark(dice);
        canvas.pixels.fill(tone);
        canvas.border(
            self.inset(-dice.between(3.0, 14.0)),
            dice.between(1.0, 7.0) * self.scale,
            tone + dice.between(-70.0, 50.0),
        );
        if depth > 16.0 && dice.chance(0.7) {
            let (mut ink, height) = (Canvas::new(canvas.size(), 0.0), depth * 0.65);
            let left = dice.between(0.1, 0.4) * self.size[0];
            for index in 0..5 + dice.below(10) {
                let cell = Cell {
                    corner: [left + index as f32 * height * 0.9, self.size[1] + depth * 0.2],
                    size: [height * 0.7, height],
                };
                if let Some(glyph) = self.typefaces.pick(dice.character(SERIAL), [45.0, 90.0], dice)
                {
                    Pen { level: 0.3, sharpness: 2.0 }.draw(
                        &mut ink,
                        glyph,
                        &self.cell(cell),
                        0.0,
                        dice,
                    );
                }
            }
            let lettering = dice.between(0.0, 255.0);
            canvas.combine(&ink, |tone, ink| tone + (lettering - tone) * ink);
        }
    }

    fn ground(&self, canvas: &mut Canvas, paint: Paint, light: Light, dice: &mut Dice) {
        let tone = match paint {
            Paint::Blue => light.tone(BLUE, dice),
            Paint::Yellow => light.tone(YELLOW, dice),
            Paint::Green | Paint::YellowGreen => light.tone(GREEN, dice),
            Paint::White => dice.between(205.0, 240.0),
            Paint::Black => dice.between(15.0, 50.0),
        };
        let [low, high] = self.inset(0.0);
        let fade = if paint == Paint::Green { dice.between(70.0, 130.0) * self.scale } else { 0.1 };
        canvas.paint([low, high], |_, [_, y]| {
            tone + (235.0 - tone) * (1.0 - (y - low[1]) / fade).clamp(0.0, 1.0)
        });
        if paint == Paint::YellowGreen {
            let yellow = light.tone(YELLOW, dice);
            canvas.paint([low, self.pixel([137.0, self.size[1]])], |_, _| yellow);
        }
    }

    /// From 0 to 1, the ink of the characters, the rim and the dot.
    fn ink(&self, size: [usize; 2], design: &Design, dice: &mut Dice) -> Canvas {
        let (mut ink, grid) = (Canvas::new(size, 0.0), design.layout.grid);
        let pen = Pen { level: dice.between(0.27, 0.62), sharpness: dice.between(2.5, 5.0) };
        let drop = dice.between(-3.0, 3.0);
        for (character, &Cell { corner: [x, y], size: [width, height] }) in
            design.text.chars().zip(grid.cells)
        {
            let Some(glyph) = self.typefaces.pick(character, [width, height], dice) else {
                continue;
            };
            let corner = [x + dice.between(-1.0, 1.5), y + drop + dice.between(-1.0, 1.5)];
            let size = [width + dice.between(-2.0, 1.0), height + dice.between(-3.0, 1.0)];
            let bend = if !character.is_ascii() && dice.chance(0.7) {
                dice.between(0.005, 0.026)
            } else {
                0.0
            };
            pen.draw(&mut ink, glyph, &self.cell(Cell { corner, size }), bend, dice);
        }
        if dice.chance(0.85) {
            ink.border(
                self.inset(dice.between(1.0, 4.0)),
                dice.between(1.8, 4.5) * self.scale,
                1.0,
            );
        }
        if dice.chance(0.8) {
            let emblem = grid.cells.len() == 8;
            let (radius, strength) = if emblem {
                (dice.between(9.0, 16.0), dice.between(0.15, 0.6))
            } else {
                (5.0, 1.0)
            };
            ink.disc(self.pixel(grid.separator), radius * self.scale, strength);
        }
        if dice.chance(0.3) {
            let (patchiness, left) = (dice.between(0.2, 0.7), dice.between(1.0, 1.8));
            ink.vary([26, 8], dice, |ink, field| ink * (left + field * patchiness).clamp(0.0, 1.0));
        }
        ink
    }

    fn apply_ink(
        &self,
        canvas: &mut Canvas,
        ink: Canvas,
        design: &Design,
        light: Light,
        dice: &mut Dice,
    ) {
        let pale = matches!(design.paint, Paint::Blue | Paint::Black);
        let tone = if pale { dice.between(190.0, 255.0) } else { dice.between(5.0, 60.0) };
        canvas.combine(&ink, |ground, ink| ground + (tone - ground) * ink);
        for (character, &cell) in design.text.chars().zip(design.layout.grid.cells) {
            if dice.chance(if character == '警' {
                0.85
            } else if "使领".contains(character) {
                0.4
            } else {
                0.0
            }) {
                let red = light.tone(RED, dice);
                canvas.paint(self.cell(cell).grown([0.07, 0.05]).bounds(), |old, at| {
                    old + (red - tone) * ink.at(at)
                });
            }
        }
        // The characters are pressed out of the metal, so one side catches the light.
        let offset =
            [2.5, 3.5].map(|reach| (dice.between(-reach, reach) * self.scale).round() as isize);
        let (mut relief, strength) = (ink, dice.between(-50.0, 50.0));
        relief.convolve(&[(offset, strength), ([0, 0], -strength)]);
        canvas.combine(&relief, |tone, relief| tone + relief);
    }

    /// Screws, and a frame over the plate's edge.
    fn fittings(&self, canvas: &mut Canvas, dice: &mut Dice) {
        let [width, height] = self.size;
        if dice.chance(0.8) {
            let (tone, radius) = (
                light_or_dark(dice),
                dice.between(5.0, 11.0) * self.scale * (width / 440.0).sqrt(),
            );
            let along = if height > 200.0 && dice.chance(0.6) { 0.17 } else { 0.25 };
            for [x, y] in [
                [along, 13.0],
                [1.0 - along, 13.0],
                [along, height - 13.0],
                [1.0 - along, height - 13.0],
            ] {
                if dice.chance(0.9) {
                    let centre = self.pixel([x * width + dice.between(-8.0, 8.0), y]);
                    canvas.disc(centre, radius, tone);
                    canvas.disc(centre, radius / 2.0, dice.between(30.0, 200.0));
                }
            }
        }
        if dice.chance(0.45) {
            canvas.border(
                self.inset(0.0),
                dice.between(2.0, 11.0) * self.scale * (width / 440.0),
                light_or_dark(dice),
            );
        }
    }
}
