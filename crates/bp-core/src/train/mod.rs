//! Training on a set of samples, with any update rule, regularisation and stopping rule.

mod checkpoint;
mod config;
mod evaluator;
mod evolve;
mod init;
mod jacobian;
mod measure;
mod progress;
mod samples;
mod set;
mod stepper;
mod stored;
mod trainer;

pub use checkpoint::Checkpoint;
pub use config::{Batch, ClassWeights, Config, Escape, Objective, Rule, Schedule, Stall};
pub use init::Init;
pub use progress::{Epoch, Stop};
pub use samples::{Samples, Targets};
pub use stored::CheckpointV1;
pub use trainer::Trainer;
