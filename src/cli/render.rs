//! `ranklane render`.

use super::arguments::{RenderArguments, ThemeName, ViewKind};
use super::failure::{Failure, Outcome};
use super::loaded::Loaded;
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
            theme: Theme::of(arguments.theme == ThemeName::Dark).color_blind(arguments.color_blind),
            colors: loaded.saved.colors.clone(),
        };
        match arguments.view {
            ViewKind::Timeline => draw_timeline(loaded, &picture, arguments),
            ViewKind::Graph => draw_graph(loaded.open_graph()?, picture, arguments),
        }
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
        return Ok(picture.write(&mut loaded.trace, Some(lower), &arguments.output)?);
    }
    let Some(second) = &loaded.saved.second else {
        return Ok(picture.write(&mut loaded.trace, None, &arguments.output)?);
    };
    let trace = &mut loaded.open_second(second)?;
    let lower = LowerRun { trace, view: &second.view, offset_ns: second.offset_ns };
    Ok(picture.write(&mut loaded.trace, Some(lower), &arguments.output)?)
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
    if let Some(name) = &arguments.counter {
        check_counter(&loaded.trace, name)?;
        view.counter = Some(name.clone());
        view.heat_map = arguments.heat_map;
    }
    Ok(view)
}

fn check_counter(trace: &BlockingSession, name: &str) -> Outcome {
    let defined = &trace.info.definitions.counters;
    if trace.status.counters.iter().any(|(counter, _)| defined[counter.index()].name == name) {
        return Ok(());
    }
    Err(Failure::Usage(format!(
        "No counter '{name}' has values. `ranklane report counters` lists those that do."
    )))
}

/// Draws the steps of the event graph that correspond to the picture's range of real time.
fn draw_graph(
    mut graph: BlockingSession,
    mut picture: PictureSpec,
    arguments: &RenderArguments,
) -> Outcome {
    let position = ViewPosition {
        is_to_graph: true,
        lanes: graph.info.definitions.drawn_lanes(),
        span: picture.view.span(),
        selected: None,
    };
    let in_graph = graph.ask(MapPositionQuery { position })?;
    picture.view = picture.view.for_other_domain(in_graph.span);
    picture.view.heat_map = true;
    if arguments.lateness {
        // Lateness is the only counter of an event graph.
        picture.view.counter = Some(graph.info.definitions.counters[0].name.clone());
    }
    Ok(picture.write(&mut graph, None, &arguments.output)?)
}
