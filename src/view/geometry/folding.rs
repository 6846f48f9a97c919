//! What the user has chosen about the lanes.

use super::clusters::Clusters;
use super::sub_tracks::PLOT_ROWS;
use crate::model::{Definitions, LaneId, Lanes, NumberSet, Rank};
use rustc_hash::FxHashSet;
use std::iter::once;
use std::sync::Arc;

// Heights of a flat lane or of one call depth, in points.
/// Below this, call stacks are flattened.
pub(super) const MIN_NESTED_ROW: f32 = 12.0;
pub(super) const DEFAULT_NESTED_ROW: f32 = 17.0;
/// A taller flat lane opens into its call stack.
const MAX_FLAT_ROW: f32 = 28.0;
pub(super) const MAX_ROW: f32 = 64.0;
/// Below this, a lane shows groups and not regions, which is far cheaper for thousands of them.
pub(super) const MIN_ROW_WITH_REGIONS: f32 = 4.0;
const MIN_READABLE_ROW: f32 = MIN_NESTED_ROW * 0.75;
const MIN_ROW: f32 = 1e-5;
// Heights of a plot, as multiples of a row's.
const MIN_PLOT_ROWS: f32 = 0.5;
const MAX_PLOT_ROWS: f32 = 24.0;

// Gaps between lanes, in points.
pub(super) const MIN_PROCESS_GAP: f32 = 6.0;
pub(super) const MAX_PROCESS_GAP: f32 = 110.0;
pub(super) const THREAD_GAP: f32 = 2.0;
/// What a fit of flat lanes leaves free.
pub(super) const FLAT_MARGIN: f32 = 2.0;

/// Which lanes show their call stacks, apart from those that the user has toggled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nesting {
    None,
    /// The first lane of each process.
    First,
    All,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Folding {
    pub nesting: Nesting,
    /// The height of a flat lane, or of one depth.
    pub row_points: f32,
    /// The gap between processes.
    pub gap_points: f32,
    /// The lanes that are exceptions to `nesting`.
    pub toggled: FxHashSet<LaneId>,
    /// The groups that are merged into one row each.
    pub folded: Vec<Lanes>,
    /// Whether `nesting` and the heights follow the window.
    pub fitted: bool,
    /// Whether even a few deep lanes are made flat before any has to be scrolled to.
    pub must_fit: bool,
    /// The ranks that the filter lets through.
    pub ranks: NumberSet,
    pub hidden: FxHashSet<LaneId>,
    /// Processes that come first, and then those that are sorted. The rest keep their order.
    pub pinned: Vec<Rank>,
    pub sorted: Arc<[Rank]>,
    /// If like ranks are to be shown as clusters, the numbers of those that are unfolded.
    pub open_clusters: Option<Vec<usize>>,
    /// It is `None` until they are first wanted and have been worked out.
    pub known_clusters: Option<Arc<Clusters>>,
    /// The height of a plot, as a multiple of a row's.
    pub plot_rows: f32,
}

impl Folding {
    pub fn for_ranks(ranks: NumberSet) -> Folding {
        Folding {
            nesting: Nesting::All,
            row_points: DEFAULT_NESTED_ROW,
            gap_points: MIN_PROCESS_GAP,
            toggled: FxHashSet::default(),
            folded: Vec::new(),
            fitted: true,
            must_fit: false,
            ranks,
            hidden: FxHashSet::default(),
            pinned: Vec::new(),
            sorted: Arc::default(),
            open_clusters: None,
            known_clusters: None,
            plot_rows: PLOT_ROWS,
        }
    }

    pub fn set_nesting(&mut self, nesting: Nesting) {
        self.toggled.clear();
        self.row_points = self.row_points.clamp(DEFAULT_NESTED_ROW, MAX_FLAT_ROW);
        self.nesting = nesting;
        self.gap_points = MIN_PROCESS_GAP;
        self.fitted = false;
    }

    /// Lets flat lanes of `points` each fill the window, if that leaves them readable.
    pub fn spread(&mut self, points: f32) {
        if points >= MIN_NESTED_ROW {
            self.row_points = points.min(MAX_ROW);
        }
    }

    /// Scales the rows. Tall flat lanes open into their stacks, and low stacks close again.
    pub fn scale(&mut self, factor: f32, min_points: f32) {
        let points = self.row_points * factor;
        let is_flat = self.nesting == Nesting::None;
        if is_flat && points > MAX_FLAT_ROW && factor > 1.0 {
            self.nesting = Nesting::All;
            self.row_points = MIN_NESTED_ROW;
        } else if !is_flat && points < MIN_NESTED_ROW {
            self.nesting = Nesting::None;
            self.row_points = MAX_FLAT_ROW;
        } else {
            self.row_points = points.clamp(min_points.min(MIN_NESTED_ROW), MAX_ROW);
        }
        self.gap_points = (self.gap_points * factor).clamp(MIN_PROCESS_GAP, MAX_PROCESS_GAP);
        self.fitted = false;
    }

    pub fn toggle_nesting(&mut self, lane: LaneId) {
        self.fitted = false;
        if !self.toggled.remove(&lane) {
            self.toggled.insert(lane);
        }
    }

    pub fn toggle_group(&mut self, group: Lanes) {
        // Readable rows keep their height, so that nothing else moves.
        if self.nesting != Nesting::None {
            self.fitted = false;
        }
        if self.folded.contains(&group) {
            self.folded.retain(|&folded| folded != group);
        } else {
            self.folded.push(group);
        }
    }

    pub fn set_heights(&mut self, row_points: f32, gap_points: f32) {
        self.row_points = row_points.clamp(MIN_ROW, MAX_ROW);
        self.gap_points = gap_points.clamp(MIN_PROCESS_GAP, MAX_PROCESS_GAP);
    }

    pub fn is_reordered(&self) -> bool {
        !self.pinned.is_empty() || !self.sorted.is_empty() || self.clusters().is_some()
    }

    pub fn set_plot_rows(&mut self, rows: f32) {
        self.plot_rows = rows.clamp(MIN_PLOT_ROWS, MAX_PLOT_ROWS);
    }

    /// Returns the clusters, if the ranks are shown as such.
    pub fn clusters(&self) -> Option<&Clusters> {
        self.open_clusters.as_ref().and(self.known_clusters.as_deref())
    }

    pub fn lacks_clusters(&self) -> bool {
        self.open_clusters.is_some() && self.known_clusters.is_none()
    }

    pub fn is_cluster_open(&self, number: usize) -> bool {
        self.open_clusters.as_ref().is_some_and(|open| open.contains(&number))
    }

    pub fn toggle_cluster(&mut self, number: usize) {
        let Some(open) = &mut self.open_clusters else { return };
        if open.contains(&number) {
            open.retain(|&other| other != number);
        } else {
            open.push(number);
        }
    }

    /// Returns the cluster in which a rank is folded away behind the typical one.
    pub fn cluster_hiding(&self, rank: Rank) -> Option<usize> {
        let clusters = self.clusters()?;
        let number = clusters.number_of(rank)?;
        let is_shown = self.is_cluster_open(number)
            || clusters.all[number].typical == rank
            || self.pinned.contains(&rank);
        (!is_shown).then_some(number)
    }

    pub fn shows(&self, definitions: &Definitions, lane: LaneId) -> bool {
        let rank = definitions.lane(lane).rank;
        self.ranks.contains(rank)
            && !self.hidden.contains(&lane)
            && self.cluster_hiding(rank).is_none()
    }

    /// Returns runs of consecutive lanes, from the top down. A folded group lies within one run.
    pub fn order(&self, definitions: &Definitions) -> Vec<Lanes> {
        if !self.is_reordered() {
            return vec![definitions.drawn_lanes()];
        }
        let in_lane_order =
            definitions.drawn_lanes().iter().map(|lane| definitions.lane(lane).rank);
        let mut is_placed = vec![false; definitions.processes.len()];
        let mut runs = Vec::new();
        let clusters = self.clusters().map_or(&[][..], |clusters| &clusters.all);
        let by_cluster =
            clusters.iter().flat_map(|cluster| once(&cluster.typical).chain(&cluster.ranks));
        let chosen = self.pinned.iter().chain(by_cluster).chain(&*self.sorted);
        for rank in chosen.copied().chain(in_lane_order) {
            if !is_placed[rank.index()] {
                is_placed[rank.index()] = true;
                runs.push(definitions.processes[rank.index()].lanes);
            }
        }
        runs
    }

    pub fn is_readable(&self) -> bool {
        self.row_points >= MIN_READABLE_ROW
    }
}
