use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use bp_table::{Basis, HeldOut, ModelFile, TableModel};

use super::{Evidence, EvidenceArgs, Subject, json, text};
use crate::files::FileArgs;
use crate::options::check_files;
use crate::report;

const EXAMPLES: &str = "Examples:
  bp eval iris.bp test.csv
  bp eval iris.bp test.csv --json
  bp eval iris.bp test.xlsx --importance --report report.html";

/// Score a model on a table that has the right answers
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A model from `bp train`
    model: PathBuf,
    /// A table with the model's inputs and targets, or - for the standard input
    table: PathBuf,
    #[command(flatten)]
    evidence: EvidenceArgs,
    #[command(flatten)]
    files: FileArgs,
}

pub fn run(args: Args) -> Result<()> {
    check_files(&[args.evidence.output()?], &[Some(&args.model), Some(&args.table)])?;
    let model = TableModel::load(&args.model)?;
    let Evidence { scores, importance } = if args.evidence.needs_rows() {
        let data = args.files.read_for_scoring(&args.table, model.schema())?;
        let checks = [(Basis::Test, HeldOut::new(&model, data.clone())?)];
        args.evidence.gather(
            Subject { table: &args.table, data: &data, model: &model, runs: &[] },
            &checks,
            0,
        )?
    } else {
        let evaluation =
            model.evaluate(args.files.open(&args.table)?).map_err(report::for_model)?;
        report::remarks(&args.table, &evaluation.remarks);
        Evidence { scores: vec![(Basis::Test, evaluation)], importance: Vec::new() }
    };
    let targets = &model.schema().targets;
    let evaluation = &scores[0].1;
    let mut out = BufWriter::new(io::stdout().lock());
    if args.evidence.json {
        json::write(&mut out, &json::of_scores(targets, evaluation, &importance))?;
    } else {
        text::write_scores(&mut out, &format!("{} rows", evaluation.rows), targets, evaluation)?;
        text::write_importance(&mut out, &importance)?;
    }
    Ok(out.flush()?)
}
