use image::{Rgb, RgbImage};
use plate_pipeline::Quad;

/// A blur or a mosaic can be undone for seven characters of a known typeface, so nothing of them is kept.
const COVER: Rgb<u8> = Rgb([128; 3]);

/// Paints over areas, such as those of [`Reader::locate`](plate_pipeline::Reader::locate).
pub fn redact(picture: &mut RgbImage, areas: &[Quad]) {
    let size = [picture.width() as usize, picture.height() as usize];
    for [x, y] in areas.iter().flat_map(|area| area.pixels(size)) {
        picture[(x as u32, y as u32)] = COVER;
    }
}
