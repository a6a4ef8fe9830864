//! The nets through their public interface.

mod behaviour;
mod figures;
mod files;
mod worked;

use bp_core::random::rand::Rng;
use bp_core::random::seeded;
use ndarray::{Array2, ArrayView2};

/// Values from 0 to 1.
fn uniform(shape: (usize, usize), seed: u64) -> Array2<f32> {
    let mut rng = seeded(seed);
    Array2::from_shape_simple_fn(shape, || rng.random())
}

fn one_hot(classes: &[usize], count: usize) -> Array2<f32> {
    Array2::from_shape_fn((classes.len(), count), |(row, class)| f32::from(classes[row] == class))
}

/// The share of the rows whose largest output is at their one-hot target.
fn accuracy(outputs: &Array2<f32>, targets: &Array2<f32>) -> f32 {
    let rows = outputs.rows().into_iter().zip(targets.rows());
    let right = rows.filter(|(outputs, target)| {
        outputs.iter().filter(|&&output| output >= outputs.dot(target)).count() == 1
    });
    right.count() as f32 / outputs.nrows() as f32
}

#[track_caller]
fn assert_near(found: ArrayView2<f32>, expected: ArrayView2<f32>, tolerance: f32) {
    assert_eq!(found.dim(), expected.dim(), "{found}");
    assert!(
        (&found - &expected).iter().all(|gap| gap.abs() <= tolerance),
        "{found}\nis not\n{expected}"
    );
}
