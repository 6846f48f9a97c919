//! `ranklane report`.

use super::arguments::ReportArguments;
use super::failure::{Failure, Outcome, warn};
use super::loaded::Loaded;
use crate::analysis::calls::PathFigure;
use crate::analysis::{Report, ScopedReport, Table};
use crate::engine::Options;
use crate::model::{Error, units};
use crate::output::{BlockingSession, TableFormat, write_file};
use std::io::{self, Write};
use std::path::Path;

pub(super) fn run(arguments: &ReportArguments, options: &Options, out: &mut impl Write) -> Outcome {
    let mut report = Report::parse(arguments.kind, arguments.by.as_deref())
        .map_err(|error| Failure::Usage(error.to_string()))?;
    add_parameters(&mut report, arguments)?;
    // Any other report is about the predicted run.
    let mut options = options.clone();
    match &mut report {
        Report::WhatIf(changes) => *changes = arguments.changes.to_changes(),
        _ => options.changes = arguments.changes.to_changes(),
    }
    let mut out = TrackedWriter { inner: out, has_written: false };
    Loaded::with(&arguments.trace, &options, |loaded| {
        // This is the second try, on a new index. It would print the first rows twice.
        if out.has_written {
            let cause = "The rows so far are incomplete.";
            return Err(Error::unusable(cause, "Run the command again.").into());
        }
        let mut scope = loaded.scope(&arguments.scope)?;
        scope.filter.text = arguments.matching.clone().unwrap_or_default();
        let mut query = ScopedReport { report: report.clone(), scope };
        if let Report::WhatIf(changes) = &mut query.report
            && changes.is_empty()
            && let Some(second) = &loaded.saved.second
        {
            changes.clone_from(&second.changes);
        }
        if let Some(path) = &arguments.output {
            return write_to_file(&mut loaded.trace, query, path);
        }
        let last_page = loaded.trace.write_report(query, arguments.format, &mut out)?;
        print_summary_and_notes(&last_page, arguments.format, &mut out)
    })
}

/// Gives a report the flags that only it takes.
fn add_parameters(report: &mut Report, arguments: &ReportArguments) -> Outcome {
    let misplaced =
        |flag: &str, kind: &str| Failure::Usage(format!("{flag} is for the report {kind}."));
    if let Some(every) = arguments.every {
        let Report::Iterations { ends_with: Some(end) } = report else {
            return Err(misplaced("--every", "iterations"));
        };
        end.every = every.get();
    }
    if let Some(text) = &arguments.path {
        let Report::CallPath { path, .. } = report else {
            return Err(misplaced("--path", "call-path"));
        };
        path.clone_from(text);
    }
    match report {
        _ if arguments.derive.is_empty() => {}
        Report::Counters { formulas, .. } => formulas.clone_from(&arguments.derive),
        Report::CallTree(PathFigure::Counter(name))
        | Report::CallPath { figure: PathFigure::Counter(name), .. } => {
            let defines_it = |text: &&String| text.split('=').next().map(str::trim) == Some(name);
            if let Some(text) = arguments.derive.iter().find(defines_it) {
                name.clone_from(text);
            }
        }
        _ => return Err(misplaced("--derive", "counters, or a call tree --by that counter")),
    }
    Ok(())
}

fn write_to_file(trace: &mut BlockingSession, query: ScopedReport, path: &Path) -> Outcome {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut notes = Vec::new();
    write_file(path, |out| {
        let last_page = match &*extension {
            "parquet" => trace.write_parquet(query, out)?,
            "json" => trace.write_report(query, TableFormat::Json, out)?,
            _ => trace.write_report(query, TableFormat::Csv, out)?,
        };
        notes = last_page.notes;
        Ok(())
    })?;
    notes.iter().for_each(|note| warn(note));
    Ok(())
}

/// Prints what follows a table. CSV and JSON get no summary, which would break their parsers. The
/// notes go to standard error.
pub(super) fn print_summary_and_notes(
    table: &Table,
    format: TableFormat,
    out: &mut impl Write,
) -> Outcome {
    if format == TableFormat::Table {
        for line in table.summary.lines() {
            write!(out, "\n{}\n", units::printable(line))?;
        }
    }
    out.flush()?;
    for note in &table.notes {
        warn(note);
    }
    Ok(())
}

/// A writer that remembers whether anything was written to it.
struct TrackedWriter<W> {
    inner: W,
    has_written: bool,
}

impl<W: Write> Write for TrackedWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.has_written = true;
        self.inner.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
