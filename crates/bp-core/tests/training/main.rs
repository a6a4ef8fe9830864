//! The rules, the trainer and its models, as users call them.

mod files;
mod remedies;
mod reports;
mod rules;
mod trainer;

use bp_core::ndarray::{Array2, array};
use bp_core::random::{rand::Rng, seeded};
use bp_core::{Config, Samples, Stop, Trainer};

const XOR_LABELS: [usize; 4] = [0, 1, 1, 0];

fn xor_inputs() -> Array2<f32> {
    array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]
}

fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    let mut rng = seeded(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.random_range(-1.0..1.0))
}

/// Points far from the origin, each labelled with its quarter of their square.
fn quarters(rows: usize, seed: u64) -> (Array2<f32>, Vec<usize>) {
    let points = uniform(rows, 2, seed);
    let labels = points
        .outer_iter()
        .map(|at| usize::from(at[0] > 0.0) + 2 * usize::from(at[1] > 0.0))
        .collect();
    (points * 50.0 + 1000.0, labels)
}

fn train(config: Config, samples: Samples) -> (Trainer, Stop) {
    let mut trainer = Trainer::new(config, samples, None).unwrap();
    let stop = trainer.run().unwrap();
    (trainer, stop)
}

#[track_caller]
fn assert_close<'a>(found: impl IntoIterator<Item = &'a f32>, expected: &[f64], within: f64) {
    let found = Vec::from_iter(found.into_iter().map(|&value| f64::from(value)));
    let close =
        found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= within);
    assert!(close && found.len() == expected.len(), "{found:?} against {expected:?}");
}
