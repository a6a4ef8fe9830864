use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use bp_core::Confusion;
use bp_table::{Evaluation, Field, ModelFile, Score, TableModel};
use serde::Serialize;

use crate::options::open;
use crate::report::{self, percent, short};

/// The row of the confusion table for classes that the model does not have.
const UNSEEN: &str = "(unseen)";

/// With more classes, the confusion table is too wide to read, and only the JSON has it.
const MAX_CONFUSION_COLUMNS: usize = 100;

/// Score a model on a table that has the right answers
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  bp eval iris.bp test.csv\n  bp eval iris.bp test.csv --json")]
pub struct Args {
    /// A model from `bp train`
    model: PathBuf,
    /// A table with the model's inputs and targets, or - for the standard input
    table: PathBuf,
    /// Print one JSON object, with `accuracy` from 0 to 1, or `mse`
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let model = TableModel::load(&args.model)?;
    let evaluation = model.evaluate(open(&args.table)?).map_err(report::for_model)?;
    report::unknown(&evaluation.unknown);
    let targets = &model.schema().targets;
    let mut out = BufWriter::new(io::stdout().lock());
    if args.json {
        serde_json::to_writer(&mut out, &as_json(targets, &evaluation)).map_err(io::Error::from)?;
        writeln!(out)?;
    } else {
        write_text(&mut out, targets, &evaluation)?;
    }
    Ok(out.flush()?)
}

#[derive(Serialize)]
struct Json<'a> {
    rows: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    accuracy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mse: Option<f64>,
    targets: Vec<TargetJson<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum TargetJson<'a> {
    Numbers {
        name: &'a str,
        mse: f64,
        mae: f64,
        r2: Option<f64>,
    },
    Classes {
        name: &'a str,
        accuracy: f64,
        kappa: f64,
        classes: Vec<&'a str>,
        recall: Vec<Option<f64>>,
        precision: Vec<Option<f64>>,
        confusion: Vec<&'a [u64]>,
    },
}

fn as_json<'a>(targets: &'a [Field], evaluation: &'a Evaluation) -> Json<'a> {
    let details = targets.iter().zip(&evaluation.scores).map(|(target, score)| match score {
        Score::Numbers(errors) => TargetJson::Numbers {
            name: target.name(),
            mse: errors.mse(),
            mae: errors.mae(),
            r2: errors.r2(),
        },
        Score::Classes(table) => {
            let classes = classes(target, table);
            let all = 0..classes.len();
            let counts = table.counts();
            let rows =
                counts.to_slice().expect("the table is stored row by row").chunks(counts.ncols());
            TargetJson::Classes {
                name: target.name(),
                accuracy: table.accuracy(),
                kappa: table.kappa(),
                recall: all.clone().map(|class| table.recall(class)).collect(),
                precision: all.clone().map(|class| table.precision(class)).collect(),
                confusion: rows.take(all.end).map(|row| &row[all.clone()]).collect(),
                classes,
            }
        }
    });
    let accuracy = evaluation.accuracy();
    let mse = evaluation.mse();
    Json { rows: evaluation.rows, accuracy, mse, targets: details.collect() }
}

fn write_text(out: &mut impl Write, targets: &[Field], evaluation: &Evaluation) -> io::Result<()> {
    writeln!(out, "{} rows: {}", evaluation.rows, report::summary(evaluation))?;
    for (target, score) in targets.iter().zip(&evaluation.scores) {
        let name = target.name().escape_debug();
        match score {
            Score::Numbers(errors) => {
                let mse = short(errors.mse());
                let mae = short(errors.mae());
                let r2 = errors.r2().map_or("-".into(), |r2| format!("{r2:.4}"));
                writeln!(out, "{name}: MSE {mse}, mean absolute error {mae}, R² {r2}")?;
            }
            Score::Classes(table) => {
                writeln!(
                    out,
                    "\n{name}: accuracy {}, kappa {:.4}",
                    percent(table.accuracy()),
                    table.kappa()
                )?;
                write_confusion(out, &classes(target, table), table)?;
            }
        }
    }
    Ok(())
}

fn classes<'a>(target: &'a Field, table: &Confusion) -> Vec<&'a str> {
    let labels = target.labels().unwrap_or_default();
    labels.iter().map(String::as_str).chain(table.recall(labels.len()).map(|_| UNSEEN)).collect()
}

/// A row for each true class, and a column for each class found.
pub fn write_confusion(
    out: &mut impl Write,
    classes: &[&str],
    table: &Confusion,
) -> io::Result<()> {
    let share = |share: Option<f64>| share.map_or("-".into(), percent);
    let names = classes.iter().map(|class| class.escape_debug().to_string());
    let (corner, columns) = match classes.len() {
        count @ ..=MAX_CONFUSION_COLUMNS => ("true \\ found", count),
        _ => ("class", 0),
    };
    let header = [corner.into()].into_iter().chain(names.clone().take(columns));
    let mut rows = vec![Vec::from_iter(header.chain(["recall".into(), "precision".into()]))];
    for (class, name) in names.enumerate() {
        let counts = (0..columns).map(|found| table.counts()[(class, found)].to_string());
        let shares = [share(table.recall(class)), share(table.precision(class))];
        rows.push([name].into_iter().chain(counts).chain(shares).collect());
    }
    let width =
        |column: usize| rows.iter().map(|row| console::measure_text_width(&row[column])).max();
    let widths = Vec::from_iter((0..rows[0].len()).filter_map(width));
    for row in &rows {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| console::pad_str(cell, width, console::Alignment::Right, None));
        writeln!(out, "{}", Vec::from_iter(cells).join(" "))?;
    }
    Ok(())
}
