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
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(())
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
