//! bp-core beside other net libraries, and its training rules beside one another.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Args;
use crate::process::{self, cargo_bench, output};

const LARGE: &str = "256-256-34";
/// Multiply-adds a sample in the large net: forward, then the weights' gradient and the hidden layer's.
const FORWARD: f64 = 256.0 * 256.0 + 256.0 * 34.0;
const TRAINING: f64 = 2.0 * FORWARD + 256.0 * 34.0;

/// One line of a benchmark's output.
struct Figure<'a> {
    library: &'a str,
    task: &'a str,
    value: f64,
    unit: &'a str,
}

impl<'a> Figure<'a> {
    fn parse(line: &'a str) -> Result<Self> {
        let cells: Vec<_> = line.split('\t').collect();
        let (library, [task, value, unit]) =
            cells.split_last_chunk().with_context(|| format!("odd line {line:?}"))?;
        Ok(Self {
            library: library.first().unwrap_or(&"bp-core"),
            task,
            value: value.parse()?,
            unit,
        })
    }

    fn speed(&self) -> f64 {
        if self.unit.ends_with("/s") { self.value } else { self.value.recip() }
    }

    fn cell(&self) -> String {
        match self.unit {
            _ if self.value.is_infinite() => "never".into(),
            "s" => format!("{:.1} ms", self.value * 1e3),
            "ns" => format!("{:.0} ns", self.value),
            _ if self.value >= 1e6 => format!("{:.2} M/s", self.value / 1e6),
            _ => format!("{:.0} k/s", self.value / 1e3),
        }
    }
}

/// The option is a file of the peers' output, to use in place of running them.
pub fn speed(args: &Args) -> Result<()> {
    ensure!(args.options.len() <= 1, "the only option is a file of the peers' figures");
    let ours = output(cargo_bench("bp-core", "tasks").arg(args.shared("data/tables")?))?;
    let theirs = match args.options.first() {
        Some(path) => std::fs::read_to_string(path).with_context(|| path.clone())?,
        None => output(Command::new(args.shared("peers/nn/run")?).arg("--torch"))?,
    };
    let ours: Vec<_> = ours.lines().map(Figure::parse).collect::<Result<_>>()?;
    let theirs: Vec<_> = theirs.lines().skip(1).map(Figure::parse).collect::<Result<_>>()?;
    let mut peers: Vec<_> = theirs.iter().map(|figure| figure.library).collect();
    peers.dedup();

    println!("| Task | bp-core | {} | Times the best peer |", peers.join(" | "));
    println!("|---|{}", "--:|".repeat(peers.len() + 2));
    let mut ratios = Vec::new();
    for our in &ours {
        let rivals = || theirs.iter().filter(|figure| figure.task == our.task);
        let Some(best) = rivals().map(Figure::speed).reduce(f64::max) else { continue };
        let cell = |peer: &&str| {
            rivals().find(|figure| figure.library == *peer).map_or("-".into(), Figure::cell)
        };
        let cells = Vec::from_iter(peers.iter().map(cell)).join(" | ");
        let ratio = our.speed() / best;
        println!("| {} | {} | {cells} | {ratio:.2} |", our.task, our.cell());
        ratios.push(ratio);
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("\nThe geometric mean of the {} ratios is {mean:.1}.", ratios.len());

    let value = |task: &str| {
        let figure = ours.iter().find(|figure| figure.task == task);
        figure.map(|figure| figure.value).with_context(|| format!("no figure for {task}"))
    };
    let large = |task| value(&format!("{task}/{LARGE}"));
    let peak = value("peak")?;
    println!(
        "At {LARGE}, full-batch training reaches {:.0}% and batch inference {:.0}% of the core's {:.0} G multiply-adds/s.",
        100.0 * large("train_full")? * TRAINING / peak,
        100.0 * large("infer_batch")? * FORWARD / peak,
        peak / 1e9
    );
    println!(
        "Two threads train it {:.2} times as fast, to identical weights.",
        large("two_threads")? / large("train_full")?
    );
    Ok(())
}

/// Also redraws the chart in the docs.
pub fn training(args: &Args) -> Result<()> {
    let chart = process::root().join("docs/training.svg");
    process::run(
        cargo_bench("plate-train", "training")
            .arg(args.shared("data/plates/characters")?)
            .arg(chart),
    )
}
