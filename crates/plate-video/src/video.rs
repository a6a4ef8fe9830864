//! The loop that turns a source's frames into vehicles.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use plate_pipeline::{Reader, Tracker, Vehicle};

use crate::error::{Error, Fault};
use crate::feed::Feed;
use crate::ffmpeg::{Recipe, TICK};
use crate::options::Options;
use crate::queue::{Message, Queue, Shot};
use crate::source::Source;

/// Something that happened in a video.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// The tracker gave a vehicle, read or refused.
    Vehicle(Box<Vehicle<Arc<Shot>>>),
    /// The source gave its first frame, or its first since it was lost.
    Online,
    /// A camera's stream was lost for this reason, and is being reconnected.
    Offline(Error),
    /// This many frames of a live stream have been dropped so far, because the readers were busy.
    Dropped(u64),
}

/// The events of one source, as they happen. If an error comes, it is the last item.
///
/// Dropping it ends ffmpeg.
pub struct Video {
    source: Source,
    /// `None` once the video has ended.
    tracker: Option<Tracker<Arc<Shot>>>,
    messages: Receiver<Message>,
    feed: Option<JoinHandle<()>>,
    abandoned: Arc<AtomicBool>,
    ready: VecDeque<Result<Event, Error>>,
    /// On a live stream, the time of the last frame and when it was taken from the queue.
    last_frame: Option<(f64, Instant)>,
    is_online: bool,
    dropped: u64,
}

impl Video {
    /// Starts to decode and read `source`. The tracker is set to fuse frames with this reader.
    pub fn open(
        source: Source,
        reader: Reader,
        tracker: Tracker<Arc<Shot>>,
        options: Options,
    ) -> Result<Self, Error> {
        let error = |fault| source.error(fault);
        // A camera does not turn, and an empty road would be searched three times.
        let reader = reader.with_sideways_search(false);
        let tracker = Some(tracker.with_fusion(&reader));
        let (queue, messages) = Queue::new(reader, options.jobs).map_err(error)?;
        let recipe = Recipe::new(source.clone(), options).map_err(error)?;
        let abandoned = Arc::<AtomicBool>::default();
        let flag = Arc::clone(&abandoned);
        let feed = thread::Builder::new().spawn(move || Feed::new(&recipe, queue, flag).run());
        let feed = Some(feed.map_err(|cause| error(Fault::System(cause)))?);
        Ok(Self {
            source,
            tracker,
            messages,
            feed,
            abandoned,
            ready: VecDeque::new(),
            last_frame: None,
            is_online: false,
            dropped: 0,
        })
    }

    /// Handles one message, or one tick without any. Returns `None` after the end.
    fn advance(&mut self) -> Option<()> {
        let tracker = self.tracker.as_mut()?;
        let mut failure = None;
        let vehicles = match self.messages.recv_timeout(TICK) {
            Ok(Message::Frame { time, is_live, shot, dropped }) => {
                self.last_frame = is_live.then(|| (time, Instant::now()));
                if !std::mem::replace(&mut self.is_online, true) {
                    self.ready.push_back(Ok(Event::Online));
                }
                if std::mem::replace(&mut self.dropped, dropped) < dropped {
                    self.ready.push_back(Ok(Event::Dropped(dropped)));
                }
                match shot.and_then(|promise| promise.recv().ok()).map(Arc::new) {
                    Some(shot) => tracker.update_with_pixels(
                        time,
                        &shot.planes.frame(),
                        &shot.report.readings,
                        &shot,
                    ),
                    None => tracker.repeat(time),
                }
            }
            Ok(Message::Lost(fault)) => {
                self.is_online = false;
                self.ready.push_back(Ok(Event::Offline(self.source.error(fault))));
                Vec::new()
            }
            Err(RecvTimeoutError::Timeout) => match self.last_frame {
                Some((time, taken)) => tracker.wait(time + taken.elapsed().as_secs_f64()),
                None => Vec::new(),
            },
            Ok(Message::Failed(fault)) => {
                failure = Some(Err(self.source.error(fault)));
                self.tracker.take()?.finish()
            }
            Err(RecvTimeoutError::Disconnected) => self.tracker.take()?.finish(),
        };
        let events = vehicles.into_iter().map(|vehicle| Ok(Event::Vehicle(Box::new(vehicle))));
        self.ready.extend(events.chain(failure));
        Some(())
    }
}

impl Iterator for Video {
    type Item = Result<Event, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            self.advance()?;
        }
        self.ready.pop_front()
    }
}

impl Drop for Video {
    fn drop(&mut self) {
        self.abandoned.store(true, Ordering::Relaxed);
        // The feed may be waiting for room in the queue.
        self.messages.iter().for_each(drop);
        if let Some(feed) = self.feed.take() {
            let _ = feed.join();
        }
    }
}
