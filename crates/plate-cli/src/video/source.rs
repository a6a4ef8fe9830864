//! What the user typed, as an input that ffmpeg can take for nothing else.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use plate_pipeline::Picture;

use crate::read::format::one_line;

/// The microseconds of silence after which a stream has failed.
const SILENCE: &str = "10000000";
const RTSP: &[&str] = &["-rtsp_flags", "prefer_tcp", "-timeout", SILENCE];
const OTHER: &[&str] = &["-rw_timeout", SILENCE];

/// Schemes, the protocols that they may open, and their options. None may open a file, so a
/// playlist from the network cannot name one.
const SCHEMES: [(&[&str], &str, &[&str]); 6] = [
    (&["rtsp", "rtsps"], "rtp,udp,tcp,tls", RTSP),
    (&["rtmp", "rtmps"], "rtmp,rtmps,tcp,tls", OTHER),
    (&["http", "https"], "http,https,httpproxy,tcp,tls,crypto", OTHER),
    (&["srt"], "srt", OTHER),
    (&["tcp"], "tcp", OTHER),
    (&["udp"], "udp", OTHER),
];

pub struct Source {
    /// What records and messages call it. A URL is without its secrets.
    pub name: PathBuf,
    pub is_url: bool,
    /// Whether the scheme is one for cameras. The others carry files as often.
    pub is_camera: bool,
    input: OsString,
    protocols: &'static str,
    options: &'static [&'static str],
}

impl Source {
    pub fn new(typed: &OsStr) -> Result<Self> {
        let local = |input, protocols, options| {
            let name = typed.into();
            Self { name, is_url: false, is_camera: false, input, protocols, options }
        };
        if typed == "-" {
            return Ok(local("pipe:0".into(), "pipe", &[]));
        }
        let (found, text) = (fs::metadata(typed), typed.to_string_lossy());
        if let (Err(_), Some((scheme, rest))) = (&found, text.split_once("://")) {
            return Self::url(&scheme.to_ascii_lowercase(), rest);
        }
        let name = one_line(typed.as_ref());
        let found = found.with_context(|| format!("{name}: cannot read the file"))?;
        ensure!(!found.is_dir(), "{name}: a folder is not a video; `plate read` takes folders");
        // For `a%d.jpg`, ffmpeg would read `a1.jpg` and so on.
        let is_pattern = text.contains('%') && found.is_file() && Picture::is_at(typed);
        let options: &[&str] = if is_pattern { &["-f", "image2pipe"] } else { &[] };
        Ok(local(["file:".as_ref(), typed].join("".as_ref()), "file", options))
    }

    fn url(scheme: &str, rest: &str) -> Result<Self> {
        let Some(&(_, protocols, options)) = SCHEMES.iter().find(|row| row.0.contains(&scheme))
        else {
            let known = SCHEMES.map(|row| row.0.join(", ")).join(", ");
            bail!("cannot open a {scheme:?} URL; the schemes are {known}");
        };
        // ffmpeg would take part of such a password for the host.
        ensure!(
            rest.split_once(['/', '?', '#']).is_none_or(|(_, path)| !path.contains('@')),
            "the URL is ambiguous: in a password, write / as %2F, ? as %3F and # as %23; \
             after the host, write @ as %40"
        );
        let url = format!("{scheme}://{rest}");
        Ok(Self {
            name: without_secrets(&url).into(),
            is_url: true,
            is_camera: !matches!(scheme, "http" | "https" | "tcp"),
            input: url.into(),
            protocols,
            options,
        })
    }

    /// ffmpeg's arguments up to and including the input.
    pub fn arguments(&self) -> impl Iterator<Item = &OsStr> {
        let options = self.options.iter().copied().chain(["-protocol_whitelist", self.protocols]);
        options.chain(["-i"]).map(OsStr::new).chain([&*self.input])
    }

    /// One of ffmpeg's messages, fit to follow our name for the source in a log.
    pub fn censor(&self, message: &str) -> String {
        let (input, name) = (self.input.to_string_lossy(), self.name.to_string_lossy());
        let message = message.replace(&format!("{input}: "), "").replace(&*input, &name);
        // A playlist or a redirection brings URLs of its own.
        let words: Vec<_> = message.split(' ').map(without_secrets).collect();
        one_line(words.join(" ").as_ref())
    }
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
            let source = Source::new(url.replace("rtsp", "RTSP").as_ref()).unwrap();
            assert!(source.is_camera && source.name.to_str() == Some(name));
            assert_eq!(source.arguments().last(), Some(url.as_ref()));
            assert_eq!(source.censor(&format!("{url}: refused")), "refused");
            assert_eq!(source.censor(&format!("at '{url}'")), format!("at '{name}'"));
            let other = source.censor("no http://me:abc@cdn.invalid/1.ts?key=abc here");
            assert_eq!(other, "no http://cdn.invalid/1.ts here");
        }
        for url in ["rtsp://me:12/abc@camera.invalid", "http://cdn.invalid?me=a@b&key=abc"] {
            let complaint = Source::new(url.as_ref()).err().unwrap().to_string();
            assert!(complaint.contains("ambiguous") && !complaint.contains("abc"));
        }
    }

    #[test]
    fn no_other_protocol_reaches_ffmpeg() {
        for typed in ["concat:a.ts|b.ts", "pipe:1", "ftp://camera.invalid/a", "cache:http://a/b"] {
            assert!(Source::new(typed.as_ref()).is_err(), "{typed}");
        }
    }
}
