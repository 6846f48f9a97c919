//! Runs numbered jobs on a set of workers that each keep their own files and buffers.

use crate::model::{Error, Result};

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// The first report comes soon, for the first picture; later ones cost the window a redraw each.
const FIRST_TICK: Duration = Duration::from_millis(30);
const LONGEST_TICK: Duration = Duration::from_millis(250);

/// Starts the jobs in order, and calls `tick` on this thread now and then until all are done.
pub(super) fn run<W: Send>(
    workers: &mut [W],
    jobs: usize,
    tick: &dyn Fn(),
    work: impl Fn(&mut W, usize) -> Result<()> + Sync,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let (alive, all_done) = crossbeam_channel::bounded::<()>(0);
    let take_jobs = |worker: &mut W| loop {
        let job = next.fetch_add(1, Ordering::Relaxed);
        if job >= jobs {
            return Ok(());
        }
        work(worker, job).inspect_err(|_| next.store(jobs, Ordering::Relaxed))?;
    };
    std::thread::scope(|scope| {
        let spawn = |worker| {
            let alive = alive.clone();
            scope.spawn(|| (take_jobs(worker), drop(alive)).0)
        };
        let threads: Vec<_> = workers.iter_mut().take(jobs).map(spawn).collect();
        drop(alive);
        let mut wait = FIRST_TICK;
        while all_done.recv_timeout(wait).is_err_and(|error| error.is_timeout()) {
            tick();
            wait = LONGEST_TICK.min(wait * 3 / 2);
        }
        let outcomes: Vec<_> = threads.into_iter().map(|thread| thread.join()).collect();
        outcomes
            .into_iter()
            .try_for_each(|outcome| outcome.unwrap_or_else(|panic| Err(Error::of_panic(panic))))
    })
}

/// Lets the window's thread go first. Threads that this one starts inherit it.
pub(super) fn lower_priority(niceness: i32) {
    // Only on Linux does this concern one thread. If it fails, frames are merely less even.
    #[cfg(target_os = "linux")]
    rustix::process::nice(niceness).ok();
    #[cfg(not(target_os = "linux"))]
    let _ = niceness;
}

/// Turns a panic into an error, so that a fault in one step does not take the window with it.
pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(Error::of_panic(panic)))
}
