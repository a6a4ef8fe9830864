//! Models as files hold them. Each type carries the version in which it last changed.

mod v1;

use bp_core::file::{Body, FormatError, stored_as};
use bp_core::{Model, ModelFile};
use classic_nets::{Art, Cascade, Forecaster, Perceptron, Rbf, Som};
use serde::{Deserialize, Serialize};

use crate::cluster::ClusterNet;
use crate::ensemble::{Embedding, Member, Ramp};
use crate::labels::Labels;
use crate::model::Net;
use crate::scale::{Compression, Scale};
use crate::schema::{Coding, Fill};
use crate::series::Smoother;
use crate::{Clusters, Field, ForecastModel, Schema, SeriesModel, TableModel, Unit};

impl ModelFile for TableModel {
    const KIND: &'static str = "table model";
    const VERSION: u32 = 2;

    fn migrate(old: Body) -> Result<Self, FormatError> {
        old.decode::<v1::TableModelV1>()?.try_into()
    }

    fn validate(&self) -> Result<(), String> {
        self.check()
    }
}

impl ModelFile for Clusters {
    const KIND: &'static str = "table clustering";
    const VERSION: u32 = 2;

    fn migrate(old: Body) -> Result<Self, FormatError> {
        old.decode::<v1::ClustersV1>().map(Self::from)
    }

    fn validate(&self) -> Result<(), String> {
        self.check()
    }
}

stored_as! {
    TableModel => TableModelV2,
    Net => NetV2,
    Member => MemberV2,
    Embedding => EmbeddingV2,
    Ramp => RampV2,
    Clusters => ClustersV2,
    ClusterNet => ClusterNetV1,
    SeriesModel => SeriesModelV1,
    ForecastModel => ForecastModelV1,
    Smoother => SmootherV1,
    Field => FieldV2,
    Unit => UnitV1,
    Coding => CodingV1,
    Fill => FillV1,
    Schema => SchemaV2,
    Scale => ScaleV1,
    Compression => CompressionV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TableModel")]
struct TableModelV2 {
    schema: Schema,
    nets: Vec<Net>,
    #[serde(with = "serde_bytes")]
    training_state: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Net")]
enum NetV2 {
    Backprop(Model),
    Perceptron(Perceptron),
    Rbf(Rbf),
    Cascade(Cascade),
    Average(Vec<Member>),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Member")]
struct MemberV2 {
    embedding: Embedding,
    model: Model,
    share: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Embedding")]
struct EmbeddingV2 {
    gains: Vec<f32>,
    ramps: Vec<Ramp>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Ramp")]
struct RampV2 {
    input: usize,
    centre: f32,
    slope: f32,
    limit: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Clusters")]
struct ClustersV2 {
    schema: Schema,
    net: ClusterNet,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ClusterNet")]
enum ClusterNetV1 {
    Som(Som),
    Art(Art),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SeriesModel")]
struct SeriesModelV1 {
    column: String,
    forecaster: Forecaster,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ForecastModel")]
struct ForecastModelV1 {
    column: String,
    effects: Vec<(String, f64)>,
    is_logarithmic: bool,
    smoother: Option<Smoother>,
    nets: Forecaster,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Smoother")]
struct SmootherV1 {
    seasons: Vec<usize>,
    level_rate: f64,
    slope_rate: f64,
    season_rate: f64,
    damping: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Field")]
struct FieldV2 {
    name: String,
    coding: Coding,
    unit: Unit,
    range: Option<[f64; 2]>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Unit")]
enum UnitV1 {
    Unknown,
    Plain,
    Sign(char),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Coding")]
enum CodingV1 {
    Number { scale: Scale, compression: Option<Compression>, fill: Option<Fill> },
    Labels { labels: Labels, may_be_empty: bool },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Fill")]
struct FillV1 {
    value: f64,
    is_flagged: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Schema")]
struct SchemaV2 {
    inputs: Vec<Field>,
    targets: Vec<Field>,
    weight: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Scale")]
struct ScaleV1 {
    centre: f64,
    spread: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Compression")]
struct CompressionV1 {
    inner: Scale,
    outer: Scale,
}
