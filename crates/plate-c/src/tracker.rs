//! Following plates through a video.

use std::ffi::c_char;
use std::sync::{Mutex, MutexGuard};

use plate_bindings::{Error, Tracker, TrackerOptions};

use crate::error::{deliver, free};
use crate::{PlateFrame, PlateReader, PlateResult, PlateStatus, arguments, frame};

/// Follows the plates in the frames of one video, and gives one reading for each vehicle.
pub struct PlateTracker(Mutex<Tracker>);

unsafe fn lock<'a>(tracker: *const PlateTracker) -> Result<MutexGuard<'a, Tracker>, Error> {
    // SAFETY: the caller vouches for the tracker.
    let PlateTracker(tracker) = unsafe { arguments::object("tracker", tracker) }?;
    tracker.lock().map_err(|_| Error::Argument("the tracker met a bug; make a new one".into()))
}

/// Makes a tracker that reads frames as `reader` does. The reader may be freed afterwards.
///
/// `options` is NULL, or text such as "eager=true; patience=2". With eager, a vehicle is given as
/// soon as it is sure, and otherwise once it has been out of sight for patience seconds. With
/// refused=true, it is given even if its plate was not read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_tracker_new(
    reader: *const PlateReader,
    options: *const c_char,
    out: *mut *mut PlateTracker,
) -> PlateStatus {
    // SAFETY: the header's rule on pointers.
    unsafe {
        deliver(out, || {
            let PlateReader(reader) = arguments::object("reader", reader)?;
            let options = TrackerOptions::parse(arguments::options(options)?)?;
            Ok(PlateTracker(Tracker::new(reader, options)?.into()))
        })
    }
}

/// Reads the frame at `time` seconds, and gives the vehicles that are due, which is mostly none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_tracker_update(
    tracker: *mut PlateTracker,
    frame: *const PlateFrame,
    time: f64,
    out: *mut *mut PlateResult,
) -> PlateStatus {
    // SAFETY: the header's rule on pointers.
    unsafe {
        deliver(out, || {
            let (frame, rotation) = frame::borrow(frame)?;
            Ok(lock(tracker)?.update(time, &frame, rotation)?.into())
        })
    }
}

/// Says that it is `time` and no frame has come, and gives the vehicles that have become due.
/// One that is still there when frames come again is not given twice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_tracker_wait(
    tracker: *mut PlateTracker,
    time: f64,
    out: *mut *mut PlateResult,
) -> PlateStatus {
    // SAFETY: the header's rule on pointers.
    unsafe { deliver(out, || Ok(lock(tracker)?.wait(time)?.into())) }
}

/// Ends the video, and gives the vehicles still in view. Another video may follow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_tracker_finish(
    tracker: *mut PlateTracker,
    out: *mut *mut PlateResult,
) -> PlateStatus {
    // SAFETY: the header's rule on pointers.
    unsafe { deliver(out, || Ok(lock(tracker)?.finish().into())) }
}

/// Frees a tracker. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plate_tracker_free(tracker: *mut PlateTracker) {
    // SAFETY: the header's rule on memory.
    unsafe { free(tracker) }
}
