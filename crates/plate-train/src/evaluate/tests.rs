use plate_pipeline::layout::Form;
use plate_pipeline::{PictureError, Quad, Report};

use super::*;

const A: &str = "京A12345";
const B: &str = "沪AD12345";
const MISREAD: &str = "京A12845";

/// A record at a threshold of 0.85. A confidence of 0 stands for a plate that is cut.
fn record(found: &[(&str, f32)]) -> Record {
    let plate = |&(text, confidence): &(&str, f32)| Plate {
        confidence,
        reason: match confidence {
            0.0 => Some(Refusal::CutByFrame),
            ..0.85 => Some(Refusal::Unsure(5)),
            _ => None,
        },
        ..Plate::certain(text, Layouts::builtin().commonest(Form::ONE_ROW), Quad::UNIT)
    };
    let (plates, refused) = found.iter().map(plate).partition(|plate| plate.reason.is_none());
    let readings = Readings { plates, refused };
    let report = Report { width: 1, height: 1, decode_ms: 0.0, read_ms: 0.0, readings };
    Record { file: "a.jpg".into(), result: Ok(report) }
}

fn photo<'a>(texts: &[&'a str]) -> Photo<'a> {
    Photo { file: Path::new("a.jpg"), texts: texts.into(), colours: Vec::new() }
}

#[test]
fn photos_are_marked_as_the_contract_says() {
    let check = |texts: &[&str], found: &[(&str, f32)], counts: [usize; 3], fault| {
        let mut score = Evaluation::default();
        score.add(&photo(texts), &record(found));
        let Tally { read, read_at_any_confidence, .. } = score.total;
        assert_eq!([read, read_at_any_confidence, score.wrong_answers], counts, "{found:?}");
        assert_eq!(score.failures.first().map(|failure| failure.fault), fault, "{found:?}");
    };
    check(&[A], &[(A, 0.9)], [1, 1, 0], None);
    check(&[A], &[(A, 0.9), (B, 0.9)], [1, 1, 0], None);
    check(&[A], &[(A, 0.6)], [0, 1, 0], Some(Fault::Refused));
    check(&[A], &[(MISREAD, 0.6)], [0, 0, 0], Some(Fault::Refused));
    check(&[A], &[(MISREAD, 0.9)], [0, 0, 1], Some(Fault::Wrong));
    check(&[A], &[(B, 0.9), (A, 0.6)], [0, 1, 1], Some(Fault::Wrong));
    check(&[A], &[], [0, 0, 0], Some(Fault::Missed));
    check(&[A, B], &[(A, 0.9)], [1, 1, 0], Some(Fault::Missed));
    check(&[A, B], &[(B, 0.9), (MISREAD, 0.9)], [1, 1, 1], Some(Fault::Wrong));
    check(&[], &[(A, 0.6)], [0, 0, 0], None);
    check(&[], &[(A, 0.9), (B, 0.9)], [0, 0, 1], Some(Fault::Wrong));
}

#[test]
fn colours_are_marked_on_the_plates_that_are_read() {
    let mut score = Evaluation::default();
    let labelled =
        Photo { colours: vec![(A, Colour::Yellow), (B, Colour::Blue)], ..photo(&[A, B]) };
    score.add(&labelled, &record(&[(A, 0.9), (B, 0.9)]));
    score.add(&labelled, &record(&[(A, 0.6)]));
    assert_eq!([score.colours, score.wrong_colours], [2, 1]);
}

#[test]
fn results_are_broken_down() {
    let mut score = Evaluation::default();
    score.add(&photo(&[A, B]), &record(&[(B, 0.92), (MISREAD, 0.6)]));
    score.add(&photo(&[A]), &record(&[(A, 0.0)]));
    score.add(&photo(&[A]), &Record { file: "a.jpg".into(), result: Err(PictureError::Empty) });
    let tally =
        |plates, read, read_at_any_confidence| Tally { plates, read, read_at_any_confidence };
    assert_eq!((score.photos, score.errors, score.total), (3, 1, tally(4, 1, 2)));
    assert_eq!(
        (score.by_province["京"], score.by_kind["new-energy"]),
        (tally(3, 0, 1), tally(1, 1, 1))
    );
    let positions: Vec<_> = score.by_position.iter().map(|at| (at.characters, at.right)).collect();
    assert_eq!(positions, [(3, 3), (3, 3), (3, 3), (3, 3), (3, 2), (3, 3), (3, 3), (1, 1)]);
    let costs: Vec<_> =
        score.thresholds.iter().map(|cost| (cost.read, cost.wrong_answers)).collect();
    assert_eq!(costs, [(1, 1), (1, 1), (1, 0), (1, 0), (1, 0), (1, 0), (0, 0), (0, 0)]);
    let text = score.to_string();
    assert!(text.contains("\nread                         1   25.0%\n"), "{text}");
    assert!(text.ends_with("error    a.jpg  shows 京A12345; not a picture: the file is empty\n"));
}

#[test]
fn rows_of_one_file_make_one_photo() {
    let label = |(file, text): (&str, &str)| Label {
        file: file.into(),
        text: text.into(),
        corners: None,
        colour: None,
    };
    let labels = [("a.jpg", A), ("b.jpg", ""), ("a.jpg", B), ("a.jpg", A)].map(label);
    let empty = Photo { file: Path::new("b.jpg"), texts: Vec::new(), colours: Vec::new() };
    assert_eq!(Photo::gather(&labels), [photo(&[A, B]), empty]);
}
