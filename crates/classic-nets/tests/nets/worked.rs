//! The textbooks' worked examples. The four vectors are from Fausett (1994).

use classic_nets::*;
use ndarray::{Array2, Axis, array, s};

use crate::{accuracy, assert_near, one_hot, uniform};

fn bipolar_and() -> (Array2<f32>, Array2<f32>) {
    (array![[1., 1.], [1., -1.], [-1., 1.], [-1., -1.]], array![[1.], [-1.], [-1.], [-1.]])
}

fn four_vectors() -> Array2<f32> {
    array![[1., 1., 0., 0.], [0., 0., 0., 1.], [1., 0., 0., 0.], [0., 0., 1., 1.]]
}

fn xor() -> (Array2<f32>, Array2<f32>) {
    (array![[0., 0.], [0., 1.], [1., 0.], [1., 1.]], array![[0.], [1.], [1.], [0.]])
}

fn patterns(count: usize, units: usize, seed: u64) -> Array2<f32> {
    (uniform((count, units), seed) - 0.5).signum()
}

#[test]
fn neurons_are_logic_gates() {
    let table = |weights: &[f32], threshold, inhibitors: &[usize]| {
        let neuron = Neuron::new(weights, threshold, inhibitors).unwrap();
        neuron.predict(xor().0.view()).unwrap().column(0).to_vec()
    };
    assert_eq!(table(&[1., 1.], 2., &[]), [0., 0., 0., 1.]);
    assert_eq!(table(&[1., 1.], 1., &[]), [0., 1., 1., 1.]);
    assert_eq!(table(&[9., 0.], 1., &[1]), [0., 0., 1., 0.]);
}

#[test]
fn the_perceptron_learns_and_in_three_updates() {
    let (inputs, targets) = bipolar_and();
    let settings = PerceptronSettings { shuffle: false, ..Default::default() };
    let net = Perceptron::fit(inputs.view(), targets.view(), &settings).unwrap();
    assert_eq!(net.network().packed_parameters(), array![1., 1., -1.]);
    assert_eq!((net.updates(), net.converged()), (3, true));
    assert_eq!(net.predict(inputs.view()).unwrap(), targets);
}

#[test]
fn the_perceptron_keeps_to_novikoffs_bound() {
    let plane = array![0.6, -0.8, 0.0];
    let margin = 0.05;
    let all = uniform((400, 3), 1) * 2.0 - 1.0;
    let clear: Vec<_> = (0..400).filter(|&row| all.row(row).dot(&plane).abs() >= margin).collect();
    let inputs = all.select(Axis(0), &clear);
    let targets = inputs.dot(&plane).signum().insert_axis(Axis(1));
    let settings = PerceptronSettings { epochs: 2000, ..Default::default() };
    let net = Perceptron::fit(inputs.view(), targets.view(), &settings).unwrap();
    // With its bias term, no input is longer than 2.
    assert!(net.converged() && net.updates() as f32 <= (2.0 / margin).powi(2));
}

#[test]
fn the_perceptron_never_learns_xor() {
    let (inputs, targets) = xor();
    let settings = PerceptronSettings { epochs: 2000, ..Default::default() };
    let net = Perceptron::fit(inputs.view(), targets.view(), &settings).unwrap();
    assert!(!net.converged());
    assert_ne!(net.predict(inputs.view()).unwrap(), targets * 2.0 - 1.0);
}

#[test]
fn hebb_learns_and() {
    let (inputs, targets) = bipolar_and();
    let net = Hebb::fit(inputs.view(), targets.view(), &HebbSettings::default()).unwrap();
    assert_eq!(net.network().packed_parameters(), array![2., 2., -2.]);
}

#[test]
fn hebb_recalls_orthonormal_inputs_exactly() {
    let inputs = array![[1., 1., 1., 1.], [1., -1., 1., -1.], [1., 1., -1., -1.]] / 2.0;
    let targets = array![[3., -1.], [0.5, 2.], [-4., 0.]];
    let net = Hebb::fit(inputs.view(), targets.view(), &HebbSettings { bias: false }).unwrap();
    assert_eq!(net.predict(inputs.view()).unwrap(), targets);
}

#[test]
fn hopfield_energy_never_rises() {
    for rule in [HopfieldRule::Hebb, HopfieldRule::Projection] {
        let net =
            Hopfield::fit(patterns(12, 60, 1).view(), &HopfieldSettings { rule, seed: 0 }).unwrap();
        for probe in patterns(10, 60, 2).rows() {
            let mut energies = vec![net.energy(probe).unwrap()];
            net.recall(probe, |state| energies.push(net.energy(state).unwrap())).unwrap();
            assert!(energies.len() > 1 && energies.is_sorted_by(|one, next| next <= one));
        }
    }
}

#[test]
fn hopfield_recall_holds_at_a_tenth_and_fails_at_a_fifth() {
    let overlap = |count| {
        let stored = patterns(count, 1000, 3);
        let net = Hopfield::fit(stored.view(), &HopfieldSettings::default()).unwrap();
        let wanted = stored.slice(s![..20, ..]);
        let probes = &wanted * (uniform(wanted.dim(), 4) - 0.1).signum();
        (net.predict(probes.view()).unwrap() * wanted).mean().unwrap()
    };
    let tenth = overlap(100);
    let fifth = overlap(200);
    println!("Hopfield, mean overlap: {tenth:.3} at 0.10 N, {fifth:.3} at 0.20 N");
    assert!(tenth > 0.99 && fifth < 0.6);
}

#[test]
fn at_capacity_one_update_flips_a_third_of_a_percent() {
    let stored = patterns(138, 1000, 5);
    let net = Hopfield::fit(stored.view(), &HopfieldSettings::default()).unwrap();
    let flips = (stored.dot(&net.weights()) * &stored).iter().filter(|&&field| field < 0.0).count();
    assert!((flips as f32 / stored.len() as f32 - 0.0036).abs() < 0.0006, "{flips}");
}

#[test]
fn boltzmann_states_follow_their_energy() {
    let machine = Boltzmann::new(array![[0., 1.], [1., 0.]], array![0., 0.], 0).unwrap();
    assert_eq!(machine.energy(array![1., 1.].view()), Ok(-1.0));
    let both_on = |temperature| {
        let states = machine.sample(10_000, temperature, 1).unwrap();
        states.column(0).dot(&states.column(1)) / 10_000.0
    };
    assert!((both_on(1.0) - 0.47537).abs() < 0.015);
    assert!(both_on(0.1) > 0.99);
}

#[test]
fn two_gaussians_make_xor_separable() {
    let (inputs, targets) = xor();
    let settings =
        RbfSettings { width: Some(0.5f32.sqrt()), ridge: Some(1e-9), ..Default::default() };
    let net =
        Rbf::fit_with_centres(array![[1., 1.], [0., 0.]], inputs.view(), targets.view(), &settings)
            .unwrap();
    let expected = array![[0.1353, 1.], [0.3679, 0.3679], [0.3679, 0.3679], [1., 0.1353]];
    assert_near(net.hidden_outputs(inputs.view()).unwrap().view(), expected.view(), 1e-4);
    assert_near(net.predict(inputs.view()).unwrap().view(), targets.view(), 1e-4);
}

#[test]
fn a_centre_on_every_sample_interpolates() {
    let inputs = uniform((150, 4), 1);
    let targets = uniform((150, 2), 2);
    let settings = RbfSettings { centres: Some(150), width: Some(0.1), ridge: Some(1e-9), seed: 0 };
    let net = Rbf::fit(inputs.view(), targets.view(), &settings).unwrap();
    assert_near(net.predict(inputs.view()).unwrap().view(), targets.view(), 1e-3);
}

#[test]
fn art_1_settles_on_the_four_vectors() {
    let templates = |vigilance, passes| {
        let settings =
            ArtSettings { kind: ArtKind::Binary, vigilance, passes, ..Default::default() };
        Art::fit(four_vectors().view(), &settings).unwrap().templates()
    };
    assert_eq!(templates(0.4, 10), array![[1., 0., 0., 0.], [0., 0., 0., 1.]]);
    let expected = array![[1., 0., 0., 0.], [0., 0., 0., 1.], [0., 0., 1., 1.], [1., 1., 0., 0.]];
    assert_eq!(templates(0.7, 2), expected);
    assert_eq!(templates(0.7, 10), expected);
}

#[test]
fn fuzzy_art_makes_boxes_that_vigilance_bounds() {
    let settings = ArtSettings { kind: ArtKind::Fuzzy, vigilance: 0.75, ..Default::default() };
    let net = Art::fit(array![[0.1], [0.3], [0.9]].view(), &settings).unwrap();
    assert_near(net.templates().view(), array![[0.1, 0.7], [0.9, 0.1]].view(), 1e-6);

    let net = Art::fit(uniform((300, 5), 1).view(), &settings).unwrap();
    let sides = 5.0 - net.templates().sum_axis(Axis(1));
    assert!(sides.iter().all(|&sum| sum <= 1.25 + 1e-4) && sides.iter().any(|&sum| sum > 1.2));
}

#[test]
fn one_pass_of_kohonens_rule() {
    let mut map = Som::new([1, 2], array![[0.2, 0.6, 0.5, 0.9], [0.8, 0.4, 0.7, 0.3]]).unwrap();
    map.learn(four_vectors().view(), 0.6, 0.0).unwrap();
    let expected = array![[0.032, 0.096, 0.68, 0.984], [0.968, 0.304, 0.112, 0.048]];
    assert_near(map.weights(), expected.view(), 1e-6);
}

#[test]
fn a_chain_orders_itself_under_either_rule() {
    let samples = uniform((500, 1), 1);
    let mut online = Som::new([1, 10], uniform((10, 1), 2)).unwrap();
    for (rate, radius) in [(0.5, 4.0), (0.2, 2.0), (0.05, 0.7)] {
        online.learn(samples.view(), rate, radius).unwrap();
    }
    let batch =
        Som::fit(samples.view(), &SomSettings { grid: Some([1, 10]), ..Default::default() });
    for map in [online, batch.unwrap()] {
        let chain = map.weights().column(0).to_vec();
        assert!(chain.is_sorted() || chain.iter().rev().is_sorted(), "{chain:?}");
        assert!((chain[0] - chain[9]).abs() > 0.7);
    }
}

#[test]
fn cascade_correlation_solves_two_spirals() {
    let points = Array2::from_shape_fn((194, 2), |(row, axis)| {
        let step = (row / 2) as f32;
        let (sine, cosine) = (step * std::f32::consts::PI / 16.0).sin_cos();
        [1.0, -1.0][row % 2] * 6.5 * (104.0 - step) / 104.0 * [sine, cosine][axis]
    });
    let classes = one_hot(&[0, 1].repeat(97), 2);
    let solved = (0..10).filter_map(|seed| {
        let settings = CascadeSettings { seed, max_hidden: 25, ..Default::default() };
        let net = Cascade::fit(points.view(), classes.view(), &settings).unwrap();
        (accuracy(&net.predict(points.view()).unwrap(), &classes) == 1.0).then(|| net.hidden())
    });
    let units: Vec<_> = solved.collect();
    println!("two spirals, hidden units of the seeds that solve it: {units:?}");
    assert!(units.len() >= 9);
}

#[test]
fn elman_predicts_every_third_bit_of_the_xor_stream() {
    let stream = |seed| {
        let pairs = uniform((2000, 2), seed).mapv(|value| value < 0.5);
        let triples =
            pairs.rows().into_iter().flat_map(|pair| [pair[0], pair[1], pair[0] ^ pair[1]]);
        let bits = triples.map(f32::from).collect::<ndarray::Array1<_>>().insert_axis(Axis(1));
        (&bits.slice(s![..-1, ..]) * 2.0 - 1.0, bits.slice(s![1.., ..]).to_owned())
    };
    let (inputs, next) = stream(1);
    let (unseen, unseen_next) = stream(2);
    let net = Elman::fit(inputs.view(), next.view(), &ElmanSettings::default()).unwrap();
    let error = (net.predict(unseen.view()).unwrap() - unseen_next).pow2().mean().unwrap();
    println!("XOR stream, mean squared error: {error:.4}");
    // The best is 1/6, and with no memory 1/4.
    assert!((0.16..0.19).contains(&error));
}
