//! The communicators whose members follow only from all their calls together.

use super::calls::Arguments;
use super::comms::list_as_side;
use super::groups::Handles;
use super::survey::Logged;
use crate::model::{CommId, Definitions, Members, Rank};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

type List = Vec<Option<Rank>>;

/// One member's call of a constructor, with the handles in it resolved.
pub(super) struct Arrival<'a> {
    pub rank: Rank,
    pub logged: &'a Logged,
    pub group: Option<List>,
    pub remote: CommId,
}

/// How many members a Cartesian or graph topology has.
pub(super) fn grid_size(call: &Arguments) -> usize {
    let cells =
        call.list("dims").fold(1usize, |cells, size| cells.saturating_mul(size.max(0) as usize));
    call.number("nodes").map_or(cells, |nodes| nodes.max(0) as usize)
}

/// Each new communicator's callers and members.
pub(super) fn results<'a>(
    definitions: &mut Definitions,
    parent: CommId,
    mut arrivals: Vec<Arrival<'a>>,
) -> Vec<(Vec<Arrival<'a>>, Members)> {
    let sides: Vec<List> = match definitions.comm(parent).members {
        Members::Intra(side) => vec![definitions.rank_lists[side.members].clone()],
        Members::Inter(a, b) => {
            [a, b].map(|side| definitions.rank_lists[side.members].clone()).into()
        }
        _ => return vec![(arrivals, Members::Unknown)],
    };
    let mut places: FxHashMap<Rank, (usize, usize)> = FxHashMap::default();
    for (side, list) in sides.iter().enumerate() {
        places
            .extend(list.iter().enumerate().filter_map(|(at, rank)| Some(((*rank)?, (side, at)))));
    }
    let place = |arrival: &Arrival| places.get(&arrival.rank).copied().unwrap_or_default();
    let is_complete = arrivals.len() == definitions.comm_size(parent);
    arrivals.sort_by_cached_key(|arrival| (arrival.logged.arguments().int("key"), place(arrival)));
    let call = arrivals[0].logged.arguments();
    let on_side = |arrivals: &[Arrival<'a>], side: usize| -> Vec<(Rank, &'a Logged)> {
        arrivals.iter().filter(|a| place(a).0 == side).map(|a| (a.rank, a.logged)).collect()
    };
    let lists: Vec<Option<List>> = match call.layout.name {
        "MPI_Comm_split" => {
            let mut by_color: BTreeMap<Option<i32>, Vec<Arrival>> = BTreeMap::new();
            for arrival in arrivals {
                let call = arrival.logged.arguments();
                by_color
                    .entry(Handles::makes_one(&call).then(|| call.int("color")))
                    .or_default()
                    .push(arrival);
            }
            let result = |(color, arrivals): (Option<i32>, Vec<Arrival<'a>>)| {
                let list = |side| color.and_then(|_| split(&on_side(&arrivals, side), is_complete));
                let members = members(definitions, (0..sides.len()).map(list).collect());
                (arrivals, members)
            };
            return by_color.into_iter().map(result).collect();
        }
        "MPI_Comm_create" => {
            let group =
                |side| arrivals.iter().find(|arrival| place(arrival).0 == side)?.group.clone();
            (0..sides.len()).map(group).collect()
        }
        "MPI_Intercomm_merge" => {
            let is_high = |side| {
                on_side(&arrivals, side).first().map(|(_, l)| l.arguments().int("high") != 0)
            };
            let mut order: Vec<usize> = (0..sides.len()).collect();
            if is_high(0).unwrap_or(is_high(1) == Some(false)) && is_high(1) != Some(true) {
                order.reverse();
            }
            let list: List = order.into_iter().flat_map(|side| sides[side].clone()).collect();
            vec![Some(as_witnessed(&list, &arrivals))]
        }
        _ => vec![sides[0].get(..grid_size(&call)).map(|list| as_witnessed(list, &arrivals))],
    };
    vec![(arrivals, members(definitions, lists))]
}

fn members(definitions: &mut Definitions, lists: Vec<Option<List>>) -> Members {
    let lists: Vec<List> = lists.into_iter().collect::<Option<_>>().unwrap_or_default();
    match lists.into_iter().map(|list| list_as_side(definitions, list)).collect::<Vec<_>>()[..] {
        [side] => Members::Intra(side),
        [a, b] => Members::Inter(a, b),
        _ => Members::Unknown,
    }
}

/// One colour of a split. Where some of the parent's files are missing, they may have had this
/// colour, and only what the program asked about its rank and size tells.
fn split(callers: &[(Rank, &Logged)], is_complete: bool) -> Option<List> {
    /// Bounds what a damaged size can allocate.
    const LARGEST: u32 = 1 << 24;
    let size = callers.iter().find_map(|(_, logged)| logged.size);
    if is_complete || size == Some(callers.len() as u32) {
        return Some(callers.iter().map(|(rank, _)| Some(*rank)).collect());
    }
    let highest = callers.iter().filter_map(|(_, logged)| logged.rank).max()?;
    let mut list = vec![None; size.unwrap_or(highest.saturating_add(1)).min(LARGEST) as usize];
    for (rank, logged) in callers {
        *list.get_mut(logged.rank? as usize)? = Some(*rank);
    }
    Some(list)
}

/// Puts the members who asked for their rank where MPI said, and the others in the places left.
fn as_witnessed(usual: &[Option<Rank>], arrivals: &[Arrival]) -> List {
    let mut list = vec![None; usual.len()];
    let mut placed = rustc_hash::FxHashSet::default();
    for arrival in arrivals.iter().filter(|arrival| Handles::makes_one(&arrival.logged.arguments()))
    {
        if let Some(place @ None) = arrival.logged.rank.and_then(|at| list.get_mut(at as usize)) {
            *place = Some(arrival.rank);
            placed.insert(*place);
        }
    }
    let others = usual.iter().filter(|rank| !placed.contains(rank));
    list.iter_mut()
        .filter(|place| place.is_none())
        .zip(others)
        .for_each(|(place, rank)| *place = *rank);
    list
}
