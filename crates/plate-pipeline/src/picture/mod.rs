//! Pictures decoded from files, turned upright.

mod jpeg;
mod orient;
mod tiff;
mod webp;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use crate::frame::check_size;
use crate::{Frame, FrameError, PixelFormat};

const GIF_END: &[u8] = b"\0;";

/// Why bytes or a file gave no picture.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PictureError {
    /// The file could not be opened or read.
    #[error("cannot read the file: {0}")]
    Io(#[from] io::Error),
    /// There are no bytes at all.
    #[error("not a picture: the file is empty")]
    Empty,
    /// The content is of no format that we know.
    #[error("not a picture: the content is not JPEG, PNG, WebP, BMP, TIFF or GIF")]
    NotAPicture,
    /// The picture is in a format, or a variant of one, that we cannot decode.
    #[error("unsupported picture: {0}")]
    Unsupported(String),
    /// The file ends before the picture does.
    #[error("damaged picture: the file is truncated")]
    Truncated,
    /// The decoder found some other fault.
    #[error("damaged picture: {0}")]
    Damaged(String),
    /// The file is over [`Picture::MAX_FILE_BYTES`].
    #[error("too large: the file is over the limit of {} MiB", Picture::MAX_FILE_BYTES >> 20)]
    FileTooLarge,
    /// The picture is over [`Frame::MAX_PIXELS`], or has none.
    #[error(transparent)]
    Size(#[from] FrameError),
    /// Decoding would take over [`Picture::MAX_DECODING_BYTES`], as that of a large 16-bit picture does.
    #[error("too large: decoding needs over the limit of {} MiB", Picture::MAX_DECODING_BYTES >> 20)]
    TooMuchMemory,
}

impl From<ImageError> for PictureError {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::Truncated
            }
            ImageError::Limits(_) => Self::TooMuchMemory,
            ImageError::Unsupported(error) => Self::Unsupported(error.to_string()),
            error => Self::Damaged(error.to_string()),
        }
    }
}

/// A decoded picture, the way up that a viewer shows it.
///
/// ```
/// # use plate_pipeline::{Picture, PictureError};
/// assert!(matches!(Picture::decode(b"<html>"), Err(PictureError::NotAPicture)));
/// ```
#[derive(Clone)]
pub struct Picture {
    bytes: Vec<u8>,
    size: Size,
    storage: Storage,
}

/// A width and a height.
type Size = (usize, usize);

#[derive(Clone, Copy)]
enum Storage {
    Packed(PixelFormat),
    /// A JPEG's own Y, Cb and Cr, one after another. The reader wants only Y and a few dozen
    /// colour samples, so making RGB of them would be wasted.
    Planes {
        chroma: Size,
    },
}

impl Picture {
    /// The largest file, in bytes.
    pub const MAX_FILE_BYTES: u64 = 400 << 20;
    /// The most memory that decoding may take, in bytes: the file, its pixels at their own depth,
    /// and the working copy that a decoder or a turn needs.
    pub const MAX_DECODING_BYTES: usize = 768 << 20;

    /// Reads and decodes a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, PictureError> {
        Self::decode(&Self::file_bytes(path.as_ref())?)
    }

    /// Decodes JPEG, PNG, WebP, BMP, TIFF or GIF, as the content tells. Of an animation or several
    /// pages it takes the first, and it lays a transparent picture on white.
    pub fn decode(bytes: &[u8]) -> Result<Self, PictureError> {
        check_file_size(bytes.len() as u64)?;
        match format(bytes)? {
            ImageFormat::Jpeg => jpeg::decode(bytes),
            ImageFormat::WebP => {
                webp::check(bytes).and_then(|()| decode_other(bytes, ImageFormat::WebP))
            }
            ImageFormat::Gif => {
                decode_other(bytes, ImageFormat::Gif).map_err(|error| match error {
                    PictureError::Damaged(_) if !bytes.ends_with(GIF_END) => {
                        PictureError::Truncated
                    }
                    error => error,
                })
            }
            ImageFormat::Tiff => match tiff::decode(bytes)? {
                Some(picture) => Ok(picture),
                None => decode_other(bytes, ImageFormat::Tiff),
            },
            format => decode_other(bytes, format),
        }
    }

    /// Whether a file can be read and begins as a picture does, in any format that we can name.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        let head = File::open(path).map_err(Into::into).and_then(|mut file| read_head(&mut file));
        matches!(head, Ok(_) | Err(PictureError::Unsupported(_)))
    }

    /// The bytes of a picture file, for [`Self::decode`]. One that is too large or plainly no
    /// picture is refused unread.
    pub fn file_bytes(path: &Path) -> Result<Vec<u8>, PictureError> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        read_whole(file, length)
    }

    /// The bytes of a picture in a stream, under the limits of [`Self::file_bytes`].
    pub fn stream_bytes(stream: impl Read) -> Result<Vec<u8>, PictureError> {
        read_whole(stream, 0)
    }

    /// The width in pixels.
    pub fn width(&self) -> usize {
        self.size.0
    }

    /// The height in pixels.
    pub fn height(&self) -> usize {
        self.size.1
    }

    /// The pixels, as the reader takes them.
    pub fn frame(&self) -> Frame<'_> {
        let (width, height) = self.size;
        match self.storage {
            Storage::Packed(format) => Frame::new(format, width, height, &self.bytes),
            Storage::Planes { chroma } => {
                let (y, rest) = self.bytes.split_at(width * height);
                let (u, v) = rest.split_at(chroma.0 * chroma.1);
                Frame::planar(self.size, chroma, [(y, width), (u, chroma.0), (v, chroma.0)])
            }
        }
        .expect("a picture's bytes fit its size")
    }
}

impl TryFrom<DynamicImage> for Picture {
    type Error = PictureError;

    fn try_from(mut image: DynamicImage) -> Result<Self, PictureError> {
        let size = check_size((image.width() as usize, image.height() as usize))?;
        match &mut image {
            DynamicImage::ImageLuma16(samples) => fill_depth(samples),
            DynamicImage::ImageRgb16(samples) => fill_depth(samples),
            _ => {}
        }
        let (format, bytes) = match (image.color().has_color(), image.color().has_alpha()) {
            (false, false) => (PixelFormat::Grey, image.into_luma8().into_raw()),
            (true, false) => (PixelFormat::Rgb, image.into_rgb8().into_raw()),
            (false, true) => {
                let pixels = image.into_luma_alpha8();
                (
                    PixelFormat::Grey,
                    pixels.pixels().map(|pixel| on_white(pixel[0], pixel[1])).collect(),
                )
            }
            (true, true) => {
                let mut pixels = image.into_rgba8().into_raw();
                for [colour @ .., alpha] in pixels.as_chunks_mut::<4>().0 {
                    if *alpha < 255 {
                        *colour = colour.map(|value| on_white(value, *alpha));
                    }
                }
                (PixelFormat::Rgba, pixels)
            }
        };
        Ok(Self { bytes, size, storage: Storage::Packed(format) })
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Picture({}x{})", self.width(), self.height())
    }
}

fn read_whole(mut source: impl Read, length: u64) -> Result<Vec<u8>, PictureError> {
    let mut bytes = read_head(&mut source)?;
    check_file_size(length)?;
    bytes.reserve(length as usize);
    source.take(Picture::MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    check_file_size(bytes.len() as u64)?;
    Ok(bytes)
}

/// The first few bytes, if they are those of a picture.
fn read_head(source: &mut impl Read) -> Result<Vec<u8>, PictureError> {
    let mut head = Vec::with_capacity(32);
    source.take(32).read_to_end(&mut head)?;
    format(&head)?;
    Ok(head)
}

fn format(bytes: &[u8]) -> Result<ImageFormat, PictureError> {
    use ImageFormat::{Avif, Bmp, Gif, Jpeg, Png, Tiff, WebP};
    let unsupported = |name| Err(PictureError::Unsupported(format!("{name}; save it as JPEG")));
    match (image::guess_format(bytes), bytes.get(4..11)) {
        _ if bytes.is_empty() => Err(PictureError::Empty),
        (_, Some(b"ftyphei" | b"ftypmif")) => unsupported("HEIC"),
        // BigTIFF, which `image` decodes but does not recognise.
        _ if matches!(bytes.get(..4), Some(b"II+\0" | b"MM\0+")) => Ok(Tiff),
        (Ok(Avif), _) => unsupported("AVIF"),
        // The magic of BMP is only "BM", with which a note about a BMW also begins.
        (Ok(Bmp), _) if bytes.get(16..18) != Some(&[0, 0]) => Err(PictureError::NotAPicture),
        (Ok(format @ (Jpeg | Png | WebP | Bmp | Tiff | Gif)), _) => Ok(format),
        _ => Err(PictureError::NotAPicture),
    }
}

fn decode_other(bytes: &[u8], format: ImageFormat) -> Result<Picture, PictureError> {
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    let size = check_size((width as usize, height as usize))?;
    // CMYK takes more room in the decoder than in what it gives.
    let own_bytes =
        usize::from(decoder.original_color_type().bits_per_pixel() / 8) * size.0 * size.1;
    check_memory(bytes, decoder.total_bytes() as usize, own_bytes)?;
    // Viewers show a picture whose metadata is damaged.
    let exif = decoder.exif_metadata().ok().flatten().unwrap_or_default();
    // Some programs copy the chunk from a JPEG together with its label.
    let labelled = exif.strip_prefix(b"Exif\0\0").and_then(Orientation::from_exif_chunk);
    let orientation = labelled.or_else(|| decoder.orientation().ok());
    let mut image = DynamicImage::from_decoder(decoder)?;
    if let Some(orientation) = orientation {
        image.apply_orientation(orientation);
    }
    image.try_into()
}

fn check_file_size(length: u64) -> Result<(), PictureError> {
    if length > Picture::MAX_FILE_BYTES { Err(PictureError::FileTooLarge) } else { Ok(()) }
}

/// Checks that a file fits in memory beside its pixels, and a copy of them or else the decoder's scratch space.
fn check_memory(file: &[u8], pixels: usize, scratch: usize) -> Result<(), PictureError> {
    let needed = file.len().saturating_add(pixels).saturating_add(pixels.max(scratch));
    if needed > Picture::MAX_DECODING_BYTES { Err(PictureError::TooMuchMemory) } else { Ok(()) }
}

/// What lies under full transparency is invisible to people, so it must not be read.
fn on_white(value: u8, alpha: u8) -> u8 {
    255 - (u16::from(255 - value) * u16::from(alpha) / 255) as u8
}

/// Industrial cameras store 10 to 14 bits at the low end of 16, of which a cut to 8 would leave few.
fn fill_depth(samples: &mut [u16]) {
    if let unused @ 2..16 = samples.iter().fold(0, |all, sample| all | sample).leading_zeros() {
        samples.iter_mut().for_each(|sample| *sample <<= unused);
    }
}
