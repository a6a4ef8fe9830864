//! The pictures of visits, as `pictures/DATE/ID-EVENT/frame.jpg` and `plate.jpg` in the data folder.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use jiff::tz::TimeZone;
use plate_pipeline::image::RgbImage;

use crate::event::Event;
use crate::lock;
use crate::output::{Alarm, Outlet};

pub struct Pictures {
    folder: PathBuf,
    alarm: Mutex<Alarm>,
}

impl Pictures {
    pub fn new(data: &Path, outlet: &Outlet) -> Self {
        let folder = data.join("pictures");
        Self { alarm: Mutex::new(Alarm::new(outlet, folder.display())), folder }
    }

    /// Returns the picture's path, unless it could not be saved.
    pub fn save(&self, event: &Event, name: &str, picture: &RgbImage) -> Option<PathBuf> {
        let date = event.time.to_zoned_datetime(TimeZone::system()).date();
        let folder =
            self.folder.join(date.to_string()).join(format!("{}-{}", event.id, event.kind.name()));
        let path = folder.join(name);
        let write = || -> io::Result<()> {
            fs::create_dir_all(&folder)?;
            fs::write(&path, plate_video::jpeg(picture)?)
        };
        match write() {
            Ok(()) => {
                lock(&self.alarm).clear();
                Some(path)
            }
            Err(cause) => {
                lock(&self.alarm).raise(format_args!("{cause}; events go on without pictures"));
                self.delete(&path);
                None
            }
        }
    }

    /// Where the picture with these last three parts of a path lies. No such path leads out of our folder.
    pub fn find(&self, parts: [&str; 3]) -> Option<PathBuf> {
        let is_plain = |part: &str| {
            !part.starts_with('.')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
        };
        parts.into_iter().all(is_plain).then(|| self.folder.join(PathBuf::from_iter(parts)))
    }

    /// Deletes a picture, and the folders that it leaves empty. The data folder may have been moved since it was saved.
    pub fn delete(&self, saved_as: &Path) {
        let parts = Vec::from_iter(saved_as.iter().filter_map(|part| part.to_str()));
        let Some(path) = parts.last_chunk().and_then(|&parts| self.find(parts)) else { return };
        let _ = fs::remove_file(&path);
        let _ = path.ancestors().skip(1).take(2).try_for_each(fs::remove_dir);
    }
}
