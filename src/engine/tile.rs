//! A piece of the picture: 256 columns of one row source, at one power-of-two zoom.
//!
//! Columns lie on a grid that starts at time zero, so a column's content does not depend on the
//! view, and panning cannot shimmer. Tiles hold regions and shares, not colours.

use crate::model::{LaneId, Lanes, RegionId, Span, Time};
use crate::store::{Cell, LaneInfo, Mix, SUMMARY_DEPTHS};
use serde::{Deserialize, Serialize};

pub(crate) const TILE_COLUMNS: i64 = 256;
/// The depths in one tile.
pub(crate) const BAND_ROWS: u32 = SUMMARY_DEPTHS as u32;
/// A call this many columns wide is a box. The index guarantees no narrower ones.
pub(super) const BOX_COLUMNS: i64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum RowSource {
    /// The depths from `band * BAND_ROWS`, a row each.
    Nested {
        lane: LaneId,
        band: u32,
    },
    Innermost(LaneId),
    /// The time of each group, over several lanes.
    Merged(Lanes),
}

impl RowSource {
    pub fn lanes(self) -> Lanes {
        match self {
            RowSource::Nested { lane, .. } | RowSource::Innermost(lane) => Lanes::one(lane),
            RowSource::Merged(lanes) => lanes,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct TileKey {
    pub source: RowSource,
    /// A column is `1 << level` nanoseconds.
    pub level: u32,
    pub index: i64,
}

impl TileKey {
    /// The tiles of `level` that `span` touches.
    pub fn indices(span: Span, level: u32) -> std::ops::Range<i64> {
        let index = |time: Time| (time.0.max(0) >> level) / TILE_COLUMNS;
        index(span.start)..index(span.end + -1) + 1
    }

    pub fn span(self) -> Span {
        let edge = |index: i64| Time((index * TILE_COLUMNS) << self.level);
        Span::new(edge(self.index), edge(self.index + 1))
    }
}

/// A call, or a stretch of an innermost call, with its exact times. It may reach beyond its tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct CallBox {
    pub row: u32,
    pub start: Time,
    pub end: Time,
    pub region: RegionId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Content {
    Calls {
        rows: usize,
        /// Column after column.
        cells: Vec<Cell>,
        /// By row, then by time.
        boxes: Vec<CallBox>,
    },
    Mixes(Vec<Mix>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tile {
    pub key: TileKey,
    /// The sum of `Tile::version_of` over its lanes when it was made.
    pub version: u64,
    pub content: Content,
}

impl Tile {
    pub fn boxes(&self) -> &[CallBox] {
        match &self.content {
            Content::Calls { boxes, .. } => boxes,
            Content::Mixes(_) => &[],
        }
    }

    /// Grows whenever more of a lane becomes readable.
    pub fn version_of(lane: &LaneInfo) -> u64 {
        lane.events + u64::from(lane.mark == LaneInfo::COMPLETE)
    }
}

/// Some columns of one level, for rows of one or more lanes each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grid {
    /// In the order of their lanes.
    pub rows: Vec<Lanes>,
    pub level: u32,
    /// Whole tiles.
    pub columns: std::ops::Range<i64>,
}

impl Grid {
    pub fn row_of(&self, lanes: Lanes) -> Option<usize> {
        self.rows.binary_search_by_key(&(lanes.start, lanes.end), |row| (row.start, row.end)).ok()
    }

    pub fn width(&self) -> usize {
        (self.columns.end - self.columns.start) as usize
    }

    pub fn span(&self) -> Span {
        Span::new(Time(self.columns.start << self.level), Time(self.columns.end << self.level))
    }

    /// The positions of the columns that have any instant from `first` to `last`.
    pub fn positions(&self, first: Time, last: Time) -> std::ops::Range<usize> {
        let position =
            |column: i64| (column - self.columns.start).clamp(0, self.width() as i64) as usize;
        position(first.0 >> self.level)
            ..position((last.0 >> self.level) + 1).max(position(first.0 >> self.level))
    }
}
