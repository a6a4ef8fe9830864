//! The vector kernels against a plain twin, and the backward pass against numerical gradients.

use bp_core::Activation::{Bipolar, Linear, Logistic, Relu, Tanh, Threshold};
use bp_core::ndarray::{Array1, Array2, Array4, Axis, s};
use bp_core::random::{rand::Rng, seeded};
use bp_core::{Error, Layer, Network, Pass, Shape, Window, simd};

/// The training forward pass in `f64`, written for clarity alone.
fn plain_forward(network: &Network, parameters: &[f64], inputs: &[f64]) -> Vec<f64> {
    let shape = network.input();
    let samples = inputs.len() / shape.size();
    let mut values = Array4::from_shape_vec(
        (samples, shape.height, shape.width, shape.channels),
        inputs.to_vec(),
    )
    .unwrap();
    let mut parameters = parameters.iter().copied();
    for layer in network.layers() {
        let (_, height, width, channels) = values.dim();
        let whole = Window { size: [height, width], stride: [1, 1], padding: [0, 0] };
        let Window { size, stride, padding: [top, left] } = layer.window.unwrap_or(whole);
        let mut padded = Array4::zeros((samples, height + 2 * top, width + 2 * left, channels));
        padded.slice_mut(s![.., top..top + height, left..left + width, ..]).assign(&values);
        let windows = padded
            .windows_with_stride((1, size[0], size[1], channels), (1, stride[0], stride[1], 1));
        let fan_in = size[0] * size[1] * channels;
        let rows: Array1<f64> = windows.into_iter().flat_map(|window| window.to_owned()).collect();
        let rows = rows.to_shape((rows.len() / fan_in, fan_in)).unwrap();
        let mut take =
            |rows| Array2::from_shape_fn((rows, layer.units), |_| parameters.next().unwrap());
        let weights = take(fan_in);
        let biases = take(1);
        let mut sums = rows.dot(&weights);
        if layer.batch_norm {
            let deviation = (sums.var_axis(Axis(0), 0.0) + 1e-5).sqrt();
            sums = (&sums - sums.mean_axis(Axis(0)).unwrap()) / deviation * take(1);
        }
        let outputs = (sums + biases).mapv(|sum| match layer.activation {
            Linear => sum,
            Relu => sum.max(0.0),
            Tanh => sum.tanh(),
            Bipolar => (1.0 - (-sum).exp()) / (1.0 + (-sum).exp()),
            Threshold => f64::from(sum >= 0.0),
            Logistic => 1.0 / (1.0 + (-sum).exp()),
        });
        let down = (height + 2 * top - size[0]) / stride[0] + 1;
        let across = (width + 2 * left - size[1]) / stride[1] + 1;
        values = outputs.to_shape((samples, down, across, layer.units)).unwrap().to_owned();
    }
    values.into_iter().collect()
}

fn noise(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = seeded(seed);
    (0..len).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn widen<'a>(values: impl IntoIterator<Item = &'a f32>) -> Vec<f64> {
    values.into_iter().map(|&value| value.into()).collect()
}

/// Nets whose sizes fall on and off every tile edge, each with a batch size.
fn cases() -> Vec<(Network, usize)> {
    let mut nets = Vec::new();
    for (sizes, samples) in [
        ([1, 1, 1], 1),
        ([13, 12, 10], 1),
        ([5, 70, 3], 7),
        ([36, 64, 34], 101),
        ([9, 131, 17], 50),
    ] {
        nets.push((Network::dense(&sizes, Tanh, Logistic, 1).unwrap(), samples));
    }
    nets.push((Network::dense(&[4, 20, 9, 2], Bipolar, Linear, 1).unwrap(), 1));
    let strided = [
        Layer::conv(16, [4, 4], Relu).stride([2, 2]).with_batch_norm(),
        Layer::conv(48, [3, 3], Tanh).stride([2, 1]).with_batch_norm(),
        Layer::conv(5, [1, 3], Relu),
        Layer::dense(7, Linear),
    ];
    let ragged = [
        Layer::conv(7, [3, 2], Logistic).padding([0, 1]).with_batch_norm(),
        Layer::conv(19, [2, 3], Linear).stride([3, 2]),
        Layer::dense(3, Tanh).with_batch_norm(),
    ];
    nets.push((Network::new(Shape::new(10, 14, 1), &strided, 2).unwrap(), 3));
    nets.push((Network::new(Shape::new(9, 8, 3), &ragged, 3).unwrap(), 5));
    for (network, _) in &mut nets {
        let moved =
            network.packed_parameters() + Array1::from(noise(network.parameter_count(), 4)) * 0.1;
        network.set_packed_parameters(&moved.to_vec()).unwrap();
    }
    nets
}

#[test]
fn every_level_matches_the_plain_forward_pass() {
    for (name, level) in simd::available() {
        let mut pass = Pass::at_level(level);
        for (network, samples) in cases() {
            let inputs = noise(samples * network.input().size(), 5);
            let expected =
                plain_forward(&network, &widen(&network.packed_parameters()), &widen(&inputs));
            let found = network.forward_training(&inputs, &mut pass).unwrap();
            assert_eq!(found.len(), expected.len());
            for (found, expected) in widen(found).iter().zip(expected) {
                assert!((found - expected).abs() < 2e-5, "{name}: {found} against {expected}");
            }
        }
    }
}

#[test]
fn every_level_matches_numerical_gradients() {
    for (network, samples) in cases() {
        let inputs = noise(samples * network.input().size(), 6);
        let output_gradient = noise(samples * network.output().size(), 7);
        let count = network.parameter_count();
        let point = widen(network.packed_parameters().iter().chain(&inputs));
        let loss = |place: usize, step: f64| -> f64 {
            let mut point = point.clone();
            point[place] += step;
            let outputs = plain_forward(&network, &point[..count], &point[count..]);
            outputs.iter().zip(widen(&output_gradient)).map(|(output, grad)| output * grad).sum()
        };
        let places =
            (0..point.len()).step_by(point.len() / 400 + 1).chain(count.saturating_sub(40)..count);
        let numerical: Vec<_> =
            places.map(|place| (place, (loss(place, 1e-6) - loss(place, -1e-6)) / 2e-6)).collect();
        for (name, level) in simd::available() {
            let mut pass = Pass::at_level(level);
            let mut gradient = vec![0.0; network.parameters().len()];
            network.forward_training(&inputs, &mut pass).unwrap();
            let at_inputs = network
                .backward_to_inputs(&inputs, &output_gradient, &mut pass, &mut gradient)
                .unwrap();
            let mut found: Vec<f32> = network
                .parameter_places()
                .map(|place| std::mem::take(&mut gradient[place]))
                .collect();
            assert!(gradient.iter().all(|&grad| grad == 0.0), "{name}: the padding got a gradient");
            found.extend(at_inputs);
            for &(place, expected) in &numerical {
                let error = (f64::from(found[place]) - expected).abs();
                assert!(
                    error < 2e-4 * (1.0 + expected.abs()),
                    "{name}, {place}: {} against {expected}",
                    found[place]
                );
            }
        }
    }
}

#[test]
fn folding_batch_norm_keeps_the_outputs() {
    for (mut network, samples) in cases() {
        let inputs = noise(samples * network.input().size(), 8);
        let mut pass = Pass::default();
        let trained = network.forward_training(&inputs, &mut pass).unwrap().to_vec();
        network.track_moments(&pass, 1.0);
        for network in [network.folded(), network] {
            let found = network.forward(&inputs, &mut pass).unwrap();
            assert!(
                found.iter().zip(&trained).all(|(found, trained)| (found - trained).abs() < 1e-4)
            );
        }
    }
}

#[test]
fn predict_takes_rows_in_any_memory_order() {
    let network = Network::dense(&[3, 4, 2], Tanh, Linear, 0).unwrap();
    let columns = Array2::from_shape_vec((3, 6000), noise(18_000, 9)).unwrap();
    let found = network.predict(columns.t()).unwrap();
    let last =
        network.forward(&columns.column(5999).to_vec(), &mut Pass::default()).unwrap().to_vec();
    assert!(found.row(5999).iter().zip(last).all(|(found, last)| (found - last).abs() < 1e-6));
    assert_eq!(network.predict(columns.t().slice(s![..0, ..])).unwrap().dim(), (0, 2));
}

#[test]
fn huge_inputs_saturate_and_nan_shows() {
    for (activation, low) in [(Logistic, 0.0), (Tanh, -1.0)] {
        let mut network = Network::dense(&[1, 1], Linear, activation, 0).unwrap();
        network.set_packed_parameters(&[1.0, 0.0]).unwrap();
        let mut pass = Pass::default();
        let outputs = network.forward(&[1e30, -1e30, f32::NAN], &mut pass).unwrap();
        assert!(outputs[0] == 1.0 && (outputs[1] - low).abs() < 1e-30 && outputs[2].is_nan());
    }
}

#[test]
fn sigmoids_keep_to_their_error_budget() {
    let sums = Vec::from_iter((-100_000..100_000).map(|step| step as f32 / 999.0));
    for activation in [Logistic, Tanh, Bipolar] {
        let mut network = Network::dense(&[1, 1], Linear, activation, 0).unwrap();
        network.set_packed_parameters(&[1.0, 0.0]).unwrap();
        let expected = plain_forward(&network, &[1.0, 0.0], &widen(&sums));
        for (name, level) in simd::available() {
            let found = widen(network.forward(&sums, &mut Pass::at_level(level)).unwrap());
            let errors =
                found.iter().zip(&expected).map(|(found, expected)| (found - expected).abs());
            let worst = errors.fold(0.0, f64::max);
            assert!(worst < 2e-7, "{name}, {activation:?}: {worst}");
        }
    }
}

#[test]
fn misuse_is_an_error() {
    let network = Network::dense(&[3, 2], Tanh, Linear, 0).unwrap();
    let mut pass = Pass::default();
    assert!(matches!(network.forward(&[0.0; 4], &mut pass), Err(Error::Size { .. })));
    assert!(matches!(network.forward(&[], &mut pass), Err(Error::Size { .. })));
    network.forward(&[0.0; 3], &mut pass).unwrap();
    assert_eq!(
        network.backward(&[0.0; 3], &[0.0; 2], &mut pass, &mut []),
        Err(Error::NoForwardPass)
    );
    for sizes in [&[][..], &[3], &[3, 0], &[0, 3], &[1 << 20, 1 << 20], &[usize::MAX, usize::MAX]] {
        assert!(matches!(Network::dense(sizes, Tanh, Linear, 0), Err(Error::Architecture(_))));
    }
}

#[test]
fn a_stride_that_would_overflow_is_refused() {
    let layer = Layer::conv(1, [2, 2], Relu).stride([usize::MAX, 1]);
    assert!(Network::new(Shape::new(2, 2, 1), &[layer], 0).is_err());
}
