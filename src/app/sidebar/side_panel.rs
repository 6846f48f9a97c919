//! The panel itself: its size, and which tab is open.

use super::legend::Legend;
use super::{bookmarks, findings, warnings};
use crate::app::actions::Action;
use crate::app::document::Notes;
use crate::app::widgets::{self, description, source_link, style};
use crate::engine::Details;
use crate::view::View;
use egui::{Margin, ScrollArea, Ui};

const MIN_WIDTH_POINTS: f32 = 312.0;
/// In a narrower window, the findings and the legend give way to the timeline.
const NARROW_WINDOW_POINTS: f32 = 900.0;
const WIDE_WINDOW_POINTS: f32 = 2000.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Tab {
    #[default]
    Findings,
    Details,
    Legend,
    Bookmarks,
    Warnings,
}

#[derive(Default)]
pub(crate) struct SidePanel {
    pub is_hidden: bool,
    pub tab: Tab,
    /// In a comparison, this says which run it is about.
    pub run_title: Option<&'static str>,
    legend: Legend,
    /// The selection in the previous frame.
    selection: Option<Details>,
}

impl SidePanel {
    pub fn open(&mut self, tab: Tab) {
        self.is_hidden = false;
        self.tab = tab;
    }

    /// Forgets the trace that it showed. A hidden panel stays hidden.
    pub fn reset(&mut self) {
        *self = SidePanel { is_hidden: self.is_hidden, ..SidePanel::default() };
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        view: &mut View,
        notes: &mut Notes,
        actions: &mut Vec<Action>,
    ) {
        self.follow_selection(view);
        let tab = match self.tab {
            Tab::Findings if !view.trace().can_wait() => Tab::Legend,
            tab => tab,
        };
        let gives_way = matches!(tab, Tab::Legend | Tab::Findings)
            && ui.available_width() < NARROW_WINDOW_POINTS;
        let is_visible = !self.is_hidden && !gives_way;
        // The profile also gives the number of calls that a search finds.
        let has_search = view.options().search().is_some();
        view.tables_mut().set_wants_profile(has_search || (is_visible && tab == Tab::Legend));
        if !is_visible {
            return;
        }
        resizable_panel(ui).show(ui, |ui| {
            ui.horizontal_wrapped(|ui| self.show_tabs(ui, tab, view, notes));
            if let Some(title) = self.run_title {
                ui.vertical_centered(|ui| ui.label(widgets::note(ui, title, false)));
            }
            ScrollArea::vertical().id_salt(tab as u8).auto_shrink(false).show(ui, |ui| {
                let frame = egui::Frame::NONE.inner_margin(Margin::symmetric(12, 8));
                frame.show(ui, |ui| match tab {
                    Tab::Findings => findings::show(ui, view, actions),
                    Tab::Details => show_details(ui, view, actions),
                    Tab::Legend => self.legend.show(ui, view, actions),
                    Tab::Bookmarks => bookmarks::show(ui, notes, actions),
                    Tab::Warnings => warnings::show(ui, view, actions),
                });
            });
        });
    }

    /// Turns to the details of a new selection, and back to the findings when it is cleared.
    fn follow_selection(&mut self, view: &View) {
        let selection = view.selection();
        if self.selection.as_ref() == selection.item() {
            return;
        }
        self.selection = selection.item().cloned();
        // Going to a bookmark changes the selection too, and that must not close the list.
        let is_from_bookmark = self.tab == Tab::Bookmarks && selection.pointer().is_none();
        if !is_from_bookmark {
            self.tab = if self.selection.is_some() { Tab::Details } else { Tab::Findings };
        }
    }

    fn show_tabs(&mut self, ui: &mut Ui, open: Tab, view: &View, notes: &Notes) {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.add_space(4.0);
        ui.spacing_mut().button_padding.x = 5.0;
        let mut show_tab = |tab: Tab, title: &str| {
            if widgets::tab(ui, title, tab == open).clicked() {
                self.tab = tab;
            }
        };
        if view.trace().can_wait() {
            show_tab(Tab::Findings, "Findings");
        }
        show_tab(Tab::Details, "Details");
        show_tab(Tab::Legend, "Legend");
        if open == Tab::Bookmarks || !notes.bookmarks().is_empty() {
            show_tab(Tab::Bookmarks, "Bookmarks");
        }
        if let Some(title) = warnings::title(view) {
            show_tab(Tab::Warnings, title);
        }
    }
}

fn resizable_panel(ui: &Ui) -> egui::Panel {
    let room = ui.available_width();
    let default_width: f32 = if room > WIDE_WINDOW_POINTS { 380.0 } else { 316.0 };
    // egui remembers a panel's size by its name, so a wide window needs a name of its own.
    egui::Panel::right(format!("side {default_width}"))
        .frame(style::panel(ui, egui::Margin::symmetric(0, 4)))
        .default_size(default_width)
        .size_range(MIN_WIDTH_POINTS..=(room / 2.0).max(MIN_WIDTH_POINTS))
}

fn show_details(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    let Some(selected) = view.describe_selection() else {
        ui.weak(
            "Click a call, a message or a collective. The arrow keys move between calls; \
             [ and ] follow messages; J goes to the cause of a wait.",
        );
        return;
    };
    description::show_title(ui, &selected);
    show_source_link(ui, view, actions);
    description::show_sections(ui, &selected.sections, actions);
    let records = view.describe_records();
    description::show_sections(ui, &records.own, actions);
    if !records.others.is_empty() {
        ui.add_space(10.0);
        ui.collapsing("Records in the file", |ui| {
            description::show_sections(ui, &records.others, actions)
        });
    }
}

fn show_source_link(ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
    let Some(call) = view.selection().call() else { return };
    let Some(region) = source_link::nearest_with_source(view.definitions(), call) else { return };
    let mut title = "Show the source".to_owned();
    if region != call.call.region {
        let caller = view.definitions().region(region).label();
        title += &format!(" of {}", widgets::shortened(caller, 150.0));
    }
    if ui.link(title).clicked() {
        actions.push(Action::ShowSource(region));
    }
}
