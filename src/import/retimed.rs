//! Applies a repair of the clocks to a trace while its own files are read.

use super::source::{DefinitionSink, RecordSink, Sink, Source};
use crate::model::{
    AsyncSlice, Batch, Call, ClockCorrection, ClockRepair, CommEvent, Correlation, Definitions,
    Diagnostics, Endpoint, EventPosition, LaneId, Record, Result, Sample, StackEvent, Time,
};
use std::sync::Arc;

/// A source that shows another as it would be if the clocks of its ranks agreed.
pub(crate) struct RetimedSource {
    recorded: Arc<dyn Source>,
    repair: ClockRepair,
    /// The recorded definitions, with the times of their annotations repaired.
    definitions: Arc<Definitions>,
}

impl RetimedSource {
    pub fn new(recorded: Arc<dyn Source>, repair: &ClockRepair) -> RetimedSource {
        let definitions = repair.apply_to_definitions(recorded.definitions());
        RetimedSource { recorded, repair: repair.clone(), definitions }
    }

    fn clock(&self, lane: LaneId) -> ClockCorrection {
        self.repair.clock_of_lane(&self.definitions, lane)
    }
}

impl Source for RetimedSource {
    fn definitions(&self) -> &Arc<Definitions> {
        &self.definitions
    }

    fn estimated_end(&self) -> Time {
        let recorded_end = self.recorded.estimated_end();
        let ends = self.repair.clocks.iter().map(|clock| clock.repaired(recorded_end));
        // The last event is on the clock that is furthest ahead, and so is moved back the most.
        ends.min().unwrap_or_default().max(Time::ZERO)
    }

    fn read_lane(&self, lane: LaneId, diagnostics: &mut Diagnostics, sink: Sink) -> Result<()> {
        let clock = self.clock(lane);
        let mut buffers = BatchBuffers::default();
        let repaired = |_, time| Ok(clock.apply(time));
        self.recorded
            .read_lane(lane, diagnostics, &mut |batch| sink(&buffers.retime(batch, repaired)?))
    }

    fn list_definitions(&self, sink: DefinitionSink) -> Result<()> {
        self.recorded.list_definitions(sink)
    }

    fn records(&self, lane: LaneId, from: Time, sink: RecordSink) -> Result<()> {
        let clock = self.clock(lane);
        let recorded_from = clock.recorded(from).max(Time::ZERO);
        self.recorded.records(lane, recorded_from, &mut |time, describe| {
            sink(clock.repaired(time), &mut || retime_record(describe(), clock))
        })
    }

    fn call_records(&self, lane: LaneId, call: Call) -> Result<Vec<Record>> {
        let clock = self.clock(lane);
        // Where a clock is slowed, two recorded nanoseconds can become one, so each is tried.
        let possible_starts = clock.recorded(call.start).0..clock.recorded(call.start + 1).0;
        for start in possible_starts.map(Time) {
            let end = clock.recorded(call.end).max(start);
            let records = self.recorded.call_records(lane, Call { start, end, ..call })?;
            if !records.is_empty() {
                return Ok(records
                    .into_iter()
                    .map(|record| retime_record(record, clock))
                    .collect());
            }
        }
        Ok(Vec::new())
    }
}

/// The kinds of times in a batch. Those of one kind mostly come in order.
#[derive(Clone, Copy)]
pub(crate) enum TimeKind {
    StackEvent,
    CommEvent,
    Other,
}

/// Holds the retimed copy of a batch, and is reused for each batch of a lane.
#[derive(Default)]
pub(crate) struct BatchBuffers {
    stack_events: Vec<StackEvent>,
    comm_events: Vec<(EventPosition, CommEvent)>,
    samples: Vec<Sample>,
    async_slices: Vec<AsyncSlice>,
    correlations: Vec<(EventPosition, Correlation)>,
}

impl BatchBuffers {
    /// `new_time` must keep the order of times.
    pub fn retime(
        &mut self,
        batch: &Batch,
        mut new_time: impl FnMut(TimeKind, Time) -> Result<Time>,
    ) -> Result<Batch<'_>> {
        for event in refill(&mut self.stack_events, batch.stack_events) {
            event.time = new_time(TimeKind::StackEvent, event.time)?;
        }
        for (position, event) in refill(&mut self.comm_events, batch.comm_events) {
            if let CommEvent::OneSided { start, .. } | CommEvent::Collective { start, .. } = event {
                *start = new_time(TimeKind::CommEvent, *start)?;
            }
            position.time = new_time(TimeKind::CommEvent, position.time)?;
        }
        for sample in refill(&mut self.samples, batch.samples) {
            sample.time = new_time(TimeKind::Other, sample.time)?;
        }
        for slice in refill(&mut self.async_slices, batch.async_slices) {
            let Endpoint { start, finish } = &mut slice.endpoint;
            start.time = new_time(TimeKind::Other, start.time)?;
            finish.time = new_time(TimeKind::Other, finish.time)?;
        }
        for (position, _) in refill(&mut self.correlations, batch.correlations) {
            position.time = new_time(TimeKind::Other, position.time)?;
        }
        let mut lifetime = batch.lifetime;
        if let Some((first, last)) = &mut lifetime {
            *first = new_time(TimeKind::Other, *first)?;
            *last = new_time(TimeKind::StackEvent, *last)?;
        }
        Ok(Batch {
            stack_events: &self.stack_events,
            comm_events: &self.comm_events,
            samples: &self.samples,
            async_slices: &self.async_slices,
            correlations: &self.correlations,
            events: batch.events,
            bytes: batch.bytes,
            lifetime,
        })
    }
}

/// Replaces the content of `buffer` with a copy of `items`, and returns the copy.
fn refill<'a, T: Copy>(buffer: &'a mut Vec<T>, items: &[T]) -> &'a mut [T] {
    buffer.clear();
    buffer.extend_from_slice(items);
    buffer
}

fn retime_record(record: Record, clock: ClockCorrection) -> Record {
    let start = clock.repaired(record.time);
    let duration_ns = record.duration_ns.map(|recorded_ns| {
        let recorded_end = record.time + recorded_ns.clamp(0, Time::MAX.0);
        clock.repaired(recorded_end) - start
    });
    Record { time: start, duration_ns, ..record }
}
