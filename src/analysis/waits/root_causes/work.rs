//! A lane's *work* in a span is its exclusive time in each region, outside its waits.
//!
//! Each wait needs that of both of its lanes, and the spans of different waits overlap. `OwnWork`
//! and `PartnerWork` keep what the next waits would read again.

use super::difference::ProfileDifference;
use super::history::PastWait;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{LaneId, RegionId, Span};
use crate::store::{Cursor, ProfileAccumulator};
use rustc_hash::FxHashMap;
use std::hint::select_unpredictable;
use std::ops::Range;

/// `PartnerWork` keeps no more work once it has this many times and spans.
const MAX_KEPT: usize = 1 << 16;

/// Says whose work is meant.
#[derive(Clone, Copy)]
pub(super) struct WorkSpan<'a> {
    pub lane: LaneId,
    pub span: Span,
    /// The lane's waits in the span, in time order.
    pub waits: &'a [PastWait],
}

pub(super) struct WorkReader<'a> {
    slice: &'a TimeSlice<'a>,
    /// Where the events of each lane were last read. The next span is mostly close by.
    cursors: Vec<Cursor>,
    accumulator: ProfileAccumulator,
}

impl<'a> WorkReader<'a> {
    pub fn new(slice: &'a TimeSlice<'a>) -> WorkReader<'a> {
        let definitions = slice.definitions();
        WorkReader {
            slice,
            cursors: vec![Cursor::default(); definitions.lanes.len()],
            accumulator: ProfileAccumulator::new(definitions.regions.len()),
        }
    }

    /// Visits the time in each region. A region may come several times.
    #[inline(always)]
    pub fn read(&mut self, work: WorkSpan, mut visit: impl FnMut(RegionId, i64)) {
        let WorkSpan { lane, span, waits } = work;
        let cursor = &mut self.cursors[lane.index()];
        let mut start = span.start;
        for position in 0..waits.len() + 1 {
            let wait = waits.get(position).map_or(Span::new(span.end, span.end), |past| past.span);
            let part = Span::new(start, wait.start.min(span.end));
            self.slice.exclusive_time(lane, part, cursor, &mut self.accumulator, &mut visit);
            start = start.max(wait.end);
        }
    }
}

/// The work of the waiting lane. Its next wait often has an interval with the same start, so only
/// the time between the two is read.
pub(super) struct OwnWork {
    lane: LaneId,
    span: Span,
    /// One for each region. Those of an earlier generation count as zero, so none is ever cleared.
    times: Vec<RegionTime>,
    generation: u64,
}

#[derive(Clone, Copy, Default)]
struct RegionTime {
    ns: i64,
    generation: u64,
}

impl RegionTime {
    #[inline(always)]
    fn ns_in(self, generation: u64) -> i64 {
        select_unpredictable(self.generation == generation, self.ns, 0)
    }
}

impl OwnWork {
    pub fn new(region_count: usize) -> OwnWork {
        let times = vec![RegionTime::default(); region_count];
        OwnWork { lane: LaneId(0), span: Span::default(), times, generation: 0 }
    }

    pub fn load(&mut self, work: WorkSpan, reader: &mut WorkReader) {
        let WorkSpan { lane, span, waits } = work;
        let is_extension =
            lane == self.lane && span.start == self.span.start && span.end >= self.span.end;
        if !is_extension {
            self.generation += 1;
            self.lane = lane;
            self.span = Span::new(span.start, span.start);
        }
        let rest = Span::new(self.span.end, span.end);
        let wait_count = waits.iter().rev().take_while(|past| past.span.end > rest.start).count();
        let waits = &waits[waits.len() - wait_count..];

        let generation = self.generation;
        let times = &mut self.times[..];
        reader.read(WorkSpan { lane, span: rest, waits }, |region, ns| {
            let time = &mut times[region.index()];
            *time = RegionTime { ns: time.ns_in(generation) + ns, generation };
        });
        self.span = self.span.hull(span);
    }

    #[inline(always)]
    pub fn ns_in(&self, region: RegionId) -> i64 {
        self.times[region.index()].ns_in(self.generation)
    }
}

/// The work of the lanes that are waited for.
pub(super) struct PartnerWork {
    sums: ProfileDifference,
    /// The work that is kept, and then that which was read last.
    times: Vec<(RegionId, i64)>,
    kept_count: usize,
    /// Where the work of a lane, in a span with so many waits, is in `times`.
    kept: FxHashMap<(LaneId, Span, usize), Range<usize>>,
}

impl PartnerWork {
    pub fn new(region_count: usize) -> PartnerWork {
        let sums = ProfileDifference::new(region_count);
        PartnerWork { sums, times: Vec::new(), kept_count: 0, kept: FxHashMap::default() }
    }

    /// Returns the time in each region that has any, in the order of the regions.
    pub fn read(&mut self, work: WorkSpan, reader: &mut WorkReader) -> &[(RegionId, i64)] {
        self.times.truncate(self.kept_count);
        reader.read(work, |region, ns| self.sums.add(region, ns));
        self.sums.drain_positive(|region, ns| self.times.push((region, ns)));
        &self.times[self.kept_count..]
    }

    /// Does what `read` does, for work that other lanes wait for too, as in a collective.
    pub fn read_shared(&mut self, work: WorkSpan, reader: &mut WorkReader) -> &[(RegionId, i64)] {
        let key = (work.lane, work.span, work.waits.len());
        if let Some(range) = self.kept.get(&key) {
            return &self.times[range.clone()];
        }
        let count = self.read(work, reader).len();
        let range = self.kept_count..self.kept_count + count;
        if self.kept_count + self.kept.len() < MAX_KEPT {
            self.kept_count = range.end;
            self.kept.insert(key, range.clone());
        }
        &self.times[range]
    }
}
