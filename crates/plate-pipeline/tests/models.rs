//! Model files. `tests/fixtures` has one of each format version, and every release must open them.

use bp_core::Activation::{Linear, Relu};
use bp_core::{Layer, ModelFile, Network, Quantised, Shape};
use plate_pipeline::classic::{ClassicModel, Role};
use plate_pipeline::finder::Finder;
use plate_pipeline::layout::{Form, Layouts};
use plate_pipeline::{Grey, Halves, Model, Picture, Quad, Reader};

/// Tiny nets with random weights.
const READER: &[u8] = include_bytes!("fixtures/reader-v1.model");
/// The same nets in format version 2.
const READER_2: &[u8] = include_bytes!("fixtures/reader-v2.model");
/// Knows the provinces 京 and 沪, the letters A and B, and the digits.
const CLASSIC: &[u8] = include_bytes!("fixtures/classic-v1.model");

/// The first release's built-in reader, which today's is trained from.
const FIRST_RELEASE: &[u8] = include_bytes!("../models/version-1.model");

const PLACE: Quad = Quad::rectangle([4.0, 4.0], [60.0, 20.0]);

fn stripes() -> Vec<u8> {
    (0..64 * 24).map(|index| (index * 37 % 251) as u8).collect()
}

/// Some numbers from each stage, and the text read.
fn run(model: &Model) -> ([f32; 5], String) {
    let pixels = stripes();
    let mut halves = Halves::default();
    let picture = Grey::new(&pixels, 64, 24, 64).unwrap();
    let pyramid = halves.build(picture);
    let score = model.finder.heat_map(picture, &mut Default::default()).score(1, 1);
    let aligned = model.aligner.correct(&pyramid, &PLACE, &mut Default::default());
    let reading = model.segmenter.read(&pyramid, &PLACE, Form::ONE_ROW, &mut Default::default());
    let [x, y] = aligned.quad.centre();
    ([score, x, y, aligned.plate, model.calibration.confidence(0.9)], reading.text())
}

fn upright_bar() -> features13::Character {
    let pixels =
        Vec::from_iter((0..256).map(|index| 255 * u8::from((6..10).contains(&(index % 16)))));
    features13::Character::from_grey(&pixels, 16, features13::Ink::White).unwrap()
}

#[test]
fn a_version_1_reader_gives_its_old_answers() {
    let (numbers, text) = run(&Model::from_bytes(READER).unwrap());
    let expected = [0.367, 31.995, 12.007, 0.749, 0.942];
    assert!(numbers.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01), "{numbers:?}");
    assert_eq!(text, "桂O66665");
}

#[test]
fn the_first_release_reads_with_its_own_layouts_and_a_borrowed_colour_net() {
    let reader = Reader::from_bytes(FIRST_RELEASE).unwrap();
    let read = |name| {
        let path = format!("{}/../../fixtures/{name}.jpg", env!("CARGO_MANIFEST_DIR"));
        let plates = reader.read(&Picture::open(path).unwrap().frame()).plates;
        Vec::from_iter(plates.iter().map(|plate| format!("{} {}", plate.text, plate.colour)))
    };
    assert_eq!(read("trailer"), ["冀J5182挂 yellow"]);
    assert_eq!(read("consulate"), ["沪13609领 black"]);
    assert_eq!(read("armed-police"), [""; 0]);
}

#[test]
fn a_reader_saved_again_holds_its_layouts_and_gives_the_same_answers() {
    let old = Model::from_bytes(READER).unwrap();
    for bytes in [&old.to_bytes().unwrap(), READER_2] {
        let new = Model::from_bytes(bytes).unwrap();
        assert_eq!(new.layouts(), &Layouts::version_1());
        assert_eq!(run(&new), run(&old));
    }
}

#[test]
fn a_version_1_classic_reader_gives_its_old_answers() {
    let reader = Reader::from_bytes(CLASSIC).unwrap();
    let model = reader.classic().unwrap();
    assert_eq!(model.net(Role::Hanzi).alphabet, "京沪");
    let named = model.name(Role::Digit, &upright_bar());
    assert!(named.char == '8' && (named.confidence - 0.160).abs() < 0.001, "{named:?}");
}

#[test]
fn a_net_that_would_blow_a_picture_up_is_refused() {
    for (channels, is_taken) in [(16, true), (32, false)] {
        let layers =
            [Layer::conv(channels, [1, 1], Relu), Layer::conv(9, [1, 1], Linear).stride([8, 8])];
        let net = Network::new(Shape::new(96, 96, 1), &layers, 0).unwrap();
        let net = Quantised::new(&net, &[1.0; 96 * 96], Some(4.0)).unwrap();
        assert_eq!(Finder::new(net).is_ok(), is_taken);
    }
}

#[test]
fn mutations_of_a_reader_are_refused_or_run() {
    let pixels = stripes();
    let saved_again = Model::from_bytes(READER).unwrap().to_bytes().unwrap();
    mutants::check_models(&[READER, &saved_again], 1000, |bytes| {
        let Ok(model) = Model::from_bytes(bytes) else { return false };
        run(&model);
        let readings = Reader::new(model).read(&Grey::new(&pixels, 64, 24, 64).unwrap().into());
        let mut plates = readings.plates.iter().chain(&readings.refused);
        assert!(plates.all(|plate| (0.0..=1.0).contains(&plate.confidence)));
        true
    });
}

#[test]
fn mutations_of_a_classic_reader_are_refused_or_give_sound_confidences() {
    let bar = upright_bar();
    mutants::check_models(&[CLASSIC], 2000, |bytes| {
        let Ok(model) = ClassicModel::from_bytes(bytes) else { return false };
        assert!(
            Role::ALL.iter().all(|&role| (0.0..=1.0).contains(&model.name(role, &bar).confidence))
        );
        true
    });
}
