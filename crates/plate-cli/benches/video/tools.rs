//! The programs that the parts run, and the folder where they keep their videos.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn plate_video() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plate"));
    command.args(["video", "--format", "jsonl"]);
    command
}

pub fn ffmpeg() -> Command {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-nostdin", "-y", "-loglevel", "error"]);
    ffmpeg
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}

/// The folder of files that `make` fills. It is kept for the next run that has the same `key`.
pub fn cached(key: impl Hash, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("video-{:x}", hasher.finish()));
    if !folder.exists() {
        eprintln!("Making {}", folder.display());
        let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        make(draft.path())?;
        std::fs::rename(draft.keep(), &folder)?;
    }
    Ok(folder)
}
