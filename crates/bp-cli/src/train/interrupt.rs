//! Ctrl-C ends training after the epoch, and keeps the work.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};

/// The exit status by which shells know Ctrl-C.
pub const STATUS: u8 = 130;

/// A flag that the first signal raises. A second one ends the process.
pub fn catch() -> io::Result<Arc<AtomicBool>> {
    let raised = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&raised))?;
        signal_hook::flag::register(signal, Arc::clone(&raised))?;
    }
    Ok(raised)
}

/// An unused name beside `out`, since a half-trained model must not replace a good one.
pub fn partial(out: &Path) -> PathBuf {
    let numbered = (2..).map(|number: u64| format!("partial{number}"));
    let mut names =
        ["partial".into()].into_iter().chain(numbered).map(|end| out.with_added_extension(end));
    names.find(|name| name.symlink_metadata().is_err()).expect("the names never end")
}
