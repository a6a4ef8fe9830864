//! Adapts a trained reader to the photos of one camera, given only their texts.

use std::collections::BTreeSet;
use std::path::PathBuf;

use bp_core::Network;
use image::imageops;
use plate_pipeline::layout::{Layout, Layouts};
use plate_pipeline::{Model, Reader};
use rayon::prelude::*;

use super::checkpoint::Plan;
use super::ctc_loss::learn_strips;
use super::fingerprint::Fingerprint;
use super::grow;
use super::learner::{Learner, Recipe, make};
use super::run::{Progress, train};
use super::strips::{self, Wanted};
use crate::TrainError;
use crate::data::labels::Label;
use crate::data::loading::load_grey;
use crate::data::photo::{Corners, Example, Photo, Truth};
use crate::rng::Rng;
use crate::synth::augment::Harshness;
use crate::synth::{Setting, Synthesiser, Typefaces};

/// One text in this many is kept aside, to measure on.
const KEPT_ASIDE: usize = 5;
/// A camera's own photos are as bad as they will get, so they need little more blur.
const GENTLE: Harshness = Harshness { blur: 0.7, inversion: 0.15 };
/// The share of each weight's change that is kept. Averaging with the base weights keeps most of what
/// was learnt from the camera, and restores most of what was forgotten about other photos.
const KEPT_CHANGE: f32 = 0.5;

/// How to adapt a reader.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    /// Samples to train on.
    pub samples: usize,
    /// The seed of every random choice.
    pub seed: u64,
    /// A folder to save checkpoints in, and to resume from.
    pub checkpoints: Option<PathBuf>,
    /// Layouts to learn besides the base model's, of forms that it knows.
    pub new_layouts: Vec<Layout>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { samples: 200_000, seed: 1, checkpoints: None, new_layouts: Vec::new() }
    }
}

/// An adapted reader.
#[derive(Clone, Debug)]
pub struct Tuned {
    /// The new model.
    pub model: Model,
    /// The plates that it learnt from.
    pub learnt: usize,
    /// Photos that it did not learn from, since the plate was not found or fits no layout.
    pub skipped: Vec<PathBuf>,
}

/// Splits labels into those to train on and a fifth to measure on. No text or photo is in both.
pub fn keep_aside(labels: Vec<Label>, seed: u64) -> (Vec<Label>, Vec<Label>) {
    let mut texts: Vec<String> =
        BTreeSet::from_iter(labels.iter().map(|label| label.text.clone())).into_iter().collect();
    let mut rng = Rng::new(&[seed]);
    let aside: BTreeSet<_> =
        (0..texts.len() / KEPT_ASIDE).map(|_| texts.swap_remove(rng.below(texts.len()))).collect();
    let trained: BTreeSet<_> = labels
        .iter()
        .filter(|label| !aside.contains(&label.text))
        .map(|label| label.file.clone())
        .collect();
    let (kept, measured): (Vec<_>, Vec<_>) =
        labels.into_iter().partition(|label| trained.contains(&label.file));
    (kept.into_iter().filter(|label| !aside.contains(&label.text)).collect(), measured)
}

/// Trains the segmenter of `base` further on labelled photos, mixed with synthetic plates so that it
/// forgets no province or layout. Where a label has no corners, `base` finds them.
pub fn tune_reader(
    base: &Model,
    labels: &[Label],
    typefaces: &Typefaces,
    tuning: &Tuning,
    mut report: impl FnMut(Progress),
) -> Result<Tuned, TrainError> {
    let reader = Reader::new(base.clone());
    let mut layouts = base.layouts().clone();
    for layout in &tuning.new_layouts {
        layouts = layouts.with(layout.clone())?;
    }
    let labels: Vec<_> = labels.iter().filter(|label| !label.text.is_empty()).collect();
    let found: Vec<_> = labels
        .par_iter()
        .map(|label| example(&reader, &layouts, label))
        .collect::<Result<_, _>>()?;
    let skipped = labels
        .iter()
        .zip(&found)
        .filter(|(_, found)| found.is_none())
        .map(|(label, _)| label.file.clone())
        .collect();
    let own: Vec<_> = found.into_iter().flatten().collect();
    if own.is_empty() {
        return Err(TrainError::NoPlates);
    }
    let nets = grow::segmenter(&base.segmenter, &layouts, tuning.seed)?;
    let data = Fingerprint::of(&own).with_weights(&nets);
    // A new character starts from nothing, so it needs longer steps than a new camera does.
    let (rate, kept_change) =
        if tuning.new_layouts.is_empty() { (3e-4, KEPT_CHANGE) } else { (2e-3, 1.0) };
    let plan = Plan { samples: tuning.samples, rate, seed: tuning.seed, data };
    let synthesiser = Synthesiser { layouts: &layouts, typefaces };
    let recipe = TuneRecipe { own, synthesiser, base: nets.clone(), kept_change };
    let nets = train(&recipe, nets, plan, tuning.checkpoints.as_deref(), &mut report)?;
    let segmenter = super::segmenter::assemble(nets, &layouts)?;
    Ok(Tuned { model: Model { segmenter, ..base.clone() }, learnt: recipe.own.len(), skipped })
}

/// The labelled plate with a margin, cut from its photo.
fn example(
    reader: &Reader,
    layouts: &Layouts,
    label: &Label,
) -> Result<Option<Example>, TrainError> {
    let picture = load_grey(&label.file)?;
    let photo = Photo::from(picture);
    let Some(quad) = label.locate(&photo, reader) else {
        return Ok(None);
    };
    let form =
        reader.model().aligner.correct(&photo.pyramid(), &quad, &mut Default::default()).form;
    let Some(layout) =
        layouts.find_in_form(form, &label.text).or_else(|| layouts.find(&label.text))
    else {
        return Ok(None);
    };
    let [low, high] = photo
        .pyramid()
        .cropped(quad.grown([0.35, 0.9]).bounds())
        .frame()
        .map(|corner| corner.map(|value| value as u32));
    if low[0] >= high[0] || low[1] >= high[1] {
        return Ok(None);
    }
    let patch =
        imageops::crop_imm(photo.image(), low[0], low[1], high[0] - low[0], high[1] - low[1])
            .to_image();
    let quad = quad.map(|[x, y]| [x - low[0] as f32, y - low[1] as f32]);
    Ok(Some(Example {
        photo: patch.into(),
        quad,
        corners: Corners::Marked,
        truth: Some(Truth::new(layout, &label.text)),
    }))
}

struct TuneRecipe<'a> {
    own: Vec<Example>,
    synthesiser: Synthesiser<'a>,
    base: Vec<Network>,
    kept_change: f32,
}

impl Recipe for TuneRecipe<'_> {
    const NAME: &'static str = "tuning";
    type Pool = Vec<Example>;
    type Target = Vec<Wanted>;

    fn pool(&self, _: &[Network], samples: usize, round: &[u64]) -> Result<Self::Pool, TrainError> {
        Ok(make(samples / 9, round, 0, |rng| {
            self.synthesiser.draw(Setting::Patch, rng.pick(&self.own), rng)
        }))
    }

    fn sample(&self, pool: &Self::Pool, slot: usize, rng: &mut Rng) -> (Vec<f32>, Vec<Wanted>) {
        let (examples, harshness) =
            if slot < 6 { (&self.own, GENTLE) } else { (pool, strips::HARSH) };
        strips::sample(self.synthesiser.layouts, rng.pick(examples), harshness, rng)
    }

    fn learn(
        strips: &[f32],
        wanted: &[Vec<Wanted>],
        learners: &mut [Learner],
    ) -> Result<f32, TrainError> {
        learn_strips(strips, wanted, learners)
    }

    fn finish(&self, nets: &mut [Network]) {
        for (net, base) in nets.iter_mut().zip(&self.base) {
            let weights = net.parameters_mut().iter_mut().zip(base.parameters());
            weights.for_each(|(weight, base)| *weight = base + (*weight - base) * self.kept_change);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_kept_aside_shares_no_text_and_no_photo_with_training() {
        let label = |row: usize| Label {
            file: format!("{}.jpg", row * 2 / 3).into(),
            text: format!("京A{:05}", row % 100),
            corners: None,
        };
        let (kept, measured) = keep_aside((0..150).map(label).collect(), 1);
        assert!(kept.len() > 100 && measured.len() > 5);
        assert!(kept.iter().all(|kept| {
            measured.iter().all(|measured| kept.text != measured.text && kept.file != measured.file)
        }));
    }
}
