//! Each remedy against the trouble that it is for.

use bp_core::Activation::{Bipolar, Linear, Logistic, Tanh, Threshold};
use bp_core::ndarray::{Array2, Axis, array};
use bp_core::*;

use crate::{XOR_LABELS, assert_close, quarters, train, uniform, xor_inputs};

#[test]
fn momentum_damps_the_oscillation_across_a_ravine() {
    let end = |momentum| {
        let mut rule = Momentum::new(0.021, momentum);
        let mut at = [1.0f32, 1.0];
        for _ in 0..200 {
            let gradient = [at[0], 100.0 * at[1]];
            rule.step(&mut at, &gradient);
        }
        at[0].hypot(at[1])
    };
    assert!(end(0.0) > 1000.0 && end(0.9) < 0.05);
}

#[test]
fn each_faster_rule_needs_a_fifth_of_the_epochs_of_plain_descent() {
    let (inputs, labels) = quarters(100, 0);
    let epochs = |rule| {
        let config = Config { rule, goal: 0.05, epochs: 50_000, ..Config::textbook(8) };
        let (trainer, stop) = train(config, Samples::classes(inputs.view(), &labels, 4));
        assert_eq!(stop, Stop::Goal, "{rule:?}");
        trainer.history().len()
    };
    let plain = epochs(Rule::descent(0.01));
    let adaptive = [Rule::adaptive(0.01, 0.0), Rule::adaptive(0.01, 0.95), Rule::adam(0.01)];
    for rule in adaptive.into_iter().chain([Rule::Rprop, Rule::ScaledConjugateGradient]) {
        assert!(5 * epochs(rule) < plain, "{rule:?}");
    }
    assert!(epochs(Rule::LevenbergMarquardt) < 15);
}

#[test]
fn more_updates_an_epoch_learn_more_an_epoch() {
    let (inputs, labels) = quarters(200, 0);
    let loss = |batch, rule| {
        let config = Config { batch, rule, epochs: 5, ..Config::textbook(8) };
        train(config, Samples::classes(inputs.view(), &labels, 4)).0.score()
    };
    for rule in [Rule::descent(0.02), Rule::momentum(0.02, 0.5), Rule::adaptive(0.02, 0.5)] {
        let losses = [Batch::Sample, Batch::Mini(16), Batch::Full].map(|batch| loss(batch, rule));
        assert!(losses.is_sorted_by(|a, b| a < b), "{rule:?}: {losses:?}");
    }
    // A rate that would diverge is cut until it does not.
    let config = Config {
        batch: Batch::Mini(16),
        rule: Rule::adaptive(50.0, 0.0),
        epochs: 60,
        ..Config::textbook(8)
    };
    assert!(train(config, Samples::classes(inputs.view(), &labels, 4)).0.score() < 0.1);
}

#[test]
fn soft_targets_keep_sigmoids_from_saturating() {
    let inputs = array![[-1.0], [1.0]];
    let outputs = |levels| {
        let config = Config {
            hidden: vec![],
            output: Logistic,
            levels,
            rule: Rule::Rprop,
            epochs: 200,
            ..Config::default()
        };
        let model = config.fit(Samples::classes(inputs.view(), &[0, 1], 2)).unwrap();
        model.predict(inputs.view()).unwrap()
    };
    assert_close(&outputs([0.1, 0.9]), &[0.9, 0.1, 0.1, 0.9], 1e-3);
    assert_close(&outputs([0.0, 1.0]), &[1.0, 0.0, 0.0, 1.0], 1e-3);
}

#[test]
fn every_way_out_of_local_minima_solves_xor_more_often() {
    let inputs = xor_inputs();
    let base = Config {
        rule: Rule::Rprop,
        init: Init::Uniform(3.0),
        goal: 1e-3,
        epochs: 1500,
        stall: Stall { epochs: 15, gain: 0.05 },
        ..Config::textbook(2)
    };
    let solved = |config: &Config| {
        let solves = |&seed: &u64| {
            let samples = Samples::classes(inputs.view(), &XOR_LABELS, 2);
            train(Config { seed, ..config.clone() }, samples).0.score() < 0.01
        };
        (0..160).filter(solves).count()
    };
    let alone = solved(&base);
    assert!(alone < 125, "{alone}");
    let anneal = Escape::Anneal { temperature: 5.0, share: 0.1, moves: 30 };
    let escapes = [Escape::Reinitialise, Escape::Perturb(0.1), anneal];
    let escapes = escapes.map(|escape| Config { escape: Some(escape), ..base.clone() });
    for config in escapes.iter().chain([&Config { starts: 5, epochs: 300, ..base.clone() }]) {
        let count = solved(config);
        assert!(count >= alone + 10, "{:?}: {count} against {alone}", config.escape);
    }
}

#[test]
fn training_noise_hardens_a_net_against_noise() {
    // The first input tells the class exactly but faintly, and the others loudly but roughly.
    let labels = Vec::from_iter((0..400).map(|row| row % 2));
    let sign = Array2::from_shape_fn((400, 1), |(row, _)| [-1.0, 1.0][row % 2]);
    let inputs = sign * array![0.05, 0.5, 0.5] + uniform(400, 3, 1) * array![0.0, 1.0, 1.0];
    let accuracy = |noise| {
        let rule = Rule::adam(0.1);
        let scaling = Scaling::None;
        let config = Config { hidden: vec![], rule, scaling, noise, ..Config::default() };
        let model = config.fit(Samples::classes(inputs.view(), &labels, 2)).unwrap();
        let noisy = robustness::noisy_inputs(&model, inputs.view(), 0.3, 2).unwrap();
        model.confusion(noisy.view(), &labels).unwrap().accuracy()
    };
    assert!(accuracy(0.3) > accuracy(0.0) + 0.1);
}

#[test]
fn cutting_weights_cuts_the_share_asked_for() {
    let model = Model::from(Network::dense(&[10, 7, 10], Tanh, Linear, 0).unwrap());
    let cut = robustness::cut_weights(&model, 0.25, 0);
    let changes = cut.network().packed_parameters() - model.network().packed_parameters();
    assert_eq!(changes.iter().filter(|&&change| change != 0.0).count(), 35);
}

#[test]
fn outputs_within_the_tolerance_cause_no_update() {
    let inputs = xor_inputs();
    for objective in [Objective::SquaredError, Objective::CrossEntropy] {
        let batch = Batch::Sample;
        let rule = Rule::descent(0.1);
        let config = Config { batch, rule, objective, tolerance: 0.2, ..Config::textbook(8) };
        let (mut trainer, stop) = train(config, Samples::classes(inputs.view(), &XOR_LABELS, 2));
        let model = trainer.model();
        assert_eq!(
            (stop, model.classify(inputs.view()).unwrap()),
            (Stop::Tolerance, XOR_LABELS.into())
        );
        assert!(trainer.score() > 1e-3);
        trainer.epoch().unwrap();
        assert_eq!(trainer.model(), model);
    }
}

#[test]
fn early_stopping_returns_the_best_net_and_beats_over_fitting() {
    let line = |rows, seed| {
        let inputs = uniform(rows, 3, seed);
        let targets = inputs.sum_axis(Axis(1)).insert_axis(Axis(1)) + uniform(rows, 1, seed + 1);
        (inputs, targets)
    };
    let few = line(30, 0);
    let many = line(200, 2);
    let run = |patience| {
        let config = Config {
            rule: Rule::ScaledConjugateGradient,
            epochs: 500,
            patience,
            ..Config::textbook(20)
        };
        let [training, validation] =
            [&few, &many].map(|(x, y)| Samples::values(x.view(), y.view()));
        let mut trainer = Trainer::new(config, training, Some(validation)).unwrap();
        (trainer.run().unwrap(), trainer.score(), trainer.history().to_vec())
    };
    let (stop, score, history) = run(Some(6));
    assert_eq!(stop, Stop::Validation);
    assert_eq!(history[history.len() - 7].validation_loss, Some(score));
    assert!(score < 0.7 * run(None).1);
}

#[test]
fn the_penalty_gives_the_ridge_solution_and_spares_the_bias() {
    // (w - 1)² / 2 + (b - 3)² / 2 + w² / 2 is least at w = 1/2, b = 3.
    let inputs = array![[-1.0], [1.0]];
    let targets = array![[2.0], [4.0]];
    let tried = [Rule::adaptive(0.1, 0.0), Rule::ScaledConjugateGradient, Rule::LevenbergMarquardt];
    for rule in tried.into_iter().chain([Rule::descent(0.3), Rule::Rprop]) {
        let objective = Objective::SquaredError;
        let target_scaling = Scaling::None;
        let config = Config {
            hidden: vec![],
            rule,
            objective,
            target_scaling,
            l2: 1.0,
            ..Config::default()
        };
        let model = config.fit(Samples::values(inputs.view(), targets.view())).unwrap();
        assert_close(&model.network().packed_parameters(), &[0.5, 3.0], 0.05);
    }
}

#[test]
fn class_and_sample_weights_shift_the_odds() {
    let inputs = Array2::zeros((4, 1));
    let labels = [0, 0, 0, 1];
    let samples = Samples::classes(inputs.view(), &labels, 2);
    let check = |class_weights, samples, expected: f64| {
        let config =
            Config { hidden: vec![], rule: Rule::Rprop, class_weights, ..Config::default() };
        let probabilities = config.fit(samples).unwrap().probabilities(inputs.view()).unwrap();
        assert_close(probabilities.row(0), &[expected, 1.0 - expected], 1e-3);
    };
    check(ClassWeights::Equal, samples, 0.75);
    check(ClassWeights::Balanced, samples, 0.5);
    check(ClassWeights::Given(vec![1.0, 9.0]), samples, 0.25);
    check(ClassWeights::Equal, samples.weighted(&[0.0, 1.0, 1.0, 8.0]), 0.2);
}

#[test]
fn a_binary_code_needs_fewer_outputs() {
    let code =
        |classes| ClassCode { classes, code: Code::Binary, levels: [0.1, 0.9], logits: false };
    assert_eq!([2, 4, 5, 34].map(|classes| code(classes).outputs()), [1, 2, 3, 6]);
    assert_eq!(Vec::from_iter(code(8).targets(6)), [0.9, 0.9, 0.1]);
    let (inputs, labels) = quarters(200, 0);
    for (output, levels) in [(Linear, [0.0, 1.0]), (Logistic, [0.1, 0.9]), (Bipolar, [-0.9, 0.9])] {
        let config =
            Config { hidden: vec![16], code: Code::Binary, output, levels, ..Config::default() };
        let model = config.fit(Samples::classes(inputs.view(), &labels, 4)).unwrap();
        assert_eq!(model.predict(inputs.view()).unwrap().ncols(), 2);
        assert!(model.confusion(inputs.view(), &labels).unwrap().accuracy() > 0.95);
    }
}

#[test]
fn a_threshold_unit_learns_and_but_not_xor() {
    let inputs = xor_inputs();
    let stop = |labels: &[usize]| {
        let batch = Batch::Sample;
        let rule = Rule::descent(0.1);
        let config = Config {
            hidden: vec![],
            output: Threshold,
            code: Code::Binary,
            batch,
            rule,
            ..Config::default()
        };
        train(config, Samples::classes(inputs.view(), labels, 2)).1
    };
    assert_eq!([stop(&[0, 0, 0, 1]), stop(&XOR_LABELS)], [Stop::Goal, Stop::Epochs]);
}

#[test]
fn nguyen_widrow_sets_each_units_length() {
    let mut network = Network::dense(&[2, 4, 1], Tanh, Linear, 0).unwrap();
    Init::NguyenWidrow.apply(&mut network, &mut random::seeded(0));
    assert_close(&network.weights(0).pow2().sum_axis(Axis(0)).sqrt(), &[1.4; 4], 1e-6);
    assert!(network.biases(0).iter().all(|bias| bias.abs() <= 1.4 && *bias != 0.0));
}

#[test]
fn hidden_sizes_by_formula_and_by_trial() {
    assert_eq!([hidden::by_root(13, 10, 10), hidden::by_classes(3, 3)], [15, 5]);
    let inputs = xor_inputs();
    let config = Config { epochs: 500, ..Config::textbook(1) };
    let trials =
        hidden::search(&config, [1, 8], Samples::classes(inputs.view(), &XOR_LABELS, 2), None)
            .unwrap();
    assert_eq!([trials[0].units, trials[1].units], [8, 1]);
    assert!(trials[0].loss < 0.01 && trials[1].loss > 0.1);
}

#[test]
fn bayesian_regularisation_ignores_the_noise_that_levenberg_marquardt_fits() {
    let inputs = uniform(40, 1, 1);
    let wave = |inputs: &Array2<f32>| inputs.mapv(|x| (3.0 * x).sin());
    let targets = wave(&inputs) + uniform(40, 1, 2) * 0.3;
    let unseen = uniform(200, 1, 3) * 0.9;
    let error = |rule| {
        let init = Init::NguyenWidrow;
        let config = Config { rule, init, epochs: 150, ..Config::textbook(20) };
        let (trainer, _) = train(config, Samples::values(inputs.view(), targets.view()));
        let saved = Checkpoint::from_bytes(&trainer.checkpoint().to_bytes().unwrap()).unwrap();
        assert_eq!(&saved, trainer.checkpoint());
        (saved.model().predict(unseen.view()).unwrap() - wave(&unseen)).pow2().mean().unwrap()
    };
    let [plain, bayesian] = [Rule::LevenbergMarquardt, Rule::BayesianRegularisation].map(error);
    assert!(bayesian < 0.012 && bayesian < plain / 2.0, "{bayesian} against {plain}");
}

#[test]
fn a_search_finds_first_weights_that_beat_the_best_of_its_first_population() {
    let (points, labels) = quarters(100, 1);
    let first_loss = |init| {
        let config = Config { hidden: vec![4], init, ..Config::default() };
        Trainer::new(config, Samples::classes(points.view(), &labels, 4), None).unwrap().score()
    };
    let drawn = first_loss(Init::Genetic { population: 20, generations: 0 });
    assert!(drawn <= first_loss(Init::Scaled));
    assert!(first_loss(Init::Genetic { population: 20, generations: 50 }) < drawn / 2.0);
    assert!(first_loss(Init::Swarm { population: 20, generations: 50 }) < drawn / 2.0);
    let empty = Init::Swarm { population: 0, generations: 1 };
    assert!(Config { init: empty, ..Config::default() }.validate().is_err());
}
