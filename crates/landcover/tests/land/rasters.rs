//! Reading scenes and labels.

use std::fs;

use image::{ImageBuffer, Luma, Rgb, RgbImage, Rgba, RgbaImage};
use tiff::encoder::DeflateLevel;

use crate::*;

fn true_values(width: usize, height: usize) -> Array2<f32> {
    let value = |level: u8| if level == 0 { -1.0 } else { f32::from(level) };
    places(width, height).map(|[x, y]| pixel(x, y).map(value)).collect::<Vec<_>>().into()
}

fn picture() -> RgbImage {
    RgbImage::from_fn(WIDTH as u32, HEIGHT as u32, |x, y| Rgb(pixel(x as usize, y as usize)))
}

#[test]
fn each_compression_reads_the_same_in_small_strips_and_in_one_large_one() {
    let folder = Folder::new();
    let expected = true_values(600, 400);
    let deflate = Compression::Deflate(DeflateLevel::Fast);
    for compression in [Compression::Uncompressed, Compression::Lzw, deflate, Compression::Packbits]
    {
        for strip_rows in [7, 400] {
            write_scene(&folder.path("scene.tif"), [600, 400], 0.0, compression, strip_rows);
            assert_eq!(values(&folder.scene()), expected);
            let late = folder.scene().pixels(&[[599, 399], [3, 200]]).unwrap();
            assert_eq!(late, expected.select(ndarray::Axis(0), &[600 * 400 - 1, 600 * 200 + 3]));
        }
    }
}

#[test]
fn pictures_and_single_bands_read_the_same() {
    let folder = Folder::new();
    picture().save(folder.path("colour.png")).unwrap();
    picture().save(folder.path("colour.bmp")).unwrap();
    let bands = ["1.png", "2.tif", "3.png"].map(|name| folder.path(name));
    for (band, path) in bands.iter().enumerate() {
        let level = |x, y| Luma([u16::from(pixel(x as usize, y as usize)[band])]);
        ImageBuffer::from_fn(WIDTH as u32, HEIGHT as u32, level).save(path).unwrap();
    }
    for paths in [&[folder.path("colour.png")][..], &[folder.path("colour.bmp")], &bands] {
        assert_eq!(
            values(&Scene::open(paths).unwrap().with_no_data(0.0)),
            true_values(WIDTH, HEIGHT)
        );
    }
}

#[test]
fn the_users_no_data_value_adds_to_the_files() {
    let expected =
        true_values(WIDTH, HEIGHT).mapv(|value| if value == 60.0 { -1.0 } else { value });
    assert_eq!(values(&Folder::new().scene().with_no_data(60.0)), expected);
}

#[test]
fn a_clear_pixel_is_no_data_and_an_opaque_alpha_is_no_band() {
    let folder = Folder::new();
    let with_alpha = RgbaImage::from_fn(WIDTH as u32, HEIGHT as u32, |x, y| {
        let [red, green, blue] = pixel(x as usize, y as usize);
        Rgba([red, green, blue, if green == 0 { 0 } else { 255 }])
    });
    with_alpha.save(folder.path("alpha.png")).unwrap();
    let scene = Scene::open(&[folder.path("alpha.png")]).unwrap();
    assert_eq!(map(&folder.model(NAMES), &scene), true_map(WIDTH, HEIGHT));
    assert_eq!(Model::train(&scene, &labels(NAMES), &quick()).unwrap(), folder.model(NAMES));
}

#[test]
fn an_alpha_band_that_holds_measurements_is_used() {
    let folder = Folder::new();
    let level = |x, y| Rgba([9, 9, 9, 50 + 50 * ground(x as usize, y as usize) as u8]);
    RgbaImage::from_fn(WIDTH as u32, HEIGHT as u32, level)
        .save(folder.path("infrared.png"))
        .unwrap();
    let scene = Scene::open(&[folder.path("infrared.png")]).unwrap();
    let model = Model::train(&scene, &labels(NAMES), &quick()).unwrap();
    assert_eq!(model.evaluate(&scene, &labels(NAMES)).unwrap().confusion.accuracy(), 1.0);
    assert_refused(model.map(&folder.scene(), |_| {}), "takes 4 bands, but the scene has 3");
}

#[test]
fn bad_rasters_are_refused_by_name() {
    let folder = Folder::new();
    write_scene(&folder.path("small.tif"), [WIDTH, 9], 619_395.0, Compression::Lzw, 8);
    write_scene(&folder.path("east.tif"), [WIDTH, HEIGHT], 619_425.0, Compression::Lzw, 8);
    fs::write(folder.path("empty.tif"), "").unwrap();
    fs::write(folder.path("page.png"), "<html>").unwrap();
    for name in ["cut.tif", "cut.png", "cut.jpg"] {
        picture().save(folder.path(name)).unwrap();
        assert_eq!(Scene::open(&[folder.path(name)]).unwrap().bands(), 3);
        let bytes = fs::read(folder.path(name)).unwrap();
        fs::write(folder.path(name), &bytes[..bytes.len() * 3 / 4]).unwrap();
    }
    for (name, expected) in [
        ("small.tif", "small.tif: it is 70 x 9 pixels, but"),
        ("east.tif", "east.tif: it covers other ground than"),
        ("empty.tif", "empty.tif: not a TIFF"),
        ("page.png", "page.png: not a TIFF"),
        ("cut.tif", "cut.tif: the picture is damaged"),
        ("cut.png", "cut.png: the picture is damaged"),
        ("cut.jpg", "cut.jpg: the picture is damaged"),
        ("absent.tif", "absent.tif: "),
    ] {
        assert_refused(Scene::open(&[folder.path("scene.tif"), folder.path(name)]), expected);
    }
    assert_refused(folder.scene().pixels(&[[WIDTH, 0]]), "(70, 0) is outside the picture");
}

fn train_on(folder: &Folder, text: &str) -> Result<Model, landcover::Error> {
    fs::write(folder.path("labels.csv"), text).unwrap();
    Model::train(
        &folder.scene(),
        &Labels::read(folder.path("labels.csv"), &folder.scene())?,
        &quick(),
    )
}

#[test]
fn labels_as_people_save_them_give_the_same_model() {
    let folder = Folder::new();
    let clean = train_on(&folder, "x,y,class\n1,2,dry land\n25,0,river\n3,4,dry land\n").unwrap();
    let saved = "\u{feff}Field visit\r\n\r\nClass;Note;Y;X\r\nriver;;0;25,5\r\n\r\ndry land;;4;3\r\n Ｄry_Land. ;;2,0;1\r\n";
    assert_eq!(train_on(&folder, saved).unwrap(), clean);
}

#[test]
fn bad_labels_are_refused_by_line() {
    let folder = Folder::new();
    let many: String = (0..300).map(|class| format!("1,1,c{class}\n")).collect();
    for (rows, expected) in [
        (
            "1,1,a\n70,1,b\n",
            "line 3, column 1 (x): 70 is outside the picture, whose columns run from 0 to 69",
        ),
        ("1,-410205,a\n", "line 2, column 2 (y): -410205 is outside"),
        ("1,one,a\n", "is not a number"),
        ("1,1,\n", "the cell is empty"),
        ("1,1,a\n2,2,NA\n", "line 3, column 3 (class): \"NA\" stands for no class"),
        ("16.39,39.91,a\n16.42,39.95,b\n17.01,39.9,a\n", "not longitudes and latitudes"),
        ("", "no pixel is labelled"),
        ("1,1,a\n2,2,A\n", "at least 2 classes"),
        ("1,1,a\n5,7,b\n", "every pixel labelled \"b\" is no-data"),
        (&many, "more than 250 classes"),
    ] {
        assert_refused(train_on(&folder, &format!("x,y,class\n{rows}")), expected);
    }
    let evaluation =
        folder.model(NAMES).evaluate(&folder.scene(), &labels(["forest", "river", "town"]));
    assert_refused(evaluation, "the model has no class \"town\"");
}
