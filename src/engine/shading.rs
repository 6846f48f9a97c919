//! The waiting time and the critical path in the columns of some rows.

use super::tile::Grid;
use crate::analysis::{Stay, Waits};
use crate::model::{Cancel, LaneId, Lanes, Result, Span};
use crate::store::{FULL, Mark, Marks};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A stretch of this many columns is given exactly.
const EXACT_COLUMNS: i64 = 3;
/// With more stays of the path, the moves between them could not be told apart.
const MOST_STAYS: usize = 600;

/// What is marked at one depth of a row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shade {
    pub depth: u32,
    pub exact: Vec<Span>,
    /// The share of each column that the rest covers. Empty if there is no rest.
    pub shares: Arc<[u8]>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shading {
    /// By row.
    pub waiting: Vec<Vec<Shade>>,
    pub on_path: Vec<Vec<Shade>>,
    /// The path in order, where it has few stays.
    pub stays: Vec<Stay>,
}

/// With `is_mean`, a row of several lanes gets their mean.
fn shades<'a>(
    waits: &'a Waits,
    marks: impl Fn(LaneId) -> &'a Marks,
    (lanes, is_stacked): (Lanes, bool),
    grid: &Grid,
    is_mean: bool,
) -> Result<Vec<Shade>> {
    let (span, column_ns, divisor) =
        (grid.span(), 1i64 << grid.level, if is_mean { lanes.len() } else { 1 });
    // Each depth, with its exact stretches and its time in each column.
    let mut found: Vec<(u32, Vec<Span>, Vec<f32>)> = Vec::new();
    let mut add = |Mark { span: own, ns, depth }: Mark| {
        let depth = if is_stacked { depth } else { 0 };
        let position = found
            .iter()
            .position(|(known, ..)| *known == depth)
            .unwrap_or_else(|| (found.len(), found.push((depth, Vec::new(), Vec::new()))).0);
        let (_, exact, sums) = &mut found[position];
        if divisor == 1 && own.ns() >= EXACT_COLUMNS * column_ns {
            return exact.push(own);
        }
        sums.resize(grid.width(), 0.0);
        let density = ns as f32 / own.ns() as f32;
        for position in grid.positions(own.start, own.end + -1) {
            let start = span.start + position as i64 * column_ns;
            sums[position] +=
                density * own.intersect(Span::new(start, start + column_ns)).ns() as f32;
        }
    };
    lanes
        .iter()
        .try_for_each(|lane| marks(lane).read(&waits.segments, span, 2 * column_ns, &mut add))?;
    let scale = f32::from(FULL) / (column_ns as f32 * divisor as f32);
    let shade = |(depth, exact, sums): (u32, Vec<Span>, Vec<f32>)| Shade {
        depth,
        exact,
        shares: sums.iter().map(|ns| (ns * scale).ceil() as u8).collect(),
    };
    Ok(found.into_iter().map(shade).collect())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShadingQuery {
    pub grid: Grid,
    /// By row: whether it shows each depth apart.
    pub stacked: Vec<bool>,
    pub wants_waiting: bool,
    pub wants_path: bool,
}

pub(super) fn make(waits: &Waits, query: &ShadingQuery, cancel: &Cancel) -> Result<Shading> {
    let grid = &query.grid;
    let rows = |is_wanted: bool, is_path: bool| {
        let row = |(&lanes, &is_stacked): (&Lanes, &bool)| {
            cancel.check()?;
            shades(
                waits,
                |lane| if is_path { waits.on_path(lane) } else { waits.waiting(lane) },
                (lanes, is_stacked),
                grid,
                !is_path,
            )
        };
        if is_wanted {
            grid.rows.par_iter().zip(&query.stacked).map(row).collect()
        } else {
            Ok(Vec::new())
        }
    };
    let stays = if query.wants_path { waits.stays(grid.span(), MOST_STAYS)? } else { Vec::new() };
    Ok(Shading {
        waiting: rows(query.wants_waiting, false)?,
        on_path: rows(query.wants_path, true)?,
        stays,
    })
}
