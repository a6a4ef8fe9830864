//! The model file: magic bytes, a format version, a checksum, the kind of model, then the model.
//!
//! The model is encoded by bincode, which stores fields by position and not by name. Any change to
//! a stored type is therefore a new format. Each kind of model counts its own versions in
//! [`ModelFile::VERSION`], and reads its older ones in [`ModelFile::migrate`]. [`stored_as!`] keeps
//! the stored types apart from the types that the code works with.

mod replace;

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::replace::{check_unlocked, replace};

/// The first bytes of every model file.
pub const MAGIC: &[u8; 8] = b"BPMODEL\n";

/// The largest model file, in bytes.
pub const MAX_BYTES: usize = 256 << 20;

/// Where the header has the CRC-32 of all that follows it.
const CHECKSUM: Range<usize> = 12..16;

const ENCODING: bincode::config::Configuration<
    bincode::config::LittleEndian,
    bincode::config::Varint,
    bincode::config::Limit<MAX_BYTES>,
> = bincode::config::standard().with_limit();

/// Why bytes are not the model that was asked for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// The magic bytes are missing.
    #[error("not a model file")]
    NotAModel,
    /// The file is from a later release.
    #[error("the model has format version {found}, and this release reads up to {newest}")]
    Version {
        /// The version in the file.
        found: u32,
        /// The newest version of that kind that this release knows.
        newest: u32,
    },
    /// The file holds some other kind of model.
    #[error("the file holds a {found}, not a {expected}")]
    Kind {
        /// The kind asked for.
        expected: &'static str,
        /// The kind in the file.
        found: String,
    },
    /// The model is over [`MAX_BYTES`].
    #[error("the model is over the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    /// The file was cut short or altered, or its contents make no model.
    #[error("the model is damaged: {0}")]
    Damaged(String),
    /// The file could not be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A model file that could not be loaded or saved.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: FormatError,
}

/// The encoded model in a file whose checksum and kind are right.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    /// The format version in the file's header.
    pub version: u32,
    bytes: &'a [u8],
}

impl Body<'_> {
    /// Decodes the whole body as the type that was stored in its version.
    pub fn decode<T: DeserializeOwned>(self) -> Result<T, FormatError> {
        let (stored, used) =
            bincode::serde::decode_from_slice(self.bytes, ENCODING).map_err(damaged)?;
        if used != self.bytes.len() {
            return Err(damaged("there are bytes after its end"));
        }
        Ok(stored)
    }
}

/// A model that can be stored. Its `Deserialize`, or else [`Self::validate`], must refuse values that make no model.
pub trait ModelFile: Serialize + DeserializeOwned {
    /// The name of this kind of model, as stored in the file and shown in errors.
    const KIND: &'static str;

    /// The format version that this kind is saved in. Raise it with any change to what is stored.
    const VERSION: u32 = 1;

    /// Reads a file whose version is below [`Self::VERSION`].
    fn migrate(old: Body) -> Result<Self, FormatError> {
        Err(damaged(format!("there is no way to read its format version {}", old.version)))
    }

    /// Checks a model that was just decoded, and says what is wrong with it.
    fn validate(&self) -> Result<(), String> {
        Ok(())
    }

    /// The bytes of the model's file.
    fn to_bytes(&self) -> Result<Vec<u8>, FormatError> {
        // The checksum is filled in afterwards, so that a large body is not copied.
        let mut bytes = [MAGIC, &Self::VERSION.to_le_bytes()[..], &[0; 4]].concat();
        bincode::serde::encode_into_std_write((Self::KIND, self), &mut bytes, ENCODING)
            .map_err(damaged)?;
        let checksum = crc32fast::hash(&bytes[CHECKSUM.end..]);
        bytes[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
        if bytes.len() > MAX_BYTES { Err(FormatError::TooLarge) } else { Ok(bytes) }
    }

    /// The model in the bytes of a file.
    fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        let (kind, body) = open(bytes)?;
        if kind != Self::KIND {
            return Err(FormatError::Kind { expected: Self::KIND, found: kind.into() });
        }
        let model = match body.version {
            0 => return Err(damaged("it has no format version")),
            found if found < Self::VERSION => Self::migrate(body)?,
            found if found == Self::VERSION => body.decode()?,
            found => return Err(FormatError::Version { found, newest: Self::VERSION }),
        };
        model.validate().map_err(damaged)?;
        Ok(model)
    }

    /// Writes the model. A crash or a full disk leaves any old file whole.
    fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let path = path.as_ref();
        let save = || {
            let bytes = self.to_bytes()?;
            Ok(replace(path, |file| file.write_all(&bytes))?)
        };
        save().map_err(|cause| FileError { path: path.into(), cause })
    }

    /// Reads and checks a model.
    fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        load_with(path.as_ref(), Self::from_bytes)
    }
}

/// The kind of model in the bytes of a file.
pub fn kind(bytes: &[u8]) -> Result<&str, FormatError> {
    open(bytes).map(|(kind, _)| kind)
}

/// Reads a model file and hands its bytes to `decode`, for callers that take several kinds.
pub fn load_with<T>(
    path: &Path,
    decode: impl FnOnce(&[u8]) -> Result<T, FormatError>,
) -> Result<T, FileError> {
    let load = || {
        let mut file = File::open(path)?;
        let mut bytes = Vec::new();
        (&mut file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
        if bytes != MAGIC {
            return Err(FormatError::NotAModel);
        }
        if file.metadata()?.len() > MAX_BYTES as u64 {
            return Err(FormatError::TooLarge);
        }
        file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        decode(&bytes)
    };
    load().map_err(|cause| FileError { path: path.into(), cause })
}

/// Checks the header, and returns the kind and the encoded model.
fn open(bytes: &[u8]) -> Result<(&str, Body<'_>), FormatError> {
    if bytes.len() > MAX_BYTES {
        return Err(FormatError::TooLarge);
    }
    let rest = bytes.strip_prefix(MAGIC).ok_or(FormatError::NotAModel)?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
    let (checksum, body) = rest.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
    if u32::from_le_bytes(*checksum) != crc32fast::hash(body) {
        return Err(damaged("it is cut short or altered (wrong checksum)"));
    }
    let (kind, used) = bincode::borrow_decode_from_slice(body, ENCODING).map_err(damaged)?;
    Ok((kind, Body { version: u32::from_le_bytes(*version), bytes: &body[used..] }))
}

fn damaged(cause: impl ToString) -> FormatError {
    FormatError::Damaged(cause.to_string())
}

/// Implements `Serialize` and `Deserialize` for working types through their stored types.
///
/// A stored type is a frozen copy of the fields, declared with serde's `remote` attribute. Its own
/// order decides the encoding, so reordering the working type changes no file. A new working field
/// does not compile until the stored type either skips it, as here, or gets a new version.
///
/// ```
/// use bp_file::{ModelFile, stored_as};
/// use serde::{Deserialize, Serialize};
///
/// struct Dial {
///     turns: u32,
///     gain: f32,
/// }
///
/// #[derive(Serialize, Deserialize)]
/// #[serde(remote = "Dial")]
/// struct DialV1 {
///     gain: f32,
///     #[serde(skip)]
///     turns: u32,
/// }
///
/// stored_as! { Dial => DialV1 }
///
/// impl ModelFile for Dial {
///     const KIND: &'static str = "dial";
/// }
///
/// let dial = Dial::from_bytes(&Dial { turns: 3, gain: 0.5 }.to_bytes()?)?;
/// assert_eq!((dial.turns, dial.gain), (0, 0.5));
/// # Ok::<(), bp_file::FormatError>(())
/// ```
#[macro_export]
macro_rules! stored_as {
    ($($working:ty => $stored:ty),+ $(,)?) => {$(
        impl ::serde::Serialize for $working {
            fn serialize<S: ::serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                <$stored>::serialize(self, out)
            }
        }

        impl<'de> ::serde::Deserialize<'de> for $working {
            fn deserialize<D: ::serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                <$stored>::deserialize(input)
            }
        }
    )+};
}
