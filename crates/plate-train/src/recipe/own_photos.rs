//! A user's labelled photos, cut into the data that the recipes learn from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use plate_pipeline::layout::Layouts;
use plate_pipeline::{Quad, Reader};
use rayon::prelude::*;

use crate::TrainError;
use crate::canvas::Canvas;
use crate::data::Data;
use crate::data::example::{Corners, Example, Truth};
use crate::data::labels::Label;
use crate::data::loading::load_photo;
use crate::data::photo::{self, Photo};
use crate::rng::Rng;

/// One text in this many is kept aside, to measure on.
const KEPT_ASIDE: usize = 5;
/// Of the plates that are left, one in this many is held out to calibrate on.
const HELD_OUT: usize = 10;
/// The photos that serve as backgrounds. One camera's are much alike, and each takes memory.
const MAX_BACKGROUNDS: usize = 200;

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

pub struct OwnPhotos {
    pub data: Data,
    /// Photos whose plate was not found or fits no layout.
    pub skipped: Vec<PathBuf>,
    /// Whether the reader finds nothing at the marked corners of some plate.
    pub has_missed_plates: bool,
    /// Whether any label gives a colour.
    pub has_colours: bool,
}

/// What is kept of one photo.
struct Cuttings {
    /// For each label with a text: the plate with a margin, and with its vehicle.
    plates: Vec<Option<[Example; 2]>>,
    background: Option<Photo>,
    has_missed_plates: bool,
}

impl OwnPhotos {
    /// Where a label has no corners, `reader` finds them.
    pub fn load(reader: &Reader, layouts: &Layouts, labels: &[Label]) -> Result<Self, TrainError> {
        let mut by_file = BTreeMap::<&Path, Vec<&Label>>::new();
        for label in labels {
            by_file.entry(&label.file).or_default().push(label);
        }
        let photos = Vec::from_iter(by_file);
        let stride = photos.len().div_ceil(MAX_BACKGROUNDS);
        let cut_one = |(index, (file, labels)): (usize, &(&Path, Vec<&Label>))| {
            Ok(cut(reader, layouts, &load_photo(file)?, labels, index % stride == 0))
        };
        let cuttings: Vec<_> =
            photos.par_iter().enumerate().map(cut_one).collect::<Result<_, TrainError>>()?;

        let mut own = Self {
            data: Data::empty(layouts),
            skipped: Vec::new(),
            has_missed_plates: cuttings.iter().any(|cuttings| cuttings.has_missed_plates),
            has_colours: labels.iter().any(|label| label.colour.is_some()),
        };
        let mut count = 0;
        for ((file, _), Cuttings { plates, background, .. }) in photos.iter().zip(cuttings) {
            own.data.backgrounds.extend(background);
            for plate in plates {
                let Some([patch, scene]) = plate else {
                    own.skipped.push(file.into());
                    continue;
                };
                count += 1;
                if count % HELD_OUT == 0 {
                    own.data.held_out.push(patch);
                } else {
                    own.data.patches.push(patch);
                    own.data.scenes.push(scene);
                }
            }
        }
        own.data.crops = own.data.patches.clone();
        if count == 0 { Err(TrainError::NoPlates) } else { Ok(own) }
    }
}

fn cut(
    reader: &Reader,
    layouts: &Layouts,
    photo: &Photo,
    labels: &[&Label],
    as_background: bool,
) -> Cuttings {
    let readings = reader.read(&photo.frame());
    let found = Vec::from_iter(readings.plates.iter().chain(&readings.refused));
    let labels = labels.iter().filter(|label| !label.text.is_empty());
    let located = Vec::from_iter(labels.map(|label| (label, label.locate_among(&found))));
    let marked = || located.iter().filter_map(|(_, quad)| *quad);
    let all_plates = Vec::from_iter(marked().chain(found.iter().map(|plate| plate.corners)));
    let plate = |&(label, quad): &(&&Label, Option<Quad>)| {
        let quad = quad.filter(|quad| photo.whole().contains(quad.centre()))?;
        let form =
            reader.model().aligner.correct(&photo.pyramid(), &quad, &mut Default::default()).form;
        let truth = Truth::of_label(layouts, &label.text, &quad)?
            .settled(layouts, form)
            .painted(label.colour);
        let others = all_plates.iter().filter(|other| !quad.contains(other.centre()));
        let whole = Example {
            neighbours: others.copied().collect(),
            ..Example::new(photo.clone(), quad, Corners::Marked, Some(truth))
        };
        Some([trim(&whole, [0.35, 0.9], 200.0), trim(&whole, [2.0, 6.0], 60.0)])
    };
    Cuttings {
        plates: located.iter().map(plate).collect(),
        background: as_background.then(|| without_plates(photo, &all_plates)),
        has_missed_plates: marked().any(|quad| {
            !found
                .iter()
                .any(|plate| plate.confidence > 0.0 && quad.contains(plate.corners.centre()))
        }),
    }
}

/// An example with only these margins of its photo, shrunk if its plate is over `widest` pixels wide.
fn trim(example: &Example, margins: [f32; 2], widest: f32) -> Example {
    let [low, high] = example.quad.bounds();
    let reach = [example.quad.width() * margins[0], example.quad.height() * margins[1]];
    let wanted = [
        [0, 1].map(|axis| (low[axis] - reach[axis]).floor()),
        [0, 1].map(|axis| (high[axis] + reach[axis]).ceil()),
    ];
    let [low, high] = example.photo.pyramid().cropped(wanted).frame();
    let scale = (widest / example.quad.width()).min(1.0);
    let window = Quad::rectangle(low, high);
    let (luma, chroma) = resample(&example.photo, &window, scale);
    let place = |quad: &Quad| photo::rectangle(luma.size()).part(&window.locate(quad));
    Example {
        quad: place(&example.quad),
        neighbours: example.neighbours.iter().map(place).collect(),
        photo: to_photo(&luma, chroma),
        ..example.clone()
    }
}

/// A small copy of a photo with its plates painted out.
fn without_plates(photo: &Photo, plates: &[Quad]) -> Photo {
    let whole = photo.whole();
    let scale = (640.0 / whole.width().max(whole.height())).min(1.0);
    let (mut luma, mut chroma) = resample(photo, &whole, scale);
    let tone = luma.mean();
    for plate in plates {
        let area = |scale: f32| {
            plate.grown([0.15, 0.4]).bounds().map(|corner| corner.map(|value| value * scale))
        };
        luma.paint(area(scale), |_, _| tone);
        chroma.iter_mut().for_each(|plane| plane.paint(area(scale / 2.0), |_, _| 0.0));
    }
    to_photo(&luma, chroma)
}

fn resample(photo: &Photo, window: &Quad, scale: f32) -> (Canvas, [Canvas; 2]) {
    let size = [window.width(), window.height()].map(|side| ((side * scale) as usize).max(2));
    let mut luma = photo::sample(&photo.pyramid(), window, size);
    luma.map(|tone| if tone.is_nan() { 128.0 } else { tone });
    (luma, photo.sample_chroma(window, size.map(|side| side / 2)))
}

fn to_photo(luma: &Canvas, chroma: [Canvas; 2]) -> Photo {
    Photo::new(luma.to_image(), Some(chroma.map(photo::chroma_image)))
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
            colour: None,
        };
        let (kept, measured) = keep_aside((0..150).map(label).collect(), 1);
        assert!(kept.len() > 100 && measured.len() > 5);
        assert!(kept.iter().all(|kept| {
            measured.iter().all(|measured| kept.text != measured.text && kept.file != measured.file)
        }));
    }
}
