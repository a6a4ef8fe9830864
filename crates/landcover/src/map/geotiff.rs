use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use tiff::decoder::Decoder;
use tiff::encoder::TiffEncoder;
use tiff::tags::{CompressionMethod, PhotometricInterpretation, Tag, Type, ValueBuffer};
use tiff::{Directory, TiffError};

use super::mapper::{Cover, Failure, Mapper};
use crate::{Class, NO_DATA};

const GDAL_METADATA: Tag = Tag::Unknown(42112);

/// One band of class values, with their colours and names and the scene's georeferencing.
pub(super) fn write(mapper: &Mapper, file: &mut BufWriter<&mut File>) -> Result<Cover, Failure> {
    let scene = mapper.scene;
    let classes = mapper.model.classes();
    let mut encoder = TiffEncoder::new(file)?;
    let mut directory = encoder.image_directory()?;
    let mut offsets = Vec::new();
    let mut sizes = Vec::new();
    let deflate = |values: Vec<u8>| -> Result<_, Failure> {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
        encoder.write_all(&values)?;
        Ok(encoder.finish()?)
    };
    let cover = mapper.run(deflate, |mut strip| {
        sizes.push(strip.len() as u32);
        // What follows must start at an even offset.
        strip.resize(strip.len().next_multiple_of(2), 0);
        offsets.push(u32::try_from(directory.write_data(&strip[..])?).map_err(TiffError::from)?);
        Ok(())
    })?;

    directory.write_tag(Tag::ImageWidth, scene.width() as u32)?;
    directory.write_tag(Tag::ImageLength, scene.height() as u32)?;
    directory.write_tag(Tag::BitsPerSample, 8u16)?;
    directory.write_tag(Tag::SamplesPerPixel, 1u16)?;
    directory.write_tag(Tag::Compression, CompressionMethod::Deflate.to_u16())?;
    directory.write_tag(
        Tag::PhotometricInterpretation,
        PhotometricInterpretation::RGBPalette.to_u16(),
    )?;
    directory.write_tag(Tag::RowsPerStrip, mapper.strip_rows as u32)?;
    directory.write_tag(Tag::StripOffsets, &offsets[..])?;
    directory.write_tag(Tag::StripByteCounts, &sizes[..])?;
    directory.write_tag(Tag::ColorMap, colour_map(classes).as_flattened())?;
    directory.write_tag(Tag::GdalNodata, NO_DATA.to_string().as_str())?;
    // `write_tag` refuses text that is not ASCII, and GDAL expects UTF-8.
    let names = directory.write_entry_bytes(Type::ASCII, metadata(classes).as_bytes())?;
    directory.extend_from(&Directory::from_iter([(GDAL_METADATA, names)]));
    if let Some(georeference) = scene.georeference() {
        georeference.write(&mut directory)?;
    }
    directory.finish()?;
    Ok(cover)
}

/// Whether [`write`] made this file, which shows in its list of class names. GDAL indents such a
/// list, so a classified raster from another program does not match.
pub(super) fn is_map(file: File) -> bool {
    let Ok(mut decoder) = Decoder::new(BufReader::new(file)) else { return false };
    let mut text = ValueBuffer::empty(Type::BYTE);
    decoder.image_ifd().find_tag_buf(GDAL_METADATA, &mut text).is_ok()
        && text.as_bytes().starts_with(b"<GDALMetadata><Item name=\"CLASS_")
}

fn colour_map(classes: &[Class]) -> [[u16; 256]; 3] {
    let mut channels = [[0; 256]; 3];
    for class in classes {
        for (channel, level) in channels.iter_mut().zip(class.colour) {
            channel[usize::from(class.value)] = 257 * u16::from(level);
        }
    }
    channels
}

fn metadata(classes: &[Class]) -> String {
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let item = |Class { name, value, .. }: &Class| {
        // GDAL unescapes an item twice.
        let name = escape(&escape(&name.replace(char::is_control, " ")));
        format!("<Item name=\"CLASS_{value}\" sample=\"0\">{name}</Item>")
    };
    let text =
        format!("<GDALMetadata>{}</GDALMetadata>", classes.iter().map(item).collect::<String>());
    let end = if text.len() % 2 == 0 { "\n\0" } else { "\0" };
    text + end
}

impl From<TiffError> for Failure {
    fn from(error: TiffError) -> Self {
        Self::Writing(io::Error::other(error))
    }
}
