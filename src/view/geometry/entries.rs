//! Lists the lanes and folded groups to lay out, and chooses heights at which they fit.

use super::clusters::CAPTION_POINTS;
use super::folding::{
    FLAT_MARGIN, Folding, MAX_PROCESS_GAP, MAX_ROW, MIN_NESTED_ROW, MIN_PROCESS_GAP,
    MIN_ROW_WITH_REGIONS, Nesting, THREAD_GAP,
};
use super::row::RowKind;
use super::sub_tracks::SubTracks;
use crate::model::{Definitions, Lanes, Time};
use crate::store::LaneInfo;

/// Up to this many deep lanes are better scrolled than left flat in an empty window.
const MAX_SCROLLED_ENTRIES: usize = 8;

/// A lane, or a folded group.
pub(super) struct Entry {
    pub lanes: Lanes,
    pub is_folded: bool,
    pub starts_process: bool,
    pub sub_tracks: SubTracks,
    /// The number of the cluster that starts here.
    pub caption: Option<usize>,
    depth: u32,
    is_toggled: bool,
}

impl Entry {
    pub fn kind(&self, nesting: Nesting) -> RowKind {
        let is_nested_by_default =
            nesting == Nesting::All || (nesting == Nesting::First && self.starts_process);
        if self.is_folded {
            RowKind::Folded
        } else if self.depth == 1 || is_nested_by_default != self.is_toggled {
            // One depth looks the same either way, but only stacks show calls of no duration.
            RowKind::Nested { depth: self.depth }
        } else {
            RowKind::Flat
        }
    }
}

/// Returns the entries from the top down. `infos` and `sub_tracks` are by lane.
pub(super) fn list(
    definitions: &Definitions,
    infos: &[LaneInfo],
    sub_tracks: &[SubTracks],
    folding: &Folding,
) -> Vec<Entry> {
    // A lane that has not been read is probably like the others, and rows then jump less.
    let assumed_depth = infos.iter().map(|info| info.depth).max().unwrap_or(0);
    let mut entries: Vec<Entry> = Vec::new();
    let mut previous_rank = None;
    let mut previous_cluster = None;
    for run in folding.order(definitions) {
        for lane in run.iter() {
            let is_listed = entries.last().is_some_and(|entry| entry.lanes.contains(lane));
            if is_listed || !folding.shows(definitions, lane) {
                continue;
            }
            let folded_group = folding
                .folded
                .iter()
                .filter(|group| group.start == lane.0 && group.end <= run.end)
                .max_by_key(|group| group.end);
            let info = infos[lane.index()];
            let depth = if info.mark == Time::ZERO { assumed_depth } else { info.depth };
            let rank = definitions.lane(lane).rank;
            let clusters = folding.clusters().filter(|_| !folding.pinned.contains(&rank));
            let cluster = clusters.and_then(|clusters| clusters.number_of(rank));
            entries.push(Entry {
                caption: cluster.filter(|_| cluster != previous_cluster),
                lanes: folded_group.copied().unwrap_or(Lanes::one(lane)),
                is_folded: folded_group.is_some(),
                starts_process: previous_rank != Some(rank),
                sub_tracks: sub_tracks.get(lane.index()).copied().unwrap_or_default(),
                depth: depth.max(1),
                is_toggled: folding.toggled.contains(&lane),
            });
            previous_rank = Some(rank);
            previous_cluster = cluster;
        }
    }
    entries
}

/// Chooses the most nesting that fits into a height of `points`, and gives the rest to the gaps.
pub(super) fn fit(entries: &[Entry], folding: &mut Folding, points: f32) {
    let captions = entries.iter().filter(|entry| entry.caption.is_some()).count();
    let points = (points - captions as f32 * CAPTION_POINTS).max(2.0 * FLAT_MARGIN);
    let plot_rows = folding.plot_rows;
    let processes = entries.iter().filter(|entry| entry.starts_process).count().max(1) as f32;
    let thread_gaps = (entries.len() as f32 - processes) * THREAD_GAP;
    let points_for_rows = points - thread_gaps - processes * MIN_PROCESS_GAP;
    let row_points =
        |nesting| (points_for_rows / height_in_rows(entries, nesting, plot_rows)).floor();
    let may_scroll = !folding.must_fit && entries.len() <= MAX_SCROLLED_ENTRIES;

    folding.nesting = if row_points(Nesting::All) >= MIN_NESTED_ROW {
        Nesting::All
    } else if row_points(Nesting::First) >= MIN_NESTED_ROW {
        Nesting::First
    } else if may_scroll && row_points(Nesting::All) >= MIN_NESTED_ROW / 2.0 {
        Nesting::All
    } else {
        Nesting::None
    };
    folding.row_points = match folding.nesting {
        Nesting::None => flat_row_points(entries, points - FLAT_MARGIN, plot_rows),
        nesting => row_points(nesting).clamp(MIN_NESTED_ROW, MAX_ROW),
    };
    let spare = points
        - thread_gaps
        - height_in_rows(entries, folding.nesting, plot_rows) * folding.row_points;
    folding.gap_points = (spare / processes).floor().clamp(MIN_PROCESS_GAP, MAX_PROCESS_GAP);
}

/// Returns the total height without gaps, as a multiple of one depth's.
fn height_in_rows(entries: &[Entry], nesting: Nesting, plot_rows: f32) -> f32 {
    entries
        .iter()
        .map(|entry| entry.kind(nesting).depth() as f32 + entry.sub_tracks.rows(plot_rows))
        .sum()
}

/// Returns the height at which flat lanes fill `points`.
fn flat_row_points(entries: &[Entry], points: f32, plot_rows: f32) -> f32 {
    let rows: f32 = entries.iter().map(|entry| 1.0 + entry.sub_tracks.rows(plot_rows)).sum();
    let row_points = points / rows;
    if entries.iter().any(|entry| entry.sub_tracks.plots != 0) {
        // A plot that cannot be read is worse than a scrollbar.
        row_points.clamp(MIN_NESTED_ROW, MAX_ROW)
    } else if row_points >= MIN_ROW_WITH_REGIONS {
        row_points.min(MAX_ROW)
    } else {
        // Thin rows have no sub-tracks. They must stay thin even so, or those would come back.
        (points / entries.len() as f32).min(MIN_ROW_WITH_REGIONS * 0.999)
    }
}
