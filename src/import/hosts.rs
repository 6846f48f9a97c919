//! Puts lanes in the order in which they are drawn: by machine, node and rank.

use crate::model::{Definitions, Lane, LaneKind, Lanes, Machine, Node};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// A machine or a node. Its key tells it apart from others of the same name.
pub(super) struct Host<K> {
    pub key: K,
    pub name: String,
}

#[derive(Default)]
pub(super) struct Hosts<K> {
    /// The lowest rank of each machine and each node, which is their order.
    lowest: [FxHashMap<K, usize>; 2],
    by_rank: Vec<([usize; 2], [String; 2])>,
}

impl<K: Hash + Eq> Hosts<K> {
    /// Says where the next rank runs.
    pub fn add(&mut self, machine: Host<K>, node: Host<K>) {
        let ([machines, nodes], rank) = (&mut self.lowest, self.by_rank.len());
        let order =
            [*machines.entry(machine.key).or_insert(rank), *nodes.entry(node.key).or_insert(rank)];
        self.by_rank.push((order, [machine.name, node.name]));
    }

    /// Adds the lanes and their groups to `definitions`. Returns what came with each, by lane.
    pub fn arrange<T>(self, mut lanes: Vec<(Lane, T)>, definitions: &mut Definitions) -> Vec<T> {
        lanes.sort_by_key(|(lane, _)| {
            (
                lane.kind == LaneKind::Counters,
                self.by_rank[lane.rank.index()].0,
                lane.rank,
                lane.kind,
            )
        });
        let mut previous: Option<[usize; 2]> = None;
        for (id, (lane, _)) in
            (0..).zip(&lanes).filter(|(_, (lane, _))| lane.kind != LaneKind::Counters)
        {
            let ((order, [machine, node]), lanes) =
                (&self.by_rank[lane.rank.index()], Lanes::new(id, id + 1));
            match definitions.machines.last_mut() {
                Some(last) if previous.is_some_and(|previous| previous[0] == order[0]) => {
                    last.lanes.end += 1
                }
                _ => definitions.machines.push(Machine { name: machine.clone(), lanes }),
            }
            match definitions.nodes.last_mut() {
                Some(last) if previous == Some(*order) => last.lanes.end += 1,
                _ => definitions.nodes.push(Node { name: node.clone(), lanes }),
            }
            let process = &mut definitions.processes[lane.rank.index()].lanes;
            *process = if process.is_empty() { lanes } else { process.hull(lanes) };
            previous = Some(*order);
        }
        let (lanes, companions) = lanes.into_iter().unzip();
        definitions.lanes = lanes;
        companions
    }
}
