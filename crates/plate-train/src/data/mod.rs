//! What readers learn from: label tables, photos, cut characters, and the folder that holds them all.

pub mod characters;
mod corpus;
pub mod example;
mod files;
pub mod glyphs;
pub mod labels;
pub(crate) mod loading;
pub mod names;
pub mod photo;

pub use self::corpus::{Data, is_held_out};
