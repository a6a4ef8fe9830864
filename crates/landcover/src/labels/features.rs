//! Labels from the points and polygons of a GeoJSON file.

use geojson::{Feature, FeatureCollection, GeometryValue, Position};
use serde_json::Value;

use super::placing::{Coordinates, Placing, WGS_84, pixel};
use super::polygon::{self, MAX_CROSSINGS};
use super::{LabelOptions, Labels};
use crate::Scene;

/// The most pixels that the features of a file may label.
const MAX_PIXELS: usize = 1 << 22;

/// The error is a message that lacks only the file's name.
pub(super) fn read(text: &str, scene: &Scene, options: &LabelOptions) -> Result<Labels, String> {
    let collection: FeatureCollection = serde_json::from_str(text)
        .map_err(|error| format!("this is no GeoJSON feature collection: {error}"))?;
    let placing = match (options.coordinates, declared_epsg(&collection)?) {
        (Some(coordinates), _) => Placing::new(coordinates, scene),
        (None, Some(code)) => Placing::from_epsg(code, scene),
        (None, None) => Placing::new(Coordinates::LonLat, scene),
    }?;
    let mut painter =
        Painter { scene, placing, labels: Labels::default(), crossings: MAX_CROSSINGS };
    for (number, feature) in (1..).zip(&collection.features) {
        let before = painter.labels.len();
        let paint = |class: String| match &feature.geometry {
            Some(geometry) => painter.paint(&geometry.value, &class),
            None => Ok(()),
        };
        class(feature, options.class_field())
            .and_then(paint)
            .map_err(|fault| format!("feature {number}: {fault}"))?;
        painter.labels.missed += usize::from(painter.labels.len() == before);
    }
    if painter.labels.is_empty() {
        return Err("no feature covers a pixel of the scene; if these are not longitudes and latitudes, say what they are".into());
    }
    Ok(painter.labels)
}

/// The projection that the file names. The standard has dropped that, but GDAL and QGIS still write it.
fn declared_epsg(collection: &FeatureCollection) -> Result<Option<u16>, String> {
    let crs = collection.foreign_members.as_ref().and_then(|members| members.get("crs"));
    let Some(name) = crs.and_then(|crs| crs["properties"]["name"].as_str()) else {
        return Ok(None);
    };
    let code = match name.rsplit(':').next() {
        Some("CRS84") => Some(WGS_84),
        code => code.and_then(|code| code.parse().ok()).filter(|_| name.contains("EPSG")),
    };
    code.map(Some).ok_or(format!("the projection {name:?} is not known"))
}

fn class(feature: &Feature, field: &str) -> Result<String, String> {
    let mut properties = feature.properties.iter().flatten();
    let known = Vec::from_iter(properties.clone().take(20).map(|(name, _)| name));
    match properties.find(|(name, _)| sheet::name_key(name) == sheet::name_key(field)) {
        Some((_, Value::String(name))) if !name.trim().is_empty() => Ok(name.trim().into()),
        Some((_, value @ (Value::Number(_) | Value::Bool(_)))) => Ok(value.to_string()),
        Some(_) => Err(format!("its {field:?} names no class")),
        None => Err(format!("it has no property {field:?}; its properties are {known:?}")),
    }
}

struct Painter<'a> {
    scene: &'a Scene,
    placing: Placing,
    labels: Labels,
    /// What is left of [`MAX_CROSSINGS`].
    crossings: usize,
}

impl Painter<'_> {
    fn paint(&mut self, geometry: &GeometryValue, class: &str) -> Result<(), String> {
        match geometry {
            GeometryValue::Point { coordinates } => self.point(coordinates, class),
            GeometryValue::MultiPoint { coordinates } => {
                coordinates.iter().try_for_each(|point| self.point(point, class))
            }
            GeometryValue::Polygon { coordinates } => self.polygon(coordinates, class),
            GeometryValue::MultiPolygon { coordinates } => {
                coordinates.iter().try_for_each(|rings| self.polygon(rings, class))
            }
            GeometryValue::GeometryCollection { geometries } => {
                geometries.iter().try_for_each(|part| self.paint(&part.value, class))
            }
            _ => Err("a line covers no pixels; use points or polygons".into()),
        }
    }

    fn point(&mut self, position: &Position, class: &str) -> Result<(), String> {
        match pixel(self.place(position)?, self.scene) {
            Some([x, y]) => self.add([(y, x..x + 1)], class),
            None => Ok(()),
        }
    }

    fn polygon(&mut self, rings: &[Vec<Position>], class: &str) -> Result<(), String> {
        let ring =
            |ring: &Vec<Position>| ring.iter().map(|position| self.place(position)).collect();
        let rings = rings.iter().map(ring).collect::<Result<Vec<_>, _>>()?;
        let runs =
            polygon::runs(&rings, [self.scene.width(), self.scene.height()], &mut self.crossings);
        self.add(
            runs.ok_or("the polygons are over the limit of 2^23 pixel rows along their edges")?,
            class,
        )
    }

    fn place(&self, position: &Position) -> Result<[f64; 2], String> {
        let &point = position.as_slice().first_chunk().ok_or("a position needs two numbers")?;
        let place = self.placing.place(point);
        let is_on_map = place.iter().all(|value| value.is_finite());
        is_on_map
            .then_some(place)
            .ok_or(format!("{point:?} has no place in the scene's projection"))
    }

    fn add(
        &mut self,
        runs: impl IntoIterator<Item = (usize, std::ops::Range<usize>)>,
        class: &str,
    ) -> Result<(), String> {
        let mut pixels =
            runs.into_iter().flat_map(|(y, columns)| columns.map(move |x| [x, y])).peekable();
        // A class that lies wholly outside the scene must not become one of the model's.
        if pixels.peek().is_some() {
            let class = self.labels.class_from_file(class)?;
            self.labels.places.extend(pixels.take(MAX_PIXELS + 1 - self.labels.len()));
            self.labels.classes.resize(self.labels.places.len(), class);
        }
        match self.labels.len() {
            ..=MAX_PIXELS => Ok(()),
            _ => Err(format!("the labels are over the limit of {MAX_PIXELS} pixels")),
        }
    }
}
