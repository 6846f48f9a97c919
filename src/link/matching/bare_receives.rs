//! Finds the calls of `MPI_Mrecv` that have no record. Score-P writes none before version 9, so
//! their messages are among the sends that are left over.

use super::context::MatchContext;
use super::unknown_senders::UnknownSenderPool;
use crate::link::records::{Channel, P2pRecord};
use crate::model::{CommId, Endpoint, EventPosition, RegionRole, Result, Span, UNKNOWN_BYTES};

pub(super) fn add_bare_receives(
    context: &mut MatchContext,
    pool: &mut UnknownSenderPool,
) -> Result<()> {
    let index = context.index;
    for rank in pool.ranks_with_spare_sends() {
        let channel = Channel {
            from: Channel::ANY_SOURCE,
            to: rank,
            comm: CommId::UNDEFINED,
            tag: Channel::ANY_TAG,
        };
        for lane in index.definitions.processes[rank.index()].lanes.iter() {
            let reader = index.lane(lane);
            if !reader.usage().roles.contains(RegionRole::MatchedReceive) {
                continue;
            }
            reader.calls(Span::ALL, context.cancel, |call| {
                if index.roles[call.region.index()] == RegionRole::MatchedReceive
                    && !call.communicates
                {
                    let start = EventPosition::entering(lane, call);
                    let endpoint =
                        Endpoint { start, finish: EventPosition { time: call.end, ..start } };
                    pool.add_receive(
                        &P2pRecord { channel, bytes: UNKNOWN_BYTES, endpoint },
                        context.scratch,
                    );
                }
            })?;
        }
    }
    Ok(())
}
