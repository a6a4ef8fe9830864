//! Fits the tracker's confidence to how often it is right, on videos of the training photos.

use std::collections::HashMap;

use anyhow::Result;
use bp_core::ndarray::{Array2, arr2};
use bp_core::{Config, Rule, Samples};
use plate_pipeline::{Calibration, Reader, Tracker};

use crate::cars::{self, Car, Encoding};
use crate::common::{Data, table_head};

const FILE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../plate-pipeline/src/track/calibration.in");
/// The most cars from one province, lest a guess at the commonest pass for a reading.
const CARS_A_PROVINCE: usize = 20;
/// The plates' first and last widths: far, approaching, standing and leaving.
const WIDTHS: [[f32; 2]; 6] =
    [[36.0, 50.0], [40.0, 130.0], [45.0, 70.0], [55.0, 55.0], [80.0, 45.0], [40.0, 60.0]];
const ENCODINGS: [Encoding; 2] = [Encoding::H264(27), Encoding::H264(34)];

pub fn run(data: &Data) -> Result<()> {
    let reader = Reader::default().with_sideways_search(false);
    let mut labels = data.labels("../train/patches")?;
    fastrand::Rng::with_seed(1).shuffle(&mut labels);
    let mut counts = HashMap::new();
    let mut cars: Vec<Car> = Vec::new();
    for label in labels {
        let count = counts.entry(label.text.chars().next()).or_insert(0);
        if *count < CARS_A_PROVINCE && cars.iter().all(|car| car.label.text != label.text) {
            // A label that the photo itself surely contradicts is most likely wrong.
            let is_sound =
                |car: &Car| car.clean.as_ref().is_none_or(|text| *text == car.label.text);
            let car = Car::new(label, &reader, 100.0)?.filter(is_sound);
            *count += usize::from(car.is_some());
            cars.extend(car);
        }
    }

    // An eager tracker answers in mid-passage, so samples are taken all along each track.
    let mut features = Vec::new();
    let mut outcomes = Vec::new();
    for video in cars::film(&cars, &WIDTHS, &ENCODINGS)? {
        let mut tracker = Tracker::default().with_fusion(&reader).with_patience(0.3);
        let mut count = 0;
        cars::play(&video, &reader, |time, frame, readings| {
            tracker.update_with_pixels(time, frame, readings, &());
            count += 1;
            for vehicle in if count % 3 == 0 { tracker.vehicles() } else { Vec::new() } {
                if vehicle.last_time == time && vehicle.evidence.probability > 0.3 {
                    let car = &cars[cars::number_at(time)];
                    features.push(vehicle.evidence.features());
                    outcomes.push(usize::from(vehicle.plate.text == car.label.text));
                }
            }
        })?;
    }

    let config =
        Config { hidden: Vec::new(), rule: Rule::ScaledConjugateGradient, ..Config::default() };
    let model = config.fit(Samples::classes(arr2(&features).view(), &outcomes, 2))?;
    // The model is linear in the log-odds, so its answers at the unit vectors and at 0 give its weights.
    let probes = Array2::from_shape_fn((4, 3), |(row, column)| f32::from(row == column));
    let odds = model.probabilities(probes.view())?.column(1).mapv(Calibration::log_odds);
    let weights = [odds[0] - odds[3], odds[1] - odds[3], odds[2] - odds[3], odds[3]];
    std::fs::write(FILE, format!("{weights:.3?}\n"))?;
    println!(
        "\nWrote {weights:.3?}, from {} moments of {} cars. Build again to use it.",
        outcomes.len(),
        cars.len()
    );

    table_head(&["Confidence", "Moments", "Right"]);
    let confidences = model.probabilities(arr2(&features).view())?;
    for range in [0.5..0.85, 0.85..0.95, 0.95..0.985, 0.985..1.0] {
        let within =
            confidences.column(1).into_iter().zip(&outcomes).filter(|(it, _)| range.contains(*it));
        let (count, right) =
            within.fold((0, 0), |(count, right), (_, outcome)| (count + 1, right + outcome));
        println!(
            "| {} to {} | {count} | {:.1}% |",
            range.start,
            range.end,
            100.0 * right as f64 / f64::from(count)
        );
    }
    Ok(())
}
