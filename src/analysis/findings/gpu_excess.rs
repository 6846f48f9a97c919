//! The fix for a rank whose host or GPU has more work than the others.
//!
//! A host and its streams have no call in common at which to cut their iterations. So the range is
//! cut by time, and the excess is taken from the parts in which the rank is ahead of the others.

use super::context::FindingsContext;
use crate::analysis::replay::Factor;
use crate::analysis::run::ThreadKind;
use crate::model::{LaneId, Rank, RegionId, Result, Span};
use crate::store::ProfileAccumulator;
use std::collections::BTreeSet;

const PARTS: i64 = 32;
/// The usual time is the mean of at most this many ranks.
const SAMPLED_RANKS: usize = 16;

/// At least `least_share` of each slow rank's time in the regions is taken away. The times that are
/// compared here include the waits for a GPU, which can hide an excess.
pub(super) fn factors_without_excess(
    context: &FindingsContext,
    slow: &BTreeSet<Rank>,
    regions: &[RegionId],
    range: Span,
    least_share: f64,
) -> Result<Vec<Factor>> {
    let cut = |part: i64| {
        range.start + (i128::from(range.ns()) * i128::from(part) / i128::from(PARTS)) as i64
    };
    let parts = Vec::from_iter((0..PARTS).map(|part| Span::new(cut(part), cut(part + 1))));
    let meter = Meter { context, regions, parts: &parts };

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
