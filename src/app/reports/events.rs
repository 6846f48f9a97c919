//! The event list. It holds one page of events, and asks for the next before scrolling reaches the
//! page's edge.

use crate::analysis::query::shared_columns::KIND;
use crate::analysis::{EventKey, EventQuery, Filter, Row, RowTarget, Scope, Table};
use crate::app::actions::Action;
use crate::app::widgets::ROW_POINTS;
use crate::app::widgets::table::{ColumnWidths, TableRow, plain_header};
use crate::engine::{EventPageQuery, Target};
use crate::model::{LaneId, NumberSet, Span, Time};
use crate::view::{Command, PanelData, View};
use egui::{Key, Response, Ui, UiBuilder};

/// A page has this many rows on each side of its centre.
const HALF_PAGE_ROWS: usize = 600;
const SLIDER_POINTS: f32 = 22.0;
/// The height of the header, in rows.
const HEADER_ROWS: f32 = 1.1;

#[derive(Clone, Copy, PartialEq)]
struct CallStart {
    lane: LaneId,
    time: Time,
}

impl CallStart {
    /// Returns the key of the lane's first event at this time.
    fn key(self) -> EventKey {
        EventKey(self.time, self.lane, 0)
    }
}

#[derive(Default)]
pub(super) struct EventList {
    /// The range that is listed.
    span: Span,
    /// The first row on screen.
    top: EventKey,
    /// Scrolling that has not yet added up to a whole row.
    pending_scroll_rows: f32,
    page_center: EventKey,
    highlighted: Option<EventKey>,
    /// The selected call, as of the last frame.
    selected_call: Option<CallStart>,
    /// Whether the next change of selection comes from a click in this list, which must not scroll.
    has_selected: bool,
    lists_only_selected_rank: bool,
    widths: ColumnWidths,
    /// The `serial` of the table that `widths` were measured on.
    table_serial: Option<u64>,
}

impl EventList {
    pub fn show_options(&mut self, ui: &mut Ui) {
        ui.checkbox(&mut self.lists_only_selected_rank, "Only the selected rank");
    }

    pub fn narrow(&self, view: &View, filter: &mut Filter) {
        filter.hidden = view.viewport().lanes.absent_lanes();
        if self.lists_only_selected_rank
            && let Some(call) = self.selected_call
        {
            filter.ranks = NumberSet::from_numbers([view.definitions().lane(call.lane).rank.0]);
        }
    }

    pub fn query(&mut self, scope: Scope) -> EventPageQuery {
        if self.span != scope.span {
            self.span = scope.span;
            match self.selected_call {
                Some(call) if scope.span.contains(call.time) => self.jump_to(call.key()),
                _ => self.jump_to(EventKey::at(scope.span.start)),
            }
        }
        let page =
            EventQuery { around: self.page_center, before: HALF_PAGE_ROWS, after: HALF_PAGE_ROWS };
        EventPageQuery { scope, page }
    }

    fn jump_to(&mut self, key: EventKey) {
        self.top = key;
        self.page_center = key;
    }

    fn follow_selection(&mut self, view: &View) {
        let Some(details) = view.selection().call() else { return };
        let call = CallStart { lane: details.lane, time: details.call.start };
        if self.selected_call == Some(call) {
            return;
        }
        self.selected_call = Some(call);
        if self.has_selected {
            self.has_selected = false;
        } else {
            self.jump_to(call.key());
            self.highlighted = Some(call.key());
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        view: &View,
        data: &PanelData,
        table: &Table,
        actions: &mut Vec<Action>,
    ) {
        self.follow_selection(view);
        if self.table_serial != Some(table.serial) {
            self.table_serial = Some(table.serial);
            self.widths = ColumnWidths::measure(table);
        }
        let all = ui.available_rect_before_wrap();
        let (list, slider) = all.split_left_right_at_x(all.right() - SLIDER_POINTS);
        let visible_rows = (list.height() / ROW_POINTS - HEADER_ROWS).max(1.0) as usize;
        if ui.rect_contains_pointer(all) {
            self.pending_scroll_rows += scrolled_rows(ui, visible_rows);
        }
        let keys = data.shown().map_or(&[][..], |shown| &shown.keys);
        let first = self.scroll(data, keys, visible_rows);

        ui.scope_builder(UiBuilder::new().max_rect(list), |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let columns = self.widths.place(list.x_range());
            plain_header(ui, table, &columns);
            for (row, &key) in table.rows.iter().zip(keys).skip(first).take(visible_rows) {
                let is_selected = self.highlighted == Some(key);
                let response =
                    TableRow { table, row, columns: &columns, is_selected }.show(ui, view);
                if response.clicked()
                    && let Some(commands) = commands_for_click(table, row, &response)
                {
                    actions.extend(commands.map(Action::View));
                    self.highlighted = Some(key);
                    self.has_selected = true;
                }
            }
        });
        self.show_slider(&mut ui.new_child(UiBuilder::new().max_rect(slider)));
    }

    /// Scrolls by the whole rows that are pending. Returns the index in `keys` of the top row.
    fn scroll(&mut self, data: &PanelData, keys: &[EventKey], visible_rows: usize) -> usize {
        let index_of = |wanted: EventKey| keys.partition_point(|key| *key < wanted);
        let max_top = keys.len().saturating_sub(visible_rows);
        let top = index_of(self.top).min(max_top);
        if self.pending_scroll_rows.abs() < 1.0 || keys.is_empty() {
            return top;
        }
        let top = top.saturating_add_signed(self.pending_scroll_rows as isize).min(max_top);
        self.top = keys[top];
        self.pending_scroll_rows = self.pending_scroll_rows.fract();
        let is_far_from_center = top.abs_diff(index_of(self.page_center)) > HALF_PAGE_ROWS / 3;
        if is_far_from_center && data.is_current() {
            self.page_center = self.top;
        }
        top
    }

    /// Shows a slider over time. A scrollbar would need the number of events before a row.
    fn show_slider(&mut self, ui: &mut Ui) {
        let mut share = (self.top.0 - self.span.start) as f64 / self.span.ns().max(1) as f64;
        ui.spacing_mut().slider_width = (ui.available_height() - 4.0).max(10.0);
        let slider = egui::Slider::new(&mut share, 1.0..=0.0).vertical();
        let response = ui.add(slider.show_value(false).smart_aim(false));
        let name = "Time of the first event listed";
        response.widget_info(|| egui::WidgetInfo::slider(true, share, name));
        if response.changed() {
            self.jump_to(EventKey::at(self.span.start + (share * self.span.ns() as f64) as i64));
        }
    }
}

/// Returns how many rows the wheel and the page keys scroll down in this frame.
fn scrolled_rows(ui: &Ui, visible_rows: usize) -> f32 {
    ui.input(|input| {
        let pages = input.num_presses(Key::PageDown) as f32 - input.num_presses(Key::PageUp) as f32;
        pages * visible_rows as f32 - input.smooth_scroll_delta.y / ROW_POINTS
    })
}

/// Returns the commands that select the call at a row's event. A double click also zooms to it.
fn commands_for_click(table: &Table, row: &Row, response: &Response) -> Option<[Command; 2]> {
    let RowTarget::TimeRange(span, Some(lane)) = row.target else { return None };
    // The call that a Leave ends is the one just before it.
    let is_leave = table.get(row, KIND).is_some_and(|kind| kind.ends_with("Leave"));
    let time = if is_leave { span.start + -1 } else { span.start };
    let target = Target::Near { lane, depth: None, time, reach_ns: 1 };
    let select =
        if response.double_clicked() { Command::Focus(target) } else { Command::Select(target) };
    Some([Command::RevealLane(lane), select])
}
