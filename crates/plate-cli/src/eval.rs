use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use plate_pipeline::path_text;
use plate_train::data::labels::read_labels_for;
use plate_train::evaluate::{Evaluation, Photo, Tally, read_photos};
use serde::Serialize;

use crate::reader::ReaderArgs;
use crate::{FAILED, log, progress};

/// Score a reader on labelled photos
///
/// A table is CSV or TSV with the columns `file`, relative to the table, and `text`, which is
/// empty for a photo that shows no plate. A photo with several plates has a row for each.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  plate eval labels.tsv
  plate eval --json --threshold 0.95 day.csv night.csv

The exit status is 0 whatever the score, and 2 if a table or a photo cannot be read.")]
pub struct Args {
    /// The tables of labels
    #[arg(required = true, value_name = "LABELS")]
    tables: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reader: ReaderArgs,
}

#[derive(Serialize)]
struct Scores {
    threshold: f32,
    #[serde(flatten)]
    all: Evaluation,
    tables: Vec<TableScore>,
}

#[derive(Serialize)]
struct TableScore {
    table: String,
    photos: usize,
    #[serde(flatten)]
    tally: Tally,
    wrong_answers: usize,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let scores = score(args)?;
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&scores)?)?;
    } else {
        if scores.tables.len() > 1 {
            write_tables(&mut out, &scores.tables)?;
        }
        write!(out, "{}", scores.all)?;
    }
    if scores.all.errors > 0 {
        log(format_args!("{} of the photos could not be opened", scores.all.errors));
        return Ok(FAILED.into());
    }
    Ok(ExitCode::SUCCESS)
}

fn score(args: &Args) -> Result<Scores> {
    let reader = args.reader.reader()?;
    let labels = args
        .tables
        .iter()
        .map(|table| read_labels_for(table, reader.model().layouts()))
        .collect::<Result<Vec<_>, _>>()?;
    let photos: Vec<_> = labels.iter().map(|labels| Photo::gather(labels)).collect();
    rayon::ThreadPoolBuilder::new().num_threads(args.reader.jobs()).build_global()?;
    let bar = progress::bar(photos.iter().map(Vec::len).sum());
    let mut all = Evaluation::default();
    let mut tables = Vec::new();
    for (table, photos) in args.tables.iter().zip(&photos) {
        let mut own = Evaluation::default();
        read_photos(&reader, photos, |photo, record| {
            own.add(photo, record);
            all.add(photo, record);
            bar.inc(1);
        });
        let Evaluation { photos, total: tally, wrong_answers, .. } = own;
        tables.push(TableScore { table: path_text(table), photos, tally, wrong_answers });
    }
    Ok(Scores { threshold: args.reader.threshold, all, tables })
}

fn write_tables(out: &mut impl Write, tables: &[TableScore]) -> io::Result<()> {
    writeln!(out, "photos  plates    read  at any confidence  wrong answers  table")?;
    for TableScore { table, photos, tally, wrong_answers: wrong } in tables {
        let Tally { plates, read, read_at_any_confidence: at_any } = tally;
        writeln!(out, "{photos:>6}  {plates:>6}  {read:>6}  {at_any:>17}  {wrong:>13}  {table}")?;
    }
    writeln!(out)
}
