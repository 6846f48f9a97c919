//! The report `profile`: calls, inclusive and exclusive time by region, group, rank, or both.

use super::group_time::inclusive_by_group;
use crate::analysis::query::column_types::{Nanoseconds, RankNumber, Text};
use crate::analysis::query::shared_columns::{CALLS, RANK, REGION};
use crate::analysis::query::{Column, QueryContext, RowTarget, RowWriter, TableWriter};
use crate::model::{Group, LaneId, Rank, RegionId, Result};
use crate::store::{ProfileAccumulator, RegionTotal};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::Hash;

pub(crate) const GROUP: Column<Text> = Column::new("group", "Group");
pub(crate) const INCLUSIVE: Column<Nanoseconds> = Column::new("inclusive_ns", "Inclusive");
pub(crate) const EXCLUSIVE: Column<Nanoseconds> = Column::new("exclusive_ns", "Exclusive");
pub(crate) const IN_MPI: Column<Nanoseconds> = Column::new("mpi_ns", "Of that, MPI");
pub(crate) const MIN: Column<Nanoseconds> = Column::new("min_ns", "Min per rank");
pub(crate) const MEAN: Column<Nanoseconds> = Column::new("mean_ns", "Mean");
pub(crate) const MAX: Column<Nanoseconds> = Column::new("max_ns", "Max");
pub(crate) const MAX_RANK: Column<RankNumber> = Column::new("max_rank", "Max on rank");

/// The ranks are cut into this many chunks for each thread, to even out the load.
const CHUNKS_PER_THREAD: usize = 4;

/// What a row of the report stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum ProfileBy {
    #[default]
    Region,
    Group,
    Rank,
    /// One region on one rank.
    Both,
}

pub(in crate::analysis) fn write(
    by: ProfileBy,
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    let ranks = ranks_with_calls(context);
    match by {
        ProfileBy::Region => by_region(context, &ranks, table),
        ProfileBy::Group => by_group(context, &ranks, table),
        ProfileBy::Rank => by_rank(context, &ranks, table),
        ProfileBy::Both => by_rank_and_region(context, &ranks, table),
    }
}

fn by_region(context: &QueryContext, ranks: &[RankLanes], table: &mut TableWriter) -> Result<()> {
    let per_chunk = fold_ranks(context, ranks, |spreads: &mut Spreads<RegionId>, rank, totals| {
        for &(region, total) in totals {
            add_spread(spreads, region, Spread::of(rank, total));
        }
    })?;
    let name_of = |region| &context.definitions().region(region).name;
    let mut regions = merge_spreads(per_chunk);
    regions.sort_by_key(|&(region, spread)| (Reverse(spread.exclusive_ns), name_of(region)));

    table.column(REGION);
    Spread::add_columns(table, ranks.len());
    for (region, spread) in regions {
        let row = table.row(RowTarget::Region(region)).with(REGION, name_of(region));
        spread.finish_row(row, ranks.len())?;
    }
    Ok(())
}

fn by_group(context: &QueryContext, ranks: &[RankLanes], table: &mut TableWriter) -> Result<()> {
    let per_chunk = fold_ranks(context, ranks, |spreads: &mut Spreads<Group>, rank, totals| {
        let mut group_totals = BTreeMap::<Group, RegionTotal>::new();
        for &(region, total) in totals {
            let group = context.index.groups[region.index()];
            group_totals.entry(group).or_default().add(total, 1);
        }
        for (group, total) in group_totals {
            add_spread(spreads, group, Spread::of(rank, total));
        }
    })?;
    let mut groups = merge_spreads(per_chunk);
    groups.sort_by_key(|&(group, spread)| (Reverse(spread.exclusive_ns), group));
    let inclusive_ns = inclusive_by_group(context)?;

    table.column(GROUP);
    Spread::add_columns(table, ranks.len());
    for (group, mut spread) in groups {
        spread.inclusive_ns = inclusive_ns[group as usize];
        let row =
            table.row(RowTarget::Group(group)).with(GROUP, context.definitions().group_name(group));
        spread.finish_row(row, ranks.len())?;
    }
    Ok(())
}

fn by_rank_and_region(
    context: &QueryContext,
    ranks: &[RankLanes],
    table: &mut TableWriter,
) -> Result<()> {
    /// Only the rows of this many ranks are in memory at once.
    const RANKS_PER_BATCH: usize = 64;
    table.column(REGION).column(RANK).column(CALLS).column(INCLUSIVE).column(EXCLUSIVE);
    let meter = context.progress_meter(ranks.len() as u64);
    let quiet = context.within(context.scope);
    for batch in ranks.chunks(RANKS_PER_BATCH) {
        let per_chunk = fold_ranks(&quiet, batch, |rows: &mut Vec<_>, rank, totals| {
            rows.extend(totals.iter().map(|&(region, total)| (rank, region, total)));
        })?;
        let mut rows = per_chunk.concat();
        rows.sort_by_key(|&(rank, region, total)| (rank, Reverse(total.exclusive_ns), region));
        for (rank, region, total) in rows {
            table
                .row(RowTarget::Region(region))
                .with(REGION, &context.definitions().region(region).name)
                .with(RANK, rank)
                .with(CALLS, total.calls as u64)
                .with(INCLUSIVE, total.inclusive_ns)
                .with(EXCLUSIVE, total.exclusive_ns)
                .push()?;
        }
        meter.add(batch.len() as u64)?;
    }
    Ok(())
}

struct RankProfile {
    rank: Rank,
    total: RegionTotal,
    mpi_ns: i64,
}

fn by_rank(context: &QueryContext, ranks: &[RankLanes], table: &mut TableWriter) -> Result<()> {
    let per_chunk = fold_ranks(context, ranks, |profiles: &mut Vec<RankProfile>, rank, totals| {
        let mut profile = RankProfile { rank, total: RegionTotal::default(), mpi_ns: 0 };
        for &(region, total) in totals {
            profile.total.add(total, 1);
            if context.index.groups[region.index()] == Group::Mpi {
                profile.mpi_ns += total.exclusive_ns;
            }
        }
        profiles.push(profile);
    })?;
    // The inclusive times of several regions overlap, so their sum means nothing.
    let is_one_region = match &context.scope.filter.regions {
        Some(regions) => regions.iter().filter(|&&is_selected| is_selected).count() == 1,
        None => false,
    };

    table.column(RANK).column(CALLS).column(INCLUSIVE.shown_if(is_one_region));
    table.column(EXCLUSIVE).column(
        IN_MPI.titled(context.definitions().mpi_or("Of that, MPI", "Of that, communication")),
    );
    for RankProfile { rank, total, mpi_ns } in per_chunk.into_iter().flatten() {
        table
            .row(RowTarget::Rank(rank))
            .with(RANK, rank)
            .with(CALLS, total.calls as u64)
            .with(INCLUSIVE, is_one_region.then_some(total.inclusive_ns))
            .with(EXCLUSIVE, total.exclusive_ns)
            .with(IN_MPI, mpi_ns)
            .push()?;
    }
    Ok(())
}

/// A rank, with those of its selected lanes that have calls.
struct RankLanes {
    rank: Rank,
    lanes: Vec<LaneId>,
}

/// Returns the selected ranks that have a call anywhere in the run, in order.
fn ranks_with_calls(context: &QueryContext) -> Vec<RankLanes> {
    let infos = context.index.lane_infos();
    let mut lanes_by_rank = BTreeMap::<Rank, Vec<LaneId>>::new();
    for lane in context.selected_lanes() {
        if infos[lane.index()].depth > 0 {
            let rank = context.definitions().lane(lane).rank;
            lanes_by_rank.entry(rank).or_default().push(lane);
        }
    }
    lanes_by_rank.into_iter().map(|(rank, lanes)| RankLanes { rank, lanes }).collect()
}

/// Passes each rank's totals of the selected regions to `add_rank`, in parallel. Returns an
/// accumulator for each chunk of ranks, in the order of the ranks.
fn fold_ranks<A: Default + Send>(
    context: &QueryContext,
    ranks: &[RankLanes],
    add_rank: impl Fn(&mut A, Rank, &[(RegionId, RegionTotal)]) + Sync,
) -> Result<Vec<A>> {
    let scope = context.scope;
    let meter = context.progress_meter(ranks.len() as u64);
    let fold_chunk = |chunk: &[RankLanes]| {
        let mut accumulator = A::default();
        let mut profile = ProfileAccumulator::new(context.definitions().regions.len());
        let mut totals = Vec::new();
        for RankLanes { rank, lanes } in chunk {
            profile.clear();
            for &lane in lanes {
                context.index.lane(lane).tally(scope.span, &mut profile)?;
            }
            totals.clear();
            totals.extend(profile.totals().filter(|&(region, total)| {
                total != RegionTotal::default() && scope.filter.has_region(region)
            }));
            add_rank(&mut accumulator, *rank, &totals);
            meter.add(1)?;
        }
        Ok(accumulator)
    };
    let chunk_size = ranks.len().div_ceil(CHUNKS_PER_THREAD * rayon::current_num_threads());
    ranks.par_chunks(chunk_size.max(1)).map(fold_chunk).collect()
}

/// A total, and how its exclusive time is spread over the ranks that have a part in it.
#[derive(Clone, Copy)]
struct Spread {
    calls: i64,
    inclusive_ns: i128,
    exclusive_ns: i128,
    rank_count: usize,
    min_ns: i64,
    max_ns: i64,
    /// The lowest rank that has `max_ns`.
    max_rank: Rank,
}

impl Spread {
    fn of(rank: Rank, total: RegionTotal) -> Spread {
        let ns = total.exclusive_ns;
        Spread {
            calls: total.calls,
            inclusive_ns: total.inclusive_ns.into(),
            exclusive_ns: ns.into(),
            rank_count: 1,
            min_ns: ns,
            max_ns: ns,
            max_rank: rank,
        }
    }

    fn add(&mut self, other: Spread) {
        self.calls += other.calls;
        self.inclusive_ns += other.inclusive_ns;
        self.exclusive_ns += other.exclusive_ns;
        self.rank_count += other.rank_count;
        self.min_ns = self.min_ns.min(other.min_ns);
        if (other.max_ns, Reverse(other.max_rank)) > (self.max_ns, Reverse(self.max_rank)) {
            self.max_ns = other.max_ns;
            self.max_rank = other.max_rank;
        }
    }

    fn add_columns(table: &mut TableWriter, selected_ranks: usize) {
        let has_spread = selected_ranks > 1;
        table.column(CALLS).column(INCLUSIVE).column(EXCLUSIVE);
        table.column(MIN.shown_if(has_spread)).column(MEAN.shown_if(has_spread));
        table.column(MAX.shown_if(has_spread)).column(MAX_RANK.shown_if(has_spread));
    }

    fn finish_row(&self, row: RowWriter, selected_ranks: usize) -> Result<()> {
        // A rank that has no part in the total has spent no time on it.
        let min_ns = if self.rank_count < selected_ranks { 0 } else { self.min_ns };
        row.with(CALLS, self.calls as u64)
            .with(INCLUSIVE, self.inclusive_ns)
            .with(EXCLUSIVE, self.exclusive_ns)
            .with(MIN, min_ns)
            .with(MEAN, self.exclusive_ns / selected_ranks as i128)
            .with(MAX, self.max_ns)
            .with(MAX_RANK, self.max_rank)
            .push()
    }
}

type Spreads<K> = FxHashMap<K, Spread>;

fn add_spread<K: Hash + Eq>(spreads: &mut Spreads<K>, key: K, spread: Spread) {
    spreads.entry(key).and_modify(|sum| sum.add(spread)).or_insert(spread);
}

fn merge_spreads<K: Hash + Eq>(per_chunk: Vec<Spreads<K>>) -> Vec<(K, Spread)> {
    let mut merged = Spreads::default();
    for (key, spread) in per_chunk.into_iter().flatten() {
        add_spread(&mut merged, key, spread);
    }
    merged.into_iter().collect()
}
