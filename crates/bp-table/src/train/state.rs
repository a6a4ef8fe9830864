//! What resuming needs and prediction does not.
//!
//! A table model carries this as a model file within its own, with its own format version. A new
//! training option therefore changes only this version, and any release can still predict with the model.

use bp_core::file::stored_as;
use bp_core::{Checkpoint, CheckpointV1, Config, ModelFile};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) struct TrainingState {
    pub holdout: Holdout,
    /// One for each single dense net. The classic nets have none.
    pub checkpoints: Vec<Checkpoint>,
    /// The settings of each net of the averages, whose checkpoints would make the file five times as large.
    pub members: Vec<Config>,
}

/// The share of the rows that the nets never learnt from, and the seed that chose them.
#[derive(Clone, Copy)]
pub(crate) struct Holdout {
    pub share: f32,
    pub seed: u64,
}

impl ModelFile for TrainingState {
    const KIND: &'static str = "table training state";

    fn validate(&self) -> Result<(), String> {
        self.checkpoints.iter().try_for_each(Checkpoint::validate)
    }
}

stored_as! {
    TrainingState => TrainingStateV1,
    Holdout => HoldoutV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TrainingState")]
struct TrainingStateV1 {
    holdout: Holdout,
    #[serde(serialize_with = "write_checkpoints", deserialize_with = "read_checkpoints")]
    checkpoints: Vec<Checkpoint>,
    members: Vec<Config>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Holdout")]
struct HoldoutV1 {
    share: f32,
    seed: u64,
}

fn write_checkpoints<S: Serializer>(all: &[Checkpoint], out: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Item<'a>(#[serde(with = "CheckpointV1")] &'a Checkpoint);

    out.collect_seq(all.iter().map(Item))
}

fn read_checkpoints<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Checkpoint>, D::Error> {
    #[derive(Deserialize)]
    struct Item(#[serde(with = "CheckpointV1")] Checkpoint);

    Ok(Vec::<Item>::deserialize(input)?.into_iter().map(|item| item.0).collect())
}
