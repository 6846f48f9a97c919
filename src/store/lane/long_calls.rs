//! The calls that are too long for a block, filed by their duration, in the order of their ends.
//!
//! A call is these varints:
//! 1. Its region, above `IS_CALLER` and `COMMUNICATES`.
//! 2. Its end, less that of the call before. Before a chunk's first call, all is zero.
//! 3. With `IS_CALLER`: the start of the call before, less its own.
//!    Without: its duration; its position less that of the call before, signed; its depth.

use crate::model::{Call, RegionId, Time};
use crate::store::disk::{Bounds, Decoder, SegmentWriter, Series, SeriesWriter};

const CHUNK_BYTES: usize = 2 << 10;
const MAX_VARINTS_PER_CALL: usize = 5;

const COMMUNICATES: u64 = 1;
/// Its first callee is the call before. That holds for nearly all calls of a deep recursion.
const IS_CALLER: u64 = 1 << 1;
const FLAG_BITS: u32 = 2;

const BEFORE_FIRST: Call = Call {
    enter_index: 0,
    start: Time::ZERO,
    end: Time::ZERO,
    region: RegionId::OUTSIDE,
    depth: 0,
    communicates: false,
};

/// Returns the class under which a long call is filed. Each class spans a factor of four.
pub(super) fn duration_class(ns: i64) -> usize {
    (ns.max(1).ilog2() / 2) as usize
}

#[derive(Default)]
pub(super) struct LongCallWriter {
    classes: Vec<ClassWriter>,
}

impl LongCallWriter {
    #[cold]
    pub fn push(&mut self, call: Call, out: &mut SegmentWriter) {
        let class = duration_class(call.duration_ns());
        if self.classes.len() <= class {
            self.classes.resize_with(class + 1, ClassWriter::default);
        }
        self.classes[class].push(call, out);
    }

    /// Returns the series of each class that has any calls.
    pub fn snapshot(&mut self, out: &mut SegmentWriter) -> Vec<(u8, Series)> {
        let mut classes = Vec::new();
        for (class, writer) in (0..).zip(&mut self.classes) {
            let series = writer.series.snapshot(out);
            if !series.is_empty() {
                classes.push((class, series));
            }
        }
        classes
    }
}

#[derive(Default)]
struct ClassWriter {
    series: SeriesWriter,
    previous: Option<Call>,
}

impl ClassWriter {
    fn push(&mut self, call: Call, out: &mut SegmentWriter) {
        self.encode(call);
        self.previous = Some(call);
        self.series.extend_bounds(Bounds::of(call.start, call.end));
        self.series.end_chunk_if_full(CHUNK_BYTES, out);
    }

    fn encode(&mut self, call: Call) {
        let previous = match self.previous {
            Some(previous) if !self.series.is_at_chunk_start() => previous,
            _ => BEFORE_FIRST,
        };
        let is_caller =
            call.enter_index + 1 == previous.enter_index && call.depth + 1 == previous.depth;
        let flags = u64::from(is_caller) * IS_CALLER + u64::from(call.communicates) * COMMUNICATES;

        let mut chunk = self.series.chunk.reserve(MAX_VARINTS_PER_CALL);
        chunk.put(u64::from(call.region.0) << FLAG_BITS | flags);
        chunk.put((call.end - previous.end) as u64);
        if is_caller {
            chunk.put((previous.start - call.start) as u64);
        } else {
            chunk.put(call.duration_ns() as u64);
            chunk.put_signed(call.enter_index.wrapping_sub(previous.enter_index) as i64);
            chunk.put(call.depth.into());
        }
    }
}

/// Visits the calls of one chunk.
#[inline]
pub(super) fn decode_long_calls(mut chunk: Decoder, mut visit: impl FnMut(Call)) {
    let mut call = BEFORE_FIRST;
    while !chunk.is_done() {
        let head = chunk.get();
        call.region = RegionId((head >> FLAG_BITS) as u32);
        call.communicates = head & COMMUNICATES != 0;
        call.end = call.end + chunk.get() as i64;
        if head & IS_CALLER != 0 {
            call.start = Time(call.start.0.wrapping_sub(chunk.get() as i64));
            call.enter_index = call.enter_index.wrapping_sub(1);
            call.depth = call.depth.wrapping_sub(1);
        } else {
            call.start = Time(call.end.0.wrapping_sub(chunk.get() as i64));
            call.enter_index = call.enter_index.wrapping_add_signed(chunk.get_signed());
            call.depth = chunk.get() as u32;
        }
        visit(call);
    }
}
