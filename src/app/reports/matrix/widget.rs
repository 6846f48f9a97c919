//! Draws the matrix with its axes and its colour scale, and finds the cell under the pointer.

use super::cells::{Cell, Cells, Side};
use crate::analysis::comm::traffic::BANDWIDTH;
use crate::analysis::query::shared_columns::{BYTES, COUNT, TIME};
use crate::analysis::{NumberColumn, Row, Table};
use crate::app::widgets::style::{self, color, small_font};
use crate::app::widgets::{self, table::row_tooltip};
use crate::model::units;
use crate::view::{Theme, View};
use egui::{
    Align2, Color32, ColorImage, Pos2, Rect, Role, Sense, StrokeKind, TextureHandle,
    TextureOptions, Ui, Vec2, pos2, vec2,
};

/// What the cells can be shaded by.
const METRICS: [(&str, NumberColumn); 4] = [
    ("Volume", BYTES.as_number()),
    ("Count", COUNT.as_number()),
    ("Time", TIME.as_number()),
    ("Bandwidth", BANDWIDTH.as_number()),
];
/// The room for the ranks, to the left and above.
const AXES_POINTS: Vec2 = vec2(84.0, 30.0);
/// The room for the colour scale, to the right.
const SCALE_POINTS: Vec2 = vec2(104.0, 2.0);
const MAX_CELL_POINTS: f32 = 40.0;
/// Lower cells have no lines between them.
const MIN_RULED_CELL_POINTS: f32 = 8.0;
const CELL_SHADES: usize = 64;
const SCALE_SHADES: usize = 32;

#[derive(Default)]
pub(crate) struct Matrix {
    /// An index into `METRICS`.
    metric: usize,
    picture: Option<Picture>,
}

/// What a `Picture` depends on.
#[derive(PartialEq)]
struct PictureKey {
    table_serial: u64,
    metric: usize,
    is_dark: bool,
}

struct Picture {
    key: PictureKey,
    cells: Cells,
    /// A pixel for each cell.
    texture: TextureHandle,
}

impl Matrix {
    /// Returns a matrix of the same figure that has not been drawn yet.
    pub fn of_same_metric(&self) -> Matrix {
        Matrix { metric: self.metric, picture: None }
    }

    pub fn show_options(&mut self, ui: &mut Ui) {
        for (index, (title, _)) in METRICS.into_iter().enumerate() {
            ui.radio_value(&mut self.metric, index, title);
            ui.add_space(8.0);
        }
    }

    /// Returns the row whose cell was clicked.
    pub fn show<'a>(&mut self, ui: &mut Ui, view: &View, table: &'a Table) -> Option<&'a Row> {
        let theme = view.theme();
        let (_, metric) = METRICS[self.metric];
        let key =
            PictureKey { table_serial: table.serial, metric: self.metric, is_dark: theme.is_dark };
        if self.picture.as_ref().is_none_or(|picture| picture.key != key) {
            self.picture = Cells::new(table, metric).map(|cells| {
                let texture = make_texture(ui, theme, &cells);
                Picture { key, cells, texture }
            });
        }
        let Picture { cells, texture, .. } = self.picture.as_ref()?;

        let grid = Grid::fit(cells, ui.available_rect_before_wrap());
        let response = ui.allocate_rect(grid.rect, Sense::click());
        widgets::set_accessible_name(&response, Role::Image, "Communication matrix");
        widgets::whole_texture(ui, texture, grid.rect);
        grid.paint_lines(ui);
        grid.paint_axes(ui);
        let metric_position = table.position_of(metric)?;
        let readable = |row: usize| table.readable(&table.rows[row], metric_position);
        grid.paint_scale(ui, theme, &readable(cells.lowest_row), &readable(cells.highest_row));

        let (cell, cell_rect) = grid.cell_at(response.hover_pos()?)?;
        ui.painter().rect_stroke(cell_rect, 0.0, (1.5, color(theme.accent)), StrokeKind::Outside);
        let row = &table.rows[cell.row];
        row_tooltip(response, table, row).clicked().then_some(row)
    }
}

/// Returns `count` colours from the lowest value to the highest. The first still differs from an
/// empty cell.
fn heat_colors(theme: &Theme, count: usize) -> Vec<Color32> {
    let heat = |step: usize| 0.15 + 0.85 * step as f32 / (count - 1) as f32;
    (0..count).map(|step| color(theme.heat(heat(step)))).collect()
}

fn make_texture(ui: &Ui, theme: &Theme, cells: &Cells) -> TextureHandle {
    let colors = heat_colors(theme, CELL_SHADES);
    let size = [cells.receivers.blocks(), cells.senders.blocks()];
    let mut image = ColorImage::filled(size, color(theme.canvas));
    for (pixel, cell) in image.pixels_mut().iter_mut().zip(&cells.cells) {
        if let Some(cell) = cell {
            *pixel = colors[(cell.shade * (CELL_SHADES - 1) as f64) as usize];
        }
    }
    ui.ctx().load_texture("matrix", image, TextureOptions::NEAREST)
}

/// The cells with their place on screen.
struct Grid<'a> {
    cells: &'a Cells,
    rect: Rect,
    cell_size: Vec2,
}

impl Grid<'_> {
    /// Makes the cells square, and as large as `all` allows.
    fn fit(cells: &Cells, all: Rect) -> Grid<'_> {
        let room = all.size() - AXES_POINTS - SCALE_POINTS;
        let counts = vec2(cells.receivers.blocks() as f32, cells.senders.blocks() as f32);
        let side = (room / counts).min_elem().clamp(0.1, MAX_CELL_POINTS);
        let cell_size = Vec2::splat(side);
        let rect = Rect::from_min_size(all.min + AXES_POINTS, cell_size * counts);
        Grid { cells, rect, cell_size }
    }

    fn cell_at(&self, at: Pos2) -> Option<(Cell, Rect)> {
        let in_cells = (at - self.rect.min) / self.cell_size;
        let x = (in_cells.x as usize).min(self.cells.receivers.blocks() - 1);
        let y = (in_cells.y as usize).min(self.cells.senders.blocks() - 1);
        let corner = self.rect.min + vec2(x as f32, y as f32) * self.cell_size;
        Some((self.cells.at(x, y)?, Rect::from_min_size(corner, self.cell_size)))
    }

    fn paint_lines(&self, ui: &Ui) {
        let stroke = (1.0, color(style::theme(ui).rule));
        if self.cell_size.y >= MIN_RULED_CELL_POINTS {
            for block in 1..self.cells.receivers.blocks() {
                let x = self.rect.left() + self.cell_size.x * block as f32;
                ui.painter().vline(x, self.rect.y_range(), stroke);
            }
            for block in 1..self.cells.senders.blocks() {
                let y = self.rect.top() + self.cell_size.y * block as f32;
                ui.painter().hline(self.rect.x_range(), y, stroke);
            }
        }
        ui.painter().rect_stroke(self.rect, 0.0, stroke, StrokeKind::Outside);
    }

    fn paint_axes(&self, ui: &Ui) {
        let corner = self.rect.min;
        for (x, rank) in ticks(self.cells.receivers, self.cell_size.x, 36.0) {
            paint_label(ui, corner + vec2(x, -2.0), Align2::CENTER_BOTTOM, rank);
        }
        for (y, rank) in ticks(self.cells.senders, self.cell_size.y, 15.0) {
            paint_label(ui, corner + vec2(-5.0, y.max(5.0)), Align2::RIGHT_CENTER, rank);
        }
        let left = corner.x - AXES_POINTS.x;
        paint_label(ui, corner - vec2(0.0, AXES_POINTS.y), Align2::LEFT_TOP, "Receiver");
        paint_label(ui, pos2(left, self.rect.center().y), Align2::LEFT_CENTER, "Sender");
    }

    fn paint_scale(&self, ui: &Ui, theme: &Theme, lowest: &str, highest: &str) {
        let size = vec2(10.0, self.rect.height().clamp(40.0, 128.0));
        let scale = Rect::from_min_size(self.rect.right_top() + vec2(14.0, 0.0), size);
        let y = |step: usize| scale.bottom() - scale.height() * step as f32 / SCALE_SHADES as f32;
        for (step, fill) in heat_colors(theme, SCALE_SHADES).into_iter().enumerate() {
            let rect = Rect::from_x_y_ranges(scale.x_range(), y(step + 1)..=y(step));
            ui.painter().rect_filled(rect, 0.0, fill);
        }
        paint_label(ui, scale.right_top() + vec2(5.0, 0.0), Align2::LEFT_TOP, highest);
        paint_label(ui, scale.right_bottom() + vec2(5.0, 0.0), Align2::LEFT_BOTTOM, lowest);
        if self.cells.is_logarithmic {
            paint_label(
                ui,
                scale.right_center() + vec2(5.0, 0.0),
                Align2::LEFT_CENTER,
                "log scale",
            );
        }
        let block_ranks = self.cells.senders.block_ranks;
        if block_ranks > 1 {
            let text = format!("{} ranks\nto a cell", units::exact(block_ranks.into()));
            paint_label(ui, scale.left_bottom() + vec2(0.0, 8.0), Align2::LEFT_TOP, text);
        }
    }
}

/// Returns the offset and the first rank of some blocks, at least `label_points` apart.
fn ticks(side: Side, cell_points: f32, label_points: f32) -> impl Iterator<Item = (f32, u32)> {
    let stride = ((label_points / cell_points).ceil() as usize).next_power_of_two();
    let tick = move |block: usize| ((block as f32 + 0.5) * cell_points, side.first_rank_of(block));
    (0..side.blocks()).step_by(stride).map(tick)
}

fn paint_label(ui: &Ui, at: Pos2, anchor: Align2, text: impl ToString) {
    ui.painter().text(at, anchor, text, small_font(), color(style::theme(ui).faint_text));
}
