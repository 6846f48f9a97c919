//! Finds a place of the timeline in the event graph, and the other way round.

use super::details::{Details, Target};
use super::inspect::Inspector;
use crate::analysis::Graph;
use crate::model::{Cancel, LaneId, Lanes, Message, Result, Site, Span, Time};
use crate::store::{GraphNode, STEP_NS};
use serde::{Deserialize, Serialize};

/// A range is judged by this many of the lanes.
const SAMPLED_LANES: usize = 32;
/// A part of the graph shows this many steps at least.
const LEAST_STEPS: i64 = 6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Passage {
    pub is_to_graph: bool,
    pub lanes: Lanes,
    /// None for all.
    pub span: Option<Span>,
    pub selected: Option<Target>,
}

fn steps_of(graph: Graph, span: Span, lanes: &[LaneId]) -> Result<Span> {
    let (mut inside, mut near) = (None::<Span>, None::<Span>);
    for &lane in lanes {
        let steps = graph.steps_in(lane, span)?;
        let first =
            graph.nodes.first_from(lane, steps.start)?.map_or(steps.start, |node| node.step);
        let own = Span::new(
            Time(first as i64 * STEP_NS),
            Time(steps.end.max(first + 1) as i64 * STEP_NS),
        );
        let hull = if steps.is_empty() { &mut near } else { &mut inside };
        *hull = Some(hull.map_or(own, |hull| hull.hull(own)));
    }
    let span = inside.or(near).unwrap_or_default();
    Ok(span.padded((LEAST_STEPS * STEP_NS - span.ns()).max(0) / 2))
}

fn times_of(graph: Graph, span: Span, lanes: &[LaneId]) -> Result<Option<Span>> {
    let ([first, last], mut hull) =
        ([span.start, span.end + -1].map(GraphNode::step_at), None::<Span>);
    for &lane in lanes {
        let end = graph.nodes.step_after(lane, |node| node.step <= last)?;
        for node in
            [graph.nodes.first_from(lane, first)?, graph.nodes.at(lane, end.saturating_sub(1))?]
                .into_iter()
                .flatten()
        {
            let call = node
                .real_site(lane)
                .map(|site| graph.timed.lane(lane).call_around(site))
                .transpose()?
                .flatten();
            let own = call.map_or(Span::through(node.start, node.start), |call| call.span());
            hull = if (first..=last).contains(&node.step) {
                Some(hull.map_or(own, |hull| hull.hull(own)))
            } else {
                hull
            };
        }
    }
    Ok(hull.map(|hull| hull.padded(hull.ns() / 20)))
}

/// The calls or nodes that stand for the one around `site`. A call that sends and receives is two nodes.
fn counterparts(
    graph: Graph,
    site: Site,
    is_to_graph: bool,
    inspector: &Inspector,
) -> Result<Vec<Details>> {
    let (lane, mut targets) = (site.lane, Vec::new());
    if is_to_graph {
        let call = graph.timed.lane(lane).call_around(site)?;
        let steps = graph.steps_in(
            lane,
            call.map_or(Span::through(site.time, site.time), |call| {
                Span::through(call.start, call.start)
            }),
        )?;
        graph.nodes.each(lane, steps, inspector.cancel, |node| {
            let time = GraphNode::span_of(node.step).start;
            targets.extend((node.call == Some(site.step)).then_some(Target::Near {
                lane,
                depth: None,
                time,
                reach_ns: 0,
            }));
        })?;
    } else {
        targets.extend(
            graph
                .nodes
                .at(lane, GraphNode::step_at(site.time))?
                .and_then(|node| node.real_site(lane))
                .map(Target::CallAround),
        );
    }
    targets.into_iter().take(8).filter_map(|target| inspector.inspect(target).transpose()).collect()
}

fn target_of(
    graph: Graph,
    selected: Target,
    is_to_graph: bool,
    cancel: &Cancel,
) -> Result<Option<Target>> {
    let site = match selected {
        Target::CallAround(site) | Target::Collective { exit: site, .. } => site,
        Target::Message(message) => message.arrow().1,
        _ => return Ok(None),
    };
    let inspector = Inspector {
        index: if is_to_graph { graph.index } else { graph.timed },
        waits: None,
        graph: None,
        cancel,
    };
    let same = |details: Details| {
        let Details::Call(details) = details else { return None };
        let envelope = |message: &Message| {
            (message.from, message.to, message.comm, message.tag, message.bytes)
        };
        match selected {
            Target::Message(message) => details
                .messages
                .into_iter()
                .find(|other| envelope(other) == envelope(&message))
                .map(Target::Message),
            Target::Collective { comm, sequence, .. } => {
                let found = details
                    .collectives
                    .iter()
                    .find(|other| (other.comm, other.sequence) == (comm, sequence))?;
                Some(Target::Collective { comm, sequence, exit: found.members[0].end.finish })
            }
            _ => Some(Target::Call(details.lane, details.call)),
        }
    };
    Ok(counterparts(graph, site, is_to_graph, &inspector)?.into_iter().rev().find_map(same))
}

pub(super) fn translate(graph: Graph, passage: &Passage, cancel: &Cancel) -> Result<Passage> {
    let Passage { is_to_graph, lanes, span, selected } = *passage;
    let mut sampled: Vec<LaneId> = lanes
        .iter()
        .filter(|lane| {
            graph.nodes.series.get(lane.index()).is_some_and(|series| !series.is_empty())
        })
        .collect();
    sampled =
        sampled.iter().copied().step_by(sampled.len().div_ceil(SAMPLED_LANES).max(1)).collect();
    let other_span = |span| {
        if is_to_graph {
            steps_of(graph, span, &sampled).map(Some)
        } else {
            times_of(graph, span, &sampled)
        }
    };
    Ok(Passage {
        span: span.filter(|_| !sampled.is_empty()).map(other_span).transpose()?.flatten(),
        selected: selected
            .map(|selected| target_of(graph, selected, is_to_graph, cancel))
            .transpose()?
            .flatten(),
        ..*passage
    })
}
