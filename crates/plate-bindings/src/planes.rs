//! Frames from planes that may lie in one buffer or apart.

use plate_pipeline::{Frame, PixelFormat};

use crate::Error;
use crate::options::invalid;

/// The bytes of one plane.
#[derive(Clone, Copy, Debug)]
pub struct Plane<'a> {
    /// From its first row on.
    pub bytes: &'a [u8],
    /// Bytes from the start of one row to the next, or 0 if rows have no padding.
    pub stride: usize,
}

impl<'a> Plane<'a> {
    /// Its bytes and its stride, given the bytes in a row.
    fn with_rows(self, row: usize) -> (&'a [u8], usize) {
        (self.bytes, if self.stride == 0 { row } else { self.stride })
    }
}

/// A frame from one buffer that holds all of it, or from each plane of a YUV format.
pub fn frame<'a>(
    format: PixelFormat,
    size @ (width, height): (usize, usize),
    planes: &[Plane<'a>],
) -> Result<Frame<'a>, Error> {
    let half = (width.div_ceil(2), height.div_ceil(2));
    let pairs_row = half.0.saturating_mul(2);
    let frame = match (format, planes) {
        (_, &[Plane { bytes, stride: 0 }]) => Frame::new(format, width, height, bytes),
        (_, &[Plane { bytes, stride }]) => Frame::with_stride(format, width, height, stride, bytes),
        (PixelFormat::Nv12, &[y, uv]) => {
            Frame::nv12(size, [y.with_rows(width), uv.with_rows(pairs_row)])
        }
        (PixelFormat::Nv21, &[y, vu]) => {
            Frame::nv21(size, [y.with_rows(width), vu.with_rows(pairs_row)])
        }
        (PixelFormat::I420, &[y, u, v]) => Frame::planar(
            size,
            half,
            [y.with_rows(width), u.with_rows(half.0), v.with_rows(half.0)],
        ),
        _ => {
            return Err(invalid(
                "a frame has one plane, or two in NV12 and NV21, or three in I420",
            ));
        }
    };
    Ok(frame?)
}
