//! Trains several nets at once, while the caller's thread watches them.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread;

use crate::train::Observer;
use crate::{Error, Progress};

/// The result of `work` on each job, in order, and whether `observer` interrupted it. 0 `threads` is one a core.
///
/// After an interruption every job still runs, and is told to stop after its next epoch.
pub(super) fn run<Job: Sync, Done: Send + Sync>(
    jobs: &[Job],
    threads: usize,
    observer: Observer,
    work: impl Fn(&Job, Observer) -> Result<Done, Error> + Sync,
) -> Result<(Vec<Done>, bool), Error> {
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let threads = if threads == 0 { cores() } else { threads };
    let results = Vec::from_iter(jobs.iter().map(|_| OnceLock::new()));
    let next_job = AtomicUsize::new(0);
    let is_interrupted = AtomicBool::new(false);
    let (sender, reports) = mpsc::channel();
    let take_jobs = |sender: mpsc::Sender<_>| {
        let report: Observer = &mut |Progress { epoch, epochs }| {
            let has_gone = sender.send((*epoch, epochs)).is_err();
            match has_gone || is_interrupted.load(Ordering::Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        };
        let claimed = std::iter::repeat_with(|| next_job.fetch_add(1, Ordering::Relaxed));
        for index in claimed.take_while(|&index| index < jobs.len()) {
            results[index].get_or_init(|| work(&jobs[index], report));
        }
    };
    thread::scope(|scope| {
        for sender in vec![sender; threads.min(jobs.len())] {
            let started = thread::Builder::new().spawn_scoped(scope, || take_jobs(sender));
            started.map_err(|_| Error::Unsupported("a thread did not start; ask for fewer"))?;
        }
        for (epoch, epochs) in reports {
            let flow = observer(Progress { epoch: &epoch, epochs });
            is_interrupted.fetch_or(flow.is_break(), Ordering::Relaxed);
        }
        Ok::<_, Error>(())
    })?;
    let done = results.into_iter().map(|result| result.into_inner().expect("every job has run"));
    Ok((done.collect::<Result<_, _>>()?, is_interrupted.into_inner()))
}
