//! The C library. `include/plate.h` is made from this crate, and opens with the rules on errors,
//! memory, threads and pointers that every function here relies on.

#![expect(unsafe_code, reason = "this is the boundary with C")]
#![expect(clippy::missing_safety_doc, reason = "the header states one contract for all functions")]

mod arguments;
mod error;
mod frame;
mod reader;
mod result;
mod tracker;

use std::ffi::c_char;

pub use self::error::*;
pub use self::frame::*;
pub use self::reader::*;
pub use self::result::*;
pub use self::tracker::*;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn plate_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
