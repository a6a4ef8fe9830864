//! The default average, cross-validation, importance and the report.

use std::ops::ControlFlow;

use bp_core::ndarray::s;
use bp_table::{
    Basis, Columns, Dataset, Ensemble, Error, HeldOut, Language, Method, ModelFile, NetOutline,
    Plan, Report, Request, Score, TableModel, Targets, Trained, Values, Variant,
};

use crate::{predictions, quick, read, shapes, sheet, table};

/// The default plan with short runs.
pub fn quick_average(data: &Dataset, threads: usize) -> Plan {
    let plan = Plan::for_data(data);
    let Method::Ensemble(mut ensemble) = plan.method else { panic!("{:?}", plan.method) };
    ensemble.candidates.iter_mut().for_each(|candidate| candidate.config.epochs = 12);
    Plan { method: Method::Ensemble(Ensemble { threads, ..ensemble }), ..plan }
}

fn r2(model: &TableModel, text: &str) -> f64 {
    let Score::Numbers(errors) = model.evaluate(sheet(text)).unwrap().scores[0] else {
        panic!("no number")
    };
    errors.r2().unwrap()
}

#[test]
fn the_default_average_learns_steps_among_idle_columns() {
    let steps = |rows, seed| {
        table("x,idle,other,y", rows, seed, |row, [x, idle, _]| {
            format!("{x},{idle},{},{}.5", ["a", "b", "c"][row % 3], (x * 8.0) as u32 % 2)
        })
    };
    let data = read(
        &steps(400, 1),
        &Columns { task: Some(bp_table::Task::Regression), ..Columns::default() },
    )
    .unwrap();
    let Trained { model, held_out, validation, .. } = Plan::for_data(&data).train(&data).unwrap();
    assert!(r2(&model, &steps(500, 2)) > 0.85);
    let held_out = held_out.unwrap();
    assert_eq!((held_out.folds(), validation.unwrap().rows), (Some(5), 400));
    let ranks = held_out.importance(0).unwrap();
    assert!(ranks[0].column == "x" && ranks[0].rise > 1.0 && ranks[1].rise < 0.1, "{ranks:?}");
}

#[test]
fn an_average_does_not_depend_on_threads_and_survives_its_file() {
    let text = shapes(80, 1);
    let data = read(&text, &Columns { targets: Targets::Last(2), ..Columns::default() }).unwrap();
    let [one, three] =
        [1, 3].map(|threads| quick_average(&data, threads).train(&data).unwrap().model);
    assert_eq!(one, three);
    assert_eq!(TableModel::from_bytes(&one.to_bytes().unwrap()).unwrap(), one);
    for (_, outline) in one.outline() {
        let NetOutline::Dense(nets) = outline else { panic!("the nets are dense") };
        assert!(
            nets.len() >= 5 && (nets.iter().map(|net| net.share).sum::<f32>() - 1.0).abs() < 1e-5
        );
    }

    let broken = quick_average(&data, 1)
        .train_with(&data, None, &mut |_| ControlFlow::Break(()))
        .unwrap()
        .model;
    let resumed =
        broken.resume(&data, None, Some(60), &mut |_| ControlFlow::Continue(())).unwrap().model;
    assert!(r2(&resumed, &text) > r2(&broken, &text).max(0.95));
}

#[test]
fn cross_validation_scores_no_row_that_was_learnt() {
    let noise = table("a,b,y", 30, 1, |_, [a, b, y]| format!("{a},{b},{y}"));
    let data = read(&noise, &Columns::default()).unwrap();
    let plan = Plan { validation: 0.0, ..Plan::single_net(&data) };
    let Method::Backprop(configs) = plan.method else { panic!("a single net") };
    let plan = Plan { method: Method::Backprop(configs[..1].into()), ..plan };
    assert!(r2(&plan.train(&data).unwrap().model, &noise) > 0.8);
    let folds = plan.cross_validate(&data, 3, &mut |_| ControlFlow::Continue(())).unwrap().unwrap();
    let score = folds.score().unwrap();
    assert!(score.rows == 30 && !score.beats_guessing());
}

#[test]
fn levenberg_marquardt_is_regularised_on_a_wide_table() {
    let wide = |rows, seed| {
        let header = String::from_iter((0..40).map(|column| format!("w{column},"))) + "y";
        table(&header, rows, seed, |_, [a, b, c]| {
            let noise = |column: f64| (1e4 * (c + column * a)).sin();
            let cell = |column: f64| a * column.sin() + b * column.cos() + 0.1 * noise(column);
            String::from_iter((0..40).map(|column| format!("{},", cell(column.into()))))
                + &(a - b).to_string()
        })
    };
    let data = read(&wide(25, 1), &Columns::default()).unwrap();
    let request = Request {
        rule: Some(Variant::Lm),
        hidden: Some(bp_table::Hidden::Layers(vec![2])),
        ..Request::default()
    };
    let trained = request.plan(&data, |_| Ok::<_, Error>(())).unwrap().train(&data).unwrap();
    assert!(trained.runs[0].config.l2 > 0.0 && trained.validation.unwrap().rows == 25);
    assert!(r2(&trained.model, &wide(100, 2)) > 0.97);
}

#[test]
fn streamed_and_held_rows_get_the_same_scores() {
    let columns = Columns { targets: Targets::Last(2), ..Columns::default() };
    let model = quick(5).train(&read(&shapes(60, 1), &columns).unwrap()).unwrap().model;
    let test = shapes(50, 2) + "0.5,,disc,7,maybe\n0.5,0.5,disc,,no\n";
    let streamed = model.evaluate(sheet(&test)).unwrap();
    let rows = Dataset::read_for_scoring(sheet(&test), model.schema()).unwrap();
    assert_eq!(rows.remarks(), &streamed.remarks);
    let held = HeldOut::new(&model, rows).unwrap().score().unwrap();
    assert_eq!((held.rows, held.measures(1)), (51, streamed.measures(1)));
    assert!((held.mse().unwrap() / streamed.mse().unwrap() - 1.0).abs() < 1e-5);
}

#[test]
fn a_report_has_its_charts_and_keeps_names_as_text() {
    let text = shapes(60, 1).replace("yes", "<script>").replacen("shape", "<b>&", 1);
    let data = read(&text, &Columns { targets: Targets::Last(2), ..Columns::default() }).unwrap();
    let Trained { model, runs, held_out, validation, .. } = quick(5).train(&data).unwrap();
    let scores = [(Basis::Validation, validation.unwrap())];
    let importance = held_out.unwrap().importance(0).unwrap();
    for (language, word) in
        [(Language::English, "Confusion"), (Language::of_locale("zh-CN"), "混淆矩阵")]
    {
        let report = Report {
            table: "<i>",
            data: &data,
            model: &model,
            runs: &runs,
            scores: &scores,
            importance: &importance,
            language,
        };
        let page = report.to_html().unwrap();
        assert!(
            page.contains(word)
                && page.contains("&lt;script&gt;")
                && page.contains("&lt;b&gt;&amp;")
        );
        assert!(
            !["<script", "<b>", "<i>", "src=", "href="].iter().any(|markup| page.contains(markup))
        );
        // Two for the number, one for the class, and a learning curve for each.
        assert_eq!(page.matches("<svg").count(), 5);
    }
}

#[test]
fn columns_in_memory_give_the_model_of_their_file() {
    let texts = |cells: [&str; 4]| Values::Texts(cells.map(String::from).into());
    let columns = [
        ("x".to_owned(), Values::Numbers(vec![1.5, f64::NAN, 3.0, 4.0])),
        ("kind".to_owned(), texts(["p", "q", "", "p"])),
        ("y".to_owned(), texts(["no", "yes", "no", "yes"])),
    ];
    let text = "x,kind,y\n1.5,p,no\n,q,yes\n3,,no\n4,p,yes\n";
    let model = quick(5).train(&Dataset::from_columns(&columns).unwrap()).unwrap().model;
    assert_eq!(model, quick(5).train(&read(text, &Columns::default()).unwrap()).unwrap().model);
    let first = model.predict_columns(&columns).unwrap().slice(s![0, ..]).to_vec();
    assert!(predictions(&model, text).contains(&format!(",{:.6},{:.6}\n", first[0], first[1])));
}
