use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};

use super::legend::{INK, Legend, PAPER};
use super::mapper::{Cover, Failure, Mapper};
use crate::NO_DATA;

/// The alpha of each palette entry: only no-data is transparent.
const OPACITY: [u8; 256] = {
    let mut opacity = [255; 256];
    opacity[NO_DATA as usize] = 0;
    opacity
};

/// The map in its classes' colours, clear where there is no data, above its legend.
pub(super) fn write(mapper: &Mapper, file: &mut BufWriter<&mut File>) -> Result<Cover, Failure> {
    let scene = mapper.scene;
    let classes = mapper.model.classes();
    let legend = Legend::new(classes, scene.width());
    let mut palette = [[255; 3]; 256];
    classes.iter().for_each(|class| palette[usize::from(class.value)] = class.colour);
    palette[usize::from(INK)] = [0; 3];

    let height = scene.height() + legend.height();
    let mut encoder = png::Encoder::new(file, legend.width() as u32, height as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(palette.as_flattened());
    encoder.set_trns(&OPACITY[..]);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header().map_err(io::Error::from)?;
    let mut stream = writer.stream_writer_with_size(64 << 10).map_err(io::Error::from)?;
    let margin = vec![PAPER; legend.width() - scene.width()];
    let cover = mapper.run(Ok::<_, Failure>, |values| {
        for line in values.chunks(scene.width()) {
            stream.write_all(line)?;
            stream.write_all(&margin)?;
        }
        Ok(())
    })?;
    legend.lines().try_for_each(|line| stream.write_all(&line))?;
    stream.finish().map_err(io::Error::from)?;
    writer.finish().map_err(io::Error::from)?;
    Ok(cover)
}

/// Whether [`write`] made this file, which shows in the end of its palette: the legend's black ink
/// and white paper, then a transparent white for no-data.
pub(super) fn is_map(file: File) -> bool {
    let Ok(reader) = png::Decoder::new(BufReader::new(file)).read_info() else { return false };
    let palette = reader.info().palette.as_deref().unwrap_or_default();
    palette.as_chunks().0.get(usize::from(INK)..) == Some(&[[0; 3], [255; 3], [255; 3]])
        && reader.info().trns.as_deref() == Some(&OPACITY)
}
