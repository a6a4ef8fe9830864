//! The textbook recipe on a made-up picture of forest, valley and river.
//!
//! `cargo run -p landcover --example three_bands -- FOLDER` leaves the picture and its map in the folder.

use std::path::PathBuf;

use bp_core::random::rand::Rng;
use landcover::{Labels, Model, Recipe, Scene, Settings};

const CLASSES: [(&str, [u8; 3]); 3] =
    [("forest", [50, 95, 45]), ("valley", [120, 125, 75]), ("river", [55, 80, 110])];

/// A river winds down a valley between wooded hills.
fn ground(x: u32, y: u32) -> (&'static str, [u8; 3]) {
    let from_river = (x as f32 - 160.0 - 50.0 * (y as f32 / 35.0).sin()).abs();
    CLASSES[usize::from(from_river < 70.0) + usize::from(from_river < 20.0)]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).map_or_else(std::env::temp_dir, PathBuf::from);
    let mut rng = bp_core::random::seeded(1);
    let noisy = |x, y| image::Rgb(ground(x, y).1.map(|level| level + rng.random_range(0..40)));
    image::RgbImage::from_fn(320, 240, noisy).save(folder.join("valley.png"))?;

    let scene = Scene::open(&[folder.join("valley.png")])?;
    let mut labels = Labels::default();
    for (x, y) in (0..320).flat_map(|x| (0..240).map(move |y| (x, y))) {
        labels.add(x as usize, y as usize, ground(x, y).0)?;
    }
    // The recipe takes 64 pixels of each class from the labels.
    let model = Model::train(
        &scene,
        &labels,
        &Settings { recipe: Recipe::Textbook, ..Default::default() },
    )?;
    model.write_map(&scene, folder.join("valley-map.png"))?;
    let accuracy = model.evaluate(&scene, &labels)?.confusion.accuracy();
    println!(
        "{:.2}% of all pixels are right in {}",
        100.0 * accuracy,
        folder.join("valley-map.png").display()
    );
    Ok(())
}
