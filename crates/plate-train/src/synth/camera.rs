//! What a camera does to a scene: motion, exposure, sharpening, noise and compression.

use plate_pipeline::Quad;

use super::augment::{compress, greatest_gain};
use crate::canvas::Canvas;
use crate::data::photo::{self, Light, Photo};
use crate::rng::Rng;

/// A photo of a scene with one grey channel, or with red, green and blue, that has a plate at `plate`.
pub fn photograph(mut channels: Vec<Canvas>, plate: &Quad, rng: &mut Rng) -> Photo {
    let width = plate.width();
    // Exposure stops where the plate's darkest channel would go blank.
    let most_gain =
        channels.iter().map(|channel| greatest_gain(&tones(channel, plate))).fold(1.0, f32::max);
    let most_gain = if channels.len() == 1 {
        most_gain
    } else {
        most_gain.min(1.25 * greatest_gain(&tones(&channels[1], plate)))
    };
    rng.replay(&mut channels, |channel, rng| {
        if rng.chance(0.1) {
            let angle = if rng.chance(0.7) { rng.normal(0.25) } else { rng.between(-1.6, 1.6) };
            channel.streak(rng.between(0.015, 0.07) * width, angle);
        }
        if rng.chance(0.17) {
            let gain = rng.scale_between(1.3, 4.5).min(most_gain);
            channel.overexpose(gain, rng.between(0.0, 0.8), rng.between(0.004, 0.012) * width);
        }
        // A flash on a dirty lens lays a bright veil over everything.
        if rng.chance(0.08) {
            let veil = rng.between(0.1, 0.55);
            channel.map(|tone| tone + (255.0 - tone) * veil);
        }
        if rng.chance(0.4) {
            let amount =
                if rng.chance(0.25) { rng.between(1.5, 2.8) } else { rng.between(0.3, 1.5) };
            channel.sharpen(rng.between(0.7, 1.8), amount);
        }
        channel.add_noise(rng.between(0.0, 4.0), rng);
    });
    let (luma, chroma) = to_yuv(channels);
    if rng.chance(0.35) {
        return Photo::new(
            luma.to_image(),
            chroma.map(|planes| planes.map(|plane| plane.to_image())),
        );
    }
    // The lowest qualities stand in for video, and would leave nothing of a small plate.
    let is_video = width > 60.0 && rng.chance(0.2);
    let quality = if is_video { rng.between(10.0, 35.0) } else { rng.between(35.0, 95.0) } as u8;
    let save = |plane: Canvas| compress(plane.to_image(), quality);
    Photo::new(save(luma), chroma.map(|planes| planes.map(save)))
}

/// A lattice of a plate's tones.
fn tones(channel: &Canvas, plate: &Quad) -> Canvas {
    let mut lattice = Canvas::new([16, 5], 0.0);
    let to_scene = plate.homography();
    let whole = photo::rectangle(lattice.size()).bounds();
    lattice.paint(whole, |_, [x, y]| channel.at(to_scene.apply([0.05 + x / 17.8, 0.2 + y / 8.3])));
    lattice
}

/// The brightness, and from three channels U and V at half the size.
fn to_yuv(mut channels: Vec<Canvas>) -> (Canvas, Option<[Canvas; 2]>) {
    channels.iter_mut().for_each(|channel| channel.map(|tone| tone.clamp(0.0, 255.0)));
    let [red, green, blue] = match <[Canvas; 3]>::try_from(channels) {
        Ok(colour) => colour,
        Err(mut grey) => return (grey.remove(0), None),
    };
    let Light([red_share, green_share, blue_share]) = Light::GREY;
    let mut luma = green;
    luma.combine(&red, |green, red| green_share * green + red_share * red);
    luma.combine(&blue, |sum, blue| sum + blue_share * blue);
    let difference = |mut channel: Canvas, span: f32| {
        channel.combine(&luma, |tone, luma| 128.0 + (tone - luma) / span);
        let mut half = Canvas::new(channel.size().map(|side| side / 2), 0.0);
        let whole = photo::rectangle(half.size()).bounds();
        half.paint(whole, |_, at| channel.at(at.map(|value| 2.0 * value)));
        half
    };
    let chroma = [difference(blue, 1.772), difference(red, 1.402)];
    (luma, Some(chroma))
}
