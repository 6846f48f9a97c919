//! Infers the collectives that the trace has no record of, such as collective file operations.
//!
//! MPI makes all members call a collective in the same order. So the k-th calls of one region on
//! all ranks are taken for one operation, and a call waits for the last of them that it lasts for.
//! As that is a guess, the times must bear it out: see `Pending::is_borne_out`.

use super::collector::{Collector, SyncPoint};
use super::dependency::{Arrival, Blocked, Dependency, Meeting};
use super::polls::Polls;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{
    Call, EventPosition, LaneId, RegionId, RegionRole, Result, RoleSet, Span, Time, WaitKind,
};
use crate::store::{Index, Series};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// A call that completes requests is tried against this many of its lane's last posts.
const RECENT_POSTS: usize = 4;
/// A call ends with its partner's arrival if the rest of it is at most one part in this many of
/// its wait.
const PROMPT_EXIT_DIVISOR: i64 = 4;

/// Returns the kind of waiting in a blocking collective that has no record.
fn kind_of(role: RegionRole) -> Option<WaitKind> {
    match role {
        RegionRole::AllToAllCollective => Some(WaitKind::NxN),
        RegionRole::NeighborCollective => Some(WaitKind::Neighbor),
        RegionRole::CollectiveFile => Some(WaitKind::CollectiveFile),
        RegionRole::CreateComm | RegionRole::CreateWindow => Some(WaitKind::Create),
        RegionRole::FreeComm | RegionRole::FreeWindow => Some(WaitKind::Free),
        RegionRole::MpiFinalize => Some(WaitKind::Finalize),
        _ => None,
    }
}

/// The records in these calls are about the window or the file, and name no collective.
const ALWAYS_BARE: RoleSet =
    RoleSet::of(&[RegionRole::CreateWindow, RegionRole::FreeWindow, RegionRole::CollectiveFile]);

/// One operation: a region, and the number of calls of it that each member has made before.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct OperationId {
    region: RegionId,
    number: u64,
}

/// One member's call of an operation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    entry: Time,
    lane: LaneId,
    exit: Time,
    enter_index: u64,
}

impl Member {
    fn arrival(&self) -> Arrival {
        Arrival { time: self.entry, lane: self.lane, enter_index: Some(self.enter_index) }
    }
}

/// A stretch that may wait for an operation.
struct Pending {
    kind: WaitKind,
    blocked: Blocked,
    operation: OperationId,
}

impl Pending {
    /// Returns whether the times show that the stretch has waited for `partner`: it ends soon after
    /// the partner comes, or the two leave together although they came apart.
    fn is_borne_out(&self, partner: Member) -> bool {
        let Span { start, end } = self.blocked.span;
        let wait_ns = partner.entry - start;
        if end - partner.entry <= wait_ns / PROMPT_EXIT_DIVISOR {
            return true;
        }
        match self.kind {
            // What else would a call that completes no recorded request wait for?
            WaitKind::NonBlocking => self.blocked.call.is_some_and(|call| !call.communicates),
            WaitKind::Polling => false,
            _ => (end - partner.exit).abs() <= wait_ns / 2,
        }
    }

    /// Returns whether a stretch that has not waited would have, had the others come later. For a
    /// blocking call, the sign is that the first member is still inside.
    fn would_wait(&self, first: Member) -> bool {
        match self.kind {
            WaitKind::NonBlocking => self.blocked.call.is_some_and(|call| !call.communicates),
            WaitKind::Polling => false,
            _ => first.exit >= self.blocked.span.start,
        }
    }
}

pub(super) struct BareCollectives {
    /// The roles that may be collectives without a record.
    roles: RoleSet,
    lanes: Vec<LaneScanner>,
    arrivals: FxHashMap<OperationId, Vec<Member>>,
    pending: Vec<Pending>,
}

impl BareCollectives {
    pub fn new(index: &Index) -> Result<BareCollectives> {
        // A tracer that records any collective records these, and they are in every iteration.
        let records_collectives =
            index.links().is_some_and(|links| !links.collectives.iter().all(Series::is_empty));
        let mut roles = RoleSet::of(&[RegionRole::PostCollective]);
        for &role in &index.roles {
            let is_recorded = records_collectives && role == RegionRole::AllToAllCollective;
            if kind_of(role).is_some() && !is_recorded {
                roles.insert(role);
            }
        }
        let is_selected: Vec<bool> = index.roles.iter().map(|&role| roles.contains(role)).collect();
        let mut lanes = Vec::new();
        for lane in index.definitions.drawn_lanes().iter() {
            let reader = index.lane(lane);
            if reader.usage().roles.overlaps(roles) {
                let stretches = reader.stretches_with(&is_selected, Span::ALL)?;
                lanes.push(LaneScanner { lane, stretches, ..LaneScanner::default() });
            }
        }
        Ok(BareCollectives { roles, lanes, arrivals: FxHashMap::default(), pending: Vec::new() })
    }

    /// Returns the first time from `now` on at which there may be a call to count or to resolve.
    pub fn next_needed(&self, now: Time) -> Time {
        let of_lane = |scanner: &LaneScanner| {
            let next = scanner.stretches.iter().find(|stretch| stretch.end >= now);
            if scanner.recent_posts.is_empty() { next.map(|next| next.start) } else { Some(now) }
        };
        let next = self.lanes.iter().filter_map(of_lane).min().unwrap_or(Time::MAX);
        if self.pending.is_empty() { next.max(now) } else { now }
    }

    /// Returns the first end of a call that is not yet resolved.
    pub fn first_open_end(&self) -> Option<Time> {
        self.pending.iter().map(|pending| pending.blocked.span.end).min()
    }

    pub fn find<C: Collector>(&mut self, slice: &TimeSlice, polls: &Polls) -> C {
        let scan = |scanner: &mut LaneScanner| scanner.scan(slice, polls, self.roles);
        let scanned: Vec<Scanned> = self.lanes.par_iter_mut().map(scan).collect();
        for Scanned { arrivals, pending } in scanned {
            for (operation, arrival) in arrivals {
                self.arrivals.entry(operation).or_default().push(arrival);
            }
            self.pending.extend(pending);
        }
        for arrivals in self.arrivals.values_mut() {
            arrivals.sort();
        }

        let mut collector = C::default();
        let mut meetings: FxHashMap<OperationId, Meeting> = FxHashMap::default();
        let is_last_slice = slice.is_last();
        let has_ended =
            |pending: &mut Pending| is_last_slice || pending.blocked.latest_end() < slice.span.end;
        for pending in self.pending.extract_if(.., has_ended) {
            if let Some(arrivals) = self.arrivals.get(&pending.operation) {
                let add_meeting = || collector.add_meeting(arrivals.iter().map(Member::arrival));
                let meeting = *meetings.entry(pending.operation).or_insert_with(add_meeting);
                resolve(&pending, arrivals, meeting, &mut collector);
            }
        }
        self.forget_finished_operations();
        collector
    }

    /// A lane that comes to an operation later can only wait for one that comes later still.
    fn forget_finished_operations(&mut self) {
        let posted = self.lanes.iter().flat_map(|scanner| scanner.recent_posts.iter().copied());
        let blocking = self.pending.iter().map(|pending| pending.operation);
        let needed: FxHashSet<OperationId> = posted.chain(blocking).collect();
        self.arrivals.retain(|operation, _| needed.contains(operation));
    }
}

fn resolve<C: Collector>(
    pending: &Pending,
    arrivals: &[Member],
    meeting: Meeting,
    collector: &mut C,
) {
    let blocked = pending.blocked;
    let count = arrivals.partition_point(|arrival| blocked.lasts_until(arrival.entry));
    let Some(&last) = arrivals[..count].last() else { return };
    let dependency = Dependency::new(pending.kind, blocked, last.arrival());
    let dependency = dependency.among(meeting.up_to(count)).inferred();
    if last.lane != blocked.lane && last.entry > blocked.span.start {
        if !pending.is_borne_out(last) {
            return;
        }
        collector.add(dependency);
        if let Some(call) = blocked.call {
            collector.note_known_partner(call.region);
        }
    } else if C::WANTS_ALL && pending.would_wait(arrivals[0]) {
        collector.add(dependency);
    }
    if last.entry >= blocked.span.start {
        collector.add_sync_point(blocked.lane, SyncPoint::at(last.entry));
        if matches!(pending.kind, WaitKind::NonBlocking | WaitKind::Polling) {
            // The last member does not block, and so adds no point of its own.
            collector.add_sync_point(last.lane, SyncPoint::at(last.entry));
        }
    }
}

#[derive(Default)]
struct Scanned {
    arrivals: Vec<(OperationId, Member)>,
    pending: Vec<Pending>,
}

#[derive(Default)]
struct LaneScanner {
    lane: LaneId,
    /// Outside these, the lane has none of the calls. Most lanes have them only at their ends.
    stretches: Vec<Span>,
    call_counts: FxHashMap<RegionId, u64>,
    /// The last non-blocking collectives that it has started. One that is complete does no harm
    /// here, since all its members have come before any later call.
    recent_posts: VecDeque<OperationId>,
}

impl LaneScanner {
    fn scan(&mut self, slice: &TimeSlice, polls: &Polls, roles: RoleSet) -> Scanned {
        let mut scanned = Scanned::default();
        let next = self.stretches.partition_point(|stretch| stretch.end < slice.span.start);
        let has_calls = self.stretches.get(next).is_some_and(|next| next.start < slice.span.end);
        if !has_calls && self.recent_posts.is_empty() {
            return scanned;
        }
        slice.for_each_event(self.lane, |event, position| {
            if !event.enters() {
                return;
            }
            let role = slice.role(event.region());
            if roles.contains(role) {
                if let Some(call) = slice.call_at(position) {
                    self.add_collective(call, role, &mut scanned);
                }
            } else if !self.recent_posts.is_empty() {
                self.add_completion(slice, polls, position, role, &mut scanned);
            }
        });
        scanned
    }

    fn add_collective(&mut self, call: Call, role: RegionRole, scanned: &mut Scanned) {
        if call.communicates && !ALWAYS_BARE.contains(role) {
            return;
        }
        let count = self.call_counts.entry(call.region).or_default();
        let operation = OperationId { region: call.region, number: *count };
        *count += 1;
        let arrival = Member {
            entry: call.start,
            lane: self.lane,
            exit: call.end,
            enter_index: call.enter_index,
        };
        scanned.arrivals.push((operation, arrival));
        if let Some(kind) = kind_of(role) {
            let blocked = Blocked::in_call(self.lane, call);
            scanned.pending.push(Pending { kind, blocked, operation });
            return;
        }
        if self.recent_posts.len() == RECENT_POSTS {
            self.recent_posts.pop_front();
        }
        self.recent_posts.push_back(operation);
    }

    /// Notes a call or a loop that may complete one of the recent posts.
    fn add_completion(
        &self,
        slice: &TimeSlice,
        polls: &Polls,
        entry: EventPosition,
        role: RegionRole,
        scanned: &mut Scanned,
    ) {
        let lane = self.lane;
        let (kind, blocked) = match role {
            RegionRole::WaitAll | RegionRole::WaitOne => {
                let call = slice.call_at(entry);
                (WaitKind::NonBlocking, call.map(|call| Blocked::in_call(lane, call)))
            }
            RegionRole::Test if polls.is_last_of_loop(lane, entry.enter_index) => {
                let test = slice.call_at(entry);
                (WaitKind::Polling, test.and_then(|test| polls.loop_up_to(lane, test)))
            }
            _ => return,
        };
        let Some(blocked) = blocked else { return };
        for &operation in &self.recent_posts {
            scanned.pending.push(Pending { kind, blocked, operation });
        }
    }
}
