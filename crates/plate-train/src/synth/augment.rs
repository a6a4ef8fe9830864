//! The changes of light, focus and placement that each training sample gets afresh.

use image::codecs::jpeg::JpegEncoder;
use image::{GrayImage, ImageFormat};
use plate_pipeline::{Point, Quad};

use crate::canvas::{Canvas, byte};
use crate::rng::Rng;

/// How hard [`relight`] is on a view.
#[derive(Clone, Copy, Debug)]
pub struct Harshness {
    /// The deviation of the widest round blur, in pixels.
    pub blur: f32,
    /// The share of views turned to negatives, which makes blue plates teach dark-on-light ones.
    pub inversion: f32,
}

/// Blur, shade, glare, gain, gamma, haze, specks and noise.
pub fn relight(view: &mut Canvas, harshness: Harshness, rng: &mut Rng) {
    if rng.chance(0.3) {
        view.add_noise(rng.between(0.0, 12.0), rng);
    }
    view.blur(0.25 + rng.mostly_small(harshness.blur, 3));
    view.smear(rng.mostly_small(harshness.blur * 1.9, 5), rng.between(0.0, std::f32::consts::PI));
    if rng.chance(0.05) {
        view.streak(rng.between(1.0, 5.5) * harshness.blur, rng.normal(0.3));
    }
    if rng.chance(0.08) {
        let gain = rng.scale_between(1.3, 4.0).min(greatest_gain(view));
        view.overexpose(gain, rng.between(0.0, 0.7), rng.between(0.6, 1.8));
    }
    if rng.chance(0.15) {
        view.sharpen(rng.between(0.6, 1.5), rng.between(0.3, 1.5));
    }
    let shade = rng.between(0.0, 0.25);
    view.vary([4, 2], rng, |tone, field| tone * (1.0 + field * shade).max(0.3));
    if rng.chance(0.2) {
        let edge = rng.between(1.5, 12.0);
        let depth = rng.between(0.0, 0.65);
        view.vary([2, 2], rng, |tone, field| {
            tone * (1.0 - depth * (field * edge + 0.5).clamp(0.0, 1.0))
        });
    }
    if rng.chance(0.2) {
        let glare = rng.between(0.0, 80.0);
        view.vary([6, 3], rng, |tone, field| tone + field.max(0.0) * glare);
    }
    change_tones(view, harshness.inversion, rng);
    if rng.chance(0.2) {
        let speck = rng.between(0.0, 255.0);
        view.vary(
            [view.width / 4, view.height / 4],
            rng,
            |tone, field| if field > 2.1 { speck } else { tone },
        );
    }
    let grain = rng.mostly_small(0.16, 2) * view.deviation();
    if grain > 0.5 {
        view.add_noise(grain, rng);
        view.vary([view.width / 2, view.height / 2], rng, |tone, field| tone + field * grain);
    }
    view.map(|tone| byte(tone).into());
}

/// The exposure beyond which the darker tones of a view would turn white too, and leave it blank.
pub fn greatest_gain(view: &Canvas) -> f32 {
    (215.0 / (view.mean() - 0.7 * view.deviation()).max(1.0)).max(1.0)
}

/// Gain, gamma, inversion and haze, as one curve.
fn change_tones(view: &mut Canvas, inversion: f32, rng: &mut Rng) {
    let gain = rng.normal(0.25).exp() / (view.mean() / 153.0).max(1.0);
    let gamma = rng.normal(0.3).exp();
    let inverted = rng.chance(inversion);
    let haze = if rng.chance(0.4) { rng.between(0.0, 0.8) } else { 0.0 };
    let haze_tone = rng.mostly_small(0.8, 2);
    let curve: [f32; 256] = std::array::from_fn(|tone| {
        let tone = (tone as f32 / 255.0).max(0.002).powf(gamma);
        let tone = if inverted { 1.0 - tone } else { tone };
        (tone + (haze_tone - tone) * haze) * 255.0
    });
    view.map(|tone| tone * gain);
    view.map(|tone| curve[usize::from(byte(tone))]);
}

/// Hides a rectangle under mud, paper or paint.
pub fn cover(view: &mut Canvas, area: [Point; 2], rng: &mut Rng) {
    let tone =
        if rng.chance(0.5) { rng.between(0.0, 255.0) } else { view.mean() * rng.between(0.5, 1.4) };
    let texture = Canvas::field(view.size(), [20, 4], rng);
    let roughness = rng.mostly_small(25.0, 2);
    view.paint(area, |_, at| tone + texture.at(at) * roughness);
}

/// Gives a plate's surroundings the tone of its ground. In grey, a yellow plate on a green bus has no edge.
pub fn camouflage(view: &mut Canvas, plate: &Quad, rng: &mut Rng) {
    let homography = plate.homography();
    let mut tones: Vec<f32> = (0..64)
        .map(|_| view.at(homography.apply([(); 2].map(|()| rng.between(0.08, 0.92)))))
        .collect();
    // Most of a plate is ground.
    let ground = *tones.select_nth_unstable_by(32, f32::total_cmp).1 * rng.between(0.9, 1.1);
    let inside = plate.grown([rng.between(-0.02, 0.0), rng.between(-0.08, 0.0)]);
    let mean = view.mean();
    let trace = rng.between(0.0, 0.6);
    let [low, high] = plate.bounds();
    let reach = |rng: &mut Rng| {
        [rng.between(0.05, 0.8) * plate.width(), rng.between(0.1, 1.0) * plate.height()]
    };
    let before = reach(rng);
    let after = reach(rng);
    let area = [[low[0] - before[0], low[1] - before[1]], [high[0] + after[0], high[1] + after[1]]];
    view.paint(
        area,
        |tone, at| if inside.contains(at) { tone } else { ground + (tone - mean) * trace },
    );
}

/// The picture after being saved as a JPEG of this quality.
pub fn compress(picture: GrayImage, quality: u8) -> GrayImage {
    let mut file = Vec::new();
    let saved = picture.write_with_encoder(JpegEncoder::new_with_quality(&mut file, quality));
    saved
        .and_then(|()| image::load_from_memory_with_format(&file, ImageFormat::Jpeg))
        .map_or(picture, |loaded| loaded.into_luma8())
}

/// The deviations with which a quad is misplaced, as shares of its width and of its height.
#[derive(Clone, Copy, Debug)]
pub struct Misplacement {
    /// Of the whole.
    pub shift: [f32; 2],
    /// Of its size.
    pub stretch: [f32; 2],
    /// Of its slant and its tilt.
    pub shear: [f32; 2],
    /// Of each corner alone.
    pub corner: [f32; 2],
}

impl Misplacement {
    /// The unit square, misplaced `strength` times as far as usual.
    pub fn draw(&self, strength: f32, rng: &mut Rng) -> Quad {
        let [shift, stretch, shear] = [self.shift, self.stretch, self.shear]
            .map(|axes| axes.map(|deviation| rng.normal(deviation)));
        let moved = Quad::UNIT.map(|corner| {
            [0, 1].map(|axis| {
                let together = shift[axis]
                    + (corner[axis] - 0.5) * stretch[axis]
                    + (corner[1 - axis] - 0.5) * shear[axis];
                corner[axis] + (together + rng.normal(self.corner[axis])) * strength
            })
        });
        if moved.grown([0.3, 0.6]).is_convex() { moved } else { Quad::UNIT }
    }
}

/// A map that scales, shears, turns and moves points.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    /// The scale across and down.
    pub scale: [f32; 2],
    /// How far a point moves across for each step down.
    pub shear: f32,
    /// The clockwise turn, in radians.
    pub turn: f32,
}

impl Pose {
    /// `quad` posed about its centre, which moves to `centre`.
    pub fn place(&self, quad: &Quad, centre: Point) -> Quad {
        let [from_x, from_y] = quad.centre();
        let (sin, cos) = self.turn.sin_cos();
        quad.map(|[x, y]| {
            let y = (y - from_y) * self.scale[1];
            let x = (x - from_x) * self.scale[0] + y * self.shear;
            [centre[0] + x * cos - y * sin, centre[1] + x * sin + y * cos]
        })
    }
}

/// The part of a photo that a canvas of `size` shows when the photo's quad `from` lands on `to`.
/// The two must differ by a [`Pose`].
pub fn window(from: &Quad, to: &Quad, size: [usize; 2]) -> Quad {
    // Three corners fix such a map, and leaving the fourth out keeps far points stable.
    let parallelogram =
        |&Quad([a, b, _, d]): &Quad| Quad([a, b, [b[0] + d[0] - a[0], b[1] + d[1] - a[1]], d]);
    parallelogram(from).part(&parallelogram(to).locate(&crate::data::photo::rectangle(size)))
}

/// The frame of a tight crop around a plate, which may cut into its rim.
pub fn tight_frame(quad: &Quad, rng: &mut Rng) -> [Point; 2] {
    let [low, high] = quad.bounds();
    let spare = if rng.chance(0.25) { rng.between(0.0, 0.22) } else { 0.0 };
    // A tilted plate leaves its corners empty, so people crop those off.
    let tilt = (high[1] - low[1] - quad.height()).max(0.0) * rng.between(0.0, 0.3);
    let [left, right] = [(); 2].map(|()| (rng.between(-0.035, 0.035) + spare) * quad.width());
    let [top, bottom] = [(); 2].map(|()| (rng.between(-0.16, 0.1) + spare) * quad.height() - tilt);
    [[low[0] - left, low[1] - top], [high[0] + right, high[1] + bottom]]
}

/// A frame that cuts off one end of a plate.
pub fn cutting_frame(quad: &Quad, rng: &mut Rng) -> [Point; 2] {
    let share = rng.between(0.05, 0.27);
    let side = rng.below(2);
    let mut frame = [[f32::MIN; 2], [f32::MAX; 2]];
    frame[side][0] = quad.homography().apply([[share, 1.0 - share][side], 0.5])[0];
    frame
}
