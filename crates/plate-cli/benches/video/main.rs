//! Video and gates: how right its records are, how soon a camera's come, and how fast a file is read.

mod accuracy;
mod calibrate;
mod cameras;
mod cars;
mod clips;
#[path = "../common/mod.rs"]
mod common;
mod gate;
mod near_match;
mod rate;
#[path = "../../tests/rig/mod.rs"]
mod rig;
mod strain;
mod tools;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use self::cars::Encoding;
use self::common::Data;

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// The real videos, and the inputs that once failed
    Clips,
    /// Cars that approach, made from photos
    Approach,
    /// The same with small plates, fused and by votes alone
    Small,
    /// The small plates in noisy MJPEG
    Noisy,
    /// Delays and times on cameras that are served on loopback
    Cameras,
    /// 1080p beside ffmpeg's own rate
    Rate,
    /// `plate watch` on 500 visits, in real time
    Gate,
    /// Covered characters and strangers against a list of 10,000
    NearMatch,
    /// `plate watch` through kills and outages
    Kills,
    /// Its CPU time on 1080p cameras beside ffmpeg's
    Crowd,
    /// Its memory over 20,000 visits
    Endurance,
    /// Refits the tracker's calibration on the training photos, and writes it into the source
    Calibrate,
}

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    data: Data,
    /// The parts to run
    #[arg(value_enum, default_values = ["clips", "approach", "small", "noisy", "cameras", "rate", "gate", "near-match", "kills", "crowd", "endurance"])]
    parts: Vec<Part>,
    /// Timed runs of each command
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

fn main() -> Result<()> {
    let Options { data, parts, runs } = Options::parse();
    parts.into_iter().try_for_each(|part| match part {
        Part::Clips => clips::run(&data),
        Part::Approach => accuracy::run(&data, [40.0, 150.0], &accuracy::H264),
        Part::Small => accuracy::run(&data, [40.0, 60.0], &accuracy::H264),
        Part::Noisy => accuracy::run(&data, [40.0, 60.0], &[Encoding::NoisyMjpeg(12)]),
        Part::Cameras => cameras::run(),
        Part::Rate => rate::run(&data, runs),
        Part::Gate => gate::run(&data),
        Part::NearMatch => near_match::run(&data),
        Part::Kills => strain::kills(),
        Part::Crowd => strain::crowd(&data),
        Part::Endurance => strain::endurance(&data),
        Part::Calibrate => calibrate::run(&data),
    })
}
