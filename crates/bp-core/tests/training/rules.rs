//! The rules on E = w²/2 from w = 1, against traces worked out from MATLAB's definitions.

use bp_core::linalg::solve_positive;
use bp_core::ndarray::array;
use bp_core::rules::{LevenbergMarquardt, Point, ScaledConjugateGradient};
use bp_core::*;

use crate::assert_close;

fn bowl(parameters: &[f32], gradient: &mut [f32]) -> f32 {
    gradient[0] = parameters[0];
    0.5 * parameters[0] * parameters[0]
}

/// Checks the weight after each epoch of a trainer whose loss is the bowl.
#[track_caller]
fn check_trace(rule: Rule, expected: &[f64]) -> Trainer {
    let mut network = Network::dense(&[1, 1], Activation::Linear, Activation::Linear, 0).unwrap();
    // The input is 0, so the bias is the one weight that counts.
    network.set_packed_parameters(&[0.0, 1.0]).unwrap();
    let zero = array![[0.0]];
    let config = Config { rule, objective: Objective::SquaredError, ..Config::default() };
    let samples = Samples::values(zero.view(), zero.view());
    let mut trainer = Trainer::from_model(config, network.into(), samples, None).unwrap();
    let mut step = |_| {
        trainer.epoch().unwrap();
        trainer.model().network().biases(0)[0]
    };
    assert_close(
        &Vec::from_iter(expected.iter().map(&mut step)),
        expected,
        4.0 * f64::from(f32::EPSILON),
    );
    trainer
}

#[test]
fn one_weight_traces() {
    check_trace(Rule::descent(0.01), &[0.99, 0.9801, 0.970299]);
    check_trace(Rule::momentum(0.01, 0.9), &[0.99, 0.98001, 0.97003899]);
    check_trace(Rule::adaptive(0.01, 0.0), &[0.99, 0.979605, 0.96880485]);
    check_trace(Rule::adaptive(0.01, 0.9), &[0.99, 0.9799605, 0.96984454]);
    let rprop =
        [0.93, 0.846, 0.7452, 0.62424, 0.479088, 0.3049056, 0.0958867, -0.1549359, -0.0295246];
    check_trace(Rule::Rprop, &rprop);
    check_trace(Rule::LevenbergMarquardt, &[0.000999001]);
    check_trace(Rule::ScaledConjugateGradient, &[5e-7]);
}

#[test]
fn the_adaptive_rate_discards_steps_that_overshoot() {
    for momentum in [0.0, 0.9] {
        let mut trainer = check_trace(Rule::adaptive(3.0, momentum), &[1.0, 1.0, -0.47]);
        trainer.epoch().unwrap();
        let rates = Vec::from_iter(trainer.history().iter().filter_map(|epoch| epoch.rate));
        assert_close(&rates, &[3.0, 2.1, 1.47, 1.5435], 3e-7);
    }
}

#[test]
fn second_order_steps_on_slices() {
    let mut rule = LevenbergMarquardt::default();
    let mut point = Point::on(&mut bowl, vec![1.0]);
    assert!(rule.step(&mut point, array![[1.0]].view(), &mut bowl));
    assert_close(&point.parameters, &[0.001 / 1.001], 1e-10);
    assert!((rule.damping - 1e-4).abs() < 1e-18);

    let mut point = Point::on(&mut bowl, vec![1.0]);
    ScaledConjugateGradient::default().step(&mut point, &mut bowl);
    assert_close(&point.parameters, &[5e-7 / (1.0 + 5e-7)], 1e-13);
}

#[test]
fn marquardt_damps_a_matrix_that_it_cannot_solve_and_gives_up_at_a_minimum() {
    let mut rule = LevenbergMarquardt::default();
    let mut point = Point::on(&mut bowl, vec![1.0]);
    assert!(rule.step(&mut point, array![[-5.0]].view(), &mut bowl));
    assert_close(&point.parameters, &[0.8], 1e-7);
    assert!(!rule.step(&mut Point::on(&mut bowl, vec![0.0]), array![[1.0]].view(), &mut bowl));
}

#[test]
fn adam_matches_a_worked_example() {
    // Step 1 shrinks 1 to 0.99 and moves 0.1. Step 2, on a gradient of -1, has a mean of
    // -0.01 / 0.19 and a square of 0.001999 / 0.001999. The second parameter has no decay.
    let mut adam = AdamW::new(0.1).with_decay(0.1, std::iter::once(0..1));
    let mut parameters = [1.0, 1.0];
    adam.step(&mut parameters, &[1.0, 1.0]);
    assert_close(&parameters, &[0.89, 0.9], 1e-6);
    adam.step(&mut parameters, &[-1.0, -1.0]);
    assert_close(&parameters, &[0.89 * 0.99 + 0.1 / 19.0, 0.9 + 0.1 / 19.0], 1e-6);
}

#[test]
fn losses_match_numerical_gradients() {
    let outputs = [0.3, -1.2, 2.0];
    let targets = [0.1, 0.9, 0.25];
    for loss in [&SquaredError as &dyn Loss, &SoftmaxCrossEntropy, &LogisticCrossEntropy] {
        let mut gradient = [0.0; 3];
        loss.evaluate(&outputs, &targets, &mut gradient);
        let at = |place: usize, step: f32| {
            let mut moved = outputs;
            moved[place] += step;
            f64::from(loss.evaluate(&moved, &targets, &mut [0.0; 3]))
        };
        assert_close(
            &gradient,
            &[0, 1, 2].map(|place| (at(place, 0.01) - at(place, -0.01)) / 0.02),
            2e-4,
        );
    }
}

#[test]
fn cholesky_solves_from_the_lower_triangle_and_refuses_the_singular() {
    let matrix = array![[4.0, 9e9, 9e9], [2.0, 5.0, 9e9], [-2.0, 1.0, 6.0]];
    let found =
        solve_positive(matrix, array![[2.0, 4.0], [15.0, 2.0], [18.0, -2.0]].view()).unwrap();
    assert!((found - array![[1.0, 1.0], [2.0, 0.0], [3.0, 0.0]]).abs().sum() < 1e-12);
    assert_eq!(solve_positive(array![[1.0, 2.0], [2.0, 4.0]], array![[1.0], [2.0]].view()), None);
    assert_eq!(solve_positive(array![[1.0]], array![[1.0], [2.0]].view()), None);
}
