//! Retrains the models that are built into plate-pipeline.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::process;

#[derive(clap::Args)]
pub struct Args {
    /// The folder with train/, glyphs/ and characters/ [default: ../shared/data/plates]
    data: Option<PathBuf>,
    /// Retrain only the classic reader, which takes a minute or two
    #[arg(long)]
    classic: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let data = args.data.clone().unwrap_or_else(|| process::root().join("../shared/data/plates"));
    let models = process::root().join("crates/plate-pipeline/models");
    if !args.classic {
        default_reader(&data, &models)?;
    }
    classic_reader(&data, &models)
}

fn default_reader(data: &Path, models: &Path) -> Result<()> {
    let checkpoints = process::root().join("target/checkpoints");
    let mut train = Command::new(process::release_binary("plate-cli", "plate")?);
    train.arg("train").arg(data).arg("--from").arg(models.join("version-1.model"));
    train.arg("--checkpoints").arg(&checkpoints);
    process::run(train.arg("--out").arg(models.join("default.model")))?;
    // Otherwise the next run would resume from these finished checkpoints, and train nothing.
    Ok(std::fs::remove_dir_all(checkpoints)?)
}

fn classic_reader(data: &Path, models: &Path) -> Result<()> {
    // Built afresh, since the new default reader finds the corners of the crops.
    let mut train = Command::new(process::release_binary("plate-cli", "plate")?);
    let tables = ["train/patches.tsv", "train/crops.tsv"].map(|table| data.join(table));
    train.args(["train", "classic"]).args(tables).arg("--glyphs").arg(data.join("glyphs"));
    process::run(train.arg("--out").arg(models.join("classic.model")))
}
