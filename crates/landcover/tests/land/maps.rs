//! Training, and the maps that come of it.

use std::fs;

use landcover::{ModelFile, NO_DATA, Recipe};
use tiff::decoder::Decoder;

use crate::*;

#[test]
fn the_textbook_recipe_is_a_3_5_3_logistic_net_that_aims_at_nine_tenths() {
    let folder = Folder::new();
    let settings = Settings { recipe: Recipe::Textbook, ..Default::default() };
    let model = Model::train(&folder.scene(), &labels(NAMES), &settings).unwrap();
    let layers = [5, 3].map(|units| bp_core::Layer::dense(units, bp_core::Activation::Logistic));
    assert!(model.network().layers().eq(layers) && model.network().input().size() == 3);
    assert_eq!(map(&model, &folder.scene()), true_map(WIDTH, HEIGHT));
    // The middle of the forest's colours, scaled to -1..1.
    let outputs = model.network().predict(ndarray::aview2(&[[-0.76, -0.22, -0.75]])).unwrap();
    assert!(
        outputs.iter().zip([0.9, 0.1, 0.1]).all(|(found, target)| (found - target).abs() < 0.04),
        "{outputs}"
    );
}

#[test]
fn a_loaded_model_scores_the_pixels_that_have_data() {
    let folder = Folder::new();
    let model = Model::from_bytes(&folder.model(NAMES).to_bytes().unwrap()).unwrap();
    let evaluation =
        model.evaluate(&folder.scene(), &labels(["FOREST", "valley", "river"])).unwrap();
    let count =
        |value| true_map(WIDTH, HEIGHT).iter().filter(|&&found| found == value).count() as u64;
    let expected = ndarray::array![[count(1), 0, 0], [0, 0, count(3)], [0, count(2), 0]];
    assert_eq!((evaluation.confusion.counts(), evaluation.no_data), (expected.view(), 1));
}

/// Every later release must open this file, so never make it anew.
#[test]
fn a_model_of_version_1_keeps_its_answers() {
    let model = Model::load(fixture("land-v1.model")).unwrap();
    assert_eq!(model.to_bytes().unwrap(), fs::read(fixture("land-v1.model")).unwrap());
    let classes = model.classes().iter().map(|class| (class.value, &*class.name, class.colour));
    assert!(classes.eq([
        (1, "forest", [28, 112, 54]),
        (2, "water", [49, 104, 200]),
        (3, "农田", [240, 205, 70])
    ]));
    let value = |[x, y]: [usize; 2]| if y >= 10 { 3 } else { 1 + u8::from(x < 10) };
    let expected: Vec<_> = places(19, 18).map(value).collect();
    assert_eq!(map(&model, &open(&fixture("ground.png"))), expected);
}

#[test]
fn a_scene_in_other_units_is_refused() {
    let folder = Folder::new();
    let model = folder.model(NAMES);
    let path = folder.path("other.tif");
    let picture = image::open(folder.path("scene.tif")).unwrap();
    picture.to_rgb16().save(&path).unwrap();
    assert_refused(model.map(&open(&path), |_| {}), "times larger than those");
    picture.to_rgb32f().save(&path).unwrap();
    assert_refused(model.map(&open(&path), |_| {}), "times smaller than those");
    // A dark scene with a black top is in the same units.
    let dark = |x, y: u32| pixel(x as usize, 0).map(|level| level / 20 * u8::from(y > 40)).into();
    image::RgbImage::from_fn(70, 45, dark).save(&path).unwrap();
    assert_eq!(map(&model, &open(&path)).len(), 70 * 45);
}

#[test]
fn the_thinnest_pictures_are_mapped() {
    let folder = Folder::new();
    let model = folder.model(NAMES);
    for (width, height) in [(1, 1), (1, 10_000), (10_000, 1)] {
        let path = folder.path("thin.png");
        image::RgbImage::from_pixel(width, height, pixel(0, 0).into()).save(&path).unwrap();
        for name in ["map.tif", "map.png"] {
            let cover = model.write_map(&open(&path), folder.path(name)).unwrap();
            assert_eq!(cover.pixels, [u64::from(width * height), 0, 0]);
        }
        let written = open(&folder.path("map.tif"));
        let last = written.pixels(&[[width as usize - 1, height as usize - 1]]).unwrap();
        assert_eq!(last.row(0).to_vec(), model.classes()[0].colour.map(f32::from));
    }
}

#[test]
fn numbered_classes_keep_their_numbers() {
    let folder = Folder::new();
    let values =
        |names| folder.model(names).classes().iter().map(|class| class.value).collect::<Vec<_>>();
    assert_eq!(values(["42", "0", "7.0"]), [0, 7, 42]);
    assert_eq!(values(["311", "512", "7"]), [1, 2, 3]);
}

#[test]
fn a_large_map_is_the_same_on_any_threads_and_from_one_large_strip() {
    let folder = Folder::new();
    let model = folder.model(NAMES);
    for (threads, strip_rows) in [(1, 16), (3, 16), (2, 1300)] {
        write_scene(
            &folder.path("scene.tif"),
            [1000, 1300],
            0.0,
            Compression::Packbits,
            strip_rows,
        );
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| map(&model, &folder.scene())) == true_map(1000, 1300));
    }
}

#[test]
fn a_geotiff_keeps_the_place_and_the_no_data() {
    let folder = Folder::new();
    let cover = folder.model(NAMES).write_map(&folder.scene(), folder.path("map.TIF")).unwrap();
    assert_eq!((cover.pixels.iter().sum::<u64>(), cover.no_data), ((WIDTH * HEIGHT - 1) as u64, 1));
    let [mut scene, mut map] = ["scene.tif", "map.TIF"]
        .map(|name| Decoder::new(File::open(folder.path(name)).unwrap()).unwrap());
    for tag in [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag, Tag::GeoKeyDirectoryTag] {
        assert_eq!(map.get_tag(tag).unwrap(), scene.get_tag(tag).unwrap());
    }
    assert_eq!(map.get_tag_ascii_string(Tag::GdalNodata).unwrap(), NO_DATA.to_string());
    let start = map.get_tag_u64(Tag::StripOffsets).unwrap() as usize;
    let bytes = fs::read(folder.path("map.TIF")).unwrap();
    let mut values = Vec::new();
    std::io::copy(&mut flate2::read::ZlibDecoder::new(&bytes[start..]), &mut values).unwrap();
    assert_eq!(values, true_map(WIDTH, HEIGHT));
}

#[test]
fn a_png_has_the_map_above_its_legend() {
    let folder = Folder::new();
    let model = folder.model(["forest", "river", "河谷 with a long name"]);
    model.write_map(&folder.scene(), folder.path("map.png")).unwrap();
    let picture = image::open(folder.path("map.png")).unwrap().into_rgba8();
    let colours: Vec<_> =
        model.classes().iter().map(|class| [&class.colour[..], &[255]].concat()).collect();
    for [x, y] in places(WIDTH, HEIGHT) {
        let found = picture.get_pixel(x as u32, y as u32).0;
        assert!(if [x, y] == HOLE { found[3] == 0 } else { found[..] == colours[ground(x, y)] });
    }
    let legend: Vec<_> = picture
        .pixels()
        .skip(picture.width() as usize * HEIGHT)
        .map(|dot| dot.0.to_vec())
        .collect();
    assert!(colours.iter().all(|colour| legend.contains(colour)));
    let outlines = 3 * 60;
    assert!(legend.iter().filter(|&dot| *dot == [0, 0, 0, 255]).count() > outlines + 300);
}

#[test]
fn a_failed_map_loses_nothing() {
    let folder = Folder::new();
    let model = folder.model(NAMES);
    let before = fs::read(folder.path("scene.tif")).unwrap();
    assert_refused(
        model.write_map(&folder.scene(), folder.path("./scene.tif")),
        "one of the scene's own files",
    );
    assert_refused(
        model.write_map(&folder.scene(), folder.path("map.jpg")),
        "must end in .tif, .tiff or .png",
    );

    let mut damaged = before.clone();
    damaged[before.len() / 2..][..200].fill(0xFF);
    fs::write(folder.path("damaged.tif"), damaged).unwrap();
    let damaged = Scene::open(&[folder.path("damaged.tif")]).unwrap();
    model.write_map(&folder.scene(), folder.path("map.tif")).unwrap();
    let old_map = fs::read(folder.path("map.tif")).unwrap();
    assert_refused(
        model.write_map(&damaged, folder.path("map.tif")),
        "damaged.tif: the picture is damaged: row",
    );
    assert_eq!(fs::read(folder.path("scene.tif")).unwrap(), before);
    assert_eq!(fs::read(folder.path("map.tif")).unwrap(), old_map);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);
}

#[test]
fn a_map_replaces_only_a_map() {
    let folder = Folder::new();
    let model = folder.model(NAMES);
    for (name, is_map) in [
        ("map-v1.tif", true),
        ("map-v1.png", true),
        ("exact/plain.tif", false),
        ("holed/palette.tif", false),
        ("exact/palette.png", false),
        ("ground.png", false),
    ] {
        let old = fs::read(fixture(name)).unwrap();
        let path = folder.path(&name.replace('/', "-"));
        fs::write(&path, &old).unwrap();
        let outcome = model.write_map(&folder.scene(), &path);
        assert_eq!(fs::read(&path).unwrap() != old, is_map, "{name}");
        if is_map {
            model.write_map(&folder.scene(), &path).unwrap();
        } else {
            assert_refused(outcome, "a map replaces only a map");
        }
    }
}
