//! Videos of cars that pass the camera one after another, each made by zooming into a photo.

use std::fmt;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use plate_pipeline::{Frame, Grey, Halves, Picture, PixelFormat, Quad, Reader, Readings};
use plate_train::data::labels::Label;

use crate::common::Data;
use crate::tools::{cached, ffmpeg};

pub const WIDTH: usize = 448;
pub const HEIGHT: usize = 256;
pub const FPS: usize = 25;
/// Each car is in view for 2 s, and the next comes 0.4 s later.
const FRAMES_IN_VIEW: usize = 50;
const FRAMES_EACH: usize = 60;

#[derive(Clone)]
pub struct Car {
    pub label: Label,
    /// The texts of other plates in its photo.
    pub neighbours: Vec<String>,
    /// The text that the photo itself gives, if any.
    pub clean: Option<String>,
    pub corners: Quad,
}

impl Car {
    /// There is none unless the reader finds the plate in the photo, read or not, at this width or more.
    pub fn new(label: Label, reader: &Reader, least_width: f32) -> Result<Option<Self>> {
        let readings = reader.read(&Picture::open(&label.file)?.frame());
        let agreeing =
            |text: &str| text.chars().zip(label.text.chars()).filter(|(a, b)| a == b).count();
        let mut plates = readings.plates.iter().chain(&readings.refused);
        let Some(own) = plates.find(|plate| agreeing(&plate.text) >= 4) else { return Ok(None) };
        let others = readings.plates.iter().filter(|plate| plate.text != own.text);
        let neighbours = others.map(|plate| plate.text.clone()).collect();
        let clean = own.reason.is_none().then(|| own.text.clone());
        let corners = label.corners.unwrap_or(own.corners);
        Ok((corners.width() >= least_width).then_some(Self { label, neighbours, clean, corners }))
    }

    /// Writes the car's frames. Its plate grows from one width to the other, as at a steady speed.
    fn film(&self, [first, last]: [f32; 2], rng: &mut Rng, out: &mut impl Write) -> Result<()> {
        let photo = Picture::open(&self.label.file)?.frame().to_rgb();
        let planes = [
            [0.299, 0.587, 0.114, 0.0],
            [-0.169, -0.331, 0.5, 128.0],
            [0.5, -0.419, -0.081, 128.0],
        ]
        .map(|[r, g, b, zero]| {
            let level =
                |[red, green, blue]: [f32; 3]| (r * red + g * green + b * blue + zero + 0.5) as u8;
            Vec::from_iter(photo.pixels().map(|pixel| level(pixel.0.map(f32::from))))
        });
        let mut halves = <[Halves; 3]>::default();
        let mut pyramids = Vec::new();
        for (plane, halves) in planes.iter().zip(&mut halves) {
            let [width, height] = [photo.width(), photo.height()].map(|side| side as usize);
            pyramids
                .push(halves.build(Grey::new(plane, width, height, width).context("no pixels")?));
        }
        let start = [0.3 + 0.4 * rng.f32(), 0.2 + 0.2 * rng.f32()];
        let end = [0.3 + 0.4 * rng.f32(), 0.55 + 0.15 * rng.f32()];
        let [start, end] = if first > last { [end, start] } else { [start, end] };
        for number in 0..FRAMES_IN_VIEW {
            let progress = number as f32 / (FRAMES_IN_VIEW - 1) as f32;
            let width = 1.0 / ((1.0 - progress) / first + progress / last);
            // In perspective, a place moves across the picture as its size grows.
            let way = progress * width / last;
            let size = [WIDTH, HEIGHT].map(|side| side as f32 * self.corners.width() / width);
            let low = [0, 1].map(|axis| {
                self.corners.centre()[axis]
                    - size[axis] * (start[axis] + way * (end[axis] - start[axis]))
            });
            let area = Quad::rectangle(low, [low[0] + size[0], low[1] + size[1]]);
            for (pyramid, shrink) in pyramids.iter().zip([1, 2, 2]) {
                let mut plane = vec![0.0; WIDTH * HEIGHT / shrink / shrink];
                pyramid.sample(&area, &mut plane, WIDTH / shrink, WIDTH / shrink);
                let byte = |&level: &f32| if level.is_nan() { 128 } else { (level + 0.5) as u8 };
                out.write_all(&Vec::from_iter(plane.iter().map(byte)))?;
            }
        }
        Ok(out.write_all(&vec![128; (FRAMES_EACH - FRAMES_IN_VIEW) * WIDTH * HEIGHT * 3 / 2])?)
    }
}

/// 200 cars of the dev sets, whose plates are at least 100 pixels wide in their photos.
pub fn of_dev(data: &Data, reader: &Reader) -> Result<Vec<Car>> {
    let mut cars: Vec<Car> = Vec::new();
    for (set, count) in [("base", 100), ("green", 40), ("web", 60)] {
        let goal = cars.len() + count;
        for label in data.labels(set)? {
            if cars.len() < goal && cars.iter().all(|car| car.label.text != label.text) {
                cars.extend(Car::new(label, reader, 100.0)?);
            }
        }
    }
    Ok(cars)
}

/// Which car is in view at a time.
pub fn number_at(time: f64) -> usize {
    (time * FPS as f64 + 0.5) as usize / FRAMES_EACH
}

#[derive(Clone, Copy, Hash)]
pub enum Encoding {
    /// At this constant rate factor. Its frames hand their errors on to the next.
    H264(u8),
    /// At this quantiser, with the noise of a camera at dusk. Each frame has errors of its own.
    NoisyMjpeg(u8),
}

impl Encoding {
    fn options(self) -> String {
        match self {
            Self::H264(factor) => format!(
                "-vf noise=c0s=5:c0f=t -c:v libx264 -preset veryfast -g 50 -bf 0 -crf {factor}"
            ),
            Self::NoisyMjpeg(quantiser) => {
                format!("-vf noise=c0s=20:c0f=t -c:v mjpeg -q:v {quantiser}")
            }
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::H264(factor) => write!(formatter, "H.264 CRF {factor}"),
            Self::NoisyMjpeg(quantiser) => write!(formatter, "Noisy MJPEG q {quantiser}"),
        }
    }
}

/// Makes the cars' video, with a sensor's noise, in each encoding.
pub fn film(cars: &[Car], widths: &[[f32; 2]], encodings: &[Encoding]) -> Result<Vec<PathBuf>> {
    let texts = Vec::from_iter(cars.iter().map(|car| &car.label.text));
    let name = |encoding| format!("{encoding}.mp4");
    let folder = cached((texts, format!("{widths:?}"), encodings), |folder| {
        let mut encode = ffmpeg();
        encode.args(["-f", "rawvideo", "-pixel_format", "yuv420p", "-framerate", &FPS.to_string()]);
        encode.args(["-video_size", &format!("{WIDTH}x{HEIGHT}"), "-i", "-"]);
        for encoding in encodings {
            encode
                .args(encoding.options().split(' '))
                .args(["-threads", "1"])
                .arg(folder.join(name(encoding)));
        }
        let mut encoder = encode.stdin(Stdio::piped()).spawn().context("cannot start ffmpeg")?;
        let mut frames = encoder.stdin.take().context("no stdin")?;
        let mut rng = Rng::with_seed(1);
        for (car, &widths) in cars.iter().zip(widths.iter().cycle()) {
            car.film(widths, &mut rng, &mut frames)?;
        }
        drop(frames);
        ensure!(encoder.wait()?.success(), "ffmpeg failed");
        Ok(())
    })?;
    Ok(encodings.iter().map(|encoding| folder.join(name(encoding))).collect())
}

/// Reads the frames that `plate video` would, once for any number of trackers. Returns the video's seconds.
pub fn play(
    video: &Path,
    reader: &Reader,
    mut take: impl FnMut(f64, &Frame, &Readings),
) -> Result<f64> {
    let mut decode = ffmpeg();
    decode
        .args(["-threads", "1", "-i"])
        .arg(video)
        .args(["-f", "rawvideo", "-pix_fmt", "yuv420p", "-"]);
    let mut decoder = decode.stdout(Stdio::piped()).spawn()?;
    let mut frames = decoder.stdout.take().context("no stdout")?;
    let mut bytes = vec![0; WIDTH * HEIGHT * 3 / 2];
    let period = |number: usize| number * plate_video::DEFAULT_FPS as usize / FPS;
    let mut number = 0;
    while frames.read_exact(&mut bytes).is_ok() {
        if number == 0 || period(number) > period(number - 1) {
            let frame = Frame::new(PixelFormat::I420, WIDTH, HEIGHT, &bytes)?;
            take(number as f64 / FPS as f64, &frame, &reader.read(&frame));
        }
        number += 1;
    }
    ensure!(decoder.wait()?.success(), "ffmpeg failed");
    Ok(number as f64 / FPS as f64)
}
