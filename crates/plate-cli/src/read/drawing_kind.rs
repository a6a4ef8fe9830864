//! The two sorts of drawing, and the endings of their names.

use std::path::Path;

#[derive(Clone, Copy)]
pub enum DrawingKind {
    Annotated,
    Explained,
}

impl DrawingKind {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Annotated => ".annotated.jpg",
            Self::Explained => ".explained.png",
        }
    }
}

/// Whether a file is named as a drawing is.
pub fn is_drawing(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    [DrawingKind::Annotated, DrawingKind::Explained]
        .iter()
        .any(|sort| name.ends_with(sort.suffix().as_bytes()))
}
