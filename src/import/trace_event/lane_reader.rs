//! Turns the items of a lane into batches.

use super::item::{Item, ItemKind};
use super::names::Category;
use super::trace::{EventTrace, OpenFile};
use crate::import::Sink;
use crate::import::counters::{Reading, Sampler};
use crate::import::nesting::Nesting;
use crate::model::{
    Batch, Correlation, DiagnosticKind, Diagnostics, EventPosition, LaneId, RegionRole, Result,
    Time,
};
use rustc_hash::FxHashMap;
use std::ops::ControlFlow;

const ITEMS_PER_BATCH: u64 = 4096;

struct LaneReader<'a> {
    trace: &'a EventTrace,
    file: &'a OpenFile,
    lane: LaneId,
    nesting: Nesting,
    open_calls: Vec<Item>,
    correlations: Vec<(EventPosition, Correlation)>,
    sampler: Sampler,
    /// The sum of the changes of each counter.
    sums: FxHashMap<u32, f64>,
    lifetime: Option<(Time, Time)>,
    /// Of the present batch.
    events: u64,
    bytes: u64,
}

pub(super) fn read_lane(
    trace: &EventTrace,
    lane: LaneId,
    diagnostics: &mut Diagnostics,
    sink: Sink,
) -> Result<()> {
    let mut reader = LaneReader {
        trace,
        file: trace.file_of(lane),
        lane,
        nesting: Nesting::new(lane),
        open_calls: Vec::new(),
        correlations: Vec::new(),
        sampler: Sampler::default(),
        sums: FxHashMap::default(),
        lifetime: None,
        events: 0,
        bytes: 0,
    };
    trace.visit_items(lane, Time::ZERO, |item| {
        reader.add(item);
        if reader.events == ITEMS_PER_BATCH {
            reader.end_batch(sink)?;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    reader.leave_calls(i64::MAX);
    reader.sampler.finish(&trace.definitions, trace.end);
    let place = || trace.definitions.lane_title(lane);
    diagnostics.report_many(
        DiagnosticKind::InvalidCounterValue,
        reader.sampler.invalid_readings,
        place,
    );
    reader.end_batch(sink)
}

impl LaneReader<'_> {
    fn add(&mut self, item: Item) {
        self.events += u64::from(item.kind != ItemKind::InferredCall);
        self.bytes += u64::from(item.text_bytes);
        match item.kind {
            ItemKind::Call | ItemKind::InferredCall => self.enter(item),
            ItemKind::Level | ItemKind::Change => self.add_sample(item),
            _ => self.add_instant(item),
        }
    }

    /// Returns the trace's time for one of the file, and makes the lane live until then.
    fn reach(&mut self, own_ns: i64) -> Time {
        let time = self.trace.time(self.file, own_ns);
        let (_, last) = self.lifetime.get_or_insert((time, time));
        *last = time.max(*last);
        *last
    }

    fn enter(&mut self, call: Item) {
        self.leave_calls(call.start);
        let time = self.reach(call.start);
        self.nesting.enter(time, self.file.regions[call.name as usize]);
        self.open_calls.push(call);
        if let Some(id) = call.value {
            self.add_correlations(call, id, time);
        }
        if let Some(&(own_ns, event)) = self.file.comm_events.posts.get(&call.offset) {
            let time = self.trace.time(self.file, own_ns);
            self.nesting.stack.innermost().push_comm_event(time, event);
        }
    }

    fn add_correlations(&mut self, call: Item, id: u64, time: Time) {
        let position = self.nesting.stack.position_at(time);
        let file = &self.file.file;
        let name = file.name_of(&call);
        let mut awaited = None;
        if name.role.runs_on_gpu() {
            self.correlations.push((position, Correlation::LaunchedBy(id)));
            awaited = file.awaited.by_work.get(&id);
        } else if name.launches {
            self.correlations.push((position, Correlation::Launches(id)));
        } else if name.role == RegionRole::GpuWait && name.category == Category::GpuCall {
            awaited = file.awaited.by_call.get(&id);
        }
        for &id in awaited.into_iter().flatten() {
            self.correlations.push((position, Correlation::Awaits(id)));
        }
    }

    /// Leaves the calls that have ended by a time of the file.
    fn leave_calls(&mut self, own_ns: i64) {
        while let Some(call) = self.open_calls.pop_if(|call| call.end <= own_ns) {
            let time = self.reach(call.end);
            if let Some(&event) = self.file.comm_events.completions.get(&call.offset) {
                self.nesting.stack.innermost().push_comm_event(time, event);
            }
            self.nesting.pop(time);
        }
    }

    /// Only the ends of a message do anything.
    fn add_instant(&mut self, instant: Item) {
        if let Some(&(own_ns, event)) = self.file.comm_events.posts.get(&instant.offset) {
            self.leave_calls(own_ns - 1);
            let time = self.reach(own_ns);
            self.nesting.stack.innermost().push_comm_event(time, event);
        }
    }

    fn add_sample(&mut self, item: Item) {
        let mut value = f64::from_bits(item.value.unwrap_or_default());
        if item.kind == ItemKind::Change {
            let sum = self.sums.entry(item.name).or_default();
            *sum += value;
            value = *sum;
        }
        let time = self.reach(item.start);
        let instance = self.file.counters[item.name as usize];
        self.sampler.read(&self.trace.definitions, instance, time, Reading::Real(value));
    }

    fn end_batch(&mut self, sink: Sink) -> Result<()> {
        self.nesting.check_depth(&self.trace.definitions, self.lane)?;
        let (stack_events, comm_events) = self.nesting.stack.batch();
        sink(&Batch {
            stack_events,
            comm_events,
            samples: &self.sampler.samples,
            async_slices: &[],
            correlations: &self.correlations,
            events: std::mem::take(&mut self.events),
            bytes: std::mem::take(&mut self.bytes),
            lifetime: self.lifetime,
        })?;
        self.nesting.stack.start_batch();
        self.sampler.samples.clear();
        self.correlations.clear();
        Ok(())
    }
}
