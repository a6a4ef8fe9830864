//! A net gives a class to any numbers, so a scene in other units would get a wrong map and no error.

use bp_core::Scaler;

use crate::{Error, Scene};

/// The largest ratio allowed. Light and season change values far less. A mix-up of 8 and 16 bits, or
/// of the ranges 0 to 1 and 0 to 255, changes them more.
const FACTOR: f32 = 100.0;
/// The most rows, and about the most columns, that are looked at.
const SAMPLES: usize = 32;

/// Refuses a scene most of whose pixels are far larger or smaller than those that `scaler` was fitted to.
pub fn check(scene: &Scene, scaler: &Scaler) -> Result<(), Error> {
    let (bands, _) = scene.bands_and_masks();
    let size = |(centre, gain): (&f32, &f32)| centre.abs() + gain.recip();
    let sizes: Vec<_> = scaler.offsets().iter().zip(scaler.gains()).map(size).collect();
    let ratio = |pixel: &[f32]| {
        let ratios = bands.iter().zip(&sizes).map(|(&band, size)| pixel[band].abs() / size);
        ratios.sum::<f32>() / bands.len() as f32
    };
    let mut reader = scene.reader();
    let mut ratios = Vec::new();
    for y in (0..scene.height()).step_by(scene.height().div_ceil(SAMPLES)) {
        let pixels = reader.row(y)?.chunks(scene.bands()).step_by(scene.width().div_ceil(SAMPLES));
        // No-data and zero say nothing about the units.
        ratios.extend(pixels.map(ratio).filter(|&ratio| ratio > 0.0));
        if median(&mut ratios).is_some_and(|ratio| (1.0 / FACTOR..FACTOR).contains(&ratio)) {
            return Ok(());
        }
    }
    median(&mut ratios).map_or(Ok(()), |ratio| Err(Error::Units { ratio }))
}

fn median(values: &mut [f32]) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    values.get(values.len() / 2).copied()
}
