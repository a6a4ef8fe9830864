//! Deleting the visits that are older than the user wants kept.

use std::time::Duration;

use jiff::Timestamp;

use crate::error::Error;
use crate::shared::Shared;

/// The most events deleted at a time, so that no camera waits long for the log.
const BATCH: u16 = 200;

/// Deletes some of the expired visits. Those that one of `receivers` has yet to get are kept.
pub fn delete_expired(gate: &Shared, keep: Duration, receivers: &[&str]) -> Result<(), Error> {
    let Ok(before) = Timestamp::now().checked_sub(keep) else { return Ok(()) };
    let expired = gate.journal.with_store(|store| {
        let least = |least: i64, name: &&str| store.progress(name).map(|seq| seq.min(least));
        store.expired(before, receivers.iter().try_fold(i64::MAX, least)?, BATCH)
    })?;
    // Pictures go first: on a full disk, that makes the room which deleting rows needs.
    for visit in expired.iter().filter_map(|entry| entry.event.visit.as_ref()) {
        visit.snapshot.iter().chain(&visit.crop).for_each(|path| gate.pictures.delete(path));
    }
    if expired.is_empty() {
        Ok(())
    } else {
        gate.journal.with_store(|store| store.delete(&expired))
    }
}
