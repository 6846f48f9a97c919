//! What is to be drawn, as a plain list of shapes. The window and PNG files both show it.

mod bands;
mod columns;
mod emphasis;
mod flags;
mod footer;
mod gutter;
mod lanes;
mod links;
mod load;
mod overview;
mod ruler;
mod shapes;
mod waits;

pub(super) use bands::band_at;
pub(super) use links::{arrow_ends, marker_points};
pub(crate) use shapes::{Point, Scene, Shape};

use super::areas::Rect;
use super::command::Command;
use super::layout::Row;
use super::state::View;
use shapes::Pen;

/// What one scene leaves for the next, and for hit testing.
#[derive(Default)]
pub(super) struct Leftovers {
    /// Labels that do something when clicked, with their tooltips.
    pub buttons: Vec<(Rect, Command, String)>,
    /// The rows of the last exact picture. Their tiles stand in after a change of folding.
    exact_rows: Vec<Row>,
    overview: Option<overview::Picture>,
    pub shows_calls: bool,
    pub blank_tiles: usize,
}

impl View {
    /// `coloring_us` limits the time spent on tiles that are new; the rest wait for the next scene.
    pub fn scene(&mut self, coloring_us: isize) -> Scene {
        let mut pen = Pen::new(&self.areas, self.theme());
        self.leftovers.buttons.clear();
        self.tiles.start_drawing(coloring_us);
        // The lanes paint all of their area. Filling is most of a frame, so little is filled twice.
        for margin in self.areas.all.around(self.areas.lanes) {
            pen.fill(margin, pen.theme.canvas);
        }

        pen.clip(self.areas.lanes);
        match self.layers.shows_heat_map() {
            true => pen.fill(self.areas.lanes, pen.theme.canvas),
            false => {
                let names = lanes::draw(self, &mut pen);
                waits::draw_waiting(self, &mut pen);
                names.into_iter().for_each(|name| pen.add(name));
            }
        }
        columns::draw_counter(self, &mut pen);
        bands::draw(self, &mut pen);
        columns::draw_matches(self, &mut pen);
        links::draw(self, &mut pen);
        waits::draw_path(self, &mut pen);
        emphasis::draw(self, &mut pen);

        pen.clip(self.areas.all);
        overview::draw(self, &mut pen);
        ruler::draw(self, &mut pen);
        flags::draw(self, &mut pen);
        load::draw(self, &mut pen);
        gutter::draw(self, &mut pen);
        footer::draw(self, &mut pen);

        if self.is_exact() {
            self.leftovers.exact_rows = self.visible_rows().to_vec();
            self.leftovers.exact_rows.sort_by_key(|row| row.lanes.start);
        }
        pen.finish()
    }
}
