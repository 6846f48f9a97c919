//! What to try against each kind of finding, as far as its evidence tells.

use super::blame::Class;
use super::context::FindingsContext;
use super::finding::FindingKind;
use super::phrases::{SPREAD_SHARE, Who, short_name};
use super::shape::{Evidence, Shape};
use crate::analysis::losses::Entry;
use crate::model::{RegionId, RegionRole};

/// A call that takes less than this on average is bound by latency, and not by bandwidth.
const SHORT_MPI_CALL_NS: f64 = 50e3;
const SHORT_FILE_CALL_NS: f64 = 1e6;
const NEARLY_ALL_SHARE: f64 = 0.9;

/// `peers` is "ranks" or "threads".
pub(super) fn for_shape(
    context: &FindingsContext,
    shape: &Shape,
    who: &Who,
    peers: &str,
) -> String {
    let (region, region_ns) = shape.regions[0];
    let is_spread = region_ns < SPREAD_SHARE * shape.cost_ns;
    let name = if is_spread { "those regions" } else { short_name(context.definitions(), region) };
    let is_among_threads = peers == "threads";
    match (shape.kind, shape.class) {
        (FindingKind::SlowRank | FindingKind::MovingImbalance | FindingKind::Stall, _)
            if context.role(region) == RegionRole::DataLoading && !is_spread =>
        {
            "Load ahead with more workers (num_workers, prefetch_factor). Check the storage and the \
             free cores of the host, and whether some samples are much larger."
                .into()
        }
        (FindingKind::SlowRank, _) if context.role(region) == RegionRole::Kernel => format!(
            "If the batches of {} are larger, even them out. If not, check the clock, the \
             temperature and the power limit of the GPU.",
            who.within_sentence()
        ),
        (FindingKind::SlowRank, _) => for_slow_lanes(shape, name, who, is_among_threads),
        (FindingKind::Stall, Class::Files) => {
            "Write in the background, or let all ranks write in the same iteration.".into()
        }
        (FindingKind::Stall, _) if runs_only_in_stalls(context, shape) => {
            format!("Do that work less often or in the background, or share it among all {peers}.")
        }
        (FindingKind::Stall, _) => format!(
            "Look at what is different in {name} at that time. If nothing is, suspect the node: \
             other processes, or paging."
        ),
        (FindingKind::Serialisation, _) if matches!(shape.evidence, Evidence::Pipeline) => {
            if context.waits.threads().is_gpu_run {
                "Cut each batch into more micro-batches, or use an interleaved schedule.".into()
            } else {
                "Pass on smaller pieces, so that the later stages can begin sooner.".into()
            }
        }
        (FindingKind::Serialisation, _) if matches!(shape.evidence, Evidence::StaggeredStarts) => {
            "Hand out the work to all at once, or prepare the next round while they work.".into()
        }
        (FindingKind::Serialisation, Class::Files) => {
            "Let all ranks write at once: with collective MPI-IO, or each to a file of its own."
                .into()
        }
        (FindingKind::Serialisation, _) if matches!(shape.evidence, Evidence::TurnsOfSome) => {
            format!("Share that work among all {peers}, and let them do it at the same time.")
        }
        (FindingKind::Serialisation, _) => format!(
            "Pass on what the next one needs before the work in {name}, or in smaller pieces."
        ),
        (FindingKind::SerialSection, _) if context.role(shape.region()).is_own_code() => {
            format!("Run {name} in a parallel region, or use more ranks with fewer threads each.")
        }
        (FindingKind::LongTask, _) => {
            format!("Split the task that runs {name} into smaller ones, or create it first.")
        }
        (FindingKind::LockContention, _) if shape.has_one_holder(context) => {
            format!(
                "Move the work of {name} out of the lock, and hold it only to store the result."
            )
        }
        (FindingKind::LockContention, _) => format!(
            "Let each do {name} on a copy of its own and combine them afterwards, or use finer locks."
        ),
        (FindingKind::SerialSection, _) => "Use more ranks with fewer threads each.".into(),
        _ if is_among_threads => {
            format!(
                "Hand out the work of {name} as threads become free, as schedule(dynamic) does."
            )
        }
        _ => format!(
            "No fixed partition will do. Share the work of {name} anew as it moves, or synchronise \
             less often."
        ),
    }
}

/// Returns whether the stalls are nearly all the time of their region, as with a checkpoint.
fn runs_only_in_stalls(context: &FindingsContext, shape: &Shape) -> bool {
    let stalled_ns: f64 = shape.stalls.iter().map(|stall| stall.largest_ns as f64).sum();
    let own_ns = context.account.regions[shape.region().index()].own_ns as f64;
    context.role(shape.region()).is_own_code() && stalled_ns >= NEARLY_ALL_SHARE * own_ns
}

pub(super) fn for_slow_nodes(nodes: &str) -> String {
    format!(
        "Check {nodes} for other processes, a lower clock or slower memory, or run without. If the \
         work is really larger there, share it more evenly."
    )
}

fn for_slow_lanes(shape: &Shape, name: &str, who: &Who, is_among_threads: bool) -> String {
    // The finding has just listed them.
    let whom = match (who.is_plural(), is_among_threads) {
        (false, _) => who.within_sentence(),
        (true, false) => "those ranks".into(),
        (true, true) => "those threads".into(),
    };
    let is_alone = matches!(shape.evidence, Evidence::Work(work) if work.others_ns < 1.0);
    match shape.class {
        Class::Files => {
            format!("Share the file I/O of {whom} among all, or do it in the background.")
        }
        Class::Transfer => format!(
            "Spread the messages of {whom} over more ranks, or look at the link that they take."
        ),
        _ if shape.is_of_most_lanes() => {
            format!("The few others have too little to do. Give them more of the work in {name}.")
        }
        _ if is_alone => {
            format!(
                "Nobody else runs {name}. Share it among all, or give {whom} less of the other work."
            )
        }
        _ if is_among_threads => format!(
            "Share the work of {name} more evenly, as schedule(dynamic) does. If it is even already, \
             check that each thread has a core of its own."
        ),
        _ => format!(
            "Give {whom} less of the work in {name}. If the shares are even already, check for a \
             slower or busier core."
        ),
    }
}

/// `largest` is the region that has most of the entry's time.
pub(super) fn for_entry(
    context: &FindingsContext,
    entry: Entry,
    largest: Option<RegionId>,
) -> String {
    let role = largest.map(|region| context.role(region));
    let mean_ns = largest.map_or(0.0, |region| {
        let time = context.account.regions[region.index()];
        time.own_ns as f64 / time.calls.max(1) as f64
    });
    let is_collective =
        matches!(role, Some(RegionRole::AllToAllCollective | RegionRole::Collective));
    let advice = match entry {
        Entry::Transfer if !context.definitions().has_mpi => {
            "Communicate less often, as by accumulating gradients, or overlap it with computing. \
             Check that each rank has cores of its own, and that the fast network is used."
        }
        Entry::Transfer if is_collective && mean_ns < SHORT_MPI_CALL_NS => {
            "The collectives are many and short. Combine several into one, or call them less often."
        }
        Entry::Transfer if is_collective => {
            "Overlap the collectives with work by their non-blocking forms, or move less data in them."
        }
        Entry::Transfer if mean_ns < SHORT_MPI_CALL_NS => {
            "The calls are many and short. Send fewer and larger messages."
        }
        Entry::Transfer => {
            "Overlap the messages with work, or send less. Check that each rank has a core of its \
             own, and that MPI uses the fast network."
        }
        Entry::Files if mean_ns < SHORT_FILE_CALL_NS => {
            "The operations are many and short. Gather the data into fewer and larger ones."
        }
        Entry::Files => "Read and write less or less often, or do it in the background.",
        Entry::Runtime => {
            "Use fewer and larger parallel regions and tasks, and give each thread a core of its own."
        }
        Entry::Gpu => "Make those kernels faster, or give the host work to do meanwhile.",
        _ if largest.is_none() => "Open the trace with all its files, or record it again.",
        _ => "Record again with all ranks and their messages, so that the partners are known.",
    };
    advice.into()
}
