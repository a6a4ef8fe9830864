//! Whole examples: real photos seen afresh, with drawn plates over and beside their own.

use plate_pipeline::internals::view;
use plate_pipeline::layout::Layouts;
use plate_pipeline::{Character, Quad};

use super::augment::{Pose, window};
use super::camera::photograph;
use super::face::Face;
use super::paste::paste;
use super::strangers;
use super::text::Design;
use super::typefaces::Typefaces;
use crate::canvas::Canvas;
use crate::data::example::{Corners, Example, Truth};
use crate::data::photo::{self, Light};
use crate::rng::Rng;

/// The width over the height of the plates that are drawn over.
const HOST_ASPECT_RATIO: f32 = 440.0 / 140.0;

/// How much of a photo is kept around a plate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A margin, at a size where the plate can be read.
    Patch,
    /// The vehicle, at the size where the finder sees it.
    Scene,
}

/// Draws plates of a table's layouts over real ones.
#[derive(Clone, Copy, Debug)]
pub struct Synthesiser<'a> {
    /// The layouts to draw.
    pub layouts: &'a Layouts,
    /// The shapes to draw them with.
    pub typefaces: &'a Typefaces,
    /// Colour takes three times as long, and the aligner and the segmenter do not see it.
    pub in_colour: bool,
}

/// A host's photo from a new distance and angle, before the camera has taken it.
struct Stage {
    lights: Vec<Light>,
    /// One for each light.
    channels: Vec<Canvas>,
    /// Where the host's plate now is.
    quad: Quad,
    /// How brightly that plate is lit, from 0 to 1.
    brightness: f32,
}

impl Synthesiser<'_> {
    /// A new synthetic plate over the plate of `host`, or over the place that `host` marks.
    pub fn draw(&self, setting: Setting, host: &Example, rng: &mut Rng) -> Example {
        let mut design = Design::any(self.layouts, rng);
        // A withdrawn or invented plate has some other hanzi, and must not be given the nearest province.
        if let Some(place) = design.layout.province_place().filter(|_| rng.chance(0.045)) {
            let replace = |(index, own)| if index == place { Character::HIDDEN } else { own };
            design.text = design.text.chars().enumerate().map(replace).collect();
        }
        self.draw_design(setting, host, &design, rng)
    }

    /// As [`Self::draw`], with a plate of another country.
    pub fn draw_foreign(&self, setting: Setting, host: &Example, rng: &mut Rng) -> Example {
        let example = self.draw_design(setting, host, &strangers::foreign_plate(rng), rng);
        Example { truth: example.truth.map(|truth| Truth { is_foreign: true, ..truth }), ..example }
    }

    /// As [`Self::draw`], with a given plate.
    pub fn draw_design(
        &self,
        setting: Setting,
        host: &Example,
        design: &Design,
        rng: &mut Rng,
    ) -> Example {
        let tallness = (HOST_ASPECT_RATIO / design.layout.grid.aspect_ratio()).max(1.0);
        let tallness = if tallness > 1.1 { tallness * rng.between(0.86, 1.05) } else { tallness };
        let mut stage = self.stage(setting, host, tallness, rng);
        // A little larger, so that no rim of the real plate shows.
        let margin = rng.between(0.01, 0.05);
        stage.quad = stage.quad.grown([margin, (tallness - 1.0) / 2.0 + margin]);
        let neighbours = self.add_neighbours(&mut stage, rng);
        let quad = stage.quad;
        self.add_plate(&mut stage, design, &quad, rng);
        let softness = rng.between(0.3, 1.0) * (quad.width() / 136.0).max(0.6);
        stage.channels.iter_mut().for_each(|channel| channel.blur(softness));
        let truth = Truth::new(&design.layout, &design.text).painted(Some(design.paint.ground));
        let photo = photograph(stage.channels, &quad, rng);
        Example { photo, quad, corners: Corners::Exact, truth: Some(truth), neighbours }
    }

    /// A real plate as another camera might have taken it: smaller, at a new angle, in other light.
    pub fn repose(&self, setting: Setting, example: &Example, rng: &mut Rng) -> Example {
        let mut stage = self.stage(setting, example, 1.0, rng);
        let is_marked = example.corners != Corners::Cropped;
        let neighbours = if is_marked { self.add_neighbours(&mut stage, rng) } else { Vec::new() };
        let photo = photograph(stage.channels, &stage.quad, rng);
        Example { photo, quad: stage.quad, neighbours, ..example.clone() }
    }

    /// A clock, a caption or a name, written over the place that `host` marks.
    pub fn draw_lettering(&self, host: &Example, rng: &mut Rng) -> Example {
        let lights = if self.in_colour { &Light::CHANNELS[..] } else { &[Light::GREY] };
        let mut channels = host.photo.sample_in(lights, &host.quad.grown([0.7, 1.3]), [300, 130]);
        let height = rng.between(16.0, 28.0);
        let mut quad = Quad::UNIT;
        rng.replay(&mut channels, |channel, rng| {
            fill_unseen(channel);
            quad = strangers::write(channel, height, self.typefaces, rng);
            channel.blur(rng.between(0.3, 0.9));
        });
        Example::new(photograph(channels, &quad, rng), quad, Corners::Exact, None)
    }

    /// `tallness` is how many times as tall as the host's the plate will be.
    fn stage(&self, setting: Setting, host: &Example, tallness: f32, rng: &mut Rng) -> Stage {
        let width = match (setting, rng.between(0.0, 1.0)) {
            (Setting::Patch, ..0.38) => rng.between(115.0, 160.0),
            (Setting::Patch, ..0.76) => rng.between(60.0, 125.0),
            (Setting::Patch, _) => rng.between(31.0, 62.0),
            (Setting::Scene, _) => rng.between(46.0, 60.0),
        };
        let scale = width / host.quad.width();
        let squeeze = if rng.chance(0.15) { rng.between(1.0, 1.7) } else { 1.0 };
        let turn = rng.normal(0.05) * if rng.chance(0.15) { 3.0 } else { 1.0 };
        let pose = Pose { scale: [scale, scale * squeeze], shear: rng.normal(0.05), turn };
        let size = match setting {
            Setting::Patch => {
                let [low, high] =
                    pose.place(&host.quad, [0.0; 2]).grown([0.3, tallness * 1.15 - 0.5]).bounds();
                [0, 1].map(|axis| ((high[axis] - low[axis]) as usize).clamp(32, 320))
            }
            Setting::Scene => [208, 208],
        };
        let quad = pose.place(&host.quad, size.map(|side| side as f32 / 2.0));
        let lights = if self.in_colour {
            Light::CHANNELS.into()
        } else if rng.chance(0.15) {
            // A second look is at the red channel, and infrared cameras see much the same.
            vec![Light::CHANNELS[0]]
        } else {
            vec![Light::GREY]
        };
        let mut channels = host.photo.sample_in(&lights, &window(&host.quad, &quad, size), size);
        channels.iter_mut().for_each(fill_unseen);
        let brightness = photo::sample(&host.photo.pyramid(), &host.quad, [16, 4]).mean() / 255.0;
        Stage {
            lights,
            channels,
            quad,
            brightness: if brightness.is_nan() { 0.45 } else { brightness },
        }
    }

    fn add_plate(&self, stage: &mut Stage, design: &Design, quad: &Quad, rng: &mut Rng) {
        rng.replay(stage.channels.iter_mut().zip(&stage.lights), |(channel, &light), rng| {
            let face = Face::draw(design, self.typefaces, quad.width(), light, rng);
            paste(channel, face, quad, stage.brightness, rng);
        });
    }

    /// Now and then puts plates and signs above, below or beside the stage's own, and returns the plates.
    fn add_neighbours(&self, stage: &mut Stage, rng: &mut Rng) -> Vec<Quad> {
        let steps: &[[f32; 2]] = match rng.between(0.0, 1.0) {
            ..0.07 => &[[0.0, 1.0]],
            ..0.12 => &[[0.0, -1.0]],
            ..0.135 => &[[1.0, 0.0]],
            ..0.15 => &[[-1.0, 0.0]],
            // A sheet of plates.
            ..0.17 => &[[0.0, -1.0], [0.0, 1.0], [-1.0, 0.0], [1.0, 0.0], [1.0, 1.0], [-1.0, -1.0]],
            _ => return Vec::new(),
        };
        let pitch = [1.02 + rng.mostly_small(0.3, 2), 1.04 + rng.mostly_small(0.9, 2)];
        let mut plates = Vec::new();
        for step in steps {
            let is_sign = steps.len() == 1 && rng.chance(0.35);
            let mut design = match is_sign {
                true => strangers::sign(rng),
                false if rng.chance(0.2) => strangers::foreign_plate(rng),
                false => Design::any(self.layouts, rng),
            };
            if design.layout.grid.aspect_ratio() < 2.5 && !is_sign {
                design = strangers::foreign_plate(rng);
            }
            let narrower = if is_sign { rng.between(0.0, 0.2) } else { 0.0 };
            let [left, top] = [step[0] * pitch[0] + rng.normal(0.02), step[1] * pitch[1]];
            let quad = stage
                .quad
                .part(&Quad::rectangle([left + narrower, top], [left + 1.0 - narrower, top + 1.0]));
            if quad.is_convex() && quad.width() < 2.0 * stage.quad.width() {
                self.add_neighbour(stage, &design, &quad, rng);
                plates.extend((!is_sign).then_some(quad));
            }
        }
        plates
    }

    /// Its holder must not cover the stage's own plate, so that is put back afterwards.
    fn add_neighbour(&self, stage: &mut Stage, design: &Design, quad: &Quad, rng: &mut Rng) {
        let before = stage.channels.clone();
        self.add_plate(stage, design, quad, rng);
        let own = stage.quad;
        for (channel, before) in stage.channels.iter_mut().zip(before) {
            channel.paint(
                own.bounds(),
                |tone, at| if own.contains(at) { before.at(at) } else { tone },
            );
        }
    }
}

fn fill_unseen(canvas: &mut Canvas) {
    view::fill_unseen(&mut canvas.pixels);
}
