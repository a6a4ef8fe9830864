//! The pixels whose centres lie inside a polygon.

use std::ops::Range;

/// The most times that the edges of one file's polygons may cross a row of pixels.
pub(super) const MAX_CROSSINGS: usize = 1 << 23;

/// For each row, the runs of columns inside the `rings`, of which inner ones are holes.
///
/// Each crossing of an edge and a row is taken off `allowance`, and `None` means that it ran out.
pub(super) fn runs(
    rings: &[Vec<[f64; 2]>],
    [width, height]: [usize; 2],
    allowance: &mut usize,
) -> Option<Vec<(usize, Range<usize>)>> {
    // The first pixel whose centre is at or beyond a place. A cast turns a negative number into 0.
    let first_from = |place: f64, extent: usize| ((place - 0.5).ceil() as usize).min(extent);
    let mut crossings = Vec::new();
    for ring in rings {
        for (&[x0, y0], &[x1, y1]) in ring.iter().zip(ring.iter().cycle().skip(1)) {
            let rows = first_from(y0.min(y1), height)..first_from(y0.max(y1), height);
            *allowance = allowance.checked_sub(rows.len())?;
            let across = |row: usize| x0 + (row as f64 + 0.5 - y0) / (y1 - y0) * (x1 - x0);
            crossings.extend(rows.map(|row| (row, first_from(across(row), width))));
        }
    }
    // A closed ring crosses each row an even number of times, so the crossings pair up.
    crossings.sort_unstable();
    Some(
        crossings.as_chunks().0.iter().map(|&[(row, start), (_, end)]| (row, start..end)).collect(),
    )
}
