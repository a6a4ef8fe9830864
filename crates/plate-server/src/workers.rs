//! The threads that read pictures.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread::Scope;

use plate_pipeline::{OptionError, Options, ReadPlates, Record};
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::upload::Upload;

pub struct Job {
    pub upload: Upload,
    pub options: Options,
    /// It is held as long as the picture is, even if the client has gone.
    pub place: OwnedSemaphorePermit,
    pub answer: oneshot::Sender<Result<Record, OptionError>>,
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
            for Job { upload, options, place, answer } in jobs.filter(|job| !job.answer.is_closed())
            {
                // A panic costs one request, and not a thread.
                let read = || {
                    let is_adjusted = options != Options::default();
                    let adjusted = is_adjusted.then(|| reader.adjusted(options)).transpose()?;
                    let reader =
                        adjusted.as_deref().map_or(reader, |adjusted| adjusted as &dyn ReadPlates);
                    Ok(Record::of_bytes(reader, &upload.name, &upload.bytes))
                };
                let record = catch_unwind(AssertUnwindSafe(read));
                drop((upload, place));
                let _ = record.map(|record| answer.send(record));
            }
        });
    }
    sender
}
