//! What the C, JavaScript and Python interfaces share, so that they behave alike: options by name,
//! frames from loose planes, and a tracker that reads frames itself.
//!
//! ```
//! use plate_bindings::{Tracker, TrackerOptions};
//! use plate_pipeline::{Frame, PixelFormat};
//!
//! let reader = plate_bindings::reader(None, [("home", "川A"), ("threshold", "0.9")])?;
//! let mut tracker = Tracker::new(&reader, TrackerOptions::parse([("eager", "true")])?)?;
//! let frame = Frame::new(PixelFormat::Grey, 64, 48, &[0; 64 * 48])?;
//! assert!(tracker.update(0.0, &frame, None)?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod options;
mod planes;
mod tracker;

use plate_pipeline::{
    Frame, FrameError, OptionError, Options, PictureError, Reader, Record, Report, Rotation,
};

pub use self::options::{TrackerOptions, reader, rotation};
pub use self::planes::{Plane, frame};
pub use self::tracker::{Tracker, Vehicle};

/// The name of a picture that is no file, as in `plate read -`.
pub const NAMELESS: &str = "-";

/// Why a call from another language failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An option or an argument has a value that cannot be used.
    #[error("{0}")]
    Argument(String),
    /// The bytes or the pixels are no picture.
    #[error(transparent)]
    Picture(#[from] PictureError),
    /// The bytes are no model of a reader.
    #[error(transparent)]
    Model(#[from] bp_file::FormatError),
}

impl From<OptionError> for Error {
    fn from(error: OptionError) -> Self {
        Self::Argument(error.to_string())
    }
}

impl From<FrameError> for Error {
    fn from(error: FrameError) -> Self {
        Self::Picture(error.into())
    }
}

/// Reads a frame. A `rotation` takes the place of the reader's own for this frame.
pub fn read_frame(reader: &Reader, frame: &Frame, rotation: Option<Rotation>) -> Report {
    match rotation {
        None => Report::of_frame(reader, frame),
        Some(_) => Report::of_frame(&turned(reader, rotation), frame),
    }
}

/// A report as a line of `plate read --format jsonl`.
pub fn json(report: Report) -> String {
    let record = Record { file: NAMELESS.into(), result: Ok(report) };
    serde_json::to_string(&record).expect("a record is plain data")
}

fn turned(reader: &Reader, rotate: Option<Rotation>) -> Reader {
    let options = Options { rotate, ..Options::default() };
    reader.clone().with_options(options).expect("every reader can turn frames")
}
