//! ffmpeg's standard error, where the times of frames stand among its messages.

use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::Sender;

/// How many of ffmpeg's last complaints are kept.
const COMPLAINTS: usize = 3;

/// What is known when a frame comes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    /// In seconds. A frame that has none gets that of the one before.
    pub time: f64,
    /// Whether the video says how long it is, as a recording does.
    pub has_length: bool,
}

/// Sends on a stamp for each frame, and returns the last complaints.
pub fn sort(log: impl Read, stamps: &Sender<Stamp>) -> Vec<String> {
    let (mut stamp, mut complaints) = (Stamp { time: 0.0, has_length: false }, Vec::new());
    for line in BufReader::new(log).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let after = |mark| line.split_once(mark).map(|(_, rest)| rest.trim());
        // Another thread of ffmpeg's may have begun the line.
        let time = line.rsplit_once(" pts_time:").and_then(|(head, _)| head.rsplit_once(" pts:"));
        if let Some((_, micros)) = time {
            stamp.time =
                micros.trim().parse().map_or(stamp.time, |micros: i64| micros as f64 / 1e6);
            let _ = stamps.send(stamp);
        } else if let Some(length) = after("[info]   Duration: ") {
            stamp.has_length = !length.starts_with("N/A") && !length.starts_with("00:00:00.00");
        } else if let Some(complaint) = after("[error] ").or_else(|| after("[fatal] ")) {
            complaints.push(complaint.into());
            complaints.dedup();
            complaints.drain(..complaints.len().saturating_sub(COMPLAINTS));
        }
    }
    complaints
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_told_from_complaints() {
        let log = "[info]   Duration: N/A, start: 1.4\nframe:0    pts:40000   pts_time:0.04\n\
            plate.frame=1\n[h264 @ 0x5] [error] no frame!\n[warning] late packet\n\
            [h264 @ 0x5] frame:1    pts:86400000001 pts_time:86400\n[error] bad slice\n[fatal] bad slice\n\
            frame:2    pts:NOPTS   pts_time:NOPTS\n";
        let (send, stamps) = std::sync::mpsc::channel();
        assert_eq!(sort(log.as_bytes(), &send), ["no frame!", "bad slice"]);
        let times = [0.04, 86400.000001, 86400.000001];
        assert!(stamps.try_iter().eq(times.map(|time| Stamp { time, has_length: false })));
    }
}
