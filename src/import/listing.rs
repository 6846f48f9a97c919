//! What the listings of definitions share across formats.

use crate::model::{CommId, Definitions, Fields, Members, NumberSet, Side};

/// A communicator's size, and its world ranks in its own order.
pub(super) fn members(definitions: &Definitions, comm: CommId) -> Fields {
    let ranks = |side: Side| {
        NumberSet::of(definitions.rank_lists[side.members].iter().flatten().map(|rank| rank.0))
    };
    let ranks = match definitions.comm(comm).members {
        Members::Unknown => return vec![("ranks".into(), "unknown".into())],
        Members::Own => "each by itself".into(),
        Members::Intra(side) => ranks(side).to_string(),
        Members::Inter(a, b) => format!("{} and {}", ranks(a), ranks(b)),
    };
    vec![("size".into(), definitions.comm_size(comm).into()), ("ranks".into(), ranks.into())]
}
