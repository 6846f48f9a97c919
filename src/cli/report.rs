//! `ranklane report`.

use super::arguments::Part;
use super::failure::Outcome;
use super::loaded::Loaded;
use crate::analysis::Report;
use crate::engine::{Options, Reply, Request};
use crate::model::Error;
use crate::output::{Format, write_table};
use std::io::Write;
use std::path::Path;

pub(super) fn run(
    kind: Report,
    trace: &Path,
    (format, part): (Format, &Part),
    options: &Options,
    out: &mut impl Write,
) -> Outcome {
    let table = Loaded::with(trace, options, |loaded| {
        match loaded.ask(Request::Report(kind, loaded.scope(part)?))? {
            Reply::Report(table) => Ok(table),
            _ => Err(Error::Internal("a report was answered with something else".into()).into()),
        }
    })?;
    Ok(write_table(&table, format, out)?)
}
