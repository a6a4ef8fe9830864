//! Damaged tables and models are used or refused, and nothing panics.

use std::io::sink;
use std::ops::ControlFlow;

use bp_core::Config;
use bp_table::{
    Clusters, Columns, Dataset, Error, ForecastModel, Method, ModelFile, Plan, Series, SeriesModel,
    Sheet, TableModel, Targets,
};

use crate::files::{ROWS, fixture};
use crate::{quick, shapes, sheet};

#[test]
fn tables() {
    let columns = Columns { targets: Targets::Last(2), fill_missing: true, ..Columns::default() };
    let config = Config { hidden: vec![2], epochs: 1, ..Config::default() };
    let plan = Plan { method: Method::Backprop(vec![config]), ..quick(1) };
    let dated = "day;share;price;kind\n31.01.2024;5 %;(1.200,5 €);甲\n01.02.2024;NA;7 €;乙\n2 Feb 2024;1 %;9 €;甲\n";
    mutants::check(&[&shapes(12, 1), dated], 1000, |bytes| {
        let open = || Sheet::from_reader("t.csv", bytes).map_err(Error::from);
        if let Ok(series) = open().and_then(|sheet| Series::read(sheet, None)) {
            series.write_forecast(&[1.0], sink()).unwrap();
        }
        let Ok(data) = open().and_then(|sheet| Dataset::read(sheet, &columns)) else {
            return false;
        };
        // What was learnt from can be answered. A row that was skipped may have faults of its own.
        let scores = plan.train(&data).unwrap().model.evaluate(open().unwrap());
        assert!(scores.is_ok() || !data.remarks().skipped.is_empty(), "{:?}", scores.err());
        true
    });
}

fn check<M: ModelFile>(fixtures: &[&str], exercise: impl Fn(M)) {
    let files = Vec::from_iter(fixtures.iter().map(|name| std::fs::read(fixture(name)).unwrap()));
    mutants::check_models(&files, 2000, |bytes| M::from_bytes(bytes).map(&exercise).is_ok());
}

#[test]
fn table_models() {
    check(
        &[
            "table-v1",
            "table-v2",
            "table-average-v2",
            "table-perceptron-v2",
            "table-rbf-v2",
            "table-cascade-v1",
        ],
        |model: TableModel| {
            let _ = (model.evaluate(sheet(ROWS)), model.to_onnx(), model.outline());
            let _ = model.write_predictions(sheet(ROWS), &[], model.has_probabilities(), sink());
        },
    );
}

#[test]
fn checkpoints() {
    // In version 2 the training state has a checksum of its own, which would stop the mutants.
    check(&["table-v1"], |model: TableModel| {
        if let Ok(data) = Dataset::read_as(sheet(ROWS), model.schema()) {
            let _ = model.resume(&data, None, None, &mut |_| ControlFlow::Break(()));
        }
    });
}

#[test]
fn clusters() {
    check(&["clusters-som-v1", "clusters-art-v2"], |mut clusters: Clusters| {
        let _ = clusters.write_predictions(sheet(ROWS), &[], sink());
        if let Ok(data) = Dataset::read_as(sheet(ROWS), clusters.schema()) {
            let _ = (clusters.map(&data), clusters.learn(&data));
        }
    });
}

#[test]
fn series_models() {
    check(&["series-v1"], |model: SeriesModel| drop(model.forecaster.forecast(&[1.0, 2.0], 3)));
}

#[test]
fn forecast_models() {
    let model = ForecastModel::load(fixture("forecast-v1")).unwrap();
    let inputs = [model.effects()[0].0.clone()];
    let series = Series::read_with_inputs(sheet(ROWS), Some(model.column()), &inputs).unwrap();
    check(&["forecast-v1"], |model: ForecastModel| drop(model.forecast(&series, 3, Some(0.8))));
}
