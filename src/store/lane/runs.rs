//! A run-length encoding of a lane's activity.
//!
//! Most events do not change the activity, so the runs are a fraction of the blocks, and thousands
//! of lanes can be read for one picture.
//!
//! A chunk starts with varints: its start time, and the time in each activity before that. Then
//! each run is a short: its length, above four bits for its activity. A run that is drawn in
//! another group than that of its activity, like a call inside an MPI call, follows a short with
//! the activity of its innermost call above `DRAWN_AS`.

use crate::model::{
    Activity, ActivityTimes, Group, PollingLoop, Result, Span, StackEvent, StackEventKind, Time,
};
use crate::store::disk::{
    Appender, Bounds, Decoder, SegmentWriter, Segments, Series, SeriesWriter,
};

const CHUNK_BYTES: usize = 1 << 10;
/// Whether a chunk is full is checked after every so many events.
const EVENTS_PER_CHECK: usize = 256;
/// The last of so many stretches takes in all later ones, which bounds the memory.
const MAX_STRETCHES: usize = 1 << 12;
const HEAD_VARINTS: usize = 1 + Activity::COUNT;
const ACTIVITY_BITS: u32 = 4;
const ACTIVITY_MASK: u64 = (1 << ACTIVITY_BITS) - 1;

const DRAWN_AS: u64 = ACTIVITY_MASK;

const _: () = assert!(Activity::COUNT as u64 <= DRAWN_AS, "a run has too few bits");

#[derive(Clone, Copy)]
struct OpenRun {
    activity: Activity,
    /// The activity of the innermost call. It differs only inside an MPI call.
    innermost: Activity,
    start: Time,
    /// The activity of the run before.
    previous: Activity,
    /// In an MPI call, the number of calls that are open inside it.
    nested_calls: i32,
}

impl OpenRun {
    fn new(activity: Activity, start: Time, previous: Activity) -> OpenRun {
        OpenRun { activity, innermost: activity, start, previous, nested_calls: 0 }
    }
}

/// A stretch of time in one activity.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub span: Span,
    pub activity: Activity,
    /// The group of the innermost call.
    pub group: Group,
}

/// What the runs that have ended add up to.
#[derive(Default)]
pub(super) struct RunTotals {
    pub times: ActivityTimes,
    pub init_end: Option<Time>,
    pub finalize_start: Option<Time>,
    polling: PollingLoop,
}

impl RunTotals {
    /// Follows an event that ends `run`. Returns the activity that the run counts as.
    #[cold]
    fn follow_rare_change(&mut self, run: OpenRun, event: StackEvent, next: Activity) -> Activity {
        match run.activity {
            Activity::MpiInit => self.init_end = Some(event.time),
            Activity::Polling => {
                self.polling.leave(event.time, event.kind() == StackEventKind::LeaveCommunicating);
            }
            _ => {}
        }
        if next == Activity::MpiFinalize {
            self.finalize_start = Some(event.time);
        }
        if next == Activity::Polling {
            if run.previous != Activity::Polling {
                self.polling.stop();
            }
            if self.polling.enter(event.time) {
                return Activity::Polling;
            }
        }
        run.activity
    }
}

pub(super) struct RunWriter<'a> {
    /// The activity of each region.
    activities: &'a [Activity],
    series: SeriesWriter,
    run: OpenRun,
    pub totals: RunTotals,
}

impl<'a> RunWriter<'a> {
    pub fn new(activities: &'a [Activity]) -> RunWriter<'a> {
        let run = OpenRun::new(Activity::Outside, Time::ZERO, Activity::Outside);
        RunWriter { activities, series: SeriesWriter::default(), run, totals: RunTotals::default() }
    }

    #[inline(never)]
    pub fn push(&mut self, events: &[StackEvent], out: &mut SegmentWriter) {
        for events in events.chunks(EVENTS_PER_CHECK) {
            self.write_runs(events);
            self.series.end_chunk_if_full(CHUNK_BYTES, out);
        }
    }

    #[inline]
    fn write_runs(&mut self, events: &[StackEvent]) {
        // As a local, it stays in registers while bytes are stored.
        let mut run = self.run;
        let mut chunk = append_to(&mut self.series, run.start, &self.totals.times, events.len());
        for &event in events {
            let next = self.activities[event.inner.index()];
            if run.activity.is_mpi() {
                run.nested_calls += if event.enters() { 1 } else { -1 };
                if run.nested_calls >= 0 {
                    put_run(&mut chunk, run, run.activity, event.time, &mut self.totals.times);
                    run = OpenRun { innermost: next, start: event.time, ..run };
                    continue;
                }
            } else if next == run.activity {
                continue;
            }
            let mut counted_as = run.activity;
            if run.activity.max(next) > Activity::Mpi {
                counted_as = self.totals.follow_rare_change(run, event, next);
            }
            put_run(&mut chunk, run, counted_as, event.time, &mut self.totals.times);
            run = OpenRun::new(next, event.time, run.activity);
        }
        drop(chunk);
        self.series.extend_bounds(Bounds::of(self.run.start, run.start));
        self.run = run;
    }

    /// Returns the runs so far, with the one in progress cut at `until`. Writing can go on.
    pub fn snapshot(&mut self, until: Time, out: &mut SegmentWriter) -> Series {
        let start = self.run.start;
        let until = until.max(start);
        let mut chunk = append_to(&mut self.series, start, &self.totals.times, 1);
        put_run(&mut chunk, self.run, self.run.activity, until, &mut self.totals.times);
        drop(chunk);
        self.series.extend_bounds(Bounds::of(start, until));
        self.run.start = until;
        self.series.snapshot(out)
    }
}

/// Makes room for some runs, and writes the head if the chunk is new.
#[inline]
fn append_to<'a>(
    series: &'a mut SeriesWriter,
    start: Time,
    times: &ActivityTimes,
    max_runs: usize,
) -> Appender<'a> {
    let needs_head = series.chunk.bytes().is_empty();
    let mut chunk = series.chunk.reserve(HEAD_VARINTS + 4 * max_runs);
    if needs_head {
        chunk.put(start.0 as u64);
        for ns in times.0 {
            chunk.put(ns as u64);
        }
    }
    chunk
}

#[inline(always)]
fn put_run(
    chunk: &mut Appender,
    run: OpenRun,
    counted_as: Activity,
    end: Time,
    times: &mut ActivityTimes,
) {
    if run.innermost != counted_as {
        chunk.put_short((run.innermost as u64) << ACTIVITY_BITS | DRAWN_AS);
    }
    let ns = end - run.start;
    chunk.put_short((ns as u64) << ACTIVITY_BITS | counted_as as u64);
    times[counted_as] += ns;
}

/// Returns the start of a chunk, and the time in each activity before it.
fn read_head(chunk: &mut Decoder) -> (Time, ActivityTimes) {
    let start = Time(chunk.get() as i64);
    (start, ActivityTimes(std::array::from_fn(|_| chunk.get() as i64)))
}

#[inline(always)]
fn read_run(chunk: &mut Decoder, start: Time) -> Run {
    let activity_of =
        |number: u64| Activity::ALL.get(number as usize).copied().unwrap_or(Activity::Outside);
    let mut word = chunk.get_short();
    let mut innermost = word & ACTIVITY_MASK;
    if innermost == DRAWN_AS {
        innermost = word >> ACTIVITY_BITS;
        word = chunk.get_short();
    }
    Run {
        span: Span::new(start, start + (word >> ACTIVITY_BITS) as i64),
        activity: activity_of(word & ACTIVITY_MASK),
        group: activity_of(innermost).group(),
    }
}

/// Visits the parts of runs that are in `spans`, which must be in order.
#[inline]
pub(super) fn read_runs(
    series: &Series,
    segments: &Segments,
    mut spans: &[Span],
    mut visit: impl FnMut(Run),
) -> Result<()> {
    let mut reader = series.reader(segments);
    while let Some(mut chunk) = reader.next_chunk(|bounds| bounds.touches_any(spans))? {
        let (mut start, _) = read_head(&mut chunk);
        while !chunk.is_done() {
            let run = read_run(&mut chunk, start);
            start = run.span.end;
            // Uses up the spans that end within this run.
            loop {
                let Some(&span) = spans.first() else {
                    return Ok(());
                };
                let part = run.span.intersect(span);
                if !part.is_empty() {
                    visit(Run { span: part, ..run });
                }
                if span.end > run.span.end {
                    break;
                }
                spans = &spans[1..];
            }
        }
    }
    Ok(())
}

/// Returns parts of `span`, in order, that cover every stay in MPI of at least `min_ns` within it.
pub(super) fn long_mpi_stretches(
    series: &Series,
    segments: &Segments,
    span: Span,
    min_ns: i64,
) -> Result<Vec<Span>> {
    let mut stretches: Vec<Span> = Vec::new();
    let mut in_mpi_since = span.start;
    read_runs(series, segments, &[span], |run| {
        if !run.activity.is_mpi() {
            in_mpi_since = run.span.end;
        } else if run.span.end - in_mpi_since >= min_ns {
            let is_full = stretches.len() == MAX_STRETCHES;
            match stretches.last_mut() {
                Some(last) if is_full || last.start == in_mpi_since => last.end = run.span.end,
                _ => stretches.push(Span::new(in_mpi_since, run.span.end)),
            }
        }
    })?;
    Ok(stretches)
}

/// Returns the time in each activity before `time`, or `None` if the runs end earlier.
pub(super) fn times_before(
    series: &Series,
    segments: &Segments,
    time: Time,
) -> Result<Option<ActivityTimes>> {
    let mut reader = series.reader(segments);
    let Some(mut chunk) = reader.next_chunk(|bounds| bounds.last >= time)? else {
        return Ok(None);
    };
    let (mut start, mut times) = read_head(&mut chunk);
    while start < time && !chunk.is_done() {
        let run = read_run(&mut chunk, start);
        times[run.activity] += time.min(run.span.end) - start;
        start = run.span.end;
    }
    Ok(Some(times))
}
