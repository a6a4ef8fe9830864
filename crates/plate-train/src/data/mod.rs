//! What readers learn from: label tables, photos, cut characters, and the folder that holds them all.

pub mod characters;
pub mod labels;
pub mod names;
pub mod photo;

use std::io;
use std::path::{Path, PathBuf};

use image::{GrayImage, ImageFormat};
use plate_pipeline::layout::Layout;
use plate_pipeline::{Picture, PictureError, Quad};
use rayon::prelude::*;

use crate::TrainError;
use crate::data::labels::{Label, is_plate_shaped, read_labels};
use crate::data::photo::{Corners, Example, Photo, Truth};
use crate::dice::Dice;
use crate::synth::augment::Pose;
use crate::synth::{Setting, Typefaces};

/// One text in this many is kept out of training.
const HELD_OUT: u32 = 25;

/// Training data in memory, in grey.
#[derive(Clone, Debug, Default)]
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
    pub typefaces: Typefaces,
}

impl Data {
    /// Loads `train/patches.tsv`, `train/scenes.tsv`, `train/crops.tsv` and `train/backgrounds/` of
    /// a data folder, and its `glyphs/` and `characters/train/` if it has them.
    pub fn load(folder: &Path) -> Result<Self, TrainError> {
        let mut data = Self::default();
        for (name, examples) in [
            ("patches", &mut data.patches),
            ("scenes", &mut data.scenes),
            ("crops", &mut data.crops),
        ] {
            let table = folder.join("train").join(name).with_extension("tsv");
            let loaded: Vec<_> =
                read_labels(&table)?.par_iter().map(load_example).collect::<Result<_, _>>()?;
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
        data.backgrounds =
            pictures.map(|path| load_grey(&path).map(Photo::from)).collect::<Result<_, _>>()?;

        let (glyphs, characters) = (folder.join("glyphs"), folder.join("characters").join("train"));
        if glyphs.is_dir() {
            data.typefaces.add_glyphs(&glyphs)?;
        }
        if characters.is_dir() {
            data.typefaces.add_characters(&characters)?;
        }
        Ok(data)
    }

    /// A checksum of the pictures and their texts, by which a checkpoint knows its data.
    pub(crate) fn checksum(&self) -> u32 {
        let examples = [&self.patches, &self.scenes, &self.crops].into_iter().flatten();
        self.backgrounds.iter().fold(checksum(examples), |sum, photo| {
            sum.rotate_left(1) ^ crc32fast::hash(photo.image())
        })
    }

    /// A plate-shaped place in a background.
    pub fn empty_place(&self, dice: &mut Dice) -> Example {
        let photo = dice.pick(&self.backgrounds).clone();
        let centre =
            photo.whole().homography().apply([dice.between(0.12, 0.88), dice.between(0.12, 0.88)]);
        let width = dice.scale_between(30.0, 130.0);
        let pose =
            Pose { scale: [width, width * 0.32], shear: dice.normal(0.1), turn: dice.normal(0.08) };
        Example {
            photo,
            quad: pose.place(&Quad::UNIT, centre),
            corners: Corners::Exact,
            truth: None,
        }
    }

    /// A synthetic plate over a real one, or now and then on a background.
    pub fn synthesise(&self, setting: Setting, dice: &mut Dice) -> Example {
        let hosts = if setting == Setting::Patch { &self.patches } else { &self.scenes };
        let host = if dice.chance(0.2) { self.empty_place(dice) } else { dice.pick(hosts).clone() };
        setting.synthesise(&host, &self.typefaces, dice)
    }
}

/// A checksum of some examples' pixels and texts.
pub(crate) fn checksum<'a>(examples: impl IntoIterator<Item = &'a Example>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for Example { photo, truth, .. } in examples {
        hasher.update(photo.image());
        truth.iter().for_each(|truth| hasher.update(truth.text.as_bytes()));
    }
    hasher.finalize()
}

/// Whether plates with this text are kept out of training, to calibrate on.
pub fn is_held_out(text: &str) -> bool {
    crc32fast::hash(text.as_bytes()).is_multiple_of(HELD_OUT)
}

/// `None` for a text that no layout allows, or corners that are no plate's: both are labelling slips.
fn load_example(label: &Label) -> Result<Option<Example>, TrainError> {
    let Some(layout) = Layout::of(&label.text) else { return Ok(None) };
    let photo = Photo::from(load_grey(&label.file)?);
    let (quad, corners) =
        label.corners.map_or((photo.whole(), Corners::Cropped), |quad| (quad, Corners::Marked));
    let truth = Some(Truth { layout, text: label.text.clone() });
    Ok(is_plate_shaped(&quad).then_some(Example { photo, quad, corners, truth }))
}

pub(crate) fn load_grey(path: &Path) -> Result<GrayImage, TrainError> {
    open_grey(path).map_err(|cause| TrainError::data(path, cause))
}

pub(crate) fn open_grey(path: &Path) -> Result<GrayImage, PictureError> {
    let picture = Picture::open(path)?;
    let (frame, mut scratch) = (picture.frame(), Vec::new());
    let luma = frame.luma(&mut scratch);
    let pixels = luma.rows().collect::<Vec<_>>().concat();
    Ok(GrayImage::from_vec(luma.width() as u32, luma.height() as u32, pixels)
        .expect("a byte a pixel"))
}

/// The folders and pictures in a folder, sorted, without hidden ones.
pub(crate) fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let (path, hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        if !hidden && (path.is_dir() || ImageFormat::from_path(&path).is_ok()) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

/// The pictures in a folder, of which there must be some.
pub(crate) fn pictures_in(folder: &Path) -> Result<Vec<PathBuf>, TrainError> {
    let mut paths = entries(folder).map_err(|cause| TrainError::data(folder, cause))?;
    paths.retain(|path| path.is_file());
    if paths.is_empty() { Err(TrainError::data(folder, "it holds no pictures")) } else { Ok(paths) }
}
