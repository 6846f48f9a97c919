//! Draws up the account for a range and some ranks.

use super::entry::{Entry, EntryTimes};
use super::lane_account::{LaneAccount, LaneWaits, entry_of};
use super::own_time::OwnTimes;
use super::tracing_cost::TracingCost;
use crate::analysis::gpu::GpuSurvey;
use crate::analysis::query::{Filter, QueryContext, Scope};
use crate::analysis::waits::{WaitSums, Waits};
use crate::model::{LaneId, RegionId, RegionRole, Result, RoleSet, Span, Time};
use crate::store::ProfileAccumulator;
use rayon::prelude::*;

/// What one region takes in the main part, over all lanes.
#[derive(Clone, Copy, Default)]
pub(in crate::analysis) struct RegionTime {
    /// Its exclusive time without its waits.
    pub own_ns: i128,
    pub calls: i64,
    /// Whether any thread but a main one runs it.
    pub is_on_threads: bool,
    is_unexplained: bool,
}

pub(in crate::analysis) struct Account {
    /// The range, cut to the run.
    pub span: Span,
    /// The lanes that count, in order.
    pub lanes: Vec<LaneId>,
    /// Those, and the streams and threads that they drive.
    pub working_lanes: Vec<LaneId>,
    pub times: EntryTimes,
    /// The part of the range between start-up and shut-down, for the chosen ranks. The fields below
    /// are about this part, unless they say otherwise.
    pub main_part: Scope,
    pub main_times: EntryTimes,
    pub wait_sums: WaitSums,
    pub own_times: OwnTimes,
    /// Indexed by region.
    pub regions: Vec<RegionTime>,
    pub tracing_cost: TracingCost,
    /// The part of `Entry::Tracer` that is due to tiny functions.
    pub tiny_functions_ns: i128,
    /// The part of `Entry::Files` that is in MPI.
    pub mpi_file_ns: i128,
    /// The part of `Entry::Unknown` in which ranks have no events.
    pub unrecorded_ns: i128,
    /// The part of `Entry::Runtime` from a fork until a worker begins.
    pub thread_start_ns: i128,
    /// The start-up and the shut-down by themselves, with the entries that they would otherwise
    /// have.
    pub edges: [EntryTimes; 2],
}

impl Account {
    /// Of the filter, only the choice of ranks and lanes applies. Any other would leave time out.
    pub fn of(context: &QueryContext, waits: &Waits) -> Result<Account> {
        let Filter { ranks, hidden, .. } = context.scope.filter.clone();
        let filter = Filter { ranks, hidden, ..Filter::default() };
        let span = context.scope.span.intersect(Span::new(Time::ZERO, context.index.end()));
        let mut working_lanes = context.selected_lanes();
        working_lanes.retain(|&lane| waits.threads().works(lane));
        let mut lanes = working_lanes.clone();
        lanes.retain(|&lane| waits.threads().counts(lane));

        let is_gpu_run = waits.threads().is_gpu_run;
        let gpu =
            is_gpu_run.then(|| GpuSurvey::new(context, waits.of_streams(context)?)).transpose()?;

        let main_span = waits.phases().main_part();
        let part = |part: Span| Scope { span: part.intersect(span), filter: filter.clone() };
        let main_part = part(main_span);
        let wait_sums = waits.wait_sums(&context.within(&main_part))?;
        let own_times = OwnTimes::new(main_part.span, &wait_sums);
        let main =
            sum_lanes(&context.within(&main_part), waits, gpu.as_ref(), &lanes, &own_times.waits)?;
        let edge_times = |edge: Span| -> Result<EntryTimes> {
            let scope = part(edge);
            let context = context.within(&scope);
            let lane_waits = LaneWaits::new(&waits.wait_sums(&context)?);
            Ok(sum_lanes(&context, waits, gpu.as_ref(), &lanes, &lane_waits)?.times)
        };
        let start_up = edge_times(Span::new(span.start, main_span.start))?;
        let shut_down = edge_times(Span::new(main_span.end, span.end))?;

        let mut account = Account {
            span,
            lanes,
            working_lanes,
            times: EntryTimes::default(),
            main_part,
            main_times: main.times,
            wait_sums,
            own_times,
            regions: Vec::new(),
            tracing_cost: TracingCost::default(),
            tiny_functions_ns: 0,
            mpi_file_ns: main.mpi_file_ns,
            unrecorded_ns: main.unrecorded_ns,
            thread_start_ns: main.thread_start_ns,
            edges: [start_up, shut_down],
        };
        account.add_profiles(context)?;
        if is_gpu_run {
            // What the hosts lose shows as the idle time of their GPUs.
            account.tracing_cost = TracingCost::default();
        } else {
            account.set_unexplained_calls_apart(context, waits);
        }
        let tracing_ns = account.tracing_cost.total_ns();
        account.tiny_functions_ns =
            account.main_times.transfer(Entry::Useful, Entry::Tracer, tracing_ns);
        account.add_up();
        Ok(account)
    }

    pub fn share_of(&self, ns: f64) -> f64 {
        ns / self.times.total_ns().max(1) as f64
    }

    /// Returns the entry that has the own time of a region.
    pub fn entry_of(&self, region: RegionId, role: RegionRole) -> Entry {
        if self.regions[region.index()].is_unexplained {
            return Entry::Unknown;
        }
        entry_of(role.activity())
    }

    /// Returns whether a region is a tiny function, in a run that tracing has slowed by half or more.
    pub fn is_mostly_tracer(&self, region: RegionId) -> bool {
        2 * self.tiny_functions_ns >= self.main_times[Entry::Useful]
            && self.tracing_cost.is_tiny(region)
    }

    fn add_profiles(&mut self, context: &QueryContext) -> Result<()> {
        let roles = &context.index.roles;
        let new_totals = || (vec![RegionTime::default(); roles.len()], TracingCost::default());
        let add_lane = |(regions, cost): &mut (Vec<RegionTime>, TracingCost),
                        lane,
                        profile: &ProfileAccumulator| {
            if self.lanes.binary_search(&lane).is_ok() {
                cost.add_lane(profile, roles);
            }
            for (region, total) in profile.totals() {
                regions[region.index()].own_ns += i128::from(total.exclusive_ns.max(0));
                regions[region.index()].calls += total.calls;
                regions[region.index()].is_on_threads |=
                    lane != context.definitions().main_thread(lane);
            }
        };
        self.regions = vec![RegionTime::default(); roles.len()];
        for (regions, cost) in
            self.own_times.fold(context, &self.working_lanes, new_totals, add_lane)?
        {
            self.tracing_cost.add_all(cost);
            for (total, more) in self.regions.iter_mut().zip(regions) {
                total.own_ns += more.own_ns;
                total.calls += more.calls;
                total.is_on_threads |= more.is_on_threads;
            }
        }
        Ok(())
    }

    /// Moves the time of an MPI function from transfer to the unknown, if the trace lacks the
    /// partners for half of it or more.
    fn set_unexplained_calls_apart(&mut self, context: &QueryContext, waits: &Waits) {
        let partners = waits.partners();
        // The missing partners are known only for the whole run.
        let all_lanes = context.definitions().drawn_lanes().iter();
        let lane_count = all_lanes.filter(|&lane| waits.threads().counts(lane)).count();
        let whole_ns = waits.phases().main_part().ns() as f64 * lane_count as f64;
        let part_of_run = self.main_part.span.ns() as f64 * self.lanes.len() as f64 / whole_ns;
        for (region, time) in (0..).map(RegionId).zip(&mut self.regions) {
            let role = context.index.roles[region.index()];
            if entry_of(role.activity()) != Entry::Transfer
                || role.runs_on_gpu()
                || time.own_ns == 0
            {
                continue;
            }
            let has_no_partner = RoleSet::NEED_PARTNERS.contains(role) && !partners.has_any(region);
            let missing_ns = partners.missing_ns(region) as f64 * part_of_run;
            if has_no_partner || 2.0 * missing_ns >= time.own_ns as f64 {
                time.is_unexplained = true;
                self.main_times.transfer(Entry::Transfer, Entry::Unknown, time.own_ns);
            }
        }
    }

    /// Whatever is lost at the edges of the run goes to start-up, unless it is the program's doing.
    fn add_up(&mut self) {
        self.times = self.main_times;
        for mut edge in self.edges {
            for &entry in Entry::ALL {
                if !matches!(entry, Entry::Useful | Entry::StartUp) {
                    edge.transfer(entry, Entry::StartUp, i128::MAX);
                }
            }
            self.times.add_all(&edge);
        }
    }
}

fn sum_lanes(
    context: &QueryContext,
    waits: &Waits,
    gpu: Option<&GpuSurvey>,
    lanes: &[LaneId],
    lane_waits: &LaneWaits,
) -> Result<LaneAccount> {
    let account_of = |&lane: &LaneId| {
        context.cancel.check()?;
        if let Some(gpu) = gpu.filter(|_| waits.threads().linked_lanes(lane).is_some()) {
            let span = context.scope.span.intersect(waits.threads().available(lane));
            let usage = gpu.usage_of(context.definitions().lane(lane).rank, span, None)?;
            return Ok(LaneAccount::of_gpu(&usage, lane_waits.of(lane)));
        }
        LaneAccount::of(context, waits.threads(), lane, context.scope.span, lane_waits.of(lane))
    };
    lanes.par_iter().map(account_of).try_reduce(LaneAccount::default, |a, b| Ok(a.plus(b)))
}
