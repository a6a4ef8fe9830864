//! Borrowed pixels, as C describes them.

use plate_bindings::{Error, Plane};
use plate_pipeline::{Frame, PixelFormat, Rotation};

use crate::arguments;

/// How a frame's pixels lie in memory, at 8 bits a sample.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum PlateFormat {
    /// One byte a pixel.
    Grey = 1,
    /// Red, green, blue.
    Rgb = 2,
    /// Blue, green, red, as in OpenCV.
    Bgr = 3,
    /// Red, green, blue, and a byte that is ignored.
    Rgba = 4,
    /// Blue, green, red, and a byte that is ignored.
    Bgra = 5,
    /// Y, U, Y, V for each pair of pixels.
    Yuyv = 6,
    /// A plane of Y, and one of U and V in pairs at half the width and height.
    Nv12 = 7,
    /// As NV12, with V before U.
    Nv21 = 8,
    /// Planes of Y, U and V, the last two at half the width and height.
    I420 = 9,
}

const FORMATS: [(PlateFormat, PixelFormat); 9] = [
    (PlateFormat::Grey, PixelFormat::Grey),
    (PlateFormat::Rgb, PixelFormat::Rgb),
    (PlateFormat::Bgr, PixelFormat::Bgr),
    (PlateFormat::Rgba, PixelFormat::Rgba),
    (PlateFormat::Bgra, PixelFormat::Bgra),
    (PlateFormat::Yuyv, PixelFormat::Yuyv),
    (PlateFormat::Nv12, PixelFormat::Nv12),
    (PlateFormat::Nv21, PixelFormat::Nv21),
    (PlateFormat::I420, PixelFormat::I420),
];

/// One buffer of a frame.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PlatePlane {
    /// Its top row.
    pub data: *const u8,
    /// Its bytes. A frame that needs more is refused.
    pub size: usize,
    /// Bytes from the start of one row to the next, or 0 if rows have no padding.
    pub stride: usize,
}

/// Pixels in your memory, which are read in place. Set the fields that you do not use to zero.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PlateFrame {
    /// A PlateFormat.
    pub format: i32,
    /// The width in pixels, before any turn.
    pub width: i32,
    /// The height in pixels, before any turn.
    pub height: i32,
    /// 90, 180 or 270 to turn this frame clockwise by that, or 0 for the reader's own `rotate`.
    pub rotate: i32,
    /// The first alone, if one buffer holds the whole frame. Or else each plane of a YUV format.
    pub planes: [PlatePlane; 3],
}

/// The pixels that `frame` points at, and their own turn. See [`arguments`] for what must be valid.
pub(crate) unsafe fn borrow<'a>(
    frame: *const PlateFrame,
) -> Result<(Frame<'a>, Option<Rotation>), Error> {
    // SAFETY: the caller vouches for the frame.
    let frame = unsafe { arguments::object("frame", frame) }?;
    let Some(&(_, format)) = FORMATS.iter().find(|(known, _)| *known as i32 == frame.format) else {
        return Err(Error::Argument(format!("format {} is no PlateFormat", frame.format)));
    };
    let (Ok(width), Ok(height)) = (frame.width.try_into(), frame.height.try_into()) else {
        return Err(Error::Argument("the frame's width or height is negative".into()));
    };
    let count = frame.planes.iter().rposition(|plane| !plane.data.is_null()).unwrap_or(0) + 1;
    let mut planes = Vec::new();
    for plane in &frame.planes[..count] {
        // SAFETY: the caller vouches for its planes too.
        let bytes = unsafe { arguments::bytes("a plane's data", plane.data, plane.size) }?;
        planes.push(Plane { bytes, stride: plane.stride });
    }
    let rotation = plate_bindings::rotation(frame.rotate.into())?;
    let pixels = plate_bindings::frame(format, (width, height), &planes)?;
    Ok((pixels, Some(rotation).filter(|&rotation| rotation != Rotation::NONE)))
}
