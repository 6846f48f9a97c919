//! The moments at which something happens between a host and its GPU.

use crate::model::{Call, Correlation, EventPosition, LaneId, RegionRole, Time};
use crate::store::{Packed, RecordWriter, SegmentWriter, Series, SortRecord, pair, unpair};
use strum::VariantArray;

/// Points of one instant are taken in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, VariantArray)]
pub(super) enum PointKind {
    WorkEnd,
    Launches,
    LaunchedBy,
    Awaits,
    CallStart,
    WorkStart,
    /// The end of work that has no duration.
    InstantWorkEnd,
    CallEnd,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub kind: PointKind,
    pub position: EventPosition,
    /// The id of a correlation, or else the duration of the call.
    pub value: u64,
    pub role: RegionRole,
}

impl Point {
    /// Returns the start and the end of work on a stream, or of a call of the GPU's interface.
    pub fn of_call(lane: LaneId, call: Call, role: RegionRole) -> Option<[Point; 2]> {
        let kinds = match role {
            RegionRole::GpuLaunch | RegionRole::GpuMemoryCall | RegionRole::GpuWait => {
                [PointKind::CallStart, PointKind::CallEnd]
            }
            _ if !role.runs_on_gpu() => return None,
            _ if call.start == call.end => [PointKind::WorkStart, PointKind::InstantWorkEnd],
            _ => [PointKind::WorkStart, PointKind::WorkEnd],
        };
        let position = EventPosition::entering(lane, call);
        let start = Point { kind: kinds[0], position, value: call.duration_ns() as u64, role };
        let position = EventPosition { time: call.end, ..position };
        Some([start, Point { kind: kinds[1], position, ..start }])
    }
}

impl Packed for Point {
    type Words = [u64; 5];
    const DELTA_WORDS: usize = 3;
    const CHUNK_BYTES: usize = 8 << 10;

    fn pack(&self) -> [u64; 5] {
        let EventPosition { lane, time, open_calls, enter_index } = self.position;
        let kind_and_role = pair(self.kind as u32, self.role as u32);
        [time.0 as u64, enter_index, self.value, pair(lane.0, open_calls), kind_and_role]
    }

    fn unpack(&[time, enter_index, value, place, kind_and_role]: &[u64; 5]) -> Point {
        let (lane, open_calls) = unpair(place);
        let (kind, role) = unpair(kind_and_role);
        let time = Time(time as i64);
        Point {
            kind: PointKind::VARIANTS[kind as usize],
            position: EventPosition { lane: LaneId(lane), time, open_calls, enter_index },
            value,
            role: RegionRole::VARIANTS[role as usize],
        }
    }
}

impl SortRecord for Point {
    type Key = (Time, PointKind, LaneId, u64, u64);

    fn key(&self) -> Self::Key {
        let EventPosition { lane, time, enter_index, .. } = self.position;
        (time, self.kind, lane, enter_index, self.value)
    }
}

/// Sets the correlations of one lane aside in a scratch file, until all lanes are read.
#[derive(Default)]
pub(crate) struct DeferredCorrelations(RecordWriter<Point>);

impl DeferredCorrelations {
    pub fn push(&mut self, all: &[(EventPosition, Correlation)], scratch: &mut SegmentWriter) {
        for &(position, correlation) in all {
            let (kind, value) = match correlation {
                Correlation::Launches(id) => (PointKind::Launches, id),
                Correlation::LaunchedBy(id) => (PointKind::LaunchedBy, id),
                Correlation::Awaits(id) => (PointKind::Awaits, id),
            };
            self.0.push(&Point { kind, position, value, role: RegionRole::Gpu }, scratch);
        }
    }

    pub fn finish(mut self, scratch: &mut SegmentWriter) -> Series {
        self.0.finish(scratch)
    }
}
