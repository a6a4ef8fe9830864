//! Reading training pictures, with errors that name the file.

use std::path::{Path, PathBuf};

use image::GrayImage;
use plate_pipeline::Picture;

use super::files::{entries, open_grey};
use super::photo::Photo;
use crate::TrainError;

pub(crate) fn load_photo(path: &Path) -> Result<Photo, TrainError> {
    let picture = Picture::open(path).map_err(|cause| TrainError::data(path, cause))?;
    Ok(Photo::from(&picture.frame()))
}

pub(crate) fn load_grey(path: &Path) -> Result<GrayImage, TrainError> {
    open_grey(path).map_err(|cause| TrainError::data(path, cause))
}

/// The pictures in a folder, of which there must be some.
pub(crate) fn pictures_in(folder: &Path) -> Result<Vec<PathBuf>, TrainError> {
    let mut paths = entries(folder).map_err(|cause| TrainError::data(folder, cause))?;
    paths.retain(|path| path.is_file());
    if paths.is_empty() { Err(TrainError::data(folder, "it holds no pictures")) } else { Ok(paths) }
}
