//! The report `longest`: the longest calls.

use super::lane_call::{LaneCall, is_in_scope};
use super::parts::{Part, parts_of_scope};
use crate::analysis::query::{QueryContext, RowTarget, TableWriter};
use crate::model::{Call, RegionId, Result};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

const ROW_COUNT: usize = 100;

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    LaneCall::add_columns(table);
    for call in find_longest(context, ROW_COUNT)? {
        call.row(context.definitions(), table).push()?;
    }
    Ok(())
}

/// Returns a region's longest call within the scope, as the target of a row.
pub(in crate::analysis) fn longest_call_of(
    context: &QueryContext,
    region: RegionId,
) -> Result<RowTarget> {
    let region_count = context.definitions().regions.len();
    let mut scope = context.scope.clone();
    scope.filter.regions = Some((0..region_count).map(|id| id == region.index()).collect());
    let longest = find_longest(&QueryContext { scope: &scope, ..*context }, 1)?;
    Ok(longest.first().map_or(RowTarget::Nowhere, |call| call.target()))
}

/// Returns up to `count` calls, the longest first.
fn find_longest(context: &QueryContext, count: usize) -> Result<Vec<LaneCall>> {
    let search = Search { context, count, threshold_ns: AtomicI64::new(0) };
    let parts = search.promising_parts()?;
    // The long calls come first: the threshold that they set spares most blocks their decoding.
    let mut candidates = search.among_long_calls(&parts)?;
    search.keep_longest(&mut candidates);
    candidates.extend(search.among_short_calls(&parts)?);
    search.keep_longest(&mut candidates);
    Ok(candidates)
}

/// A top-k search in which each thread has its own candidates, and all share a threshold.
struct Search<'a> {
    context: &'a QueryContext<'a>,
    count: usize,
    /// `count` calls of at least this duration are known, so no shorter one matters.
    threshold_ns: AtomicI64,
}

impl Search<'_> {
    /// Leaves out the stored intervals whose longest call is beaten by those of `count` others.
    fn promising_parts(&self) -> Result<Vec<Part>> {
        let context = self.context;
        let (stored, mut parts): (Vec<Part>, Vec<Part>) =
            parts_of_scope(context)?.into_iter().partition(|part| part.stored.is_some());
        let per_thread = context.fold_items(&stored, Vec::new, |found, part| {
            found.extend(self.stored_longest_call(part)?.map(|call| (call, *part)));
            Ok(())
        })?;
        let mut best = per_thread.concat();
        best.sort_unstable_by_key(|(call, _)| call.longest_first());
        best.truncate(self.count);
        if let Some((shortest, _)) = best.get(self.count - 1) {
            self.threshold_ns.store(shortest.call.duration_ns(), Relaxed);
        }
        parts.extend(best.into_iter().map(|(_, part)| part));
        Ok(parts)
    }

    fn stored_longest_call(&self, part: &Part) -> Result<Option<LaneCall>> {
        let Some(stored) = part.stored else { return Ok(None) };
        let durations = stored.read(&self.context.index.segments)?.durations;
        let calls = durations.iter().map(|total| LaneCall { lane: part.lane, call: total.longest });
        let selected =
            calls.filter(|found| self.context.scope.filter.has_region(found.call.region));
        Ok(selected.min_by_key(LaneCall::longest_first))
    }

    /// Searches the calls that the index keeps in a series of their own.
    fn among_long_calls(&self, parts: &[Part]) -> Result<Vec<LaneCall>> {
        let context = self.context;
        let per_thread = context.fold_items(parts, Vec::new, |candidates, part| {
            let offer = |call| self.offer(candidates, part, call);
            context.index.lane(part.lane).long_calls(part.span, self.threshold_ns(), offer)
        })?;
        Ok(per_thread.concat())
    }

    /// Searches the calls that must be decoded from blocks.
    fn among_short_calls(&self, parts: &[Part]) -> Result<Vec<LaneCall>> {
        let context = self.context;
        let mut roles = (0..).map(RegionId).zip(&context.index.roles);
        let wants_only_mpi =
            roles.all(|(region, role)| role.is_mpi() || !context.scope.filter.has_region(region));
        let per_thread = context.fold_items(parts, Vec::new, |candidates, part| {
            let offer = |call| self.offer(candidates, part, call);
            let reader = context.index.lane(part.lane);
            let min_ns = self.threshold_ns();
            if min_ns > 0 && wants_only_mpi {
                reader.short_mpi_calls(part.span, min_ns, context.cancel, offer)
            } else {
                reader.short_calls(part.span, min_ns, context.cancel, offer)
            }
        })?;
        Ok(per_thread.concat())
    }

    fn threshold_ns(&self) -> i64 {
        self.threshold_ns.load(Relaxed)
    }

    fn offer(&self, candidates: &mut Vec<LaneCall>, part: &Part, call: Call) {
        if call.duration_ns() >= self.threshold_ns()
            && part.owns(call)
            && is_in_scope(call, self.context.scope)
        {
            candidates.push(LaneCall { lane: part.lane, call });
            if candidates.len() == 2 * self.count {
                self.keep_longest(candidates);
            }
        }
    }

    /// Sorts the candidates, cuts them to `count`, and raises the threshold.
    fn keep_longest(&self, candidates: &mut Vec<LaneCall>) {
        candidates.sort_unstable_by_key(LaneCall::longest_first);
        candidates.truncate(self.count);
        if let Some(shortest) = candidates.get(self.count - 1) {
            self.threshold_ns.fetch_max(shortest.call.duration_ns(), Relaxed);
        }
    }
}
