//! The findings that are whole entries of the account, each with the waiting that it causes.

use super::blame::Blame;
use super::context::FindingsContext;
use super::finding::{Finding, FindingKind};
use super::phrases::{SPREAD_SHARE, caller_of, calls_with_mean, located};
use super::{advice, fixes};
use crate::analysis::calls::longest_call_of;
use crate::analysis::losses::Entry;
use crate::analysis::query::RowTarget;
use crate::model::units::percent;
use crate::model::{RegionId, Result, WaitKind};

/// The waiting that an entry causes is mentioned from this share of its cost.
const MIN_CAUSED_SHARE: f64 = 0.1;

const NAMED_KERNELS: usize = 3;

struct Wording {
    entry: Entry,
    kind: FindingKind,
    title: &'static str,
    lead: &'static str,
}

const WORDINGS: [Wording; 5] = [
    Wording {
        entry: Entry::Transfer,
        kind: FindingKind::MpiTime,
        title: "MPI itself takes long",
        lead: "MPI calls take long even when no partner is late.",
    },
    Wording {
        entry: Entry::Files,
        kind: FindingKind::FileIo,
        title: "Files take long",
        lead: "File operations take long even when no rank is late for them.",
    },
    Wording {
        entry: Entry::Runtime,
        kind: FindingKind::ThreadOverhead,
        title: "Managing threads takes long",
        lead: "Waking threads, and passing barriers and locks, take long even when no thread is late.",
    },
    Wording {
        entry: Entry::Gpu,
        kind: FindingKind::GpuWait,
        title: "The host waits for the GPU",
        lead: "The host has nothing to do until the GPU is done.",
    },
    Wording {
        entry: Entry::Unknown,
        kind: FindingKind::Unexplained,
        title: "Time that the trace does not explain",
        lead: "Calls block, and the trace does not say for whom.",
    },
];

/// The entries of a GPU, with the kinds of findings that are about each.
const GPU_ENTRIES: [(Entry, &[FindingKind]); 3] = {
    use FindingKind::*;
    [
        (Entry::GpuIdle, &[GpuInput, GpuSync, GpuLaunch, GpuHost, Unexplained]),
        (Entry::GpuCopies, &[GpuCopies]),
        (Entry::Transfer, &[GpuCommunication]),
    ]
};

/// Returns the findings for the large entries. If much is lost beyond these and the `others`, there
/// is a finding for that too, so a run that loses much is never silent.
pub(super) fn find(
    context: &FindingsContext,
    blame: &Blame,
    others: &[Finding],
) -> Result<Vec<Finding>> {
    let reported_ns: f64 = others.iter().map(|finding| finding.cost_ns).sum();
    let times = &context.account.main_times;
    let cost_of = |wording: &Wording| times[wording.entry] as f64 + blame.caused_by(wording.entry);
    let is_gpu_run = context.waits.threads().is_gpu_run;
    // A GPU's communication has a finding of its own.
    let is_wanted = |wording: &&Wording| !is_gpu_run || wording.entry != Entry::Transfer;
    let mut wordings: Vec<&Wording> = WORDINGS.iter().filter(is_wanted).collect();
    wordings.sort_by(|a, b| cost_of(b).total_cmp(&cost_of(a)));

    let is_much = |ns| context.is_at_least(ns, FindingKind::SmallLosses.min_share());
    let lost_ns = times.total_ns() - times[Entry::Useful] - times[Entry::StartUp];
    let mut rest_ns = lost_ns as f64 - reported_ns;
    let mut small_entries = Vec::new();
    let mut findings = Vec::new();
    for wording in wordings {
        let cost_ns = cost_of(wording);
        let is_most_of_rest = is_much(rest_ns) && 2.0 * cost_ns >= rest_ns;
        if is_most_of_rest || context.is_at_least(cost_ns, wording.kind.min_share()) {
            rest_ns -= cost_ns;
            let finding = describe(context, blame, wording, cost_ns)?;
            let fix = fixes::of_entry(context, wording.entry, finding.region, others);
            findings.push(Finding { fix, ..finding });
        } else if cost_ns > 0.0 {
            small_entries.push((wording.entry, cost_ns));
        }
    }
    if is_gpu_run {
        let reported_as = |kinds: &[FindingKind]| {
            others
                .iter()
                .filter(|other| kinds.contains(&other.kind))
                .map(|other| other.cost_ns)
                .sum::<f64>()
        };
        for (entry, kinds) in GPU_ENTRIES {
            small_entries.push((entry, (times[entry] as f64 - reported_as(kinds)).max(0.0)));
        }
        small_entries.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    }
    if is_much(rest_ns) {
        findings.push(describe_rest(context, rest_ns, &small_entries));
    }
    Ok(findings)
}

fn describe(
    context: &FindingsContext,
    blame: &Blame,
    wording: &Wording,
    cost_ns: f64,
) -> Result<Finding> {
    let mut finding = Finding::new(wording.kind, wording.title, cost_ns, wording.lead.into());
    if wording.entry == Entry::Transfer && !context.definitions().has_mpi {
        finding.title = "Communication itself takes long".into();
        finding.text = "Communication takes long even when no rank is late.".into();
    }
    if wording.entry == Entry::Gpu && !blame.gpu_work.is_empty() {
        add_kernels(context, blame, &mut finding)?;
    } else {
        add_details(context, wording.entry, &mut finding)?;
    }
    finding.advice = advice::for_entry(context, wording.entry, finding.region);
    let caused_share = 1.0 - context.account.main_times[wording.entry] as f64 / cost_ns;
    if caused_share >= MIN_CAUSED_SHARE {
        let share = percent(caused_share);
        finding.text +=
            &format!(" Others that wait or idle meanwhile make up {share} of the cost.");
    }
    Ok(finding)
}

/// Names the call in which the host waits most, and the kernels that it waits for.
fn add_kernels(context: &FindingsContext, blame: &Blame, finding: &mut Finding) -> Result<()> {
    let definitions = context.definitions();
    let by_call = context.account.wait_sums.totals.group_by(|key| (key.kind, key.region));
    if let Some(((_, call), _)) = by_call.iter().find(|((kind, _), _)| *kind == WaitKind::Gpu) {
        finding.text += &format!(" It waits most in {}.", located(definitions, *call));
    }
    let entry_ns = context.account.main_times[Entry::Gpu] as f64;
    let part = |&(kernel, ns): &(RegionId, f64)| {
        format!("{} for {}", percent((ns / entry_ns).min(1.0)), located(definitions, kernel))
    };
    let parts: Vec<String> = blame.gpu_work.iter().take(NAMED_KERNELS).map(part).collect();
    finding.text += &format!(" Of that time, it waits {}.", parts.join(", "));
    let (largest, _) = blame.gpu_work[0];
    finding.region = Some(largest);
    finding.target = longest_call_of(context.query, largest)?;
    Ok(())
}

/// Says where the time of an entry is. Some of it may be in no call at all.
fn add_details(context: &FindingsContext, entry: Entry, finding: &mut Finding) -> Result<()> {
    let account = context.account;
    let entry_ns = account.main_times[entry];
    if entry == Entry::Unknown && 2 * account.unrecorded_ns > entry_ns {
        finding.text =
            "Some ranks have no events for this time: their files are missing, or end early."
                .into();
    } else if entry == Entry::Runtime && 2 * account.thread_start_ns > entry_ns {
        let share = percent(account.thread_start_ns as f64 / entry_ns as f64);
        finding.text +=
            &format!(" Of that time, {share} passes between a fork and the start of a worker.");
    } else {
        add_largest_region(context, entry, finding)?;
    }
    Ok(())
}

fn add_largest_region(
    context: &FindingsContext,
    entry: Entry,
    finding: &mut Finding,
) -> Result<()> {
    let account = context.account;
    let all_regions = (0..).map(RegionId).zip(&account.regions);
    let in_entry =
        all_regions.filter(|(region, _)| account.entry_of(*region, context.role(*region)) == entry);
    let largest = in_entry.max_by_key(|(_, time)| time.own_ns);
    let Some((region, time)) = largest.filter(|(_, time)| time.own_ns > 0) else { return Ok(()) };

    finding.region = Some(region);
    finding.target = longest_call_of(context.query, region)?;
    let share = (time.own_ns as f64 / account.main_times[entry] as f64).min(1.0);
    let calls = calls_with_mean(time.calls, time.own_ns as f64);
    let place = located(context.definitions(), region);
    let percentage = percent(share);
    finding.text += &if share < SPREAD_SHARE {
        format!(" The time is spread widely; {place} has most, {percentage}: {calls}.")
    } else {
        format!(" Of that time, {percentage} is in {place}: {calls}.")
    };
    if let RowTarget::Call(lane, call) = finding.target {
        let stack = context.query.index.lane(lane).stack_at(call.start, context.query.cancel)?;
        let callers = &stack[..stack.len().min(call.depth as usize)];
        if let Some(caller) = caller_of(context.definitions(), region, callers) {
            finding.text += &format!(" The longest is made by {caller}.");
        }
    }
    Ok(())
}

/// `small_entries` are the parts of `cost_ns` that are no waiting, the largest first.
fn describe_rest(
    context: &FindingsContext,
    cost_ns: f64,
    small_entries: &[(Entry, f64)],
) -> Finding {
    let entries_ns: f64 = small_entries.iter().map(|(_, ns)| ns).sum();
    if let Some((largest, ns)) = small_entries.first().filter(|_| 2.0 * entries_ns > cost_ns) {
        let share = percent(context.account.share_of(*ns));
        let text = format!(
            "No one cause is large. The largest, with {share}, is: {}.",
            largest.label(context.definitions())
        );
        return Finding {
            fix: (!context.waits.threads().is_gpu_run).then(|| fixes::of_small_losses(context)),
            advice: "No one change will do much. Look at the largest part first.".into(),
            ..Finding::new(FindingKind::SmallLosses, "Small losses add up", cost_ns, text)
        };
    }
    let text = "This waiting has many small causes, and no one rank or region is behind it.";
    let mut finding =
        Finding::new(FindingKind::Waiting, "Small waits add up", cost_ns, text.into());
    finding.fix = Some(fixes::of_small_waits(context));
    finding.advice = "Synchronise less often, or overlap the exchanges with work, so that small \
                      differences cancel out."
        .into();
    let by_call =
        context.account.wait_sums.totals.group_by(|key| (key.kind == WaitKind::Gpu, key.region));
    let is_for_peer =
        |(is_for_gpu, region): (bool, RegionId)| !is_for_gpu && region != RegionId::OUTSIDE;
    if let Some(((_, region), total)) = by_call.iter().find(|(key, _)| is_for_peer(*key)) {
        let call = located(context.definitions(), *region);
        finding.text += &format!(" The call that waits most is {call}.");
        finding.target = total.largest.target();
    }
    finding
}
