//! The state of each rule as checkpoints hold it. Other crates' checkpoints embed these encodings too.

use std::ops::Range;

use bp_file::stored_as;
use serde::{Deserialize, Serialize};

use super::muon::Matrix;
use super::{
    AdamW, AdaptiveRate, BayesianRegularisation, LevenbergMarquardt, Momentum, Muon, Rprop,
    ScaledConjugateGradient, Sgd,
};

stored_as! {
    Sgd => SgdV1,
    Momentum => MomentumV1,
    Rprop => RpropV1,
    AdamW => AdamWV1,
    AdaptiveRate => AdaptiveRateV1,
    ScaledConjugateGradient => ScaledConjugateGradientV1,
    LevenbergMarquardt => LevenbergMarquardtV1,
    BayesianRegularisation => BayesianRegularisationV1,
    Muon => MuonV1,
    Matrix => MatrixV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Sgd")]
struct SgdV1 {
    rate: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Momentum")]
struct MomentumV1 {
    rate: f32,
    momentum: f32,
    last_step: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rprop")]
struct RpropV1 {
    steps: Vec<(f32, f32)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AdamW")]
struct AdamWV1 {
    rate: f32,
    betas: [f32; 2],
    decay: f32,
    decayed: Vec<Range<usize>>,
    steps: u32,
    means: Vec<f32>,
    squares: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "AdaptiveRate")]
struct AdaptiveRateV1 {
    grow: f32,
    shrink: f32,
    max_rise: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ScaledConjugateGradient")]
struct ScaledConjugateGradientV1 {
    damping: f64,
    direction: Vec<f64>,
    moves: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "LevenbergMarquardt")]
struct LevenbergMarquardtV1 {
    damping: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BayesianRegularisation")]
struct BayesianRegularisationV1 {
    marquardt: LevenbergMarquardt,
    l2: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Muon")]
struct MuonV1 {
    adam: AdamW,
    matrices: Vec<Matrix>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Matrix")]
struct MatrixV1 {
    start: usize,
    units: usize,
    momentum: Vec<f32>,
}
