//! Starts a gate's threads, and ends them in order.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use crate::camera::Watcher;
use crate::delivery::Courier;
use crate::error::Error;
use crate::folder::Folder;
use crate::journal::Journal;
use crate::list::ListFile;
use crate::output::{Alarm, Outlet, Output};
use crate::page::PageServer;
use crate::pictures::Pictures;
use crate::retention::delete_expired;
use crate::settings::{Camera, Settings};
use crate::shared::Shared;
use crate::{delivery, page};

/// The outputs that may wait for a slow caller before the cameras do.
const BACKLOG: usize = 10_000;
/// How often chores are done, and the cameras' threads looked at.
const TICK: Duration = Duration::from_millis(200);
const LONGEST_NAME: usize = 64;

/// A gate whose settings are sound, and whose cameras are being connected.
pub struct Gate {
    parts: Parts,
    outputs: Receiver<Output>,
}

struct Parts {
    shared: Arc<Shared>,
    watchers: Vec<Watcher>,
    couriers: Vec<Courier>,
    page: Option<PageServer>,
    keep: Option<Duration>,
    folder: Folder,
}

impl Gate {
    /// Checks the settings, and opens the list, the log and the page's port. A camera or a receiver
    /// that does not answer is no error.
    pub fn open(settings: Settings) -> Result<Self, Error> {
        let Settings { cameras, data, keep, list, near_match, post, mqtt, page, stop } = settings;
        check_names(&cameras)?;
        let (sender, outputs) = sync_channel(BACKLOG);
        let outlet = Outlet(sender);
        let receivers = delivery::receivers(post, mqtt)?;
        let list = list.map(|path| ListFile::open(path, near_match, &outlet)).transpose()?;
        let door = page.map(page::Door::open).transpose()?;

        let (folder, store) = Folder::open(&data)?;
        let journal = Journal::new(store, &outlet)?;
        outlet.notice(format_args!("logging to {}", folder.path.display()));
        // A new receiver gets the events from here on, so it comes before any camera.
        let couriers =
            receivers.into_iter().map(|receiver| Courier::new(receiver, &journal, &outlet));
        let couriers = couriers.collect::<Result<_, _>>()?;
        let watchers = cameras.into_iter().map(|camera| Watcher::open(camera, &journal, &stop));
        let watchers: Vec<_> = watchers.collect::<Result<_, _>>()?;

        let pictures = Pictures::new(&folder.path, &outlet);
        let shared = Arc::new(Shared { journal, pictures, list, outlet, stop });
        let views = watchers.iter().map(Watcher::view).collect();
        let page =
            door.map(|door| PageServer::new(door, &shared, views, &folder.path)).transpose()?;
        Ok(Self { parts: Parts { shared, watchers, couriers, page, keep, folder }, outputs })
    }

    /// Where the page is served.
    pub fn page_address(&self) -> Option<SocketAddr> {
        self.parts.page.as_ref().map(PageServer::address)
    }

    /// Runs until it is stopped, and hands each output to `tell` on this thread. With no page, it
    /// also ends when all its sources do. The error is that of a source which failed for good.
    pub fn run(self, tell: impl FnMut(Output)) -> Result<(), Error> {
        let Self { parts, outputs } = self;
        thread::scope(|scope| {
            let running = scope.spawn(|| parts.run());
            outputs.into_iter().for_each(tell);
            join(running)
        })
    }
}

impl Parts {
    fn run(self) -> Result<(), Error> {
        let Self { shared, watchers, couriers, page, keep, folder } = self;
        let gate = &*shared;
        let receivers = Vec::from_iter(couriers.iter().map(Courier::name));
        let is_closing = &AtomicBool::new(false);
        let result = thread::scope(|scope| {
            let cameras = watchers.into_iter().map(|watcher| scope.spawn(|| watcher.run(gate)));
            let cameras = cameras.collect();
            for courier in couriers {
                scope.spawn(|| courier.run(&gate.journal, is_closing, &gate.stop));
            }
            scope.spawn(|| do_chores(gate, keep, &receivers, is_closing));
            let page = page.map(|page| scope.spawn(|| page.run()));
            let result = await_cameras(cameras, &gate.outlet, page.is_some());
            page.into_iter().for_each(join);
            is_closing.store(true, Ordering::Relaxed);
            result
        });
        if let unsaved @ 1.. = gate.journal.save() {
            gate.outlet.notice(format_args!("{unsaved} events could not be logged"));
        }
        // The log is closed before the folder is free for another gate.
        drop(shared);
        drop(folder);
        result
    }
}

/// Returns the last camera's error. One that ends while the gate goes on is told of at once too.
fn await_cameras(
    mut cameras: Vec<ScopedJoinHandle<Result<(), Error>>>,
    outlet: &Outlet,
    has_page: bool,
) -> Result<(), Error> {
    let mut result = Ok(());
    while !cameras.is_empty() {
        let Some(index) = cameras.iter().position(ScopedJoinHandle::is_finished) else {
            thread::sleep(TICK);
            continue;
        };
        if let Err(error) = join(cameras.remove(index)) {
            if has_page || !cameras.is_empty() {
                outlet.notice(&error);
            }
            result = Err(error);
        }
    }
    result
}

/// Reloads the list, stores the events that wait in memory, and deletes old ones.
fn do_chores(gate: &Shared, keep: Option<Duration>, receivers: &[&str], is_closing: &AtomicBool) {
    let mut alarm = Alarm::new(&gate.outlet, "deleting old visits");
    loop {
        gate.list.iter().for_each(ListFile::refresh);
        gate.journal.save();
        match keep.map(|keep| delete_expired(gate, keep, receivers)) {
            Some(Err(error)) => alarm.raise(error),
            _ => alarm.clear(),
        }
        if is_closing.load(Ordering::Relaxed) {
            return;
        }
        thread::sleep(TICK);
    }
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A name goes into MQTT topics, where `/`, `+` and `#` have meanings.
fn check_names(cameras: &[Camera]) -> Result<(), Error> {
    if cameras.is_empty() {
        return Err(Error::Setting("source", "there is no camera".into()));
    }
    for (index, Camera { name, .. }) in cameras.iter().enumerate() {
        let is_plain = !name.contains(|c: char| c.is_control() || "/+#".contains(c));
        if !is_plain || !(1..=LONGEST_NAME).contains(&name.chars().count()) {
            let rule =
                format!("it must have 1 to {LONGEST_NAME} characters, and none of /, + and #");
            return Err(Error::Setting("name", rule));
        }
        if cameras[..index].iter().any(|other| other.name == *name) {
            return Err(Error::Setting("name", format!("two cameras are called {name:?}")));
        }
    }
    Ok(())
}
