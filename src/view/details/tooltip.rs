//! The tooltip for whatever is under the pointer.

use super::describe::describe;
use super::description::{Description, Line, Section};
use crate::engine::Details;
use crate::model::units::{self, counted, duration, percent, printable};
use crate::model::{LaneId, Lanes, Time};
use crate::view::scene::{Hit, HitTester};

/// Returns the tooltip for the pointer's position, in pixels.
pub(crate) fn tooltip(tester: &HitTester, at: [f32; 2]) -> Option<Description> {
    let view = &tester.view;
    match tester.hit(at) {
        Hit::Button(_, tip) => Some(plain_text(tip)),
        Hit::OutsideMpi(lane) => {
            Some(plain_text(view.overlays.outside_mpi.get().summary(lane, view.definitions())))
        }
        Hit::Overview(time) => Some(of_overview(tester, at, time)),
        Hit::Merged(lanes, _) => Some(of_merged_lanes(tester, at, lanes)),
        Hit::Counter(lanes, number) => of_counter(tester, at, lanes, number),
        Hit::PlotEdge { .. } => Some(plain_text("Drag to change the height of the plots".into())),
        Hit::Item(_) => of_hovered_item(tester, at),
        Hit::Nothing | Hit::Ruler | Hit::Scrollbar => None,
    }
}

fn plain_text(text: String) -> Description {
    Description { subtitle: text, ..Description::default() }
}

fn of_overview(tester: &HitTester, at: [f32; 2], time: Time) -> Description {
    let view = &tester.view;
    let resolution_ns = view.camera().whole().ns as i64 / 1000;
    Description {
        title: view.trace.domain().format_position(time, resolution_ns),
        sections: Vec::from_iter(group_shares(tester, at, "All lanes, over")),
        ..Description::default()
    }
}

fn of_merged_lanes(tester: &HitTester, at: [f32; 2], lanes: Lanes) -> Description {
    let definitions = tester.view.definitions();
    let mut title = definitions.lane_title(lanes.first());
    if lanes.len() != 1 {
        title += &format!(" to {}", definitions.lane_title(LaneId(lanes.end - 1)));
    }
    Description {
        swatch: None,
        title: printable(&title).into(),
        subtitle: format!("{}. Click to open.", counted(lanes.len() as u64, "lane")),
        sections: Vec::from_iter(group_shares(tester, at, "These lanes, over")),
    }
}

fn of_counter(
    tester: &HitTester,
    at: [f32; 2],
    lanes: Lanes,
    number: usize,
) -> Option<Description> {
    let view = &tester.view;
    let counter = view.options.counters().get(number)?;
    let (level, bin_ns) =
        view.overlays.counters[number].bin_at(lanes, view.axis().time(at[0].into()))?;

    let unit = counter.unit(view.definitions());
    let value_line = |name: &str, value: f32| Line::new(name, units::quantity(value.into(), &unit));
    let facts = if level.mean == level.max {
        vec![value_line("Value", level.max)]
    } else {
        vec![
            value_line("Max", level.max),
            value_line("Mean", level.mean),
            Line::new("Over", duration(bin_ns)),
        ]
    };

    let first_lane = view.definitions().lane_title(lanes.first());
    let subtitle = match lanes.len() {
        1 => first_lane,
        count => format!("{} from {first_lane}", counted(count as u64, "lane")),
    };
    Some(Description {
        swatch: None,
        title: printable(&counter.name).into(),
        subtitle: printable(&subtitle).into(),
        sections: vec![Section::summary(facts)],
    })
}

/// Returns the summary of the item's details.
fn of_hovered_item(tester: &HitTester, at: [f32; 2]) -> Option<Description> {
    let view = &tester.view;
    let hovered = view.selection.hovered()?;
    let mut description = describe(view, hovered);
    description.sections.truncate(1);

    if let Some(Section::Facts(_, facts)) = description.sections.first_mut() {
        // Nothing can be copied from a tooltip.
        for fact in facts.iter_mut() {
            fact.exact = None;
        }
        if let Details::Call(details) = hovered {
            facts.retain(|fact| fact.name != "End" && fact.name != "Source");
            let messages = details.messages.len() as u64 + details.unlisted;
            if messages > 0 {
                facts.push(Line::new("Messages", units::exact(messages)));
            }
        }
    }
    // A call narrower than a pixel is one of many there, so the tooltip sums up the others.
    if let Details::Call(details) = hovered
        && (details.call.duration_ns() as f64) < view.axis().ns_per_px
    {
        description.sections.extend(group_shares(tester, at, "This lane, over"));
    }
    Some(description)
}

/// Lists each group's share of the pixel column under the pointer. The column's length in time is
/// added to the title.
fn group_shares(tester: &HitTester, at: [f32; 2], title: &str) -> Option<Section> {
    let view = &tester.view;
    let (shares, column_ns) = tester.column_at(at)?;
    if shares.is_empty() {
        return None;
    }
    let lines = shares.iter().map(|&(group, share)| {
        let mut line = Line::new(view.definitions().group_name(group), percent(share));
        line.swatch = Some(view.palette().theme.group(group));
        line
    });
    let title = format!("{title} {}", view.trace.domain().format_length(column_ns));
    Some(Section::List(title, lines.collect()))
}
