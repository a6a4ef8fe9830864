//! `plate watch`: cameras in, events out.

mod config;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Context, Result};
use plate_video::Source;
use plate_watch::{Camera, Gate, Mqtt, Output, Page, Post, Settings};

use crate::log;
use crate::reader::ReaderArgs;
use crate::stream::StreamArgs;

/// Run a gate: print, log and deliver an event when a vehicle arrives or leaves
#[derive(clap::Parser)]
#[command(
    args_override_self = true,
    after_help = "\
Examples:
  plate watch --listen 8080 rtsp://camera/stream
  plate watch --name east --list residents.csv --post http://127.0.0.1:9000/ rtsp://camera/stream
  plate watch --config gates.toml

It needs ffmpeg 4.4 or later, and prints one JSON object a line. Ctrl-C or SIGTERM stops it."
)]
pub struct Args {
    /// A camera's URL, or a video file to try things on
    #[arg(value_name = "URL|FILE", required_unless_present = "config", conflicts_with = "config")]
    source: Option<OsString>,
    /// A TOML file with these options as its keys, and a [[camera]] with a `source` for each camera
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten, next_help_heading = "The gate")]
    gate: GateArgs,
    /// The camera's name in events
    #[arg(long, default_value = "camera", help_heading = "Each camera")]
    name: String,
    #[command(flatten, next_help_heading = "Each camera")]
    reader: ReaderArgs,
    #[command(flatten)]
    stream: StreamArgs,
}

/// The options that all cameras share.
#[derive(clap::Args)]
struct GateArgs {
    /// The folder for the log, events.db, and the pictures
    #[arg(long, value_name = "DIR", default_value = config::DEFAULT_DATA)]
    data: PathBuf,
    /// Delete visits and their pictures after this many days [default: never]
    #[arg(long, value_name = "DAYS", value_parser = cli_kit::number(1e-5..=1e5, "of days, above 0"))]
    keep: Option<f64>,
    /// A table of known plates, perhaps with colours and end dates. It is read again when it changes
    #[arg(long, value_name = "FILE")]
    list: Option<PathBuf>,
    /// Also name the one known plate that fits a plate with one doubtful character, as `exact: false`
    #[arg(long)]
    near_match: bool,
    /// Send each event to this http or https URL
    #[arg(long, value_name = "URL")]
    post: Option<String>,
    /// The Authorization header for --post, such as "Bearer TOKEN"
    #[arg(long, alias = "authorisation", value_name = "VALUE")]
    authorization: Option<String>,
    /// Publish each event to this broker: mqtt://USER:PASSWORD@HOST:PORT, or mqtts:// for TLS
    #[arg(long, value_name = "URL")]
    mqtt: Option<String>,
    /// The topic for --mqtt, in which {camera} and {event} are filled in [default: plate/events]
    #[arg(long)]
    topic: Option<String>,
    /// Serve the page on this port of 127.0.0.1, or on HOST:PORT
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The page's password, which it needs anywhere but on loopback
    #[arg(long)]
    token: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let all = match &args.config {
        Some(path) => config::cameras(path).with_context(|| path.display().to_string())?,
        None => vec![args],
    };
    let cameras = all.iter().map(|args| args.camera(all.len())).collect::<Result<_>>()?;
    let settings = all[0].gate.settings(cameras)?;
    let stop = Arc::clone(&settings.stop);
    let gate = Gate::open(settings)?;
    if let Some(address) = gate.page_address() {
        log(format_args!("listening on http://{address}"));
    }
    let mut can_print = true;
    gate.run(|output| match output {
        Output::Notice(notice) => log(notice),
        Output::Event(event) => match io::stdout().write_all((event.to_json() + "\n").as_bytes()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                stop.store(true, Ordering::Relaxed)
            }
            // Standard output may be a file on the disk that is full.
            Err(error) if std::mem::take(&mut can_print) => {
                log(format_args!("cannot print events: {error}"))
            }
            result => can_print = result.is_ok(),
        },
    })?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn camera(&self, cameras: usize) -> Result<Camera> {
        Ok(Camera {
            name: self.name.clone(),
            source: Source::new(self.source.as_ref().context("a camera has no source")?)?,
            reader: self.reader.reader()?,
            threshold: self.reader.threshold,
            patience: self.stream.patience,
            options: self.stream.options(self.reader.jobs_among(cameras)),
        })
    }
}

impl GateArgs {
    fn settings(&self, cameras: Vec<Camera>) -> Result<Settings> {
        // Checked here and not by clap, since the other option may be in the configuration file.
        for (option, is_given, needed, has_needed) in [
            ("near-match", self.near_match, "list", self.list.is_some()),
            ("authorization", self.authorization.is_some(), "post", self.post.is_some()),
            ("topic", self.topic.is_some(), "mqtt", self.mqtt.is_some()),
            ("token", self.token.is_some(), "listen", self.listen.is_some()),
        ] {
            anyhow::ensure!(has_needed || !is_given, "--{option} needs --{needed}");
        }
        Ok(Settings {
            keep: self.keep.map(|days| Duration::from_secs_f64(days * 86_400.0)),
            list: self.list.clone(),
            near_match: self.near_match,
            post: self
                .post
                .clone()
                .map(|url| Post { url, authorization: self.authorization.clone() }),
            mqtt: self.mqtt.clone().map(|url| Mqtt { url, topic: self.topic.clone() }),
            page: self.listen.clone().map(|address| Page { address, token: self.token.clone() }),
            stop: cli_kit::catch_interrupts(cli_kit::SecondCtrlC::Kills)?,
            ..Settings::new(cameras, &self.data)
        })
    }
}
