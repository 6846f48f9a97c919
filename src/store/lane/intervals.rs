//! The call paths and the durations of a lane's calls, added up over intervals. In a large trace,
//! they spare reports the decoding of all events.
//!
//! An interval is one chunk of varints:
//! 1. The number of paths, and of each its parent, region, calls and exclusive time.
//! 2. For each bin of durations: its calls, the low and the high half of their time, and of the
//!    longest call the region, position, start, duration, and depth above `communicates`.

use super::blocks::OpenCall;
use crate::model::{Call, RegionId, Result, Span, StackEvent, StackEventKind, Time};
use crate::store::disk::{Bounds, Decoder, Entry, SegmentWriter, Segments, Series, SeriesWriter};
use rustc_hash::FxHashMap;

/// An interval with more paths is not stored: reading them would be little faster than its events.
const MAX_PATHS: usize = 16_384;
/// The path of no call.
const ROOT: u32 = 0;

/// The bins of durations are log-linear: each power of two is cut into `1 << SUB_BIN_BITS` parts.
const SUB_BIN_BITS: u32 = 1;
pub(crate) const DURATION_BINS: usize = (u64::BITS as usize) << SUB_BIN_BITS;

/// The number is made of the position of the duration's highest bit, and the bits just below it.
#[inline]
pub(crate) fn duration_bin(ns: u64) -> usize {
    let dropped_bits = (ns | 1).ilog2().saturating_sub(SUB_BIN_BITS);
    let leading_bits = (ns >> dropped_bits) as u32;
    ((dropped_bits << SUB_BIN_BITS) + leading_bits) as usize
}

/// Returns the shortest duration in a bin.
pub(crate) fn duration_bin_start(bin: usize) -> u64 {
    let dropped_bits = (bin >> SUB_BIN_BITS).saturating_sub(1);
    let leading_bits = bin - (dropped_bits << SUB_BIN_BITS);
    (leading_bits as u64) << dropped_bits
}

#[derive(Clone, Copy, Default)]
pub(crate) struct PathTotal {
    /// Its position among the paths.
    pub parent: u32,
    pub region: RegionId,
    /// Those that start in the interval.
    pub calls: u64,
    pub exclusive_ns: i64,
}

/// The calls of one region that end in the interval, and whose durations are in one bin.
#[derive(Clone, Copy)]
pub(crate) struct DurationTotal {
    pub calls: u64,
    pub ns: i128,
    /// Of equally long calls, it is the one that is entered first.
    pub longest: Call,
}

pub(crate) struct IntervalProfile {
    /// The first stands for no call. A parent comes before its children.
    pub paths: Vec<PathTotal>,
    pub durations: Vec<DurationTotal>,
}

/// Refers to the profile of one interval.
#[derive(Clone, Copy)]
pub(crate) struct StoredInterval(Entry);

impl StoredInterval {
    pub fn span(&self) -> Span {
        Span::through(self.0.bounds.first, self.0.bounds.last)
    }

    pub fn read(&self, segments: &Segments) -> Result<IntervalProfile> {
        let mut buffer = Vec::new();
        let mut chunk = self.0.read(segments, &mut buffer)?;
        let path_count = chunk.get();
        let paths = (0..path_count).map(|_| decode_path(&mut chunk)).collect();
        let mut durations = Vec::new();
        while !chunk.is_done() {
            durations.push(decode_durations(&mut chunk));
        }
        Ok(IntervalProfile { paths, durations })
    }
}

fn decode_path(chunk: &mut Decoder) -> PathTotal {
    let parent = chunk.get() as u32;
    let region = RegionId(chunk.get() as u32);
    let calls = chunk.get();
    let exclusive_ns = chunk.get() as i64;
    PathTotal { parent, region, calls, exclusive_ns }
}

fn decode_durations(chunk: &mut Decoder) -> DurationTotal {
    let calls = chunk.get();
    let low_ns = i128::from(chunk.get());
    let high_ns = i128::from(chunk.get());
    let region = RegionId(chunk.get() as u32);
    let enter_index = chunk.get();
    let start = Time(chunk.get() as i64);
    let end = start + chunk.get() as i64;
    let word = chunk.get();
    let depth = (word >> 1) as u32;
    let longest = Call { enter_index, start, end, region, depth, communicates: word & 1 == 1 };
    DurationTotal { calls, ns: high_ns << 64 | low_ns, longest }
}

/// Returns the intervals of `series` that lie within `span`, in order.
pub(super) fn within(
    series: &Series,
    segments: &Segments,
    span: Span,
) -> Result<Vec<StoredInterval>> {
    let mut reader = series.reader(segments);
    let mut found = Vec::new();
    while let Some(entry) = reader.next_entry(|bounds| bounds.touches(span))? {
        if span.contains(entry.bounds.first) && span.contains(entry.bounds.last) {
            found.push(StoredInterval(entry));
        }
    }
    Ok(found)
}

/// What the present interval knows of a region.
#[derive(Clone, Copy, Default)]
struct RegionState {
    /// The path of its last call. The next mostly has the same, which spares a hash lookup.
    last_path: u32,
    /// Its row in `IntervalWriter::bin_positions`, counted from 1. It is 0 while it has none.
    bin_row: u32,
}

#[derive(Clone, Copy)]
struct OpenPath {
    call: OpenCall,
    parent: u32,
}

pub(super) struct IntervalWriter {
    events_per_interval: u64,
    series: SeriesWriter,
    start: Time,
    /// The position in the lane of the interval's first event, and of the next event.
    first_position: u64,
    position: u64,
    now: Time,
    stack: Vec<OpenPath>,
    innermost: u32,

    regions: Vec<RegionState>,
    paths: Vec<PathTotal>,
    children: FxHashMap<(u32, RegionId), u32>,
    /// For each bin of a region, its position in `durations`, counted from 1.
    bin_positions: Vec<[u32; DURATION_BINS]>,
    durations: Vec<DurationTotal>,
}

impl IntervalWriter {
    pub fn new(region_count: usize, events_per_interval: u64) -> IntervalWriter {
        IntervalWriter {
            events_per_interval,
            series: SeriesWriter::default(),
            start: Time::ZERO,
            first_position: 0,
            position: 0,
            now: Time::ZERO,
            stack: Vec::new(),
            innermost: ROOT,
            regions: vec![RegionState::default(); region_count],
            paths: vec![PathTotal::default()],
            children: FxHashMap::default(),
            bin_positions: Vec::new(),
            durations: Vec::new(),
        }
    }

    pub fn push(&mut self, events: &[StackEvent], out: &mut SegmentWriter) {
        // An interval must not end between two events of one instant.
        let (same_instant, later) =
            events.split_at(events.partition_point(|event| event.time == self.now));
        self.feed(same_instant);
        if let Some(next) = later.first()
            && self.position - self.first_position >= self.events_per_interval
        {
            self.end_interval(next.time, out);
        }
        self.feed(later);
    }

    /// Ends the lane. The writer can then start another.
    pub fn finish(&mut self, last_event: Time, out: &mut SegmentWriter) -> Series {
        if self.stack.is_empty() && self.position > 0 {
            self.end_interval(last_event + 1, out);
        }
        self.stack.clear();
        self.position = 0;
        self.start_interval(Time::ZERO);
        self.series.finish(out)
    }

    fn feed(&mut self, events: &[StackEvent]) {
        // As locals, these stay in registers while the totals are written.
        let mut now = self.now;
        let mut path = self.innermost;
        for (position, event) in (self.position..).zip(events) {
            self.paths[path as usize].exclusive_ns += event.time - now;
            now = event.time;
            if event.enters() {
                let call = OpenCall { position, start: now, region: event.inner };
                self.stack.push(OpenPath { call, parent: path });
                path = self.child(path, event.inner);
                // A resumed task is no new call.
                self.paths[path as usize].calls += u64::from(event.kind() == StackEventKind::Enter);
            } else if let Some(open) = self.stack.pop() {
                path = open.parent;
                self.add_duration(open.call.ended_by(event, self.stack.len()));
            }
        }
        self.now = now;
        self.innermost = path;
        self.position += events.len() as u64;
    }

    fn has_too_many_paths(&self) -> bool {
        self.paths.len() > MAX_PATHS
    }

    #[inline(always)]
    fn child(&mut self, parent: u32, region: RegionId) -> u32 {
        let last = self.regions[region.index()].last_path;
        if last != ROOT && self.paths[last as usize].parent == parent {
            return last;
        }
        self.find_or_add_child(parent, region)
    }

    #[inline(never)]
    fn find_or_add_child(&mut self, parent: u32, region: RegionId) -> u32 {
        if self.has_too_many_paths() {
            return ROOT;
        }
        let child = *self.children.entry((parent, region)).or_insert_with(|| {
            self.paths.push(PathTotal { parent, region, ..PathTotal::default() });
            self.paths.len() as u32 - 1
        });
        let state = &mut self.regions[region.index()];
        state.last_path = child;
        if state.bin_row == 0 {
            self.bin_positions.push([0; DURATION_BINS]);
            state.bin_row = self.bin_positions.len() as u32;
        }
        child
    }

    #[inline(always)]
    fn add_duration(&mut self, call: Call) {
        // A region has no row only in an interval that will not be stored.
        let Some(row) = self.regions[call.region.index()].bin_row.checked_sub(1) else { return };
        let ns = call.duration_ns();
        let position = &mut self.bin_positions[row as usize][duration_bin(ns as u64)];
        if *position == 0 {
            self.durations.push(DurationTotal { calls: 0, ns: 0, longest: call });
            *position = self.durations.len() as u32;
        }
        let total = &mut self.durations[*position as usize - 1];
        total.calls += 1;
        total.ns += i128::from(ns);
        let longest_ns = total.longest.duration_ns();
        if ns > longest_ns || (ns == longest_ns && call.enter_index < total.longest.enter_index) {
            total.longest = call;
        }
    }

    fn end_interval(&mut self, end: Time, out: &mut SegmentWriter) {
        if !self.has_too_many_paths() {
            self.paths[self.innermost as usize].exclusive_ns += end - self.now;
            self.encode();
            self.series.extend_bounds(Bounds::of(self.start, end + -1));
            self.series.end_chunk(out);
        }
        self.start_interval(end);
    }

    /// Forgets all totals, and all paths but those of the open calls.
    fn start_interval(&mut self, start: Time) {
        for path in self.paths.drain(..) {
            self.regions[path.region.index()] = RegionState::default();
        }
        self.paths.push(PathTotal::default());
        self.children.clear();
        self.bin_positions.clear();
        self.durations.clear();

        self.innermost = ROOT;
        for depth in 0..self.stack.len() {
            self.stack[depth].parent = self.innermost;
            self.innermost = self.find_or_add_child(self.innermost, self.stack[depth].call.region);
        }
        self.start = start;
        self.now = start;
        self.first_position = self.position;
    }

    fn encode(&mut self) {
        let chunk = &mut self.series.chunk;
        chunk.put(self.paths.len() as u64);
        for path in &self.paths {
            chunk.put(path.parent.into());
            chunk.put(path.region.0.into());
            chunk.put(path.calls);
            chunk.put(path.exclusive_ns as u64);
        }
        for &DurationTotal { calls, ns, longest } in &self.durations {
            chunk.put(calls);
            chunk.put(ns as u64);
            chunk.put((ns >> 64) as u64);
            chunk.put(longest.region.0.into());
            chunk.put(longest.enter_index);
            chunk.put(longest.start.0 as u64);
            chunk.put(longest.duration_ns() as u64);
            chunk.put(u64::from(longest.depth) << 1 | u64::from(longest.communicates));
        }
    }
}
