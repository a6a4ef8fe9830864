//! Borrowed pixels, in the formats that cameras and decoders give.

mod chroma;
mod grey;
mod luma;
mod pyramid;
mod pyramids;
mod rotation;

use image::{RgbImage, imageops};

pub use self::grey::Grey;
pub use self::pyramid::{Halves, Pyramid};
pub use self::pyramids::PyramidBuffers;
pub use self::rotation::Rotation;

/// How the pixels of a [`Frame`] lie in one buffer, at 8 bits a sample. YUV is read as BT.601.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PixelFormat {
    /// One byte a pixel.
    Grey,
    /// Red, green, blue.
    Rgb,
    /// Blue, green, red, as in OpenCV.
    Bgr,
    /// Red, green, blue, and a byte that is ignored.
    Rgba,
    /// Blue, green, red, and a byte that is ignored.
    Bgra,
    /// Y, U, Y, V for each pair of pixels.
    Yuyv,
    /// The Y plane, then U and V in pairs at half the width and height, with the same stride.
    Nv12,
    /// As [`Self::Nv12`] with V before U, as on Android.
    Nv21,
    /// The Y plane, then the U and V planes at half the width, height and stride.
    I420,
}

impl PixelFormat {
    /// The bytes in a row of the first plane, with no padding.
    fn row_bytes(self, width: usize) -> usize {
        match self {
            Self::Grey | Self::Nv12 | Self::Nv21 | Self::I420 => width,
            Self::Rgb | Self::Bgr => width.saturating_mul(3),
            Self::Rgba | Self::Bgra => width.saturating_mul(4),
            Self::Yuyv => width.div_ceil(2).saturating_mul(4),
        }
    }
}

/// Why a buffer is not the frame that it was said to be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FrameError {
    /// The width or the height is 0.
    #[error("the picture has no pixels")]
    Empty,
    /// The frame is over [`Frame::MAX_PIXELS`].
    #[error("too large: {0}x{1} is over the limit of {limit} megapixels", limit = Frame::MAX_PIXELS / 1_000_000)]
    TooManyPixels(usize, usize),
    /// Rows would overlap.
    #[error("a stride of {stride} bytes is less than a row of {row}")]
    Stride {
        /// The stride given.
        stride: usize,
        /// The bytes that a row takes.
        row: usize,
    },
    /// The buffer ends before the last pixel.
    #[error("the buffer has {length} bytes, and the frame needs {needed}")]
    TooShort {
        /// The bytes given.
        length: usize,
        /// The bytes needed.
        needed: usize,
    },
    /// The chroma planes are no whole fraction of the luma plane.
    #[error("chroma planes of {0}x{1} do not fit the frame")]
    Chroma(usize, usize),
}

/// A picture in someone else's memory, such as a camera's buffer. Nothing is copied.
///
/// ```
/// use plate_pipeline::{Frame, PixelFormat};
///
/// let pixels = [200, 40, 0, 0xEE, 30, 30, 30, 0xEE]; // Two rows, each with a byte of padding.
/// let frame = Frame::with_stride(PixelFormat::Bgr, 1, 2, 4, &pixels)?;
/// assert_eq!(frame.rgb(0, 0), [0, 40, 200]);
/// # Ok::<(), plate_pipeline::FrameError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    width: usize,
    height: usize,
    pixels: Pixels<'a>,
}

#[derive(Clone, Copy)]
enum Pixels<'a> {
    Grey(Plane<'a>),
    Rgb(Plane<'a>),
    Bgr(Plane<'a>),
    /// Each U and V sample covers a block of pixels.
    Yuv {
        y: Plane<'a>,
        u: Plane<'a>,
        v: Plane<'a>,
        block: (usize, usize),
    },
}

/// Samples that lie `step` bytes apart in a row.
#[derive(Clone, Copy)]
struct Plane<'a> {
    bytes: &'a [u8],
    stride: usize,
    step: usize,
}

impl<'a> Plane<'a> {
    /// Checks that `bytes` holds a plane from `start` on.
    fn new(
        (bytes, stride): (&'a [u8], usize),
        start: usize,
        step: usize,
        (width, height): (usize, usize),
    ) -> Result<Self, FrameError> {
        let row = width * step;
        if stride < row {
            return Err(FrameError::Stride { stride, row });
        }
        let needed = stride.saturating_mul(height - 1).saturating_add(row).saturating_add(start);
        if bytes.len() < needed {
            return Err(FrameError::TooShort { length: bytes.len(), needed });
        }
        Ok(Self { bytes: &bytes[start..], stride, step })
    }

    /// The plane of the samples that follow ours by `offset` bytes.
    fn beside(self, offset: usize) -> Self {
        Self { bytes: &self.bytes[offset..], ..self }
    }

    #[inline]
    fn at(self, x: usize, y: usize) -> &'a [u8] {
        &self.bytes[y * self.stride + x * self.step..]
    }
}

impl<'a> Frame<'a> {
    /// The most pixels that a frame may have.
    pub const MAX_PIXELS: usize = 120_000_000;

    /// A frame whose rows have no padding.
    pub fn new(
        format: PixelFormat,
        width: usize,
        height: usize,
        bytes: &'a [u8],
    ) -> Result<Self, FrameError> {
        let stride = format.row_bytes(width);
        if let PixelFormat::Nv12 | PixelFormat::Nv21 = format {
            // At an odd width, a row of chroma pairs is one byte longer than a row of luma.
            check_size((width, height))?;
            let (y, pairs) = bytes.split_at(bytes.len().min(width * height));
            let planes = [(y, stride), (pairs, stride.next_multiple_of(2))];
            return Self::semi_planar(format == PixelFormat::Nv21, (width, height), planes, 0);
        }
        Self::with_stride(format, width, height, stride, bytes)
    }

    /// A frame whose rows start `stride` bytes apart.
    pub fn with_stride(
        format: PixelFormat,
        width: usize,
        height: usize,
        stride: usize,
        bytes: &'a [u8],
    ) -> Result<Self, FrameError> {
        let size = check_size((width, height))?;
        let half = (width.div_ceil(2), height.div_ceil(2));
        let packed = |step| Plane::new((bytes, stride), 0, step, size);
        let luma_end = stride.saturating_mul(height);
        let pixels = match format {
            PixelFormat::Grey => Pixels::Grey(packed(1)?),
            PixelFormat::Rgb => Pixels::Rgb(packed(3)?),
            PixelFormat::Bgr => Pixels::Bgr(packed(3)?),
            PixelFormat::Rgba => Pixels::Rgb(packed(4)?),
            PixelFormat::Bgra => Pixels::Bgr(packed(4)?),
            PixelFormat::Yuyv => {
                let pairs = Plane::new((bytes, stride), 0, 4, (half.0, height))?;
                Pixels::Yuv { y: packed(2)?, u: pairs.beside(1), v: pairs.beside(3), block: (2, 1) }
            }
            PixelFormat::Nv12 | PixelFormat::Nv21 => {
                let v_first = format == PixelFormat::Nv21;
                return Self::semi_planar(v_first, size, [(bytes, stride); 2], luma_end);
            }
            PixelFormat::I420 => {
                let y = packed(1)?;
                let stride = stride.div_ceil(2);
                let u_end = luma_end.saturating_add(stride.saturating_mul(half.1));
                let chroma = |start| Plane::new((bytes, stride), start, 1, half);
                Pixels::Yuv { y, v: chroma(u_end)?, u: chroma(luma_end)?, block: (2, 2) }
            }
        };
        Ok(Self { width, height, pixels })
    }

    /// A frame of separate Y, U and V planes, each given as its bytes and its stride.
    /// U and V have the width and height in `chroma`, as in 4:2:0, 4:2:2 or 4:4:4.
    pub fn planar(
        size: (usize, usize),
        chroma: (usize, usize),
        [y, u, v]: [(&'a [u8], usize); 3],
    ) -> Result<Self, FrameError> {
        let (width, height) = check_size(size)?;
        let block = (width.div_ceil(chroma.0.max(1)), height.div_ceil(chroma.1.max(1)));
        if (width.div_ceil(block.0), height.div_ceil(block.1)) != chroma {
            return Err(FrameError::Chroma(chroma.0, chroma.1));
        }
        let (u, v) = (Plane::new(u, 0, 1, chroma)?, Plane::new(v, 0, 1, chroma)?);
        Ok(Self {
            width,
            height,
            pixels: Pixels::Yuv { y: Plane::new(y, 0, 1, size)?, u, v, block },
        })
    }

    /// An NV12 frame whose Y plane and UV plane lie apart, each given as its bytes and its stride.
    pub fn nv12(size: (usize, usize), planes: [(&'a [u8], usize); 2]) -> Result<Self, FrameError> {
        Self::semi_planar(false, check_size(size)?, planes, 0)
    }

    /// As [`Self::nv12`], with V before U.
    pub fn nv21(size: (usize, usize), planes: [(&'a [u8], usize); 2]) -> Result<Self, FrameError> {
        Self::semi_planar(true, check_size(size)?, planes, 0)
    }

    fn semi_planar(
        v_first: bool,
        (width, height): (usize, usize),
        [y, pairs]: [(&'a [u8], usize); 2],
        pairs_start: usize,
    ) -> Result<Self, FrameError> {
        let y = Plane::new(y, 0, 1, (width, height))?;
        let pairs = Plane::new(pairs, pairs_start, 2, (width.div_ceil(2), height.div_ceil(2)))?;
        let (u, v) = (pairs.beside(v_first.into()), pairs.beside((!v_first).into()));
        Ok(Self { width, height, pixels: Pixels::Yuv { y, u, v, block: (2, 2) } })
    }

    /// The width in pixels.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> usize {
        self.height
    }

    /// Whether the format has no colour. A frame in another format may still show none.
    pub fn is_grey(&self) -> bool {
        matches!(self.pixels, Pixels::Grey(_))
    }

    /// The brightness of every pixel: the frame's own plane if it has one, or else made in `scratch`.
    pub fn luma<'b>(&self, scratch: &'b mut Vec<u8>) -> Grey<'b>
    where
        'a: 'b,
    {
        let (width, height) = (self.width, self.height);
        let (bytes, stride) = match self.pixels {
            Pixels::Grey(y) | Pixels::Yuv { y: y @ Plane { step: 1, .. }, .. } => {
                (y.bytes, y.stride)
            }
            packed => {
                scratch.resize(scratch.len().max(width * height), 0);
                luma::convert(packed, width, &mut scratch[..width * height]);
                (&scratch[..], width)
            }
        };
        Grey::new(bytes, width, height, stride).expect("the frame was checked")
    }

    /// The colour of a pixel, or of the nearest one if that is outside the frame.
    #[inline]
    pub fn rgb(&self, x: usize, y: usize) -> [u8; 3] {
        let (x, y) = (x.min(self.width - 1), y.min(self.height - 1));
        match self.pixels {
            Pixels::Grey(plane) => [plane.at(x, y)[0]; 3],
            Pixels::Rgb(plane) => [0, 1, 2].map(|channel| plane.at(x, y)[channel]),
            Pixels::Bgr(plane) => [2, 1, 0].map(|channel| plane.at(x, y)[channel]),
            Pixels::Yuv { y: luma, u, v, block } => {
                let (column, row) = (x / block.0, y / block.1);
                yuv_to_rgb(luma.at(x, y)[0], u.at(column, row)[0], v.at(column, row)[0])
            }
        }
    }

    /// A copy in RGB, to draw on or to save.
    pub fn to_rgb(&self) -> RgbImage {
        let (width, height) = (self.width as u32, self.height as u32);
        RgbImage::from_fn(width, height, |x, y| self.rgb(x as usize, y as usize).into())
    }

    /// A turned copy in RGB: the picture that a reader's `rotate` option gives corners in.
    pub fn to_turned_rgb(&self, rotation: Rotation) -> RgbImage {
        match rotation {
            Rotation::QUARTER => imageops::rotate90(&self.to_rgb()),
            Rotation::HALF => imageops::rotate180(&self.to_rgb()),
            Rotation::THREE_QUARTERS => imageops::rotate270(&self.to_rgb()),
            _ => self.to_rgb(),
        }
    }
}

impl std::fmt::Debug for Frame<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Frame({}x{})", self.width, self.height)
    }
}

impl<'a> From<Grey<'a>> for Frame<'a> {
    fn from(grey: Grey<'a>) -> Self {
        let plane = Plane { bytes: grey.bytes(), stride: grey.stride(), step: 1 };
        Self { width: grey.width(), height: grey.height(), pixels: Pixels::Grey(plane) }
    }
}

impl<'a> TryFrom<&'a RgbImage> for Frame<'a> {
    type Error = FrameError;

    fn try_from(image: &'a RgbImage) -> Result<Self, FrameError> {
        Self::new(PixelFormat::Rgb, image.width() as usize, image.height() as usize, image)
    }
}

impl<'a> TryFrom<&'a image::GrayImage> for Frame<'a> {
    type Error = FrameError;

    fn try_from(image: &'a image::GrayImage) -> Result<Self, FrameError> {
        Self::new(PixelFormat::Grey, image.width() as usize, image.height() as usize, image)
    }
}

pub(crate) fn check_size((width, height): (usize, usize)) -> Result<(usize, usize), FrameError> {
    match width.saturating_mul(height) {
        0 => Err(FrameError::Empty),
        1..=Frame::MAX_PIXELS => Ok((width, height)),
        _ => Err(FrameError::TooManyPixels(width, height)),
    }
}

/// Full-range BT.601, as in JPEG, in 16-bit fixed point.
#[inline]
pub(crate) fn yuv_to_rgb(y: u8, u: u8, v: u8) -> [u8; 3] {
    let (y, u, v) = ((i32::from(y) << 16) + (1 << 15), i32::from(u) - 128, i32::from(v) - 128);
    [y + 91_881 * v, y - 22_554 * u - 46_802 * v, y + 116_130 * u]
        .map(|channel| (channel >> 16).clamp(0, 255) as u8)
}
