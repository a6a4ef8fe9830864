//! Taking the log's events to the receivers: in order, at least once, and whatever goes wrong.
//!
//! An answer such as 404 may be about one event, or may mean that the URL is wrong for them all.
//! Giving up on every such event would lose them all to one typing error, and never giving up
//! would let one event block the rest. So when the first event has been refused for a while, the
//! following ones are tried, and it counts as rejected only if the receiver takes one of those.

mod address;
mod mqtt;
mod post;

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::error::Error;
use crate::event::Event;
use crate::journal::Journal;
use crate::output::{Alarm, Outlet};
use crate::settings::{Mqtt, Post};
use crate::store::Entry;

/// From this age on, a delivery is late.
const LATE: SignedDuration = SignedDuration::from_secs(3);
/// The first pause after a failure, which doubles up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// How often a wait looks whether the gate is closing.
const TICK: Duration = Duration::from_millis(100);
/// The most events that are taken from the log at a time, and so tried behind a refused one.
const BATCH: u16 = 32;
/// How long a receiver may take to connect, and to answer.
const CONNECTING: Duration = Duration::from_secs(2);
const ANSWERING: Duration = Duration::from_secs(10);
/// How long a receiver may fail, once the last recording has ended, before its events are left for the next run.
const LAST_CHANCE: Duration = Duration::from_secs(10);
/// How long deliveries go on after the gate is stopped.
const STOPPING: Duration = Duration::from_secs(1);

pub trait Receiver: Send {
    /// Its name in the log and in notices.
    fn name(&self) -> &'static str;
    fn send(&mut self, event: &Event) -> Result<(), Failure>;
    /// Called while there is nothing to send.
    fn idle(&mut self) {}
}

/// Why an event was not delivered, in words that hold no password.
pub enum Failure {
    /// The receiver will never take this event.
    Rejected(String),
    /// It may never take this event, or may take none for now. That is tested after this long.
    Refused(String, Duration),
    /// The fault is not the event's.
    Outage(String),
}

pub fn receivers(post: Option<Post>, mqtt: Option<Mqtt>) -> Result<Vec<Box<dyn Receiver>>, Error> {
    let mut receivers: Vec<Box<dyn Receiver>> = Vec::new();
    if let Some(settings) = post {
        receivers.push(Box::new(post::Poster::new(settings)?));
    }
    if let Some(settings) = mqtt {
        receivers.push(Box::new(mqtt::Publisher::new(settings)?));
    }
    Ok(receivers)
}

/// An event as it is sent at this moment.
fn payload(event: &Event) -> String {
    #[derive(Serialize)]
    struct Delivery<'a> {
        #[serde(flatten)]
        event: &'a Event,
        late: bool,
    }
    // An event from the future is old too: the clock has been set back, as after a power cut.
    let late = Timestamp::now().duration_since(event.time).abs() >= LATE;
    serde_json::to_string(&Delivery { event, late }).expect("an event is plain data")
}

/// Follows the log for one receiver.
pub struct Courier {
    receiver: Box<dyn Receiver>,
    /// The last event that it is done with.
    seq: i64,
    /// When it was last done with one, or had none to do.
    progressed: Instant,
    outlet: Outlet,
    alarm: Alarm,
}

impl Courier {
    pub fn new(
        receiver: Box<dyn Receiver>,
        journal: &Journal,
        outlet: &Outlet,
    ) -> Result<Self, Error> {
        let seq = journal.with_store(|store| store.progress(receiver.name()))?;
        let alarm = Alarm::new(outlet, receiver.name());
        Ok(Self { receiver, seq, progressed: Instant::now(), outlet: outlet.clone(), alarm })
    }

    pub fn name(&self) -> &'static str {
        self.receiver.name()
    }

    /// Runs until the gate is closing and there is nothing more to send, or no more time.
    pub fn run(mut self, journal: &Journal, is_closing: &AtomicBool, stop: &AtomicBool) {
        let mut pause = FIRST_PAUSE;
        let mut next_try = Instant::now();
        let mut closed = None;
        loop {
            if is_closing.load(Ordering::Relaxed) {
                let closed = *closed.get_or_insert_with(Instant::now);
                let is_out_of_time = match stop.load(Ordering::Relaxed) {
                    true => closed.elapsed() > STOPPING,
                    false => closed.max(self.progressed).elapsed() > LAST_CHANCE,
                };
                match journal.last_seq() - self.seq {
                    ..=0 => return,
                    left if is_out_of_time => {
                        return self
                            .alarm
                            .raise(format_args!("{left} events wait in the log for the next run"));
                    }
                    _ => {}
                }
            }
            if let Some(rest) = next_try.checked_duration_since(Instant::now()) {
                thread::sleep(rest.min(TICK));
                continue;
            }
            let seq = self.seq;
            let entries = journal.after(seq, BATCH, TICK).map_err(|error| error.to_string());
            let result = entries.and_then(|entries| self.deliver(&entries, journal));
            if self.seq > seq {
                pause = FIRST_PAUSE;
            }
            if let Err(cause) = result {
                self.alarm.raise(format_args!("{cause}; the events wait, and are tried again"));
                next_try = Instant::now() + pause;
                pause = LONGEST_PAUSE.min(2 * pause);
            }
        }
    }

    /// Sends the entries in order, up to the first that must wait. The error is why it must.
    fn deliver(&mut self, entries: &[Entry], journal: &Journal) -> Result<(), String> {
        if entries.is_empty() {
            self.receiver.idle();
            self.progressed = Instant::now();
        }
        let mut suspects = Vec::new();
        for entry in entries {
            match self.receiver.send(&entry.event) {
                Ok(()) => {
                    self.alarm.clear();
                    for (suspect, _) in suspects.drain(..) {
                        self.try_last_time(suspect, journal)?;
                    }
                    self.finish(entry, journal);
                }
                Err(Failure::Rejected(cause)) if suspects.is_empty() => {
                    self.reject(entry, &cause, journal)
                }
                Err(Failure::Rejected(cause)) => suspects.push((entry, cause)),
                Err(Failure::Refused(cause, wait))
                    if !suspects.is_empty() || self.progressed.elapsed() >= wait =>
                {
                    suspects.push((entry, cause));
                }
                Err(Failure::Refused(cause, _) | Failure::Outage(cause)) => return Err(cause),
            }
        }
        suspects.into_iter().next().map_or(Ok(()), |(_, cause)| Err(cause))
    }

    /// The receiver has taken a later event, but may have been mended just before that.
    fn try_last_time(&mut self, entry: &Entry, journal: &Journal) -> Result<(), String> {
        match self.receiver.send(&entry.event) {
            Ok(()) => self.finish(entry, journal),
            Err(Failure::Rejected(cause) | Failure::Refused(cause, _)) => {
                self.reject(entry, &cause, journal)
            }
            Err(Failure::Outage(cause)) => return Err(cause),
        }
        Ok(())
    }

    fn reject(&mut self, entry: &Entry, cause: &str, journal: &Journal) {
        let Entry { seq, event } = entry;
        let name = self.name();
        self.outlet.notice(format_args!(
            "{name}: gave up on {} {}: {cause}",
            event.kind.name(),
            event.id
        ));
        let _ = journal.with_store(|store| store.reject(name, *seq, cause));
        self.finish(entry, journal);
    }

    fn finish(&mut self, entry: &Entry, journal: &Journal) {
        self.seq = entry.seq;
        self.progressed = Instant::now();
        // If the disk is full, the worst that can come of it is a repeat after a restart.
        let _ = journal.with_store(|store| store.set_progress(self.name(), entry.seq));
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::sync::mpsc::{Sender, channel};

    use super::*;
    use crate::EventKind;
    use crate::journal::tests::{open, record};

    /// Answers by the event's camera and the number of the request, and passes on the cameras that it takes.
    struct Fake {
        answer: fn(&str, usize) -> Result<(), Failure>,
        requests: usize,
        taken: Sender<String>,
    }

    impl Receiver for Fake {
        fn name(&self) -> &'static str {
            "fake"
        }

        fn send(&mut self, event: &Event) -> Result<(), Failure> {
            self.requests += 1;
            (self.answer)(&event.camera, self.requests)?;
            self.taken.send(event.camera.clone()).unwrap();
            Ok(())
        }
    }

    /// What the receiver takes in five tries, once these events are added to the log.
    fn taken(
        folder: &Path,
        cameras: &[&str],
        answer: fn(&str, usize) -> Result<(), Failure>,
    ) -> String {
        let (journal, outlet, _outputs) = open(folder);
        let (sender, taken) = channel();
        let fake = Fake { answer, requests: 0, taken: sender };
        let mut courier = Courier::new(Box::new(fake), &journal, &outlet).unwrap();
        record(&journal, cameras);
        for _ in 0..5 {
            let _ = courier
                .deliver(&journal.after(courier.seq, BATCH, Duration::ZERO).unwrap(), &journal);
        }
        taken.try_iter().collect()
    }

    fn refused() -> Result<(), Failure> {
        Err(Failure::Refused("404".into(), Duration::ZERO))
    }

    #[test]
    fn events_wait_in_order_through_outages_and_restarts() {
        let folder = tempfile::tempdir().unwrap();
        let flaky = |_: &str, request| {
            if request == 3 { Ok(()) } else { Err(Failure::Outage("503".into())) }
        };
        assert_eq!(taken(folder.path(), &["a", "b", "c"], flaky), "a");
        assert_eq!(taken(folder.path(), &["d"], |_, _| refused()), "");
        assert_eq!(taken(folder.path(), &["e"], |_, _| Ok(())), "bcde");
        assert_eq!(taken(folder.path(), &[], |_, _| Ok(())), "");
    }

    #[test]
    fn an_event_that_is_never_taken_blocks_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let choosy = |camera: &str, _| match camera {
            "x" => refused(),
            "y" => Err(Failure::Rejected("400".into())),
            _ => Ok(()),
        };
        assert_eq!(taken(folder.path(), &["y", "a", "x", "y", "x", "b"], choosy), "ab");
        let log = rusqlite::Connection::open(folder.path().join("events.db")).unwrap();
        let rejected = log.query_row("SELECT group_concat(seq) FROM rejections", [], |row| {
            row.get::<_, String>(0)
        });
        assert_eq!(rejected.unwrap(), "1,3,4,5");
    }

    #[test]
    fn a_receiver_that_is_mended_in_mid_try_loses_nothing() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(
            taken(folder.path(), &["a", "b"], |_, request| if request > 1 {
                Ok(())
            } else {
                refused()
            }),
            "ba"
        );
    }

    #[test]
    fn a_delivery_is_late_from_three_seconds() {
        for (age, late) in [(0, false), (3, true), (-3600, true)] {
            let event = Event::new(
                EventKind::Online,
                "a",
                Timestamp::now() - SignedDuration::from_secs(age),
            );
            assert_eq!(
                payload(&event),
                event.to_json().replace('}', &format!(",\"late\":{late}}}"))
            );
        }
    }
}
