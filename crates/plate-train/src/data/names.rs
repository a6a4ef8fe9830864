//! Labels that are written in the names of photos.

use std::path::Path;

use plate_pipeline::Quad;
use plate_pipeline::layout::{Layouts, PROVINCES};

use crate::data::labels::{Label, normalise};

/// CCPD's names count in these orders.
const CCPD_PROVINCES: &str = "皖沪津渝冀晋蒙辽吉黑苏浙京闽赣鲁豫鄂湘粤桂琼川贵云藏陕甘青宁新";
const CCPD_SERIAL: &str = "ABCDEFGHJKLMNPQRSTUVWXYZ0123456789";

/// The label of a photo that is named after its one plate, as `京A12345_2.jpg` is, or named as in CCPD.
pub fn label_from_name(file: &Path) -> Option<Label> {
    let name = file.file_stem()?.to_str()?;
    let (text, corners) = ccpd(name)
        .map(|(text, quad)| (text, Some(quad)))
        .or_else(|| Some((plate_in(name)?, None)))?;
    Some(Label { file: file.into(), text, corners, colour: None })
}

/// The fields are area, tilt, box, corners, characters, brightness and blur.
fn ccpd(name: &str) -> Option<(String, Quad)> {
    let [_, _, _, corners, characters, _, _] = name.split('-').collect::<Vec<_>>()[..] else {
        return None;
    };
    let character = |(place, index): (usize, &str)| {
        if place == 0 { CCPD_PROVINCES } else { CCPD_SERIAL }.chars().nth(index.parse().ok()?)
    };
    let text: String = characters.split('_').enumerate().map(character).collect::<Option<_>>()?;
    let corner = |pair: &str| {
        let (x, y) = pair.split_once(['&', ','])?;
        Some([x.parse::<u16>().ok()?.into(), y.parse::<u16>().ok()?.into()])
    };
    let mut corners =
        <[_; 4]>::try_from(corners.split('_').map(corner).collect::<Option<Vec<_>>>()?).ok()?;
    // They start at the bottom right.
    corners.rotate_left(2);
    Layouts::builtin().find(&text).map(|_| (text, Quad(corners)))
}

fn plate_in(name: &str) -> Option<String> {
    let mut parts = vec![String::new()];
    for character in name.chars() {
        // A dash or a space may stand inside a plate, but once it is long enough they end it.
        let long = parts.last().is_some_and(|part| normalise(part).chars().count() >= 7);
        // An armed-police plate has its province after WJ.
        let is_armed_police = parts.last().is_some_and(|part| normalise(part) == "WJ");
        if PROVINCES.contains(character) && !is_armed_police
            || "_(".contains(character)
            || (long && !character.is_alphanumeric())
        {
            parts.push(String::new());
        }
        parts.last_mut()?.push(character);
    }
    let mut plates = parts
        .iter()
        .map(|part| normalise(part))
        .filter(|text| Layouts::builtin().find(text).is_some());
    plates.next().filter(|_| plates.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plates_are_found_in_names_as_people_write_them() {
        let cases = [
            ("京A12345.jpg", Some("京A12345")),
            ("京a·12345 (2).JPG", Some("京A12345")),
            ("gate-2-京A-12345_front.png", Some("京A12345")),
            ("京AD1234-5.jpg", Some("京AD1234")),
            ("20270101_沪AD12345.jpg", Some("沪AD12345")),
            ("京A12345_沪B54321.jpg", None),
            ("IMG_0001.jpg", None),
            ("gate_WJ粤6788B.jpg", Some("WJ粤6788B")),
        ];
        for (name, text) in cases {
            assert_eq!(
                label_from_name(name.as_ref()).map(|label| label.text).as_deref(),
                text,
                "{name}"
            );
        }
    }

    #[test]
    fn a_ccpd_name_gives_the_text_and_the_corners() {
        let label = label_from_name(
            "02-90_85-10&20_110&60-110&58_12&60_10&20_108&22-12_1_24_0_33_8_25-99-40.jpg".as_ref(),
        )
        .unwrap();
        assert_eq!(label.text, "京B0A9J1");
        assert_eq!(
            label.corners,
            Some(Quad([[10.0, 20.0], [108.0, 22.0], [110.0, 58.0], [12.0, 60.0]]))
        );
    }
}
