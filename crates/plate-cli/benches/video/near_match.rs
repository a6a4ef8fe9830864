//! Waiting cars against a list of 10,000: residents with mud on a character, and strangers who are one character off.

use anyhow::Result;
use fastrand::Rng;
use image::{Rgb, RgbImage};
use plate_pipeline::layout::{Layouts, SERIAL};
use plate_pipeline::{Frame, Picture, Plate, Quad, Reader, Tracker};
use plate_watch::List;
use plate_watch::jiff::Timestamp;

use crate::cars::{self, Car};
use crate::common::{Data, table_head};

const ROWS: usize = 10_000;
const MUD: Rgb<u8> = Rgb([110, 85, 55]);
/// The parts of a character's cell that are covered.
const HALVES: [Quad; 4] = [
    Quad::rectangle([0.0, 0.0], [1.0, 0.5]),
    Quad::rectangle([0.0, 0.5], [1.0, 1.0]),
    Quad::rectangle([0.0, 0.0], [0.5, 1.0]),
    Quad::rectangle([0.5, 0.0], [1.0, 1.0]),
];
/// Each stranger is tried against this many lists.
const LISTS: usize = 10;

pub fn run(data: &Data) -> Result<()> {
    let reader = Reader::default().with_sideways_search(false);
    let cars = cars::of_dev(data, &reader)?;
    let mut rng = Rng::with_seed(1);
    let residents = list(cars.iter().map(|car| car.label.text.clone()), &[], &mut rng)?;
    let mut rows = [
        ("One character half covered", [0; 4]),
        ("One wholly covered", [0; 4]),
        ("Strangers", [0; 4]),
    ];
    let mut count = |row: usize, list: &List, plate: &Option<Plate>, own: &str| {
        let now = Timestamp::now();
        let found = plate
            .as_ref()
            .and_then(|plate| list.exact_match(plate, now).or(list.near_match(plate, now)));
        rows[row].1[0] += 1;
        if found.as_ref().map_or(row == 0, |found| found.text != own) {
            let characters = plate.iter().flat_map(|plate| &plate.characters);
            let doubts = Vec::from_iter(characters.filter(|character| character.confidence < 0.97));
            eprintln!(
                "{own} gave {:?} {doubts:?} and matched {found:?}",
                plate.as_ref().map(|plate| (&plate.text, plate.reason))
            );
        }
        if let Some(found) = found {
            rows[row].1[if found.text != own {
                3
            } else if found.exact {
                1
            } else {
                2
            }] += 1;
        }
    };
    let mut strangers = Vec::new();
    for car in &cars {
        let photo = Picture::open(&car.label.file)?.frame().to_rgb();
        let text = &car.label.text;
        for (row, part) in HALVES.map(|half| (0, half)).into_iter().chain([(1, Quad::UNIT)]) {
            let muddy = smear(car, &photo, rng.usize(..text.chars().count()), &part);
            count(row, &residents, &wait(car, &muddy, &reader)?, text);
        }
        strangers.push(wait(car, &photo, &reader)?);
    }
    for _ in 0..LISTS {
        let neighbours =
            Vec::from_iter(cars.iter().map(|car| neighbour(&car.label.text, &mut rng)));
        let list = list(neighbours.into_iter(), &cars, &mut rng)?;
        cars.iter()
            .zip(&strangers)
            .for_each(|(car, plate)| count(2, &list, plate, &car.label.text));
    }
    table_head(&[
        "Cars",
        "Tried",
        "Matched exactly",
        "Named by `--near-match`",
        "Taken for another",
    ]);
    for (title, [tried, exact, near, wrong]) in rows {
        println!("| {title} | {tried} | {exact} | {near} | {wrong} |");
    }
    Ok(())
}

/// These plates, and made-up ones of the commonest office among them, but no stranger's.
fn list(plates: impl Iterator<Item = String>, strangers: &[Car], rng: &mut Rng) -> Result<List> {
    let serial = SERIAL.as_bytes();
    let made_up =
        || format!("皖A{}{:04}", char::from(serial[rng.usize(..serial.len())]), rng.u32(..10_000));
    let rows = Vec::from_iter(
        plates
            .chain(std::iter::repeat_with(made_up))
            .filter(|text| strangers.iter().all(|car| car.label.text != *text))
            .take(ROWS),
    );
    Ok(List::from_bytes("list", format!("plate\n{}", rows.join("\n")).as_bytes())?)
}

/// A valid plate that differs in one place.
fn neighbour(text: &str, rng: &mut Rng) -> String {
    let layout = Layouts::builtin().find(text).expect("the labels are valid");
    loop {
        let mut characters = Vec::from_iter(text.chars());
        let place = rng.usize(..characters.len());
        let allowed = Vec::from_iter(layout.places[place].allowed.chars());
        characters[place] = allowed[rng.usize(..allowed.len())];
        let other = String::from_iter(characters);
        if other != text {
            return other;
        }
    }
}

fn smear(car: &Car, photo: &RgbImage, place: usize, part: &Quad) -> RgbImage {
    let layout = Layouts::builtin().find(&car.label.text).expect("the labels are valid");
    let mud = car.corners.part(&layout.grid.unit_cell(place)).part(part);
    let mut muddy = photo.clone();
    for [x, y] in mud.pixels([photo.width() as usize, photo.height() as usize]) {
        muddy[(x as u32, y as u32)] = MUD;
    }
    muddy
}

/// The plate of the first event of a car that stands as in this photo.
fn wait(car: &Car, photo: &RgbImage, reader: &Reader) -> Result<Option<Plate>> {
    let frame = Frame::try_from(photo)?;
    let readings = reader.read(&frame);
    let mut tracker = Tracker::default().with_fusion(reader).with_eagerness(true);
    let mut vehicles = (0..30).flat_map(|number| match f64::from(number) / 10.0 {
        // As on a camera, a still scene is read ten times.
        time if number < 10 => tracker.update_with_pixels(time, &frame, &readings, &()),
        time => tracker.repeat(time),
    });
    Ok(vehicles
        .find(|vehicle| vehicle.plate.corners.contains(car.corners.centre()))
        .map(|vehicle| vehicle.plate))
}
