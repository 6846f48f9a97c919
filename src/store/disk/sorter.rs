//! External merge sort, for more records than fit in memory.
//!
//! Records are buffered up to a memory limit. A full buffer is sorted and written to a scratch file
//! as a run. Reading merges the runs and the last buffer through a heap.

use super::packed::Packed;
use super::records::{RecordReader, RecordWriter};
use super::segment::{SegmentWriter, Segments};
use super::series::Series;
use crate::model::Result;
use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, VecDeque};

/// Doubling would copy each record, and touch twice the memory. Unused capacity costs nothing.
const GROWTH_FACTOR: usize = 8;

/// A record that an `ExternalSorter` can sort.
pub(crate) trait SortRecord: Packed + Copy {
    /// It must break all ties between records that differ. Otherwise their order would depend on
    /// the memory limit.
    type Key: Ord;

    fn key(&self) -> Self::Key;

    /// Sorts by the key. A stable sort makes use of the runs that most records come in.
    fn sort(records: &mut [Self]) {
        records.sort_by_key(Self::key);
    }
}

pub(crate) struct ExternalSorter<T> {
    buffer: Vec<T>,
    max_buffered: usize,
    runs: Vec<Series>,
}

impl<T: SortRecord> ExternalSorter<T> {
    pub fn new(memory_bytes: usize) -> ExternalSorter<T> {
        // A stable sort needs half as much again.
        let max_buffered = (memory_bytes / 3 * 2 / size_of::<T>()).max(2);
        ExternalSorter { buffer: Vec::new(), max_buffered, runs: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, record: T, scratch: &mut SegmentWriter) {
        if self.buffer.len() == self.buffer.capacity() {
            self.make_room(scratch);
        }
        self.buffer.push(record);
    }

    #[cold]
    fn make_room(&mut self, scratch: &mut SegmentWriter) {
        let length = self.buffer.len();
        if length >= self.max_buffered {
            return self.spill(scratch);
        }
        // The last growth is by the full factor too, so that the old buffer is small beside the new.
        let mut capacity = self.max_buffered;
        while capacity / GROWTH_FACTOR > length {
            capacity /= GROWTH_FACTOR;
        }
        self.buffer.reserve_exact(capacity - length);
    }

    fn spill(&mut self, scratch: &mut SegmentWriter) {
        T::sort(&mut self.buffer);
        let mut run = RecordWriter::default();
        for record in self.buffer.drain(..) {
            run.push(&record, scratch);
        }
        self.runs.push(run.finish(scratch));
    }

    pub fn finish(mut self, scratch: &mut SegmentWriter) -> Result<SortedRecords<T>> {
        T::sort(&mut self.buffer);
        scratch.flush()?;
        Ok(SortedRecords { in_memory: self.buffer, runs: self.runs })
    }
}

/// The result of a sort. It can be read any number of times.
pub(crate) struct SortedRecords<T> {
    in_memory: Vec<T>,
    runs: Vec<Series>,
}

impl<T: SortRecord> SortedRecords<T> {
    /// `scratch` are the segments that the runs were written to.
    pub fn read<'a>(&'a self, scratch: &'a Segments) -> Result<MergeReader<'a, T>> {
        let mut reader =
            MergeReader { in_memory: &self.in_memory, runs: Vec::new(), heads: BinaryHeap::new() };
        for (position, run) in self.runs.iter().enumerate() {
            let chunks = RecordReader::new(run, scratch);
            let mut run = RunReader::<T> { chunks, decoded: VecDeque::new() };
            reader.heads.extend(run.next_key()?.map(|key| Reverse((key, position))));
            reader.runs.push(run);
        }
        Ok(reader)
    }
}

struct RunReader<'a, T> {
    chunks: RecordReader<'a>,
    /// What is left of the current chunk.
    decoded: VecDeque<T>,
}

impl<T: SortRecord> RunReader<'_, T> {
    /// Reads the run's next chunk if need be.
    fn next_key(&mut self) -> Result<Option<T::Key>> {
        if self.decoded.is_empty() {
            self.chunks.chunk(|record| self.decoded.push_back(record))?;
        }
        Ok(self.decoded.front().map(T::key))
    }
}

/// Gives the records in the order of their keys.
pub(crate) struct MergeReader<'a, T: SortRecord> {
    in_memory: &'a [T],
    runs: Vec<RunReader<'a, T>>,
    /// The key of the next record of each run that has one, with the run's position.
    heads: BinaryHeap<Reverse<(T::Key, usize)>>,
}

impl<T: SortRecord> MergeReader<'_, T> {
    /// Returns the next record without taking it.
    pub fn peek(&self) -> Option<&T> {
        match self.next_run() {
            Some(run) => self.runs[run].decoded.front(),
            None => self.in_memory.first(),
        }
    }

    /// Takes the next record, or returns `None` at the end.
    pub fn next_record(&mut self) -> Result<Option<T>> {
        let Some(run) = self.next_run() else {
            return Ok(self.in_memory.split_off_first().copied());
        };
        let record = self.runs[run].decoded.pop_front();
        // Changing the top of the heap is quicker than taking it off and putting another on.
        match (self.runs[run].next_key()?, self.heads.peek_mut()) {
            (Some(key), Some(mut top)) => *top = Reverse((key, run)),
            (None, Some(top)) => _ = PeekMut::pop(top),
            (_, None) => {}
        }
        Ok(record)
    }

    /// Takes the next record only if it meets the condition.
    pub fn next_if(&mut self, condition: impl FnOnce(&T) -> bool) -> Result<Option<T>> {
        if self.peek().is_some_and(condition) { self.next_record() } else { Ok(None) }
    }

    /// Returns the run that has the next record, or `None` if that is one of those in memory.
    fn next_run(&self) -> Option<usize> {
        let Reverse((key, run)) = self.heads.peek()?;
        match self.in_memory.first() {
            Some(record) if record.key() <= *key => None,
            _ => Some(*run),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Reading {
        rank: u64,
        value: i64,
    }

    impl Packed for Reading {
        type Words = [u64; 2];
        const DELTA_WORDS: usize = 2;
        const CHUNK_BYTES: usize = 256;

        fn pack(&self) -> [u64; 2] {
            [self.rank, self.value as u64]
        }

        fn unpack(&[rank, value]: &[u64; 2]) -> Reading {
            Reading { rank, value: value as i64 }
        }
    }

    impl SortRecord for Reading {
        type Key = Reading;

        fn key(&self) -> Reading {
            *self
        }
    }

    fn reading() -> impl Strategy<Value = Reading> {
        (0..4u64, any::<i64>()).prop_map(|(rank, value)| Reading { rank, value })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_order_does_not_depend_on_the_memory(
            mut records in prop::collection::vec(reading(), 0..3000),
            memory_bytes in 0..20_000usize,
        ) {
            let folder = tempfile::tempdir().unwrap();
            let segments = Segments::scratch(folder.path(), 1).unwrap();
            let mut scratch = segments.writer();
            let mut sorter = ExternalSorter::new(memory_bytes);
            for &record in &records {
                sorter.push(record, &mut scratch);
            }
            let sorted = sorter.finish(&mut scratch).unwrap();

            let mut reader = sorted.read(&segments).unwrap();
            let mut read = Vec::new();
            for rank in 0..4 {
                while let Some(record) = reader.next_if(|record| record.rank == rank).unwrap() {
                    read.push(record);
                }
            }
            records.sort();
            prop_assert_eq!(read, records);
            prop_assert_eq!(reader.next_record().unwrap(), None);
        }
    }
}
