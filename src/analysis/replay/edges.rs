//! Collects the dependencies of a time slice as edges.

use super::leaders::Leaders;
use crate::analysis::waits::{Arrival, Blocked, Collector, Dependency, Meeting};
use crate::model::{Call, LaneId, Time, WaitKind};

/// A place in a lane's order of events. Where the clock is coarse, several calls share an instant,
/// and `order` tells them apart.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub time: Time,
    pub order: u32,
}

impl Position {
    pub const END: Position = Position::last_at(Time(i64::MAX));

    pub const fn last_at(time: Time) -> Position {
        Position { time, order: u32::MAX }
    }

    /// The low bits of an index are enough to order the calls of one instant. No call has order 0.
    #[inline]
    pub fn entering(time: Time, enter_index: u64) -> Position {
        Position { time, order: (enter_index as u32).saturating_add(1) }
    }
}

/// The point that a partner must reach.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub lane: LaneId,
    order: u32,
    pub time: Time,
}

impl Target {
    #[inline]
    pub fn of(arrival: Arrival) -> Target {
        let position = match arrival.enter_index {
            Some(index) => Position::entering(arrival.time, index),
            None => Position::last_at(arrival.time),
        };
        Target { lane: arrival.lane, order: position.order, time: arrival.time }
    }

    #[inline]
    pub fn position(self) -> Position {
        Position { time: self.time, order: self.order }
    }

    #[inline]
    fn on_leader(self, leaders: &Leaders) -> Target {
        let lane = leaders.of_lane(self.lane);
        if lane == self.lane { self } else { Target::of(Arrival::at(lane, self.time)) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub lane: LaneId,
    start_order: u32,
    start_time: Time,
    pub target: Target,
    /// How long after the call's end the partner arrives, by clocks that are a little apart.
    pub clock_error_ns: u32,
    pub meeting: Meeting,
    pub kind: WaitKind,
}

impl Edge {
    /// Returns the edge by which a thread starts no earlier than the one that creates it.
    pub fn of_thread_start(lane: LaneId, creator: Arrival) -> Edge {
        Edge {
            lane,
            start_order: 0,
            start_time: Time::ZERO,
            target: Target::of(creator),
            clock_error_ns: 0,
            meeting: Meeting::NONE,
            kind: WaitKind::IdleThread,
        }
    }

    /// Returns where the lane begins to depend on the partner.
    #[inline]
    pub fn start(&self) -> Position {
        Position { time: self.start_time, order: self.start_order }
    }

    /// Returns when the partner arrives, by the lane's own clock.
    #[inline]
    pub fn due(&self) -> Time {
        self.target.time + -i64::from(self.clock_error_ns)
    }
}

/// A call that may wait for something that cannot be replayed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct UnexplainedCall {
    pub lane: LaneId,
    pub enter_index: u64,
}

/// What could not be turned into edges.
#[derive(Clone, Copy, Default)]
pub(super) struct LeftOut {
    /// The number of calls that return long before their partner comes.
    pub early_returns: u64,
    pub missing_partners: u64,
    pub outside_mpi: u64,
}

impl LeftOut {
    pub fn add(&mut self, other: LeftOut) {
        self.early_returns += other.early_returns;
        self.missing_partners += other.missing_partners;
        self.outside_mpi += other.outside_mpi;
    }
}

#[derive(Default)]
pub(super) struct EdgeCollector {
    edges: Vec<Edge>,
    members: Vec<Target>,
    pub unexplained: Vec<UnexplainedCall>,
    pub left_out: LeftOut,
}

impl Collector for EdgeCollector {
    const WANTS_ALL: bool = true;

    #[inline]
    fn add(&mut self, dependency: Dependency) {
        let Dependency { kind, blocked, arrival, meeting, .. } = dependency;
        let lane = blocked.lane;
        if kind.is_for_tracer() || kind.is_after_last_event() {
            return;
        }
        if arrival.time - blocked.span.end > Blocked::MAX_CLOCK_ERROR_NS {
            self.left_out.early_returns += 1;
            let enter_index = blocked.call.map(|call| call.enter_index);
            self.unexplained
                .extend(enter_index.map(|enter_index| UnexplainedCall { lane, enter_index }));
            return;
        }
        let start_time = blocked.span.start;
        let order_of = |call: Call| Position::entering(start_time, call.enter_index).order;
        self.edges.push(Edge {
            lane,
            start_order: blocked.call.map_or(0, order_of),
            start_time,
            target: Target::of(arrival),
            clock_error_ns: (arrival.time - blocked.span.end).max(0) as u32,
            meeting,
            kind,
        });
    }

    fn add_meeting(&mut self, arrivals: impl Iterator<Item = Arrival>) -> Meeting {
        let first = self.members.len();
        self.members.extend(arrivals.map(Target::of));
        Meeting { first: first as u32, count: (self.members.len() - first) as u32 }
    }

    fn note_missing_partner(&mut self, lane: LaneId, call: Call, _: i64) {
        self.left_out.missing_partners += 1;
        self.unexplained.push(UnexplainedCall { lane, enter_index: call.enter_index });
    }

    fn note_outside_mpi(&mut self) {
        self.left_out.outside_mpi += 1;
    }
}

impl EdgeCollector {
    /// Gives its edges to `add_edge`, and adds the members of its meetings to `members`.
    pub fn distribute(
        &self,
        leaders: &Leaders,
        members: &mut Vec<Target>,
        mut add_edge: impl FnMut(Edge),
    ) {
        let members_before = members.len() as u32;
        members.extend(self.members.iter().map(|member| member.on_leader(leaders)));
        for &(mut edge) in &self.edges {
            if leaders.is_replayed(edge.lane) {
                edge.target = edge.target.on_leader(leaders);
                edge.meeting.first += members_before;
                add_edge(edge);
            }
        }
    }
}
