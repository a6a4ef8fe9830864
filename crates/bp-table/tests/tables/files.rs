//! Files of format version 1, which every release must open. `bp` made them from `rows.csv`.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use bp_table::{Answer, Clusters, Dataset, ModelFile, Series, SeriesModel, TableModel};

use crate::sheet;

pub const ROWS: &str = include_str!("../fixtures/rows.csv");

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/{name}-v1.model"))
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.002), "{found:?}");
}

#[track_caller]
fn assert_answers(model: &TableModel, sizes: &[f64]) {
    let (mut numbers, mut labels) = (Vec::new(), Vec::new());
    let take = |answers: &[Answer]| {
        for answer in answers {
            match *answer {
                Answer::Number(number) => numbers.push(number),
                Answer::Class { label, .. } => labels.push(label.to_owned()),
            }
        }
    };
    model.predict(sheet(ROWS), take).unwrap();
    assert_eq!(labels, [["small"; 4], ["大"; 4]].concat());
    assert_near(&numbers, sizes);
}

#[test]
fn table_models_give_their_answers() {
    let cases: [(&str, &[f64]); 4] = [
        ("table", &[1.488, 2.573, 3.515, 4.599, 6.470, 7.429, 8.468, 9.997]),
        ("table-perceptron", &[]),
        ("table-rbf", &[1.287, 2.596, 3.551, 5.076, 6.679, 6.743, 8.540, 9.527]),
        ("table-cascade", &[1.472, 2.516, 3.522, 5.624, 6.507, 7.488, 8.499, 9.495]),
    ];
    for (name, sizes) in cases {
        assert_answers(&TableModel::load(fixture(name)).unwrap(), sizes);
    }
}

#[test]
fn a_table_model_resumes_after_its_40_epochs() {
    let model = TableModel::load(fixture("table")).unwrap();
    let data = Dataset::read_as(sheet(ROWS), model.schema()).unwrap();
    let trained = model.resume(&data, None, Some(5), &mut |_| ControlFlow::Continue(())).unwrap();
    assert_eq!(trained.runs[0].history.len(), 45);
    assert_answers(&trained.model, &[1.449, 2.544, 3.484, 4.552, 6.429, 7.382, 8.421, 9.971]);
}

#[test]
fn clusterings_give_their_clusters() {
    for (name, expected) in [("clusters-som", "21214343"), ("clusters-art", "12123434")] {
        let (clusters, mut out) = (Clusters::load(fixture(name)).unwrap(), Vec::new());
        clusters.write_predictions(sheet(ROWS), &[], &mut out).unwrap();
        let lines = str::from_utf8(&out).unwrap().lines().skip(1);
        assert_eq!(String::from_iter(lines.map(|line| &line[..1])), expected);
    }
}

#[test]
fn a_series_model_gives_its_forecast() {
    let model = SeriesModel::load(fixture("series")).unwrap();
    let series = Series::read(sheet(ROWS), Some(&model.column)).unwrap();
    assert_near(&model.forecaster.forecast(series.values(), 2).unwrap(), &[10.624, 11.728]);
}
