//! The reports, as tables under the timeline. They follow the selected or visible range.

use super::actions::Action;
use super::style::{self, BODY_POINTS, color};
use super::widgets::{self, ROW_POINTS};
use crate::analysis::{Column, Place, Report, Row, Table, Unit, Value};
use crate::output::{Format, write_table};
use crate::view::{Command, View};
use egui::{Align2, FontId, Rangef, Rect, Sense, Ui, pos2};

const TABS_POINTS: f32 = 30.0;
pub(super) const USUAL_POINTS: f32 = 210.0;
const NUMBER_POINTS: f32 = 130.0;

/// The column that the user sorts by, and whether in descending order.
type Sort = Option<(usize, bool)>;

#[derive(Default)]
pub(super) struct Tables {
    pub open: Option<Report>,
    sort: Sort,
    order: Vec<usize>,
    /// The largest number of the last column, which gets bars.
    largest: u64,
    /// What `order` was made for.
    ordered_for: Option<(Report, u64, Sort)>,
}

impl Tables {
    pub fn toggle(&mut self, report: Report) {
        (self.open, self.sort) = (Some(report).filter(|_| self.open != Some(report)), None);
    }

    pub fn show(&mut self, ui: &mut Ui, view: &mut View, actions: &mut Vec<Action>) {
        view.wants_panel = self.open;
        let view = &*view;
        let panel = match self.open {
            Some(_) => {
                let tallest = (ui.available_height() - 160.0).max(100.0);
                egui::Panel::bottom("tables")
                    .resizable(true)
                    .default_size(USUAL_POINTS)
                    .size_range(100.0..=tallest)
            }
            None => egui::Panel::bottom("table tabs").exact_size(TABS_POINTS),
        };
        panel.frame(style::panel(ui, [4, 4])).show(ui, |ui| {
            let table = match (self.open, &view.panel) {
                (Some(Report::Profile), _) => view.profile.as_ref(),
                (open, Some((report, table))) if open == Some(*report) => Some(table),
                _ => None,
            };
            let shown = self.open.zip(table);
            ui.horizontal(|ui| self.tabs(ui, view, table));
            egui::Frame::NONE.inner_margin(egui::Margin::symmetric(8, 0)).show(
                ui,
                |ui| match shown {
                    Some((report, table)) => self.table(ui, view, (report, table), actions),
                    None if self.open.is_some() => {
                        _ = ui.weak(if view.is_loading {
                            "Shown once the trace is read."
                        } else {
                            "Working…"
                        })
                    }
                    None => {}
                },
            );
            ui.take_available_space();
        });
    }

    fn tabs(&mut self, ui: &mut Ui, view: &View, table: Option<&Table>) {
        ui.spacing_mut().item_spacing.x = 0.0;
        for (report, title, has_content) in [
            (Report::Profile, "Profile", true),
            (Report::Messages, "Messages", view.status.messages.sent > 0),
            (Report::Collectives, "Collectives", view.status.collectives > 0),
        ] {
            if has_content && widgets::tab(ui, title, self.open == Some(report)).clicked() {
                self.toggle(report);
            }
        }
        let Some(table) = table else {
            return;
        };
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            if ui.add(egui::Button::new("Copy as CSV").frame_when_inactive(false)).clicked() {
                let mut csv = Vec::new();
                write_table(table, Format::Csv, &mut csv).ok();
                ui.copy_text(String::from_utf8_lossy(&csv).into());
            }
            ui.add_space(12.0);
            let about = if view.tables_are_current {
                format!("All ranks, {}", view.range_name())
            } else {
                "Updating…".into()
            };
            ui.add(egui::Label::new(egui::RichText::new(about).weak()).truncate());
        });
    }

    fn reorder(&mut self, table: &Table) {
        self.order = (0..table.rows.len()).collect();
        if let Some((column, is_descending)) = self.sort {
            self.order.sort_by_key(|&row| &table.rows[row].values[column]);
            if is_descending {
                self.order.reverse();
            }
        }
        self.largest = table.rows.iter().filter_map(last_number).max().unwrap_or(0);
    }

    fn table(
        &mut self,
        ui: &mut Ui,
        view: &View,
        (report, table): (Report, &Table),
        actions: &mut Vec<Action>,
    ) {
        let wanted =
            Some((report, view.tables_received, self.sort.filter(|_| self.open == Some(report))));
        if std::mem::replace(&mut self.ordered_for, wanted) != wanted {
            self.reorder(table);
        }
        if !view.tables_are_current {
            ui.multiply_opacity(0.6);
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let (header, _) = ui.allocate_exact_size(
            egui::vec2(ui.available_width(), ROW_POINTS + 2.0),
            Sense::hover(),
        );
        let columns = column_ranges(table, header.x_range());
        self.header(ui, table, header, &columns);
        if table.rows.is_empty() {
            ui.weak("There are none in this range.");
        }
        egui::ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            ROW_POINTS,
            table.rows.len(),
            |ui, shown| {
                for row in self.order[shown].iter().map(|&row| &table.rows[row]) {
                    actions.extend(self.row(ui, view, (table, row), &columns).map(Action::View));
                }
            },
        );
    }

    fn header(&mut self, ui: &mut Ui, table: &Table, rect: Rect, columns: &[Rangef]) {
        let theme = style::theme(ui);
        for (position, (column, &xs)) in table.columns.iter().zip(columns).enumerate() {
            let cell = Rect::from_x_y_ranges(xs, rect.y_range());
            let response = ui.interact(cell, ui.make_persistent_id(position), Sense::click());
            response.widget_info(|| {
                egui::WidgetInfo::labeled(
                    egui::Role::Button,
                    true,
                    format!("Sort by {}", column.title),
                )
            });
            let direction = self
                .sort
                .filter(|(sorted, _)| *sorted == position)
                .map(|(_, is_descending)| is_descending);
            if response.clicked() {
                let largest_first = !matches!(column.unit, Unit::Text | Unit::Id);
                self.sort = Some((
                    position,
                    direction.map_or(largest_first, |is_descending| !is_descending),
                ));
            }
            let title = format!(
                "{}{}",
                column.title,
                direction.map_or("", |down| if down { " ↓" } else { " ↑" })
            );
            let ink = if response.hovered() || response.has_focus() {
                theme.text
            } else {
                theme.faint_text
            };
            cell_text(ui, cell, column.unit, &title, style::bold(11.5), color(ink));
        }
        ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, color(theme.rule)));
    }

    fn row(
        &self,
        ui: &mut Ui,
        view: &View,
        (table, row): (&Table, &Row),
        columns: &[Rangef],
    ) -> Option<Command> {
        let texts: Vec<String> = row
            .values
            .iter()
            .zip(&table.columns)
            .map(|(v, column)| v.readable(column.unit))
            .collect();
        let command = match row.place {
            Place::Region(region) => Some(Command::ToggleHighlight(region)),
            Place::Rank(rank) => {
                Some(Command::RevealLane(view.definitions().processes[rank.index()].lanes.first()))
            }
            Place::Nowhere => None,
        };
        let is_selected =
            row.place.region().is_some_and(|region| view.palette.highlight == Some(region));
        let (rect, response) =
            widgets::row(ui, command.is_some(), is_selected, || texts.join(", "));
        let fill = row
            .place
            .region()
            .map(|id| view.definitions().region(id))
            .map(|r| view.theme().region(&r.name, r.group));
        for ((text, column), &xs) in texts.iter().zip(&table.columns).zip(columns) {
            let mut cell = Rect::from_x_y_ranges(xs, rect.y_range());
            if let (Some(fill), Unit::Text) = (fill, column.unit) {
                cell.min.x = widgets::swatch(ui, cell, fill);
            }
            let text = widgets::shortened(text, cell.width());
            cell_text(
                ui,
                cell,
                column.unit,
                &text,
                FontId::proportional(BODY_POINTS),
                ui.visuals().text_color(),
            );
        }
        let left = columns.last().map_or(rect.left(), |last| last.max) + 14.0;
        let share = last_number(row).unwrap_or(0) as f32 / self.largest.max(1) as f32;
        let length = share * (rect.right() - 14.0 - left).clamp(0.0, 360.0);
        let bar = Rect::from_min_max(
            pos2(left, rect.top() + 5.0),
            pos2(left + length, rect.bottom() - 5.0),
        );
        ui.painter().rect_filled(bar, 1.0, color(fill.unwrap_or(view.theme().other_groups)));
        command.filter(|_| response.clicked())
    }
}

fn last_number(row: &Row) -> Option<u64> {
    if let Some(Value::Number(number)) = row.values.last() { Some(*number) } else { None }
}

fn column_ranges(table: &Table, room: Rangef) -> Vec<Rangef> {
    let number = NUMBER_POINTS.min(room.span() / (table.columns.len() + 1) as f32);
    let text = (room.span() - number * table.columns.len() as f32).clamp(number, 380.0);
    let mut left = room.min;
    let next = |column: &Column| {
        let width = match column.unit {
            Unit::Text => text,
            Unit::Id => number / 2.0,
            _ => number,
        };
        left += width;
        Rangef::new(left - width, left)
    };
    table.columns.iter().map(next).collect()
}

fn cell_text(ui: &Ui, cell: Rect, unit: Unit, text: &str, font: FontId, ink: egui::Color32) {
    let anchor = if unit == Unit::Text { Align2::LEFT_CENTER } else { Align2::RIGHT_CENTER };
    ui.painter().text(anchor.pos_in_rect(&cell), anchor, text, font, ink);
}
