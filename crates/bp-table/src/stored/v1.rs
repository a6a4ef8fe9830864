//! Reads version 1, which kept no units or ranges, and had a whole checkpoint in place of each dense net.

use bp_core::file::FormatError;
use bp_core::{Checkpoint, CheckpointV1, ModelFile};
use classic_nets::{Cascade, Perceptron, Rbf};
use serde::Deserialize;

use crate::cluster::ClusterNet;
use crate::model::Net;
use crate::schema::Coding;
use crate::train::{Holdout, TrainingState};
use crate::{Clusters, Field, Schema, TableModel, Unit};

#[derive(Deserialize)]
pub(super) struct TableModelV1 {
    schema: SchemaV1,
    nets: Vec<NetV1>,
    holdout_share: f32,
    holdout_seed: u64,
}

#[derive(Deserialize)]
#[expect(clippy::large_enum_variant, reason = "it lives only while a file is migrated")]
enum NetV1 {
    Backprop(#[serde(with = "CheckpointV1")] Checkpoint),
    Perceptron(Perceptron),
    Rbf(Rbf),
    Cascade(Cascade),
}

#[derive(Deserialize)]
pub(super) struct ClustersV1 {
    schema: SchemaV1,
    net: ClusterNet,
}

#[derive(Deserialize)]
struct SchemaV1 {
    inputs: Vec<FieldV1>,
    targets: Vec<FieldV1>,
    weight: Option<String>,
}

#[derive(Deserialize)]
struct FieldV1 {
    name: String,
    coding: Coding,
}

impl TryFrom<TableModelV1> for TableModel {
    type Error = FormatError;

    fn try_from(old: TableModelV1) -> Result<Self, FormatError> {
        let holdout = Holdout { share: old.holdout_share, seed: old.holdout_seed };
        let mut state = TrainingState { holdout, checkpoints: Vec::new(), members: Vec::new() };
        let migrate = |net| match net {
            NetV1::Backprop(checkpoint) => {
                let model = checkpoint.model();
                state.checkpoints.push(checkpoint);
                Net::Backprop(model)
            }
            NetV1::Perceptron(net) => Net::Perceptron(net),
            NetV1::Rbf(net) => Net::Rbf(net),
            NetV1::Cascade(net) => Net::Cascade(net),
        };
        let nets = old.nets.into_iter().map(migrate).collect();
        Ok(Self { schema: old.schema.into(), nets, training_state: state.to_bytes()? })
    }
}

impl From<ClustersV1> for Clusters {
    fn from(old: ClustersV1) -> Self {
        Self { schema: old.schema.into(), net: old.net }
    }
}

impl From<SchemaV1> for Schema {
    fn from(old: SchemaV1) -> Self {
        let migrate =
            |FieldV1 { name, coding }| Field { name, coding, unit: Unit::Unknown, range: None };
        Self {
            inputs: old.inputs.into_iter().map(migrate).collect(),
            targets: old.targets.into_iter().map(migrate).collect(),
            weight: old.weight,
        }
    }
}
