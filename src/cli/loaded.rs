//! A trace opened for a command, and the part of it that the flags choose.

use super::arguments::ScopeFlags;
use super::failure::{Failure, Outcome, print_notice, warn};
use super::progress::progress_bar;
use crate::analysis::Scope;
use crate::engine::Options;
use crate::model::{Change, Error, NumberSet, Prediction, Severity, Span, units};
use crate::output::BlockingSession;
use crate::settings::{SavedView, SecondRun, trace_exists};
use crate::view::Snapshot;
use std::path::{Path, PathBuf};

pub(super) struct Loaded {
    pub trace: BlockingSession,
    /// The default, unless a saved view was given in the place of the trace.
    pub saved: SavedView,
    pub is_saved_view: bool,
    /// A saved view of the event graph. `saved` then has the whole timeline.
    pub graph_view: Option<Snapshot>,
    path: PathBuf,
    options: Options,
}

fn open_saved_view(file: &Path) -> Outcome<(PathBuf, SavedView)> {
    let (trace, saved) = SavedView::open(file)?;
    if !trace_exists(&trace) {
        return Err(Failure::Trace(Error::unusable(
            format!(
                "The trace of {} has moved: {} does not exist.",
                file.display(),
                trace.display()
            ),
            "Open the view in the window to find it, or correct \"trace\" in the view's file.",
        )));
    }
    Ok((trace, saved))
}

fn warn_of_prediction(trace: &BlockingSession) {
    let Some(prediction) = &trace.info.prediction else { return };
    let changes = Change::describe_all(&prediction.changes);
    warn(&format!("The run with {changes} is a prediction. {}", Prediction::ASSUMPTIONS));
    for warning in &prediction.warnings {
        warn(warning);
    }
}

impl Loaded {
    /// Opens a trace, or the trace of a saved view.
    pub fn open(path: &Path, options: &Options) -> Outcome<Loaded> {
        let is_saved_view = SavedView::is_view_file(path);
        let (path, mut saved) = if is_saved_view {
            open_saved_view(path)?
        } else {
            (path.into(), SavedView::default())
        };
        let repairs_clocks = options.repairs_clocks && !saved.view.has_recorded_clocks();
        let options = Options { repairs_clocks, ..options.clone() };
        let trace = BlockingSession::open(&path, &options, progress_bar(), print_notice)?;
        let graph_view = saved.view.is_graph.then(|| saved.view.clone());
        if graph_view.is_some() {
            saved.view = saved.view.for_other_domain(None);
        }
        saved.view = saved.view.on_clocks_of(&trace.status, &trace.info.definitions);
        Ok(Loaded { trace, saved, is_saved_view, graph_view, path, options })
    }

    /// Opens a trace and runs `work` on it. If the cached index turns out to be damaged, builds a
    /// new one and runs `work` once more.
    pub fn with<T>(
        path: &Path,
        options: &Options,
        mut work: impl FnMut(&mut Loaded) -> Outcome<T>,
    ) -> Outcome<T> {
        let mut loaded = Loaded::open(path, options)?;
        loaded.print_warnings();
        match work(&mut loaded) {
            Err(Failure::Trace(error @ Error::DamagedIndex(_))) => {
                warn(&format!("{error} Building it again."));
                drop(loaded);
                work(&mut Loaded::open(path, options)?)
            }
            outcome => outcome,
        }
    }

    /// Opens the event graph of the same trace.
    pub fn open_graph(&self) -> Outcome<BlockingSession> {
        let options = Options { is_graph: true, ..self.options.clone() };
        let graph = BlockingSession::open(&self.path, &options, progress_bar(), print_notice)?;
        for diagnostic in graph.status.diagnostics.iter() {
            warn(&units::printable(&diagnostic.message()));
        }
        Ok(graph)
    }

    /// Opens the run that the saved view compares its trace with.
    pub fn open_second(&self, second: &SecondRun, is_graph: bool) -> Outcome<BlockingSession> {
        if !second.changes.is_empty() {
            return self.open_prediction(&second.changes);
        }
        let options = Options {
            is_graph,
            repairs_clocks: !second.view.has_recorded_clocks(),
            ..self.options.clone()
        };
        Ok(BlockingSession::open(&second.trace, &options, progress_bar(), print_notice)?)
    }

    /// Opens the run as it would be with some changes.
    pub fn open_prediction(&self, changes: &[Change]) -> Outcome<BlockingSession> {
        let options = Options { changes: changes.to_vec(), ..self.options.clone() };
        let predicted = BlockingSession::open(&self.path, &options, progress_bar(), print_notice)?;
        warn_of_prediction(&predicted);
        Ok(predicted)
    }

    pub fn print_warnings(&self) {
        warn_of_prediction(&self.trace);
        for diagnostic in self.trace.status.diagnostics.with_severity(Severity::Warning) {
            warn(&units::printable(&diagnostic.message()));
        }
    }

    /// Returns the saved view, with whatever the flags override.
    pub fn view(&self, flags: &ScopeFlags) -> Snapshot {
        let mut view = self.saved.view.clone();
        if flags.from.is_some() || flags.to.is_some() {
            let [saved_from, saved_to] = view.visible_ns.unwrap_or([0, Span::ALL.end.0]);
            let from = flags.from.map_or(saved_from, |time| time.0);
            let to = flags.to.map_or(saved_to, |time| time.0);
            view.visible_ns = Some([from, to]);
            view.selected_ns = None;
        }
        let as_text = |set: &Option<NumberSet>| set.as_ref().map(NumberSet::to_string);
        let filter = &mut view.filter;
        for (field, flag) in [
            (&mut filter.ranks, as_text(&flags.ranks)),
            (&mut filter.receivers, as_text(&flags.receivers)),
            (&mut filter.tags, as_text(&flags.tags)),
            (&mut filter.communicators, flags.communicators.clone()),
            (&mut filter.regions, flags.regions.clone()),
            (&mut filter.groups, flags.groups.clone()),
        ] {
            if let Some(text) = flag {
                *field = text;
            }
        }
        view
    }

    /// Returns the range and the filter to report on. Fails or warns if they leave nothing.
    pub fn scope(&self, flags: &ScopeFlags) -> Outcome<Scope> {
        let view = self.view(flags);
        let span = view.span().unwrap_or(Span::ALL);
        if span.is_empty() {
            return Err(Failure::Usage("--to must be later than --from.".into()));
        }
        let end = self.trace.status.end;
        if span.start > end {
            warn(&format!("The trace ends at {}, before --from.", units::instant(end, 1)));
        }

        let definitions = &self.trace.info.definitions;
        let filter = view
            .filter
            .resolve(definitions)
            .map_err(|cause| Failure::Usage(format!("{cause}.")))?;
        let rank_count = definitions.processes.len();
        if filter.ranks.lowest().is_some_and(|lowest| lowest.index() >= rank_count) {
            let ranks = units::counted(rank_count as u64, "rank");
            let message = format!("--ranks names no rank of this trace, which has {ranks}.");
            return Err(Failure::Usage(message));
        }
        if filter.regions.as_ref().is_some_and(|regions| !regions.contains(&true)) {
            warn("No region matches --regions and --groups.");
        }
        if filter.comms.as_ref().is_some_and(|comms| comms.is_empty()) {
            warn("No communicator matches --communicators.");
        }
        Ok(Scope { span, filter })
    }
}
