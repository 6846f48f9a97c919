//! How much of the machine's time is spent outside MPI, and how evenly? This is the POP model.

use super::{Job, Place, Rows, Unit, row};
use crate::model::{LaneId, LaneKind, Rank, Result, Span, Time};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The time that each chosen rank spends outside MPI, in the order of the ranks.
pub(super) fn outside_mpi(job: &Job, span: Span) -> Result<Vec<(i64, Reverse<Rank>)>> {
    let infos = job.index.lane_infos();
    // The thread that spends most time in MPI stands for its rank.
    let mut threads = BTreeMap::<Rank, LaneId>::new();
    for id in job.scope.filter.lanes(job.definitions()) {
        let (lane, info) = (job.definitions().lane(id), infos[id.index()]);
        if lane.kind == LaneKind::Thread && info.lifetime.is_some() {
            let kept = threads.entry(lane.rank).or_insert(id);
            *kept = if info.mpi_ns > infos[kept.index()].mpi_ns { id } else { *kept };
        }
    }
    let outside = |(&rank, &lane): (&Rank, &LaneId)| {
        job.cancel.check()?;
        let (first, last) = infos[lane.index()].lifetime.unwrap_or_default();
        let alive = span.intersect(Span::new(first, last));
        let ns =
            if alive.is_empty() { 0 } else { alive.ns() - job.index.lane(lane).mpi_ns(alive)? };
        Ok((ns, Reverse(rank)))
    };
    threads.par_iter().map(outside).collect()
}

pub(super) fn figures(job: &Job, rows: &mut Rows) -> Result<()> {
    let span = job.scope.span.intersect(Span::new(Time::ZERO, job.index.end()));
    let outside = outside_mpi(job, span)?;
    rows.columns(&[
        ("mean_ns", "Outside MPI, mean", Unit::Nanoseconds),
        ("max_ns", "Most", Unit::Nanoseconds),
        ("max_rank", "On rank", Unit::Id),
        ("load_balance", "Load balance (mean / most)", Unit::Share),
        ("communication", "Communication (most / range)", Unit::Share),
        ("parallel", "Parallel efficiency (mean / range)", Unit::Share),
    ]);
    let Some(&(max_ns, Reverse(rank))) = outside.iter().max().filter(|_| !span.is_empty()) else {
        return Ok(());
    };
    let mean = outside.iter().map(|(ns, _)| *ns as f64).sum::<f64>() / outside.len() as f64;
    let (most, length) = (max_ns as f64, span.ns() as f64);
    let balance = if max_ns > 0 { mean / most } else { 1.0 };
    rows.push(row![Place::Rank(rank); mean.round() as i64, max_ns, rank, balance, most / length, mean / length])
}
