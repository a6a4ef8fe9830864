//! `plate video`: a file or a stream in, a record for each vehicle out.

mod album;
mod lines;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use plate_pipeline::Tracker;
use plate_video::{Event, Options, Source, Video};

use self::album::Album;
use crate::read::format::Format;
use crate::reader::ReaderArgs;
use crate::stream::StreamArgs;
use crate::{FAILED, log};

/// Read a video or a camera's stream, with one record for each vehicle
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  plate video road.mp4
  plate video --format csv --annotate best/ road.mp4 > vehicles.csv
  plate video --eager --format jsonl rtsp://camera/stream

It needs ffmpeg 4.4 or later. Each record ends with the vehicle's first time, last time and best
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
    #[command(flatten)]
    stream: StreamArgs,
    /// Print a vehicle as soon as its plate is sure, without waiting for it to leave
    #[arg(long)]
    eager: bool,
    /// Also print the plates that were followed but not read; with --eager, after 2 s in view
    #[arg(long)]
    refused: bool,
    /// Save each vehicle's best frame with its plate drawn on, as DIR/TEXT-MILLISECONDS.annotated.jpg
    #[arg(long, value_name = "DIR")]
    annotate: Option<PathBuf>,
    /// Save the mean of each plate's views, as DIR/TEXT-MILLISECONDS.plate.jpg
    #[arg(long, value_name = "DIR")]
    crops: Option<PathBuf>,
    /// Also write a copy with every plate covered, as a new file such as public.mp4
    #[arg(long, value_name = "FILE")]
    redact: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let source = Source::new(&args.source)?;
    let reader = args.reader.reader()?;
    let rotation = reader.options().rotate.unwrap_or_default();
    let album = Album::create(args.annotate.as_deref(), args.crops.as_deref(), rotation)?;
    let tracker = Tracker::default()
        .with_threshold(args.reader.threshold)
        .with_patience(args.stream.patience)
        .with_eagerness(args.eager);
    let stop = cli_kit::catch_interrupts(cli_kit::SecondCtrlC::DoesNothing)?;
    let options = Options { stop, ..args.stream.options(args.reader.jobs()) };
    if let Some(copy) = &args.redact
        && plate_video::redact(&source, &reader, copy, &options)? == 0
    {
        log(format_args!("{source}: nothing was covered"));
    }
    let video = Video::open(source.clone(), reader, tracker, options)?;

    let mut out = io::stdout().lock();
    out.write_all(&lines::header(args.format))?;
    let mut failed = false;
    let mut read_a_plate = false;
    for event in video {
        match event? {
            Event::Vehicle(vehicle) if vehicle.plate.reason.is_none() || args.refused => {
                read_a_plate |= vehicle.plate.reason.is_none();
                // The pictures come first, so that whoever acts on a record finds them.
                failed |=
                    album.save(&vehicle).map_err(|error| log(format_args!("{error:#}"))).is_err();
                out.write_all(&lines::of_vehicle(args.format, source.name(), &vehicle))?;
            }
            Event::Offline(cause) => log(format_args!("{cause}; reconnecting")),
            Event::Dropped(count) => {
                log(format_args!("frames dropped to keep up, so far: {count}"))
            }
            _ => {}
        }
    }
    Ok(if failed { FAILED } else { u8::from(!read_a_plate) }.into())
}
