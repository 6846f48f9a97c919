//! A trace being looked at. Nothing here waits for the disk unless its name says so.

use super::opener::Opener;
use super::protocol::{Options, Phase, Request, RequestId, Update};
use super::trace::{Messenger, Trace};
use super::workers::{guarded, lower_priority};

use crate::model::{Cancel, Error, Result};

use crossbeam_channel::{Receiver, Sender};
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Called from any thread after an update is sent, with whether more replies are being made.
pub(crate) type Wake = Box<dyn Fn(bool) + Send + Sync>;

/// Frames come before tiles, and tiles before importing and tables.
const PICTURE_NICENESS: i32 = 10;
const BULK_NICENESS: i32 = 17;
/// A request that is answered this soon reports no progress.
const QUIET: Duration = Duration::from_millis(150);

struct Shared {
    trace: RwLock<Option<Arc<Trace>>>,
    updates: Sender<Update>,
    unanswered: AtomicUsize,
    wake: Wake,
    /// Holds a token for each page that has not been taken, so that a slow reader slows the writer.
    pages: (Sender<()>, Receiver<()>),
}

impl Shared {
    fn trace(&self) -> Option<Arc<Trace>> {
        self.trace.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn send(&self, update: Update) {
        if self.updates.send(update).is_ok() {
            (self.wake)(self.unanswered.load(Ordering::SeqCst) > 0);
        }
    }
}

pub(crate) struct Session {
    shared: Arc<Shared>,
    pool: Arc<ThreadPool>,
    /// For requests that may take long, so that they never hold up the picture.
    slow_pool: ThreadPool,
    /// For searches and records, which a table must not hold up either.
    lookup_pool: ThreadPool,
    /// For working out the waits, which takes as long as the import.
    analysis_pool: ThreadPool,
    updates: Receiver<Update>,
    loader: Option<JoinHandle<()>>,
    loading: Cancel,
    pending: FxHashMap<RequestId, Cancel>,
    requests: u64,
}

impl Session {
    pub fn open(path: &Path, options: &Options, wake: Wake) -> Result<Session> {
        let no_thread = |cause: &dyn std::fmt::Display| {
            Error::Internal(format!("no thread can start: {cause}"))
        };
        let politeness = i32::from(options.is_interactive);
        let new_pool = |niceness: i32| {
            let builder = ThreadPoolBuilder::new().num_threads(options.budget.threads);
            let builder = builder.start_handler(move |_| lower_priority(niceness * politeness));
            builder.build().map_err(|cause| no_thread(&cause))
        };
        let (pool, slow_pool) = (Arc::new(new_pool(PICTURE_NICENESS)?), new_pool(BULK_NICENESS)?);
        let (lookup_pool, analysis_pool) = (new_pool(BULK_NICENESS)?, new_pool(BULK_NICENESS + 2)?);
        // Unbounded is safe: a request has one reply, a few reports, and two pages at a time.
        let (sender, updates) = crossbeam_channel::unbounded();
        let shared = Arc::new(Shared {
            trace: RwLock::default(),
            updates: sender,
            unanswered: AtomicUsize::new(0),
            wake,
            pages: crossbeam_channel::bounded(2),
        });
        let loading = Cancel::default();
        let job = (path.to_owned(), options.clone(), shared.clone(), pool.clone(), loading.clone());
        let loader = std::thread::Builder::new().name("loader".into()).spawn(move || {
            let (path, options, shared, pool, cancel) = job;
            lower_priority(BULK_NICENESS * politeness);
            let opener = Opener {
                options: &options,
                pool: &pool,
                cancel: &cancel,
                send: &|update| shared.send(update),
                serve: &|trace| {
                    *shared.trace.write().unwrap_or_else(PoisonError::into_inner) = Some(trace)
                },
            };
            if let Err(error) = guarded(|| opener.open(&path)) {
                if let Some(trace) = shared.trace() {
                    shared.send(Update::Status(trace.status(Phase::Reading, 0.0)));
                }
                shared.send(Update::Failed(error));
            }
        });
        Ok(Session {
            loader: Some(loader.map_err(|cause| no_thread(&cause))?),
            shared,
            pool,
            slow_pool,
            lookup_pool,
            analysis_pool,
            updates,
            loading,
            pending: FxHashMap::default(),
            requests: 0,
        })
    }

    /// Requests are started in the order they are made.
    pub fn request(&mut self, request: Request) -> RequestId {
        self.requests += 1;
        let (id, cancel, shared) =
            (RequestId(self.requests), Cancel::default(), self.shared.clone());
        self.pending.insert(id, cancel.clone());
        let pool = match request {
            Request::Report(..) | Request::Stream(_) => &self.slow_pool,
            Request::Records(..)
            | Request::Events(..)
            | Request::Matches(..)
            | Request::Find { .. } => &self.lookup_pool,
            Request::AnalyseWaits => &self.analysis_pool,
            _ => &self.pool,
        };
        shared.unanswered.fetch_add(1, Ordering::SeqCst);
        pool.spawn_fifo(move || {
            let trace = shared.trace().ok_or(Error::Internal("the trace is not open yet".into()));
            let started = Instant::now();
            let progress = |share| {
                if started.elapsed() > QUIET {
                    shared.send(Update::Progress(id, share));
                }
            };
            let page = |table| {
                while shared.pages.0.send_timeout((), QUIET).is_err() {
                    cancel.check()?;
                }
                shared.send(Update::Page(id, table));
                cancel.check()
            };
            let reply = guarded(|| {
                trace.clone()?.answer(
                    request,
                    &cancel,
                    &Messenger { progress: &progress, page: &page },
                )
            });
            if let (Err(Error::DamagedIndex(_)), Ok(trace)) = (&reply, trace) {
                trace.index.discard();
            }
            let others = shared.unanswered.fetch_sub(1, Ordering::SeqCst) - 1;
            // The last answer wakes the reader even if it is dropped: earlier ones only asked it to
            // look soon.
            if cancel.check().is_ok() || others == 0 {
                shared.send(Update::Reply(id, reply));
            }
        });
        id
    }

    /// Drops the work for a request. No reply will be seen.
    pub fn cancel(&mut self, id: RequestId) {
        if let Some(cancel) = self.pending.remove(&id) {
            cancel.set();
        }
    }

    pub fn cancel_loading(&self) {
        self.loading.set();
    }

    fn is_wanted(&mut self, update: &Update) -> bool {
        match update {
            Update::Reply(id, _) => self.pending.remove(id).is_some(),
            Update::Page(id, _) => {
                self.shared.pages.1.try_recv().is_ok() && self.pending.contains_key(id)
            }
            Update::Progress(id, _) => self.pending.contains_key(id),
            Update::Opened(..) => {
                self.pending.drain().for_each(|(_, cancel)| cancel.set());
                true
            }
            _ => true,
        }
    }

    pub fn poll(&mut self) -> Option<Update> {
        loop {
            let update = self.updates.try_recv().ok()?;
            if self.is_wanted(&update) {
                return Some(update);
            }
        }
    }

    /// Only while the trace is loading or a request is pending; otherwise nothing ever comes.
    pub fn wait(&mut self) -> Update {
        loop {
            let update = self.updates.recv().unwrap_or(Update::Failed(Error::Cancelled));
            if self.is_wanted(&update) {
                return update;
            }
        }
    }
}

impl Drop for Session {
    /// Waits for the loader to stop, so that it leaves no unfinished index behind.
    fn drop(&mut self) {
        self.loading.set();
        self.pending.values().for_each(Cancel::set);
        if let Some(loader) = self.loader.take() {
            loader.join().ok();
        }
    }
}
