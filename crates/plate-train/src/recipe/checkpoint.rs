//! The state of one stage's training, and its file.

use std::path::Path;

use bp_core::file::{Body, FormatError};
use bp_core::{AdamW, ModelFile, Muon, Network};
use serde::{Deserialize, Serialize};

use super::fingerprint::Fingerprint;
use crate::TrainError;

const WEIGHT_DECAY: f32 = 0.05;

/// How long and how fast one stage trains.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    /// Samples in all.
    pub samples: usize,
    /// The learning rate at its peak, after which it falls evenly to 0.
    pub rate: f32,
    /// The share of each weight's change that is kept in the end. It plays no part before, so it is not stored.
    pub kept_change: f32,
    /// The seed of every random choice.
    pub seed: u64,
    /// What is learnt from.
    pub data: Fingerprint,
}

/// Everything needed to go on from the end of a round.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "StoredV2", into = "StoredV2")]
pub struct Checkpoint {
    stage: String,
    plan: Plan,
    pub steps: usize,
    pub nets: Vec<Network>,
    pub optimizers: Vec<Muon>,
}

#[derive(Serialize, Deserialize)]
struct StoredV1 {
    stage: String,
    samples: usize,
    rate: f32,
    seed: u64,
    pictures_checksum: u32,
    steps: usize,
    nets: Vec<Network>,
    optimizers: Vec<Muon>,
}

#[derive(Serialize, Deserialize)]
struct StoredV2 {
    run: StoredV1,
    labels_checksum: Option<u32>,
}

impl ModelFile for Checkpoint {
    const KIND: &'static str = "plate checkpoint";
    const VERSION: u32 = 2;

    fn migrate(old: Body) -> Result<Self, FormatError> {
        Ok(StoredV2 { run: old.decode()?, labels_checksum: None }.into())
    }
}

impl From<StoredV2> for Checkpoint {
    fn from(StoredV2 { run, labels_checksum }: StoredV2) -> Self {
        let StoredV1 { stage, samples, rate, seed, pictures_checksum, steps, nets, optimizers } =
            run;
        let data = Fingerprint { pictures: pictures_checksum, labels: labels_checksum };
        Self {
            stage,
            plan: Plan { samples, rate, kept_change: 1.0, seed, data },
            steps,
            nets,
            optimizers,
        }
    }
}

impl From<Checkpoint> for StoredV2 {
    fn from(Checkpoint { stage, plan, steps, nets, optimizers }: Checkpoint) -> Self {
        let Plan { samples, rate, seed, data, .. } = plan;
        let pictures_checksum = data.pictures;
        let run =
            StoredV1 { stage, samples, rate, seed, pictures_checksum, steps, nets, optimizers };
        Self { run, labels_checksum: data.labels }
    }
}

impl Checkpoint {
    pub fn start(stage: &str, plan: Plan, nets: Vec<Network>) -> Self {
        let optimizer = |net: &Network| {
            let mut adam = AdamW::new(0.0).with_decay(WEIGHT_DECAY, net.weight_ranges());
            adam.betas = [0.9, 0.98];
            // The layers that face the pixels or the loss do better under Adam.
            let hidden = net.layers().enumerate().filter(|&(index, layer)| {
                layer.activation == bp_core::Activation::Relu
                    && (index > 0 || net.input().height == 1)
            });
            Muon::new(adam, net, hidden.map(|(index, _)| index))
        };
        Self {
            stage: stage.into(),
            plan,
            steps: 0,
            optimizers: nets.iter().map(optimizer).collect(),
            nets,
        }
    }

    /// Whether this was saved by the run that begins with `start`.
    pub fn continues(&self, start: &Self) -> bool {
        self.is_of_run(start) && self.has_shapes_of(start)
    }

    fn is_of_run(&self, start: &Self) -> bool {
        self.stage == start.stage
            && Plan { data: start.plan.data, kept_change: start.plan.kept_change, ..self.plan }
                == start.plan
            && self.plan.data.matches(start.plan.data)
            && [self.nets.len(), self.optimizers.len()] == [start.nets.len(); 2]
    }

    fn has_shapes_of(&self, start: &Self) -> bool {
        let shapes = |net: &Network| (net.input(), net.output());
        self.nets.iter().map(shapes).eq(start.nets.iter().map(shapes))
    }

    /// The checkpoint at `path` if there is one, which must be of the same run as this.
    ///
    /// Version 1 nets lack inputs or outputs. `upgrade` adds them, and their optimisers start afresh.
    pub fn resume(
        self,
        path: &Path,
        upgrade: impl FnOnce(Vec<Network>) -> Result<Vec<Network>, TrainError>,
    ) -> Result<Self, TrainError> {
        if !path.exists() {
            return Ok(self);
        }
        let mut saved = Self::load(path)?;
        let is_version_1 = saved.plan.data.labels.is_none();
        if is_version_1 && saved.is_of_run(&self) && !saved.has_shapes_of(&self) {
            saved = Self {
                steps: saved.steps,
                ..Self::start(&self.stage, self.plan, upgrade(saved.nets)?)
            };
        }
        if !saved.continues(&self) {
            let cause =
                "this checkpoint is of a run with other settings or data: use those, or remove it";
            return Err(TrainError::data(path, cause));
        }
        Ok(Self { plan: self.plan, ..saved })
    }
}
