//! The report `tiny-functions`: those that are called so often, and do so little, that the next
//! recording should leave them out.

use crate::analysis::query::column_types::Nanoseconds;
use crate::analysis::query::shared_columns::{CALLS, REGION, SHARE};
use crate::analysis::query::{Column, QueryContext, RowTarget, Scope, TableWriter};
use crate::model::{LaneId, RegionId, RegionRole, Result, Span, StackEvent};
use crate::store::ProfileAccumulator;
use std::cmp::Reverse;

const PER_CALL: Column<Nanoseconds> = Column::new("mean_ns", "A call takes");

/// A function is listed if some lane calls it at least this often,
const MIN_CALLS: i64 = 1_000;
/// and a call takes at most this long, with all that it calls. Recording it then adds 1% or more.
const MAX_CALL_NS: i64 = 10_000;

#[derive(Clone, Copy, Default)]
struct Function {
    calls: u64,
    most_calls_on_a_lane: i64,
    inclusive_ns: i128,
    /// Whether it ever calls MPI, the threads' runtime or the like. Without it, those calls would
    /// have no place in the call tree.
    leads_to_runtime: bool,
}

impl Function {
    fn mean_ns(&self) -> i64 {
        (self.inclusive_ns / i128::from(self.calls.max(1))) as i64
    }
}

struct Survey {
    functions: Vec<Function>,
    profile: ProfileAccumulator,
}

/// It is always about the whole run and all ranks, as a filter is.
pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    let roles = &context.index.roles;
    let whole = Scope::whole();
    let context = QueryContext { scope: &whole, ..*context };
    let new_survey = || Survey {
        functions: vec![Function::default(); roles.len()],
        profile: ProfileAccumulator::new(roles.len()),
    };
    let surveys = context.fold_lanes(new_survey, |survey, lane, mut slices| {
        survey.add_lane(&context, lane)?;
        slices.try_for_each(|slice| slice.map(drop))
    })?;
    let mut functions = vec![Function::default(); roles.len()];
    for survey in surveys {
        for (sum, part) in functions.iter_mut().zip(survey.functions) {
            sum.calls += part.calls;
            sum.most_calls_on_a_lane = sum.most_calls_on_a_lane.max(part.most_calls_on_a_lane);
            sum.inclusive_ns += part.inclusive_ns;
            sum.leads_to_runtime |= part.leads_to_runtime;
        }
    }

    let mut tiny: Vec<(RegionId, Function)> = (0..).map(RegionId).zip(functions).collect();
    tiny.retain(|(region, function)| {
        roles[region.index()] == RegionRole::Computation
            && function.most_calls_on_a_lane >= MIN_CALLS
            && function.mean_ns() <= MAX_CALL_NS
            && !function.leads_to_runtime
    });
    tiny.sort_by_key(|(_, function)| Reverse(function.calls));
    let events: f64 = context.index.lane_infos().iter().map(|lane| lane.events as f64).sum();
    table.column(REGION).column(CALLS).column(PER_CALL).column(SHARE.titled("Of all events"));
    for (region, function) in tiny {
        table
            .row(RowTarget::Region(region))
            .with(REGION, &context.definitions().region(region).name)
            .with(CALLS, function.calls)
            .with(PER_CALL, function.mean_ns())
            .with(SHARE, (2.0 * function.calls as f64 / events).min(1.0))
            .push()?;
    }
    Ok(())
}

impl Survey {
    fn add_lane(&mut self, context: &QueryContext, lane: LaneId) -> Result<()> {
        let reader = context.index.lane(lane);
        self.profile.clear();
        reader.tally(Span::ALL, &mut self.profile)?;
        for (region, total) in self.profile.totals() {
            let function = &mut self.functions[region.index()];
            function.calls += total.calls as u64;
            function.most_calls_on_a_lane = function.most_calls_on_a_lane.max(total.calls);
            function.inclusive_ns += i128::from(total.inclusive_ns);
        }

        // The calls that are open, counted from the outermost, which have led to a runtime call.
        let mut leading_calls = 0;
        let mut open_calls = 0;
        let mut add_event = |event: StackEvent| {
            let region = event.region().index();
            if event.enters() {
                open_calls += 1;
                if context.index.roles[region] != RegionRole::Computation {
                    leading_calls = open_calls;
                }
            } else {
                self.functions[region].leads_to_runtime |= leading_calls >= open_calls;
                open_calls -= 1;
                leading_calls = leading_calls.min(open_calls);
            }
        };
        reader.replay().advance(Span::ALL.end, &mut |_| {}, |events| {
            events.iter().copied().for_each(&mut add_event);
        })?;
        Ok(())
    }
}
