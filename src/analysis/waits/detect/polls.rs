//! Finds the stretches in which a lane looks for a message: a probe, or a loop of tests or probes.
//!
//! Tracers record no peer for a probe or for a test that fails. Such a stretch waits for the
//! operation that its last test completes, or for the receive that follows its last probe.

use super::dependency::Blocked;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{
    Activity, Call, EventPosition, LaneId, PollingLoop, RegionRole, RoleSet, Span, StackEvent,
    StackEventKind, Time, WaitKind,
};
use crate::store::Index;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

const LOOKING: RoleSet = RoleSet::of(&[RegionRole::Test, RegionRole::Probe, RegionRole::ProbeOnce]);
const RECEIVING: RoleSet = RoleSet::of(&[
    RegionRole::Receive,
    RegionRole::SendReceive,
    RegionRole::MatchedReceive,
    RegionRole::PostReceive,
]);

/// One probe, or one loop.
struct Search {
    start: Time,
    first_enter_index: u64,
    /// Its `end` is set when the call is left.
    last_call: Call,
    last_role: RegionRole,
    /// The entry of the first receive after a probe.
    receive: Option<EventPosition>,
}

impl Search {
    fn is_loop(&self) -> bool {
        self.last_call.enter_index > self.first_enter_index
    }

    fn ends_with_probe(&self) -> bool {
        self.last_role != RegionRole::Test
    }
}

/// A probe or a loop of probes, which waits for the message that is received next.
pub(super) struct Probing {
    pub kind: WaitKind,
    pub blocked: Blocked,
    /// When the receive is entered.
    pub received: Time,
}

/// The searches of the lanes that have any.
pub(super) struct Polls(FxHashMap<LaneId, LaneSearches>);

impl Polls {
    pub fn new(index: &Index) -> Polls {
        let lanes = index.definitions.drawn_lanes().iter();
        let looking = lanes.filter(|&lane| index.lane(lane).usage().roles.overlaps(LOOKING));
        Polls(looking.map(|lane| (lane, LaneSearches::default())).collect())
    }

    pub fn has_any_lane(&self) -> bool {
        !self.0.is_empty()
    }

    /// Moves on to the searches of a slice.
    pub fn scan(&mut self, slice: &TimeSlice) {
        self.0.par_iter_mut().for_each(|(&lane, searches)| searches.scan(slice, lane));
    }

    /// Returns the loop up to a test, if that test follows others that have failed.
    pub fn loop_up_to(&self, lane: LaneId, test: Call) -> Option<Blocked> {
        let search = self.last_search_from(lane, test.enter_index)?;
        let later_calls = search.first_enter_index + 1..=search.last_call.enter_index;
        let span = Span::new(search.start, test.end);
        later_calls.contains(&test.enter_index).then_some(Blocked { lane, call: Some(test), span })
    }

    /// Returns whether a test is the last of its loop, as far as the slice shows.
    pub fn is_last_of_loop(&self, lane: LaneId, enter_index: u64) -> bool {
        self.last_search_from(lane, enter_index)
            .is_some_and(|search| search.is_loop() && search.last_call.enter_index == enter_index)
    }

    /// Returns the probing for the receive that is posted at `post`.
    #[inline]
    pub fn probing_before(&self, slice: &TimeSlice, post: EventPosition) -> Option<Probing> {
        if self.0.is_empty() || !slice.span.contains(post.time) {
            return None;
        }
        let search = self.last_search_from(post.lane, post.enter_index)?;
        if !search.ends_with_probe() {
            return None;
        }
        // A matched probe that has a record is itself the post of its receive.
        let is_recorded = search.last_call.enter_index == post.enter_index;
        let call = if is_recorded { slice.call_at(post)? } else { search.last_call };
        let receive = search.receive.filter(|receive| receive.enter_index == post.enter_index);
        let received = if is_recorded { call.end } else { receive?.time };
        let is_blocking = search.last_role == RegionRole::Probe;
        Some(Probing {
            kind: if is_blocking { WaitKind::Probe } else { WaitKind::Polling },
            blocked: Blocked {
                lane: post.lane,
                call: Some(call),
                span: Span::new(search.start, call.end),
            },
            received,
        })
    }

    /// Returns the last search that starts no later than the call at `enter_index`.
    fn last_search_from(&self, lane: LaneId, enter_index: u64) -> Option<&Search> {
        let searches = &self.0.get(&lane)?.searches;
        let count = searches.partition_point(|search| search.first_enter_index <= enter_index);
        searches[..count].last()
    }
}

#[derive(Default)]
struct LaneSearches {
    polling: PollingLoop,
    /// Those of the slice, and the last one before it.
    searches: Vec<Search>,
    /// The depth of the MPI call that is open. What is nested in it does not count.
    mpi_depth: Option<u32>,
}

impl LaneSearches {
    fn scan(&mut self, slice: &TimeSlice, lane: LaneId) {
        self.searches.drain(..self.searches.len().saturating_sub(1));
        slice.for_each_event(lane, |event, position| {
            let depth = position.open_calls - 1;
            if self.mpi_depth.is_some_and(|mpi_depth| depth > mpi_depth) {
                return;
            }
            let role = slice.role(event.region());
            if event.enters() {
                self.mpi_depth = role.is_mpi().then_some(depth);
                self.enter(event, position, role);
            } else {
                self.mpi_depth = None;
                self.leave(event, role);
            }
        });
    }

    fn enter(&mut self, event: StackEvent, position: EventPosition, role: RegionRole) {
        if LOOKING.contains(role) {
            self.look(event, position, role);
        } else if RECEIVING.contains(role)
            && let Some(search) = self.searches.last_mut()
        {
            search.receive.get_or_insert(position);
        }
    }

    fn look(&mut self, event: StackEvent, position: EventPosition, role: RegionRole) {
        let call = Call {
            enter_index: position.enter_index,
            start: event.time,
            end: event.time,
            region: event.region(),
            depth: position.open_calls - 1,
            communicates: false,
        };
        let goes_on = role != RegionRole::Probe && self.polling.enter(event.time);
        if goes_on && let Some(search) = self.searches.last_mut() {
            search.last_call = call;
            search.last_role = role;
            return;
        }
        self.searches.push(Search {
            start: call.start,
            first_enter_index: call.enter_index,
            last_call: call,
            last_role: role,
            receive: None,
        });
    }

    fn leave(&mut self, event: StackEvent, role: RegionRole) {
        let communicates = event.kind() == StackEventKind::LeaveCommunicating;
        if LOOKING.contains(role)
            && let Some(search) = self.searches.last_mut()
        {
            search.last_call.end = event.time;
            search.last_call.communicates = communicates;
        }
        match role.activity() {
            Activity::Polling => self.polling.leave(event.time, communicates),
            // The loop may be written with small functions, and may read the clock.
            Activity::Application => {}
            _ if role == RegionRole::OtherMpi && !communicates => {}
            _ => self.polling.stop(),
        }
    }
}
