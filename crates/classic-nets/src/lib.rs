//! The textbook nets beside back-propagation.
//!
//! Each is made by `fit` from arrays with one row a sample and a settings struct, answers through
//! `predict`, and is stored through [`ModelFile`]. The same seed and data give the same net.
//!
//! ```
//! use classic_nets::ndarray::array;
//! use classic_nets::{ModelFile, Rbf, RbfSettings};
//!
//! let inputs = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
//! let xor = array![[0.0], [1.0], [1.0], [0.0]];
//! let net = Rbf::fit(inputs.view(), xor.view(), &RbfSettings::default())?;
//! let net = Rbf::from_bytes(&net.to_bytes()?)?;
//! assert_eq!(net.predict(inputs.view())?.mapv(f32::round), xor);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Job | Nets |
//! |---|---|
//! | Logic and linear rules | [`Neuron`], [`Hebb`], [`Perceptron`] |
//! | Classes and values | [`Rbf`], [`Cascade`] |
//! | Clusters | [`Som`], [`Art`] |
//! | Memories and distributions | [`Hopfield`], [`Boltzmann`] |
//! | Sequences | [`Elman`], [`Forecaster`] |

mod art;
mod boltzmann;
mod cascade;
mod codebook;
mod elman;
mod error;
mod forecast;
mod hebb;
mod hopfield;
mod linear;
mod neuron;
mod perceptron;
mod rbf;
mod som;
mod stored;

pub use art::{Art, ArtKind, ArtSettings};
pub use boltzmann::{Boltzmann, BoltzmannSettings};
pub use bp_core::ModelFile;
pub use cascade::{Cascade, CascadeOutputs, CascadeSettings};
pub use elman::{Elman, ElmanSettings};
pub use error::Error;
pub use forecast::{Forecaster, ForecasterSettings};
pub use hebb::{Hebb, HebbSettings};
pub use hopfield::{Hopfield, HopfieldRule, HopfieldSettings};
pub use ndarray;
pub use neuron::Neuron;
pub use perceptron::{Perceptron, PerceptronSettings};
pub use rbf::{Rbf, RbfSettings};
pub use som::{Som, SomSettings};
