//! Colours the columns of a tile.
//!
//! A column is a bar of two colours, stacked by the time of its two main groups. It fades with the
//! time outside calls. Only a lone short call is drawn stronger than it is, so that it can be
//! found.
//!
//! Fractions are fixed-point numbers in which 256 is the whole.

use crate::engine::{CallBox, Content, TILE_COLUMNS, Tile};
use crate::model::{Group, RegionId};
use crate::store::{Cell, CellPart, FULL_SHARE, GroupShares};
use crate::view::style::{Color, Palette};
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

const COLUMNS: usize = TILE_COLUMNS as usize;
/// The strength of the colour of a column that holds next to no time.
const FAINTEST: u32 = 14;
/// A column with at most one other within this distance is drawn as if it had `LONE_SHARE`.
const LONE_COLUMNS: usize = 3;
const LONE_SHARE: u8 = 110;
/// A region with this share of a column, about 70%, can give the column its name.
const DENSE_SHARE: u8 = 180;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bar {
    pub top: Color,
    pub bottom: Color,
    /// The fraction of the height that `bottom` has.
    pub split: u32,
}

impl Bar {
    fn plain(color: Color) -> Bar {
        Bar { top: color, bottom: color, split: 0 }
    }
}

/// One row of a tile.
pub(crate) struct RowBars {
    /// `None` where boxes show all that there is.
    pub columns: Option<Arc<[Bar]>>,
    /// A region whose short calls fill the row, and the columns that it fills. It can be named
    /// there, although none of its calls has room.
    pub dense_run: Option<(RegionId, Range<i64>)>,
}

pub(super) fn of_tile(tile: &Tile, palette: &Palette) -> Vec<RowBars> {
    match &tile.content {
        Content::Mixes(mixes) => {
            let bars = color_columns(mixes.iter().copied(), |mix| of_mix(mix, palette));
            vec![RowBars { columns: Some(bars), dense_run: None }]
        }
        Content::Calls { rows, cells, boxes } => {
            let of_row = |row: usize| {
                let boxed = boxed_shares(tile, boxes.iter().filter(|call| call.row == row as u32));
                let cell_at =
                    |column: usize| unless_boxed(cells[column * rows + row], boxed[column]);
                of_cells(
                    &std::array::from_fn(cell_at),
                    palette.ground(tile.key.source, row),
                    palette,
                )
            };
            (0..*rows).map(of_row).collect()
        }
    }
}

/// Empties a cell that boxes already show. Otherwise a box that ends within a column would have a
/// bar of its own time beside it.
fn unless_boxed(cell: Cell, boxed_share: u32) -> Cell {
    if boxed_share > 0 && u32::from(cell.covered) <= boxed_share + 1 {
        Cell::default()
    } else {
        cell
    }
}

fn of_cells(cells: &[Cell; COLUMNS], ground: Color, palette: &Palette) -> RowBars {
    if cells.iter().all(|cell| cell.covered == 0) {
        return RowBars { columns: None, dense_run: None };
    }
    let columns = (0..COLUMNS).map(|column| (cells[column], shown_share(cells, column)));
    let bars = if ground == palette.theme.lane {
        color_columns(columns, |(cell, share)| of_cell(cell, *share, palette))
    } else {
        color_columns(columns, |(cell, share)| amid_computation(cell, *share, ground, palette))
    };
    RowBars { columns: Some(bars), dense_run: dense_run(cells) }
}

/// Returns the share that decides how strongly a column is drawn.
#[inline]
fn shown_share(cells: &[Cell; COLUMNS], column: usize) -> u8 {
    let covered = cells[column].covered;
    if covered == 0 || covered >= LONE_SHARE {
        return covered;
    }
    let nearby = column.saturating_sub(LONE_COLUMNS)..COLUMNS.min(column + LONE_COLUMNS + 1);
    let filled = cells[nearby].iter().filter(|cell| cell.covered > 0).count();
    if filled <= 2 { LONE_SHARE } else { covered }
}

/// Colours each column. Neighbours are often equal, so the last result is reused.
fn color_columns<T: PartialEq + Copy>(
    columns: impl Iterator<Item = T>,
    color: impl Fn(&T) -> Bar,
) -> Arc<[Bar]> {
    let mut last: Option<(T, Bar)> = None;
    let bar_of = |column: T| match last {
        Some((last_column, bar)) if last_column == column => bar,
        _ => {
            let bar = color(&column);
            last = Some((column, bar));
            bar
        }
    };
    columns.map(bar_of).collect()
}

/// Returns `part / whole` as a fraction. A table of reciprocals spares a division for each column.
#[inline]
fn ratio(part: u32, whole: u32) -> u32 {
    const RECIPROCALS: [u32; 512] = {
        let mut table = [0; 512];
        let mut n = 1;
        while n < 512 {
            table[n] = (1u32 << 22).div_ceil(n as u32);
            n += 1;
        }
        table
    };
    ((part.min(whole) * RECIPROCALS[whole as usize % 512]) >> 14).min(256)
}

/// One of the two groups of a cell.
struct Shade {
    color: Color,
    group: Group,
    share: u32,
}

impl Shade {
    /// The more of the group's time its main region has, the nearer the colour is to the region's.
    /// From half on, it is the region's, as in the legend.
    #[inline]
    fn of(part: CellPart, palette: &Palette) -> Shade {
        let paint = palette.region(part.region);
        let purity = ratio(part.region_share.into(), part.group_share.into());
        Shade {
            color: paint.group_fill.blend(paint.fill, (2 * purity).min(256)),
            group: paint.group,
            share: part.group_share.into(),
        }
    }
}

#[inline]
fn of_cell(cell: &Cell, shown_share: u8, palette: &Palette) -> Bar {
    let background = palette.theme.lane;
    if cell.covered == 0 {
        return Bar::plain(background);
    }
    let strength = FAINTEST + u32::from(shown_share) * (256 - FAINTEST) / u32::from(FULL_SHARE);
    let first = Shade::of(cell.parts[0], palette);
    if cell.parts[1].group_share == 0 {
        return Bar::plain(background.blend(first.color, strength));
    }
    let second = Shade::of(cell.parts[1], palette);
    // The groups keep one order in every column, with MPI at the bottom.
    let (upper, lower) = if first.group < second.group { (first, second) } else { (second, first) };
    let other_groups = u32::from(cell.covered).saturating_sub(upper.share + lower.share);
    let top_share = other_groups + upper.share;
    let split = ratio(lower.share, top_share + lower.share);
    // Many lanes of two strong colours would be glaring stripes. An even split fades by a quarter.
    let strength = strength - strength * split * (256 - split) / 64_000;
    let top = upper.color.blend(palette.theme.other_groups, ratio(other_groups, top_share));
    Bar {
        top: background.blend(top, strength),
        bottom: background.blend(lower.color, strength),
        split,
    }
}

/// Colours a column whose time outside calls is computation, and so is no reason to fade.
#[inline]
fn amid_computation(cell: &Cell, shown_share: u8, ground: Color, palette: &Palette) -> Bar {
    let mut bar = Bar::plain(ground);
    let mut shades = cell.parts.map(|part| Shade::of(part, palette));
    if shades[1].share == 0 {
        shades[0].share = shown_share.into();
    }
    shades.sort_unstable_by_key(|shade| Reverse((shade.share > 0, shade.group)));
    let mut remaining = u32::from(FULL_SHARE);
    for shade in shades.iter().filter(|shade| shade.share > 0) {
        if shade.group != Group::Application && bar.split == 0 {
            bar.bottom = shade.color;
            bar.split = ratio(shade.share, remaining);
            remaining = remaining.saturating_sub(shade.share);
        } else {
            bar.top = ground.blend(shade.color, ratio(shade.share, remaining));
        }
    }
    bar
}

/// Puts MPI at the bottom, and a blend of everything else above it.
#[inline]
fn of_mix(mix: &GroupShares, palette: &Palette) -> Bar {
    let in_calls: u32 = mix.iter().map(|&share| u32::from(share)).sum();
    // The blend starts with the time outside calls, which has the lane's colour.
    let mut blended_share = u32::from(FULL_SHARE).saturating_sub(in_calls);
    let mut top = palette.theme.lane;
    for (&share, &color) in mix.iter().zip(&palette.groups).take(Group::Mpi as usize) {
        if share > 0 {
            blended_share += u32::from(share);
            top = top.blend(color, ratio(share.into(), blended_share));
        }
    }
    let mpi_share = u32::from(mix[Group::Mpi as usize]);
    // Shares end at 255, and fractions at 256.
    let split = mpi_share + (mpi_share >> 7);
    Bar { top, bottom: palette.groups[Group::Mpi as usize], split }
}

/// Returns the longest run of columns in which one region has `DENSE_SHARE`.
fn dense_run(cells: &[Cell; COLUMNS]) -> Option<(RegionId, Range<i64>)> {
    let mut longest = None;
    let mut longest_length = 0;
    let mut region = RegionId::OUTSIDE;
    let mut run = 0..0;
    for (column, cell) in (0..).zip(cells) {
        let main = cell.parts[0];
        if main.region_share < DENSE_SHARE {
            continue;
        }
        if main.region != region || run.end != column {
            region = main.region;
            run.start = column;
        }
        run.end = column + 1;
        if run.end - run.start > longest_length {
            longest_length = run.end - run.start;
            longest = Some((region, run.clone()));
        }
    }
    longest
}

/// Returns the share of each column that lies under a box.
fn boxed_shares<'a>(tile: &Tile, boxes: impl Iterator<Item = &'a CallBox>) -> [u32; COLUMNS] {
    let span = tile.key.span();
    // A column is `1 << level` nanoseconds wide.
    let level = tile.key.level;
    let mut shares = [0; COLUMNS];
    for call in boxes {
        let start = call.start.max(span.start) - span.start;
        let end = call.end.min(span.end) - span.start;
        for column in start >> level..=(end - 1) >> level {
            let ns = end.min((column + 1) << level) - start.max(column << level);
            shares[column as usize] += ((ns * i64::from(FULL_SHARE)) >> level).max(1) as u32;
        }
    }
    shares
}
