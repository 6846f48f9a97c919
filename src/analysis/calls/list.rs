//! The report `calls`: every call, lane by lane, and within a lane in the order of entry.

use super::lane_call::{LaneCall, is_in_scope};
use crate::analysis::query::{QueryContext, TableWriter};
use crate::model::{LaneId, Result};

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    LaneCall::add_columns(table);
    let lanes = context.selected_lanes();
    let meter = context.progress_meter(lanes.len() as u64);
    for lane in lanes {
        write_lane(context, lane, table)?;
        meter.add(1)?;
    }
    Ok(())
}

fn write_lane(context: &QueryContext, lane: LaneId, table: &mut TableWriter) -> Result<()> {
    context.index.lane(lane).calls_in_order(context.scope.span, |call| {
        context.cancel.check()?;
        if is_in_scope(call, context.scope) {
            LaneCall { lane, call }.write_row(context.definitions(), table)?;
        }
        Ok(())
    })
}
