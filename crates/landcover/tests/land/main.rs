//! The crate through its public interface.

mod amazon;
mod gdal;
mod labels;
mod layouts;
mod maps;
mod mutations;
mod rasters;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use landcover::{Labels, Model, Scene, Settings};
use ndarray::Array2;
use tiff::encoder::colortype::RGB8;
use tiff::encoder::{Compression, TiffEncoder};
use tiff::tags::Tag;

const WIDTH: usize = 70;
const HEIGHT: usize = 45;
const NAMES: [&str; 3] = ["forest", "river", "valley"];
/// The pixel whose second band holds the no-data value.
const HOLE: [usize; 2] = [5, 7];

/// The class of a made-up ground of slanting stripes.
fn ground(x: usize, y: usize) -> usize {
    (x + y) / 20 % 3
}

fn pixel(x: usize, y: usize) -> [u8; 3] {
    let colour = [[50, 95, 45], [55, 80, 110], [120, 125, 75]][ground(x, y)];
    let level = |band: usize| colour[band] + ((x * 7 + y * 13 + band * x * y) % 23) as u8;
    [level(0), if [x, y] == HOLE { 0 } else { level(1) }, level(2)]
}

fn places(width: usize, height: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
}

/// The ground as a GeoTIFF in UTM zone 22N whose no-data value is 0.
fn write_scene(
    path: &Path,
    [width, height]: [usize; 2],
    east: f64,
    compression: Compression,
    strip_rows: u32,
) {
    let mut encoder =
        TiffEncoder::new(File::create(path).unwrap()).unwrap().with_compression(compression);
    let mut image = encoder.new_image::<RGB8>(width as u32, height as u32).unwrap();
    image.rows_per_strip(strip_rows).unwrap();
    let tags = image.encoder();
    tags.write_tag(Tag::ModelPixelScaleTag, &[30.0, 30.0, 0.0][..]).unwrap();
    tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, east, -410_205.0, 0.0][..]).unwrap();
    let keys: [u16; 16] = [1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32622];
    tags.write_tag(Tag::GeoKeyDirectoryTag, &keys[..]).unwrap();
    tags.write_tag(Tag::GdalNodata, "0").unwrap();
    let values: Vec<_> = places(width, height).flat_map(|[x, y]| pixel(x, y)).collect();
    image.write_data(&values).unwrap();
}

/// A folder that holds the ground as `scene.tif`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        write_scene(&folder.path("scene.tif"), [WIDTH, HEIGHT], 619_395.0, Compression::Lzw, 8);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn scene(&self) -> Scene {
        open(&self.path("scene.tif"))
    }

    fn model(&self, names: [&str; 3]) -> Model {
        Model::train(&self.scene(), &labels(names), &quick()).unwrap()
    }
}

fn open(path: &Path) -> Scene {
    Scene::open(&[path]).unwrap()
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// The rasters in a folder of fixtures.
fn fixtures(folder: &str) -> Vec<PathBuf> {
    let paths = fixture(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().unwrap() != "msk").collect();
    paths.sort();
    paths
}

fn quick() -> Settings {
    Settings { epochs: Some(30), ..Default::default() }
}

/// Every pixel of the ground.
fn labels(names: [&str; 3]) -> Labels {
    let mut labels = Labels::default();
    places(WIDTH, HEIGHT).for_each(|[x, y]| labels.add(x, y, names[ground(x, y)]).unwrap());
    labels
}

/// Every pixel's values, with -1 for no-data so that they compare.
fn values(scene: &Scene) -> Array2<f32> {
    let all: Vec<_> = places(scene.width(), scene.height()).collect();
    scene.pixels(&all).unwrap().mapv(|value| if value.is_nan() { -1.0 } else { value })
}

fn map(model: &Model, scene: &Scene) -> Vec<u8> {
    let mut map = Vec::new();
    model.map(scene, |values| map.extend_from_slice(values)).unwrap();
    map
}

/// The map of the ground under a model of [`NAMES`].
fn true_map(width: usize, height: usize) -> Vec<u8> {
    let value = |[x, y]: [usize; 2]| {
        if [x, y] == HOLE { landcover::NO_DATA } else { ground(x, y) as u8 + 1 }
    };
    places(width, height).map(value).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, landcover::Error>, expected: &str) {
    let message = result.err().expect(expected).to_string();
    assert!(message.contains(expected), "{message}");
}

fn skipped(reason: &str) {
    let _ = writeln!(std::io::stderr(), "skipped: {reason}");
}
