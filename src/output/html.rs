//! One self-contained HTML page about a run: its account, its findings with a picture of each, and
//! its main tables. It has no script, and refers to no other file.

use super::blocking_session::BlockingSession;
use super::files::ExportResult;
use super::picture::PictureSpec;
use super::picture_size::PictureSize;
use super::xml::escape;
use crate::analysis::calls::profile::ProfileBy;
use crate::analysis::findings::report::{ADVICE, FindingsBy, PREDICTION, TEXT, TITLE};
use crate::analysis::gpu::report::GpuBy;
use crate::analysis::query::shared_columns::SHARE;
use crate::analysis::waits::reports::causes::CausesBy;
use crate::analysis::waits::reports::critical_path::CriticalPathBy;
use crate::analysis::{Report, Scope, ScopedReport, Table};
use crate::engine::ReportQuery;
use crate::model::{Result, Severity, units};
use crate::view::{Command, Snapshot, Theme};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::io::{self, Write};

const PICTURE_SIZE: [u32; 2] = [1200, 560];
const MAX_ROWS: usize = 16;

const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2129; max-width: 1200px; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 2em; border-bottom: 1px solid #d8dbe0 }
p { max-width: 55em; margin: .4em 0; overflow-wrap: anywhere }
img { max-width: 100%; border: 1px solid #d8dbe0; margin-top: .5em }
table { border-collapse: collapse }
th, td { padding: .15em 1.2em .15em 0; text-align: right; white-space: nowrap; vertical-align: top }
.text { text-align: left; white-space: normal; overflow-wrap: anywhere; max-width: 40em }
.faint { color: #5c6470 }
.gain { font-weight: 600 }
.warning { color: #9a4d00 }
</style>"#;

/// `view` has the range and the filter of `scope`.
pub(crate) fn write_page(
    trace: &mut BlockingSession,
    scope: &Scope,
    mut view: Snapshot,
    out: &mut impl Write,
) -> ExportResult {
    view.hides_waiting = false;
    let picture = PictureSpec {
        view,
        size: PictureSize::Pixels(PICTURE_SIZE),
        omitted: Vec::new(),
        theme: Theme::of(false),
        colors: Default::default(),
    };
    write_heading(trace, out)?;
    write_picture(&picture.png(trace, None)?, "The timeline", out)?;
    write_table("Where the time goes", &ask(trace, Report::Losses, scope)?, out)?;

    let findings = ask(trace, Report::Findings(FindingsBy::Gain), scope)?;
    writeln!(out, "<h2>Findings</h2>")?;
    for row in &findings.rows {
        let title = findings.get(row, TITLE).unwrap_or_default();
        let share = units::percent(findings.get(row, SHARE).unwrap_or_default());
        writeln!(out, "<h3>{} ({})</h3>", escape(title), escape(&share))?;
        for (class, column) in [("", TEXT), ("gain", PREDICTION), ("faint", ADVICE)] {
            write_paragraphs(class, findings.get(row, column), out)?;
        }
        if let Some(command) = Command::showing_worst_case(&row.target) {
            write_picture(&picture.png(trace, Some(command))?, title, out)?;
        }
    }
    if findings.rows.is_empty() {
        write_paragraphs("", findings.summary.lines(), out)?;
    }
    write_paragraphs("warning", &findings.notes, out)?;

    for (title, report) in [
        ("Efficiency", Report::Efficiency),
        ("GPUs", Report::Gpu(GpuBy::Rank)),
        ("Causes of waiting", Report::Causes(CausesBy::Both)),
        ("Critical path", Report::CriticalPath(CriticalPathBy::Both)),
        ("Profile", Report::Profile(ProfileBy::Region)),
    ] {
        write_table(title, &ask(trace, report, scope)?, out)?;
    }
    Ok(writeln!(out, "</html>")?)
}

/// One row more than is shown tells that there are more.
fn ask(trace: &mut BlockingSession, report: Report, scope: &Scope) -> Result<Table> {
    let report = ScopedReport { report, scope: scope.clone() };
    trace.ask(ReportQuery { report, max_rows: MAX_ROWS + 1 })
}

fn write_heading(trace: &BlockingSession, out: &mut impl Write) -> io::Result<()> {
    let name = escape(&trace.info.short_name());
    writeln!(out, "{HEAD}\n<title>{name}</title>\n<h1>{name}</h1>")?;
    let definitions = &trace.info.definitions;
    let noun = if definitions.has_ranks() { "rank" } else { "process" };
    let facts = format!(
        "{}, {}, {}. Analysed by ranklane {}.",
        units::counted(definitions.process_count() as u64, noun),
        units::counted(trace.status.events, "event"),
        units::duration(trace.status.end.0),
        env!("CARGO_PKG_VERSION")
    );
    write_paragraphs("faint", [facts], out)?;
    let warnings = trace.status.diagnostics.with_severity(Severity::Warning);
    write_paragraphs("warning", warnings.map(|warning| warning.message()), out)
}

fn write_paragraphs(
    class: &str,
    texts: impl IntoIterator<Item = impl AsRef<str>>,
    out: &mut impl Write,
) -> io::Result<()> {
    texts
        .into_iter()
        .try_for_each(|text| writeln!(out, r#"<p class="{class}">{}</p>"#, escape(text.as_ref())))
}

fn write_picture(png: &[u8], title: &str, out: &mut impl Write) -> io::Result<()> {
    let data = BASE64_STANDARD.encode(png);
    writeln!(out, r#"<img alt="{}" src="data:image/png;base64,{data}">"#, escape(title))
}

/// A table without rows is left out.
fn write_table(title: &str, table: &Table, out: &mut impl Write) -> io::Result<()> {
    if table.rows.is_empty() {
        return Ok(());
    }
    let cell = |tag: &str, position: usize, text: &str| {
        let class = if table.columns[position].unit.is_text() { r#" class="text""# } else { "" };
        format!("<{tag}{class}>{}</{tag}>", escape(text))
    };
    let heads: String = table.shown().map(|at| cell("th", at, &table.columns[at].title)).collect();
    writeln!(out, "<h2>{title}</h2>\n<table>\n<tr>{heads}</tr>")?;
    for row in table.rows.iter().take(MAX_ROWS) {
        let cells: String =
            table.shown().map(|at| cell("td", at, &table.readable(row, at))).collect();
        writeln!(out, "<tr>{cells}</tr>")?;
    }
    writeln!(out, "</table>")?;
    let cut =
        (table.rows.len() > MAX_ROWS).then(|| format!("These are the first {MAX_ROWS} rows."));
    write_paragraphs("faint", cut, out)?;
    write_paragraphs("", table.summary.lines(), out)
}
