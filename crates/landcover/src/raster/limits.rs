//! The largest scenes that are read.

use crate::RasterError;

/// The most bands in a scene.
pub const MAX_BANDS: usize = 1024;
/// The most values in one row of a scene, all bands counted.
pub const MAX_ROW_VALUES: usize = 1 << 24;
/// The most pixels in a scene.
pub const MAX_PIXELS: u64 = 1 << 32;

pub fn limit(within: bool, limit: &'static str) -> Result<(), RasterError> {
    if within { Ok(()) } else { Err(RasterError::TooLarge(limit)) }
}
