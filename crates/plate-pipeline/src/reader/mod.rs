//! Joins the stages, and judges what they read.

mod judge;
mod locate;
mod recogniser;
mod search;
mod sighting;

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use bp_core::ModelFile;
use bp_core::file::{self, FileError, FormatError};

use self::judge::Judge;
use self::recogniser::Scene;
use self::search::Search;
use self::sighting::Sighting;
use crate::aligner::Alignment;
use crate::classic::ClassicModel;
use crate::finder::Finder;
use crate::{Frame, Model, OptionError, Options, Plate, PyramidBuffers, Quad, Readings, Region};

pub use self::recogniser::Recogniser;

/// The confidence that a reading needs, unless another threshold is set.
pub const DEFAULT_THRESHOLD: f32 = 0.85;

/// Reads the plates in pictures. One reader serves any number of threads, and clones share its nets.
#[derive(Clone, Debug)]
pub struct Reader {
    model: Arc<Model>,
    recogniser: Recogniser,
    threshold: f32,
    options: Options,
    sideways: bool,
}

#[derive(Default)]
struct Scratch {
    pyramid: PyramidBuffers,
    search: search::Scratch,
    recogniser: recogniser::Scratch,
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
        Self {
            model: model.into(),
            recogniser: Recogniser::Segmenter,
            threshold: DEFAULT_THRESHOLD,
            options: Options::default(),
            sideways: true,
        }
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

    /// The confidence below which a plate is refused.
    pub fn threshold(&self) -> f32 {
        self.threshold
    }

    /// Sets the options that are given, and keeps the others as they are.
    pub fn with_options(self, options: Options) -> Result<Self, OptionError> {
        if !options.home.is_empty() && self.classic().is_some() {
            return Err(OptionError::HomeWithClassic);
        }
        Ok(Self { options: options.or(&self.options)?, ..self })
    }

    /// Sets the region, or clears it.
    pub fn with_region(self, region: Option<Region>) -> Self {
        Self { options: Options { region, ..self.options }, ..self }
    }

    /// The options that are set.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Sets whether a picture in which nothing is found is tried on its side and upside down, as it
    /// is by default. Turn this off for video, where most frames are empty and it doubles their cost.
    pub fn with_sideways_search(self, sideways: bool) -> Self {
        Self { sideways, ..self }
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
        let mut sightings = SCRATCH.with_borrow_mut(|scratch| self.search(frame, scratch));
        let merit = |sighting: &Sighting| {
            (sighting.is_legible, sighting.reading.probability(), sighting.reading.fit)
        };
        sightings.sort_by(|a, b| {
            let (a, b) = (merit(a), merit(b));
            b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)).then(b.2.total_cmp(&a.2))
        });
        let size = [frame.width() as f32, frame.height() as f32];
        let judge = Judge {
            model: &self.model,
            recogniser: &self.recogniser,
            threshold: self.threshold,
            picture: Quad::rectangle([0.0; 2], size),
        };
        let mut found: Vec<Plate> = Vec::new();
        for sighting in sightings {
            if !found.iter().any(|better| overlap(&better.corners, &sighting.quad)) {
                found.push(judge.plate(sighting));
            }
        }
        let rotation = self.options.rotate.unwrap_or_default();
        for plate in &mut found {
            plate.corners = plate.corners.map(|corner| rotation.apply(corner, size));
        }
        found.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let (plates, refused) = found.into_iter().partition(|plate| plate.reason.is_none());
        Readings { plates, refused }
    }

    fn search(&self, frame: &Frame, scratch: &mut Scratch) -> Vec<Sighting> {
        let Self { model, options, .. } = self;
        let size = [frame.width() as f32, frame.height() as f32];
        let first_level = Finder::first_level_for(size, options.min_width);
        scratch.pyramid.with(frame, first_level, |pyramid| {
            let scene = Scene { model, homes: &options.home, frame, pyramid };
            let read = |alignment: &Alignment| {
                self.recogniser.read(&scene, alignment, &mut scratch.recogniser)
            };
            let scratch = &mut scratch.search;
            Search { model, options, pyramid, first_level, scratch, read, sightings: Vec::new() }
                .run(self.sideways)
        })
    }
}

fn overlap(a: &Quad, b: &Quad) -> bool {
    a.contains(b.centre()) || b.contains(a.centre())
}
