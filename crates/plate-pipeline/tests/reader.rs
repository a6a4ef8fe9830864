//! The built-in reader on the fixtures, as they are and altered.

use image::{RgbImage, imageops};
use plate_pipeline::{
    Colour, Frame, Kind, Options, Picture, Plate, Reader, Readings, Refusal, Rotation,
};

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
        ("new-letter", "粤AP06459", Kind::NewEnergy, Colour::Green),
        ("military", "KG52013", Kind::Military, Colour::White),
        ("armed-police", "WJ湘4728B", Kind::ArmedPolice, Colour::White),
        ("tractor", "赣0568237", Kind::Tractor, Colour::Green),
        ("airport", "民航A7352", Kind::CivilAviation, Colour::Green),
        ("emergency", "鄂X5293应急", Kind::Emergency, Colour::White),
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

fn texts(readings: &Readings) -> Vec<&str> {
    let mut texts = Vec::from_iter(readings.plates.iter().map(|plate| plate.text.as_str()));
    texts.sort();
    texts
}

fn read_with(picture: &RgbImage, name: &str, value: &str) -> Readings {
    let mut options = Options::default();
    options.set(name, value).unwrap();
    Reader::default().with_options(options).unwrap().read(&picture.try_into().unwrap())
}

/// A fixture's plate, cut out at its corners.
fn cut_out(name: &str) -> RgbImage {
    let photo = fixture(name);
    let [[left, top], [right, bottom]] =
        only_plate(&photo).corners.bounds().map(|corner| corner.map(|value| value as u32));
    imageops::crop_imm(&photo, left, top, right - left, bottom - top).to_image()
}

#[test]
fn a_plate_above_another_is_read_too() {
    let mut stacked = fixture("car");
    imageops::replace(&mut stacked, &cut_out("lorry"), 160, 100);
    assert_eq!(texts(&read(&stacked)), ["京A12345", "鲁H7K208"]);
}

#[test]
fn a_flipped_or_mirrored_plate_gives_no_answer() {
    for name in ["car", "lorry", "new-energy", "military"] {
        let photo = fixture(name);
        for flipped in [imageops::flip_vertical(&photo), imageops::flip_horizontal(&photo)] {
            assert_eq!(read(&flipped).plates, [], "{name}");
        }
    }
}

#[test]
fn an_overexposed_plate_keeps_its_text_and_colour() {
    for name in ["lorry", "new-energy"] {
        let mut photo = fixture(name);
        let expected = only_plate(&photo);
        photo.iter_mut().for_each(|tone| *tone = tone.saturating_mul(2));
        let found = only_plate(&photo);
        assert_eq!((found.text, found.colour), (expected.text, expected.colour));
    }
}

#[test]
fn a_grey_picture_is_read_with_no_colour() {
    let grey = imageops::grayscale(&fixture("car"));
    for photo in [
        image::DynamicImage::from(grey.clone()),
        image::DynamicImage::from(grey).into_rgb8().into(),
    ] {
        let plates = Reader::default().read(&Picture::try_from(photo).unwrap().frame()).plates;
        assert_eq!(
            (&*plates[0].text, plates[0].colour, plates[0].colour_confidence),
            ("京A12345", Colour::Unknown, 0.0)
        );
    }
}

#[test]
fn a_photo_is_read_any_way_up_unless_that_is_turned_off() {
    let car = fixture("car");
    let upright = only_plate(&car).corners;
    for degrees in [90, 180, 270] {
        let rotation = Rotation::from_degrees(degrees).unwrap();
        let turned = Frame::try_from(&car).unwrap().to_turned_rgb(rotation);
        let near = |found: [f32; 2], expected: [f32; 2]| {
            (found[0] - expected[0]).hypot(found[1] - expected[1]) < 5.0
        };

        let found = only_plate(&turned);
        assert_eq!(found.text, "京A12345");
        assert!(
            near(found.corners.0[0], rotation.apply(upright.0[0], [480.0, 320.0])),
            "{degrees}"
        );

        let turned_back = &read_with(&turned, "rotate", &(360 - degrees).to_string()).plates[0];
        assert!(near(turned_back.corners.0[0], upright.0[0]), "{degrees}");

        let for_video = Reader::default().with_sideways_search(false);
        assert_eq!(for_video.read(&(&turned).try_into().unwrap()).plates, []);
    }
}

#[test]
fn a_region_keeps_only_the_plates_inside_it() {
    let several = fixture("several");
    let middle = read_with(&several, "region", "480,0,480,320");
    assert_eq!((texts(&middle), middle.refused.len()), (vec!["鲁H7K208"], 0));
    assert!(middle.plates[0].corners.centre()[0] > 480.0);
    assert_eq!(texts(&read_with(&several, "region", "0,0,1440,0,0,320")), ["京A12345"]);
}

#[test]
fn min_width_ignores_narrow_plates_and_finds_narrower_ones() {
    let car = fixture("car");
    assert_eq!(read_with(&car, "min-width", "200"), Readings::default());
    assert_eq!(texts(&read_with(&car, "min-width", "150")), ["京A12345"]);
    let mut frame = RgbImage::from_pixel(1280, 720, [120; 3].into());
    imageops::replace(&mut frame, &imageops::thumbnail(&car, 60, 40), 600, 300);
    let count = |readings: Readings| readings.plates.len() + readings.refused.len();
    assert_eq!([count(read(&frame)), count(read_with(&frame, "min-width", "16"))], [0, 1]);
}

#[test]
fn a_doubtful_province_lists_its_runners_up_and_a_home_settles_it() {
    let car = fixture("car");
    let plate = only_plate(&car);
    let cell = plate.corners.part(&plate.layout.grid.unit_cell(0).grown([0.2, 0.1]));
    let is_doubtful = |plate: &Plate| {
        matches!(plate.reason, Some(Refusal::Unsure(1))) && plate.characters[0].confidence < 0.75
    };
    let blurred = |sigma: u8| {
        let soft = imageops::fast_blur(&car, f32::from(sigma) / 4.0);
        RgbImage::from_fn(480, 320, |x, y| {
            if cell.contains([x as f32, y as f32]) { soft[(x, y)] } else { car[(x, y)] }
        })
    };
    let photo =
        (8..32).map(blurred).find(|photo| read(photo).refused.iter().any(is_doubtful)).unwrap();
    let refused = &read(&photo).refused[0];
    let record = serde_json::to_value(refused).unwrap();
    assert_eq!([&record["code"], &record["reason"]], ["uncertain", "character 1 is uncertain"]);
    assert!(record["characters"][0]["alternatives"][0]["confidence"].as_f64().unwrap() >= 0.005);
    assert!(serde_json::to_value(&plate).unwrap().get("code").is_none());

    let guess = refused.characters[0].char;
    assert_eq!(texts(&read_with(&photo, "home", &guess.to_string())), [format!("{guess}A12345")]);
    assert_eq!(texts(&read_with(&car, "home", "川")), ["京A12345"]);
}
