use std::collections::HashMap;
use std::path::Path;

use sheet::Sheet;

use crate::class::{MAX_CLASSES, key};
use crate::{Error, Scene};

/// What R, pandas, spreadsheets and databases write where a class is missing.
const UNKNOWN: [&str; 6] = ["?", "NA", "N/A", "#N/A", "NaN", "NULL"];

/// Pixels whose classes are known.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    pub(crate) places: Vec<[usize; 2]>,
    /// For each place, an index into `names`.
    pub(crate) classes: Vec<usize>,
    /// Each class as it was first spelt.
    pub(crate) names: Vec<String>,
    by_key: HashMap<String, usize>,
}

impl Labels {
    /// Reads the columns `x`, `y` and `class` of a delimited text file, for pixels of `scene`.
    ///
    /// `x` is the column and `y` the row, counted from 0 at the upper left. A fraction is a place within the pixel.
    pub fn read(path: impl AsRef<Path>, scene: &Scene) -> Result<Self, Error> {
        let mut sheet = Sheet::open(path)?;
        let across = sheet.column("x")?;
        let down = sheet.column("y")?;
        let class = sheet.column("class")?;
        let width = scene.width();
        let height = scene.height();
        let mut labels = Self::default();
        while let Some(row) = sheet.next_row()? {
            let place = |column, extent: usize, what| {
                let number = row.number(column)?;
                if (0.0..extent as f64).contains(&number) {
                    return Ok(number as usize);
                }
                let last = extent - 1;
                Err(row.error(
                    column,
                    format!("{number} is outside the picture, whose {what} run from 0 to {last}"),
                ))
            };
            let (x, y) = (place(across, width, "columns")?, place(down, height, "rows")?);
            let name = row.required(class)?;
            if UNKNOWN.iter().any(|word| word.eq_ignore_ascii_case(name)) {
                let message = format!("{name:?} stands for no class; leave the row out");
                return Err(row.error(class, message).into());
            }
            labels.add(x, y, name).map_err(|error| row.error(class, error.to_string()))?;
        }
        if labels.is_empty() {
            return Err(sheet.error("no pixel is labelled").into());
        }
        // Longitudes and latitudes often pass the range check, but then all land on a few pixels.
        if 2 * labels.disputed() > labels.len() {
            let message = "most labels share their pixel with another class; x and y must be \
                columns and rows, not longitudes and latitudes";
            return Err(sheet.error(message).into());
        }
        Ok(labels)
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
        self.places.push([x, y]);
        self.classes.push(index);
        Ok(())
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
