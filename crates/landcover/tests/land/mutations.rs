//! Damaged files are refused or read, and never panic, hang or exhaust memory.

use std::fs;

use landcover::ModelFile;

use crate::*;

fn picture_and_model() -> (Scene, Model) {
    (open(&fixture("ground.png")), Model::load(fixture("land-v1.model")).unwrap())
}

#[test]
fn rasters() {
    let folder = tempfile::tempdir().unwrap();
    let (_, model) = picture_and_model();
    let files = ["exact", "lossy", "holed"].into_iter().flat_map(fixtures);
    let files = files.map(|file| fs::read(file).unwrap());
    let path = folder.path().join("mutant");
    let placed = fixture("exact/plain.tif");
    mutants::check(&files.collect::<Vec<_>>(), 3000, |bytes| {
        // Rewriting a file in place would make some file systems flush it.
        let _ = fs::remove_file(&path);
        fs::write(&path, bytes).unwrap();
        let _compares_grids = Scene::open(&[&placed, &path]);
        let Ok(scene) = Scene::open(&[&path]) else { return false };
        let corners = scene.pixels(&[[0, 0], [scene.width() - 1, scene.height() - 1]]);
        model.map(&scene, |_| {}).is_ok() && corners.is_ok()
    });
}

#[test]
fn models() {
    let folder = tempfile::tempdir().unwrap();
    let (scene, model) = picture_and_model();
    mutants::check_models(&[model.to_bytes().unwrap()], 2000, |bytes| {
        let Ok(mutant) = Model::from_bytes(bytes) else { return false };
        if mutant.classes() == model.classes() {
            return mutant.map(&scene, |_| {}).is_ok();
        }
        ["map.png", "map.tif"]
            .iter()
            .all(|name| mutant.write_map(&scene, folder.path().join(name)).is_ok())
    });
}

#[test]
fn labels() {
    let folder = tempfile::tempdir().unwrap();
    let (scene, model) = picture_and_model();
    let path = folder.path().join("mutant.csv");
    let tables = [
        "x,y,class\n0,0,water\n18,0,forest\n0,17,农田\n",
        "\u{feff}Visit\r\n\r\nClass;Y;X\r\n\"Water\";0;1,5\r\nforest;1;1,8e1\r\n",
    ];
    mutants::check(&tables, 2000, |bytes| {
        let _ = fs::remove_file(&path);
        fs::write(&path, bytes).unwrap();
        Labels::read(&path, &scene).and_then(|labels| model.evaluate(&scene, &labels)).is_ok()
    });
}
