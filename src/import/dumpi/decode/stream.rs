//! Reads the records of one rank's file in order.
//!
//! A record does not store its length, so each must be decoded to find the next. Its parts are:
//!
//! | Part | Encoding | Present |
//! |---|---|---|
//! | call id | `u16` | always |
//! | mask | `u8` | always |
//! | thread | `u16` | with `HAS_THREAD` |
//! | CPU start and end | two stamps | with `HAS_CPU_TIME` |
//! | wall start and end | two stamps | with `HAS_WALL_TIME` |
//! | counters | a `u8` count, and two `i64` for each | with `HAS_COUNTERS` |
//! | arguments | as in `calls.txt` | always |

use super::arguments::{self, Arguments};
use super::bytes::{ByteReader, read_number};
use super::clock::{ClockKind, RecordTimes, STAMP_BYTES, StampDecoder};
use super::field::StatusStorage;
use super::layout::{Layout, layouts};
use super::sections::{Sections, read_range};
use super::version::Version;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

const FINALIZE_ID: u16 = 125;
const END_OF_STREAM_ID: u16 = 293;
/// Before this release, an id of 0 after `MPI_Finalize` may stand in for `END_OF_STREAM_ID`.
const FIRST_VERSION_WITH_END_MARKER: Version = Version::new(1, 0, 0);

// The bits of a record's mask.
const HAS_STATUSES: u8 = 0x03;
const HAS_CPU_TIME: u8 = 0x04;
const HAS_WALL_TIME: u8 = 0x08;
const HAS_THREAD: u8 = 0x40;
const HAS_COUNTERS: u8 = 0x80;

/// The size of the two clock biases at the start of the body.
const BIASES_BYTES: u64 = 8;
const ID_AND_MASK_BYTES: usize = 3;
const COUNTER_BYTES: usize = 16;

const CHUNK_BYTES: usize = 128 << 10;
/// The buffer grows by this factor while a record does not fit into it.
const BUFFER_GROWTH: usize = 4;
/// A record that claims to be larger than this is damaged.
const MAX_RECORD_BYTES: usize = 32 << 20;
/// The last record is searched for in this many bytes at the end of the body.
const TAIL_BYTES: u64 = 256;

/// In a file with no clock, calls are shown this far apart.
const UNTIMED_SPACING_NS: i64 = 1000;
/// In a file with no clock, calls are shown this long.
const UNTIMED_DURATION_NS: i64 = 800;

/// The record of one MPI call, or of entering or leaving an instrumented function.
pub(crate) struct CallRecord<'a> {
    pub layout: &'static Layout,
    pub thread: u16,
    /// In nanoseconds of the rank's own clock, like `end`.
    pub start: i64,
    pub end: i64,
    pub argument_bytes: &'a [u8],
    statuses: StatusStorage,
    counters: &'a [[u8; COUNTER_BYTES]],
}

/// The values of one counter at the start and the end of a call.
pub(crate) struct CounterValues {
    pub at_start: i64,
    pub at_end: i64,
}

impl<'a> CallRecord<'a> {
    pub fn arguments(&self) -> Arguments<'a> {
        Arguments::new(self.layout, self.argument_bytes, self.statuses)
    }

    /// Returns the address of the function that this record enters or leaves.
    pub fn function_address(&self) -> u64 {
        read_number(self.argument_bytes) as u64
    }

    #[inline(always)]
    pub fn counters(&self) -> impl ExactSizeIterator<Item = CounterValues> + use<'a> {
        self.counters.iter().map(|bytes| {
            let mut reader = ByteReader::new(bytes);
            CounterValues { at_start: reader.i64(), at_end: reader.i64() }
        })
    }
}

/// A place between two records, with all that is needed to resume reading there.
#[derive(Clone, Copy)]
pub(crate) struct StreamPosition {
    /// The offset of the next record in the file.
    pub offset: u64,
    pub records_read: u64,
    /// The latest end of a record so far, by the rank's own clock.
    pub latest_time: i64,
    stamps: StampDecoder,
    is_after_finalize: bool,
}

/// Why there is no further record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum StreamEnd {
    Complete,
    /// The bytes end inside a record.
    Truncated,
    /// No call has this id, so the record's length is unknown.
    UnknownCall(u16),
}

pub(crate) struct RecordStream {
    pub clock: ClockKind,
    pub position: StreamPosition,
    /// Set once there are no more records.
    pub end: Option<StreamEnd>,
    file: File,
    layouts: &'static [Option<Layout>],
    may_lack_end_marker: bool,
    /// The offset at which the body ends.
    body_end: u64,
    buffer: Vec<u8>,
}

impl RecordStream {
    /// Opens a stream at the first record. That record's mask decides which clock is used.
    pub fn open(mut file: File, sections: &Sections) -> io::Result<RecordStream> {
        let first_record = sections.body.start + BIASES_BYTES;
        let head_end = first_record + ID_AND_MASK_BYTES as u64;
        let head = read_range(&mut file, sections.body.start..head_end)?;
        let mut head = ByteReader::new(&head);
        let cpu_bias = head.i32();
        let wall_bias = head.i32();
        let _call_id = head.u16();
        let mask = head.u8();

        let (clock, bias_seconds) = if mask & HAS_WALL_TIME != 0 {
            (ClockKind::Wall, wall_bias)
        } else if mask & HAS_CPU_TIME != 0 {
            (ClockKind::Cpu, cpu_bias)
        } else {
            (ClockKind::None, 0)
        };
        let version = sections.layout_version();
        Ok(RecordStream {
            clock,
            position: StreamPosition {
                offset: first_record,
                records_read: 0,
                latest_time: i64::MIN,
                stamps: StampDecoder::new(bias_seconds),
                is_after_finalize: false,
            },
            end: None,
            file,
            layouts: layouts(version),
            may_lack_end_marker: version < FIRST_VERSION_WITH_END_MARKER,
            body_end: sections.body.end.max(first_record),
            buffer: Vec::new(),
        })
    }

    /// Visits the records in the next chunk of the file, until `visit` breaks.
    ///
    /// Returns false, having visited nothing, if the stream had already ended.
    #[inline(always)]
    pub fn read_chunk(
        &mut self,
        mut visit: impl FnMut(&CallRecord) -> ControlFlow<()>,
    ) -> io::Result<bool> {
        if self.end.is_some() {
            return Ok(false);
        }
        let chunk = self.load_chunk()?;
        let mut rest = chunk.as_slice();
        // A local copy can stay in registers.
        let mut position = self.position;
        let chunk_end = loop {
            match self.parse_record(&mut rest, &mut position) {
                Ok(record) if visit(&record).is_break() => break None,
                Ok(_) => {}
                Err(end) => break Some(end),
            }
        };
        position.offset += (chunk.len() - rest.len()) as u64;
        self.buffer = chunk;
        self.advance(position, chunk_end);
        Ok(true)
    }

    /// Takes the buffer, and fills it from the current position.
    fn load_chunk(&mut self) -> io::Result<Vec<u8>> {
        let mut chunk = std::mem::take(&mut self.buffer);
        let bytes_left = self.body_end - self.position.offset;
        let wanted_bytes = chunk.len().max(CHUNK_BYTES) as u64;
        chunk.resize(wanted_bytes.min(bytes_left) as usize, 0);
        self.file.seek(SeekFrom::Start(self.position.offset))?;
        self.file.read_exact(&mut chunk)?;
        Ok(chunk)
    }

    /// Moves to `position` after parsing the buffer, and decides whether the stream has ended:
    /// a record that the end of a chunk cuts off usually goes on in the next chunk.
    fn advance(&mut self, position: StreamPosition, chunk_end: Option<StreamEnd>) {
        let is_last_chunk = self.position.offset + self.buffer.len() as u64 >= self.body_end;
        let is_stuck = position.offset == self.position.offset;
        let is_record_too_large = is_stuck && self.buffer.len() >= MAX_RECORD_BYTES;
        self.end = match chunk_end {
            Some(StreamEnd::Truncated) if position.offset == self.body_end => {
                Some(StreamEnd::Complete)
            }
            Some(StreamEnd::Truncated) if !is_last_chunk && !is_record_too_large => None,
            other => other,
        };
        if is_stuck && self.end.is_none() {
            self.buffer.resize(self.buffer.len() * BUFFER_GROWTH, 0);
        }
        self.position = position;
    }

    /// Parses the record at the start of `rest`. Changes neither `rest` nor `position` unless the
    /// whole record is there. The caller keeps `position.offset` up to date.
    #[inline(always)]
    fn parse_record<'a>(
        &self,
        rest: &mut &'a [u8],
        position: &mut StreamPosition,
    ) -> Result<CallRecord<'a>, StreamEnd> {
        use StreamEnd::Truncated;

        let id = u16::from_be_bytes(*rest.first_chunk().ok_or(Truncated)?);
        if id == END_OF_STREAM_ID
            || (position.is_after_finalize && id == 0 && self.may_lack_end_marker)
        {
            return Err(StreamEnd::Complete);
        }
        let Some(Some(layout)) = self.layouts.get(usize::from(id)) else {
            return Err(StreamEnd::UnknownCall(id));
        };
        let mask = *rest.get(size_of::<u16>()).ok_or(Truncated)?;

        // One check of the length serves the thread and both clocks.
        let size_if_present = |bit: u8, size: usize| if mask & bit == 0 { 0 } else { size };
        let thread_bytes = size_if_present(HAS_THREAD, size_of::<u16>());
        let cpu_bytes = size_if_present(HAS_CPU_TIME, 2 * STAMP_BYTES);
        let wall_bytes = size_if_present(HAS_WALL_TIME, 2 * STAMP_BYTES);
        let (head, mut tail) = rest[ID_AND_MASK_BYTES..]
            .split_at_checked(thread_bytes + cpu_bytes + wall_bytes)
            .ok_or(Truncated)?;
        let (thread, all_stamps) = head.split_at(thread_bytes);
        let thread = ByteReader::new(thread).u16();
        let (cpu_stamps, wall_stamps) = all_stamps.split_at(cpu_bytes);

        let mut counters: &[[u8; COUNTER_BYTES]] = &[];
        if mask & HAS_COUNTERS != 0 {
            let count = usize::from(*tail.split_off_first().ok_or(Truncated)?);
            counters = tail.split_off(..count * COUNTER_BYTES).ok_or(Truncated)?.as_chunks().0;
        }
        let statuses =
            if mask & HAS_STATUSES == 0 { StatusStorage::Omitted } else { StatusStorage::Stored };
        let arguments_size = arguments::measure(layout, tail, statuses).ok_or(Truncated)?;
        let (argument_bytes, after_record) = tail.split_at(arguments_size);

        let stamps = if self.clock == ClockKind::Cpu { cpu_stamps } else { wall_stamps };
        let RecordTimes { start, end } = self.decode_times(thread, stamps, position);
        position.records_read += 1;
        position.latest_time = position.latest_time.max(end);
        position.is_after_finalize |= id == FINALIZE_ID;
        *rest = after_record;
        Ok(CallRecord { layout, thread, start, end, argument_bytes, statuses, counters })
    }

    #[inline(always)]
    fn decode_times(
        &self,
        thread: u16,
        stamps: &[u8],
        position: &mut StreamPosition,
    ) -> RecordTimes {
        if self.clock == ClockKind::None {
            let start = position.records_read as i64 * UNTIMED_SPACING_NS;
            return RecordTimes { start, end: start + UNTIMED_DURATION_NS };
        }
        let &[start_stamp, end_stamp] = stamps.as_chunks().0 else {
            // This record lacks the clock that the first one has.
            return RecordTimes { start: position.latest_time, end: position.latest_time };
        };
        position.stamps.decode_record(thread, [start_stamp, end_stamp])
    }

    /// Returns the end of the last record without reading those before it.
    ///
    /// Records cannot be read backwards, so this tries each offset near the end for an
    /// `MPI_Finalize` or `MPI_Abort` that ends exactly at the end marker.
    pub fn peek_last_time(&mut self) -> Option<i64> {
        let tail_start = self.body_end.saturating_sub(TAIL_BYTES).max(self.position.offset);
        let tail = read_range(&mut self.file, tail_start..self.body_end).ok()?;
        let tail = tail.strip_suffix(&END_OF_STREAM_ID.to_be_bytes())?;
        for offset in (0..tail.len()).rev() {
            let mut rest = &tail[offset..];
            let mut position = self.position;
            if let Ok(record) = self.parse_record(&mut rest, &mut position)
                && rest.is_empty()
                && matches!(record.layout.name, "MPI_Finalize" | "MPI_Abort")
                && record.start > self.position.latest_time
            {
                return Some(record.end);
            }
        }
        None
    }
}
