//! `plate read`: pictures in, records out.

mod drawing_kind;
pub mod drawings;
pub mod format;
pub mod inputs;
pub mod ordered;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use plate_pipeline::{Reader, Record, Report};

use self::drawings::{Drawing, Drawings};
use self::format::Format;
use self::inputs::Input;
use crate::reader::ReaderArgs;
use crate::{FAILED, log, progress};

/// Work that lasts longer than this gets a progress bar.
const LONG_WORK: Duration = Duration::from_secs(1);

/// Read the plates in pictures
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  plate read car.jpg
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
    #[command(flatten)]
    reader: ReaderArgs,
    /// Save each picture with its plates drawn on, as DIR/NAME.annotated.jpg
    #[arg(long, value_name = "DIR")]
    annotate: Option<PathBuf>,
    /// Save what each stage of the reader saw, as DIR/NAME.explained.png
    #[arg(long, value_name = "DIR")]
    explain: Option<PathBuf>,
}

/// What one picture adds to the output and the exit status.
struct Outcome {
    lines: Vec<u8>,
    errors: Vec<String>,
    read_a_plate: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let reader = args.reader.reader()?;
    let mut drawings = Drawings::create(args.annotate.as_deref(), args.explain.as_deref())?;
    let own_folders = drawings.folders();
    let inputs = || inputs::list(&args.paths, &own_folders);
    drawings.refuse_to_overwrite(inputs());

    let mut out = io::stdout().lock();
    out.write_all(args.format.header().as_bytes())?;
    // Records that scroll by on a terminal are progress enough.
    let mut wants_bar = io::stderr().is_terminal() && !out.is_terminal();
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
        |(drawings, input)| read(&reader, input, &drawings, args.format),
        |outcome| {
            if wants_bar && start.elapsed() > LONG_WORK {
                let done = bar.position();
                bar = progress::bar(inputs().count()).with_position(done);
                bar.reset_eta();
                wants_bar = false;
            }
            bar.inc(1);
            for error in &outcome.errors {
                bar.suspend(|| log(error));
            }
            failed |= !outcome.errors.is_empty();
            read_a_plate |= outcome.read_a_plate;
            out.write_all(&outcome.lines).context("cannot print the records")
        },
    )?;
    if bar.position() == 0 {
        log("found no pictures");
    }
    Ok(if failed { FAILED } else { u8::from(!read_a_plate) }.into())
}

fn read(reader: &Reader, input: Input, drawings: &[Drawing], format: Format) -> Outcome {
    let file = input.path.clone();
    let mut errors = Vec::new();
    let result = input.bytes().and_then(|bytes| Report::of_bytes(reader, &bytes));
    let result = result.map(|(report, picture)| {
        // The corners are those of the turned picture, so that is the one to draw on.
        let rotation = reader.options().rotate.filter(|_| !drawings.is_empty());
        let turned = rotation.map(|rotation| picture.frame().to_turned_rgb(rotation));
        let frame =
            turned.as_ref().and_then(|turned| turned.try_into().ok()).unwrap_or(picture.frame());
        let save = |drawing: &Drawing| drawing.save(reader, &frame, &report.readings);
        errors.extend(drawings.iter().filter_map(|drawing| save(drawing).err()));
        report
    });
    errors
        .extend(result.as_ref().err().map(|error| format!("{}: {error}", format::one_line(&file))));
    let read_a_plate = result.as_ref().is_ok_and(|report| !report.readings.plates.is_empty());
    Outcome { lines: format.lines(&Record { file, result }), errors, read_a_plate }
}
