//! Scoring a reader on labelled photos.
//!
//! - A plate is **read** when its exact text is in `plates`.
//! - It is **read at any confidence** when its exact text is in `plates` or `refused`.
//! - A photo has a **wrong answer** when a labelled plate is not read and `plates` holds another
//!   text, or when it shows no plate and `plates` is not empty.

mod text;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use plate_pipeline::layout::{Layouts, PROVINCES};
use plate_pipeline::{Colour, Plate, ReadPlates, Readings, Record, Refusal, path_text};
use rayon::prelude::*;
use serde::Serialize;

use crate::data::labels::Label;

/// The thresholds whose costs are tabled.
const THRESHOLDS: [f32; 8] = [0.0, 0.5, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99];

/// A photo with the text of every plate that is labelled in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Photo<'a> {
    /// The photo.
    pub file: &'a Path,
    /// The texts, each once; none if the photo shows no plate.
    pub texts: Vec<&'a str>,
    /// The texts whose colour is labelled, with that colour.
    pub colours: Vec<(&'a str, Colour)>,
}

impl<'a> Photo<'a> {
    /// Gathers the rows that name one file, in the order of their first rows.
    pub fn gather(labels: &'a [Label]) -> Vec<Self> {
        let mut photos = Vec::new();
        let mut places = HashMap::new();
        for Label { file, text, colour, .. } in labels {
            let place = *places.entry(file).or_insert_with(|| {
                photos.push(Self { file, texts: Vec::new(), colours: Vec::new() });
                photos.len() - 1
            });
            if !text.is_empty() && !photos[place].texts.contains(&text.as_str()) {
                photos[place].texts.push(text);
                photos[place].colours.extend(colour.map(|colour| (text.as_str(), colour)));
            }
        }
        photos
    }

    /// How many of our plates are among `answers`, and whether those hold a wrong answer.
    fn mark(&self, answers: &[&Plate]) -> (usize, bool) {
        let read = self.texts.iter().filter(|text| holds(answers, text)).count();
        let other = answers.iter().any(|plate| !self.texts.contains(&plate.text.as_str()));
        (read, other && (self.texts.is_empty() || read < self.texts.len()))
    }
}

/// How many of some labelled plates were read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// The plates labelled.
    pub plates: usize,
    /// Those read.
    pub read: usize,
    /// Those read at any confidence.
    pub read_at_any_confidence: usize,
}

/// How often one place on a plate was right, over the plates that were found at their own length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Position {
    /// The characters compared.
    pub characters: usize,
    /// Those whose best guess was right.
    pub right: usize,
}

/// What the result would have been at another threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ThresholdCost {
    /// The threshold.
    pub threshold: f32,
    /// The plates read.
    pub read: usize,
    /// The photos with a wrong answer.
    pub wrong_answers: usize,
}

/// How a photo failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// It has a wrong answer.
    Wrong,
    /// A plate was not read, and the reader refused something.
    Refused,
    /// A plate was not read, and the reader refused nothing.
    Missed,
    /// The file gave no picture.
    Error,
}

/// A photo with a wrong answer, an unread plate or an error.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    /// The photo.
    pub file: String,
    /// How it failed.
    pub fault: Fault,
    /// Its labelled texts.
    pub expected: Vec<String>,
    /// What the reader made of it.
    #[serde(flatten)]
    pub readings: Readings,
    /// Why the file gave no picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A reader's score. It displays as plain tables, and serialises as `plate eval --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evaluation {
    /// The photos.
    pub photos: usize,
    /// All their plates.
    #[serde(flatten)]
    pub total: Tally,
    /// The photos with a wrong answer.
    pub wrong_answers: usize,
    /// The plates read whose colour is labelled.
    pub colours: usize,
    /// Those of them that were given another colour.
    pub wrong_colours: usize,
    /// The files that gave no picture. Their plates count as not read.
    pub errors: usize,
    /// The plates of each province.
    pub by_province: BTreeMap<String, Tally>,
    /// The plates of each kind, as far as the text tells: two rows are not told from one.
    pub by_kind: BTreeMap<String, Tally>,
    /// Each place on a plate, from the left.
    pub by_position: Vec<Position>,
    /// What each threshold costs.
    pub thresholds: Vec<ThresholdCost>,
    /// Every photo that failed, in the order of the labels.
    pub failures: Vec<Failure>,
}

impl Default for Evaluation {
    fn default() -> Self {
        let cost = |threshold| ThresholdCost { threshold, read: 0, wrong_answers: 0 };
        Self {
            photos: 0,
            total: Tally::default(),
            wrong_answers: 0,
            colours: 0,
            wrong_colours: 0,
            errors: 0,
            by_province: BTreeMap::new(),
            by_kind: BTreeMap::new(),
            by_position: Vec::new(),
            thresholds: THRESHOLDS.map(cost).into(),
            failures: Vec::new(),
        }
    }
}

/// Reads the photos on rayon's threads, and hands each to `each` with its record, in order.
pub fn read_photos(
    reader: &dyn ReadPlates,
    photos: &[Photo],
    mut each: impl FnMut(&Photo, &Record),
) {
    for photos in photos.chunks(32 * rayon::current_num_threads()) {
        let read = |photo: &Photo| Record::of_file(reader, photo.file);
        let records: Vec<_> = photos.par_iter().map(read).collect();
        photos.iter().zip(&records).for_each(|(photo, record)| each(photo, record));
    }
}

impl Evaluation {
    /// Scores a reader on the photos of some labels.
    pub fn of(reader: &dyn ReadPlates, labels: &[Label]) -> Self {
        let mut evaluation = Self::default();
        read_photos(reader, &Photo::gather(labels), |photo, record| evaluation.add(photo, record));
        evaluation
    }

    /// Counts one more photo.
    pub fn add(&mut self, photo: &Photo, record: &Record) {
        let nothing = Readings::default();
        let readings = record.result.as_ref().map_or(&nothing, |report| &report.readings);
        let all: Vec<_> = readings.plates.iter().chain(&readings.refused).collect();
        let answers = &all[..readings.plates.len()];
        for text in &photo.texts {
            self.add_plate(text, answers, &all);
        }
        for &(text, colour) in &photo.colours {
            if let Some(plate) = answers.iter().find(|plate| plate.text == text) {
                self.colours += 1;
                self.wrong_colours += usize::from(plate.colour != colour);
            }
        }
        for cost in &mut self.thresholds {
            let answers: Vec<_> =
                all.iter().copied().filter(|plate| passes(plate, cost.threshold)).collect();
            let (read, wrong) = photo.mark(&answers);
            cost.read += read;
            cost.wrong_answers += usize::from(wrong);
        }
        let (read, wrong) = photo.mark(answers);
        self.photos += 1;
        self.wrong_answers += usize::from(wrong);
        self.errors += usize::from(record.result.is_err());
        let fault = if record.result.is_err() {
            Fault::Error
        } else if wrong {
            Fault::Wrong
        } else if read == photo.texts.len() {
            return;
        } else if readings.refused.is_empty() {
            Fault::Missed
        } else {
            Fault::Refused
        };
        self.failures.push(Failure {
            file: path_text(photo.file),
            fault,
            expected: photo.texts.iter().map(|&text| text.into()).collect(),
            readings: readings.clone(),
            error: record.result.as_ref().err().map(ToString::to_string),
        });
    }

    fn add_plate(&mut self, text: &str, answers: &[&Plate], all: &[&Plate]) {
        let province = text.chars().next().filter(|&first| PROVINCES.contains(first));
        let province = province.map_or("other".into(), String::from);
        let kind = Layouts::builtin().find(text).map_or("other", |layout| layout.kind.name());
        let of_province = self.by_province.entry(province).or_default();
        for tally in [&mut self.total, of_province, self.by_kind.entry(kind.into()).or_default()] {
            tally.plates += 1;
            tally.read += usize::from(holds(answers, text));
            tally.read_at_any_confidence += usize::from(holds(all, text));
        }
        let matches = nearest(all, text).unwrap_or_default();
        self.by_position.resize(self.by_position.len().max(matches.len()), Position::default());
        for (position, right) in self.by_position.iter_mut().zip(matches) {
            position.characters += 1;
            position.right += usize::from(right);
        }
    }
}

fn holds(plates: &[&Plate], text: &str) -> bool {
    plates.iter().any(|plate| plate.text == text)
}

/// A plate that is cut or covered is refused at every threshold.
fn passes(plate: &Plate, threshold: f32) -> bool {
    matches!(plate.reason, None | Some(Refusal::Unsure(_) | Refusal::UnsureLayout))
        && plate.confidence >= threshold
}

/// Which characters are right in the reading most like `text`, unless that is plainly another plate.
fn nearest(plates: &[&Plate], text: &str) -> Option<Vec<bool>> {
    let length = text.chars().count();
    let right = |matches: &Vec<bool>| matches.iter().filter(|&&right| right).count();
    let as_long = plates.iter().filter(|plate| plate.text.chars().count() == length);
    as_long
        .map(|plate| plate.text.chars().zip(text.chars()).map(|(a, b)| a == b).collect())
        .max_by_key(right)
        .filter(|matches| 2 * right(matches) >= length)
}

#[cfg(test)]
mod tests;
