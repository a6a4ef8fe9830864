//! From C's pointers to references. Each pointer must be NULL, or valid for as long as its result is used.

use std::ffi::{CStr, c_char};

use plate_bindings::Error;

pub unsafe fn object<'a, T>(name: &str, pointer: *const T) -> Result<&'a T, Error> {
    // SAFETY: see the module's comment.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

pub unsafe fn bytes<'a>(name: &str, data: *const u8, size: usize) -> Result<&'a [u8], Error> {
    match size {
        // Empty arrays have no address in many languages.
        0 => Ok(&[]),
        _ if data.is_null() => Err(null(name)),
        _ if isize::try_from(size).is_err() => {
            Err(Error::Argument(format!("the size of {name} is negative")))
        }
        // SAFETY: see the module's comment.
        _ => Ok(unsafe { std::slice::from_raw_parts(data, size) }),
    }
}

/// The names and values in text such as `home=川A; rotate=90`.
pub unsafe fn options<'a>(text: *const c_char) -> Result<Vec<(&'a str, &'a str)>, Error> {
    if text.is_null() {
        return Ok(Vec::new());
    }
    // SAFETY: see the module's comment.
    let text = unsafe { CStr::from_ptr(text) }.to_str();
    let text = text.map_err(|_| Error::Argument("the options are not in UTF-8".into()))?;
    let pair = |option: &'a str| match option.split_once('=') {
        Some((name, value)) => Ok((name.trim(), value.trim())),
        None => Err(Error::Argument(format!("the option {:?} is not NAME=VALUE", option.trim()))),
    };
    // A Chinese keyboard types the wide semicolon.
    text.split([';', '；']).filter(|option| !option.trim().is_empty()).map(pair).collect()
}

fn null(name: &str) -> Error {
    Error::Argument(format!("{name} is NULL"))
}
