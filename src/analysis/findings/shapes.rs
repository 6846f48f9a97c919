//! Splits the blame of each group by its shape, and joins the parts that have one cause.

use super::blame::{Blame, Class, LaneBlame, sort_by_blame, total_ns};
use super::context::FindingsContext;
use super::finding::FindingKind;
use super::imbalance::slow_lanes;
use super::shape::{Evidence, Shape};
use super::stalls::take_stalls;
use super::timeline::Timeline;
use super::turns::{Order, order_of};
use super::workload::{Peer, Workload};
use crate::analysis::replay::regions_where;
use crate::model::{Call, LaneId, RegionId, RegionRole, Result};
use rustc_hash::FxHashSet;

/// A part of less than this share of the main part is not looked into.
const MIN_PART_SHARE: f64 = 0.005;
/// A group is searched for this many sets of slow lanes.
const MAX_SLOW_SETS: usize = 3;

/// Returns the shapes that are worth reporting. The rest of the waiting that time in MPI or in files
/// causes is booked under those entries.
pub(super) fn find(context: &FindingsContext, blame: &mut Blame) -> Result<Vec<Shape>> {
    let mut shapes = split_and_join(context, blame)?;
    let exposed_share = context.exposed_share();
    shapes.iter_mut().for_each(|shape| shape.scale(exposed_share));
    shapes.retain(|shape| context.is_at_least(shape.cost_ns, shape.kind.min_share()));
    let mut unbooked = Vec::new();
    for group in &blame.groups {
        let Some(entry) = group.class.entry() else { continue };
        let is_in_entry = |region| context.account.entry_of(region, context.role(region)) == entry;
        let parts = shapes.iter().flat_map(|shape| &shape.regions);
        let reported_ns: f64 =
            parts.filter(|(region, _)| is_in_entry(*region)).map(|(_, ns)| ns).sum();
        unbooked.push((entry, (exposed_share * total_ns(&group.lanes) - reported_ns).max(0.0)));
    }
    for (entry, ns) in unbooked {
        blame.add_to_entry(entry, ns);
    }
    add_unsampled_regions(context, &mut shapes);
    Ok(shapes)
}

fn add_unsampled_regions(context: &FindingsContext, shapes: &mut [Shape]) {
    let blamed: FxHashSet<RegionId> =
        shapes.iter().flat_map(|shape| &shape.regions).map(|(region, _)| *region).collect();
    let mut others = regions_where(context.query.index, RegionRole::is_own_code);
    others.retain(|region| !blamed.contains(region));
    for shape in shapes.iter_mut().filter(|shape| shape.has_sampled_regions()) {
        shape.unsampled_regions.clone_from(&others);
    }
}

fn split_and_join(context: &FindingsContext, blame: &Blame) -> Result<Vec<Shape>> {
    let all_ns = blame.groups.iter().map(|group| total_ns(&group.lanes)).sum();
    if !context.is_at_least(all_ns, FindingKind::SlowRank.min_share()) {
        return Ok(Vec::new());
    }
    let timelines = Timeline::of_groups(context, blame)?;
    let workload = Workload::measure(context, &blame.groups)?;
    let splitter = |number| Splitter { context, blame, workload: &workload, number };
    let transfer = blame.groups.iter().position(|group| group.class == Class::Transfer);

    let mut parts = Vec::new();
    for (number, timeline) in timelines.iter().enumerate() {
        if Some(number) != transfer {
            parts.extend(splitter(number).split(timeline.clone())?);
        }
    }
    parts.sort_by(|a, b| b.cost_ns.total_cmp(&a.cost_ns));
    let mut shapes: Vec<Shape> = Vec::new();
    for part in parts {
        match shapes.iter_mut().find(|shape| shape.includes(context, &part)) {
            Some(shape) => shape.absorb(part),
            None => shapes.push(part),
        }
    }
    if let Some(number) = transfer {
        let lanes = splitter(number).give_to_slow_ranks(&mut shapes);
        shapes.extend(splitter(number).split_lateness(lanes, timelines[number].clone())?);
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
        if !self.is_large(&group.lanes) {
            return Ok(Vec::new());
        }
        match group.class {
            Class::Serial => Ok(vec![whole(FindingKind::SerialSection)]),
            Class::Lock => Ok(vec![whole(FindingKind::LockContention)]),
            Class::Threads
                if self.is_inside(&whole(FindingKind::LongTask), RegionRole::Task)? =>
            {
                Ok(vec![whole(FindingKind::LongTask)])
            }
            _ => self.split_lateness(group.lanes.clone(), timeline),
        }
    }

    fn is_large(&self, lanes: &[LaneBlame]) -> bool {
        self.context.is_at_least(total_ns(lanes), MIN_PART_SHARE)
    }

    /// Returns whether the worst delay is inside a call of some role.
    fn is_inside(&self, shape: &Shape, role: RegionRole) -> Result<bool> {
        if !self.context.query.index.roles.contains(&role) {
            return Ok(false);
        }
        let has_role = |call: &Call| self.context.role(call.region) == role;
        Ok(shape.worst_case(self.context)?.is_some_and(|case| case.stack.iter().any(has_role)))
    }

    /// A rank that comes late does its own communication late too, while the others, who have done
    /// theirs, go on waiting. So the waiting for its MPI calls is a part of its cost, if it is the
    /// smaller part. Returns the rest of the group's blame.
    fn give_to_slow_ranks(&self, shapes: &mut [Shape]) -> Vec<LaneBlame> {
        let group = &self.blame.groups[self.number];
        let mut rest = group.lanes.clone();
        for shape in shapes.iter_mut().filter(|shape| shape.kind == FindingKind::SlowRank) {
            let slow: FxHashSet<LaneId> = shape.lanes.iter().copied().collect();
            let (own, others): (Vec<LaneBlame>, Vec<LaneBlame>) =
                rest.iter().partition(|blame| slow.contains(&blame.lane));
            if !own.is_empty() && total_ns(&own) <= shape.cost_ns {
                shape.absorb(Shape::new(FindingKind::SlowRank, group, &own, None));
                rest = others;
            }
        }
        rest
    }

    /// Takes out the stalls, and then the slow lanes. The rest has no one lane behind it.
    fn split_lateness(
        &self,
        mut lanes: Vec<LaneBlame>,
        mut timeline: Timeline,
    ) -> Result<Vec<Shape>> {
        let Splitter { context, blame, workload, number } = *self;
        let group = &blame.groups[number];
        let mut shapes = Vec::new();
        let stalls = take_stalls(context, blame, workload, number, &mut lanes, &mut timeline)?;
        if let Some(mut stalls) = stalls {
            sort_by_blame(&mut stalls.lanes);
            sort_by_blame(&mut lanes);
            let shape = Shape::new(FindingKind::Stall, group, &stalls.lanes, Some(stalls.when));
            let evidence = Evidence::Stalls { count: stalls.count, longest_ns: stalls.longest_ns };
            shapes.push(Shape { evidence, stalls: stalls.delays, ..shape });
        }
        shapes.extend(self.take_slow_lanes(&mut lanes, &timeline)?);

        // MPI calls that take now longer here, now there, are simply slow. So are such files.
        if group.class == Class::Transfer || !self.is_large(&lanes) {
            return Ok(shapes);
        }
        let order = order_of(context, group, &lanes)?;
        let kind = match order {
            Order::Together | Order::Staggered if group.class == Class::Files => return Ok(shapes),
            Order::Together => FindingKind::MovingImbalance,
            Order::OneAfterAnother | Order::Pipeline | Order::Staggered => {
                FindingKind::Serialisation
            }
        };
        let mut shape = Shape::new(kind, group, &lanes, timeline.describe());
        let first = lanes[0].lane;
        let peers = self.workload.peers(context, number, group.class, first);
        shape.lanes = lanes_taking_part(first, &peers);
        shape.evidence = match order {
            Order::Pipeline => Evidence::Pipeline,
            Order::Staggered => Evidence::StaggeredStarts,
            Order::OneAfterAnother if shape.lanes.len() < peers.len() => Evidence::TurnsOfSome,
            _ => Evidence::None,
        };
        shapes.push(shape);
        Ok(shapes)
    }

    fn take_slow_lanes(
        &self,
        lanes: &mut Vec<LaneBlame>,
        timeline: &Timeline,
    ) -> Result<Vec<Shape>> {
        let group = &self.blame.groups[self.number];
        let Some(first) = lanes.first() else { return Ok(Vec::new()) };
        let mut peers = self.workload.peers(self.context, self.number, group.class, first.lane);
        let lane_count = self.context.account.lanes.len();
        let exposed_share = self.context.exposed_share();
        let mut shapes = Vec::new();
        while shapes.len() < MAX_SLOW_SETS
            && let Some(slow) = slow_lanes(lanes, &peers, lane_count, exposed_share)
            && self.is_large(&slow.lanes)
        {
            let named: FxHashSet<LaneId> = slow.lanes.iter().map(|blame| blame.lane).collect();
            lanes.retain(|blame| !named.contains(&blame.lane));
            peers.retain(|peer| !named.contains(&peer.lane));
            let mut shape =
                Shape::new(FindingKind::SlowRank, group, &slow.lanes, timeline.describe());
            if let Some(work) = slow.work {
                shape.evidence = Evidence::Work(work);
                if self.is_only_the_master(&shape, work.slow_ns - work.others_ns)? {
                    shape.is_about_ranks = false;
                }
            }
            shapes.push(shape);
        }
        Ok(shapes)
    }

    /// Other ranks wait for a master, whether its whole team is slow or only it.
    fn is_only_the_master(&self, shape: &Shape, excess_ns: f64) -> Result<bool> {
        let is_ahead = self.workload.is_ahead_of_its_team(
            self.context,
            self.number,
            shape.lanes[0],
            excess_ns,
        );
        Ok(shape.class == Class::Ranks
            && is_ahead
            && self.is_inside(shape, RegionRole::ParallelRegion)?)
    }
}

/// The last lane of a wavefront gets no blame, so the time in the regions decides.
fn lanes_taking_part(first: LaneId, peers: &[Peer]) -> Vec<LaneId> {
    let first_ns = peers.iter().find(|peer| peer.lane == first).map_or(0.0, |peer| peer.group_ns);
    let others = peers.iter().filter(|peer| peer.lane != first && peer.group_ns > first_ns / 4.0);
    [first].into_iter().chain(others.map(|peer| peer.lane)).collect()
}
