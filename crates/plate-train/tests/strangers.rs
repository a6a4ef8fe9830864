//! What the built-in reader must not take for a Chinese plate.

use plate_pipeline::layout::{Colour, Layouts, Paint};
use plate_pipeline::{Picture, Quad, Reader, Readings, Refusal};
use plate_train::data::example::{Corners, Example};
use plate_train::data::photo::Photo;
use plate_train::rng::Rng;
use plate_train::synth::{Design, Setting, Synthesiser, Typefaces, paste_in_colour};

const PLACE: Quad = Quad::rectangle([160.0, 180.0], [320.0, 231.0]);
const NO_PROVINCE: [Refusal; 2] = [Refusal::Covered(1), Refusal::Unsure(1)];

fn car() -> Picture {
    Picture::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/none.jpg")).unwrap()
}

#[test]
fn invented_plates_are_found_and_refused() {
    let typefaces = Typefaces::default();
    // What is drawn, a text of the layout that it is drawn in, its colour, and the refusals that fit.
    for (text, like, colour, expected) in [
        ("房N40557", "京A12345", Colour::Blue, &NO_PROVINCE[..]),
        ("空A40557", "京A12345", Colour::White, &NO_PROVINCE),
        ("苏APX4869", "苏AD12345", Colour::Blue, &[Refusal::WrongColour]),
        ("AB40557", "京A12345", Colour::White, &[Refusal::WrongColour]),
        ("AB40557", "京A12345", Colour::Yellow, &[Refusal::WrongColour]),
    ] {
        let layout = Layouts::builtin().find(like).unwrap().clone();
        let design = Design { layout, text: text.into(), paint: Paint::new(colour, 1.0) };
        let mut photo = car().frame().to_rgb();
        paste_in_colour(&mut photo, &design, &typefaces, &PLACE, &mut Rng::new(&[1]));
        let Readings { plates, refused } = Reader::default().read(&(&photo).try_into().unwrap());
        assert_eq!(plates, [], "{text}");
        let reason = refused.first().and_then(|plate| plate.reason);
        assert!(
            reason.is_some_and(|reason| expected.contains(&reason)),
            "{text} on {colour}: {reason:?}"
        );
    }
}

#[test]
fn lettering_is_not_listed_and_foreign_plates_are_not_answered() {
    let typefaces = Typefaces::default();
    let synthesiser =
        Synthesiser { layouts: Layouts::builtin(), typefaces: &typefaces, in_colour: true };
    let host = Example::new(Photo::from(&car().frame()), PLACE, Corners::Exact, None);
    let reader = Reader::default();
    let mut listed = 0;
    for seed in 0..40 {
        let rng = &mut Rng::new(&[seed]);
        let lettering = reader.read(&synthesiser.draw_lettering(&host, rng).photo.frame());
        let foreign =
            reader.read(&synthesiser.draw_foreign(Setting::Patch, &host, rng).photo.frame());
        assert_eq!([lettering.plates, foreign.plates], [[], []], "seed {seed}");
        listed += lettering.refused.len();
    }
    assert!(listed <= 1, "{listed}");
}
