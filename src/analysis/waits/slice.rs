//! The waits that messages and collectives cause in one stretch of time.
//!
//! A link knows its sites, but not when the calls around them start and end. So the sites of a
//! stretch are gathered first, and then looked up lane by lane.

use super::pattern::{Pattern, Wait};
use crate::analysis::Job;
use crate::model::{Call, Collective, Group, Members, Message, Rank, Result, Site, Span, Time};
use crate::store::{Bounds, Linked};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A site, its place in an order, its call, and half a wait.
pub(super) const BYTES_PER_SITE: usize = 200;

/// What a call's name says about it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    Blocks,
    Polls,
    /// It returns at once. Where no completion is recorded, it stands in for that.
    Posts,
}

impl Manner {
    pub fn of(name: &str) -> Manner {
        match name.to_ascii_lowercase().trim_start_matches('p').trim_start_matches("mpi_") {
            name if name.starts_with("test") => Manner::Polls,
            name if name.starts_with('i') || name.starts_with("start") => Manner::Posts,
            _ => Manner::Blocks,
        }
    }
}

#[derive(Default)]
pub(super) struct Slice {
    span: Span,
    /// Two for each side of a message: the call that may wait, and the one that it waits for. Then
    /// two for each member of a collective: its start and its finish.
    sites: Vec<Site>,
    sides: Vec<(Pattern, bool)>,
    collectives: Vec<Collective>,
}

/// A site, and the MPI call around it.
type Found = (Site, Option<Call>);

fn entry((site, call): Found) -> Time {
    call.map_or(site.time, |call| call.start)
}

fn scan<T: Linked>(
    job: &Job,
    span: Span,
    is_full: &dyn Fn() -> bool,
    mut each: impl FnMut(T),
) -> Result<()> {
    let wanted = |bounds: &Bounds| bounds.touches(span) && !is_full();
    let mut tiers = job.index.links().map(T::tiers).unwrap_or_default().iter();
    tiers.try_for_each(|tier| T::scan(tier, &job.index.segments, job.cancel, wanted, &mut each))
}

impl Slice {
    /// Of the operations that finish in `span`. `None` if they have more sites than `room`.
    pub fn gather(job: &Job, span: Span, room: usize) -> Result<Option<Slice>> {
        let (mut slice, count) = (Slice { span, ..Slice::default() }, std::cell::Cell::new(0));
        let is_full = || count.get() > room;
        scan(job, span, &is_full, |message: Message| {
            let (Some(send), Some(receive), false) =
                (message.send, message.receive, message.is_transfer())
            else {
                return;
            };
            for (pattern, sites) in [
                (Pattern::LateSender, [receive.finish, send.start]),
                (Pattern::LateReceiver, [send.finish, receive.start]),
            ] {
                if span.contains(sites[0].time) && job.scope.filter.has_envelope(&message) {
                    slice.sites.extend(sites);
                    slice.sides.push((pattern, message.is_inferred));
                }
            }
            count.set(slice.sites.len());
        })?;
        scan(job, span, &is_full, |collective: Collective| {
            if collective.members.len() == job.definitions().comm_size(collective.comm)
                && collective.members.iter().any(|member| span.contains(member.end.finish.time))
                && Pattern::of(collective.op).is_some()
                && job.scope.filter.has_comm(collective.comm)
            {
                slice.sites.extend(
                    collective
                        .members
                        .iter()
                        .flat_map(|member| [member.end.start, member.end.finish]),
                );
                slice.collectives.push(collective);
                count.set(slice.sites.len());
            }
        })?;
        Ok((!is_full()).then_some(slice))
    }

    pub fn sites(&self) -> usize {
        self.sites.len()
    }

    fn look_up(&self, job: &Job) -> Result<Vec<Found>> {
        let mut order: Vec<_> =
            self.sites.iter().zip(0u32..).map(|(site, at)| (site.lane, site.step, at)).collect();
        order.par_sort_unstable();
        let mut calls = vec![None; order.len()];
        let (mut lanes, mut rest) = (Vec::new(), &mut calls[..]);
        for same in order.chunk_by(|a, b| a.0 == b.0) {
            lanes.extend(rest.split_off_mut(..same.len()).map(|calls| (same, calls)));
        }
        lanes.into_par_iter().try_for_each(|(same, calls)| {
            let mut times: Vec<Time> =
                same.iter().map(|&(.., at)| self.sites[at as usize].time).collect();
            times.sort_unstable();
            let (lane, span) =
                (job.index.lane(same[0].0), Span::through(times[0], times[times.len() - 1]));
            let mut offer = |call: Call| {
                if job.index.groups[call.region.index()] == Group::Mpi {
                    let first = same.partition_point(|&(_, step, _)| step < call.step);
                    let count =
                        same[first..].iter().take_while(|&&(_, step, _)| step == call.step).count();
                    calls[first..][..count].fill(Some(call));
                }
            };
            let has_site = |first, last| {
                times
                    .get(times.partition_point(|&time| time < first))
                    .is_some_and(|&time| time <= last)
            };
            lane.long_calls(span, 0, &mut offer)?;
            lane.short_calls_where(span, has_site, job.cancel, offer)
        })?;
        let mut found: Vec<Found> = self.sites.iter().map(|&site| (site, None)).collect();
        for ((.., at), call) in order.into_iter().zip(calls) {
            let (site, known) = &mut found[at as usize];
            *known = call.filter(|_| site.open_calls > 0);
        }
        Ok(found)
    }

    /// A call has one for each thing that it waits for. `manners` are by region.
    pub fn waits(&self, job: &Job, manners: &[Manner]) -> Result<Vec<Wait>> {
        let (found, mut waits) = (self.look_up(job)?, Vec::new());
        let mut add = |pattern, (site, call): Found, partner: Found, is_inferred| {
            let Some(call) = call.filter(|_| self.span.contains(site.time)) else { return };
            let counts = match (pattern, manners[call.region.index()]) {
                (_, Manner::Posts) => false,
                (Pattern::LateReceiver, _) => entry(partner) < call.end,
                (_, manner) => manner == Manner::Blocks,
            };
            let ns = entry(partner).min(call.end) - call.start;
            if counts && ns > 0 {
                waits.push(Wait {
                    pattern,
                    lane: site.lane,
                    call,
                    ns,
                    partner: partner.0.lane,
                    is_inferred,
                });
            }
        };
        let (sides, mut members) = found.as_chunks::<2>().0.split_at(self.sides.len());
        for (&[waiter, partner], &(pattern, is_inferred)) in sides.iter().zip(&self.sides) {
            add(pattern, waiter, partner, is_inferred);
        }
        for collective in &self.collectives {
            let own = members.split_off(..collective.members.len()).unwrap_or_default();
            let Some(pattern) = Pattern::of(collective.op) else { continue };
            partners(job, collective, pattern, own, |[start, finish], partner| {
                let is_blocking = (start.0.lane, start.0.step) == (finish.0.lane, finish.0.step);
                add(
                    if is_blocking { pattern } else { Pattern::NonBlocking },
                    finish,
                    partner,
                    false,
                );
            });
        }
        Ok(waits)
    }
}

/// Visits each member that depends on others, with the start of the last of those.
fn partners(
    job: &Job,
    collective: &Collective,
    pattern: Pattern,
    members: &[[Found; 2]],
    mut each: impl FnMut([Found; 2], Found),
) {
    let definitions = job.definitions();
    let rank = |[(site, _), _]: &[Found; 2]| definitions.lane(site.lane).rank;
    let Some(&[last, _]) = members.iter().max_by_key(|[start, _]| entry(*start)) else { return };
    let root = members.iter().find(|member| Some(rank(member)) == collective.root);
    let has_left =
        |[_, (site, call)]: &[Found; 2]| call.map_or(site.time, |call| call.end) < entry(last);
    match (pattern, root, definitions.comm(collective.comm).members) {
        (Pattern::LateBroadcast, Some(&[root, _]), _) => {
            members.iter().for_each(|&member| each(member, root))
        }
        (Pattern::EarlyReduce, Some(&root), _) => each(root, last),
        (Pattern::EarlyScan, _, Members::Intra(side)) => {
            let by_rank: FxHashMap<Rank, _> =
                members.iter().map(|member| (rank(member), *member)).collect();
            let mut latest: Option<Found> = None;
            for &member in definitions.rank_lists[side.members]
                .iter()
                .filter_map(|rank| by_rank.get(&(*rank)?))
            {
                latest.into_iter().for_each(|latest| each(member, latest));
                latest = latest.into_iter().chain([member[0]]).max_by_key(|found| entry(*found));
            }
        }
        (Pattern::LateBroadcast | Pattern::EarlyReduce | Pattern::EarlyScan, ..) => {}
        // A fence need not synchronise, and this one has not.
        (Pattern::Fence, ..) if members.iter().any(has_left) => {}
        _ => members.iter().for_each(|&member| each(member, last)),
    }
}
