//! The colour of a plate's ground, from a lattice of its pixels.
//!
//! Street lamps and shade can turn any ground any hue, but they cannot change whether the ink is
//! lighter than the ground. So that is settled first, and hue only parts blue from black, and
//! yellow from white and green. A plate needs plainer evidence for a colour that its kind seldom has.

use crate::layout::{Colour, Layout};
use crate::{Frame, Quad};

impl Colour {
    /// The colour of the plate at `quad`.
    pub fn judge(frame: &Frame, quad: &Quad, layout: &Layout) -> Self {
        if frame.is_grey() {
            return Self::Unknown;
        }
        let (cells, beside) = sample(frame, quad, layout);
        if has_one_tint(&cells) && has_one_tint(&sample_frame(frame)) {
            return Self::Unknown;
        }
        let tones = Tones::of(&cells);
        let usual = layout.paints[0].ground;
        if has_light_ink(&tones, &beside, usual) {
            dark_ground(&tones, usual)
        } else {
            light_ground(&tones, &cells, usual)
        }
    }

    /// Whether the plate at `quad` could be a new-energy one: its ink is dark, and its serial's ground not plainly yellow.
    pub(crate) fn may_be_green(frame: &Frame, quad: &Quad, layout: &Layout) -> bool {
        let (cells, beside) = sample(frame, quad, layout);
        let ground = Tones::of(&cells[2 * SAMPLES_IN_A_CELL..]).light;
        let yellow = ground.blueness() < -0.15 && ground.greenness() < 0.03;
        let tones = Tones::of(&cells);
        !yellow && tones.mean < mean_luma(&beside) && !has_light_ink(&tones, &beside, Self::Green)
    }
}

fn has_light_ink(tones: &Tones, beside: &[Rgb], usual: Colour) -> bool {
    let expected = match usual {
        Colour::Black => 0.5,
        Colour::White => -0.5,
        Colour::Green | Colour::YellowGreen => -2.0,
        _ => 0.0,
    };
    // Ink is the smaller part of a cell, there is none beside the cells, and no dark ink is blue.
    let light_ink = tones.skew + (tones.mean - mean_luma(beside)) / tones.deviation;
    let blue_ground = 2.0 * tones.dark.blueness().max(-0.1)
        + (tones.dark.blue_excess() - tones.light.blue_excess().max(0.0)).max(0.0) / 25.0;
    light_ink + blue_ground + expected > 0.0
}

fn dark_ground(Tones { dark: ground, light: ink, .. }: &Tones, usual: Colour) -> Colour {
    // The ink is white, so it shows how bright and how warm the light is.
    let paleness = ground.luma() / ink.luma();
    let blue_share = (ground.blue_excess() - paleness * ink.blue_excess().min(0.0)) / ink.luma();
    let blue = if usual == Colour::Black {
        blue_share > 0.4
    } else {
        // Blue loses its hue in dim, hazy or yellow light, and is far commoner than black.
        blue_share > 0.11 || ink.luma() < 60.0 || paleness > 0.52 || ink.blueness() < -0.2
    };
    if blue { Colour::Blue } else { Colour::Black }
}

fn light_ground(tones: &Tones, cells: &[Rgb], usual: Colour) -> Colour {
    let ground = tones.light;
    if let Colour::Green | Colour::YellowGreen = usual {
        let (left, right) = cells.split_at(2 * SAMPLES_IN_A_CELL);
        let (left, right) = (Tones::of(left).light, Tones::of(right).light);
        let needed = if usual == Colour::YellowGreen { 0.1 } else { 0.3 };
        let yellow_left = right.greenness() - left.greenness() > needed && left.blueness() < -0.1;
        return if yellow_left { Colour::YellowGreen } else { Colour::Green };
    }
    let yellowness = -ground.blueness() - (ground.greenness().min(0.0) / 2.0);
    let needed = match usual {
        Colour::White => 0.6,
        Colour::Yellow => 0.04,
        _ => 0.08,
    };
    if usual != Colour::White && ground.greenness() > 0.25 && yellowness > 0.0 {
        Colour::Green
    } else if yellowness > needed {
        Colour::Yellow
    } else if usual == Colour::Blue && tones.dark.blue_excess() > 20.0 {
        // Glare can make white strokes so thick that they pass for the ground.
        Colour::Blue
    } else {
        Colour::White
    }
}

#[derive(Clone, Copy, Default)]
struct Rgb([f32; 3]);

impl Rgb {
    fn at(frame: &Frame, [x, y]: [f32; 2]) -> Self {
        Self(frame.rgb(x as usize, y as usize).map(f32::from))
    }

    fn luma(self) -> f32 {
        let [red, green, blue] = self.0;
        0.299 * red + 0.587 * green + 0.114 * blue
    }

    fn blue_excess(self) -> f32 {
        let [red, green, blue] = self.0;
        blue - red.midpoint(green)
    }

    /// From -1 for pure yellow to 1 for pure blue.
    fn blueness(self) -> f32 {
        self.blue_excess() / self.strength()
    }

    /// From -1 for pure red to 1 for pure green, and 0 for yellow.
    fn greenness(self) -> f32 {
        let [red, green, _] = self.0;
        (green - red) / self.strength()
    }

    /// The offset keeps the noise of near-black pixels from counting as colour.
    fn strength(self) -> f32 {
        self.0.into_iter().fold(0.0, f32::max) + 16.0
    }
}

/// How brightness is spread over some pixels, and the mean colour of each half of the spread.
struct Tones {
    mean: f32,
    deviation: f32,
    skew: f32,
    dark: Rgb,
    light: Rgb,
}

impl Tones {
    fn of(pixels: &[Rgb]) -> Self {
        let count = pixels.len() as f32;
        let mean = mean_luma(pixels);
        let mut squares = 0.0;
        let mut cubes = 0.0;
        let mut halves = [[0.0; 4]; 2];
        for pixel in pixels {
            let offset = pixel.luma() - mean;
            let [red, green, blue] = pixel.0;
            squares += offset * offset;
            cubes += offset * offset * offset;
            let half = &mut halves[usize::from(offset > 0.0)];
            *half = [half[0] + red, half[1] + green, half[2] + blue, half[3] + 1.0];
        }
        let deviation = (squares / count).sqrt() + 1.0;
        let [dark, light] =
            halves.map(|[sums @ .., count]| Rgb(sums.map(|sum| sum / count.max(1.0))));
        Self { mean, deviation, skew: cubes / count / deviation.powi(3), dark, light }
    }
}

fn mean_luma(pixels: &[Rgb]) -> f32 {
    pixels.iter().map(|pixel| pixel.luma()).sum::<f32>() / pixels.len() as f32
}

/// Places in a cell, as shares of its width and of its height.
const ACROSS: [f32; 4] = [0.0, 0.3, 0.6, 0.9];
const DOWN: [f32; 4] = [0.14, 0.38, 0.62, 0.86];
const SAMPLES_IN_A_CELL: usize = ACROSS.len() * DOWN.len();

/// Pixels in the cells, in reading order, and pixels of bare ground just above and below them.
fn sample(frame: &Frame, quad: &Quad, layout: &Layout) -> (Vec<Rgb>, Vec<Rgb>) {
    let homography = quad.homography();
    let grid = &layout.grid;
    let sample = |rows: &[f32]| {
        let mut pixels = Vec::with_capacity(grid.cells.len() * rows.len() * ACROSS.len());
        for cell in &grid.cells {
            for down in rows {
                let y = (cell.corner[1] + down * cell.size[1]) / grid.size[1];
                let xs =
                    ACROSS.map(|across| (cell.corner[0] + across * cell.size[0]) / grid.size[0]);
                pixels.extend(xs.map(|x| Rgb::at(frame, homography.apply([x, y]))));
            }
        }
        pixels
    };
    (sample(&DOWN), sample(&[-0.1, 1.1]))
}

fn sample_frame(frame: &Frame) -> Vec<Rgb> {
    const SIDE: usize = 16;
    let place = |index: usize, length: usize| (index as f32 + 0.5) * length as f32 / SIDE as f32;
    let point = |index| [place(index % SIDE, frame.width()), place(index / SIDE, frame.height())];
    (0..SIDE * SIDE).map(|index| Rgb::at(frame, point(index))).collect()
}

/// True of a grey or infrared picture that was stored in colour, even with a tint.
fn has_one_tint(pixels: &[Rgb]) -> bool {
    let tint = |Rgb([red, green, blue]): &Rgb| [red - green, blue - green];
    let first = tint(&pixels[0]);
    pixels.iter().map(tint).all(|tint| (0..2).all(|axis| (tint[axis] - first[axis]).abs() <= 6.0))
}
