//! `plate read` and `plate eval`, run on files in a scratch folder.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use bp_core::ModelFile;
use image::RgbImage;
use plate_pipeline::Model;
use serde_json::{Value, json};

const CAR: &[u8] = include_bytes!("../../../fixtures/car.jpg");
const PLATE: &str = "京A12345";

/// A folder with `car.jpg`, and `wall.png`, which shows no plate.
struct Folder(tempfile::TempDir);

struct Run {
    status: i32,
    out: String,
    errors: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("car.jpg", CAR);
        RgbImage::from_pixel(80, 60, [120, 90, 70].into()).save(folder.path("wall.png")).unwrap();
        folder
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, line: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_plate"));
        command.current_dir(&self.0).args(line.split(' '));
        command
    }

    /// Runs a command line, with the car on standard input.
    fn plate(&self, line: &str) -> Run {
        let output =
            assert_cmd::Command::from_std(self.command(line)).write_stdin(CAR).output().unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: output.status.code().unwrap(), out, errors }
    }
}

impl Run {
    fn records(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn column(&self, separator: char, index: usize) -> Vec<&str> {
        self.out.lines().map(|line| line.split(separator).nth(index).unwrap()).collect()
    }
}

#[test]
fn the_exit_status_says_whether_a_plate_was_read() {
    let folder = Folder::new();
    fs::create_dir(folder.path("empty")).unwrap();
    for (paths, status, answers) in [
        ("car.jpg", 0, &[PLATE][..]),
        ("-", 0, &[PLATE]),
        ("wall.png car.jpg", 0, &["-", PLATE]),
        ("wall.png", 1, &["-"]),
        ("empty", 1, &[]),
        ("missing.jpg car.jpg", 2, &[PLATE]),
    ] {
        let run = folder.plate(&format!("read {paths}"));
        assert_eq!(
            (run.status, &run.column('\t', 1)[..]),
            (status, answers),
            "{paths}: {}",
            run.errors
        );
    }
}

#[test]
fn a_record_has_the_fields_of_the_contract() {
    let record = &Folder::new().plate("read --format jsonl car.jpg").records()[0];
    let photo = image::load_from_memory(CAR).unwrap();
    assert_eq!(
        [&record["width"], &record["height"]],
        [photo.width(), photo.height()].map(Value::from).each_ref()
    );
    assert!(["decode_ms", "read_ms"].iter().all(|time| record[time].as_f64() > Some(0.0)));
    assert_eq!(record["refused"], json!([]));
    let plate = &record["plates"][0];
    assert_eq!(
        json!([plate["text"], plate["kind"], plate["colour"]]),
        json!([PLATE, "ordinary", "blue"])
    );
    serde_json::from_value::<[[f32; 2]; 4]>(plate["corners"].clone()).unwrap();
    let characters = plate["characters"].as_array().unwrap();
    assert_eq!(
        String::from_iter(characters.iter().map(|each| each["char"].as_str().unwrap())),
        PLATE
    );
    assert!(
        characters.iter().all(|each| each["confidence"].as_f64() >= plate["confidence"].as_f64())
    );
}

#[test]
fn a_plate_below_the_threshold_is_refused_with_a_reason() {
    let run = Folder::new().plate("read --format jsonl --threshold 1 car.jpg");
    let record = &run.records()[0];
    assert_eq!(
        (run.status, &record["plates"], &record["refused"][0]["text"]),
        (1, &json!([]), &json!(PLATE))
    );
    assert!(record["refused"][0]["reason"].is_string());
}

#[test]
fn a_bad_file_is_one_error_and_the_batch_goes_on() {
    let folder = Folder::new();
    folder.write("empty.jpg", "");
    folder.write("cut.jpg", &CAR[..CAR.len() / 2]);
    folder.write("page.jpg", "<html>");
    let run = folder.plate("read --format jsonl empty.jpg cut.jpg page.jpg gone.jpg car.jpg");
    let records = run.records();
    for (record, cause) in
        records.iter().zip(["is empty", "truncated", "not a picture", "cannot read"])
    {
        let file = record["file"].as_str().unwrap();
        let error = record["error"].as_str().unwrap();
        assert!(
            error.contains(cause) && run.errors.contains(&format!("{file}: {error}")),
            "{record}"
        );
    }
    assert_eq!((run.status, &records[4]["plates"][0]["text"]), (2, &json!(PLATE)));
}

#[test]
fn a_folder_gives_its_pictures_in_order_whatever_the_jobs() {
    let folder = Folder::new();
    let pictures = ["in/=1.jpg", "in/a/2.JPG", "in/a/b/no-ending", "in/b.png", "in/车.jpg"];
    pictures.iter().rev().for_each(|name| folder.write(name, CAR));
    ["in/notes.txt", "in/._b.png"]
        .iter()
        .for_each(|name| folder.write(name, "BMW, blue, left at noon"));
    for jobs in [1, 3] {
        let run = folder.plate(&format!("read --jobs {jobs} wall.png in"));
        assert_eq!((run.status, run.column('\t', 0)), (0, [&["wall.png"], &pictures[..]].concat()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn link_loops_end_and_odd_names_stay_text() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    let folder = Folder::new();
    folder.write(OsStr::from_bytes(b"in/\xB3\xB5.jpg"), CAR);
    folder.write("=1+1.jpg", CAR);
    std::os::unix::fs::symlink(".", folder.path("in/again")).unwrap();
    for (from, to) in (0..15).flat_map(|from| (0..15).map(move |to| (from, to))) {
        fs::create_dir_all(folder.path(format!("in/{from}"))).unwrap();
        std::os::unix::fs::symlink(format!("../{to}"), folder.path(format!("in/{from}/{to}")))
            .unwrap();
    }
    let run = folder.plate("read --format csv in =1+1.jpg");
    assert_eq!(
        (run.status, run.column(',', 0)),
        (0, vec!["file", r"in/\xB3\xB5.jpg", "'=1+1.jpg"])
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    let mut command = folder.command(&format!("read --format jsonl{}", " wall.png".repeat(3000)));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn a_model_file_is_used() {
    let folder = Folder::new();
    Model::builtin().save(folder.path("own.model")).unwrap();
    assert_eq!(folder.plate("read --model own.model car.jpg").column('\t', 1), [PLATE]);
}

#[test]
fn drawings_overwrite_neither_each_other_nor_an_input() {
    let folder = Folder::new();
    folder.write("other/car.png", CAR);
    folder.write("out/wall.annotated.jpg", CAR);
    let run = folder
        .plate("read --annotate out --explain why car.jpg other wall.png out/wall.annotated.jpg -");
    assert_eq!(run.status, 0, "{}", run.errors);
    let stems = ["car-2", "car", "stdin", "wall-2", "wall.annotated"];
    assert_eq!(folder.list("why"), stems.map(|stem| format!("{stem}.explained.png")));
    assert_eq!(folder.list("out").len(), stems.len() + 1);
    assert_eq!(fs::read(folder.path("out/wall.annotated.jpg")).unwrap(), CAR);
    let has_green = |name: &str| {
        let picture = image::open(folder.path(name)).unwrap().into_rgb8();
        picture.pixels().any(|pixel| pixel[0] < 70 && pixel[1] > 200 && pixel[2] < 120)
    };
    assert!(has_green("out/car.annotated.jpg") && has_green("why/car.explained.png"));
    assert!(!has_green("car.jpg") && !has_green("why/wall-2.explained.png"));
}

#[test]
fn drawings_inside_the_folder_being_read_are_not_read() {
    let folder = Folder::new();
    folder.write("out/own.jpg", CAR);
    for _ in 0..2 {
        assert_eq!(folder.plate("read --annotate out .").column('\t', 1), [PLATE, PLATE, "-"]);
        let drawn = ["car.annotated.jpg", "own.annotated.jpg", "own.jpg", "wall.annotated.jpg"];
        assert_eq!(folder.list("out"), drawn);
    }
}

#[test]
fn eval_scores_each_table_and_all_together() {
    let folder = Folder::new();
    folder.write("right.csv", folder.plate("read --format csv car.jpg wall.png").out);
    folder.write("wrong.tsv", "file\ttext\ncar.jpg\t藏Z00000\nwall.png\t藏Z00001\n");
    let run = folder.plate("eval --json right.csv wrong.tsv");
    let counts = |score: &Value| {
        json!([score["photos"], score["plates"], score["read"], score["wrong_answers"]])
    };
    let all = &run.records()[0];
    assert_eq!((run.status, counts(all)), (0, json!([4, 3, 1, 1])));
    assert_eq!(
        [&all["tables"][0], &all["tables"][1]].map(counts),
        [json!([2, 1, 1, 0]), json!([2, 2, 0, 1])]
    );
    assert_eq!(
        json!([all["failures"][0]["fault"], all["failures"][1]["fault"]]),
        json!(["wrong", "missed"])
    );
    assert!(
        folder
            .plate("eval wrong.tsv")
            .out
            .contains(&format!("wrong    car.jpg  shows 藏Z00000; read {PLATE}"))
    );
}

#[test]
fn eval_fails_on_a_missing_photo() {
    let folder = Folder::new();
    folder.write("labels.csv", "file,text\ngone.jpg,\n");
    let run = folder.plate("eval labels.csv");
    assert!(run.status == 2 && run.out.contains("error    gone.jpg"), "{}", run.out);
}

#[test]
fn every_vector_level_gives_the_same_texts() {
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
    let folder = Folder::new();
    let table = fs::read_to_string(format!("{fixtures}/labels.tsv")).unwrap();
    let texts = |lines: &str| {
        let texts = lines.lines().filter_map(|line| line.split('\t').nth(1));
        let mut texts = Vec::from_iter(texts.filter(|text| !text.is_ascii()).map(String::from));
        texts.sort();
        texts
    };
    for (level, _) in bp_core::simd::available() {
        let mut command = folder.command("read");
        let output =
            command.arg(fixtures).env(bp_core::simd::LEVEL_VARIABLE, level).output().unwrap();
        assert_eq!(texts(&String::from_utf8(output.stdout).unwrap()), texts(&table), "{level}");
    }
}
