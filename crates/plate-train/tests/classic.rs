//! The classic reader, from cutting drawn plates to training and loading its nets.

use std::io::{self, Write};
use std::path::Path;

use bp_core::{Activation, Config, ModelFile, Samples};
use features13::{Character, Ink};
use image::{GrayImage, Luma, imageops};
use plate_pipeline::classic::{ClassicModel, Role, cut};
use plate_pipeline::layout::{Form, Layouts};
use plate_pipeline::segmenter::Reading;
use plate_pipeline::{DEFAULT_THRESHOLD, Kind, Quad};
use plate_train::classic::{Lessons, Settings, held_out_score, train};
use plate_train::data::characters::{self, Sample, inputs_and_classes};
use plate_train::data::example::{Corners, Example, Truth};
use plate_train::data::photo::Photo;
use plate_train::rng::Rng;
use plate_train::synth::font::StrokeFont;

const MARGIN: f32 = 50.0;

/// A plate at a pixel a millimetre, with a rim, a dot, and screws that touch the characters.
fn plate(text: &str, ink: Ink) -> Example {
    let layout = Layouts::builtin().find(text).unwrap();
    let font = StrokeFont::builtin();
    let [width, height] = layout.grid.size;
    let screws = [[95.0, 14.0], [345.0, 14.0], [95.0, 126.0], [345.0, 126.0]];
    let [columns, rows] = [width, height].map(|side| (side + 2.0 * MARGIN) as u32);
    let mut picture = GrayImage::from_fn(columns, rows, |x, y| {
        let [x, y] = [x as f32 - MARGIN, y as f32 - MARGIN];
        let near = |[across, down]: [f32; 2], radius| (x - across).hypot(y - down) < radius;
        let rim = (1.5..4.5).contains(&x.min(y).min(width - x).min(height - y));
        let screw = screws.into_iter().any(|screw| near(screw, 11.0));
        Luma([if rim || screw || near(layout.grid.separator.unwrap().centre, 5.0) {
            255
        } else {
            0
        }])
    });
    for (label, cell) in text.chars().zip(&layout.grid.cells) {
        let glyph = font.draw(label, cell.size[0] as u32, cell.size[1] as u32).unwrap();
        let [left, top] = cell.corner.map(|place| (place + MARGIN) as i64);
        imageops::replace(&mut picture, &glyph, left, top);
    }
    picture.iter_mut().for_each(|tone| *tone = 60 + *tone / 2);
    if ink == Ink::Black {
        imageops::invert(&mut picture);
    }
    Example {
        photo: Photo::from(picture),
        quad: Quad::rectangle([MARGIN; 2], [MARGIN + width, MARGIN + height]),
        corners: Corners::Marked,
        neighbours: Vec::new(),
        truth: Some(Truth::new(layout, text)),
    }
}

fn read(model: &ClassicModel, plate: &Example) -> Reading {
    model.read(Layouts::builtin(), &plate.photo.pyramid(), &plate.quad, Form::ONE_ROW)
}

/// A character of the stroke font at a random size and threshold.
fn sample(font: &StrokeFont, label: char, rng: &mut Rng) -> Sample {
    let glyph = font.draw(label, 9 + rng.below(8) as u32, 18 + rng.below(12) as u32).unwrap();
    let level = rng.between(70.0, 180.0) as u8;
    let [width, height] = [glyph.width(), glyph.height()].map(|side| side as usize);
    let is_ink = |x, y| glyph[(x as u32, y as u32)][0] > level;
    Sample { label, character: Character::stretch(0..width, 0..height, is_ink) }
}

fn lessons(labels: &str, each: usize) -> Lessons {
    let font = StrokeFont::builtin();
    let mut rng = Rng::new(&[1]);
    let mut lessons = Lessons::default();
    for label in labels.chars() {
        lessons.add_characters(&Vec::from_iter((0..each).map(|_| sample(&font, label, &mut rng))));
    }
    lessons
}

#[test]
fn characters_come_out_whole_in_either_polarity_from_misplaced_corners() {
    let misplaced = Quad([[0.02, -0.06], [0.98, 0.07], [0.965, 1.04], [0.005, 0.95]]);
    let font = StrokeFont::builtin();
    for (text, ink) in [("川A1T7L1", Ink::White), ("沪J4W105", Ink::Black)] {
        let plate = plate(text, ink);
        let pieces = cut(
            Layouts::builtin(),
            &plate.photo.pyramid(),
            &plate.quad.part(&misplaced),
            Form::ONE_ROW,
        );
        for (label, piece) in text.chars().zip(pieces.unwrap()) {
            let glyph = font.draw(label, 45, 90).unwrap();
            let drawn =
                Character::stretch(0..45, 0..90, |x, y| glyph[(x as u32, y as u32)][0] > 127);
            let differs =
                |at: &usize| piece.is_ink(at % 16, at / 16) != drawn.is_ink(at % 16, at / 16);
            let unlike = (0..256).filter(differs).count();
            assert!(unlike <= 40, "{label} differs in {unlike} pixels:\n{piece}\n{drawn}");
        }
    }
}

#[test]
fn other_layouts_are_told_apart_and_left_unread() {
    let model = ClassicModel::builtin();
    for (text, kind) in
        [("沪AD12345", Kind::NewEnergy), ("京A2345警", Kind::Police), ("223456使", Kind::Embassy)]
    {
        let reading = read(&model, &plate(text, Ink::Black));
        assert_eq!((reading.layout.kind, reading.probability()), (kind, 0.0));
    }
    let plate = plate("京A12345", Ink::White);
    let layout =
        cut(Layouts::builtin(), &plate.photo.pyramid(), &plate.quad, Form::TWO_ROW).unwrap_err();
    assert_eq!(layout.kind, Kind::TwoRow);
}

#[test]
fn a_suffix_is_not_taken_for_a_digit() {
    let model = ClassicModel::builtin();
    for text in ["苏E2345学", "粤Z2345港", "粤Z2345澳", "沪A2345领"] {
        let last = read(&model, &plate(text, Ink::Black)).characters[6];
        assert!(last.confidence < DEFAULT_THRESHOLD, "{text}: {last:?}");
    }
}

#[test]
fn letters_in_the_last_places_overrule_the_digit_net() {
    assert_eq!(read(&ClassicModel::builtin(), &plate("苏E27K5X", Ink::White)).text(), "苏E27K5X");
}

#[test]
fn blank_pictures_and_wild_corners_give_no_answer() {
    let model = ClassicModel::builtin();
    let photo = Photo::from(GrayImage::new(90, 30));
    let wild =
        [Quad([[f32::NAN; 2]; 4]), Quad([[0.0; 2]; 4]), Quad::rectangle([-1e9; 2], [1e9; 2])];
    for quad in wild.into_iter().chain([photo.whole()]) {
        assert_eq!(
            model.read(Layouts::builtin(), &photo.pyramid(), &quad, Form::ONE_ROW).probability(),
            0.0
        );
    }
}

#[test]
fn the_original_sizes_train_and_run() {
    let alphabets = ["京津沪苏浙川", "ABCDEFGHJK", "0123456789ABCDEFGHJK", "0123456789"];
    let mut lessons = lessons(&[alphabets[0], alphabets[2], "XY"].concat(), 30);
    lessons.held_out.retain(|(role, sample)| alphabets[*role as usize].contains(sample.label));
    let alphabets = alphabets.map(|alphabet| Some(alphabet.into()));
    let settings = Settings { alphabets, epochs: 1000, ..Settings::default() };
    let model = train(&lessons, &settings).unwrap();
    assert_eq!(ClassicModel::from_bytes(&model.to_bytes().unwrap()).unwrap(), model);
    for (role, sizes) in Role::ALL.into_iter().zip([[14, 6], [15, 10], [16, 20], [15, 10]]) {
        let layers = model.net(role).model.network().layers();
        let layers: Vec<_> = layers.map(|layer| (layer.units, layer.activation)).collect();
        assert_eq!(layers, [(sizes[0], Activation::Tanh), (sizes[1], Activation::Linear)]);
        let (right, all) = held_out_score(&model, role, &lessons);
        assert!(right * 100 >= all * 85, "{role:?}: {right} of {all}");
    }
    assert_eq!(read(&model, &plate("苏E2A357", Ink::White)).text(), "苏E2A357");
}

#[test]
fn plates_are_held_out_by_text() {
    let plates = (10..25).map(|number| plate(&format!("苏E234{number}"), Ink::White));
    let plates: Vec<_> = plates.chain([plate("沪AD12345", Ink::Black)]).collect();
    let mut once = Lessons::default();
    let mut twice = Lessons::default();
    assert_eq!(once.add_plates(&plates), 15);
    twice.add_plates(&[&plates[3..], &plates[..3]].concat());
    let labels = |lessons: &Lessons| {
        let mut labels: Vec<_> = lessons.held_out.iter().map(|(_, sample)| sample.label).collect();
        labels.sort_unstable();
        labels
    };
    assert!(!once.held_out.is_empty() && once.real.len() + once.held_out.len() == 15 * 7);
    assert_eq!(labels(&once), labels(&twice));
}

#[test]
fn alphabets_that_the_samples_cannot_teach_are_refused() {
    let lessons = lessons("京津AB12", 5);
    for (role, alphabet, message) in [
        (Role::Hanzi, "京沪", "the hanzi net has no samples of 沪"),
        (Role::Digit, "1, 2, a", "the digit net cannot have A"),
        (Role::Letter, "A", "the letter net needs samples of at least two"),
    ] {
        let mut settings = Settings::default();
        settings.alphabets[role as usize] = Some(alphabet.into());
        let error = train(&lessons, &settings).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn the_textbook_digit_net_reads_real_characters() {
    let folder =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/plates/characters");
    if !folder.is_dir() {
        return writeln!(io::stderr(), "skipped: there is no {}", folder.display()).unwrap();
    }
    let [(inputs, classes), (test_inputs, test_classes)] = ["train", "test"].map(|part| {
        inputs_and_classes(&characters::load(&folder.join(part), None).unwrap(), "0123456789")
    });
    let model = Config::textbook(15).fit(Samples::classes(inputs.view(), &classes, 10)).unwrap();
    assert!(model.confusion(test_inputs.view(), &test_classes).unwrap().accuracy() > 0.949);
}
