//! Goes through the points of one process in the order of time, and links launches to their work,
//! and waits to the work that they wait for.

use super::points::{Point, PointKind};
use crate::model::{
    Definitions, EventPosition, GpuLink, GpuLinkKind, LaneId, LaneKind, RegionRole, Time,
};
use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroUsize;

/// A host or a stream that is ready reacts to the other side within this time.
const MAX_LATENCY_NS: i64 = 50_000;
/// Two queued kernels are up to this far apart, so other work may end between them by chance.
const MAX_QUEUE_GAP_NS: i64 = 10_000;
/// So many launches are remembered. A driver queues only some thousands.
const MAX_LAUNCHES: usize = 1 << 14;

/// How the launch of a kernel is found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pairing {
    ByCorrelation,
    /// The trace has no ids, and as many launches as kernels.
    InOrder,
    /// It has neither. A kernel that follows a launch at once is taken to be that launch's.
    ByTime,
}

/// What is known of one correlation id.
#[derive(Default)]
struct Launch {
    /// At the end of the call, once that is known.
    call: Option<EventPosition>,
    /// The id of the launch before.
    previous: Option<u64>,
    /// Work that begins before its launch, by the GPU's clock.
    early_work: Option<EventPosition>,
    last_end: Option<EventPosition>,
}

#[derive(Default)]
struct Stream {
    last_end: Option<EventPosition>,
    is_busy: bool,
    /// Whether a call of the host has waited for `last_end`.
    is_synchronised: bool,
}

/// The correlations of a call that has not ended.
#[derive(Default)]
struct OpenCall {
    id: Option<u64>,
    awaited: Vec<u64>,
}

pub(super) struct Sweep<'a> {
    definitions: &'a Definitions,
    pairing: Pairing,
    process_start: Time,
    launches: LruCache<u64, Launch, FxBuildHasher>,
    last_id: Option<u64>,
    /// Without ids, the launches whose kernels have not begun.
    unpaired: VecDeque<EventPosition>,
    open_calls: FxHashMap<(LaneId, u64), OpenCall>,
    streams: BTreeMap<LaneId, Stream>,
    /// The links that have been found since the caller has last taken them.
    pub links: Vec<GpuLink>,
}

impl<'a> Sweep<'a> {
    pub fn new(definitions: &'a Definitions, pairing: Pairing, process_start: Time) -> Sweep<'a> {
        let mut launches = LruCache::unbounded_with_hasher(FxBuildHasher);
        launches.resize(NonZeroUsize::MIN.saturating_add(MAX_LAUNCHES));
        Sweep {
            definitions,
            pairing,
            process_start,
            launches,
            last_id: None,
            unpaired: VecDeque::new(),
            open_calls: FxHashMap::default(),
            streams: BTreeMap::new(),
            links: Vec::new(),
        }
    }

    pub fn add(&mut self, point: Point) {
        let Point { position, value, .. } = point;
        let call = (position.lane, position.enter_index);
        match point.kind {
            PointKind::Launches => self.add_launch(position, value),
            PointKind::LaunchedBy => self.open_calls.entry(call).or_default().id = Some(value),
            PointKind::Awaits => self.open_calls.entry(call).or_default().awaited.push(value),
            PointKind::CallStart => self.start_call(point),
            PointKind::WorkStart => self.start_work(point),
            PointKind::WorkEnd | PointKind::InstantWorkEnd => {
                let id = self.open_calls.remove(&call).and_then(|open| open.id);
                self.end_work(position, id);
            }
            PointKind::CallEnd => {
                let open = self.open_calls.remove(&call).unwrap_or_default();
                self.end_launch(position, open.id);
                self.end_call(point, &open.awaited);
            }
        }
    }

    fn add_launch(&mut self, call: EventPosition, id: u64) {
        self.open_calls.entry((call.lane, call.enter_index)).or_default().id = Some(id);
        let launch = self.launches.get_or_insert_mut(id, Launch::default);
        launch.call = Some(call);
        launch.previous = self.last_id.replace(id);
        if let Some(work) = launch.early_work.take() {
            self.link(GpuLinkKind::Launch, call, work, work.time, false);
        }
    }

    fn end_launch(&mut self, end: EventPosition, id: Option<u64>) {
        let launch = match id {
            Some(id) => self.launches.peek_mut(&id).and_then(|launch| launch.call.as_mut()),
            None => self.unpaired.back_mut(),
        };
        if let Some(call) =
            launch.filter(|call| (call.lane, call.enter_index) == (end.lane, end.enter_index))
        {
            call.time = end.time;
        }
    }

    fn start_call(&mut self, call: Point) {
        if call.role != RegionRole::GpuLaunch {
            return;
        }
        if self.pairing == Pairing::ByTime || self.unpaired.len() == MAX_LAUNCHES {
            self.unpaired.pop_front();
        }
        self.unpaired.push_back(call.position);
        self.open_calls.entry((call.position.lane, call.position.enter_index)).or_default();
    }

    fn start_work(&mut self, work: Point) {
        let start = work.position;
        let open = self.open_calls.get_mut(&(start.lane, start.enter_index));
        let (id, awaited) =
            open.map(|open| (open.id, std::mem::take(&mut open.awaited))).unwrap_or_default();
        let stream = self.streams.entry(self.definitions.base_lane(start.lane)).or_default();
        // Work that overlaps other work of its stream has not found the stream idle.
        let is_overlapping = self.definitions.lane(start.lane).kind == LaneKind::Extra;
        let idle_since = stream.last_end.map_or(self.process_start, |end| end.time);
        let ready = if is_overlapping { start.time } else { idle_since };
        stream.is_busy |= !is_overlapping;

        let mut launch = self.find_launch(work, id);
        if let Some(call) = &mut launch
            && self.open_calls.contains_key(&(call.lane, call.enter_index))
        {
            call.time = start.time;
        }
        if let Some(launch) = launch {
            let is_inferred = self.pairing != Pairing::ByCorrelation;
            self.link(GpuLinkKind::Launch, launch, start, ready, is_inferred);
        }
        let recorded = self.ends_of(&awaited);
        let is_inferred = recorded.is_empty();
        let ends = if is_inferred { self.awaited_by(work, id, launch, ready) } else { recorded };
        for end in ends {
            self.link(GpuLinkKind::StreamWait, end, start, ready, is_inferred);
        }
    }

    fn find_launch(&mut self, work: Point, id: Option<u64>) -> Option<EventPosition> {
        let start = work.position;
        match self.pairing {
            Pairing::ByCorrelation => {
                let launch = self.launches.get_or_insert_mut(id?, Launch::default);
                launch.early_work = launch.call.is_none().then_some(start);
                launch.call
            }
            _ if work.role == RegionRole::GpuCopy => None,
            Pairing::InOrder => self.unpaired.pop_front(),
            Pairing::ByTime => {
                self.unpaired.pop_front().filter(|call| start.time - call.time <= MAX_LATENCY_NS)
            }
        }
    }

    /// Infers the work on other streams that `work` has waited for.
    fn awaited_by(
        &self,
        work: Point,
        id: Option<u64>,
        launch: Option<EventPosition>,
        ready: Time,
    ) -> Vec<EventPosition> {
        let start = work.position;
        let mut ends = Vec::new();
        let is_just_launched = launch.is_some_and(|call| start.time - call.time <= MAX_LATENCY_NS);
        if !is_just_launched {
            let last_ends = self.streams.values().filter_map(|stream| stream.last_end);
            let just_before = last_ends.filter(|end| {
                end.time - ready > MAX_QUEUE_GAP_NS && start.time - end.time <= MAX_LATENCY_NS
            });
            ends.extend(just_before.max_by_key(|end| end.time));
        }
        // A library makes its stream wait for the one on which its input is computed.
        if work.role == RegionRole::CommunicationKernel {
            let previous = id.and_then(|id| self.launches.peek(&id)?.previous);
            ends.extend(self.ends_of(previous.as_slice()));
        }
        ends.retain(|end| end.lane != start.lane);
        ends.dedup();
        ends
    }

    fn ends_of(&self, ids: &[u64]) -> Vec<EventPosition> {
        ids.iter().filter_map(|id| self.launches.peek(id)?.last_end).collect()
    }

    fn end_work(&mut self, end: EventPosition, id: Option<u64>) {
        if let Some(id) = id {
            self.launches.get_or_insert_mut(id, Launch::default).last_end = Some(end);
        }
        let base_lane = self.definitions.base_lane(end.lane);
        let stream = self.streams.entry(base_lane).or_default();
        stream.last_end = Some(end);
        stream.is_busy &= end.lane != base_lane;
        stream.is_synchronised = false;
    }

    fn end_call(&mut self, call: Point, awaited: &[u64]) {
        let start = call.position.time + -(call.value as i64);
        let recorded = self.ends_of(awaited);
        let is_synchronisation = call.role == RegionRole::GpuWait;
        let is_certain = !recorded.is_empty() || (is_synchronisation && self.streams.len() == 1);
        let ends = if !recorded.is_empty() {
            recorded
        } else if is_synchronisation {
            self.synchronised_by(start)
        } else {
            Vec::from_iter(self.blocker_of(call, start))
        };
        for end in ends {
            self.link(GpuLinkKind::HostWait, end, call.position, start, !is_certain);
        }
    }

    /// A synchronisation leaves the streams idle that it waits for. If none has become idle during
    /// it, it has waited for an event, after which the stream goes on.
    fn synchronised_by(&mut self, call_start: Time) -> Vec<EventPosition> {
        let mut ends = Vec::new();
        for stream in self.streams.values_mut() {
            if !stream.is_busy && !stream.is_synchronised {
                stream.is_synchronised = true;
                ends.extend(stream.last_end);
            }
        }
        if ends.iter().all(|end| end.time <= call_start) {
            ends.extend(self.last_end_after(call_start));
        }
        ends
    }

    /// A copy from or to pageable memory blocks until the stream is done, and a launch while the
    /// queue is full. Such a call is long, and ends just after some work does.
    fn blocker_of(&self, call: Point, call_start: Time) -> Option<EventPosition> {
        let end = self.last_end_after(call_start + MAX_LATENCY_NS)?;
        // The launch of a graph takes long by itself, while the first kernels of that already run.
        let own_id = self.last_id.and_then(|id| self.launches.peek(&id));
        let has_own_work_ended = own_id.is_some_and(|launch| launch.last_end.is_some());
        let is_graph_launch = call.role == RegionRole::GpuLaunch && has_own_work_ended;
        (call.position.time - end.time <= MAX_LATENCY_NS && !is_graph_launch).then_some(end)
    }

    fn last_end_after(&self, time: Time) -> Option<EventPosition> {
        let last_ends = self.streams.values().filter_map(|stream| stream.last_end);
        last_ends.filter(|end| end.time > time).max_by_key(|end| end.time)
    }

    fn link(
        &mut self,
        kind: GpuLinkKind,
        from: EventPosition,
        to: EventPosition,
        ready: Time,
        is_inferred: bool,
    ) {
        self.links.push(GpuLink { kind, from, to, ready, is_inferred });
    }
}
