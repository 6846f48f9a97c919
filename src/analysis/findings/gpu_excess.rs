//! The fix for a rank whose host or GPU has more work than the others.
//!
//! A host and its streams have no call in common at which to cut their iterations. So all lanes are
//! cut at the same times, and the excess is taken from the parts in which the rank has more work.

use super::context::FindingsContext;
use crate::analysis::replay::Factor;
use crate::analysis::run::ThreadKind;
use crate::analysis::structure::iterations::MainLoop;
use crate::model::{LaneId, LaneKind, Rank, RegionId, Result, Span};
use crate::store::ProfileAccumulator;
use std::collections::BTreeSet;

const EQUAL_PARTS: i64 = 32;
/// With more steps, a part has several.
const MAX_PARTS: usize = 256;
/// The usual time is the mean of at most this many ranks.
const SAMPLED_RANKS: usize = 16;

pub(super) fn equal_parts(range: Span) -> Vec<Span> {
    let cut = |part: i64| {
        range.start + (i128::from(range.ns()) * i128::from(part) / i128::from(EQUAL_PARTS)) as i64
    };
    Vec::from_iter((0..EQUAL_PARTS).map(|part| Span::new(cut(part), cut(part + 1))))
}

/// Cuts the range where `lane` starts a step. A cut within a step would make a steady excess seem
/// to come and go. Without steps, the parts are equally long.
pub(super) fn parts_by_step(context: &FindingsContext, lane: LaneId) -> Result<Vec<Span>> {
    let range = context.query.scope.span;
    let on_stream;
    let steps = if context.definitions().lane(lane).kind == LaneKind::Stream {
        on_stream = MainLoop::of_stream(context.query, lane)?;
        on_stream.as_ref()
    } else {
        context.main_loop()?
    };
    let Some(steps) = steps.filter(|steps| steps.numbers_in(range).len() > 1) else {
        return Ok(equal_parts(range));
    };
    let numbers = steps.numbers_in(range);
    let steps_per_part = numbers.len().div_ceil(MAX_PARTS);
    let mut cuts = vec![range.start];
    cuts.extend(numbers.step_by(steps_per_part).skip(1).map(|number| steps.span_of(number).start));
    cuts.push(range.end);
    Ok(Vec::from_iter(cuts.windows(2).map(|pair| Span::new(pair[0], pair[1]))))
}

/// At least `least_share` of each slow rank's time in the regions is taken away. The times that are
/// compared here include the waits for a GPU, which can hide an excess.
pub(super) fn factors_without_excess(
    context: &FindingsContext,
    slow: &BTreeSet<Rank>,
    regions: &[RegionId],
    parts: &[Span],
    least_share: f64,
) -> Result<Vec<Factor>> {
    let meter = Meter { context, regions, parts };

    let ranks = context.account.lanes.iter().map(|&lane| context.definitions().lane(lane).rank);
    let others = Vec::from_iter(ranks.filter(|rank| !slow.contains(rank)));
    let step = others.len().div_ceil(SAMPLED_RANKS).max(1);
    let sample = Vec::from_iter(others.into_iter().step_by(step));
    let mut usual = vec![0.0; parts.len()];
    for &rank in &sample {
        for (usual_ns, ns) in usual.iter_mut().zip(meter.times_of(rank)?) {
            *usual_ns += ns / sample.len() as f64;
        }
    }

    let mut factors = Vec::new();
    for &rank in slow {
        let own = meter.times_of(rank)?;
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
    parts: &'a [Span],
}

impl Meter<'_> {
    fn lanes_of(&self, rank: Rank) -> impl Iterator<Item = LaneId> {
        let lanes = self.context.definitions().processes[rank.index()].lanes.iter();
        lanes.filter(|&lane| self.context.waits.threads().works(lane))
    }

    /// Returns the time of a rank in the regions, for each part.
    fn times_of(&self, rank: Rank) -> Result<Vec<f64>> {
        let index = self.context.query.index;
        let mut buffer = ProfileAccumulator::new(index.roles.len());
        let mut times = vec![0.0; self.parts.len()];
        for lane in self.lanes_of(rank) {
            let is_driven = self.context.waits.threads().kind(lane) == ThreadKind::Driven;
            for (time, &span) in times.iter_mut().zip(self.parts) {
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
