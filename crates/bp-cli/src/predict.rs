use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use bp_core::file::{kind, load_with};
use bp_table::{Clusters, ModelFile, TableModel};
use cli_kit::output::{self, Output};

use crate::options::{check_files, is_standard, names, open};
use crate::report;

const EXAMPLES: &str = "Examples:
  bp predict iris.bp flowers.csv
  bp predict iris.bp flowers.csv --probabilities --keep id --out answers.csv";

/// Answer each row of a table, as CSV
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A model from `bp train` or `bp cluster`
    model: PathBuf,
    /// A table with the model's input columns in any order, or - for the standard input
    table: PathBuf,
    /// Add each class's probability
    #[arg(short, long)]
    probabilities: bool,
    /// Copy these columns in front of the answers
    #[arg(long, value_name = "NAMES")]
    keep: Vec<String>,
    /// Write to a file
    #[arg(short, long, value_name = "CSV")]
    out: Option<PathBuf>,
}

enum Model {
    Table(TableModel),
    Clusters(Clusters),
}

pub fn run(args: Args) -> Result<()> {
    let path = args.out.as_deref().filter(|path| !is_standard(path));
    check_files(&[Output::Answers(path)], &[Some(&args.model), Some(&args.table)])?;
    let model = load_with(&args.model, |bytes| match kind(bytes)? {
        Clusters::KIND => Clusters::from_bytes(bytes).map(Model::Clusters),
        _ => TableModel::from_bytes(bytes).map(Model::Table),
    })?;
    let sheet = open(&args.table)?;
    let keep = names(&args.keep, &sheet);
    let write = |out: &mut dyn Write| {
        let unknown = match model {
            Model::Table(model) => model.write_predictions(sheet, &keep, args.probabilities, out),
            Model::Clusters(model) => {
                ensure!(!args.probabilities, "clusters have no probabilities");
                model.write_predictions(sheet, &keep, out)
            }
        };
        report::unknown(&unknown.map_err(report::for_model)?);
        Ok(())
    };
    match path {
        Some(path) => output::write(path, write),
        None => write(&mut io::stdout().lock()),
    }
}
