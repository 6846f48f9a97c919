//! An open trace, with what is worked out on first use.

use crate::analysis::{DerivedData, Graph, QueryContext, Waits};
use crate::engine::build::{GraphIndex, IndexedTrace, memory_needs};
use crate::model::{Error, Result};
use crate::store::{Budget, GraphNodes};
use std::sync::{Arc, OnceLock};

pub(crate) struct Trace {
    pub indexed: Arc<IndexedTrace>,
    pub budget: Budget,
    waits: OnceLock<Waits>,
    /// Present if `indexed` is an event graph.
    origin: Option<GraphOrigin>,
}

/// The trace that an event graph was made from, and the way back to its calls.
struct GraphOrigin {
    timed: Arc<IndexedTrace>,
    nodes: GraphNodes,
}

impl Trace {
    pub fn new(indexed: Arc<IndexedTrace>, budget: Budget) -> Trace {
        Trace { indexed, budget, waits: OnceLock::new(), origin: None }
    }

    pub fn of_graph(timed: Arc<IndexedTrace>, graph: GraphIndex, budget: Budget) -> Trace {
        let indexed = Arc::new(IndexedTrace::new(timed.location.clone(), graph.index));
        let origin = GraphOrigin { timed, nodes: graph.nodes };
        Trace { origin: Some(origin), ..Trace::new(indexed, budget) }
    }

    /// Withdraws a damaged index from the cache, so that the next opening builds a new one.
    pub fn discard(&self) {
        self.indexed.index.discard();
        if let Some(origin) = &self.origin {
            origin.timed.index.discard();
        }
    }

    /// Returns the waits only if they have been loaded or worked out already.
    pub(super) fn known_waits(&self) -> Option<&Waits> {
        self.waits.get()
    }

    pub(super) fn as_graph(&self) -> Option<Graph<'_>> {
        let origin = self.origin.as_ref()?;
        Some(Graph { index: &self.indexed.index, timed: &origin.timed.index, nodes: &origin.nodes })
    }
}

impl DerivedData for Trace {
    /// Returns the waits, building them on first use. This is not locked: a rayon thread that held
    /// the lock could steal a second such request and deadlock. The first result is kept.
    fn waits(&self, context: &QueryContext) -> Result<&Waits> {
        if let Some(waits) = self.waits.get() {
            return Ok(waits);
        }
        let index = &self.indexed.index;
        if index.links().is_none() {
            return Err(Error::unusable("Waits need all of the trace.", "Load it again."));
        }
        let waits = match Waits::open(index) {
            Some(stored) => stored,
            None => {
                let memory_bytes = memory_needs::for_waits(self.budget, index)?.report_bytes();
                Waits::build(&QueryContext { memory_bytes, ..*context })?
            }
        };
        Ok(self.waits.get_or_init(|| waits))
    }

    fn graph(&self) -> Result<Graph<'_>> {
        self.as_graph().ok_or_else(|| Error::Internal("the event graph is not open".into()))
    }
}
