//! The project's own automation, run as `cargo xtask`.

mod bench;
mod dist;
mod hanzi;
mod models;
mod mutate;
mod process;

use std::process::Command;

use clap::Parser;

/// Automation for developers of this project.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run benchmarks and print Markdown tables
    Bench(bench::Args),
    /// Run everything that a change must pass
    Ci,
    /// Make the archives and packages that users download
    Dist(dist::Args),
    /// Make the photos, tables and scene in fixtures/ afresh
    Fixtures,
    /// Draw the sheet of hanzi that synthetic plates use
    Hanzi(hanzi::Args),
    /// Retrain the built-in models
    Models(models::Args),
    /// Feed many damaged files to every parser
    Mutate(mutate::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(&args),
        Task::Dist(args) => dist::run(&args),
        Task::Fixtures => {
            let test = ["test", "--test", "fixtures", "--test", "manual", "the_fixtures_are"];
            process::run(process::cargo().args(test).env("REWRITE_FIXTURES", "1"))
        }
        Task::Hanzi(args) => hanzi::run(&args),
        Task::Models(args) => models::run(&args),
        Task::Mutate(args) => mutate::run(&args),
        Task::Ci => process::run(&mut Command::new(process::root().join(".ci/run"))),
    }
}
