//! Laying a drawn plate into a picture.

use image::RgbImage;
use plate_pipeline::Quad;

use super::face::Face;
use super::text::Design;
use super::typefaces::Typefaces;
use crate::canvas::{Canvas, byte};
use crate::data::photo::{self, Light, Photo};
use crate::rng::Rng;

/// Warps `face` into `scene` so that the plate's corners are at `quad`, lit like the place it covers.
///
/// `brightness` is that place's, from 0 to 1.
pub fn paste(scene: &mut Canvas, face: Face, quad: &Quad, brightness: f32, rng: &mut Rng) {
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
    rng.replay(Light::CHANNELS.into_iter().enumerate(), |(channel, light), rng| {
        let pixels = photo.pixels().map(|pixel| pixel[channel].into()).collect();
        let mut scene =
            Canvas { width: photo.width() as usize, height: photo.height() as usize, pixels };
        paste_in_good_light(&mut scene, design, typefaces, quad, light, rng);
        photo.pixels_mut().zip(scene.pixels).for_each(|(pixel, tone)| pixel[channel] = byte(tone));
    });
}

/// One channel of [`paste_in_colour`].
pub(crate) fn paste_in_good_light(
    scene: &mut Canvas,
    design: &Design,
    typefaces: &Typefaces,
    quad: &Quad,
    light: Light,
    rng: &mut Rng,
) {
    paste(scene, Face::draw(design, typefaces, quad.width(), light, rng), quad, 0.47, rng);
    scene.blur(0.5);
}
