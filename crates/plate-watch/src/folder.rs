//! The data folder, which one gate at a time may use.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{self, Path, PathBuf};

use crate::error::Error;
use crate::store::Store;

/// SQLite needs a little space even to open a database. The lock file holds this much, and gives it
/// up for that moment, so that a gate can restart on a full disk.
const RESERVE: usize = 256 << 10;

pub struct Folder {
    pub path: PathBuf,
    /// The system unlocks it however the process ends.
    _lock: File,
}

impl Folder {
    pub fn open(path: &Path) -> Result<(Self, Store), Error> {
        let error = |cause| Error::Folder(path.into(), cause);
        let absolute = path::absolute(path).map_err(error)?;
        if absolute.to_str().is_none() {
            return Err(Error::Setting(
                "data",
                "the path goes into events, so it must be UTF-8".into(),
            ));
        }
        fs::create_dir_all(path).map_err(error)?;
        let mut options = File::options();
        let mut lock =
            options.write(true).create(true).open(path.join("events.lock")).map_err(error)?;
        lock.try_lock().map_err(|failure| match failure {
            TryLockError::WouldBlock => Error::InUse(path.into()),
            TryLockError::Error(cause) => error(cause),
        })?;
        lock.set_len(0).map_err(error)?;
        let store = Store::open(path)?;
        let _ = lock.write_all(&vec![b' '; RESERVE]);
        Ok((Self { path: absolute, _lock: lock }, store))
    }
}
