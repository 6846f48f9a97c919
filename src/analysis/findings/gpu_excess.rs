//! The fix for a rank whose host or GPU has more work than the others.
//!
//! A host and its streams have no call in common at which to cut their iterations. So all lanes of a
//! rank are cut at the same times, and the excess is taken from the parts in which it has more work.

use super::context::FindingsContext;
use crate::analysis::replay::Factor;
use crate::analysis::run::ThreadKind;
use crate::analysis::structure::iterations::MainLoop;
use crate::model::{LaneId, LaneKind, Rank, RegionId, Result, Span};
use crate::store::ProfileAccumulator;
use std::collections::BTreeSet;

const EQUAL_PARTS: i64 = 32;
/// With more steps, a part has several, which bounds the time: each part is read on every sampled rank.
const MAX_PARTS: usize = 4096;
/// The usual time is the mean of at most this many ranks.
const SAMPLED_RANKS: usize = 16;

pub(super) fn equal_parts(range: Span) -> Vec<Span> {
    let cut = |part: i64| {
        range.start + (i128::from(range.ns()) * i128::from(part) / i128::from(EQUAL_PARTS)) as i64
    };
    Vec::from_iter((0..EQUAL_PARTS).map(|part| Span::new(cut(part), cut(part + 1))))
}

/// Cuts the range where a rank starts a step. A cut within a step would move some of its excess to the
/// next. Without steps, the parts are equally long.
pub(super) struct StepParts<'a> {
    context: &'a FindingsContext<'a>,
    /// The steps on the slow stream. It is `None` if a host is slow.
    on_stream: Option<MainLoop>,
}

impl<'a> StepParts<'a> {
    pub fn new(context: &'a FindingsContext<'a>, slow_lane: LaneId) -> Result<StepParts<'a>> {
        let is_stream = context.definitions().lane(slow_lane).kind == LaneKind::Stream;
        let on_stream =
            if is_stream { MainLoop::of_stream(context.query, slow_lane)? } else { None };
        Ok(StepParts { context, on_stream })
    }

    /// All ranks get equally many parts, with the same steps in them.
    pub fn of(&self, rank: Rank) -> Result<Vec<Span>> {
        let range = self.context.query.scope.span;
        let steps = match &self.on_stream {
            Some(steps) => Some(steps),
            None => self.context.main_loop()?,
        };
        let Some(steps) = steps.filter(|steps| steps.numbers_in(range).len() > 1) else {
            return Ok(equal_parts(range));
        };
        let numbers = steps.numbers_in(range);
        let steps_per_part = numbers.len().div_ceil(MAX_PARTS);
        let own_steps = self.same_steps_on(rank)?;
        let steps = own_steps.as_ref().unwrap_or(steps);

        let mut cuts = vec![range.start];
        for number in numbers.step_by(steps_per_part).skip(1) {
            cuts.push(steps.span_of(number).start.clamp(range.start, range.end));
        }
        cuts.push(range.end);
        Ok(Vec::from_iter(cuts.windows(2).map(|pair| Span::new(pair[0], pair[1]))))
    }

    /// Returns the steps on a rank's busiest stream, if it has recorded those of the slow stream.
    fn same_steps_on(&self, rank: Rank) -> Result<Option<MainLoop>> {
        let Some(slow) = &self.on_stream else { return Ok(None) };
        let query = self.context.query;
        let definitions = self.context.definitions();
        let lanes = definitions.processes[rank.index()].lanes.iter();
        let streams = lanes.filter(|&lane| definitions.lane(lane).kind == LaneKind::Stream);
        let Some(stream) = streams.max_by_key(|&lane| query.index.lane(lane).info().events) else {
            return Ok(None);
        };
        let recorded =
            |steps: &MainLoop| (steps.step_number(definitions, 0), steps.iteration_count());
        Ok(MainLoop::of_stream(query, stream)?.filter(|own| recorded(own) == recorded(slow)))
    }
}

/// At least `least_share` of each slow rank's time in the regions is taken away. The times that are
/// compared here include the waits for a GPU, which can hide an excess.
pub(super) fn factors_without_excess(
    context: &FindingsContext,
    slow: &BTreeSet<Rank>,
    regions: &[RegionId],
    parts_of: impl Fn(Rank) -> Result<Vec<Span>>,
    least_share: f64,
) -> Result<Vec<Factor>> {
    let meter = Meter { context, regions };

    let ranks = context.account.lanes.iter().map(|&lane| context.definitions().lane(lane).rank);
    let others = Vec::from_iter(ranks.filter(|rank| !slow.contains(rank)));
    let step = others.len().div_ceil(SAMPLED_RANKS).max(1);
    let sample = Vec::from_iter(others.into_iter().step_by(step));
    let mut usual = Vec::new();
    for &rank in &sample {
        let times = meter.times_of(rank, &parts_of(rank)?)?;
        usual.resize(times.len(), 0.0);
        for (usual_ns, ns) in usual.iter_mut().zip(times) {
            *usual_ns += ns / sample.len() as f64;
        }
    }

    let mut factors = Vec::new();
    for &rank in slow {
        let parts = parts_of(rank)?;
        let own = meter.times_of(rank, &parts)?;
        usual.resize(own.len(), 0.0);
        let leads = Vec::from_iter(own.iter().zip(&usual).map(|(own, usual)| own - usual));
        // A rank that does the same work a little later leads in one part, and lags in another.
        let excess_ns = leads.iter().sum::<f64>().max(0.0);
        let all_leads_ns: f64 = leads.iter().map(|ns| ns.max(0.0)).sum();
        let even_share = (least_share - excess_ns / own.iter().sum::<f64>().max(1.0)).max(0.0);
        for ((&span, own_ns), lead_ns) in parts.iter().zip(&own).zip(&leads) {
            let removed_ns = excess_ns * lead_ns.max(0.0) / all_leads_ns.max(1.0);
            let value = (1.0 - removed_ns / own_ns.max(1.0) - even_share).max(0.0);
            factors.extend(meter.lanes_of(rank).map(|lane| Factor { lane, span, value }));
        }
    }
    Ok(factors)
}

struct Meter<'a> {
    context: &'a FindingsContext<'a>,
    regions: &'a [RegionId],
}

impl Meter<'_> {
    fn lanes_of(&self, rank: Rank) -> impl Iterator<Item = LaneId> {
        let lanes = self.context.definitions().processes[rank.index()].lanes.iter();
        lanes.filter(|&lane| self.context.waits.threads().works(lane))
    }

    /// Returns the time of a rank in the regions, for each part.
    fn times_of(&self, rank: Rank, parts: &[Span]) -> Result<Vec<f64>> {
        let index = self.context.query.index;
        let mut buffer = ProfileAccumulator::new(index.roles.len());
        let mut times = vec![0.0; parts.len()];
        for lane in self.lanes_of(rank) {
            let is_driven = self.context.waits.threads().kind(lane) == ThreadKind::Driven;
            for (time, &span) in times.iter_mut().zip(parts) {
                index.lane(lane).exclusive(span, &mut buffer, |region, ns| {
                    let is_idle = is_driven && region == RegionId::OUTSIDE;
                    if !is_idle && self.regions.contains(&region) {
                        *time += ns as f64;
                    }
                })?;
            }
        }
        Ok(times)
    }
}
