//! The natural fix of each kind of finding, as a scenario to replay.

use super::blame::Class;
use super::context::FindingsContext;
use super::finding::{Finding, FindingKind, Fix};
use super::gpu_excess::{StepParts, equal_parts, factors_without_excess};
use super::shape::{Evidence, Shape};
use crate::analysis::losses::Entry;
use crate::analysis::replay::{Edit, Factor, Scenario, balance, regions_where};
use crate::analysis::run::{ThreadKind, has_ranks_running_ahead};
use crate::model::{LaneId, Rank, RegionId, RegionRole, Result, Span};
use crate::store::ProfileAccumulator;
use rustc_hash::FxHashSet;

/// A region with this share of a cost is mended by itself. The smaller ones are taken together.
const SEPARATE_SHARE: f64 = 0.15;

pub(super) fn of_shape(context: &FindingsContext, shape: &Shape) -> Result<Fix> {
    Ok(match shape.kind {
        FindingKind::Stall => Fix::new("Without the stalls", vec![without_stalls(context, shape)?]),
        // Cutting most ranks down to a few that have little to do would lose most of the work.
        FindingKind::SlowRank if shape.is_of_most_lanes() => {
            Fix::new("If that work were shared evenly", vec![shared_evenly(context, shape)])
        }
        // Where ranks run ahead, they are in different steps at one time, and cannot be compared then.
        FindingKind::SlowRank
            if is_work_of_gpu_rank(context, shape)
                && !has_ranks_running_ahead(context.query.index) =>
        {
            Fix::new("Without the excess", vec![without_excess_on_gpu(context, shape)?])
        }
        FindingKind::SlowRank => Fix::new("Without the excess", without_excess(context, shape)),
        FindingKind::LockContention if shape.has_one_holder(context) => Fix::new(
            "If it held the lock no longer than the others do",
            without_excess(context, shape),
        ),
        FindingKind::Serialisation if matches!(shape.evidence, Evidence::Pipeline) => {
            Fix::new("If all stages began at once", vec![all_at_once(context, shape)])
        }
        FindingKind::Serialisation if matches!(shape.evidence, Evidence::StaggeredStarts) => {
            Fix::new("If all began at once", vec![all_at_once(context, shape)])
        }
        FindingKind::Serialisation if matches!(shape.evidence, Evidence::TurnsOfSome) => {
            Fix::new("If all shared it, at the same time", vec![all_at_once(context, shape)])
        }
        FindingKind::LockContention | FindingKind::Serialisation => {
            Fix::new("If all did it at the same time", vec![all_at_once(context, shape)])
        }
        FindingKind::SerialSection => {
            Fix::new("If the whole team shared it", vec![over_team(context, shape)])
        }
        _ => Fix::new("If that work were shared evenly", vec![shared_evenly(context, shape)]),
    })
}

fn is_work_of_gpu_rank(context: &FindingsContext, shape: &Shape) -> bool {
    context.waits.threads().linked_lanes(shape.lanes[0]).is_some()
        && !context.role(shape.region()).is_mpi()
        && context.definitions().process_count() > 1
}

fn without_excess_on_gpu(context: &FindingsContext, shape: &Shape) -> Result<Edit> {
    let ranks = shape.lanes.iter().map(|&lane| context.definitions().lane(lane).rank).collect();
    let regions = work_regions(context, shape);
    let share = match shape.evidence {
        Evidence::Work(work) => 1.0 - work.others_ns / work.slow_ns.max(1.0),
        _ => 0.0,
    };
    let parts = StepParts::new(context, shape.lanes[0])?;
    let factors = factors_without_excess(context, &ranks, &regions, |rank| parts.of(rank), share)?;
    Ok(Edit::Scale { regions, factors })
}

fn regions_of(shape: &Shape) -> Vec<RegionId> {
    let blamed = shape.regions.iter().map(|(region, _)| region);
    blamed.chain(&shape.unsampled_regions).copied().collect()
}

/// The calls of MPI have waits in them, so their time cannot be compared iteration by iteration.
fn work_regions(context: &FindingsContext, shape: &Shape) -> Vec<RegionId> {
    let mut regions = regions_of(shape);
    regions.retain(|&region| !context.role(region).is_mpi());
    regions
}

/// The large regions may lie in different phases of an iteration, so each is a set by itself.
fn region_sets(context: &FindingsContext, shape: &Shape) -> Vec<Vec<RegionId>> {
    let mut small = work_regions(context, shape);
    let large = shape.regions.iter().take_while(|(_, ns)| *ns >= SEPARATE_SHARE * shape.cost_ns);
    let mut sets = Vec::new();
    for (region, _) in large {
        if let Some(position) = small.iter().position(|other| other == region) {
            sets.push(vec![small.remove(position)]);
        }
    }
    sets.extend(Some(small).filter(|small| !small.is_empty()));
    sets
}

fn lanes_where(context: &FindingsContext, is_wanted: impl Fn(LaneId) -> bool) -> Vec<LaneId> {
    context.account.lanes.iter().copied().filter(|&lane| is_wanted(lane)).collect()
}

fn is_worker(context: &FindingsContext, lane: LaneId) -> bool {
    context.waits.threads().kind(lane) == ThreadKind::TeamWorker
}

fn without_excess(context: &FindingsContext, shape: &Shape) -> Scenario {
    let rank_of = |lane: LaneId| context.definitions().lane(lane).rank;
    let ranks: FxHashSet<Rank> = shape.lanes.iter().map(|&lane| rank_of(lane)).collect();
    let mut slow = shape.lanes.clone();
    if shape.is_about_ranks {
        slow.extend(lanes_where(context, |lane| ranks.contains(&rank_of(lane))));
    }
    slow.sort_unstable();
    slow.dedup();

    let drives_gpu = context.waits.threads().linked_lanes(shape.lanes[0]).is_some();
    if drives_gpu {
        slow = context.account.working_lanes.clone();
        slow.retain(|&lane| ranks.contains(&rank_of(lane)));
    }
    if let Evidence::Work(work) = shape.evidence
        && (drives_gpu || context.role(shape.region()).is_mpi())
    {
        let factor = (work.others_ns / work.slow_ns.max(1.0)).min(1.0);
        return vec![Edit::scale(regions_of(shape), &slow, factor)];
    }
    let trim = |is_peer: &dyn Fn(LaneId) -> bool| {
        let others =
            lanes_where(context, |lane| is_peer(lane) && slow.binary_search(&lane).is_err());
        let slow: Vec<LaneId> = slow.iter().copied().filter(|&lane| is_peer(lane)).collect();
        if slow.is_empty() || others.is_empty() {
            return Vec::new();
        }
        let edit_of = |regions| Edit::Trim { regions, slow: slow.clone(), others: others.clone() };
        region_sets(context, shape).into_iter().map(edit_of).collect()
    };
    // Threads are compared within their processes, and ranks by their threads of the same kind.
    let mut edits = Vec::new();
    if !shape.is_about_ranks {
        edits.extend(trim(&|lane| ranks.contains(&rank_of(lane))));
    }
    if edits.is_empty() {
        edits.extend(trim(&|lane| !is_worker(context, lane)));
        edits.extend(trim(&|lane| is_worker(context, lane)));
    }
    edits
}

/// Returns a lane with the team workers of its process.
fn team_of(context: &FindingsContext, lane: LaneId) -> Vec<LaneId> {
    let definitions = context.definitions();
    let threads = definitions.processes[definitions.lane(lane).rank.index()].lanes.iter();
    threads.filter(|&thread| thread == lane || is_worker(context, thread)).collect()
}

/// Takes each delay out of the own time that its lane has while it arises. The other threads of the
/// team may have stalled too, so they get no more than that lane.
fn without_stalls(context: &FindingsContext, shape: &Shape) -> Result<Edit> {
    let index = context.query.index;
    let regions = regions_of(shape);
    let mut stalls = shape.stalls.clone();
    let rank_of = |lane| context.definitions().lane(lane).rank;
    stalls.sort_by_key(|stall| (rank_of(stall.lane), stall.arose.start));
    stalls.dedup_by(|next, kept| {
        let overlaps =
            rank_of(next.lane) == rank_of(kept.lane) && next.arose.start < kept.arose.end;
        if overlaps {
            kept.arose = kept.arose.hull(next.arose);
            kept.largest_ns = kept.largest_ns.max(next.largest_ns);
        }
        overlaps
    });
    if is_work_of_gpu_rank(context, shape) {
        let mut factors = Vec::new();
        for stall in stalls {
            let rank = [rank_of(stall.lane)].into();
            let parts_of = |_| Ok(equal_parts(stall.arose));
            factors.extend(factors_without_excess(context, &rank, &regions, parts_of, 0.0)?);
        }
        return Ok(Edit::Scale { regions, factors });
    }

    let mut buffer = ProfileAccumulator::new(index.roles.len());
    let mut own_time = |lane: LaneId, span: Span| -> Result<f64> {
        let mut own_ns = 1.0;
        index.lane(lane).exclusive(span, &mut buffer, |region, ns| {
            let is_idle = region == RegionId::OUTSIDE && is_worker(context, lane);
            if !is_idle && (regions.contains(&region) || context.role(region).is_work()) {
                own_ns += ns as f64;
            }
        })?;
        Ok(own_ns)
    };
    let mut factors = Vec::new();
    for stall in stalls {
        let span = stall.arose;
        let usual_ns = (own_time(stall.lane, span)? - stall.largest_ns as f64).max(0.0);
        for lane in team_of(context, stall.lane) {
            factors.push(Factor { lane, span, value: (usual_ns / own_time(lane, span)?).min(1.0) });
        }
    }
    let mut all_regions = regions;
    all_regions.extend(regions_where(index, RegionRole::is_work));
    Ok(Edit::Scale { regions: all_regions, factors })
}

/// A replay keeps the order of the turns. So it shortens them until, with their waiting, they take
/// as long as they did without.
fn all_at_once(context: &FindingsContext, shape: &Shape) -> Edit {
    let regions = regions_of(shape);
    let own_ns: f64 =
        regions.iter().map(|region| context.account.regions[region.index()].own_ns as f64).sum();
    Edit::scale(regions, &context.account.working_lanes, own_ns / (own_ns + shape.cost_ns))
}

fn over_team(context: &FindingsContext, shape: &Shape) -> Edit {
    let factor_of =
        |lane| Factor { lane, span: Span::ALL, value: 1.0 / team_of(context, lane).len() as f64 };
    let masters = lanes_where(context, |lane| !is_worker(context, lane));
    Edit::Scale {
        regions: regions_of(shape),
        factors: masters.into_iter().map(factor_of).collect(),
    }
}

fn shared_evenly(context: &FindingsContext, shape: &Shape) -> Edit {
    let regions = work_regions(context, shape);
    let is_on_threads = shape.class == Class::Threads
        || regions.iter().any(|region| context.account.regions[region.index()].is_on_threads);
    let is_driven = !context.waits.threads().counts(shape.lanes[0])
        && context.waits.threads().works(shape.lanes[0]);
    let running = if is_on_threads && !is_driven { &context.account.lanes } else { &shape.lanes };
    balance(context.query, context.waits.threads(), regions, running)
}

/// Returns the edit by which the calls of one entry of the account take no time of their own.
fn without_entry(context: &FindingsContext, entry: Entry) -> Edit {
    let regions = (0..context.account.regions.len() as u32).map(RegionId);
    let is_in_entry =
        |region: &RegionId| context.account.entry_of(*region, context.role(*region)) == entry;
    Edit::scale(regions.filter(is_in_entry).collect(), &context.account.lanes, 0.0)
}

fn without_runtime(context: &FindingsContext) -> Scenario {
    let workers = lanes_where(context, |lane| is_worker(context, lane));
    vec![
        without_entry(context, Entry::Runtime),
        Edit::scale(vec![RegionId::OUTSIDE], &workers, 0.0),
    ]
}

/// A message is in its send and in its receive, so neither can be faster by itself.
fn calls_of_operation(context: &FindingsContext, call: RegionId) -> Vec<RegionId> {
    let is_of_message = |region: &RegionId| {
        let name = &context.definitions().region(*region).name;
        context.role(*region).is_mpi() && (name.contains("send") || name.contains("recv"))
    };
    if !is_of_message(&call) {
        return vec![call];
    }
    (0..context.account.regions.len() as u32).map(RegionId).filter(is_of_message).collect()
}

/// Where another finding is about the same calls, as when ranks take turns to write, its gain is
/// left to it. `largest` is the region that has most of the entry's time.
pub(super) fn of_entry(
    context: &FindingsContext,
    entry: Entry,
    largest: Option<RegionId>,
    others: &[Finding],
) -> Option<Fix> {
    let account = context.account;
    let (phrase, mut scenario) = match entry {
        // gloo reduces and copies on the host's cores, so no network would make it free.
        Entry::Transfer if !context.definitions().has_mpi => (
            "If that operation were twice as fast",
            vec![Edit::scale(calls_of_operation(context, largest?), &account.lanes, 0.5)],
        ),
        Entry::Transfer => {
            ("On an ideal network", vec![Edit::IdealNetwork { includes_files: false }])
        }
        Entry::Runtime => ("If managing threads took no time", without_runtime(context)),
        Entry::Files => ("If files took no time", vec![without_entry(context, entry)]),
        Entry::Gpu if account.working_lanes.len() > account.lanes.len() => {
            let kernels = regions_where(context.query.index, |role| role == RegionRole::Kernel);
            (
                "If all kernels were twice as fast",
                vec![Edit::scale(kernels, &account.working_lanes, 0.5)],
            )
        }
        Entry::Gpu => ("If the host never had to wait", vec![without_entry(context, entry)]),
        _ if 2 * account.unrecorded_ns > account.main_times[entry] => return None,
        _ => ("If those calls returned at once", vec![without_entry(context, entry)]),
    };
    let is_in_entry = |region| account.entry_of(region, context.role(region)) == entry;
    let related = others.iter().filter(|other| other.region.is_some_and(is_in_entry));
    let baseline: Scenario = related
        .filter_map(|other| other.fix.as_ref())
        .flat_map(|fix| fix.scenario.clone())
        .collect();
    scenario.extend(baseline.iter().cloned());
    Some(Fix { scenario, phrase, baseline })
}

pub(super) fn of_small_losses(context: &FindingsContext) -> Fix {
    let mut scenario = without_runtime(context);
    scenario.push(Edit::IdealNetwork { includes_files: false });
    scenario.push(without_entry(context, Entry::Files));
    let phrase = context.definitions().mpi_or(
        "If MPI, files and managing threads took no time",
        "If communication, files and managing threads took no time",
    );
    Fix::new(phrase, scenario)
}

pub(super) fn of_small_waits(context: &FindingsContext) -> Fix {
    let regions = regions_where(context.query.index, RegionRole::is_own_code);
    let edit = balance(context.query, context.waits.threads(), regions, &context.account.lanes);
    Fix::new("If all work were shared evenly", vec![edit])
}

/// Half the cost of recording a call is in its caller, so it is taken from all the program's code.
pub(super) fn of_tracer(context: &FindingsContext) -> Fix {
    let index = context.query.index;
    let account = context.account;
    let useful_ns = account.main_times[Entry::Useful] as f64;
    let factor = useful_ns / (useful_ns + account.tiny_functions_ns as f64).max(1.0);
    let is_tracer = |role| matches!(role, RegionRole::Tracer | RegionRole::BufferFlush);
    let scenario = vec![
        Edit::scale(regions_where(index, is_tracer), &account.lanes, 0.0),
        Edit::scale(regions_where(index, RegionRole::is_own_code), &account.lanes, factor),
    ];
    Fix::new("Without the tracer", scenario)
}

pub(super) fn of_start_up(context: &FindingsContext) -> Fix {
    let scenario = vec![Edit::StartTogether, without_entry(context, Entry::StartUp)];
    let phrase = context.definitions().mpi_or(
        "If all started together, and MPI_Init and MPI_Finalize took no time",
        "If all started together",
    );
    Fix::new(phrase, scenario)
}
