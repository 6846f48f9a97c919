//! Bins the waiting time and the critical path into the columns of a grid.

use super::executor::Executor;
use crate::analysis::{CriticalPath, Scope, Waits};
use crate::engine::query::{
    AnalyseWaits, Coverage, Execute, FindCriticalPath, Grid, WaitOverlay, WaitOverlayQuery,
};
use crate::model::{Cancel, Lanes, Result, Span};
use crate::store::{CoveredSpan, FULL_SHARE};
use rayon::prelude::*;

/// An interval this many columns wide is given with its exact times.
const MIN_EXACT_COLUMNS: i64 = 3;
/// With more segments of the critical path in view, the lines between them could not be told apart.
const MAX_PATH_SEGMENTS: usize = 600;

impl Execute<AnalyseWaits> for Executor<'_> {
    fn execute(&self, _: AnalyseWaits) -> Result<()> {
        self.waits()?;
        Ok(())
    }
}

impl Execute<FindCriticalPath> for Executor<'_> {
    fn execute(&self, _: FindCriticalPath) -> Result<()> {
        self.waits()?.critical_path(&self.context(&Scope::whole()))?;
        Ok(())
    }
}

impl Execute<WaitOverlayQuery> for Executor<'_> {
    fn execute(&self, query: WaitOverlayQuery) -> Result<WaitOverlay> {
        let waits = self.waits()?;
        let mut overlay = WaitOverlay::default();
        if query.wants_waiting {
            overlay.waiting = cover_rows(Covered::Waiting(waits), &query, self.cancel)?;
        }
        if query.wants_path {
            let path = waits.critical_path(&self.context(&Scope::whole()))?;
            overlay.on_path = cover_rows(Covered::CriticalPath(path), &query, self.cancel)?;
            overlay.stays = path.stays(query.grid.span(), MAX_PATH_SEGMENTS)?;
        }
        Ok(overlay)
    }
}

#[derive(Clone, Copy)]
enum Covered<'a> {
    Waiting(&'a Waits),
    CriticalPath(&'a CriticalPath),
}

fn cover_rows(
    covered: Covered,
    query: &WaitOverlayQuery,
    cancel: &Cancel,
) -> Result<Vec<Vec<Coverage>>> {
    let grid = &query.grid;
    let cover_row = |(&lanes, &is_stacked): (&Lanes, &bool)| {
        cancel.check()?;
        // A row of several lanes shows their mean waiting. The path is on one lane at a time, so
        // there it shows their sum.
        let divisor = match covered {
            Covered::Waiting(_) => lanes.len(),
            Covered::CriticalPath(_) => 1,
        };
        let mut row = RowSums { grid, is_stacked, divisor, depths: Vec::new() };
        let resolution_ns = 2 << grid.level;
        for lane in lanes.iter() {
            let (intervals, segments) = match covered {
                Covered::Waiting(waits) => (waits.waiting(lane), &waits.segments),
                Covered::CriticalPath(path) => (path.on_lane(lane), &path.segments),
            };
            intervals.read(segments, grid.span(), resolution_ns, &mut |mark| row.add(mark))?;
        }
        Ok(row.finish())
    };
    grid.rows.par_iter().zip(&query.stacked).map(cover_row).collect()
}

struct RowSums<'a> {
    grid: &'a Grid,
    /// Whether each call depth is summed on its own.
    is_stacked: bool,
    divisor: usize,
    depths: Vec<DepthSums>,
}

struct DepthSums {
    depth: u32,
    exact: Vec<Span>,
    /// The covered time in each column. It stays empty until an interval needs it.
    column_ns: Vec<f32>,
}

impl RowSums<'_> {
    fn add(&mut self, interval: CoveredSpan) {
        let grid = self.grid;
        let span = interval.span;
        let is_exact = self.divisor == 1 && span.ns() >= MIN_EXACT_COLUMNS << grid.level;
        let sums = self.at_depth(if self.is_stacked { interval.depth } else { 0 });
        if is_exact {
            sums.exact.push(span);
            return;
        }
        sums.column_ns.resize(grid.width(), 0.0);
        // At a coarse resolution one interval stands for several, and is covered only in part.
        let density = interval.ns as f32 / span.ns() as f32;
        for position in grid.positions(span.start, span.end + -1) {
            let overlap_ns = span.intersect(grid.column_span(position)).ns();
            sums.column_ns[position] += density * overlap_ns as f32;
        }
    }

    fn at_depth(&mut self, depth: u32) -> &mut DepthSums {
        match self.depths.iter().position(|sums| sums.depth == depth) {
            Some(position) => &mut self.depths[position],
            None => {
                self.depths.push_mut(DepthSums { depth, exact: Vec::new(), column_ns: Vec::new() })
            }
        }
    }

    fn finish(self) -> Vec<Coverage> {
        let full_column_ns = (1i64 << self.grid.level) as f32 * self.divisor as f32;
        let scale = f32::from(FULL_SHARE) / full_column_ns;
        let coverage = |sums: DepthSums| Coverage {
            depth: sums.depth,
            exact: sums.exact,
            shares: sums.column_ns.iter().map(|ns| (ns * scale).ceil() as u8).collect(),
        };
        self.depths.into_iter().map(coverage).collect()
    }
}
