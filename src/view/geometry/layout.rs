//! Places the rows, and finds them by height or by lane.

use super::clusters::CAPTION_POINTS;
use super::entries::Entry;
use super::folding::{DEFAULT_NESTED_ROW, Folding, MIN_ROW_WITH_REGIONS, Nesting, THREAD_GAP};
use super::row::{Row, RowKind};
use super::sub_tracks::{STRIP_ROWS, SubTracks};
use crate::model::{LaneId, Lanes};
use std::ops::Range;

const MIN_STRIP_POINTS: f32 = 2.0;
const MAX_STRIP_POINTS: f32 = 15.0;
const MIN_TOP_MARGIN_PX: i32 = 2;
const MAX_TOP_MARGIN_POINTS: f32 = 32.0;
/// Lanes of less than a pixel are merged into rows of at least this height.
const MERGED_ROW_PX: f64 = 2.0;
/// A folded group stays this tall among thin rows.
const MIN_FOLDED_ROW_PX: f64 = 4.0;

#[derive(Clone, Default)]
pub(crate) struct Layout {
    /// From the top down.
    pub rows: Vec<Row>,
    pub height: i64,
    /// How many lanes and folded groups there are.
    pub unit_count: usize,
    /// The indices into `rows`, in the order of their lanes.
    by_lane: Vec<u32>,
    /// The height of a strip of async slices.
    pub strip_px: i32,
    /// The height of a counter's plot.
    pub plot_px: i32,
}

impl Layout {
    pub(super) fn new(entries: &[Entry], folding: &Folding, scale: f32) -> Layout {
        let mut layout = Layout { unit_count: entries.len(), ..Layout::default() };
        if folding.row_points < MIN_ROW_WITH_REGIONS {
            layout.add_thin_rows(entries, f64::from(folding.row_points * scale), scale);
        } else {
            layout.add_full_rows(entries, folding, scale);
        }
        layout.sort_by_lane();
        layout
    }

    fn sort_by_lane(&mut self) {
        self.by_lane = (0..self.rows.len() as u32).collect();
        self.by_lane.sort_by_key(|&row| self.rows[row as usize].lanes.start);
    }

    /// Keeps the first `count` rows at the top of a view that is scrolled by about `scroll`: they
    /// change places with the rows that are scrolled out. Returns the layout, and its exact scroll.
    pub(super) fn with_pinned_rows(&self, count: usize, scroll: i64) -> (Layout, i64) {
        let pinned_px = self.end_of(&self.rows[count - 1]);
        let ends_too_high = |row: &Row| self.end_of(row) < pinned_px + scroll;
        let end = (self.rows.partition_point(ends_too_high) + 1).clamp(count, self.rows.len());
        let scrolled_px = self.end_of(&self.rows[end - 1]) - pinned_px;
        let mut layout = self.clone();
        for (position, row) in layout.rows[..end].iter_mut().enumerate() {
            row.top += if position < count { scrolled_px } else { -pinned_px };
        }
        layout.rows[..end].rotate_left(count);
        layout.sort_by_lane();
        (layout, scrolled_px)
    }

    /// Adds a row for each entry.
    fn add_full_rows(&mut self, entries: &[Entry], folding: &Folding, scale: f32) {
        let px = |points: f32| (points * scale) as i32;
        let is_flat = folding.nesting == Nesting::None;
        let process_gap = if is_flat { 0 } else { px(folding.gap_points) };
        let thread_gap = if is_flat { 0 } else { px(THREAD_GAP) };
        self.strip_px =
            px((folding.row_points * STRIP_ROWS).clamp(MIN_STRIP_POINTS, MAX_STRIP_POINTS));
        self.plot_px = px(folding.row_points * folding.plot_rows);
        self.height = (process_gap / 2).clamp(MIN_TOP_MARGIN_PX, px(MAX_TOP_MARGIN_POINTS)).into();
        for (position, entry) in entries.iter().enumerate() {
            if position > 0 {
                self.height +=
                    i64::from(if entry.starts_process { process_gap } else { thread_gap });
            }
            if entry.caption.is_some() {
                self.height += i64::from(px(CAPTION_POINTS));
            }
            let kind = entry.kind(folding.nesting);
            // A stack that the user has opened among flat lanes is readable, however low they are.
            let is_opened = is_flat && kind.depth() > 1;
            let pitch = px(if is_opened { DEFAULT_NESTED_ROW } else { folding.row_points });
            let row = Row {
                lanes: entry.lanes,
                kind,
                top: self.height,
                height: kind.depth() as i32 * pitch,
                sub_tracks: entry.sub_tracks,
                caption: entry.caption,
            };
            self.height = self.end_of(&row);
            self.rows.push(row);
        }
    }

    /// Adds rows that may merge lanes. Those are aligned powers of two, so that scrolling reuses
    /// their tiles.
    fn add_thin_rows(&mut self, entries: &[Entry], px_per_entry: f64, scale: f32) {
        let lanes_per_row = if px_per_entry >= 1.0 {
            1
        } else {
            ((MERGED_ROW_PX / px_per_entry).ceil() as u32).next_power_of_two()
        };
        let share_row = |above: &Entry, below: &Entry| {
            !above.is_folded
                && !below.is_folded
                && above.caption.or(below.caption).is_none()
                && above.lanes.end == below.lanes.start
                && !below.lanes.start.is_multiple_of(lanes_per_row)
        };
        let mut bottom = 0.0;
        for merged in entries.chunk_by(share_row) {
            let is_folded = merged[0].is_folded;
            let caption = merged[0].caption;
            if caption.is_some() {
                bottom += f64::from(CAPTION_POINTS * scale);
                self.height = bottom as i64;
            }
            let min_px = if is_folded || caption.is_some() { MIN_FOLDED_ROW_PX } else { 1.0 };
            bottom += (px_per_entry * merged.len() as f64).max(min_px);
            self.rows.push(Row {
                lanes: merged[0].lanes.hull(merged[merged.len() - 1].lanes),
                kind: if is_folded { RowKind::Folded } else { RowKind::Thin },
                top: self.height,
                height: (bottom as i64 - self.height) as i32,
                sub_tracks: SubTracks::default(),
                caption,
            });
            self.height = bottom as i64;
        }
    }

    /// Returns the top of a row's first plot.
    pub fn plot_top(&self, row: &Row) -> i64 {
        row.bottom() + i64::from(row.sub_tracks.strips() * self.strip_px)
    }

    /// Returns the bottom of a row's sub-tracks.
    pub fn end_of(&self, row: &Row) -> i64 {
        self.plot_top(row) + i64::from(row.sub_tracks.plots.count_ones() as i32 * self.plot_px)
    }

    /// Returns the rows that reach into `ys`.
    pub fn within(&self, ys: Range<i64>) -> &[Row] {
        let first = self.rows.partition_point(|row| self.end_of(row) <= ys.start);
        let end = self.rows.partition_point(|row| row.top < ys.end);
        &self.rows[first..end.max(first)]
    }

    /// Returns the rows from that of the first of `lanes` down to that of the last.
    pub fn showing(&self, lanes: Lanes) -> &[Row] {
        let lanes_of = |row: u32| self.rows[row as usize].lanes;
        let first = self.by_lane.partition_point(|&row| lanes_of(row).end <= lanes.start);
        let end = self.by_lane.partition_point(|&row| lanes_of(row).start < lanes.end);
        if end <= first {
            return &[];
        }
        let top = self.by_lane[first] as usize;
        let bottom = self.by_lane[end - 1] as usize;
        // Sorting can put the last lane above the first.
        self.rows.get(top..=bottom).unwrap_or_default()
    }

    pub fn row_of(&self, lane: LaneId) -> Option<&Row> {
        let position =
            self.by_lane.partition_point(|&row| self.rows[row as usize].lanes.end <= lane.0);
        let row = &self.rows[*self.by_lane.get(position)? as usize];
        row.lanes.contains(lane).then_some(row)
    }

    /// Returns the top and the bottom of the calls at `depth` of `lane`.
    pub fn depth_ys(&self, lane: LaneId, depth: u32) -> Option<[i64; 2]> {
        let row = self.row_of(lane)?;
        let top = row.top + i64::from(depth.min(row.depth() - 1)) * i64::from(row.pitch());
        Some([top, top + i64::from(row.pitch())])
    }

    /// Converts a height to a fractional lane number, which survives a change of layout.
    pub fn lane_at(&self, y: f64) -> f64 {
        let position = self.rows.partition_point(|row| (row.bottom() as f64) <= y);
        let Some(row) = self.rows.get(position).or(self.rows.last()) else {
            return 0.0;
        };
        // A share of 1 would be the next lane.
        let share = ((y - row.top as f64) / f64::from(row.height.max(1))).clamp(0.0, 0.999);
        f64::from(row.lanes.start) + share * row.lanes.len() as f64
    }

    /// Converts a fractional lane number to a height.
    pub fn y_of(&self, lane: f64) -> f64 {
        let Some(row) = self.row_of(LaneId(lane as u32)) else {
            return 0.0;
        };
        let lanes_above = lane - f64::from(row.lanes.start);
        row.top as f64 + f64::from(row.height) * lanes_above / row.lanes.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Definitions, Lane, LaneKind, NumberSet, Process, Rank};
    use crate::store::LaneInfo;
    use crate::view::geometry::entries;

    #[test]
    fn thousands_of_lanes_merge_into_rows_that_fill_the_height() {
        const LANES: u32 = 16_384;
        let lane = |rank| Lane { name: String::new(), kind: LaneKind::Thread, rank: Rank(rank) };
        let process = |rank| Process { name: String::new(), lanes: Lanes::one(LaneId(rank)) };
        let definitions = Definitions {
            lanes: (0..LANES).map(lane).collect(),
            processes: (0..LANES).map(process).collect(),
            ..Definitions::default()
        };
        let info = LaneInfo { depth: 4, mark: LaneInfo::COMPLETE, ..LaneInfo::default() };
        let mut folding = Folding::for_ranks(NumberSet::default());
        let entries = entries::list(&definitions, &vec![info; LANES as usize], &[], &folding);
        entries::fit(&entries, &mut folding, 700.0);

        let layout = Layout::new(&entries, &folding, 1.0);

        assert!((690..=700).contains(&layout.height));
        assert!(layout.rows.iter().all(|row| row.height >= 2));
        assert!(layout.rows.windows(2).all(|pair| pair[0].lanes.end == pair[1].lanes.start));
        assert_eq!(layout.rows.iter().map(|row| row.lanes.len()).sum::<usize>(), LANES as usize);
    }
}
