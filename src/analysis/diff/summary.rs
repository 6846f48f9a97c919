//! Says in sentences what has changed between two runs.

use super::runs::RunPair;
use crate::model::units::{counted, duration, speed_up};
use crate::model::{Group, NumberSet, Rank, Region};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A change of less than this share of a rank's time is taken for noise.
const NOISE_SHARE: f64 = 0.02;
const NAMED_REGIONS: usize = 3;
/// A longer list of ranks is given as a count.
const MAX_LIST_BYTES: usize = 24;

/// The time of the second run minus that of the first, by what it is spent on.
#[derive(Default)]
struct OverallChange {
    /// The time outside MPI. The only key is `None` if the ranks cannot be compared.
    work_ns_by_rank: BTreeMap<Option<Rank>, i128>,
    wait_ns: i128,
    /// The time in MPI that is not waiting.
    mpi_ns: i128,
}

impl OverallChange {
    fn of(runs: &RunPair) -> OverallChange {
        let is_by_rank = runs.have_comparable_ranks();
        let mut change = OverallChange::default();
        for (run, sign) in [(runs.before, -1), (runs.after, 1)] {
            for time in run.times {
                change.wait_ns += sign * i128::from(time.wait_ns);
                let busy_ns = sign * i128::from(time.ns - time.wait_ns);
                if run.definitions.region(time.region).group == Group::Mpi {
                    change.mpi_ns += busy_ns;
                } else {
                    let rank = if is_by_rank { time.rank } else { None };
                    *change.work_ns_by_rank.entry(rank).or_default() += busy_ns;
                }
            }
        }
        change
    }
}

/// Returns a line on the run times, one on each region whose work has changed most, and one on the
/// ranks and their waiting.
pub(super) fn summary(runs: &RunPair, run_ns: Option<[i64; 2]>) -> String {
    let run_times = run_ns.map(|[before_ns, after_ns]| {
        let [before, after] = [before_ns, after_ns].map(duration);
        format!("The run took {before}, and now takes {after}: {}.", speed_up(before_ns, after_ns))
    });
    let lines = run_times.into_iter().chain(describe_regions(runs)).chain([describe_overall(runs)]);
    Vec::from_iter(lines).join("\n")
}

fn noise_ns(runs: &RunPair) -> i128 {
    let both_runs_ns: i128 =
        runs.before.times.iter().chain(runs.after.times).map(|time| i128::from(time.ns)).sum();
    let rank_count = if runs.have_comparable_ranks() { runs.before.rank_count() } else { 1 };
    (NOISE_SHARE * both_runs_ns as f64 / 2.0 / rank_count.max(1) as f64) as i128
}

/// How the work in one region has changed on some ranks, all in the same direction.
#[derive(Default)]
struct RegionChange {
    ranks: Vec<Rank>,
    ns: i128,
}

impl RegionChange {
    /// A rank with less than half of the largest change is left out, so that the mean is true of
    /// those that are named.
    fn of_most_changed(by_rank: &[(Option<Rank>, i128)]) -> RegionChange {
        let largest_ns = by_rank.iter().map(|(_, ns)| ns.abs()).max().unwrap_or(0);
        let mut change = RegionChange::default();
        for &(rank, ns) in by_rank.iter().filter(|(_, ns)| 2 * ns.abs() >= largest_ns) {
            change.ranks.extend(rank);
            change.ns += ns;
        }
        change
    }
}

fn describe_regions(runs: &RunPair) -> Vec<String> {
    let noise_ns = noise_ns(runs);
    let ranks: Vec<Option<Rank>> = match runs.have_comparable_ranks() {
        true => (0..runs.before.rank_count() as u32).map(|rank| Some(Rank(rank))).collect(),
        false => vec![None],
    };
    // The key is the region, and whether its work has grown.
    let mut changes: BTreeMap<(&str, bool), Vec<_>> = BTreeMap::new();
    for rank in ranks {
        for (name, ns) in work_changes(runs, rank).into_iter().filter(|(_, ns)| ns.abs() > noise_ns)
        {
            changes.entry((name, ns > 0)).or_default().push((rank, ns));
        }
    }
    let mut changes = Vec::from_iter(
        changes.iter().map(|(&key, by_rank)| (key, RegionChange::of_most_changed(by_rank))),
    );
    // The run is as long as its slowest rank, so the change on each counts, and not their sum.
    let per_rank_ns = |change: &RegionChange| change.ns / change.ranks.len().max(1) as i128;
    changes.sort_by_key(|(_, change)| Reverse(per_rank_ns(change).abs()));
    let sentence = |((name, _), change): &((&str, bool), RegionChange)| {
        let (who, verb) = name_ranks(&change.ranks, runs.before.rank_count());
        format!("{who} {verb} {} in {name}.", more_or_less(per_rank_ns(change)))
    };
    changes.iter().take(NAMED_REGIONS).map(sentence).collect()
}

/// Returns by name how a rank's time outside MPI has changed, without any waiting.
fn work_changes<'a>(runs: &RunPair<'a>, rank: Option<Rank>) -> BTreeMap<&'a str, i128> {
    let name_of = |region: &'a Region| match region.group {
        Group::Outside => "uninstrumented code",
        _ => region.label(),
    };
    let mut changes = BTreeMap::new();
    for (run, sign) in [(runs.before, -1), (runs.after, 1)] {
        for time in run.times_of(rank) {
            let region = run.definitions.region(time.region);
            if region.group != Group::Mpi {
                *changes.entry(name_of(region)).or_default() +=
                    sign * i128::from(time.ns - time.wait_ns);
            }
        }
    }
    changes
}

/// Returns the subject and the verb of a sentence.
fn name_ranks(ranks: &[Rank], rank_count: usize) -> (String, &'static str) {
    let list = NumberSet::from_numbers(ranks.iter().map(|rank| rank.0)).to_string();
    match ranks.len() {
        0 => ("All ranks together".into(), "spend"),
        1 => (format!("Rank {list}"), "spends"),
        count if count == rank_count => ("Each rank".into(), "spends about"),
        _ if list.len() <= MAX_LIST_BYTES => (format!("Ranks {list}"), "each spend about"),
        count => (counted(count as u64, "rank"), "each spend about"),
    }
}

/// Says who works more or less, and how the waiting has changed.
fn describe_overall(runs: &RunPair) -> String {
    let change = OverallChange::of(runs);
    format!(
        "{} In all, the ranks compute {}, wait {}, and spend {} in {} apart from waiting.",
        describe_ranks(runs, &change),
        more_or_less(change.work_ns_by_rank.values().sum()),
        more_or_less(change.wait_ns),
        more_or_less(change.mpi_ns),
        runs.before.definitions.mpi_or("MPI", "communication")
    )
}

/// Names the rank whose work has changed most, or says why ranks are not compared.
fn describe_ranks(runs: &RunPair, change: &OverallChange) -> String {
    let largest = change.work_ns_by_rank.iter().max_by_key(|(_, ns)| ns.abs());
    let Some((&Some(rank), &change_ns)) = largest else {
        return explain_comparison_by_region(runs);
    };
    if change_ns.abs() <= noise_ns(runs) {
        return "No rank's work has changed much.".into();
    }
    format!("{} computes {}.", runs.after.definitions.process_name(rank), more_or_less(change_ns))
}

fn explain_comparison_by_region(runs: &RunPair) -> String {
    if runs.before.rank_count() == runs.after.rank_count() {
        return "The runs have too many ranks and regions, so they are compared by region.".into();
    }
    format!(
        "The runs have {} and {}, so they are compared by region.",
        counted(runs.before.rank_count() as u64, "rank"),
        counted(runs.after.rank_count() as u64, "rank")
    )
}

/// Returns a phrase such as `3 ms less`.
fn more_or_less(change_ns: i128) -> String {
    let direction = if change_ns < 0 { "less" } else { "more" };
    format!("{} {direction}", duration(change_ns.abs()))
}
