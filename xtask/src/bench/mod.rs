//! The benchmark suites. Each is a module with a `run`, and a row in [`SUITES`].

mod interfaces;
mod land;
mod nets;
mod plates;
mod python;
mod tables;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;

use crate::process;

/// Prints a suite's Markdown tables.
type Suite = fn(&Args) -> Result<()>;

#[rustfmt::skip]
const SUITES: &[(&str, Suite)] = &[
    ("plates", plates::speed),
    ("memory", plates::memory),
    ("peers", plates::peers),
    ("stress", plates::stress),
    ("python", python::run),
    ("c", interfaces::c),
    ("javascript", interfaces::javascript),
    ("video", plates::video),
    ("server", plates::server),
    ("synthetic", plates::synthetic),
    ("tuning", plates::tuning),
    ("land", land::run),
    ("tables", tables::run),
    ("accuracy", tables::accuracy),
    ("forecasts", tables::forecasts),
    ("starts", tables::starts),
    ("nets", nets::speed),
    ("training", nets::training),
];

#[derive(clap::Args)]
pub struct Args {
    /// The suites to run [default: all]
    #[arg(value_name = "SUITE", value_parser = PossibleValuesParser::new(SUITES.iter().map(|suite| suite.0)))]
    suites: Vec<String>,
    /// The folder with data/ and peers/ [default: ../shared, beside the repository]
    #[arg(long, value_name = "DIR")]
    shared: Option<PathBuf>,
    /// Options for the suite itself, such as `stress -- --every 4`
    #[arg(last = true, value_name = "OPTION")]
    pub options: Vec<String>,
}

impl Args {
    /// The absolute path of a file or folder under the shared folder. It must exist.
    pub fn shared(&self, path: &str) -> Result<PathBuf> {
        let folder = self.shared.clone().unwrap_or_else(|| process::root().join("../shared"));
        let path = folder.join(path);
        path.canonicalize().with_context(|| format!("{} (see --shared)", path.display()))
    }
}

/// Runs the suites asked for. One that fails does not stop the others.
pub fn run(args: &Args) -> Result<()> {
    let mut failed = Vec::new();
    for (name, suite) in SUITES {
        if args.suites.is_empty() || args.suites.iter().any(|wanted| wanted == name) {
            println!("## {name}\n");
            if let Err(error) = suite(args) {
                eprintln!("{name}: {error:#}");
                failed.push(*name);
            }
            println!();
        }
    }
    ensure!(failed.is_empty(), "these suites failed: {}", failed.join(", "));
    Ok(())
}
