//! `plate watch` under strain: killed, among many cameras, and over many visits.

use std::collections::HashSet;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, ensure};
use plate_pipeline::Reader;
use serde_json::Value;

use crate::cameras::{self, Protocol};
use crate::cars::{self, Encoding, FPS};
use crate::common::{Data, megabytes, table_head};
use crate::rate;
use crate::rig::devices::{BackEnd, Broker, Camera};
use crate::rig::{Process, eventually, listen};
use crate::tools::{cached, ffmpeg, succeed};

const KILLS: usize = 50;
/// The runs during which the back end and the broker are down.
const OUTAGES: [std::ops::Range<usize>; 2] = [10..20, 25..35];
const CROWD: usize = 4;
const VISITS: usize = 20_000;

pub fn kills() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let camera = Camera::start();
    let back_end = BackEnd::start();
    let mut broker = Broker::start(folder.path());
    let command = format!(
        "watch --patience 0.2 --post http://{} --mqtt {} {}",
        back_end.address,
        broker.url(),
        camera.url()
    );
    let mut fixtures = ["car", "lorry", "bus", "police", "new-energy"].into_iter().cycle();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut printed = Vec::new();
    for run in 0..KILLS {
        back_end.answer(if OUTAGES[0].contains(&run) { 503 } else { 200 });
        if run == OUTAGES[1].start {
            broker.halt();
        } else if run == OUTAGES[1].end {
            broker.resume();
        }
        let mut gate = Process::plate(folder.path(), &command);
        for fixture in fixtures.by_ref().take(3) {
            camera.show(fixture);
            thread::sleep(Duration::from_millis(rng.u64(300..600)));
        }
        // Half the kills come just as an event is printed, when it is least likely to have been delivered.
        printed.extend(gate.out.try_iter());
        printed.extend(
            (run % 2 == 0).then(|| gate.out.recv_timeout(Duration::from_secs(1)).ok()).flatten(),
        );
        gate.child.kill()?;
        printed.extend(gate.out.iter());
    }

    let _gate = Process::plate(folder.path(), &command);
    let log = rusqlite::Connection::open(folder.path().join("plate-data/events.db"))?;
    let ask = |sql: &str| log.query_row(sql, [], |row| row.get::<_, String>(0));
    let waiting = "SELECT format('%d', (SELECT max(seq) FROM events) - min(seq)) FROM receivers";
    eventually(|| ask(waiting).ok().filter(|count| count == "0"));
    let subscriber = Process::start(broker.subscriber().args(["-W", "2"]));
    let parse =
        |line: &str| serde_json::from_str::<Value>(line.trim_start_matches("plate/events "));
    let published = subscriber.out.iter().map(|line| parse(&line)).collect::<Result<_, _>>()?;
    let key = |event: &Value| format!("{} {}", event["id"], event["event"]);
    let printed: Vec<_> = printed
        .iter()
        .map(|line| parse(line).map(|event| key(&event)))
        .collect::<Result<_, _>>()?;

    table_head(&["Receiver", "Printed", "Delivered", "In order", "Repeats", "`integrity_check`"]);
    for (name, events) in [("HTTP", back_end.events()), ("MQTT", published)] {
        let mut seen = HashSet::new();
        let mut firsts =
            Vec::from_iter(events.iter().map(key).filter(|key| seen.insert(key.clone())));
        firsts.retain(|key| printed.contains(key));
        let repeats = events.len() - seen.len();
        let soundness = ask("PRAGMA integrity_check")?;
        println!(
            "| {name} | {} | {} | {} | {repeats} | {soundness} |",
            printed.len(),
            firsts.len(),
            firsts == printed
        );
    }
    Ok(())
}

/// Cores keep up with cameras in inverse proportion to the CPU time that each takes.
pub fn crowd(data: &Data) -> Result<()> {
    table_head(&[
        "Live 1080p at 25 frames a second",
        "Cameras for two cores, ffmpeg alone",
        "`plate watch`",
        "Share",
    ]);
    for (title, video) in rate::videos(data)? {
        let streams = cached(&video, |folder| {
            let copy = "-t 16 -c copy -flvflags no_duration_filesize".split(' ');
            succeed(ffmpeg().arg("-i").arg(&video).args(copy).arg(folder.join("camera.flv")))
        })?;
        let clip = &cameras::split(&streams.join("camera.flv"), Protocol::Flv)?;
        let folder = tempfile::tempdir()?;
        let cameras_for_two_cores = |start: &dyn Fn(Vec<String>) -> Result<Vec<Process>>| {
            let ports = [(); CROWD].map(|()| listen());
            let [_, ticks] = rate::cost(|| {
                let mut processes =
                    start(ports.iter().map(|(_, address)| format!("http://{address}")).collect())?;
                thread::scope(|scope| {
                    for (port, _) in &ports {
                        scope.spawn(move || cameras::send(port, Protocol::Flv, FPS, clip));
                    }
                });
                for process in &mut processes {
                    process.child.wait()?;
                    ensure!(
                        process.log.iter().all(|line| !line.contains("dropped")),
                        "frames were dropped"
                    );
                }
                Ok(())
            })?;
            anyhow::Ok(2.0 * (CROWD * clip.len()) as f64 / FPS as f64 / (ticks / 100.0))
        };
        let alone = cameras_for_two_cores(&|urls| {
            let decode = |url| {
                Process::start(ffmpeg().args(["-threads", "1", "-i", url, "-f", "null", "-"]))
            };
            Ok(urls.iter().map(String::as_str).map(decode).collect())
        })?;
        let ours = cameras_for_two_cores(&|urls| {
            let cameras = urls
                .iter()
                .enumerate()
                .map(|(name, url)| format!("[[camera]]\nname = '{name}'\nsource = '{url}'\n"));
            fs::write(folder.path().join("gates.toml"), String::from_iter(cameras))?;
            Ok(vec![Process::plate(folder.path(), "watch --once --config gates.toml")])
        })?;
        println!("| {title} | {alone:.1} | {ours:.1} | {:.0}% |", 100.0 * ours / alone);
    }
    Ok(())
}

pub fn endurance(data: &Data) -> Result<()> {
    let cars = cars::of_dev(data, &Reader::default())?;
    let film = cars::film(&cars, &[[130.0, 150.0]], &[Encoding::H264(24)])?.remove(0);
    let videos = cached(&film, |folder| {
        let brief = folder.join("brief.mp4");
        succeed(ffmpeg().arg("-i").arg(&film).args(["-vf", "fps=1", "-crf", "18"]).arg(&brief))?;
        let rounds = (VISITS / cars.len() + 5).to_string();
        succeed(
            ffmpeg()
                .args(["-stream_loop", &rounds, "-i"])
                .arg(brief)
                .args(["-c", "copy"])
                .arg(folder.join("long.flv")),
        )
    })?;
    let folder = tempfile::tempdir()?;
    let back_end = BackEnd::start();
    let command = format!(
        "watch --listen 0 --post http://{} {}",
        back_end.address,
        videos.join("long.flv").display()
    );
    let gate = Process::plate(folder.path(), &command);
    table_head(&["Visits", "Resident MB"]);
    let lines = std::iter::from_fn(|| gate.out.recv_timeout(Duration::from_secs(10)).ok());
    for (count, _) in (1..=VISITS).zip(lines.filter(|line| line.contains(r#""event":"arrive""#))) {
        if count == 1000 || count % 5000 == 0 {
            println!(
                "| {count} | {:.1} |",
                megabytes(gate.child.id(), "VmRSS:").unwrap_or(f64::NAN)
            );
        }
    }
    Ok(())
}
