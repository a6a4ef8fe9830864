//! Picture files and their folders.

use std::io;
use std::path::{Path, PathBuf};

use image::{GrayImage, ImageFormat};
use plate_pipeline::{Picture, PictureError};

pub(crate) fn open_grey(path: &Path) -> Result<GrayImage, PictureError> {
    let picture = Picture::open(path)?;
    let frame = picture.frame();
    let mut scratch = Vec::new();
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
        let path = entry.path();
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !hidden && (path.is_dir() || ImageFormat::from_path(&path).is_ok()) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}
