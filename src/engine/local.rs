//! A trace in this process: a thread loads it, and pools answer the requests.

use super::opener::Opener;
use super::protocol::{Options, Phase, Request, Update};
use super::session::{Carrier, Mailbox, Ticket};
use super::trace::{Messenger, Trace};
use super::workers::{guarded, lower_priority};
use crate::model::{Cancel, Error, Result};
use crate::store::Unpacked;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Frames come before tiles, tiles before importing and tables, and those before the waits.
const PICTURE_NICENESS: i32 = 10;
const BULK_NICENESS: i32 = 17;
const ANALYSIS_NICENESS: i32 = 19;
/// A request that is answered this soon reports no progress.
const QUIET: Duration = Duration::from_millis(150);

#[derive(Default)]
struct Served(RwLock<Option<Arc<Trace>>>);

impl Served {
    fn trace(&self) -> Option<Arc<Trace>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

pub(super) struct Local {
    served: Arc<Served>,
    pool: Arc<ThreadPool>,
    /// For requests that may take long, so that they never hold up the picture.
    slow_pool: ThreadPool,
    /// For searches and records, which a table must not hold up either.
    lookup_pool: ThreadPool,
    /// For working out the waits, which takes as long as the import.
    analysis_pool: ThreadPool,
    /// Its result keeps the files of a packed trace.
    loader: Option<JoinHandle<Option<Unpacked>>>,
    loading: Cancel,
}

impl Local {
    pub fn open(path: &Path, options: &Options, mailbox: Arc<Mailbox>) -> Result<Local> {
        let no_thread = |cause: &dyn std::fmt::Display| {
            Error::Internal(format!("no thread can start: {cause}"))
        };
        let politeness = i32::from(options.is_interactive);
        let new_pool = |niceness: i32| {
            let builder = ThreadPoolBuilder::new().num_threads(options.budget.threads);
            builder
                .start_handler(move |_| lower_priority(niceness * politeness))
                .build()
                .map_err(|cause| no_thread(&cause))
        };
        let mut local = Local {
            served: Arc::default(),
            pool: Arc::new(new_pool(PICTURE_NICENESS)?),
            slow_pool: new_pool(BULK_NICENESS)?,
            lookup_pool: new_pool(BULK_NICENESS)?,
            analysis_pool: new_pool(ANALYSIS_NICENESS)?,
            loader: None,
            loading: Cancel::default(),
        };
        let (path, options) = (path.to_owned(), options.clone());
        let (served, pool, cancel) =
            (local.served.clone(), local.pool.clone(), local.loading.clone());
        let loader = std::thread::Builder::new().name("loader".into()).spawn(move || {
            lower_priority(BULK_NICENESS * politeness);
            let opener = Opener {
                options: &options,
                pool: &pool,
                cancel: &cancel,
                send: &|update| mailbox.send(update),
                serve: &|trace| {
                    *served.0.write().unwrap_or_else(PoisonError::into_inner) = Some(trace)
                },
            };
            guarded(|| opener.open(&path)).unwrap_or_else(|error| {
                served.trace().iter().for_each(|trace| {
                    mailbox.send(Update::Status(trace.status(Phase::Reading, 0.0)))
                });
                mailbox.send(Update::Failed(error));
                None
            })
        });
        local.loader = Some(loader.map_err(|cause| no_thread(&cause))?);
        Ok(local)
    }
}

impl Carrier for Local {
    fn start(&self, request: Request, ticket: Ticket) {
        let pool = match request {
            Request::Report(..) | Request::Stream(_) | Request::Usage(_) | Request::Arrivals(_) => {
                &self.slow_pool
            }
            Request::Records(..)
            | Request::Events(..)
            | Request::Matches(..)
            | Request::Find { .. }
            | Request::Iteration(..) => &self.lookup_pool,
            Request::AnalyseWaits => &self.analysis_pool,
            _ => &self.pool,
        };
        let served = self.served.clone();
        pool.spawn_fifo(move || {
            let (trace, started) = (
                served.trace().ok_or(Error::Internal("the trace is not open yet".into())),
                Instant::now(),
            );
            let progress = |share| {
                if started.elapsed() > QUIET {
                    ticket.progress(share)
                }
            };
            let messenger = Messenger { progress: &progress, page: &|table| ticket.page(table) };
            let reply = guarded(|| trace.clone()?.answer(request, &ticket.cancel, &messenger));
            if let (Err(Error::DamagedIndex(_)), Ok(trace)) = (&reply, trace) {
                trace.discard();
            }
            ticket.reply(reply);
        });
    }

    fn cancel_loading(&self) {
        self.loading.set();
    }
}

impl Drop for Local {
    /// Waits for the loader to stop, so that it leaves no unfinished index behind.
    fn drop(&mut self) {
        self.loading.set();
        self.loader.take().map(JoinHandle::join);
    }
}
