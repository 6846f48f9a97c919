//! The report `gpu`: what each rank's GPU does, and why it is idle.

use super::gaps::{Gap, IdleReason};
use super::usage::{GpuSurvey, GpuUsage};
use crate::analysis::query::column_types::{Nanoseconds, Text};
use crate::analysis::query::shared_columns::{COUNT, DURATION, RANK, REGION, SHARE, START};
use crate::analysis::query::{Column, QueryContext, RowTarget, TableWriter};
use crate::analysis::waits::Waits;
use crate::model::units::percent;
use crate::model::{Rank, RegionId, Result, Span};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const SPAN: Column<Nanoseconds> = Column::new("span_ns", "First to last kernel");
const BUSY: Column<Nanoseconds> = Column::untitled("busy_ns");
pub(crate) const IDLE: Column<Nanoseconds> = Column::new("idle_ns", "Idle");
pub(crate) const COMPUTE: Column<Nanoseconds> = Column::new("compute_ns", "Compute");
const COMMUNICATION: Column<Nanoseconds> = Column::untitled("communication_ns");
const OVERLAP: Column<Nanoseconds> = Column::new("overlap_ns", "Overlapped communication");
const EXPOSED: Column<Nanoseconds> =
    Column::new("exposed_communication_ns", "Exposed communication");
const COPIES: Column<Nanoseconds> = Column::new("memory_only_ns", "Copies alone");
const WAITING: Column<Nanoseconds> = Column::new("waiting_ns", "Waiting for other ranks");
const REASON: Column<Text> = Column::untitled("reason");
const WHY: Column<Text> = Column::new("title", "Why the GPU is idle");

/// So many of the longest gaps are listed.
const LISTED_GAPS: usize = 1000;

/// What a row of the report stands for.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
pub(crate) enum GpuBy {
    #[default]
    Rank,
    Reason,
    Gap,
}

pub(in crate::analysis) fn write<'w>(
    by: GpuBy,
    context: &QueryContext,
    waits: impl FnOnce() -> Result<&'w Waits>,
    table: &mut TableWriter,
) -> Result<()> {
    let has_collectives = context.index.definitions.has_torch_ranks && by == GpuBy::Rank;
    let stream_waits =
        if has_collectives { waits()?.of_streams(context)? } else { BTreeMap::new() };
    let has_waits = !stream_waits.is_empty();
    let survey = GpuSurvey::new(context, stream_waits)?;
    let all_ranks = (0..context.definitions().processes.len() as u32).map(Rank);
    let ranks: Vec<(Rank, Span)> = all_ranks
        .filter(|&rank| context.scope.filter.ranks.contains(rank))
        .filter_map(|rank| Some((rank, survey.life_of(rank)?.intersect(context.scope.span))))
        .collect();
    if ranks.is_empty() {
        table.add_note("No kernels or copies are recorded.".into());
    }
    match by {
        GpuBy::Rank => write_ranks(&survey, &ranks, has_waits, table),
        GpuBy::Reason => write_reasons(context, &survey, &ranks, table),
        GpuBy::Gap => write_gaps(context, &survey, &ranks, table),
    }
}

fn write_ranks(
    survey: &GpuSurvey,
    ranks: &[(Rank, Span)],
    has_waits: bool,
    table: &mut TableWriter,
) -> Result<()> {
    let usages: Result<Vec<GpuUsage>> =
        ranks.par_iter().map(|&(rank, span)| survey.usage_of(rank, span, None)).collect();
    let usages = usages?;
    table.column(RANK).column(SPAN).column(BUSY).column(COMPUTE).column(COMMUNICATION);
    table.column(EXPOSED).column(OVERLAP).column(WAITING.shown_if(has_waits));
    table.column(COPIES).column(IDLE);
    if let Some(summary) = summary(&usages, has_waits) {
        table.set_summary(summary);
    }
    for (&(rank, span), usage) in ranks.iter().zip(usages) {
        table
            .row(RowTarget::Rank(rank))
            .with(RANK, rank)
            .with(SPAN, span.ns())
            .with(BUSY, usage.busy_ns())
            .with(COMPUTE, usage.compute_ns)
            .with(COMMUNICATION, usage.communication_ns)
            .with(EXPOSED, usage.exposed_communication_ns())
            .with(OVERLAP, usage.overlap_ns)
            .with(WAITING, has_waits.then_some(usage.waiting_ns))
            .with(COPIES, usage.memory_only_ns)
            .with(IDLE, usage.idle_ns)
            .push()?;
    }
    Ok(())
}

fn summary(usages: &[GpuUsage], has_waits: bool) -> Option<String> {
    let sum =
        |figure: fn(&GpuUsage) -> i64| usages.iter().map(|usage| figure(usage) as f64).sum::<f64>();
    let all_ns = Some(sum(|usage| usage.busy_ns() + usage.idle_ns)).filter(|&ns| ns > 0.0)?;
    let mut text = format!(
        "Compute {}. Exposed communication {}. Copies alone {}. Idle {}.",
        percent(sum(|usage| usage.compute_ns) / all_ns),
        percent(sum(GpuUsage::exposed_communication_ns) / all_ns),
        percent(sum(|usage| usage.memory_only_ns) / all_ns),
        percent(sum(|usage| usage.idle_ns) / all_ns),
    );
    let communication_ns = sum(|usage| usage.communication_ns);
    if has_waits && communication_ns > 0.0 {
        let share = percent(sum(|usage| usage.waiting_ns) / communication_ns);
        text += &format!(" Of all communication, {share} is waiting for the last rank.");
    }
    Some(text)
}

/// The gaps of one reason and region.
#[derive(Clone, Copy)]
struct GapTotal {
    ns: i128,
    count: u64,
    longest: Gap,
}

type GapTotals = BTreeMap<(IdleReason, Option<RegionId>), GapTotal>;

fn add_total(totals: &mut GapTotals, more: GapTotal) {
    let key = (more.longest.reason, more.longest.region());
    let total = totals.entry(key).or_insert(GapTotal { ns: 0, count: 0, ..more });
    total.ns += more.ns;
    total.count += more.count;
    if more.longest.span.ns() > total.longest.span.ns() {
        total.longest = more.longest;
    }
}

fn write_reasons(
    context: &QueryContext,
    survey: &GpuSurvey,
    ranks: &[(Rank, Span)],
    table: &mut TableWriter,
) -> Result<()> {
    let totals_of = |&(rank, span): &(Rank, Span)| {
        let mut totals = GapTotals::new();
        let mut add = |gap: Gap| {
            add_total(&mut totals, GapTotal { ns: gap.span.ns().into(), count: 1, longest: gap })
        };
        survey.usage_of(rank, span, Some(&mut add))?;
        Ok(totals)
    };
    let mut totals = GapTotals::new();
    for of_rank in ranks.par_iter().map(totals_of).collect::<Result<Vec<_>>>()? {
        of_rank.into_values().for_each(|total| add_total(&mut totals, total));
    }
    let mut totals = Vec::from_iter(totals.into_values());
    totals.sort_by_key(|total| Reverse(total.ns));
    let all_ns: f64 = ranks.iter().map(|(_, span)| span.ns() as f64).sum();

    table.column(REASON).column(WHY).column(REGION.titled("Call of the host"));
    table.column(IDLE).column(SHARE.titled("Of all GPU time")).column(COUNT.titled("Gaps"));
    for GapTotal { ns, count, longest } in totals {
        table
            .row(longest.target())
            .with(REASON, longest.reason.key())
            .with(WHY, longest.reason.label())
            .with(REGION, longest.region().map(|region| &context.definitions().region(region).name))
            .with(IDLE, ns)
            .with(SHARE, ns as f64 / all_ns)
            .with(COUNT, count)
            .push()?;
    }
    Ok(())
}

fn write_gaps(
    context: &QueryContext,
    survey: &GpuSurvey,
    ranks: &[(Rank, Span)],
    table: &mut TableWriter,
) -> Result<()> {
    let keep_longest = |gaps: &mut Vec<Gap>| {
        gaps.sort_by_key(|gap| (Reverse(gap.span.ns()), gap.span.start, gap.host));
        gaps.truncate(LISTED_GAPS);
    };
    let mut gaps = Vec::new();
    let mut count = 0;
    for &(rank, span) in ranks {
        let mut add = |gap: Gap| {
            count += 1;
            gaps.push(gap);
            if gaps.len() == 2 * LISTED_GAPS {
                keep_longest(&mut gaps);
            }
        };
        survey.usage_of(rank, span, Some(&mut add))?;
    }
    keep_longest(&mut gaps);
    if count > gaps.len() {
        table.add_note(format!(
            "These are the {LISTED_GAPS} longest. A shorter range has the others."
        ));
    }

    let definitions = context.definitions();
    table.column(RANK).column(START).column(DURATION).column(REASON).column(WHY);
    table.column(REGION.titled("Call of the host"));
    for gap in gaps {
        table
            .row(RowTarget::TimeRange(gap.span, Some(gap.host)))
            .with(RANK, definitions.lane(gap.host).rank)
            .with(START, gap.span.start)
            .with(DURATION, gap.span.ns())
            .with(REASON, gap.reason.key())
            .with(WHY, gap.reason.label())
            .with(REGION, gap.region().map(|region| &definitions.region(region).name))
            .push()?;
    }
    Ok(())
}
