//! Draws a `Chart`, and finds the bar under the pointer.

use super::axes::{self, XAxis};
use crate::analysis::calls::call_path::NODE;
use crate::analysis::calls::profile::IN_MPI;
use crate::analysis::structure::iterations::report::{ITERATION, OUTLIER, SLOWEST_RANK};
use crate::analysis::{NumberColumn, Row, Table};
use crate::app::widgets::shortened;
use crate::app::widgets::style::color;
use crate::app::widgets::table::row_tooltip;
use crate::model::{Group, units};
use crate::view::{Color, View};
use egui::{Align2, Label, RichText, Ui};
use egui_plot::{BarChart, Plot, PlotPoint};

/// With more rows than this, each bar stands for the highest of several.
const MAX_BARS: usize = 600;
/// With more bars than this, there is no gap between them.
const MAX_SPACED_BARS: usize = 100;
/// A bar that is not zero is at least this share of the highest, so that rare cases show.
const MIN_BAR_SHARE: f64 = 0.015;
/// The room that the label of a slow iteration needs.
const OUTLIER_LABEL_POINTS: f64 = 110.0;

const NODE_LABEL_POINTS: f64 = 50.0;

pub(crate) struct Chart {
    pub title: String,
    pub x: XAxis,
    /// The column's unit labels the y axis.
    pub height: NumberColumn,
    pub style: ChartStyle,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ChartStyle {
    Plain,
    /// The part `IN_MPI` of each bar has MPI's colour.
    TimeWithMpi,
    /// Slow iterations are coloured and labelled, and the selected one is marked.
    Iterations,
    /// The colour changes from one node to the next, and the nodes are named.
    ByNode,
}

struct Bar<'a> {
    row: &'a Row,
    left: f64,
    right: f64,
    height: f64,
}

/// The bars of a chart, from left to right. There is at least one.
struct Bars<'a> {
    table: &'a Table,
    bars: Vec<Bar<'a>>,
    max_height: f64,
}

impl Chart {
    /// Returns the row whose bar was clicked.
    pub fn show<'a>(&self, ui: &mut Ui, view: &View, table: &'a Table) -> Option<&'a Row> {
        let theme = view.theme();
        let y_unit = table.columns[table.position_of(self.height)?].unit;
        let bars = Bars::new(self, table)?;
        let labels = match self.style {
            ChartStyle::Iterations => bars.outlier_labels(ui.available_width()),
            ChartStyle::ByNode => bars.node_labels(ui.available_width()),
            ChartStyle::Plain | ChartStyle::TimeWithMpi => Vec::new(),
        };
        let headroom = if labels.is_empty() { 1.0 } else { 1.2 };

        ui.add(Label::new(RichText::new(units::printable(&self.title)).small().weak()).truncate());
        ui.add_space(4.0);
        let plot = fixed_plot(&self.title)
            .grid_color(color(theme.rule))
            .include_y(bars.max_height * headroom)
            .x_grid_spacer(|input| self.x.ticks(input))
            .y_grid_spacer(|input| axes::y_ticks(y_unit, input))
            .x_axis_formatter(|tick, _| self.x.label(table, tick.value, bars.width()))
            .y_axis_formatter(|tick, _| axes::y_label(y_unit, tick.value));
        let shown = plot.show(ui, |plot| {
            for layer in bars.layers(self.style, view) {
                plot.bar_chart(layer);
            }
            for (at, text) in labels {
                let text = egui_plot::Text::new("", at, RichText::new(text).size(11.0));
                let anchor = bars.label_anchor(at.x);
                plot.text(text.color(color(theme.text)).anchor(anchor).allow_hover(false));
            }
            plot.pointer_coordinate()
        });

        if !shown.response.hovered() {
            return None;
        }
        let pointer = shown.inner?;
        let bar = bars.bars.iter().find(|bar| (bar.left..bar.right).contains(&pointer.x))?;
        row_tooltip(shown.response, table, bar.row).clicked().then_some(bar.row)
    }
}

/// Returns a plot that can be neither moved nor zoomed.
fn fixed_plot<'a>(id: &str) -> Plot<'a> {
    Plot::new(id)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .allow_double_click_reset(false)
        .show_x(false)
        .show_y(false)
        .show_background(false)
        .show_grid([false, true])
        .include_y(0.0)
        .set_margin_fraction(egui::vec2(0.02, 0.04))
        .y_axis_min_width(52.0)
}

impl<'a> Bars<'a> {
    /// Returns `None` if the table has no rows.
    fn new(chart: &Chart, table: &'a Table) -> Option<Bars<'a>> {
        let height_position = table.position_of(chart.height)?;
        let height = |row: &Row| row.values[height_position].as_f64().unwrap_or(0.0);
        let rows_per_bar = table.rows.len().div_ceil(MAX_BARS).max(1);
        let mut bars = Vec::new();
        for (first, rows) in (0..).step_by(rows_per_bar).zip(table.rows.chunks(rows_per_bar)) {
            let highest = rows.iter().max_by(|a, b| height(a).total_cmp(&height(b)))?;
            let [left, _] = chart.x.edges(table, first);
            let [_, right] = chart.x.edges(table, first + rows.len() - 1);
            bars.push(Bar { row: highest, left, right, height: height(highest) });
        }
        let max_height = bars.iter().map(|bar| bar.height).reduce(f64::max)?;
        let max_height = if max_height > 0.0 { max_height } else { 1.0 };
        Some(Bars { table, bars, max_height })
    }

    fn width(&self) -> f64 {
        self.bars[self.bars.len() - 1].right - self.bars[0].left
    }

    fn is_outlier(&self, bar: &Bar) -> bool {
        self.table.get(bar.row, OUTLIER).is_some_and(|flag| flag > 0)
    }

    /// Returns the sets of bars to draw, each over those before it.
    fn layers(&self, style: ChartStyle, view: &View) -> Vec<BarChart> {
        let theme = view.theme();
        let application = theme.group(Group::Application);
        let mpi = theme.group(Group::Mpi);
        match style {
            ChartStyle::Plain => {
                vec![self.layer(application.blend(theme.accent, 150), |bar| Some(bar.height))]
            }
            ChartStyle::TimeWithMpi => vec![
                self.layer(application, |bar| Some(bar.height)),
                self.layer(mpi, |bar| self.table.get(bar.row, IN_MPI.as_number())),
            ],
            ChartStyle::ByNode => {
                let second_nodes =
                    Vec::from_iter(self.nodes().skip(1).step_by(2).flatten().map(|bar| bar.left));
                let is_on_second = |bar: &Bar| second_nodes.contains(&bar.left);
                vec![
                    self.layer(theme.accent, |bar| (!is_on_second(bar)).then_some(bar.height)),
                    self.layer(application, |bar| is_on_second(bar).then_some(bar.height)),
                ]
            }
            ChartStyle::Iterations => {
                let selected = view.selection().iteration();
                let is_selected = |bar: &Bar| self.table.get(bar.row, ITERATION) == selected;
                vec![
                    self.layer(application, |bar| Some(bar.height)),
                    self.layer(theme.warning, |bar| self.is_outlier(bar).then_some(bar.height)),
                    self.layer(theme.accent, |bar| is_selected(bar).then_some(bar.height)),
                ]
            }
        }
    }

    fn layer(&self, fill: Color, height_of: impl Fn(&Bar) -> Option<f64>) -> BarChart {
        let filled_share = if self.bars.len() > MAX_SPACED_BARS { 1.0 } else { 0.86 };
        let plot_bar = |bar: &Bar| {
            let height = match height_of(bar) {
                Some(height) if height > 0.0 => height.max(self.max_height * MIN_BAR_SHARE),
                other => other.unwrap_or(0.0),
            };
            egui_plot::Bar::new(bar.left.midpoint(bar.right), height)
                .width((bar.right - bar.left) * filled_share)
                .fill(color(fill))
                .stroke(egui::Stroke::NONE)
        };
        BarChart::new("", self.bars.iter().map(plot_bar).collect()).allow_hover(false)
    }

    fn nodes(&self) -> impl Iterator<Item = &[Bar<'a>]> {
        self.bars.chunk_by(|a, b| self.table.get(a.row, NODE) == self.table.get(b.row, NODE))
    }

    /// Names the nodes that are wide enough for it.
    fn node_labels(&self, chart_points: f32) -> Vec<(PlotPoint, String)> {
        let label = |bars: &[Bar]| {
            let (left, right) = (bars.first()?.left, bars.last()?.right);
            let points = (right - left) / self.width() * f64::from(chart_points);
            let name = self.table.get(bars[0].row, NODE).filter(|_| points >= NODE_LABEL_POINTS)?;
            let at = PlotPoint::new(left.midpoint(right), self.max_height);
            Some((at, shortened(name, 0.8 * points as f32)))
        };
        self.nodes().filter(|_| self.table.shows(NODE)).filter_map(label).collect()
    }

    /// Labels the slow iterations, the slowest first. A label that would touch another, or a higher bar,
    /// is left out.
    fn outlier_labels(&self, chart_points: f32) -> Vec<(PlotPoint, String)> {
        let mut outliers: Vec<&Bar> = self.bars.iter().filter(|bar| self.is_outlier(bar)).collect();
        outliers.sort_by(|a, b| b.height.total_cmp(&a.height));
        let min_distance = self.width() * OUTLIER_LABEL_POINTS / f64::from(chart_points);
        let mut labels: Vec<(PlotPoint, String)> = Vec::new();
        for bar in outliers {
            let at = PlotPoint::new(bar.left.midpoint(bar.right), bar.height);
            if self
                .bars
                .iter()
                .all(|other| other.height <= bar.height || (other.left - at.x).abs() > min_distance)
                && labels.iter().all(|(other, _)| (other.x - at.x).abs() > min_distance)
            {
                let iteration = self.table.cell(bar.row, ITERATION);
                let rank = self.table.cell(bar.row, SLOWEST_RANK);
                labels.push((at, format!("{iteration}: rank {rank}")));
            }
        }
        labels
    }

    /// Centres a label, except near an edge, where it would be cut.
    fn label_anchor(&self, x: f64) -> Align2 {
        match (x - self.bars[0].left) / self.width() {
            ..0.05 => Align2::LEFT_BOTTOM,
            0.95.. => Align2::RIGHT_BOTTOM,
            _ => Align2::CENTER_BOTTOM,
        }
    }
}
