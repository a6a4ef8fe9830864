//! Cascade-correlation grows until it tells two spirals apart.

use classic_nets::ndarray::Array2;
use classic_nets::{Cascade, CascadeSettings, Error};

fn main() -> Result<(), Error> {
    let points = Array2::from_shape_fn((194, 2), |(row, axis)| {
        let step = (row / 2) as f32;
        let side = [1.0, -1.0][row % 2];
        let (sine, cosine) = (step * std::f32::consts::PI / 16.0).sin_cos();
        side * 6.5 * (104.0 - step) / 104.0 * [sine, cosine][axis]
    });
    let classes = Array2::from_shape_fn((194, 2), |(row, class)| f32::from(row % 2 == class));
    let net = Cascade::fit(points.view(), classes.view(), &CascadeSettings::default())?;
    let right =
        (net.predict(points.view())? * classes).iter().filter(|&&chance| chance > 0.5).count();
    println!("{right} of 194 right with {} hidden units", net.hidden());
    Ok(())
}
