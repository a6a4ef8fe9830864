//! Turns the cameras at a gate into events, which it logs, delivers and shows on a page.
//!
//! ```no_run
//! use plate_watch::plate_video::Source;
//! use plate_watch::{Camera, Gate, Output, Settings};
//!
//! let camera = Camera::new("east", Source::new("rtsp://camera/stream")?);
//! let gate = Gate::open(Settings::new(vec![camera], "plate-data"))?;
//! gate.run(|output| match output {
//!     Output::Event(event) => println!("{} at {}", event.kind.name(), event.time),
//!     Output::Notice(notice) => eprintln!("{notice}"),
//! })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each camera has a thread, which turns its tracker's vehicles into visits. An event is stored in
//! the log before anyone hears of it. Each receiver has a thread too, which follows the log at its
//! own pace and stores how far it has got. So a camera never waits for a receiver, and a restart
//! loses nothing.

mod camera;
mod delivery;
mod error;
mod event;
mod folder;
mod gate;
mod journal;
mod list;
mod output;
mod page;
mod pictures;
mod retention;
mod settings;
mod shared;
mod store;
mod visits;

pub use error::Error;
pub use event::{Event, EventKind, Match, Reading, Visit};
pub use gate::Gate;
pub use list::List;
pub use output::Output;
pub use settings::{Camera, DEFAULT_TOPIC, Mqtt, Page, Post, Settings};
pub use {jiff, plate_pipeline, plate_video};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// One thread's panic is no reason for the gate's other threads to stop.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
