//! Writes one large batch of a lane's stack events on several threads.
//!
//! The pyramid is the most work, so the batch is cut into a stretch of time for each thread, which
//! summarises it. The lane's other writers each need all events in order, and go to whichever thread
//! is free.

use super::column::ColumnAccumulator;
use super::column_tree::{Branches, Column, ColumnTree, LEAF_EVENTS, leaf_boundary};
use super::pyramid::PyramidWriter;
use super::summary::Summary;
use crate::model::{Error, RegionId, Result, Span, StackEvent};
use crate::store::disk::SegmentWriter;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// With more, the stretches would take less time than the other writers do.
const MAX_STRETCHES: usize = 4;

/// What a further thread needs.
pub(crate) struct Helper<'h, 'a> {
    pub(super) accumulator: &'h mut ColumnAccumulator,
    pub(super) out: &'h mut SegmentWriter<'a>,
}

/// Gives the batch to one writer.
pub(super) type Job<'j> = Box<dyn FnOnce(&mut SegmentWriter) + Send + 'j>;

/// A stretch of time from one leaf's start to another's.
struct Stretch {
    span: Span,
    /// The positions of its events in the batch.
    events: Range<usize>,
}

/// Pushes `events` to the pyramid, and runs the `jobs`. `stack` has the calls that are open before
/// the events.
pub(super) fn write(
    events: &[StackEvent],
    stack: &[RegionId],
    pyramid: &mut PyramidWriter,
    jobs: Vec<Job>,
    out: &mut SegmentWriter,
    helpers: &mut [Helper],
) -> Result<()> {
    let stretches = later_stretches(events, MAX_STRETCHES.min(1 + helpers.len()));
    let own_end = stretches.first().map_or(events.len(), |first| first.events.start);
    let rest_start = stretches.last().map_or(events.len(), |last| last.events.end);
    let jobs = Mutex::new(jobs.into_iter());
    let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    let run_jobs = |out: &mut SegmentWriter| {
        while let Some(job) = next_job() {
            job(out);
        }
    };

    std::thread::scope(|scope| -> Result<()> {
        let mut threads = Vec::new();
        for (number, helper) in helpers.iter_mut().enumerate() {
            let stretch = stretches.get(number);
            threads.push(scope.spawn(move || {
                let summarised =
                    stretch.map(|stretch| summarise(events, stack, stretch, helper.accumulator));
                run_jobs(helper.out);
                helper.out.flush().map(|()| summarised)
            }));
        }
        pyramid.push(&events[..own_end], out);
        if let Some(first) = stretches.first() {
            pyramid.complete(first.span.start, out);
        }
        run_jobs(out);
        for thread in threads {
            if let Some((branches, columns)) = thread.join().map_err(Error::from_panic)?? {
                pyramid.append(branches, &columns, out);
            }
        }
        Ok(())
    })?;
    pyramid.push(&events[rest_start..], out);
    Ok(())
}

/// Cuts `events` into about `count` stretches, and returns all but the first. A few events are left
/// after the last.
fn later_stretches(events: &[StackEvent], count: usize) -> Vec<Stretch> {
    let usable = events.len().saturating_sub(2 * LEAF_EVENTS);
    let positions = (1..=count).map(|number| usable * number / count);
    let mut cuts =
        Vec::from_iter(positions.filter_map(|position| leaf_boundary(&events[position..])));
    cuts.sort_unstable();
    cuts.dedup();
    let count_before = |time| events.partition_point(|event| event.time < time);
    let stretch = |&[start, end]: &[_; 2]| Stretch {
        span: Span::new(start, end),
        events: count_before(start)..count_before(end),
    };
    cuts.array_windows().map(stretch).collect()
}

fn summarise(
    events: &[StackEvent],
    stack: &[RegionId],
    stretch: &Stretch,
    accumulator: &mut ColumnAccumulator,
) -> (Branches, Vec<(Column, Summary)>) {
    let stack = stack_after(stack, &events[..stretch.events.start]);
    let mut tree = ColumnTree::new(accumulator, stretch.span.start, &stack);
    let mut columns = Vec::new();
    let mut keep = |column: Column, summary: &Summary| columns.push((column, summary.clone()));
    tree.complete(&events[stretch.events.clone()], stretch.span.end, &mut keep);
    (tree.into_branches(), columns)
}

/// Each event names the call that is innermost after it, so the loop needs no branch on its kind.
fn stack_after(before: &[RegionId], events: &[StackEvent]) -> Vec<RegionId> {
    let mut stack = [&[RegionId::OUTSIDE], before].concat();
    let mut depth = before.len();
    for event in events {
        depth = depth + 2 * usize::from(event.enters()) - 1;
        match stack.get_mut(depth) {
            Some(innermost) => *innermost = event.inner,
            None => stack.push(event.inner),
        }
    }
    stack[1..=depth].to_vec()
}
