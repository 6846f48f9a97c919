//! Makes the tiles of rows that stand for many lanes: the share of each group in each column.

use super::lane_tiles::{live_columns, read_summaries, span_of};
use super::tile::{Content, RowSource, TILE_COLUMNS, Tile, TileKey};
use crate::model::{Cancel, Group, LaneId, Lanes, Result, Span, Time};
use crate::store::{FULL, Index, Mix};
use rayon::prelude::*;
use std::ops::Range;

/// A whole column of one lane, in the fixed point of `Sums`.
const WHOLE: i64 = 1 << 32;
const LANES_PER_JOB: usize = 256;
const GROUPS: usize = Group::INSIDE.len() + 1;

#[derive(Clone, Copy, Default)]
struct Sum {
    /// Counts in this column only.
    own: i64,
    /// Counts in this column and all after it. So a run costs the same, however long it is.
    onward: i64,
}

struct Sums {
    level: u32,
    first_column: i64,
    /// One more than the columns, for runs that end with the last.
    by_column: Vec<[Sum; GROUPS]>,
    version: u64,
}

impl Sums {
    fn new(level: u32, columns: &Range<i64>) -> Sums {
        Sums {
            level,
            first_column: columns.start,
            by_column: vec![Default::default(); (columns.end - columns.start + 1) as usize],
            version: 0,
        }
    }

    /// Adds (`sign` 1) or takes away all the time from `time` on.
    #[inline]
    fn edge(&mut self, time: Time, group: usize, sign: i64) {
        let into_column = time.0 & ((1 << self.level) - 1);
        let before = ((i128::from(into_column) * i128::from(WHOLE)) >> self.level) as i64;
        let sum = &mut self.by_column[((time.0 >> self.level) - self.first_column) as usize][group];
        sum.own -= sign * before;
        sum.onward += sign * WHOLE;
    }

    fn add_lane(&mut self, index: &Index, lane: LaneId, columns: Range<i64>) -> Result<()> {
        let (lane, level) = (index.lane(lane), self.level);
        self.version += Tile::version_of(&lane.info());
        let columns = live_columns(lane.info(), level, columns);
        let gaps = read_summaries(&lane, (level, columns), 0, |column, summary| {
            let sums = &mut self.by_column[(column - self.first_column) as usize];
            for (sum, share) in sums.iter_mut().zip(summary.mix) {
                sum.own += i64::from(share) * (WHOLE / i64::from(FULL));
            }
        })?;
        let gaps: Vec<Span> = gaps.iter().map(|gap| span_of(gap, level)).collect();
        lane.runs(&gaps, |run, group| {
            self.edge(run.start, group, 1);
            self.edge(run.end, group, -1);
        })
    }

    fn merge(mut self, other: Sums) -> Sums {
        let theirs = other.by_column.as_flattened();
        for (ours, theirs) in self.by_column.as_flattened_mut().iter_mut().zip(theirs) {
            ours.own += theirs.own;
            ours.onward += theirs.onward;
        }
        self.version += other.version;
        self
    }

    fn mixes(&self, lanes: usize) -> Vec<Mix> {
        let scale = f64::from(FULL) / (WHOLE as f64 * lanes as f64);
        let mut carried = [0; GROUPS];
        let mix = |sums: &[Sum; GROUPS]| {
            std::array::from_fn(|group| {
                carried[group] += sums[group].onward;
                let total = carried[group] + sums[group].own;
                ((total as f64 * scale + 0.5) as u8).max((total > 0).into())
            })
        };
        self.by_column.iter().map(mix).collect()
    }
}

pub(super) fn make(
    index: &Index,
    lanes: Lanes,
    (level, tiles): (u32, Range<i64>),
    cancel: &Cancel,
) -> Result<Vec<Tile>> {
    let columns = tiles.start * TILE_COLUMNS..tiles.end * TILE_COLUMNS;
    let add_job = |start: u32| {
        let mut sums = Sums::new(level, &columns);
        for lane in Lanes::new(start, lanes.end).iter().take(LANES_PER_JOB) {
            cancel.check()?;
            sums.add_lane(index, lane, columns.clone())?;
        }
        Ok(sums)
    };
    let jobs = (lanes.start..lanes.end).into_par_iter().step_by(LANES_PER_JOB).map(add_job);
    let sums = jobs.try_reduce_with(|a, b| Ok(a.merge(b))).unwrap_or_else(|| add_job(lanes.end))?;
    let tile = |(index, mixes): (i64, &[Mix])| Tile {
        key: TileKey { source: RowSource::Merged(lanes), level, index },
        version: sums.version,
        content: Content::Mixes(mixes.to_vec()),
    };
    Ok(tiles.zip(sums.mixes(lanes.len()).chunks(TILE_COLUMNS as usize)).map(tile).collect())
}
