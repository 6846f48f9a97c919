//! One row of the layout: a lane, or several that are merged.

use super::sub_tracks::SubTracks;
use crate::engine::{DEPTHS_PER_TILE, RowSource};
use crate::model::Lanes;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RowKind {
    /// A lane's call stack.
    Nested { depth: u32 },
    /// A lane's innermost calls.
    Flat,
    /// Lanes too thin for regions, alone or merged.
    Thin,
    /// A group that the user has folded.
    Folded,
}

impl RowKind {
    /// Returns the number of call depths that are shown.
    pub(super) fn depth(self) -> u32 {
        if let RowKind::Nested { depth } = self { depth } else { 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Row {
    pub lanes: Lanes,
    pub kind: RowKind,
    /// The distance from the top of the layout.
    pub top: i64,
    /// The height without the sub-tracks, which lie below it.
    pub height: i32,
    pub sub_tracks: SubTracks,
    /// The number of the cluster whose caption stands above it.
    pub caption: Option<usize>,
}

impl Row {
    pub fn bottom(&self) -> i64 {
        self.top + i64::from(self.height)
    }

    pub fn depth(&self) -> u32 {
        self.kind.depth()
    }

    /// Returns the height of one depth, with its gap.
    pub fn pitch(&self) -> i32 {
        self.height / self.depth() as i32
    }

    /// Returns the sources of the tiles that reach into `ys`, each with its top. A deep call stack
    /// has several, since a tile holds only `DEPTHS_PER_TILE` depths.
    pub fn sources(self, ys: Range<i64>) -> impl Iterator<Item = (RowSource, i64)> {
        let tile_height = i64::from(self.pitch().max(1)) * i64::from(DEPTHS_PER_TILE);
        let last_y = i64::from(self.height.max(1)) - 1;
        let page_at = |y: i64| ((y - self.top).clamp(0, last_y) / tile_height) as u32;
        (page_at(ys.start)..=page_at(ys.end - 1)).map(move |depth_page| {
            let source = match self.kind {
                RowKind::Nested { .. } => {
                    RowSource::Nested { lane: self.lanes.first(), depth_page }
                }
                RowKind::Flat => RowSource::Innermost(self.lanes.first()),
                RowKind::Thin | RowKind::Folded => RowSource::Merged(self.lanes),
            };
            (source, self.top + i64::from(depth_page) * tile_height)
        })
    }

    /// Returns the source of the tiles at a height in the layout.
    pub fn source_at(self, y: i64) -> Option<RowSource> {
        let (source, _) = self.sources(y..y + 1).next()?;
        Some(source)
    }
}
