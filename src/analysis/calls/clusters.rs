//! The report `clusters`: groups of ranks that spend their time alike, and what sets each apart.
//!
//! A rank is described by its time in each region, with all of MPI as one. The groups are found by
//! farthest-first traversal (Gonzalez's algorithm for k centres), which singles out a lone odd rank
//! among thousands.

use crate::analysis::query::column_types::{RankNumber, Text};
use crate::analysis::query::shared_columns::{COUNT, SHARE};
use crate::analysis::query::{Column, QueryContext, RowTarget, TableWriter};
use crate::model::units::{duration, percent};
use crate::model::{Group, LaneKind, NumberSet, Rank, RegionId, Result, Span};
use crate::store::ProfileAccumulator;
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub(crate) const RANKS: Column<Text> = Column::new("ranks", "Ranks");
pub(crate) const TYPICAL: Column<RankNumber> = Column::new("typical_rank", "Typical rank");
pub(crate) const TEXT: Column<Text> = Column::new("text", "What sets them apart");

const MAX_CLUSTERS: usize = 8;
/// Two ranks are alike if they spend no more than this share of their time differently.
const MAX_DISTANCE: f32 = 0.05;
/// In one region, a difference of less than this share of a rank's time may be noise.
const NOISE_SHARE: f32 = 0.01;
/// A description has this many numbers. The first is for MPI, and regions share the others.
const FEATURES: usize = 64;
/// A sentence names this many activities at most.
const NAMED_ACTIVITIES: usize = 3;
/// It leaves out those that are smaller than the first by more than this factor.
const MAX_NAMED_RATIO: i64 = 5;

type Features = [f32; FEATURES];

/// What a rank spends time on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Activity {
    Mpi,
    Region(RegionId),
}

type Times = BTreeMap<Activity, i64>;

struct Cluster {
    /// In ascending order.
    ranks: Vec<Rank>,
    typical: Rank,
}

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    let described = describe_ranks(context)?;
    let mut clusters = cluster(&described);
    clusters.sort_by_key(|cluster| (Reverse(cluster.ranks.len()), cluster.ranks[0]));
    table.column(COUNT).column(SHARE.hidden()).column(TYPICAL).column(TEXT).column(RANKS);

    let mut usual = None;
    for Cluster { ranks, typical } in &clusters {
        let own = times_of(context, *typical)?;
        let text = match &usual {
            None => describe(context, &own),
            Some(usual) => compare(context, &own, usual, clusters[0].typical),
        };
        usual.get_or_insert(own);
        table
            .row(RowTarget::Rank(*typical))
            .with(COUNT, ranks.len())
            .with(SHARE, ranks.len() as f64 / described.len() as f64)
            .with(RANKS, NumberSet::from_numbers(ranks.iter().map(|rank| rank.0)).to_string())
            .with(TYPICAL, *typical)
            .with(TEXT, text)
            .push()?;
    }
    Ok(())
}

/// Visits a rank's exclusive times. An activity may come several times.
fn for_each_time(
    context: &QueryContext,
    rank: Rank,
    buffer: &mut ProfileAccumulator,
    mut visit: impl FnMut(Activity, i64),
) -> Result<()> {
    let definitions = context.definitions();
    let lanes = definitions.processes[rank.index()].lanes;
    for lane in lanes.iter().filter(|&lane| definitions.lane(lane).kind != LaneKind::Extra) {
        let reader = context.index.lane(lane);
        let (first, last) = reader.info().lifetime.unwrap_or_default();
        buffer.clear();
        reader.tally(context.scope.span, buffer)?;
        let mut outside_ns = Span::new(first, last).intersect(context.scope.span).ns();
        for (region, total) in buffer.totals().filter(|(region, _)| *region != RegionId::OUTSIDE) {
            let is_mpi = context.index.groups[region.index()] == Group::Mpi;
            visit(
                if is_mpi { Activity::Mpi } else { Activity::Region(region) },
                total.exclusive_ns,
            );
            outside_ns -= total.exclusive_ns;
        }
        // Between its calls, any other lane is idle.
        if lane == lanes.first() {
            visit(Activity::Region(RegionId::OUTSIDE), outside_ns.max(0));
        }
    }
    Ok(())
}

fn new_buffer(context: &QueryContext) -> ProfileAccumulator {
    ProfileAccumulator::new(context.definitions().regions.len())
}

fn times_of(context: &QueryContext, rank: Rank) -> Result<Times> {
    let mut times = Times::new();
    for_each_time(context, rank, &mut new_buffer(context), |activity, ns| {
        *times.entry(activity).or_default() += ns;
    })?;
    Ok(times)
}

/// Returns the selected ranks in order.
fn describe_ranks(context: &QueryContext) -> Result<Vec<(Rank, Features)>> {
    let processes = (0..).map(Rank).zip(&context.definitions().processes);
    let is_selected = |rank| context.scope.filter.ranks.contains(rank);
    let selected =
        processes.filter(|(rank, process)| is_selected(*rank) && !process.lanes.is_empty());
    let ranks: Vec<Rank> = selected.map(|(rank, _)| rank).collect();
    let new_part = || (Vec::new(), new_buffer(context));
    let parts = context.fold_items(&ranks, new_part, |(described, buffer), &rank| {
        let mut features = [0.0; FEATURES];
        for_each_time(context, rank, buffer, |activity, ns| {
            let position = match activity {
                Activity::Mpi => 0,
                Activity::Region(region) => 1 + region.index() % (FEATURES - 1),
            };
            features[position] += ns as f32;
        })?;
        described.push((rank, features));
        Ok(())
    })?;
    let mut described: Vec<_> = parts.into_iter().flat_map(|(described, _)| described).collect();
    described.sort_unstable_by_key(|(rank, _)| *rank);
    Ok(described)
}

/// Returns the share of their time that two ranks spend differently, from 0 to 1.
fn distance(a: &Features, b: &Features) -> f32 {
    let total = a.iter().chain(b).sum::<f32>().max(1.0);
    let mut large_differences = 0.0;
    // Noise in many regions would add up, so small differences may cancel each other.
    let mut net_of_small = 0.0;
    for difference in a.iter().zip(b).map(|(a, b)| a - b) {
        if difference.abs() > NOISE_SHARE * total / 2.0 {
            large_differences += difference.abs();
        } else {
            net_of_small += difference;
        }
    }
    (large_differences + f32::abs(net_of_small)) / total
}

/// Returns the member that is nearest to their mean.
fn most_typical<'a>(members: &[&'a (Rank, Features)]) -> Option<&'a (Rank, Features)> {
    let mut sums = [0.0; FEATURES];
    for (_, features) in members {
        for (sum, &ns) in sums.iter_mut().zip(features) {
            *sum += f64::from(ns);
        }
    }
    let mean = sums.map(|sum| (sum / members.len() as f64) as f32);
    let with_distance = members.iter().map(|&member| (distance(&member.1, &mean), member));
    with_distance.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, member)| member)
}

fn cluster(described: &[(Rank, Features)]) -> Vec<Cluster> {
    // For each rank, the nearest centre so far and the distance to it.
    let mut nearest = vec![(0, f32::INFINITY); described.len()];
    let mut next_centre = most_typical(&Vec::from_iter(described));
    let mut count = 0;
    while let Some((_, centre)) = next_centre.filter(|_| count < MAX_CLUSTERS) {
        let mut largest_distance = MAX_DISTANCE;
        next_centre = None;
        for (member, nearest) in described.iter().zip(&mut nearest) {
            let distance = distance(&member.1, centre);
            if distance < nearest.1 {
                *nearest = (count, distance);
            }
            if nearest.1 > largest_distance {
                largest_distance = nearest.1;
                next_centre = Some(member);
            }
        }
        count += 1;
    }
    let cluster_of = |number: usize| {
        let assigned = described.iter().zip(&nearest).filter(|(_, nearest)| nearest.0 == number);
        let members: Vec<_> = assigned.map(|(member, _)| member).collect();
        let &(typical, _) = most_typical(&members)?;
        Some(Cluster { ranks: members.iter().map(|(rank, _)| *rank).collect(), typical })
    };
    (0..count).filter_map(cluster_of).collect()
}

fn name_of<'a>(context: &QueryContext<'a>, activity: Activity) -> &'a str {
    let definitions = context.definitions();
    match activity {
        Activity::Mpi => definitions.mpi_or("MPI", "communication"),
        Activity::Region(RegionId::OUTSIDE) => "uninstrumented code",
        Activity::Region(region) => definitions.region(region).label(),
    }
}

/// Returns the few activities whose times, or changes of time, are largest.
fn largest(times: &Times) -> Vec<(Activity, i64)> {
    let mut largest: Vec<_> = times.iter().map(|(&activity, &ns)| (activity, ns)).collect();
    largest.sort_by_key(|&(activity, ns)| (Reverse(ns.abs()), activity));
    largest.truncate(NAMED_ACTIVITIES);
    let min_ns = largest.first().map_or(0, |(_, ns)| ns.abs() / MAX_NAMED_RATIO);
    largest.retain(|(_, ns)| ns.abs() > min_ns);
    largest
}

fn describe(context: &QueryContext, times: &Times) -> String {
    let total_ns: i64 = times.values().sum();
    let phrase = |(activity, ns): (Activity, i64)| {
        format!("{} in {}", percent(ns as f64 / total_ns as f64), name_of(context, activity))
    };
    let phrases: Vec<String> = largest(times).into_iter().map(phrase).collect();
    if phrases.is_empty() { "No calls".into() } else { phrases.join(", ") }
}

fn compare(context: &QueryContext, own: &Times, usual: &Times, usual_rank: Rank) -> String {
    let mut changes = own.clone();
    for (&activity, &ns) in usual {
        *changes.entry(activity).or_default() -= ns;
    }
    let mut named = largest(&changes);
    // The time in MPI mostly follows from the rest.
    named.sort_by_key(|(activity, _)| *activity == Activity::Mpi);
    let phrase = |(activity, ns): (Activity, i64)| {
        let direction = if ns < 0 { "less" } else { "more" };
        format!("{} {direction} in {}", duration(ns.abs()), name_of(context, activity))
    };
    let phrases: Vec<String> = named.into_iter().map(phrase).collect();
    format!("{}, compared with rank {}", phrases.join(", "), usual_rank.0)
}
