//! Joins the stages, and judges what they read.

mod recogniser;
mod search;

use std::cell::RefCell;
use std::path::Path;

use bp_core::ModelFile;
use bp_core::file::{self, FileError, FormatError};

pub use self::recogniser::Recogniser;
use self::search::{Sighting, search};
use crate::aligner::Alignment;
use crate::classic::ClassicModel;
use crate::layout::Layouts;
use crate::segmenter::{self, Reading};
use crate::{Character, Colour, Frame, Halves, Kind, Model, Plate, Quad, Readings, Refusal};

/// The confidence that a reading needs, unless another threshold is set.
pub const DEFAULT_THRESHOLD: f32 = 0.85;

/// Where an eighth character would end, in widths of the plate that holds the first seven.
const EIGHTH_CELL_END: f32 = 1.09;

/// Reads the plates in pictures. One reader serves any number of threads.
#[derive(Clone, Debug)]
pub struct Reader {
    model: Model,
    recogniser: Recogniser,
    threshold: f32,
}

#[derive(Default)]
struct Scratch {
    luma: Vec<u8>,
    halves: Halves,
    search: search::Scratch,
    segmenter: segmenter::Scratch,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// The reader with the built-in model.
impl Default for Reader {
    fn default() -> Self {
        Self::new(Model::builtin())
    }
}

impl Reader {
    /// A reader with the default threshold.
    pub fn new(model: Model) -> Self {
        Self { model, recogniser: Recogniser::Segmenter, threshold: DEFAULT_THRESHOLD }
    }

    /// The built-in reader called `default` or `classic`.
    pub fn builtin(name: &str) -> Option<Self> {
        match name {
            "default" => Some(Self::default()),
            "classic" => Some(Self::default().with_classic(ClassicModel::builtin())),
            _ => None,
        }
    }

    /// A reader with the model in a file. A classic one is joined to the built-in finder and aligner.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        file::load_with(path.as_ref(), Self::from_bytes)
    }

    /// As [`Self::load`], from the bytes of the file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        match file::kind(bytes)? {
            ClassicModel::KIND => {
                Ok(Self::default().with_classic(ClassicModel::from_bytes(bytes)?))
            }
            _ => Model::from_bytes(bytes).map(Self::new),
        }
    }

    /// Sets the confidence below which a plate is refused.
    pub fn with_threshold(self, threshold: f32) -> Self {
        Self { threshold, ..self }
    }

    /// Has the [`classic`](crate::classic) reader cut and read the plates that are found.
    pub fn with_classic(self, classic: ClassicModel) -> Self {
        Self { recogniser: Recogniser::Classic(classic.into()), ..self }
    }

    /// The classic reader's nets, if they are in use.
    pub fn classic(&self) -> Option<&ClassicModel> {
        match &self.recogniser {
            Recogniser::Segmenter => None,
            Recogniser::Classic(classic) => Some(classic),
        }
    }

    /// What reads the characters.
    pub fn recogniser(&self) -> &Recogniser {
        &self.recogniser
    }

    /// The stages, to run one by one.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Finds and reads every plate in a frame.
    pub fn read(&self, frame: &Frame) -> Readings {
        let mut sightings = SCRATCH.with_borrow_mut(|scratch| {
            let pyramid = scratch.halves.build(frame.luma(&mut scratch.luma));
            let read = |alignment: &Alignment| {
                self.recogniser.read(
                    &self.model,
                    frame,
                    &pyramid,
                    alignment,
                    &mut scratch.segmenter,
                )
            };
            search(&self.model, &pyramid, &mut scratch.search, read)
        });
        sightings.sort_by(|a, b| {
            b.reading
                .probability()
                .total_cmp(&a.reading.probability())
                .then(b.reading.fit.total_cmp(&a.reading.fit))
        });
        let mut found: Vec<Plate> = Vec::new();
        for sighting in sightings {
            if !found.iter().any(|better| overlap(&better.corners, &sighting.quad)) {
                found.push(self.judge(frame, sighting));
            }
        }
        found.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let (plates, refused) = found.into_iter().partition(|plate| plate.reason.is_none());
        Readings { plates, refused }
    }

    fn judge(&self, frame: &Frame, Sighting { quad, reading }: Sighting) -> Plate {
        let colour = Colour::judge(frame, &quad, &reading.layout);
        let incomplete = incompleteness(self.model.layouts(), frame, &quad, &reading, colour);
        let calibration = self.recogniser.calibration(&self.model);
        let confidence =
            if incomplete.is_some() { 0.0 } else { calibration.confidence(reading.probability()) };
        let doubt = match Refusal::of_doubt(&reading.characters, reading.fit) {
            covered @ Refusal::Covered(_) => Some(covered),
            _ if confidence >= self.threshold => None,
            doubt => Some(doubt),
        };
        let reason = incomplete.or(self.recogniser.refusal(&reading)).or(doubt);
        let calibrated = |&Character { char, confidence }: &Character| Character {
            char,
            confidence: calibration.confidence(confidence),
        };
        Plate {
            text: reading.text(),
            confidence,
            kind: reading.layout.kind,
            colour,
            corners: quad,
            characters: reading.characters.iter().map(calibrated).collect(),
            reason,
            fit: calibration.confidence(reading.fit),
            layout: reading.layout,
            centres: reading.centres,
        }
    }
}

/// Why the characters that were read may not be all of the plate's, however clear they are.
fn incompleteness(
    layouts: &Layouts,
    frame: &Frame,
    quad: &Quad,
    reading: &Reading,
    colour: Colour,
) -> Option<Refusal> {
    let picture = Quad::rectangle([0.0; 2], [frame.width() as f32, frame.height() as f32]);
    let grid = &reading.layout.grid;
    let to_picture = quad.homography();
    let outside = |point| !picture.contains(to_picture.apply(point));
    if (0..grid.cells.len()).any(|place| outside(grid.unit_cell(place).centre())) {
        return Some(Refusal::CutByFrame);
    }
    // Seven characters of a new-energy plate are spaced much as an ordinary plate's, and only colour tells them apart.
    let text = reading.text();
    if reading.layout.kind != Kind::Ordinary
        || !layouts.iter().any(|layout| layout.lacks_one(&text))
    {
        None
    } else if outside([EIGHTH_CELL_END, 0.5]) && Colour::may_be_green(frame, quad, &reading.layout)
    {
        Some(Refusal::CutByFrame)
    } else {
        (colour == Colour::Green).then_some(Refusal::Covered(8))
    }
}

fn overlap(a: &Quad, b: &Quad) -> bool {
    a.contains(b.centre()) || b.contains(a.centre())
}
