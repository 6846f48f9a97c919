//! The tab that lists the colours, with the share of the time that each group and region takes.

use crate::analysis::Table;
use crate::analysis::calls::profile::EXCLUSIVE;
use crate::app::actions::Action;
use crate::app::widgets::{ListRow, source_link, style, what_if_menu};
use crate::model::{Definitions, Group, RegionId, units};
use crate::view::{Color, Command, View};
use egui::color_picker::{Alpha, color_picker_color32};
use egui::{Popup, PopupCloseBehavior, Ui};
use std::cmp::Reverse;

/// How many regions of a group are listed. The profile has them all.
const LISTED_REGIONS: usize = 10;

#[derive(Default)]
pub(super) struct Legend {
    /// The `serial` of the profile that `groups` were made from.
    profile_serial: Option<u64>,
    groups: Vec<GroupTime>,
}

struct GroupTime {
    group: Group,
    ns: u128,
    /// Each region with its exclusive time, longest first.
    regions: Vec<(RegionId, u128)>,
}

impl Legend {
    pub fn show(&mut self, ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
        let Some(profile) = view.tables().profile() else {
            ui.weak("Regions are listed once the trace is read.");
            return;
        };
        if self.profile_serial != Some(profile.serial) {
            self.profile_serial = Some(profile.serial);
            self.groups = group_times(profile, view.definitions());
        }
        if self.groups.is_empty() {
            ui.weak("No call is open in this range.");
            return;
        }
        ui.weak(format!("Share of the {}, {}", view.domain().profile_subject(), view.range_name()));
        ui.spacing_mut().item_spacing.y = 0.0;
        if !view.tables().profile_is_current() {
            ui.multiply_opacity(0.6);
        }
        if view.definitions().computes_between_calls() {
            let swatch = Some(view.options().palette().region(RegionId::OUTSIDE).unfaded);
            ui.add_space(8.0);
            ListRow { swatch, name: "Computation between calls", ..ListRow::default() }.show(ui);
        }
        let total_ns: f64 = self.groups.iter().map(|group| group.ns as f64).sum();
        for group in &self.groups {
            ui.add_space(8.0);
            show_group(ui, view, group, total_ns, actions);
        }
    }
}

/// Returns the groups that have regions in the profile, longest first.
fn group_times(profile: &Table, definitions: &Definitions) -> Vec<GroupTime> {
    let empty = |group| GroupTime { group, ns: 0, regions: Vec::new() };
    let mut groups = Vec::from(Group::INSIDE.map(empty));
    for row in &profile.rows {
        let ns = profile.get(row, EXCLUSIVE.as_number()).unwrap_or(0.0) as u128;
        if let Some(region) = row.target.region()
            && let Some(group) = groups.get_mut(definitions.region(region).group as usize)
        {
            group.ns += ns;
            group.regions.push((region, ns));
        }
    }
    groups.retain(|group| !group.regions.is_empty());
    groups.sort_by_key(|group| Reverse(group.ns));
    groups
}

fn show_group(
    ui: &mut Ui,
    view: &View,
    time: &GroupTime,
    total_ns: f64,
    actions: &mut Vec<Action>,
) {
    let percent = |ns: u128| units::percent(ns as f64 / total_ns.max(1.0));
    let name = view.definitions().group_name(time.group);
    ListRow { name, value: &percent(time.ns), is_heading: true, ..ListRow::default() }.show(ui);

    // A line for "1 more" would take as much room as the region itself.
    let count = time.regions.len();
    let listed_count = if count > LISTED_REGIONS + 1 { LISTED_REGIONS } else { count };
    let (listed, rest) = time.regions.split_at(listed_count);
    for &(region, ns) in listed {
        show_region(ui, view, region, &percent(ns), actions);
    }
    if !rest.is_empty() {
        let swatch = Some(view.theme().group(time.group));
        let name = &format!("{} more", units::exact(rest.len() as u64));
        let value = &percent(rest.iter().map(|(_, ns)| ns).sum());
        ListRow { swatch, name, value, ..ListRow::default() }.show(ui);
    }
}

fn show_region(ui: &mut Ui, view: &View, id: RegionId, share: &str, actions: &mut Vec<Action>) {
    let region = view.definitions().region(id);
    let color = view.options().palette().region(id).unfaded;
    let row = ListRow {
        swatch: Some(color),
        name: region.label(),
        value: share,
        is_button: true,
        is_selected: view.options().matches_search(id),
        ..ListRow::default()
    };
    let response = row.show(ui);
    if response.clicked() {
        actions.push(Action::View(Command::ToggleHighlight(id)));
    }
    Popup::context_menu(&response).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(
        |ui| {
            source_link::menu_entry(ui, view.definitions(), id, actions);
            what_if_menu::show(ui, view, id, None, actions);
            ui.separator();
            show_color_menu(ui, &region.name, color, actions);
        },
    );
}

fn show_color_menu(ui: &mut Ui, region_name: &str, current: Color, actions: &mut Vec<Action>) {
    let set_color = |color| Action::SetColor { region_name: region_name.into(), color };
    let mut picked = style::color(current);
    ui.spacing_mut().slider_width = 220.0;
    if color_picker_color32(ui, &mut picked, Alpha::Opaque) {
        actions.push(set_color(Some(Color::rgb(picked.r(), picked.g(), picked.b()))));
    }
    if ui.button("The usual colour").clicked() {
        actions.push(set_color(None));
    }
}
