//! The line above each cluster of like ranks, which says what sets it apart and unfolds it.

use super::gutter::draw_triangle;
use super::pen::Pen;
use crate::model::units;
use crate::view::geometry::{CAPTION_POINTS, Rect, TRIANGLE_POINTS};
use crate::view::state::{Button, Command, ViewContext};

pub(super) fn draw(view: &ViewContext, buttons: &mut Vec<Button>, pen: &mut Pen) {
    let folding = view.lanes().folding();
    let Some(clusters) = folding.clusters() else { return };
    let area = Rect::new([0, view.areas().scrollbar.left], view.areas().lanes.ys());
    pen.clip(area);
    for row in view.lanes().visible_rows() {
        let Some(number) = row.caption else { continue };
        let cluster = &clusters.all[number];
        let bottom = view.lanes().screen_y(row.top) - pen.px(2.0);
        let rect = Rect::new(area.xs(), [bottom - pen.px(CAPTION_POINTS - 4.0), bottom]);
        pen.fill(rect, pen.theme.raised);

        let typical = cluster.typical.0;
        let title = match cluster.ranks.len() {
            1 => format!("Only rank {typical}"),
            count => format!("{} ranks like rank {typical}", units::exact(count as u64)),
        };
        let y = rect.middle_y();
        let end = pen.label(&title, [pen.px(TRIANGLE_POINTS), rect.right], y, pen.theme.text);
        pen.label(&cluster.text, [end + pen.px(14.0), rect.right], y, pen.theme.faint_text);
        if cluster.ranks.len() > 1 && !view.viewport.is_figure() {
            let is_open = folding.is_cluster_open(number);
            draw_triangle(pen, 0, y, is_open);
            let effect = if is_open { "show only the typical rank" } else { "show all of them" };
            let tooltip =
                format!("{title}: {}.\nClick to {effect}.", units::printable(&cluster.text));
            let command = Command::ToggleCluster(number);
            buttons.insert(0, Button { rect: rect.intersect(area), command, tooltip });
        }
    }
    pen.clip(view.areas().all);
}
