//! Reads a lane on a thread of its own, while the caller works on what has been read.

use super::source::{Sink, Source};
use crate::model::{
    AsyncSlice, Batch, CommEvent, Correlation, Diagnostics, Error, EventPosition, LaneId, Result,
    Sample, StackEvent, Time,
};
use crossbeam_channel::Sender;

/// Batches are joined up to this size, so that the threads seldom have to wake each other.
const EVENTS_PER_BATCH: usize = 1 << 14;
const QUEUED_BATCHES: usize = 4;

/// Gives `sink` the same events as `Source::read_lane` does, in larger batches.
pub(crate) fn read_ahead(
    source: &dyn Source,
    lane: LaneId,
    diagnostics: &mut Diagnostics,
    sink: Sink,
) -> Result<()> {
    let (sender, batches) = crossbeam_channel::bounded(QUEUED_BATCHES);
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| send_batches(source, lane, diagnostics, sender));
        // An error drops the receiver, which stops the reader.
        batches.into_iter().try_for_each(|batch| sink(&batch.borrowed()))?;
        reader.join().map_err(Error::from_panic)?
    })
}

fn send_batches(
    source: &dyn Source,
    lane: LaneId,
    diagnostics: &mut Diagnostics,
    sender: Sender<OwnedBatch>,
) -> Result<()> {
    let send = |batch| sender.send(batch).map_err(|_| Error::Cancelled);
    let mut pending: Option<OwnedBatch> = None;
    let outcome = source.read_lane(lane, diagnostics, &mut |batch| {
        pending.get_or_insert_default().append(batch);
        pending.take_if(|joined| joined.is_full()).map_or(Ok(()), send)
    });
    pending.map_or(Ok(()), send)?;
    outcome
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

    fn is_full(&self) -> bool {
        let others = self.comm_events.len() + self.samples.len() + self.async_slices.len();
        self.stack_events.len() + others >= EVENTS_PER_BATCH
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
