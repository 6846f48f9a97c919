//! What the view knows about its trace, and how far the import has come.

use crate::analysis::ChosenCounter;
use crate::engine::{Phase, Status, TraceInfo};
use crate::model::{CommId, CounterId, Definitions, Error, LaneId, Lanes};
use crate::view::geometry::{Tier, TimeDomain};
use rustc_hash::FxHashMap;

pub(crate) struct TraceState {
    info: TraceInfo,
    status: Status,
    is_loading: bool,
    failure: Option<Error>,
    /// The position of each RMA window in `Status::windows`.
    window_numbers: FxHashMap<CommId, usize>,
}

impl TraceState {
    pub fn new(info: TraceInfo, status: Status) -> TraceState {
        let mut trace = TraceState {
            info,
            status: Status::default(),
            is_loading: true,
            failure: None,
            window_numbers: FxHashMap::default(),
        };
        trace.set_status(status);
        trace
    }

    pub fn set_status(&mut self, status: Status) {
        self.is_loading = status.phase != Phase::Done;
        self.window_numbers = status.windows.iter().map(|window| window.comm).zip(0..).collect();
        self.status = status;
    }

    pub fn stop_loading(&mut self) {
        self.is_loading = false;
    }

    pub fn fail(&mut self, error: Error) {
        self.failure = Some(error);
    }

    pub fn info(&self) -> &TraceInfo {
        &self.info
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    pub fn definitions(&self) -> &Definitions {
        &self.info.definitions
    }

    pub fn domain(&self) -> TimeDomain {
        TimeDomain::of(self.definitions())
    }

    /// Whether more of the trace is still to come.
    pub fn is_loading(&self) -> bool {
        self.is_loading
    }

    /// Returns why a query failed. Nothing more is asked after that.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// Whether the trace is read, and has anything that makes one lane wait for another.
    pub fn can_wait(&self) -> bool {
        self.status.can_wait(self.definitions())
    }

    pub fn can_predict(&self) -> bool {
        self.status.phase == Phase::Done && !self.definitions().is_logical
    }

    /// Returns the position of an RMA window in `Status::windows`.
    pub fn window_number(&self, window: CommId) -> Option<usize> {
        self.window_numbers.get(&window).copied()
    }

    /// Returns the name of a communicator or an RMA window.
    pub fn comm_name(&self, comm: CommId) -> String {
        crate::analysis::window_name(self.definitions(), &self.status.windows, comm)
    }

    /// Returns the counters that have values, in order. One may come more than once.
    pub fn counters(&self) -> impl Iterator<Item = CounterId> {
        self.status.counters.iter().map(|(counter, _)| *counter)
    }

    pub fn counter_named(&self, name: &str) -> Option<CounterId> {
        self.counters().find(|counter| self.definitions().counters[counter.index()].name == name)
    }

    /// Reads a counter's name, or `NAME=FORMULA`. The error is a sentence for the user.
    pub fn choose_counter(&self, text: &str) -> Result<ChosenCounter, String> {
        ChosenCounter::parse(text, |name| self.counter_named(name))
    }

    /// Returns the lanes on which a counter has values.
    pub fn lanes_of_counter(&self, counter: CounterId) -> Vec<Lanes> {
        let entries = self.status.counters.iter().filter(|(known, _)| *known == counter);
        entries.map(|(_, lanes)| *lanes).collect()
    }

    /// Returns the lanes of the machine, node or process that a lane belongs to.
    pub fn group_of(&self, lane: LaneId, tier: Tier) -> Option<Lanes> {
        let definitions = self.definitions();
        let has_lane = |lanes: &Lanes| lanes.contains(lane);
        match tier {
            Tier::Machine => {
                definitions.machines.iter().map(|machine| machine.lanes).find(has_lane)
            }
            Tier::Node => definitions.nodes.iter().map(|node| node.lanes).find(has_lane),
            Tier::Process => Some(self.process_lanes(lane)),
            Tier::Lane => None,
        }
    }

    /// Returns all lanes of the process that a lane belongs to.
    pub fn process_lanes(&self, lane: LaneId) -> Lanes {
        let definitions = self.definitions();
        definitions.processes[definitions.lane(lane).rank.index()].lanes
    }
}
