use image::RgbImage;
use plate_pipeline::internals::view;
use plate_pipeline::layout::{DIGITS, Form, Layouts, OFFICES, Route};
use plate_pipeline::{Character, Quad};

use super::augment::{Pose, compress, window};
use super::face::{Face, Light};
use super::text::Design;
use super::typefaces::Typefaces;
use crate::canvas::{Canvas, byte};
use crate::data::photo::{self, Corners, Example, Photo, Truth};
use crate::rng::Rng;

/// Warps `face` into `scene` so that the plate's corners are at `quad`, lit like the place it covers.
///
/// `brightness` is that place's, from 0 to 1.
fn paste(scene: &mut Canvas, face: Face, quad: &Quad, brightness: f32, rng: &mut Rng) {
    let Face { mut canvas, plate } = face;
    let haze = rng.mostly_small(0.55, 2);
    let haze_tone = rng.between(60.0, 190.0);
    let gain = (brightness * rng.between(1.3, 2.7)).clamp(0.25, 1.25);
    let shade = rng.between(0.0, 0.15);
    let grime = rng.between(0.0, 0.09);
    canvas.vary([4, 2], rng, |tone, field| {
        (tone + (haze_tone - tone) * haze) * gain * (1.0 + field * shade)
    });
    canvas.vary([25, 9], rng, |tone, field| tone * (1.0 + field * grime));
    let face = Photo::from(canvas.to_image());
    let [low, high] = quad.part(&plate.locate(&face.whole())).bounds();
    let (low, high) = (low.map(f32::floor), high.map(f32::ceil));
    let size = [0, 1].map(|axis| ((high[axis] - low[axis]) as usize).min(2 * scene.size()[axis]));
    let area = photo::rectangle(size).map(|[x, y]| [x + low[0], y + low[1]]);
    let warped = photo::sample(&face.pyramid(), &plate.part(&quad.locate(&area)), size);
    scene.paint(area.bounds(), |old, [x, y]| {
        let tone = warped.pixels[(y - low[1]) as usize * warped.width + (x - low[0]) as usize];
        if tone.is_nan() { old } else { tone }
    });
}

/// Draws a plate into a colour photo in good light, with its corners at `quad`.
pub fn paste_in_colour(
    photo: &mut RgbImage,
    design: &Design,
    typefaces: &Typefaces,
    quad: &Quad,
    rng: &mut Rng,
) {
    let start = rng.clone();
    for (channel, light) in Light::CHANNELS.into_iter().enumerate() {
        *rng = start.clone();
        let pixels = photo.pixels().map(|pixel| pixel[channel].into()).collect();
        let mut scene =
            Canvas { width: photo.width() as usize, height: photo.height() as usize, pixels };
        paste(&mut scene, Face::draw(design, typefaces, quad.width(), light, rng), quad, 0.47, rng);
        scene.blur(0.5);
        photo.pixels_mut().zip(scene.pixels).for_each(|(pixel, tone)| pixel[channel] = byte(tone));
    }
}

/// How much of a photo is kept around a plate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A margin, at a size where the plate can be read.
    Patch,
    /// The vehicle, at the size where the finder sees it.
    Scene,
}

impl Setting {
    /// The surroundings of `host`'s plate from a new distance and angle, and the plate's corners in them.
    fn reframe(self, host: &Example, tallness: f32, rng: &mut Rng) -> (Canvas, Quad) {
        let width = match self {
            Self::Patch if rng.chance(0.5) => rng.between(115.0, 160.0),
            Self::Patch => rng.between(55.0, 125.0),
            Self::Scene => rng.between(46.0, 60.0),
        };
        let scale = width / host.quad.width();
        let squeeze = if rng.chance(0.15) { rng.between(1.0, 1.7) } else { 1.0 };
        let turn = rng.normal(0.05) * if rng.chance(0.15) { 3.0 } else { 1.0 };
        let pose = Pose { scale: [scale, scale * squeeze], shear: rng.normal(0.05), turn };
        let size = match self {
            Self::Patch => {
                let [low, high] =
                    pose.place(&host.quad, [0.0; 2]).grown([0.3, tallness * 1.15 - 0.5]).bounds();
                [0, 1].map(|axis| ((high[axis] - low[axis]) as usize).clamp(32, 320))
            }
            Self::Scene => [240, 240],
        };
        let quad = pose.place(&host.quad, size.map(|side| side as f32 / 2.0));
        let mut canvas =
            photo::sample(&host.photo.pyramid(), &window(&host.quad, &quad, size), size);
        view::fill_unseen(&mut canvas.pixels);
        (canvas, quad)
    }
}

/// Draws plates of a table's layouts over real ones.
#[derive(Clone, Copy, Debug)]
pub struct Synthesiser<'a> {
    /// The layouts to draw.
    pub layouts: &'a Layouts,
    /// The shapes to draw them with.
    pub typefaces: &'a Typefaces,
}

impl Synthesiser<'_> {
    /// A new synthetic plate over the plate of `host`, or over the place that `host` marks.
    pub fn draw(&self, setting: Setting, host: &Example, rng: &mut Rng) -> Example {
        let mut design = Design::any(self.layouts, rng);
        let mut truth = Truth::new(&design.layout, &design.text);
        // A foreign plate or a sign has no province, and must not be given the nearest one.
        if setting == Setting::Patch
            && design.layout.places[0].route == Route::Province
            && rng.chance(0.015)
        {
            let rest = || design.text.chars().skip(1);
            truth.text = [Character::HIDDEN].into_iter().chain(rest()).collect();
            let stranger =
                if rng.chance(0.8) { rng.character(OFFICES) } else { rng.character(DIGITS) };
            design.text = [stranger].into_iter().chain(rest()).collect();
        }
        // How many times as tall as the plate that it covers.
        let grid = &design.layout.grid;
        let tallness = match grid.form {
            Form::ONE_ROW => 1.0,
            _ => 440.0 / 140.0 / grid.aspect_ratio() * rng.between(0.86, 1.05),
        };
        let (mut canvas, covered) = setting.reframe(host, tallness, rng);
        // A little larger, so that no rim of the real plate shows.
        let spare = rng.between(0.01, 0.05);
        let quad = covered.grown([spare, (tallness - 1.0) / 2.0 + spare]);
        let brightness = photo::sample(&host.photo.pyramid(), &host.quad, [16, 4]).mean() / 255.0;
        let face = Face::draw(&design, self.typefaces, quad.width(), Light::GREY, rng);
        paste(&mut canvas, face, &quad, if brightness.is_nan() { 0.45 } else { brightness }, rng);
        canvas.blur(rng.between(0.3, 1.0) * (quad.width() / 136.0).max(0.6));
        Example {
            photo: photograph(canvas, rng),
            quad,
            corners: Corners::Exact,
            truth: Some(truth),
        }
    }
}

/// A real plate as another camera might have taken it: smaller, at a new angle, compressed again.
pub fn repose(example: &Example, rng: &mut Rng) -> Example {
    let (canvas, quad) = Setting::Patch.reframe(example, 1.0, rng);
    Example { photo: photograph(canvas, rng), quad, ..example.clone() }
}

/// Adds a camera's sharpening, noise and compression.
fn photograph(mut canvas: Canvas, rng: &mut Rng) -> Photo {
    if rng.chance(0.4) {
        canvas.sharpen(rng.between(0.7, 1.8), rng.between(0.3, 1.5));
    }
    canvas.add_noise(rng.between(0.0, 4.0), rng);
    let picture = canvas.to_image();
    if rng.chance(0.6) { compress(picture, rng.between(35.0, 92.0) as u8) } else { picture }.into()
}
