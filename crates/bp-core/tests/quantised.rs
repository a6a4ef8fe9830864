//! The 8-bit nets against the float nets that they stand for.

use bp_core::Activation::{Linear, Relu, Tanh};
use bp_core::random::{rand::Rng, seeded};
use bp_core::simd::InstructionSet;
use bp_core::{Layer, ModelFile, Network, Pass, Quantised, QuantisedPass, Shape};

/// A net, samples for it, and its input range. The sizes fall on and off every tile edge.
fn cases() -> Vec<(Network, Vec<f32>, Option<f32>)> {
    let picture = [
        Layer::conv(16, [3, 3], Relu).stride([2, 2]).with_batch_norm(),
        Layer::conv(48, [3, 3], Relu).stride([2, 1]),
        Layer::conv(32, [1, 7], Relu),
        Layer::conv(9, [1, 1], Linear),
    ];
    let features = [Layer::dense(112, Relu), Layer::dense(73, Relu)];
    let mut rng = seeded(1);
    let mut case = |shape: Shape, layers: &[Layer], samples: usize, low: f32, range| {
        let inputs = (0..samples * shape.size()).map(|_| rng.random_range(low..3.9)).collect();
        (Network::new(shape, layers, 2).unwrap(), inputs, range)
    };
    vec![
        case(Shape::new(13, 21, 1), &picture, 5, -4.0, Some(4.0)),
        case(Shape::new(2, 3, 5), &features, 59, 0.0, None),
    ]
}

/// The root mean square of the differences, as a share of that of `expected`.
fn relative_error(found: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(found.len(), expected.len());
    let missed: f32 =
        found.iter().zip(expected).map(|(found, expected)| (found - expected).powi(2)).sum();
    (missed / expected.iter().map(|expected| expected * expected).sum::<f32>()).sqrt()
}

#[test]
fn bytes_follow_floats_and_every_level_gives_the_same_bits() {
    for (network, inputs, range) in cases() {
        let quantised = Quantised::new(&network, &inputs, range).unwrap();
        let found = quantised.forward(&inputs, &mut QuantisedPass::default()).unwrap().to_vec();
        for (floats, tolerance) in [(network, 0.04), (quantised.to_network(), 0.015)] {
            let error =
                relative_error(&found, floats.forward(&inputs, &mut Pass::default()).unwrap());
            assert!(error < tolerance, "{error}");
        }
        let reloaded = Quantised::from_bytes(&quantised.to_bytes().unwrap()).unwrap();
        for set in InstructionSet::available() {
            let name = set.name();
            assert_eq!(
                reloaded.forward(&inputs, &mut QuantisedPass::with_instructions(set)).unwrap(),
                found,
                "{name}"
            );
        }
    }
}

#[test]
fn the_largest_inputs_and_weights_do_not_overflow() {
    let mut network = Network::dense(&[64, 2], Relu, Linear, 0).unwrap();
    network.weights_mut(0).assign(&bp_core::ndarray::arr1(&[1.0, -1.0]));
    let quantised = Quantised::new(&network, &[1.0; 64], None).unwrap();
    for set in InstructionSet::available() {
        let name = set.name();
        let mut pass = QuantisedPass::with_instructions(set);
        assert!(
            relative_error(quantised.forward(&[9.0; 64], &mut pass).unwrap(), &[64.0, -64.0])
                < 1e-4,
            "{name}"
        );
    }
}

#[test]
fn a_picture_of_bytes_gives_what_its_floats_give() {
    let (network, inputs, range) = cases().remove(0);
    let quantised = Quantised::new(&network, &inputs, range).unwrap();
    let bytes: Vec<u8> = (0..13 * 21).map(|index| (index * 7919 % 256) as u8).collect();
    let floats: Vec<f32> = bytes.iter().map(|&byte| (f32::from(byte) - 128.0) / 32.0).collect();
    let mut rows = bytes.chunks(21);
    let mut pass = QuantisedPass::default();
    let expected = quantised.forward(&floats, &mut pass).unwrap().to_vec();
    assert_eq!(
        quantised
            .forward_bytes([13, 21], &mut pass, |row| row.copy_from_slice(rows.next().unwrap()))
            .unwrap(),
        expected
    );
    assert_eq!(quantised.forward_bytes([40, 6], &mut pass, |_| {}).unwrap().len(), 10 * 3 * 9);
    assert!(quantised.forward_bytes([0, 6], &mut pass, |_| {}).is_err());
}

#[test]
fn nets_that_bytes_cannot_hold_are_refused() {
    for (sizes, hidden) in [([4, 16, 2], Tanh), ([4, 15, 2], Relu)] {
        assert!(
            Quantised::new(&Network::dense(&sizes, hidden, Linear, 0).unwrap(), &[1.0; 4], None)
                .is_err()
        );
    }
    assert!(
        Quantised::new(&Network::dense(&[4, 16, 2], Relu, Linear, 0).unwrap(), &[], None).is_err()
    );
}
