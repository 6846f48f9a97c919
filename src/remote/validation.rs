//! Checks what comes from the other machine, before anything is looked up with it. The answer to a
//! query is checked by that query's `is_valid`.

use super::wire::{ServerMessage, invalid_data};
use crate::engine::{Reply, Request, Status, Update, is_valid_table};
use crate::model::{CommGroup, Definitions, Group, Members, Time};
use crate::store::STEP_NS;
use std::io;
use std::sync::Arc;

/// No importer gives a call stack this deep.
const DEPTH_LIMIT: u32 = 1 << 24;

#[derive(Default)]
pub(super) struct Validator {
    /// Those of the latest `Update::Opened`, if they were valid. Every id must be within them.
    pub definitions: Option<Arc<Definitions>>,
}

impl Validator {
    pub fn decode(&mut self, bytes: &[u8]) -> io::Result<ServerMessage> {
        let mut message = self.decode_with_id_checks(bytes);
        // The ids in an `Opened` are checked against the definitions that it brings itself. So it
        // is decoded once without checks to get those, and then again.
        if message.as_ref().is_none_or(|message| definitions_in(message).is_some())
            && let Ok(unchecked) = postcard::from_bytes(bytes)
            && let Some(definitions) = definitions_in(&unchecked)
        {
            self.definitions =
                if are_valid_definitions(definitions) { Some(definitions.clone()) } else { None };
            message = self.decode_with_id_checks(bytes);
        }
        match message {
            None => Err(invalid_data("a message cannot be decoded")),
            Some(message) if self.is_valid(&message) => Ok(message),
            Some(_) => Err(invalid_data("a message does not fit the trace")),
        }
    }

    /// Whether a reply is of the kind and the shape that was asked for.
    pub fn is_valid_reply(&self, request: &Request, reply: &Reply) -> bool {
        self.definitions.as_ref().is_some_and(|definitions| request.accepts(reply, definitions))
    }

    fn decode_with_id_checks(&self, bytes: &[u8]) -> Option<ServerMessage> {
        let limits = self.definitions.as_deref().map(Definitions::limits).unwrap_or_default();
        limits.enforce(|| postcard::from_bytes(bytes)).ok()
    }

    fn is_valid(&self, message: &ServerMessage) -> bool {
        let definitions = self.definitions.as_deref();
        match message {
            ServerMessage::Update(update) => match &**update {
                Update::Opened(_, status) | Update::Status(status) => {
                    definitions.is_some_and(|definitions| is_valid_status(status, definitions))
                }
                Update::Opening(_) | Update::Notice(_) | Update::Failed(_) | Update::Answered => {
                    true
                }
            },
            ServerMessage::Page(_, table) => {
                definitions.is_some_and(|definitions| is_valid_table(table, definitions))
            }
            ServerMessage::Progress(..) | ServerMessage::Reply(..) => true,
        }
    }
}

fn definitions_in(message: &ServerMessage) -> Option<&Arc<Definitions>> {
    if let ServerMessage::Update(update) = message
        && let Update::Opened(info, _) = &**update
    {
        return Some(&info.definitions);
    }
    None
}

fn are_valid_definitions(definitions: &Definitions) -> bool {
    let has_rank_lists =
        |side: CommGroup| side.members.max(side.numbering) < definitions.rank_lists.len();
    let are_comms_valid = definitions.comms.iter().all(|comm| match comm.members {
        Members::Intra(side) => has_rank_lists(side),
        Members::Inter(first, second) => has_rank_lists(first) && has_rank_lists(second),
        Members::Unknown | Members::Own => true,
    });
    // `RegionId::OUTSIDE` and `CommId::UNDEFINED` are used without a check.
    let has_outside_region =
        definitions.regions.first().is_some_and(|region| region.group == Group::Outside);
    let has_undefined_comm = !definitions.comms.is_empty();
    are_comms_valid && has_outside_region && has_undefined_comm
}

fn is_valid_status(status: &Status, definitions: &Definitions) -> bool {
    let limits = definitions.limits();
    status.lanes.len() == limits.lanes
        && (Time::ZERO..=Time::MAX + STEP_NS).contains(&status.end)
        && status.lanes.iter().all(|lane| lane.depth < DEPTH_LIMIT)
        && status.repair.as_ref().is_none_or(|repair| repair.clocks.len() == limits.ranks)
        && status.counters.iter().all(|(_, lanes)| lanes.start <= lanes.end)
}
