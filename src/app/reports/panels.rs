//! The area under the timeline: a report, and beside it another or the source.

use super::panel::Panel;
use super::source::{SourcePanel, SourceSettings};
use super::{bottom_panel, figure};
use crate::analysis::ScopedReport;
use crate::app::actions::Action;
use crate::app::document::Document;
use crate::app::widgets::{self, style};
use crate::model::RegionId;
use crate::output::PictureSize;
use crate::view::{Scene, Side, Theme, View};
use egui::{Align, Layout, Margin, Rect, Ui};

/// The height of the area while nothing is open.
const CLOSED_POINTS: f32 = 30.0;
/// The height that the timeline keeps above large tables.
const SMALL_TIMELINE_POINTS: f32 = 170.0;
const RIGHT_SHARE: f32 = 0.4;
const MIN_SIDE_POINTS: f32 = 260.0;

#[derive(Default)]
enum Beside {
    #[default]
    Nothing,
    Report(Box<Panel>),
    Source(Box<SourcePanel>),
}

#[derive(Default)]
pub(crate) struct Panels {
    left: Panel,
    beside: Beside,
    is_large: bool,
}

impl Panels {
    pub fn is_open(&self) -> bool {
        self.left.is_open() || self.has_two_sides()
    }

    pub fn has_two_sides(&self) -> bool {
        !matches!(self.beside, Beside::Nothing)
    }

    pub fn is_large(&self) -> bool {
        self.is_large && self.is_open()
    }

    /// Returns panels at the same pages, with nothing left of the trace that they showed.
    pub fn at_same_pages(&self) -> Panels {
        let beside = match &self.beside {
            Beside::Report(right) => Beside::Report(right.at_same_page().into()),
            Beside::Nothing | Beside::Source(_) => Beside::Nothing,
        };
        Panels { left: self.left.at_same_page(), beside, is_large: self.is_large }
    }

    pub fn close(&mut self) {
        self.left.close();
        self.beside = Beside::Nothing;
        self.is_large = false;
    }

    pub fn toggle(&mut self) {
        if self.is_open() { self.close() } else { self.left.open_first_tab() }
    }

    pub fn toggle_large(&mut self) {
        self.is_large = !self.is_large();
        if !self.is_open() {
            self.left.open_first_tab();
        }
    }

    /// The page that is open is kept on the right, so that the tabs can choose another.
    pub fn toggle_side_by_side(&mut self) {
        if self.has_two_sides() {
            self.beside = Beside::Nothing;
            return;
        }
        if !self.left.is_open() {
            self.left.open_first_tab();
        }
        self.beside = Beside::Report(self.left.at_same_page().on_side(Side::Right).into());
    }

    /// Opens a page on the left. See `Panel::open`.
    pub fn open(&mut self, view: &View, tab_title: &str, page_title: &str) -> bool {
        self.left.open(view, tab_title, page_title)
    }

    /// Opens a page on the right, unless something is there.
    pub fn open_beside_if_free(&mut self, view: &View, tab_title: &str, page_title: &str) {
        let mut right = Panel::default().on_side(Side::Right);
        if !self.has_two_sides() && right.open(view, tab_title, page_title) {
            self.beside = Beside::Report(right.into());
        }
    }

    pub fn show_source(&mut self, view: &View, region: RegionId) {
        self.beside = Beside::Source(SourcePanel::new(view, region).into());
    }

    pub fn pin_range(&mut self, view: &View) {
        self.left.pin_range(view);
    }

    fn on(&self, side: Side) -> Option<&Panel> {
        match (side, &self.beside) {
            (Side::Left, _) => Some(&self.left),
            (Side::Right, Beside::Report(right)) => Some(right),
            (Side::Right, _) => None,
        }
    }

    pub fn query(&self, side: Side, view: &View) -> Option<ScopedReport> {
        self.on(side)?.query(view)
    }

    /// Draws one side's chart on white. The next frame gives the view its theme back.
    pub fn figure(&self, side: Side, view: &mut View, size: PictureSize) -> Option<Scene> {
        let panel = self.on(side)?;
        let theme = Theme::LIGHT.color_blind(view.theme().is_color_blind);
        view.set_colors(theme, &view.options().colors().clone());
        Some(figure::record(size, |ui| panel.draw_figure(ui, view)))
    }

    /// Takes in a source file that has been read, and starts to read the one that is wanted.
    pub fn poll_source(
        &mut self,
        context: &egui::Context,
        document: &Document,
        settings: SourceSettings,
    ) {
        if let Beside::Source(source) = &mut self.beside {
            source.poll(context, document, settings);
        }
    }

    /// `timeline` is where the view is in the window.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        view: &mut View,
        timeline: Rect,
        actions: &mut Vec<Action>,
    ) {
        let area = if self.is_large() {
            let height = (ui.available_height() - SMALL_TIMELINE_POINTS).max(CLOSED_POINTS);
            egui::Panel::bottom("large tables").resizable(false).exact_size(height)
        } else if self.is_open() {
            bottom_panel::resizable(ui, "tables", 1.0)
        } else {
            egui::Panel::bottom("table tabs").exact_size(CLOSED_POINTS)
        };
        area.frame(style::panel(ui, Margin::same(4))).show(ui, |ui| {
            ui.horizontal(|ui| self.show_tab_line(ui, view, actions));
            ui.add_space(2.0);
            if self.left.is_open() && self.has_two_sides() {
                right_area(ui).show(ui, |ui| {
                    self.show_beside(ui, view, timeline, actions);
                    ui.take_available_space();
                });
            } else {
                self.show_beside(ui, view, timeline, actions);
            }
            ui.scope(|ui| {
                ui.shrink_clip_rect(ui.available_rect_before_wrap().expand(2.0));
                self.left.show(ui, view, timeline, actions);
            });
            ui.take_available_space();
        });
        self.left.ask(view);
        match &mut self.beside {
            Beside::Report(right) => right.ask(view),
            _ => view.tables_mut().panel_mut(Side::Right).set_wanted(None),
        }
    }

    fn show_tab_line(&mut self, ui: &mut Ui, view: &View, actions: &mut Vec<Action>) {
        ui.spacing_mut().item_spacing.x = 0.0;
        self.left.show_tabs(ui, view);
        if !self.is_open() {
            return;
        }
        let second = match self.beside {
            Beside::Nothing => "Side by side",
            Beside::Report(_) => "Single table",
            Beside::Source(_) => "Close the source",
        };
        let size = if self.is_large { "Shrink" } else { "Enlarge" };
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            for (title, action) in
                [(size, Action::ToggleLargeTables), (second, Action::ToggleSideBySide)]
            {
                // Where the tabs leave no room, the menu Panels has the same.
                if ui.available_width() > 110.0 && widgets::quiet_button(ui, title).clicked() {
                    actions.push(action);
                }
            }
        });
    }

    fn show_beside(
        &mut self,
        ui: &mut Ui,
        view: &mut View,
        timeline: Rect,
        actions: &mut Vec<Action>,
    ) {
        match &mut self.beside {
            Beside::Nothing => {}
            Beside::Report(right) => right.show(ui, view, timeline, actions),
            Beside::Source(source) => source.show(ui, actions),
        }
    }
}

fn right_area(ui: &Ui) -> egui::Panel {
    let room = ui.available_width();
    egui::Panel::right("beside")
        .frame(egui::Frame::NONE.inner_margin(Margin { left: 4, ..Margin::ZERO }))
        .resizable(true)
        .default_size(RIGHT_SHARE * room)
        .size_range(MIN_SIDE_POINTS..=(room - MIN_SIDE_POINTS).max(MIN_SIDE_POINTS))
}
