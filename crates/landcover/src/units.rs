//! A net gives a class to any numbers, so a scene in other units would get a wrong map and no error.

use bp_core::Scaler;

use crate::raster::Reader;
use crate::{Error, Scene};

/// Light and season stay far within this factor. 8 bits against 16 do not, nor 0 to 1 against 0 to 255.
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
    let (mut reader, mut ratios) = (Reader::new(scene), Vec::new());
    for y in (0..scene.height()).step_by(scene.height().div_ceil(SAMPLES)) {
        let pixels = reader.row(y)?.chunks(scene.bands()).step_by(scene.width().div_ceil(SAMPLES));
        // No-data and black are alike in all units.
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
