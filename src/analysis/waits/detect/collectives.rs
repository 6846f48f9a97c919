//! The wait states of recorded collectives, blocking or not.
//!
//! If some members are missing from the trace, the last arrival among the rest gives a lower bound.

use super::collector::{Collector, SyncPoint};
use super::completion::{Completion, Completions};
use super::dependency::{Arrival, Blocked, Dependency, Meeting};
use crate::analysis::query::QueryContext;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{
    Collective, CommGroup, EventPosition, Members, Rank, RegionRole, Result, Time, WaitKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// Finds the dependencies of the collectives in the scope of `context`, with a collector for each
/// thread.
pub(super) fn find<C: Collector>(
    context: &QueryContext,
    completions: &Completions,
) -> Result<Vec<C>> {
    context.fold_records(C::default, |collector, collective| {
        examine(completions, &collective, collector);
    })
}

fn examine(completions: &Completions, collective: &Collective, collector: &mut impl Collector) {
    let slice = completions.slice;
    let finishes_in_slice =
        collective.members.iter().any(|member| slice.span.contains(member.endpoint.finish.time));
    if !finishes_in_slice {
        return;
    }
    let Some(pattern) = pattern_of(slice, collective) else { return };

    let members = look_up_members(slice, collective);
    let operation = Operation { completions, collective, pattern };
    if members.len() < slice.definitions().comm_size(collective.comm) {
        operation.note_missing_members(&members, collector);
    }
    match slice.definitions().comm(collective.comm).members {
        Members::Inter(first_group, _) => operation.add_across(&members, first_group, collector),
        _ => operation.add_within(&members, collector),
    }
}

/// Start-up, shut-down and the constructors share their operations, so the call tells them apart.
fn pattern_of(slice: &TimeSlice, collective: &Collective) -> Option<WaitKind> {
    if let Some(pattern) = WaitKind::of_collective(collective.op) {
        return Some(pattern);
    }
    let call = slice.mpi_call_at(collective.members.first()?.endpoint.start)?;
    match slice.role(call.region) {
        RegionRole::MpiFinalize => Some(WaitKind::Finalize),
        RegionRole::CreateComm | RegionRole::PostCollective => Some(WaitKind::Create),
        RegionRole::FreeComm => Some(WaitKind::Free),
        _ => None,
    }
}

/// Returns whether a member that leaves before the last has come did not wait at all.
fn need_not_synchronise(pattern: WaitKind) -> bool {
    matches!(pattern, WaitKind::Create | WaitKind::Free | WaitKind::Finalize)
}

fn synchronises_all_members(pattern: WaitKind) -> bool {
    use WaitKind::*;
    matches!(pattern, Barrier | NxN | Alltoallv | Fence | Create | Free)
}

/// One member's part in a collective.
#[derive(Clone, Copy)]
struct Participant {
    /// When it enters the call that starts the collective.
    arrival: Arrival,
    finish: EventPosition,
    is_blocking: bool,
}

fn look_up_members(slice: &TimeSlice, collective: &Collective) -> Vec<Participant> {
    for member in &collective.members {
        slice.prefetch(member.endpoint.start);
    }
    let mut participants = Vec::with_capacity(collective.members.len());
    for member in &collective.members {
        let start = member.endpoint.start;
        let finish = member.endpoint.finish;
        participants.push(Participant {
            arrival: Arrival::entering(start, slice.entry_time(start)),
            finish,
            is_blocking: start.lane == finish.lane && start.enter_index == finish.enter_index,
        });
    }
    participants
}

fn last_arrival(members: &[Participant]) -> Option<Arrival> {
    members.iter().map(|member| member.arrival).max_by_key(|arrival| arrival.time)
}

/// Those whom a member depends on, and the last of them to arrive.
#[derive(Clone, Copy)]
struct Awaited {
    last: Arrival,
    meeting: Meeting,
}

struct Operation<'a> {
    completions: &'a Completions<'a>,
    collective: &'a Collective,
    pattern: WaitKind,
}

impl Operation<'_> {
    fn add_within<C: Collector>(&self, members: &[Participant], collector: &mut C) {
        match self.pattern {
            WaitKind::LateBroadcast => self.add_all(members, self.root_among(members), collector),
            WaitKind::EarlyReduce => self.add_all(self.root_among(members), members, collector),
            WaitKind::EarlyScan => self.add_scan(members, collector),
            // These need not synchronise, and this one has not.
            WaitKind::Fence if self.has_early_exit(members) => {}
            pattern if C::WANTS_ALL && need_not_synchronise(pattern) => {
                self.add_where_waited(members, collector);
            }
            _ => self.add_all(members, members, collector),
        }
    }

    /// On an inter-communicator, a member depends only on the other group.
    fn add_across(
        &self,
        members: &[Participant],
        first_group: CommGroup,
        collector: &mut impl Collector,
    ) {
        let rank_lists = &self.completions.slice.definitions().rank_lists;
        let first_ranks: FxHashSet<&Rank> =
            rank_lists[first_group.members].iter().flatten().collect();
        let (first, second): (Vec<Participant>, Vec<Participant>) =
            members.iter().partition(|member| first_ranks.contains(&self.rank_of(member)));
        for (own, other) in [(&first, &second), (&second, &first)] {
            match self.pattern {
                WaitKind::LateBroadcast => self.add_all(own, self.root_among(other), collector),
                WaitKind::EarlyReduce => self.add_all(self.root_among(own), other, collector),
                _ => self.add_all(own, other, collector),
            }
        }
    }

    /// In a scan, each member depends on those with a lower rank in the communicator.
    fn add_scan(&self, members: &[Participant], collector: &mut impl Collector) {
        let definitions = self.completions.slice.definitions();
        let Members::Intra(group) = definitions.comm(self.collective.comm).members else { return };
        let by_rank: FxHashMap<Rank, &Participant> =
            members.iter().map(|member| (self.rank_of(member), member)).collect();
        let ranks = definitions.rank_lists[group.members].iter().flatten();
        let in_order: Vec<&Participant> =
            ranks.filter_map(|rank| by_rank.get(rank).copied()).collect();
        let meeting = collector.add_meeting(in_order.iter().map(|member| member.arrival));
        let Some(mut last) = in_order.first().map(|member| member.arrival) else { return };
        for (position, member) in in_order.iter().enumerate().skip(1) {
            if let Some(completion) = self.completions.of_receive(member.finish, collector) {
                let awaited = Awaited { last, meeting: meeting.up_to(position) };
                self.add(member, completion, awaited, collector);
            }
            if member.arrival.time >= last.time {
                last = member.arrival;
            }
        }
    }

    /// If some member leaves early, the others depend only on the last one, if they last until it
    /// comes.
    fn add_where_waited(&self, members: &[Participant], collector: &mut impl Collector) {
        if !self.has_early_exit(members) {
            self.add_all(members, members, collector);
        } else if let Some(last) = members.iter().max_by_key(|member| member.arrival.time) {
            self.add_all(members, &[*last], collector);
        }
    }

    /// Makes each of `waiters` depend on all of `partners`.
    fn add_all<C: Collector>(
        &self,
        waiters: &[Participant],
        partners: &[Participant],
        collector: &mut C,
    ) {
        let Some(last) = last_arrival(partners) else { return };
        let meeting = collector.add_meeting(partners.iter().map(|partner| partner.arrival));
        let mut early_leavers = Vec::new();
        for waiter in waiters {
            let Some(completion) = self.completions.of_receive(waiter.finish, collector) else {
                continue;
            };
            if C::WANTS_ALL && partners.len() > 1 && !completion.blocked.lasts_until(last.time) {
                early_leavers.push((waiter, completion));
            } else {
                self.add(waiter, completion, Awaited { last, meeting }, collector);
            }
        }
        if !early_leavers.is_empty() {
            self.add_early_leavers(&early_leavers, partners, collector);
        }
    }

    /// A member that leaves before the last has come, as in a sparse `MPI_Alltoallv`, can have
    /// depended only on those who came in time.
    fn add_early_leavers(
        &self,
        leavers: &[(&Participant, Completion)],
        partners: &[Participant],
        collector: &mut impl Collector,
    ) {
        let mut arrivals: Vec<Arrival> = partners.iter().map(|partner| partner.arrival).collect();
        arrivals.sort_unstable();
        let meeting = collector.add_meeting(arrivals.iter().copied());
        for &(member, completion) in leavers {
            let exit = completion.blocked.span.end;
            let count = arrivals.partition_point(|arrival| arrival.time <= exit);
            if let Some(&last) = arrivals[..count].last() {
                let awaited = Awaited { last, meeting: meeting.up_to(count) };
                self.add(member, completion, awaited, collector);
            }
        }
    }

    #[inline]
    fn add(
        &self,
        member: &Participant,
        completion: Completion,
        awaited: Awaited,
        collector: &mut impl Collector,
    ) {
        let pattern = self.pattern;
        let comm = self.collective.comm;
        let blocked = completion.blocked;
        let has_met_partner = blocked.lasts_until(awaited.last.time);
        if need_not_synchronise(pattern) && !has_met_partner {
            return;
        }
        let kind = if member.is_blocking { pattern } else { WaitKind::NonBlocking };
        let dependency = Dependency::new(completion.kind_for(kind), blocked, awaited.last);
        let dependency = dependency.among(awaited.meeting).on(comm);
        collector.add(Dependency { is_inferred: completion.is_inferred(), ..dependency });
        if member.is_blocking && synchronises_all_members(pattern) && has_met_partner {
            collector.add_sync_point(blocked.lane, SyncPoint { time: awaited.last.time, comm });
        }
    }

    /// After the last known arrival, each member may still wait for one that is missing.
    #[cold]
    fn note_missing_members(&self, members: &[Participant], collector: &mut impl Collector) {
        let Some(last) = last_arrival(members) else { return };
        for member in members {
            let known_ns = last.time - member.arrival.time;
            self.completions.note_missing_partner(member.finish, known_ns, collector);
        }
    }

    /// Returns the root alone, or nothing if it is not among them.
    fn root_among<'m>(&self, members: &'m [Participant]) -> &'m [Participant] {
        let is_root = |member: &&Participant| Some(self.rank_of(member)) == self.collective.root;
        members.iter().find(is_root).map_or(&[], std::slice::from_ref)
    }

    fn rank_of(&self, member: &Participant) -> Rank {
        self.completions.slice.definitions().lane(member.arrival.lane).rank
    }

    fn has_early_exit(&self, members: &[Participant]) -> bool {
        let slice = self.completions.slice;
        let Some(last) = last_arrival(members) else { return false };
        members.iter().any(|member| {
            let lasts_until = |time: Time| {
                let call = slice.mpi_call_at(member.finish);
                call.is_some_and(|call| {
                    Blocked::in_call(member.finish.lane, call).lasts_until(time)
                })
            };
            member.finish.time < last.time && !lasts_until(last.time)
        })
    }
}
