//! Finds the calls that receive a message and have no record of it: `MPI_Mrecv` before Score-P 9,
//! and `MPI_Sendrecv` in EZTrace.

use super::context::MatchContext;
use crate::link::records::P2pRecord;
use crate::model::{Endpoint, EventPosition, Rank, RegionRole, Result, Span};
use crate::store::{RecordWriter, Series};

/// Returns a receive for each call of `role` on `ranks` that has no comm event.
pub(super) fn find_bare_receives(
    context: &mut MatchContext,
    ranks: impl IntoIterator<Item = Rank>,
    role: RegionRole,
) -> Result<Series> {
    let index = context.index;
    let mut receives = RecordWriter::default();
    for rank in ranks {
        for lane in index.definitions.processes[rank.index()].lanes.iter() {
            let reader = index.lane(lane);
            if !reader.usage().roles.contains(role) {
                continue;
            }
            reader.calls_in_order(Span::ALL, |call| {
                if index.roles[call.region.index()] == role && !call.communicates {
                    let start = EventPosition::entering(lane, call);
                    let finish = EventPosition { time: call.end, ..start };
                    let receive = P2pRecord::unrecorded_receive(rank, Endpoint { start, finish });
                    receives.push(&receive, context.scratch);
                }
                context.cancel.check()
            })?;
        }
    }
    let receives = receives.finish(context.scratch);
    if !receives.is_empty() {
        context.scratch.flush()?;
    }
    Ok(receives)
}
