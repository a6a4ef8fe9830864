//! `plate read`: pictures in, records out.

mod drawing_kind;
pub mod drawings;
pub mod format;
pub mod inputs;
pub mod ordered;
mod workbook;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use cli_kit::output::{self, Output};
use indicatif::ProgressBar;
use plate_pipeline::{Reader, Record, Report};

use self::drawing_kind::DrawingKind;
use self::drawings::{Drawing, Drawings};
use self::format::{Format, one_line};
use self::inputs::Input;
use self::workbook::{Language, Workbook};
use crate::reader::ReaderArgs;
use crate::{FAILED, log, progress};

/// Work that lasts longer than this gets a progress bar.
const LONG_WORK: Duration = Duration::from_secs(1);

/// Read the plates in pictures
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  plate read car.jpg
  plate read --out plates.xlsx photos/
  plate read --redact public/ photos/
  plate read --format csv photos/ > plates.csv
  plate read --format jsonl --threshold 0.95 - < car.jpg
  plate read --annotate marked/ --explain why/ car.jpg

The exit status is 0 if a plate was read, 1 if none was, and 2 on any error.")]
pub struct Args {
    /// Pictures (JPEG, PNG, WebP, BMP, TIFF, GIF), folders of them, or - for one on standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the records
    #[arg(short, long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
    /// Save the records in a .txt, .csv or .jsonl file, or with each plate's picture in an .xlsx workbook
    #[arg(short, long, value_name = "FILE", conflicts_with = "format")]
    out: Option<PathBuf>,
    /// List every refused plate in text and CSV, as JSON and workbooks always do
    #[arg(long)]
    refused: bool,
    /// The language of a workbook [default: the system's]
    #[arg(long, value_enum, ignore_case = true)]
    lang: Option<Language>,
    #[command(flatten)]
    reader: ReaderArgs,
    /// Save each picture with its plates drawn on, as DIR/NAME.annotated.jpg
    #[arg(long, value_name = "DIR")]
    annotate: Option<PathBuf>,
    /// Save what each stage of the reader saw, as DIR/NAME.explained.png
    #[arg(long, value_name = "DIR")]
    explain: Option<PathBuf>,
    /// Save each picture with every plate covered and no metadata, as DIR/NAME.jpg
    #[arg(long, value_name = "DIR")]
    redact: Option<PathBuf>,
}

/// What one picture adds to the output and the exit status.
struct Outcome {
    record: Record,
    /// The plates' pictures, if a workbook is being made.
    pictures: Vec<Vec<u8>>,
    errors: Vec<String>,
    remarks: Vec<String>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let reader = args.reader.reader()?;
    let Some(path) = &args.out else {
        return print(args, &reader, args.format, &mut io::stdout().lock());
    };
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let format = match extension.to_str() {
        Some("txt" | "tsv") => Some(Format::Text),
        Some("csv") => Some(Format::Csv),
        Some("jsonl" | "json") => Some(Format::Jsonl),
        Some("xlsx") => None,
        _ => bail!("{}: the name must end in .xlsx, .csv, .jsonl or .txt", one_line(path)),
    };
    output::check(
        &[Output::Answers(Some(path))],
        &Vec::from_iter(args.paths.iter().map(PathBuf::as_path)),
    )?;
    let mut status = ExitCode::SUCCESS;
    output::write(path, |file| {
        status = match format {
            Some(format) => print(args, &reader, format, file)?,
            None => make_workbook(args, &reader, path, file)?,
        };
        Ok(())
    })?;
    Ok(status)
}

fn print(args: &Args, reader: &Reader, format: Format, out: &mut dyn Write) -> Result<ExitCode> {
    out.write_all(format.header().as_bytes())?;
    read_all(args, reader, false, |outcome| {
        out.write_all(&format.lines(&outcome.record, args.refused))
            .context("cannot print the records")
    })
}

fn make_workbook(
    args: &Args,
    reader: &Reader,
    path: &Path,
    file: &mut dyn Write,
) -> Result<ExitCode> {
    let language = args.lang.unwrap_or_else(Language::of_system);
    let mut workbook = Workbook::new(path, language, reader.options().rotate.unwrap_or_default())?;
    let status = read_all(args, reader, true, |outcome| {
        Ok(workbook.add(&outcome.record, &outcome.pictures)?)
    })?;
    workbook.write(file).map(|()| status)
}

/// Hands each picture's outcome to `take`, in order, and returns the exit status.
fn read_all(
    args: &Args,
    reader: &Reader,
    wants_pictures: bool,
    mut take: impl FnMut(&Outcome) -> Result<()>,
) -> Result<ExitCode> {
    let mut drawings = Drawings::create([
        (DrawingKind::Annotated, &args.annotate),
        (DrawingKind::Explained, &args.explain),
        (DrawingKind::Redacted, &args.redact),
    ])?;
    let own_folders = drawings.folders();
    let inputs = || inputs::list(&args.paths, &own_folders);
    drawings.refuse_to_overwrite(inputs());

    // Records that scroll by on a terminal are progress enough.
    let mut wants_bar =
        io::stderr().is_terminal() && (args.out.is_some() || !io::stdout().is_terminal());
    let start = Instant::now();
    let mut bar = ProgressBar::hidden();
    let mut failed = false;
    let mut read_a_plate = false;
    // A few pictures need no more threads than that.
    let mut later = inputs();
    let first = Vec::from_iter(later.by_ref().take(args.reader.jobs()));
    let jobs = first.len();
    ordered::map(
        first.into_iter().chain(later).map(|input| (drawings.plan(&input.path), input)),
        jobs,
        |(drawings, input)| read(reader, input, &drawings, wants_pictures),
        |outcome| {
            if wants_bar && start.elapsed() > LONG_WORK {
                let done = bar.position();
                bar = progress::bar(inputs().count()).with_position(done);
                bar.reset_eta();
                wants_bar = false;
            }
            bar.inc(1);
            for message in outcome.errors.iter().chain(&outcome.remarks) {
                bar.suspend(|| log(message));
            }
            failed |= !outcome.errors.is_empty();
            read_a_plate |= outcome
                .record
                .result
                .as_ref()
                .is_ok_and(|report| !report.readings.plates.is_empty());
            take(&outcome)
        },
    )?;
    if bar.position() == 0 {
        log("found no pictures");
    }
    Ok(if failed { FAILED } else { u8::from(!read_a_plate) }.into())
}

fn read(reader: &Reader, input: Input, drawings: &[Drawing], wants_pictures: bool) -> Outcome {
    let file = input.path.clone();
    let about_file = |message: &dyn Display| format!("{}: {message}", one_line(&file));
    let mut pictures = Vec::new();
    let mut errors = Vec::new();
    let mut remarks = Vec::new();
    let result = input.bytes().and_then(|bytes| Report::of_bytes(reader, &bytes));
    let result = result.map(|(report, picture)| {
        // The corners are those of the turned picture, so that is the one to draw on.
        let rotation = reader.options().rotate.filter(|_| wants_pictures || !drawings.is_empty());
        let turned = rotation.map(|rotation| picture.frame().to_turned_rgb(rotation));
        let frame =
            turned.as_ref().and_then(|turned| turned.try_into().ok()).unwrap_or(picture.frame());
        for drawing in drawings {
            match drawing.save(reader, &frame, &report.readings) {
                Ok(remark) => remarks.extend(remark.map(|remark| about_file(&remark))),
                Err(error) => errors.push(error),
            }
        }
        if wants_pictures {
            pictures = workbook::pictures(&frame, &report.readings);
        }
        report
    });
    errors.extend(result.as_ref().err().map(|error| about_file(error)));
    Outcome { record: Record { file, result }, pictures, errors, remarks }
}
