use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bp_core::file::{kind, load_with};
use bp_table::{Clusters, Extras, Field, ModelFile, Schema, Sheet, TableModel};
use cli_kit::output::{self, Output};
use sheet::name_key;

use crate::files::FileArgs;
use crate::options::{check_files, is_standard, names};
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
    /// Add a column that names the inputs which are far outside their training range
    #[arg(long)]
    mark: bool,
    /// Copy these columns in front of the answers
    #[arg(long, value_name = "NAMES")]
    keep: Vec<String>,
    /// Write to a file
    #[arg(short, long, value_name = "CSV")]
    out: Option<PathBuf>,
    #[command(flatten)]
    files: FileArgs,
}

enum Model {
    Table(TableModel),
    Clusters(Clusters),
}

impl Model {
    fn schema(&self) -> &Schema {
        match self {
            Self::Table(model) => model.schema(),
            Self::Clusters(model) => model.schema(),
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let path = args.out.as_deref().filter(|path| !is_standard(path));
    check_files(&[Output::Answers(path)], &[Some(&args.model), Some(&args.table)])?;
    let model = load_with(&args.model, |bytes| match kind(bytes)? {
        Clusters::KIND => Clusters::from_bytes(bytes).map(Model::Clusters),
        _ => TableModel::from_bytes(bytes).map(Model::Table),
    })?;
    let sheet = args.files.open(&args.table)?;
    let keep = names(&args.keep, &sheet);
    if let Some(path) = path {
        let is_binary =
            |end: &&str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(end));
        ensure!(
            !["xlsx", "xls", "ods", "mat"].iter().any(is_binary),
            "{}: answers are written as CSV; choose a name that ends in .csv",
            path.display()
        );
        ensure!(
            !is_source_table(path, model.schema(), &keep),
            "{}: answers never replace a table of the model's inputs; choose another name, or remove this file",
            path.display()
        );
    }
    let write = |out: &mut dyn Write| {
        let remarks = match model {
            Model::Table(model) => model.write_answers(
                sheet,
                &Extras { keep, probabilities: args.probabilities, marks: args.mark },
                out,
            ),
            Model::Clusters(model) => {
                ensure!(
                    !args.probabilities && !args.mark,
                    "clusters have no probabilities or marks"
                );
                model.write_answers(sheet, &keep, out)
            }
        };
        report::remarks(&args.table, &remarks.map_err(report::for_model)?);
        Ok(())
    };
    match path {
        Some(path) => output::write(path, write),
        None => write(&mut io::stdout().lock()),
    }
}

/// Whether `path` holds rows that the model could answer, as the first file does in
/// `bp predict MODEL --out *.csv`, where the output's name was forgotten.
fn is_source_table(path: &Path, schema: &Schema, keep: &[String]) -> bool {
    let Ok(old) = Sheet::open(path) else { return false };
    let has_column = |name: &str| !matches!(old.find(name), Ok(None));
    let is_kept = |name: &str| keep.iter().any(|kept| name_key(kept) == name_key(name));
    let inputs = || schema.inputs.iter().map(Field::name);
    // Earlier answers have every input too, if `--keep` copied them all.
    let answer = schema.targets.first().map_or("cluster", Field::name);
    let is_earlier_output = inputs().all(is_kept) && has_column(answer);
    inputs().all(has_column) && !is_earlier_output
}
