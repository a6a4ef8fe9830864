//! The one order of events, which the database holds, and memory while the database cannot.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use crate::error::Error;
use crate::event::Event;
use crate::lock;
use crate::output::{Alarm, Outlet};
use crate::store::{Entry, Store};

/// The most events that wait in memory for a full disk, at about 1 KB each. Older ones are lost.
const MOST_UNSAVED: usize = 20_000;
/// The most events in one transaction, so that a try on a full disk fails quickly.
const BATCH: usize = 100;

pub struct Journal {
    state: Mutex<State>,
    grown: Condvar,
    outlet: Outlet,
}

struct State {
    store: Store,
    last_seq: i64,
    unsaved: VecDeque<Entry>,
    alarm: Alarm,
}

impl Journal {
    pub fn new(store: Store, outlet: &Outlet) -> Result<Self, Error> {
        let last_seq = store.last_seq().map_err(|cause| store.error(cause))?;
        let alarm = Alarm::new(outlet, store.path.display());
        let state = Mutex::new(State { store, last_seq, unsaved: VecDeque::new(), alarm });
        Ok(Self { state, grown: Condvar::new(), outlet: outlet.clone() })
    }

    /// Stores an event if it can, and then tells the receivers and the caller.
    pub fn record(&self, event: Event) {
        let mut state = lock(&self.state);
        state.last_seq += 1;
        let entry = Entry { seq: state.last_seq, event: event.clone() };
        if state.unsaved.len() == MOST_UNSAVED {
            state.unsaved.pop_front();
        }
        state.unsaved.push_back(entry);
        state.save();
        self.grown.notify_all();
        self.outlet.event(event);
    }

    /// Tries again to store the events that wait in memory, and returns how many still do.
    pub fn save(&self) -> usize {
        let mut state = lock(&self.state);
        state.save();
        state.unsaved.len()
    }

    pub fn last_seq(&self) -> i64 {
        lock(&self.state).last_seq
    }

    /// The first events after `seq`. If there are none, it waits for one, but no longer than `patience`.
    pub fn after(&self, seq: i64, most: u16, patience: Duration) -> Result<Vec<Entry>, Error> {
        drop(
            self.grown
                .wait_timeout_while(lock(&self.state), patience, |state| state.last_seq <= seq),
        );
        let state = lock(&self.state);
        let stored = state.store.after(seq, most).map_err(|cause| state.store.error(cause))?;
        let unsaved = state.unsaved.iter().filter(|entry| entry.seq > seq).cloned();
        Ok(stored.into_iter().chain(unsaved).take(most.into()).collect())
    }

    /// Lends the database, for work that is brief.
    pub fn with_store<T>(
        &self,
        work: impl FnOnce(&mut Store) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let store = &mut lock(&self.state).store;
        work(store).map_err(|cause| store.error(cause))
    }
}

impl State {
    fn save(&mut self) {
        while !self.unsaved.is_empty() {
            let count = self.unsaved.len().min(BATCH);
            if let Err(cause) = self.store.append(self.unsaved.range(..count)) {
                return self
                    .alarm
                    .raise(format_args!("{cause}; events go on, and wait in memory to be logged"));
            }
            self.unsaved.drain(..count);
        }
        self.alarm.clear();
    }
}

#[cfg(test)]
pub mod tests {
    use std::path::Path;
    use std::sync::mpsc::{Receiver, sync_channel};

    use jiff::Timestamp;

    use super::*;
    use crate::{EventKind, Output};

    pub fn open(folder: &Path) -> (Journal, Outlet, Receiver<Output>) {
        let (sender, outputs) = sync_channel(1000);
        let outlet = Outlet(sender);
        (Journal::new(Store::open(folder).unwrap(), &outlet).unwrap(), outlet, outputs)
    }

    pub fn record(journal: &Journal, cameras: &[&str]) {
        for camera in cameras {
            journal.record(Event::new(EventKind::Online, camera, Timestamp::now()));
        }
    }

    fn cameras(entries: Result<Vec<Entry>, Error>) -> String {
        entries.unwrap().into_iter().map(|entry| entry.event.camera).collect()
    }

    #[test]
    fn events_go_on_while_the_database_takes_none_and_are_stored_afterwards() {
        let folder = tempfile::tempdir().unwrap();
        let (journal, _, outputs) = open(folder.path());
        record(&journal, &["a"]);
        let user = rusqlite::Connection::open(folder.path().join("events.db")).unwrap();
        user.execute_batch("BEGIN IMMEDIATE").unwrap();
        record(&journal, &["b", "c"]);
        assert_eq!(cameras(journal.after(0, 9, Duration::ZERO)), "abc");
        assert_eq!(cameras(journal.with_store(|store| store.after(0, 9))), "a");

        drop(user);
        assert_eq!(journal.save(), 0);
        assert_eq!(cameras(journal.with_store(|store| store.after(1, 9))), "bc");
        let is_notice = outputs.try_iter().map(|output| matches!(output, Output::Notice(_)));
        assert_eq!(Vec::from_iter(is_notice), [false, true, false, false, true]);
    }

    #[test]
    fn a_log_of_version_1_opens_whole() {
        let folder = tempfile::tempdir().unwrap();
        let fixture = include_bytes!("../tests/fixtures/events-v1.db");
        std::fs::write(folder.path().join("events.db"), fixture).unwrap();
        let store = Store::open(folder.path()).unwrap();
        let entries = store.after(store.progress("post").unwrap(), 9).unwrap();
        let kinds = Vec::from_iter(entries.iter().map(|entry| entry.event.kind.name()));
        assert_eq!(kinds, ["online", "arrive", "leave"]);
        let visit = entries[1].event.visit.as_ref().unwrap();
        assert_eq!(visit.matched.as_ref().unwrap().row["owner"], "3-201");
    }

    #[test]
    fn another_programs_database_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("events.db");
        rusqlite::Connection::open(&path).unwrap().execute_batch("CREATE TABLE own (a)").unwrap();
        let before = std::fs::read(&path).unwrap();
        assert!(matches!(Store::open(folder.path()), Err(Error::Log(..))));
        assert!(std::fs::read(&path).unwrap() == before);
    }
}
