//! Land-cover maps: a small net learns classes from labelled pixels, and then classifies every pixel.
//!
//! A [`Scene`] is a multi-band GeoTIFF, one file a band, or an ordinary picture. TIFFs are streamed,
//! so a scene of any size is mapped in little memory.
//!
//! ```
//! use landcover::{Labels, Model, Scene, Settings};
//! # let folder = tempfile::tempdir()?;
//! # let (picture, map) = (folder.path().join("shore.png"), folder.path().join("map.tif"));
//! # image::RgbImage::from_fn(10, 10, |x, _| if x < 3 { [20, 40, 120] } else { [30, 110, 40] }.into()).save(&picture)?;
//!
//! let scene = Scene::open(&[picture])?;
//! let mut labels = Labels::default();
//! labels.add(0, 5, "water")?;
//! labels.add(9, 5, "forest")?;
//! let model = Model::train(&scene, &labels, &Settings::default())?;
//! let cover = model.write_map(&scene, map)?;
//! assert_eq!((model.classes()[0].name.as_str(), cover.pixels[0]), ("forest", 70));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod class;
mod classifier;
mod error;
mod labels;
mod map;
mod model;
mod raster;
mod settings;
mod stored;
mod units;

pub use bp_core::{Confusion, ModelFile};
pub use class::{Class, MAX_CLASSES, NO_DATA};
pub use error::{Error, RasterError};
pub use labels::{Coordinates, LabelOptions, Labels};
pub use map::Cover;
pub use model::{Evaluation, Model};
pub use raster::{MAX_BANDS, MAX_PIXELS, Scene};
pub use settings::{MAX_UNITS, Recipe, Settings};
