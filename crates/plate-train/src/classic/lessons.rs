//! The characters that the classic reader learns from, cut by its own segmenter.

use std::path::Path;

use plate_pipeline::classic::{self, Role};
use plate_pipeline::layout::Layouts;
use plate_pipeline::{Kind, Reader};
use rayon::prelude::*;

use crate::TrainError;
use crate::data::characters::Sample;
use crate::data::labels::{Label, read_labels};
use crate::data::loading::load_grey;
use crate::data::photo::{Corners, Example, Photo, Truth};
use crate::rng::Rng;
use crate::synth::{Setting, Synthesiser, Typefaces};

/// One text, or one loose character, in this many is kept out of training.
const HELD_OUT: u32 = 5;

/// Labelled characters, sorted by their use.
#[derive(Clone, Debug, Default)]
pub struct Lessons {
    /// Real characters to train on.
    pub real: Vec<Sample>,
    /// Characters that make up for those that are rare in `real`.
    pub synthetic: Vec<Sample>,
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

    /// Draws `count` plates over those of `hosts`, and cuts the ordinary ones, which are about half.
    pub fn add_synthetic(
        &mut self,
        count: u64,
        hosts: &[Example],
        typefaces: &Typefaces,
        seed: u64,
    ) {
        let synthesiser = Synthesiser { layouts: Layouts::builtin(), typefaces };
        let draw = |index| {
            let mut rng = Rng::new(&[seed, index]);
            let host = (!hosts.is_empty()).then(|| rng.pick(hosts))?;
            cut(&synthesiser.draw(Setting::Patch, host, &mut rng))
        };
        self.synthetic.par_extend((0..count).into_par_iter().filter_map(draw).flatten_iter());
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
        let photo = Photo::from(load_grey(&label.file)?);
        let quad = label.locate(&photo, reader);
        let truth = Some(Truth::new(layout, &label.text));
        Ok(quad.map(|quad| Example { photo, quad, corners: Corners::Marked, truth }))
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
