//! Reads the vehicles in a video file or a camera's stream. It runs `ffmpeg` 4.4 or later to decode.
//!
//! ```no_run
//! use plate_pipeline::{Reader, Tracker};
//! use plate_video::{Event, Options, Source, Video};
//!
//! let source = Source::new("rtsp://camera/stream")?;
//! let tracker = Tracker::default().with_eagerness(true);
//! for event in Video::open(source, Reader::default(), tracker, Options::default())? {
//!     if let Event::Vehicle(vehicle) = event? {
//!         println!("{} at {:.1} s", vehicle.plate.text, vehicle.first_time);
//!     }
//! }
//! # Ok::<(), plate_video::Error>(())
//! ```
//!
//! One thread takes frames from ffmpeg, gives them their times and reconnects a lost camera. A pool
//! reads the frames that have changed. The thread that iterates runs the tracker, in the frames' order.

mod clock;
mod error;
mod feed;
mod ffmpeg;
mod jpeg;
mod options;
mod planes;
mod queue;
mod redact;
mod source;
mod still;
mod video;

pub use error::{Error, Fault};
pub use jpeg::jpeg;
pub use options::{Certificates, DEFAULT_FPS, Options};
pub use planes::Planes;
pub use queue::Shot;
pub use redact::redact;
pub use source::Source;
pub use video::{Event, Video};
