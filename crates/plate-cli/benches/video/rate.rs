//! `plate video` on 1080p H.264, beside ffmpeg when it only decodes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use image::imageops::{self, FilterType};
use plate_pipeline::Picture;

use crate::common::{Data, jpeg, median, records, table_head, timed};
use crate::tools::{cached, ffmpeg, plate_video, succeed};

const WIDTH: u32 = 1920;
const HEIGHT: u32 = 1080;
const FPS: u32 = 25;
/// A clip shows each of four photos for 2 s, and a video is that clip five times over.
const SETS: [&str; 4] = ["base", "green", "web", "hard"];
const SECONDS: u32 = 2;
const LOOPS: u32 = 5;
/// Pixels that the moving scene moves in each frame, across and down.
const STEP: [u32; 2] = [6, 1];

pub fn run(data: &Data, runs: usize) -> Result<()> {
    let frames = f64::from(SETS.len() as u32 * SECONDS * FPS * LOOPS);
    table_head(&[
        "1080p at 8 Mbit/s",
        "ffmpeg, frames a second",
        "`plate video`",
        "Share",
        "Share by CPU time",
    ]);
    for (title, video) in videos(data)? {
        let mut costs = Vec::new();
        for _ in 0..runs {
            let alone = cost(|| succeed(ffmpeg().arg("-i").arg(&video).args(["-f", "null", "-"])))?;
            let ours = cost(|| records(plate_video().arg(&video)).map(drop))?;
            costs.push([alone, ours]);
        }
        let rate = |side: usize| 1e3 * frames / median(costs.iter().map(|run| run[side][0]));
        let share = |unit: usize| {
            100.0 * median(costs.iter().map(|[alone, ours]| alone[unit] / ours[unit]))
        };
        println!(
            "| {title} | {:.0} | {:.0} | {:.0}% | {:.0}% |",
            rate(0),
            rate(1),
            share(0),
            share(1)
        );
    }
    Ok(())
}

/// Each video's title and file.
pub fn videos(data: &Data) -> Result<[(&'static str, PathBuf); 2]> {
    let folder = cached("rate", |folder| make_videos(data, folder))?;
    Ok([
        ("A moving scene", folder.join("moving.mp4")),
        ("A still scene with a parked car", folder.join("still.mp4")),
    ])
}

/// The milliseconds by the clock, and the processes' CPU time in Linux's ticks.
pub fn cost(work: impl FnOnce() -> Result<()>) -> Result<[f64; 2]> {
    let ticks = || -> f64 {
        let status = fs::read_to_string("/proc/self/stat").unwrap_or_default();
        status.split(' ').skip(15).take(2).filter_map(|field| field.parse::<f64>().ok()).sum()
    };
    let before = ticks();
    let (result, clock) = timed(work);
    result.map(|()| [clock, ticks() - before])
}

/// Each photo lies on a busy backdrop, blurred and with a sensor's noise. The camera pans over it or stands.
fn make_videos(data: &Data, folder: &Path) -> Result<()> {
    let frames = FPS * SECONDS;
    let [across, down] = STEP.map(|step| step * frames);
    let backdrop = data.backdrop(WIDTH + across, HEIGHT + down, 0)?;
    for (number, set) in SETS.iter().enumerate() {
        let photo = Picture::open(&data.labels(set)?[0].file)?.frame().to_rgb();
        let [width, height] = [photo.width(), photo.height()].map(|side| side as f32);
        let scale = ((WIDTH - across) as f32 / width).min((HEIGHT - down) as f32 / height).min(2.0);
        let [width, height] = [width, height].map(|side| (side * scale) as u32);
        let photo = imageops::resize(&photo, width, height, FilterType::Triangle);
        let mut scene = backdrop.clone();
        let left = (scene.width() - width) / 2;
        let top = (scene.height() - height) / 2;
        imageops::replace(&mut scene, &photo, left.into(), top.into());
        fs::write(folder.join(format!("{number}.jpg")), jpeg(&scene, 1)?)?;
    }
    let length = (frames * SETS.len() as u32).to_string();
    for (name, photos, step) in [("moving.mp4", "%d.jpg", STEP), ("still.mp4", "0.jpg", [0, 0])] {
        let [x, y] = step.map(|step| format!("'{step}*mod(n,{frames})'"));
        let filters = format!(
            "gblur=sigma=3:sigmaV=1.5,format=yuv420p,tpad=stop_mode=clone:stop={},fps={FPS},\
             crop={WIDTH}:{HEIGHT}:{x}:{y}:exact=1,noise=c0s=16:c0f=t",
            SETS.len()
        );
        let mut encode = ffmpeg();
        encode.current_dir(folder).args(["-framerate", &format!("1/{SECONDS}"), "-i", photos]);
        encode.args(["-vf", &filters, "-frames:v", &length]);
        succeed(encode.args([
            "-c:v",
            "libx264",
            "-preset",
            "superfast",
            "-b:v",
            "8M",
            "clip.mp4",
        ]))?;
        let mut repeat = ffmpeg();
        repeat.current_dir(folder).args(["-stream_loop", &(LOOPS - 1).to_string()]);
        succeed(repeat.args(["-i", "clip.mp4", "-c", "copy", name]))?;
    }
    Ok(())
}
