//! Back-propagation on the CPU: dense and convolutional nets on vector kernels chosen at run time.
//!
//! ```
//! use bp_core::{Config, Samples, ndarray::Array2};
//!
//! // Is a point inside the unit circle?
//! let points = Array2::from_shape_fn((900, 2), |(row, axis)| [row % 30, row / 30][axis] as f32 / 10.0 - 1.5);
//! let labels: Vec<usize> = points.outer_iter().map(|point| usize::from(point.dot(&point) < 1.0)).collect();
//!
//! let model = Config::default().fit(Samples::classes(points.view(), &labels, 2))?;
//! assert!(model.confusion(points.view(), &labels)?.accuracy() > 0.98);
//! assert_eq!(model.classify(bp_core::ndarray::aview2(&[[0.2, -0.3], [1.2, 1.0]]))?, [1, 0]);
//! # Ok::<(), bp_core::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Choose the net, the update rule and the regularisation | [`Config`] |
//! | Watch, validate, stop or resume training | [`Trainer`], [`Checkpoint`] |
//! | Run a trained net, on arrays or sample by sample | [`Model`], [`Scratch`] |
//! | Save and load | [`ModelFile`] |
//! | Size a net, score it and draw its learning curve | [`hidden`], [`Confusion`], [`robustness`], [`chart`] |
//! | Write your own loop, with convolutions or your own loss | [`Network`], [`Pass`], [`Loss`] |
//! | Use an update rule on any slice of parameters | [`rules`] |

pub mod chart;
mod confusion;
mod error;
pub mod hidden;
pub mod holdout;
mod kernels;
pub mod linalg;
mod loss;
mod model;
mod network;
mod pass;
mod quantised;
pub mod random;
pub mod robustness;
pub mod rules;
pub mod simd;
mod train;

#[doc(inline)]
pub use bp_file as file;
pub use confusion::Confusion;
pub use error::Error;
pub use file::ModelFile;
pub use loss::{
    LogisticCrossEntropy, Loss, SoftmaxCrossEntropy, SquaredError, log_softmax, softmax,
};
pub use model::{ClassCode, Code, Model, Readout, Scaler, Scaling, Scratch};
pub use ndarray;
pub use network::{Activation, Layer, Network, Shape, Window};
pub use pass::Pass;
pub use quantised::{Quantised, QuantisedPass};
pub use rules::{AdamW, AdaptiveRate, Momentum, Muon, Optimizer, Rprop, Sgd, clip_norm};
pub use train::{
    Batch, Checkpoint, CheckpointV1, ClassWeights, Config, Epoch, Escape, Init, Objective, Rule,
    Samples, Schedule, Stall, Stop, Targets, Trainer,
};
