//! The loop that turns a source's frames into vehicles.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use plate_pipeline::{Reader, Region, Tracker, Vehicle};

use crate::error::{Error, Fault};
use crate::feed::Feed;
use crate::ffmpeg::{Recipe, TICK};
use crate::options::Options;
use crate::queue::{Message, Queue, SharedReader, Shot};
use crate::source::Source;

/// Something that happened in a video.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// The tracker gave a vehicle, read or refused.
    Vehicle(Box<Vehicle<Arc<Shot>>>),
    /// The frame at this time was read, and the vehicles that it made due have been given.
    Frame(f64, Arc<Shot>),
    /// The source gave its first frame, or its first since it was lost.
    Online,
    /// A camera's stream was lost for this reason, and is being reconnected.
    Offline(Error),
    /// This many frames of a live stream have been dropped so far, because the readers were busy.
    /// It comes when their number reaches 1, 10, 100 and so on.
    Dropped(u64),
}

/// The events of one source, as they happen. If an error comes, it is the last item.
///
/// Dropping it ends ffmpeg.
pub struct Video {
    source: Source,
    /// `None` once the video has ended.
    tracker: Option<Tracker<Arc<Shot>>>,
    reader: SharedReader,
    messages: Receiver<Message>,
    feed: Option<JoinHandle<()>>,
    abandoned: Arc<AtomicBool>,
    ready: VecDeque<Result<Event, Error>>,
    /// On a live stream, the moment that its times are counted from.
    start: Option<Instant>,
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
        let reader = Arc::new(Mutex::new(reader));
        let (queue, messages) = Queue::new(Arc::clone(&reader), options.jobs).map_err(error)?;
        let recipe = Recipe::new(source.clone(), options).map_err(error)?;
        let abandoned = Arc::<AtomicBool>::default();
        let flag = Arc::clone(&abandoned);
        let feed = thread::Builder::new().spawn(move || Feed::new(&recipe, queue, flag).run());
        let feed = Some(feed.map_err(|cause| error(Fault::System(cause)))?);
        Ok(Self {
            source,
            tracker,
            reader,
            messages,
            feed,
            abandoned,
            ready: VecDeque::new(),
            start: None,
            last_frame: None,
            is_online: false,
            dropped: 0,
        })
    }

    /// Has the frames from now on read with another region, or with none.
    pub fn set_region(&self, region: Option<Region>) {
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        *reader = reader.clone().with_region(region);
    }

    /// How long ago the frame at `time` was taken, if the source is live.
    pub fn age(&self, time: f64) -> Option<Duration> {
        let seconds = self.start?.elapsed().as_secs_f64() - time;
        Some(Duration::try_from_secs_f64(seconds).unwrap_or_default())
    }

    /// Handles one message, or one tick without any. Returns `None` after the end.
    fn advance(&mut self) -> Option<()> {
        let tracker = self.tracker.as_mut()?;
        let mut last = None;
        let vehicles = match self.messages.recv_timeout(TICK) {
            Ok(Message::Frame { time, start, shot, dropped }) => {
                self.start = start;
                self.last_frame = start.map(|_| (time, Instant::now()));
                if !std::mem::replace(&mut self.is_online, true) {
                    self.ready.push_back(Ok(Event::Online));
                }
                if std::mem::replace(&mut self.dropped, dropped).checked_ilog10()
                    < dropped.checked_ilog10()
                {
                    self.ready.push_back(Ok(Event::Dropped(dropped)));
                }
                match shot.and_then(|promise| promise.recv().ok()).map(Arc::new) {
                    Some(shot) => {
                        last = Some(Ok(Event::Frame(time, Arc::clone(&shot))));
                        let Shot { planes, report } = &*shot;
                        tracker.update_with_pixels(time, &planes.frame(), &report.readings, &shot)
                    }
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
                last = Some(Err(self.source.error(fault)));
                self.tracker.take()?.finish()
            }
            Err(RecvTimeoutError::Disconnected) => self.tracker.take()?.finish(),
        };
        let events = vehicles.into_iter().map(|vehicle| Ok(Event::Vehicle(Box::new(vehicle))));
        self.ready.extend(events.chain(last));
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
