//! Pictures for people: a photo with its readings drawn on, and what each stage of a reader saw.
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
mod stages;

pub use annotate::annotate;
pub use explain::{Explanation, SeenPlate};
pub use plate_pipeline;
