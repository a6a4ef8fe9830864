//! Training a classic model and reading with it, through the binary.

use std::fs;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use image::{GrayImage, Luma, imageops};
use plate_pipeline::layout::Layouts;
use plate_train::synth::font::StrokeFont;

/// The exit status, standard output and standard error.
fn plate(folder: &Path, args: &str) -> (i32, String, String) {
    let output =
        cargo_bin_cmd!("plate").current_dir(folder).args(args.split(' ')).output().unwrap();
    let [out, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, errors)
}

/// A tight crop of a plate, light on dark.
fn save_plate(text: &str, path: &Path) {
    let grid = &Layouts::builtin().find(text).unwrap().grid;
    let font = StrokeFont::builtin();
    let mut picture = GrayImage::from_pixel(grid.size[0] as u32, grid.size[1] as u32, Luma([0]));
    for (label, cell) in text.chars().zip(&grid.cells) {
        let glyph = font.draw(label, cell.size[0] as u32, cell.size[1] as u32).unwrap();
        imageops::replace(&mut picture, &glyph, cell.corner[0] as i64, cell.corner[1] as i64);
    }
    picture.iter_mut().for_each(|tone| *tone = 60 + *tone / 2);
    picture.save(path).unwrap();
}

#[test]
fn a_model_trained_on_a_folder_of_characters_reads_a_plate() {
    let folder = tempfile::tempdir().unwrap();
    let font = StrokeFont::builtin();
    let folder = folder.path();
    for label in "苏京川EKX2357".chars() {
        let class = folder.join("characters").join(label.to_string());
        fs::create_dir_all(&class).unwrap();
        for width in 10..30 {
            font.draw(label, width, 40).unwrap().save(class.join(format!("{width}.png"))).unwrap();
        }
    }
    let train =
        "train classic characters --ink white --epochs 500 --provinces 苏京 --out own.model";
    let (status, out, errors) = plate(folder, train);
    assert!(status == 0 && out.contains("hanzi            13-14-2 "), "{out}{errors}");

    save_plate("苏E2K357", &folder.join("plate.png"));
    for model in ["own.model", "classic"] {
        let (status, out, _) = plate(folder, &format!("read -t 0 --model {model} plate.png"));
        assert!(status == 0 && out.contains("苏E2K357"), "{model}: {out}");
    }
}

#[test]
fn another_layout_is_refused_with_that_reason_at_any_threshold() {
    let folder = tempfile::tempdir().unwrap();
    save_plate("沪AD23456", &folder.path().join("plate.png"));
    let (status, out, _) =
        plate(folder.path(), "read -t 0 --model classic --format jsonl plate.png");
    assert!(status == 1 && out.contains("the classic reader cannot read this layout"), "{out}");
}

#[test]
fn bad_arguments_are_named_and_no_file_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("labels.csv");
    let labels = "file,text\nlost.jpg,京A12345\n";
    fs::write(&table, labels).unwrap();
    for (args, message) in [
        ("labels.csv --out labels.csv", "replaces only a model"),
        ("labels.csv --out nowhere/a.model", "cannot open its folder"),
        ("labels.csv --out a.model", "lost.jpg: "),
        (". --out a.model", "no pictures of characters"),
        ("labels.csv --out a.model --tolerance 0.5", "from 0 to below 0.5"),
    ] {
        let (status, _, errors) = plate(folder.path(), &format!("train classic {args}"));
        assert!(status == 2 && errors.contains(message), "{args}: {errors}");
    }
    assert_eq!(fs::read_to_string(table).unwrap(), labels);
}
