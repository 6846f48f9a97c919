//! Draws the parts of a view, from back to front.

use super::pen::Pen;
use super::shapes::Scene;
use super::{
    arrows, async_slices, bookmarks, captions, collectives, counters, critical_path, emphasis,
    footer, gutter, lanes, outside_mpi, overview, ruler, search_marks, waits,
};
use crate::view::data::TileCache;
use crate::view::state::{LastFrame, ViewContext};

/// Draws a view, and records in `frame` what the next scene and hit testing need of this one.
pub(crate) fn draw(view: &ViewContext, tiles: &mut TileCache, frame: &mut LastFrame) -> Scene {
    let areas = view.areas();
    let mut pen = Pen::new(areas, view.palette().theme);
    frame.buttons.clear();
    // The lanes paint all of their area. Filling takes most of a frame, so little is filled twice.
    for margin in areas.all.around(areas.lanes) {
        pen.fill(margin, pen.theme.canvas);
    }

    pen.clip(areas.lanes);
    if view.options.shows_heat_map() {
        pen.fill(areas.lanes, pen.theme.canvas);
    } else {
        let names = lanes::draw(view, tiles, frame, &mut pen);
        waits::draw(view, &mut pen);
        for name in names {
            pen.add(name);
        }
    }
    counters::draw(view, &mut pen);
    async_slices::draw(view, &mut pen);
    search_marks::draw(view, &mut pen);
    collectives::draw(view, &mut pen);
    arrows::draw(view, &mut pen);
    critical_path::draw(view, &mut pen);
    emphasis::draw(view, &mut pen);

    pen.clip(areas.all);
    overview::draw(view, tiles, &mut frame.overview, &mut pen);
    ruler::draw(view, &mut frame.buttons, &mut pen);
    bookmarks::draw(view, &mut frame.buttons, &mut pen);
    outside_mpi::draw(view, &mut frame.buttons, &mut pen);
    gutter::draw(view, &mut frame.buttons, &mut pen);
    captions::draw(view, &mut frame.buttons, &mut pen);
    if !areas.footer.is_empty() {
        footer::draw(view, frame, &mut pen);
    }
    pen.finish()
}
