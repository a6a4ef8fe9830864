//! Picture files, sound and faulty.

use std::io::{self, Cursor, Read};

use image::metadata::Orientation;
use image::{DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use plate_pipeline::{Frame, Picture, PictureError, ReadPlates, Readings, Record};
use tiff::encoder::{TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard};
use tiff::tags::Tag;

const FORMATS: [ImageFormat; 6] = {
    use ImageFormat::*;
    [Jpeg, Png, WebP, Bmp, Tiff, Gif]
};

/// Smooth, and unlike itself when turned or mirrored.
fn scene() -> RgbImage {
    RgbImage::from_fn(53, 37, |x, y| Rgb([40 + 3 * x, 30 + 4 * y, 200 - x - y].map(|v| v as u8)))
}

fn car() -> RgbImage {
    image::load_from_memory(include_bytes!("../../../fixtures/car.jpg")).unwrap().into_rgb8()
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn jpeg(colours: ColorType, set_up: impl FnOnce(&mut Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    let scene = scene();
    let pixels = match colours {
        ColorType::Rgb => scene.to_vec(),
        _ => scene.pixels().flat_map(|Rgb([r, g, b])| [!r, !g, !b, 0]).collect(),
    };
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 95);
    set_up(&mut encoder);
    encoder.encode(&pixels, 53, 37, colours).unwrap();
    bytes
}

fn jpeg_variants() -> Vec<(&'static str, Vec<u8>)> {
    let sampled = |factor| jpeg(ColorType::Rgb, |encoder| encoder.set_sampling_factor(factor));
    vec![
        ("4:4:4", sampled(SamplingFactor::R_4_4_4)),
        ("4:2:2", sampled(SamplingFactor::R_4_2_2)),
        ("4:2:0", sampled(SamplingFactor::R_4_2_0)),
        ("4:4:0", sampled(SamplingFactor::R_4_4_0)),
        ("4:1:1", sampled(SamplingFactor::R_4_1_1)),
        ("restarts", jpeg(ColorType::Rgb, |encoder| encoder.set_restart_interval(2))),
        ("three scans", jpeg(ColorType::Rgb, |encoder| encoder.set_optimized_huffman_tables(true))),
        ("progressive", jpeg(ColorType::Rgb, |encoder| encoder.set_progressive(true))),
        ("CMYK", jpeg(ColorType::Cmyk, |_| {})),
        ("YCCK", jpeg(ColorType::CmykAsYcck, |_| {})),
    ]
}

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let others = FORMATS.map(|format| (format.extensions_str()[0], encode(scene(), format)));
    [jpeg_variants(), others.to_vec()].concat()
}

/// A TIFF of 3 x 2 pixels in one strip.
fn tiff<Kind: TiffKind>(
    photometric: u16,
    bits: &[u16],
    strip: &[u8],
    more: (Tag, &[u16]),
) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::<_, Kind>::new_generic(&mut file).unwrap();
    let mut tags = encoder.image_directory().unwrap();
    let start = tags.write_data(strip).unwrap();
    for (tag, values) in [
        (Tag::ImageWidth, &[3][..]),
        (Tag::ImageLength, &[2]),
        (Tag::PhotometricInterpretation, &[photometric]),
        (Tag::BitsPerSample, bits),
        (Tag::SamplesPerPixel, &[bits.len() as u16]),
        (Tag::StripOffsets, &[start as u16]),
        (Tag::StripByteCounts, &[strip.len() as u16]),
        more,
    ] {
        tags.write_tag(tag, values).unwrap();
    }
    tags.finish().unwrap();
    file.into_inner()
}

/// Files that each show black, white, black above white, white, black.
fn odd_files() -> Vec<(&'static str, Vec<u8>)> {
    const SHOWN: [u8; 6] = [0, 255, 0, 255, 255, 0];
    let palette = [0xFFFF, 9, 0, 9].repeat(3);
    let alpha = (Tag::ExtraSamples, &[2][..]);
    let palette = (Tag::ColorMap, &palette[..]);
    let indices = [0b1000_1000, 0b0000_1000];
    let clear = SHOWN.map(|tone| [0, !tone]).concat();
    let ycc = SHOWN.map(|tone| [tone, 128, 128]).concat();
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, 3, 2);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(&[255, 255, 255, 0, 0, 0][..]);
    encoder.write_header().unwrap().write_image_data(&[1, 0, 1, 0, 0, 1]).unwrap();
    let twelve_bits = image::ImageBuffer::from_fn(3, 2, |x, y| {
        image::Luma([16 * u16::from(SHOWN[(3 * y + x) as usize])])
    });
    vec![
        ("palette PNG", png),
        ("12 bits in 16", encode(twelve_bits, ImageFormat::Png)),
        ("palette TIFF", tiff::<TiffKindStandard>(3, &[2], &indices, palette)),
        ("palette BigTIFF", tiff::<TiffKindBig>(3, &[2], &indices, palette)),
        ("grey BigTIFF", tiff::<TiffKindBig>(1, &[8], &SHOWN, (Tag::Orientation, &[1]))),
        ("grey and alpha", tiff::<TiffKindStandard>(1, &[8; 2], &clear, alpha)),
        ("YCbCr", tiff::<TiffKindStandard>(6, &[8; 3], &ycc, (Tag::ChromaSubsampling, &[1, 1]))),
        (
            "CMYK",
            tiff::<TiffKindStandard>(
                5,
                &[8; 4],
                &SHOWN.map(|tone| [0, 0, 0, !tone]).concat(),
                (Tag::Orientation, &[1]),
            ),
        ),
    ]
}

/// The car fixture at 35 x 21, saved by ImageMagick, GDAL and Pillow in ways that no encoder here has.
fn foreign_files() -> Vec<Vec<u8>> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/pictures"));
    let mut files =
        Vec::from_iter(folder.unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap()));
    files.sort();
    files
}

#[test]
fn files_of_other_programs_open() {
    let sizes = foreign_files().into_iter().map(|bytes| format!("{:?}", Picture::decode(&bytes)));
    assert_eq!(Vec::from_iter(sizes), ["Ok(Picture(35x21))"; 8]);
}

#[test]
fn an_animation_whose_frame_has_two_sizes_is_damaged() {
    let mut bytes = include_bytes!("fixtures/pictures/animated.webp").to_vec();
    let start_code = bytes.windows(3).position(|code| code == [0x9D, 0x01, 0x2A]).unwrap();
    bytes[start_code + 3] += 1;
    assert!(matches!(Picture::decode(&bytes), Err(PictureError::Damaged(_))));
}

#[test]
fn palettes_and_rare_sorts_of_tiff_open() {
    let expected =
        RgbImage::from_fn(3, 2, |x, y| Rgb([if x == 1 || (x, y) == (0, 1) { 255 } else { 0 }; 3]));
    for (what, bytes) in odd_files() {
        assert_shows(&bytes, &expected, what);
    }
}

#[track_caller]
fn assert_shows(bytes: &[u8], expected: &RgbImage, what: &str) {
    let picture = Picture::decode(bytes).unwrap_or_else(|error| panic!("{what}: {error}"));
    let shown = picture.frame().to_rgb();
    assert_eq!(shown.dimensions(), expected.dimensions(), "{what}");
    let errors = shown.iter().zip(expected.iter()).map(|(a, b)| usize::from(a.abs_diff(*b)));
    assert!(errors.sum::<usize>() <= 5 * shown.len(), "{what}");
}

#[test]
fn every_format_and_sort_of_jpeg_shows_the_scene() {
    for (what, bytes) in samples() {
        assert_shows(&bytes, &scene(), what);
    }
}

#[test]
fn odd_depths_and_sizes_open() {
    let scene = DynamicImage::from(scene());
    let grey = DynamicImage::from(scene.to_luma8()).to_rgb8();
    assert_shows(&encode(scene.to_luma8(), ImageFormat::Jpeg), &grey, "grey JPEG");
    for format in [ImageFormat::Png, ImageFormat::Tiff] {
        assert_shows(&encode(scene.to_rgb16(), format), &scene.to_rgb8(), "16-bit");
        assert_shows(&encode(scene.to_luma16(), format), &grey, "16-bit grey");
    }
    for (format, (width, height)) in
        FORMATS.into_iter().flat_map(|f| [(f, (1, 1)), (f, (1, 10_000))])
    {
        let thin = RgbImage::from_pixel(width, height, Rgb([200, 120, 40]));
        assert_shows(&encode(thin.clone(), format), &thin, &format!("{format:?} {width}x{height}"));
    }
}

#[test]
fn transparency_lies_on_white() {
    let pixels = [Rgba([9, 8, 7, 255]), Rgba([0, 55, 255, 51]), Rgba([9, 8, 7, 0])];
    let png = encode(RgbaImage::from_fn(3, 1, |x, _| pixels[x as usize]), ImageFormat::Png);
    let shown = Picture::decode(&png).unwrap().frame().to_rgb();
    assert_eq!(shown.into_raw(), [9, 8, 7, 204, 215, 255, 255, 255, 255]);
}

#[test]
fn exif_orientation_is_applied() {
    for code in 1..=8 {
        let exif =
            [b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0", &[code][..], &[0; 6]].concat();
        let mut upright = DynamicImage::from(scene());
        upright.apply_orientation(Orientation::from_exif(code).unwrap());
        let mut png = Vec::new();
        let mut encoder = image::codecs::png::PngEncoder::new(&mut png);
        encoder.set_exif_metadata(exif.clone()).unwrap();
        scene().write_with_encoder(encoder).unwrap();
        let tagged = |colours| {
            jpeg(colours, |encoder| {
                encoder.set_sampling_factor(SamplingFactor::R_4_2_2);
                encoder.add_app_segment(1, [b"Exif\0\0", &exif[..]].concat()).unwrap();
            })
        };
        let mut webp = Vec::new();
        let mut encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut webp);
        encoder.set_exif_metadata([b"Exif\0\0", &exif[..]].concat()).unwrap();
        scene().write_with_encoder(encoder).unwrap();
        for bytes in [png, webp, tagged(ColorType::Rgb), tagged(ColorType::Cmyk)] {
            assert_shows(&bytes, &upright.to_rgb8(), &format!("orientation {code}"));
        }
    }
}

#[test]
fn jpegs_that_viewers_forgive_open() {
    for (what, bytes) in jpeg_variants() {
        let body = &bytes[..bytes.len() - 2];
        assert_shows(body, &scene(), &format!("{what} with no end marker"));
        assert_shows(
            &[&bytes, &b"trailer"[..]].concat(),
            &scene(),
            &format!("{what} with a trailer"),
        );
        let padded = [body, &[0; 9], &[0xFF, 0xD9]].concat();
        assert_shows(&padded, &scene(), &format!("{what} with padding before its end"));
        let stray = [&bytes[..20], &[0; 5], &bytes[20..]].concat();
        assert_shows(&stray, &scene(), &format!("{what} with bytes between its segments"));
    }
}

#[test]
fn a_jpeg_that_lost_data_on_the_way_is_damaged() {
    for restarts in [0, 8] {
        let mut whole = Vec::new();
        let mut encoder = Encoder::new(&mut whole, 90);
        encoder.set_restart_interval(restarts);
        encoder.encode(&car(), 480, 320, ColorType::Rgb).unwrap();
        let end = whole.len() - 2;
        let packets = (1000..end - 1400).step_by(900).map(|start| start..start + 1400);
        for lost in packets.chain([whole.len() / 3..end, end - 400..end]) {
            let result = Picture::decode(&[&whole[..lost.start], &whole[lost.end..]].concat());
            assert!(matches!(result, Err(PictureError::Damaged(_))), "{lost:?}: {result:?}");
        }
    }
}

#[test]
fn a_jpeg_that_lacks_only_its_last_blocks_is_read() {
    let whole = encode(car(), ImageFormat::Jpeg);
    let picture = Picture::decode(&whole[..whole.len() - 40]).unwrap();
    assert_eq!(plate_pipeline::Reader::default().read(&picture.frame()).plates[0].text, "京A12345");
    assert!(matches!(Picture::decode(&whole[..whole.len() * 3 / 4]), Err(PictureError::Truncated)));
}

#[test]
fn a_progressive_jpeg_that_ends_between_scans_is_truncated() {
    let whole = jpeg(ColorType::Rgb, |encoder| encoder.set_progressive(true));
    let scans = (0..whole.len()).filter(|&at| whole[at..].starts_with(&[0xFF, 0xDA]));
    for end in scans.skip(1).take(6) {
        assert!(matches!(Picture::decode(&whole[..end]), Err(PictureError::Truncated)), "{end}");
    }
}

#[test]
fn a_jpeg_of_twelve_bits_is_unsupported() {
    let mut bytes = encode(scene(), ImageFormat::Jpeg);
    let header = bytes.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    bytes[header + 1] = 0xC1;
    bytes[header + 4] = 12;
    assert!(matches!(Picture::decode(&bytes), Err(PictureError::Unsupported(_))));
}

#[test]
fn a_truncated_file_is_called_so() {
    for (what, bytes) in samples() {
        for length in (24..bytes.len() - 4).step_by(11) {
            let result = Picture::decode(&bytes[..length]);
            assert!(
                matches!(result, Err(PictureError::Truncated)),
                "{what} at {length}: {result:?}"
            );
        }
    }
}

#[test]
fn other_content_is_named() {
    for (bytes, message) in [
        (&b""[..], "not a picture: the file is empty"),
        (b"<!DOCTYPE html><html>", "not a picture: the content is not JPEG"),
        (b"BMW 320, blue, left at noon", "not a picture: the content is not JPEG"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "unsupported picture: HEIC"),
    ] {
        assert!(Picture::decode(bytes).unwrap_err().to_string().starts_with(message), "{message}");
    }
    assert!(matches!(Picture::open("no/such/file.jpg"), Err(PictureError::Io(_))));
}

#[test]
fn too_many_pixels_are_refused_from_the_header() {
    let mut jpeg = encode(scene(), ImageFormat::Jpeg);
    let frame_header = jpeg.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
    jpeg[frame_header + 5..][..4]
        .copy_from_slice(&[10_001u16, 12_000].map(u16::to_be_bytes).concat());
    let mut bmp = encode(scene(), ImageFormat::Bmp);
    bmp[18..26].copy_from_slice(&[12_000u32, 10_001].map(u32::to_le_bytes).concat());
    for bytes in [jpeg, bmp] {
        let message = Picture::decode(&bytes).unwrap_err().to_string();
        assert_eq!(message, "too large: 12000x10001 is over the limit of 120 megapixels");
    }
}

#[test]
fn a_picture_that_needs_too_much_memory_is_refused_from_the_header() {
    let mut jpeg = jpeg(ColorType::Rgb, |encoder| encoder.set_progressive(true));
    let frame_header = jpeg.windows(2).position(|marker| marker == [0xFF, 0xC2]).unwrap();
    jpeg[frame_header + 5..][..4]
        .copy_from_slice(&[10_000u16, 12_000].map(u16::to_be_bytes).concat());
    let mut gif = encode(scene(), ImageFormat::Gif);
    gif[6..10].copy_from_slice(&[12_000u16, 10_000].map(u16::to_le_bytes).concat());
    for bytes in [jpeg, gif] {
        assert!(matches!(Picture::decode(&bytes), Err(PictureError::TooMuchMemory)));
    }
}

#[test]
fn a_huge_file_or_an_endless_stream_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, encode(scene(), ImageFormat::Jpeg)).unwrap();
    file.as_file().set_len(Picture::MAX_FILE_BYTES + 1).unwrap();
    assert!(matches!(Picture::open(&file), Err(PictureError::FileTooLarge)));
    let endless = b"text".chain(io::repeat(b'.'));
    assert!(matches!(Picture::stream_bytes(endless), Err(PictureError::NotAPicture)));
}

#[test]
fn mutations_are_refused_or_opened() {
    let own = [samples(), odd_files()].concat().into_iter().map(|file| file.1);
    let files = Vec::from_iter(own.chain(foreign_files()));
    mutants::check(&files, 5000, |bytes| {
        let Ok(picture) = Picture::decode(bytes) else { return false };
        assert_eq!(picture.frame().luma(&mut Vec::new()).width(), picture.width());
        true
    });
}

struct Blind;

impl ReadPlates for Blind {
    fn read(&self, _: &Frame) -> Readings {
        Readings::default()
    }
}

#[test]
fn records_have_the_fields_of_the_contract() {
    let mut record = Record::of_bytes(&Blind, "车.png", &encode(scene(), ImageFormat::Png));
    let report = record.result.as_mut().unwrap();
    (report.decode_ms, report.read_ms) = (1.5, 0.25);
    assert_eq!(
        serde_json::to_string(&record).unwrap(),
        r#"{"file":"车.png","width":53,"height":37,"decode_ms":1.5,"read_ms":0.25,"plates":[],"refused":[]}"#
    );
    assert_eq!(
        serde_json::to_string(&Record::of_bytes(&Blind, "b.jpg", b"")).unwrap(),
        r#"{"file":"b.jpg","error":"not a picture: the file is empty"}"#
    );
}

#[cfg(unix)]
#[test]
fn a_name_that_is_not_utf8_is_kept_whole() {
    use std::os::unix::ffi::OsStrExt;
    let record = Record::of_bytes(&Blind, std::ffi::OsStr::from_bytes(b"\xB3\xB5.jpg"), b"");
    let json = serde_json::to_value(record).unwrap();
    assert_eq!(json["file"], r"\xB3\xB5.jpg");
    assert_eq!(json["file_bytes"], serde_json::json!(b"\xB3\xB5.jpg"));
}
