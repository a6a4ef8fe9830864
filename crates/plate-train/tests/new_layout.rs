//! A new kind of plate is one entry in the layout table, and some training.

use image::{RgbImage, imageops};
use plate_pipeline::layout::{DIGITS, Form, Grid, Layout, OFFICES, PROVINCES, Paint, Place, Route};
use plate_pipeline::{Colour, Kind, Model, ModelFile, Picture, Quad, Reader};
use plate_train::data::labels::read_labels;
use plate_train::recipe::{Tuning, tune_reader};
use plate_train::rng::Rng;
use plate_train::synth::{Design, Typefaces, paste_in_colour};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

/// Six characters, of which the last is a letter that no real plate has.
fn ferry() -> Layout {
    let grid = Grid::new(Form::ONE_ROW, [440.0, 140.0])
        .cells([48.0, 90.0], 25.0, &[20.0, 85.0, 175.0, 241.0, 307.0, 373.0])
        .dot([154.0, 70.0]);
    let digit = Place::new(Route::Serial, DIGITS);
    let places = [
        Place::new(Route::Province, PROVINCES),
        Place::new(Route::Office, OFFICES),
        digit.clone(),
        digit.clone(),
        digit,
        Place::new(Route::Last, "I"),
    ];
    Layout::new(
        Kind::named("ferry").unwrap(),
        300.0,
        &grid,
        &[Paint::new(Colour::Blue, 1.0)],
        &places,
    )
}

#[test]
fn a_made_up_layout_is_learnt_saved_and_read() {
    let typefaces = Typefaces::default();
    let fixture = |name| Picture::open(format!("{FIXTURES}/{name}.jpg")).unwrap().frame().to_rgb();
    let mut photo = fixture("none");
    let design =
        Design { layout: ferry().into(), text: "琼B472I".into(), paint: ferry().paints[0] };
    let quad = Quad::rectangle([160.0, 180.0], [320.0, 231.0]);
    paste_in_colour(&mut photo, &design, &typefaces, &quad, &mut Rng::new(&[1]));
    let mut both = RgbImage::new(2 * photo.width(), photo.height());
    imageops::replace(&mut both, &photo, 0, 0);
    imageops::replace(&mut both, &fixture("car"), photo.width().into(), 0);
    let answers = |reader: &Reader| {
        let plates = reader.read(&(&both).try_into().unwrap()).plates;
        let mut answers =
            Vec::from_iter(plates.iter().map(|plate| format!("{} {}", plate.text, plate.kind)));
        answers.sort();
        answers
    };
    assert_eq!(answers(&Reader::default()), ["京A12345 ordinary"]);

    let labels = read_labels(format!("{FIXTURES}/labels.tsv").as_ref()).unwrap();
    let tuning = Tuning { samples: 6400, new_layouts: vec![ferry()], ..Tuning::default() };
    let tuned = tune_reader(&Model::builtin(), &labels, &typefaces, &tuning, |_| {}).unwrap();
    let saved = Reader::from_bytes(&tuned.model.to_bytes().unwrap()).unwrap();
    assert_eq!(answers(&saved.with_threshold(0.5)), ["京A12345 ordinary", "琼B472I ferry"]);
}
