//! Cuts the run into iterations, at the calls of a region that is detected or that the user names.

use super::detect::{LoopMarker, detect_marker};
use super::survey::{WorkClock, for_each_stack_event};
use crate::analysis::query::QueryContext;
use crate::model::{
    Definitions, Error, GpuLink, GpuLinkKind, LaneId, RegionId, RegionRole, Result, Span, Time,
};
use crate::store::{Bounds, LinkRecord, ProfileAccumulator};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::ops::Range;

/// Later iterations are left out, which bounds the memory.
pub(super) const MAX_ITERATIONS: usize = 1 << 22;

/// What the user has said to end an iteration: every `every`-th call of a region.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct IterationEnd {
    pub region: String,
    pub every: u32,
}

/// Selects one iteration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum IterationChoice {
    /// The iteration with this number, counted from zero.
    Number(u64),
    /// The first that starts at this time or later.
    From(Time),
    /// The last that starts before this time.
    Before(Time),
}

/// Returns the number and the range of one iteration. Without `ends_with`, the loop is detected.
pub(crate) fn iteration(
    context: &QueryContext,
    ends_with: Option<&IterationEnd>,
    selector: IterationChoice,
) -> Result<Option<(u64, Span)>> {
    let Some(main_loop) = MainLoop::find(context, ends_with)? else { return Ok(None) };
    let Some(number) = main_loop.select(selector) else { return Ok(None) };
    Ok(Some((number as u64, main_loop.span_of(number))))
}

pub(in crate::analysis) struct MainLoop {
    pub(super) marker: LoopMarker,
    /// The lane whose calls of the marker are used.
    pub lane: LaneId,
    /// The start of the first iteration, and then the end of each.
    edges: Vec<Time>,
    /// In a training, the region of each step.
    steps: Vec<RegionId>,
}

impl MainLoop {
    /// `ends_with` names the call that ends each iteration. Without it, the loop is detected on the
    /// main thread with the most events.
    pub fn find(
        context: &QueryContext,
        ends_with: Option<&IterationEnd>,
    ) -> Result<Option<MainLoop>> {
        if let Some(end) = ends_with {
            return MainLoop::ending_with(context, end).map(Some);
        }
        let busiest = main_threads(context.definitions())
            .max_by_key(|&lane| (context.index.lane(lane).info().events, Reverse(lane)));
        let Some(lane) = busiest else { return Ok(None) };
        if let Some(steps) = MainLoop::of_steps(context, lane)? {
            return Ok(Some(steps));
        }
        let Some(marker) = detect_marker(context, lane)? else { return Ok(None) };
        MainLoop::cut(context, marker, lane).map(Some)
    }

    /// Returns the steps of a training as a stream goes through them, which may be long after its
    /// host. A step starts with the first work that it has launched there.
    pub fn of_stream(context: &QueryContext, stream: LaneId) -> Result<Option<MainLoop>> {
        let index = context.index;
        let Some(on_host) = MainLoop::of_steps(context, index.definitions.main_thread(stream))?
        else {
            return Ok(None);
        };
        let Some(links) = index.links() else { return Ok(None) };
        let (_, last_event) = index.lane(stream).info().lifetime.unwrap_or_default();
        let mut edges = vec![last_event; on_host.edges.len()];
        let is_wanted = |bounds: &Bounds| bounds.lanes.contains(stream);
        GpuLink::scan(&links.gpu_links, &index.segments, context.cancel, is_wanted, |link| {
            let passed = on_host.edges.partition_point(|&edge| edge <= link.from.time);
            if link.kind == GpuLinkKind::Launch && link.to.lane == stream && passed > 0 {
                edges[passed - 1] = edges[passed - 1].min(link.to.time);
            }
        })?;
        // A step that launches nothing is empty.
        for number in (0..on_host.iteration_count()).rev() {
            edges[number] = edges[number].min(edges[number + 1]);
        }
        Ok((edges[0] < last_event).then_some(MainLoop { edges, ..on_host }))
    }

    pub fn span(&self) -> Span {
        Span::new(self.edges[0], self.edges[self.iteration_count()])
    }

    pub fn iteration_count(&self) -> usize {
        self.edges.len() - 1
    }

    pub fn span_of(&self, number: usize) -> Span {
        Span::new(self.edges[number], self.edges[number + 1])
    }

    /// Returns the iterations that have some of `span`.
    pub fn numbers_in(&self, span: Span) -> Range<usize> {
        let first = self.edges[1..].partition_point(|&end| end <= span.start);
        let end = self.edges[..self.iteration_count()].partition_point(|&start| start < span.end);
        first..end.max(first)
    }

    pub fn number_at(&self, time: Time) -> Option<usize> {
        self.numbers_in(Span::through(time, time)).next()
    }

    /// Returns the number that a training gives to an iteration, as the 7 of `ProfilerStep#7`.
    pub fn step_number(&self, definitions: &Definitions, iteration: usize) -> Option<u64> {
        let name = &definitions.region(*self.steps.get(iteration)?).name;
        name.rsplit_once('#')?.1.parse().ok()
    }

    fn select(&self, selector: IterationChoice) -> Option<usize> {
        let starts = &self.edges[..self.iteration_count()];
        let count_before = |time| starts.partition_point(|&start| start < time);
        let number = match selector {
            IterationChoice::Number(number) => usize::try_from(number).ok()?,
            IterationChoice::From(time) => count_before(time),
            IterationChoice::Before(time) => count_before(time).checked_sub(1)?,
        };
        if number < self.iteration_count() { Some(number) } else { None }
    }

    /// Returns the steps of a training, if the lane has any.
    fn of_steps(context: &QueryContext, lane: LaneId) -> Result<Option<MainLoop>> {
        if !context.index.lane(lane).usage().roles.contains(RegionRole::Step) {
            return Ok(None);
        }
        let mut steps = Vec::new();
        let mut edges = Vec::new();
        let mut last_end = Time::ZERO;
        for_each_stack_event(context, lane, |event| {
            if context.index.roles[event.region().index()] != RegionRole::Step
                || edges.len() == MAX_ITERATIONS
            {
                return;
            }

            last_end = event.time;
            if event.enters() {
                edges.push(event.time);
                steps.push(event.region());
            }
        })?;
        edges.push(last_end);
        let marker = steps.first().copied().map(LoopMarker::body);
        Ok(marker.map(|marker| MainLoop { marker, lane, edges, steps }))
    }

    /// Cuts at the calls of a region, on the lane that calls it most often.
    fn ending_with(context: &QueryContext, end: &IterationEnd) -> Result<MainLoop> {
        let name = end.region.as_str();
        let no_such_call = || {
            Error::unusable(
                format!("The trace has no call named {name}."),
                "`ranklane report profile` lists the names.",
            )
        };
        let mut regions = context.definitions().regions.iter();
        let position = regions.position(|region| region.name == name || region.label() == name);
        let region = RegionId(position.ok_or_else(no_such_call)? as u32);
        let lane = lane_with_most_calls(context, region)?.ok_or_else(no_such_call)?;
        MainLoop::cut(context, LoopMarker::every(end.every.max(1) as usize, region), lane)
    }

    fn cut(context: &QueryContext, marker: LoopMarker, lane: LaneId) -> Result<MainLoop> {
        let calls = MarkerCalls::read(context, marker, lane)?;
        // Turns that are cut at their work have no telling start before the first cut.
        if marker.min_work_ns.is_some() && !calls.iteration_ends.is_empty() {
            return Ok(MainLoop { marker, lane, edges: calls.iteration_ends, steps: Vec::new() });
        }
        let start = start_of_first_iteration(context, marker, lane, &calls)?;
        let mut edges = calls.iteration_ends;
        edges.insert(0, start);
        Ok(MainLoop { marker, lane, edges, steps: Vec::new() })
    }
}

/// Returns the first lane of each process.
pub(super) fn main_threads(definitions: &Definitions) -> impl Iterator<Item = LaneId> {
    let with_lanes = definitions.processes.iter().filter(|process| !process.lanes.is_empty());
    with_lanes.map(|process| process.lanes.first())
}

/// Returns `None` if no lane calls the region.
fn lane_with_most_calls(context: &QueryContext, region: RegionId) -> Result<Option<LaneId>> {
    let mut profile = ProfileAccumulator::new(context.index.groups.len());
    let mut best_lane = None;
    let mut best_calls = 0;
    for lane in context.definitions().drawn_lanes().iter() {
        context.cancel.check()?;
        profile.clear();
        context.index.lane(lane).tally(Span::ALL, &mut profile)?;
        if let Some((_, total)) = profile.totals().find(|(other, _)| *other == region)
            && total.calls > best_calls
        {
            best_lane = Some(lane);
            best_calls = total.calls;
        }
    }
    Ok(best_lane)
}

/// Where a lane calls the marker.
#[derive(Default)]
struct MarkerCalls {
    first_entry: Option<Time>,
    iteration_ends: Vec<Time>,
    /// The positions of the stack events that end the first two iterations.
    first_end_positions: Vec<u64>,
    /// How many calls more than usual lie between the first two cuts.
    extra_calls_of_first: usize,
}

/// The end of a call of the marker.
struct Exit {
    time: Time,
    position: u64,
    /// The lane's work up to here.
    work_ns: i64,
}

impl MarkerCalls {
    fn read(context: &QueryContext, marker: LoopMarker, lane: LaneId) -> Result<MarkerCalls> {
        let mut found = MarkerCalls::default();
        let mut next_position = 0;
        let mut open_calls = 0u32;
        let mut work = WorkClock::default();
        let mut exits = Vec::new();
        for_each_stack_event(context, lane, |event| {
            let position = next_position;
            next_position += 1;
            let work_ns = work.advance(context, event);
            if event.region() != marker.region {
                return;
            }
            found.first_entry.get_or_insert(event.time);
            open_calls = if event.enters() { open_calls + 1 } else { open_calls.saturating_sub(1) };
            if open_calls == 0 {
                exits.push(Exit { time: event.time, position, work_ns });
                // A turn may have almost twice the usual calls.
                if exits.len() == 2 * marker.calls_per_turn {
                    found.take_turn(marker, &mut exits);
                }
            }
        })?;
        while exits.len() >= marker.calls_per_turn {
            found.take_turn(marker, &mut exits);
        }
        // If the cuts fall inside the program's own steps, the first iteration has the head of a step
        // too, and the last step has only its tail.
        if let Some(last) = exits.last()
            && exits.len() + found.extra_calls_of_first >= marker.calls_per_turn
        {
            found.end_iteration(last.time, last.position);
        }
        Ok(found)
    }

    /// Ends an iteration at one of the exits, and removes the exits up to that.
    fn take_turn(&mut self, marker: LoopMarker, exits: &mut Vec<Exit>) {
        let usual_last = marker.calls_per_turn - 1;
        let is_before_work = |&last: &usize| {
            let work_ns = exits[last + 1].work_ns - exits[last].work_ns;
            marker.min_work_ns.is_none_or(|min_ns| work_ns >= min_ns)
        };
        let last = (usual_last..exits.len() - 1).find(is_before_work).unwrap_or(usual_last);
        if self.iteration_ends.len() == 1 {
            self.extra_calls_of_first = last - usual_last;
        }
        self.end_iteration(exits[last].time, exits[last].position);
        exits.drain(..=last);
    }

    fn end_iteration(&mut self, time: Time, position: u64) {
        if self.iteration_ends.len() < MAX_ITERATIONS {
            self.iteration_ends.push(time);
        }
        if self.first_end_positions.len() < 2 {
            self.first_end_positions.push(position);
        }
    }
}

/// A marker that only ends iterations does not show where the first one starts. That one is then
/// taken to have as many stack events as the second.
fn start_of_first_iteration(
    context: &QueryContext,
    marker: LoopMarker,
    lane: LaneId,
    calls: &MarkerCalls,
) -> Result<Time> {
    if marker.is_loop_body
        && let Some(first_entry) = calls.first_entry
    {
        return Ok(first_entry);
    }
    let (mut start, _) = context.index.lane(lane).info().lifetime.unwrap_or_default();
    if let [first_end, second_end] = calls.first_end_positions[..]
        && let Some(position) = first_end.checked_sub(second_end - first_end)
        && let Some(time) = time_of_event(context, lane, position, calls.iteration_ends[0])?
    {
        start = time;
    }
    Ok(calls.first_entry.map_or(start, |first_entry| start.min(first_entry)))
}

/// Returns the time of a lane's stack event at `position`, if that is no later than `latest`.
fn time_of_event(
    context: &QueryContext,
    lane: LaneId,
    position: u64,
    latest: Time,
) -> Result<Option<Time>> {
    let mut time = None;
    let mut events_before = 0;
    context.index.lane(lane).replay().advance(latest + 1, &mut |_| {}, |events| {
        if let Some(offset) = position.checked_sub(events_before)
            && let Some(event) = events.get(offset as usize)
        {
            time = Some(event.time);
        }
        events_before += events.len() as u64;
    })?;
    Ok(time)
}
