//! ffmpeg's standard error, where the description of each frame stands among its messages.

use std::io::{BufRead, BufReader, Read};

/// Longer lines are read in pieces.
const LONGEST_LINE: u64 = 4096;
/// How many complaints are kept of the first, which name the cause, and of the last.
const COMPLAINTS: usize = 2;
/// Messages that only repeat what came before, or that are about our own bare output.
const NOISE: [&str; 3] =
    ["Error opening input file", "Error opening output file", "increasing dts to muxer"];

/// What ffmpeg says of its input as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Input {
    /// Whether it states how long it is, as a recording does.
    pub has_length: bool,
    /// Whether its format carries no times, so that ffmpeg makes them up.
    pub is_untimed: bool,
    /// Whether it is multipart MJPEG, which only cameras send.
    pub is_multipart: bool,
}

/// What ffmpeg says of one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    /// In seconds.
    pub time: Option<f64>,
    pub width: usize,
    pub height: usize,
    pub is_interlaced: bool,
    pub is_full_range: bool,
    pub input: Input,
}

/// What has been learnt from the log so far.
#[derive(Debug, Default)]
pub struct Log {
    /// Set once the input has been opened.
    pub input: Option<Input>,
    pub complaints: Vec<String>,
    /// Before decoding begins, the log quotes the input's titles, which could pose as frames.
    is_decoding: bool,
    has_frames: bool,
    is_full_range: bool,
}

impl Log {
    /// Reads to the end, and hands over a stamp for each frame.
    pub fn read(stream: impl Read, mut hand_over: impl FnMut(Stamp)) -> Self {
        let mut log = Self::default();
        let mut stream = BufReader::new(stream);
        let mut line = Vec::new();
        while let Ok(1..) = stream.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line) {
            if let Some(stamp) = log.take_line(String::from_utf8_lossy(&line).trim_end()) {
                hand_over(stamp);
            }
            line.clear();
        }
        log
    }

    fn take_line(&mut self, line: &str) -> Option<Stamp> {
        if let Some(stamp) = self.stamp(line) {
            // A stream that starts between keyframes is not damaged, though the decoder complains.
            if !std::mem::replace(&mut self.has_frames, true) {
                self.complaints.clear();
            }
            return Some(stamp);
        }
        let after = |mark| line.split_once(mark).map(|(_, rest)| rest);
        if let Some(complaint) = after("[error] ").or_else(|| after("[fatal] ")) {
            self.keep(complaint.trim());
        } else if let Some(range) = after("color_range:") {
            self.is_full_range = range.starts_with("pc");
        } else if line == "[info] Stream mapping:" {
            self.is_decoding = true;
        } else if let Some(rest) = line.strip_prefix("[info] Input #0, ") {
            let format = rest.split(',').next().unwrap_or_default();
            let is_multipart = format == "mpjpeg";
            let is_bare = ["mjpeg", "h264", "hevc"].contains(&format) || format.ends_with("_pipe");
            self.input = Some(Input {
                has_length: false,
                is_untimed: is_multipart || is_bare,
                is_multipart,
            });
        } else if let Some(length) = line.strip_prefix("[info]   Duration: ") {
            let is_unknown = length.starts_with("N/A") || length.starts_with("00:00:00.00");
            self.input.get_or_insert_default().has_length = !is_unknown;
        }
        None
    }

    /// Parses a line of the `showinfo` filter. Another thread of ffmpeg's may have begun the line.
    fn stamp(&self, line: &str) -> Option<Stamp> {
        let (head, tail) = line.rsplit_once(" pts_time:").filter(|_| self.is_decoding)?;
        let microseconds = head.rsplit_once(" pts:")?.1.trim().parse::<i64>();
        let field = |key| tail.split_whitespace().find_map(|word| word.strip_prefix(key));
        let (width, height) = field("s:")?.split_once('x')?;
        Some(Stamp {
            time: microseconds.ok().map(|microseconds| microseconds as f64 / 1e6),
            width: width.parse().ok()?,
            height: height.parse().ok()?,
            is_interlaced: field("i:")? != "P",
            is_full_range: self.is_full_range || field("fmt:")?.starts_with("yuvj"),
            input: self.input.unwrap_or_default(),
        })
    }

    fn keep(&mut self, complaint: &str) {
        let is_noise = complaint.is_empty() || NOISE.iter().any(|noise| complaint.contains(noise));
        if is_noise || self.complaints.iter().any(|kept| kept == complaint) {
            return;
        }
        if self.complaints.len() == 2 * COMPLAINTS {
            self.complaints.remove(COMPLAINTS);
        }
        self.complaints.push(complaint.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "\
[h264 @ 0x5] [error] non-existing PPS 0 referenced
[info] Input #0, mpjpeg, from 'tcp://camera.invalid':
[info]     title : n: 0 pts: 0 pts_time:0 fmt:yuv420p s:9x9 i:P
[info]   Duration: N/A, start: 1.4
[info] Stream mapping:
[Parsed_showinfo_4 @ 0x5] [info] n:   0 pts:  40000 pts_time:0.04 pos: 5 fmt:yuv420p sar:1/1 s:352x288 i:T iskey:1
[Parsed_showinfo_4 @ 0x5] [info] color_range:pc color_space:unknown
[h264 @ 0x5] [error] no frame!
[warning] late packet
[info]   Stream #0:0n:   1 pts:86400000001 pts_time:86400 fmt:yuv420p cl:left sar:1/1 s:1920x1080 i:P
[error] bad slice
[fatal] bad slice
[Parsed_showinfo_4 @ 0x5] [info] n:   2 pts:  NOPTS pts_time:NOPTS fmt:yuv420p sar:1/1 s:2x2 i:P
";

    fn read(log: &[u8]) -> (Vec<Stamp>, Log) {
        let mut stamps = Vec::new();
        let log = Log::read(log, |stamp| stamps.push(stamp));
        (stamps, log)
    }

    #[test]
    fn frames_are_told_from_complaints_and_titles() {
        let (stamps, log) = read(LOG.as_bytes());
        assert_eq!(log.complaints, ["no frame!", "bad slice"]);
        assert_eq!(
            log.input,
            Some(Input { has_length: false, is_untimed: true, is_multipart: true })
        );
        let facts = stamps.iter().map(|it| (it.time, it.width, it.is_interlaced, it.is_full_range));
        assert_eq!(
            facts.collect::<Vec<_>>(),
            [
                (Some(0.04), 352, true, false),
                (Some(86400.000001), 1920, false, true),
                (None, 2, false, true)
            ]
        );
    }

    #[test]
    fn the_cause_outlasts_what_follows_from_it() {
        let mut log = "[tls @ 0x5] [error] certificate verify failed\n".to_owned();
        log.extend((0..9).map(|number| format!("[error] then {number}\n")));
        log += "[fatal] Error opening input files: I/O error\n";
        let kept = read(log.as_bytes()).1.complaints;
        assert_eq!(kept, ["certificate verify failed", "then 0", "then 7", "then 8"]);
    }

    #[test]
    fn mutations_cause_no_panic() {
        mutants::check(&[LOG.as_bytes().to_vec()], 2000, |log| read(log).0.len() == 3);
    }
}
