//! GDAL as the judge of our maps, where it is installed.

use std::process::Command;

use crate::*;

/// What a GDAL program prints when run in the folder, or `None` if it is not installed.
fn gdal(folder: &Folder, program: &str, arguments: &str) -> Option<String> {
    let Ok(output) =
        Command::new(program).args(arguments.split(' ')).current_dir(folder.path("")).output()
    else {
        skipped("GDAL is not installed");
        return None;
    };
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn gdal_finds_the_map_at_the_right_place() {
    let folder = Folder::new();
    if gdal(&folder, "gdal_translate", "-co ENDIANNESS=BIG scene.tif other.tif").is_none() {
        return;
    }
    folder
        .model(["a <b> &amp; c", "river", "河谷"])
        .write_map(&open(&folder.path("other.tif")), folder.path("map.tif"))
        .unwrap();
    let info = gdal(&folder, "gdalinfo", "-checksum map.tif").unwrap();
    for expected in [
        "UTM zone 22N",
        "NoData Value=255",
        "CLASS_1=a <b> &amp; c",
        "CLASS_3=河谷",
        "2: 49,104,200,255",
    ] {
        assert!(info.contains(expected) && !info.contains("Warning"), "{expected}: {info}");
    }
    for [x, y] in [[19, 0], [20, 0], [69, 44], HOLE] {
        let place = format!("{} {}", 619_395 + 30 * x + 15, -410_205 - 30 * y as i64 - 15);
        let value = gdal(&folder, "gdallocationinfo", &format!("-valonly -geoloc map.tif {place}"))
            .unwrap();
        assert_eq!(value.trim(), true_map(WIDTH, HEIGHT)[y * WIDTH + x].to_string());
    }
}
