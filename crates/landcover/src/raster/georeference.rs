use std::io::{Read, Seek, Write};

use tiff::TiffResult;
use tiff::decoder::Decoder;
use tiff::encoder::{DirectoryEncoder, TiffKind};
use tiff::tags::{ByteOrder, Tag, Type, ValueBuffer};

const RATIONAL_POLYNOMIALS: Tag = Tag::Unknown(50844);
const MODEL_TYPE_KEY: u16 = 1024;
const PROJECTED: u16 = 1;
const RASTER_TYPE_KEY: u16 = 1025;
const PIXEL_IS_POINT: u16 = 2;
const GEOGRAPHIC_KEY: u16 = 2048;
const PROJECTION_KEY: u16 = 3072;
const USER_DEFINED: u16 = 32767;

/// A map coordinate at the first pixel, and its steps to the next column and the next row.
type Axis = [f64; 3];

/// The tags that say where a raster lies. They are copied as they are, so any projection is kept.
const TAGS: [Tag; 7] = [
    Tag::ModelPixelScaleTag,
    Tag::ModelTiepointTag,
    Tag::ModelTransformationTag,
    Tag::GeoKeyDirectoryTag,
    Tag::GeoDoubleParamsTag,
    Tag::GeoAsciiParamsTag,
    RATIONAL_POLYNOMIALS,
];

/// Where a GeoTIFF lies on the Earth.
pub struct Georeference {
    tags: Vec<(Tag, ValueBuffer)>,
}

/// The pixels of a raster on its map.
pub struct Grid {
    axes: [Axis; 2],
    /// How far into the first pixel the axes start: at its corner, or at its centre.
    origin: f64,
    /// The code of the map's projection, or of its degrees.
    pub epsg: Option<u16>,
}

impl Grid {
    /// The column and the row, with their fractions, at a map coordinate.
    pub fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [[x_start, x_across, x_down], [y_start, y_across, y_down]] = self.axes;
        let [x, y] = [x - x_start, y - y_start];
        let determinant = x_across * y_down - x_down * y_across;
        [x * y_down - y * x_down, y * x_across - x * y_across]
            .map(|value| value / determinant + self.origin)
    }
}

impl Georeference {
    pub fn read(decoder: &mut Decoder<impl Read + Seek>) -> TiffResult<Option<Self>> {
        let mut tags = Vec::new();
        for tag in TAGS {
            let mut value = ValueBuffer::empty(Type::BYTE);
            if decoder.image_ifd().find_tag_buf(tag, &mut value)?.is_some() {
                value.set_byte_order(ByteOrder::native());
                tags.push((tag, value));
            }
        }
        Ok((!tags.is_empty()).then_some(Self { tags }))
    }

    pub fn write(
        &self,
        directory: &mut DirectoryEncoder<impl Write + Seek, impl TiffKind>,
    ) -> TiffResult<()> {
        self.tags.iter().try_for_each(|(tag, value)| directory.write_tag_buf(*tag, value))
    }

    /// Whether two rasters have one projection and one pixel size, and start within half a pixel,
    /// as far as both say.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let same_axis = |([start, steps @ ..], [other_start, other_steps @ ..]): (Axis, Axis)| {
            let pixel = steps[0].hypot(steps[1]);
            let alike = |(step, other): (f64, f64)| (step - other).abs() <= 1e-5 * pixel;
            (start - other_start).abs() <= 0.51 * pixel
                && steps.into_iter().zip(other_steps).all(alike)
        };
        // Tiles in different UTM zones often have the same coordinates.
        self.projection().zip(other.projection()).is_none_or(|(this, other)| this == other)
            && self
                .axes()
                .into_iter()
                .flatten()
                .zip(other.axes().into_iter().flatten())
                .all(same_axis)
    }

    /// How pixels lie on the map, if they lie on a regular grid.
    pub fn grid(&self) -> Option<Grid> {
        let is_projected =
            self.key(MODEL_TYPE_KEY) == Some(PROJECTED) || self.key(PROJECTION_KEY).is_some();
        let epsg = self.key(if is_projected { PROJECTION_KEY } else { GEOGRAPHIC_KEY });
        Some(Grid {
            axes: self.axes()?,
            origin: if self.key(RASTER_TYPE_KEY) == Some(PIXEL_IS_POINT) { 0.5 } else { 0.0 },
            epsg: epsg.filter(|code| (1..USER_DEFINED).contains(code)),
        })
    }

    /// The EPSG code of the projection, if it has one.
    fn projection(&self) -> Option<u16> {
        self.key(PROJECTION_KEY).filter(|code| (1..USER_DEFINED).contains(code))
    }

    fn key(&self, wanted: u16) -> Option<u16> {
        let keys = self.numbers(Tag::GeoKeyDirectoryTag, Type::SHORT, u16::from_ne_bytes);
        keys.as_chunks().0.iter().skip(1).find_map(|key| match *key {
            [id, 0, 1, value] if id == wanted => Some(value),
            _ => None,
        })
    }

    fn axes(&self) -> Option<[Axis; 2]> {
        let [matrix, scale, ties] =
            [Tag::ModelTransformationTag, Tag::ModelPixelScaleTag, Tag::ModelTiepointTag]
                .map(|tag| self.numbers(tag, Type::DOUBLE, f64::from_ne_bytes));
        match (&scale[..], &ties[..], &matrix[..]) {
            (&[across, down, ..], &[column, row, _, x, y, ..], _) => {
                Some([[x - column * across, across, 0.0], [y + row * down, 0.0, -down]])
            }
            (_, _, &[x_across, x_down, _, x, y_across, y_down, _, y, ..]) => {
                Some([[x, x_across, x_down], [y, y_across, y_down]])
            }
            _ => None,
        }
    }

    fn numbers<T, const N: usize>(&self, tag: Tag, kind: Type, read: fn([u8; N]) -> T) -> Vec<T> {
        let values = self.tags.iter().filter(|found| (found.0, found.1.data_type()) == (tag, kind));
        values.flat_map(|(_, value)| value.as_bytes().as_chunks().0).copied().map(read).collect()
    }
}
