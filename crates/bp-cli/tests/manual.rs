//! The sample tables and scene in `fixtures/`, and the manual's commands on them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use bp_core::random::{rand::Rng, seeded};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Made-up fruit, which shape and weight tell apart.
fn fruit(rows: usize, seed: u64) -> String {
    let mut rng = seeded(seed);
    let row = |row: usize| {
        let (name, skin, length, width) =
            [("apple", "smooth", 70, 75), ("pear", "smooth", 95, 65), ("lemon", "rough", 80, 55)]
                [row % 3];
        let [length, width] = [length, width].map(|side: i32| side + rng.random_range(-9..=9));
        let weight = length * width * width / 2200 + rng.random_range(-5..=5);
        format!("{length},{width},{weight},{skin},{name}\n")
    };
    ["length,width,weight,skin,class\n".into()].into_iter().chain((0..rows).map(row)).collect()
}

/// Eight years of months, with a trend and a season.
fn sales() -> String {
    const SEASON: [usize; 12] = [10, 0, 20, 35, 50, 70, 80, 75, 55, 40, 30, 60];
    let mut rng = seeded(3);
    let row = |month: usize| {
        let units = 200 + 2 * month + SEASON[month % 12] + rng.random_range(0..10);
        format!("{}-{:02},{units}\n", 2018 + month / 12, 1 + month % 12)
    };
    ["month,units\n".into()].into_iter().chain((0..96).map(row)).collect()
}

/// The class of a pixel of a river between a forest and fields, and its colour.
fn ground(x: u32, y: u32) -> (&'static str, [u8; 3]) {
    match x + y / 2 {
        ..30 => ("forest", [30, 90, 40]),
        30..45 => ("water", [30, 60, 130]),
        _ => ("field", [150, 160, 70]),
    }
}

fn scene() -> Vec<u8> {
    let mut rng = seeded(4);
    let mut file = std::io::Cursor::new(Vec::new());
    let pixel = |x, y| ground(x, y).1.map(|band| band + rng.random_range(0..30)).into();
    image::RgbImage::from_fn(64, 48, pixel).write_to(&mut file, image::ImageFormat::Tiff).unwrap();
    file.into_inner()
}

fn pixels(first: u32) -> String {
    let row = |index: u32| (index % 64, index / 64);
    let rows = (first..64 * 48).step_by(37).map(row);
    rows.fold("x,y,class\n".into(), |text, (x, y)| format!("{text}{x},{y},{}\n", ground(x, y).0))
}

fn samples() -> [(&'static str, Vec<u8>); 6] {
    [
        ("tables/train.csv", fruit(150, 1).into()),
        ("tables/test.csv", fruit(45, 2).into()),
        ("tables/sales.csv", sales().into()),
        ("land/stack.tif", scene()),
        ("land/train.csv", pixels(0).into()),
        ("land/test.csv", pixels(18).into()),
    ]
}

#[test]
fn the_fixtures_are_what_this_file_makes() {
    for (name, bytes) in samples() {
        let path = root().join("fixtures").join(name);
        if std::env::var_os("REWRITE_FIXTURES").is_some() {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, &bytes).unwrap();
        }
        assert!(fs::read(path).unwrap() == bytes, "{name} is stale: run `cargo xtask fixtures`");
    }
}

#[test]
fn every_command_of_the_manual_runs() {
    for (page, subject) in
        [("tables.md", "tables/"), ("forecasts.md", "tables/"), ("landcover.md", "land/")]
    {
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in samples() {
            let Some(name) = name.strip_prefix(subject) else { continue };
            fs::write(folder.path().join(name), bytes).unwrap();
        }
        let text = fs::read_to_string(root().join("docs").join(page)).unwrap();
        let lines = Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("bp ")));
        assert!(lines.len() > 2, "{page}");
        for line in lines {
            let arguments = line.split_whitespace().take_while(|&word| word != "#");
            let mut bp = Command::new(env!("CARGO_BIN_EXE_bp"));
            let output = bp.current_dir(&folder).args(arguments).output().unwrap();
            assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
}
