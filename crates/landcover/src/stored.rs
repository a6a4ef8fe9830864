//! A land-cover model as files hold it.

use bp_core::file::stored_as;
use serde::{Deserialize, Serialize};

use crate::{Class, Model};

stored_as! {
    Model => ModelV1,
    Class => ClassV1,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Model")]
struct ModelV1 {
    net: bp_core::Model,
    classes: Vec<Class>,
    alphas: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Class")]
struct ClassV1 {
    name: String,
    value: u8,
    colour: [u8; 3],
}
