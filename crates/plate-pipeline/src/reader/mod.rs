//! Joins the stages, and judges what they read.

mod calibration;
pub(crate) mod model;
mod search;

use std::cell::RefCell;
use std::path::Path;

use bp_core::ModelFile;
use bp_core::file::{self, FileError, FormatError};

pub use self::calibration::Calibration;
pub use self::model::{Model, ModelError};
use self::search::{Sighting, search};
use crate::aligner::Alignment;
use crate::classic::ClassicModel;
use crate::layout::LAYOUTS;
use crate::segmenter::{self, Reading};
use crate::{Character, Colour, Frame, Halves, Kind, Plate, Pyramid, Quad, Readings, Refusal};

/// The confidence that a reading needs, unless another threshold is set.
pub const DEFAULT_THRESHOLD: f32 = 0.85;

/// A strip that fits no layout this well is not a plate at all.
const LEAST_FIT: f32 = 0.0025;
/// The share of a new-energy plate's width that its first seven cells take, with a margin.
const SEVEN_OF_EIGHT: f32 = 0.88;
/// Where an eighth character would end, in widths of the plate that holds the first seven.
const EIGHTH_CELL_END: f32 = 1.09;

/// Reads the plates in pictures. One reader serves any number of threads.
#[derive(Clone, Debug)]
pub struct Reader {
    model: Model,
    classic: Option<ClassicModel>,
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
        Self { model, classic: None, threshold: DEFAULT_THRESHOLD }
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
        Self { classic: Some(classic), ..self }
    }

    /// The classic reader's nets, if they are in use.
    pub fn classic(&self) -> Option<&ClassicModel> {
        self.classic.as_ref()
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
                self.sight(frame, &pyramid, alignment, &mut scratch.segmenter)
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

    /// Reads an aligned candidate, unless it turns out to be no plate.
    fn sight(
        &self,
        frame: &Frame,
        pyramid: &Pyramid,
        &Alignment { mut quad, form, .. }: &Alignment,
        scratch: &mut segmenter::Scratch,
    ) -> Option<Sighting> {
        if let Some(classic) = &self.classic {
            let reading = classic.read(pyramid, &quad, form);
            return (reading.fit > LEAST_FIT).then_some(Sighting { quad, reading });
        }
        let mut reading = self.model.segmenter.read(pyramid, &quad, form, scratch);
        // In grey, a blue plate with a piece of its holder looks like a green one with its end covered.
        if reading.characters.get(7).is_some_and(|last| last.char == Character::HIDDEN) {
            let shorter = quad.part(&Quad::rectangle([0.0; 2], [SEVEN_OF_EIGHT, 1.0]));
            if Colour::judge(frame, &shorter, reading.layout) == Colour::Blue {
                (quad, reading) =
                    (shorter, self.model.segmenter.read(pyramid, &shorter, form, scratch));
            }
        }
        is_plate(&reading).then_some(Sighting { quad, reading })
    }

    fn judge(&self, frame: &Frame, Sighting { quad, reading }: Sighting) -> Plate {
        let colour = Colour::judge(frame, &quad, reading.layout);
        let incomplete = incompleteness(frame, &quad, &reading, colour);
        // The classic nets come with a calibration of their own.
        let calibration =
            if self.classic.is_some() { Calibration::default() } else { self.model.calibration };
        let confidence =
            if incomplete.is_some() { 0.0 } else { calibration.confidence(reading.probability()) };
        let weakest =
            (1..).zip(&reading.characters).min_by(|a, b| a.1.confidence.total_cmp(&b.1.confidence));
        let reason = match weakest {
            _ if incomplete.is_some() => incomplete,
            _ if self.classic.is_some() && reading.layout.kind != Kind::Ordinary => {
                Some(Refusal::NotOrdinary)
            }
            Some((place, Character { char: Character::HIDDEN, .. })) => {
                Some(Refusal::Covered(place))
            }
            _ if confidence >= self.threshold => None,
            Some((place, character)) if character.confidence < reading.fit => {
                Some(Refusal::Unsure(place))
            }
            _ => Some(Refusal::UnsureLayout),
        };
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
        }
    }
}

/// Why the characters that were read may not be all of the plate's, however clear they are.
fn incompleteness(
    frame: &Frame,
    quad: &Quad,
    reading: &Reading,
    colour: Colour,
) -> Option<Refusal> {
    let picture = Quad::rectangle([0.0; 2], [frame.width() as f32, frame.height() as f32]);
    let (grid, to_picture) = (reading.layout.grid, quad.homography());
    let outside = |point| !picture.contains(to_picture.apply(point));
    if (0..grid.cells.len()).any(|place| outside(grid.unit_cell(place).centre())) {
        return Some(Refusal::CutByFrame);
    }
    // Seven characters of a new-energy plate are spaced much as an ordinary plate's, and only colour tells them apart.
    let text = reading.text();
    if reading.layout.kind != Kind::Ordinary
        || !LAYOUTS.iter().any(|layout| layout.lacks_one(&text))
    {
        None
    } else if outside([EIGHTH_CELL_END, 0.5]) && Colour::may_be_green(frame, quad, reading.layout) {
        Some(Refusal::CutByFrame)
    } else {
        (colour == Colour::Green).then_some(Refusal::Covered(8))
    }
}

fn is_plate(reading: &Reading) -> bool {
    // A blank of the right shape can fit a layout, with characters that are mere guesses.
    let illegible = reading.characters.iter().filter(|character| character.confidence < 0.5);
    reading.fit > LEAST_FIT && 2 * illegible.count() < reading.characters.len()
}

fn overlap(a: &Quad, b: &Quad) -> bool {
    a.contains(b.centre()) || b.contains(a.centre())
}
