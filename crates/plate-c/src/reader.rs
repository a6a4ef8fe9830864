//! Reading single pictures.

use std::ffi::c_char;

use plate_pipeline::{Reader, Report};

use crate::error::{deliver, free};
use crate::{PlateFrame, PlateResult, PlateStatus, arguments, frame};

/// Reads the plates in pictures.
pub struct PlateReader(pub(crate) Reader);

/// Makes a reader with a built-in model.
///
/// `options` is NULL, or text such as "home=川A; region=0,400,1920,680; threshold=0.9". The names and
/// values are those of `plate read`: model (default or classic), threshold, home (which may be
/// repeated), region, min-width and rotate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_reader_new(
    options: *const c_char,
    out: *mut *mut PlateReader,
) -> PlateStatus {
    // SAFETY: the header's rule on pointers.
    unsafe {
        deliver(out, || plate_bindings::reader(None, arguments::options(options)?).map(PlateReader))
    }
}

/// As plate_reader_new, with the bytes of a model file from `plate train`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_reader_from_model(
    model: *const u8,
    size: usize,
    options: *const c_char,
    out: *mut *mut PlateReader,
) -> PlateStatus {
    // SAFETY: the header's rule on pointers.
    unsafe {
        deliver(out, || {
            let model = arguments::bytes("model", model, size)?;
            plate_bindings::reader(Some(model), arguments::options(options)?).map(PlateReader)
        })
    }
}

/// Reads the bytes of a JPEG, PNG, WebP, BMP, TIFF or GIF file, the way up that a viewer shows it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_read_bytes(
    reader: *const PlateReader,
    bytes: *const u8,
    size: usize,
    out: *mut *mut PlateResult,
) -> PlateStatus {
    // SAFETY: the header's rule on pointers.
    unsafe {
        deliver(out, || {
            let PlateReader(reader) = arguments::object("reader", reader)?;
            let (report, _) = Report::of_bytes(reader, arguments::bytes("bytes", bytes, size)?)?;
            Ok(report.into())
        })
    }
}

/// Reads pixels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_read_frame(
    reader: *const PlateReader,
    frame: *const PlateFrame,
    out: *mut *mut PlateResult,
) -> PlateStatus {
    // SAFETY: the header's rule on pointers.
    unsafe {
        deliver(out, || {
            let PlateReader(reader) = arguments::object("reader", reader)?;
            let (frame, rotation) = frame::borrow(frame)?;
            Ok(plate_bindings::read_frame(reader, &frame, rotation).into())
        })
    }
}

/// Frees a reader. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_reader_free(reader: *mut PlateReader) {
    // SAFETY: the header's rule on memory.
    unsafe { free(reader) }
}
