//! What real data asks of the nets.

use classic_nets::*;
use ndarray::{Array2, Axis, array, s};

use crate::{accuracy, assert_near, one_hot, uniform};

/// Three cubes that do not touch, with each row's cube.
fn clusters(rows: usize, seed: u64) -> (Array2<f32>, Vec<usize>) {
    let classes: Vec<_> = (0..rows).map(|row| row % 3).collect();
    (uniform((rows, 3), seed) + 4.0 * one_hot(&classes, 3), classes)
}

/// A smooth surface under noise of variance 0.0133.
fn surface(rows: usize, seed: u64) -> (Array2<f32>, Array2<f32>) {
    let inputs = uniform((rows, 2), seed) * 4.0 - 2.0;
    let heights = inputs.map_axis(Axis(1), |point| point[0].sin() * point[1]).insert_axis(Axis(1));
    (inputs, heights + (uniform((rows, 1), seed + 100) - 0.5) * 0.4)
}

#[test]
fn the_perceptron_shrugs_off_wrong_labels() {
    let (inputs, classes) = clusters(300, 1);
    let spoilt: Vec<_> =
        (0..300).map(|row| (classes[row] + usize::from(row % 10 == 0)) % 3).collect();
    let net =
        Perceptron::fit(inputs.view(), one_hot(&spoilt, 3).view(), &Default::default()).unwrap();
    assert!(!net.converged());
    assert!(accuracy(&net.predict(inputs.view()).unwrap(), &one_hot(&classes, 3)) > 0.97);
}

#[test]
fn the_projection_rule_holds_patterns_that_resemble_each_other() {
    let mut stored = uniform((1, 100), 1) - 0.5;
    stored = (stored * (uniform((20, 100), 2) - 0.2)).signum();
    let recalled = |rule| {
        let net = Hopfield::fit(stored.view(), &HopfieldSettings { rule, seed: 0 }).unwrap();
        net.predict(stored.view()).unwrap()
    };
    assert_eq!(recalled(HopfieldRule::Projection), stored);
    assert_ne!(recalled(HopfieldRule::Hebb), stored);
}

#[test]
fn hidden_boltzmann_units_learn_parity() {
    let table = array![[0., 0., 0.], [0., 1., 1.], [1., 0., 1.], [1., 1., 0.]];
    let machine =
        Boltzmann::fit(table.view(), &BoltzmannSettings { hidden: 8, ..Default::default() })
            .unwrap();
    let mut questions = table.clone();
    questions.column_mut(2).fill(f32::NAN);
    assert_near(machine.predict(questions.view()).unwrap().view(), table.view(), 0.25);
}

#[test]
fn rbf_and_cascade_fit_a_surface_and_not_its_noise() {
    let (inputs, targets) = surface(400, 1);
    let (unseen, truth) = surface(400, 2);
    let rbf = Rbf::fit(inputs.view(), targets.view(), &Default::default()).unwrap();
    let cascade = Cascade::fit(inputs.view(), targets.view(), &Default::default()).unwrap();
    for outputs in [rbf.predict(unseen.view()), cascade.predict(unseen.view())] {
        let error = (outputs.unwrap() - &truth).pow2().mean().unwrap();
        assert!(error < 0.025, "{error}");
    }
}

#[test]
fn distances_survive_a_large_offset_and_any_memory_order() {
    let (inputs, classes) = clusters(90, 1);
    let far = (inputs + 1e5).t().as_standard_layout().into_owned().reversed_axes();
    let targets = one_hot(&classes, 3);
    let rbf = Rbf::fit(far.view(), targets.view(), &Default::default()).unwrap();
    assert_eq!(accuracy(&rbf.predict(far.view()).unwrap(), &targets), 1.0);
    let map = Som::fit(far.view(), &Default::default()).unwrap();
    assert!(map.quantisation_error(far.view()).unwrap() < 0.5);
}

#[test]
fn a_map_shows_clusters_apart() {
    let (inputs, classes) = clusters(300, 1);
    let map =
        Som::fit(inputs.view(), &SomSettings { grid: Some([7, 9]), ..Default::default() }).unwrap();
    let units = map.predict(inputs.view()).unwrap();
    assert!((0..300).all(|one| {
        (0..one).all(|other| units[one] != units[other] || classes[one] == classes[other])
    }));
    let hits = map.hits(inputs.view()).unwrap();
    let heights = map.u_matrix();
    assert_eq!((hits.dim(), hits.sum()), ((7, 9), 300));
    let height = |empty| {
        let places = heights.iter().zip(&hits).filter(|&(_, &hits)| (hits == 0) == empty);
        places.map(|(&height, _)| height).collect::<ndarray::Array1<_>>().mean().unwrap()
    };
    assert!(height(true) > 2.0 * height(false));
}

#[test]
fn art_learns_more_without_forgetting() {
    let (inputs, classes) = clusters(90, 1);
    let inputs = inputs / 5.0;
    let early = inputs.select(Axis(0), &(0..90).filter(|row| row % 3 < 2).collect::<Vec<_>>());
    let mut net =
        Art::fit(early.view(), &ArtSettings { kind: ArtKind::Fuzzy, ..Default::default() })
            .unwrap();
    assert_eq!(net.predict(inputs.slice(s![..3, ..])).unwrap(), [Some(0), Some(1), None]);
    net.learn(inputs.slice(s![2..;3, ..])).unwrap();
    assert!(net.predict(inputs.view()).unwrap().into_iter().eq(classes.into_iter().map(Some)));
}

#[test]
fn a_row_of_zeros_wipes_out_no_template() {
    let rows = array![[1., 1., 0.], [0., 0., 0.], [1., 1., 0.], [0., 0., 0.]];
    let net = Art::fit(rows.view(), &ArtSettings { kind: ArtKind::Binary, ..Default::default() })
        .unwrap();
    assert_eq!(net.templates(), rows.slice(s![..2, ..]));
}

fn quick() -> ForecasterSettings {
    ForecasterSettings { nets: 2, ..Default::default() }
}

#[test]
fn a_forecast_follows_trend_and_season_past_the_range_seen() {
    let noise = uniform((150, 1), 1);
    let value = |month: usize| 1e9 + 3.0 * month as f64 + [20.0, 0.0, -5.0, -15.0][month % 4];
    let past: Vec<_> =
        (0..150).map(|month| value(month) + f64::from(noise[[month, 0]]) - 0.5).collect();
    let forecast = Forecaster::fit(&past, &quick()).unwrap().forecast(&past, 12).unwrap();
    assert!(
        forecast.iter().zip(150..).all(|(found, month)| (found - value(month)).abs() < 1.5),
        "{forecast:?}"
    );
}

#[test]
fn one_step_forecasts_see_only_the_past() {
    let series: Vec<f64> =
        std::iter::successors(Some(0.3), |x| Some(3.8 * x * (1.0 - x))).take(300).collect();
    let model = Forecaster::fit(&series[..250], &quick()).unwrap();
    let expected = model.predict(&series).unwrap();
    for step in 250..300 {
        assert!((expected[step] - model.forecast(&series[..step], 1).unwrap()[0]).abs() < 1e-5);
        assert!((expected[step] - series[step]).abs() < 0.05);
    }
}

#[test]
fn constant_data_and_single_rows_make_nets() {
    for rows in [1, 30] {
        let inputs = Array2::from_elem((rows, 2), 7.0);
        let targets = Array2::from_elem((rows, 1), 0.5);
        let inputs = inputs.view();
        let targets = targets.view();
        let rbf = Rbf::fit(inputs, targets, &Default::default()).unwrap();
        assert_near(rbf.predict(inputs).unwrap().view(), targets, 1e-3);
        let cascade = Cascade::fit(inputs, targets, &Default::default()).unwrap();
        assert_near(cascade.predict(inputs).unwrap().view(), targets, 1e-2);
        assert_eq!(
            Som::fit(inputs, &Default::default()).unwrap().quantisation_error(inputs),
            Ok(0.0)
        );
        assert_eq!(Art::fit(inputs, &Default::default()).unwrap().categories(), 1);
    }
    let flat = [4.0; 20];
    assert_eq!(Forecaster::fit(&flat, &quick()).unwrap().forecast(&flat, 2).unwrap(), [4.0; 2]);
}

#[test]
fn bad_data_gets_a_clear_error() {
    let good = uniform((3, 2), 1);
    let holed = array![[0., 1.], [f32::NAN, 1.], [1., 1.]];
    let good = good.view();
    let holed = holed.view();
    let cases = [
        (Rbf::fit(holed, good, &Default::default()).err(), "row 2, column 1 holds NaN"),
        (
            Cascade::fit(good, good.slice(s![..2, ..]), &Default::default()).err(),
            "target rows: expected 3, found 2",
        ),
        (Som::fit(good.slice(s![..0, ..]), &Default::default()).err(), "too few rows"),
        (
            Som::fit(good, &SomSettings { grid: Some([99, 99]), ..Default::default() }).err(),
            "4096 units",
        ),
        (Boltzmann::fit(good, &Default::default()).err(), "where 0 or 1 is needed"),
        (
            Hebb::fit(good, good, &Default::default()).unwrap().predict(good.t()).err(),
            "input columns: expected 2, found 3",
        ),
        (
            Art::fit(
                good,
                &ArtSettings { vigilance: 1.0, max_categories: 2, ..Default::default() },
            )
            .err(),
            "lower the vigilance",
        ),
        (Forecaster::fit(&[1.0, 2.0], &quick()).err(), "at least 8"),
        (Neuron::new(&[1.0], 1.0, &[1]).err(), "inhibitors among its inputs"),
    ];
    for (error, expected) in cases {
        let message = error.expect(expected).to_string();
        assert!(message.contains(expected), "{message}");
    }
}
