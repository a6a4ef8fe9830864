//! Floors on the public tables in `../shared`. With `--nocapture` these print the documented figures.

use std::io::Write;
use std::path::Path;

use classic_nets::*;
use ndarray::{Array2, Axis, s};

use crate::{accuracy, one_hot};

/// The numbers of a table, or `None` if the shared folder is absent.
fn table(name: &str) -> Option<Array2<f32>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/tables").join(name);
    let Ok(text) = std::fs::read_to_string(path) else {
        let _ = writeln!(std::io::stderr(), "skipped: ../shared/data/tables/{name} is absent");
        return None;
    };
    let rows: Vec<_> = text.lines().skip(1).collect();
    let values: Vec<f32> =
        rows.iter().flat_map(|row| row.split(',')).map(|cell| cell.parse().unwrap()).collect();
    Some(Array2::from_shape_vec((rows.len(), values.len() / rows.len()), values).unwrap())
}

#[test]
fn landsat() {
    let Some((train, test)) = table("landsat/train.csv").zip(table("landsat/test.csv")) else {
        return;
    };
    let mean = train.mean_axis(Axis(0)).unwrap();
    let deviation = train.std_axis(Axis(0), 0.0);
    let [(inputs, targets), (unseen, truth)] = [train, test].map(|table| {
        let classes: Vec<_> =
            table.column(36).iter().map(|&class| (class as usize - 1).min(5)).collect();
        (((table - &mean) / &deviation).slice_move(s![.., ..36]), one_hot(&classes, 6))
    });
    let inputs = inputs.view();
    let targets = targets.view();
    let unseen = unseen.view();
    let results = [
        (
            "perceptron",
            0.80,
            Perceptron::fit(inputs, targets, &Default::default()).unwrap().predict(unseen),
        ),
        ("RBF", 0.88, Rbf::fit(inputs, targets, &Default::default()).unwrap().predict(unseen)),
        (
            "cascade",
            0.85,
            Cascade::fit(inputs, targets, &Default::default()).unwrap().predict(unseen),
        ),
    ];
    for (name, floor, outputs) in results {
        let accuracy = accuracy(&outputs.unwrap(), &truth);
        println!("landsat, {name}: {:.2}%", 100.0 * accuracy);
        assert!(accuracy >= floor);
    }
}

#[test]
fn sunspots() {
    let Some(years) = table("sunspots/sunspots.csv") else { return };
    let series: Vec<_> = years.column(1).iter().map(|&count| f64::from(count)).collect();
    let from_1921 = 221..256;
    let from_1956 = 256..280;
    let errors = |name: &str, expected: &[f64]| {
        let errors = [from_1921.clone(), from_1956.clone()].map(|years| {
            let count = years.len() as f64;
            years.map(|year| (expected[year] - series[year]).powi(2)).sum::<f64>() / count
        });
        println!(
            "sunspots, {name}: MSE {:.0} in 1921-1955, {:.0} in 1956-1979",
            errors[0], errors[1]
        );
        errors[0]
    };
    let fitted = |name, settings| {
        let model = Forecaster::fit(&series[..from_1921.start], &settings).unwrap();
        errors(&format!("{name} ({} lags)", model.lags()), &model.predict(&series).unwrap())
    };
    let last_value = errors("last value", &[&[0.0], &series[..]].concat());
    let linear =
        fitted("linear", ForecasterSettings { lags: Some(12), nets: 0, ..Default::default() });
    let elman = fitted("Elman", ForecasterSettings::default());
    assert!(elman < linear && linear < last_value);
}
