//! Ctrl-C ends training after the epoch, and keeps the work.

use std::path::{Path, PathBuf};

/// The conventional exit status after Ctrl-C.
pub const STATUS: u8 = 130;

/// An unused name beside `out`, since a half-trained model must not replace a good one.
pub fn partial(out: &Path) -> PathBuf {
    let numbered = (2..).map(|number: u64| format!("partial{number}"));
    let mut names =
        ["partial".into()].into_iter().chain(numbered).map(|end| out.with_added_extension(end));
    names.find(|name| name.symlink_metadata().is_err()).expect("the names never end")
}
