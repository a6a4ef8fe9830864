//! A checkpoint as files hold it.

use bp_file::stored_as;
use serde::{Deserialize, Serialize};

use super::progress::BestLoss;
use super::stepper::Stepper;
use crate::random::Random;
use crate::rules::{BayesianRegularisation, LevenbergMarquardt, ScaledConjugateGradient};
use crate::{
    Activation, AdamW, AdaptiveRate, Batch, Checkpoint, ClassWeights, Code, Config, Epoch, Escape,
    Init, Model, Momentum, Network, Objective, Rprop, Rule, Scaling, Schedule, Stall, Stop,
};

stored_as! {
    Checkpoint => CheckpointV1,
    Config => ConfigV1,
    Rule => RuleV1,
    Schedule => ScheduleV1,
    Batch => BatchV1,
    Objective => ObjectiveV1,
    ClassWeights => ClassWeightsV1,
    Escape => EscapeV1,
    Stall => StallV1,
    Init => InitV1,
    Epoch => EpochV1,
    Stop => StopV1,
    BestLoss => BestLossV1,
    Stepper => StepperV1,
}

/// Version 1 of a [`Checkpoint`], for other formats to embed with `#[serde(with = "CheckpointV1")]`.
/// Unlike the checkpoint's own `Serialize`, it stays the same when a later version is added.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Checkpoint")]
pub struct CheckpointV1 {
    #[serde(with = "ConfigV1")]
    config: Config,
    model: Model,
    stepper: Stepper,
    rng: Random,
    history: Vec<Epoch>,
    best: Option<(f32, Network)>,
    watched: BestLoss,
    progress: BestLoss,
    rule_age: usize,
    stop: Option<Stop>,
    fingerprints: [u64; 2],
}

/// `default` serves formats with field names, such as JSON, and gives skipped fields their values.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Config", default = "Config::default", deny_unknown_fields)]
struct ConfigV1 {
    hidden: Vec<usize>,
    activation: Activation,
    output: Activation,
    init: Init,
    scaling: Scaling,
    target_scaling: Scaling,
    code: Code,
    levels: [f32; 2],
    objective: Objective,
    class_weights: ClassWeights,
    rule: Rule,
    batch: Batch,
    shuffle: bool,
    noise: f32,
    tolerance: f32,
    l2: f32,
    epochs: usize,
    goal: f32,
    min_gradient: f32,
    holdout: f32,
    patience: Option<usize>,
    starts: usize,
    escape: Option<Escape>,
    stall: Stall,
    threads: usize,
    seed: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rule")]
enum RuleV1 {
    Descent { rate: f32, momentum: f32, schedule: Schedule },
    Adam { rate: f32, decay: f32, schedule: Schedule },
    Rprop,
    ScaledConjugateGradient,
    LevenbergMarquardt,
    BayesianRegularisation,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Schedule")]
enum ScheduleV1 {
    Constant,
    Exponential(f32),
    Cosine(usize),
    Plateau(usize),
    Adaptive(AdaptiveRate),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Batch")]
enum BatchV1 {
    Auto,
    Sample,
    Mini(usize),
    Full,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Objective")]
enum ObjectiveV1 {
    Auto,
    SquaredError,
    MeanSquaredError,
    CrossEntropy,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ClassWeights")]
enum ClassWeightsV1 {
    Equal,
    Balanced,
    Given(Vec<f32>),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Escape")]
enum EscapeV1 {
    Reinitialise,
    Perturb(f32),
    Anneal { temperature: f32, share: f32, moves: usize },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Stall")]
struct StallV1 {
    epochs: usize,
    gain: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Init")]
enum InitV1 {
    Scaled,
    Uniform(f32),
    Normal { hidden: f32, output: f32 },
    NguyenWidrow,
    Genetic { population: usize, generations: usize },
    Swarm { population: usize, generations: usize },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Epoch")]
struct EpochV1 {
    start: usize,
    number: usize,
    loss: f32,
    validation_loss: Option<f32>,
    rate: Option<f32>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Stop")]
enum StopV1 {
    Epochs,
    Goal,
    Tolerance,
    Validation,
    Gradient,
    Damping,
    Callback,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BestLoss")]
struct BestLossV1 {
    loss: f32,
    age: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Stepper")]
enum StepperV1 {
    Descent(Momentum),
    Adam(AdamW),
    Rprop(Rprop),
    Conjugate(ScaledConjugateGradient),
    Marquardt(LevenbergMarquardt),
    Bayesian(BayesianRegularisation),
}
