use std::io;
use std::path::PathBuf;

use plate_pipeline::Frame;

/// What went wrong, and with which source. No message holds a password.
#[derive(Debug, thiserror::Error)]
#[error("{name}: {fault}")]
pub struct Error {
    /// The source's name, on one line.
    pub name: String,
    /// The cause.
    pub fault: Fault,
}

/// Why a source gives no video, or not all of it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The file is missing or closed to us.
    #[error("cannot read the file: {0}")]
    File(io::Error),
    /// The path is that of a folder.
    #[error("a folder is not a video; `plate read` takes folders")]
    Folder,
    /// The URL's scheme is none of those listed.
    #[error("cannot open such a URL; the schemes are {0}")]
    Scheme(String),
    /// It is unclear where the URL's password ends.
    #[error(
        "the URL is ambiguous: in a password, write / as %2F, ? as %3F and # as %23; \
         after the host, write @ as %40"
    )]
    AmbiguousUrl,
    /// ffmpeg is missing.
    #[error(
        "cannot start ffmpeg, which decodes video; install version 4.4 or later \
         (apt install ffmpeg, brew install ffmpeg) and put it on the PATH: {0}"
    )]
    NoFfmpeg(io::Error),
    /// ffmpeg is too old. This is the first line of its `-version`.
    #[error("ffmpeg is too old; install version 4.4 or later in place of {0:?}")]
    OldFfmpeg(String),
    /// ffmpeg would accept any certificate from an `rtsps` server.
    #[error(
        "this ffmpeg cannot check the certificate of an rtsps server; install a newer one, \
         such as version 9, or pass --insecure to go without the check"
    )]
    UncheckedCertificate,
    /// The file of certificate authorities cannot be read.
    #[error("cannot read the certificates in {0:?}: {1}")]
    Authorities(PathBuf, io::Error),
    /// No frame came, for this reason.
    #[error("gave no video; {0}")]
    NoVideo(String),
    /// Frames came, but some are missing or spoilt, for this reason.
    #[error("damaged or broken off; {0}")]
    Damaged(String),
    /// A frame has this width and height.
    #[error("a frame of {0}x{1} is empty or over the limit of {limit} megapixels", limit = Frame::MAX_PIXELS / 1_000_000)]
    FrameSize(usize, usize),
    /// A camera closed its stream.
    #[error("ended")]
    Ended,
    /// A recording was stopped.
    #[error("interrupted before the end")]
    Interrupted,
    /// The redacted copy cannot be written, for this reason.
    #[error("cannot write the copy: {0}")]
    Copy(String),
    /// The system refused a thread or a pipe.
    #[error("{0}")]
    System(io::Error),
}
