//! `ranklane diff`.

use super::arguments::DiffArguments;
use super::failure::{Failure, Outcome};
use super::loaded::Loaded;
use super::report::print_summary_and_notes;
use crate::analysis::diff::{ChangesBy, ComparedRuns};
use crate::analysis::{Scope, Table};
use crate::engine::Options;
use crate::model::units::{duration, percent};
use crate::model::{DiagnosticKind, Error};
use crate::output::{BlockingSession, RunPair, TableFormat, TablePrinter, write_table};
use std::io::Write;

const ROWS_PER_PAGE: usize = 4096;

pub(super) fn run(arguments: &DiffArguments, options: &Options, out: &mut impl Write) -> Outcome {
    let written = write_changes(arguments, options, out);
    // The verdict stands even if a reader such as `head` has seen enough.
    if let (Ok(()) | Err(Failure::Output(_)), Some(limit)) = (&written, arguments.fail_if_slower) {
        with_both(arguments, options, |runs, _| check_run_times(runs, limit))?;
    }
    written
}

fn check_run_times(runs: RunPair, limit: f64) -> Outcome {
    let [before_ns, after_ns] = runs.0.each_ref().map(|run| run.status.end.0);
    let growth = (after_ns - before_ns) as f64 / before_ns.max(1) as f64;
    // A run that is cut short has lasted even longer.
    let [before_fault, after_fault] = runs.0.each_ref().map(|run| why_incomplete(run));
    if let Some(cause) = before_fault.or(after_fault.filter(|_| growth <= limit)) {
        let advice = "Its run time is not known, so it cannot pass --fail-if-slower.";
        return Err(Error::unusable(cause, advice).into());
    }
    if growth <= limit {
        return Ok(());
    }
    let [before, after] = [before_ns, after_ns].map(duration);
    Err(Failure::Slower(format!(
        "The run is {} slower: it takes {after}, and took {before}.",
        percent(growth)
    )))
}

fn why_incomplete(run: &BlockingSession) -> Option<String> {
    let fault_of = |kind| match kind {
        DiagnosticKind::NoEvents => Some("has no events"),
        DiagnosticKind::CutOffFile => Some("is cut short"),
        DiagnosticKind::DamagedData => Some("is damaged"),
        _ => None,
    };
    let fault = run.status.diagnostics.iter().find_map(|diagnostic| fault_of(diagnostic.kind))?;
    Some(format!("{} {fault}.", run.info.path.display()))
}

fn write_changes(arguments: &DiffArguments, options: &Options, out: &mut impl Write) -> Outcome {
    let by = match arguments.by.as_str() {
        "order" => return write_order(arguments, options, out),
        "rank" => ChangesBy::Rank,
        "region" => ChangesBy::Region,
        _ => ChangesBy::RankAndRegion,
    };
    let (compared, order_summary) =
        with_both(arguments, options, |runs, scopes| compare(runs, scopes, arguments.format))?;
    let mut printer = TablePrinter::new(arguments.format);
    let mut last_page = Table::default();
    for page in compared.pages(by, ROWS_PER_PAGE) {
        printer.page(&page, out)?;
        last_page = page;
    }
    printer.finish(out)?;
    if let Some(summary) = order_summary {
        last_page.summary += &format!("\n{summary}");
    }
    print_summary_and_notes(&last_page, arguments.format, out)
}

fn write_order(arguments: &DiffArguments, options: &Options, out: &mut impl Write) -> Outcome {
    let table = with_both(arguments, options, |mut runs, _| Ok(runs.receive_order_changes()?))?;
    write_table(&table, arguments.format, out)?;
    print_summary_and_notes(&table, arguments.format, out)
}

fn with_both<T>(
    arguments: &DiffArguments,
    options: &Options,
    work: impl Fn(RunPair, [Scope; 2]) -> Outcome<T>,
) -> Outcome<T> {
    Loaded::with(&arguments.before, options, |before| {
        Loaded::with(&arguments.after, options, |after| {
            let scopes = [before.scope(&arguments.scope)?, after.scope(&arguments.scope)?];
            work(RunPair([&mut before.trace, &mut after.trace]), scopes)
        })
    })
}

/// A person is also told if receives got other senders, which can explain the changes.
fn compare(
    mut runs: RunPair,
    scopes: [Scope; 2],
    format: TableFormat,
) -> Outcome<(ComparedRuns, Option<String>)> {
    let compared = runs.compare(scopes)?;
    if format != TableFormat::Table || !runs.are_of_one_program() {
        return Ok((compared, None));
    }
    let order = runs.receive_order_changes()?;
    Ok((compared, (!order.rows.is_empty()).then_some(order.summary)))
}
