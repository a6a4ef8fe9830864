//! What the benchmarks share.
#![allow(dead_code, reason = "each benchmark uses a part")]

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use image::{RgbImage, imageops};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use plate_pipeline::Picture;
use plate_train::data::labels::{Label, read_labels};

#[derive(clap::Args)]
pub struct Data {
    /// The folder with base.tsv, web.tsv and the other sets
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data/plates/dev"))]
    pub dev: PathBuf,
    /// Use only every Nth photo
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

impl Data {
    pub fn labels(&self, set: &str) -> Result<Vec<Label>> {
        let labels = read_labels(&self.dev.join(set).with_extension("tsv"))?;
        Ok(labels.into_iter().step_by(self.every.get()).collect())
    }

    /// A large picture, as busy as a street but with no plate: photos laid side by side.
    pub fn backdrop(&self, width: u32, height: u32, first: usize) -> Result<RgbImage> {
        let photos = read_labels(&self.dev.join("none.tsv"))?;
        let mut backdrop = RgbImage::new(width, height);
        let mut x = 0;
        let mut y = 0;
        let mut shortest = u32::MAX;
        for label in photos.iter().cycle().skip(first) {
            let photo = Picture::open(&label.file)?.frame().to_rgb();
            imageops::replace(&mut backdrop, &photo, x.into(), y.into());
            (x, shortest) = (x + photo.width(), shortest.min(photo.height()));
            if x >= width {
                (x, y, shortest) = (0, y + shortest, u32::MAX);
            }
            if y >= height {
                break;
            }
        }
        Ok(backdrop)
    }
}

/// A JPEG as a camera saves it, with an EXIF orientation from 1 to 8.
pub fn jpeg(picture: &RgbImage, orientation: u8) -> Result<Vec<u8>> {
    let tag = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 90);
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    encoder.add_app_segment(1, [tag, &[orientation][..], &[0; 6]].concat())?;
    encoder.encode(
        picture,
        picture.width().try_into()?,
        picture.height().try_into()?,
        ColorType::Rgb,
    )?;
    Ok(bytes)
}

/// `plate read` of some photos, printing JSON.
pub fn plate_read<'a>(jobs: usize, labels: impl IntoIterator<Item = &'a Label>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plate"));
    command.args(["read", "--format", "jsonl", "--jobs", &jobs.to_string()]);
    command.args(labels.into_iter().map(|label| &label.file));
    command
}

/// Runs `plate read`, and gives its records and the milliseconds that it took by the clock.
pub fn records(command: &mut Command) -> Result<(Vec<serde_json::Value>, f64)> {
    let (output, clock) = timed(|| command.output());
    let output = output?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(matches!(output.status.code(), Some(0 | 1)), "plate read failed: {complaint}");
    let records = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    Ok((records.collect::<Result<_, _>>()?, clock))
}

/// The result of some work, and the milliseconds that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (std::hint::black_box(work()), start.elapsed().as_secs_f64() * 1e3)
}

/// By nearest rank.
pub fn percentile(rank: usize, values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() * rank).div_ceil(100).max(1) - 1]
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(50, values)
}

pub fn table_head(columns: &[&str]) {
    println!("\n| {} |\n|---{}|", columns.join(" | "), "|--:".repeat(columns.len() - 1));
}

/// One of the sizes that Linux reports of a process.
pub fn megabytes(process: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"))?;
    Some(size.trim().parse::<f64>().ok()? * 1024.0 / 1e6)
}
