//! Lets a second thread work on the events of a long lane, while the first goes on reading.

use super::source::Source;
use crate::model::{
    AsyncSlice, Batch, CommEvent, Correlation, Diagnostics, Error, EventPosition, LaneId, Result,
    Sample, StackEvent, Time,
};
use crossbeam_channel::{Receiver, Sender};
use std::thread::{Scope, ScopedJoinHandle};

/// A shorter lane is not worth a thread.
const MIN_EVENTS: u64 = 1 << 16;
/// Batches are joined up to this size, so that each is worth sharing among threads.
const BATCH_BYTES: usize = 2 << 20;
const QUEUED_BATCHES: usize = 2;

type SendableSink<'a> = &'a mut (dyn FnMut(&Batch) -> Result<()> + Send);

/// Gives `sink` the same events as `Source::read_lane` does. Once a core is free, it does so on
/// another thread, and in larger batches.
pub(crate) fn read_ahead(
    source: &dyn Source,
    lane: LaneId,
    diagnostics: &mut Diagnostics,
    is_core_free: impl Fn() -> bool,
    sink: SendableSink,
) -> Result<()> {
    std::thread::scope(|scope| {
        let mut own_sink = Some(sink);
        let mut consumer = None;
        let mut events = 0;
        let outcome = source.read_lane(lane, diagnostics, &mut |batch| {
            events += batch.events;
            if let Some(sink) = own_sink.take_if(|_| events >= MIN_EVENTS && is_core_free()) {
                consumer = Some(Consumer::spawn(scope, sink));
            }
            match &mut consumer {
                Some(consumer) => consumer.push(batch),
                None => own_sink.as_mut().map_or(Ok(()), |sink| sink(batch)),
            }
        });
        // If the consumer has failed, that is why the reading has stopped.
        consumer.map_or(Ok(()), Consumer::finish)?;
        outcome
    })
}

/// The thread that runs the sink.
struct Consumer<'s> {
    thread: ScopedJoinHandle<'s, Result<()>>,
    queue: Sender<OwnedBatch>,
    /// The batches that it is done with. Fresh memory would cost a page fault every 256 events.
    emptied: Receiver<OwnedBatch>,
    pending: Option<OwnedBatch>,
}

impl<'s> Consumer<'s> {
    fn spawn(scope: &'s Scope<'s, '_>, sink: SendableSink<'s>) -> Consumer<'s> {
        let (queue, batches) = crossbeam_channel::bounded::<OwnedBatch>(QUEUED_BATCHES);
        let (give_back, emptied) = crossbeam_channel::unbounded();
        // An error drops the receiver, which stops the reader.
        let thread = scope.spawn(move || {
            for mut batch in batches {
                sink(&batch.borrowed())?;
                batch.clear();
                give_back.send(batch).ok();
            }
            Ok(())
        });
        Consumer { thread, queue, emptied, pending: None }
    }

    fn push(&mut self, batch: &Batch) -> Result<()> {
        let empty = || self.emptied.try_recv().unwrap_or_default();
        self.pending.get_or_insert_with(empty).append(batch);
        match self.pending.take_if(|joined| joined.bytes_in_memory() >= BATCH_BYTES) {
            Some(full) => self.queue.send(full).map_err(|_| Error::Cancelled),
            None => Ok(()),
        }
    }

    fn finish(self) -> Result<()> {
        if let Some(last) = self.pending {
            self.queue.send(last).ok();
        }
        drop(self.queue);
        self.thread.join().map_err(Error::from_panic)?
    }
}

#[derive(Default)]
struct OwnedBatch {
    stack_events: Vec<StackEvent>,
    comm_events: Vec<(EventPosition, CommEvent)>,
    samples: Vec<Sample>,
    async_slices: Vec<AsyncSlice>,
    correlations: Vec<(EventPosition, Correlation)>,
    events: u64,
    bytes: u64,
    lifetime: Option<(Time, Time)>,
}

impl OwnedBatch {
    fn append(&mut self, batch: &Batch) {
        self.stack_events.extend_from_slice(batch.stack_events);
        self.comm_events.extend_from_slice(batch.comm_events);
        self.samples.extend_from_slice(batch.samples);
        self.async_slices.extend_from_slice(batch.async_slices);
        self.correlations.extend_from_slice(batch.correlations);
        self.events += batch.events;
        self.bytes += batch.bytes;
        self.lifetime = batch.lifetime;
    }

    fn clear(&mut self) {
        self.stack_events.clear();
        self.comm_events.clear();
        self.samples.clear();
        self.async_slices.clear();
        self.correlations.clear();
        self.events = 0;
        self.bytes = 0;
    }

    fn bytes_in_memory(&self) -> usize {
        size_of_val(&self.stack_events[..])
            + size_of_val(&self.comm_events[..])
            + size_of_val(&self.samples[..])
            + size_of_val(&self.async_slices[..])
            + size_of_val(&self.correlations[..])
    }

    fn borrowed(&self) -> Batch<'_> {
        Batch {
            stack_events: &self.stack_events,
            comm_events: &self.comm_events,
            samples: &self.samples,
            async_slices: &self.async_slices,
            correlations: &self.correlations,
            events: self.events,
            bytes: self.bytes,
            lifetime: self.lifetime,
        }
    }
}
