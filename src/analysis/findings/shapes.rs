//! Splits the blame of each group by its shape, and joins the parts that have one cause.

use super::blame::{
    Blame, Class, Example, Group, LaneBlame, larger_example, sort_by_blame, total_ns,
};
use super::context::FindingsContext;
use super::finding::FindingKind;
use super::imbalance::{WorkComparison, Workload};
use super::stalls::take_stalls;
use super::timeline::{LaneDelay, Timeline};
use super::turns::take_turns;
use crate::analysis::losses::Entry;
use crate::analysis::waits::{Delay, LaneRegion};
use crate::model::{Call, ExplainedWait, LaneId, RegionId, RegionRole, Result};
use rustc_hash::FxHashSet;

/// A part of less than this share of the main part is not looked into.
const MIN_PART_SHARE: f64 = 0.005;
/// Two regions that each have this share stay two findings, even if the same lanes are at fault.
const SEPARATE_SHARE: f64 = 0.1;
/// A group is searched for this many sets of slow lanes.
const MAX_SLOW_SETS: usize = 3;
/// A lane is named if it has one part in this many of the blame of the first.
const CULPRIT_DIVISOR: f64 = 3.0;

/// What a kind of finding has to say beyond its cost.
#[derive(Clone, Copy)]
pub(super) enum Evidence {
    None,
    Work(WorkComparison),
    Stalls { count: usize, worst: LaneDelay },
}

/// Waiting that has one cause.
pub(super) struct Shape {
    pub kind: FindingKind,
    pub cost_ns: f64,
    pub inferred_ns: f64,
    /// The lanes at fault, the one with most blame first.
    pub lanes: Vec<LaneId>,
    /// Its regions with their parts of the cost, the largest first.
    pub regions: Vec<(RegionId, f64)>,
    /// The class of the group that the fields below are about, and whether that is a pool.
    pub class: Class,
    pub is_pool: bool,
    pub evidence: Evidence,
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
    fn new(kind: FindingKind, group: &Group, lanes: &[LaneBlame], when: Option<String>) -> Shape {
        let cost_ns = total_ns(lanes);
        let group_ns = total_ns(&group.lanes);
        let is_named = |blame: &&LaneBlame| {
            matches!(kind, FindingKind::SlowRank | FindingKind::Stall)
                || blame.ns >= lanes[0].ns / CULPRIT_DIVISOR
        };
        Shape {
            kind,
            cost_ns,
            inferred_ns: lanes.iter().map(|blame| blame.inferred_ns).sum(),
            lanes: lanes.iter().filter(is_named).map(|blame| blame.lane).collect(),
            regions: group
                .regions
                .iter()
                .map(|&(region, ns)| (region, ns * cost_ns / group_ns))
                .collect(),
            class: group.class,
            is_pool: group.is_pool,
            evidence: Evidence::None,
            when,
            example: lanes.iter().map(|blame| blame.example).fold(None, larger_example),
        }
    }

    pub fn region(&self) -> RegionId {
        let (region, _) = self.regions[0];
        region
    }

    pub fn worst_case(&self, context: &FindingsContext) -> Result<Option<WorstCase>> {
        let Some(example) = self.example else { return Ok(None) };
        let (index, cancel) = (context.query.index, context.query.cancel);
        let LaneRegion { lane, .. } = example.source;
        let found = context.waits.delay_behind(index, example.position, example.source, cancel)?;
        let Some((wait, delay)) = found else { return Ok(None) };
        let stack = index.lane(lane).stack_at(delay.span.start, cancel)?;
        Ok(Some(WorstCase { wait, delay, stack }))
    }

    /// Returns whether a smaller shape is the same cause, seen in another region or by other lanes.
    fn includes(&self, context: &FindingsContext, smaller: &Shape) -> bool {
        use FindingKind::*;
        let own_lanes: FxHashSet<&LaneId> = self.lanes.iter().collect();
        let shares_lanes = smaller.lanes.iter().any(|lane| own_lanes.contains(lane));
        if self.kind == smaller.kind {
            let names_lanes = matches!(self.kind, SlowRank | Stall);
            let stands_alone =
                !smaller.is_pool && context.is_at_least(smaller.cost_ns, SEPARATE_SHARE);
            return (shares_lanes || !names_lanes) && !stands_alone;
        }
        // Those who wait for the lock or the team make other ranks wait in turn.
        let involves_threads = self.class != smaller.class;
        involves_threads && shares_lanes && self.region() == smaller.region()
    }

    fn absorb(&mut self, smaller: Shape) {
        self.cost_ns += smaller.cost_ns;
        self.inferred_ns += smaller.inferred_ns;
        if smaller.kind == FindingKind::LockContention && self.kind != smaller.kind {
            self.kind = smaller.kind;
            self.example = smaller.example;
        }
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

/// Returns the shapes of all groups, the most costly first.
pub(super) fn find(context: &FindingsContext, blame: &mut Blame) -> Result<Vec<Shape>> {
    let all_ns = blame.groups.iter().map(|group| total_ns(&group.lanes)).sum();
    let mut parts = Vec::new();
    if context.is_at_least(all_ns, FindingKind::SlowRank.min_share()) {
        let timelines = Timeline::of_groups(context, blame)?;
        let workload = Workload::measure(context, &blame.groups)?;
        for (number, timeline) in timelines.into_iter().enumerate() {
            let splitter = Splitter { context, blame, workload: &workload, number };
            parts.extend(splitter.split(timeline)?);
        }
    }
    // File operations that take now longer here, now there, are simply slow files.
    let is_slow_files = |part: &mut Shape| {
        let is_small = !context.is_at_least(part.cost_ns, part.kind.min_share());
        part.class == Class::Files && (is_small || part.kind == FindingKind::MovingImbalance)
    };
    for part in parts.extract_if(.., is_slow_files) {
        blame.add_to_entry(Entry::Files, part.cost_ns);
    }

    parts.sort_by(|a, b| b.cost_ns.total_cmp(&a.cost_ns));
    let mut shapes: Vec<Shape> = Vec::new();
    for part in parts {
        match shapes.iter_mut().find(|shape| shape.includes(context, &part)) {
            Some(shape) => shape.absorb(part),
            None => shapes.push(part),
        }
    }
    Ok(shapes)
}

/// Splits one group.
struct Splitter<'a> {
    context: &'a FindingsContext<'a>,
    blame: &'a Blame<'a>,
    workload: &'a Workload,
    number: usize,
}

impl Splitter<'_> {
    fn split(&self, timeline: Timeline) -> Result<Vec<Shape>> {
        let group = &self.blame.groups[self.number];
        let whole = |kind| Shape::new(kind, group, &group.lanes, timeline.describe());
        if !self.context.is_at_least(total_ns(&group.lanes), MIN_PART_SHARE) {
            return Ok(Vec::new());
        }
        match group.class {
            Class::Serial => Ok(vec![whole(FindingKind::SerialSection)]),
            Class::Lock => Ok(vec![whole(FindingKind::LockContention)]),
            Class::Work | Class::Files => {
                let as_tasks = whole(FindingKind::LongTask);
                if self.is_in_task(&as_tasks)? {
                    return Ok(vec![as_tasks]);
                }
                self.split_lateness(timeline)
            }
        }
    }

    /// Returns whether, in the worst case, a thread waits for a task of its own process.
    fn is_in_task(&self, shape: &Shape) -> Result<bool> {
        if !self.context.query.index.roles.contains(&RegionRole::Task) {
            return Ok(false);
        }
        let Some(case) = shape.worst_case(self.context)? else { return Ok(false) };
        let is_task = |call: &Call| self.context.role(call.region) == RegionRole::Task;
        Ok(!case.wait.wait.kind.is_in_mpi() && case.stack.iter().any(is_task))
    }

    /// Takes out the stalls, and then the slow lanes. The rest has no one lane behind it.
    fn split_lateness(&self, mut timeline: Timeline) -> Result<Vec<Shape>> {
        let Splitter { context, blame, workload, number } = *self;
        let group = &blame.groups[number];
        let mut lanes = group.lanes.clone();
        let mut shapes = Vec::new();
        if let Some(mut stalls) = take_stalls(context, blame, number, &mut lanes, &mut timeline)? {
            sort_by_blame(&mut stalls.lanes);
            sort_by_blame(&mut lanes);
            let shape = Shape::new(FindingKind::Stall, group, &stalls.lanes, Some(stalls.when));
            let evidence = Evidence::Stalls { count: stalls.count, worst: stalls.worst };
            shapes.push(Shape { evidence, ..shape });
        }

        let is_large = |lanes: &[LaneBlame]| context.is_at_least(total_ns(lanes), MIN_PART_SHARE);
        for _ in 0..MAX_SLOW_SETS {
            let Some(slow) = workload.slow_lanes(context, number, &lanes) else { break };
            let named: FxHashSet<LaneId> = slow.lanes.iter().map(|blame| blame.lane).collect();
            let is_named_already = |shape: &Shape| {
                shape.kind == FindingKind::SlowRank
                    && shape.lanes.iter().any(|lane| named.contains(lane))
            };
            if !is_large(&slow.lanes) || shapes.iter().any(is_named_already) {
                break;
            }
            lanes.retain(|blame| !named.contains(&blame.lane));
            let shape = Shape::new(FindingKind::SlowRank, group, &slow.lanes, timeline.describe());
            shapes.push(Shape { evidence: Evidence::Work(slow.work), ..shape });
        }

        if is_large(&lanes) {
            let is_serial = take_turns(context, blame, number, &lanes)?;
            let kind =
                if is_serial { FindingKind::Serialisation } else { FindingKind::MovingImbalance };
            shapes.push(Shape::new(kind, group, &lanes, timeline.describe()));
        }
        Ok(shapes)
    }
}
