//! The bounded queue from the decoder to the tracker. Frames are read on the way, several at once,
//! and come out in their order.

use std::io;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use plate_pipeline::{Reader, Report};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Fault;
use crate::planes::Planes;
use crate::still::Stillness;

/// Places in the queue beyond one for each job, so that a short burst loses no frame.
const SPARE_PLACES: usize = 4;

/// A frame that has been read.
#[derive(Debug)]
pub struct Shot {
    /// What was read in it.
    pub report: Report,
    /// Its pixels.
    pub planes: Planes,
}

pub enum Message {
    Frame {
        time: f64,
        /// On a live stream, the moment that its times are counted from.
        start: Option<Instant>,
        /// Where the frame will come once it is read. A still frame is not read.
        shot: Option<Receiver<Shot>>,
        /// How many frames have been dropped so far.
        dropped: u64,
    },
    /// A camera's stream was lost, and will be reconnected.
    Lost(Fault),
    /// The video is over, and not all of it was decoded.
    Failed(Fault),
}

/// The reader, which may be replaced while frames are on their way.
pub type SharedReader = Arc<Mutex<Reader>>;

/// The end that frames go into.
pub struct Queue {
    sender: SyncSender<Message>,
    reader: SharedReader,
    pool: ThreadPool,
    stillness: Stillness,
    dropped: u64,
}

impl Queue {
    pub fn new(reader: SharedReader, jobs: usize) -> Result<(Self, Receiver<Message>), Fault> {
        let pool = ThreadPoolBuilder::new().num_threads(jobs.max(1)).build();
        let pool = pool.map_err(|cause| Fault::System(io::Error::other(cause)))?;
        let (sender, receiver) = sync_channel(pool.current_num_threads() + SPARE_PLACES);
        Ok((Self { sender, reader, pool, stillness: Stillness::default(), dropped: 0 }, receiver))
    }

    /// Queues a frame. If the queue is full, the late frame of a live stream is dropped, and any other waits.
    pub fn push_frame(&mut self, time: f64, planes: Planes, start: Option<Instant>, is_late: bool) {
        let is_still = self.stillness.is_still(time, &planes.frame());
        let (promise, shot) = sync_channel(1);
        let shot = (!is_still).then_some(shot);
        match self.sender.try_send(Message::Frame { time, start, shot, dropped: self.dropped }) {
            Err(TrySendError::Full(_)) if start.is_some() && is_late => {
                self.dropped += 1;
                return self.stillness.forget();
            }
            Err(TrySendError::Full(message)) => self.push(message),
            Ok(()) | Err(TrySendError::Disconnected(_)) => {}
        }
        if !is_still {
            let reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner).clone();
            self.pool.spawn_fifo(move || {
                let report = Report::of_frame(&reader, &planes.frame());
                let _ = promise.send(Shot { report, planes });
            });
        }
    }

    /// Waits for room. Nothing happens if the other end is gone.
    pub fn push(&self, message: Message) {
        let _ = self.sender.send(message);
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    fn push(queue: &mut Queue, frames: u8, is_live: bool, is_late: bool) {
        for number in 0..frames {
            let planes = Planes::read(io::repeat(number), 2, 2, true).unwrap().unwrap();
            queue.push_frame(number.into(), planes, is_live.then(Instant::now), is_late);
        }
    }

    #[test]
    fn only_the_late_frames_of_live_streams_are_dropped() {
        let (mut queue, messages) = Queue::new(SharedReader::default(), 1).unwrap();
        push(&mut queue, 20, true, true);
        assert_eq!((messages.try_iter().count(), queue.dropped), (5, 15));

        let taker = thread::spawn(move || messages.iter().count());
        push(&mut queue, 20, true, false);
        push(&mut queue, 20, false, true);
        drop(queue);
        assert_eq!(taker.join().unwrap(), 40);
    }
}
