//! The folder that a reader is trained on.

use std::path::Path;

use plate_pipeline::layout::Layouts;
use rayon::prelude::*;

use super::example::{Corners, Example, Truth};
use super::glyphs::{self, GlyphPicture};
use super::labels::{Label, is_plate_shaped, read_labels_for};
use super::loading::{load_photo, pictures_in};
use super::photo::Photo;
use crate::TrainError;

/// One text in this many is kept out of training.
const HELD_OUT: u32 = 25;

/// Training data in memory.
#[derive(Clone, Debug)]
pub struct Data {
    /// Plates with a margin and marked corners, large enough to read.
    pub patches: Vec<Example>,
    /// Small plates with their vehicles.
    pub scenes: Vec<Example>,
    /// Plates cut tight, with no corners marked.
    pub crops: Vec<Example>,
    /// Pictures with no plate.
    pub backgrounds: Vec<Photo>,
    /// Patches and crops whose texts are in none of the above.
    pub held_out: Vec<Example>,
    /// The shapes that synthetic plates are drawn with.
    pub glyphs: Vec<GlyphPicture>,
    /// The layouts that the plates are of.
    pub layouts: Layouts,
}

impl Data {
    /// Loads `train/patches.tsv`, `train/scenes.tsv`, `train/crops.tsv` and `train/backgrounds/` of
    /// a data folder, and its `glyphs/` and `characters/train/` if it has them.
    pub fn load(folder: &Path) -> Result<Self, TrainError> {
        Self::load_for(folder, Layouts::builtin())
    }

    /// As [`Self::load`], for a reader of other layouts than the built-in ones.
    pub fn load_for(folder: &Path, layouts: &Layouts) -> Result<Self, TrainError> {
        let mut data = Self::empty(layouts);
        for (name, examples) in [
            ("patches", &mut data.patches),
            ("scenes", &mut data.scenes),
            ("crops", &mut data.crops),
        ] {
            let table = folder.join("train").join(name).with_extension("tsv");
            let loaded: Vec<_> = read_labels_for(&table, layouts)?
                .par_iter()
                .map(|label| load_example(label, layouts))
                .collect::<Result<_, _>>()?;
            let usable = loaded
                .into_iter()
                .flatten()
                .filter(|example| name == "crops" || example.corners == Corners::Marked);
            let (held_out, kept): (Vec<_>, _) = usable.partition(|example| {
                example.truth.as_ref().is_some_and(|truth| is_held_out(&truth.text))
            });
            *examples = kept;
            if examples.is_empty() {
                return Err(TrainError::data(
                    table,
                    "it has too few rows with a valid plate and the corners that it needs",
                ));
            }
            data.held_out.extend(held_out.into_iter().filter(|_| name != "scenes"));
        }
        let backgrounds = folder.join("train").join("backgrounds");
        let pictures = pictures_in(&backgrounds)?.into_par_iter();
        data.backgrounds = pictures.map(|path| load_photo(&path)).collect::<Result<_, _>>()?;

        let glyphs = folder.join("glyphs");
        let characters = folder.join("characters").join("train");
        if glyphs.is_dir() {
            data.glyphs.extend(glyphs::load(&glyphs)?);
        }
        if characters.is_dir() {
            data.glyphs.extend(glyphs::load_cut_hanzi(&characters)?);
        }
        Ok(data)
    }

    /// Whether a folder is laid out as [`Self::load`] expects.
    pub fn is_at(folder: &Path) -> bool {
        folder.join("train").join("patches.tsv").is_file()
    }

    /// No data yet.
    pub fn empty(layouts: &Layouts) -> Self {
        Self {
            patches: Vec::new(),
            scenes: Vec::new(),
            crops: Vec::new(),
            backgrounds: Vec::new(),
            held_out: Vec::new(),
            glyphs: Vec::new(),
            layouts: layouts.clone(),
        }
    }

    /// The real plates to train on.
    pub(crate) fn examples(&self) -> impl Iterator<Item = &Example> + Clone {
        self.patches.iter().chain(&self.scenes).chain(&self.crops)
    }
}

/// Whether plates with this text are kept out of training, to calibrate on.
pub fn is_held_out(text: &str) -> bool {
    crc32fast::hash(text.as_bytes()).is_multiple_of(HELD_OUT)
}

/// `None` for a text that no layout allows, or corners that are no plate's: both are labelling slips.
fn load_example(label: &Label, layouts: &Layouts) -> Result<Option<Example>, TrainError> {
    let photo = load_photo(&label.file)?;
    let (quad, corners) =
        label.corners.map_or((photo.whole(), Corners::Cropped), |quad| (quad, Corners::Marked));
    let truth = Truth::of_label(layouts, &label.text, &quad).filter(|_| is_plate_shaped(&quad));
    Ok(truth.map(|truth| Example::new(photo, quad, corners, Some(truth.painted(label.colour)))))
}
