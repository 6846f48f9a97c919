//! Puts lanes in the order in which they are drawn: by machine, node and rank.

use crate::model::{Definitions, Lane, LaneKind, Lanes, Machine, Node};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// A machine or a node. Its key tells it apart from others of the same name.
pub(super) struct Host<K> {
    pub key: K,
    pub name: String,
}

/// Collects where each rank runs.
#[derive(Default)]
pub(super) struct Hosts<K> {
    lowest_rank_of_machine: FxHashMap<K, usize>,
    lowest_rank_of_node: FxHashMap<K, usize>,
    /// Indexed by rank.
    placements: Vec<Placement>,
}

/// Where one rank runs.
struct Placement {
    order: HostOrder,
    machine_name: String,
    node_name: String,
}

/// Identifies a machine and a node, each by its lowest rank. They are drawn in that order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HostOrder {
    machine: usize,
    node: usize,
}

impl<K: Hash + Eq> Hosts<K> {
    /// Records where the next rank runs. Ranks must be added in ascending order, from 0.
    pub fn add(&mut self, machine: Host<K>, node: Host<K>) {
        let rank = self.placements.len();
        let order = HostOrder {
            machine: *self.lowest_rank_of_machine.entry(machine.key).or_insert(rank),
            node: *self.lowest_rank_of_node.entry(node.key).or_insert(rank),
        };
        self.placements.push(Placement { order, machine_name: machine.name, node_name: node.name });
    }

    /// Sorts the lanes, and adds them with their machines and nodes to `definitions`.
    ///
    /// Each lane comes with a value of the reader's own. Those are returned in the lanes' new
    /// order.
    pub fn arrange<T>(self, lanes: Vec<(Lane, T)>, definitions: &mut Definitions) -> Vec<T> {
        let mut keyed = Vec::with_capacity(lanes.len());
        let mut kind = LaneKind::Thread;
        for (lane, value) in lanes {
            // An extra lane stays after the lane that it belongs to.
            if lane.kind != LaneKind::Extra {
                kind = lane.kind;
            }
            let host_order = self.placements[lane.rank.index()].order;
            // Lanes that hold only counters come last.
            let key = (kind == LaneKind::Counters, host_order, lane.rank, kind);
            keyed.push((key, (lane, value)));
        }
        keyed.sort_by_key(|(key, _)| *key);
        let lanes = keyed.into_iter().map(|(_, lane)| lane);
        let (lanes, values): (Vec<Lane>, Vec<T>) = lanes.unzip();
        self.define_groups(&lanes, definitions);
        definitions.lanes = lanes;
        values
    }

    /// Gives each machine, node and process its range of the sorted lanes.
    fn define_groups(&self, lanes: &[Lane], definitions: &mut Definitions) {
        let mut previous: Option<HostOrder> = None;
        for (id, lane) in (0..).zip(lanes) {
            if lane.kind == LaneKind::Counters {
                continue;
            }
            let Placement { order, machine_name, node_name } = &self.placements[lane.rank.index()];
            let is_same_machine =
                previous.is_some_and(|previous| previous.machine == order.machine);
            let is_same_node = previous == Some(*order);
            previous = Some(*order);

            let lanes = Lanes::new(id, id + 1);
            match definitions.machines.last_mut() {
                Some(machine) if is_same_machine => machine.lanes.end += 1,
                _ => definitions.machines.push(Machine { name: machine_name.clone(), lanes }),
            }
            match definitions.nodes.last_mut() {
                Some(node) if is_same_node => node.lanes.end += 1,
                _ => definitions.nodes.push(Node { name: node_name.clone(), lanes }),
            }
            let process = &mut definitions.processes[lane.rank.index()];
            process.lanes =
                if process.lanes.is_empty() { lanes } else { process.lanes.hull(lanes) };
        }
    }
}
