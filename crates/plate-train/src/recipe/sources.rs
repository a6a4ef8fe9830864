//! Where the recipes draw their examples from: real data, and synthetic plates over it.

use plate_pipeline::Quad;

use crate::data::Data;
use crate::data::example::{Corners, Example};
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
        Example::new(photo, pose.place(&Quad::UNIT, centre), Corners::Exact, None)
    }

    /// The same sources, with synthetic plates in colour.
    pub fn in_colour(self) -> Self {
        Self { synthesiser: Synthesiser { in_colour: true, ..self.synthesiser }, ..self }
    }

    /// A synthetic Chinese plate.
    pub fn synthesise(&self, setting: Setting, rng: &mut Rng) -> Example {
        self.synthesiser.draw(setting, &self.host(setting, rng), rng)
    }

    /// A synthetic plate, which is now and then a foreign one.
    pub fn synthesise_any(&self, setting: Setting, rng: &mut Rng) -> Example {
        if rng.chance(0.08) {
            self.synthesiser.draw_foreign(setting, &self.host(setting, rng), rng)
        } else {
            self.synthesise(setting, rng)
        }
    }

    /// One of `examples` as another camera might have taken it.
    pub fn repose(&self, setting: Setting, examples: &[Example], rng: &mut Rng) -> Example {
        self.synthesiser.repose(setting, rng.pick(examples), rng)
    }

    /// A clock, a caption or a name on a background.
    pub fn lettering(&self, rng: &mut Rng) -> Example {
        self.synthesiser.draw_lettering(&self.empty_place(rng), rng)
    }

    /// A real plate to draw over, or now and then a background.
    fn host(&self, setting: Setting, rng: &mut Rng) -> Example {
        let hosts = if setting == Setting::Patch { &self.data.patches } else { &self.data.scenes };
        if rng.chance(0.2) { self.empty_place(rng) } else { rng.pick(hosts).clone() }
    }
}
