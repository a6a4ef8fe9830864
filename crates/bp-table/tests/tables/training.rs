use std::ops::ControlFlow;

use bp_core::{Config, Rule};
use bp_table::classic_nets::{
    ArtSettings, CascadeSettings, PerceptronSettings, RbfSettings, SomSettings,
};
use bp_table::{
    ClusterMethod, Clusters, Columns, Comparison, Dataset, Method, ModelFile, Plan, Score,
    TableModel, Targets,
};

use crate::{predictions, quick, read, shapes, sheet, table};

fn both_targets() -> Columns {
    Columns { targets: Targets::Last(2), ..Columns::default() }
}

#[test]
fn the_default_plan_learns_four_rows_by_heart() {
    let xor = "a,b,out\n0,0,0\n0,1,1\n1,0,1\n1,1,0";
    let data = read(xor, &Columns::default()).unwrap();
    let model = Plan::for_data(&data).train(&data).unwrap().model;
    assert_eq!(model.evaluate(sheet(xor)).unwrap().accuracy(), Some(1.0));
}

#[test]
fn the_default_plan_follows_a_wave() {
    let wave =
        |rows, seed| table("x,y", rows, seed, |_, [x, ..]| format!("{x},{}", (40.0 * x).sin()));
    let data = read(&wave(150, 1), &Columns::default()).unwrap();
    let model = Plan::for_data(&data).train(&data).unwrap().model;
    let mse = model.evaluate(sheet(&wave(500, 2))).unwrap().mse().unwrap();
    assert!(mse < 0.02, "{mse}");
}

#[test]
fn every_net_learns_a_number_and_a_class_and_survives_its_file() {
    let data = read(&shapes(500, 1), &both_targets()).unwrap();
    let test = shapes(300, 2);
    let methods = [
        quick(150).method,
        Method::Rbf(RbfSettings::default()),
        Method::Cascade(CascadeSettings { max_hidden: 6, ..Default::default() }),
    ];
    for method in methods {
        let trained = Plan { method, refit: true, ..quick(1) }.train(&data).unwrap();
        assert_eq!((trained.validation.unwrap().rows, trained.refitted), (50, true));
        let model = TableModel::from_bytes(&trained.model.to_bytes().unwrap()).unwrap();
        assert_eq!(predictions(&model, &test), predictions(&trained.model, &test));
        let evaluation = model.evaluate(sheet(&test)).unwrap();
        let Score::Numbers(area) = evaluation.scores[0] else { panic!("area is a number") };
        assert!(
            area.r2().unwrap() > 0.95 && evaluation.accuracy().unwrap() > 0.9,
            "{evaluation:?}"
        );
    }
}

#[test]
fn a_perceptron_learns_classes_only() {
    let text = table("x,y,side", 200, 1, |_, [x, y, _]| format!("{x},{y},{}", x > y));
    let plan = Plan { method: Method::Perceptron(PerceptronSettings::default()), ..quick(1) };
    let model = plan.train(&read(&text, &Columns::default()).unwrap()).unwrap().model;
    assert!(model.evaluate(sheet(&text)).unwrap().accuracy().unwrap() > 0.97);
    assert!(model.to_onnx().is_err() && !model.has_probabilities());
    assert!(plan.train(&read(&shapes(20, 1), &both_targets()).unwrap()).is_err());
}

#[test]
fn scores_match_a_count_by_hand() {
    let data = read("x,size,class\n0,10.5,a\n1,20.5,b", &both_targets()).unwrap();
    let config = Config { hidden: vec![], rule: Rule::LevenbergMarquardt, ..Config::default() };
    let model = Plan { method: Method::Backprop(vec![config]), validation: 0.0, ..quick(1) }
        .train(&data)
        .unwrap()
        .model;
    let evaluation =
        model.evaluate(sheet("x,size,class\n0,11.5,a\n1,17.5,a\n1,20.5,b\n1,20.5,new")).unwrap();
    assert_eq!(evaluation.accuracy(), Some(0.5));
    assert!((evaluation.mse().unwrap() - 2.5).abs() < 0.1);
    let Score::Classes(table) = &evaluation.scores[1] else { panic!("class is a class") };
    assert_eq!(table.counts(), bp_core::ndarray::array![[1, 1, 0], [0, 1, 0], [0, 1, 0]]);
}

#[test]
fn weights_decide_between_rows_that_disagree() {
    let columns = Columns { weight: Some("w".into()), ..Columns::default() };
    let data = read("x,class,w\n0,a,1\n0,a,1\n0,b,9\n1,a,1", &columns).unwrap();
    let model = Plan { validation: 0.0, ..quick(100) }.train(&data).unwrap().model;
    assert!(predictions(&model, "x\n0").contains("\nb,"));
}

#[test]
fn resuming_equals_one_longer_run() {
    let text = shapes(200, 1);
    let data = read(&text, &both_targets()).unwrap();
    let first =
        TableModel::from_bytes(&quick(4).train(&data).unwrap().model.to_bytes().unwrap()).unwrap();
    let resume = |text: &str| {
        let data = Dataset::read_as(sheet(text), first.schema()).unwrap();
        first.resume(&data, None, Some(6), &mut |_| ControlFlow::Continue(())).unwrap()
    };
    assert_eq!(resume(&text).model, quick(10).train(&data).unwrap().model);
    assert_eq!(resume(&shapes(100, 2)).runs[0].history.len(), 6);
}

#[test]
fn a_run_that_was_broken_off_resumes_to_its_end() {
    let data = read(&shapes(100, 1), &Columns::default()).unwrap();
    let broken = quick(10).train_with(&data, None, &mut |_| ControlFlow::Break(())).unwrap().model;
    let resumed = broken.resume(&data, None, None, &mut |_| ControlFlow::Continue(())).unwrap();
    assert_eq!(resumed.model, quick(10).train(&data).unwrap().model);
}

#[test]
fn every_variant_lowers_the_loss_from_the_same_weights() {
    let data = read(&shapes(100, 1), &Columns::default()).unwrap();
    let comparison = Comparison {
        hidden: Some(vec![5]),
        epochs: 30,
        time: std::time::Duration::MAX,
        ..Default::default()
    };
    let entries = comparison.run(&data, None, |_| Ok(())).unwrap();
    assert_eq!(entries.len(), 11);
    for entry in entries {
        let outcome = entry.outcome.unwrap();
        let history = outcome.run.unwrap().history;
        assert!(history.last().unwrap().loss < history[0].loss, "{}", entry.name);
        assert_eq!((outcome.training.rows, outcome.test.rows), (80, 20));
    }
}

#[test]
fn clusters_part_two_blobs() {
    let text = table("x,y,<kind>", 60, 1, |row, [x, y, _]| {
        format!(
            "{},{},{}",
            x + 20.0 * (row % 2) as f64,
            y + 20.0 * (row % 2) as f64,
            ["a&b", "<c>"][row % 2]
        )
    });
    let data = read(&text, &Columns::default()).unwrap();
    let som = ClusterMethod::Som(SomSettings { grid: Some([1, 2]), ..Default::default() });
    for method in [som, ClusterMethod::Art(ArtSettings::default())] {
        let clusters = Clusters::fit(&data, &method).unwrap();
        let mut out = Vec::new();
        clusters.write_predictions(sheet(&text), &[], &mut out).unwrap();
        let lines = Vec::from_iter(str::from_utf8(&out).unwrap().lines().skip(1));
        assert!(lines[0] != lines[1] && lines.chunks(2).all(|pair| pair == &lines[..2]));
    }
    let map = Clusters::fit(&data, &som).unwrap().map(&data).unwrap();
    assert!(
        map.contains("cluster 2: 30 rows")
            && map.contains(">&lt;c&gt;<")
            && map.contains(">a&amp;b<")
    );
}

#[test]
fn each_choice_switches_off_only_the_defaults_that_it_must() {
    use bp_table::{Hidden, Method, Plan, Request};

    let data = read(&shapes(200, 1), &Columns::default()).unwrap();
    let outline = |request: Request| {
        let plan = request.plan(&data, |_| Ok::<_, bp_table::Error>(())).unwrap();
        let Method::Backprop(configs) = plan.method else { panic!("{:?}", plan.method) };
        (configs.len(), plan.validation, plan.refit)
    };
    let default = Request::default;
    let plan = default().plan(&data, |_| Ok::<_, bp_table::Error>(())).unwrap();
    assert_eq!(plan, Plan::for_data(&data));
    assert!(matches!(plan.method, Method::Ensemble(_)));
    assert!(outline(Request { no_refit: true, ..default() }).0 > 1);
    assert_eq!(outline(Request { validation: Some(0.0), ..default() }), (1, 0.0, true));
    let noisy = |config: &mut Config| {
        config.noise = 0.5;
        Ok::<_, bp_table::Error>(())
    };
    assert!(matches!(default().plan(&data, noisy).unwrap().method, Method::Backprop(_)));
    assert_eq!(outline(Request { hidden: Some(Hidden::Classes), ..default() }), (1, 0.2, true));
    assert_eq!(outline(Request { epochs: Some(9), ..default() }), (1, 0.2, false));
    assert_eq!(outline(Request { search: vec![2, 4], ..default() }), (2, 0.2, true));
    assert_eq!(outline(Request { textbook: true, ..default() }), (1, 0.0, true));
    assert_eq!(outline(Request { textbook: true, patience: Some(6), ..default() }), (1, 0.2, true));
}
