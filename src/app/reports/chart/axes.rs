//! The axes of a chart: where a row's bar stands, and the ticks with their labels.

use crate::analysis::calls::call_path::THREAD;
use crate::analysis::query::shared_columns::{END, RANK, START};
use crate::analysis::{NumberColumn, Table, Unit};
use crate::model::{Time, units};
use egui_plot::{GridInput, GridMark};

const MAX_TICKS: usize = 64;
/// The width on screen of egui_plot's `base_step_size`.
const BASE_STEP_POINTS: f64 = 8.0;

#[derive(Clone, Copy)]
pub(crate) enum XAxis {
    /// A bar for each whole number, such as a rank.
    Numbered(NumberColumn),
    /// From one column's nanoseconds to the other's, on a logarithmic scale.
    DurationBins([NumberColumn; 2]),
    /// From one column's bytes to the other's, on a logarithmic scale.
    SizeBins([NumberColumn; 2]),
    /// A bar for each row, which is named by its rank and thread.
    Lanes,
    /// From `START` to `END`.
    Time,
}

impl XAxis {
    /// Returns the left and the right edge of a row's bar.
    pub(super) fn edges(self, table: &Table, position: usize) -> [f64; 2] {
        let row = &table.rows[position];
        let number = |column: NumberColumn| table.get(row, column).unwrap_or(0.0);
        // The first bin starts at zero, which has no logarithm.
        let positive = |column| number(column).max(0.5);
        match self {
            XAxis::Numbered(column) => [number(column) - 0.5, number(column) + 0.5],
            XAxis::DurationBins(columns) => columns.map(|column| positive(column).log10()),
            XAxis::SizeBins(columns) => columns.map(|column| positive(column).log2()),
            XAxis::Lanes => [position as f64 - 0.5, position as f64 + 0.5],
            XAxis::Time => [number(START.as_number()), number(END.as_number())],
        }
    }

    pub(super) fn ticks(self, input: GridInput) -> Vec<GridMark> {
        let label_points = if let XAxis::Time = self { 110.0 } else { 56.0 };
        ticks(input, label_points, decimal_step)
    }

    /// `axis_length` decides how many digits a time needs.
    pub(super) fn label(self, table: &Table, x: f64, axis_length: f64) -> String {
        match self {
            XAxis::Numbered(_) => format!("{x:.0}"),
            XAxis::DurationBins(_) => units::duration(10f64.powf(x).round() as i64),
            XAxis::SizeBins(_) => units::bytes(x.exp2() as u64),
            XAxis::Lanes => lane_label(table, x).unwrap_or_default(),
            XAxis::Time => units::instant(Time(x as i64), (axis_length / 20.0) as i64),
        }
    }
}

fn lane_label(table: &Table, x: f64) -> Option<String> {
    let row = table.rows.get(x.round() as usize).filter(|_| x >= 0.0)?;
    let rank = table.cell(row, RANK);
    if table.shows(THREAD) {
        return Some(format!("{rank}.{}", table.cell(row, THREAD)));
    }
    Some(rank.to_string())
}

pub(super) fn y_ticks(unit: Unit, input: GridInput) -> Vec<GridMark> {
    let nth_step = match unit {
        Unit::Bytes => binary_step,
        Unit::OfRow => fractional_step,
        _ => decimal_step,
    };
    ticks(input, 34.0, nth_step)
}

pub(super) fn y_label(unit: Unit, y: f64) -> String {
    match unit {
        Unit::OfRow => units::quantity(y, ""),
        _ if y <= 0.0 => "0".into(),
        Unit::Nanoseconds => units::duration(y as i128),
        Unit::Bytes => units::bytes(y as u64),
        _ => units::count(y as u64),
    }
}

/// Returns ticks at the smallest of the steps that leaves `label_points` between two of them.
fn ticks(input: GridInput, label_points: f64, nth_step: fn(i32) -> f64) -> Vec<GridMark> {
    let min_step = input.base_step_size * label_points / BASE_STEP_POINTS;
    let step = (0..80).map(nth_step).find(|&step| step >= min_step).unwrap_or(f64::MAX);
    let first = (input.bounds.0 / step).ceil() as i64;
    let last = (input.bounds.1 / step).floor() as i64;
    // egui_plot fades ticks with a small `step_size`, and these are all to be seen.
    let tick = |index: i64| GridMark { value: index as f64 * step, step_size: step * 4.0 };
    (first..=last).take(MAX_TICKS).map(tick).collect()
}

/// 1, 2, 5, 10, 20, 50 and so on.
fn decimal_step(n: i32) -> f64 {
    [1.0, 2.0, 5.0][n as usize % 3] * 10f64.powi(n / 3)
}

/// The same, from a billionth up.
fn fractional_step(n: i32) -> f64 {
    decimal_step(n) / 1e9
}

fn binary_step(n: i32) -> f64 {
    2f64.powi(n)
}
