//! The files of `--annotate`, `--explain` and `--redact`.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use image::ImageError;
use image::codecs::png::PngEncoder;
use plate_draw::{Explanation, annotate, redact};
use plate_pipeline::{Frame, Reader, Readings, path_text};

use super::drawing_kind::{DrawingKind, REDACTED_START, is_drawing};
use super::format::one_line;
use super::inputs::{Input, STDIN};

/// Gives each picture's drawings a name that no other drawing and no input has.
#[derive(Default)]
pub struct Drawings {
    folders: Vec<(DrawingKind, PathBuf)>,
    taken: HashSet<String>,
    /// The last number that each name was given.
    repeats: HashMap<String, usize>,
}

/// One file to draw.
pub struct Drawing(DrawingKind, PathBuf);

impl Drawings {
    /// Makes the folders that are asked for.
    pub fn create(folders: [(DrawingKind, &Option<PathBuf>); 3]) -> Result<Self> {
        let mut drawings = Self::default();
        for (kind, folder) in folders {
            let Some(folder) = folder else { continue };
            let real = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
            let real =
                real.with_context(|| format!("{}: cannot make the folder", one_line(folder)))?;
            drawings.folders.push((kind, real));
        }
        Ok(drawings)
    }

    /// The real paths of the folders.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.folders.iter().map(|(_, folder)| folder.clone()).collect()
    }

    /// Reserves the names of inputs that lie where a drawing would.
    pub fn refuse_to_overwrite(&mut self, inputs: impl Iterator<Item = Input>) {
        if self.folders.is_empty() {
            return;
        }
        for path in inputs.filter_map(|input| input.path.canonicalize().ok()) {
            let name = key(path.file_name().unwrap_or_default());
            let own = self.folders.iter().filter(|(_, folder)| path.parent() == Some(folder));
            self.taken.extend(
                own.filter_map(|(kind, _)| name.strip_suffix(kind.suffix())).map(String::from),
            );
        }
    }

    /// The files to draw for the next picture.
    pub fn plan(&mut self, picture: &Path) -> Vec<Drawing> {
        if self.folders.is_empty() {
            return Vec::new();
        }
        let stem = picture
            .file_stem()
            .filter(|_| picture.as_os_str() != STDIN)
            .unwrap_or("stdin".as_ref());
        let mut name = stem.to_owned();
        while !self.taken.insert(key(&name)) || self.would_replace_a_photo(&name) {
            let repeat = self.repeats.entry(key(stem)).or_insert(1);
            *repeat += 1;
            name = [stem, repeat.to_string().as_ref()].join("-".as_ref());
        }
        self.drawings(&name).collect()
    }

    fn drawings(&self, name: &OsStr) -> impl Iterator<Item = Drawing> {
        self.folders.iter().map(move |(kind, folder)| {
            Drawing(*kind, folder.join([name, kind.suffix().as_ref()].join("".as_ref())))
        })
    }

    fn would_replace_a_photo(&self, name: &OsStr) -> bool {
        self.drawings(name).any(|Drawing(_, path)| path.exists() && !is_drawing(&path))
    }
}

/// Many file systems take names that differ only in case for one name.
fn key(name: &OsStr) -> String {
    path_text(name.as_ref()).to_lowercase()
}

impl Drawing {
    /// Returns what the user should know of the picture, if anything.
    pub fn save(
        &self,
        reader: &Reader,
        frame: &Frame,
        readings: &Readings,
    ) -> Result<Option<&'static str>, String> {
        let Self(kind, path) = self;
        let mut remark = None;
        let saved = bp_core::file::replace(path, |file| {
            let mut file = BufWriter::new(file);
            match kind {
                DrawingKind::Annotated => {
                    file.write_all(&plate_video::jpeg(&annotate(frame, readings))?)?
                }
                DrawingKind::Explained => {
                    Explanation::of(reader, frame, readings)
                        .draw(frame)
                        .write_with_encoder(PngEncoder::new(&mut file))?;
                }
                DrawingKind::Redacted => {
                    let areas = reader.locate(frame);
                    remark = areas.is_empty().then_some("nothing was covered");
                    let mut copy = frame.to_rgb();
                    redact(&mut copy, &areas);
                    // Our start takes the place of the two bytes that begin every JPEG.
                    file.write_all(&[REDACTED_START, &plate_video::jpeg(&copy)?[2..]].concat())?;
                }
            }
            file.flush().map_err(ImageError::from)
        });
        saved
            .map(|()| remark)
            .map_err(|error| format!("{}: cannot save the picture: {error}", one_line(path)))
    }
}
