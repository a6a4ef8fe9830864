//! Pictures for people: a photo with its plates outlined or covered, a plate alone, and what each stage of a reader saw.
//!
//! ```
//! use plate_draw::plate_pipeline::{Picture, Reader};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/car.jpg");
//! let picture = Picture::open(path)?;
//! let readings = Reader::default().read(&picture.frame());
//! let drawn = plate_draw::annotate(&picture.frame(), &readings);
//! assert_ne!(drawn, picture.frame().to_rgb());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod annotate;
mod canvas;
mod explain;
pub mod font;
mod rectify;
mod redact;
mod stages;

pub use annotate::annotate;
pub use explain::{Explanation, SeenPlate};
pub use plate_pipeline;
pub use rectify::rectify;
pub use redact::redact;
