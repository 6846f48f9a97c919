//! Tells serialisation from an imbalance that moves. In both, all lanes have equally much work over
//! the run. In serialisation, one lane's delay follows right on another's. After a mere imbalance,
//! all go on working together.

use super::blame::{Example, Group, LaneBlame};
use super::context::FindingsContext;
use crate::analysis::query::{Filter, Scope};
use crate::model::{LaneId, Lanes, RegionId, Result, Span, WaitKind};
use crate::store::ProfileAccumulator;
use rustc_hash::FxHashSet;

/// The worst case of each of this many lanes is examined.
const SAMPLED_LANES: usize = 16;
/// A lane is taken up with something if that fills this share of the time in question.
const FILLING_SHARE: f64 = 0.75;

/// `lanes` is what is left of the blame of `group`.
pub(super) fn take_turns(
    context: &FindingsContext,
    group: &Group,
    lanes: &[LaneBlame],
) -> Result<bool> {
    let regions = group.regions.iter().map(|(region, _)| *region).collect();
    let turns = Turns { context, regions };
    let mut sampled_ns = 0.0;
    let mut in_turn_ns = 0.0;
    for blame in lanes.iter().step_by(lanes.len().div_ceil(SAMPLED_LANES).max(1)) {
        let Some(example) = blame.example else { continue };
        sampled_ns += blame.ns;
        if turns.is_one_turn(example)? {
            in_turn_ns += blame.ns;
        }
    }
    Ok(2.0 * in_turn_ns > sampled_ns)
}

struct Turns<'a> {
    context: &'a FindingsContext<'a>,
    regions: FxHashSet<RegionId>,
}

impl Turns<'_> {
    /// Returns whether the late lane waits for the same code on another lane just before or after
    /// its delay, or hands that code over with a message.
    fn is_one_turn(&self, example: Example) -> Result<bool> {
        let Some(explained) = self.context.waits.wait_at(example.position)? else {
            return Ok(false);
        };
        let wait = explained.wait;
        let late = wait.partner;
        // Turns need not be equally long, so only half of this one's length is looked at.
        let reach_ns = example.ns / 2;
        let delay_start = wait.end() + -example.ns;
        let before = Span::new(delay_start + -reach_ns, delay_start);
        let after = Span::new(wait.resumed, wait.resumed + reach_ns);
        if self.waits_for_regions(late, before)? || self.waits_for_regions(late, after)? {
            return Ok(true);
        }
        let is_for_message =
            matches!(wait.kind, WaitKind::LateSender | WaitKind::Probe | WaitKind::Polling);
        Ok(is_for_message
            && self.runs_regions(wait.lane, after)?
            && !self.runs_regions(late, after)?)
    }

    fn waits_for_regions(&self, lane: LaneId, span: Span) -> Result<bool> {
        let hidden = vec![Lanes::new(0, lane.0), Lanes::new(lane.0 + 1, Lanes::ALL.end)];
        let scope = Scope { span, filter: Filter { hidden, ..Filter::default() } };
        let mut total_ns = 0;
        let regions = &self.regions;
        self.context.waits.for_each_cause(&self.context.query.within(&scope), |key, total| {
            if regions.contains(&key.source().region) {
                total_ns += total.ns;
            }
        })?;
        Ok(fills(total_ns, span))
    }

    fn runs_regions(&self, lane: LaneId, span: Span) -> Result<bool> {
        let index = self.context.query.index;
        let mut buffer = ProfileAccumulator::new(index.roles.len());
        let mut total_ns = 0;
        index.lane(lane).exclusive(span, &mut buffer, |region, ns| {
            if self.regions.contains(&region) {
                total_ns += ns;
            }
        })?;
        Ok(fills(total_ns, span))
    }
}

fn fills(ns: i64, span: Span) -> bool {
    ns as f64 > FILLING_SHARE * span.ns() as f64
}
