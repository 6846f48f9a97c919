//! Runs numbered jobs on a set of workers that each keep their own files and buffers.

use crate::model::{Error, Result};
use crossbeam_channel::RecvTimeoutError;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The first tick comes soon, for the first picture. Later ones come less and less often, because
/// each costs the window a redraw.
const FIRST_TICK: Duration = Duration::from_millis(30);
const LONGEST_TICK: Duration = Duration::from_millis(250);

/// The workers for which no job is left. The others may borrow their files and buffers.
pub(super) struct IdleWorkers<'w, W>(Mutex<Vec<&'w mut W>>);

impl<'w, W> IdleWorkers<'w, W> {
    fn lock(&self) -> MutexGuard<'_, Vec<&'w mut W>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_empty(&self) -> bool {
        self.lock().is_empty()
    }

    /// Lends up to `max_count` of them to `work`.
    pub fn lend<T>(&self, max_count: usize, work: impl FnOnce(&mut [&'w mut W]) -> T) -> T {
        let mut idle = self.lock();
        let kept = idle.len().saturating_sub(max_count);
        let mut lent = idle.split_off(kept);
        drop(idle);
        let result = work(&mut lent);
        self.lock().append(&mut lent);
        result
    }
}

/// Gives each worker a thread, and starts the jobs `0..job_count` in order. Calls `tick` on this
/// thread now and then until all are done. After an error, no further job is started.
pub(super) fn run<W: Send>(
    workers: &mut [W],
    job_count: usize,
    tick: &dyn Fn(),
    work: impl Fn(&mut W, usize) -> Result<()> + Sync,
) -> Result<()> {
    run_with_idle(workers, job_count, tick, |worker, _, job| work(worker, job))
}

/// Like `run`, but each job is also given the idle workers.
pub(super) fn run_with_idle<'w, W: Send>(
    workers: &'w mut [W],
    job_count: usize,
    tick: &dyn Fn(),
    work: impl Fn(&mut W, &IdleWorkers<'w, W>, usize) -> Result<()> + Sync,
) -> Result<()> {
    let (busy, idle) = workers.split_at_mut(job_count.min(workers.len()));
    let idle = IdleWorkers(Mutex::new(idle.iter_mut().collect()));
    let next_job = AtomicUsize::new(0);
    let take_jobs = |worker: &'w mut W| loop {
        let job = next_job.fetch_add(1, Ordering::Relaxed);
        if job >= job_count {
            idle.lock().push(worker);
            return Ok(());
        }
        if let Err(error) = work(worker, &idle, job) {
            next_job.store(job_count, Ordering::Relaxed);
            return Err(error);
        }
    };
    // Nothing is sent. The channel disconnects when the last thread has dropped its sender.
    let (running, all_stopped) = crossbeam_channel::bounded::<()>(0);
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for worker in busy {
            let running = running.clone();
            threads.push(scope.spawn(move || {
                let _running = running;
                catch_panic(|| take_jobs(worker))
            }));
        }
        drop(running);

        let mut interval = FIRST_TICK;
        while all_stopped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
            tick();
            interval = LONGEST_TICK.min(interval * 3 / 2);
        }
        for thread in threads {
            thread.join().map_err(Error::from_panic)??;
        }
        Ok(())
    })
}

/// Turns a panic into an error, so that a fault in one step does not take the window with it.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(Error::from_panic)?
}
