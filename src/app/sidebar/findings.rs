//! The tab that says where the time goes in the run, or in the selected range, and what costs most.
//! A click on a finding shows its worst case.

use super::account;
use crate::analysis::findings::report::{TEXT, TITLE};
use crate::analysis::query::shared_columns::SHARE;
use crate::analysis::{Row, RowTarget, Table};
use crate::app::actions::Action;
use crate::app::widgets;
use crate::app::widgets::style::{self, color};
use crate::engine::Target;
use crate::model::units::{percent, printable};
use crate::view::{Command, View};
use egui::{Align, CursorIcon, Layout, Margin, Response, RichText, Role, Sense, Ui, UiBuilder};
use regex::Regex;
use std::sync::LazyLock;

pub(super) fn show(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    let has_range = view.selection().range().is_some();
    let heading = if has_range { "Time in the selected range" } else { "Time in the whole run" };
    match view.waits().lost_time(has_range) {
        Some(Ok(lost_time)) => {
            ui.label(style::bold_text(heading));
            let definitions = view.definitions();
            account::show(ui, &lost_time, definitions.has_mpi && definitions.processes.len() > 1);
            ui.add_space(6.0);
            show_findings(ui, lost_time.findings, actions);
            show_further_links(ui, view, actions);
            for note in &lost_time.findings.notes {
                ui.add_space(6.0);
                ui.label(RichText::new(note).small().color(ui.visuals().warn_fg_color));
            }
        }
        Some(Err(error)) => widgets::warning(ui, error),
        None => {
            ui.weak("Finding out who waits for whom…");
            let when_idle = if view.waits().is_ready() { 1.0 } else { 0.0 };
            widgets::progress_bar(ui, view.waits().progress().unwrap_or(when_idle));
        }
    }
}

fn show_findings(ui: &mut Ui, table: &Table, actions: &mut Vec<Action>) {
    if table.rows.is_empty() {
        // The next line of the summary is the account, which the bar shows.
        ui.label(printable(table.summary.lines().next().unwrap_or_default()));
    }
    for row in &table.rows {
        ui.add_space(3.0);
        let command = worst_case(row);
        if show_card(ui, table, row, command.is_some()).clicked() {
            actions.extend(command.map(Action::View));
        }
    }
}

fn worst_case(row: &Row) -> Option<Command> {
    match row.target {
        RowTarget::CallAround(point) => Some(Command::Focus(Target::CallAround(point))),
        RowTarget::Call(lane, call) => Some(Command::Focus(Target::Call(lane, call))),
        RowTarget::TimeRange(span, lane) => Some(Command::Show(span, lane)),
        RowTarget::Region(region) => Some(Command::ToggleHighlight(region)),
        _ => None,
    }
}

fn show_card(ui: &mut Ui, table: &Table, row: &Row, has_link: bool) -> Response {
    let title = printable(table.get(row, TITLE).unwrap_or_default());
    let text = printable(table.get(row, TEXT).unwrap_or_default());
    let share = percent(table.get(row, SHARE).unwrap_or(0.0));
    let theme = style::theme(ui);
    let sense = if has_link { Sense::click() } else { Sense::hover() };
    let card = ui.scope_builder(UiBuilder::new().sense(sense), |ui| {
        let response = ui.response();
        let is_lit = has_link && (response.hovered() || response.has_focus());
        let frame = egui::Frame::NONE
            .fill(color(if is_lit { theme.raised } else { theme.canvas }))
            .stroke((1.0, color(theme.rule)))
            .corner_radius(5)
            .inner_margin(Margin::symmetric(9, 6));
        frame.show(ui, |ui| {
            ui.style_mut().interaction.selectable_labels = false;
            ui.spacing_mut().item_spacing.y = 2.0;
            show_title(ui, &title, &share);
            ui.label(with_units_kept_together(&text));
            if has_link {
                ui.label(RichText::new("Show the worst case").color(color(theme.accent)));
            }
        });
    });
    if !has_link {
        return card.response;
    }
    let name = format!("Show the worst case of: {title}");
    widgets::set_accessible_name(&card.response, Role::Button, &name);
    card.response.on_hover_cursor(CursorIcon::PointingHand)
}

/// Puts a no-break space between each time and its unit, so that no line ends between them.
fn with_units_kept_together(text: &str) -> String {
    static TIME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\d) (ns|µs|ms|s|h)\b").expect("the pattern is valid"));
    TIME.replace_all(text, "$1\u{a0}$2").into_owned()
}

/// The title wraps, since it holds the names that the user is looking for.
fn show_title(ui: &mut Ui, title: &str, share: &str) {
    ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
        ui.label(style::bold_text(share));
        ui.with_layout(Layout::top_down(Align::Min), |ui| ui.label(style::bold_text(title)));
    });
}

fn show_further_links(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    widgets::section_title(ui, "Look further");
    if ui.link("Causes of waiting").clicked() {
        actions.push(Action::ShowPanel { tab: "Waits", page: "Causes" });
    }
    explain(ui, "Each wait, followed back to the rank and the region that were really late.");

    let is_drawn = view.options().toggles().critical_path;
    let title = if is_drawn { "Hide the critical path" } else { "Draw the critical path" };
    if ui.link(title).clicked() {
        actions.push(Action::View(Command::ToggleCriticalPath));
    }
    explain(ui, "The chain of work that the length of the run depends on.");
}

fn explain(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).small().weak());
}
