//! The characters that the classic reader learns from, cut by its own segmenter.

use std::path::Path;

use plate_pipeline::classic::{self, Role};
use plate_pipeline::layout::{Form, Layouts};
use plate_pipeline::{Kind, Quad, Reader};
use rayon::prelude::*;

use crate::TrainError;
use crate::canvas::Canvas;
use crate::data::characters::Sample;
use crate::data::example::{Corners, Example, Truth};
use crate::data::labels::{Label, read_labels};
use crate::data::loading::load_photo;
use crate::data::photo::Light;
use crate::rng::Rng;
use crate::synth::augment::{Pose, compress};
use crate::synth::{Design, Setting, Synthesiser, Typefaces, paste_in_good_light};

/// One text, or one loose character, in this many is kept out of training.
const HELD_OUT: u32 = 5;

/// Labelled characters, sorted by their use.
#[derive(Clone, Debug, Default)]
pub struct Lessons {
    /// Real characters to train on.
    pub real: Vec<Sample>,
    /// Characters that make up for those that are rare in `real`.
    pub synthetic: Vec<Sample>,
    /// Characters in the project's own typeface, which the nets learn beside the real one.
    pub own_typeface: Vec<Sample>,
    /// More of those, to calibrate on.
    pub own_typeface_held_out: Vec<(Role, Sample)>,
    /// Real characters to calibrate on, with the net that each was routed to.
    pub held_out: Vec<(Role, Sample)>,
}

impl Lessons {
    /// Adds characters that were cut already.
    pub fn add_characters(&mut self, samples: &[Sample]) {
        for (index, &sample) in (1u32..).zip(samples) {
            if index.is_multiple_of(HELD_OUT) {
                let roles =
                    Role::ALL.into_iter().filter(|role| role.alphabet().contains(sample.label));
                self.held_out.extend(roles.map(|role| (role, sample)));
            } else {
                self.real.push(sample);
            }
        }
    }

    /// Cuts real plates, and returns how many of them could be cut.
    ///
    /// They are held out by text, so that no vehicle is seen both in training and in calibration.
    pub fn add_plates(&mut self, plates: &[Example]) -> usize {
        let cuts: Vec<_> = plates.par_iter().filter_map(cut).collect();
        for samples in &cuts {
            let text = String::from_iter(samples.map(|sample| sample.label));
            if crc32fast::hash(text.as_bytes()).is_multiple_of(HELD_OUT) {
                self.held_out.extend(Role::BY_PLACE.into_iter().zip(*samples));
            } else {
                self.real.extend(samples);
            }
        }
        cuts.len()
    }

    /// Draws `count` ordinary plates over those of `hosts`, and cuts them.
    pub fn add_synthetic(
        &mut self,
        count: u64,
        hosts: &[Example],
        typefaces: &Typefaces,
        seed: u64,
    ) {
        let synthesiser = Synthesiser { layouts: Layouts::builtin(), typefaces, in_colour: false };
        let draw = |index| {
            let mut rng = Rng::new(&[seed, index]);
            let host = (!hosts.is_empty()).then(|| rng.pick(hosts))?;
            let design = Design::random(Layouts::builtin().commonest(Form::ONE_ROW), &mut rng);
            let plate = synthesiser.draw_design(Setting::Patch, host, &design, &mut rng);
            // Thirteen counts cannot tell the characters of a smaller plate apart.
            (plate.quad.width() > 70.0).then(|| cut(&plate))?
        };
        self.synthetic.par_extend((0..count).into_par_iter().filter_map(draw).flatten_iter());
    }

    /// Draws `count` ordinary plates in the stroke font, in good light, and cuts them.
    ///
    /// Thirteen counts do not carry over from one typeface to another, so without these the reader
    /// could not read the project's own fixtures.
    pub fn add_own_typeface(&mut self, count: u64, seed: u64) {
        let typefaces = Typefaces::stroke_font();
        let layout = Layouts::builtin().commonest(Form::ONE_ROW);
        let draw = |index| {
            let rng = &mut Rng::new(&[seed, index, 1]);
            let design = Design::random(layout, rng);
            let width = rng.between(110.0, 190.0);
            let pose = Pose {
                scale: [width, width * 0.32],
                shear: rng.normal(0.04),
                turn: rng.normal(0.05),
            };
            let quad = pose.place(&Quad::UNIT, [120.0, 60.0]);
            let mut scene = Canvas::new([240, 120], rng.between(40.0, 200.0));
            paste_in_good_light(&mut scene, &design, &typefaces, &quad, Light::GREY, rng);
            let photo = compress(scene.to_image(), rng.between(70.0, 95.0) as u8).into();
            cut(&Example::new(photo, quad, Corners::Exact, Some(Truth::new(layout, &design.text))))
        };
        let plates: Vec<_> = (0..count).into_par_iter().filter_map(draw).collect();
        let (held_out, kept) = plates.split_at(plates.len() / HELD_OUT as usize);
        self.own_typeface.extend(kept.as_flattened());
        self.own_typeface_held_out
            .extend(held_out.iter().flat_map(|&plate| Role::BY_PLACE.into_iter().zip(plate)));
    }
}

/// Loads the ordinary plates of a label table. Where it gives no corners, `reader` finds them.
pub fn load_plates(table: &Path, reader: &Reader) -> Result<Vec<Example>, TrainError> {
    let load = |label: &Label| {
        let Some(layout) =
            Layouts::builtin().find(&label.text).filter(|layout| layout.kind == Kind::Ordinary)
        else {
            return Ok(None);
        };
        let photo = load_photo(&label.file)?;
        let quad = label.locate(&photo, reader);
        let truth = Some(Truth::new(layout, &label.text));
        Ok(quad.map(|quad| Example::new(photo, quad, Corners::Marked, truth)))
    };
    let loaded: Result<Vec<_>, TrainError> = read_labels(table)?.par_iter().map(load).collect();
    let plates: Vec<_> = loaded?.into_iter().flatten().collect();
    if plates.is_empty() {
        return Err(TrainError::data(
            table,
            "no ordinary plate of seven characters was found in it",
        ));
    }
    Ok(plates)
}

fn cut(plate: &Example) -> Option<[Sample; 7]> {
    let truth = plate.truth.as_ref().filter(|truth| truth.layout.kind == Kind::Ordinary)?;
    let pieces = classic::cut(
        Layouts::builtin(),
        &plate.photo.pyramid(),
        &plate.quad,
        truth.layout.grid.form,
    )
    .ok()?;
    let samples = truth.text.chars().zip(pieces);
    let samples = samples.map(|(label, character)| Sample { label, character });
    Vec::from_iter(samples).try_into().ok()
}
