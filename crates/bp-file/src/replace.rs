//! Atomic replacement of a file.

use std::fs::File;
use std::io;
use std::path::Path;

/// Writes a file atomically: `write` fills a temporary file beside `path`, which is then renamed to `path`.
pub fn replace<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // `File::create_new` gives the usual permissions, where tempfile's own are private.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    write(draft.as_file_mut())?;
    sync(draft.as_file())?;
    // Unlike tempfile's `persist`, this replaces a file on Windows while others are reading it.
    if let Err(error) = std::fs::rename(&draft, path) {
        check_unlocked(path)?;
        return Err(error.into());
    }
    draft.disable_cleanup(true);
    Ok(())
}

/// Fails if another program holds `path` so that it cannot be replaced, as Excel does on Windows.
pub fn check_unlocked(path: &Path) -> io::Result<()> {
    if is_locked(path) {
        let message = "another program has this file open; close it there, or choose another name";
        return Err(io::Error::new(io::ErrorKind::ResourceBusy, message));
    }
    Ok(())
}

#[cfg(windows)]
fn is_locked(path: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;

    /// The right that replacing a file needs.
    const DELETE: u32 = 0x1_0000;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    let opened = File::options().access_mode(DELETE).open(path);
    opened.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
}

#[cfg(not(windows))]
fn is_locked(_: &Path) -> bool {
    false
}

/// Flushes a file to disk, as far as its file system can.
///
/// On macOS `sync_all` is `F_FULLFSYNC`, which network shares refuse although they support `fsync`.
/// A file system that supports neither is no reason to lose the file.
#[cfg(unix)]
fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        Err(error) if is_unsupported(&error) => {}
        outcome => return outcome,
    }
    match rustix::fs::fsync(file).map_err(io::Error::from) {
        Err(error) if is_unsupported(&error) => Ok(()),
        outcome => outcome,
    }
}

#[cfg(not(unix))]
fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

#[cfg(unix)]
fn is_unsupported(error: &io::Error) -> bool {
    use rustix::io::Errno;

    let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL];
    Errno::from_io_error(error).is_some_and(|code| refusals.contains(&code))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::fd::OwnedFd;

    use rustix::io::Errno;

    use super::*;

    #[test]
    fn a_file_that_cannot_be_synced_is_no_error_but_a_failing_disk_is() {
        let pipe = File::from(OwnedFd::from(io::pipe().unwrap().1));
        assert!(pipe.sync_all().is_err());
        assert!(sync(&pipe).is_ok());
        assert!(is_unsupported(&Errno::NOTSUP.into()));
        assert!(!is_unsupported(&Errno::IO.into()) && !is_unsupported(&Errno::NOSPC.into()));
    }
}
