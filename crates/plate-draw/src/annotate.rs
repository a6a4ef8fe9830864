use image::{Rgb, RgbImage};
use plate_pipeline::{Frame, Readings};

use crate::canvas::{self, READ, REFUSED};

/// The photo with each plate outlined under its text: green if it was read, orange if refused.
pub fn annotate(frame: &Frame, readings: &Readings) -> RgbImage {
    let mut photo = frame.to_rgb();
    for plate in readings.refused.iter().chain(&readings.plates) {
        let colour = if plate.reason.is_none() { READ } else { REFUSED };
        // Text stays legible when the whole photo is fitted to a screen.
        let least = (frame.width().max(frame.height()) as f32 / 50.0).max(14.0);
        let height = (plate.corners.width() / 5.0).max(least).min(400.0) as u32;
        canvas::outline(&mut photo, &plate.corners, 1 + height / 12, colour);
        let label = canvas::text(&plate.text, height, Rgb([0; 3]), colour);
        let [[left, top], [_, bottom]] =
            plate.corners.bounds().map(|point| point.map(|v| v as i64));
        let above = top - i64::from(label.height() + height / 6);
        let place = |wanted: i64, size: u32, room: u32| {
            wanted.min(i64::from(room) - i64::from(size)).max(0)
        };
        let x = place(left, label.width(), photo.width());
        let y = place(if above >= 0 { above } else { bottom }, label.height(), photo.height());
        image::imageops::replace(&mut photo, &label, x, y);
    }
    photo
}

#[cfg(test)]
mod tests {
    use plate_pipeline::layout::{Form, Layouts};
    use plate_pipeline::{Plate, Quad, Refusal};

    use super::*;

    fn plate(corners: Quad, reason: Option<Refusal>) -> Plate {
        Plate {
            reason,
            ..Plate::certain("京A12?45", Layouts::builtin().commonest(Form::ONE_ROW), corners)
        }
    }

    #[test]
    fn a_plate_gets_an_outline_and_a_label_and_stays_visible() {
        let grey = Rgb([100; 3]);
        let photo = RgbImage::from_pixel(300, 200, grey);
        let readings = Readings {
            plates: vec![plate(Quad::rectangle([50.0, 60.0], [150.0, 90.0]), None)],
            refused: vec![plate(
                Quad::rectangle([250.0, 170.0], [350.0, 210.0]),
                Some(Refusal::CutByFrame),
            )],
        };
        let drawn = annotate(&(&photo).try_into().unwrap(), &readings);
        assert_eq!([drawn[(100, 90)], drawn[(100, 75)], drawn[(250, 190)]], [READ, grey, REFUSED]);
        assert!((50..130).filter(|&x| drawn[(x, 45)][1] < 60).count() > 7, "the label has ink");
    }

    #[test]
    fn a_plate_larger_than_its_picture_is_drawn() {
        let photo = RgbImage::new(1, 1);
        let plates = vec![plate(Quad::rectangle([-1e9; 2], [1e9; 2]), None)];
        let drawn =
            annotate(&(&photo).try_into().unwrap(), &Readings { plates, refused: Vec::new() });
        assert_eq!(drawn.into_raw(), READ.0);
    }
}
