//! The table of changes: the exclusive time of each rank and region in two runs, with the
//! difference split into work and waiting.

use super::region_times::RegionTime;
use super::runs::{Run, RunPair};
use super::summary::summary;
use crate::analysis::query::column_types::{Change, Nanoseconds};
use crate::analysis::query::shared_columns::{RANK, REGION};
use crate::analysis::query::{Column, RowTarget, Table, TableWriter};
use crate::model::{Definitions, Rank, Region, RegionId, Result};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::sync::Arc;

pub(crate) const BEFORE: Column<Nanoseconds> = Column::new("before_ns", "Before");
pub(crate) const AFTER: Column<Nanoseconds> = Column::new("after_ns", "After");
pub(crate) const CHANGE: Column<Change> = Column::new("change_ns", "Change");
pub(crate) const WORK_CHANGE: Column<Change> = Column::new("work_change_ns", "Of that, work");
pub(crate) const WAIT_CHANGE: Column<Change> = Column::new("wait_change_ns", "Of that, waiting");

/// What two runs are compared by.
pub(crate) struct ComparedRuns {
    pub definitions: [Arc<Definitions>; 2],
    /// Each is sorted by rank.
    pub times: [Vec<RegionTime>; 2],
    /// The length of each run, unless only parts of them are compared.
    pub run_ns: Option<[i64; 2]>,
    pub notes: Vec<String>,
}

impl ComparedRuns {
    /// Compares the first run with the second, and gives the largest change first. Regions of the
    /// same name count as the same. There is at least one page, and each has the summary.
    pub fn pages(&self, by: ChangesBy, rows_per_page: usize) -> impl Iterator<Item = Table> {
        let [before, after] =
            [0, 1].map(|run| Run { definitions: &self.definitions[run], times: &self.times[run] });
        let runs = RunPair { before, after };
        let by = if runs.have_comparable_ranks() { by } else { ChangesBy::Region };
        let summary = summary(&runs, self.run_ns);
        let names = RegionNames::of(&runs);
        let rows = sorted_rows(by, &runs, &names);
        (0..rows.len().max(1)).step_by(rows_per_page).map(move |first| {
            let rest = &rows[first..];
            let on_page = &rest[..rest.len().min(rows_per_page)];
            let page = TableWriter::collect_all(|table| write(by, on_page, &names, table))
                .expect("a table without a row limit takes all cells of its own columns");
            let has_caveat = !self.notes.is_empty();
            Table { summary: summary.clone(), notes: self.notes.clone(), has_caveat, ..page }
        })
    }
}

/// What a row of the table stands for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ChangesBy {
    RankAndRegion,
    Rank,
    Region,
}

impl ChangesBy {
    fn has_rank(self) -> bool {
        self != ChangesBy::Region
    }

    fn has_region(self) -> bool {
        self != ChangesBy::Rank
    }
}

/// The names of the regions of both runs. A row refers to one by its position, which saves memory.
struct RegionNames<'a> {
    sorted: Vec<&'a str>,
    /// For each run, the position of each region's name.
    positions: [Vec<u32>; 2],
}

impl<'a> RegionNames<'a> {
    fn of(runs: &RunPair<'a>) -> RegionNames<'a> {
        let regions = [runs.before, runs.after].map(|run| &run.definitions.regions);
        let mut sorted: Vec<&str> = regions.into_iter().flatten().map(|it| &*it.name).collect();
        sorted.sort_unstable();
        sorted.dedup();
        let position_of =
            |region: &Region| sorted.partition_point(|name| **name < *region.name) as u32;
        let positions = regions.map(|regions| regions.iter().map(position_of).collect());
        RegionNames { sorted, positions }
    }
}

#[derive(Default)]
struct ChangeRow {
    rank: Option<Rank>,
    /// The position in `RegionNames`. It is 0 in a table without regions.
    name: u32,
    before_ns: i128,
    after_ns: i128,
    wait_change_ns: i128,
    /// The row's region in the first run, which a click on the row selects.
    region: Option<RegionId>,
}

impl ChangeRow {
    fn change_ns(&self) -> i128 {
        self.after_ns - self.before_ns
    }

    fn work_change_ns(&self) -> i128 {
        self.change_ns() - self.wait_change_ns
    }
}

fn write(
    by: ChangesBy,
    rows: &[ChangeRow],
    names: &RegionNames,
    table: &mut TableWriter,
) -> Result<()> {
    table
        .column(RANK.shown_if(by.has_rank()))
        .column(REGION.shown_if(by.has_region()))
        .column(BEFORE)
        .column(AFTER)
        .column(CHANGE)
        .column(WORK_CHANGE)
        .column(WAIT_CHANGE);
    for totals in rows {
        let target = match (totals.rank, totals.region) {
            (Some(rank), _) => RowTarget::Rank(rank),
            (None, Some(region)) => RowTarget::Region(region),
            (None, None) => RowTarget::Nowhere,
        };
        table
            .row(target)
            .with(RANK, totals.rank)
            .with(REGION, by.has_region().then(|| names.sorted[totals.name as usize]))
            .with(BEFORE, totals.before_ns)
            .with(AFTER, totals.after_ns)
            .with(CHANGE, totals.change_ns())
            .with(WORK_CHANGE, totals.work_change_ns())
            .with(WAIT_CHANGE, totals.wait_change_ns)
            .push()?;
    }
    Ok(())
}

fn sorted_rows(by: ChangesBy, runs: &RunPair, names: &RegionNames) -> Vec<ChangeRow> {
    let mut rows = Vec::new();
    if by == ChangesBy::RankAndRegion {
        rows.reserve(runs.before.times.len().max(runs.after.times.len()));
    }
    if by.has_rank() {
        for rank in (0..runs.before.rank_count() as u32).map(Rank) {
            rows.extend(rows_of_rank(by, Some(rank), runs, names));
        }
    } else {
        rows.extend(rows_of_rank(by, None, runs, names));
    }
    rows.sort_unstable_by_key(|row| {
        // The whole time of every rank changes with the length of the run, so ranks sort by work.
        let change_ns = if by.has_region() { row.change_ns() } else { row.work_change_ns() };
        (Reverse(change_ns.abs()), row.rank, row.name)
    });
    rows
}

/// Without a rank, all ranks are added up.
fn rows_of_rank(
    by: ChangesBy,
    rank: Option<Rank>,
    runs: &RunPair,
    names: &RegionNames,
) -> impl Iterator<Item = ChangeRow> + use<> {
    let mut rows: FxHashMap<u32, ChangeRow> = FxHashMap::default();
    let name_of = |run: usize, time: &RegionTime| {
        if by.has_region() { names.positions[run][time.region.index()] } else { 0 }
    };
    for time in runs.before.times_of(rank) {
        let row = rows.entry(name_of(0, time)).or_default();
        row.before_ns += i128::from(time.ns);
        row.wait_change_ns -= i128::from(time.wait_ns);
        if by.has_region() {
            row.region.get_or_insert(time.region);
        }
    }
    for time in runs.after.times_of(rank) {
        let row = rows.entry(name_of(1, time)).or_default();
        row.after_ns += i128::from(time.ns);
        row.wait_change_ns += i128::from(time.wait_ns);
    }
    rows.into_iter().map(move |(name, row)| ChangeRow { rank, name, ..row })
}
