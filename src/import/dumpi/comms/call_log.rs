//! The calls of a rank that are kept in memory, to be replayed once those of all ranks are known.

use crate::import::dumpi::decode::{Arguments, CallRecord, Layout, StatusStorage};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::hash::{Hash, Hasher};

/// An estimate of what the allocator and the table add to each distinct call.
const OVERHEAD_BYTES: usize = 32;

/// A call that creates, names or frees a communicator, a group or an RMA window.
#[derive(Clone)]
pub(crate) struct LoggedCall {
    layout: &'static Layout,
    argument_bytes: Box<[u8]>,
    /// What `MPI_Comm_rank` returned for the new communicator, if the program asked.
    pub queried_rank: Option<u32>,
    /// What `MPI_Comm_size` returned for the new communicator, if the program asked.
    pub queried_size: Option<u32>,
}

impl LoggedCall {
    pub(super) fn arguments(&self) -> Arguments<'_> {
        // None of the logged calls has a status.
        Arguments::new(self.layout, &self.argument_bytes, StatusStorage::Omitted)
    }

    fn identity(&self) -> impl Eq + Hash {
        (self.layout.id, &self.argument_bytes, self.queried_rank, self.queried_size)
    }
}

impl PartialEq for LoggedCall {
    fn eq(&self, other: &LoggedCall) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for LoggedCall {}

impl Hash for LoggedCall {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// A program that makes many communicators repeats a few calls, so each is kept only once.
#[derive(Default)]
pub(crate) struct CallLog {
    distinct: IndexSet<LoggedCall, FxBuildHasher>,
    distinct_bytes: usize,
    /// For each call, its position in `distinct`.
    order: Vec<u32>,
}

impl CallLog {
    /// Returns the call's position in the log.
    pub fn push(&mut self, record: &CallRecord) -> usize {
        let entry = self.intern(LoggedCall {
            layout: record.layout,
            argument_bytes: record.argument_bytes.into(),
            queried_rank: None,
            queried_size: None,
        });
        self.order.push(entry);
        self.order.len() - 1
    }

    /// Keeps the first rank and the first size that are asked of the result of a constructor.
    pub fn note_query(&mut self, position: usize, rank: Option<u32>, size: Option<u32>) {
        let known = &self.distinct[self.order[position] as usize];
        let queried_rank = known.queried_rank.or(rank);
        let queried_size = known.queried_size.or(size);
        if queried_rank != known.queried_rank || queried_size != known.queried_size {
            self.order[position] =
                self.intern(LoggedCall { queried_rank, queried_size, ..known.clone() });
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.distinct_bytes + size_of_val(self.order.as_slice())
    }

    pub(super) fn get(&self, position: usize) -> Option<&LoggedCall> {
        Some(&self.distinct[*self.order.get(position)? as usize])
    }

    fn intern(&mut self, call: LoggedCall) -> u32 {
        let bytes = size_of::<LoggedCall>() + OVERHEAD_BYTES + call.argument_bytes.len();
        let (entry, is_new) = self.distinct.insert_full(call);
        if is_new {
            self.distinct_bytes += bytes;
        }
        entry as u32
    }
}
