//! Follows each wait to the lanes and regions that were really late.
//!
//! A wait is compared with its partner over the stretch since the two were last in step. What the
//! partner waited itself in that stretch passes on to the causes of those waits. The rest goes to
//! the regions in which the partner spent more time. Waits are taken in the order in which their
//! calls end, so those that one depends on are always done, whatever the clocks say.

use super::detect::Meeting;
use super::slice::Slice;
use crate::model::{Cause, Explained, LaneId, RegionId, Span, Time, Wait, apportion};
use crate::store::Tally;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// A wait keeps this many causes. Of more, the smaller are sampled, which keeps their totals fair.
const MOST_CAUSES: usize = 16;
/// How many earlier waits of a lane are looked at, unless lanes are very many.
const LOOK_BACK: usize = 64;
const MEETINGS_KEPT: usize = 16;
/// The waits that one thread compares at a time.
const SHARE: usize = 4096;

struct Past {
    span: Span,
    exit: Time,
    region: RegionId,
    partner: LaneId,
    causes: Option<Arc<[Cause]>>,
}

#[derive(Default)]
struct History {
    /// In the order in which their calls end.
    waits: Vec<Past>,
    /// The waits that ended until then have been dropped.
    forgotten: Time,
    meetings: Vec<Meeting>,
}

/// What can be said of a wait without knowing the causes of others.
struct Plan {
    since: Time,
    passed_ns: i64,
    via: Time,
    /// Positions in the partner's history.
    passed_to: Range<u32>,
    /// Positions in its share's causes. It is empty if all passes on.
    own: Range<u32>,
    is_cut: bool,
}

/// Waits that have been compared with their partners.
#[derive(Default)]
pub(super) struct Batch {
    waits: Vec<Wait>,
    /// The position of each in its lane's history.
    places: Vec<usize>,
    /// For each `SHARE` of the waits. One list of causes spares an allocation for each.
    shares: Vec<(Vec<Plan>, Vec<Cause>)>,
}

/// A thread's room to compare two profiles.
struct Scales {
    /// By region.
    excess: Vec<i64>,
    touched: Vec<RegionId>,
    causes: Vec<Cause>,
    tally: Tally,
}

pub(super) struct Blamer {
    /// By lane.
    histories: Vec<History>,
    look_back: usize,
    /// The waits whose stretch holds more waits than were looked at.
    pub cut_short: u64,
}

/// Keeps the larger half of `MOST_CAUSES`, and lets as many stand for the others.
fn thin(causes: &mut Vec<Cause>, seed: Time) {
    const HALF: usize = MOST_CAUSES / 2;
    if causes.len() <= MOST_CAUSES {
        return;
    }
    causes.select_nth_unstable_by_key(HALF, |cause| -cause.weight);
    let rest: i64 = causes[HALF..].iter().map(|cause| cause.weight).sum();
    let stride = (rest / HALF as i64).max(1);
    let mut ahead = ((seed.0 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 8) as i64 % stride;
    let mut position = 0;
    causes.retain_mut(|cause| {
        position += 1;
        if position > HALF {
            let hits = (cause.weight - ahead + stride - 1) / stride;
            ahead += hits * stride - cause.weight;
            cause.weight = hits * stride;
        }
        cause.weight > 0
    });
}

impl Blamer {
    pub fn new(lanes: usize) -> Blamer {
        Blamer {
            histories: (0..lanes).map(|_| History::default()).collect(),
            look_back: ((1 << 17) / lanes.max(1)).clamp(4, LOOK_BACK),
            cut_short: 0,
        }
    }

    pub fn meet(&mut self, lane: LaneId, meeting: Meeting) {
        self.histories[lane.index()].meetings.push(meeting);
    }

    /// Takes the waits whose calls end in the slice, by lane and then by that end. The batch before
    /// must have been explained.
    pub fn compare(&mut self, slice: &Slice, waits: Vec<Wait>) -> Batch {
        self.histories.par_iter_mut().for_each(|history| history.meetings.sort());
        let remember = |wait: &Wait| {
            let past = &mut self.histories[wait.lane.index()].waits;
            past.push(Past {
                span: wait.span(),
                exit: wait.call.end,
                region: wait.call.region,
                partner: wait.partner,
                causes: None,
            });
            past.len() - 1
        };
        let places: Vec<usize> = waits.iter().map(remember).collect();
        let regions = slice.job.definitions().regions.len();
        let scales = || Scales {
            excess: vec![0; regions],
            touched: Vec::new(),
            causes: Vec::new(),
            tally: Tally::new(regions),
        };
        let plan_share = |scales: &mut Scales, (waits, places): (&[Wait], &[usize])| {
            let mut kept = Vec::with_capacity(2 * waits.len());
            let plan = |(wait, &place)| self.plan(slice, wait, place, scales, &mut kept);
            (waits.iter().zip(places).map(plan).collect(), kept)
        };
        let shares = waits.par_chunks(SHARE).zip(places.par_chunks(SHARE));
        let shares = shares.map_init(scales, plan_share).collect();
        Batch { waits, places, shares }
    }

    /// In the order in which their calls end.
    pub fn explain(&mut self, Batch { waits, places, shares }: Batch) -> Vec<Explained> {
        let mut order: Vec<_> =
            waits.iter().zip(0u32..).map(|(wait, at)| (wait.call.end, wait.end(), at)).collect();
        order.par_sort();
        let mut merged = Vec::new();
        let mut explain = |&(.., at): &(Time, Time, u32)| {
            let (wait, (plans, kept)) = (waits[at as usize], &shares[at as usize / SHARE]);
            let plan = &plans[at as usize % SHARE];
            let own = &kept[plan.own.start as usize..plan.own.end as usize];
            let causes = self.causes(&wait, plan, own, &mut merged);
            self.histories[wait.lane.index()].waits[places[at as usize]].causes =
                Some(causes.clone());
            self.cut_short += u64::from(plan.is_cut);
            Explained { wait, since: plan.since, passed_ns: plan.passed_ns, via: plan.via, causes }
        };
        let mut explained = Vec::with_capacity(order.len());
        for some in order.chunks(32) {
            // These lie far apart. Read together, their cache misses overlap.
            for at in some.iter().map(|&(.., at)| at as usize) {
                let (wait, plan) = (&waits[at], &shares[at / SHARE].0[at % SHARE]);
                std::hint::black_box((
                    wait.ns,
                    wait.call.start,
                    wait.lane,
                    plan.passed_ns,
                    places[at],
                ));
            }
            explained.extend(some.iter().map(&mut explain));
        }
        for History { waits, forgotten, meetings } in &mut self.histories {
            let mut dropped = waits.drain(..waits.len().saturating_sub(2 * self.look_back));
            *forgotten = dropped.next_back().map_or(*forgotten, |past| past.span.end);
            drop(dropped);
            meetings.drain(..meetings.len().saturating_sub(MEETINGS_KEPT));
            waits.shrink_to(4 * self.look_back);
        }
        explained
    }

    /// The last collective or barrier before a wait that held both it and its partner.
    fn last_meeting(&self, slice: &Slice, wait: &Wait) -> Time {
        let [own, theirs] =
            [wait.lane, wait.partner].map(|lane| &self.histories[lane.index()].meetings);
        let definitions = slice.job.definitions();
        let is_shared = |meeting: &&Meeting| {
            definitions.comm_size(meeting.comm) == definitions.processes.len().max(2)
                || theirs.binary_search(meeting).is_ok()
        };
        let before = &own[..own.partition_point(|meeting| meeting.time <= wait.call.start)];
        before
            .iter()
            .rev()
            .take(MEETINGS_KEPT)
            .find(is_shared)
            .map_or(Time::ZERO, |meeting| meeting.time)
    }

    fn plan(
        &self,
        slice: &Slice,
        wait: &Wait,
        place: usize,
        scales: &mut Scales,
        kept: &mut Vec<Cause>,
    ) -> Plan {
        let (end, definitions) = (wait.end(), slice.job.definitions());
        let [own, theirs] = [wait.lane, wait.partner].map(|lane| &self.histories[lane.index()]);
        let own_waits = &own.waits[..place];
        let their_waits = &theirs.waits[..theirs.waits.partition_point(|past| past.exit <= end)];
        let (mut since, mut limit) = (self.last_meeting(slice, wait), Time::ZERO);
        for (waits, other, forgotten) in
            [(own_waits, wait.partner, own.forgotten), (their_waits, wait.lane, theirs.forgotten)]
        {
            let (older, recent) = waits.split_at(waits.len().saturating_sub(self.look_back));
            let mut recent = recent.iter().rev().take_while(|past| past.span.end > since);
            since = recent
                .find(|past| past.partner == other && past.span.end <= wait.call.start)
                .map_or(since, |past| past.span.end);
            limit = limit.max(older.last().map_or(forgotten, |past| past.span.end));
        }
        let is_cut = limit > since;
        since = since.max(limit.min(wait.call.start));
        // A thread that had nothing to do was not late.
        for (lane, until) in [(wait.lane, wait.call.start), (wait.partner, end)] {
            let rank = definitions.lane(lane).rank;
            if definitions.processes[rank.index()].lanes.start != lane.0
                && definitions.lane(wait.lane).rank == definitions.lane(wait.partner).rank
            {
                since = slice.busy_since(lane, Span::new(since, until)).min(wait.call.start);
            }
        }
        let stretch = Span::new(since, end);
        let count =
            |waits: &[Past]| waits.iter().rev().take_while(|past| past.span.end > since).count();
        let [own_first, first] = [own_waits, their_waits].map(|waits| waits.len() - count(waits));
        let inside = |past: &Past| past.span.intersect(stretch).ns();
        let passed_ns = their_waits[first..].iter().map(inside).sum::<i64>().min(wait.ns);
        let via = their_waits[first..]
            .iter()
            .max_by_key(|past| inside(past))
            .map_or(end, |past| past.span.end);
        let own_start = kept.len() as u32;
        if passed_ns < wait.ns {
            let Scales { excess, touched, causes, tally } = scales;
            for (lane, span, waits, sign) in [
                (wait.partner, stretch, &their_waits[first..], 1),
                (wait.lane, Span::new(since, wait.call.start), &own_waits[own_first..], -1),
            ] {
                let mut add = |region: RegionId, ns: i64| {
                    touched.extend((excess[region.index()] == 0).then_some(region));
                    excess[region.index()] += sign * ns;
                };
                slice.profile(lane, span, tally, &mut add);
                waits.iter().for_each(|past| add(past.region, -past.span.intersect(span).ns()));
            }
            causes.clear();
            for region in touched.drain(..) {
                let weight = std::mem::take(&mut excess[region.index()]);
                causes.extend((weight > 0).then_some(Cause { lane: wait.partner, region, weight }));
            }
            if causes.is_empty() {
                causes.push(Cause { lane: wait.partner, region: RegionId::OUTSIDE, weight: 1 });
            }
            if causes.len() > MOST_CAUSES {
                // Their order depends on how the profile was read, and the sample must not.
                causes.sort_unstable_by_key(|cause| cause.region);
                thin(causes, end);
            }
            kept.extend_from_slice(causes);
        }
        Plan {
            since,
            passed_ns,
            via,
            passed_to: first as u32..their_waits.len() as u32,
            own: own_start..kept.len() as u32,
            is_cut,
        }
    }

    fn causes(
        &self,
        wait: &Wait,
        plan: &Plan,
        own: &[Cause],
        merged: &mut Vec<Cause>,
    ) -> Arc<[Cause]> {
        let earlier = &self.histories[wait.partner.index()].waits
            [plan.passed_to.start as usize..plan.passed_to.end as usize];
        merged.clear();
        match (own, earlier) {
            ([_, ..], _) if plan.passed_ns == 0 => return own.into(),
            ([], [Past { causes: Some(causes), .. }]) => return causes.clone(),
            _ => apportion(wait.ns - plan.passed_ns, own, |cause, weight| {
                merged.push(Cause { weight, ..*cause })
            }),
        }
        let inside = |past: &Past| past.span.intersect(Span::new(plan.since, wait.end())).ns();
        let (all, mut so_far, mut given) =
            (i128::from(earlier.iter().map(inside).sum::<i64>().max(1)), 0, 0);
        for past in earlier {
            so_far += i128::from(inside(past));
            let due = (so_far * i128::from(plan.passed_ns) / all) as i64;
            // Only among calls that all end at one instant can a wait be without its causes yet.
            let itself = [Cause { lane: wait.partner, region: past.region, weight: 1 }];
            apportion(due - given, past.causes.as_deref().unwrap_or(&itself), |cause, weight| {
                merged.push(Cause { weight, ..*cause })
            });
            given = due;
        }
        merged.sort_unstable_by_key(|cause| (cause.lane, cause.region));
        merged.dedup_by(|next, kept| {
            let is_same = (next.lane, next.region) == (kept.lane, kept.region);
            kept.weight += if is_same { next.weight } else { 0 };
            is_same
        });
        thin(merged, wait.end());
        merged[..].into()
    }
}
