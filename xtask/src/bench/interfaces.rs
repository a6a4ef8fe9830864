//! The C library and the JavaScript package, beside Rust, on large and on small pictures.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::Args;
use super::plates::DEV;
use crate::process::{self, cargo_bench};

const SETS: [&str; 2] = ["base", "crops"];

pub fn c(args: &Args) -> Result<()> {
    for set in SETS {
        println!("\n### {set}\n");
        process::run(cargo_bench("plate-c", "calls").args(photos(args, set)?))?;
    }
    Ok(())
}

/// Times the package that `cargo xtask dist web` last built.
pub fn javascript(args: &Args) -> Result<()> {
    let plate = process::release_binary("plate-cli", "plate")?;
    let script = process::root().join("crates/plate-js/bench.js");
    for set in SETS {
        println!("\n### {set}\n");
        process::run(Command::new("node").arg(&script).arg(&plate).args(photos(args, set)?))?;
    }
    Ok(())
}

fn photos(args: &Args, set: &str) -> Result<Vec<PathBuf>> {
    args.shared(DEV)?.join(set).read_dir()?.map(|entry| Ok(entry?.path())).collect()
}
