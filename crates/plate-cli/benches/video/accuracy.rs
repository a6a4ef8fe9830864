//! The records of 200 approaching cars: waiting, eager, and by votes alone.

use anyhow::Result;
use plate_pipeline::{Reader, Tracker, Vehicle};

use crate::cars::{self, Car, Encoding};
use crate::common::{Data, median, table_head};

pub const H264: [Encoding; 2] = [Encoding::H264(24), Encoding::H264(30)];

pub fn run(data: &Data, widths: [f32; 2], encodings: &[Encoding]) -> Result<()> {
    let reader = Reader::default().with_sideways_search(false);
    let cars = cars::of_dev(data, &reader)?;
    let clean = cars.iter().filter(|car| car.clean.as_ref() == Some(&car.label.text)).count();
    let [first, last] = widths;
    println!(
        "\n{} cars whose plates grow from {first} to {last} px; {clean} are read in their photos.",
        cars.len()
    );
    table_head(&[
        "Video",
        "Tracker",
        "Exactly one right record",
        "Wrong",
        "Repeated",
        "Median seconds to the record",
    ]);

    for (video, encoding) in cars::film(&cars, &[widths], encodings)?.iter().zip(encodings) {
        let fusing = Tracker::default().with_fusion(&reader);
        let mut runs = [
            ("Waiting", true, fusing.clone(), Vec::new()),
            ("Eager", true, fusing.with_eagerness(true), Vec::new()),
            ("Votes alone", false, Tracker::default(), Vec::new()),
        ];
        let seconds = cars::play(video, &reader, |time, frame, readings| {
            for (_, has_pixels, tracker, given) in &mut runs {
                let vehicles = match has_pixels {
                    true => tracker.update_with_pixels(time, frame, readings, &()),
                    false => tracker.update(time, readings, &()),
                };
                given.extend(vehicles.into_iter().map(|vehicle| (time, vehicle)));
            }
        })?;
        let kilobits = std::fs::metadata(video)?.len() as f64 * 8e-3 / seconds;
        for (title, _, tracker, mut given) in runs {
            given.extend(tracker.finish().into_iter().map(|vehicle| (seconds, vehicle)));
            println!("| {encoding}, {kilobits:.0} kbit/s | {title} | {} |", score(&cars, &given));
        }
    }
    Ok(())
}

/// Each vehicle comes with the time at which it was given.
fn score(cars: &[Car], given: &[(f64, Vehicle)]) -> String {
    let mut texts = vec![Vec::new(); cars.len()];
    let mut delays = vec![];
    for (time, vehicle) in given.iter().filter(|(_, vehicle)| vehicle.plate.reason.is_none()) {
        let number = cars::number_at(vehicle.best_time);
        if !cars[number].neighbours.contains(&vehicle.plate.text) {
            texts[number].push(&vehicle.plate.text);
            delays.push(time - vehicle.first_time);
        }
    }
    for (number, (car, texts)) in cars.iter().zip(&texts).enumerate() {
        if *texts != [&car.label.text] {
            let own =
                given.iter().filter(|(_, vehicle)| cars::number_at(vehicle.best_time) == number);
            let own = own.map(|(_, vehicle)| {
                format!("{} {:.2}", vehicle.plate.text, vehicle.plate.confidence)
            });
            eprintln!("{} gave {:?}", car.label.text, Vec::from_iter(own));
        }
    }
    let count = |is_so: fn(&String, &[&String]) -> bool| {
        cars.iter().zip(&texts).filter(|(car, texts)| is_so(&car.label.text, texts)).count()
    };
    let right = count(|label, texts| texts == [label]);
    let wrong = count(|label, texts| texts.iter().any(|&text| text != label));
    let repeated = count(|label, texts| texts.iter().filter(|&&text| text == label).count() > 1);
    let share = 100.0 * right as f64 / cars.len() as f64;
    format!("{right} ({share:.1}%) | {wrong} | {repeated} | {:.1}", median(delays))
}
