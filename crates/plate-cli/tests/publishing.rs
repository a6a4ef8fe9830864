//! What leaves the office: workbooks, and redacted photos and videos.

mod rig;

use std::fs;
use std::path::Path;
use std::process::Command;

use image::imageops::{self, FilterType};
use plate_pipeline::{Picture, Reader};
use rig::{FIXTURES, has};
use tempfile::TempDir;

/// The exit status, standard output and standard error.
fn plate(folder: &TempDir, line: &str) -> (i32, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_plate"))
        .current_dir(folder)
        .args(line.split(' '))
        .output()
        .unwrap();
    let [out, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, errors)
}

/// A folder whose `photos` are a car, three cars, a car with mud on its plate, and a wall.
fn photos() -> TempDir {
    let folder = TempDir::new().unwrap();
    let photos = folder.path().join("photos");
    fs::create_dir(&photos).unwrap();
    fs::copy(format!("{FIXTURES}/several.jpg"), photos.join("several.jpg")).unwrap();
    let mut car = image::open(format!("{FIXTURES}/car.jpg")).unwrap().into_rgb8();
    car.save(photos.join("=car.png")).unwrap();
    imageops::replace(
        &mut car,
        &image::RgbImage::from_pixel(19, 50, [110, 85, 55].into()),
        254,
        180,
    );
    car.save(photos.join("muddy.png")).unwrap();
    image::RgbImage::from_pixel(80, 60, [120, 90, 70].into())
        .save(photos.join("wall.png"))
        .unwrap();
    folder
}

fn rows(workbook: &Path) -> Vec<Vec<String>> {
    let mut sheet = sheet::Sheet::open(workbook).unwrap().allow_short_rows();
    let mut rows = vec![sheet.names().to_vec()];
    while let Some(row) = sheet.next_row().unwrap() {
        rows.push(row.texts().map(String::from).collect());
    }
    rows
}

#[test]
fn a_workbook_lists_every_plate_and_is_a_label_table() {
    let folder = photos();
    for (language, header, reason) in
        [("en", "text", "character 5 is covered"), ("zh", "车牌", "第 5 个字符被遮挡")]
    {
        let run =
            plate(&folder, &format!("read photos --out photos/plates.XLSX --lang {language}"));
        assert_eq!(run, (0, String::new(), String::new()));
        let workbook = folder.path().join("photos/plates.XLSX");
        let rows = rows(&workbook);
        assert_eq!((rows.len(), &*rows[0][2]), (7, header));
        assert_eq!(rows[1][..3], ["=car.png", "", "京A12345"]);
        assert_eq!(rows[2][..5], ["muddy.png", "", "", "京A12?45", reason]);
        assert!(
            fs::read(workbook).unwrap().windows(20).any(|name| name == b"xl/media/image5.jpeg")
        );

        let scores: serde_json::Value =
            serde_json::from_str(&plate(&folder, "eval --json photos/plates.XLSX").1).unwrap();
        assert!(scores["photos"] == 3 && scores["read"] == 4, "{scores}");
    }
}

#[test]
fn the_extension_picks_the_format_and_no_photo_is_written_over() {
    let folder = photos();
    assert_eq!(plate(&folder, "read photos --out all.txt").0, 0);
    assert_eq!(
        fs::read_to_string(folder.path().join("all.txt")).unwrap(),
        plate(&folder, "read photos").1
    );
    let (status, _, errors) = plate(&folder, "read --out photos/several.jpg photos/muddy.png");
    assert!(status == 2 && errors.contains("must end in .xlsx"), "{errors}");
}

#[test]
fn a_redacted_photo_shows_no_plate_and_replaces_no_photo() {
    let folder = photos();
    let other = fs::read(format!("{FIXTURES}/lorry.jpg")).unwrap();
    fs::create_dir(folder.path().join("public")).unwrap();
    fs::write(folder.path().join("public/several.jpg"), &other).unwrap();
    for _ in 0..2 {
        let (status, _, errors) = plate(&folder, "read photos --redact public --region 0,0,1,1");
        assert_eq!(
            (status, errors.replace('\\', "/").trim()),
            (1, "plate: photos/wall.png: nothing was covered")
        );
    }
    assert!(fs::read(folder.path().join("public/several.jpg")).unwrap() == other);
    assert_eq!(fs::read_dir(folder.path().join("public")).unwrap().count(), 5);
    for name in ["=car", "muddy", "several-2"] {
        let copy = Picture::open(folder.path().join(format!("public/{name}.jpg")))
            .unwrap()
            .frame()
            .to_rgb();
        let large =
            imageops::resize(&copy, 2 * copy.width(), 2 * copy.height(), FilterType::Triangle);
        let readings = Reader::default().read(&(&large).try_into().unwrap());
        assert!(
            readings.plates.is_empty()
                && readings.refused.iter().all(|plate| plate.text.starts_with("???")),
            "{readings:?}"
        );
        // The rear window is as it was.
        assert!(copy[(240, 75)][0] < 70);
    }

    let before = fs::read(folder.path().join("photos/several.jpg")).unwrap();
    plate(&folder, "read photos/several.jpg --redact photos");
    assert!(fs::read(folder.path().join("photos/several.jpg")).unwrap() == before);
}

#[test]
fn a_redacted_video_keeps_its_frames_and_sound_but_no_plate_or_place() {
    if !has("ffmpeg") {
        return;
    }
    let folder = TempDir::new().unwrap();
    let run = |program: &str, line: &str| {
        let output =
            Command::new(program).current_dir(&folder).args(line.split(' ')).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    fs::copy(format!("{FIXTURES}/car.jpg"), folder.path().join("car.jpg")).unwrap();
    // The plate slides out of the picture.
    run(
        "ffmpeg",
        "-loop 1 -i car.jpg -f lavfi -i sine -t 1 -vf pad=800:320,crop=321:319:14*n:0 -metadata location=+39.9+116.4/ in.mkv",
    );
    let (status, out, errors) = plate(&folder, "video in.mkv --redact out.mp4");
    assert!(status == 0 && out.contains("京A12345") && errors.is_empty(), "{out} {errors}");
    assert_eq!(plate(&folder, "video out.mp4 --refused --fps 25").1, "");
    let facts = run("ffprobe", "-show_streams -show_format out.mp4");
    assert!(
        facts.contains("nb_frames=25")
            && facts.contains("codec_type=audio")
            && !facts.contains("116.4"),
        "{facts}"
    );

    for copy in ["in.mkv", "out.mp4", "out.unknown"] {
        assert_eq!(plate(&folder, &format!("video in.mkv --redact {copy}")).0, 2);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}
