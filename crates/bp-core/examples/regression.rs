//! Fits a curve with early stopping, saves the model and its learning curve, and uses it on a stream.

use bp_core::chart::Chart;
use bp_core::ndarray::Array;
use bp_core::{Config, Model, ModelFile, Samples, Scratch, Trainer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let degrees = Array::from_shape_fn((720, 1), |(row, _)| row as f32 / 2.0);
    let sines = degrees.mapv(|angle| angle.to_radians().sin());

    let config = Config { holdout: 0.2, patience: Some(30), epochs: 500, ..Config::default() };
    let mut trainer = Trainer::new(config, Samples::values(degrees.view(), sines.view()), None)?;
    let stop = trainer.run()?;
    println!("stopped after {} epochs, as {stop}", trainer.history().len());

    let folder = tempfile::tempdir()?.keep();
    trainer.model().save(folder.join("sine.model"))?;
    std::fs::write(
        folder.join("sine.svg"),
        Chart::learning_curve("Sine", trainer.history()).to_string(),
    )?;
    println!("the model and its learning curve are in {}", folder.display());

    let model = Model::load(folder.join("sine.model"))?;
    let mut scratch = Scratch::default();
    for angle in [30.0, 90.0, 210.0] {
        println!("sin {angle}° = {:.2}", model.predict_with(&[angle], &mut scratch)?[0]);
    }
    Ok(())
}
