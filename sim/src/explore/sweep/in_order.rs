//! Parallel work whose results are taken in order.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

/// Results that came early, and the consumer that waits for its turn.
struct Queue<T, F> {
    early: BTreeMap<u64, T>,
    next: u64,
    take: Option<F>,
}

/// Gives `take` the result of `work` on 0, 1, 2, … up to `count`, until it breaks.
///
/// Threads claim indices one at a time, where a parallel iterator would split the range. So what is done is always
/// nearly a prefix: little waits in memory, and little is thrown away at a break.
pub(super) fn map<T: Send>(
    count: u64,
    jobs: Option<NonZeroUsize>,
    work: impl Fn(u64) -> T + Sync,
    take: impl FnMut(T) -> ControlFlow<()> + Send,
) {
    let unclaimed = AtomicU64::new(0);
    let queue = Mutex::new(Queue { early: BTreeMap::new(), next: 0, take: Some(take) });
    let worker = || {
        // However one worker ends, a panic included, the others start nothing more.
        let _stop = StopOnDrop { unclaimed: &unclaimed, count };
        let claim = |index| (index < count).then_some(index + 1);
        while let Ok(index) = unclaimed.try_update(Ordering::Relaxed, Ordering::Relaxed, claim) {
            let result = work(index);
            if !queue.lock().is_ok_and(|mut queue| queue.offer(index, result)) {
                return;
            }
        }
    };
    let threads = jobs.map_or_else(rayon::current_num_threads, NonZeroUsize::get);
    let threads = threads.min(usize::try_from(count).unwrap_or(usize::MAX));
    // A pool of its own, so that sweeps started from several threads do not wait for each other.
    match (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build()) {
        Some(Ok(pool)) => drop(pool.broadcast(|_| worker())),
        // The result is the same on one thread, if the system has no more to give.
        None | Some(Err(_)) => worker(),
    }
}

impl<T, F: FnMut(T) -> ControlFlow<()>> Queue<T, F> {
    /// Says whether more results are wanted.
    fn offer(&mut self, index: u64, result: T) -> bool {
        self.early.insert(index, result);
        while let Some(take) = &mut self.take
            && let Some(result) = self.early.remove(&self.next)
        {
            self.next += 1;
            if take(result).is_break() {
                self.take = None;
            }
        }
        self.take.is_some()
    }
}

struct StopOnDrop<'a> {
    unclaimed: &'a AtomicU64,
    count: u64,
}

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.unclaimed.store(self.count, Ordering::Relaxed);
    }
}
