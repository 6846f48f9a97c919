//! `ranklane render`.

use super::arguments::{RenderArguments, ThemeName, ViewKind};
use super::failure::{Failure, Outcome, warn};
use super::loaded::Loaded;
use crate::analysis::ChosenCounter;
use crate::engine::{MapPositionQuery, Options, ViewPosition};
use crate::model::{Error, Span, Time};
use crate::output::{BlockingSession, LowerRun, PictureSpec};
use crate::view::{Snapshot, Theme};

pub(super) fn run(arguments: &RenderArguments, options: &Options) -> Outcome {
    if arguments.lateness && arguments.view != ViewKind::Graph {
        return Err(Failure::Usage("--lateness needs --view graph.".into()));
    }
    if arguments.view == ViewKind::Graph && !arguments.changes.to_changes().is_empty() {
        return Err(Failure::Usage(
            "A prediction changes only times, so it has the same graph.".into(),
        ));
    }
    Loaded::with(&arguments.trace, options, |loaded| {
        let picture = PictureSpec {
            view: view_to_draw(loaded, arguments)?,
            size: arguments.size,
            omitted: arguments.without.clone(),
            theme: Theme::of(arguments.theme == ThemeName::Dark).color_blind(arguments.color_blind),
            colors: loaded.saved.colors.clone(),
        };
        if arguments.view == ViewKind::Graph || loaded.graph_view.is_some() {
            return draw_graph(loaded, picture, arguments);
        }
        draw_timeline(loaded, &picture, arguments)
    })
}

fn draw_timeline(
    loaded: &mut Loaded,
    picture: &PictureSpec,
    arguments: &RenderArguments,
) -> Outcome {
    let changes = arguments.changes.to_changes();
    if !changes.is_empty() {
        let trace = &mut loaded.open_prediction(&changes)?;
        let lower = LowerRun { trace, view: &picture.view, offset_ns: 0 };
        return write(&mut loaded.trace, Some(lower), picture, arguments);
    }
    let Some(second) = &loaded.saved.second else {
        return write(&mut loaded.trace, None, picture, arguments);
    };
    let trace = &mut loaded.open_second(second, false)?;
    let lower = LowerRun { trace, view: &second.view, offset_ns: second.offset_ns };
    write(&mut loaded.trace, Some(lower), picture, arguments)
}

fn write(
    trace: &mut BlockingSession,
    lower: Option<LowerRun>,
    picture: &PictureSpec,
    arguments: &RenderArguments,
) -> Outcome {
    let has_all_lanes = picture.write(trace, lower, &arguments.output)?;
    if !has_all_lanes {
        warn("Not all lanes fit in the picture. Choose a larger --size, or fewer --ranks.");
    }
    Ok(())
}

fn view_to_draw(loaded: &Loaded, arguments: &RenderArguments) -> Outcome<Snapshot> {
    let whole = Span::through(Time::ZERO, loaded.trace.status.end);
    if loaded.scope(&arguments.scope)?.span.intersect(whole).is_empty() {
        let cause = "There is nothing to draw in that range.";
        return Err(Error::unusable(cause, "Choose an earlier --from.").into());
    }
    let mut view = loaded.view(&arguments.scope);
    if loaded.saved.second.is_none() {
        view.visible_ns = view.visible_ns.map(|[from, to]| [from, to.min(whole.end.0)]);
    }
    let shows_waiting = arguments.waits || (loaded.is_saved_view && !view.hides_waiting);
    view.hides_waiting = !shows_waiting;
    view.critical_path |= arguments.critical_path;
    if let Some(search) = &arguments.search {
        view.search = search.clone();
    }
    if arguments.clusters {
        view.show_clusters();
    }
    for text in &arguments.counter {
        check_counter(&loaded.trace, text)?;
    }
    if let Some((last, earlier)) = arguments.counter.split_last() {
        view.counter = Some(last.clone());
        view.earlier_counters = earlier.to_vec();
        view.heat_map = arguments.heat_map;
    }
    Ok(view)
}

fn check_counter(trace: &BlockingSession, text: &str) -> Outcome {
    let defined = &trace.info.definitions.counters;
    let named = |name: &str| {
        let mut with_values = trace.status.counters.iter().map(|(counter, _)| *counter);
        with_values.find(|counter| defined[counter.index()].name == name)
    };
    let usage =
        |cause| Failure::Usage(format!("{cause} `ranklane report counters` lists the names."));
    ChosenCounter::parse(text, named).map(drop).map_err(usage)
}

/// Draws the saved view of the graph, or the steps that correspond to the range of real time.
fn draw_graph(loaded: &Loaded, mut picture: PictureSpec, arguments: &RenderArguments) -> Outcome {
    let mut graph = loaded.open_graph()?;
    let has_range = arguments.scope.from.or(arguments.scope.to).is_some();
    if let Some(saved) = loaded.graph_view.as_ref().filter(|_| !has_range) {
        let filter = picture.view.filter;
        picture.view = saved.clone();
        picture.view.filter = filter;
    } else {
        let lanes = graph.info.definitions.drawn_lanes();
        let position =
            ViewPosition { is_to_graph: true, lanes, span: picture.view.span(), selected: None };
        let in_graph = graph.ask(MapPositionQuery { position })?;
        picture.view = picture.view.for_other_domain(in_graph.span);
    }
    picture.view.heat_map = true;
    if arguments.lateness {
        // Lateness is the only counter of an event graph.
        picture.view.counter = Some(graph.info.definitions.counters[0].name.clone());
    }
    // A prediction has the graph of the recorded run.
    let Some(second) = loaded.saved.second.as_ref().filter(|second| second.changes.is_empty())
    else {
        return write(&mut graph, None, &picture, arguments);
    };
    let lower = LowerRun {
        trace: &mut loaded.open_second(second, true)?,
        view: &picture.view,
        offset_ns: 0,
    };
    write(&mut graph, Some(lower), &picture, arguments)
}
