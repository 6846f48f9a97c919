//! From a rank within a communicator to the process that it means.

use crate::model::{CommId, Definitions, Members, Rank};
use rustc_hash::FxHashMap;

/// One process's view of its communicators.
pub(super) struct Peers<'a> {
    definitions: &'a Definitions,
    own: Rank,
    /// For each inter-communicator met so far, the list of the other side.
    remote_sides: FxHashMap<CommId, Option<usize>>,
}

impl<'a> Peers<'a> {
    pub fn new(definitions: &'a Definitions, own: Rank) -> Peers<'a> {
        Peers { definitions, own, remote_sides: FxHashMap::default() }
    }

    #[inline(always)]
    pub fn resolve(&mut self, comm: CommId, peer: u32) -> Option<Rank> {
        let Members::Inter(a, b) = self.definitions.comm(comm).members else {
            return self.definitions.peer(comm, self.own, peer);
        };
        let list = self
            .remote_sides
            .entry(comm)
            .or_insert_with(|| self.definitions.remote_list([a, b], self.own));
        *self.definitions.rank_lists[(*list)?].get(peer as usize)?
    }
}
