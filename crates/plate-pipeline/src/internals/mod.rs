//! What `plate-train` and `plate-draw` share with the reader, so that training sees exactly what
//! reading sees. It may change in any release.

pub mod ctc;
pub mod shapes;
pub mod view;
