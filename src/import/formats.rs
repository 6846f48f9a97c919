//! The list of the formats that can be read.

use super::format::Format;
use super::{dumpi, otf2, trace_event};
use std::path::Path;

/// All formats, in the order in which they are tried and named in messages.
pub(super) static FORMATS: &[&dyn Format] =
    &[&otf2::Otf2Format, &dumpi::DumpiFormat, &trace_event::TraceEventFormat];

/// Returns the format of the trace at `main_path`.
///
/// The first format is the default. It gets every path that no other detects, so that a missing or
/// damaged file still reaches a reader, which says what is wrong with it.
pub(super) fn format_of(main_path: &Path) -> &'static dyn Format {
    let default = FORMATS[0];
    let mut others = FORMATS[1..].iter().copied();
    others.find(|format| format.detect(main_path).is_some()).unwrap_or(default)
}
