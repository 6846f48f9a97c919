//! The controls that choose a report's parameters.

use crate::analysis::query::shared_columns::CALLS;
use crate::app::actions::Action;
use crate::app::widgets;
use crate::model::{Definitions, Lanes, NumberSet, RegionId, units};
use crate::view::{Command, View};
use egui::{ComboBox, Ui};
use std::collections::BTreeSet;

/// How many regions, nodes or ranks a list offers.
const MAX_CHOICES: usize = 64;
const DETECTED_LOOP: &str = "Automatic";

/// The ranks of a node, or a single rank.
#[derive(PartialEq)]
pub(super) struct RankGroup {
    name: String,
    pub ranks: NumberSet,
}

impl RankGroup {
    fn new(definitions: &Definitions, name: &str, lanes: Lanes) -> RankGroup {
        let ranks: BTreeSet<u32> = lanes.iter().map(|lane| definitions.lane(lane).rank.0).collect();
        RankGroup { name: name.to_owned(), ranks: NumberSet::from_numbers(ranks) }
    }
}

/// Offers the nodes and the ranks that are on screen. `None` stands for all ranks.
pub(super) fn rank_group(ui: &mut Ui, view: &View, chosen: &mut Option<RankGroup>) {
    let definitions = view.definitions();
    let label = ui.weak("From or to ");
    let title = units::printable(chosen.as_ref().map_or("All ranks", |group| &group.name));
    let list = ComboBox::from_id_salt("subject").selected_text(title.into_owned());
    let list = list.show_ui(ui, |ui| {
        ui.selectable_value(chosen, None, "All ranks");
        let visible = view.viewport().lanes.visible_lanes();
        // A single node is the same as all ranks.
        let nodes = if definitions.nodes.len() > 1 { &definitions.nodes[..] } else { &[] };
        let nodes = nodes.iter().map(|node| (&node.name, node.lanes));
        let ranks = definitions.processes.iter().map(|process| (&process.name, process.lanes));
        let nodes = nodes.filter(|(_, lanes)| lanes.overlaps(visible)).take(MAX_CHOICES);
        let ranks = ranks.filter(|(_, lanes)| lanes.overlaps(visible)).take(MAX_CHOICES);
        for (name, lanes) in nodes.chain(ranks) {
            let group = RankGroup::new(definitions, name, lanes);
            ui.selectable_value(chosen, Some(group), units::printable(name));
        }
    });
    list.response.labelled_by(label.id);
}

/// Offers the regions whose calls could end each iteration.
pub(super) fn loop_region(ui: &mut Ui, view: &mut View, actions: &mut Vec<Action>) {
    let label = ui.weak("Last call of an iteration ");
    let chosen = view.options().loop_region();
    let title = chosen.map_or(DETECTED_LOOP.into(), |name| widgets::shortened(name, 240.0));
    let list = ComboBox::from_id_salt("loop").selected_text(title).show_ui(ui, |ui| {
        if ui.selectable_label(chosen.is_none(), DETECTED_LOOP).clicked() {
            actions.push(Action::View(Command::ChooseLoop(String::new())));
        }
        for region in loop_candidates(view) {
            let region = view.definitions().region(region);
            let title = widgets::shortened(region.label(), 320.0);
            if ui.selectable_label(chosen == Some(&region.name), title).clicked() {
                actions.push(Action::View(Command::ChooseLoop(region.name.to_string())));
            }
        }
    });
    let is_open = list.inner.is_some();
    if is_open {
        view.tables_mut().set_wants_profile(true);
    }
    list.response.labelled_by(label.id);
    ui.add_space(8.0);
    ui.weak("The keys , and . step through them.");
}

/// Returns the region of the selected call, and then those that the profile has seen repeat.
fn loop_candidates(view: &View) -> Vec<RegionId> {
    let selected = view.selection().call().map(|details| details.call.region);
    let mut candidates = Vec::from_iter(selected);
    if let Some(profile) = view.tables().profile() {
        let repeated = profile.rows.iter().filter(|row| profile.get(row, CALLS) > Some(1));
        let regions = repeated.filter_map(|row| row.target.region());
        candidates.extend(regions.filter(|&region| Some(region) != selected).take(MAX_CHOICES));
    }
    candidates.truncate(MAX_CHOICES);
    candidates
}

/// Offers to draw the shown counter as plots or as a heat map.
pub(super) fn counter_style(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    let counter = view.options().counter();
    if counter.is_none() {
        ui.weak("Click a counter to draw it.");
        return;
    }
    for (title, as_heat_map) in [("Plot under each lane", false), ("Heat map", true)] {
        if ui.radio(view.options().is_heat_map() == as_heat_map, title).clicked() {
            actions.push(Action::View(Command::ShowCounter { counter, as_heat_map }));
        }
        ui.add_space(8.0);
    }
}
