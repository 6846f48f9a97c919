//! Beside each row, a bar for its time outside MPI. A merged row shows its busiest lane.

use super::boxes;
use super::pen::Pen;
use crate::model::{Group, LaneId, Lanes, units};
use crate::view::geometry::{Rect, Row};
use crate::view::state::{Button, Command, ViewContext};

const MAX_BAR_POINTS: f32 = 18.0;
/// A lower bar has no room for its percentage.
const MIN_LABELLED_BAR_POINTS: f32 = 14.0;

pub(super) fn draw(view: &ViewContext, buttons: &mut Vec<Button>, pen: &mut Pen) {
    let areas = view.areas();
    let times = view.overlays.outside_mpi.get();
    if areas.outside_mpi.is_empty() || times.of(Lanes::ALL).next().is_none() {
        return;
    }
    let left = areas.outside_mpi.left + pen.px(10.0);
    let text_xs = [left, areas.all.right];
    let title = view.definitions().mpi_or("Outside MPI", "Own work");
    pen.label(title, text_xs, areas.ruler.middle_y() - pen.scale, pen.theme.faint_text);

    pen.clip(areas.outside_mpi);
    for row in view.lanes().visible_rows() {
        draw_bar(view, pen, row, [left, areas.outside_mpi.right]);
    }
    pen.clip(areas.all);

    if let Some(lane) = times.outlier.filter(|_| !areas.overview.is_empty()) {
        let corner = Rect::new(text_xs, areas.overview.ys());
        buttons.push(draw_busiest(view, pen, lane, corner));
    }
}

fn draw_bar(view: &ViewContext, pen: &mut Pen, row: &Row, xs: [i32; 2]) {
    let times = view.overlays.outside_mpi.get();
    let Some((lane, ns)) = times.busiest(row.lanes) else { return };
    let theme = pen.theme;
    let share = ns as f64 / times.range_ns.max(1) as f64;
    let height = row.pitch().min(pen.px(MAX_BAR_POINTS));
    let top = view.lanes().screen_y(row.top) + (row.pitch() - height) / 2;
    let track = Rect::new(xs, boxes::inset_ys(pen, [top, top + height]));
    let right = track.left + (share * f64::from(track.width())).round() as i32;

    let has_label = height >= pen.px(MIN_LABELLED_BAR_POINTS);
    let color = if times.outlier != Some(lane) {
        theme.group(Group::Application)
    } else if has_label {
        theme.lane.blend(theme.accent, 110)
    } else {
        theme.accent
    };
    pen.fill(track, theme.lane);
    pen.fill(Rect { right, ..track }, color);
    if has_label {
        let text_xs = [track.left + pen.px(4.0), track.right];
        pen.label(&units::percent(share), text_xs, track.middle_y(), theme.text);
    }
}

/// Names the rank that stands out, which may be scrolled out of sight.
fn draw_busiest(view: &ViewContext, pen: &mut Pen, lane: LaneId, corner: Rect) -> Button {
    let definitions = view.definitions();
    let name = definitions.process_name(definitions.lane(lane).rank);
    let half_line = pen.px(8.0) as f32;
    pen.label("Busiest", corner.xs(), corner.middle_y() - half_line, pen.theme.faint_text);
    pen.label(name, corner.xs(), corner.middle_y() + half_line, pen.theme.accent);
    let summary = view.overlays.outside_mpi.get().summary(lane, definitions);
    let tooltip = format!("{summary}\nClick to go to it.");
    Button { rect: corner, command: Command::RevealLane(lane), tooltip }
}
