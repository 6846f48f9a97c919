//! Measures the columns of a table, and fits them into the width that there is.

use crate::analysis::calls::call_tree::PARENT;
use crate::analysis::query::shared_columns::DEPTH;
use crate::analysis::{Row, Table, Unit};
use crate::app::widgets::style::BODY_POINTS;
use crate::view::font;
use egui::Rangef;

// All lengths are in points.
const GAP: f32 = 20.0;
const MIN_GAP: f32 = 8.0;
const RIGHT_MARGIN: f32 = 12.0;
const SWATCH_WIDTH: f32 = 20.0;
const INDENT: f32 = 14.0;
const MAX_TEXT_WIDTH: f32 = 420.0;
const MIN_TEXT_WIDTH: f32 = 120.0;
const MIN_TREE_WIDTH: f32 = 270.0;
/// For a column of text that only some rows have, since the measured rows may all lack it.
const SPARSE_TEXT_WIDTH: f32 = 90.0;
/// The fields of a record take whatever room is left.
const FIELDS_WIDTH: f32 = 4000.0;
/// Text is narrowed in steps of this size until the table fits.
const NARROWING_STEP: f32 = 8.0;
const MAX_NARROWING_STEPS: usize = 200;
/// A deeper call is indented no further.
const MAX_INDENTED_DEPTH: u64 = 24;
/// Widths are taken from this many rows, spread over the table.
const MEASURED_ROWS: usize = 48;

/// A column with its place on screen.
#[derive(Clone, Copy)]
pub(crate) struct PlacedColumn {
    /// Its index in the table.
    pub position: usize,
    pub xs: Rangef,
}

struct MeasuredColumn {
    position: usize,
    is_text: bool,
    /// Text gives way no further than this.
    min_text_width: f32,
    /// In points, with the gap after the column.
    width: f32,
}

/// The width that each shown column of a table would like.
#[derive(Default)]
pub(crate) struct ColumnWidths(Vec<MeasuredColumn>);

impl ColumnWidths {
    pub fn measure(table: &Table) -> ColumnWidths {
        let step = table.rows.len().div_ceil(MEASURED_ROWS).max(1);
        let rows: Vec<&Row> = table.rows.iter().step_by(step).chain(table.rows.last()).collect();
        let measure = |position: usize| MeasuredColumn {
            position,
            is_text: table.columns[position].unit.is_text(),
            min_text_width: if table.has(PARENT) { MIN_TREE_WIDTH } else { MIN_TEXT_WIDTH },
            width: wanted_width(table, position, &rows),
        };
        ColumnWidths(table.shown().map(measure).collect())
    }

    /// Places the columns in `room`. If it is too narrow, text gives way first, and then the gaps.
    pub fn place(&self, room: Rangef) -> Vec<PlacedColumn> {
        // The last column needs no gap after it.
        let available = room.span() + GAP - RIGHT_MARGIN;
        let text_limit = (0..MAX_NARROWING_STEPS)
            .map(|step| room.span() - NARROWING_STEP * step as f32)
            .take_while(|&limit| limit > MIN_TEXT_WIDTH)
            .find(|&limit| self.total_width(limit) <= available)
            .unwrap_or(MIN_TEXT_WIDTH);
        let excess = self.total_width(text_limit) - available;
        let gap_count = self.0.len().saturating_sub(1).max(1) as f32;
        let saved_per_gap = (excess / gap_count).clamp(0.0, GAP - MIN_GAP);

        let mut placed = Vec::with_capacity(self.0.len());
        let mut left = room.min;
        for column in &self.0 {
            let width = column.limited_width(text_limit);
            let xs = Rangef::new(left, left + width - GAP);
            placed.push(PlacedColumn { position: column.position, xs });
            left += width - saved_per_gap;
        }
        placed
    }

    fn total_width(&self, text_limit: f32) -> f32 {
        self.0.iter().map(|column| column.limited_width(text_limit)).sum()
    }
}

impl MeasuredColumn {
    fn limited_width(&self, text_limit: f32) -> f32 {
        if self.is_text { self.width.min(text_limit.max(self.min_text_width)) } else { self.width }
    }
}

/// Returns the width at which a column shows its title and all of `rows`, with the gap after it.
fn wanted_width(table: &Table, position: usize, rows: &[&Row]) -> f32 {
    let column = &table.columns[position];
    if column.unit == Unit::Fields {
        return FIELDS_WIDTH;
    }
    let has_swatches = column.unit.is_text() && table.shown().next() == Some(position);
    let mut width = font::width(&column.title, BODY_POINTS) + 8.0;
    for row in rows {
        let text = table.readable(row, position);
        let before_text = if has_swatches { SWATCH_WIDTH + indent(table, row) } else { 0.0 };
        width = width.max(before_text + font::width(&text, BODY_POINTS));
        if column.unit.is_text() && text.is_empty() {
            width = width.max(SPARSE_TEXT_WIDTH);
        }
    }
    width.min(MAX_TEXT_WIDTH) + GAP
}

/// Returns how far a row of a tree is indented. In a flat table that is zero.
pub(super) fn indent(table: &Table, row: &Row) -> f32 {
    if !table.has(PARENT) {
        return 0.0;
    }
    let depth = table.get(row, DEPTH).unwrap_or(0).min(MAX_INDENTED_DEPTH);
    (depth + 1) as f32 * INDENT
}
