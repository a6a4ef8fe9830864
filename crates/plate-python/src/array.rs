//! Python's buffers as frames or as the bytes of files.

use std::borrow::Cow;

use plate_pipeline::{Frame, FrameError, Picture, PictureError, PixelFormat};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

/// The order of a colour array's channels, which the array itself does not tell.
#[derive(Clone, Copy)]
pub enum Order {
    Rgb,
    Bgr,
}

impl Order {
    pub fn named(name: &str) -> PyResult<Self> {
        match &*name.to_ascii_lowercase() {
            "rgb" => Ok(Self::Rgb),
            "bgr" => Ok(Self::Bgr),
            _ => Err(PyValueError::new_err(format!("order must be 'rgb' or 'bgr', not '{name}'"))),
        }
    }
}

pub struct Array<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// The format, width, height and stride. An array of one dimension has none, and holds a file.
    pixels: Option<(PixelFormat, usize, usize, usize)>,
}

impl<'a> Array<'a> {
    /// Borrows an array whose rows are each in one piece, as they are in a crop too. Copies any other.
    pub fn new(py: Python, buffer: &'a PyUntypedBuffer, order: Option<Order>) -> PyResult<Self> {
        let not_bytes = |_| PyTypeError::new_err("the array must hold uint8, from 0 to 255");
        let typed = buffer.as_typed::<u8>().map_err(not_bytes)?;
        let (height, width, channels) = match *buffer.shape() {
            [length] => (1, length, 1),
            [height, width] => (height, width, 1),
            [height, width, channels @ (1 | 3 | 4)] => (height, width, channels),
            ref shape => {
                return Err(PyValueError::new_err(format!(
                    "the shape must be [height, width] or [height, width, 1, 3 or 4], not {shape:?}"
                )));
            }
        };
        // A NumPy view can claim a vast shape while it takes no memory, so check before copying it.
        let is_file = buffer.dimensions() == 1;
        if is_file && width as u64 > Picture::MAX_FILE_BYTES {
            return Err(too_large(PictureError::FileTooLarge));
        } else if !is_file && width.saturating_mul(height) > Frame::MAX_PIXELS {
            return Err(too_large(FrameError::TooManyPixels(width, height).into()));
        }
        let row = width * channels;
        let (stride, steps) = match *buffer.strides() {
            [step] => (row as isize, [step, 1]),
            [stride, step] => (stride, [step, 1]),
            [stride, step, channel_step, ..] => (stride, [step, channel_step]),
            [] => unreachable!("the shape has dimensions"),
        };
        let in_place = row * height > 0 && stride >= row as isize && buffer.suboffsets().is_none();
        // `pixels[..., ::-1]` is the usual way from BGR to RGB, and leaves the bytes where they were.
        let reversed = in_place && channels == 3 && steps == [3, -1];
        let format = match (channels, order, reversed) {
            (1, ..) => PixelFormat::Grey,
            (_, None, _) => {
                return Err(PyValueError::new_err(
                    "a colour array needs order='bgr' (from OpenCV) or order='rgb' (from Pillow \
                     and most others), or its plates' colours would be wrong",
                ));
            }
            (4, Some(Order::Rgb), _) => PixelFormat::Rgba,
            (4, Some(Order::Bgr), _) => PixelFormat::Bgra,
            (_, Some(Order::Rgb), false) | (_, Some(Order::Bgr), true) => PixelFormat::Rgb,
            _ => PixelFormat::Bgr,
        };
        let (bytes, stride) = if reversed || in_place && steps == [channels as isize, 1] {
            let start = buffer.buf_ptr().cast::<u8>().wrapping_sub(if reversed { 2 } else { 0 });
            let length = stride as usize * (height - 1) + row;
            // SAFETY: the span runs from the array's lowest byte to its highest, in one allocation,
            // which its owner may neither free nor move while `buffer` lives. As in NumPy's own
            // functions, callers must not write to it meanwhile. Python's buffers have no safe
            // view. A copy makes a read 10% slower at 1 megapixel and 25% at 8, and holds the GIL.
            #[allow(unsafe_code)]
            (Cow::Borrowed(unsafe { std::slice::from_raw_parts(start, length) }), stride as usize)
        } else {
            (Cow::Owned(typed.to_vec(py)?), row)
        };
        Ok(Self { bytes, pixels: (!is_file).then_some((format, width, height, stride)) })
    }

    pub fn frame(&self) -> Option<Result<Frame<'_>, FrameError>> {
        let (format, width, height, stride) = self.pixels?;
        Some(Frame::with_stride(format, width, height, stride, &self.bytes))
    }
}

fn too_large(error: PictureError) -> PyErr {
    crate::PictureError::new_err(error.to_string())
}
