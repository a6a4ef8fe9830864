//! A list that follows its file, and is not fooled by one that is still being written.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;
use plate_pipeline::Plate;

use super::List;
use crate::event::Match;
use crate::lock;
use crate::output::{Alarm, Outlet};

const MOST_BYTES: u64 = 32 << 20;
/// How long a file must stay as it is before it is read.
const SETTLING: Duration = Duration::from_millis(500);
/// The same for a file that has lost half its plates, as one whose writer has stalled would have.
const LONG_SETTLING: Duration = Duration::from_secs(10);

/// A file's time and length, or nothing if it is missing.
type Stamp = Option<(SystemTime, u64)>;

pub struct ListFile {
    near_match: bool,
    list: Mutex<Arc<List>>,
    follower: Mutex<Follower>,
}

struct Follower {
    path: PathBuf,
    /// Those of the list in use.
    bytes: Vec<u8>,
    stamp: Stamp,
    changed: Instant,
    /// How long after the change the file is next read, unless that has been done.
    due: Option<Duration>,
    outlet: Outlet,
    alarm: Alarm,
}

impl ListFile {
    pub fn open(path: PathBuf, near_match: bool, outlet: &Outlet) -> Result<Self, sheet::Error> {
        let stamp = stamp(&path);
        let (list, bytes) = read(&path)?;
        let alarm = Alarm::new(outlet, "the list");
        let outlet = outlet.clone();
        let follower =
            Follower { path, bytes, stamp, changed: Instant::now(), due: None, outlet, alarm };
        follower.announce(&list);
        Ok(Self { near_match, list: Mutex::new(Arc::new(list)), follower: Mutex::new(follower) })
    }

    pub fn find(&self, plate: &Plate, time: Timestamp) -> Option<Match> {
        let list = self.list();
        let near = || self.near_match.then(|| list.near_match(plate, time))?;
        list.exact_match(plate, time).or_else(near)
    }

    /// Takes up the file's new contents, if it has any that are whole.
    pub fn refresh(&self) {
        self.refresh_at(Instant::now());
    }

    fn refresh_at(&self, now: Instant) {
        if let Some(list) = lock(&self.follower).follow(self.list().len(), now) {
            *lock(&self.list) = Arc::new(list);
        }
    }

    fn list(&self) -> Arc<List> {
        Arc::clone(&lock(&self.list))
    }
}

impl Follower {
    fn follow(&mut self, old_count: usize, now: Instant) -> Option<List> {
        let stamp = stamp(&self.path);
        if std::mem::replace(&mut self.stamp, stamp) != stamp {
            self.changed = now;
            self.due = Some(SETTLING);
        }
        let waited = self.due.take_if(|due| now - self.changed >= *due)?;
        let fault = match read(&self.path) {
            Err(error) => {
                // Another program may hold the file for a while, as Excel does on Windows.
                self.due = matches!(error.fault, sheet::Fault::Io(_))
                    .then(|| now - self.changed + SETTLING);
                error.to_string()
            }
            Ok((list, _)) if list.is_empty() && old_count > 0 => {
                format!("{} has no plates", self.path.display())
            }
            Ok((_, bytes)) if self.is_cut_short(&bytes) => {
                format!("{} ends in mid-row", self.path.display())
            }
            Ok((list, _)) if list.len() * 2 < old_count && waited < LONG_SETTLING => {
                self.due = Some(LONG_SETTLING);
                return None;
            }
            Ok((list, bytes)) => {
                self.bytes = bytes;
                self.alarm.clear();
                self.announce(&list);
                return Some(list);
            }
        };
        self.alarm.raise(format_args!("{fault}; keeping the {old_count} plates from before"));
        None
    }

    /// A row that is cut short may have lost its end date, or become another plate.
    fn is_cut_short(&self, bytes: &[u8]) -> bool {
        let is_line_end = |byte: &u8| b"\r\n".contains(byte);
        let next = self.bytes.strip_prefix(bytes).and_then(<[u8]>::first);
        next.is_some_and(|next| !is_line_end(next) && !bytes.last().is_some_and(is_line_end))
    }

    fn announce(&self, list: &List) {
        for remark in list.remarks() {
            self.outlet.notice(format_args!("{}: {remark}", self.path.display()));
        }
    }
}

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).and_then(|found| Ok((found.modified()?, found.len()))).ok()
}

fn read(path: &Path) -> Result<(List, Vec<u8>), sheet::Error> {
    let error = |cause: io::Error| sheet::Error {
        path: path.into(),
        line: None,
        column: None,
        fault: cause.into(),
    };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
        .map_err(error)?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(error(io::Error::other(format!(
            "a list may have {} MiB at most",
            MOST_BYTES >> 20
        ))));
    }
    Ok((List::from_bytes(path, &bytes)?, bytes))
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::sync_channel;

    use super::*;

    #[test]
    fn a_half_written_file_never_empties_the_list() {
        let whole = "plate,end\n京A12345,\n京B12345,\n京C12345,\n京D12345,2020-01-01\n";
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("list.csv");
        fs::write(&path, whole).unwrap();
        let (sender, _outputs) = sync_channel(1000);
        let file = ListFile::open(path.clone(), false, &Outlet(sender)).unwrap();
        let mut now = Instant::now();
        let mut count_after = |contents: Option<&str>, seconds| {
            match contents {
                Some(contents) => fs::write(&path, contents).unwrap(),
                None => fs::remove_file(&path).unwrap(),
            }
            for _ in 0..=seconds {
                file.refresh_at(now);
                now += Duration::from_secs(1);
            }
            file.list().len()
        };
        for half in
            [None, Some(""), Some("plate,end\n"), whole.strip_suffix("5,\n京D12345,2020-01-01\n")]
        {
            assert_eq!(count_after(half, 60), 4, "{half:?}");
        }
        assert_eq!(count_after(Some("plate,end\n京A12345,\n"), 5), 4);
        assert_eq!(count_after(Some(&format!("{whole}京E12345,\n")), 1), 5);
        assert_eq!(count_after(Some("plate,end\n京A12345,\n"), 11), 1);
    }
}
