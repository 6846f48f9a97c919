//! A track for each communicator, on the timeline's own axis. It shows the collectives, each as
//! high as the share of the members that are inside it.

use crate::analysis::comm::collectives::COMM_SIZE;
use crate::analysis::comm::occupancy::MEMBERS_INSIDE;
use crate::analysis::query::shared_columns::{COMMUNICATOR, ID, OPERATION};
use crate::analysis::{Row, RowTarget, Table};
use crate::app::widgets::style::{color, small_font};
use crate::app::widgets::{self, table::row_tooltip};
use crate::model::{Group, units};
use crate::view::{Color, Theme, View, font};
use egui::{Align2, Rangef, Rect, Role, ScrollArea, Sense, Ui, pos2, vec2};

/// The height of a track, with the communicator's name above it.
const TRACK_POINTS: f32 = 46.0;
const NAME_POINTS: f32 = 16.0;
const LABEL_POINTS: f32 = 14.0;
/// The room for the scale, to the left of the tracks.
const SCALE_POINTS: f32 = 60.0;
const MIN_BAR_POINTS: f32 = 1.5;

/// Returns the row whose bar was clicked. `timeline` is where the view is in the window.
pub(super) fn show<'a>(
    ui: &mut Ui,
    view: &View,
    table: &'a Table,
    timeline: Rect,
) -> Option<&'a Row> {
    let id = table.position_of(ID)?;
    let communicators: Vec<&[Row]> =
        table.rows.chunk_by(|a, b| a.values[id] == b.values[id]).collect();
    let tracks = Tracks { view, table, xs: track_xs(ui, view, timeline) };
    let mut clicked = None;
    ui.spacing_mut().item_spacing.y = 0.0;
    let area = ScrollArea::vertical().auto_shrink(false);
    area.show_rows(ui, TRACK_POINTS, communicators.len(), |ui, visible| {
        for rows in &communicators[visible] {
            if let Some(row) = tracks.show_track(ui, rows) {
                clicked = Some(row);
            }
        }
    });
    clicked
}

/// The tracks stand right under the lanes if they can, and otherwise fill the room that they have.
fn track_xs(ui: &Ui, view: &View, timeline: Rect) -> Rangef {
    let areas = view.viewport().areas();
    let [left, right] = areas.lanes.xs().map(|px| timeline.left() + px as f32 / areas.scale);
    let room = ui.max_rect().x_range();
    if room.contains(left) && right <= room.max + SCALE_POINTS {
        return Rangef::new(left, right);
    }
    Rangef::new(room.min + SCALE_POINTS, room.max.max(room.min + SCALE_POINTS))
}

struct Tracks<'a> {
    view: &'a View,
    table: &'a Table,
    /// Where the timeline's visible range is drawn.
    xs: Rangef,
}

impl Tracks<'_> {
    /// Shows the rows of one communicator. Returns the one that was clicked.
    fn show_track<'a>(&self, ui: &mut Ui, rows: &'a [Row]) -> Option<&'a Row> {
        let table = self.table;
        let theme = self.view.theme();
        let size = vec2(ui.available_width(), TRACK_POINTS);
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        let name = units::printable(table.get(&rows[0], COMMUNICATOR).unwrap_or_default());
        let members = table.get(&rows[0], COMM_SIZE).unwrap_or(0);
        let title = format!("{name}, {}", units::counted(members, "rank"));
        widgets::set_accessible_name(&response, Role::Image, &title);

        let xs = self.screen_x(f64::MIN)..=self.screen_x(f64::MAX);
        let track = Rect::from_x_y_ranges(xs, rect.top() + NAME_POINTS..=rect.bottom() - 2.0);
        let painter = ui.painter();
        painter.rect_filled(track, 0.0, color(theme.raised));
        painter.text(track.left_top(), Align2::LEFT_BOTTOM, title, small_font(), color(theme.text));
        let scale_top = track.left_top() - vec2(6.0, 0.0);
        let faint = color(theme.faint_text);
        painter.text(scale_top, Align2::RIGHT_TOP, "all inside", small_font(), faint);

        let is_one_operation = |a: &Row, b: &Row| {
            table.get(a, OPERATION) == table.get(b, OPERATION)
                && self.xs_of(a).max == self.xs_of(b).min
        };
        for operation_rows in rows.chunk_by(is_one_operation) {
            self.paint_operation(ui, track, operation_rows, members);
        }

        let pointer = response.hover_pos()?;
        let row = rows.iter().find(|row| self.xs_of(row).expand(1.0).contains(pointer.x))?;
        row_tooltip(response, table, row).clicked().then_some(row)
    }

    /// Paints adjacent rows of the same operation, with its name if there is room.
    fn paint_operation(&self, ui: &Ui, track: Rect, rows: &[Row], members: u64) {
        let operation = self.table.get(&rows[0], OPERATION).unwrap_or_default();
        let fill = color_of_call(self.view.theme(), operation);
        // A mesh has no smoothed edges, which would show as seams between the bars.
        let mut mesh = egui::Mesh::default();
        for row in rows {
            let share = self.table.get(row, MEMBERS_INSIDE).unwrap_or(0.0) / members as f64;
            let height = (share.min(1.0) as f32 * track.height()).max(MIN_BAR_POINTS);
            let ys = track.bottom() - height..=track.bottom();
            mesh.add_colored_rect(Rect::from_x_y_ranges(self.xs_of(row), ys), color(fill));
        }
        let painter = ui.painter();
        painter.add(mesh);

        let left = self.xs_of(&rows[0]).min;
        let right = self.xs_of(&rows[rows.len() - 1]).max;
        let label_size = vec2(font::width(operation, small_font().size) + 8.0, LABEL_POINTS);
        if right - left > label_size.x {
            let label = Rect::from_min_size(pos2(right, track.bottom()) - label_size, label_size);
            painter.rect_filled(label, 0.0, color(fill).gamma_multiply(0.75));
            let text_color = color(Theme::text_on(fill));
            painter.text(
                label.center(),
                Align2::CENTER_CENTER,
                operation,
                small_font(),
                text_color,
            );
        }
    }

    /// Converts an x in the timeline's pixels to the window's points, within the lanes' width.
    fn screen_x(&self, px: f64) -> f32 {
        let lanes = self.view.viewport().areas().lanes;
        let share = (px - f64::from(lanes.left)) / f64::from(lanes.width().max(1));
        self.xs.min + share.clamp(0.0, 1.0) as f32 * self.xs.span()
    }

    fn xs_of(&self, row: &Row) -> Rangef {
        let RowTarget::TimeRange(span, _) = row.target else { return Rangef::NOTHING };
        let axis = self.view.viewport().axis();
        let x = |time| self.screen_x(axis.x(time).round());
        Rangef::new(x(span.start), x(span.end))
    }
}

/// Returns the colour that `MPI_Bcast` has on the timeline for `bcast`, and so on.
fn color_of_call(theme: &Theme, operation: &str) -> Color {
    let (initial, rest) = operation.split_at_checked(1).unwrap_or_default();
    theme.region(&format!("MPI_{}{rest}", initial.to_uppercase()), Group::Mpi)
}
