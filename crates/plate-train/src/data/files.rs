//! Picture files and their folders.

use std::io;
use std::path::{Path, PathBuf};

use image::{GrayImage, ImageFormat};
use plate_pipeline::{Picture, PictureError};

use super::photo::to_image;

pub(crate) fn open_grey(path: &Path) -> Result<GrayImage, PictureError> {
    Ok(to_image(Picture::open(path)?.frame().luma(&mut Vec::new())))
}

/// The folders and pictures in a folder, sorted, without hidden ones.
pub(crate) fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let path = entry.path();
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !hidden && (path.is_dir() || ImageFormat::from_path(&path).is_ok()) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}
