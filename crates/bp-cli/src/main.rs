//! The `bp` command. Each subcommand is a module with its `Args` and a `run`.

mod cluster;
mod compare;
mod evidence;
mod export;
mod files;
mod forecast;
mod land;
mod options;
mod predict;
mod report;
mod show;
mod train;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

const EXAMPLES: &str = "Examples:
  bp train train.csv --out model.bp
  bp eval model.bp test.csv
  bp predict model.bp rows.csv";

/// Train and use neural nets on tables and rasters.
#[derive(Parser)]
#[command(name = "bp", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Train(Box<train::Args>),
    Predict(predict::Args),
    Eval(evidence::eval::Args),
    Show(show::Args),
    Compare(compare::Args),
    Export(export::Args),
    Cluster(cluster::Args),
    Forecast(forecast::Args),
    Land(land::Args),
    #[command(after_help = "Example:\n  source <(bp completions bash)")]
    Completions(cli_kit::Completions),
}

fn main() -> ExitCode {
    let result = match cli_kit::arguments::<Cli>().command {
        Command::Train(args) => return cli_kit::finish("bp", train::run(*args)),
        Command::Predict(args) => predict::run(args),
        Command::Eval(args) => evidence::eval::run(args),
        Command::Show(args) => show::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Export(args) => export::run(args),
        Command::Cluster(args) => cluster::run(args),
        Command::Forecast(args) => forecast::run(args),
        Command::Land(args) => land::run(args),
        Command::Completions(args) => args.print::<Cli>(),
    };
    cli_kit::finish("bp", result.map(|()| ExitCode::SUCCESS))
}
