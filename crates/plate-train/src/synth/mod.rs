//! Synthetic plates of every layout, and their pasting into photos.

pub(crate) mod augment;
mod face;
mod paste;
mod text;
mod typefaces;

pub use paste::{Setting, Synthesiser, paste_in_colour, repose};
pub use plate_draw::font;
pub use text::Design;
pub use typefaces::Typefaces;
