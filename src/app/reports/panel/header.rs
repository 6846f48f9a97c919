//! What stands above a report: the tabs, the pages, their options, and what the figures cover.

use super::{NARROW_POINTS, Panel};
use crate::analysis::Report;
use crate::app::actions::Action;
use crate::app::reports::pages::{Page, PageKind, TABS};
use crate::app::reports::pickers;
use crate::app::widgets::{self, style};
use crate::model::units;
use crate::view::{Command, Side, View, font};
use egui::{Align, ComboBox, Label, Layout, RichText, Role, Ui};

/// Titles of pages that would take more than this share of the width become a list.
const MAX_TITLES_SHARE: f32 = 0.7;
const TITLE_PADDING_POINTS: f32 = 18.0;

impl Panel {
    pub fn show_tabs(&mut self, ui: &mut Ui, view: &View) {
        for (index, tab) in TABS.iter().enumerate() {
            if !(tab.has_content)(view.status(), view.definitions()) {
                continue;
            }
            let is_open = self.open_tab == Some(index);
            if widgets::tab(ui, tab.title, is_open).clicked() {
                if is_open {
                    self.open_tab = None;
                } else {
                    self.turn_to(index, self.page_index(index));
                }
            }
        }
    }

    pub(super) fn show_header(
        &mut self,
        ui: &mut Ui,
        view: &mut View,
        page: &Page,
        actions: &mut Vec<Action>,
    ) {
        let is_narrow = ui.available_width() < NARROW_POINTS;
        header_line(ui, |ui| {
            self.show_page_choice(ui, view);
            if !is_narrow {
                ui.add_space(if page.title.is_empty() { 4.0 } else { 16.0 });
                self.show_options(ui, view, page, actions);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.show_export_menu(ui, view, page, actions);
                self.show_state(ui, view, page);
            });
        });
        // The tree on the left already offers the figure of its path.
        let is_beside_tree =
            self.side == Side::Right && matches!(page.report, Report::CallPath { .. });
        if is_narrow && self.has_options(page) && !is_beside_tree {
            header_line(ui, |ui| self.show_options(ui, view, page, actions));
        }
    }

    fn show_page_choice(&mut self, ui: &mut Ui, view: &View) {
        let Some(tab) = self.open_tab else { return };
        let title_points =
            |page: &Page| font::width(page.title, style::BODY_POINTS) + TITLE_PADDING_POINTS;
        let titles_points: f32 = TABS[tab].pages.iter().map(title_points).sum();
        if self.side == Side::Right || titles_points > ui.available_width() * MAX_TITLES_SHARE {
            return self.show_page_list(ui, view, tab);
        }
        let open_page = self.page_index(tab);
        for (index, page) in TABS[tab].pages.iter().enumerate() {
            if !page.title.is_empty()
                && ui.selectable_label(index == open_page, page.title).clicked()
            {
                self.turn_to(tab, index);
            }
        }
    }

    /// The right panel has no tabs, so its list has the pages of all of them.
    fn show_page_list(&mut self, ui: &mut Ui, view: &View, open_tab: usize) {
        let open = (open_tab, self.page_index(open_tab));
        let title = |(tab, page): (usize, usize)| match TABS[tab].pages[page].title {
            "" => TABS[tab].title.to_owned(),
            page_title => format!("{}: {page_title}", TABS[tab].title),
        };
        let list = ComboBox::from_id_salt("page").selected_text(title(open)).height(480.0);
        let list = list.show_ui(ui, |ui| {
            for (index, tab) in TABS.iter().enumerate() {
                let is_listed = self.side == Side::Right || index == open_tab;
                if !is_listed || !(tab.has_content)(view.status(), view.definitions()) {
                    continue;
                }
                for page in 0..tab.pages.len() {
                    if ui.selectable_label((index, page) == open, title((index, page))).clicked() {
                        self.turn_to(index, page);
                    }
                }
            }
        });
        widgets::set_accessible_name(
            &list.response,
            Role::ComboBox,
            &format!("Page {}", title(open)),
        );
    }

    fn show_export_menu(&self, ui: &mut Ui, view: &View, page: &Page, actions: &mut Vec<Action>) {
        let Some(Ok(table)) = self.table(view) else { return };
        ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
        ui.menu_button("Export", |ui| {
            let has_picture = !matches!(page.kind, PageKind::Events | PageKind::Definitions);
            if has_picture && ui.button("As a picture…").clicked() {
                actions.push(Action::ExportChart(self.side));
            }
            if ui.button("As CSV…").clicked() {
                actions.push(Action::ExportTable(self.side));
            }
            widgets::table::copy_button(ui, table);
        });
    }

    fn has_options(&self, page: &Page) -> bool {
        self.matrix_cell.is_some()
            || matches!(
                page.report,
                Report::Matrix(_)
                    | Report::InFlight
                    | Report::Definitions
                    | Report::Events
                    | Report::Iterations { .. }
                    | Report::Counters { .. }
                    | Report::CallTree(_)
                    | Report::CallPath { .. }
                    | Report::Clusters
                    | Report::CriticalPath(_)
            )
    }

    fn show_options(
        &mut self,
        ui: &mut Ui,
        view: &mut View,
        page: &Page,
        actions: &mut Vec<Action>,
    ) {
        match page.report {
            Report::Matrix(_) => self.matrix.show_options(ui),
            Report::InFlight => pickers::rank_group(ui, view, &mut self.in_flight_ranks),
            Report::Definitions => self.definitions.show_options(ui),
            Report::Events => self.events.show_options(ui),
            Report::Iterations { .. } => pickers::loop_region(ui, view, actions),
            Report::Counters { .. } => {
                self.formula_field.show(ui, view, actions);
                pickers::counter_style(ui, view, actions);
            }
            Report::CallTree(_) | Report::CallPath { .. } => {
                pickers::path_figure(ui, view, actions)
            }
            Report::Clusters => {
                let mut is_on = view.viewport().lanes.folding().open_clusters.is_some();
                if ui.checkbox(&mut is_on, "One lane for each").changed() {
                    actions.push(Action::View(Command::ToggleClusters));
                }
            }
            Report::CriticalPath(_) => {
                let mut is_drawn = view.options().toggles().critical_path;
                if ui.checkbox(&mut is_drawn, "Draw it").changed() {
                    actions.push(Action::View(Command::ToggleCriticalPath));
                }
            }
            _ => {}
        }
        if page.report != Report::InFlight
            && let Some(cell) = &self.matrix_cell
        {
            let button = ui.button(format!("{} → {}   ×", cell.senders, cell.receivers));
            if button.on_hover_text("Back to all ranks").clicked() {
                self.matrix_cell = None;
            }
        }
    }

    /// Shows how far the work on the table is, or else what the table covers.
    fn show_state(&mut self, ui: &mut Ui, view: &mut View, page: &Page) {
        ui.spacing_mut().item_spacing.x = 8.0;
        ui.add_space(8.0);
        let data = view.tables_mut().panel_mut(self.side);
        if data.is_stopped() {
            if ui.button("Start again").clicked() {
                data.resume();
            }
        } else if let Some(share) = data.progress() {
            if ui.button("Cancel").clicked() {
                data.stop();
            }
            widgets::short_progress_bar(ui, share);
        } else {
            self.show_coverage(ui, view, page);
        }
    }

    fn show_coverage(&mut self, ui: &mut Ui, view: &View, page: &Page) {
        let mut parts = Vec::new();
        if matches!(self.table(view), Some(Ok(table)) if table.is_cut) {
            parts.push("The first rows; an export has all".to_owned());
        }
        let is_of_whole_trace =
            matches!(page.report, Report::Definitions | Report::Iterations { .. });
        if !is_of_whole_trace {
            parts.push(filter_summary(view, page));
            match self.pinned_range_of(page).filter(|&range| range != view.table_span()) {
                Some(range) => {
                    if ui.link("Follow the view").clicked() {
                        self.pinned_range = None;
                    }
                    let format = |time| units::instant(time, range.ns() / 100);
                    parts.push(format!("{} to {}", format(range.start), format(range.end)));
                }
                None => parts.push(view.range_name().into()),
            }
        }
        parts.retain(|part| !part.is_empty());
        ui.add(Label::new(RichText::new(units::printable(&parts.join(", "))).weak()).truncate());
    }
}

fn header_line(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.spacing_mut().button_padding.y = 1.0;
        ui.add_space(4.0);
        content(ui);
    });
}

fn filter_summary(view: &View, page: &Page) -> String {
    let mut filter = view.options().filter_spec().clone();
    if page.follows_search
        && let Some(search) = view.options().search()
    {
        filter.regions = search.text.clone();
    }
    filter.summary()
}
