//! Writes a filter file that leaves the tiny functions out of the next recording with Score-P.

use super::blocking_session::BlockingSession;
use crate::analysis::query::shared_columns::{CALLS, SHARE};
use crate::analysis::{Report, Scope, ScopedReport};
use crate::engine::ReportQuery;
use crate::model::{Error, Region, Result, units};
use std::io::{self, Write};

/// A name that is one of these would change the meaning of the file.
const KEYWORDS: [&str; 4] = ["EXCLUDE", "INCLUDE", "MANGLED", "DEMANGLED"];

pub(crate) struct ScorepFilter {
    patterns: Vec<String>,
    calls: u64,
    share_of_events: f64,
    trace_bytes: u64,
}

impl ScorepFilter {
    pub fn of(trace: &mut BlockingSession) -> Result<ScorepFilter> {
        let report = ScopedReport { report: Report::TinyFunctions, scope: Scope::whole() };
        let table = trace.ask(ReportQuery { report, max_rows: usize::MAX })?;
        let mut filter = ScorepFilter {
            patterns: Vec::new(),
            calls: 0,
            share_of_events: 0.0,
            trace_bytes: trace.info.bytes,
        };
        for row in &table.rows {
            let Some(region) = row.target.region() else { continue };
            filter.patterns.push(pattern_of(trace.info.definitions.region(region)));
            filter.calls = filter.calls.saturating_add(table.get(row, CALLS).unwrap_or(0));
            filter.share_of_events += table.get(row, SHARE).unwrap_or(0.0);
        }
        if filter.patterns.is_empty() {
            let cause = "No function is called often enough, and is short enough, to be left out.";
            return Err(Error::unusable(cause, "This run needs no filter."));
        }
        Ok(filter)
    }

    /// Says how much smaller the trace would be, if all events are equally large.
    pub fn effect(&self) -> String {
        let bytes_left = self.trace_bytes as f64 * (1.0 - self.share_of_events).max(0.0);
        format!(
            "The filter leaves out {} of {}. The trace would have about {}, not {}: {} less.",
            units::counted(self.calls, "call"),
            units::counted(self.patterns.len() as u64, "function"),
            units::bytes(bytes_left as u64),
            units::bytes(self.trace_bytes),
            units::percent(self.share_of_events.min(1.0))
        )
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "# {}", self.effect())?;
        writeln!(out, "# Name this file in SCOREP_FILTERING_FILE when you run the program.")?;
        writeln!(out, "SCOREP_REGION_NAMES_BEGIN")?;
        writeln!(out, "  EXCLUDE")?;
        for pattern in &self.patterns {
            writeln!(out, "    {pattern}")?;
        }
        writeln!(out, "SCOREP_REGION_NAMES_END")
    }
}

/// The file is a list of shell patterns between white space. Whatever could mean something else
/// there becomes `?`, which matches any one byte.
fn pattern_of(region: &Region) -> String {
    let name = region.recorded_name();
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"*[]\\#".contains(&byte);
    let mut pattern: String =
        name.bytes().map(|byte| if is_plain(byte) { char::from(byte) } else { '?' }).collect();
    if KEYWORDS.contains(&name) || name.starts_with("SCOREP_") {
        pattern.replace_range(..1, "?");
    }
    pattern
}
