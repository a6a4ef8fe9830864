//! What the user typed, as an input that ffmpeg can take for nothing else.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use plate_pipeline::{Picture, path_text};

use crate::error::{Error, Fault};

/// How a source is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transport {
    File,
    /// A picture whose name has a `%`, which ffmpeg would take for a pattern of names.
    PatternLikeFile,
    Stdin,
    Rtsp,
    Rtmp,
    Http,
    Srt,
    Tcp,
    Udp,
}

/// Each scheme, its transport, and whether it runs over TLS.
const SCHEMES: [(&str, Transport, bool); 9] = [
    ("rtsp", Transport::Rtsp, false),
    ("rtsps", Transport::Rtsp, true),
    ("rtmp", Transport::Rtmp, false),
    ("rtmps", Transport::Rtmp, true),
    ("http", Transport::Http, false),
    ("https", Transport::Http, true),
    ("srt", Transport::Srt, false),
    ("tcp", Transport::Tcp, false),
    ("udp", Transport::Udp, false),
];

/// A video file, a URL, or standard input.
#[derive(Clone)]
pub struct Source {
    name: PathBuf,
    /// What ffmpeg is to open. It may hold a password.
    pub(crate) input: OsString,
    pub(crate) transport: Transport,
    pub(crate) uses_tls: bool,
}

impl Source {
    /// Takes a path, a URL, or `-` for standard input. A file that exists is never taken for a URL.
    pub fn new(typed: impl AsRef<OsStr>) -> Result<Self, Error> {
        let typed = typed.as_ref();
        let local =
            |input, transport| Self { name: typed.into(), input, transport, uses_tls: false };
        if typed == "-" {
            return Ok(local("pipe:0".into(), Transport::Stdin));
        }
        let found = fs::metadata(typed);
        let text = typed.to_string_lossy();
        if let (Err(_), Some((scheme, rest))) = (&found, text.split_once("://")) {
            return Self::url(&scheme.to_ascii_lowercase(), rest);
        }
        let error = |fault| Error { name: one_line(&path_text(typed.as_ref())), fault };
        let found = found.map_err(|cause| error(Fault::File(cause)))?;
        if found.is_dir() {
            return Err(error(Fault::Folder));
        }
        let is_pattern = text.contains('%') && found.is_file() && Picture::is_at(typed);
        let transport = if is_pattern { Transport::PatternLikeFile } else { Transport::File };
        Ok(local(["file:".as_ref(), typed].join("".as_ref()), transport))
    }

    fn url(scheme: &str, rest: &str) -> Result<Self, Error> {
        // Until the URL is understood, any part after the scheme may be a password.
        let error = |fault| Error { name: one_line(&format!("{scheme}://…")), fault };
        let Some(&(_, transport, uses_tls)) = SCHEMES.iter().find(|row| row.0 == scheme) else {
            return Err(error(Fault::Scheme(SCHEMES.map(|row| row.0).join(", "))));
        };
        // ffmpeg would take part of such a password for the host.
        if rest.split_once(['/', '?', '#']).is_some_and(|(_, path)| path.contains('@')) {
            return Err(error(Fault::AmbiguousUrl));
        }
        let url = format!("{scheme}://{rest}");
        Ok(Self { name: without_secrets(&url).into(), input: url.into(), transport, uses_tls })
    }

    /// What records and messages call it. A URL is without its login and its query.
    pub fn name(&self) -> &Path {
        &self.name
    }

    pub(crate) fn is_file(&self) -> bool {
        matches!(self.transport, Transport::File | Transport::PatternLikeFile)
    }

    /// Whether it can be read twice, as a named pipe cannot.
    pub(crate) fn is_regular_file(&self) -> bool {
        self.is_file() && self.name.is_file()
    }

    /// Whether it is neither a file nor standard input.
    pub fn is_url(&self) -> bool {
        !self.is_file() && self.transport != Transport::Stdin
    }

    /// Whether the scheme is one for cameras. `http` and `tcp` carry recordings as often.
    pub(crate) fn has_camera_scheme(&self) -> bool {
        self.is_url() && !matches!(self.transport, Transport::Http | Transport::Tcp)
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        Error { name: self.to_string(), fault }
    }

    /// One of ffmpeg's messages, fit to follow our name for the source in a log.
    pub(crate) fn censor(&self, message: &str) -> String {
        let input = self.input.to_string_lossy();
        let message = message.replace(&format!("{input}: "), "");
        let message = message.replace(&*input, &self.name.to_string_lossy());
        // A playlist or a redirection brings URLs of its own.
        let words: Vec<_> = message.split(' ').map(without_secrets).collect();
        one_line(&words.join(" "))
    }
}

/// The name, on one line.
impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&one_line(&path_text(&self.name)))
    }
}

/// It is written out so that no password reaches a log by way of `{:?}`.
impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Source({self})")
    }
}

/// Spells out tabs, line ends and terminal codes.
fn one_line(text: &str) -> String {
    let spell =
        |c: char| if c.is_control() { c.escape_default().collect() } else { String::from(c) };
    text.chars().map(spell).collect()
}

/// A URL without its login, and cut where its settings start. Cameras take `/user=admin&password=…` too.
fn without_secrets(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.into() };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let mut parts = rest.split('/');
    let host = parts.next().and_then(|first| first.rsplit('@').next());
    let parts: Vec<_> =
        host.into_iter().chain(parts.take_while(|part| !part.contains('='))).collect();
    format!("{scheme}://{}", parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_keep_their_secrets() {
        let name = "rtsp://camera.invalid:554/main";
        for url in [
            "rtsp://admin:p@s= s@camera.invalid:554/main?token=a/b",
            "rtsp://camera.invalid:554/main/user=admin_password=abc_channel=1.sdp",
        ] {
            let source = Source::new(url.replace("rtsp", "RTSP")).unwrap();
            assert!(source.has_camera_scheme() && source.name().to_str() == Some(name));
            assert_eq!(format!("{source:?}"), format!("Source({name})"));
            assert_eq!(source.input, url);
            assert_eq!(source.censor(&format!("{url}: refused")), "refused");
            assert_eq!(source.censor(&format!("at '{url}'")), format!("at '{name}'"));
            let other = source.censor("no http://me:abc@cdn.invalid/1.ts?key=abc here");
            assert_eq!(other, "no http://cdn.invalid/1.ts here");
        }
        for url in ["rtsp://me:12/abc@camera.invalid", "http://cdn.invalid?me=a@b&key=abc"] {
            let complaint = Source::new(url).unwrap_err().to_string();
            assert!(complaint.contains("ambiguous") && !complaint.contains("abc"));
        }
    }

    #[test]
    fn no_other_protocol_reaches_ffmpeg() {
        for typed in ["concat:a.ts|b.ts", "pipe:1", "ftp://camera.invalid/a", "cache:http://a/b"] {
            assert!(Source::new(typed).is_err(), "{typed}");
        }
    }
}
