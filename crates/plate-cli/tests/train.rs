//! `plate train`, on data folders made from the fixtures.

use std::fs;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use plate_pipeline::{Picture, Reader};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
const PLATES: [(&str, &str); 5] = [
    ("car", "京A12345"),
    ("lorry", "鲁H7K208"),
    ("new-energy", "沪AD51936"),
    ("school", "苏E2760学"),
    ("two-row", "豫C63094"),
];

/// Runs `plate` in a folder, and returns its exit status and all that it printed.
fn plate(folder: &Path, arguments: &str) -> (i32, String) {
    let output =
        cargo_bin_cmd!("plate").current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn training_from_nothing_is_repeatable_and_gives_a_model_that_loads() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let reader = Reader::default();
    fs::create_dir_all(root.join("train/backgrounds")).unwrap();
    fs::copy(format!("{FIXTURES}/none.jpg"), root.join("train/backgrounds/none.jpg")).unwrap();
    let mut table = String::from("file\ttext\tx1\ty1\tx2\ty2\tx3\ty3\tx4\ty4\n");
    for (name, text) in PLATES {
        let file = format!("{FIXTURES}/{name}.jpg");
        let corners = reader.read(&Picture::open(&file).unwrap().frame()).plates[0].corners;
        table += &format!(
            "{file}\t{text}\t{}\n",
            corners.0.map(|[x, y]| format!("{x}\t{y}")).join("\t")
        );
    }
    for name in ["patches", "scenes", "crops"] {
        fs::write(root.join(format!("train/{name}.tsv")), &table).unwrap();
    }
    for out in ["a", "b"] {
        let (status, printed) = plate(root, &format!("train . --length 0.00001 --out {out}.model"));
        assert!(status == 0 && printed.contains("segmenter: 128 of 128 samples"), "{printed}");
    }
    assert_eq!(fs::read(root.join("a.model")).unwrap(), fs::read(root.join("b.model")).unwrap());
    assert_eq!(plate(root, "read --model a.model train/backgrounds").0, 1);
}

#[test]
fn tuning_learns_from_named_photos_and_reports_on_those_kept_aside() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::create_dir(root.join("photos")).unwrap();
    for (name, text) in PLATES {
        fs::copy(format!("{FIXTURES}/{name}.jpg"), root.join(format!("photos/{text}_1.jpg")))
            .unwrap();
    }
    let (status, printed) = plate(root, "train --from default photos --length 0.005");
    assert!(status == 0 && printed.contains("Learnt from 4 plates, and kept 1 aside"), "{printed}");
    assert!(
        printed.contains("Before  read 1 of 1") && printed.contains("After   read 1 of 1"),
        "{printed}"
    );
    assert!(plate(root, "read --model plate.model photos").1.contains("\t豫C63094\t"));

    fs::copy(format!("{FIXTURES}/none.jpg"), root.join("photos/IMG_1.jpg")).unwrap();
    for (arguments, complaint) in [
        ("train --from default photos", "IMG_1.jpg: the name does not hold one plate"),
        ("train --from plate.model photos", "would overwrite an input"),
        ("train --from default photos --out photos/IMG_1.jpg", "replaces only a model"),
        ("train --from default photos --out missing/a.model", "cannot open its folder"),
        ("train photos", "patches.tsv"),
    ] {
        let (status, printed) = plate(root, arguments);
        assert!(status == 2 && printed.contains(complaint), "{arguments}: {printed}");
    }
}

/// A limit on the size of files kills the process in the middle of its write.
#[cfg(unix)]
#[test]
fn a_kill_while_saving_leaves_the_old_model_whole() {
    use std::os::unix::process::ExitStatusExt;

    use bp_core::ModelFile;
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("plate.model");
    let old = plate_pipeline::Model::builtin().to_bytes().unwrap();
    fs::write(&out, &old).unwrap();
    let script =
        r#"ulimit -c 0 && ulimit -f 100 && exec "$0" train --from default "$1" --length 0.0001"#;
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_plate"), &format!("{FIXTURES}/labels.tsv")]);
    let status = shell.current_dir(&folder).output().unwrap().status;
    assert!(status.signal().is_some(), "{status}");
    assert!(fs::read(&out).unwrap() == old);
}
