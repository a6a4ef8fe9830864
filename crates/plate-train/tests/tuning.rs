//! Tuning mends each kind of fault that a camera can bring.

use std::path::Path;

use image::RgbImage;
use plate_pipeline::{Colour, Model, Picture, Quad, Reader};
use plate_train::data::labels::Label;
use plate_train::recipe::{Tuning, tune_reader};
use plate_train::synth::Typefaces;

fn car() -> RgbImage {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/car.jpg");
    Picture::open(path).unwrap().frame().to_rgb()
}

/// The stages that were trained, and the reader that came of it.
fn tune(photo: &RgbImage, label: impl Fn(&Path) -> Label) -> (Vec<&'static str>, Reader) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("photo.png");
    photo.save(&file).unwrap();
    let mut stages = Vec::new();
    let tuning = Tuning { samples: 6400, ..Tuning::default() };
    let tuned = tune_reader(
        &Model::builtin(),
        &[label(&file)],
        &Typefaces::default(),
        &tuning,
        |progress| stages.push(progress.stage),
    );
    stages.dedup();
    (stages, Reader::new(tuned.unwrap().model))
}

/// This camera shows a blue plate as red, and the plate's last character is labelled as
/// another, so each net has something to learn that it could not know.
#[test]
fn the_segmenter_and_the_colour_net_move_towards_the_labels() {
    let mut photo = car();
    photo
        .pixels_mut()
        .for_each(|pixel| pixel.0 = [pixel[2], pixel[1], pixel[1] / 2 + pixel[0] / 2]);
    let label = |file: &Path| Label {
        file: file.into(),
        text: "京A12346".into(),
        corners: None,
        colour: Some(Colour::Blue),
    };
    let (stages, tuned) = tune(&photo, label);
    assert_eq!(stages, ["colour", "tuning"]);
    let chances = |reader: &Reader| {
        let frame = (&photo).try_into().unwrap();
        let readings = reader.read(&frame);
        let plate = readings.plates.iter().chain(&readings.refused).next().unwrap();
        let colours = reader.model().colour.judge(&frame, &plate.corners, &mut Default::default());
        let blue = colours.grounds().find(|&(colour, _)| colour == Colour::Blue).unwrap().1;
        let last = plate.characters[6];
        [blue, if last.char == '5' { 1.0 - last.confidence } else { 1.0 }]
    };
    let [before, after] = [chances(&Reader::default()), chances(&tuned)];
    assert!(after[0] > before[0] && after[1] > 2.0 * before[1], "{before:?} to {after:?}");
}

#[test]
fn the_finder_learns_a_marked_plate_that_it_missed() {
    // To the built-in finder, the car's rear lamp is no plate.
    let lamp = Quad::rectangle([360.0, 146.0], [430.0, 174.0]);
    let photo = car();
    let label = |file: &Path| Label {
        file: file.into(),
        text: "京A12345".into(),
        corners: Some(lamp),
        colour: None,
    };
    let (stages, tuned) = tune(&photo, label);
    assert_eq!(stages, ["finder", "aligner", "tuning"]);
    let score = |reader: &Reader| {
        let frame = (&photo).try_into().unwrap();
        plate_pipeline::PyramidBuffers::default().with(&frame, 1, |pyramid| {
            let candidates =
                reader.model().finder.find(pyramid, 1.., 1e-4, &mut Default::default());
            let at_lamp =
                candidates.into_iter().find(|candidate| lamp.contains(candidate.quad.centre()));
            at_lamp.map_or(0.0, |candidate| candidate.score)
        })
    };
    let [before, after] = [score(&Reader::default()), score(&tuned)];
    assert!(after > 1.2 * before, "{before} to {after}");
}
