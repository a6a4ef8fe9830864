use std::io::{Read, Seek, Write};

use tiff::TiffResult;
use tiff::decoder::Decoder;
use tiff::encoder::{DirectoryEncoder, TiffKind};
use tiff::tags::{ByteOrder, Tag, Type, ValueBuffer};

const RATIONAL_POLYNOMIALS: Tag = Tag::Unknown(50844);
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

    /// The EPSG code of the projection, if it has one.
    fn projection(&self) -> Option<u16> {
        let keys = self.numbers(Tag::GeoKeyDirectoryTag, Type::SHORT, u16::from_ne_bytes);
        keys.as_chunks().0.iter().skip(1).find_map(|key| match *key {
            [PROJECTION_KEY, 0, 1, code @ 1..USER_DEFINED] => Some(code),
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
