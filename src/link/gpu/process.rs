//! Finds and writes the links of one process, once its lanes are in the index.

use super::backward::link_passes;
use super::points::Point;
use super::sweep::{Pairing, Sweep};
use crate::model::{
    Cancel, GpuLink, GpuLinkKind, LaneId, LaneKind, Lanes, RegionRole, Result, RoleSet, Span, Time,
};
use crate::store::{
    ExternalSorter, Index, LinkWriter, RecordReader, RecordWriter, SegmentWriter, Series,
    SortedRecords,
};
use std::collections::BTreeSet;

pub(crate) fn uses_gpu(index: &Index, lanes: Lanes) -> bool {
    lanes.iter().any(|lane| index.lane(lane).usage().roles.overlaps(RoleSet::GPU_WORK))
}

pub(crate) struct GpuLinker<'a> {
    pub index: &'a Index,
    /// Those of one process.
    pub lanes: Lanes,
    /// The series of `DeferredCorrelations` of those lanes.
    pub correlations: &'a [Series],
    pub memory_bytes: usize,
    pub cancel: &'a Cancel,
}

impl GpuLinker<'_> {
    pub fn write(
        &self,
        links: &mut LinkWriter,
        out: &mut SegmentWriter,
        scratch: &mut SegmentWriter,
    ) -> Result<()> {
        let index = self.index;
        let mut writer = RecordWriter::default();
        let mut driven_lanes = BTreeSet::new();
        let mut write = |link: GpuLink| {
            if matches!(link.kind, GpuLinkKind::Launch | GpuLinkKind::BackwardStart) {
                driven_lanes.insert(index.definitions.base_lane(link.to.lane));
            }
            writer.push(&link, out);
        };

        let (points, pairing) = self.sorted_points(links, scratch)?;
        let mut points = points.read(scratch.segments())?;
        let mut sweep = Sweep::new(&index.definitions, pairing, self.process_start());
        while let Some(point) = points.next_record()? {
            self.cancel.check()?;
            sweep.add(point);
            sweep.links.drain(..).for_each(&mut write);
        }
        for lane in self.lanes.iter().skip(1).filter(|&lane| self.runs_backward_passes(lane)) {
            link_passes(index, lane, self.cancel, &mut write)?;
        }
        links.gpu_links(writer.finish(out), driven_lanes);
        out.check()
    }

    fn runs_backward_passes(&self, lane: LaneId) -> bool {
        self.index.definitions.lane(lane).kind == LaneKind::Thread
            && self.index.lane(lane).usage().roles.contains(RegionRole::Backward)
    }

    fn process_start(&self) -> Time {
        let lifetimes = self.lanes.iter().filter_map(|lane| self.index.lane(lane).info().lifetime);
        lifetimes.map(|(first, _)| first).min().unwrap_or_default()
    }

    fn sorted_points(
        &self,
        links: &mut LinkWriter,
        scratch: &mut SegmentWriter,
    ) -> Result<(SortedRecords<Point>, Pairing)> {
        let mut sorter = ExternalSorter::new(self.memory_bytes / 2);
        for series in self.correlations {
            let reader = RecordReader::new(series, scratch.segments());
            reader.for_each(|point| sorter.push(point, scratch))?;
        }
        let mut launch_count = 0u64;
        let mut kernel_count = 0u64;
        for lane in self.lanes.iter() {
            let is_stream = self.is_on_stream(lane);
            self.index.lane(lane).calls(Span::ALL, self.cancel, |call| {
                let role = self.index.roles[call.region.index()];
                // A stream's extra lane may repeat the host's waits.
                if role.runs_on_gpu() == is_stream
                    && let Some([start, end]) = Point::of_call(lane, call, role)
                {
                    // The start of a host's call serves only to pair launches that have no ids.
                    if is_stream || self.correlations.is_empty() {
                        sorter.push(start, scratch);
                    }
                    sorter.push(end, scratch);
                    if is_stream {
                        links.gpu_work(lane, Span::new(call.start, call.end));
                    }
                    launch_count += u64::from(role == RegionRole::GpuLaunch);
                    kernel_count += u64::from(is_stream && role != RegionRole::GpuCopy);
                }
            })?;
        }
        let pairing = if !self.correlations.is_empty() {
            Pairing::ByCorrelation
        } else if launch_count == kernel_count {
            Pairing::InOrder
        } else {
            Pairing::ByTime
        };
        Ok((sorter.finish(scratch)?, pairing))
    }

    fn is_on_stream(&self, lane: LaneId) -> bool {
        let definitions = &self.index.definitions;
        definitions.lane(definitions.base_lane(lane)).kind == LaneKind::Stream
    }
}
