//! What a run promises: exact steps, repeatability, and clear ends.

use std::ops::ControlFlow;

use bp_core::ndarray::{Array2, array, aview1, s};
use bp_core::*;

use crate::{XOR_LABELS, assert_close, quarters, train, uniform, xor_inputs};

/// An epoch of descent on batches of `size`, by the public passes and the plain losses.
fn plain_epoch(model: &Model, loss: &dyn Loss, samples: Samples, size: usize) -> (Network, f64) {
    let (Targets::Classes { labels, .. }, Readout::Classes(code)) =
        (samples.targets, model.readout())
    else {
        panic!("not a classifier")
    };
    let mut network = model.network().clone();
    let mut pass = Pass::default();
    let mut total = 0.0;
    let weights = aview1(samples.weights.unwrap());
    for batch in Vec::from_iter(0..labels.len()).chunks(size) {
        let mut gradient = vec![0.0; network.parameters().len()];
        for &row in batch {
            let inputs = samples.inputs.row(row).to_vec();
            let weight = weights[row] / weights.mean().unwrap();
            let targets = Vec::from_iter(code.targets(labels[row]));
            let mut output_gradient = targets.clone();
            let outputs = network.forward_training(&inputs, &mut pass).unwrap();
            total += f64::from(weight * loss.evaluate(outputs, &targets, &mut output_gradient));
            output_gradient.iter_mut().for_each(|grad| *grad *= weight / batch.len() as f32);
            network.backward(&inputs, &output_gradient, &mut pass, &mut gradient).unwrap();
        }
        Sgd { rate: 0.02 }.step(network.parameters_mut(), &gradient);
    }
    (network, total / labels.len() as f64)
}

#[test]
fn an_epoch_matches_its_plain_twin() {
    let losses: [(_, _, &dyn Loss); 3] = [
        (Objective::SquaredError, Code::OneHot, &SquaredError),
        (Objective::CrossEntropy, Code::OneHot, &SoftmaxCrossEntropy),
        (Objective::CrossEntropy, Code::Binary, &LogisticCrossEntropy),
    ];
    for (rows, size, classes) in [(40, 1, 35), (40, 1, 3), (45, 11, 16), (1100, 1100, 19)] {
        let inputs = uniform(rows, 5, 0);
        let labels = Vec::from_iter((0..rows).map(|row| row % classes));
        let weights = Vec::from_iter((0..rows).map(|row| (row % 3) as f32));
        let samples = Samples::classes(inputs.view(), &labels, classes).weighted(&weights);
        for (objective, code, loss) in losses {
            let batch = Batch::Mini(size);
            let rule = Rule::descent(0.02);
            let scaling = Scaling::None;
            let base = Config { hidden: vec![17, 33], shuffle: false, ..Config::textbook(1) };
            let mut trainer = Trainer::new(
                Config { objective, code, batch, rule, scaling, ..base },
                samples,
                None,
            )
            .unwrap();
            let (expected, loss) = plain_epoch(&trainer.model(), loss, samples, size);
            assert_close(&[trainer.epoch().unwrap().loss], &[loss], 1e-4);
            let expected =
                Vec::from_iter(expected.parameters().iter().map(|&value| f64::from(value)));
            assert_close(trainer.model().network().parameters(), &expected, 1e-5);
        }
    }
}

#[test]
fn resuming_from_a_file_equals_one_run() {
    let (inputs, labels) = quarters(90, 0);
    let samples = Samples::classes(inputs.view(), &labels, 4);
    let adam = |schedule| Rule::Adam { rate: 0.05, decay: 0.1, schedule };
    let stall = Stall { epochs: 2, gain: 0.5 };
    for (rule, batch) in [
        (Rule::descent(0.05), Batch::Sample),
        (Rule::momentum(0.05, 0.9), Batch::Mini(8)),
        (Rule::adaptive(2.0, 0.9), Batch::Full),
        (Rule::adaptive(2.0, 0.9), Batch::Mini(8)),
        (adam(Schedule::Exponential(0.9)), Batch::Auto),
        (adam(Schedule::Cosine(8)), Batch::Auto),
        (adam(Schedule::Plateau(1)), Batch::Auto),
        (Rule::Rprop, Batch::Auto),
        (Rule::ScaledConjugateGradient, Batch::Auto),
        (Rule::LevenbergMarquardt, Batch::Auto),
    ] {
        let plain = Config { rule, batch, epochs: 12, ..Config::textbook(5) };
        let escape = Some(Escape::Perturb(0.1));
        let busy = Config {
            noise: 0.1,
            l2: 1e-3,
            holdout: 0.2,
            patience: Some(20),
            escape,
            stall,
            ..plain.clone()
        };
        for config in [plain, busy] {
            let (first, _) = train(Config { epochs: 5, ..config.clone() }, samples);
            let mut checkpoint =
                Checkpoint::from_bytes(&first.checkpoint().to_bytes().unwrap()).unwrap();
            checkpoint.set_epochs(12);
            let mut resumed = Trainer::resume(checkpoint, samples, None).unwrap();
            assert_eq!(resumed.run(), Ok(Stop::Epochs));
            assert!(resumed.checkpoint() == train(config, samples).0.checkpoint(), "{rule:?}");
        }
    }
}

#[test]
fn a_callback_breaks_off_and_only_the_same_samples_resume() {
    let (inputs, labels) = quarters(50, 0);
    let samples = Samples::classes(inputs.view(), &labels, 4);
    let config = Config { hidden: vec![4], epochs: 4, starts: 3, ..Config::default() };
    let mut trainer = Trainer::new(config.clone(), samples, None).unwrap();
    let at_second_start = |epoch: &Epoch| {
        if epoch.start == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert_eq!(
        (trainer.run_with(at_second_start), trainer.history().len()),
        (Ok(Stop::Callback), 5)
    );
    let fewer = Samples::classes(inputs.slice(s![1.., ..]), &labels[1..], 4);
    assert!(matches!(
        Trainer::resume(trainer.checkpoint().clone(), fewer, None),
        Err(Error::Data(_))
    ));
    trainer.run().unwrap();
    assert!(
        trainer.history().len() == 12
            && trainer.checkpoint() == train(config, samples).0.checkpoint()
    );
}

#[test]
fn threads_do_not_change_the_weights() {
    let (inputs, labels) = quarters(2700, 0);
    let model = |threads, seed| {
        let config = Config { threads, seed, epochs: 3, ..Config::textbook(20) };
        config.fit(Samples::classes(inputs.view(), &labels, 4)).unwrap()
    };
    assert!([0, 2, 3, 4, 64].into_iter().all(|threads| model(threads, 0) == model(1, 0)));
    assert!(model(1, 1) != model(1, 0));
}

#[test]
fn schedules_set_the_rate() {
    let inputs = xor_inputs();
    let check = |schedule, expected: &[f64]| {
        // The rate is too small to move the weights, so the loss is a plateau.
        let rule = Rule::Descent { rate: 1e-20, momentum: 0.0, schedule };
        let config = Config { rule, epochs: 5, ..Config::textbook(3) };
        let (trainer, _) = train(config, Samples::classes(inputs.view(), &XOR_LABELS, 2));
        assert_close(
            &Vec::from_iter(trainer.history().iter().map(|epoch| epoch.rate.unwrap() * 1e20)),
            expected,
            1e-6,
        );
    };
    check(Schedule::Exponential(0.5), &[1.0, 0.5, 0.25, 0.125, 0.0625]);
    check(Schedule::Cosine(2), &[1.0, 0.505, 0.01, 0.01, 0.01]);
    check(Schedule::Plateau(2), &[1.0, 1.0, 1.0, 0.5, 0.5]);
}

#[test]
fn a_dead_end_is_named() {
    let inputs = array![[0.0], [0.0]];
    let targets = array![[1.0], [2.0]];
    let stop = |rule, min_gradient| {
        let config = Config { hidden: vec![], rule, min_gradient, ..Config::default() };
        train(config, Samples::values(inputs.view(), targets.view())).1
    };
    assert_eq!(stop(Rule::descent(0.1), 1e-5), Stop::Gradient);
    assert_eq!(stop(Rule::LevenbergMarquardt, 0.0), Stop::Damping);
}

#[test]
fn divergence_names_the_epoch_and_the_likely_cause() {
    let (inputs, labels) = quarters(50, 0);
    for (rate, scaling, cause) in
        [(30.0, Scaling::Range, "rate of 30"), (0.01, Scaling::None, "scale them")]
    {
        let rule = Rule::descent(rate);
        let activation = Activation::Linear;
        let config = Config { rule, scaling, activation, ..Config::textbook(8) };
        let mut trainer =
            Trainer::new(config, Samples::classes(inputs.view(), &labels, 4), None).unwrap();
        let message = trainer.run().unwrap_err().to_string();
        let epoch = format!("in epoch {}:", trainer.history().len() + 1);
        assert!(message.contains(&epoch) && message.contains(cause), "{message}");
    }
}

#[test]
fn bad_settings_and_samples_are_refused_with_the_cause() {
    let inputs = xor_inputs();
    let flawed = array![[0.0, 1.0], [f32::NAN, 0.0]];
    let good = Samples::classes(inputs.view(), &XOR_LABELS, 2);
    let base = Config::default;
    for (config, samples, cause) in [
        (Config { rule: Rule::descent(f32::NAN), ..base() }, good, "rate must be above 0"),
        (Config { rule: Rule::momentum(0.1, 1.0), ..base() }, good, "momentum"),
        (Config { rule: Rule::Rprop, batch: Batch::Sample, ..base() }, good, "full batch"),
        (Config { rule: Rule::LevenbergMarquardt, hidden: vec![300, 300], ..base() }, good, "GiB"),
        (
            Config { output: Activation::Logistic, levels: [-1.0, 1.0], ..base() },
            good,
            "range of the output",
        ),
        (Config { patience: Some(3), ..base() }, good, "validation"),
        (Config { class_weights: ClassWeights::Given(vec![1.0]), ..base() }, good, "class weights"),
        (
            Config { objective: Objective::CrossEntropy, ..base() },
            Samples::values(inputs.view(), inputs.view()),
            "need classes",
        ),
        (base(), Samples::classes(flawed.view(), &[0, 1], 2), "input 1 of sample 2 is NaN"),
        (base(), Samples::classes(inputs.view(), &[0, 1, 2, 0], 2), "label of sample 3"),
        (base(), Samples::classes(inputs.view(), &[0], 2), "labels: expected 4"),
        (base(), Samples::classes(inputs.slice(s![..0, ..]), &[], 2), "no samples"),
        (base(), Samples::classes(inputs.slice(s![.., ..0]), &XOR_LABELS, 2), "at least one input"),
        (base(), good.weighted(&[1.0, -1.0, 1.0, 1.0]), "weight of sample 2"),
        (base(), good.weighted(&[0.0; 4]), "weight of 0"),
    ] {
        let message = config.fit(samples).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_model_takes_and_gives_raw_units() {
    let inputs = uniform(300, 2, 0) * array![1e4, 1e-3] + array![5e4, 0.0];
    let targets = inputs.dot(&array![[0.01, 0.0], [1e5, 0.0]]) + array![0.0, 7.0];
    for output in [Activation::Linear, Activation::Logistic] {
        let config = Config { output, levels: [0.1, 0.9], ..Config::default() };
        let model = config.fit(Samples::values(inputs.view(), targets.view())).unwrap();
        let found = model.predict(inputs.view()).unwrap();
        assert!(
            (&found - &targets).abs().mean().unwrap() < 2.0
                && found.column(1).iter().all(|&y| y == 7.0)
        );
        let mut scratch = Scratch::default();
        let single = model.predict_with(&inputs.row(9).to_vec(), &mut scratch).unwrap();
        assert_close(single, &[found[[9, 0]].into(), 7.0], 1e-3);
        assert!(model.classify(inputs.view()).is_err());
        for bad in [&[f32::NAN, 0.0][..], &[0.0, f32::INFINITY], &[0.0], &[]] {
            assert!(model.predict_with(bad, &mut scratch).is_err());
        }
    }
}

#[test]
fn probabilities_are_the_softmax_and_agree_with_the_class() {
    let inputs = uniform(200, 3, 0);
    let labels = Vec::from_iter((0..200).map(|row| row % 19));
    for objective in [Objective::CrossEntropy, Objective::SquaredError] {
        let config = Config { objective, epochs: 2, ..Config::default() };
        let model = config.fit(Samples::classes(inputs.view(), &labels, 19)).unwrap();
        let outputs = model.predict(inputs.view()).unwrap();
        let all = model.probabilities(inputs.view()).unwrap();
        for (row, class) in model.classify(inputs.view()).unwrap().into_iter().enumerate() {
            assert!(all.row(row).iter().all(|&share| share > 0.0 && share <= all[[row, class]]));
            assert_close(&[all.row(row).sum()], &[1.0], 1e-5);
            assert_eq!(
                model.classify_with(&inputs.row(row).to_vec(), &mut Scratch::default()),
                Ok(class)
            );
            if objective == Objective::CrossEntropy {
                let mut expected = outputs.row(row).to_vec();
                softmax(&mut expected);
                assert_close(
                    all.row(row),
                    &Vec::from_iter(expected.into_iter().map(f64::from)),
                    1e-6,
                );
            }
        }
    }
}

#[test]
fn automatic_scaling_makes_two_values_0_and_1() {
    let mut rows = [7.0, 3.0, 3.0, 7.0, 3.0];
    let column = Array2::from_shape_vec((5, 1), rows.to_vec()).unwrap();
    Scaler::fit(Scaling::Auto, column.view()).apply(&mut rows);
    assert_eq!(rows, [1.0, 0.0, 0.0, 1.0, 0.0]);
}

#[test]
fn scalers_fit_ranges_deviations_and_constants() {
    let rows: Array2<f32> = array![[1.0, 5.0], [2.0, 5.0], [4.0, 5.0]];
    let deviation = 14f64.sqrt();
    for (scaling, [a, b, c]) in [
        (Scaling::Range, [-1.0, -1.0 / 3.0, 1.0]),
        (Scaling::Auto, [-4.0 / deviation, -1.0 / deviation, 5.0 / deviation]),
        (Scaling::Standard, [-4.0 / deviation, -1.0 / deviation, 5.0 / deviation]),
    ] {
        let scaler = Scaler::fit(scaling, rows.view());
        let mut values = rows.flatten().to_vec();
        scaler.apply(&mut values);
        assert_close(&values, &[a, 0.0, b, 0.0, c, 0.0], 1e-6);
        scaler.undo(&mut values);
        assert_close(&values, &[1.0, 5.0, 2.0, 5.0, 4.0, 5.0], 1e-6);
    }
}
