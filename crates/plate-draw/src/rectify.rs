use image::{RgbImage, imageops};
use plate_pipeline::{Frame, Plate};

/// What is shown around the plate, in its sizes, so that a character which the reader lost shows too.
const MARGIN: [f32; 2] = [0.12, 0.12];

/// A plate as if seen from straight ahead, `height` pixels high.
pub fn rectify(frame: &Frame, plate: &Plate, height: u32) -> RgbImage {
    let area = plate.corners.grown(MARGIN);
    let to_frame = area.homography();
    let width_for =
        |height: u32| (height as f32 * plate.layout.grid.aspect_ratio().clamp(1.0, 6.0)) as u32;
    // Sampled finely and then averaged, which suits a plate that is smaller than the result or larger.
    let rows = (area.height() as u32).clamp(2 * height, 4 * height);
    let columns = width_for(rows);
    let fine = RgbImage::from_fn(columns, rows, |column, row| {
        let [x, y] = to_frame
            .apply([(column as f32 + 0.5) / columns as f32, (row as f32 + 0.5) / rows as f32]);
        let is_inside =
            (0.0..frame.width() as f32).contains(&x) && (0.0..frame.height() as f32).contains(&y);
        if is_inside { frame.rgb(x as usize, y as usize).into() } else { [128; 3].into() }
    });
    imageops::thumbnail(&fine, width_for(height), height)
}
