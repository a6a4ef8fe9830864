//! Labels from a table of points.

use sheet::{Error, Fault, Sheet};

use super::placing::{Coordinates, Placing, pixel};
use super::{LabelOptions, Labels};
use crate::Scene;

const DEGREE_NAMES: [[&str; 2]; 4] =
    [["lon", "lat"], ["lng", "lat"], ["longitude", "latitude"], ["经度", "纬度"]];

pub(super) fn read(
    mut sheet: Sheet,
    scene: &Scene,
    options: &LabelOptions,
) -> Result<Labels, Error> {
    let has = |name: &&str| matches!(sheet.find(name), Ok(Some(_)));
    let in_degrees = DEGREE_NAMES.into_iter().find(|names| names.iter().all(has) && !has(&"x"));
    let [across, down] = in_degrees.unwrap_or(["x", "y"]).map(|name| sheet.column(name));
    let columns = [across?, down?];
    let class = sheet.column(options.class_field())?;
    let mut labels = Labels::default();
    let mut points = Vec::new();
    let mut lines = Vec::new();
    while let Some(row) = sheet.next_row()? {
        points.push([row.number(columns[0])?, row.number(columns[1])?]);
        lines.push(row.line());
        let class = labels
            .class_from_file(row.required(class)?)
            .map_err(|fault| row.error(class, fault))?;
        labels.classes.push(class);
    }
    if points.is_empty() {
        return Err(sheet.error("no pixel is labelled"));
    }

    let stated = options.coordinates.or(in_degrees.map(|_| Coordinates::LonLat));
    let coordinates = stated.unwrap_or_else(|| likeliest(&points, scene));
    let placing = Placing::new(coordinates, scene).map_err(|fault| sheet.error(fault))?;
    for (&point, line) in points.iter().zip(lines) {
        let place = placing.place(point);
        labels.places.push(pixel(place, scene).ok_or_else(|| {
            let axis = usize::from((0.0..scene.width() as f64).contains(&place[0]));
            let last = [scene.width(), scene.height()][axis] - 1;
            let extent = match coordinates {
                Coordinates::Pixels => {
                    format!("whose {} run from 0 to {last}", ["columns", "rows"][axis])
                }
                Coordinates::Map => "taken as a map coordinate".into(),
                Coordinates::LonLat => "taken as degrees".into(),
            };
            let fault = Fault::Invalid(format!("{} is outside the picture, {extent}", point[axis]));
            let column = Some((columns[axis] + 1, sheet.names()[columns[axis]].clone()));
            Error { path: sheet.path().into(), line: Some(line), column, fault }
        })?);
    }
    // Longitudes and latitudes often pass for pixels, but then all land on a few.
    if coordinates == Coordinates::Pixels && 2 * labels.disputed() > labels.len() {
        return Err(sheet.error(
            "most labels share their pixel with another class; x and y must be columns and rows, \
             not longitudes and latitudes, unless the scene says where it lies and covers them",
        ));
    }
    labels.coordinates = Some(coordinates);
    Ok(labels)
}

/// Pixels for whole numbers within the picture. Otherwise the first kind that puts most points on the scene.
fn likeliest(points: &[[f64; 2]], scene: &Scene) -> Coordinates {
    let is_pixel = |point: &[f64; 2]| {
        point.iter().all(|value| value.fract() == 0.0) && pixel(*point, scene).is_some()
    };
    let fits = |coordinates: &Coordinates| {
        Placing::new(*coordinates, scene).is_ok_and(|placing| {
            2 * points.iter().filter_map(|&point| pixel(placing.place(point), scene)).count()
                > points.len()
        })
    };
    let on_map = || [Coordinates::Map, Coordinates::LonLat].into_iter().find(fits);
    if points.iter().all(is_pixel) {
        Coordinates::Pixels
    } else {
        on_map().unwrap_or(Coordinates::Pixels)
    }
}
