//! The recipes that train the default reader: the finder, the aligner, the colour net, the segmenter.

mod aligner;
mod calibrate;
mod checkpoint;
mod colour;
mod ctc_loss;
mod finder;
mod fingerprint;
mod grow;
mod layers;
mod learner;
mod mining;
mod own_photos;
mod real_plates;
mod run;
mod segmenter;
mod sources;
mod step;
mod strips;
mod tune;
mod whole;

pub use own_photos::keep_aside;
pub use run::Progress;
pub use tune::{Tuned, Tuning, tune_reader};
pub use whole::{Settings, retrain_reader, train_reader};
