//! Reads one location's events into batches of steps and exchanges. This is the hot loop of import.

use super::chunks::{ATTRIBUTES, TIMESTAMP, Visitor, short_name};
use super::clock::{Offsets, Timer};
use super::cursor::{Cursor, Integers, Window};
use super::exchanges::{self, COLLECTIVE_BEGIN, COLLECTIVE_END};
use super::layout::Space;
use super::local::Local;
use super::{Archive, event_layouts, survey};
use crate::import::Sink;
use crate::import::nesting::Nesting;
use crate::import::stack::Changer;
use crate::model::{
    Batch, CommId, Diagnostics, Error, LaneId, LaneKind, Oddity, RegionId, Result, StepKind, Time,
    units,
};
use std::ops::ControlFlow;

const MEASUREMENT_ON_OFF: u8 = 11;
const ENTER: u8 = 12;
const LEAVE: u8 = 13;
const OMP_TASK_SWITCH: u8 = 29;
const TEAM_BEGIN: u8 = 55;
const TEAM_END: u8 = 56;
const TASK_SWITCH: u8 = 60;
const CONTEXT_ENTER: u8 = 66;
const CONTEXT_LEAVE: u8 = 67;
const CONTEXT_SAMPLE: u8 = 68;

const MAX_DEPTH: usize = 1 << 20;
const CACHED_REGIONS: usize = 2048;

pub(super) fn read(
    archive: &Archive,
    lane: LaneId,
    diagnostics: &mut Diagnostics,
    sink: Sink,
) -> Result<()> {
    let name = || short_name(&archive.file(lane, "evt"));
    let mut file = match survey::open_events(archive, lane) {
        Ok(file) => file,
        Err(cause) => {
            diagnostics.report(Oddity::MissingEventFile, || format!("{}: {cause}", name()));
            return Ok(());
        }
    };
    let local = Local::read(archive, lane, diagnostics);
    let mut reader = Reader {
        archive,
        lane,
        timer: archive.timer,
        offsets: local.offsets(),
        local,
        regions: Box::new([(u64::MAX, RegionId::OUTSIDE); CACHED_REGIONS]),
        last_comm: None,
        nesting: Nesting::new(lane),
        path: Vec::new(),
        now: Time::ZERO,
        first: None,
        collective_begin: None,
        events: 0,
        flushed: (0, 0),
        diagnostics,
        sink,
        outcome: Ok(()),
    };
    let damage = file.scan(0, &mut reader);
    reader.outcome.clone()?;
    reader.finish(file.bytes)?;
    let (events, end) = (reader.events, reader.now);
    let declared = archive.locations[lane.index()].declared_events;
    if events != declared && damage.iter().next().is_none() {
        let place = || format!("{} holds {events}, not {declared}", name());
        diagnostics.report(Oddity::WrongEventCount, place);
    }
    if let Some(ticks) = archive.declared_end
        && events > 0
        && (ticks < archive.timer.origin
            || archive.timer.time(ticks).is_some_and(|declared| end > declared))
    {
        diagnostics.report(Oddity::WrongTraceLength, name);
    }
    diagnostics.merge(damage);
    Ok(())
}

struct Reader<'a, 's> {
    archive: &'a Archive,
    lane: LaneId,
    local: Local,
    timer: Timer,
    offsets: Offsets,
    /// Local ids with their regions, at the id's low bits. It saves two table look-ups an event.
    regions: Box<[(u64, RegionId); CACHED_REGIONS]>,
    last_comm: Option<(u32, CommId)>,
    nesting: Nesting,
    path: Vec<RegionId>,
    now: Time,
    first: Option<Time>,
    collective_begin: Option<Time>,
    events: u64,
    /// The events and bytes handed to the sink so far.
    flushed: (u64, u64),
    diagnostics: &'a mut Diagnostics,
    sink: Sink<'s>,
    outcome: Result<()>,
}

impl Reader<'_, '_> {
    #[cold]
    fn report(&mut self, oddity: Oddity, count: u64) {
        let (definitions, lane, now) = (&self.archive.definitions, self.lane, self.now);
        let place = || format!("{} at {}", definitions.lane_title(lane), units::instant(now, 1));
        self.diagnostics.report_many(oddity, count, place);
    }

    fn stamp(&mut self, raw: u64) {
        match self.timer.time(self.offsets.correct(raw)) {
            Some(time) if time >= self.now => self.now = time,
            _ => self.report(Oddity::TimeOutOfOrder, 1),
        }
    }

    #[cold]
    fn look_up_region(&mut self, local: u32) -> RegionId {
        let regions = &self.archive.regions;
        let Some(region) = regions.get(self.local.global(Space::Region, local.into())) else {
            self.report(Oddity::UndefinedRegion, 1);
            return self.archive.regions.undefined;
        };
        self.regions[local as usize % CACHED_REGIONS] = (local.into(), region);
        region
    }

    fn enter_or_leave(&mut self, id: u8, local: u32) {
        let region = match self.regions[local as usize % CACHED_REGIONS] {
            (cached, region) if cached == u64::from(local) => region,
            _ => self.look_up_region(local),
        };
        if id == ENTER {
            self.nesting.enter(self.now, region);
        } else if let Some(oddity) = self.nesting.leave(self.now, region) {
            self.report(oddity, 1);
        }
    }

    fn comm(&mut self, local: u32) -> CommId {
        if let Some((cached, comm)) = self.last_comm
            && cached == local
        {
            return comm;
        }
        let id = self.local.global(Space::Comm, local.into());
        let comm = self.archive.comms.get(&id).copied().unwrap_or(CommId::UNDEFINED);
        self.last_comm = Some((local, comm));
        comm
    }

    fn exchange(&mut self, id: u8, payload: &mut Cursor) {
        let begin = if id == COLLECTIVE_END { self.collective_begin.take() } else { None };
        let exchange = exchanges::decode(id, payload, begin.unwrap_or(self.now), |c| self.comm(c));
        if let (Some(exchange), true) = (exchange, payload.is_sound()) {
            self.nesting.stack.change(|stack| stack.exchange(self.now, exchange));
        }
    }

    /// With unwind distance d, the innermost d - 1 frames are new, even where they equal the old.
    fn calling_context(&mut self, id: u8, payload: &mut Cursor) {
        let context = self.local.global(Space::CallingContext, payload.c32().into());
        let distance = if id == CONTEXT_LEAVE { 1 } else { payload.c32() };
        if !payload.is_sound() {
            return;
        }
        if !self.archive.regions.path(context, &mut self.path) {
            return self.report(Oddity::UndefinedReference, 1);
        }
        let new = distance.saturating_sub(1) as usize;
        self.nesting.set_stack(self.now, &self.path, self.path.len().saturating_sub(new));
        if id == CONTEXT_LEAVE {
            self.nesting.pop(self.now);
        }
    }

    /// The records that are rare, or that the timeline does not draw.
    fn other(&mut self, id: u8, payload: &mut Cursor) {
        match id {
            MEASUREMENT_ON_OFF if payload.u8() == 2 => self.report(Oddity::MeasurementGap, 1),
            TEAM_BEGIN => self.nesting.begin_team(),
            TEAM_END => self.nesting.end_team(),
            OMP_TASK_SWITCH | TASK_SWITCH => {
                let task = match id {
                    TASK_SWITCH => (payload.c32(), payload.c32(), payload.c32().into()),
                    _ => (0, 0, payload.c64()),
                };
                // Number 0 is the implicit task: the thread itself.
                self.nesting.switch_task(self.now, Some(task).filter(|task| task.2 != 0));
            }
            CONTEXT_SAMPLE if self.archive.anchor.version == (1, 5) => {
                self.report(Oddity::UnknownRecord, 1);
            }
            CONTEXT_ENTER | CONTEXT_LEAVE | CONTEXT_SAMPLE => self.calling_context(id, payload),
            _ if event_layouts::find(id).is_none() => self.report(Oddity::UnknownRecord, 1),
            _ => {}
        }
    }

    fn flush(&mut self, offset: u64) -> Result<()> {
        if self.nesting.depth() > MAX_DEPTH {
            let lane = self.archive.definitions.lane_title(self.lane);
            return Err(Error::unusable(
                format!("{lane} nests calls more than {MAX_DEPTH} deep."),
                "Its calls are probably never left. Check the instrumentation.",
            ));
        }
        let (steps, exchanges) = self.nesting.stack.batch();
        let (events, bytes) = (self.events - self.flushed.0, offset - self.flushed.1);
        (self.sink)(&Batch {
            steps,
            exchanges,
            events,
            bytes,
            lifetime: self.first.map(|first| (first, self.now)),
        })?;
        self.flushed = (self.events, offset);
        self.nesting.stack.start_batch();
        Ok(())
    }

    fn finish(&mut self, file_bytes: u64) -> Result<()> {
        // A sample's frames have no Leave to miss.
        let open = if self.path.is_empty() { self.nesting.depth() as u64 } else { 0 };
        self.report(Oddity::UnclosedCall, self.nesting.unclosed + open);
        self.report(Oddity::UnfinishedCollective, self.collective_begin.is_some().into());
        if self.archive.definitions.lane(self.lane).kind == LaneKind::Counters {
            self.report(Oddity::CallsOnCounterLane, self.nesting.stack.has_steps().into());
        }
        self.nesting.unwind(self.now, 0);
        self.flush(file_bytes)
    }
}

/// Takes an MPI record that is sound and on the communicator of the one before. False otherwise.
#[inline(always)]
fn quick_exchange(
    id: u8,
    window: &mut Window,
    (now, last_comm, begin): (Time, Option<(u32, CommId)>, &mut Option<Time>),
    stack: &mut Changer,
) -> bool {
    // The id is passed as a constant, which leaves of `decode` only the code for that record.
    macro_rules! take {
        ($id:literal, $has_length:literal) => {{
            let end = $has_length.then(|| usize::from(window.u8()) + window.at);
            let mut is_known = true;
            let exchange = exchanges::decode($id, window, begin.unwrap_or(now), |local| {
                let known = last_comm.filter(|(cached, _)| *cached == local);
                is_known = known.is_some();
                known.unwrap_or_default().1
            });
            let is_sound =
                is_known && window.at <= Window::REACH && end.is_none_or(|end| end == window.at);
            exchange.filter(|_| is_sound).map(|exchange| stack.exchange(now, exchange)).is_some()
        }};
    }
    match id {
        14 => take!(14, true),
        15 => take!(15, true),
        16 => take!(16, false),
        17 => take!(17, false),
        18 => take!(18, true),
        19 => take!(19, true),
        COLLECTIVE_BEGIN if begin.is_none() && window.u8() == 0 => begin.replace(now).is_none(),
        COLLECTIVE_END => take!(23, true) && (*begin = None, true).1,
        _ => false,
    }
}

impl Visitor for Reader<'_, '_> {
    const EVENTS: bool = true;

    /// Takes the usual case of the usual records, and stops at anything else for `record` to handle.
    #[inline(never)]
    fn shortcut(&mut self, bytes: &[u8]) -> usize {
        if self.first.is_none() {
            return 0;
        }
        let (timer, interval, regions) = (self.timer, self.offsets.current, &*self.regions);
        let (mut now, mut events, mut rest) = (self.now, 0, bytes);
        self.nesting.stack.change(|stack| {
            while let Some(bytes) = rest.first_chunk() {
                let mut window = Window { bytes, at: 1 };
                let mut id = bytes[0];
                if id == TIMESTAMP {
                    let raw = window.word();
                    match timer.time(interval.correct(raw)) {
                        Some(time) if time >= now && interval.covers(raw) => now = time,
                        _ => break,
                    }
                    (id, window.at) = (bytes[9], 10);
                }
                let start = window.at - 1;
                let is_taken = if id == ENTER || id == LEAVE {
                    let local = window.c32();
                    let (cached, region) = regions[local as usize % CACHED_REGIONS];
                    let is_known = cached == u64::from(local) && window.at < Window::REACH;
                    is_known
                        && if id == ENTER {
                            stack.push(now, StepKind::Enter, region)
                        } else {
                            stack.pop(now, region)
                        }
                } else {
                    quick_exchange(
                        id,
                        &mut window,
                        (now, self.last_comm, &mut self.collective_begin),
                        stack,
                    )
                };
                if !is_taken {
                    rest = &rest[start..];
                    break;
                }
                rest = &rest[window.at..];
                events += 1;
            }
        });
        (self.now, self.events) = (now, self.events + events);
        bytes.len() - rest.len()
    }

    #[inline(never)]
    fn record(&mut self, id: u8, payload: &mut Cursor) -> ControlFlow<()> {
        match id {
            TIMESTAMP => self.stamp(payload.u64()),
            ATTRIBUTES => {}
            _ => {
                self.events += 1;
                self.first.get_or_insert(self.now);
                match id {
                    ENTER | LEAVE => self.enter_or_leave(id, payload.c32()),
                    COLLECTIVE_BEGIN => {
                        if self.collective_begin.replace(self.now).is_some() {
                            self.report(Oddity::UnfinishedCollective, 1);
                        }
                    }
                    14..=21 | COLLECTIVE_END | 85 | 86 | 89..=92 => self.exchange(id, payload),
                    _ => self.other(id, payload),
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn pause(&mut self, offset: u64) -> ControlFlow<()> {
        self.outcome = self.flush(offset);
        match self.outcome {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    }
}
