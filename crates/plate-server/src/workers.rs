//! The threads that read pictures.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread::Scope;

use plate_pipeline::{ReadPlates, Record};
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::upload::Upload;

pub struct Job {
    pub upload: Upload,
    /// It is held as long as the picture is, even if the client has gone.
    pub place: OwnedSemaphorePermit,
    pub answer: oneshot::Sender<Record>,
}

/// The threads take jobs in order, until every sender is dropped.
pub fn start<'scope>(
    scope: &'scope Scope<'scope, '_>,
    reader: &'scope dyn ReadPlates,
    threads: usize,
) -> Sender<Job> {
    let (sender, jobs) = mpsc::channel::<Job>();
    for jobs in std::iter::repeat_n(Arc::new(Mutex::new(jobs)), threads.max(1)) {
        scope.spawn(move || {
            let jobs = std::iter::from_fn(|| jobs.lock().ok()?.recv().ok());
            for Job { upload, place, answer } in jobs.filter(|job| !job.answer.is_closed()) {
                // A panic costs one request, and not a thread.
                let read = || Record::of_bytes(reader, &upload.name, &upload.bytes);
                let record = catch_unwind(AssertUnwindSafe(read));
                drop((upload, place));
                let _ = record.map(|record| answer.send(record));
            }
        });
    }
    sender
}
