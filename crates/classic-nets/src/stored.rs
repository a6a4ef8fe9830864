//! Each net as files hold it. Table models embed some of these encodings too.

use bp_core::Network;
use bp_core::file::stored_as;
use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use crate::art::Template;
use crate::cascade::Unit;
use crate::{
    Art, ArtKind, ArtSettings, Boltzmann, Cascade, CascadeOutputs, Elman, Forecaster, Hebb,
    Hopfield, Neuron, Perceptron, Rbf, Som,
};

stored_as! {
    ArtKind => ArtKindV1,
    ArtSettings => ArtSettingsV1,
    Art => ArtV1,
    Template => TemplateV1,
    Boltzmann => BoltzmannV1,
    CascadeOutputs => CascadeOutputsV1,
    Cascade => CascadeV1,
    Unit => UnitV1,
    Elman => ElmanV1,
    Forecaster => ForecasterV1,
    Hebb => HebbV1,
    Hopfield => HopfieldV1,
    Neuron => NeuronV1,
    Perceptron => PerceptronV1,
    Rbf => RbfV1,
    Som => SomV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ArtKind")]
enum ArtKindV1 {
    Binary,
    Fuzzy,
    FuzzyScaled,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ArtSettings")]
struct ArtSettingsV1 {
    kind: ArtKind,
    vigilance: f32,
    rate: f32,
    choice: f32,
    passes: usize,
    max_categories: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Art")]
struct ArtV1 {
    settings: ArtSettings,
    ranges: Vec<[f32; 2]>,
    templates: Vec<Template>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Template")]
struct TemplateV1 {
    weights: Vec<f32>,
    size: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Boltzmann")]
struct BoltzmannV1 {
    weights: Array2<f32>,
    biases: Array1<f32>,
    visible: usize,
    seed: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "CascadeOutputs")]
enum CascadeOutputsV1 {
    Classes,
    Values,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Cascade")]
struct CascadeV1 {
    units: Vec<Unit>,
    output: Network,
    outputs: CascadeOutputs,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Unit")]
struct UnitV1 {
    weights: Array1<f32>,
    bias: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Elman")]
struct ElmanV1 {
    cell: Network,
    readout: Network,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Forecaster")]
struct ForecasterV1 {
    mean: f64,
    deviation: f64,
    linear: Vec<f64>,
    error_size: f64,
    nets: Vec<Elman>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Hebb")]
struct HebbV1 {
    layer: Network,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Hopfield")]
struct HopfieldV1 {
    couplings: Array2<f32>,
    seed: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Neuron")]
struct NeuronV1 {
    weights: Array1<f32>,
    threshold: f32,
    inhibitors: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Perceptron")]
struct PerceptronV1 {
    layer: Network,
    updates: usize,
    converged: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rbf")]
struct RbfV1 {
    centres: Array2<f32>,
    width: f32,
    output: Network,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Som")]
struct SomV1 {
    grid: [usize; 2],
    weights: Array2<f32>,
}
