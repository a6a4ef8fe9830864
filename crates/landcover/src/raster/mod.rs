//! Scenes: the bands of one or more files, read a row at a time.

mod codec;
mod georeference;
mod geotiff;
mod jpeg;
mod limits;
mod picture;
mod reader;
mod sample;
mod source;
mod store;

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

pub(crate) use georeference::{Georeference, Grid};
pub use limits::{MAX_BANDS, MAX_PIXELS};
use limits::{MAX_ROW_VALUES, limit};
pub(crate) use reader::Reader;
use source::{Band, Source};

use crate::{Error, RasterError};

/// The bands of one or more raster files that cover the same ground.
///
/// Opening reads only the header of a TIFF, but the whole of an ordinary picture.
pub struct Scene {
    sources: Vec<Source>,
}

impl Scene {
    /// Opens GeoTIFFs or ordinary pictures of one size. Their bands follow each other in this order.
    pub fn open(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let mut scene = Self { sources: Vec::new() };
        for path in paths {
            scene.add_file(path.as_ref(), open)?;
            // GDAL's usual place for a mask.
            let mask = path.as_ref().with_added_extension("msk");
            if mask.is_file() {
                scene.add_file(&mask, open_mask)?;
            }
        }
        if scene.sources.is_empty() { Err(Error::NoRasters) } else { Ok(scene) }
    }

    /// Also takes a pixel for no-data where any band holds `value`.
    pub fn with_no_data(mut self, value: f32) -> Self {
        for source in &mut self.sources {
            for band in source.bands.iter_mut().filter(|band| !band.is_mask) {
                band.no_data[1] = Some(value);
            }
        }
        self
    }

    /// Columns of pixels.
    pub fn width(&self) -> usize {
        self.sources[0].width
    }

    /// Rows of pixels.
    pub fn height(&self) -> usize {
        self.sources[0].height
    }

    /// Values in a pixel, with any alpha band or mask.
    pub fn bands(&self) -> usize {
        self.sources.iter().map(|source| source.bands.len()).sum()
    }

    /// The values of the pixels at these `[x, y]` places, a row each. No-data is NaN.
    pub fn pixels(&self, places: &[[usize; 2]]) -> Result<ndarray::Array2<f32>, Error> {
        let width = self.width();
        let height = self.height();
        let bands = self.bands();
        if let Some(&[x, y]) = places.iter().find(|&&[x, y]| x >= width || y >= height) {
            return Err(Error::Outside { x, y, width, height });
        }
        let mut order: Vec<_> = (0..places.len()).collect();
        order.sort_by_key(|&index| places[index][1]);
        let mut reader = self.reader();
        let mut pixels = ndarray::Array2::zeros((places.len(), bands));
        for same_row in order.chunk_by(|&one, &other| places[one][1] == places[other][1]) {
            let row = reader.row(places[same_row[0]][1])?;
            for &index in same_row {
                pixels
                    .row_mut(index)
                    .assign(&ndarray::aview1(&row[places[index][0] * bands..][..bands]));
            }
        }
        Ok(pixels)
    }

    /// The places in a pixel of the measured bands, and of the alpha bands and masks.
    pub(crate) fn bands_and_masks(&self) -> (Vec<usize>, Vec<usize>) {
        let bands: Vec<_> = self.sources.iter().flat_map(|source| &source.bands).collect();
        (0..bands.len()).partition(|&place| !bands[place].is_mask)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().map(|source| source.path.as_path())
    }

    pub(crate) fn georeference(&self) -> Option<&Georeference> {
        self.sources.iter().find_map(|source| source.georeference.as_ref())
    }

    /// The height of the tallest strip or tile. Readers that keep to multiples decode nothing twice.
    pub(crate) fn chunk_height(&self) -> usize {
        self.sources.iter().map(|source| source.chunk_height).max().unwrap_or(1)
    }

    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader::new(&self.sources, self.width(), self.bands())
    }

    /// About the most memory that one [`Reader`] takes.
    pub(crate) fn reader_bytes(&self) -> usize {
        let row = size_of::<f32>() * self.width() * self.bands();
        self.sources.iter().map(reader::held_bytes).fold(row, usize::saturating_add)
    }

    fn add_file(
        &mut self,
        path: &Path,
        open: fn(&Path) -> Result<Vec<Source>, RasterError>,
    ) -> Result<(), Error> {
        let add = |source| self.add(source);
        let added = open(path).and_then(|sources| sources.into_iter().try_for_each(add));
        added.map_err(|cause| Error::Raster { path: path.into(), cause })
    }

    fn add(&mut self, source: Source) -> Result<(), RasterError> {
        let size = |source: &Source| [source.width, source.height];
        if let Some(first) = self.sources.first().filter(|first| size(first) != size(&source)) {
            let other = first.path.clone();
            return Err(RasterError::UnequalSize {
                size: size(&source),
                other,
                other_size: size(first),
            });
        }
        let elsewhere = |other: &&Source| match (&other.georeference, &source.georeference) {
            (Some(other), Some(this)) => !this.agrees_with(other),
            _ => false,
        };
        if let Some(other) = self.sources.iter().find(elsewhere) {
            return Err(RasterError::Elsewhere(other.path.clone()));
        }
        self.sources.push(source);
        limit(self.bands() <= MAX_BANDS, "1,024 bands")?;
        limit(self.width() as u64 * self.height() as u64 <= MAX_PIXELS, "2^32 pixels")?;
        limit(self.width().saturating_mul(self.bands()) <= MAX_ROW_VALUES, "2^24 values a row")?;
        limit(self.reader_bytes() <= 400 << 20, "400 MiB for the tiles along one row")
    }
}

/// A file's picture, and then its mask if it has one.
fn open(path: &Path) -> Result<Vec<Source>, RasterError> {
    let mut file = File::open(path)?;
    let mut start = Vec::new();
    (&mut file).take(32).read_to_end(&mut start)?;
    if let Some(b"II" | b"MM") = start.first_chunk() {
        file.rewind()?;
        geotiff::open(path, file)
    } else {
        Ok(vec![picture::open(path, start, file)?])
    }
}

fn open_mask(path: &Path) -> Result<Vec<Source>, RasterError> {
    let mut sources = open(path)?;
    sources.iter_mut().for_each(|source| source.bands.fill(Band::MASK));
    Ok(sources)
}
