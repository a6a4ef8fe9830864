//! The tracker, on readings that are written out here and on frames made from a fixture.

use plate_pipeline::image::{GrayImage, imageops};
use plate_pipeline::layout::{Form, Layouts};
use plate_pipeline::{
    Character, Direction, Frame, Picture, Plate, Quad, Reader, Readings, Refusal, Tracker, Vehicle,
};

/// A plate 100 pixels wide at `x`. A character before `~` is a guess, and `?` is covered.
fn plate(written: &str, x: f32) -> Plate {
    let mut characters: Vec<Character> = Vec::new();
    for char in written.chars() {
        match char {
            '~' => characters.last_mut().unwrap().confidence = 0.55,
            '?' => characters.push(Character::new(char, 0.0)),
            _ => characters.push(Character::new(char, 0.999)),
        }
    }
    let text = written.replace('~', "");
    let layouts = Layouts::builtin();
    let layout = layouts.find(&text.replace('?', "1")).unwrap_or(layouts.commonest(Form::ONE_ROW));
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
        ("one sure mistake", &[(15, right), (1, "京A12845"), (15, right)], &[right]),
        ("a long blurred approach", &[(200, "津~A1~28~45"), (3, right)], &[right]),
        ("a passing post", &[(3, right), (9, "京A?2345"), (9, "京A123?5"), (2, right)], &[right]),
        (
            "covered frames settle nothing",
            &[(2, "京A?2345"), (3, "京A12345~"), (2, "京A123?5")],
            &[],
        ),
        ("a covered last character", &[(10, "京AD1234?"), (2, "京AD1234"), (10, "京AD1234?")], &[]),
        ("a run of poor readings", &[(3, right), (5, "鲁~W~3~M~A~Z~1~"), (3, right)], &[right]),
        (
            "a misreading after a gap",
            &[(50, right), (3, ""), (3, "京A12845"), (50, right)],
            &[right],
        ),
        ("a last misreading", &[(5, right), (3, ""), (2, "京A12845")], &[right]),
        ("a fleet close behind", &[(5, right), (2, ""), (5, "京A12346")], &[right, "京A12346"]),
        (
            "a lost character",
            &[(20, "京AD12345"), (1, "京AD1345"), (10, "京AD12345")],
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
    assert_eq!([reason(0.96, 1), reason(0.96, 2)], [Some(Refusal::Glimpsed), None]);
    assert_eq!(reason(0.999, 1), None);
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

/// Feeds frames at these times, and returns what is given, with the times.
fn feed(
    tracker: &mut Tracker,
    times: impl IntoIterator<Item = f64>,
    plates: impl Fn(f64) -> Vec<Plate>,
) -> Vec<(f64, Vehicle)> {
    let update = |time| {
        let vehicles = tracker.update(time, &readings(plates(time)), &());
        vehicles.into_iter().map(move |vehicle| (time, vehicle))
    };
    times.into_iter().flat_map(update).collect()
}

fn tenths(range: std::ops::Range<u16>) -> impl Iterator<Item = f64> {
    range.map(|tenth| f64::from(tenth) / 10.0)
}

fn waiting_car(_: f64) -> Vec<Plate> {
    vec![plate("京A12345", 0.0)]
}

#[test]
fn a_fleet_in_two_lanes_is_two_vehicles() {
    let lane = |text, x| vec![vec![plate(text, x)]; 5];
    let frames = [lane("京A12345", 0.0), lane("京A12346", 200.0)].concat();
    assert_eq!(answers(&track(frames)), ["京A12345", "京A12346"]);
}

#[test]
fn an_eager_tracker_lets_a_small_plate_come_nearer() {
    let approaching = |time: f64| {
        let width = 40.0 + 55.0 * time as f32;
        let corners = Quad::rectangle([0.0; 2], [width, 0.3 * width]);
        let (text, confidence) =
            if width < 70.0 { ("京A12845", 0.96) } else { ("京A12345", 0.993) };
        vec![Plate { corners, confidence, ..plate(text, 0.0) }]
    };
    let mut tracker = Tracker::default().with_eagerness(true);
    let mut given = feed(&mut tracker, tenths(0..20), approaching);
    given.extend(feed(&mut tracker, tenths(20..30), |_| approaching(2.0)));
    assert_eq!(Vec::from_iter(given.iter().map(|(_, vehicle)| &vehicle.plate.text)), ["京A12345"]);
}

#[test]
fn an_eager_tracker_gives_a_muddy_plate_while_it_waits_but_never_a_clock() {
    let mut tracker = Tracker::default().with_eagerness(true);
    let scene = |time: f64| {
        let clock = plate(&format!("?O1015{}", time as u8), 900.0);
        vec![clock, plate(if time < 3.0 { "京A12?45" } else { "京A12345" }, 0.0)]
    };
    let given = feed(&mut tracker, tenths(0..90), scene);
    let [(time, muddy), (_, wiped)] = &given[..] else { panic!("{given:?}") };
    assert_eq!((*time, muddy.plate.reason), (2.0, Some(Refusal::Covered(5))));
    assert_eq!((wiped.id, wiped.plate.reason), (muddy.id, None));
    assert_eq!(tracker.finish(), []);
}

#[test]
fn frames_far_apart_show_one_vehicle_though_one_misses_it() {
    let mut tracker = Tracker::default();
    let times = (0..10).map(|number| 3.0 * f64::from(number));
    let given =
        feed(&mut tracker, times, |time| if time == 12.0 { vec![] } else { waiting_car(time) });
    assert_eq!((given, tracker.finish().len()), (vec![], 1));
}

#[test]
fn a_lost_link_delays_no_vehicle_and_repeats_none() {
    let mut tracker = Tracker::default();
    feed(&mut tracker, tenths(0..10), waiting_car);
    assert_eq!([2.0, 3.0, 4.0].map(|time| tracker.wait(time).len()), [0, 1, 0]);
    // The first frames after a reconnection are often spoilt.
    assert_eq!(feed(&mut tracker, tenths(200..205), |_| vec![]), []);
    assert_eq!(feed(&mut tracker, tenths(205..220), waiting_car), []);
    assert_eq!(tracker.finish(), []);
}

#[test]
fn frames_that_were_not_read_keep_a_vehicle_in_view() {
    let mut tracker = Tracker::default();
    feed(&mut tracker, tenths(0..3), waiting_car);
    assert!(tenths(3..100).all(|time| tracker.repeat(time).is_empty()));
    assert_eq!(tracker.finish()[0].last_time, 9.9);
}

#[test]
fn a_clock_that_stands_still_piles_up_no_tracks() {
    let mut tracker = Tracker::default();
    for number in 0..400 {
        let text = format!("京A{:05}", number * 7919 % 100_000);
        tracker.update(0.0, &readings(vec![plate(&text, 1000.0 * number as f32)]), &());
    }
    assert!(tracker.vehicles().len() <= 256);
}

/// The fixture's car in grey, with its plate at this width, and that plate's reading.
fn car(width: f32) -> (GrayImage, Plate) {
    let picture =
        Picture::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/car.jpg")).unwrap();
    let mut plate = Reader::default().read(&picture.frame()).plates.remove(0);
    let scale = width / plate.corners.width();
    plate.corners = plate.corners.map(|corner| corner.map(|value| value * scale));
    let grey = imageops::grayscale(&picture.frame().to_rgb());
    let [width, height] = [grey.width(), grey.height()].map(|side| (side as f32 * scale) as u32);
    (imageops::resize(&grey, width, height, imageops::FilterType::Triangle), plate)
}

#[test]
fn fusion_reads_a_plate_that_noise_hides_in_every_frame() {
    let reader = Reader::default().with_sideways_search(false);
    let (clean, _) = car(60.0);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut only_fusion_reads = |noise: i16| {
        let mut fusing = Tracker::default().with_fusion(&reader);
        let mut voting = Tracker::default();
        for number in 0..20 {
            let mut image =
                imageops::crop_imm(&clean, number, number / 2, u32::MAX, u32::MAX).to_image();
            for level in image.iter_mut() {
                *level = (i16::from(*level) + rng.i16(-noise..=noise)).clamp(0, 255) as u8;
            }
            let frame = Frame::try_from(&image).unwrap();
            let readings = reader.read(&frame);
            fusing.update_with_pixels(f64::from(number) / 10.0, &frame, &readings, &0);
            voting.update(f64::from(number) / 10.0, &readings, &0);
        }
        answers(&fusing.finish()) == ["京A12345"] && answers(&voting.finish()).is_empty()
    };
    // How much noise it takes depends on the nets.
    assert!((40..=140).step_by(10).any(&mut only_fusion_reads));
}

#[test]
fn a_plate_is_followed_by_its_looks_where_the_reader_loses_it() {
    let (image, plate) = car(100.0);
    let mut tracker = Tracker::default().with_patience(0.3);
    for number in 0..15 {
        let moved = imageops::crop_imm(&image, 3 * number, 0, u32::MAX, u32::MAX).to_image();
        let corners = plate.corners.map(|[x, y]| [x - 3.0 * number as f32, y]);
        let seen = (number < 2).then(|| Plate { corners, ..plate.clone() });
        let frame = Frame::try_from(&moved).unwrap();
        let given = tracker.update_with_pixels(
            f64::from(number) / 10.0,
            &frame,
            &readings(Vec::from_iter(seen)),
            &(),
        );
        assert_eq!(given, []);
    }
    let vehicle = tracker.finish().remove(0);
    assert_eq!((vehicle.frames, vehicle.last_time), (2, 1.4));
    let picture = vehicle.picture.unwrap();
    assert_eq!(
        Reader::default().read(&Frame::try_from(&picture).unwrap()).plates[0].text,
        "京A12345"
    );
}

#[test]
fn a_hidden_plate_has_not_left_while_its_car_stays() {
    let (image, plate) = car(100.0);
    let [[left, _], [right, _]] = plate.corners.grown([0.1, 0.0]).bounds();
    let mut hidden = image.clone();
    let person = GrayImage::from_pixel((right - left) as u32, image.height(), [60].into());
    imageops::replace(&mut hidden, &person, left as i64, 0);
    let departure = |later: &GrayImage| {
        let mut tracker = Tracker::default().with_cover_patience(10.0);
        tenths(0..200).find(|&time| {
            let (image, plates) =
                if time < 1.0 { (&image, vec![plate.clone()]) } else { (later, vec![]) };
            !tracker
                .update_with_pixels(time, &image.try_into().unwrap(), &readings(plates), &())
                .is_empty()
        })
    };
    let seconds =
        [hidden, imageops::rotate180(&image)].map(|later| departure(&later).unwrap().round());
    assert_eq!(seconds, [11.0, 3.0]);
}

#[test]
fn departures_tell_the_direction() {
    for (growth, descent, direction) in [
        (10.0, -5.0, Some(Direction::Towards)),
        (-10.0, 0.0, Some(Direction::Away)),
        (0.0, -30.0, Some(Direction::Away)),
        (0.0, 0.0, None),
    ] {
        let moving = |time: f64| {
            let [half, y] = [50.0 + growth * time as f32, descent * time as f32];
            let corners = Quad::rectangle([-half, y - 0.3 * half], [half, y + 0.3 * half]);
            Vec::from_iter((time < 1.0).then(|| Plate { corners, ..plate("京A12345", 0.0) }))
        };
        let mut tracker = Tracker::default().with_eagerness(true).with_departures(true);
        let given = feed(&mut tracker, tenths(0..40), moving);
        let [(_, arrival), (_, departure)] = &given[..] else { panic!("{given:?}") };
        assert!(!arrival.has_left && departure.has_left && arrival.id == departure.id);
        assert_eq!(departure.direction, direction);
    }
}

#[test]
fn pixels_tell_the_next_of_a_fleet_from_a_misreading() {
    let (first, seen) = car(120.0);
    let cell = |place| {
        seen.corners
            .part(&seen.layout.grid.unit_cell(place))
            .bounds()
            .map(|corner| corner.map(|at| at as u32))
    };
    let [[left, top], [right, bottom]] = cell(3);
    let two = imageops::crop_imm(&first, left, top, right - left, bottom - top).to_image();
    let mut second = first.clone();
    let [[left, top], _] = cell(6);
    imageops::replace(&mut second, &two, left.into(), top.into());

    let answers_with = |later: &GrayImage| {
        let mut tracker = Tracker::default();
        let frames = [vec![(&first, "京A12345"); 5], vec![(later, "京A12342"); 5]].concat();
        for (number, (image, text)) in frames.into_iter().enumerate() {
            let plates = readings(vec![Plate { corners: seen.corners, ..plate(text, 0.0) }]);
            tracker.update_with_pixels(
                number as f64 / 10.0,
                &Frame::try_from(image).unwrap(),
                &plates,
                &number,
            );
        }
        answers(&tracker.finish()).join(" ")
    };
    assert_eq!(answers_with(&second), "京A12345 京A12342");
    assert_eq!(answers_with(&first), "");
}
