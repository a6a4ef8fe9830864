//! Maps of a scene, as rows of class values or as files.

mod geotiff;
mod legend;
mod mapper;
mod png;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub use self::mapper::Cover;
use self::mapper::{Failure, Mapper};
use crate::{Error, Model, Scene};

impl Model {
    /// Classifies every pixel, and hands `take` whole rows of class values from the top down.
    pub fn map(&self, scene: &Scene, mut take: impl FnMut(&[u8])) -> Result<Cover, Error> {
        Mapper::new(self, scene)?.run(Ok, |values| {
            take(&values);
            Ok::<_, Error>(())
        })
    }

    /// Writes the map, whole or not at all. A `.tif` or `.tiff` is a GeoTIFF of class values on the
    /// scene's grid, and a `.png` is a coloured picture with a legend below it.
    ///
    /// An existing file is overwritten only if it is an earlier map, or is empty. Bands have the
    /// same extensions as maps, so a mistaken name would otherwise destroy source data.
    pub fn write_map(&self, scene: &Scene, path: impl AsRef<Path>) -> Result<Cover, Error> {
        let path = path.as_ref();
        let unwritten = |cause| Error::Output { path: path.into(), cause };
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let write = match extension.to_str() {
            Some("tif" | "tiff") => geotiff::write,
            Some("png") => png::write,
            _ => {
                return Err(unwritten(io::Error::other(
                    "a map's name must end in .tif, .tiff or .png",
                )));
            }
        };
        let place = path.canonicalize().ok();
        if place.is_some() && scene.paths().any(|input| input.canonicalize().ok() == place) {
            return Err(unwritten(io::Error::other("it is one of the scene's own files")));
        }
        check_overwrite(path).map_err(unwritten)?;
        let mapper = Mapper::new(self, scene)?;
        let mut cover = Cover { pixels: Vec::new(), no_data: 0 };
        let written = bp_core::file::replace(path, |file: &mut File| {
            let mut file = BufWriter::new(file);
            cover = write(&mapper, &mut file)?;
            Ok(file.flush()?)
        });
        match written {
            Ok(()) => Ok(cover),
            Err(Failure::Mapping(error)) => Err(error),
            Err(Failure::Writing(cause)) => Err(unwritten(cause)),
        }
    }
}

/// Refuses to overwrite a file that holds anything but a map.
fn check_overwrite(path: &Path) -> io::Result<()> {
    let is_free = !path.try_exists()? || path.metadata()?.len() == 0;
    if is_free || geotiff::is_map(File::open(path)?) || png::is_map(File::open(path)?) {
        return Ok(());
    }
    Err(io::Error::other("a map replaces only a map; choose another name, or remove this file"))
}
