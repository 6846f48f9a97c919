//! Waiting that has one cause, before it is put into words.

use super::blame::{Class, Example, Group, LaneBlame, larger_example, total_ns};
use super::context::FindingsContext;
use super::finding::FindingKind;
use super::imbalance::WorkComparison;
use super::phrases::Who;
use super::timeline::LaneDelay;
use crate::analysis::waits::{Delay, EXACT_CAUSES, find_delay};
use crate::model::{Call, ExplainedWait, LaneId, Lanes, RegionId, Result};
use rustc_hash::FxHashSet;

/// Sampled causes matter from this share of a cost.
const MIN_SAMPLED_SHARE: f64 = 0.1;
/// Two regions that each have this share stay two findings, even if the same lanes are at fault.
const SEPARATE_SHARE: f64 = 0.1;
/// Where no lane is slow, one is named if it has one part in this many of the blame of the first.
const CULPRIT_DIVISOR: f64 = 3.0;

/// What a kind of finding has to say beyond its cost.
#[derive(Clone, Copy)]
pub(super) enum Evidence {
    None,
    Work(WorkComparison),
    /// The lanes wait only until the first item has reached them, and after their last.
    Pipeline,
    /// Only some of the lanes take turns. The others have little of that work.
    TurnsOfSome,
    /// Each lane takes equally long, but they begin at different times.
    StaggeredStarts,
    Stalls {
        count: usize,
        longest_ns: i64,
    },
}

pub(super) struct Shape {
    pub kind: FindingKind,
    pub cost_ns: f64,
    pub inferred_ns: f64,
    /// The lanes at fault, the one with most blame first.
    pub lanes: Vec<LaneId>,
    /// Whether it is about their ranks as wholes, and not about some of their threads.
    pub is_about_ranks: bool,
    /// Its regions with their parts of the cost, the largest first.
    pub regions: Vec<(RegionId, f64)>,
    /// If `regions` is a sample, the program's regions that no shape has. They may be late too.
    pub unsampled_regions: Vec<RegionId>,
    /// The class of the group that the fields below are about, and whether that is a pool.
    pub class: Class,
    pub is_pool: bool,
    pub evidence: Evidence,
    /// The delays that make up a stall.
    pub stalls: Vec<LaneDelay>,
    pub when: Option<String>,
    pub example: Option<Example>,
}

/// The worst case of a shape.
pub(super) struct WorstCase {
    pub wait: ExplainedWait,
    pub delay: Delay,
    /// The calls that are open during the delay, outermost first.
    pub stack: Vec<Call>,
}

impl Shape {
    /// `lanes` is some of the blame of `group`, the largest first.
    pub fn new(
        kind: FindingKind,
        group: &Group,
        lanes: &[LaneBlame],
        when: Option<String>,
    ) -> Shape {
        let cost_ns = total_ns(lanes);
        let share_of_group = cost_ns / total_ns(&group.lanes);
        let example = lanes.iter().map(|blame| blame.example).fold(None, larger_example);
        // The regions of a pool are known only for all of it, which says little about a small part.
        let regions = match example {
            Some(example) if kind == FindingKind::Stall || share_of_group < 0.5 => {
                vec![(example.source.region, cost_ns)]
            }
            _ => group.regions.iter().map(|&(region, ns)| (region, ns * share_of_group)).collect(),
        };
        let is_named = |blame: &&LaneBlame| {
            kind.names_all_lanes() || blame.ns >= lanes[0].ns / CULPRIT_DIVISOR
        };
        let has_culprits = kind.names_all_lanes() || kind == FindingKind::LockContention;
        let names_threads = has_culprits && !matches!(group.class, Class::Ranks | Class::Transfer);
        Shape {
            kind,
            cost_ns,
            inferred_ns: lanes.iter().map(|blame| blame.inferred_ns).sum(),
            lanes: lanes.iter().filter(is_named).map(|blame| blame.lane).collect(),
            is_about_ranks: !names_threads,
            regions,
            unsampled_regions: Vec::new(),
            class: group.class,
            is_pool: group.is_pool,
            evidence: Evidence::None,
            stalls: Vec::new(),
            when,
            example,
        }
    }

    pub fn scale(&mut self, factor: f64) {
        self.cost_ns *= factor;
        self.inferred_ns *= factor;
        self.regions.iter_mut().for_each(|(_, ns)| *ns *= factor);
    }

    pub fn region(&self) -> RegionId {
        let (region, _) = self.regions[0];
        region
    }

    /// Returns whether more lanes have more work than do not.
    pub fn is_of_most_lanes(&self) -> bool {
        matches!(self.class, Class::Ranks | Class::Threads)
            && matches!(self.evidence, Evidence::Work(work) if work.slow_lanes_are_most)
    }

    /// A wait keeps only a sample of its small causes. Returns whether those matter to this shape.
    pub fn has_sampled_regions(&self) -> bool {
        let small_ns: f64 = self.regions.iter().skip(EXACT_CAUSES).map(|(_, ns)| ns).sum();
        small_ns >= MIN_SAMPLED_SHARE * self.cost_ns
    }

    /// Returns whether a lock is held for long by one lane, or by the same thread of several ranks.
    pub fn has_one_holder(&self, context: &FindingsContext) -> bool {
        let who = Who::new(context.definitions(), &self.lanes, self.is_about_ranks);
        self.lanes.len() == 1 || who.thread.is_some()
    }

    pub fn worst_case(&self, context: &FindingsContext) -> Result<Option<WorstCase>> {
        let Some(example) = self.example else { return Ok(None) };
        let index = context.query.index;
        let cancel = context.query.cancel;
        let Some(wait) = context.waits.wait_at(example.position)? else { return Ok(None) };
        let delay = find_delay(index, &wait, example.source, cancel)?;
        let stack = index.lane(delay.lane).stack_at(delay.span.start, cancel)?;
        Ok(Some(WorstCase { wait, delay, stack }))
    }

    /// Returns whether a smaller shape is the same cause, seen in another region or by other lanes.
    pub fn includes(&self, context: &FindingsContext, smaller: &Shape) -> bool {
        // A host and its streams are one culprit.
        let culprit =
            |&lane: &LaneId| context.waits.threads().linked_lanes(lane).map_or(lane, Lanes::first);
        let own_lanes: FxHashSet<LaneId> = self.lanes.iter().map(culprit).collect();
        let shares_lanes = smaller.lanes.iter().any(|lane| own_lanes.contains(&culprit(lane)));
        if self.class != smaller.class && shares_lanes && self.region() == smaller.region() {
            // A thread that holds up its team, or a lock's queue, holds up other ranks too.
            return (self.kind == FindingKind::Stall) == (smaller.kind == FindingKind::Stall);
        }
        let is_pipeline = |shape: &Shape| matches!(shape.evidence, Evidence::Pipeline);
        if is_pipeline(self) && is_pipeline(smaller) {
            return true;
        }
        let stands_alone = context.is_at_least(smaller.cost_ns, SEPARATE_SHARE)
            && (!smaller.is_pool || smaller.class != self.class);
        self.kind == smaller.kind && (shares_lanes || !self.kind.names_all_lanes()) && !stands_alone
    }

    pub fn absorb(&mut self, mut smaller: Shape) {
        // The queue for a lock is the cause of what the other ranks see.
        let is_nearer_the_cause = self.class == Class::Ranks
            && smaller.class == Class::Lock
            && self.region() == smaller.region()
            && smaller.cost_ns >= self.cost_ns / CULPRIT_DIVISOR.powi(2);
        if is_nearer_the_cause {
            std::mem::swap(self, &mut smaller);
        }
        self.cost_ns += smaller.cost_ns;
        self.inferred_ns += smaller.inferred_ns;
        self.stalls.extend(smaller.stalls);
        self.regions.extend(smaller.regions);
        self.regions.sort_by_key(|(region, _)| *region);
        self.regions.dedup_by(|(region, ns), (kept, kept_ns)| {
            let is_same = region == kept;
            if is_same {
                *kept_ns += *ns;
            }
            is_same
        });
        self.regions.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    }
}
