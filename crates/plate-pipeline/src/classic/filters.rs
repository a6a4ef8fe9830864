//! The textbook's three image operations: a box blur, Otsu's threshold and connected components.

use image::GrayImage;

/// The mean over a square of `2 * radius + 1` pixels, across and then down. Edge pixels repeat.
pub fn box_blur(picture: &GrayImage, radius: u32) -> GrayImage {
    // Each pass blurs the rows and transposes, so two passes blur both ways and restore the shape.
    let blur_and_transpose = |picture: &GrayImage| {
        let last = picture.width() - 1;
        let mut blurred = GrayImage::new(picture.height(), picture.width());
        for y in 0..picture.height() {
            let padded = |x: u32| u32::from(picture[(x.saturating_sub(radius).min(last), y)][0]);
            let mut sum: u32 = (0..2 * radius).map(padded).sum();
            for x in 0..=last {
                sum += padded(x + 2 * radius);
                blurred[(y, x)][0] = (sum / (2 * radius + 1)) as u8;
                sum -= padded(x);
            }
        }
        blurred
    };
    blur_and_transpose(&blur_and_transpose(picture))
}

/// The tone that best parts the pixels into two classes: those up to it, and those above it.
pub fn otsu_level(picture: &GrayImage) -> u8 {
    let mut histogram = [0.0; 256];
    for &tone in picture.iter() {
        histogram[usize::from(tone)] += 1.0;
    }
    let count = picture.len() as f64;
    let sum: f64 = picture.iter().map(|&tone| f64::from(tone)).sum();
    let mut dark_count = 0.0;
    let mut dark_sum = 0.0;
    let mut best = (0, 0.0);
    for (level, pixels) in (0..=u8::MAX).zip(histogram) {
        dark_count += pixels;
        dark_sum += f64::from(level) * pixels;
        let light_count = count - dark_count;
        let distance = dark_sum / dark_count - (sum - dark_sum) / light_count;
        // With an empty class this is NaN, which is never the best.
        let variance_between = dark_count * light_count * distance.powi(2);
        if variance_between > best.1 {
            best = (level, variance_between);
        }
    }
    best.0
}

/// For each pixel, 0 if it is no brighter than `level`, or else the number of its piece, from 1.
/// Pixels that touch at a corner are in one piece.
pub fn connected_components(picture: &GrayImage, level: u8) -> Vec<usize> {
    let tones = picture.as_raw();
    let [width, height] = [picture.width(), picture.height()].map(|side| side as usize);
    let around = |place: usize, count: usize| place.saturating_sub(1)..count.min(place + 2);
    let mut pieces = vec![0; tones.len()];
    let mut count = 0;
    for seed in 0..tones.len() {
        if tones[seed] <= level || pieces[seed] != 0 {
            continue;
        }
        count += 1;
        pieces[seed] = count;
        let mut frontier = vec![seed];
        while let Some(pixel) = frontier.pop() {
            for y in around(pixel / width, height) {
                for neighbour in around(pixel % width, width).map(|x| y * width + x) {
                    if tones[neighbour] > level && pieces[neighbour] == 0 {
                        pieces[neighbour] = count;
                        frontier.push(neighbour);
                    }
                }
            }
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_picture_is_blurred_split_and_labelled() {
        let tones = vec![200, 10, 10, 180, 10, 190, 20, 10, 10, 10, 20, 10];
        let picture = GrayImage::from_vec(4, 3, tones).unwrap();
        assert_eq!(otsu_level(&picture), 20);
        assert_eq!(connected_components(&picture, 20), [1, 0, 0, 2, 0, 1, 0, 0, 0, 0, 0, 0]);
        // Across, the first column becomes 136, 70 and 10.
        let blurred = box_blur(&picture, 1);
        assert_eq!([0, 1, 2].map(|y| blurred[(0, y)][0]), [114, 72, 30]);
    }
}
