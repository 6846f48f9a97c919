//! One pass over the whole run, for as many scenarios as its rules allow.

use super::doubts::Doubts;
use super::edit::Scenario;
use super::interruptions::Interruptions;
use super::leaders::Leaders;
use super::plan::plan;
use super::receive_order::ReceiveOrder;
use super::replayer::Replayer;
use super::rules::Rules;
use super::scheduler::Scheduler;
use super::setting::Setting;
use super::step_reader::{SliceSteps, StepReader};
use super::walker::Detail;
use crate::analysis::query::QueryContext;
use crate::analysis::run::Threads;
use crate::model::{Error, LaneId, Result, Time};
use crate::store::{SegmentWriter, TimeMap};

/// What one scenario leads to.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct Outcome {
    /// How much shorter the run is.
    pub gain_ns: i64,
    /// The lane that has most time without waiting, and so sets the pace.
    pub busiest: Option<LaneId>,
    /// How much longer the waits for locks get, for each lane that counts.
    pub added_lock_waiting_ns: f64,
}

pub(super) struct Pass {
    pub outcomes: Vec<Outcome>,
    pub rules: Rules,
    pub doubts: Doubts,
    pub receive_orders: Vec<ReceiveOrder>,
    /// The predicted times of every lane in the first scenario, if there was a place to write them.
    pub maps: Vec<TimeMap>,
}

pub(super) fn run_pass(
    context: &QueryContext,
    scenarios: &[Scenario],
    out: Option<&mut SegmentWriter>,
) -> Result<Pass> {
    let index = context.index;
    if index.links().is_none() {
        return Err(Error::unusable("A prediction needs all of the trace.", "Load it again."));
    }
    let threads = Threads::of(index);
    let leaders = Leaders::of(index, &threads);
    let rules = plan(context, &threads, scenarios)?;
    let interruptions = Interruptions::of(context)?;
    let detail = if out.is_some() { Detail::EveryCall } else { Detail::BetweenRuntimeCalls };
    let setting = Setting { context, threads: &threads, leaders: &leaders, rules: &rules };

    let mut reader = StepReader::new(&setting, &interruptions, detail)?;
    let mut replayer = Replayer::new(&setting, out);
    let mut present = SliceSteps::default();
    let mut next = SliceSteps::default();
    let mut has_slice = reader.read_slice(&mut present)?;
    while has_slice {
        // Replaying takes only one thread, so the next slice is read meanwhile.
        let (replayed, read) =
            rayon::join(|| replayer.replay(&mut present), || reader.read_slice(&mut next));
        replayed?;
        has_slice = read?;
        std::mem::swap(&mut present, &mut next);
    }
    let doubts = Doubts { cycles: replayer.scheduler.cycles, ..reader.doubts() };
    let receive_orders = reader.into_receive_orders();
    let outcomes = outcomes(&setting, &mut replayer.scheduler)?;
    let maps = replayer.finish_maps(&leaders)?;
    Ok(Pass { outcomes, rules, doubts, receive_orders, maps })
}

fn outcomes(setting: &Setting, scheduler: &mut Scheduler) -> Result<Vec<Outcome>> {
    let end_shifts = end_shifts(setting, scheduler);
    let before = setting.context.index.end();
    if end_shifts.iter().any(|shift| before.0 as f64 + shift > Time::MAX.0 as f64) {
        return Err(Error::unusable(
            "The predicted run lasts for decades.",
            "Choose smaller factors.",
        ));
    }
    let counting = setting.lanes().filter(|&lane| setting.threads.counts(lane));
    let last_events: Vec<(LaneId, Time)> =
        counting.filter_map(|lane| Some((lane, setting.life(lane)?.end))).collect();

    let mut outcomes = Vec::new();
    for (scenario, end_shift) in end_shifts.into_iter().enumerate() {
        let busy_ns = |(lane, last_event): &&(LaneId, Time)| {
            let state = &scheduler.lanes[lane.index()];
            let end = state.history.end().max(*last_event);
            end.0 + (state.history.last_shifts()[scenario] - state.waiting_ns[scenario]) as i64
        };
        let lane_count = last_events.len().max(1) as f64;
        outcomes.push(Outcome {
            gain_ns: -end_shift.round() as i64,
            busiest: last_events.iter().max_by_key(busy_ns).map(|(lane, _)| *lane),
            added_lock_waiting_ns: scheduler.added_lock_waiting_ns[scenario] / lane_count,
        });
    }
    Ok(outcomes)
}

/// Returns how much later the last event of all is, in each scenario.
fn end_shifts(setting: &Setting, scheduler: &mut Scheduler) -> Vec<f64> {
    let before = setting.context.index.end();
    let mut end_shifts = vec![-(before.0 as f64); setting.rules.scenario_count()];
    for lane in setting.lanes() {
        // A tracer may close a stream only at the end of its process.
        let Some(life) = setting.context.index.gpu_work(lane).or(setting.life(lane)) else {
            continue;
        };
        // A helper thread ends with its process, whatever it has waited for.
        let creator = setting.creator_of(lane).filter(|_| !setting.threads.counts(lane));
        let leader = creator.unwrap_or(setting.leaders.of_lane(lane));
        let history = &mut scheduler.lanes[leader.index()].history;
        let shifts =
            if leader == lane { history.row_at(life.end) } else { history.last_shifts().to_vec() };
        for (end_shift, shift) in end_shifts.iter_mut().zip(shifts) {
            *end_shift = end_shift.max(shift - (before - life.end) as f64);
        }
    }
    end_shifts
}
