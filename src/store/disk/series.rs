//! Series: a sequence of chunks under a tree that is built from the bottom up, like a packed
//! R-tree.
//!
//! Each entry of the tree bounds the times and the lanes below it, so a query reads only the
//! branches that can matter.
//!
//! An inner node is itself a chunk, with these varints for each entry: the first time, the last
//! time less the first, the start and end of the lanes, the count, `segment << 1 | is_node`, the
//! offset, the number of bytes and the checksum.

use super::chunk_buffer::ChunkBuffer;
use super::codec::{Decoder, Encoder};
use super::prefetch::prefetch_all;
use super::segment::{Extent, SegmentWriter, Segments};
use crate::model::{ClockCorrection, Lanes, Result, Span, Time};
use serde::{Deserialize, Serialize};

const ENTRIES_PER_NODE: usize = 48;
/// A writer leaves at most this many entries in memory.
const MAX_ROOTS: usize = 2;

/// The times and lanes that some records lie within, and how many they are.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bounds {
    pub first: Time,
    /// This time is included.
    pub last: Time,
    pub lanes: Lanes,
    pub count: u64,
}

impl Bounds {
    /// Returns the bounds of one record that has no lanes.
    pub fn of(first: Time, last: Time) -> Bounds {
        Bounds { first, last, lanes: Lanes::default(), count: 1 }
    }

    #[inline]
    pub(in crate::store) fn union(self, other: Bounds) -> Bounds {
        Bounds {
            first: self.first.min(other.first),
            last: self.last.max(other.last),
            lanes: self.lanes.hull(other.lanes),
            count: self.count + other.count,
        }
    }

    pub fn touches(&self, span: Span) -> bool {
        span.touches(self.first, self.last)
    }

    /// Returns whether the times touch any of `spans`, which must be in order.
    pub(in crate::store) fn touches_any(&self, spans: &[Span]) -> bool {
        let next = spans.partition_point(|span| span.end <= self.first);
        spans.get(next).is_some_and(|&span| self.touches(span))
    }
}

/// Refers to a chunk of records, or to an inner node.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::store) struct Entry {
    pub bounds: Bounds,
    extent: Extent,
    is_node: bool,
}

impl Entry {
    pub fn read<'b>(&self, segments: &Segments, buffer: &'b mut Vec<u8>) -> Result<Decoder<'b>> {
        segments.read(self.extent, buffer)
    }

    fn encode(&self, node: &mut Encoder) {
        let Entry { bounds, extent, is_node } = *self;
        node.put(bounds.first.0 as u64);
        node.put((bounds.last - bounds.first) as u64);
        node.put(bounds.lanes.start.into());
        node.put(bounds.lanes.end.into());
        node.put(bounds.count);
        node.put(u64::from(extent.segment) << 1 | u64::from(is_node));
        node.put(extent.offset);
        node.put(extent.bytes.into());
        node.put(extent.checksum.into());
    }

    fn decode(node: &mut Decoder) -> Entry {
        let first = Time(node.get() as i64);
        let bounds = Bounds {
            first,
            last: first + node.get() as i64,
            lanes: Lanes::new(node.get() as u32, node.get() as u32),
            count: node.get(),
        };
        let segment_and_kind = node.get();
        let extent = Extent {
            segment: (segment_and_kind >> 1) as u16,
            offset: node.get(),
            bytes: node.get() as u32,
            checksum: node.get() as u32,
        };
        Entry { bounds, extent, is_node: segment_and_kind & 1 == 1 }
    }
}

fn bounds_of(entries: &[Entry]) -> Option<Bounds> {
    entries.iter().map(|entry| entry.bounds).reduce(Bounds::union)
}

/// The part of a series that is kept in memory: the roots of its tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Series {
    roots: Vec<Entry>,
}

impl Series {
    /// Returns the number of records.
    pub fn count(&self) -> u64 {
        self.roots.iter().map(|entry| entry.bounds.count).sum()
    }

    pub fn bounds(&self) -> Option<Bounds> {
        bounds_of(&self.roots)
    }

    pub fn is_empty(&self) -> bool {
        self.roots.is_empty()
    }

    /// Puts the chunks of `other` after these.
    pub fn append(&mut self, other: Series) {
        self.roots.extend(other.roots);
    }

    /// Splits the series into parts that can be read on different threads.
    pub fn pieces(&self) -> impl Iterator<Item = Series> {
        self.roots.iter().map(|&root| Series { roots: vec![root] })
    }

    pub(in crate::store) fn reader<'a>(&self, segments: &'a Segments) -> SeriesReader<'a> {
        let unvisited = self.roots.iter().rev().copied().collect();
        SeriesReader { segments, unvisited, buffer: ChunkBuffer::default(), clock: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
}

/// Walks the tree of a series depth first, and reads only the nodes that it must.
pub(in crate::store) struct SeriesReader<'a> {
    segments: &'a Segments,
    /// A stack, with the next entry on top.
    unvisited: Vec<Entry>,
    buffer: ChunkBuffer,
    clock: Option<ClockCorrection>,
}

impl SeriesReader<'_> {
    /// Has the times of all bounds corrected. The user must do the same to the records.
    pub fn with_clock(self, clock: Option<ClockCorrection>) -> Self {
        SeriesReader { clock, ..self }
    }

    /// Has neighbouring chunks read together, up to a size.
    pub fn with_read_ahead(mut self, bytes: u32) -> Self {
        self.buffer.max_read_bytes = bytes;
        self
    }

    pub fn clock(&self) -> Option<ClockCorrection> {
        self.clock
    }

    /// Finds the next chunk whose bounds, and those of all nodes above it, are `wanted`.
    pub fn next_entry(&mut self, mut wanted: impl FnMut(&Bounds) -> bool) -> Result<Option<Entry>> {
        self.find(&mut wanted, Direction::Forward)
    }

    /// Finds the last of the remaining chunks that are `wanted`. Afterwards, only `read` may be
    /// used.
    pub fn last_entry(&mut self, mut wanted: impl FnMut(&Bounds) -> bool) -> Result<Option<Entry>> {
        self.unvisited.reverse();
        self.find(&mut wanted, Direction::Backward)
    }

    fn find(
        &mut self,
        wanted: &mut impl FnMut(&Bounds) -> bool,
        direction: Direction,
    ) -> Result<Option<Entry>> {
        while let Some(mut entry) = self.unvisited.pop() {
            if let Some(clock) = self.clock {
                entry.bounds.first = clock.apply(entry.bounds.first);
                entry.bounds.last = clock.apply(entry.bounds.last);
            }
            if !wanted(&entry.bounds) {
                continue;
            }
            if !entry.is_node {
                return Ok(Some(entry));
            }
            let mut node = self.buffer.read(self.segments, entry.extent, std::iter::empty())?;
            let first_child = self.unvisited.len();
            while !node.is_done() {
                self.unvisited.push(Entry::decode(&mut node));
            }
            if direction == Direction::Forward {
                self.unvisited[first_child..].reverse();
            }
        }
        Ok(None)
    }

    pub fn read(&mut self, entry: Entry) -> Result<Decoder<'_>> {
        let upcoming = self.unvisited.iter().rev().map(|entry| entry.extent);
        self.buffer.read(self.segments, entry.extent, upcoming)
    }

    /// Brings the rest of the chunk that was read last into the CPU cache.
    pub fn prefetch_from(&self, position: usize) {
        prefetch_all(self.buffer.current().get(position..).unwrap_or_default());
    }

    /// Goes on at a position in the chunk that was read last.
    #[inline]
    pub fn resume(&self, position: usize) -> Decoder<'_> {
        Decoder::resume(self.buffer.current(), position)
    }

    /// Reads the chunk that `next_entry` finds.
    pub fn next_chunk(
        &mut self,
        wanted: impl FnMut(&Bounds) -> bool,
    ) -> Result<Option<Decoder<'_>>> {
        match self.next_entry(wanted)? {
            Some(entry) => self.read(entry).map(Some),
            None => Ok(None),
        }
    }
}

/// Builds a series. Its user encodes a record into `chunk`, and then calls `extend_bounds`.
#[derive(Default)]
pub(in crate::store) struct SeriesWriter {
    pub chunk: Encoder,
    /// The bounds of the records in `chunk`, or `None` while it has none.
    bounds: Option<Bounds>,
    /// The entries that have no parent yet, by height. Those of chunks have height 0.
    pending: Vec<Vec<Entry>>,
}

impl SeriesWriter {
    pub fn is_at_chunk_start(&self) -> bool {
        self.bounds.is_none()
    }

    /// Adds the bounds of what was just encoded to those of the chunk.
    #[inline(always)]
    pub fn extend_bounds(&mut self, bounds: Bounds) {
        match &mut self.bounds {
            Some(so_far) => *so_far = so_far.union(bounds),
            None => self.bounds = Some(bounds),
        }
    }

    #[inline]
    pub fn end_chunk_if_full(&mut self, full_bytes: usize, out: &mut SegmentWriter) {
        if self.chunk.bytes().len() >= full_bytes {
            self.end_chunk(out);
        }
    }

    /// Writes the chunk, unless it has no records, and starts the next.
    pub fn end_chunk(&mut self, out: &mut SegmentWriter) {
        if let Some(bounds) = self.bounds.take() {
            let extent = out.append(self.chunk.bytes());
            self.add_entry(0, Entry { bounds, extent, is_node: false }, out);
        }
        self.chunk.clear();
    }

    fn add_entry(&mut self, height: usize, entry: Entry, out: &mut SegmentWriter) {
        if height == self.pending.len() {
            self.pending.push(Vec::new());
        }
        let siblings = &mut self.pending[height];
        siblings.push(entry);
        if siblings.len() == ENTRIES_PER_NODE {
            let parent = write_node(siblings, out);
            siblings.clear();
            self.add_entry(height + 1, parent, out);
        }
    }

    /// Returns all that was written so far. Writing can go on.
    pub fn snapshot(&mut self, out: &mut SegmentWriter) -> Series {
        self.end_chunk(out);
        // The higher an entry is, the earlier are its records.
        let mut roots: Vec<Entry> = self.pending.iter().rev().flatten().copied().collect();
        if roots.len() > MAX_ROOTS {
            roots = vec![write_node(&roots, out)];
        }
        // There are several series for each of very many lanes.
        roots.shrink_to_fit();
        Series { roots }
    }

    /// Ends the series. The writer can then start another.
    pub fn finish(&mut self, out: &mut SegmentWriter) -> Series {
        let series = self.snapshot(out);
        self.pending.clear();
        series
    }
}

fn write_node(children: &[Entry], out: &mut SegmentWriter) -> Entry {
    let mut node = Encoder::default();
    for child in children {
        child.encode(&mut node);
    }
    let bounds = bounds_of(children).unwrap_or_default();
    Entry { bounds, extent: out.append(node.bytes()), is_node: true }
}
