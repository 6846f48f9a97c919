//! A table that scrolls, sorts by any column, and folds if it is a tree.

use super::columns::{ColumnWidths, PlacedColumn, indent};
use super::order::{ListedRow, PathHash, RowOrder};
use super::row_menu;
use super::rows::{TableRow, color_of, sortable_header};
use crate::analysis::calls::call_tree::{PARENT, path_to};
use crate::analysis::calls::callers::CALLER;
use crate::analysis::{NumberColumn, Row, RowTarget, Table};
use crate::app::actions::Action;
use crate::app::widgets::list::ROW_POINTS;
use crate::app::widgets::style::{self, color};
use crate::view::View;
use egui::{Pos2, Rangef, Rect, ScrollArea, Ui, pos2, vec2};

const BAR_MARGIN_POINTS: f32 = 14.0;
const MIN_BAR_ROOM_POINTS: f32 = 24.0;
const MAX_BAR_POINTS: f32 = 360.0;

/// As the `bar_column` of a table that draws no bars.
pub(crate) const NO_BARS: Option<NumberColumn> = None;

enum Click {
    Header { column: usize },
    Row(usize),
    FoldTriangle(PathHash),
}

/// The column whose values are also drawn as bars, to the right of the last column.
struct Bars {
    column: NumberColumn,
    largest: f64,
}

#[derive(Default)]
pub(crate) struct TableView {
    order: RowOrder,
    clicked_row: Option<usize>,
    /// The iteration that was last scrolled to.
    followed_iteration: Option<u64>,
    /// The `serial` of the table that the fields below were made from.
    table_serial: Option<u64>,
    listed: Vec<ListedRow>,
    widths: ColumnWidths,
    bars: Option<Bars>,
}

impl TableView {
    /// Returns a view that is sorted and folded like this one, and has not been shown yet.
    pub fn in_same_order(&self) -> TableView {
        TableView { order: self.order.clone(), ..TableView::default() }
    }

    /// Returns the index of the row that was clicked last.
    pub fn clicked_row(&self) -> Option<usize> {
        self.clicked_row
    }

    /// Returns the row that was clicked in this frame.
    pub fn show<'a>(
        &mut self,
        ui: &mut Ui,
        view: &View,
        table: &'a Table,
        bar_column: Option<NumberColumn>,
        actions: &mut Vec<Action>,
    ) -> Option<&'a Row> {
        if self.table_serial != Some(table.serial) {
            self.adopt(table, bar_column);
        }
        let mut row_area = ScrollArea::vertical().auto_shrink(false);
        if let Some(position) = self.follow_iteration(view, table) {
            let first_shown = position.saturating_sub(2);
            row_area = row_area.vertical_scroll_offset(first_shown as f32 * ROW_POINTS);
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let width = ui.available_width();
        let mut click = None;
        ScrollArea::horizontal().auto_shrink(false).show(ui, |ui| {
            let left = ui.cursor().left();
            let columns = self.widths.place(Rangef::new(left, left + width));
            if let Some(column) = sortable_header(ui, table, &columns, self.order.sort()) {
                click = Some(Click::Header { column });
            }
            row_area.show_rows(ui, ROW_POINTS, self.listed.len(), |ui, visible| {
                for &listed in &self.listed[visible] {
                    if let Some(row_click) =
                        self.show_row(ui, view, table, &columns, listed, actions)
                    {
                        click = Some(row_click);
                    }
                }
            });
        });

        match click? {
            Click::Row(row) => {
                self.clicked_row = Some(row);
                return Some(&table.rows[row]);
            }
            Click::Header { column } => self.order.sort_by(table, column),
            Click::FoldTriangle(path) => self.order.toggle_fold(path),
        }
        self.listed = self.order.list(table);
        ui.ctx().request_repaint();
        None
    }

    /// Prepares for a new table. The sort order and the folds stay.
    fn adopt(&mut self, table: &Table, bar_column: Option<NumberColumn>) {
        self.table_serial = Some(table.serial);
        self.clicked_row = None;
        self.listed = self.order.list(table);
        self.widths = ColumnWidths::measure(table);
        self.bars = bar_column.map(|column| {
            let values = table.rows.iter().filter_map(|row| table.get(row, column));
            Bars { column, largest: values.fold(0.0, f64::max) }
        });
    }

    /// Returns the position in the list of an iteration that was just selected outside the table.
    fn follow_iteration(&mut self, view: &View, table: &Table) -> Option<usize> {
        let selected = view.selection().iteration()?;
        if self.followed_iteration == Some(selected) {
            return None;
        }
        self.followed_iteration = Some(selected);
        let position = self.listed.iter().position(|listed| {
            let target = &table.rows[listed.row].target;
            matches!(target, RowTarget::Iteration(number, ..) if *number == selected)
        })?;
        // A row that was clicked stays under the pointer.
        let was_clicked = self.clicked_row.take() == Some(self.listed[position].row);
        if was_clicked { None } else { Some(position) }
    }

    fn show_row(
        &self,
        ui: &mut Ui,
        view: &View,
        table: &Table,
        columns: &[PlacedColumn],
        listed: ListedRow,
        actions: &mut Vec<Action>,
    ) -> Option<Click> {
        let row = &table.rows[listed.row];
        let counters = view.options().counters();
        let is_selected = match row.target {
            // A region can be on many paths.
            _ if table.has(PARENT) => path_to(table, row) == view.options().call_path,
            RowTarget::Region(region) => {
                view.options().matches_search(region) && !table.has(CALLER)
            }
            RowTarget::Counter(counter) => counters.iter().any(|shown| shown.is_recorded(counter)),
            RowTarget::Formula(ref text) => counters.iter().any(|shown| shown.text() == *text),
            RowTarget::Iteration(number, ..) => view.selection().iteration() == Some(number),
            _ => self.clicked_row == Some(listed.row),
        };
        let response = TableRow { table, row, columns, is_selected }.show(ui, view);
        row_menu::attach(&response, view, &row.target, actions);
        let rect = response.rect;
        let text_left = rect.left() + indent(table, row);
        if let Some(path) = listed.path {
            paint_triangle(ui, pos2(text_left - 9.0, rect.center().y), self.order.is_folded(path));
        }
        if let Some(bars) = &self.bars {
            let columns_right = columns.last().map_or(rect.left(), |column| column.xs.max);
            bars.paint(ui, view, table, row, rect.with_min_x(columns_right));
        }

        if !response.clicked() {
            return None;
        }
        let is_left_of_text = response.interact_pointer_pos().is_some_and(|at| at.x < text_left);
        match listed.path {
            Some(path) if is_left_of_text => Some(Click::FoldTriangle(path)),
            _ => Some(Click::Row(listed.row)),
        }
    }
}

impl Bars {
    /// Paints a row's bar into `free`, the part of the row that the columns leave.
    fn paint(&self, ui: &Ui, view: &View, table: &Table, row: &Row, free: Rect) {
        let room = (free.width() - 2.0 * BAR_MARGIN_POINTS).min(MAX_BAR_POINTS);
        if self.largest <= 0.0 || room <= MIN_BAR_ROOM_POINTS {
            return;
        }
        let share = table.get(row, self.column).unwrap_or(0.0).max(0.0) / self.largest;
        let left = free.left() + BAR_MARGIN_POINTS;
        let xs = left..=left + share as f32 * room;
        let bar = Rect::from_x_y_ranges(xs, free.y_range().shrink(5.0));
        let fill = color_of(view, &row.target).unwrap_or(view.theme().other_groups);
        ui.painter().rect_filled(bar, 1.0, color(fill));
    }
}

/// Paints a triangle that points right if the row is folded, and down if not.
fn paint_triangle(ui: &Ui, center: Pos2, is_folded: bool) {
    let pointing_down = [vec2(-3.5, -2.0), vec2(3.5, -2.0), vec2(0.0, 2.8)];
    let corners = pointing_down.map(|corner| {
        let offset = if is_folded { vec2(corner.y, -corner.x) } else { corner };
        center + offset
    });
    let fill = color(style::theme(ui).faint_text);
    ui.painter().add(egui::Shape::convex_polygon(corners.into(), fill, egui::Stroke::NONE));
}
