//! The `plate` command. Each subcommand is a module with its `Args` and a `run`.

mod eval;
mod progress;
mod read;
mod reader;
mod serve;
mod stream;
mod train;
mod video;
mod watch;

use std::fmt::Display;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use cli_kit::FAILED;

/// Read Chinese licence plates from photos.
#[derive(Parser)]
#[command(
    name = "plate",
    version,
    after_help = "\
Examples:
  plate read car.jpg                  Print the plate in a photo
  plate read --format csv photos/     Make a table of a folder
  plate video road.mp4                Print one line for each vehicle in a video
  plate watch rtsp://camera/stream    Run a gate: print and log each visit
  plate serve                         Read photos over HTTP, and in a browser
  plate eval labels.tsv               Score the reader on labelled photos"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Read(read::Args),
    Video(video::Args),
    Watch(Box<watch::Args>),
    Serve(serve::Args),
    Eval(eval::Args),
    Train(train::Args),
    #[command(after_help = "Example:\n  source <(plate completions bash)")]
    Completions(cli_kit::Completions),
}

fn main() -> ExitCode {
    let result = match cli_kit::arguments::<Cli>().command {
        Command::Read(args) => read::run(&args),
        Command::Video(args) => video::run(&args),
        Command::Watch(args) => watch::run(*args),
        Command::Serve(args) => serve::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Train(args) => train::run(&args),
        Command::Completions(args) => args.print::<Cli>().map(|()| ExitCode::SUCCESS),
    };
    cli_kit::finish("plate", result)
}

/// Prints a message on standard error.
fn log(message: impl Display) {
    cli_kit::note(format_args!("plate: {message}"));
}

/// Parses a rate or a number of seconds.
fn positive(text: &str) -> Result<f64, String> {
    cli_kit::number(0.001..=1e6, "from 0.001 to 1000000")(text)
}
