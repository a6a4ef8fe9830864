//! Labels in map coordinates, in degrees and as GeoJSON.

use landcover::{Coordinates, LabelOptions};

use crate::*;

/// The upper left of the test scene, in metres.
const CORNER: [f64; 2] = [619_395.0, -410_205.0];

fn read(
    folder: &Folder,
    text: impl AsRef<[u8]>,
    options: &LabelOptions,
) -> Result<Labels, landcover::Error> {
    let path = folder.path("labels");
    // Rewriting a file in place would make some file systems flush it.
    let _ = std::fs::remove_file(&path);
    std::fs::write(&path, text).unwrap();
    Labels::read_with(path, &folder.scene(), options)
}

/// The map coordinates of a place in the scene, as `x,y`.
fn on_map(column: f64, row: f64) -> String {
    format!("{},{}", CORNER[0] + 30.0 * column, CORNER[1] - 30.0 * row)
}

fn collection(crs: &str, features: &[(&str, &str, String)]) -> String {
    let feature = |(class, kind, coordinates): &(&str, &str, String)| {
        let geometry = format!(r#"{{"type":"{kind}","coordinates":{coordinates}}}"#);
        format!(r#"{{"type":"Feature","properties":{{"Class":{class}}},"geometry":{geometry}}}"#)
    };
    let features = Vec::from_iter(features.iter().map(feature)).join(",");
    format!(r#"{{"type":"FeatureCollection",{crs}"features":[{features}]}}"#)
}

const IN_UTM: &str =
    r#""crs":{"type":"name","properties":{"name":"urn:ogc:def:crs:EPSG::32622"}},"#;

fn polygons() -> String {
    let ring = |corners: &[[f64; 2]]| {
        format!(
            "[{}]",
            Vec::from_iter(corners.iter().map(|&[x, y]| format!("[{}]", on_map(x, y)))).join(",")
        )
    };
    let square = |from, to| ring(&[[from, from], [to, from], [to, to], [from, to], [from, from]]);
    let triangle = ring(&[[20.0, 0.0], [24.2, 0.0], [20.0, 4.2]]);
    collection(
        IN_UTM,
        &[
            (r#""a""#, "Polygon", format!("[{},{}]", square(-9.0, 4.0), square(1.0, 3.0))),
            ("2", "MultiPolygon", format!("[[{triangle}]]")),
            (r#""far""#, "Point", format!("[{}]", on_map(-5.0, 1.0))),
        ],
    )
}

#[test]
fn every_kind_of_coordinates_gives_the_same_pixels() {
    let folder = Folder::new();
    let model = |text: &str| {
        let labels = read(&folder, text, &LabelOptions::default()).unwrap();
        (Model::train(&folder.scene(), &labels, &quick()).unwrap(), labels.coordinates())
    };
    let (expected, _) = model("x,y,class\n3,2,a\n30,9,b\n");
    let in_metres = format!("x,y,class\n{},a\n{},b\n", on_map(3.5, 2.5), on_map(30.1, 9.9));
    assert_eq!(model(&in_metres), (expected.clone(), Some(Coordinates::Map)));
    // The centres of those pixels, by pyproj 3.7.
    let [first, second] = ["-49.923905,-3.711223", "-49.916610,-3.713113"];
    for header in ["x,y", "经度,纬度"] {
        let in_degrees = format!("{header},class\n{first},a\n{second},b\n");
        assert_eq!(model(&in_degrees), (expected.clone(), Some(Coordinates::LonLat)));
    }
    let points = [
        (r#""a""#, "Point", format!("[{first}]")),
        (r#""b""#, "MultiPoint", format!("[[{second},12]]")),
    ];
    assert_eq!(model(&collection("", &points)).0, expected);
}

#[test]
fn a_polygon_labels_the_pixels_whose_centres_it_holds() {
    let labels = read(&Folder::new(), polygons(), &LabelOptions::default()).unwrap();
    assert_eq!((labels.len(), labels.missed()), (4 * 4 - 2 * 2 + (4 + 3 + 2 + 1), 1));
}

#[test]
fn bad_features_are_refused_by_number() {
    let folder = Folder::new();
    let here = || format!("[{}]", on_map(1.0, 1.0));
    for (text, expected) in [
        (
            collection(IN_UTM, &[("null", "Point", here())]),
            "feature 1: its \"class\" names no class",
        ),
        (
            collection(IN_UTM, &[("1", "LineString", format!("[{0},{0}]", here()))]),
            "a line covers no pixels",
        ),
        (collection("", &[("1", "Point", "[-50,40]".into())]), "no feature covers a pixel"),
        (polygons().replace("Class", "kind"), "its properties are [\"kind\"]"),
        (polygons().replace("32622", "1"), "EPSG:1 is not supported"),
        ("{\"type\":".into(), "this is no GeoJSON"),
    ] {
        assert_refused(read(&folder, text, &LabelOptions::default()), expected);
    }
}

#[test]
fn mutations_of_geojson_are_read_or_refused() {
    let folder = Folder::new();
    let samples = [polygons(), polygons().replace("32622", "32722")];
    mutants::check(&samples, 1000, |bytes| read(&folder, bytes, &LabelOptions::default()).is_ok());
}
