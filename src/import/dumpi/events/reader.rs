//! Reads a rank's file for one of its lanes, and hands each record to the code for its kind of
//! call.

use super::context::LaneContext;
use super::datatypes::Datatypes;
use super::files::OpenFiles;
use super::requests::{Operation, Requests};
use super::{collectives, point_to_point, rma};
use crate::import::Sink;
use crate::import::counters::Sampler;
use crate::import::dumpi::decode::{Arguments, CallRecord, RecordStream, Role, StreamEnd};
use crate::import::dumpi::trace::{DumpiTrace, RankThread};
use crate::model::{Batch, CommId, DiagnosticKind, Diagnostics, Error, LaneId, Result, Time};
use std::ops::ControlFlow;

/// Any step from one stamp to the next may have lost a whole period of the clock. That is worth a
/// warning only in a program that is seen to take steps of this length, a quarter of an hour.
const LONG_STEP_NS: i64 = 900_000_000_000;

/// Passes a lane's events to `sink`, in one batch for each chunk of the file.
pub(in crate::import::dumpi) fn read_lane(
    trace: &DumpiTrace,
    lane: LaneId,
    diagnostics: &mut Diagnostics,
    sink: Sink,
) -> Result<()> {
    let Some(thread) = trace.thread_of(lane) else {
        return Ok(());
    };
    let mut stream = thread.file.open_stream()?;
    let mut reader = LaneReader::new(trace, lane, thread, diagnostics);
    loop {
        let has_read = stream.read_chunk(|record| {
            reader.follow(record);
            ControlFlow::Continue(())
        });
        let has_read = has_read.map_err(|cause| Error::unreadable(&thread.file.path, cause))?;
        reader.context.nesting.check_depth(&trace.definitions, lane)?;
        if !has_read {
            break;
        }
        reader.flush_batch(stream.position.offset, sink)?;
    }
    reader.finish_lane();
    // Every lane of a rank reads the same file, so only one reports on it.
    if thread.is_first() {
        reader.report_file_problems(&stream);
    }
    reader.flush_batch(stream.position.offset, sink)
}

struct LaneReader<'a> {
    trace: &'a DumpiTrace,
    thread: RankThread<'a>,
    context: LaneContext<'a>,
    requests: Requests,
    open_files: OpenFiles,
    sampler: Sampler,
    /// The results of the constructors that are still to come.
    upcoming_comms: &'a [CommId],
    /// The start of the lane's first record.
    first_time: Option<Time>,
    /// How many of the lane's own records are in the current batch.
    batch_records: u64,
    /// The offset in the file at which the current batch starts.
    batch_offset: u64,
    /// The function records of all threads so far. The footer does not count these.
    function_records: u64,
    has_finalized: bool,
}

impl<'a> LaneReader<'a> {
    fn new(
        trace: &'a DumpiTrace,
        lane: LaneId,
        thread: RankThread<'a>,
        diagnostics: &'a mut Diagnostics,
    ) -> LaneReader<'a> {
        let datatypes = Datatypes::new(&thread.file.sections.type_sizes);
        LaneReader {
            trace,
            thread,
            context: LaneContext::new(&trace.definitions, lane, datatypes, diagnostics),
            requests: Requests::default(),
            open_files: OpenFiles::default(),
            sampler: Sampler::default(),
            upcoming_comms: &thread.file.created_comms,
            first_time: None,
            batch_records: 0,
            batch_offset: 0,
            function_records: 0,
            has_finalized: false,
        }
    }

    #[inline(always)]
    fn follow(&mut self, record: &CallRecord) {
        self.context.call_name = record.layout.name;
        self.context.is_own_record = record.thread == self.thread.id;
        if !self.context.is_own_record {
            self.adopt_if_unexpected(record.thread);
        }
        if self.context.is_own_record {
            self.start_own_record(record);
        }
        match record.layout.role {
            Role::FunctionEnter | Role::FunctionExit => self.follow_function(record),
            _ => self.follow_mpi_call(record),
        }
    }

    /// Makes the current record this lane's own if its thread has no lane.
    #[cold]
    fn adopt_if_unexpected(&mut self, thread: u16) {
        if self.thread.adopts(thread) {
            self.context.is_own_record = true;
            self.context.report(DiagnosticKind::UnexpectedThread);
        }
    }

    /// Takes the times and counters of one of the lane's own records.
    #[inline(always)]
    fn start_own_record(&mut self, record: &CallRecord) {
        let context = &mut self.context;
        let previous_end = context.call_end;
        match (self.trace.time(record.start), self.trace.time(record.end)) {
            (Some(start), Some(end)) if previous_end <= start && start <= end => {
                context.call_start = start;
                context.call_end = end;
            }
            // Times must never decrease along a lane, so these are moved forward.
            (start, end) => {
                context.call_start = start.unwrap_or(previous_end).max(previous_end);
                context.call_end = end.unwrap_or(context.call_start).max(context.call_start);
                context.report(DiagnosticKind::TimeOutOfOrder);
            }
        }
        let pause_ns =
            if self.first_time.is_some() { context.call_start - previous_end } else { 0 };
        if pause_ns.max(context.call_end - context.call_start) > LONG_STEP_NS {
            context.report(DiagnosticKind::AmbiguousTime);
        }
        self.batch_records += 1;
        self.first_time.get_or_insert(context.call_start);
        if record.counters().len() > 0 {
            self.sample_counters(record);
        }
    }

    #[inline(never)]
    fn sample_counters(&mut self, record: &CallRecord) {
        let LaneContext { definitions, call_start, call_end, .. } = self.context;
        for (values, &instance) in record.counters().zip(&self.thread.file.instances) {
            self.sampler.read(
                definitions,
                instance,
                call_start,
                i128::from(values.at_start).into(),
            );
            self.sampler.read(definitions, instance, call_end, i128::from(values.at_end).into());
        }
    }

    /// Enters or leaves an instrumented function.
    #[inline(never)]
    fn follow_function(&mut self, record: &CallRecord) {
        self.function_records += 1;
        let context = &mut self.context;
        if !context.is_own_record {
            return;
        }
        let region = self.thread.file.function_regions.get(&record.function_address());
        let region = region.copied().unwrap_or(self.trace.unnamed_function);
        if record.layout.role == Role::FunctionEnter {
            context.nesting.enter(context.call_start, region);
        } else if let Some(problem) = context.nesting.leave(context.call_end, region) {
            context.report(problem);
        }
    }

    #[inline(always)]
    fn follow_mpi_call(&mut self, record: &CallRecord) {
        if self.context.is_own_record {
            let region = self.trace.call_regions[usize::from(record.layout.id)];
            self.context.nesting.enter(self.context.call_start, region);
        }
        match record.layout.role {
            Role::Plain | Role::CommQuery => {}
            Role::Finalize => self.has_finalized = true,
            Role::PointToPoint(call) => {
                point_to_point::follow(call, record, &mut self.requests, &mut self.context);
            }
            Role::RmaTransfer(kind) => {
                rma::follow_transfer(kind, record.argument_bytes, &mut self.context);
            }
            _ => self.follow_rare_call(&record.arguments()),
        }
        if self.context.is_own_record {
            self.context.nesting.pop(self.context.call_end);
        }
    }

    /// Follows a call that is rare enough for its arguments to be read by name. This is not
    /// inlined, to keep the hot loop small.
    #[inline(never)]
    fn follow_rare_call(&mut self, call: &Arguments) {
        let context = &mut self.context;
        match call.layout.role {
            Role::Collective(op) if context.is_own_record => collectives::follow(op, call, context),
            Role::Constructor => {
                let created = self.upcoming_comms.split_off_first().copied();
                context.handles.bind(call, created.unwrap_or(CommId::UNDEFINED));
                if call.layout.name == "MPI_Win_create" {
                    rma::follow_create(call, context);
                }
            }
            Role::CommFree => context.handles.free_comm(call.handle("comm")),
            Role::GroupConstructor => context.handles.create_group(call, context.definitions),
            Role::Datatype => context.datatypes.follow(call),
            Role::RmaSync => rma::follow_sync(call, context),
            Role::FileOpen => self.open_files.follow_open(call, context),
            Role::FileAccess => {
                if call.has("request") {
                    self.requests.start(call.int("request"), Operation::NoMessage, context);
                }
                self.open_files.follow_access(call, context);
            }
            _ => {}
        }
    }

    /// Passes on the current batch, which ends at `offset` in the file, and starts the next.
    fn flush_batch(&mut self, offset: u64, sink: Sink) -> Result<()> {
        let context = &mut self.context;
        let (stack_events, comm_events) = context.nesting.stack.batch();
        // The lanes of a rank share its file, so each accounts for an equal part.
        let lane_count = self.thread.file.threads.len() as u64;
        sink(&Batch {
            correlations: &[],
            stack_events,
            comm_events,
            samples: &self.sampler.samples,
            async_slices: &context.async_slices,
            events: self.batch_records,
            bytes: (offset - self.batch_offset) / lane_count,
            lifetime: self.first_time.map(|first_time| (first_time, context.call_end)),
        })?;
        context.nesting.stack.start_batch();
        context.async_slices.clear();
        self.sampler.samples.clear();
        self.batch_records = 0;
        self.batch_offset = offset;
        Ok(())
    }

    /// Ends the calls that are still open, and the counters, at the end of the last record.
    fn finish_lane(&mut self) {
        let context = &mut self.context;
        let unclosed_calls = context.nesting.unclosed + context.nesting.depth() as u64;
        let place = || context.definitions.lane_title(context.lane);
        context.diagnostics.report_many(DiagnosticKind::UnclosedCall, unclosed_calls, place);
        context.nesting.unwind(context.call_end, 0);
        self.sampler.finish(context.definitions, context.call_end);
    }

    /// Reports a file that is damaged, is cut off, or disagrees with its footer.
    fn report_file_problems(&mut self, stream: &RecordStream) {
        let diagnostics = &mut *self.context.diagnostics;
        let sections = &self.thread.file.sections;
        let name = self.thread.file.name();
        let place = || format!("{name}, byte {}", stream.position.offset);

        let was_killed = sections.version.is_none();
        let has_footer = !sections.call_counts.is_empty();
        let declared_calls: u64 =
            sections.call_counts.iter().map(|count| u64::from(count.recorded)).sum();
        let found_calls = stream.position.records_read - self.function_records;

        if let Some(StreamEnd::UnknownCall(id)) = stream.end {
            let place = || format!("{}: no call has the id {id}", place());
            diagnostics.report(DiagnosticKind::DamagedData, place);
        } else if was_killed {
            diagnostics.report(DiagnosticKind::CutOffFile, place);
        } else if stream.end == Some(StreamEnd::Truncated) {
            diagnostics.report(DiagnosticKind::DamagedData, place);
        } else if has_footer && found_calls != declared_calls {
            let place = || format!("{name} holds {found_calls}, not {declared_calls}");
            diagnostics.report(DiagnosticKind::WrongEventCount, place);
        }
        if !self.has_finalized && !was_killed {
            diagnostics.report(DiagnosticKind::NoFinalize, || name);
        }
    }
}
