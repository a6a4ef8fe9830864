//! `bp land` as people run it.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};
use tempfile::TempDir;

/// A picture with water in its 5 left columns and forest in the other 15, and a model trained on it.
fn trained(options: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let colour =
        |x, y| image::Rgb(if x < 5 { [20, 40, 120 + y as u8] } else { [30, 110 + y as u8, 40] });
    image::RgbImage::from_fn(20, 10, colour).save(folder.path().join("湖.png")).unwrap();
    image::GrayImage::new(20, 10).save(folder.path().join("band.png")).unwrap();
    image::GrayImage::new(20, 9).save(folder.path().join("short.png")).unwrap();
    fs::write(
        folder.path().join("train.csv"),
        "x,y,class\n0,0,water\n4,9,water\n5,0,forest\n19,9,forest\n",
    )
    .unwrap();
    let printed =
        bp(&folder, &format!("train 湖.png --labels train.csv --out model {options}")).unwrap();
    assert!(printed.contains("100.00% of the 4 labelled pixels"), "{printed}");
    assert!(printed.ends_with("2  forest\n          2  water\n"), "{printed}");
    folder
}

/// What `bp land` prints if it succeeds, or else its complaint.
fn bp(folder: &TempDir, arguments: &str) -> Result<String, String> {
    let mut command = cargo_bin_cmd!("bp");
    let output = command
        .current_dir(folder)
        .arg("land")
        .args(arguments.split_whitespace())
        .output()
        .unwrap();
    assert!(matches!(output.status.code(), Some(0 | 2)), "{output:?}");
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(stdout) } else { Err(stderr) }
}

#[test]
fn eval_gives_the_table_accuracy_and_kappa() {
    let folder = trained("--textbook");
    fs::write(
        folder.path().join("test.csv"),
        "X;Y;Class\n1;1;Water\n9;1;water\n9;2;forest\n9;3;forest\n",
    )
    .unwrap();
    let report: Value =
        serde_json::from_str(&bp(&folder, "eval model 湖.png --labels test.csv --json").unwrap())
            .unwrap();
    let expected = json!({
        "accuracy": 0.75, "kappa": 0.5, "pixels": 4, "no_data": 0,
        "classes": ["forest", "water"], "confusion": [[2, 0], [1, 1]],
    });
    assert_eq!(report, expected);
    let text = bp(&folder, "eval model 湖.png --labels test.csv").unwrap();
    assert!(text.contains("75.00%") && text.contains("0.5000"), "{text}");
    assert!(text.lines().last().unwrap().split_whitespace().take(3).eq(["water", "1", "1"]));
}

#[test]
fn map_writes_either_format_and_counts_the_cover() {
    let folder = trained("--hidden 4,4 --seed 3");
    let printed = bp(&folder, "map model 湖.png --out map.png --jobs 1").unwrap();
    assert!(printed.contains("150   75.00%  forest"), "{printed}");
    let map = image::open(folder.path().join("map.png")).unwrap().into_rgb8();
    assert_eq!([map[(4, 5)].0, map[(5, 5)].0], [[49, 104, 200], [28, 112, 54]]);

    let printed = bp(&folder, "map model 湖.png --out map.tif --no-data 120").unwrap();
    assert!(printed.contains("5    2.50%  (no data)"), "{printed}");
    assert!(folder.path().join("map.tif").is_file());
}

#[test]
fn mistakes_name_the_file_and_write_nothing() {
    let folder = trained("");
    fs::write(folder.path().join("far.csv"), "x,y,class\n1,10,water\n").unwrap();
    fs::write(folder.path().join("town.csv"), "x,y,class\n1,1,town\n").unwrap();
    for (arguments, expected) in [
        ("train 湖.png --labels far.csv --out new", "far.csv, line 2, column 2 (y): 10 is outside"),
        ("train 湖.png short.png --labels train.csv --out new", "short.png: it is 20 x 9 pixels"),
        ("train 湖.png --labels train.csv --out train.csv", "would overwrite an input"),
        ("train 湖.png --labels train.csv --out new --epochs 0", "at least 1 epoch"),
        ("train 湖.png --labels train.csv --out new --hidden 4000,97", "4096 hidden units"),
        ("map model band.png --out new.tif", "model: the model takes 3 bands, but the scene has 1"),
        ("map model 湖.png --out 湖.png", "would overwrite an input"),
        ("map model --out band.png 湖.png", "band.png was not written: a map replaces only a map"),
        ("map model 湖.png --out new", "must end in .tif, .tiff or .png"),
        ("map train.csv 湖.png --out new.tif", "train.csv: not a model file"),
        ("eval model 湖.png --labels town.csv", "town.csv: the model has no class \"town\""),
    ] {
        let complaint = bp(&folder, arguments).unwrap_err();
        assert!(complaint.contains(expected), "{complaint}");
    }
    assert!(!folder.path().join("new").exists() && !folder.path().join("new.tif").exists());
}
