//! The wait states of recorded collectives, blocking or not.
//!
//! If some members are missing from the trace, the last arrival among the rest gives a lower bound.

use super::completion::Completions;
use super::dependency::{Blocked, Dependency};
use super::detected::{Detected, SyncPoint};
use crate::analysis::query::QueryContext;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{
    Collective, CommGroup, EventPosition, LaneId, Members, Rank, RegionRole, Result, Time, WaitKind,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// Finds the waits in the collectives in the scope of `context`. Returns one result for each
/// thread.
pub(super) fn find(context: &QueryContext, completions: &Completions) -> Result<Vec<Detected>> {
    context.fold_records(Detected::default, |detected, collective| {
        examine(completions, &collective, detected);
    })
}

fn examine(completions: &Completions, collective: &Collective, detected: &mut Detected) {
    let slice = completions.slice;
    let comm = collective.comm;
    let finishes_in_slice =
        collective.members.iter().any(|member| slice.span.contains(member.endpoint.finish.time));
    if !finishes_in_slice {
        return;
    }
    let Some(pattern) = pattern_of(slice, collective) else { return };

    let participants = Participants::look_up(slice, collective);
    if collective.members.len() < slice.definitions().comm_size(comm) {
        participants.note_missing_members(completions, detected);
    }
    participants.for_each_dependency(pattern, |member, partner| {
        let Some(completion) = completions.of_receive(member.finish, detected) else { return };
        let blocked = completion.blocked;
        let has_met_partner = blocked.lasts_until(partner.entry);
        if need_not_synchronise(pattern) && !has_met_partner {
            return;
        }
        let is_blocking = member.starts_and_finishes_in_one_call();
        let kind = completion.kind_for(if is_blocking { pattern } else { WaitKind::NonBlocking });
        let dependency = Dependency::new(kind, blocked, partner.lane(), partner.entry).on(comm);
        detected.add(Dependency { is_inferred: completion.is_inferred(), ..dependency });
        if is_blocking && synchronises_all_members(pattern) && has_met_partner {
            detected.sync_points.push((blocked.lane, SyncPoint { time: partner.entry, comm }));
        }
    });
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
struct Participant {
    start: EventPosition,
    /// When it enters the call that starts the collective.
    entry: Time,
    finish: EventPosition,
}

impl Participant {
    fn lane(&self) -> LaneId {
        self.start.lane
    }

    fn starts_and_finishes_in_one_call(&self) -> bool {
        self.start.lane == self.finish.lane && self.start.enter_index == self.finish.enter_index
    }
}

/// The members of one collective, each with the time at which it arrives.
struct Participants<'a> {
    slice: &'a TimeSlice<'a>,
    collective: &'a Collective,
    members: Vec<Participant>,
}

impl<'a> Participants<'a> {
    fn look_up(slice: &'a TimeSlice<'a>, collective: &'a Collective) -> Participants<'a> {
        for member in &collective.members {
            slice.prefetch(member.endpoint.start);
        }
        let members = collective.members.iter().map(|member| Participant {
            start: member.endpoint.start,
            entry: slice.entry_time(member.endpoint.start),
            finish: member.endpoint.finish,
        });
        Participants { slice, collective, members: members.collect() }
    }

    /// Visits each member that depends on others, together with the last of those to arrive.
    fn for_each_dependency(
        &self,
        pattern: WaitKind,
        mut visit: impl FnMut(&Participant, &Participant),
    ) {
        if let Members::Inter(first_group, _) =
            self.slice.definitions().comm(self.collective.comm).members
        {
            self.for_each_dependency_across(first_group, pattern, visit);
            return;
        }
        let Some(last) = self.members.iter().max_by_key(|member| member.entry) else { return };
        match pattern {
            WaitKind::LateBroadcast => {
                let Some(root) = self.root() else { return };
                for member in &self.members {
                    visit(member, root);
                }
            }
            WaitKind::EarlyReduce => {
                let Some(root) = self.root() else { return };
                visit(root, last);
            }
            WaitKind::EarlyScan => self.for_each_scan_dependency(visit),
            // A fence need not synchronise, and this one has not.
            WaitKind::Fence if self.has_any_left_before(last.entry) => {}
            _ => {
                for member in &self.members {
                    visit(member, last);
                }
            }
        }
    }

    /// On an inter-communicator, a member depends only on the other group.
    fn for_each_dependency_across(
        &self,
        first_group: CommGroup,
        pattern: WaitKind,
        mut visit: impl FnMut(&Participant, &Participant),
    ) {
        let first_ranks: FxHashSet<&Rank> =
            self.slice.definitions().rank_lists[first_group.members].iter().flatten().collect();
        let (first, second): (Vec<&Participant>, Vec<&Participant>) =
            self.members.iter().partition(|member| first_ranks.contains(&self.rank_of(member)));
        let is_root = |member: &&Participant| Some(self.rank_of(member)) == self.collective.root;
        for (own, other) in [(&first, &second), (&second, &first)] {
            let partner = match pattern {
                WaitKind::LateBroadcast => other.iter().copied().find(is_root),
                _ => other.iter().copied().max_by_key(|member| member.entry),
            };
            let Some(partner) = partner else { continue };
            for member in own {
                if pattern != WaitKind::EarlyReduce || is_root(member) {
                    visit(member, partner);
                }
            }
        }
    }

    /// After the last known arrival, each member may still wait for one that is missing.
    #[cold]
    fn note_missing_members(&self, completions: &Completions, detected: &mut Detected) {
        let last_entry = self.members.iter().map(|member| member.entry).max().unwrap_or_default();
        for member in &self.members {
            completions.note_missing_partner(member.finish, last_entry - member.entry, detected);
        }
    }

    /// In a scan, each member depends on those with a lower rank in the communicator.
    fn for_each_scan_dependency(&self, mut visit: impl FnMut(&Participant, &Participant)) {
        let definitions = self.slice.definitions();
        let Members::Intra(group) = definitions.comm(self.collective.comm).members else { return };
        let by_rank: FxHashMap<Rank, &Participant> =
            self.members.iter().map(|member| (self.rank_of(member), member)).collect();
        let ranks_in_order = definitions.rank_lists[group.members].iter().flatten();
        let mut members_in_order = ranks_in_order.filter_map(|rank| by_rank.get(rank));
        let Some(mut latest_so_far) = members_in_order.next() else { return };
        for member in members_in_order {
            visit(member, latest_so_far);
            if member.entry >= latest_so_far.entry {
                latest_so_far = member;
            }
        }
    }

    fn root(&self) -> Option<&Participant> {
        let root = self.collective.root?;
        self.members.iter().find(|member| self.rank_of(member) == root)
    }

    fn rank_of(&self, member: &Participant) -> Rank {
        self.slice.definitions().lane(member.lane()).rank
    }

    fn has_any_left_before(&self, time: Time) -> bool {
        self.members.iter().any(|member| {
            let lasts = |call| Blocked::in_call(member.finish.lane, call).lasts_until(time);
            member.finish.time < time && !self.slice.mpi_call_at(member.finish).is_some_and(lasts)
        })
    }
}
