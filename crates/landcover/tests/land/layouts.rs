//! One picture as GDAL and ImageMagick store it; `tests/fixtures/make-rasters` says how.

use landcover::{ModelFile, NO_DATA};

use crate::*;

/// The values of a scene's first three bands, with -1 in all for a pixel that is no-data.
fn colours(path: &Path) -> Array2<f32> {
    let all = values(&open(path));
    let value = |(pixel, band)| {
        if all.row(pixel).iter().any(|&value| value < 0.0) { -1.0 } else { all[[pixel, band]] }
    };
    Array2::from_shape_fn((all.nrows(), 3), value)
}

#[test]
fn every_layout_reads_the_same() {
    let ground = colours(&fixture("ground.png"));
    for (folder, tolerance) in [("exact", 0.0), ("lossy", 2.0)] {
        for path in fixtures(folder) {
            let error = (colours(&path) - &ground).abs().mean().unwrap();
            assert!(error <= tolerance, "{path:?}: {error}");
        }
    }
}

#[test]
fn every_way_to_mark_no_data_is_kept() {
    let model = Model::load(fixture("land-v1.model")).unwrap();
    let mut expected = map(&model, &open(&fixture("ground.png")));
    expected[10 * 19..].fill(NO_DATA);
    for path in fixtures("holed") {
        assert_eq!(map(&model, &open(&path)), expected, "{path:?}");
    }
}

#[test]
fn what_would_be_misread_is_refused() {
    for (name, expected) in [
        ("lzma", "LZMA compression, which is not supported"),
        ("reversed-bits", "bits in reverse order"),
        ("next-zone", "covers other ground"),
        ("south-up", "covers other ground"),
    ] {
        let paths = ["exact/plain.tif", &format!("refused/{name}.tif")].map(fixture);
        assert_refused(Scene::open(&paths), expected);
    }
    assert!(Scene::open(&["exact/plain.tif", "exact/cog.tif"].map(fixture)).is_ok());
}

/// A TIFF of bytes whose tiles are all left out.
fn sparse(path: &Path, [width, height, bands, tile_width, tile_height]: [u32; 5]) {
    let mut encoder = TiffEncoder::new(File::create(path).unwrap()).unwrap();
    let mut tags = encoder.image_directory().unwrap();
    for (tag, value) in [
        (Tag::ImageWidth, width),
        (Tag::ImageLength, height),
        (Tag::SamplesPerPixel, bands),
        (Tag::TileWidth, tile_width),
        (Tag::TileLength, tile_height),
        (Tag::BitsPerSample, 8),
        (Tag::PhotometricInterpretation, 1),
        (Tag::Compression, 50000),
    ] {
        tags.write_tag(tag, value).unwrap();
    }
    let tiles = vec![0u32; (width.div_ceil(tile_width) * height.div_ceil(tile_height)) as usize];
    tags.write_tag(Tag::TileOffsets, &tiles[..]).unwrap();
    tags.write_tag(Tag::TileByteCounts, &tiles[..]).unwrap();
    tags.finish().unwrap();
}

#[test]
fn each_limit_is_refused_from_the_header() {
    let folder = Folder::new();
    let path = folder.path("vast");
    for (shape, expected) in [
        ([16, 16, 1025, 16, 16], "1,024 bands"),
        ([65_536, 65_537, 1, 65_536, 65_536], "2^32 pixels"),
        ([1 << 23, 1, 3, 1 << 20, 16], "2^24 values a row"),
        ([16, 16, 3, 1 << 23, 16], "2^24 values a row"),
        ([200_000, 2048, 3, 1024, 1024], "400 MiB"),
    ] {
        sparse(&path, shape);
        assert_refused(Scene::open(&[&path]), expected);
    }
    sparse(&path, [65_536, 65_536, 3, 512, 512]);
    assert_eq!(open(&path).pixels(&[[65_535, 65_535]]).unwrap(), ndarray::array![[0.0, 0.0, 0.0]]);

    let jpeg = std::fs::read(fixture("lossy/progressive.jpg")).unwrap();
    let size = jpeg.windows(2).position(|pair| pair == [0xFF, 0xC2]).unwrap() + 5;
    for (side, expected) in [(0x40, "512 MiB"), (0x20, "cut short")] {
        std::fs::write(&path, [&jpeg[..size], &[side; 4], &jpeg[size + 4..]].concat()).unwrap();
        assert_refused(Scene::open(&[&path]), expected);
    }
}
