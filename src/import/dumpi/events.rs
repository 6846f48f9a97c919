//! Reads one thread's records into batches of steps, exchanges and samples.

use super::bytes::Bytes;
use super::calls::{self, Arguments};
use super::context::Context;
use super::datatypes::Datatypes;
use super::groups::Handles;
use super::requests::Requests;
use super::roles::Role;
use super::stream::{Ending, Record, Stream};
use super::{Archive, RankFile, collectives, windows};
use crate::import::Sink;
use crate::import::counters::Sampler;
use crate::import::nesting::Nesting;
use crate::model::{
    Band, BandKind, Batch, CommId, Diagnostics, Error, LaneId, Oddity, Result, Time,
};
use rustc_hash::FxHashMap;
use std::ops::ControlFlow;

pub(super) fn read(
    archive: &Archive,
    lane: LaneId,
    diagnostics: &mut Diagnostics,
    sink: Sink,
) -> Result<()> {
    let Some((file, thread)) = archive.file_of(lane) else {
        return Ok(());
    };
    let mut stream = file.open()?;
    let mut reader = Reader {
        archive,
        file,
        thread,
        context: Context {
            definitions: &archive.definitions,
            lane,
            handles: Handles::new(archive.definitions.lane(lane).rank),
            types: Datatypes::new(&file.sections.type_sizes),
            nesting: Nesting::new(lane),
            bands: Vec::new(),
            diagnostics,
            is_own: false,
            name: "",
            start: Time::ZERO,
            end: Time::ZERO,
        },
        requests: Requests::default(),
        sampler: Sampler::default(),
        made: &file.made,
        open_files: FxHashMap::default(),
        first: None,
        events: 0,
        functions: 0,
        has_finalized: false,
    };
    let mut offset = 0;
    loop {
        let has_more = stream.read(|record| reader.follow(record));
        let has_more = has_more.map_err(|cause| Error::unreadable(&file.path, cause))?;
        if !has_more {
            reader.context.nesting.check_depth(&archive.definitions, lane)?;
            reader.finish(&stream);
        }
        let Context { nesting, bands, end, .. } = &mut reader.context;
        nesting.check_depth(&archive.definitions, lane)?;
        let (steps, exchanges) = nesting.stack.batch();
        let bytes = stream.position.offset - std::mem::replace(&mut offset, stream.position.offset);
        sink(&Batch {
            steps,
            exchanges,
            samples: &reader.sampler.samples,
            bands,
            events: std::mem::take(&mut reader.events),
            bytes: bytes / file.threads.len() as u64,
            lifetime: reader.first.map(|first| (first, *end)),
        })?;
        nesting.stack.start_batch();
        reader.sampler.samples.clear();
        bands.clear();
        if !has_more {
            return Ok(());
        }
    }
}

struct Reader<'a> {
    archive: &'a Archive,
    file: &'a RankFile,
    thread: u16,
    context: Context<'a>,
    requests: Requests,
    sampler: Sampler,
    /// What the constructors that are still to come make.
    made: &'a [CommId],
    /// Positions in `Definitions::files`, by handle.
    open_files: FxHashMap<u16, u32>,
    first: Option<Time>,
    events: u64,
    /// Of all threads. The footer does not count them.
    functions: u64,
    has_finalized: bool,
}

impl Reader<'_> {
    #[inline(always)]
    fn follow(&mut self, record: &Record) -> ControlFlow<()> {
        self.context.name = record.layout.name;
        self.context.is_own = record.thread == self.thread || self.adopts(record.thread);
        if self.context.is_own {
            self.stamp(record);
        }
        let (role, region) =
            (record.layout.role, self.archive.call_regions[usize::from(record.layout.id)]);
        if let Role::FunctionEnter | Role::FunctionExit = role {
            self.function(role, record.bytes);
            return ControlFlow::Continue(());
        }
        if self.context.is_own {
            self.context.nesting.enter(self.context.start, region);
        }
        match role {
            Role::Plain => {
                self.has_finalized |=
                    record.bytes.is_empty() && record.layout.name == "MPI_Finalize"
            }
            Role::PointToPoint(role) => self.requests.follow(role, record, &mut self.context),
            Role::Transfer(kind) => windows::transfer(kind, record.bytes, &mut self.context),
            Role::CommWitness => {}
            _ => self.follow_by_name(&record.arguments()),
        }
        if self.context.is_own {
            self.context.nesting.pop(self.context.end);
        }
        ControlFlow::Continue(())
    }

    /// The first lane takes the records of a thread that the survey has not seen.
    #[cold]
    fn adopts(&mut self, thread: u16) -> bool {
        let adopts = self.thread == self.file.threads[0]
            && self.file.threads.binary_search(&thread).is_err();
        self.context.is_own = adopts;
        if adopts {
            self.context.report(Oddity::UnexpectedThread);
        }
        adopts
    }

    #[inline(always)]
    fn stamp(&mut self, record: &Record) {
        let context = &mut self.context;
        let (start, end) = (self.archive.time(record.start), self.archive.time(record.end));
        match (start, end) {
            (Some(start), Some(end)) if context.end <= start && start <= end => {
                (context.start, context.end) = (start, end)
            }
            _ => {
                context.start = start.unwrap_or(context.end).max(context.end);
                context.end = end.unwrap_or(context.start).max(context.start);
                context.report(Oddity::TimeOutOfOrder);
            }
        }
        self.events += 1;
        self.first.get_or_insert(context.start);
        if !record.counters.is_empty() {
            self.sample(record.counters);
        }
    }

    #[inline(never)]
    fn sample(&mut self, counters: &[[u8; 16]]) {
        let context = &self.context;
        for (counter, &gauge) in counters.iter().zip(&self.file.gauges) {
            let mut values = Bytes(counter);
            for time in [context.start, context.end] {
                self.sampler.read(
                    &self.archive.definitions,
                    gauge,
                    time,
                    i128::from(values.u64() as i64).into(),
                );
            }
        }
    }

    #[inline(never)]
    fn function(&mut self, role: Role, bytes: &[u8]) {
        self.functions += 1;
        let (context, address) = (&mut self.context, calls::number(bytes) as u64);
        let region =
            self.file.functions.get(&address).copied().unwrap_or(self.archive.unnamed_function);
        match role {
            _ if !context.is_own => {}
            Role::FunctionEnter => context.nesting.enter(context.start, region),
            _ => context
                .nesting
                .leave(context.end, region)
                .into_iter()
                .for_each(|oddity| context.report(oddity)),
        }
    }

    #[inline(never)]
    fn follow_by_name(&mut self, call: &Arguments) {
        let context = &mut self.context;
        match call.layout.role {
            Role::Collective(op) if context.is_own => collectives::follow(op, call, context),
            Role::Constructor => {
                context
                    .handles
                    .bind(call, self.made.split_off_first().copied().unwrap_or_default());
                if call.layout.name == "MPI_Win_create" {
                    windows::created(call, context);
                }
            }
            Role::CommChange if call.layout.name != "MPI_Comm_set_name" => {
                context.handles.set_comm(call.handle("comm"), CommId::UNDEFINED);
            }
            Role::Group => context.handles.make_group(call, context.definitions),
            Role::Datatype => context.types.follow(call),
            Role::Window => windows::synchronise(call, context),
            Role::File => self.follow_file(call),
            _ => {}
        }
    }

    fn follow_file(&mut self, call: &Arguments) {
        let (context, handle) = (&mut self.context, call.handle("file"));
        if let Some(number) = call.number("request") {
            self.requests.start_other(number as i32, context);
        }
        if call.layout.name == "MPI_File_open" {
            let position = context.definitions.files[1..].binary_search(&call.text("filename"));
            self.open_files.insert(handle, position.map_or(Band::UNKNOWN_FILE, |at| at as u32 + 1));
        } else if call.number("count").is_some() && context.is_own {
            let kind =
                if call.layout.name.contains("read") { BandKind::Read } else { BandKind::Write };
            let file = self.open_files.get(&handle).copied().unwrap_or(Band::UNKNOWN_FILE);
            let bytes = context.bytes(call.int("count"), call.handle("datatype"));
            let end = context.nesting.stack.during([context.start, context.end]);
            context.bands.push(Band { subject: file, bytes, ..Band::new(kind, end) });
        }
    }

    fn finish(&mut self, stream: &Stream) {
        let Context { nesting, diagnostics, end, definitions, lane, .. } = &mut self.context;
        let unclosed = nesting.unclosed + nesting.depth() as u64;
        diagnostics.report_many(Oddity::UnclosedCall, unclosed, || definitions.lane_title(*lane));
        nesting.unwind(*end, 0);
        self.sampler.finish(definitions, *end);
        if self.thread != self.file.threads[0] {
            return;
        }
        let (name, sections) = (self.file.name(), &self.file.sections);
        let place = || format!("{name}, byte {}", stream.position.offset);
        let declared: u64 = sections.counts.iter().map(|&(recorded, _)| u64::from(recorded)).sum();
        let calls = stream.position.records - self.functions;
        match stream.ending {
            Some(Ending::UnknownCall(id)) => {
                diagnostics.report(Oddity::DamagedData, || {
                    format!("{}: no call has the id {id}", place())
                });
            }
            _ if sections.version.is_none() => diagnostics.report(Oddity::CutOffFile, place),
            Some(Ending::Cut) => diagnostics.report(Oddity::DamagedData, place),
            _ if !sections.counts.is_empty() && declared != calls => {
                diagnostics.report(Oddity::WrongEventCount, || {
                    format!("{name} holds {calls}, not {declared}")
                });
            }
            _ => {}
        }
        if !self.has_finalized && sections.version.is_some() {
            diagnostics.report(Oddity::NoFinalize, || name.clone());
        }
    }
}
