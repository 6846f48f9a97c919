//! Errors and warnings on standard error, and the exit status.

use crate::model::{Error, units};
use crate::output::ExportError;
use crate::settings::Settings;
use std::io::{self, Write};
use std::process::ExitCode;

const FAILURE_STATUS: u8 = 1;
/// The status that clap also uses for wrong arguments.
const USAGE_STATUS: u8 = 2;
const SLOWER_STATUS: u8 = 3;

pub(super) type Outcome<T = ()> = Result<T, Failure>;

/// Why a command could not do its work.
pub(super) enum Failure {
    /// The arguments are wrong.
    Usage(String),
    /// The trace could not be opened or read.
    Trace(Error),
    /// Standard output could not be written.
    Output(io::Error),
    /// The second of two runs is slower than `--fail-if-slower` allows.
    Slower(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Trace(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Output(error)
    }
}

impl From<ExportError> for Failure {
    fn from(error: ExportError) -> Failure {
        match error {
            ExportError::Trace(error) => Failure::Trace(error),
            ExportError::Output(error) => Failure::Output(error),
        }
    }
}

impl Failure {
    /// Prints the error, and returns the exit status.
    pub fn report(self) -> ExitCode {
        let status = match &self {
            // A reader such as `head` has seen enough.
            Failure::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Failure::Usage(_) => USAGE_STATUS,
            Failure::Slower(_) => SLOWER_STATUS,
            Failure::Trace(_) | Failure::Output(_) => FAILURE_STATUS,
        };
        print_to_stderr("error", &self.message());
        ExitCode::from(status)
    }

    fn message(self) -> String {
        match self {
            Failure::Usage(text) | Failure::Slower(text) => text,
            Failure::Trace(error @ Error::Cache { .. }) => {
                let spare = Settings::spare_cache_dir();
                let advice = "Make room with `ranklane cache clear`, or choose another folder:";
                format!("{error}\n{advice} --cache-dir {}", spare.display())
            }
            Failure::Trace(error) => error.to_string(),
            Failure::Output(error) => format!("The output cannot be written: {error}."),
        }
    }
}

pub(super) fn warn(text: &str) {
    print_to_stderr("warning", text);
}

/// Passes on a line that comes while a trace is opened, such as one of ssh.
pub(super) fn print_notice(line: &str) {
    writeln!(io::stderr(), "{}", units::printable(line)).ok();
}

fn print_to_stderr(severity: &str, text: &str) {
    let lines: Vec<_> = text.lines().map(units::printable).collect();
    // If standard error is closed, there is nobody left to tell.
    writeln!(io::stderr(), "{severity}: {}", lines.join("\n")).ok();
}
