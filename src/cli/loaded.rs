//! A trace opened for a command, which can afford to wait for it.

use super::arguments::Part;
use super::failure::{Failure, Outcome, warn};
use crate::analysis::Scope;
use crate::engine::{Options, Outline, Phase, Reply, Request, Session, Status, Update};
use crate::model::{Error, Severity, Span, units};
use indicatif::{ProgressBar, ProgressStyle};
use std::path::Path;
use std::time::Duration;

/// Quick commands show no bar.
const QUIET: Duration = Duration::from_millis(300);

pub(super) struct Loaded {
    pub session: Session,
    pub outline: Outline,
    pub status: Status,
}

/// Draws on standard error, and only if that is a terminal.
fn progress_bar(template: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(1000).with_style(style.progress_chars("=> "));
    bar.with_finish(indicatif::ProgressFinish::AndClear)
}

impl Loaded {
    pub fn open(path: &Path, options: &Options) -> Outcome<Loaded> {
        let mut session = Session::open(path, options, Box::new(|_| {}))?;
        let bar = progress_bar("{msg:<18} [{bar:36}] {percent:>3}%  {elapsed}");
        let show = |message: &'static str, share: f32| {
            if bar.elapsed() > QUIET {
                bar.set_message(message);
                bar.set_position((share * 1000.0) as u64);
            }
        };
        let mut opened = None;
        loop {
            let status = match session.wait() {
                Update::Opened(outline, status) => {
                    opened = Some(outline);
                    status
                }
                Update::Status(status) => status,
                Update::Failed(error) => return Err(error.into()),
                Update::Opening(share) => {
                    show("Opening", share);
                    continue;
                }
                Update::Reply(..) => continue,
            };
            if let Some(outline) = opened.take_if(|_| status.phase == Phase::Done) {
                return Ok(Loaded { session, outline, status });
            }
            show(status.phase.name(), status.progress);
        }
    }

    /// Runs `work`, and once more on a new index if it finds the cached one damaged.
    pub fn with<T>(
        path: &Path,
        options: &Options,
        work: impl Fn(&mut Loaded) -> Outcome<T>,
    ) -> Outcome<T> {
        let mut loaded = Loaded::open(path, options)?;
        loaded.warn_of_oddities();
        match work(&mut loaded) {
            Err(Failure::Trace(error @ Error::DamagedIndex(_))) => {
                warn(&format!("{error} Building it again."));
                drop(loaded);
                work(&mut Loaded::open(path, options)?)
            }
            outcome => outcome,
        }
    }

    pub fn warn_of_oddities(&self) {
        for found in self.status.diagnostics.of(Severity::Warning) {
            warn(&units::printable(&found.message()));
        }
    }

    pub fn ask(&mut self, request: Request) -> Outcome<Reply> {
        let spinner = progress_bar("{spinner} Working, {elapsed}");
        spinner.enable_steady_tick(QUIET);
        self.session.request(request);
        loop {
            if let Update::Reply(_, reply) = self.session.wait() {
                return Ok(reply?);
            }
        }
    }

    /// Says so where the flags leave nothing of the trace.
    pub fn scope(&self, part: &Part) -> Outcome<Scope> {
        let span =
            Span::new(part.from.unwrap_or(Span::ALL.start), part.to.unwrap_or(Span::ALL.end));
        if span.is_empty() {
            return Err(Failure::Usage("--to must be later than --from.".into()));
        }
        if span.start > self.status.end {
            warn(&format!(
                "The trace ends at {}, before --from.",
                units::instant(self.status.end, 1)
            ));
        }
        let ranks = part.ranks.clone().unwrap_or_default();
        let count = self.outline.definitions.processes.len();
        if ranks.lowest().is_some_and(|lowest| lowest.index() >= count) {
            let has = units::counted(count as u64, "rank");
            return Err(Failure::Usage(format!(
                "--ranks names no rank of this trace, which has {has}."
            )));
        }
        Ok(Scope { span, ranks })
    }
}
