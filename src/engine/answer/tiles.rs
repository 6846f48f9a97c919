//! Answers the queries for tiles, and for the bars beside the lanes.

use super::executor::Executor;
use super::{lane_tiles, merged_tiles};
use crate::engine::query::{Execute, RowSource, Tile, TileQuery, TimeOutsideMpiQuery};
use crate::model::{LaneId, Result, Span};
use crate::store::{ColumnAccumulator, Index};
use rayon::prelude::*;

impl Execute<TileQuery> for Executor<'_> {
    fn execute(&self, query: TileQuery) -> Result<Vec<Tile>> {
        let index = self.index();
        let range = lane_tiles::TileRange { level: query.level, tiles: query.tiles };
        // Its tables are as long as the list of regions, so all lanes of the query share one.
        let mut accumulator = None;
        let mut tiles = Vec::new();
        for source in query.sources {
            let made = if let RowSource::Merged(lanes) = source {
                merged_tiles::make(index, lanes, &range, self.cancel)?
            } else {
                let accumulator =
                    accumulator.get_or_insert_with(|| ColumnAccumulator::new(&index.groups));
                lane_tiles::make(index, source, &range, accumulator, self.cancel)?
            };
            tiles.extend(made);
        }
        Ok(tiles)
    }
}

impl Execute<TimeOutsideMpiQuery> for Executor<'_> {
    fn execute(&self, query: TimeOutsideMpiQuery) -> Result<Vec<Option<i64>>> {
        let index = self.index();
        let cancel = self.cancel;
        let of_lane = |lane: u32| {
            cancel.check()?;
            time_outside_mpi(index, LaneId(lane), query.span)
        };
        (query.lanes.start..query.lanes.end).into_par_iter().map(of_lane).collect()
    }
}

/// Returns `None` for a lane that never calls MPI. Without MPI, one lane stands for each rank.
fn time_outside_mpi(index: &Index, id: LaneId, span: Span) -> Result<Option<i64>> {
    let lane = index.lane(id);
    let info = lane.info();
    let Some((first_event, last_event)) = info.lifetime.filter(|_| info.mpi_ns > 0) else {
        return Ok(None);
    };
    let readable = span.intersect(Span::new(first_event, last_event.min(info.mark)));
    let mpi_ns = if readable.is_empty() { 0 } else { lane.mpi_ns(readable)? };
    if index.definitions.has_mpi {
        return Ok(Some(readable.ns() - mpi_ns));
    }
    // PyTorch's ranks also run before and after their recordings.
    let stands_for_rank = id == index.communicating_lane(index.definitions.main_thread(id));
    Ok(stands_for_rank.then_some(span.ns() - mpi_ns))
}
