//! `plate train --from default` on photos from a simulated odd camera.

mod common;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Parser;
use common::{Data, table_head, timed};
use image::codecs::jpeg::JpegEncoder;
use image::{RgbImage, imageops};
use plate_pipeline::{Picture, Reader};
use plate_train::data::is_held_out;
use plate_train::data::labels::{Label, read_labels};
use plate_train::evaluate::Evaluation;

const TRAINING_PHOTOS: usize = 200;
/// How much the corners of a picture are drawn in.
const BARREL: f32 = 0.12;
/// Pixels that a car moves between the two fields of a frame.
const COMB: f32 = 4.0;
const QUALITY: u8 = 15;

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    data: Data,
    /// The label table of the training patches
    #[arg(long)]
    patches: PathBuf,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let folder = tempfile::tempdir()?;
    // The default reader never trained on these, and no text comes twice.
    let mut patches = read_labels(&args.patches)?;
    patches.retain(|label| is_held_out(&label.text));
    patches.sort_by_key(|label| label.text.chars().rev().collect::<String>());
    patches.dedup_by(|a, b| a.text == b.text);
    let own = folder.path().join("own");
    let mut others = Vec::new();
    fs::create_dir(&own)?;
    for (index, label) in patches.iter().enumerate() {
        let trains = index % 2 == 0 && index < 2 * TRAINING_PHOTOS;
        let file = if trains { &own } else { folder.path() }.join(format!("{}.jpg", label.text));
        let photo = odd_camera(&Picture::open(&label.file)?.frame().to_rgb());
        photo
            .write_with_encoder(JpegEncoder::new_with_quality(fs::File::create(&file)?, QUALITY))?;
        if !trains {
            others.push(Label { file, text: label.text.clone(), corners: None, colour: None });
        }
    }

    let model = folder.path().join("tuned.model");
    let mut train = Command::new(env!("CARGO_BIN_EXE_plate"));
    let (output, clock) = timed(|| {
        train.args(["train", "--from", "default"]).arg(&own).arg("--out").arg(&model).output()
    });
    let output = output?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    println!("Tuning on {} photos took {:.0} s.", own.read_dir()?.count(), clock / 1e3);

    table_head(&[
        "Reader",
        "Other photos of that camera: not read",
        "Wrong answers",
        "dev/web: read",
        "Wrong answers",
    ]);
    for (name, reader) in [("default", Reader::default()), ("tuned", Reader::load(&model)?)] {
        let odd = Evaluation::of(&reader, &others);
        let web = Evaluation::of(&reader, &args.data.labels("web")?);
        let missed = odd.total.plates - odd.total.read;
        println!(
            "| {name} | {missed} of {} | {} | {} of {} | {} |",
            odd.total.plates,
            odd.wrong_answers,
            web.total.read,
            web.total.plates,
            web.wrong_answers
        );
    }
    Ok(())
}

/// Barrel distortion and interlace combing.
fn odd_camera(photo: &RgbImage) -> RgbImage {
    let [half_width, half_height] = [photo.width(), photo.height()].map(|side| side as f32 / 2.0);
    RgbImage::from_fn(photo.width(), photo.height(), |x, y| {
        let field = if y % 2 == 0 { 0.5 } else { -0.5 };
        let (across, down) = (x as f32 - half_width, y as f32 - half_height);
        let stretch = 1.0 + BARREL * (across * across + down * down) / (half_width * half_width);
        let x = (half_width + across * stretch + field * COMB).clamp(0.0, 2.0 * half_width - 1.0);
        let y = (half_height + down * stretch).clamp(0.0, 2.0 * half_height - 1.0);
        imageops::interpolate_bilinear(photo, x, y).unwrap_or([0; 3].into())
    })
}
