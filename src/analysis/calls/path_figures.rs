//! The figures of a call path beyond its time: waiting, waiting caused, the critical path, counters.

use super::call_paths::{CallPaths, Node, NodeId, ROOT};
use super::counter_tracks::CounterSum;
use crate::model::RegionId;
use serde::{Deserialize, Serialize};

/// The figure whose spread over the ranks is shown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum PathFigure {
    #[default]
    Time,
    Calls,
    Waiting,
    Caused,
    CriticalPath,
    /// A counter's name, or `NAME=FORMULA`.
    Counter(String),
}

impl PathFigure {
    pub const WORDS: &str = "time, calls, waiting, caused, critical-path, or a counter";

    pub fn parse(word: &str) -> PathFigure {
        match word {
            "time" => PathFigure::Time,
            "calls" => PathFigure::Calls,
            "waiting" => PathFigure::Waiting,
            "caused" => PathFigure::Caused,
            "critical-path" => PathFigure::CriticalPath,
            counter => PathFigure::Counter(counter.into()),
        }
    }

    pub fn title(&self) -> &str {
        match self {
            PathFigure::Time => "Exclusive time",
            PathFigure::Calls => "Calls",
            PathFigure::Waiting => "Waiting",
            PathFigure::Caused => "Waiting caused",
            PathFigure::CriticalPath => "Critical path",
            PathFigure::Counter(text) => text.split('=').next().unwrap_or(text),
        }
    }
}

/// Each is the path's own, without that of the paths below it.
#[derive(Clone, Default)]
pub(super) struct OwnFigures {
    pub wait_ns: i128,
    pub caused_ns: i128,
    pub critical_ns: i128,
    /// One for each input of the chosen counter, or none if it has no value on the path.
    pub counters: Vec<CounterSum>,
}

impl OwnFigures {
    fn add(&mut self, other: &OwnFigures) {
        self.wait_ns += other.wait_ns;
        self.caused_ns += other.caused_ns;
        self.critical_ns += other.critical_ns;
        CounterSum::add_each(&mut self.counters, &other.counters);
    }

    pub fn has_any_time(&self) -> bool {
        self.wait_ns + self.caused_ns + self.critical_ns > 0
    }
}

/// The root stands for the time outside every call.
pub(super) struct PathFigures {
    pub paths: CallPaths,
    /// One for each node.
    pub own: Vec<OwnFigures>,
}

impl PathFigures {
    pub fn new() -> PathFigures {
        PathFigures { paths: CallPaths::new(), own: vec![OwnFigures::default()] }
    }

    pub fn of_node(&self, node: usize) -> (&Node, &OwnFigures) {
        (&self.paths.nodes[node], &self.own[node])
    }

    pub fn is_used(&self, node: usize) -> bool {
        self.paths.nodes[node].is_used() || self.own[node].has_any_time()
    }

    /// Adds another tree, and returns for each of its nodes the one that it has become here.
    pub fn merge(&mut self, other: &PathFigures) -> Vec<NodeId> {
        self.merge_renamed(other, |region| region)
    }

    pub fn merge_renamed(
        &mut self,
        other: &PathFigures,
        rename: impl Fn(RegionId) -> RegionId,
    ) -> Vec<NodeId> {
        let own_ids = self.paths.merge_renamed(&other.paths, rename);
        self.paths.node_mut(ROOT).exclusive_ns += other.paths.node(ROOT).exclusive_ns;
        self.own.resize(self.paths.nodes.len(), OwnFigures::default());
        for (&id, figures) in own_ids.iter().zip(&other.own) {
            self.own[id as usize].add(figures);
        }
        own_ids
    }
}
