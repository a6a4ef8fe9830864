//! Draws fixtures/, and fails if the files there are stale. `cargo xtask fixtures` rewrites them.

use std::fs;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::{Rgb, RgbImage};
use plate_pipeline::Quad;
use plate_pipeline::layout::{Colour, Form, Layouts};
use plate_train::rng::Rng;
use plate_train::synth::{Design, Typefaces, paste_in_colour};

const SIZE: [u32; 2] = [480, 320];

const PLATES: [(&str, &str, Form, Colour); 18] = [
    ("car", "京A12345", Form::ONE_ROW, Colour::Blue),
    ("lorry", "鲁H7K208", Form::ONE_ROW, Colour::Yellow),
    ("new-energy", "沪AD51936", Form::ONE_ROW, Colour::Green),
    ("bus", "粤B40721D", Form::ONE_ROW, Colour::YellowGreen),
    ("two-row", "豫C63094", Form::TWO_ROW, Colour::Yellow),
    ("trailer", "冀J5182挂", Form::TWO_ROW, Colour::Yellow),
    ("school", "苏E2760学", Form::ONE_ROW, Colour::Yellow),
    ("police", "川A3859警", Form::ONE_ROW, Colour::White),
    ("hong-kong", "粤ZF647港", Form::ONE_ROW, Colour::Black),
    ("embassy", "224578使", Form::ONE_ROW, Colour::Black),
    ("consulate", "沪13609领", Form::ONE_ROW, Colour::Black),
    ("motorcycle", "浙G8N431", Form::MOTORCYCLE, Colour::Yellow),
    ("new-letter", "粤AP06459", Form::ONE_ROW, Colour::Green),
    ("military", "KG52013", Form::ONE_ROW, Colour::White),
    ("armed-police", "WJ湘4728B", Form::ONE_ROW, Colour::White),
    ("tractor", "赣0568237", Form::TWO_ROW, Colour::Green),
    ("airport", "民航A7352", Form::ONE_ROW, Colour::Green),
    ("emergency", "鄂X5293应急", Form::ONE_ROW, Colour::White),
];

/// The back of a car on a road, in plain shapes.
fn car(rng: &mut Rng) -> RgbImage {
    let body = [(); 3].map(|()| rng.between(90.0, 190.0));
    let inside = |x: f32, y: f32, [centre_x, centre_y, half_width, half_height]: [f32; 4]| {
        ((x - centre_x) / half_width).powi(8) + ((y - centre_y) / half_height).powi(8) < 1.0
    };
    RgbImage::from_fn(SIZE[0], SIZE[1], |x, y| {
        let (x, y) = ((x as f32 - 240.0).abs(), y as f32);
        let shapes = [
            ([0.0, 75.0, 130.0, 38.0], [45.0, 60.0, 75.0]),
            ([155.0, 160.0, 34.0, 15.0], [190.0, 30.0, 25.0]),
            ([0.0, 200.0, 200.0, 75.0], body),
            ([0.0, 90.0, 155.0, 68.0], body),
            ([155.0, 275.0, 30.0, 32.0], [25.0; 3]),
        ];
        let ground = if y < 130.0 { [190.0, 210.0, 230.0] } else { [125.0; 3] };
        let colour = shapes
            .into_iter()
            .find(|(shape, _)| inside(x, y, *shape))
            .map_or(ground, |(_, colour)| colour);
        Rgb(colour.map(|channel| (channel * (1.1 - y / 1200.0)) as u8))
    })
}

/// Each fixture's name, picture and plates.
fn draw() -> Vec<(String, RgbImage, Vec<&'static str>)> {
    let typefaces = Typefaces::stroke_font();
    let mut fixtures = Vec::new();
    for (seed, (name, text, form, colour)) in (0..).zip(PLATES) {
        let mut rng = Rng::new(&[seed]);
        let layout = Layouts::builtin().find_in_form(form, text).unwrap();
        let [width, height] =
            layout.grid.size.map(|side| side * if form == Form::MOTORCYCLE { 0.25 } else { 0.18 });
        let tilt = rng.between(-0.08, 0.08);
        let quad = Quad::rectangle([-width, -height], [width, height])
            .map(|[x, y]| [240.0 + x, 205.0 + y + x * tilt]);
        let mut picture = car(&mut rng);
        paste_in_colour(
            &mut picture,
            &Design {
                layout: layout.clone(),
                text: text.into(),
                paint: *layout.paints.iter().find(|paint| paint.ground == colour).unwrap(),
            },
            &typefaces,
            &quad,
            &mut rng,
        );
        fixtures.push((format!("{name}.jpg"), picture, vec![text]));
    }
    let mut several = RgbImage::new(3 * SIZE[0], SIZE[1]);
    for (index, (_, picture, _)) in (0..).zip(&fixtures[..3]) {
        image::imageops::replace(&mut several, picture, index * i64::from(SIZE[0]), 0);
    }
    fixtures.push((
        "several.jpg".into(),
        several,
        PLATES[..3].iter().map(|plate| plate.1).collect(),
    ));
    fixtures.push(("none.jpg".into(), car(&mut Rng::new(&[99])), vec![""]));
    fixtures
}

#[test]
fn the_fixtures_are_what_the_synthesiser_draws() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures");
    let rewrite = std::env::var_os("REWRITE_FIXTURES").is_some();
    let mut table = String::from("file\ttext\n");
    for (name, picture, texts) in draw() {
        let mut file = Vec::new();
        picture.write_with_encoder(JpegEncoder::new_with_quality(&mut file, 85)).unwrap();
        if rewrite {
            fs::write(folder.join(&name), &file).unwrap();
        }
        let [drawn, stored] = [file, fs::read(folder.join(&name)).unwrap()]
            .map(|file| image::load_from_memory(&file).unwrap().into_rgb8());
        // Maths libraries differ in their last bits, which can move a JPEG's rounding.
        let changed = drawn
            .iter()
            .zip(stored.iter())
            .filter(|(drawn, stored)| drawn.abs_diff(**stored) > 12)
            .count();
        assert!(
            drawn.dimensions() == stored.dimensions() && changed < 30,
            "{name} is stale: run `cargo xtask fixtures`"
        );
        table.extend(texts.iter().map(|text| format!("{name}\t{text}\n")));
    }
    if rewrite {
        fs::write(folder.join("labels.tsv"), &table).unwrap();
    }
    assert_eq!(
        fs::read_to_string(folder.join("labels.tsv")).unwrap(),
        table,
        "run `cargo xtask fixtures`"
    );
}
