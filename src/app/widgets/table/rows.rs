//! Paints the header and the rows of a table. A row is one widget, so that the keyboard and a
//! screen reader take it as a whole. Its cells are only painted: `egui_extras` makes a `Ui` for
//! each cell, which takes about four times as long in every frame.

use super::columns::{PlacedColumn, indent};
use super::order::Sort;
use crate::analysis::calls::callers::CALLER;
use crate::analysis::{Row, RowTarget, Table, Unit};
use crate::app::widgets::list::{ROW_POINTS, RowBackground, paint_swatch, shortened};
use crate::app::widgets::style::{self, BODY_POINTS, color};
use crate::view::{Color, View, font};
use egui::{Align2, FontId, Rect, Response, Role, Sense, Ui, WidgetInfo, vec2};

/// The tooltip of a cell that is cut shows no more of it.
const MAX_TOOLTIP_POINTS: f32 = 6000.0;

/// Shows a header that cannot be clicked.
pub(crate) fn plain_header(ui: &mut Ui, table: &Table, columns: &[PlacedColumn]) {
    let rect = allocate_header(ui, columns);
    for column in columns {
        let header = &table.columns[column.position];
        let cell = Rect::from_x_y_ranges(column.xs, rect.y_range());
        let text_color = style::theme(ui).faint_text;
        paint_cell(ui, cell, header.unit, &header.title, style::bold(11.5), text_color);
    }
}

/// Shows a header with an arrow at the column that is sorted by. Returns the column that was
/// clicked.
pub(super) fn sortable_header(
    ui: &mut Ui,
    table: &Table,
    columns: &[PlacedColumn],
    sort: Option<Sort>,
) -> Option<usize> {
    let theme = style::theme(ui);
    let rect = allocate_header(ui, columns);
    let mut clicked = None;
    for column in columns {
        let header = &table.columns[column.position];
        let cell = Rect::from_x_y_ranges(column.xs, rect.y_range());
        let response = ui.interact(cell, ui.make_persistent_id(column.position), Sense::click());
        let accessible_name = || format!("Sort by {}", header.title);
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, accessible_name()));
        if response.clicked() {
            clicked = Some(column.position);
        }
        let arrow = match sort.filter(|sort| sort.column == column.position) {
            Some(sort) if sort.is_descending => " ↓",
            Some(_) => " ↑",
            None => "",
        };
        let is_highlighted = response.hovered() || response.has_focus();
        let text_color = if is_highlighted { theme.text } else { theme.faint_text };
        let title = format!("{}{arrow}", header.title);
        paint_cell(ui, cell, header.unit, &title, style::bold(11.5), text_color);
    }
    clicked
}

/// Takes the room for a header, and underlines it.
fn allocate_header(ui: &mut Ui, columns: &[PlacedColumn]) -> Rect {
    let columns_width = columns.last().map_or(0.0, |column| column.xs.max) - ui.cursor().left();
    let size = vec2(ui.available_width().max(columns_width), ROW_POINTS + 2.0);
    let rect = ui.allocate_response(size, Sense::hover()).rect;
    ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, color(style::theme(ui).rule)));
    rect
}

pub(crate) struct TableRow<'a> {
    pub table: &'a Table,
    pub row: &'a Row,
    pub columns: &'a [PlacedColumn],
    pub is_selected: bool,
}

impl TableRow<'_> {
    pub fn show(self, ui: &mut Ui, view: &View) -> Response {
        let TableRow { table, row, columns, is_selected } = self;
        let texts: Vec<String> =
            columns.iter().map(|column| table.readable(row, column.position)).collect();
        let response = RowBackground { is_button: true, is_selected }.show(ui, || texts.join(", "));

        let theme = view.theme();
        let mut first_cut_text = None;
        for (index, (text, column)) in texts.iter().zip(columns).enumerate() {
            let unit = table.columns[column.position].unit;
            let mut cell = Rect::from_x_y_ranges(column.xs, response.rect.y_range());
            if index == 0 {
                cell.min.x += indent(table, row);
                // A row of callers names two regions, so one swatch would mislead.
                let has_swatch = unit.is_text() && !table.has(CALLER);
                if has_swatch && let Some(fill) = color_of(view, &row.target) {
                    cell.min.x = paint_swatch(ui, cell, fill);
                }
            }
            let shown = match unit {
                Unit::Text if row.target.region().is_some() => {
                    font::fit_name(text, BODY_POINTS, cell.width()).unwrap_or_default()
                }
                Unit::Text | Unit::Code | Unit::Fields => shortened(text, cell.width()),
                _ => text.clone(),
            };
            if shown != *text {
                first_cut_text.get_or_insert(text);
            }
            let text_color = if unit == Unit::Fields { theme.faint_text } else { theme.text };
            paint_cell(ui, cell, unit, &shown, FontId::proportional(BODY_POINTS), text_color);
        }
        match first_cut_text {
            Some(text) => response.on_hover_text(shortened(text, MAX_TOOLTIP_POINTS)),
            None => response,
        }
    }
}

/// Returns the colour that a row's region or group has on the timeline.
pub(super) fn color_of(view: &View, target: &RowTarget) -> Option<Color> {
    match target {
        RowTarget::Group(group) => Some(view.theme().group(*group)),
        _ => target.region().map(|region| view.options().palette().region(region).unfaded),
    }
}

/// Aligns text to the left, and numbers to the right.
fn paint_cell(ui: &Ui, cell: Rect, unit: Unit, text: &str, font: FontId, text_color: Color) {
    let anchor = if unit.is_text() { Align2::LEFT_CENTER } else { Align2::RIGHT_CENTER };
    ui.painter().text(anchor.pos_in_rect(&cell), anchor, text, font, color(text_color));
}
