//! Measures the time of some regions on each lane, iteration by iteration.
//!
//! Totals would not do: if another rank is slow in each iteration, all have the same total. So each
//! lane is cut at the ends of the calls of a *marker*, a region that all of them call equally often.
//! If only the main threads have a good one, their teams are cut at the same times.

use super::interruptions::Interruptions;
use super::marker::Usage;
use super::rules::members_of;
use crate::analysis::query::QueryContext;
use crate::analysis::run::{ThreadKind, Threads};
use crate::model::{Activity, LaneId, PollingLoop, RegionId, Result, Span, StackEvent, Time};
use rayon::prelude::*;

/// The parts of all surveys, with the factors made from them, take this much each.
const BYTES_PER_PART: usize = 64;
/// With more iterations than fit in this many parts, neighbouring ones are joined.
const MAX_PARTS: usize = 1 << 20;

pub(super) struct SurveyRequest<'a> {
    pub regions: &'a [RegionId],
    /// Sorted.
    pub lanes: Vec<LaneId>,
}

/// One lane's time in one iteration, or in several that follow each other.
#[derive(Clone, Copy, Default)]
pub(super) struct Part {
    pub span: Span,
    /// In the regions that are asked about.
    pub own_ns: i64,
    /// In `Survey::other_work`.
    pub other_ns: i64,
}

pub(super) struct Survey {
    /// The other regions in which the lanes work side by side.
    pub other_work: Vec<RegionId>,
    /// Each lane of the request with its parts. All have equally many.
    pub lanes: Vec<(LaneId, Vec<Part>)>,
}

/// Answers up to 64 requests in one pass over the lanes.
pub(super) fn survey(
    context: &QueryContext,
    threads: &Threads,
    requests: &[SurveyRequest],
) -> Result<Vec<Survey>> {
    let lane_total: usize = requests.iter().map(|request| request.lanes.len()).sum();
    let part_budget = (context.memory_bytes / 2 / BYTES_PER_PART).min(MAX_PARTS);
    let max_parts = (part_budget / lane_total.max(1)).max(1) as u64;

    let mut masks = vec![RegionMasks::default(); context.index.roles.len()];
    let mut cuts = Vec::new();
    let mut surveys = Vec::new();
    for (number, request) in requests.iter().enumerate() {
        let usage = Usage::of(context, threads, &request.lanes)?;
        let other_work = usage.other_work(context, request.regions);
        for region in request.regions {
            masks[region.index()].own |= 1 << number;
        }
        for region in &other_work {
            masks[region.index()].other |= 1 << number;
        }
        let marker = usage.choose_marker(context, threads, request.regions)?;
        if let Some(marker) = marker {
            masks[marker.region.index()].marker |= 1 << number;
        }
        let calls = marker.map_or(0, |marker| marker.calls);
        let calls_per_part = calls.div_ceil(max_parts).max(1);
        cuts.push(Cuts {
            calls_per_part,
            part_count: (calls / calls_per_part) as usize + 1,
            follows_main_thread: marker.is_some_and(|marker| marker.is_of_main_threads),
        });
        surveys.push(Survey { other_work, lanes: Vec::new() });
    }

    let interruptions = Interruptions::of(context)?;
    let surveyor = Surveyor { context, threads, requests, masks, cuts, interruptions };
    let lanes = context.definitions().drawn_lanes().iter();
    let is_main = |&lane: &LaneId| context.definitions().main_thread(lane) == lane;
    let (main_threads, others): (Vec<LaneId>, Vec<LaneId>) = lanes.partition(is_main);
    for lanes in [main_threads, others] {
        let measure = |&lane: &LaneId| surveyor.measure(lane, &surveys);
        let measured: Result<Vec<_>> = lanes.par_iter().map(measure).collect();
        for (lane, by_request) in lanes.into_iter().zip(measured?) {
            for (number, parts) in by_request {
                surveys[number].lanes.push((lane, parts));
            }
        }
    }
    for survey in &mut surveys {
        survey.lanes.sort_by_key(|(lane, _)| *lane);
    }
    Ok(surveys)
}

/// The requests to which a region means each thing, with a bit for each.
#[derive(Clone, Copy, Default)]
struct RegionMasks {
    own: u64,
    other: u64,
    marker: u64,
}

#[derive(Clone, Copy)]
struct Cuts {
    calls_per_part: u64,
    part_count: usize,
    follows_main_thread: bool,
}

/// The parts of one lane for one request, as far as they are measured.
#[derive(Clone, Default)]
struct Tally<'a> {
    /// The remaining parts of the main thread, if this lane is cut at their ends.
    leading: Option<&'a [Part]>,
    ended: Vec<Part>,
    open: Part,
    marker_calls: u64,
}

impl Tally<'_> {
    fn follow_until(&mut self, time: Time) {
        while let Some([part, rest @ ..]) = self.leading
            && part.span.end <= time
        {
            self.end_part(part.span.end);
            self.leading = Some(rest);
        }
    }

    fn end_part(&mut self, time: Time) {
        self.open.span.end = time;
        self.ended.push(self.open);
        self.open = Part { span: Span::new(time, time), ..Part::default() };
        self.marker_calls = 0;
    }
}

struct Surveyor<'a> {
    context: &'a QueryContext<'a>,
    threads: &'a Threads,
    requests: &'a [SurveyRequest<'a>],
    masks: Vec<RegionMasks>,
    cuts: Vec<Cuts>,
    interruptions: Interruptions,
}

impl Surveyor<'_> {
    /// Returns the lane's parts for each request that has it, with the number of that request.
    /// `surveys` has those of its main thread, in the order of the lanes.
    fn measure(&self, lane: LaneId, surveys: &[Survey]) -> Result<Vec<(usize, Vec<Part>)>> {
        self.context.cancel.check()?;
        let mut wanted = 0;
        for (number, request) in self.requests.iter().enumerate() {
            if request.lanes.binary_search(&lane).is_ok() {
                wanted |= 1 << number;
            }
        }
        if wanted == 0 {
            return Ok(Vec::new());
        }
        let main_thread = self.context.definitions().main_thread(lane);
        let mut tallies = vec![Tally::default(); self.requests.len()];
        for number in members_of(wanted).filter(|&number| self.cuts[number].follows_main_thread) {
            let lanes = &surveys[number].lanes;
            if let Ok(position) = lanes.binary_search_by_key(&main_thread, |(lane, _)| *lane) {
                tallies[number].leading = Some(&lanes[position].1);
            }
        }
        self.tally(lane, wanted, &mut tallies)?;
        let finish = |number: usize| {
            let mut tally = std::mem::take(&mut tallies[number]);
            tally.follow_until(Span::ALL.end);
            while tally.ended.len() < self.cuts[number].part_count {
                tally.end_part(Span::ALL.end);
            }
            (number, tally.ended)
        };
        Ok(members_of(wanted).map(finish).collect())
    }

    fn tally(&self, lane: LaneId, wanted: u64, tallies: &mut [Tally]) -> Result<()> {
        let reader = self.context.index.lane(lane);
        let roles = &self.context.index.roles;
        let range = self.context.scope.span;
        let is_worker = self.threads.kind(lane) == ThreadKind::TeamWorker;
        let mut interruptions = self.interruptions.of_lane(lane);
        let mut before = StackEvent::default();
        (before.time, _) = reader.info().lifetime.unwrap_or_default();

        let is_poll =
            |event: StackEvent| roles[event.region().index()].activity() == Activity::Polling;
        let mut add_event = |event: StackEvent| {
            let masks = self.masks[before.inner.index()];
            let span = Span::new(before.time, event.time).intersect(range);
            let is_idle = (is_worker && before.inner == RegionId::OUTSIDE)
                || (span.ns() <= PollingLoop::MAX_IDLE_GAP_NS && is_poll(event) && is_poll(before));
            if (masks.own | masks.other) & wanted != 0 && !span.is_empty() && !is_idle {
                let mut ns = span.ns();
                interruptions.visit(span, |_, interrupted_ns| ns -= interrupted_ns);
                for number in members_of((masks.own | masks.other) & wanted) {
                    tallies[number].follow_until(span.start);
                }
                for number in members_of(masks.own & wanted) {
                    tallies[number].open.own_ns += ns;
                }
                for number in members_of(masks.other & wanted) {
                    tallies[number].open.other_ns += ns;
                }
            }
            if !event.enters() {
                for number in members_of(self.masks[event.region().index()].marker & wanted) {
                    self.count_marker(&mut tallies[number], self.cuts[number], event.time);
                }
            }
            before = event;
        };
        reader.replay().advance(Span::ALL.end, &mut |_| {}, |events| {
            events.iter().copied().for_each(&mut add_event);
        })?;
        Ok(())
    }

    /// A suspended task leaves its calls more often than they are counted, so there is a limit.
    fn count_marker(&self, tally: &mut Tally, cuts: Cuts, time: Time) {
        tally.marker_calls += 1;
        let is_full = tally.leading.is_none() && tally.marker_calls == cuts.calls_per_part;
        if is_full && tally.ended.len() + 1 < cuts.part_count {
            tally.end_part(time);
        }
    }
}
