//! `ranklane export`.

use super::arguments::ExportArguments;
use super::failure::Outcome;
use super::loaded::Loaded;
use crate::engine::Options;
use crate::output::{GraphFormat, ScorepFilter, write_file, write_page};
use std::io::Write;

pub(super) fn run(arguments: &ExportArguments, options: &Options, out: &mut impl Write) -> Outcome {
    let file = &arguments.output;
    Loaded::with(&arguments.trace, options, |loaded| {
        let scope = loaded.scope(&arguments.scope)?;
        if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("filter")) {
            let filter = ScorepFilter::of(&mut loaded.trace)?;
            write_file(file, |out| Ok(filter.write(out)?))?;
            return Ok(writeln!(out, "{}", filter.effect())?);
        }
        if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("html")) {
            let view = loaded.view(&arguments.scope);
            return Ok(write_file(file, |out| write_page(&mut loaded.trace, &scope, view, out))?);
        }
        match GraphFormat::of(file) {
            Some(format) => {
                let mut graph = loaded.open_graph()?;
                write_file(file, |out| graph.write_graph(&scope, format, out))?;
            }
            None => write_file(file, |out| loaded.trace.write_trace_events(&scope, out))?,
        }
        Ok(())
    })
}
