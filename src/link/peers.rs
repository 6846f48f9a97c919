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
        let lists = &self.definitions.rank_lists;
        let list = match self.definitions.comm(comm).members {
            Members::Intra(side) => side.numbering,
            Members::Own => return (peer == 0).then_some(self.own),
            Members::Unknown => return None,
            Members::Inter(a, b) => {
                (*self.remote_sides.entry(comm).or_insert_with(|| {
                    let remote_of = [(a, b), (b, a)].into_iter();
                    let mut sides =
                        remote_of.filter(|(own, _)| lists[own.members].contains(&Some(self.own)));
                    sides.next().map(|(_, remote)| remote.numbering)
                }))?
            }
        };
        *lists[list].get(peer as usize)?
    }
}
