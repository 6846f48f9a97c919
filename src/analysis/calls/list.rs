//! The report `calls`: every call, lane by lane, and within a lane in the order of entry.

use super::lane_call::{LaneCall, is_in_scope};
use super::own_times::{OwnTime, Step, walk};
use super::profile::EXCLUSIVE;
use crate::analysis::query::column_types::{Id, Text};
use crate::analysis::query::shared_columns::ID;
use crate::analysis::query::{Column, QueryContext, TableWriter};
use crate::analysis::waits::Waits;
use crate::analysis::waits::reports::wait_states::WAIT;
use crate::model::{Call, LaneId, RegionId, Result};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// The `ID` of the caller's row. It is empty if that is not listed.
const PARENT_ID: Column<Id> = Column::untitled("parent");
const CALLER: Column<Text> = Column::new("caller", "Caller");

/// A row is held back until its call ends. One with more calls inside than this would hold back
/// too many, so its times come from a pass of their own.
const MAX_HELD_CALLS: u64 = 1 << 16;

/// Writes only where and when each call is.
pub(in crate::analysis) fn write_plain(
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    LaneCall::add_columns(table);
    for_each_lane(context, |lane| {
        context.index.lane(lane).calls_in_order(context.scope.span, |call| {
            context.cancel.check()?;
            if is_in_scope(call, context.scope) {
                LaneCall { lane, call }.row(context.definitions(), table).push()?;
            }
            Ok(())
        })
    })
}

pub(in crate::analysis) fn write(
    context: &QueryContext,
    waits: &Waits,
    table: &mut TableWriter,
) -> Result<()> {
    LaneCall::add_columns(table);
    table.column(EXCLUSIVE).column(WAIT).column(CALLER).column(ID).column(PARENT_ID);
    let mut next_id = 0;
    for_each_lane(context, |lane| {
        let outer_times = times_of_outer_calls(context, waits, lane)?;
        let mut rows = LaneRows { outer_times, next_id, open: Vec::new(), held: VecDeque::new() };
        walk(context, waits, lane, |step| {
            match step {
                Step::Enter(call) => rows.enter(call, is_in_scope(call, context.scope)),
                Step::Leave(_, own) => rows.leave(own),
            }
            rows.write_complete(context, lane, table)
        })?;
        next_id = rows.next_id;
        Ok(())
    })
}

fn for_each_lane(
    context: &QueryContext,
    mut visit: impl FnMut(LaneId) -> Result<()>,
) -> Result<()> {
    let lanes = context.selected_lanes();
    let meter = context.progress_meter(lanes.len() as u64);
    for lane in lanes {
        visit(lane)?;
        meter.add(1)?;
    }
    Ok(())
}

/// Returns the times of the calls with very many inside, by their `enter_index`.
fn times_of_outer_calls(
    context: &QueryContext,
    waits: &Waits,
    lane: LaneId,
) -> Result<FxHashMap<u64, OwnTime>> {
    let mut times = FxHashMap::default();
    if context.index.lane(lane).info().events <= MAX_HELD_CALLS {
        return Ok(times);
    }
    walk(context, waits, lane, |step| {
        if let Step::Leave(call, own) = step
            && own.calls_inside > MAX_HELD_CALLS
        {
            times.insert(call.enter_index, own);
        }
        Ok(())
    })?;
    Ok(times)
}

#[derive(Clone, Copy)]
struct OpenCall {
    region: RegionId,
    /// It is `None` for a call that is not listed.
    id: Option<u64>,
}

struct HeldRow {
    id: u64,
    call: Call,
    caller: Option<OpenCall>,
    own: Option<OwnTime>,
}

struct LaneRows {
    outer_times: FxHashMap<u64, OwnTime>,
    next_id: u64,
    open: Vec<OpenCall>,
    /// Their ids are consecutive.
    held: VecDeque<HeldRow>,
}

impl LaneRows {
    fn enter(&mut self, call: Call, is_listed: bool) {
        let id = is_listed.then_some(self.next_id);
        if let Some(id) = id {
            let own = self.outer_times.get(&call.enter_index).copied();
            self.held.push_back(HeldRow { id, call, caller: self.open.last().copied(), own });
            self.next_id += 1;
        }
        self.open.push(OpenCall { region: call.region, id });
    }

    fn leave(&mut self, own: OwnTime) {
        if let Some(OpenCall { id: Some(id), .. }) = self.open.pop()
            && let Some(position) = self.held.front().and_then(|first| id.checked_sub(first.id))
        {
            self.held[position as usize].own = Some(own);
        }
    }

    fn write_complete(
        &mut self,
        context: &QueryContext,
        lane: LaneId,
        table: &mut TableWriter,
    ) -> Result<()> {
        let definitions = context.definitions();
        while let Some(&HeldRow { id, call, caller, own: Some(own) }) = self.held.front() {
            LaneCall { lane, call }
                .row(definitions, table)
                .with(EXCLUSIVE, own.exclusive_ns)
                .with(WAIT, own.wait_ns)
                .with(CALLER, caller.map(|caller| &definitions.region(caller.region).name))
                .with(ID, id)
                .with(PARENT_ID, caller.and_then(|caller| caller.id))
                .push()?;
            self.held.pop_front();
        }
        Ok(())
    }
}
