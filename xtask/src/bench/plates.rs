//! The plate reader: its speed, its peers, and photos altered to be hard.

use std::process::Command;

use anyhow::{Context, Result};

use super::Args;
use crate::process::{self, cargo_bench};

pub const DEV: &str = "data/plates/dev";

pub fn speed(args: &Args) -> Result<()> {
    process::run(&mut on_dev_photos("speed", args)?)?;
    let photo = args.shared(DEV)?.join("base/00000.jpg");
    let mut stages = cargo_bench("plate-pipeline", "stages");
    let printed =
        process::output(stages.env("PLATE_PHOTO", photo).args(["--output-format", "bencher"]))?;
    println!("\n| Stage, by criterion, on the first photo of base | ms |\n|---|--:|");
    for line in printed.lines().filter_map(|line| line.strip_prefix("test ")) {
        let (name, time) = line.split_once(" ... bench:").context("criterion gave no time")?;
        let nanoseconds: f64 =
            time.split_whitespace().next().unwrap_or("").replace(',', "").parse()?;
        println!("| {name} | {:.3} |", nanoseconds / 1e6);
    }
    Ok(())
}

pub fn memory(args: &Args) -> Result<()> {
    process::run(&mut on_dev_photos("memory", args)?)
}

pub fn peers(args: &Args) -> Result<()> {
    process::run(on_dev_photos("peers", args)?.arg("--peers").arg(args.shared("peers/plates/run")?))
}

pub fn stress(args: &Args) -> Result<()> {
    process::run(&mut on_dev_photos("stress", args)?)
}

pub fn synthetic(args: &Args) -> Result<()> {
    process::run(
        on_dev_photos("synthetic", args)?.arg("--glyphs").arg(args.shared("data/plates/glyphs")?),
    )
}

pub fn tuning(args: &Args) -> Result<()> {
    process::run(
        on_dev_photos("tuning", args)?
            .arg("--patches")
            .arg(args.shared("data/plates/train/patches.tsv")?),
    )
}

pub fn video(args: &Args) -> Result<()> {
    process::run(&mut on_dev_photos("video", args)?)
}

pub fn server(args: &Args) -> Result<()> {
    process::run(&mut on_dev_photos("server", args)?)
}

fn on_dev_photos(bench: &str, args: &Args) -> Result<Command> {
    let mut command = cargo_bench("plate-cli", bench);
    command.arg("--dev").arg(args.shared(DEV)?).args(&args.options);
    Ok(command)
}
