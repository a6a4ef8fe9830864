//! Neural nets for tables: from a file to a model that knows its columns, and back.
//!
//! ```
//! use bp_table::{Answer, Columns, Dataset, Plan, Sheet};
//!
//! let table = "sky,wind,go\nsun,3,yes\nsun,5,yes\nsun,40,no\nrain,4,no\nrain,35,no\n";
//! let data = Dataset::read(Sheet::from_reader("walks.csv", table.as_bytes())?, &Columns::default())?;
//! let model = Plan::for_data(&data).train(&data)?.model;
//!
//! let today = Sheet::from_reader("today.csv", "Wind;Sky\n4,5;sun\n".as_bytes())?;
//! model.predict(today, |answers| assert!(matches!(answers, [Answer::Class { label: "yes", .. }])))?;
//! # Ok::<(), bp_table::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read a table, and choose, type and scale its columns | [`Sheet`], [`Columns`], [`Dataset`] |
//! | Train, or set the training variants side by side | [`Plan`], [`Request`], [`Variant`], [`Comparison`] |
//! | Predict, score, resume, export to ONNX | [`TableModel`] |
//! | Cross-validate, rank the inputs and write a report | [`HeldOut`], [`Evaluation`], [`Report`] |
//! | Train and predict on columns in memory | [`Values`] |
//! | Save and load | [`ModelFile`] |
//! | Find clusters, or forecast a column | [`Clusters`], [`Series`], [`ForecastModel`] |

mod answer;
mod batches;
mod cluster;
mod columns;
mod compare;
mod dataset;
mod ensemble;
mod error;
mod evaluate;
mod frame;
mod held_out;
mod infer;
mod labels;
mod limits;
mod map;
mod metrics;
mod model;
mod onnx;
mod outline;
mod recipe;
mod remarks;
mod report;
mod request;
mod scale;
mod schema;
mod series;
mod stored;
mod table;
mod totals;
mod train;

pub use answer::Answer;
pub use bp_core::{ModelFile, Scaling};
pub use cluster::{ClusterMethod, Clusters};
pub use columns::{Columns, Targets, Task, Unused};
pub use compare::{Comparison, Entry, Outcome};
pub use dataset::Dataset;
pub use ensemble::{Candidate, Ensemble};
pub use error::Error;
pub use evaluate::{Evaluation, Score};
pub use frame::Values;
pub use held_out::{HeldOut, Importance};
pub use limits::{MAX_CATEGORIES, MAX_CELLS, MAX_CLASSES, MAX_UNITS, MAX_WEIGHTS};
pub use metrics::{Errors, Measure, Metric, Roc, short};
pub use model::{Extras, TableModel};
pub use onnx::Precision;
pub use outline::{DenseNet, NetInput, NetOutline};
pub use recipe::Variant;
pub use remarks::{Gaps, Outside, Remarks, Unknown};
pub use report::{Basis, Language, Report};
pub use request::{Hidden, NetKind, Request};
pub use schema::{Field, Schema, Unit};
pub use series::{
    Backtest, Forecast, ForecastModel, ForecastSettings, ForecastTest, Order, Series, SeriesModel,
};
pub use sheet::Sheet;
pub use train::{Method, Plan, Progress, Run, Trained};
pub use {bp_core, classic_nets, sheet};
