//! From the paths on the command line to picture files.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use plate_pipeline::{Picture, PictureError};
use walkdir::{DirEntry, WalkDir};

use super::drawing_kind::is_drawing;

pub const STDIN: &str = "-";

/// In a folder, a file with one of these endings gets a record even if it holds no picture.
const EXTENSIONS: [&str; 12] =
    ["jpg", "jpeg", "jfif", "png", "webp", "bmp", "tif", "tiff", "gif", "heic", "heif", "avif"];

pub struct Input {
    pub path: PathBuf,
    /// Why the path could not be listed.
    error: Option<io::Error>,
}

impl Input {
    pub fn bytes(self) -> Result<Vec<u8>, PictureError> {
        match self.error {
            Some(error) => Err(error.into()),
            None if self.path.as_os_str() == STDIN => Picture::stream_bytes(io::stdin().lock()),
            None => Picture::file_bytes(&self.path),
        }
    }
}

/// Each path in turn, with a folder replaced by the pictures beneath it, sorted by name.
/// Each folder is entered once. Its subfolders whose real paths are in `drawn_in` yield no drawings.
pub fn list<'a>(
    paths: &'a [PathBuf],
    drawn_in: &'a [PathBuf],
) -> impl Iterator<Item = Input> + Send {
    paths.iter().flat_map(move |path| {
        let is_folder = path.as_os_str() != STDIN && path.is_dir();
        let file = (!is_folder).then(|| Input { path: path.clone(), error: None });
        file.into_iter().chain(is_folder.then(|| walk(path, drawn_in)).into_iter().flatten())
    })
}

fn walk<'a>(folder: &'a Path, drawn_in: &'a [PathBuf]) -> impl Iterator<Item = Input> {
    // Folders that link to one another have more routes through them than could ever be walked.
    let mut seen = HashSet::new();
    let mut is_skipped = move |entry: &DirEntry| {
        if entry.file_type().is_dir() {
            return entry.path().canonicalize().is_ok_and(|real| !seen.insert(real));
        }
        let parent = || entry.path().parent()?.canonicalize().ok();
        let is_in_own_folder =
            || !drawn_in.is_empty() && parent().is_some_and(|real| drawn_in.contains(&real));
        entry.depth() > 1 && is_in_own_folder() && is_drawing(entry.path())
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    entries.filter_entry(move |entry| !is_skipped(entry)).filter_map(move |entry| match entry {
        Ok(entry) => is_picture(&entry).then(|| Input { path: entry.into_path(), error: None }),
        Err(error) => {
            let path = error.path().unwrap_or(folder).into();
            // A link back to a folder above has no I/O error, and nothing new in it.
            error.into_io_error().map(|error| Input { path, error: Some(error) })
        }
    })
}

fn is_picture(entry: &DirEntry) -> bool {
    let extension = entry.path().extension().unwrap_or_default();
    // macOS leaves a hidden `._a.jpg`, which is no picture, beside each photo on a memory card.
    let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    let named_so = !hidden && EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    entry.file_type().is_file() && (named_so || Picture::is_at(entry.path()))
}
