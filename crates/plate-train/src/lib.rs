//! Labelled data, synthetic plates and the recipes that make the plate reader's models.
//!
//! [`recipe::train_reader`] trains every net from a [`data::Data`] folder, [`recipe::tune_reader`] adapts
//! a reader to one camera, and [`evaluate`] scores a reader on labelled photos:
//!
//! ```
//! use plate_train::{data::labels::read_labels, evaluate::Evaluation, plate_pipeline::Reader};
//!
//! # let table = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/labels.tsv");
//! let score = Evaluation::of(&Reader::default(), &read_labels(table.as_ref())?);
//! assert_eq!((score.total.read, score.wrong_answers), (score.total.plates, 0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod canvas;
pub mod classic;
pub mod data;
mod error;
pub mod evaluate;
pub mod recipe;
pub mod rng;
pub mod synth;

pub use error::TrainError;
pub use plate_pipeline;
