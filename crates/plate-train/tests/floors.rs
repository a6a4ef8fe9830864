//! The built-in reader on the real photos of `../shared/data/plates/dev`, where that folder is present.

use std::io::{self, Write};
use std::path::Path;

use image::{RgbImage, imageops};
use plate_pipeline::layout::Layouts;
use plate_pipeline::{Colour, Picture, Reader};
use plate_train::data::labels::read_labels;
use plate_train::evaluate::{Evaluation, Photo, read_photos};

/// A set; the fewest plates read, and read at any confidence; and the colour of all its plates.
const FLOORS: [(&str, usize, usize, Option<Colour>); 12] = [
    ("base", 148, 148, Some(Colour::Blue)),
    ("hard", 86, 91, None),
    ("green", 79, 79, Some(Colour::Green)),
    ("web", 192, 196, None),
    ("gates", 31, 34, None),
    ("crops", 313, 319, None),
    ("traffic", 1090, 1104, None),
    ("checkpoints", 117, 123, None),
    ("kinds", 48, 53, None),
    ("awkward", 16, 17, None),
    ("none", 0, 0, None),
    ("outside", 0, 0, None),
];
const MAX_WRONG_ANSWERS: usize = 8;
const MAX_WRONG_COLOURS: usize = 1;
const MIN_SHARE_OF_RIGHT_COLOURS: f64 = 0.99;

#[test]
fn the_dev_sets_are_read_at_least_as_well_as_their_floors() {
    let dev = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/plates/dev");
    if !dev.is_dir() {
        // Unlike `eprintln!`, this is not captured.
        writeln!(io::stderr(), "../shared/data/plates/dev is absent: accuracy was not checked")
            .unwrap();
        return;
    }
    let reader = Reader::default();
    let mut faults = Vec::new();
    let mut wrong_answers = 0;
    let mut wrong_colours = 0;
    let mut colours = Vec::new();
    for (set, read, at_any, colour) in FLOORS {
        let labels = read_labels(&dev.join(set).with_extension("tsv")).unwrap();
        let mut score = Evaluation::default();
        read_photos(&reader, &Photo::gather(&labels), |photo, record| {
            score.add(photo, record);
            let plates = record.result.as_ref().unwrap().readings.plates.iter();
            let labelled = plates.filter(|plate| photo.texts.contains(&plate.text.as_str()));
            colours.extend(labelled.filter_map(|plate| Some(plate.colour == colour?)));
        });
        if score.total.read < read || score.total.read_at_any_confidence < at_any {
            faults.push(format!("{set}: {:?} against floors of {read} and {at_any}", score.total));
        }
        if set == "none" && score.wrong_answers > 0 {
            faults.push(format!("{} answers on photos with no plate", score.wrong_answers));
        }
        wrong_answers += score.wrong_answers;
        wrong_colours += score.wrong_colours;
    }
    if wrong_answers > MAX_WRONG_ANSWERS {
        faults.push(format!("{wrong_answers} wrong answers in all"));
    }
    if wrong_colours > MAX_WRONG_COLOURS {
        faults.push(format!("{wrong_colours} colours differ from their labels"));
    }
    let right = colours.iter().filter(|&&right| right).count();
    if (right as f64) < MIN_SHARE_OF_RIGHT_COLOURS * colours.len() as f64 {
        faults.push(format!("{right} of {} colours are right", colours.len()));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_new_energy_plate_that_lost_its_end_is_not_read_as_an_ordinary_one() {
    let table =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/plates/dev/green.tsv");
    if !table.is_file() {
        writeln!(io::stderr(), "../shared/data/plates/dev is absent: cut plates were not checked")
            .unwrap();
        return;
    }
    let reader = Reader::default();
    let mut answers = Vec::new();
    let read = |photo: &RgbImage| reader.read(&photo.try_into().unwrap()).plates;
    for label in read_labels(&table).unwrap() {
        let mut photo = Picture::open(&label.file).unwrap().frame().to_rgb();
        let Some(plate) = read(&photo).into_iter().find(|plate| plate.text == label.text) else {
            continue;
        };
        let width = plate.corners.homography().apply([0.85, 0.5])[0] as u32;
        let cut = imageops::crop_imm(&photo, 0, 0, width, photo.height()).to_image();
        let cell =
            plate.corners.part(&Layouts::builtin().find(&label.text).unwrap().grid.unit_cell(7));
        for (x, y, pixel) in photo.enumerate_pixels_mut() {
            if cell.contains([x as f32 + 0.5, y as f32 + 0.5]) {
                *pixel = [110, 85, 55].into();
            }
        }
        for (change, photo) in [("cut", cut), ("covered", photo)] {
            answers.extend(
                read(&photo).iter().map(|plate| format!("{change} {}: {}", label.text, plate.text)),
            );
        }
    }
    assert!(answers.len() <= 1, "{answers:?}");
}
