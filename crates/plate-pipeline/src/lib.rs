//! Reads Chinese licence plates from photos, on the CPU, with its models built in.
//!
//! ```
//! use plate_pipeline::{Picture, Reader};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/car.jpg");
//! let reader = Reader::default();
//! let readings = reader.read(&Picture::open(path)?.frame());
//! assert_eq!(readings.plates[0].text, "京A12345");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Frame`] also borrows a camera's grey, RGB, BGR or YUV buffer without copying it. One [`Reader`]
//! serves any number of threads.
//!
//! The stages are public too:
//!
//! ```
//! use plate_pipeline::finder::Finder;
//! use plate_pipeline::{Halves, Model, Picture};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/car.jpg");
//! let model = Model::builtin();
//! let picture = Picture::open(path)?;
//! let frame = picture.frame();
//! let mut luma = Vec::new();
//! let mut halves = Halves::default();
//! let pyramid = halves.build(frame.luma(&mut luma));
//!
//! let levels = Finder::first_level(&pyramid)..;
//! let best = model.finder.find(&pyramid, levels, 0.3, &mut Default::default())[0];
//! let plate = model.aligner.align(&pyramid, &best.quad, &mut Default::default()).unwrap();
//! let reading = model.segmenter.read(&pyramid, &plate.quad, plate.form, &mut Default::default());
//! assert_eq!(reading.text(), "京A12345");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod aligner;
mod calibration;
pub mod chinese;
pub mod classic;
pub mod colour;
mod error;
pub mod finder;
mod frame;
mod geometry;
#[doc(hidden)]
pub mod internals;
pub mod layout;
mod model;
mod options;
mod picture;
mod plate;
mod reader;
mod reading;
mod record;
pub mod segmenter;
mod track;

pub use bp_core::ModelFile;
pub use calibration::Calibration;
pub use error::ModelError;
pub use frame::{Frame, FrameError, Grey, Halves, PixelFormat, Pyramid, PyramidBuffers, Rotation};
pub use geometry::{Homography, Point, Quad};
pub use image;
pub use layout::{Colour, Kind};
pub use model::Model;
pub use options::{Home, OptionError, Options, Region};
pub use picture::{Picture, PictureError};
pub use plate::{Character, Guess, Plate, Readings, Refusal};
pub use reader::{DEFAULT_THRESHOLD, Reader, Recogniser};
pub use record::{ReadPlates, Record, Report, path_text};
pub use track::{DEFAULT_PATIENCE, Direction, Evidence, Passage, Tracker, Vehicle};
