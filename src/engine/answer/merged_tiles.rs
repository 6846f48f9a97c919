//! Makes the tiles of rows that stand for many lanes: the share of each group of regions in each
//! column.
//!
//! Intervals are added to a difference array, whose prefix sums give the time in each column. So an
//! interval costs the same however many columns it covers.

use super::lane_tiles::{TileRange, read_summaries, readable_columns, span_of};
use crate::engine::query::{Content, RowSource, TILE_COLUMNS, Tile, TileKey};
use crate::model::{Cancel, Group, LaneId, Lanes, Result, Span, Time};
use crate::store::{FULL_SHARE, GroupShares, Index};
use rayon::prelude::*;
use std::ops::Range;

/// Sums are in fixed point. This stands for a whole column of one lane.
const WHOLE_COLUMN: i64 = 1 << 32;
const LANES_PER_JOB: usize = 256;
const APPLICATION: usize = Group::Application as usize;
const GROUPS: usize = Group::INSIDE.len() + 1;

/// The time of one group in one column.
#[derive(Clone, Copy, Default)]
struct GroupTime {
    /// Counts in this column only.
    here: i64,
    /// Counts in this column and in all after it.
    from_here_on: i64,
}

struct ColumnSums {
    level: u32,
    columns: Range<i64>,
    /// It has one entry more than there are columns, for intervals that end where the last does.
    times: Vec<[GroupTime; GROUPS]>,
    /// The sum of `Tile::version_of` over the lanes that have been added.
    version: u64,
}

impl ColumnSums {
    fn new(range: &TileRange) -> ColumnSums {
        let columns = range.columns();
        let times = vec![Default::default(); (columns.end - columns.start + 1) as usize];
        ColumnSums { level: range.level, columns, times, version: 0 }
    }

    /// Adds all the time from `time` on, or with a `sign` of -1 takes it away.
    #[inline]
    fn add_from(&mut self, time: Time, group: usize, sign: i64) {
        let ns_into_column = time.0 & ((1 << self.level) - 1);
        let part_before = (i128::from(ns_into_column) * i128::from(WHOLE_COLUMN)) >> self.level;
        let position = ((time.0 >> self.level) - self.columns.start) as usize;
        let sum = &mut self.times[position][group];
        sum.from_here_on += sign * WHOLE_COLUMN;
        sum.here -= sign * part_before as i64;
    }

    /// If the lane `computes` between its calls, that time counts for the application.
    fn add_lane(&mut self, index: &Index, lane: LaneId, computes: bool) -> Result<()> {
        let lane = index.lane(lane);
        let level = self.level;
        self.version += Tile::version_of(&lane.info());
        let columns = readable_columns(lane.info(), level, self.columns.clone());
        if computes && !columns.is_empty() {
            let (first, last) = lane.info().lifetime.unwrap_or_default();
            self.add_span(
                Span::new(first, last).intersect(span_of(&columns, level)),
                APPLICATION,
                1,
            );
        }
        let gaps = read_summaries(&lane, level, columns, 0, |column, summary| {
            let times = &mut self.times[(column - self.columns.start) as usize];
            for (time, share) in times.iter_mut().zip(summary.mix) {
                time.here += i64::from(share) * (WHOLE_COLUMN / i64::from(FULL_SHARE));
            }
            if computes {
                let in_calls: i64 = summary.mix.into_iter().map(i64::from).sum();
                times[APPLICATION].here -= in_calls * (WHOLE_COLUMN / i64::from(FULL_SHARE));
            }
        })?;
        let gaps: Vec<Span> = gaps.iter().map(|gap| span_of(gap, level)).collect();
        lane.runs(&gaps, |run| {
            self.add_span(run.span, run.group as usize, 1);
            if computes && run.group != Group::Outside {
                self.add_span(run.span, APPLICATION, -1);
            }
        })
    }

    #[inline]
    fn add_span(&mut self, span: Span, group: usize, sign: i64) {
        if !span.is_empty() {
            self.add_from(span.start, group, sign);
            self.add_from(span.end, group, -sign);
        }
    }

    fn merge(mut self, other: ColumnSums) -> ColumnSums {
        let ours = self.times.as_flattened_mut();
        for (ours, theirs) in ours.iter_mut().zip(other.times.as_flattened()) {
            ours.here += theirs.here;
            ours.from_here_on += theirs.from_here_on;
        }
        self.version += other.version;
        self
    }

    /// Returns the mean over the lanes, for each column.
    fn mixes(&self, lane_count: usize) -> Vec<GroupShares> {
        let scale = f64::from(FULL_SHARE) / (WHOLE_COLUMN as f64 * lane_count as f64);
        let mut prefix_sums = [0; GROUPS];
        let mut mixes = Vec::with_capacity(self.times.len());
        for times in &self.times {
            let mut mix = GroupShares::default();
            for (group, share) in mix.iter_mut().enumerate() {
                prefix_sums[group] += times[group].from_here_on;
                let total = prefix_sums[group] + times[group].here;
                let rounded = (total as f64 * scale + 0.5) as u8;
                // A group that is there at all must not be rounded away.
                *share = if total > 0 { rounded.max(1) } else { rounded };
            }
            mixes.push(mix);
        }
        mixes
    }
}

pub(super) fn make(
    index: &Index,
    lanes: Lanes,
    range: &TileRange,
    cancel: &Cancel,
) -> Result<Vec<Tile>> {
    let ranks_compute = index.definitions.computes_between_calls();
    let sum_lanes_from = |first: u32| {
        let mut sums = ColumnSums::new(range);
        for lane in Lanes::new(first, lanes.end).iter().take(LANES_PER_JOB) {
            cancel.check()?;
            let is_main = index.definitions.main_thread(lane) == lane;
            sums.add_lane(index, lane, ranks_compute && is_main)?;
        }
        Ok(sums)
    };
    let jobs = (lanes.start..lanes.end).into_par_iter().step_by(LANES_PER_JOB).map(sum_lanes_from);
    let sums = match jobs.try_reduce_with(|left, right| Ok(left.merge(right))) {
        Some(sums) => sums?,
        None => ColumnSums::new(range),
    };

    let mixes = sums.mixes(lanes.len());
    let mut tiles = Vec::new();
    for (tile_index, mixes) in range.tiles.clone().zip(mixes.chunks(TILE_COLUMNS as usize)) {
        let key =
            TileKey { source: RowSource::Merged(lanes), level: range.level, index: tile_index };
        tiles.push(Tile { key, version: sums.version, content: Content::Mixes(mixes.to_vec()) });
    }
    Ok(tiles)
}
