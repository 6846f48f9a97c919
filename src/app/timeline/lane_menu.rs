//! The menu of a right click on a lane.

use crate::analysis::FilterSpec;
use crate::app::actions::Action;
use crate::app::widgets::{source_link, what_if_menu};
use crate::model::{LaneId, RegionId, units};
use crate::view::{Command, LaneOrder, View};
use egui::Ui;

pub(super) fn show(
    ui: &mut Ui,
    view: &View,
    lane: LaneId,
    region: Option<RegionId>,
    actions: &mut Vec<Action>,
) {
    let definitions = view.definitions();
    let lanes = &view.viewport().lanes;
    let rank = definitions.lane(lane).rank;
    let process = units::printable(definitions.process_name(rank));
    if let Some(region) = region {
        source_link::menu_entry(ui, definitions, region, actions);
    }
    if let Some(region) = region.filter(|_| view.trace().can_predict()) {
        let threads = definitions.processes[rank.index()].lanes;
        let on = match threads.len() {
            1 => rank.0.to_string(),
            _ => format!("{}.{}", rank.0, lane.0 - threads.start),
        };
        let has_others = definitions.drawn_lanes().len() > 1;
        what_if_menu::show(ui, view, region, Some(on.as_str()).filter(|_| has_others), actions);
        ui.separator();
    }
    let mut entry = |title: &str, command: Command| {
        if ui.button(title).clicked() {
            actions.push(Action::View(command));
        }
    };

    if lanes.is_pinned(lane) {
        entry(&format!("Unpin {process}"), Command::TogglePin(Some(lane)));
    } else {
        entry(&format!("Pin {process} to the top"), Command::TogglePin(Some(lane)));
    }
    entry(&format!("Hide {process}"), Command::HideProcess(Some(lane)));
    if definitions.processes[rank.index()].lanes.len() > 1 {
        let thread = units::printable(&definitions.lane(lane).name);
        entry(&format!("Hide {thread}"), Command::HideLane(Some(lane)));
    }
    let filter = FilterSpec { ranks: rank.0.to_string(), ..view.options().filter_spec().clone() };
    entry(&format!("Only {process}"), Command::Filter(filter.into()));
    if !lanes.folding().hidden.is_empty() {
        entry("Show hidden lanes", Command::ShowHiddenLanes);
    }
    if definitions.has_ranks() {
        entry(
            definitions.mpi_or("Sort by time outside MPI", "Sort by time outside communication"),
            Command::SortLanes(LaneOrder::OutsideMpi),
        );
    }
    if view.options().search().is_some() {
        entry("Sort by time in the found regions", Command::SortLanes(LaneOrder::InMatches));
    }
    if lanes.folding().is_reordered() {
        entry("Sort by rank", Command::SortLanes(LaneOrder::ByRank));
    }

    ui.separator();
    if ui.button("Add a bookmark").clicked() {
        actions.push(Action::AddBookmark);
    }
}
