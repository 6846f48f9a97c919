//! `ranklane info`.

use super::failure::Outcome;
use super::loaded::Loaded;
use crate::analysis::query::ColumnHeader;
use crate::analysis::{Row, RowTarget, Table, Unit};
use crate::engine::{Options, Status, TraceInfo};
use crate::model::{Diagnostic, Diagnostics, Severity, Value, units};
use crate::output::{JsonText, TableFormat, write_table};
use serde_json::{Value as Json, json};
use std::io::{self, Write};
use std::path::Path;

pub(super) fn run(
    trace: &Path,
    format: TableFormat,
    options: &Options,
    out: &mut impl Write,
) -> Outcome {
    let loaded = Loaded::open(trace, options)?;
    let info = &loaded.trace.info;
    let status = &loaded.trace.status;
    match format {
        TableFormat::Table => {
            write_facts(info, status, out)?;
            write_diagnostics(&status.diagnostics, out)?;
        }
        TableFormat::Json => writeln!(out, "{:#}", JsonText(as_json(info, status)))?,
        TableFormat::Csv => {
            loaded.print_warnings();
            write_table(&as_one_row(&as_json(info, status)), format, out)?;
        }
    }
    Ok(())
}

fn as_json(info: &TraceInfo, status: &Status) -> Json {
    let definitions = &info.definitions;
    let diagnostics: Vec<Json> = status.diagnostics.iter().map(diagnostic_as_json).collect();
    json!({
        "format": definitions.format,
        "creator": definitions.creator,
        "events": status.events,
        "processes": definitions.process_count(),
        "lanes": definitions.recorded_lane_count(),
        "duration_ns": status.end.0,
        "messages": {
            "sent": status.messages.sent,
            "matched": status.messages.matched,
            "inferred": status.messages.inferred,
            "backwards": status.messages.backwards,
        },
        "collectives": status.collectives,
        "transfers": status.messages.transfers,
        "windows": status.windows.len(),
        "trace_bytes": info.bytes,
        "index_bytes": status.index_bytes,
        "diagnostics": diagnostics,
    })
}

fn diagnostic_as_json(diagnostic: &Diagnostic) -> Json {
    json!({
        "code": diagnostic.kind.code(),
        "severity": diagnostic.kind.severity().name(),
        "count": diagnostic.count,
        "message": diagnostic.message(),
    })
}

/// Flattens the JSON into one row: `messages.sent` becomes `messages_sent`, and a list its length.
fn as_one_row(info: &Json) -> Table {
    let mut columns = Vec::new();
    let mut values = Vec::new();
    let mut add = |key: String, value: &Json| {
        columns.push(ColumnHeader { key, title: String::new(), unit: Unit::Text, is_real: false });
        values.push(match value {
            Json::String(text) => Value::Text(text.clone()),
            Json::Array(list) => Value::Number(list.len() as u64),
            number => Value::Number(number.as_u64().unwrap_or_default()),
        });
    };
    for (key, value) in info.as_object().into_iter().flatten() {
        if let Json::Object(nested) = value {
            for (nested_key, value) in nested {
                add(format!("{key}_{nested_key}"), value);
            }
        } else {
            add(key.clone(), value);
        }
    }
    let row = Row { values, fields: Vec::new(), target: RowTarget::Nowhere };
    Table { columns, rows: vec![row], ..Table::default() }
}

fn write_facts(info: &TraceInfo, status: &Status, out: &mut impl Write) -> io::Result<()> {
    let definitions = &info.definitions;
    let mut format = definitions.format.to_uppercase();
    if !definitions.creator.is_empty() {
        format += &format!(", written by {}", definitions.creator);
    }
    let messages = format!(
        "{} sent, {} matched, {} inferred, {} received before they are sent",
        units::exact(status.messages.sent),
        units::exact(status.messages.matched),
        units::exact(status.messages.inferred),
        units::exact(status.messages.backwards),
    );
    let transfers = units::counted(status.messages.transfers, "transfer");
    let windows = units::counted(status.windows.len() as u64, "window");
    let facts = [
        ("Trace", format!("{} ({})", info.path.display(), units::bytes(info.bytes))),
        ("Format", format),
        ("Duration", units::duration(status.end.0)),
        ("Events", units::exact(status.events)),
        ("Processes", units::exact(definitions.process_count() as u64)),
        ("Lanes", units::exact(definitions.recorded_lane_count() as u64)),
        ("Messages", messages),
        ("Collectives", units::exact(status.collectives)),
        ("One-sided", format!("{transfers} on {windows}")),
    ];
    for (name, value) in facts {
        writeln!(out, "{name:<13}{}", units::printable(&value))?;
    }
    Ok(())
}

fn write_diagnostics(diagnostics: &Diagnostics, out: &mut impl Write) -> io::Result<()> {
    for (severity, title) in [(Severity::Warning, "Warnings"), (Severity::Note, "Notes")] {
        for (position, diagnostic) in diagnostics.with_severity(severity).enumerate() {
            if position == 0 {
                writeln!(out, "\n{title}")?;
            }
            writeln!(out, "  {}", diagnostic.kind.text())?;
            writeln!(out, "    {}", units::printable(&diagnostic.cases()))?;
        }
    }
    Ok(())
}
