//! `plate video`: a file or a stream in, a record for each vehicle out.

mod feed;
mod ffmpeg;
mod log;
mod pace;
mod passage;
mod source;
mod y4m;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::thread;

use anyhow::{Context, Result, anyhow};
use plate_pipeline::{DEFAULT_PATIENCE, Readings, Record, Report, Tracker, Vehicle};

use self::feed::Feed;
use self::ffmpeg::Timed;
use self::pace::Pace;
use self::passage::Passage;
use self::source::Source;
use self::y4m::Planes;
use crate::read::drawings::Drawings;
use crate::read::format::{Format, one_line};
use crate::read::{inputs, ordered};
use crate::reader::ReaderArgs;
use crate::{FAILED, log};

/// Read a video or a camera's stream, with one record for each vehicle
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  plate video road.mp4
  plate video --format csv --annotate best/ road.mp4 > vehicles.csv
  plate video --eager --format jsonl rtsp://camera/stream

It needs ffmpeg 5.1 or later. Each record ends with the vehicle's first time, last time and best
time, in seconds, and its number of frames.
The exit status is 0 if a plate was read, 1 if none was, and 2 on any error.")]
pub struct Args {
    /// A video file, a URL (rtsp, rtmp, http, srt, tcp, udp), or - for standard input
    #[arg(value_name = "FILE|URL", value_hint = clap::ValueHint::FilePath)]
    source: OsString,
    /// How to print the records
    #[arg(short, long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    reader: ReaderArgs,
    /// The most frames to read for each second of video
    #[arg(long, value_name = "N", default_value_t = 10.0, value_parser = crate::positive)]
    fps: f64,
    /// How long a plate must be out of sight before its vehicle has left
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_PATIENCE, value_parser = crate::positive)]
    patience: f64,
    /// Print a vehicle as soon as its plate is sure, without waiting for it to leave
    #[arg(long)]
    eager: bool,
    /// Also print the plates that were followed but not read
    #[arg(long)]
    refused: bool,
    /// Take any source for a camera: drop frames rather than fall behind, and reconnect a URL
    #[arg(long)]
    live: bool,
    /// End when a camera's stream does, without reconnecting
    #[arg(long)]
    once: bool,
    /// Save each vehicle's best frame with its plate drawn on, as DIR/TEXT-MILLISECONDS.annotated.jpg
    #[arg(long, value_name = "DIR")]
    annotate: Option<PathBuf>,
}

/// A frame that has been read. Its pixels are kept only to be drawn on.
struct Seen {
    report: Report,
    planes: Option<Planes>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (source, reader) = (Source::new(&args.source)?, args.reader.reader()?);
    let mut drawings = Drawings::create(args.annotate.as_deref(), None)?;
    drawings.refuse_to_overwrite(inputs::list(std::slice::from_ref(&source.name), &[]));
    let (rate, interrupted) =
        (args.fps, cli_kit::catch_interrupts(cli_kit::SecondCtrlC::DoesNothing)?);
    let feed = Feed { source: &source, rate, live: args.live, once: args.once, interrupted };
    let ffmpeg = feed.connect()?;

    let mut out = io::stdout().lock();
    out.write_all(Passage::header(args.format).as_bytes())?;
    let (mut failed, mut read_a_plate) = (false, false);
    let mut print = |vehicle: Vehicle<Arc<Seen>>| -> Result<()> {
        let Vehicle { plate, best_frame: best, best_time: best_s, frames, .. } = vehicle;
        let name = format!("{}-{:.0}", plate.text.replace('?', "_"), best_s * 1e3);
        let readings = match plate.reason {
            None => Readings { plates: vec![plate], refused: Vec::new() },
            Some(_) if args.refused => Readings { plates: Vec::new(), refused: vec![plate] },
            Some(_) => return Ok(()),
        };
        read_a_plate |= !readings.plates.is_empty();
        for (drawing, planes) in drawings.plan(name.as_ref()).iter().zip(&best.planes) {
            let planes = planes.full_range();
            failed |= drawing.save(&reader, &planes.frame(), &readings).map_err(log).is_err();
        }
        let report = Report { readings, ..best.report };
        let record = Record { file: source.name.clone(), result: Ok(report) };
        let (first_s, last_s) = (vehicle.first_time, vehicle.last_time);
        Ok(out.write_all(&Passage { record, first_s, last_s, best_s, frames }.line(args.format)?)?)
    };

    let mut tracker = Tracker::default()
        .with_threshold(args.reader.threshold)
        .with_patience(args.patience)
        .with_eagerness(args.eager);
    let (queue, frames) = sync_channel(args.reader.jobs());
    let decoded = thread::scope(|scope| {
        let decoding = scope.spawn(|| feed.run(ffmpeg, Pace::new(queue)));
        ordered::map(
            frames.into_iter(),
            args.reader.jobs(),
            |(time, planes): Timed| {
                let report = Report::of_frame(&reader, &planes.frame());
                let is_wanted = args.annotate.is_some() && report.readings != Readings::default();
                (time, Arc::new(Seen { report, planes: is_wanted.then_some(planes) }))
            },
            |(time, seen)| {
                let left = tracker.update(time, &seen.report.readings, &seen);
                left.into_iter().try_for_each(&mut print)
            },
        )?;
        decoding.join().map_err(|_| anyhow!("the decoding thread failed"))
    })?;
    tracker.finish().into_iter().try_for_each(print)?;
    decoded.with_context(|| one_line(&source.name))?;
    Ok(if failed { FAILED } else { u8::from(!read_a_plate) }.into())
}
