//! A view as plain values that can be saved. Users keep these, so a key never changes its meaning.

use super::camera::Window;
use super::command::Command;
use super::folding::Nesting;
use super::state::View;
use crate::analysis::Choice;
use crate::engine::{Details, Status, Target};
use crate::model::{CounterId, Definitions, LaneId, Lanes, Rank, Span, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Snapshot {
    /// The start and the end of what is visible; none for the whole run.
    pub visible_ns: Option<[i64; 2]>,
    pub selected_ns: Option<[i64; 2]>,
    selected_call: Option<CallPlace>,
    pub filter: Choice,
    pub search: String,
    pub counter: Option<String>,
    pub heat_map: bool,
    hides_messages: bool,
    hides_collectives: bool,
    hides_bands: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hides_waiting: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub critical_path: bool,
    lanes: LaneChoices,
    /// Whether the times are repaired ones. None if the trace's clocks agree.
    #[serde(skip_serializing_if = "Option::is_none")]
    repaired_clocks: Option<bool>,
    /// What a later release has added.
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct CallPlace {
    lane: u32,
    depth: u32,
    start_ns: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct LaneChoices {
    /// None if the lanes are fitted to the window.
    heights: Option<Heights>,
    top: f64,
    toggled: Vec<u32>,
    folded: Vec<[u32; 2]>,
    hidden: Vec<u32>,
    pinned_ranks: Vec<u32>,
    sorted_ranks: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Heights {
    /// `none`, `first` or `all`.
    nested: String,
    row: f32,
    gap: f32,
}

const NESTINGS: [(Nesting, &str); 3] =
    [(Nesting::None, "none"), (Nesting::First, "first"), (Nesting::All, "all")];

fn span([start, end]: [i64; 2]) -> Span {
    Span::new(Time(start), Time(end)).intersect(Span::ALL)
}

fn sorted(lanes: &rustc_hash::FxHashSet<LaneId>) -> Vec<u32> {
    std::collections::BTreeSet::from_iter(lanes.iter().map(|lane| lane.0)).into_iter().collect()
}

impl Snapshot {
    /// The part of the run that it is about.
    pub fn span(&self) -> Option<Span> {
        self.selected_ns.or(self.visible_ns).map(span)
    }

    /// The same choices for the other kind of time, at `span` there.
    pub fn elsewhere(&self, span: Option<Span>) -> Snapshot {
        Snapshot {
            visible_ns: span.map(|span| [span.start.0, span.end.0]),
            selected_ns: None,
            selected_call: None,
            counter: None,
            repaired_clocks: None,
            ..self.clone()
        }
    }

    pub fn has_recorded_clocks(&self) -> bool {
        self.repaired_clocks == Some(false)
    }

    /// Turns its times into those of `status`, by the clock of the selected call or the top lane.
    fn converter(&self, status: &Status, definitions: &Definitions) -> impl Fn(i64) -> i64 + use<> {
        let lane = self.selected_call.map_or(self.lanes.top as usize, |call| call.lane as usize);
        let repair = status
            .repair
            .as_ref()
            .filter(|repair| self.repaired_clocks == Some(!repair.is_applied));
        let change = repair
            .zip(definitions.lanes.get(lane))
            .map(|(repair, lane)| (repair.clock(lane.rank), repair.is_applied));
        move |ns| {
            let time = Time(ns).clamp(Time::ZERO, Time::MAX);
            change.map_or(ns, |(clock, is_applied)| if is_applied { clock.repaired(time) } else { clock.recorded(time) }.0)
        }
    }

    pub fn span_in(&self, view: &View) -> Option<Span> {
        let convert = self.converter(&view.status, view.definitions());
        self.selected_ns.or(self.visible_ns).map(|ends| span(ends.map(convert)))
    }

    /// The same place, in the times of `status`.
    pub fn on_clocks_of(&self, status: &Status, definitions: &Definitions) -> Snapshot {
        let convert = self.converter(status, definitions);
        Snapshot {
            visible_ns: self.visible_ns.map(|ends| ends.map(&convert)),
            selected_ns: self.selected_ns.map(|ends| ends.map(&convert)),
            selected_call: self
                .selected_call
                .map(|call| CallPlace { start_ns: convert(call.start_ns), ..call }),
            repaired_clocks: status.repair.as_ref().map(|repair| repair.is_applied),
            ..self.clone()
        }
    }
}

impl View {
    pub fn snapshot(&self) -> Snapshot {
        let (ends, folding) = (|span: Span| [span.start.0, span.end.0], &self.folding);
        let nested = NESTINGS
            .iter()
            .find(|(nesting, _)| *nesting == folding.nesting)
            .map_or("", |(_, name)| name);
        Snapshot {
            visible_ns: (!self.camera.shows_whole()).then(|| ends(self.camera.target.span())),
            selected_ns: self.range.map(ends),
            selected_call: match &self.selection {
                Some(Details::Call(it)) => Some(CallPlace {
                    lane: it.lane.0,
                    depth: it.call.depth,
                    start_ns: it.call.start.0,
                }),
                _ => None,
            },
            filter: self.choice.clone(),
            search: self.search_text().into(),
            counter: self
                .layers
                .counter
                .map(|counter| self.definitions().counters[counter.index()].name.clone()),
            heat_map: self.layers.shows_heat_map(),
            hides_messages: !self.shows_arrows,
            hides_collectives: !self.shows_markers,
            hides_bands: !self.shows_bands,
            hides_waiting: !self.waits.shows_waiting,
            critical_path: self.waits.shows_path,
            lanes: LaneChoices {
                heights: (!folding.fitted).then(|| Heights {
                    nested: nested.into(),
                    row: folding.row_points,
                    gap: folding.gap_points,
                }),
                top: if self.scroll > 0.0 { self.layout.lane_at(self.scroll) } else { 0.0 },
                toggled: sorted(&folding.toggled),
                folded: folding.folded.iter().map(|lanes| [lanes.start, lanes.end]).collect(),
                hidden: sorted(&folding.hidden),
                pinned_ranks: folding.pinned.iter().map(|rank| rank.0).collect(),
                sorted_ranks: folding.sorted.iter().map(|rank| rank.0).collect(),
            },
            repaired_clocks: self.status.repair.as_ref().map(|repair| repair.is_applied),
            unknown: Default::default(),
        }
    }

    pub fn counter_named(&self, name: &str) -> Option<CounterId> {
        let mut known = self.status.counters.iter().map(|(counter, _)| *counter);
        known.find(|counter| self.definitions().counters[counter.index()].name == name)
    }

    /// It may be of another run, so whatever this trace does not have is left out.
    pub fn restore(&mut self, saved: &Snapshot) -> Result<(), String> {
        let saved = &saved.on_clocks_of(&self.status, self.definitions());
        self.remember();
        self.choose(saved.filter.clone())?;
        self.search_for(&saved.search);
        (self.shows_arrows, self.shows_markers, self.shows_bands) =
            (!saved.hides_messages, !saved.hides_collectives, !saved.hides_bands);
        (self.waits.shows_waiting, self.waits.shows_path) =
            (!saved.hides_waiting, saved.critical_path);
        let (drawn, processes) =
            (self.definitions().drawn_lanes(), self.definitions().processes.len());
        let lanes = |ids: &[u32]| {
            ids.iter().copied().map(LaneId).filter(|&lane| drawn.contains(lane)).collect()
        };
        let ranks = |ids: &[u32]| {
            ids.iter()
                .copied()
                .map(Rank)
                .filter(|rank| rank.index() < processes)
                .collect::<Vec<_>>()
        };
        let (choices, folding) = (&saved.lanes, &mut self.folding);
        (folding.toggled, folding.hidden) = (lanes(&choices.toggled), lanes(&choices.hidden));
        (folding.pinned, folding.sorted) =
            (ranks(&choices.pinned_ranks), ranks(&choices.sorted_ranks).into());
        let groups = choices.folded.iter().map(|&[start, end]| Lanes::new(start, end));
        (folding.folded, folding.fitted) =
            (groups.filter(|group| !group.is_empty() && group.end <= drawn.end).collect(), true);
        if let Some(Heights { nested, row, gap }) = &choices.heights {
            folding.nesting = NESTINGS
                .iter()
                .find(|(_, name)| name == nested)
                .map_or(Nesting::All, |(nesting, _)| *nesting);
            folding.set_heights(*row, *gap);
            folding.fitted = false;
        }
        self.show_counter(
            saved.counter.as_ref().and_then(|name| self.counter_named(name)),
            saved.heat_map,
        );
        self.scroll_to(if choices.top > 0.0 { self.layout.y_of(choices.top) } else { 0.0 });
        self.camera.jump(saved.visible_ns.map(span).map_or(self.camera.whole(), Window::of));
        self.set_selection(None);
        if let Some(CallPlace { lane, depth, start_ns }) =
            saved.selected_call.filter(|call| drawn.contains(LaneId(call.lane)))
        {
            let time = Time(start_ns).clamp(Time::ZERO, Time::MAX);
            self.apply(Command::Select(Target::Near {
                lane: LaneId(lane),
                depth: Some(depth),
                time,
                reach_ns: 1,
            }));
        }
        self.apply(Command::SelectRange(saved.selected_ns.map(span)));
        Ok(())
    }
}
