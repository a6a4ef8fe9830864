//! Plate layouts (GA 36-2018): where each character stands, what it may be, and which net reads it.
//!
//! Every model holds its own [`Layouts`]. The synthesiser, the training recipes and both readers
//! work from that table, so a new kind of plate is one more [`Layout`] and a retraining.

mod builtin;
mod colour;
mod entry;
mod grid;
mod kind;
mod offices;
mod table;
mod typed;

pub use features13::Ink;

pub use self::colour::Colour;
pub use self::entry::{DIGITS, Layout, OFFICES, PROVINCES, Paint, Place, Route, SERIAL};
pub use self::grid::{Band, Cell, Form, Grid, Separator};
pub use self::kind::Kind;
pub use self::table::Layouts;
pub use self::typed::{WILDCARDS, spell};
