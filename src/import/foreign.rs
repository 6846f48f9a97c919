//! Recognises the output of tools that cannot be read, so that a refusal can say what to do.

use super::paths::has_extension;
use crate::model::Error;
use std::path::PathBuf;

const RECORD_WITH_SCORE_P: &str =
    "Record the run again with Score-P and SCOREP_ENABLE_TRACING=true, which writes OTF2.";

struct ForeignFormat {
    extensions: &'static [&'static str],
    what: &'static str,
    advice: &'static str,
}

/// A trace is often stored with a profile, so the profile comes last.
const FOREIGN_FORMATS: &[ForeignFormat] = &[
    ForeignFormat {
        extensions: &["otf"],
        what: "an OTF trace of version 1",
        advice: RECORD_WITH_SCORE_P,
    },
    ForeignFormat {
        extensions: &["trc", "edf"],
        what: "part of a trace in TAU's own format",
        advice: "Record the run again with TAU_TRACE=1 and TAU_TRACE_FORMAT=otf2.",
    },
    ForeignFormat { extensions: &["prv"], what: "a Paraver trace", advice: RECORD_WITH_SCORE_P },
    ForeignFormat {
        extensions: &["nsys-rep"],
        what: "a report of Nsight Systems",
        advice: RECORD_WITH_SCORE_P,
    },
    ForeignFormat {
        extensions: &["cubex"],
        what: "a Cube profile, with totals and no events",
        advice: RECORD_WITH_SCORE_P,
    },
];

/// Returns an error that names the format of one of `files`, if it is a known one.
pub(super) fn explain_foreign_files(files: &[PathBuf]) -> Option<Error> {
    FOREIGN_FORMATS.iter().find_map(|format| {
        let is_of_format = |file: &&PathBuf| {
            format.extensions.iter().any(|extension| has_extension(file, extension))
        };
        let file = files.iter().find(is_of_format)?;
        let cause =
            format!("{} looks like {}. That cannot be opened.", file.display(), format.what);
        Some(Error::unusable(cause, format.advice))
    })
}
