use plate_pipeline::layout::{Cell, Colour, Ink, Paint, SERIAL};
use plate_pipeline::{Point, Quad};

use super::text::Design;
use super::typefaces::{Pen, Typefaces};
use crate::canvas::Canvas;
use crate::data::photo::Light;
use crate::rng::Rng;

/// What one channel sees of a colour that is drawn from a range.
fn tone_in(light: Light, [low, high]: [[f32; 3]; 2], rng: &mut Rng) -> f32 {
    (0..3).map(|channel| light.0[channel] * rng.between(low[channel], high[channel])).sum()
}

const BLUE: [[f32; 3]; 2] = [[0.0, 30.0, 140.0], [60.0, 130.0, 240.0]];
const NAVY: [[f32; 3]; 2] = [[5.0, 20.0, 75.0], [35.0, 55.0, 140.0]];
const DARK_GREEN: [[f32; 3]; 2] = [[0.0, 90.0, 45.0], [50.0, 160.0, 105.0]];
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
    /// Draws one channel of a plate finely enough to be shown `width` pixels wide, with its own stroke weight, wear, screws and holder.
    pub fn draw(
        design: &Design,
        typefaces: &Typefaces,
        width: f32,
        light: Light,
        rng: &mut Rng,
    ) -> Self {
        let size = design.layout.grid.size;
        let scale = (width / size[0] * 1.6).clamp(0.4, 0.9);
        let holder = rng
            .chance(0.3)
            .then(|| [rng.between(4.0, 50.0), rng.between(3.0, 22.0), rng.between(3.0, 36.0)]);
        let [side, top, bottom] = holder.unwrap_or_default();
        let draft = Draft { typefaces, scale, origin: [side, top], size };
        let mut canvas = Canvas::new(
            draft.pixel([size[0] + side, size[1] + bottom]).map(|side| side.round() as usize),
            0.0,
        );
        if holder.is_some() {
            draft.holder(&mut canvas, bottom, rng);
        }
        draft.ground(&mut canvas, design.paint, light, rng);
        let ink = draft.ink(canvas.size(), design, rng);
        draft.apply_ink(&mut canvas, ink, design, light, rng);
        draft.fittings(&mut canvas, rng);
        let [low, high] = draft.inset(0.0);
        Self { canvas, plate: Quad::rectangle(low, high) }
    }
}

fn light_or_dark(rng: &mut Rng) -> f32 {
    if rng.chance(0.5) { rng.between(150.0, 250.0) } else { rng.between(10.0, 100.0) }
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

    fn holder(&self, canvas: &mut Canvas, depth: f32, rng: &mut Rng) {
        let tone = light_or_dark(rng);
        canvas.pixels.fill(tone);
        canvas.border(
            self.inset(-rng.between(3.0, 14.0)),
            rng.between(1.0, 7.0) * self.scale,
            tone + rng.between(-70.0, 50.0),
        );
        if depth > 16.0 && rng.chance(0.7) {
            let mut ink = Canvas::new(canvas.size(), 0.0);
            let height = depth * 0.65;
            let left = rng.between(0.1, 0.4) * self.size[0];
            for index in 0..5 + rng.below(10) {
                let cell = Cell {
                    corner: [left + index as f32 * height * 0.9, self.size[1] + depth * 0.2],
                    size: [height * 0.7, height],
                };
                if let Some(glyph) =
                    self.typefaces.pick(rng.character(SERIAL), [45.0, 90.0], true, rng)
                {
                    Pen { level: 0.3, sharpness: 2.0 }.draw(
                        &mut ink,
                        &glyph,
                        &self.cell(cell),
                        0.0,
                        rng,
                    );
                }
            }
            let lettering = rng.between(0.0, 255.0);
            canvas.combine(&ink, |tone, ink| tone + (lettering - tone) * ink);
        }
    }

    fn ground(
        &self,
        canvas: &mut Canvas,
        Paint { ground: paint, ink, .. }: Paint,
        light: Light,
        rng: &mut Rng,
    ) {
        let range = match paint {
            Colour::Blue if rng.chance(0.2) => NAVY,
            Colour::Blue => BLUE,
            Colour::Yellow => YELLOW,
            Colour::Green if ink == Ink::White => DARK_GREEN,
            Colour::Green | Colour::YellowGreen => GREEN,
            Colour::White => [[-8.0; 3], [8.0; 3]].map(|tint| tint.map(|value| value + 225.0)),
            _ => [[24.0; 3], [36.0; 3]],
        };
        let tone = tone_in(light, range, rng) * rng.between(0.88, 1.08);
        let [low, high] = self.inset(0.0);
        let fade = if paint == Colour::Green && ink == Ink::Black {
            rng.between(70.0, 130.0) * self.scale
        } else {
            0.1
        };
        canvas.paint([low, high], |_, [_, y]| {
            tone + (235.0 - tone) * (1.0 - (y - low[1]) / fade).clamp(0.0, 1.0)
        });
        if paint == Colour::YellowGreen {
            let yellow = tone_in(light, YELLOW, rng);
            canvas.paint([low, self.pixel([137.0, self.size[1]])], |_, _| yellow);
        }
    }

    /// From 0 to 1, the ink of the characters, the rim and the dot.
    fn ink(&self, size: [usize; 2], design: &Design, rng: &mut Rng) -> Canvas {
        let mut ink = Canvas::new(size, 0.0);
        let grid = &design.layout.grid;
        let pen = Pen { level: rng.between(0.27, 0.62), sharpness: rng.between(2.5, 5.0) };
        // The forces and other countries have typefaces of their own.
        let is_other_type =
            rng.chance(if design.paint.ground == Colour::White { 0.45 } else { 0.03 });
        let drop = rng.between(-3.0, 3.0);
        for (character, &Cell { corner: [x, y], size: [width, height] }) in
            design.text.chars().zip(&grid.cells)
        {
            let Some(glyph) = self.typefaces.pick(character, [width, height], is_other_type, rng)
            else {
                continue;
            };
            let corner = [x + rng.between(-1.0, 1.5), y + drop + rng.between(-1.0, 1.5)];
            let size = [width + rng.between(-2.0, 1.0), height + rng.between(-3.0, 1.0)];
            let bend = if !character.is_ascii_alphanumeric() && rng.chance(0.7) {
                rng.between(0.005, 0.026)
            } else {
                0.0
            };
            pen.draw(&mut ink, &glyph, &self.cell(Cell { corner, size }), bend, rng);
        }
        if rng.chance(0.85) {
            ink.border(self.inset(rng.between(1.0, 4.0)), rng.between(1.8, 4.5) * self.scale, 1.0);
        }
        if let Some(separator) = grid.separator.filter(|_| rng.chance(0.8)) {
            let emblem = separator.radius > 5.0;
            let (radius, strength) = if emblem {
                (separator.radius * rng.between(0.72, 1.28), rng.between(0.15, 0.6))
            } else {
                (separator.radius, 1.0)
            };
            ink.disc(self.pixel(separator.centre), radius * self.scale, strength);
        }
        if rng.chance(0.3) {
            let patchiness = rng.between(0.2, 0.7);
            let left = rng.between(1.0, 1.8);
            ink.vary([26, 8], rng, |ink, field| ink * (left + field * patchiness).clamp(0.0, 1.0));
        }
        ink
    }

    fn apply_ink(
        &self,
        canvas: &mut Canvas,
        ink: Canvas,
        design: &Design,
        light: Light,
        rng: &mut Rng,
    ) {
        let pale = design.paint.ink == Ink::White;
        let tone = if pale { rng.between(190.0, 255.0) } else { rng.between(5.0, 60.0) };
        canvas.combine(&ink, |ground, ink| ground + (tone - ground) * ink);
        for (place, &cell) in design.layout.places.iter().zip(&design.layout.grid.cells) {
            if rng.chance(place.red) {
                let red = tone_in(light, RED, rng);
                canvas.paint(self.cell(cell).grown([0.07, 0.05]).bounds(), |old, at| {
                    old + (red - tone) * ink.at(at)
                });
            }
        }
        // The characters are pressed out of the metal, so one side catches the light.
        let offset =
            [2.5, 3.5].map(|reach| (rng.between(-reach, reach) * self.scale).round() as isize);
        let mut relief = ink;
        let strength = rng.between(-50.0, 50.0);
        relief.convolve(&[(offset, strength), ([0, 0], -strength)]);
        canvas.combine(&relief, |tone, relief| tone + relief);
    }

    /// Screws, and a frame over the plate's edge.
    fn fittings(&self, canvas: &mut Canvas, rng: &mut Rng) {
        let [width, height] = self.size;
        if rng.chance(0.8) {
            let tone = light_or_dark(rng);
            let radius = rng.between(5.0, 11.0) * self.scale * (width / 440.0).sqrt();
            let along = if height > 200.0 && rng.chance(0.6) { 0.17 } else { 0.25 };
            for [x, y] in [
                [along, 13.0],
                [1.0 - along, 13.0],
                [along, height - 13.0],
                [1.0 - along, height - 13.0],
            ] {
                if rng.chance(0.9) {
                    let centre = self.pixel([x * width + rng.between(-8.0, 8.0), y]);
                    canvas.disc(centre, radius, tone);
                    canvas.disc(centre, radius / 2.0, rng.between(30.0, 200.0));
                }
            }
        }
        if rng.chance(0.45) {
            canvas.border(
                self.inset(0.0),
                rng.between(2.0, 11.0) * self.scale * (width / 440.0),
                light_or_dark(rng),
            );
        }
    }
}
