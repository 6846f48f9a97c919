//! A table as aligned text, CSV or JSON. Text from a trace stays text in each.

use crate::analysis::{Row, Table, Unit, Value};
use std::io::{self, Write};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Aligned columns, with rounded numbers and units
    #[default]
    Table,
    Csv,
    Json,
}

pub(crate) fn write_table(table: &Table, format: Format, to: &mut impl Write) -> io::Result<()> {
    match format {
        Format::Table => write_text(table, to),
        Format::Csv => write_csv(table, to),
        Format::Json => write_json(table, to),
    }
}

fn write_text(table: &Table, to: &mut impl Write) -> io::Result<()> {
    /// One very long name must not push every other row's numbers off the screen.
    const WIDEST: usize = 72;
    let readable = |row: &Row| {
        row.values.iter().zip(&table.columns).map(|(v, c)| v.readable(c.unit)).collect()
    };
    let titles = table.columns.iter().map(|column| column.title.clone()).collect();
    let lines: Vec<Vec<String>> =
        [titles].into_iter().chain(table.rows.iter().map(readable)).collect();
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let widths: Vec<usize> =
        (0..table.columns.len()).map(|c| width(c).unwrap_or(0).min(WIDEST)).collect();
    for line in &lines {
        let cells = line.iter().zip(&widths).zip(&table.columns);
        let padded = cells.map(|((text, width), column)| match column.unit {
            Unit::Text => format!("{text:<width$}"),
            _ => format!("{text:>width$}"),
        });
        writeln!(to, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}

fn csv_cell(value: &Value) -> String {
    let text = match value {
        Value::Number(number) => return number.to_string(),
        Value::Text(text) => crate::model::units::printable(text),
    };
    // A spreadsheet would run these as formulas.
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    match text.contains([',', '"', ';']) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
        false => format!("{guard}{text}"),
    }
}

fn write_csv(table: &Table, to: &mut impl Write) -> io::Result<()> {
    let keys: Vec<&str> = table.columns.iter().map(|column| column.key.as_str()).collect();
    writeln!(to, "{}", keys.join(","))?;
    for row in &table.rows {
        writeln!(to, "{}", row.values.iter().map(csv_cell).collect::<Vec<_>>().join(","))?;
    }
    Ok(())
}

fn write_json(table: &Table, to: &mut impl Write) -> io::Result<()> {
    write!(to, "[")?;
    for (position, row) in table.rows.iter().enumerate() {
        let field = |value: &Value| match value {
            Value::Text(text) => serde_json::Value::from(text.as_str()),
            Value::Number(number) => (*number).into(),
        };
        let keys = table.columns.iter().map(|column| column.key.clone());
        let object = serde_json::Value::Object(keys.zip(row.values.iter().map(field)).collect());
        write!(to, "{}\n  {object}", if position > 0 { "," } else { "" })?;
    }
    writeln!(to, "{}]", if table.rows.is_empty() { "" } else { "\n" })
}
