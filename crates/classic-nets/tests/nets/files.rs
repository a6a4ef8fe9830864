//! Every net is repeatable, survives its file and damage to it, and opens from format version 1.

use std::fmt::Debug;
use std::path::Path;

use classic_nets::*;
use ndarray::{Array2, ArrayView2, Axis, aview1, aview2, s};

use crate::assert_near;

const INPUTS: [[f32; 3]; 4] = [[0., 0., 1.], [0., 1., 1.], [1., 0., 0.], [1., 1., 0.]];
const TARGETS: [[f32; 1]; 4] = [[-1.], [1.], [1.], [-1.]];
const SERIES: [f64; 8] = [1., 3., 2., 5., 4., 6., 8., 7.];

/// `fit` made the fixture of this name, and `run` gave `expected` on it.
fn check<Net: ModelFile + PartialEq + Debug>(
    name: &str,
    fit: impl Fn() -> Result<Net, Error>,
    run: impl Fn(&Net) -> Result<Vec<f32>, Error>,
    expected: &[f32],
) {
    let net = fit().unwrap();
    assert_eq!(net, fit().unwrap());
    assert_eq!(net, Net::from_bytes(&net.to_bytes().unwrap()).unwrap());

    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/{name}-v1.model"));
    let old = Net::load(&path).unwrap();
    assert_eq!(old.to_bytes().unwrap(), std::fs::read(&path).unwrap(), "a stored type changed");
    let answers = run(&old).unwrap();
    let [answers, expected] = [&answers, expected].map(|row| aview1(row).insert_axis(Axis(0)));
    assert_near(answers, expected, 0.002);
    mutants::check_models(&[std::fs::read(path).unwrap()], 400, |bytes| {
        Net::from_bytes(bytes).map(|net| run(&net)).is_ok()
    });
}

fn flat(answers: Result<Array2<f32>, Error>) -> Result<Vec<f32>, Error> {
    answers.map(Vec::from_iter)
}

mod fixtures_and_mutations {
    use super::*;

    const X: ArrayView2<f32> = aview2(&INPUTS);
    const Y: ArrayView2<f32> = aview2(&TARGETS);

    #[test]
    fn neuron() {
        check(
            "neuron",
            || Neuron::new(&[1.0; 3], 2.0, &[0]),
            |net| flat(net.predict(X)),
            &[0., 1., 0., 0.],
        );
    }

    #[test]
    fn hebb() {
        let fit = || Hebb::fit(X, X.slice(s![.., ..1]), &Default::default());
        check("hebb", fit, |net| flat(net.predict(X)), &[2., 3., 4., 5.]);
    }

    #[test]
    fn perceptron() {
        let fit = || Perceptron::fit(X, X.slice(s![.., ..1]), &Default::default());
        check("perceptron", fit, |net| flat(net.predict(X)), &[-1., -1., 1., 1.]);
    }

    #[test]
    fn hopfield() {
        let fit = || Hopfield::fit(aview2(&[[1., -1., 1., 1., -1.]]), &Default::default());
        let run = |net: &Hopfield| flat(net.predict(aview2(&[[1., 1., 1., 1., -1.]])));
        check("hopfield", fit, run, &[1., -1., 1., 1., -1.]);
    }

    #[test]
    fn boltzmann() {
        let settings = BoltzmannSettings { hidden: 1, updates: 50, ..Default::default() };
        let run = |net: &Boltzmann| {
            net.sample(1, 1.0, 0)?;
            net.predict(aview2(&[[1., 0., f32::NAN]]))?;
            Ok(vec![net.energy(aview1(&[1., 0., 0., 1.]))?, net.energy(aview1(&[1.; 4]))?])
        };
        check("boltzmann", || Boltzmann::fit(X, &settings), run, &[-0.706, 0.195]);
    }

    #[test]
    fn rbf() {
        let fit = || Rbf::fit(X, Y, &Default::default());
        check("rbf", fit, |net| flat(net.predict(X)), &[-0.984, 0.984, 0.984, -0.984]);
    }

    #[test]
    fn art() {
        let run = |net: &Art| {
            let mut net = net.clone();
            net.learn(X)?;
            let categories = net.predict(X)?.into_iter().flatten().map(|category| category as f32);
            Ok(categories.chain([net.templates().sum()]).collect())
        };
        check("art", || Art::fit(X, &Default::default()), run, &[0., 0., 1., 1., 4.]);
    }

    #[test]
    fn som() {
        let settings = SomSettings { grid: Some([1, 2]), ..Default::default() };
        let run = |net: &Som| {
            let hits = net.hits(X)?.into_iter().map(|hits| hits as f32);
            Ok(hits.chain(net.u_matrix()).chain([net.quantisation_error(X)?]).collect())
        };
        check("som", || Som::fit(X, &settings), run, &[2., 2., 0.665, 0.665, 0.625]);
    }

    #[test]
    fn cascade() {
        let settings = CascadeSettings { max_hidden: 2, decay: Some(0.01), ..Default::default() };
        check(
            "cascade",
            || Cascade::fit(X, Y, &settings),
            |net| flat(net.predict(X)),
            &[-1., 1., 1., -1.],
        );
    }

    #[test]
    fn elman() {
        let settings = ElmanSettings { hidden: 2, updates: 100, ..Default::default() };
        check(
            "elman",
            || Elman::fit(X, Y, &settings),
            |net| flat(net.predict(X)),
            &[-0.722, 0.732, 0.984, -1.],
        );
    }

    #[test]
    fn forecaster() {
        let elman = ElmanSettings { hidden: 2, updates: 20, ..Default::default() };
        let settings = ForecasterSettings { lags: Some(2), nets: 1, elman };
        let run = |net: &Forecaster| {
            net.predict(&SERIES)?;
            Ok(net.forecast(&SERIES, 2)?.into_iter().map(|value| value as f32).collect())
        };
        check("forecaster", || Forecaster::fit(&SERIES, &settings), run, &[9.554, 9.074]);
    }
}
