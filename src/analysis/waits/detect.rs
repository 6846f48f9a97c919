//! Goes through a range slice by slice, so that memory does not grow with it.

use super::pattern::Wait;
use super::slice::{BYTES_PER_SITE, Manner, Slice};
use crate::analysis::Job;
use crate::model::{Group, LaneId, Result, Span};

const MOST_SITES: usize = 1 << 19;

/// The range, widened to hold the MPI calls at its edges: their links may lie outside it.
fn reach(job: &Job, lanes: &[LaneId]) -> Result<Span> {
    let (span, infos) = (job.span(), job.index.lane_infos());
    let mut reach = span;
    for &lane in lanes {
        let cuts = |edge| {
            infos[lane.index()].lifetime.is_some_and(|(first, last)| first < edge && edge <= last)
        };
        for edge in [span.start, span.end].into_iter().filter(|&edge| cuts(edge)) {
            job.index.lane(lane).calls(Span::through(edge, edge), job.cancel, |call| {
                if job.index.groups[call.region.index()] == Group::Mpi {
                    reach = Span::new(reach.start.min(call.start), reach.end.max(call.end + 1));
                }
            })?;
        }
    }
    Ok(reach)
}

/// Visits the one wait of each chosen call that has any in the range, and how much of it is inside.
pub(super) fn each_wait(job: &Job, mut each: impl FnMut(Wait, i64)) -> Result<()> {
    let (definitions, filter) = (job.definitions(), &job.scope.filter);
    let manners: Vec<_> =
        definitions.regions.iter().map(|region| Manner::of(&region.name)).collect();
    let mut finish = |wait: Wait| {
        let ns = wait.span().intersect(job.scope.span).ns();
        let is_chosen =
            filter.ranks.contains(definitions.lane(wait.lane).rank) && !filter.hides(wait.lane);
        if ns > 0 && is_chosen && filter.has_region(wait.call.region) {
            each(wait, ns);
        }
    };
    let (mut left, room) = (
        reach(job, &filter.lanes(definitions))?,
        (job.memory_bytes / BYTES_PER_SITE).min(MOST_SITES),
    );
    // One call's links can finish in several slices, so each lane's last wait is held back.
    let mut held: Vec<Option<Wait>> = vec![None; definitions.lanes.len()];
    let (meter, mut width) = (job.meter(left.ns() as u64), left.ns());
    while !left.is_empty() {
        let span = Span::new(left.start, left.end.min(left.start + width));
        // An instant cannot be split.
        let Some(slice) = Slice::gather(job, span, if span.ns() > 1 { room } else { usize::MAX })?
        else {
            width = (span.ns() / 4).max(1);
            continue;
        };
        let mut waits = slice.waits(job, &manners)?;
        waits.sort_unstable_by_key(|wait| (wait.lane, wait.call.step));
        for wait in waits {
            let held = &mut held[wait.lane.index()];
            held.take_if(|held| held.call.step != wait.call.step).into_iter().for_each(&mut finish);
            *held = held.take().into_iter().chain([wait]).max_by_key(Wait::precedence);
        }
        (left.start, width) =
            (span.end, if slice.sites() < room / 3 { 2 * span.ns() } else { span.ns() });
        meter.add(span.ns() as u64)?;
    }
    held.into_iter().flatten().for_each(finish);
    Ok(())
}
