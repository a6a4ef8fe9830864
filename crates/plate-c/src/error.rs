//! How results and failures cross to C.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use plate_bindings::Error;

/// How a call ended. A picture with no plate in it is no failure.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlateStatus {
    /// It succeeded.
    Ok = 0,
    /// A pointer is NULL, or an option or a number cannot be used.
    BadArgument = 1,
    /// The bytes or the frame are no picture, or are damaged or too large.
    BadPicture = 2,
    /// The bytes are no model of a reader.
    BadModel = 3,
    /// The library has a bug. Please report the message.
    Bug = 4,
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why this thread's latest failed call failed, or "" if none has. It lasts until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn plate_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs `make`, and hands what it made to the caller through `out`, which is NULL or writable.
pub(crate) unsafe fn deliver<T>(
    out: *mut *mut T,
    make: impl FnOnce() -> Result<T, Error>,
) -> PlateStatus {
    if out.is_null() {
        return fail(PlateStatus::BadArgument, "out is NULL");
    }
    let (made, status) = match panic::catch_unwind(AssertUnwindSafe(make)) {
        Ok(Ok(made)) => (Box::into_raw(Box::new(made)), PlateStatus::Ok),
        Ok(Err(error)) => (ptr::null_mut(), fail(status(&error), &error.to_string())),
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let cause = formatted.or(panic.downcast_ref().copied()).unwrap_or("a panic");
            (ptr::null_mut(), fail(PlateStatus::Bug, &format!("a bug in the library: {cause}")))
        }
    };
    // SAFETY: it is not NULL, so the caller vouches for it.
    unsafe { out.write(made) };
    status
}

/// Frees what [`deliver`] gave out, unless it is NULL. Nothing may use it afterwards.
pub(crate) unsafe fn free<T>(delivered: *mut T) {
    if !delivered.is_null() {
        // SAFETY: it came from `Box::into_raw`.
        drop(unsafe { Box::from_raw(delivered) });
    }
}

/// Text for C, in which a zero byte would end it early.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).expect("no zero byte is left")
}

fn status(error: &Error) -> PlateStatus {
    match error {
        Error::Argument(_) => PlateStatus::BadArgument,
        Error::Picture(_) => PlateStatus::BadPicture,
        Error::Model(_) => PlateStatus::BadModel,
    }
}

fn fail(status: PlateStatus, message: &str) -> PlateStatus {
    // A thread that is ending may have no place left for the message.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(message)));
    status
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        let mut out = ptr::dangling_mut::<u8>();
        let status = unsafe { deliver(&mut out, || panic!("index {} is out of range", [7].len())) };
        assert_eq!((status, out), (PlateStatus::Bug, ptr::null_mut()));
        let message = unsafe { CStr::from_ptr(plate_last_error()) };
        assert_eq!(message, c"a bug in the library: index 1 is out of range");
    }
}
