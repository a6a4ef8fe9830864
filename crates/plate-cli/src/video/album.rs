//! The pictures of `--annotate` and `--crops`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use image::RgbImage;
use plate_pipeline::{Character, Readings, Rotation, Vehicle};
use plate_video::Shot;

use crate::read::format::one_line;

/// Saves pictures without ever replacing a file. It remembers no names, so an endless run does not grow.
pub struct Album {
    annotate: Option<PathBuf>,
    crops: Option<PathBuf>,
    /// How far the reader turns frames.
    rotation: Rotation,
}

impl Album {
    /// Makes the folders that are asked for.
    pub fn create(
        annotate: Option<&Path>,
        crops: Option<&Path>,
        rotation: Rotation,
    ) -> Result<Self> {
        for folder in [annotate, crops].into_iter().flatten() {
            let made = fs::create_dir_all(folder);
            made.with_context(|| format!("{}: cannot make the folder", one_line(folder)))?;
        }
        Ok(Self { annotate: annotate.map(Into::into), crops: crops.map(Into::into), rotation })
    }

    pub fn save(&self, vehicle: &Vehicle<Arc<Shot>>) -> Result<()> {
        // A model of the user's own may have any character in its alphabets.
        let is_unsafe = |char: char| char == Character::HIDDEN || !char.is_alphanumeric();
        let text = vehicle.plate.text.replace(is_unsafe, "_");
        let stem = format!("{text}-{:.0}", vehicle.best_time * 1e3);
        if let Some(folder) = &self.annotate {
            let turned = vehicle.best_frame.planes.picture(self.rotation);
            let drawn = plate_draw::annotate(&(&turned).try_into()?, &Readings::from(vehicle));
            save_new(folder, &stem, "annotated.jpg", &drawn)?;
        }
        if let (Some(folder), Some(picture)) = (&self.crops, &vehicle.picture) {
            save_new(folder, &stem, "plate.jpg", picture)?;
        }
        Ok(())
    }
}

/// Numbers the name until it is free. The file system decides that, so runs can share a folder.
fn save_new(folder: &Path, stem: &str, ending: &str, picture: &RgbImage) -> Result<()> {
    let jpeg = plate_video::jpeg(picture)?;
    let mut path = folder.join(format!("{stem}.{ending}"));
    let mut number = 1;
    let saved = loop {
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                number += 1;
                path = folder.join(format!("{stem}-{number}.{ending}"));
            }
            Err(error) => break Err(error),
            // Half a picture is worse than none.
            Ok(mut file) => {
                break file.write_all(&jpeg).inspect_err(|_| _ = fs::remove_file(&path));
            }
        }
    };
    saved.with_context(|| format!("{}: cannot save the picture", one_line(&path)))
}
