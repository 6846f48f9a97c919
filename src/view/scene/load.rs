//! Beside each row, a bar for its time outside MPI. A merged row shows its busiest lane.

use super::shapes::Pen;
use crate::model::{Group, Lanes, units};
use crate::view::areas::Rect;
use crate::view::command::Command;
use crate::view::state::View;

pub(super) fn draw(view: &mut View, pen: &mut Pen) {
    let (area, load, theme) = (view.areas.load, &view.load, pen.theme);
    if area.is_empty() || load.of(Lanes::ALL).next().is_none() {
        return;
    }
    let xs = [area.left + pen.px(10.0), area.right];
    let text_xs = [xs[0], view.areas.all.right];
    pen.label("Outside MPI", text_xs, view.areas.ruler.middle_y() - pen.scale, theme.faint_text);

    pen.clip(area);
    let usual = theme.group(Group::Application);
    for row in view.visible_rows() {
        let Some((lane, ns)) = load.busiest(row.lanes) else {
            continue;
        };
        let share = ns as f64 / load.range_ns.max(1) as f64;
        let right = xs[0] + (share * f64::from(xs[1] - xs[0])).round() as i32;
        let line = row.pitch().min(pen.px(18.0));
        let top = view.screen_y(row.top) + (row.pitch() - line) / 2;
        let ys = [top, top + line - if line >= pen.px(6.0) { pen.hair } else { 0 }];
        let is_outlier = load.outlier == Some(lane);
        let fill = if is_outlier { theme.accent } else { usual };
        pen.fill(Rect::new(xs, ys), theme.lane);
        if line >= pen.px(14.0) {
            pen.fill(
                Rect::new([xs[0], right], ys),
                if is_outlier { theme.lane.toward(fill, 110) } else { fill },
            );
            pen.label(
                &units::percent(share),
                [xs[0] + pen.px(4.0), xs[1]],
                (ys[0] + ys[1]) as f32 / 2.0,
                theme.text,
            );
        } else {
            pen.fill(Rect::new([xs[0], right], ys), fill);
        }
    }
    pen.clip(view.areas.all);

    if let Some(lane) = load.outlier {
        let corner = Rect::new(text_xs, view.areas.overview.ys());
        let name = view.definitions().process_name(view.definitions().lane(lane).rank);
        pen.label("Busiest", text_xs, corner.middle_y() - pen.px(8.0) as f32, theme.faint_text);
        pen.label(name, text_xs, corner.middle_y() + pen.px(8.0) as f32, theme.accent);
        let tip = format!("{}\nClick to go to it.", view.load_summary(lane));
        view.leftovers.buttons.push((corner, Command::RevealLane(lane), tip));
    }
}
