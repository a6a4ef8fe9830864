//! `plate video` on a 1080p video made of photos: its records beside single frames, and its rate
//! beside ffmpeg's own.

mod common;

use std::collections::HashSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use image::imageops::{self, FilterType};
use plate_pipeline::{Frame, Picture, PixelFormat, Reader, Readings};
use plate_train::data::labels::Label;
use serde_json::Value;

use self::common::{Data, jpeg, median, records, table_head, timed};

const WIDTH: u32 = 1920;
const HEIGHT: u32 = 1080;
const FPS: usize = 25;
const SECONDS: usize = 2;
/// Pixels that the scene moves in each frame, across and down.
const STEP: [u32; 2] = [6, 1];

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    data: Data,
    /// The photos to pass over in each set, to make another video
    #[arg(long, default_value_t = 0)]
    skip: usize,
    /// The deviation of the blur across, in pixels; that down is half
    #[arg(long, default_value_t = 3.0)]
    blur: f32,
    /// The strength of the noise, from 0 to 100
    #[arg(long, default_value_t = 16)]
    noise: u8,
    /// Timed runs of each command
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut labels = Vec::new();
    for set in ["base", "green", "web", "hard"] {
        labels.extend(options.data.labels(set)?.into_iter().skip(options.skip).take(5));
    }
    let video = make_video(&options, &labels)?;
    let frames = labels.len() * SECONDS * FPS;
    let megabits = fs::metadata(&video)?.len() as f64 * 8e-6 / (frames / FPS) as f64;
    println!("{} photos, {frames} frames of H.264 at {megabits:.1} Mbit/s.", labels.len());

    let plate_video = |more: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plate"));
        records(command.args(["video", "--format", "jsonl"]).args(more).arg(&video))
    };
    let (mut clocks, mut vehicles) = (Vec::new(), [Vec::new(), Vec::new()]);
    for _ in 0..options.runs {
        let (decoded, alone) =
            timed(|| run(ffmpeg().arg("-i").arg(&video).args(["-f", "null", "-"])));
        decoded?;
        let [default, every] = [plate_video(&[])?, plate_video(&["--fps", "1000"])?];
        clocks.push([alone, default.1, every.1]);
        vehicles = [default.0, every.0];
    }
    score(&labels, &video, &vehicles)?;

    table_head(&["Command", "Frames of video a second", "Share of ffmpeg's rate"]);
    let rate = |side: usize| 1e3 * frames as f64 / median(clocks.iter().map(|run| run[side]));
    let titles = [
        "ffmpeg, only decoding",
        "`plate video`, which reads 10 frames in 25",
        "`plate video`, every frame",
    ];
    for (side, title) in titles.iter().enumerate() {
        println!("| {title} | {:.0} | {:.0}% |", rate(side), 100.0 * rate(side) / rate(0));
    }
    Ok(())
}

/// A plate is readable if the reader reads it in its clean photo. Some photos show other plates
/// beside the labelled one, so a text is wrong only if the clean photo does not give it either.
fn score(labels: &[Label], video: &Path, vehicles: &[Vec<Value>; 2]) -> Result<()> {
    let reader = Reader::default();
    let texts =
        |read: Readings| read.plates.into_iter().map(|plate| plate.text).collect::<Vec<_>>();
    let clean = |label: &Label| Ok(texts(reader.read(&Picture::open(&label.file)?.frame())));
    let clean = labels.iter().map(clean).collect::<Result<Vec<_>>>()?;
    let readable = |photo: usize| clean[photo].contains(&labels[photo].text);
    let wrong =
        |photo: usize, text: &String| *text != labels[photo].text && !clean[photo].contains(text);
    let readable_count = (0..labels.len()).filter(|&photo| readable(photo)).count();
    table_head(&[
        "Answers",
        &format!("Right, of the {readable_count} plates read in clean photos"),
        "Right, of all",
        "Wrong texts",
        "Repeated records",
    ]);
    // Each answer is a photo and a text, and a plate has `chances` to be answered.
    let row = |title: &str, answers: Vec<(usize, String)>, chances: usize| {
        let distinct: HashSet<_> = answers.iter().collect();
        let right = || answers.iter().filter(|(photo, text)| *text == labels[*photo].text);
        let share = |count: usize, plates: usize| 100.0 * count as f64 / (plates * chances) as f64;
        println!(
            "| {title} | {:.1}% | {:.1}% | {} | {} |",
            share(right().filter(|(photo, _)| readable(*photo)).count(), readable_count),
            share(right().count(), labels.len()),
            distinct.iter().filter(|(photo, text)| wrong(*photo, text)).count(),
            answers.len() - distinct.len()
        );
    };

    let mut decode = ffmpeg();
    decode.arg("-i").arg(video).args(["-f", "rawvideo", "-pix_fmt", "yuv420p", "-"]);
    let mut decoder = decode.stdout(Stdio::piped()).spawn()?;
    let mut frames = decoder.stdout.take().context("no stdout")?;
    let (mut bytes, mut singles) = (vec![0; (WIDTH * HEIGHT * 3 / 2) as usize], Vec::new());
    for number in 0..labels.len() * SECONDS * FPS {
        frames.read_exact(&mut bytes)?;
        let frame = Frame::new(PixelFormat::I420, WIDTH as usize, HEIGHT as usize, &bytes)?;
        singles.extend(
            texts(reader.read(&frame)).into_iter().map(|text| (number / (SECONDS * FPS), text)),
        );
    }
    decoder.wait()?;
    row("Single frames", singles, SECONDS * FPS);
    for (title, vehicles) in ["Votes", "Votes of every frame"].iter().zip(vehicles) {
        let answer = |record: &Value| {
            let photo = record["best_s"].as_f64()? as usize / SECONDS;
            Some((photo, record["plates"][0]["text"].as_str()?.into()))
        };
        row(title, vehicles.iter().map(answer).collect::<Option<_>>().context("an odd record")?, 1);
    }
    Ok(())
}

/// Each photo lies on a busy backdrop, and the camera pans over it. The video is kept for the next run.
fn make_video(options: &Options, labels: &[Label]) -> Result<PathBuf> {
    let (Options { blur, noise, .. }, mut photos) = (options, DefaultHasher::new());
    labels.iter().for_each(|label| label.text.hash(&mut photos));
    let name = format!("video-{:x}-{blur}-{noise}.mp4", photos.finish());
    let video = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if video.exists() {
        return Ok(video);
    }
    let (scratch, frames) = (tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?, FPS * SECONDS);
    let [across, down] = STEP.map(|step| step * frames as u32);
    let backdrop = options.data.backdrop(WIDTH + across, HEIGHT + down, 0)?;
    for (number, label) in labels.iter().enumerate() {
        let photo = Picture::open(&label.file)?.frame().to_rgb();
        let (width, height) = (photo.width() as f32, photo.height() as f32);
        let scale = ((WIDTH - across) as f32 / width).min((HEIGHT - down) as f32 / height).min(2.0);
        let [width, height] = [width, height].map(|side| (side * scale) as u32);
        let photo = imageops::resize(&photo, width, height, FilterType::Triangle);
        let mut scene = backdrop.clone();
        let (left, top) = ((scene.width() - width) / 2, (scene.height() - height) / 2);
        imageops::replace(&mut scene, &photo, left.into(), top.into());
        fs::write(scratch.path().join(format!("{number}.jpg")), jpeg(&scene, 1)?)?;
    }
    let [x, y] = STEP.map(|step| format!("'{step}*mod(n,{frames})'"));
    let filters = format!(
        "gblur=sigma={blur}:sigmaV={},format=yuv420p,tpad=stop_mode=clone:stop=1,fps={FPS},\
         crop={WIDTH}:{HEIGHT}:{x}:{y}:exact=1,noise=c0s={noise}:c0f=t",
        blur / 2.0
    );
    let mut encode = ffmpeg();
    encode.current_dir(&scratch).args(["-framerate", &format!("1/{SECONDS}"), "-i", "%d.jpg"]);
    encode.args(["-vf", &filters, "-frames:v", &(frames * labels.len()).to_string()]);
    run(encode.args(["-c:v", "libx264", "-preset", "superfast", "-b:v", "8M", "draft.mp4"]))?;
    fs::rename(scratch.path().join("draft.mp4"), &video)?;
    Ok(video)
}

fn ffmpeg() -> Command {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-nostdin", "-loglevel", "error"]);
    ffmpeg
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().context("cannot start ffmpeg")?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
