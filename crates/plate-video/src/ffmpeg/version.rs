//! Which ffmpeg is installed, since its options have changed over the years.

use std::process::{Command, Stdio};

use crate::error::Fault;

/// The version of libavformat, which builds from git state as plainly as releases do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u32, u32);

impl Version {
    /// The oldest ffmpeg that lets frames change their size.
    pub const RELEASE_4_4: Self = Self(58, 76);
    pub const RELEASE_5_0: Self = Self(59, 16);
    pub const RELEASE_5_1: Self = Self(59, 27);

    /// Asks the ffmpeg on the `PATH`, and fails if that is too old.
    pub fn installed() -> Result<Self, Fault> {
        Self::parse(&ask(&["-version"])?)
    }

    fn parse(answer: &str) -> Result<Self, Fault> {
        let version = answer.lines().find_map(|line| {
            let mut numbers = line.strip_prefix("libavformat")?.split('.');
            let mut next = || numbers.next()?.trim().parse().ok();
            Some(Self(next()?, next()?))
        });
        version.filter(|&version| version >= Self::RELEASE_4_4).ok_or_else(|| {
            let title = answer.lines().next().and_then(|line| line.split(" Copyright").next());
            Fault::OldFfmpeg(title.unwrap_or_default().into())
        })
    }
}

/// Whether ffmpeg's RTSP client takes the options of TLS. Older ones accept any certificate.
pub fn checks_rtsps() -> Result<bool, Fault> {
    Ok(ask(&["-hide_banner", "-h", "demuxer=rtsp"])?.contains("-tls_verify"))
}

fn ask(arguments: &[&str]) -> Result<String, Fault> {
    let output = Command::new("ffmpeg").args(arguments).stdin(Stdio::null()).output();
    Ok(String::from_utf8_lossy(&output.map_err(Fault::NoFfmpeg)?.stdout).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_ffmpeg_is_named() {
        let answer = |release, library| {
            format!(
                "ffmpeg version {release} Copyright (c)\nlibavformat    {library} / {library}\n"
            )
        };
        assert_eq!(Version::parse(&answer("N-12-gab", "63.  1.102")).unwrap(), Version(63, 1));
        let message = Version::parse(&answer("4.2.7", "58. 29.100")).unwrap_err().to_string();
        assert!(message.contains("too old") && message.ends_with("\"ffmpeg version 4.2.7\""));
    }
}
