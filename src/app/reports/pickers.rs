//! The controls that choose a report's parameters.

use crate::analysis::IterationEnd;
use crate::analysis::calls::PathFigure;
use crate::analysis::query::shared_columns::CALLS;
use crate::app::actions::Action;
use crate::app::widgets;
use crate::model::{Definitions, Lanes, NumberSet, RegionId, units};
use crate::view::{Command, View};
use egui::{ComboBox, DragValue, Role, TextEdit, Ui};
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
    let chosen = view.options().iteration_end.clone();
    let chosen_name = chosen.as_ref().map(|end| &end.region);
    let title = chosen_name.map_or(DETECTED_LOOP.into(), |name| widgets::shortened(name, 240.0));
    let list = ComboBox::from_id_salt("loop").selected_text(title).show_ui(ui, |ui| {
        if ui.selectable_label(chosen.is_none(), DETECTED_LOOP).clicked() {
            actions.push(Action::View(Command::ChooseLoop(None)));
        }
        for region in loop_candidates(view) {
            let region = view.definitions().region(region);
            let title = widgets::shortened(region.label(), 320.0);
            if ui.selectable_label(chosen_name == Some(&region.name), title).clicked() {
                let end = IterationEnd { region: region.name.clone(), every: 1 };
                actions.push(Action::View(Command::ChooseLoop(Some(end))));
            }
        }
    });
    let is_open = list.inner.is_some();
    if is_open {
        view.tables_mut().set_wants_profile(true);
    }
    list.response.labelled_by(label.id);
    ui.add_space(8.0);
    if let Some(mut end) = chosen {
        let label = ui.weak("Calls per iteration ");
        let every = DragValue::new(&mut end.every).range(1..=1_000_000).speed(0.1);
        if ui.add(every.update_while_editing(false)).labelled_by(label.id).changed() {
            actions.push(Action::View(Command::ChooseLoop(Some(end))));
        }
    }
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

/// Offers the figures whose spread over the ranks the call tree can show.
pub(super) fn path_figure(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    let label = ui.weak("Compare ranks by ");
    let chosen = &view.options().path_figure;
    let title = |figure: &PathFigure| widgets::shortened(figure.title(), 200.0);
    let list = ComboBox::from_id_salt("figure").selected_text(title(chosen)).show_ui(ui, |ui| {
        let mut figures = vec![PathFigure::Time, PathFigure::Calls];
        if view.trace().can_wait() {
            figures.extend([PathFigure::Waiting, PathFigure::Caused, PathFigure::CriticalPath]);
        }
        let counters = &view.definitions().counters;
        let names = view.trace().counters().map(|counter| &counters[counter.index()].name);
        let texts = view.options().formulas.iter().chain(names).take(MAX_CHOICES);
        figures.extend(texts.cloned().map(PathFigure::Counter));
        for figure in figures {
            if ui.selectable_label(figure == *chosen, title(&figure)).clicked() {
                actions.push(Action::View(Command::ChoosePathFigure(figure)));
            }
        }
    });
    list.response.labelled_by(label.id);
}

/// Offers to draw the shown counters as plots or as a heat map.
pub(super) fn counter_style(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    if view.options().counters().is_empty() {
        ui.weak("Click counters to draw them.");
        return;
    }
    let is_heat_map = view.options().is_heat_map();
    for (title, is_chosen) in [("Plots", !is_heat_map), ("Heat map", is_heat_map)] {
        if ui.radio(is_chosen, title).clicked() && !is_chosen {
            actions.push(Action::View(Command::ToggleHeatMap));
        }
        ui.add_space(8.0);
    }
}

/// The field in which a counter is derived from others.
#[derive(Default)]
pub(super) struct FormulaField {
    typed: String,
    /// Why the text that was last entered is no formula.
    pub error: Option<String>,
}

impl FormulaField {
    pub fn show(&mut self, ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
        let label = ui.weak("Derive ");
        let field = TextEdit::singleline(&mut self.typed).hint_text("e.g. IPC=instructions/cycles");
        let field = ui.add(field.desired_width(220.0)).labelled_by(label.id);
        widgets::set_accessible_name(&field, Role::TextInput, "Derive a counter");
        ui.add_space(8.0);
        if field.changed() {
            self.error = None;
        }
        let typed = self.typed.trim();
        if !widgets::was_submitted(ui, &field) || typed.is_empty() {
            return;
        }
        // A formula without a name is its own name.
        let text = if typed.contains('=') { typed.to_owned() } else { format!("{typed}={typed}") };
        match view.trace().choose_counter(&text) {
            Ok(counter) => {
                actions.push(Action::View(Command::ToggleCounter(counter)));
                self.typed.clear();
            }
            Err(error) => self.error = Some(error),
        }
    }
}
