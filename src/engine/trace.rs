//! An open trace, and the answer to each kind of request.

use super::inspect::Inspector;
use super::protocol::{Phase, Reply, Request, Status};
use super::tile::{RowSource, Tile};
use super::{lane_tiles, merged_tiles, overlay};
use crate::import::{self, Located, Source};
use crate::model::{Cancel, Diagnostics, Error, LaneId, Lanes, Result, Span, Time};
use crate::store::{Index, Series, Sweep};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

pub(super) struct Trace {
    pub located: Located,
    pub index: Index,
    /// With a cached index, the trace's own files are opened only when a record is asked for.
    pub source: OnceLock<Box<dyn Source>>,
}

impl Trace {
    pub fn source(&self, cancel: &Cancel) -> Result<&dyn Source> {
        if let Some(source) = self.source.get() {
            return Ok(source.as_ref());
        }
        if import::locate(&self.located.path)?.fingerprint != self.located.fingerprint {
            return Err(Error::unusable(
                "The trace has changed since it was opened.",
                "Open it again.",
            ));
        }
        let source = import::open(&self.located, &mut Diagnostics::default(), (cancel, &|_| {}))?;
        Ok(self.source.get_or_init(|| source).as_ref())
    }

    pub fn status(&self, phase: Phase, progress: f32) -> Status {
        let lanes = self.index.lane_infos();
        let last = lanes.iter().filter_map(|lane| Some(lane.lifetime?.1)).max();
        let guess =
            self.source.get().filter(|_| phase == Phase::Reading).map(|s| s.estimated_end());
        let links = self.index.links().filter(|_| phase == Phase::Done);
        Status {
            phase,
            progress,
            end: last.max(guess).unwrap_or(Time::ZERO),
            events: lanes.iter().map(|lane| lane.events).sum(),
            lanes,
            messages: links.map(|links| links.counts).unwrap_or_default(),
            collectives: links.map_or(0, |links| links.collectives.iter().map(Series::count).sum()),
            communication: links.and_then(|links| links.communication()),
            diagnostics: self.index.diagnostics().cloned().unwrap_or_default(),
            index_bytes: links.map_or(0, |_| self.index.bytes()),
        }
    }

    pub fn answer(&self, request: Request, cancel: &Cancel) -> Result<Reply> {
        cancel.check()?;
        let index = &self.index;
        Ok(match request {
            Request::Tiles { sources, level, tiles } => {
                Reply::Tiles(self.tiles(&sources, (level, tiles), cancel)?)
            }
            Request::Overlay(query) => Reply::Overlay(overlay::make(index, &query, cancel)?),
            Request::Load(span, lanes) => Reply::Load(self.outside_mpi(span, lanes, cancel)?),
            Request::Inspect(target) => {
                Reply::Inspect(Inspector { index, cancel }.inspect(target)?.map(Box::new))
            }
            Request::Records(lane, call) => {
                Reply::Records(self.source(cancel)?.call_records(lane, call)?)
            }
            Request::Report(report, scope) => Reply::Report(report.run(index, &scope, cancel)?),
        })
    }

    fn tiles(
        &self,
        sources: &[RowSource],
        grid: (u32, Range<i64>),
        cancel: &Cancel,
    ) -> Result<Vec<Tile>> {
        let mut sweep = None;
        let mut tiles = Vec::new();
        for &source in sources {
            tiles.extend(match source {
                RowSource::Merged(lanes) => {
                    merged_tiles::make(&self.index, lanes, grid.clone(), cancel)?
                }
                _ => {
                    let sweep = sweep.get_or_insert_with(|| Sweep::new(&self.index.groups));
                    lane_tiles::make(&self.index, source, grid.clone(), sweep, cancel)?
                }
            });
        }
        Ok(tiles)
    }

    fn outside_mpi(&self, span: Span, lanes: Lanes, cancel: &Cancel) -> Result<Vec<Option<i64>>> {
        let of_lane = |lane: u32| {
            cancel.check()?;
            let lane = self.index.lane(LaneId(lane));
            let info = lane.info();
            let Some((first, last)) = info.lifetime.filter(|_| info.mpi_ns > 0) else {
                return Ok(None);
            };
            let span = span.intersect(Span::new(first, last.min(info.mark)));
            Ok(Some(if span.is_empty() { 0 } else { span.ns() - lane.mpi_ns(span)? }))
        };
        (lanes.start..lanes.end).into_par_iter().map(of_lane).collect()
    }
}
