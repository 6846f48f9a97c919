//! The records of one rank's file, one after the other. None says how long it is.

use super::bytes::Bytes;
use super::calls::{self, Arguments, Layout, Layouts};
use super::sections::{Sections, read_range};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

const END_OF_STREAM: u16 = 293;
const FINALIZE: u16 = 125;
const READ_BYTES: usize = 128 << 10;
/// A record that claims to be larger is damaged.
const LARGEST_RECORD: usize = 32 << 20;
/// With no clock, calls are shown this far apart, and this long.
const UNTIMED_NS: [i64; 2] = [1000, 800];

const HAS_STATUSES: u8 = 0x03;
const HAS_CPU_TIME: u8 = 0x04;
const HAS_WALL_TIME: u8 = 0x08;
const HAS_THREAD: u8 = 0x40;
const HAS_COUNTERS: u8 = 0x80;

/// The best clock that a file has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Clock {
    #[default]
    Wall,
    Cpu,
    None,
}

pub(super) struct Record<'a> {
    pub layout: &'static Layout,
    pub thread: u16,
    /// Nanoseconds of the rank's own clock.
    pub start: i64,
    pub end: i64,
    pub has_statuses: bool,
    /// Each counter at entry and at exit.
    pub counters: &'a [[u8; 16]],
    pub bytes: &'a [u8],
}

impl<'a> Record<'a> {
    pub fn arguments(&self) -> Arguments<'a> {
        self.layout.split(self.bytes, self.has_statuses).unwrap_or(Arguments::none(self.layout))
    }
}

/// A place between two records, from which reading can go on.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub offset: u64,
    pub records: u64,
    /// The latest time so far.
    pub latest: i64,
    /// The last count of seconds, with the turns that its 16 bits have made.
    seconds: i64,
    /// The start of that second.
    second_ns: i64,
    is_finalized: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ending {
    Whole,
    /// The bytes end inside a record.
    Cut,
    UnknownCall(u16),
}

pub(super) struct Stream {
    file: File,
    layouts: Layouts,
    is_early_version: bool,
    end: u64,
    pub clock: Clock,
    bias_seconds: i64,
    pub position: Position,
    buffer: Vec<u8>,
    /// Set once there are no more records.
    pub ending: Option<Ending>,
}

impl Stream {
    pub fn open(mut file: File, sections: &Sections) -> io::Result<Stream> {
        let head = read_range(&mut file, sections.body.start..sections.body.start + 11)?;
        let mut head = Bytes(&head);
        let (cpu_bias, wall_bias, _, mask) = (head.i32(), head.i32(), head.u16(), head.u8());
        let (clock, bias) = match mask {
            _ if mask & HAS_WALL_TIME != 0 => (Clock::Wall, wall_bias),
            _ if mask & HAS_CPU_TIME != 0 => (Clock::Cpu, cpu_bias),
            _ => (Clock::None, 0),
        };
        let offset = sections.body.start + 8;
        Ok(Stream {
            file,
            layouts: calls::layouts(sections.version()),
            is_early_version: sections.version() < [1, 0, 0],
            end: sections.body.end.max(offset),
            clock,
            bias_seconds: bias.into(),
            position: Position {
                offset,
                latest: i64::MIN,
                second_ns: i64::from(bias) * 1_000_000_000,
                ..Position::default()
            },
            buffer: Vec::new(),
            ending: None,
        })
    }

    /// Visits the records of the next stretch of the file. False once there are none left.
    #[inline(always)]
    pub fn read(&mut self, mut each: impl FnMut(&Record) -> ControlFlow<()>) -> io::Result<bool> {
        if self.ending.is_some() {
            return Ok(false);
        }
        let (from, left) = (self.position.offset, self.end - self.position.offset);
        let mut buffer = std::mem::take(&mut self.buffer);
        buffer.resize((buffer.len().max(READ_BYTES) as u64).min(left) as usize, 0);
        self.file.seek(SeekFrom::Start(from))?;
        self.file.read_exact(&mut buffer)?;
        let (mut rest, mut position) = (&buffer[..], self.position);
        let ending = loop {
            match self.parse(&mut rest, &mut position) {
                Ok(record) if each(&record).is_break() => break None,
                Ok(_) => {}
                Err(ending) => break Some(ending),
            }
        };
        position.offset += (buffer.len() - rest.len()) as u64;
        let (has_more, is_stuck) = ((buffer.len() as u64) < left, position.offset == from);
        self.ending = match ending {
            Some(Ending::Cut) if position.offset == self.end => Some(Ending::Whole),
            Some(Ending::Cut) if has_more && !(is_stuck && buffer.len() >= LARGEST_RECORD) => None,
            ending => ending,
        };
        if is_stuck && self.ending.is_none() {
            buffer.resize(buffer.len() * 4, 0);
        }
        (self.buffer, self.position) = (buffer, position);
        Ok(true)
    }

    /// Changes neither `rest` nor `position` unless there is a whole record.
    #[inline(always)]
    fn parse<'a>(
        &self,
        rest: &mut &'a [u8],
        position: &mut Position,
    ) -> Result<Record<'a>, Ending> {
        let id = u16::from_be_bytes(*rest.first_chunk().ok_or(Ending::Cut)?);
        if id == END_OF_STREAM || (position.is_finalized && id == 0 && self.is_early_version) {
            return Err(Ending::Whole);
        }
        let layout = self.layouts.get(usize::from(id)).and_then(Option::as_ref);
        let layout = layout.ok_or(Ending::UnknownCall(id))?;
        let mask = *rest.get(2).ok_or(Ending::Cut)?;
        let size = |bit: u8, size: usize| if mask & bit == 0 { 0 } else { size };
        let sizes = [size(HAS_THREAD, 2), size(HAS_CPU_TIME, 12), size(HAS_WALL_TIME, 12)];
        let (head, mut bytes) =
            rest[3..].split_at_checked(sizes.iter().sum()).ok_or(Ending::Cut)?;
        let (thread, stamps) = head.split_at(sizes[0]);
        let (thread, (cpu, wall)) = (Bytes(thread).u16(), stamps.split_at(sizes[1]));
        let mut counters = &[][..];
        if mask & HAS_COUNTERS != 0 {
            let count = usize::from(*bytes.split_off_first().ok_or(Ending::Cut)?);
            counters = bytes.split_off(..16 * count).ok_or(Ending::Cut)?.as_chunks().0;
        }
        let has_statuses = mask & HAS_STATUSES != 0;
        let (bytes, after) = bytes.split_at(layout.size(bytes, has_statuses).ok_or(Ending::Cut)?);
        let [start, end] = self.times(if self.clock == Clock::Cpu { cpu } else { wall }, position);
        position.records += 1;
        position.latest = position.latest.max(end);
        position.is_finalized |= id == FINALIZE;
        *rest = after;
        Ok(Record { layout, thread, start, end, has_statuses, counters, bytes })
    }

    #[inline(always)]
    fn times(&self, stamps: &[u8], position: &mut Position) -> [i64; 2] {
        if self.clock == Clock::None {
            let start = position.records as i64 * UNTIMED_NS[0];
            return [start, start + UNTIMED_NS[1]];
        }
        match stamps.as_chunks().0 {
            &[start, end] => [self.time(start, position), self.time(end, position)],
            _ => [position.latest; 2],
        }
    }

    #[inline(always)]
    fn time(&self, [a, b, ns @ ..]: [u8; 6], position: &mut Position) -> i64 {
        let (stored, ns) = (u16::from_be_bytes([a, b]), u32::from_be_bytes(ns));
        if stored != position.seconds as u16 {
            self.turn_to_second(stored, position);
        }
        position.second_ns.saturating_add(ns.into())
    }

    #[inline(always)]
    fn turn_to_second(&self, stored: u16, position: &mut Position) {
        std::hint::cold_path();
        // Sixteen bits of seconds turn over after 18 hours.
        let nearest =
            position.seconds + i64::from(stored.wrapping_sub(position.seconds as u16) as i16);
        position.seconds = if nearest < 0 { stored.into() } else { nearest };
        position.second_ns = (self.bias_seconds + position.seconds).saturating_mul(1_000_000_000);
    }

    /// The end of the last record, if that is a short one, without reading those before it.
    pub fn last_time(&mut self) -> Option<i64> {
        let from = self.end.saturating_sub(256).max(self.position.offset);
        let tail = read_range(&mut self.file, from..self.end).ok()?;
        let tail = tail.strip_suffix(&END_OF_STREAM.to_be_bytes())?;
        (0..tail.len()).rev().find_map(|start| {
            let (mut rest, mut position) = (&tail[start..], self.position);
            let record = self.parse(&mut rest, &mut position).ok()?;
            let is_last =
                matches!(record.layout.name, "MPI_Finalize" | "MPI_Abort") && rest.is_empty();
            (is_last && record.start > self.position.latest).then_some(record.end)
        })
    }
}
