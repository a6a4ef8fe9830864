//! The sorts of picture that `plate read` saves, and how each is known again.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The start of a JPEG file and a comment. A redacted copy has its photo's name, so only this tells the two apart.
pub const REDACTED_START: &[u8] = b"\xFF\xD8\xFF\xFE\x00\x13Redacted by plate";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DrawingKind {
    Annotated,
    Explained,
    Redacted,
}

impl DrawingKind {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Annotated => ".annotated.jpg",
            Self::Explained => ".explained.png",
            Self::Redacted => ".jpg",
        }
    }
}

/// Whether a file is named as a drawing is, or is a redacted copy.
pub fn is_drawing(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    let is_named_so = |kind: DrawingKind| name.ends_with(kind.suffix().as_bytes());
    let is_copy = || {
        let mut start = [0; REDACTED_START.len()];
        File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == REDACTED_START
    };
    is_named_so(DrawingKind::Annotated)
        || is_named_so(DrawingKind::Explained)
        || path.is_file() && is_copy()
}
