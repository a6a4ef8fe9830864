//! Where the recipes draw their examples from: real data, and synthetic plates over it.

use plate_pipeline::Quad;

use crate::data::Data;
use crate::data::photo::{Corners, Example};
use crate::rng::Rng;
use crate::synth::augment::Pose;
use crate::synth::{Setting, Synthesiser};

#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub data: &'a Data,
    pub synthesiser: Synthesiser<'a>,
}

impl Sources<'_> {
    /// A plate-shaped place in a background.
    pub fn empty_place(&self, rng: &mut Rng) -> Example {
        let photo = rng.pick(&self.data.backgrounds).clone();
        let centre =
            photo.whole().homography().apply([rng.between(0.12, 0.88), rng.between(0.12, 0.88)]);
        let width = rng.scale_between(30.0, 130.0);
        let pose =
            Pose { scale: [width, width * 0.32], shear: rng.normal(0.1), turn: rng.normal(0.08) };
        Example {
            photo,
            quad: pose.place(&Quad::UNIT, centre),
            corners: Corners::Exact,
            truth: None,
        }
    }

    /// A synthetic plate over a real one, or now and then on a background.
    pub fn synthesise(&self, setting: Setting, rng: &mut Rng) -> Example {
        let hosts = if setting == Setting::Patch { &self.data.patches } else { &self.data.scenes };
        let host = if rng.chance(0.2) { self.empty_place(rng) } else { rng.pick(hosts).clone() };
        self.synthesiser.draw(setting, &host, rng)
    }
}
