//! Synthetic plates of every layout, and their pasting into photos.

pub(crate) mod augment;
mod camera;
mod face;
mod paste;
mod strangers;
mod synthesiser;
mod text;
mod typefaces;

pub use paste::paste_in_colour;
pub(crate) use paste::paste_in_good_light;
pub use plate_draw::font;
pub use synthesiser::{Setting, Synthesiser};
pub use text::Design;
pub use typefaces::Typefaces;
