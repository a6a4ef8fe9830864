//! Synthetic plates of every layout, and their pasting into photos.

pub(crate) mod augment;
pub mod canvas;
mod face;
pub mod font;
mod paste;
mod text;
mod typefaces;

pub use face::Paint;
use face::{Face, Light};
pub use paste::{Setting, paste_in_colour, repose};
pub use text::{Design, random_design};
pub use typefaces::Typefaces;
