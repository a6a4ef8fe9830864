//! The tracker, on readings that are written out here.

use plate_pipeline::layout::{Form, Layouts};
use plate_pipeline::{Character, Plate, Quad, Readings, Refusal, Tracker, Vehicle};

/// A plate 100 pixels wide at `x`. A character before `~` is a guess, and `?` is covered.
fn plate(written: &str, x: f32) -> Plate {
    let mut characters: Vec<Character> = Vec::new();
    for char in written.chars() {
        match char {
            '~' => characters.last_mut().unwrap().confidence = 0.55,
            '?' => characters.push(Character { char, confidence: 0.0 }),
            _ => characters.push(Character { char, confidence: 0.999 }),
        }
    }
    let text = written.replace('~', "");
    let layouts = Layouts::builtin();
    let layout = layouts.find(&text).unwrap_or(layouts.commonest(Form::ONE_ROW));
    Plate {
        confidence: characters.iter().map(|character| character.confidence).product(),

        reason: text.chars().position(|char| char == '?').map(|at| Refusal::Covered(at + 1)),
        characters,
        ..Plate::certain(&text, layout, Quad::rectangle([x, 0.0], [x + 100.0, 30.0]))
    }
}

fn readings(plates: Vec<Plate>) -> Readings {
    Readings { plates, refused: Vec::new() }
}

/// Ten frames a second, each tagged with its number.
fn track(frames: impl IntoIterator<Item = Vec<Plate>>) -> Vec<Vehicle<usize>> {
    let (mut tracker, mut vehicles) = (Tracker::default(), Vec::new());
    for (number, plates) in frames.into_iter().enumerate() {
        vehicles.extend(tracker.update(number as f64 / 10.0, &readings(plates), &number));
    }
    vehicles.extend(tracker.finish());
    vehicles
}

/// Runs of frames that show one slowly moving plate, or none where the text is empty.
fn runs(runs: &[(usize, &str)]) -> Vec<Vehicle<usize>> {
    let texts = runs.iter().flat_map(|&(count, text)| vec![text; count]);
    track(texts.enumerate().map(|(number, text)| match text {
        "" => Vec::new(),
        _ => vec![plate(text, 10.0 * number as f32)],
    }))
}

fn answers(vehicles: &[Vehicle<usize>]) -> Vec<&str> {
    let read = vehicles.iter().filter(|vehicle| vehicle.plate.reason.is_none());
    read.map(|vehicle| &*vehicle.plate.text).collect()
}

#[test]
fn a_passage_has_its_times_and_its_best_frame() {
    let vehicles = runs(&[(2, ""), (3, "京A1284~5"), (1, "京A12845"), (2, "京A128~45"), (30, "")]);
    let [vehicle] = &vehicles[..] else { panic!("{vehicles:?}") };
    assert_eq!((vehicle.first_time, vehicle.best_time, vehicle.last_time), (0.2, 0.5, 0.7));
    assert_eq!((vehicle.best_frame, vehicle.frames, vehicle.plate.corners.0[0][0]), (5, 6, 50.0));
    assert_eq!(answers(&vehicles), ["京A12845"]);
}

#[test]
fn votes_settle_what_frames_dispute() {
    let right = "京A12345";
    for (case, frames, expected) in [
        ("no frame is right", &[(2, "津~A12345"), (2, "京A128~45")][..], &[right][..]),
        ("one sure mistake", &[(6, right), (1, "京A12845"), (6, right)], &[right]),
        ("a long blurred approach", &[(200, "津~A1~28~45"), (3, right)], &[right]),
        ("a passing post", &[(2, "京A?2345"), (1, "京A12348~"), (2, "京A123?5")], &[right]),
        (
            "a lost character",
            &[(8, "京AD12345"), (1, "京AD1345"), (4, "京AD12345")],
            &["京AD12345"],
        ),
        ("a steady guess stays a guess", &[(100, "津~A12345")], &[]),
        ("an even dispute", &[(5, right), (5, "京A12845")], &[]),
        ("always covered", &[(9, "京A?2345")], &[]),
        ("hidden for a second", &[(5, right), (10, ""), (5, right)], &[right]),
        ("back after a while", &[(5, right), (30, ""), (5, right)], &[right, right]),
        ("one after another", &[(5, right), (5, "京A67345")], &[right, "京A67345"]),
        ("a fleet in single file", &[(5, right), (8, ""), (5, "京A12346")], &[right, "京A12346"]),
    ] {
        assert_eq!(answers(&runs(frames)), expected, "{case}");
    }
}

#[test]
fn a_fleet_side_by_side_keeps_its_lanes() {
    let frame = |number: usize| {
        let mut plates = vec![plate("京A12345", 0.0), plate("京A12346", 250.0)];
        plates.rotate_left(number % 2);
        plates.truncate(if number % 5 >= 3 { 1 } else { 2 });
        plates
    };
    assert_eq!(answers(&track((0..20).map(frame))), ["京A12345", "京A12346"]);
}

#[test]
fn a_plate_and_its_reflection_are_one_vehicle() {
    let vehicles = track(vec![vec![plate("京A12345", 0.0), plate("京A12345", 900.0)]; 4]);
    assert_eq!((answers(&vehicles), vehicles[0].frames), (vec!["京A12345"], 4));
}

#[test]
fn a_lone_frame_must_be_very_sure() {
    let reason = |confidence, frames| {
        let seen = Plate { confidence, ..plate("京A12345", 0.0) };
        track(vec![vec![seen]; frames])[0].plate.reason
    };
    assert_eq!([reason(0.9, 1), reason(0.9, 2)], [Some(Refusal::Glimpsed), None]);
    assert_eq!(reason(0.99, 1), None);
}

#[test]
fn a_cut_plate_is_refused_at_any_threshold() {
    let cut =
        Plate { confidence: 0.0, reason: Some(Refusal::CutByFrame), ..plate("京A12345", 0.0) };
    let mut tracker = Tracker::default().with_threshold(0.0);
    for time in [0.0, 0.1, 0.2] {
        tracker.update(time, &Readings { plates: Vec::new(), refused: vec![cut.clone()] }, &());
    }
    assert_eq!(tracker.finish()[0].plate.reason, Some(Refusal::CutByFrame));
}

#[test]
fn an_eager_tracker_answers_once_while_the_vehicle_waits() {
    let mut tracker = Tracker::default().with_eagerness(true);
    let waiting = readings(vec![plate("京A12345", 0.0)]);
    let mut given = |number: u8| tracker.update(f64::from(number) / 10.0, &waiting, &()).len();
    assert_eq!([0, 1, 2, 3, 4].map(&mut given), [0, 0, 1, 0, 0]);
    assert_eq!(tracker.finish(), []);
}
