//! Counters, as plots under each lane, or as a heat map in place of the calls.

use super::boxes;
use super::pen::Pen;
use super::shapes::Shape;
use crate::engine::{CounterBin, Grid, TILE_COLUMNS};
use crate::model::units;
use crate::view::data::Bar;
use crate::view::geometry::{Rect, Row};
use crate::view::state::ViewContext;
use crate::view::style::{Color, Theme};
use std::sync::Arc;

const HEAT_SHADES: usize = 128;
/// A lower plot does not state its name and its scale.
const MIN_LABELLED_PLOT_POINTS: f32 = 22.0;

/// Returns the values at the two ends of the scale, which fits the values that occur. A plot starts
/// at zero if that costs less than half of its height.
pub(super) fn scale([min, max]: [f32; 2], is_heat_map: bool) -> [f32; 2] {
    let is_far_from_zero = min > max / 2.0 || max < min / 2.0;
    if min < max && (is_heat_map || is_far_from_zero) {
        [min, max]
    } else {
        [min.min(0.0), max.max(0.0)]
    }
}

/// Returns `count` shades of the heat map, from the lowest value to the highest.
pub(super) fn heat_shades(view: &ViewContext, theme: &Theme, count: usize) -> Vec<Color> {
    let position = |shade| view.trace.domain().heat_position(shade as f32 / (count - 1) as f32);
    (0..count).map(|shade| theme.heat(position(shade))).collect()
}

pub(super) fn draw(view: &ViewContext, pen: &mut Pen) {
    let count = view.options.counters().len();
    let first = if view.options.is_heat_map() { count.saturating_sub(1) } else { 0 };
    for number in first..count {
        draw_counter(view, pen, number);
    }
}

fn draw_counter(view: &ViewContext, pen: &mut Pen, number: usize) {
    let counter = &view.options.counters()[number];
    let overlay = &view.overlays.counters[number];
    let Some((grid, series)) = overlay.series() else { return };
    let is_heat_map = view.options.is_heat_map();
    let [low, high] = scale(series.range, is_heat_map);
    let bars_of_rows = overlay.bars(|| {
        let heat = is_heat_map.then(|| heat_shades(view, pen.theme, HEAT_SHADES));
        let coloring =
            Coloring { theme: pen.theme, color: pen.theme.plot(number), low, high, heat };
        series.rows.iter().map(|bins| coloring.tiles(bins)).collect()
    });
    let area = view.areas().lanes;
    let placed_tiles = place_tiles(view, grid);
    let unit = counter.unit(view.definitions());
    let [low_text, high_text] = [low, high].map(|value| units::quantity(value.into(), &unit));
    let label = format!("{}: {low_text} to {high_text}", counter.name);

    for row in view.lanes().visible_rows() {
        let Some([top, bottom]) = ys_of(view, pen, row, number) else { continue };
        let ys = boxes::inset_ys(pen, [top, bottom]);
        pen.fill(Rect::new(area.xs(), ys), pen.theme.lane);
        if let Some(position) = grid.row_of(row.lanes) {
            for (tile, bars) in placed_tiles.iter().zip(&bars_of_rows[position]) {
                let rect = Rect::new(tile.xs, ys);
                if rect.width() > 0 {
                    pen.add(Shape::Bars {
                        rect,
                        bars: bars.clone(),
                        columns: tile.columns.clone(),
                    });
                }
            }
        }
        if !is_heat_map && !high.is_nan() && bottom - top >= pen.px(MIN_LABELLED_PLOT_POINTS) {
            draw_label(pen, &label, Rect { top, ..area });
        }
    }
}

/// Returns where a row's part of the heat map goes, or else its plot if it has one.
fn ys_of(view: &ViewContext, pen: &Pen, row: &Row, number: usize) -> Option<[i32; 2]> {
    let layout = view.layout();
    let ys = if view.options.is_heat_map() {
        [row.top, row.bottom()]
    } else {
        let top =
            layout.plot_top(row) + i64::from(row.sub_tracks.plot_of(number)? * layout.plot_px);
        [top + i64::from(pen.hairline), top + i64::from(layout.plot_px)]
    };
    Some(ys.map(|y| view.lanes().screen_y(y)))
}

/// Writes the text into the top left corner of `plot`, on a pale ground.
fn draw_label(pen: &mut Pen, text: &str, plot: Rect) {
    let left = plot.left + pen.px(4.0);
    let right = left + pen.width_of(text) + pen.px(4.0);
    pen.tint(Rect { right, bottom: plot.top + pen.px(15.0), ..plot }, pen.theme.canvas, 190);
    pen.label(text, [left, plot.right], (plot.top + pen.px(7.5)) as f32, pen.theme.faint_text);
}

struct PlacedTile {
    xs: [i32; 2],
    /// The tile's column under each of those pixels.
    columns: Arc<[u8]>,
}

fn place_tiles(view: &ViewContext, grid: &Grid) -> Vec<PlacedTile> {
    let axis = view.axis();
    let area = view.areas().lanes;
    let edge = |column| axis.column_px(column, grid.level).clamp(area.left, area.right);
    let place = |first_column: i64| {
        let xs = [edge(first_column), edge(first_column + TILE_COLUMNS)];
        PlacedTile { xs, columns: axis.tile_columns(xs, grid.level, first_column) }
    };
    grid.columns.clone().step_by(TILE_COLUMNS as usize).map(place).collect()
}

/// Turns bins into bars. A bar is as high, or as hot, as the highest value in its bin.
struct Coloring {
    theme: &'static Theme,
    color: Color,
    low: f32,
    high: f32,
    /// The shades of the heat map, or `None` for a plot.
    heat: Option<Vec<Color>>,
}

impl Coloring {
    fn tiles(&self, bins: &[CounterBin]) -> Vec<Arc<[Bar]>> {
        let tile = |bins: &[CounterBin]| bins.iter().map(|bin| self.bar(bin)).collect();
        bins.chunks(TILE_COLUMNS as usize).map(tile).collect()
    }

    fn share(&self, value: f32) -> f32 {
        ((value - self.low) / (self.high - self.low).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
    }

    fn bar(&self, bin: &CounterBin) -> Bar {
        let plain = |color| Bar { top: color, bottom: color, split: 0 };
        let ground = self.theme.lane;
        if bin.max.is_nan() {
            return plain(ground);
        }
        let height = self.share(bin.max);
        if let Some(shades) = &self.heat {
            return plain(shades[(height * (HEAT_SHADES - 1) as f32) as usize]);
        }
        // A bar pales where the mean is far below the maximum, so that a spike looks like one.
        let fullness = (self.share(bin.mean) / height.max(1e-9)).min(1.0);
        let bottom = ground.blend(self.color, 110 + (146.0 * fullness) as u32);
        // Even a value of zero gets a thin line.
        Bar { top: ground, bottom, split: 6 + (height * 250.0) as u32 }
    }
}
