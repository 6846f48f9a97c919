//! The general event reader. It turns one location's records into batches for the index.

use super::async_slices::{MEASUREMENT_OFF, SliceBuilder};
use super::fast_clock::FastClock;
use super::fast_path::{FastPath, REGION_CACHE_SLOTS};
use super::mpi;
use super::references::References;
use super::rma::{self, PendingRma};
use crate::import::Sink;
use crate::import::counters::{Reading, Sampler};
use crate::import::nesting::{Nesting, TaskId};
use crate::import::otf2::archive::Archive;
use crate::import::otf2::definitions::clock_offsets::ClockOffsets;
use crate::import::otf2::format::chunks::RecordVisitor;
use crate::import::otf2::format::cursor::{Cursor, ReadIntegers};
use crate::import::otf2::format::event_ids::*;
use crate::import::otf2::format::event_layouts;
use crate::import::otf2::format::framing::FileKind;
use crate::import::otf2::format::id_space::IdSpace;
use crate::import::otf2::format::value::type_ids;
use crate::import::otf2::pairing::Exception;
use crate::model::{
    AsyncSlice, AsyncSliceKind, Batch, CommId, DiagnosticKind, Diagnostics, LaneId, LaneKind,
    RegionId, RegionRole, Result, Time, units,
};
use std::collections::btree_map;
use std::iter::Peekable;
use std::ops::ControlFlow;

/// The generation number of the implicit task, which is the thread itself.
const IMPLICIT_TASK: u64 = 0;

/// What the events of a whole lane have turned out to be.
pub(super) struct LaneTotals {
    pub events: u64,
    pub end: Time,
}

/// Decodes the events of one location, and hands them to a sink in batches.
pub(super) struct EventReader<'a, 's> {
    archive: &'a Archive,
    lane: LaneId,
    references: References<'a>,
    clock_offsets: ClockOffsets,
    /// It holds the current time too.
    fast_path: FastPath,

    nesting: Nesting,
    /// The Enter and Leave records still to come that do not nest, by their number.
    exceptions: Peekable<btree_map::Iter<'a, u64, Exception>>,
    /// How many records since the last batch belong to an extra lane.
    moved_events: u64,
    /// The call path of the latest calling context.
    call_path: Vec<RegionId>,
    sampler: Sampler,
    slices: SliceBuilder,
    pending_rma: PendingRma,

    first_event_time: Option<Time>,
    events: u64,
    /// How many events, and how many bytes of the file, earlier batches have covered.
    flushed_events: u64,
    flushed_bytes: u64,
    diagnostics: &'a mut Diagnostics,
    sink: Sink<'s>,
    /// The result of the latest batch. An error has stopped the scan.
    flush_result: Result<()>,
}

impl<'a, 's> EventReader<'a, 's> {
    /// Reads the location's local definitions, ready for its events.
    pub fn new(
        archive: &'a Archive,
        lane: LaneId,
        diagnostics: &'a mut Diagnostics,
        sink: Sink<'s>,
    ) -> EventReader<'a, 's> {
        let local = archive.read_local_definitions(lane, diagnostics);
        let clock = FastClock::empty(local.clock_offsets.current_interval(), archive.timer);
        let exceptions = archive.plan(lane).map(|plan| plan.exceptions.iter()).unwrap_or_default();
        let mut reader = EventReader {
            archive,
            lane,
            references: References { archive, mappings: local.mappings },
            clock_offsets: local.clock_offsets,
            fast_path: FastPath::new(clock),
            nesting: Nesting::new(lane),
            exceptions: exceptions.peekable(),
            moved_events: 0,
            call_path: Vec::new(),
            sampler: Sampler::default(),
            slices: SliceBuilder::default(),
            pending_rma: PendingRma::default(),
            first_event_time: None,
            events: 0,
            flushed_events: 0,
            flushed_bytes: 0,
            diagnostics,
            sink,
            flush_result: Ok(()),
        };
        reader.fill_region_cache();
        reader
    }

    /// Leaving the fast path at each region's first use would take much of a short lane's time.
    fn fill_region_cache(&mut self) {
        let count = REGION_CACHE_SLOTS.min(self.archive.definitions.regions.len());
        for local_id in 0..count as u32 {
            if let Some(region) = self.references.region(local_id) {
                self.cache_region(local_id, region);
            }
        }
    }

    /// Returns the error with which a batch has stopped the scan, if there was one.
    pub fn check_flushes(&self) -> Result<()> {
        self.flush_result.clone()
    }

    /// Reports and closes whatever is still open, and hands over the last batch.
    pub fn finish(&mut self, file_bytes: u64) -> Result<LaneTotals> {
        let definitions = &self.archive.definitions;
        let now = self.now();

        // The frames of a sampled call path have no Leave that could be missing.
        let open_calls = if self.call_path.is_empty() { self.nesting.depth() as u64 } else { 0 };
        self.report_many(DiagnosticKind::UnclosedCall, self.nesting.unclosed + open_calls);
        if self.fast_path.collective_begin.is_some() {
            self.report(DiagnosticKind::UnfinishedCollective);
        }
        if definitions.lane(self.lane).kind == LaneKind::Counters && self.nesting.stack.has_events()
        {
            self.report(DiagnosticKind::CallsOnCounterLane);
        }
        let unpaired_records = self.slices.finish(self.nesting.stack.position_at(now));
        self.report_many(DiagnosticKind::UnpairedRecord, unpaired_records);
        self.report_many(DiagnosticKind::UndefinedReference, self.slices.undefined_handles);
        self.pending_rma.emit(now, &mut self.nesting.stack);
        self.sampler.finish(definitions, now);
        self.report_many(DiagnosticKind::FallingTotal, self.sampler.falling_totals);
        self.report_many(DiagnosticKind::InvalidCounterValue, self.sampler.invalid_readings);

        self.nesting.check_depth(definitions, self.lane)?;
        self.nesting.unwind(now, 0);
        self.flush(file_bytes)?;
        Ok(LaneTotals { events: self.events, end: now })
    }

    /// Hands the sink all that has been read since the last batch, up to `offset` in the file.
    fn flush(&mut self, offset: u64) -> Result<()> {
        self.nesting.check_depth(&self.archive.definitions, self.lane)?;
        let (stack_events, comm_events) = self.nesting.stack.batch();
        let batch = Batch {
            correlations: &[],
            stack_events,
            comm_events,
            samples: &self.sampler.samples,
            async_slices: &self.slices.finished,
            events: self.events - self.flushed_events - self.moved_events,
            bytes: offset - self.flushed_bytes,
            lifetime: self.first_event_time.map(|first| (first, self.now())),
        };
        (self.sink)(&batch)?;
        self.flushed_events = self.events;
        self.moved_events = 0;
        self.flushed_bytes = offset;
        self.nesting.stack.start_batch();
        self.sampler.samples.clear();
        self.slices.finished.clear();
        Ok(())
    }

    fn now(&self) -> Time {
        self.fast_path.now
    }

    fn report(&mut self, kind: DiagnosticKind) {
        self.report_many(kind, 1);
    }

    #[cold]
    fn report_many(&mut self, kind: DiagnosticKind, count: u64) {
        let now = self.now();
        self.diagnostics.report_many(kind, count, || {
            let lane = self.archive.definitions.lane_title(self.lane);
            format!("{lane} at {}", units::instant(now, 1))
        });
    }

    /// Moves the current time on. A timestamp that is out of order or out of range leaves it as it
    /// is.
    fn set_time(&mut self, timestamp: u64) {
        let mut time = self.fast_path.clock.time(timestamp);
        if time.is_none() {
            let timer = self.archive.timer;
            time = timer.time(self.clock_offsets.global_tick(timestamp));
            let interval = self.clock_offsets.current_interval();
            self.fast_path.clock = FastClock::new(interval, timer, timestamp);
        }
        match time {
            Some(time) if time >= self.now() => self.fast_path.now = time,
            _ => self.report(DiagnosticKind::TimeOutOfOrder),
        }
    }

    fn read_event(&mut self, id: u8, payload: &mut Cursor) {
        self.events += 1;
        self.first_event_time.get_or_insert(self.fast_path.now);
        if let Some((_, &exception)) =
            self.exceptions.next_if(|(number, _)| **number == self.events)
        {
            self.read_exception(exception, payload.c32());
            return;
        }
        match id {
            ENTER => self.enter(payload.c32()),
            LEAVE => self.leave(payload.c32()),
            MPI_COLLECTIVE_BEGIN => self.begin_collective(),
            METRIC => self.read_metric(payload),
            _ if mpi::is_mpi_record(id) => self.read_mpi_event(id, payload),
            _ => self.read_rare_event(id, payload),
        }
    }

    fn read_exception(&mut self, exception: Exception, local_region: u32) {
        match exception {
            Exception::Moved => self.moved_events += 1,
            Exception::EarlyLeave => {}
            Exception::LateEnter => {
                self.enter(local_region);
                self.leave(local_region);
            }
            Exception::Stray => self.report(DiagnosticKind::StrayLeave),
        }
    }

    fn enter(&mut self, local_region: u32) {
        let region = self.region(local_region);
        self.nesting.enter(self.now(), region);
    }

    fn leave(&mut self, local_region: u32) {
        let region = self.region(local_region);
        self.pending_rma.before_leave(self.now(), &mut self.nesting.stack);
        if self.may_lack_messages(region) && !self.nesting.stack.top().has_comm_event {
            self.report(DiagnosticKind::UnrecordedMessages);
        }
        if let Some(problem) = self.nesting.leave(self.now(), region) {
            self.report(problem);
        }
    }

    fn region(&mut self, local_id: u32) -> RegionId {
        match self.fast_path.cached_region(local_id.into()) {
            Some(region) => region,
            None => self.look_up_region(local_id),
        }
    }

    #[cold]
    fn look_up_region(&mut self, local_id: u32) -> RegionId {
        let Some(region) = self.references.region(local_id) else {
            // It is not cached, so that each use is counted.
            self.report(DiagnosticKind::UndefinedRegion);
            return self.archive.regions.undefined;
        };
        self.cache_region(local_id, region);
        region
    }

    #[inline]
    fn cache_region(&mut self, local_id: u32, region: RegionId) {
        if !self.may_lack_messages(region) {
            self.fast_path.cache_region(local_id, region);
        }
    }

    /// With any tracer but EZTrace, an `MPI_Sendrecv` that has no records has the null peer.
    fn may_lack_messages(&self, region: RegionId) -> bool {
        let definitions = &self.archive.definitions;
        definitions.omits_completions && definitions.region(region).role == RegionRole::SendReceive
    }

    fn comm(&mut self, local_id: u32) -> CommId {
        if let Some(comm) = self.fast_path.cached_comm(local_id) {
            return comm;
        }
        let comm = self.references.comm(local_id).unwrap_or(CommId::UNDEFINED);
        self.fast_path.cache_comm(local_id, comm);
        comm
    }

    fn begin_collective(&mut self) {
        if self.fast_path.collective_begin.is_some() {
            self.report(DiagnosticKind::UnfinishedCollective);
        }
        self.fast_path.collective_begin = Some(self.now());
    }

    fn read_mpi_event(&mut self, id: u8, payload: &mut Cursor) {
        let now = self.now();
        let collective_begin =
            if id == MPI_COLLECTIVE_END { self.fast_path.collective_begin.take() } else { None };
        let event = mpi::decode(id, payload, collective_begin.unwrap_or(now), |local_id| {
            self.comm(local_id)
        });
        if let Some(event) = event
            && payload.is_valid()
        {
            self.nesting.stack.innermost().push_comm_event(now, event);
        }
    }

    fn read_metric(&mut self, payload: &mut Cursor) {
        let Some(instances) = self.references.metric_counters(payload.c32()) else {
            self.report(DiagnosticKind::UndefinedReference);
            return;
        };
        let value_count = usize::from(payload.u8());
        for &instance in instances.iter().take(value_count) {
            let reading = read_metric_value(payload);
            if let Some(instance) = instance
                && payload.is_valid()
            {
                self.sampler.read(&self.archive.definitions, instance, self.now(), reading);
            }
        }
    }

    fn read_rare_event(&mut self, id: u8, payload: &mut Cursor) {
        let position = self.nesting.stack.position_at(self.now());
        self.slices.read(id, *payload, position, &self.references);
        match id {
            BUFFER_FLUSH => self.read_buffer_flush(payload),
            MEASUREMENT_ON_OFF => self.read_measurement_on_off(payload),
            THREAD_TEAM_BEGIN => self.nesting.begin_team(),
            THREAD_TEAM_END => self.nesting.end_team(),
            OMP_TASK_SWITCH | THREAD_TASK_SWITCH => {
                self.nesting.switch_task(self.now(), read_explicit_task(id, payload));
            }
            CALLING_CONTEXT_SAMPLE if self.archive.anchor.has_experimental_sampling() => {
                self.report(DiagnosticKind::UnknownRecord);
            }
            CALLING_CONTEXT_ENTER | CALLING_CONTEXT_LEAVE | CALLING_CONTEXT_SAMPLE => {
                self.read_calling_context(id, payload);
            }
            _ if rma::is_rma_record(id) => self.read_rma_event(id, payload),
            _ if event_layouts::find(id).is_none() => self.report(DiagnosticKind::UnknownRecord),
            _ => {}
        }
    }

    fn read_buffer_flush(&mut self, payload: &mut Cursor) {
        let now = self.now();
        let stop_tick = self.clock_offsets.global_tick(payload.u64());
        let stop = self.archive.timer.time(stop_tick).unwrap_or(now).max(now);
        let endpoint = self.nesting.stack.during([now, stop]);
        self.slices.finished.push(AsyncSlice::new(AsyncSliceKind::BufferFlush, endpoint));
    }

    fn read_measurement_on_off(&mut self, payload: &mut Cursor) {
        if payload.u8() == MEASUREMENT_OFF {
            self.report(DiagnosticKind::MeasurementGap);
        }
    }

    fn read_rma_event(&mut self, id: u8, payload: &mut Cursor) {
        let now = self.now();
        let stack = &mut self.nesting.stack;
        if self.pending_rma.read(id, payload, now, stack, &self.references).is_err() {
            self.report(DiagnosticKind::UndefinedReference);
        }
    }

    /// Makes the call path of a calling context the stack.
    fn read_calling_context(&mut self, id: u8, payload: &mut Cursor) {
        let context = self.references.mappings.read_global_id(IdSpace::CallingContext, payload);
        let unwind_distance = if id == CALLING_CONTEXT_LEAVE { 1 } else { payload.c32() };
        if !payload.is_valid() {
            return;
        }
        if !self.archive.regions.write_call_path(context, &mut self.call_path) {
            self.report(DiagnosticKind::UndefinedReference);
            return;
        }
        // With unwind distance d, the innermost d - 1 frames are new calls, even where they are of
        // the same regions as before.
        let new_calls = unwind_distance.saturating_sub(1) as usize;
        let continued_calls = self.call_path.len().saturating_sub(new_calls);
        self.nesting.set_stack(self.now(), &self.call_path, continued_calls);
        if id == CALLING_CONTEXT_LEAVE {
            self.pending_rma.before_leave(self.now(), &mut self.nesting.stack);
            self.nesting.pop(self.now());
        }
    }
}

impl RecordVisitor for EventReader<'_, '_> {
    const FILE_KIND: FileKind = FileKind::Events;
    // Each read makes a batch, and each batch costs some time of its own.
    const FIRST_READ_BYTES: usize = Self::READ_BYTES;
    const READ_BYTES: usize = 128 << 10;

    // Not inlined, so that the hot loop has the registers to itself.
    #[inline(never)]
    fn fast_path(&mut self, bytes: &[u8]) -> usize {
        // The fast path does not note the first event, emit RMA events at a Leave, or make
        // exceptions.
        if self.first_event_time.is_none()
            || !self.pending_rma.is_empty()
            || self.exceptions.peek().is_some()
        {
            return 0;
        }
        let consumed = self.nesting.stack.with_cursor(|stack| self.fast_path.run(bytes, stack));
        self.events += consumed.events;
        consumed.bytes
    }

    #[inline(never)]
    fn visit(&mut self, id: u8, payload: &mut Cursor) -> ControlFlow<()> {
        match id {
            TIMESTAMP => self.set_time(payload.u64()),
            // Attributes are not indexed.
            ATTRIBUTE_LIST => {}
            _ => self.read_event(id, payload),
        }
        ControlFlow::Continue(())
    }

    fn between_reads(&mut self, offset: u64) -> ControlFlow<()> {
        self.flush_result = self.flush(offset);
        match self.flush_result {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    }
}

/// Reads the next value of a Metric record: a type byte, then the value's 64 bits, compressed.
fn read_metric_value(payload: &mut Cursor) -> Reading {
    let type_id = payload.u8();
    let bits = payload.c64();
    match type_id {
        type_ids::INT64 => Reading::Whole((bits as i64).into()),
        type_ids::DOUBLE => Reading::Real(f64::from_bits(bits)),
        _ => Reading::Whole(bits.into()),
    }
}

/// Reads the task that a thread switches to. Returns `None` for the implicit task.
fn read_explicit_task(id: u8, payload: &mut Cursor) -> Option<TaskId> {
    let task = if id == THREAD_TASK_SWITCH {
        TaskId {
            team: payload.c32(),
            creating_thread: payload.c32(),
            generation: payload.c32().into(),
        }
    } else {
        // The older OmpTaskSwitch has a single id, and no team.
        TaskId { team: 0, creating_thread: 0, generation: payload.c64() }
    };
    if task.generation == IMPLICIT_TASK { None } else { Some(task) }
}
