//! A classic reader as files hold it, in version 1. Any change to a type here is a new version.

use bp_core::Model;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Reader {
    pub nets: [Net; 4],
    pub calibrations: [Model; 4],
}

#[derive(Serialize, Deserialize)]
pub struct Net {
    pub alphabet: String,
    pub model: Model,
    pub means: Vec<[f32; 13]>,
}
