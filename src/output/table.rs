//! A table as aligned text, CSV or JSON. Text from a trace stays text in each.

use super::json::{self, JsonText};
use crate::analysis::calls::call_tree::PARENT;
use crate::analysis::findings::report::{ADVICE, COST, PREDICTION, TEXT, TITLE};
use crate::analysis::query::shared_columns::{DEPTH, SHARE};
use crate::analysis::{Row, Table};
use crate::model::units;
use std::io::{self, Write};

/// The widest that a column of text is padded to. One very long name must not push every other
/// row's numbers off the screen.
const MAX_WIDTH: usize = 72;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum TableFormat {
    /// Aligned columns, with rounded numbers and units
    #[default]
    Table,
    Csv,
    Json,
}

pub(crate) fn write_table(
    table: &Table,
    format: TableFormat,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut printer = TablePrinter::new(format);
    printer.page(table, out)?;
    printer.finish(out)
}

/// Writes a table that comes in pages.
pub(crate) struct TablePrinter {
    format: TableFormat,
    has_pages: bool,
    has_rows: bool,
    /// The widths of the columns of aligned text. A later page can only widen them.
    widths: Vec<usize>,
}

impl TablePrinter {
    pub fn new(format: TableFormat) -> TablePrinter {
        TablePrinter { format, has_pages: false, has_rows: false, widths: Vec::new() }
    }

    pub fn page(&mut self, table: &Table, out: &mut impl Write) -> io::Result<()> {
        match self.format {
            TableFormat::Table => self.text_page(table, out)?,
            TableFormat::Csv => self.csv_page(table, out)?,
            TableFormat::Json => self.json_page(table, out)?,
        }
        self.has_pages = true;
        Ok(())
    }

    pub fn finish(self, out: &mut impl Write) -> io::Result<()> {
        match self.format {
            TableFormat::Json if self.has_rows => writeln!(out, "\n]"),
            TableFormat::Json => writeln!(out, "[]"),
            TableFormat::Table | TableFormat::Csv => Ok(()),
        }
    }

    fn text_page(&mut self, table: &Table, out: &mut impl Write) -> io::Result<()> {
        if table.has(ADVICE) {
            return write_findings(table, out);
        }
        let headers: Vec<_> = table.shown().map(|position| &table.columns[position]).collect();
        let mut lines: Vec<Vec<String>> = Vec::new();
        if !self.has_pages {
            lines.push(headers.iter().map(|header| header.title.clone()).collect());
        }
        lines.extend(table.rows.iter().map(|row| text_cells(table, row)));

        self.widths.resize(headers.len(), 0);
        for line in &lines {
            for (width, text) in self.widths.iter_mut().zip(line) {
                *width = text.chars().count().min(MAX_WIDTH).max(*width);
            }
        }
        for line in &lines {
            let mut padded = Vec::new();
            for (column, text) in line.iter().enumerate() {
                let width = self.widths[column];
                if headers[column].unit.is_text() {
                    padded.push(format!("{text:<width$}"));
                } else {
                    padded.push(format!("{text:>width$}"));
                }
            }
            writeln!(out, "{}", padded.join("  ").trim_end())?;
        }
        Ok(())
    }

    fn csv_page(&self, table: &Table, out: &mut impl Write) -> io::Result<()> {
        if !self.has_pages {
            let keys: Vec<&str> = table.columns.iter().map(|column| column.key.as_str()).collect();
            writeln!(out, "{}", keys.join(","))?;
        }
        for row in &table.rows {
            let cells: Vec<String> =
                (0..table.columns.len()).map(|column| csv_cell(row, column)).collect();
            let mut line = cells.join(",");
            // A spreadsheet garbles all but ASCII in a file with no byte order mark, and a mark on
            // standard output would spoil the first key for scripts.
            if table.has(COST) {
                line = line.replace(" µs", " us");
            }
            writeln!(out, "{line}")?;
        }
        Ok(())
    }

    fn json_page(&mut self, table: &Table, out: &mut impl Write) -> io::Result<()> {
        for row in &table.rows {
            let separator = if self.has_rows { ',' } else { '[' };
            write!(out, "{separator}\n  {}", JsonText(json::of_row(table, row)))?;
            self.has_rows = true;
        }
        Ok(())
    }
}

/// Findings are sentences, so each is a paragraph.
fn write_findings(table: &Table, out: &mut impl Write) -> io::Result<()> {
    for (position, row) in table.rows.iter().enumerate() {
        let separator = if position > 0 { "\n" } else { "" };
        let title = units::printable(table.get(row, TITLE).unwrap_or_default());
        let share = units::percent(table.get(row, SHARE).unwrap_or_default());
        writeln!(out, "{separator}{title} ({share})")?;
        for column in [TEXT, PREDICTION, ADVICE] {
            if let Some(text) = table.get(row, column) {
                writeln!(out, "  {}", units::printable(text))?;
            }
        }
    }
    Ok(())
}

fn text_cells(table: &Table, row: &Row) -> Vec<String> {
    let mut cells: Vec<String> =
        table.shown().map(|position| table.readable(row, position)).collect();
    let is_tree = table.has(PARENT);
    if is_tree {
        let depth = table.get(row, DEPTH).unwrap_or(0) as usize;
        cells[0].insert_str(0, &"  ".repeat(depth.min(MAX_WIDTH / 2)));
    }
    cells
}

fn csv_cell(row: &Row, column: usize) -> String {
    match row.values.get(column) {
        Some(number) if number.as_f64().is_some() => number.to_string(),
        Some(text) => csv_text(&text.to_string()),
        // The column after the values holds the row's named fields.
        None => csv_text(&row.fields_text()),
    }
}

fn csv_text(text: &str) -> String {
    let text = units::printable(text);
    // A spreadsheet would run these as formulas.
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    if text.contains([',', '"', ';']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}
