//! Pixels whose classes are known, and the files that they come from.

mod features;
mod placing;
mod polygon;
mod table;

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use sheet::{Fault, Sheet};

pub use self::placing::Coordinates;
use crate::class::{MAX_CLASSES, key};
use crate::{Error, Scene};

/// Parsed, a GeoJSON file can take thirty times its size.
const MAX_GEOJSON_BYTES: u64 = 24 << 20;

/// What R, pandas, spreadsheets and databases write where a class is missing.
const UNKNOWN: [&str; 6] = ["?", "NA", "N/A", "#N/A", "NaN", "NULL"];

/// How to read labels. By default everything is found from the file and the scene.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelOptions {
    /// What x and y are.
    pub coordinates: Option<Coordinates>,
    /// The column or the property that holds the class, if it is not `class`.
    pub class_field: Option<String>,
    /// How a table is read.
    pub table: sheet::Options,
}

impl LabelOptions {
    fn class_field(&self) -> &str {
        self.class_field.as_deref().unwrap_or("class")
    }
}

/// Pixels whose classes are known.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub(crate) places: Vec<[usize; 2]>,
    /// For each place, an index into `names`.
    pub(crate) classes: Vec<usize>,
    /// Each class as it was first spelt.
    pub(crate) names: Vec<String>,
    by_key: HashMap<String, usize>,
    coordinates: Option<Coordinates>,
    missed: usize,
}

impl Labels {
    /// Reads labels for the pixels of `scene`: the points and polygons of a GeoJSON file, or the
    /// columns `x`, `y` and `class` of a table.
    ///
    /// In a table, `x` and `y` are the column and the row, counted from 0 at the upper left, unless
    /// they lie on the scene as its map coordinates or as longitudes and latitudes.
    pub fn read(path: impl AsRef<Path>, scene: &Scene) -> Result<Self, Error> {
        Self::read_with(path, scene, &LabelOptions::default())
    }

    /// [`Self::read`] with options.
    pub fn read_with(
        path: impl AsRef<Path>,
        scene: &Scene,
        options: &LabelOptions,
    ) -> Result<Self, Error> {
        const BYTE_ORDER_MARK: &str = "\u{feff}";
        let path = path.as_ref();
        let in_file = |fault| sheet::Error { path: path.into(), line: None, column: None, fault };
        let unreadable = |error| in_file(Fault::Io(error));
        let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
        let start = String::from_utf8_lossy(file.fill_buf().map_err(unreadable)?);
        if !start.trim_start_matches(BYTE_ORDER_MARK).trim_start().starts_with('{') {
            return Ok(table::read(
                Sheet::from_reader_with(path, file, &options.table)?,
                scene,
                options,
            )?);
        }
        let mut text = String::new();
        let labels = match file
            .take(MAX_GEOJSON_BYTES)
            .read_to_string(&mut text)
            .map_err(unreadable)? as u64
        {
            MAX_GEOJSON_BYTES => {
                Err(format!("the file is over the limit of {} MiB", MAX_GEOJSON_BYTES >> 20))
            }
            _ => features::read(text.trim_start_matches(BYTE_ORDER_MARK), scene, options),
        };
        Ok(labels.map_err(|message| in_file(Fault::Invalid(message)))?)
    }

    /// What the x and y of a table were taken for.
    pub fn coordinates(&self) -> Option<Coordinates> {
        self.coordinates
    }

    /// The number of GeoJSON features that cover no pixel of the scene.
    pub fn missed(&self) -> usize {
        self.missed
    }

    /// The index of a class that a file names.
    fn class_from_file(&mut self, name: &str) -> Result<usize, String> {
        if UNKNOWN.iter().any(|word| word.eq_ignore_ascii_case(name)) {
            return Err(format!("{name:?} stands for no class; leave it out"));
        }
        self.class(name).map_err(|error| error.to_string())
    }

    /// How many labels are of a pixel that has several classes.
    fn disputed(&self) -> usize {
        let mut labels: Vec<_> = self.places.iter().zip(&self.classes).collect();
        labels.sort_unstable();
        let pixels = labels.chunk_by(|one, other| one.0 == other.0);
        pixels.filter(|labels| labels.first() != labels.last()).map(<[_]>::len).sum()
    }

    /// Labels the pixel in column `x` and row `y`. Letter case and the marks between words do not distinguish classes.
    pub fn add(&mut self, x: usize, y: usize, class: &str) -> Result<(), Error> {
        let index = self.class(class)?;
        self.places.push([x, y]);
        self.classes.push(index);
        Ok(())
    }

    /// The index of a class, which is added if it is new.
    fn class(&mut self, class: &str) -> Result<usize, Error> {
        let key = key(class);
        let index = self.by_key.get(&key).copied().unwrap_or(self.names.len());
        if index == MAX_CLASSES {
            return Err(Error::Labels(format!("there are more than {MAX_CLASSES} classes")));
        }
        if index == self.names.len() {
            self.names.push(if class.parse::<f64>().is_ok_and(f64::is_finite) {
                key.clone()
            } else {
                class.into()
            });
            self.by_key.insert(key, index);
        }
        Ok(index)
    }

    /// The number of labelled pixels.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether no pixel is labelled.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }
}
