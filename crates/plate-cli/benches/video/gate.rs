//! `plate watch` from cameras to a back end, in real time. Each camera sees two lanes, of which one is its region.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use plate_pipeline::Reader;
use serde_json::Value;

use crate::cameras::{self, Protocol};
use crate::cars::{self, Car, Encoding, FPS, HEIGHT, WIDTH};
use crate::common::{Data, median, percentile, table_head};
use crate::rig::devices::BackEnd;
use crate::rig::{Process, listen};
use crate::tools::{cached, ffmpeg, succeed};

const CAMERAS: usize = 5;
const VISITS_EACH: usize = 100;
/// The first and last widths of plates: by turns a car comes and one goes.
const WIDTHS: [[f32; 2]; 2] = [[60.0, 150.0], [150.0, 60.0]];
const DIRECTIONS: [&str; 2] = ["towards", "away"];

struct Lanes {
    cars: Vec<Car>,
    /// The lane alone, and both lanes as the camera sends them.
    own: PathBuf,
    both: PathBuf,
}

pub fn run(data: &Data) -> Result<()> {
    let reader = Reader::default().with_sideways_search(false);
    let all = cars::of_dev(data, &reader)?;
    let lanes = (0..CAMERAS).map(|camera| lanes(&all, camera)).collect::<Result<Vec<_>>>()?;
    let clips = lanes
        .iter()
        .map(|lanes| cameras::split(&lanes.both, Protocol::Flv))
        .collect::<Result<Vec<_>>>()?;

    let folder = tempfile::tempdir()?;
    let back_end = BackEnd::start();
    let ports = [(); CAMERAS].map(|()| listen());
    let mut config = format!(
        "post = 'http://{}'\nonce = true\nregion = [0, 0, {WIDTH}, {HEIGHT}]\n",
        back_end.address
    );
    for (name, (_, address)) in ports.iter().enumerate() {
        config += &format!("[[camera]]\nname = '{name}'\nsource = 'http://{address}'\n");
    }
    fs::write(folder.path().join("gates.toml"), config)?;
    let mut gate = Process::plate(folder.path(), "watch --config gates.toml");
    let starts = thread::scope(|scope| {
        let serve =
            |((port, _), clip)| scope.spawn(move || cameras::send(port, Protocol::Flv, FPS, clip));
        let servers = Vec::from_iter(
            ports.iter().map(|(port, address)| (port, address)).zip(&clips).map(serve),
        );
        servers
            .into_iter()
            .map(|server| server.join().expect("it does not panic"))
            .collect::<Result<Vec<_>>>()
    })?;
    gate.child.wait()?;

    let mut score = Score::default();
    let taken = back_end.taken.lock().expect("the back end does not panic");
    for (camera, (lanes, start)) in lanes.iter().zip(starts).enumerate() {
        let name = camera.to_string();
        let own = taken.iter().filter(|request| request.body["camera"] == name);
        score.add(
            lanes,
            &reader,
            start,
            &Vec::from_iter(own.map(|request| (request.came, &request.body))),
        )?;
    }
    table_head(&[
        "Visits",
        "Exactly one right `arrive`",
        "Other texts",
        "Right direction on `arrive`",
        "On `leave`",
        "Wrong direction",
        "Median delay, s",
        "90th percentile",
    ]);
    let Score { right, other, directions: [on_arrive, on_leave], reversed, delays } = score;
    let [typical, slow] = [median(delays.clone()), percentile(90, delays)];
    println!(
        "| {} | {right} | {other} | {on_arrive} | {on_leave} | {reversed} | {typical:.2} | {slow:.2} |",
        CAMERAS * VISITS_EACH
    );
    Ok(())
}

fn lanes(all: &[Car], camera: usize) -> Result<Lanes> {
    let from = |first| Vec::from_iter(all.iter().cycle().skip(first).take(VISITS_EACH).cloned());
    let film =
        |cars: &[Car]| anyhow::Ok(cars::film(cars, &WIDTHS, &[Encoding::H264(24)])?.remove(0));
    // An odd step, so that a car which comes to one camera goes from the next.
    let cars = from(41 * camera);
    let own = film(&cars)?;
    let other = film(&from(41 * ((camera + 2) % CAMERAS)))?;
    let folder = cached((&own, &other), |folder| {
        let mut join = ffmpeg();
        join.arg("-i").arg(&own).arg("-i").arg(&other).args(["-filter_complex", "hstack"]);
        join.args(
            "-c:v libx264 -preset ultrafast -crf 20 -bf 0 -flvflags no_duration_filesize"
                .split(' '),
        );
        succeed(join.arg(folder.join("both.flv")))
    })?;
    Ok(Lanes { cars, own, both: folder.join("both.flv") })
}

#[derive(Default)]
struct Score {
    right: usize,
    /// Misreadings, and cars of the other lane.
    other: usize,
    directions: [usize; 2],
    reversed: usize,
    /// From the first frame that the reader reads by itself to the back end.
    delays: Vec<f64>,
}

impl Score {
    fn add(
        &mut self,
        lanes: &Lanes,
        reader: &Reader,
        start: Instant,
        events: &[(Instant, &Value)],
    ) -> Result<()> {
        let mut legible = vec![None; lanes.cars.len()];
        cars::play(&lanes.own, reader, |time, _, readings| {
            let number = cars::number_at(time);
            if readings.plates.iter().any(|plate| plate.text == lanes.cars[number].label.text) {
                legible[number].get_or_insert(start + Duration::from_secs_f64(time));
            }
        })?;
        let arrivals =
            Vec::from_iter(events.iter().filter(|(_, event)| event["event"] == "arrive"));
        for (number, car) in lanes.cars.iter().enumerate() {
            let own = arrivals.iter().filter(|(_, event)| event["plate"]["text"] == car.label.text);
            let [(came, arrive)] = Vec::from_iter(own.copied())[..] else {
                eprintln!("{} did not arrive exactly once", car.label.text);
                continue;
            };
            self.right += 1;
            self.delays.extend(
                legible[number].map(|time| came.saturating_duration_since(time).as_secs_f64()),
            );
            let leave = events
                .iter()
                .rfind(|(_, event)| event["id"] == arrive["id"])
                .map_or(arrive, |last| &last.1);
            for (count, event) in self.directions.iter_mut().zip([arrive, leave]) {
                *count += usize::from(event["direction"] == DIRECTIONS[number % 2]);
                self.reversed += usize::from(event["direction"] == DIRECTIONS[1 - number % 2]);
            }
        }
        for (_, event) in arrivals {
            let mut known =
                lanes.cars.iter().flat_map(|car| car.neighbours.iter().chain([&car.label.text]));
            if known.all(|text| event["plate"]["text"] != *text) {
                eprintln!("{} is no car of the lane", event["plate"]);
                self.other += 1;
            }
        }
        Ok(())
    }
}
