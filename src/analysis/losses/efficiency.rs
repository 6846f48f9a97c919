//! The report `efficiency`: how much of the ranks' time is spent outside MPI, and how evenly.
//!
//! The figures are those of the POP (Performance Optimisation and Productivity) model, in which
//! parallel efficiency is load balance times communication efficiency. With threads, its
//! multiplicative hybrid model splits the whole efficiency into that of MPI and that of the threads.
//! Communication efficiency is serialisation, which an ideal network would leave, times transfer.

use super::account::Account;
use super::entry::Entry;
use crate::analysis::calls::profile::{MAX, MAX_RANK, MEAN};
use crate::analysis::gpu::GpuSurvey;
use crate::analysis::query::column_types::Share;
use crate::analysis::query::{Column, QueryContext, RowTarget, Scope, TableWriter};
use crate::analysis::replay::{Edit, replay};
use crate::analysis::run::{Phases, Threads};
use crate::analysis::waits::Waits;
use crate::model::{LaneId, LaneKind, Rank, Result, Span, Time};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub(crate) const LOAD_BALANCE: Column<Share> = Column::new("load_balance", "Load balance");
pub(crate) const COMMUNICATION: Column<Share> = Column::new("communication", "Communication");
pub(crate) const PARALLEL: Column<Share> = Column::new("parallel", "Parallel efficiency");
pub(crate) const THREADS: Column<Share> = Column::new("threads", "Thread efficiency");
pub(crate) const HYBRID: Column<Share> = Column::new("hybrid", "MPI and threads together");
const SERIALISATION: Column<Share> = Column::new("serialisation", "Serialisation");
const TRANSFER: Column<Share> = Column::new("transfer", "Transfer");

/// Whether communication efficiency is split into serialisation and transfer, which takes a replay.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::analysis) enum Split {
    Wanted,
    LeftOut,
}

/// Only the threads' part needs the waits, so `waits` is called only if there are threads.
pub(in crate::analysis) fn write<'w>(
    split: Split,
    context: &QueryContext,
    waits: impl FnOnce() -> Result<&'w Waits>,
    table: &mut TableWriter,
) -> Result<()> {
    let run = Span::new(Time::ZERO, context.index.end());
    let mut span = context.scope.span.intersect(run);
    let main_part = Phases::of(context.index).main_part();
    if span == run && !main_part.is_empty() {
        span = main_part;
    }
    let times = time_outside_mpi(context, span)?;
    let has_threads = has_threads(context);
    table
        .column(MEAN.titled(
            context.definitions().mpi_or("Outside MPI, mean", "Outside communication, mean"),
        ))
        .column(MAX)
        .column(MAX_RANK);
    table.column(LOAD_BALANCE).column(COMMUNICATION).column(PARALLEL);
    let hybrid_title =
        context.definitions().mpi_or("MPI and threads together", "Ranks and threads together");
    table
        .column(THREADS.shown_if(has_threads))
        .column(HYBRID.titled(hybrid_title).shown_if(has_threads));
    table.column(SERIALISATION).column(TRANSFER);
    if span.is_empty() {
        return Ok(());
    }
    let Some(busiest) = times.iter().max_by_key(|time| (time.ns, Reverse(time.rank))) else {
        return Ok(());
    };

    let mean_ns = times.iter().map(|time| time.ns as f64).sum::<f64>() / times.len() as f64;
    let max_ns = busiest.ns as f64;
    let range_ns = span.ns() as f64;
    let load_balance = if busiest.ns > 0 { mean_ns / max_ns } else { 1.0 };
    let parallel = mean_ns / range_ns;
    let hybrid = if has_threads { hybrid_efficiency(context, waits()?, span)? } else { None };
    let ideal_ns = match split {
        Split::Wanted => Some(time_on_ideal_network(context, span, table)?.clamp(max_ns, range_ns)),
        Split::LeftOut => None,
    };
    table
        .row(RowTarget::Rank(busiest.rank))
        .with(MEAN, mean_ns.round() as i64)
        .with(MAX, busiest.ns)
        .with(MAX_RANK, busiest.rank)
        .with(LOAD_BALANCE, load_balance)
        .with(COMMUNICATION, max_ns / range_ns)
        .with(PARALLEL, parallel)
        .with(THREADS, hybrid.map(|hybrid| if hybrid < parallel { hybrid / parallel } else { 1.0 }))
        .with(HYBRID, hybrid)
        .with(SERIALISATION, ideal_ns.map(|ns| if ns > 0.0 { max_ns / ns } else { 1.0 }))
        .with(TRANSFER, ideal_ns.map(|ns| ns / range_ns))
        .push()
}

/// MPI-IO is not among the time outside MPI, so here it counts as transfer.
fn time_on_ideal_network(
    context: &QueryContext,
    span: Span,
    table: &mut TableWriter,
) -> Result<f64> {
    if context.index.lane_infos().iter().all(|lane| lane.mpi_ns == 0) {
        return Ok(span.ns() as f64);
    }
    let scope = Scope { span, ..Scope::whole() };
    let context = QueryContext { scope: &scope, ..*context };
    let replayed = replay(&context, &[vec![Edit::IdealNetwork { includes_files: true }]])?;
    for warning in replayed.warnings {
        table.add_caveat(warning);
    }
    Ok((span.ns() - replayed.outcomes[0].gain_ns) as f64)
}

fn has_threads(context: &QueryContext) -> bool {
    let threads = Threads::of(context.index);
    let definitions = context.definitions();
    let mut lanes = context.selected_lanes().into_iter();
    lanes.any(|lane| threads.counts(lane) && lane != definitions.main_thread(lane))
}

/// Returns the share of all threads' time that is outside MPI and the threads' runtime, and is not
/// idle. Start-up and shut-down are left out.
fn hybrid_efficiency(context: &QueryContext, waits: &Waits, span: Span) -> Result<Option<f64>> {
    let scope = Scope { span, filter: context.scope.filter.clone() };
    let account = Account::of(&context.within(&scope), waits)?;
    let times = &account.main_times;
    let own_ns: i128 = [Entry::Useful, Entry::Files, Entry::Gpu, Entry::Tracer]
        .map(|entry| times[entry])
        .iter()
        .sum();
    let total_ns = times.total_ns();
    Ok((total_ns > 0).then(|| (own_ns - account.mpi_file_ns) as f64 / total_ns as f64))
}

/// The time that one rank spends outside MPI.
#[derive(Clone, Copy)]
struct RankTime {
    rank: Rank,
    ns: i64,
}

/// Returns the time that each selected rank spends outside MPI, in the order of the ranks.
fn time_outside_mpi(context: &QueryContext, span: Span) -> Result<Vec<RankTime>> {
    let threads = Threads::of(context.index);
    let gpu = threads.is_gpu_run.then(|| GpuSurvey::new(context, BTreeMap::new())).transpose()?;
    let time_of = |(&rank, &lane): (&Rank, &LaneId)| {
        context.cancel.check()?;
        if let Some(gpu) = gpu.as_ref().filter(|_| threads.linked_lanes(lane).is_some()) {
            let alive = span.intersect(threads.available(lane));
            let exposed_ns = gpu.usage_of(rank, alive, None)?.exposed_communication_ns();
            return Ok(RankTime { rank, ns: alive.ns() - exposed_ns });
        }
        let reader = context.index.lane(lane);
        let (first, last) = reader.info().lifetime.unwrap_or_default();
        let alive = span.intersect(Span::new(first, last));
        let ns = if alive.is_empty() { 0 } else { alive.ns() - reader.mpi_ns(alive)? };
        Ok(RankTime { rank, ns })
    };
    mpi_threads(context).par_iter().map(time_of).collect()
}

/// Returns the thread that stands for each selected rank: the one that spends most time in MPI.
/// Without MPI it is the main thread, since gloo's threads only communicate in the background.
fn mpi_threads(context: &QueryContext) -> BTreeMap<Rank, LaneId> {
    let infos = context.index.lane_infos();
    let mut threads = BTreeMap::new();
    for id in context.selected_lanes() {
        let lane = context.definitions().lane(id);
        let info = infos[id.index()];
        // A lane with no calls, such as that of a disk, is no worker.
        if lane.kind == LaneKind::Thread && info.depth > 0 {
            let best = threads.entry(lane.rank).or_insert(id);
            if context.definitions().has_mpi && info.mpi_ns > infos[best.index()].mpi_ns {
                *best = id;
            }
        }
    }
    threads
}
