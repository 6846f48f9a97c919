//! Tells serialisation from an imbalance that moves. In neither are a few lanes slow throughout.
//! In serialisation, one lane's delay follows right on another's. After a mere imbalance,
//! all go on working together.

use super::blame::{Example, Group, LaneBlame, total_ns};
use super::context::FindingsContext;
use super::timeline::LaneDelay;
use super::workload::Peer;
use crate::analysis::calls::longest_call_of;
use crate::analysis::query::{Filter, RowTarget, Scope};
use crate::model::{LaneId, Lanes, RegionId, Result, Span, WaitKind};
use crate::store::ProfileAccumulator;
use rustc_hash::FxHashSet;
use std::ops::Range;

/// The worst case of each of this many lanes is examined.
const SAMPLED_LANES: usize = 16;
/// A lane is taken up with something if that fills this share of the time in question.
const FILLING_SHARE: f64 = 0.75;

/// Two calls are staggered if the share of the one that overlaps the other is within this range.
const STAGGERED_OVERLAP: Range<f64> = 0.1..0.9;

/// How lanes that are not slow come to wait for each other.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// They work at the same time, and some take longer.
    Together,
    OneAfterAnother,
    /// They start one after another, and then work at the same time.
    Pipeline,
    /// They work at the same time and for equally long, but some begin later.
    Staggered,
}

/// Returns the order that is behind most of `lanes`, which is what is left of the blame of `group`.
pub(super) fn order_of(
    context: &FindingsContext,
    group: &Group,
    lanes: &[LaneBlame],
) -> Result<Order> {
    let turns = Turns::new(context, group);
    let mut together_ns = 0.0;
    let mut in_turn_ns = 0.0;
    let mut pipeline_ns = 0.0;
    for blame in lanes.iter().step_by(lanes.len().div_ceil(SAMPLED_LANES).max(1)) {
        let Some(example) = blame.example else { continue };
        match turns.order_in(example)? {
            Order::Together | Order::Staggered => together_ns += blame.ns,
            Order::OneAfterAnother => in_turn_ns += blame.ns,
            Order::Pipeline => pipeline_ns += blame.ns,
        }
    }
    Ok(if in_turn_ns + pipeline_ns <= together_ns {
        if turns.are_staggered(group, lanes)? { Order::Staggered } else { Order::Together }
    } else if pipeline_ns > in_turn_ns {
        Order::Pipeline
    } else {
        Order::OneAfterAnother
    })
}

/// Returns whether a delay is only a pipeline filling: the late lane has worked for at most
/// `first_item_ns`, and the first or the last of its `peers` has yet to begin.
pub(super) fn is_pipeline_filling(
    context: &FindingsContext,
    group: &Group,
    delay: LaneDelay,
    peers: &[Peer],
    first_item_ns: f64,
) -> Result<bool> {
    let turns = Turns::new(context, group);
    let so_far = Span::new(context.query.scope.span.start, delay.arose.end);
    if turns.time_in_regions(delay.lane, so_far)? as f64 > first_item_ns {
        return Ok(false);
    }
    for peer in peers.first().into_iter().chain(peers.last()) {
        if peer.group_ns > first_item_ns && turns.time_in_regions(peer.lane, so_far)? == 0 {
            return Ok(true);
        }
    }
    Ok(false)
}

struct Turns<'a> {
    context: &'a FindingsContext<'a>,
    regions: FxHashSet<RegionId>,
}

impl<'a> Turns<'a> {
    fn new(context: &'a FindingsContext<'a>, group: &Group) -> Turns<'a> {
        Turns { context, regions: group.regions.iter().map(|(region, _)| *region).collect() }
    }

    /// Lanes take turns if the late one waits for the same code on another lane just before or
    /// after its delay, or hands that code over with a message. It is a pipeline if the late lane
    /// goes on with that code, and the message lets the other begin with it.
    fn order_in(&self, example: Example) -> Result<Order> {
        let Some(explained) = self.context.waits.wait_at(example.position)? else {
            return Ok(Order::Together);
        };
        let wait = explained.wait;
        let late = wait.partner;
        // Turns need not be equally long, so only half of this one's length is looked at.
        let reach_ns = example.ns / 2;
        let delay_start = wait.end() + -example.ns;
        let before = Span::new(delay_start + -reach_ns, delay_start);
        let after = Span::new(wait.resumed, wait.resumed + reach_ns);

        let is_for_message =
            matches!(wait.kind, WaitKind::LateSender | WaitKind::Probe | WaitKind::Polling);
        // Between GPUs, sends and receives are what joins the stages of a pipeline.
        if self.context.waits.threads().is_gpu_run
            && (is_for_message || wait.kind == WaitKind::LateReceiver)
        {
            return Ok(Order::Pipeline);
        }
        if is_for_message && fills(self.time_in_regions(wait.lane, after)?, after) {
            if !fills(self.time_in_regions(late, after)?, after) {
                return Ok(Order::OneAfterAnother);
            }
            let so_far = Span::new(self.context.query.scope.span.start, wait.resumed);
            // A pipeline fills again after each barrier.
            let since_in_step = Span::new(explained.synchronised_at, wait.resumed);
            if self.time_in_regions(wait.lane, so_far)? < reach_ns
                || self.time_in_regions(wait.lane, since_in_step)? == 0
            {
                return Ok(Order::Pipeline);
            }
        }
        if self.waits_for_regions(late, before)? || self.waits_for_regions(late, after)? {
            return Ok(Order::OneAfterAnother);
        }
        Ok(Order::Together)
    }

    /// Returns whether the calls of the group's one region differ too little in length to explain half
    /// of the blame, and the worst delay is one such call that only begins later than others.
    fn are_staggered(&self, group: &Group, lanes: &[LaneBlame]) -> Result<bool> {
        let context = self.context;
        let ([(region, _)], Some(example)) = (&group.regions[..], lanes[0].example) else {
            return Ok(false);
        };
        let Some(explained) = context.waits.wait_at(example.position)? else { return Ok(false) };
        let time = context.account.regions[region.index()];
        // One call around the whole run says nothing.
        if time.calls <= context.account.lanes.len() as i64 {
            return Ok(false);
        }
        let mean_ns = time.own_ns as f64 / time.calls as f64;
        let end = explained.wait.end();
        let late_ns =
            self.time_in_regions(lanes[0].lane, Span::new(explained.synchronised_at, end))?;
        if FILLING_SHARE * late_ns as f64 > mean_ns {
            return Ok(false);
        }
        let last_call = Span::new(end + -(mean_ns as i64), end);
        let mut has_staggered_peer = false;
        for other in lanes.iter().skip(1).take(SAMPLED_LANES) {
            let overlap = self.time_in_regions(other.lane, last_call)? as f64 / mean_ns;
            has_staggered_peer |= STAGGERED_OVERLAP.contains(&overlap);
        }
        if !has_staggered_peer {
            return Ok(false);
        }
        let RowTarget::Call(_, longest) = longest_call_of(context.query, *region)? else {
            return Ok(false);
        };
        let explained_ns = (longest.duration_ns() as f64 - mean_ns) * time.calls as f64;
        Ok(2.0 * explained_ns < total_ns(lanes))
    }

    fn waits_for_regions(&self, lane: LaneId, span: Span) -> Result<bool> {
        let hidden = vec![Lanes::new(0, lane.0), Lanes::new(lane.0 + 1, Lanes::ALL.end)];
        let scope = Scope { span, filter: Filter { hidden, ..Filter::default() } };
        let mut total_ns = 0;
        let regions = &self.regions;
        let query = self.context.query.within(&scope);
        self.context.waits.causes_by_page(&query)?.for_each(Lanes::ALL, |key, total| {
            if regions.contains(&key.source().region) {
                total_ns += total.ns;
            }
        })?;
        Ok(fills(total_ns as i64, span))
    }

    fn time_in_regions(&self, lane: LaneId, span: Span) -> Result<i64> {
        let index = self.context.query.index;
        let mut buffer = ProfileAccumulator::new(index.roles.len());
        let mut total_ns = 0;
        index.lane(lane).exclusive(span, &mut buffer, |region, ns| {
            if self.regions.contains(&region) {
                total_ns += ns;
            }
        })?;
        Ok(total_ns)
    }
}

fn fills(ns: i64, span: Span) -> bool {
    ns as f64 > FILLING_SHARE * span.ns() as f64
}
