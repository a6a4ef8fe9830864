//! Cameras on loopback that drop their link ten times: how soon each eager record comes, and how true its time is.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::common::{median, percentile, table_head};
use crate::rig::{FIXTURES, Process};
use crate::tools::{cached, ffmpeg, plate_video, succeed};

const RTSP_SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/video/rtsp_server.py");
/// Each connection shows the next of these cars: by turns from its first frame, and after a second.
const CARS: [&str; 11] = [
    "car",
    "lorry",
    "bus",
    "new-energy",
    "police",
    "school",
    "hong-kong",
    "two-row",
    "trailer",
    "consulate",
    "embassy",
];
const SECONDS: usize = 4;
const RATES: [usize; 3] = [2, 5, 25];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Rtsp,
    Ts,
    Flv,
    Mjpeg,
}

/// One connection's bytes, frame by frame.
pub type Clip = Vec<Vec<u8>>;

pub fn run() -> Result<()> {
    table_head(&[
        "Camera",
        "Frames a second",
        "Records, of 11",
        "Delay allowed, s",
        "Median delay",
        "Longest on connecting",
        "Longest later",
        "Largest error of `first_s`",
    ]);
    for protocol in [Protocol::Rtsp, Protocol::Ts, Protocol::Flv, Protocol::Mjpeg] {
        let clips = RATES.iter().map(|&fps| clips(protocol, fps)).collect::<Result<Vec<_>>>()?;
        thread::scope(|scope| {
            let mut rows = Vec::new();
            for (clips, fps) in clips.iter().zip(RATES) {
                rows.push(scope.spawn(move || watch(protocol, fps, clips)));
                // Cameras do not all drop their links at one moment.
                thread::sleep(Duration::from_secs_f64(SECONDS as f64 / 3.0));
            }
            rows.into_iter().try_for_each(|row| {
                row.join().expect("it does not panic").map(|row| println!("{row}"))
            })
        })?;
    }
    Ok(())
}

fn clips(protocol: Protocol, fps: usize) -> Result<Vec<Clip>> {
    // One thread makes one slice a frame. The RTSP relay would send each slice of a keyframe as a frame.
    let h264 = "-pix_fmt yuv420p -c:v libx264 -preset ultrafast -tune zerolatency -threads 1 -f";
    let options = match protocol {
        Protocol::Rtsp | Protocol::Flv => format!("{h264} flv -flvflags no_duration_filesize"),
        Protocol::Ts => format!("{h264} mpegts"),
        Protocol::Mjpeg => "-q:v 3 -f mpjpeg".into(),
    };
    let folder = cached((fps, &options), |folder| {
        CARS.iter().enumerate().try_for_each(|(number, car)| {
            let mut encode = ffmpeg();
            for (photo, seconds) in [("none", 1), (car, SECONDS)] {
                encode.args([
                    "-loop",
                    "1",
                    "-framerate",
                    &fps.to_string(),
                    "-t",
                    &seconds.to_string(),
                ]);
                encode.arg("-i").arg(Path::new(FIXTURES).join(photo).with_extension("jpg"));
            }
            let graph = format!(
                "concat,trim=start={}:duration={SECONDS},setpts=PTS-STARTPTS",
                1 - number % 2
            );
            encode.args(["-filter_complex", &graph, "-r", &fps.to_string()]);
            succeed(encode.args(options.split(' ')).arg(folder.join(car)))
        })
    })?;
    CARS.iter().map(|car| split(&folder.join(car), protocol)).collect()
}

pub fn split(file: &Path, protocol: Protocol) -> Result<Clip> {
    let bytes = fs::read(file)?;
    let mut starts: Vec<usize> = if protocol == Protocol::Mjpeg {
        (0..bytes.len())
            .filter(|&at| bytes[at..].starts_with(b"Content-type: image/jpeg"))
            .collect()
    } else {
        let mut probe = Command::new("ffprobe");
        probe.args(["-v", "error", "-show_entries", "packet=pos", "-of", "default=nw=1:nk=1"]);
        String::from_utf8(probe.arg(file).output()?.stdout)?.lines().flat_map(str::parse).collect()
    };
    starts[0] = 0;
    starts.push(bytes.len());
    Ok(starts.windows(2).map(|pair| bytes[pair[0]..pair[1]].into()).collect())
}

/// Serves the clips in real time, and returns when each car's first frame was sent.
fn serve(
    camera: &TcpListener,
    protocol: Protocol,
    fps: usize,
    clips: &[Clip],
) -> Result<Vec<Instant>> {
    let mut shown = Vec::new();
    for (number, clip) in clips.iter().enumerate() {
        shown.push(send(camera, protocol, fps, clip)? + Duration::from_secs(number as u64 % 2));
    }
    Ok(shown)
}

/// Serves one connection in real time, and returns when its first frame was sent.
pub fn send(camera: &TcpListener, protocol: Protocol, fps: usize, clip: &Clip) -> Result<Instant> {
    let (mut link, _) = camera.accept()?;
    link.set_nodelay(true)?;
    if let Protocol::Flv | Protocol::Mjpeg = protocol {
        let _request = link.read(&mut [0; 4096])?;
        let mjpeg = "multipart/x-mixed-replace;boundary=ffmpeg";
        let kind = if protocol == Protocol::Mjpeg { mjpeg } else { "video/x-flv" };
        link.write_all(format!("HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n\r\n").as_bytes())?;
    }
    let start = Instant::now();
    for (index, frame) in clip.iter().enumerate() {
        let due = start + Duration::from_secs_f64(index as f64 / fps as f64);
        thread::sleep(due.saturating_duration_since(Instant::now()));
        link.write_all(frame)?;
    }
    Ok(start)
}

fn watch(protocol: Protocol, fps: usize, clips: &[Clip]) -> Result<String> {
    let camera = TcpListener::bind("127.0.0.1:0")?;
    let address = camera.local_addr()?;
    let (url, _relay) = match protocol {
        Protocol::Ts => (format!("tcp://{address}"), None),
        Protocol::Flv | Protocol::Mjpeg => (format!("http://{address}/camera"), None),
        Protocol::Rtsp => {
            let relay = Process::start(Command::new(RTSP_SERVER).arg(address.port().to_string()));
            (
                relay.out.recv().context("the RTSP server did not start; see rtsp_server.py")?,
                Some(relay),
            )
        }
    };
    let mut plate = Process::start(plate_video().args(["--eager", "--live", &url]));
    let lines = std::mem::replace(&mut plate.out, channel().1);
    let listener =
        thread::spawn(move || Vec::from_iter(lines.iter().map(|line| (Instant::now(), line))));
    let shown = serve(&camera, protocol, fps, clips)?;
    thread::sleep(Duration::from_millis(500));
    drop(plate);

    let records = listener.join().expect("it does not panic");
    let mut delays = Vec::new();
    let mut errors = Vec::new();
    for ((came, line), &sent) in records.iter().zip(&shown) {
        let first_s =
            serde_json::from_str::<Value>(line)?["first_s"].as_f64().context("an odd record")?;
        delays.push((*came - sent).as_secs_f64());
        errors.push((first_s - (sent - shown[0]).as_secs_f64()).abs());
    }
    let [connecting, later] =
        [0, 1].map(|skip| percentile(100, delays.iter().copied().skip(skip).step_by(2)));
    Ok(format!(
        "| {} | {fps} | {} | {:.1} | {:.2} | {connecting:.2} | {later:.2} | {:.2} |",
        format!("{protocol:?}").to_uppercase(),
        records.len(),
        (3.0 / fps as f64).max(0.5),
        median(delays),
        percentile(100, errors),
    ))
}
