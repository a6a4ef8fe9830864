//! A dense model as files hold it. Other kinds of model embed this encoding, so it must never change.

use bp_file::stored_as;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{ClassCode, Code, Model, Readout, Scaler, Scaling};

stored_as! {
    Code => CodeV1,
    ClassCode => ClassCodeV1,
    Scaling => ScalingV1,
    Readout => ReadoutV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Code")]
enum CodeV1 {
    OneHot,
    Binary,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ClassCode")]
struct ClassCodeV1 {
    classes: usize,
    code: Code,
    levels: [f32; 2],
    logits: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Scaling")]
enum ScalingV1 {
    None,
    Standard,
    Range,
    Auto,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Readout")]
enum ReadoutV1 {
    Values(Scaler),
    Classes(ClassCode),
}

/// The offsets and the gains, without the repeats that speed up scaling.
impl Serialize for Scaler {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        (self.offsets(), self.gains()).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Scaler {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        <(Vec<f32>, Vec<f32>)>::deserialize(input).map(Self::from)
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        (self.scaler(), self.network(), self.readout()).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (scaler, network, readout) = Deserialize::deserialize(input)?;
        Self::new(scaler, network, readout).map_err(de::Error::custom)
    }
}
