//! Files of each format version, which every release must open. `bp` made them from `rows.csv`.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use bp_table::{
    Answer, Clusters, Dataset, ForecastModel, ModelFile, Series, SeriesModel, TableModel, Unit,
};

use crate::{predictions, quick, read, sheet};

pub const ROWS: &str = include_str!("../fixtures/rows.csv");

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/{name}.model"))
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.002), "{found:?}");
}

#[track_caller]
fn assert_answers(model: &TableModel, sizes: &[f64]) {
    let mut numbers = Vec::new();
    let mut labels = Vec::new();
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
        for version in 1..=TableModel::VERSION {
            assert_answers(
                &TableModel::load(fixture(&format!("{name}-v{version}"))).unwrap(),
                sizes,
            );
        }
    }
}

#[test]
fn a_table_model_resumes_after_its_40_epochs() {
    for name in ["table-v1", "table-v2"] {
        let model = TableModel::load(fixture(name)).unwrap();
        let data = Dataset::read_as(sheet(ROWS), model.schema()).unwrap();
        let trained =
            model.resume(&data, None, Some(5), &mut |_| ControlFlow::Continue(())).unwrap();
        assert_eq!(trained.runs[0].history.len(), 45);
        assert_answers(&trained.model, &[1.449, 2.544, 3.484, 4.552, 6.429, 7.382, 8.421, 9.971]);
    }
}

#[test]
fn clusterings_give_their_clusters() {
    for (name, expected) in [
        ("clusters-som-v1", "21214343"),
        ("clusters-som-v2", "21214343"),
        ("clusters-art-v1", "12123434"),
        ("clusters-art-v2", "12123434"),
    ] {
        let clusters = Clusters::load(fixture(name)).unwrap();
        let mut out = Vec::new();
        clusters.write_predictions(sheet(ROWS), &[], &mut out).unwrap();
        let lines = str::from_utf8(&out).unwrap().lines().skip(1);
        assert_eq!(String::from_iter(lines.map(|line| &line[..1])), expected);
    }
}

#[test]
fn a_series_model_gives_its_forecast() {
    let model = SeriesModel::load(fixture("series-v1")).unwrap();
    let series = Series::read(sheet(ROWS), Some(&model.column)).unwrap();
    assert_near(&model.forecaster.forecast(series.values(), 2).unwrap(), &[10.624, 11.728]);
    assert_near(
        &ForecastModel::from(model).forecast(&series, 2, None).unwrap().values,
        &[10.624, 11.728],
    );
}

#[test]
fn a_forecast_model_gives_its_forecast() {
    let model = ForecastModel::load(fixture("forecast-v1")).unwrap();
    let inputs = [model.effects()[0].0.clone()];
    let series = Series::read_with_inputs(sheet(ROWS), Some(model.column()), &inputs).unwrap();
    assert_near(&model.forecast(&series, 2, None).unwrap().values, &[10.823, 11.868]);
}

#[test]
fn an_average_gives_its_answers() {
    assert_answers(
        &TableModel::load(fixture("table-average-v2")).unwrap(),
        &[1.094, 2.117, 4.628, 4.332, 7.008, 7.434, 8.0, 9.485],
    );
}

/// Fails if a stored type changes without a new version.
#[test]
fn the_newest_files_are_written_again_byte_for_byte() {
    fn check<M: ModelFile>(name: &str) {
        let bytes = std::fs::read(fixture(&format!("{name}-v{}", M::VERSION))).unwrap();
        assert_eq!(M::from_bytes(&bytes).unwrap().to_bytes().unwrap(), bytes, "{name}");
    }
    for name in
        ["table", "table-perceptron", "table-rbf", "table-cascade", "table-units", "table-average"]
    {
        check::<TableModel>(name);
    }
    check::<Clusters>("clusters-som");
    check::<Clusters>("clusters-art");
    check::<SeriesModel>("series");
    check::<ForecastModel>("forecast");
}

fn units(model: &TableModel) -> Vec<Unit> {
    let schema = model.schema();
    schema.inputs.iter().chain(&schema.targets).map(|field| field.unit()).collect()
}

#[test]
fn a_model_keeps_the_unit_of_each_column() {
    let expected = [Unit::Sign('%'), Unit::Plain, Unit::Sign('€')];
    let data = read(include_str!("../fixtures/units.csv"), &Default::default()).unwrap();
    let bytes = quick(1).train(&data).unwrap().model.to_bytes().unwrap();
    assert_eq!(units(&TableModel::from_bytes(&bytes).unwrap()), expected);
    assert_eq!(units(&TableModel::load(fixture("table-units-v2")).unwrap()), expected);

    let old = units(&TableModel::load(fixture("table-v1")).unwrap());
    assert!(!old.is_empty() && old.iter().all(|&unit| unit == Unit::Unknown));
}

#[test]
fn a_model_predicts_even_if_its_training_state_is_from_a_later_release() {
    let mut bytes = std::fs::read(fixture("table-v2")).unwrap();
    let expected = predictions(&TableModel::from_bytes(&bytes).unwrap(), ROWS);
    let magic = bp_core::file::MAGIC;
    let state = bytes.windows(magic.len()).rposition(|window| window == magic).unwrap();
    bytes[state + magic.len()] = 99;
    let model = TableModel::from_bytes(&mutants::with_checksum(&bytes)).unwrap();
    assert_eq!(predictions(&model, ROWS), expected);

    let data = Dataset::read_as(sheet(ROWS), model.schema()).unwrap();
    let error = model.resume(&data, None, None, &mut |_| ControlFlow::Break(())).unwrap_err();
    assert!(matches!(error, bp_table::Error::TrainingState(_)), "{error}");
}
