//! The built-in reader on the fixtures, as they are and altered.

use image::{RgbImage, imageops};
use plate_pipeline::{Colour, Frame, Kind, Picture, Plate, Reader, Readings, Refusal};

fn fixture(name: &str) -> RgbImage {
    let path = format!("{}/../../fixtures/{name}.jpg", env!("CARGO_MANIFEST_DIR"));
    Picture::open(path).unwrap().frame().to_rgb()
}

fn read(picture: &RgbImage) -> Readings {
    Reader::default().read(&Frame::try_from(picture).unwrap())
}

fn only_plate(picture: &RgbImage) -> Plate {
    let [plate] = read(picture).plates.try_into().unwrap();
    plate
}

#[test]
fn every_kind_is_read_with_its_colour() {
    let cases = [
        ("car", "京A12345", Kind::Ordinary, Colour::Blue),
        ("lorry", "鲁H7K208", Kind::Ordinary, Colour::Yellow),
        ("new-energy", "沪AD51936", Kind::NewEnergy, Colour::Green),
        ("bus", "粤B40721D", Kind::LargeNewEnergy, Colour::YellowGreen),
        ("two-row", "豫C63094", Kind::TwoRow, Colour::Yellow),
        ("trailer", "冀J5182挂", Kind::Trailer, Colour::Yellow),
        ("school", "苏E2760学", Kind::School, Colour::Yellow),
        ("police", "川A3859警", Kind::Police, Colour::White),
        ("hong-kong", "粤ZF647港", Kind::HongKong, Colour::Black),
        ("embassy", "224578使", Kind::Embassy, Colour::Black),
        ("consulate", "沪13609领", Kind::Consulate, Colour::Black),
        ("motorcycle", "浙G8N431", Kind::Motorcycle, Colour::Yellow),
    ];
    for (name, text, kind, colour) in cases {
        let plate = only_plate(&fixture(name));
        assert_eq!((plate.text.as_str(), plate.kind, plate.colour), (text, kind, colour));
        assert!(plate.characters.iter().all(|character| character.confidence >= plate.confidence));
    }
    assert_eq!(read(&fixture("none")).plates, []);
}

#[test]
fn dozens_of_plates_are_each_read_once() {
    let car = fixture("car");
    let mut tiled = RgbImage::new(6 * 480, 5 * 320);
    imageops::tile(&mut tiled, &car);
    let plates = read(&tiled).plates;
    assert_eq!(Vec::from_iter(plates.iter().map(|plate| plate.text.as_str())), ["京A12345"; 30]);
}

#[test]
fn a_crop_with_no_margin_is_read() {
    let car = fixture("car");
    let [[left, top], [right, bottom]] =
        only_plate(&car).corners.bounds().map(|corner| corner.map(|value| value as u32));
    let crop = imageops::crop_imm(&car, left, top, right - left, bottom - top).to_image();
    assert_eq!(only_plate(&crop).text, "京A12345");
}

#[test]
fn a_covered_character_gives_no_answer_and_is_named() {
    for name in ["car", "new-energy"] {
        let plate = only_plate(&fixture(name));
        let grid = &plate.layout.grid;
        for place in 0..grid.cells.len() {
            let mut picture = fixture(name);
            let cell = plate.corners.part(&grid.unit_cell(place).grown([0.1, 0.05]));
            for (x, y, pixel) in picture.enumerate_pixels_mut() {
                if cell.contains([x as f32 + 0.5, y as f32 + 0.5]) {
                    *pixel = [110, 85, 55].into();
                }
            }
            let Readings { plates, refused } = read(&picture);
            let legible: String = plate
                .text
                .chars()
                .enumerate()
                .map(|(index, shown)| if index == place { '?' } else { shown })
                .collect();
            assert_eq!(plates, []);
            assert_eq!(
                (&refused[0].text, refused[0].reason),
                (&legible, Some(Refusal::Covered(place + 1)))
            );
        }
    }
}

#[test]
fn a_plate_cut_by_the_frame_gives_no_answer() {
    for name in ["car", "new-energy", "two-row"] {
        let picture = fixture(name);
        let corners = only_plate(&picture).corners.homography();
        let [left, right] = [0.2, 0.85].map(|across| corners.apply([across, 0.5])[0] as u32);
        for (x, width) in [(left, picture.width() - left), (0, right)] {
            let cut = imageops::crop_imm(&picture, x, 0, width, picture.height()).to_image();
            assert_eq!(read(&cut).plates, [], "{name} from {x}");
        }
    }
}
