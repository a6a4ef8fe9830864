//! A reader as files hold it. Any change to a type here is a new format version.

use std::collections::BTreeMap;

use bp_core::Quantised;
use serde::{Deserialize, Serialize};

/// Version 1: the nets, for the layouts of `layouts_v1.rs`.
#[derive(Serialize, Deserialize)]
pub struct Nets {
    pub finder: Quantised,
    pub aligner: Quantised,
    pub trunk: Quantised,
    pub cutter: Quantised,
    pub routed: [Quantised; 4],
    pub calibration_slope: f32,
    pub calibration_offset: f32,
}

/// Version 2: the nets with a colour net and their own layouts.
#[derive(Serialize, Deserialize)]
pub struct Reader {
    pub nets: Nets,
    pub colour: Quantised,
    pub layouts: Layouts,
}

#[derive(Serialize, Deserialize)]
pub struct Layouts {
    pub alphabets: [String; 4],
    pub forms: Vec<Vec<Band>>,
    pub layouts: Vec<Layout>,
    pub offices: BTreeMap<char, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Band {
    pub columns: [usize; 2],
    pub area: [[f32; 2]; 2],
}

/// Kinds and colours are stored by name, so that the order of their enums is no part of the format.
#[derive(Serialize, Deserialize)]
pub struct Layout {
    pub kind: String,
    pub weight: f32,
    pub form: usize,
    pub size: [f32; 2],
    /// The centre and the radius.
    pub separator: Option<([f32; 2], f32)>,
    pub cells: Vec<Cell>,
    pub paints: Vec<Paint>,
}

#[derive(Serialize, Deserialize)]
pub struct Cell {
    pub corner: [f32; 2],
    pub size: [f32; 2],
    pub route: usize,
    pub allowed: String,
    pub red: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Paint {
    pub ground: String,
    pub white_ink: bool,
    pub weight: f32,
}
