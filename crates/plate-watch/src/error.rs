use std::io;
use std::path::PathBuf;

/// Why a gate cannot start, or did not end well. No message holds a password.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting cannot be used. These are its name and the reason.
    #[error("{0}: {1}")]
    Setting(&'static str, String),
    /// The data folder cannot be made or written to.
    #[error("{}: cannot keep the log here: {}", .0.display(), .1)]
    Folder(PathBuf, io::Error),
    /// Another gate has the data folder.
    #[error("{}: another plate watch is using this folder; give each its own --data", .0.display())]
    InUse(PathBuf),
    /// The database cannot be opened or read.
    #[error("{}: {}", .0.display(), .1)]
    Log(PathBuf, String),
    /// The list of known plates is unusable.
    #[error(transparent)]
    List(#[from] sheet::Error),
    /// A source cannot be used at all, or a recording is damaged.
    #[error(transparent)]
    Video(#[from] plate_video::Error),
}
