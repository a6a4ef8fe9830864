use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use bp_table::{Comparison, Entry, Hidden, Scaling};
use cli_kit::note;
use cli_kit::output::{self, Output};

use crate::files::FileArgs;
use crate::options::{self, ColumnArgs, check_files};
use crate::report::{self, summary};

const EXAMPLES: &str = "Examples:
  bp compare iris.csv
  bp compare train.csv --test test.csv --hidden 16 --all-nets --curve variants.svg";

/// Set the training variants side by side, on one net from the same first weights
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A table, or - for the standard input
    table: PathBuf,
    /// Score on this table [default: a fifth of the rows, held out]
    #[arg(long, value_name = "TABLE")]
    test: Option<PathBuf>,
    /// Tanh units in each hidden layer [default: few enough for Levenberg-Marquardt]
    #[arg(long, value_name = "UNITS", value_parser = options::hidden)]
    hidden: Option<Hidden>,
    /// The most epochs of each variant
    #[arg(long, value_name = "N", default_value_t = Comparison::default().epochs)]
    epochs: usize,
    /// The time after which a variant starts no further epoch
    #[arg(long, default_value = "1", value_parser = options::seconds)]
    seconds: Duration,
    /// Add the default of `bp train`, the perceptron, the RBF net and cascade-correlation
    #[arg(long)]
    all_nets: bool,
    /// Draw each variant's training loss
    #[arg(long, value_name = "SVG")]
    curve: Option<PathBuf>,
    /// The seed of every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    columns: ColumnArgs,
    #[command(flatten)]
    files: FileArgs,
}

pub fn run(args: Args) -> Result<()> {
    check_files(&[Output::Svg(args.curve.as_deref())], &[Some(&args.table), args.test.as_deref()])?;
    let data = args.columns.read(args.files.open(&args.table)?, Scaling::Auto)?;
    report::tasks(&data);
    let test = args
        .test
        .as_ref()
        .map(|path| args.files.read_for_scoring(path, data.schema()))
        .transpose()?;
    let comparison = Comparison {
        hidden: args.hidden.map(|hidden| hidden.layers(&data)),
        epochs: args.epochs,
        time: args.seconds,
        other_nets: args.all_nets,
        seed: args.seed,
    };
    note(format_args!("Hidden layers {:?}", comparison.layers(&data)));
    write_line(["variant", "epochs", "seconds", "training rows", "held-out rows"])?;
    let entries = comparison.run(&data, test.as_ref(), write_entry)?;
    match &args.curve {
        Some(path) => {
            output::write(path, |file| Ok(write!(file, "{}", Comparison::chart(&entries))?))
        }
        None => Ok(()),
    }
}

fn write_entry(Entry { name, outcome }: &Entry) -> io::Result<()> {
    match outcome {
        Ok(outcome) => write_line([
            name,
            &outcome.run.as_ref().map_or("-".into(), |run| run.history.len().to_string()),
            &format!("{:.3}", outcome.time.as_secs_f64()),
            &summary(&outcome.training),
            &summary(&outcome.test),
        ]),
        Err(error) => writeln!(io::stdout(), "{name:<10}  {error}"),
    }
}

fn write_line([name, epochs, seconds, training, test]: [&str; 5]) -> io::Result<()> {
    writeln!(io::stdout(), "{name:<10}  {epochs:>6}  {seconds:>7}  {training:>16}  {test:>16}")
}
