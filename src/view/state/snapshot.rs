//! A view as plain values that can be saved. Users keep these, so a key never changes its meaning.

use super::context::ViewContext;
use super::lane_numbers::LaneNumbers;
use crate::analysis::{ChosenCounter, FilterSpec};
use crate::engine::{Status, Target};
use crate::model::{ClockCorrection, Definitions, LaneId, Rank, Span, Time};
use crate::view::data::{Toggles, TraceState};
use crate::view::geometry::{LaneList, Nesting, PLOT_ROWS, TimeWindow, Viewport};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Snapshot {
    /// The start and the end of what is visible; none for the whole run.
    pub visible_ns: Option<[i64; 2]>,
    pub selected_ns: Option<[i64; 2]>,
    selected_call: Option<SavedCall>,
    pub filter: FilterSpec,
    pub search: String,
    /// A name, or `NAME=FORMULA`. Of several counters, it is the last.
    pub counter: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_counters: Vec<String>,
    /// The derived counters, whether or not they are drawn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub formulas: Vec<String>,
    /// Whether it shows the event graph. Its times are then those of the steps.
    #[serde(rename = "graph", skip_serializing_if = "std::ops::Not::not")]
    pub is_graph: bool,
    pub heat_map: bool,
    hides_messages: bool,
    hides_collectives: bool,
    #[serde(rename = "hides_bands")]
    hides_async_slices: bool,
    // These two are optional keys: a file that lacks them is written back without them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hides_waiting: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub critical_path: bool,
    lanes: SavedLanes,
    /// Whether the times are repaired ones. None if the trace's clocks agree.
    #[serde(skip_serializing_if = "Option::is_none")]
    repaired_clocks: Option<bool>,
    /// What a later release has added.
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct SavedCall {
    lane: u32,
    depth: u32,
    start_ns: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct SavedLanes {
    /// None if the lanes are fitted to the window.
    #[serde(rename = "heights")]
    rows: Option<RowStyle>,
    /// The lane at the top edge. The fraction says how much of it is scrolled out of view.
    #[serde(rename = "top")]
    top_lane: f64,
    /// The lanes that are exceptions to `RowStyle::nested`.
    toggled: Vec<u32>,
    /// The ranges of lanes that are merged into one row, each as its first lane and its end.
    folded: Vec<[u32; 2]>,
    hidden: Vec<u32>,
    pinned_ranks: Vec<u32>,
    sorted_ranks: Vec<u32>,
    /// If like ranks are shown as clusters, the numbers of those that are unfolded.
    #[serde(skip_serializing_if = "Option::is_none")]
    open_clusters: Option<Vec<usize>>,
    /// The height of a plot as a multiple of a row's, unless that is the usual one.
    #[serde(skip_serializing_if = "Option::is_none")]
    plot_rows: Option<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct RowStyle {
    /// Which lanes show their call stacks: `none`, the `first` of each process, or `all`.
    nested: String,
    /// The height of a flat lane, or of one call depth.
    #[serde(rename = "row")]
    row_points: f32,
    /// The gap between processes.
    #[serde(rename = "gap")]
    gap_points: f32,
}

const NESTINGS: [(Nesting, &str); 3] =
    [(Nesting::None, "none"), (Nesting::First, "first"), (Nesting::All, "all")];

/// A file can hold any numbers, so they are cut to the times that a trace can have.
fn clamped_span([start, end]: [i64; 2]) -> Span {
    Span::new(Time(start), Time(end)).intersect(Span::ALL)
}

fn sorted(lanes: &rustc_hash::FxHashSet<LaneId>, numbers: &LaneNumbers) -> Vec<u32> {
    let mut numbers: Vec<u32> = lanes.iter().map(|&lane| numbers.of(lane)).collect();
    numbers.sort_unstable();
    numbers
}

fn ends(span: Span) -> [i64; 2] {
    [span.start.0, span.end.0]
}

/// What turns the times of a snapshot into those of the open trace.
enum ClockChange {
    None,
    ToRepaired(ClockCorrection),
    ToRecorded(ClockCorrection),
}

impl ClockChange {
    fn apply(&self, ns: i64) -> i64 {
        let time = Time(ns).clamp(Time::ZERO, Time::MAX);
        match self {
            ClockChange::None => ns,
            ClockChange::ToRepaired(clock) => clock.repaired(time).0,
            ClockChange::ToRecorded(clock) => clock.recorded(time).0,
        }
    }
}

impl SavedLanes {
    fn of(lanes: &LaneList, numbers: &LaneNumbers) -> SavedLanes {
        let folding = lanes.folding();
        let nesting = NESTINGS.iter().find(|(nesting, _)| *nesting == folding.nesting);
        let rows = RowStyle {
            nested: nesting.map_or("", |(_, name)| name).into(),
            row_points: folding.row_points,
            gap_points: folding.gap_points,
        };
        SavedLanes {
            rows: if folding.fitted { None } else { Some(rows) },
            top_lane: if lanes.scroll() > 0.0 {
                numbers.of_position(lanes.layout().lane_at(lanes.scroll()))
            } else {
                0.0
            },
            toggled: sorted(&folding.toggled, numbers),
            folded: folding.folded.iter().map(|&lanes| numbers.of_range(lanes)).collect(),
            hidden: sorted(&folding.hidden, numbers),
            pinned_ranks: folding.pinned.iter().map(|rank| rank.0).collect(),
            sorted_ranks: folding.sorted.iter().map(|rank| rank.0).collect(),
            open_clusters: folding.open_clusters.clone(),
            plot_rows: Some(folding.plot_rows).filter(|&rows| rows != PLOT_ROWS),
        }
    }

    /// Leaves out the lanes and ranks that the trace does not have.
    fn restore(&self, lanes: &mut LaneList, definitions: &Definitions) {
        let numbers = LaneNumbers::new(definitions);
        let known_lanes = |saved: &[u32]| saved.iter().filter_map(|&n| numbers.lane(n)).collect();
        let known_ranks = |ids: &[u32]| -> Vec<Rank> {
            let ranks = ids.iter().copied().map(Rank);
            ranks.filter(|rank| rank.index() < definitions.processes.len()).collect()
        };

        let mut folding = lanes.folding().clone();
        folding.toggled = known_lanes(&self.toggled);
        folding.hidden = known_lanes(&self.hidden);
        folding.pinned = known_ranks(&self.pinned_ranks);
        folding.sorted = known_ranks(&self.sorted_ranks).into();
        folding.folded = self.folded.iter().filter_map(|&range| numbers.range(range)).collect();
        folding.fitted = self.rows.is_none();
        folding.open_clusters.clone_from(&self.open_clusters);
        folding.set_plot_rows(self.plot_rows.unwrap_or(PLOT_ROWS));
        if let Some(rows) = &self.rows {
            let named = NESTINGS.iter().find(|(_, name)| *name == rows.nested);
            folding.nesting = named.map_or(Nesting::All, |(nesting, _)| *nesting);
            folding.set_heights(rows.row_points, rows.gap_points);
        }
        lanes.set_folding(folding);
        let top_lane = numbers.position(self.top_lane);
        lanes.scroll_to(if top_lane > 0.0 { lanes.layout().y_of(top_lane) } else { 0.0 });
    }
}

impl Snapshot {
    pub(in crate::view) fn of(view: &ViewContext) -> Snapshot {
        let options = view.options;
        let mut counters = Vec::from_iter(options.counters().iter().map(ChosenCounter::text));
        let numbers = LaneNumbers::new(view.definitions());
        Snapshot {
            visible_ns: view.camera().zoomed_span().map(ends),
            selected_ns: view.selection.range().map(ends),
            selected_call: view.selection.call().map(|selected| SavedCall {
                lane: numbers.of(selected.lane),
                depth: selected.call.depth,
                start_ns: selected.call.start.0,
            }),
            filter: options.filter_spec().clone(),
            search: options.search_text().into(),
            counter: counters.pop(),
            earlier_counters: counters,
            formulas: options.formulas.clone(),
            is_graph: view.definitions().is_logical,
            heat_map: options.shows_heat_map(),
            hides_messages: !options.toggles().messages,
            hides_collectives: !options.toggles().collectives,
            hides_async_slices: !view.lanes().shows_async_slices(),
            hides_waiting: !options.toggles().waiting,
            critical_path: options.toggles().critical_path,
            lanes: SavedLanes::of(view.lanes(), &numbers),
            repaired_clocks: view.trace.status().repair.as_ref().map(|repair| repair.is_applied),
            unknown: Default::default(),
        }
    }

    pub(in crate::view) fn toggles(&self) -> Toggles {
        Toggles {
            messages: !self.hides_messages,
            collectives: !self.hides_collectives,
            waiting: !self.hides_waiting,
            critical_path: self.critical_path,
        }
    }

    pub(in crate::view) fn restore_viewport(
        &self,
        viewport: &mut Viewport,
        definitions: &Definitions,
    ) {
        viewport.lanes.set_shows_async_slices(!self.hides_async_slices);
        self.lanes.restore(&mut viewport.lanes, definitions);
        let window =
            self.visible_ns.map(clamped_span).map_or(viewport.camera.whole(), TimeWindow::of);
        viewport.camera.jump(window);
    }

    /// Returns the selected call, unless the trace does not have its lane.
    pub(in crate::view) fn selected_call(&self, definitions: &Definitions) -> Option<Target> {
        let call = self.selected_call?;
        let lane = LaneNumbers::new(definitions).lane(call.lane)?;
        let time = Time(call.start_ns).clamp(Time::ZERO, Time::MAX);
        // A call of no duration counts as 1 ns away from its own start.
        Some(Target::Near { lane, depth: Some(call.depth), time, reach_ns: 1 })
    }

    pub(in crate::view) fn selected_range(&self) -> Option<Span> {
        self.selected_ns.map(clamped_span)
    }

    /// Returns the selected range, or else the visible one. `None` means the whole run.
    pub fn span(&self) -> Option<Span> {
        self.selected_ns.or(self.visible_ns).map(clamped_span)
    }

    /// Returns a copy to apply after switching between the timeline and the event graph. `span` is
    /// the range to show there.
    pub fn for_other_domain(&self, span: Option<Span>) -> Snapshot {
        Snapshot {
            visible_ns: span.map(ends),
            selected_ns: None,
            selected_call: None,
            counter: None,
            earlier_counters: Vec::new(),
            is_graph: false,
            repaired_clocks: None,
            ..self.clone()
        }
    }

    pub fn show_clusters(&mut self) {
        self.lanes.open_clusters.get_or_insert_default();
    }

    pub fn has_recorded_clocks(&self) -> bool {
        self.repaired_clocks == Some(false)
    }

    /// Each rank has its own correction. This takes the selected call's, or else the top lane's.
    fn clock_change(&self, status: &Status, definitions: &Definitions) -> ClockChange {
        let number = self.selected_call.map_or(self.lanes.top_lane as u32, |call| call.lane);
        let lane = LaneNumbers::new(definitions).lane(number);
        let (Some(repair), Some(lane)) = (&status.repair, lane) else {
            return ClockChange::None;
        };
        let clock = repair.clock(definitions.lane(lane).rank);
        match self.repaired_clocks {
            Some(false) if repair.is_applied => ClockChange::ToRepaired(clock),
            Some(true) if !repair.is_applied => ClockChange::ToRecorded(clock),
            _ => ClockChange::None,
        }
    }

    /// Like `span`, but in the times of `trace`, whose clocks may since have been repaired or reset.
    pub fn span_in(&self, trace: &TraceState) -> Option<Span> {
        self.on_clocks_of(trace.status(), trace.definitions()).span()
    }

    /// Returns a copy whose times are converted to the clocks that the trace now uses.
    pub fn on_clocks_of(&self, status: &Status, definitions: &Definitions) -> Snapshot {
        let change = self.clock_change(status, definitions);
        let convert = |ns: i64| change.apply(ns);
        Snapshot {
            visible_ns: self.visible_ns.map(|ends| ends.map(convert)),
            selected_ns: self.selected_ns.map(|ends| ends.map(convert)),
            selected_call: self
                .selected_call
                .map(|call| SavedCall { start_ns: convert(call.start_ns), ..call }),
            repaired_clocks: status.repair.as_ref().map(|repair| repair.is_applied),
            ..self.clone()
        }
    }
}
