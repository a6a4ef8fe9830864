//! Parallel work whose results come out in order, as they are ready, in bounded memory.

use std::sync::Mutex;
use std::sync::mpsc::sync_channel;
use std::thread;

/// How many results a job may run ahead, so that one large picture does not idle the other jobs.
const BACKLOG: usize = 64;

/// Runs `work` on up to `jobs` items at once, and hands the results to `take` until that fails.
pub fn map<Item: Send, Done: Send, Error>(
    items: impl Iterator<Item = Item> + Send,
    jobs: usize,
    work: impl Fn(Item) -> Done + Sync,
    mut take: impl FnMut(Done) -> Result<(), Error>,
) -> Result<(), Error> {
    if jobs <= 1 {
        return items.map(work).try_for_each(take);
    }
    let items = Mutex::new(items);
    thread::scope(|scope| {
        let (queue, promises) = sync_channel(jobs * BACKLOG);
        for queue in vec![queue; jobs] {
            let items = &items;
            let work = &work;
            // An item joins the queue under the lock that it was drawn under, which keeps the order.
            let draw = move || {
                let mut items = items.lock().ok()?;
                let item = items.next()?;
                let (result, promise) = sync_channel(1);
                queue.send(promise).ok().map(|()| (item, result))
            };
            scope.spawn(move || {
                for (item, result) in std::iter::from_fn(draw) {
                    let _ = result.send(work(item));
                }
            });
        }
        promises.into_iter().map_while(|promise| promise.recv().ok()).try_for_each(&mut take)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::time::Duration;

    use super::*;

    #[test]
    fn results_keep_their_order() {
        for jobs in [1, 3, 50] {
            let mut results = Vec::new();
            let work = |item: u64| {
                thread::sleep(Duration::from_micros(item % 3 * 300));
                item
            };
            let take = |result| {
                results.push(result);
                Ok::<_, ()>(())
            };
            assert_eq!((map(0..30, jobs, work, take), results), (Ok(()), (0..30).collect()));
        }
    }

    #[test]
    fn endless_work_stays_near_its_taker_and_stops_with_it() {
        let started = AtomicUsize::new(0);
        let work = |_| started.fetch_add(1, Ordering::Relaxed);
        let take = |_| {
            thread::sleep(Duration::from_millis(20));
            Err("closed")
        };
        assert_eq!(map(0.., 2, work, take), Err("closed"));
        assert!(started.into_inner() <= 2 * BACKLOG + 1);
    }
}
