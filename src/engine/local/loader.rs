//! The loader thread's work: it opens the trace, and tells the session how that goes.

use crate::engine::answer::Trace;
use crate::engine::build::{
    BuildContext, BuildObserver, IndexedTrace, SingleProcess, catch_panic, ensure_graph_index,
    ensure_index, ensure_predicted_index,
};
use crate::engine::session::{Mailbox, Options, Phase, Update};
use crate::model::{Cancel, Error, Result};
use rayon::ThreadPool;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

/// The trace that answers queries at present. The loader sets it, and replaces it when the clocks
/// have been repaired.
#[derive(Default)]
pub(super) struct ServedTrace(RwLock<Option<Arc<Trace>>>);

impl ServedTrace {
    pub fn get(&self) -> Option<Arc<Trace>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn set(&self, trace: Trace) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(trace));
    }
}

pub(super) struct Loader<'a> {
    pub options: &'a Options,
    pub pool: &'a ThreadPool,
    pub cancel: &'a Cancel,
    pub mailbox: &'a Mailbox,
    pub served: &'a ServedTrace,
}

impl Loader<'_> {
    /// Its last update is a status with `Phase::Done`, or else `Update::Failed`.
    pub fn run(&self, path: &Path) {
        let Err(error) = catch_panic(|| self.load(path)) else {
            return;
        };
        // What was read since the last report can still be shown.
        if let Some(trace) = self.served.get() {
            self.mailbox.send(Update::Status(trace.indexed.status(Phase::Reading, 0.0)));
        }
        self.mailbox.send(Update::Failed(error));
    }

    fn load(&self, path: &Path) -> Result<()> {
        let context = BuildContext {
            options: self.options,
            group: &SingleProcess,
            observer: self,
            pool: self.pool,
            cancel: self.cancel,
        };
        let ensured = ensure_index(path, &context)?;
        match ensured.trace {
            Some(timed) if self.options.is_graph => self.load_graph(timed),
            Some(recorded) if !self.options.changes.is_empty() => {
                self.load_prediction(&recorded, &context)
            }
            _ => Ok(()),
        }
    }

    fn load_graph(&self, timed: Arc<IndexedTrace>) -> Result<()> {
        let budget = self.options.budget;
        let graph =
            ensure_graph_index(&timed.index, budget, self.cancel, &|share| self.opening(share));
        if let Err(Error::DamagedIndex(_)) = graph {
            timed.index.discard();
        }
        self.serve(Trace::of_graph(timed, graph?, budget), Phase::Done, 1.0);
        Ok(())
    }

    fn load_prediction(&self, recorded: &IndexedTrace, context: &BuildContext) -> Result<()> {
        let predicted = ensure_predicted_index(recorded, context);
        if let Err(Error::DamagedIndex(_)) = predicted {
            recorded.index.discard();
        }
        self.serve(Trace::new(Arc::new(predicted?), self.options.budget), Phase::Done, 1.0);
        Ok(())
    }

    fn serve(&self, trace: Trace, phase: Phase, share: f32) {
        let opened = Update::Opened(trace.indexed.info(), trace.indexed.status(phase, share));
        self.served.set(trace);
        self.mailbox.send(opened);
    }
}

impl BuildObserver for Loader<'_> {
    fn opening(&self, share: f32) {
        self.mailbox.send(Update::Opening(share));
    }

    fn progress(&self, indexed: &Arc<IndexedTrace>, phase: Phase, share: f32) {
        if self.options.is_graph || !self.options.changes.is_empty() {
            // Such a session shows nothing of the trace itself, only how far its import is.
            if phase != Phase::Done {
                self.opening(share);
            }
            return;
        }
        let is_served = self.served.get().is_some_and(|trace| Arc::ptr_eq(&trace.indexed, indexed));
        if is_served {
            self.mailbox.send(Update::Status(indexed.status(phase, share)));
        } else {
            self.serve(Trace::new(indexed.clone(), self.options.budget), phase, share);
        }
    }
}
