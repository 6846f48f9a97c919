//! Turns the user's changes into edits, and refuses those that name nothing in the trace.

use super::edit::{Edit, Factor, Scenario};
use super::leaders::Leaders;
use crate::analysis::query::QueryContext;
use crate::analysis::run::{ThreadKind, Threads};
use crate::model::units::{counted, duration, percent};
use crate::model::{
    Change, Definitions, Error, LaneId, NumberSet, Rank, Region, RegionId, Result, Span,
};
use crate::store::{ProfileAccumulator, RegionTotal};
use rayon::prelude::*;

/// So many similar names are offered for one that is unknown.
const MAX_SUGGESTIONS: usize = 5;
/// If a region's own time is less than this share of its calls, the user may have meant the calls.
const MIN_OWN_SHARE: f64 = 0.5;

#[derive(Default)]
pub(super) struct Resolved {
    pub scenario: Scenario,
    pub warnings: Vec<String>,
}

pub(super) fn resolve(context: &QueryContext, changes: &[Change]) -> Result<Resolved> {
    let threads = Threads::of(context.index);
    let leaders = Leaders::of(context.index, &threads);
    let mut resolver = Resolver { context, threads, leaders, resolved: Resolved::default() };
    for change in changes {
        match change {
            Change::Scale { region, factor, on } => resolver.add_scale(region, *factor, on)?,
            Change::Balance { region } => resolver.add_balance(region)?,
            Change::IdealNetwork => {
                resolver.resolved.scenario.push(Edit::IdealNetwork { includes_files: false });
            }
        }
    }
    Ok(resolver.resolved)
}

struct Resolver<'a> {
    context: &'a QueryContext<'a>,
    threads: Threads,
    leaders: Leaders,
    resolved: Resolved,
}

impl Resolver<'_> {
    fn add_scale(&mut self, name: &str, factor: f64, on: &str) -> Result<()> {
        if !(0.0..=Change::MAX_FACTOR).contains(&factor) {
            let cause = format!("The factor of {name} is {factor}.");
            return Err(Error::unusable(
                cause,
                format!("Choose one from 0 to {}.", Change::MAX_FACTOR),
            ));
        }
        let regions = regions_named(self.context.definitions(), name)?;
        let lanes = if on.is_empty() {
            self.context.selected_lanes()
        } else {
            lanes_named(self.context.definitions(), on)?
        };
        self.lanes_that_run(name, &regions, &lanes)?;
        self.resolved.scenario.push(Edit::scale(regions, &lanes, factor));
        Ok(())
    }

    fn add_balance(&mut self, name: &str) -> Result<()> {
        let regions = regions_named(self.context.definitions(), name)?;
        let is_work = |region: &RegionId| self.context.index.roles[region.index()].is_work();
        if !regions.iter().all(is_work) {
            let cause = format!(
                "{name} is a call that communicates or synchronises, and has no work to share."
            );
            return Err(Error::unusable(cause, "Balance the code that it waits for."));
        }
        let running = self.lanes_that_run(name, &regions, &self.context.selected_lanes())?;
        if running.is_empty() {
            return Ok(());
        }
        let edit = balance(self.context, &self.threads, regions, &running);
        // Where most run it, the rest may be meant for other work, as a master is.
        if let Edit::Balance { lanes, .. } = &edit
            && (running.len() + 1..2 * running.len()).contains(&lanes.len())
        {
            self.resolved.warnings.push(format!(
                "{} of the {} that get a share of {name} did not run it. --ranks chooses who shares it.",
                lanes.len() - running.len(),
                lanes.len()
            ));
        }
        self.resolved.scenario.push(edit);
        Ok(())
    }

    /// Returns those of `lanes` that run the regions, and warns if a change of them means little.
    fn lanes_that_run(
        &mut self,
        name: &str,
        regions: &[RegionId],
        lanes: &[LaneId],
    ) -> Result<Vec<LaneId>> {
        if regions == [RegionId::OUTSIDE] {
            let is_worker = |lane: &LaneId| self.threads.kind(*lane) == ThreadKind::TeamWorker;
            return Ok(lanes.iter().copied().filter(|lane| !is_worker(lane)).collect());
        }
        let mut running = Vec::new();
        let mut sum = [0.0; 2];
        for (&lane, total) in lanes.iter().zip(totals(self.context, regions, lanes)?) {
            if total.calls > 0 {
                running.push(lane);
                sum[0] += total.exclusive_ns as f64;
                sum[1] += total.inclusive_ns as f64;
            }
        }
        let [own_ns, inclusive_ns] = sum;
        let warnings = &mut self.resolved.warnings;
        if running.is_empty() {
            warnings.push(format!("{name} is never called there, so that change has no effect."));
        } else if !running.iter().any(|&lane| self.leaders.is_replayed(lane)) {
            let cause = format!("{name} runs only on lanes for which no recorded call waits.");
            return Err(Error::unusable(cause, "The effect of changing it cannot be predicted."));
        } else if own_ns < MIN_OWN_SHARE * inclusive_ns
            && !self.context.index.roles[regions[0].index()].is_mpi()
        {
            warnings.push(format!(
                "Only the own time of {name} is changed: {}, or {} of its calls. The rest is in the \
                 functions that it calls.",
                duration((own_ns / running.len() as f64) as i64),
                percent(own_ns / inclusive_ns)
            ));
        }
        Ok(running)
    }
}

/// Returns the total of the regions on each of the lanes, in the range of the query.
fn totals(
    context: &QueryContext,
    regions: &[RegionId],
    lanes: &[LaneId],
) -> Result<Vec<RegionTotal>> {
    let new_profile = || ProfileAccumulator::new(context.index.roles.len());
    let total_of = |profile: &mut ProfileAccumulator, &lane: &LaneId| {
        profile.clear();
        context.index.lane(lane).tally(context.scope.span, profile)?;
        let mut sum = RegionTotal::default();
        for (_, total) in profile.totals().filter(|(region, _)| regions.contains(region)) {
            sum.add(total, 1);
        }
        Ok(sum)
    };
    lanes.par_iter().map_init(new_profile, total_of).collect()
}

/// Returns the edit that shares the work in some regions among the peers of those that run them:
/// all threads if any but a main one does, or else all ranks. A lone rank shares it with its team.
pub(in crate::analysis) fn balance(
    context: &QueryContext,
    threads: &Threads,
    regions: Vec<RegionId>,
    running: &[LaneId],
) -> Edit {
    let is_main = |lane: &LaneId| threads.kind(*lane) == ThreadKind::Main;
    let mut lanes = context.selected_lanes();
    lanes.retain(|&lane| threads.counts(lane));
    if running.iter().any(|&lane| threads.kind(lane) == ThreadKind::Driven) {
        lanes = running.to_vec();
    } else if running.iter().all(is_main) {
        let thread_count = lanes.len();
        lanes.retain(is_main);
        if let [lane] = lanes[..] {
            let factor = Factor { lane, span: Span::ALL, value: 1.0 / thread_count as f64 };
            return Edit::Scale { regions, factors: vec![factor] };
        }
    }
    Edit::Balance { regions, lanes }
}

/// Finds a region by its recorded name, by its name for people, or by that of a C++ function alone.
fn regions_named(definitions: &Definitions, name: &str) -> Result<Vec<RegionId>> {
    let matching = |is_match: &dyn Fn(&Region) -> bool| -> Vec<RegionId> {
        let all = (0..).map(RegionId).zip(&definitions.regions);
        all.filter(|(_, region)| is_match(region)).map(|(id, _)| id).collect()
    };
    let mut regions = matching(&|region| region.name == name || region.label() == name);
    if regions.is_empty() {
        regions = matching(&|region| function_name(region.label()) == name);
    }
    if !regions.is_empty() && !name.is_empty() {
        return Ok(regions);
    }
    let lowercase = name.to_lowercase();
    let similar = matching(&|region| region.label().to_lowercase().contains(&lowercase));
    let labels: Vec<&str> =
        similar.iter().take(MAX_SUGGESTIONS).map(|&id| definitions.region(id).label()).collect();
    let advice = if labels.is_empty() {
        "`ranklane report profile` lists the regions.".into()
    } else {
        format!("Did you mean: {}?", labels.join("; "))
    };
    Err(Error::unusable(format!("The trace has no region called '{name}'."), advice))
}

/// Leaves out the return type and the parameters.
fn function_name(label: &str) -> &str {
    let before_parameters = label.split('(').next().unwrap_or(label).trim_end();
    before_parameters.rsplit(' ').next().unwrap_or(label)
}

/// Parses a list such as `0-3,8.1`. A rank stands for all its threads.
fn lanes_named(definitions: &Definitions, list: &str) -> Result<Vec<LaneId>> {
    let advice = "Name ranks as in 0-3,8, and threads as RANK.THREAD. Both count from 0.";
    let numbers = |text: &str| {
        text.parse::<NumberSet>().map_err(|_| {
            Error::unusable(format!("'{list}' is no list of ranks or threads."), advice)
        })
    };
    let mut lanes = Vec::new();
    for part in list.split(',') {
        let (ranks, threads) = match part.split_once('.') {
            Some((ranks, threads)) => (numbers(ranks)?, numbers(threads)?),
            None => (numbers(part)?, NumberSet::default()),
        };
        let rank_count = definitions.processes.len();
        if let Some(rank) = ranks.highest().filter(|&rank| rank as usize >= rank_count) {
            let ranks = counted(rank_count as u64, "rank");
            return Err(Error::unusable(
                format!("There is no rank {rank}: the trace has {ranks}."),
                advice,
            ));
        }
        let processes = (0..).map(Rank).zip(&definitions.processes);
        for (rank, process) in processes.filter(|(rank, _)| ranks.contains(*rank)) {
            if let Some(thread) =
                threads.highest().filter(|&thread| thread as usize >= process.lanes.len())
            {
                let count = counted(process.lanes.len() as u64, "thread");
                let cause = format!("Rank {} has no thread {thread}: it has {count}.", rank.0);
                return Err(Error::unusable(cause, advice));
            }
            let positions = (0..).zip(process.lanes.iter());
            lanes.extend(
                positions
                    .filter(|(thread, _)| threads.contains_number(*thread))
                    .map(|(_, lane)| lane),
            );
        }
    }
    lanes.sort_unstable();
    lanes.dedup();
    Ok(lanes)
}
