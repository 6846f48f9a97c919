//! Builds the index of the event graph, in a folder inside the index of its trace.
//!
//! The graph is stored like a trace whose times are logical steps, with one call for each node. So
//! tiles and navigation serve it unchanged.

use super::{memory_needs, workers};
use crate::link::graph::{
    GraphInput, GraphOutput, PlacedNodes, add_regions, assign_steps, gather_ports,
};
use crate::model::{
    Batch, Cancel, Counter, CounterId, CounterInstance, CounterInstanceId, CounterMode,
    Definitions, LaneId, Lanes, RegionId, Result, Sample, StackEvent, StackEventKind, Time,
};
use crate::store::{
    Budget, Cache, CacheKey, GraphNode, GraphNodes, Index, LaneIndex, LaneWriter,
    LaneWriterBuffers, LinkWriter, RecordReader, STEP_NS, SegmentWriter, Segments, Series,
};
use std::cell::Cell;
use std::sync::Arc;

/// Where the progress bar stands once the ports are sorted, and once the nodes are placed.
const PORTS_SORTED: f32 = 0.45;
const NODES_PLACED: f32 = 0.85;
/// Sorting cannot say how far it is. Its bar creeps instead, and is half way after so many ticks.
const TICKS_TO_HALF_WAY: f32 = 20.0;
const EVENTS_PER_BATCH: usize = 4096;
/// The graph has one counter: the lateness of its nodes.
const LATENESS: CounterInstanceId = CounterInstanceId(0);

pub(crate) struct GraphIndex {
    pub index: Index,
    /// They lead back from logical steps to the calls of the trace.
    pub nodes: GraphNodes,
}

/// Returns the event graph of the trace with the index `timed`, building it unless it is there.
pub(crate) fn ensure_graph_index(
    timed: &Index,
    budget: Budget,
    cancel: &Cancel,
    progress: &dyn Fn(f32),
) -> Result<GraphIndex> {
    // The size limit applies to the trace's index as a whole, with this folder in it.
    let cache = Cache { folder: timed.subfolder("graph"), limit_bytes: u64::MAX };
    let key = CacheKey { trace: "graph".into(), fingerprint: 0 };
    if let Some(index) = Index::open(&cache, &key)?
        && let Some(nodes) = GraphNodes::open(&index)
    {
        return Ok(GraphIndex { index, nodes });
    }
    let budget = memory_needs::for_graph(budget, &timed.definitions)?;
    cache.tidy(&key, 0);
    let definitions = Arc::new(graph_definitions(&timed.definitions));
    let index = Index::create(&cache, &key, &definitions, budget.threads)?;
    let nodes = GraphBuilder { timed, index: &index, budget, cancel, progress }.build()?;
    Ok(GraphIndex { index, nodes })
}

fn graph_definitions(timed: &Definitions) -> Definitions {
    let lateness = Counter {
        name: "Lateness".into(),
        unit: "ns".into(),
        description: String::new(),
        mode: CounterMode::Level,
        scale: 1.0,
    };
    let mut definitions = Definitions {
        counters: vec![lateness],
        counter_instances: vec![CounterInstance {
            counter: CounterId(0),
            as_level: None,
            scope: None,
        }],
        annotations: Vec::new(),
        is_logical: true,
        ..timed.clone()
    };
    add_regions(&mut definitions);
    definitions
}

struct GraphBuilder<'a> {
    timed: &'a Index,
    index: &'a Index,
    budget: Budget,
    cancel: &'a Cancel,
    progress: &'a dyn Fn(f32),
}

/// A thread that sorts ports, with the result of each job that it has done.
struct PortWorker<'a> {
    scratch: SegmentWriter<'a>,
    results: Vec<(usize, Vec<Series>)>,
}

/// A thread that writes the graph's lanes.
struct LaneWorker<'a> {
    out: SegmentWriter<'a>,
    workspace: LaneWriterBuffers<'a>,
}

impl GraphBuilder<'_> {
    fn build(&self) -> Result<GraphNodes> {
        let GraphBuilder { index, cancel, progress, .. } = *self;
        let scratch = index.scratch(self.budget.threads)?;
        let ports = self.sort_ports(&scratch)?;

        let mut lane_workers = Vec::new();
        for out in index.segments.writers() {
            lane_workers.push(LaneWorker {
                out,
                workspace: LaneWriterBuffers::new(&index.groups, &index.roles),
            });
        }
        let links_out = &mut lane_workers[0].out;
        let mut links = LinkWriter::new();
        let draft = index.draft(GraphNodes::LAYER, 1)?;
        let all_ports: u64 = ports.iter().map(Series::count).sum();
        let report_placed = |placed_ports: u64| {
            cancel.check()?;
            let share = placed_ports as f32 / all_ports as f32;
            progress(PORTS_SORTED + (NODES_PLACED - PORTS_SORTED) * share);
            Ok(())
        };
        let input =
            GraphInput { definitions: &index.definitions, ports: &ports, scratch: &scratch };
        let output =
            GraphOutput { links: &mut links, links_out, nodes_out: &mut draft.segments.writer() };
        let PlacedNodes { nodes: series, diagnostics } =
            assign_steps(input, output, report_placed)?;
        let links = links.finish(links_out)?;
        let nodes = GraphNodes { segments: draft.publish(&series)?, series };

        let end = end_of(&nodes);
        let lane_count = index.definitions.lanes.len();
        let tick = || progress(NODES_PLACED);
        workers::run(&mut lane_workers, lane_count, &tick, |worker, job| {
            let lane = LaneId(job as u32);
            index.set_lane(lane, write_lane(&nodes, lane, end, worker, cancel)?);
            Ok(())
        })?;
        drop(lane_workers);
        index.finish(links, diagnostics);
        index.publish()?;
        Ok(nodes)
    }

    /// Returns, for each lane, its ends of messages and collectives in program order.
    fn sort_ports(&self, scratch: &Segments) -> Result<Vec<Series>> {
        let GraphBuilder { timed, budget, cancel, progress, .. } = *self;
        let lane_count = timed.definitions.lanes.len();
        let lanes_per_job = lane_count.div_ceil(budget.threads).max(1);
        let job_count = lane_count.div_ceil(lanes_per_job);

        let ticks = Cell::new(0.0);
        let tick = || {
            progress(PORTS_SORTED * ticks.get() / (ticks.get() + TICKS_TO_HALF_WAY));
            ticks.set(ticks.get() + 1.0);
        };
        let mut port_workers = Vec::new();
        for scratch in scratch.writers() {
            port_workers.push(PortWorker { scratch, results: Vec::new() });
        }
        workers::run(&mut port_workers, job_count, &tick, |worker, job| {
            let first = job * lanes_per_job;
            let end = (first + lanes_per_job).min(lane_count);
            let lanes = Lanes::new(first as u32, end as u32);
            let ports =
                gather_ports(timed, lanes, budget.join_bytes(), &mut worker.scratch, cancel)?;
            worker.results.push((job, ports));
            Ok(())
        })?;

        let mut results: Vec<_> =
            port_workers.into_iter().flat_map(|worker| worker.results).collect();
        results.sort_by_key(|(job, _)| *job);
        Ok(results.into_iter().flat_map(|(_, ports)| ports).collect())
    }
}

/// Returns the end of the graph's last step. The bounds of its nodes count steps, not nanoseconds.
fn end_of(nodes: &GraphNodes) -> Time {
    let last_steps = nodes.series.iter().filter_map(Series::bounds).map(|bounds| bounds.last.0);
    match last_steps.max() {
        Some(step) => Time((step + 1) * STEP_NS),
        None => Time::ZERO,
    }
}

/// Writes each node of a lane as a call, with its lateness as the counter's value during that call.
fn write_lane(
    nodes: &GraphNodes,
    lane: LaneId,
    end: Time,
    worker: &mut LaneWorker,
    cancel: &Cancel,
) -> Result<LaneIndex> {
    let mut writer = LaneWriter::new(&mut worker.workspace);
    let mut reader = RecordReader::new(&nodes.series[lane.index()], &nodes.segments);
    let mut events = Vec::new();
    let mut samples = Vec::new();
    let mut has_more = true;
    while has_more {
        has_more = reader.chunk(|node: GraphNode| {
            let span = GraphNode::span_of(node.step);
            let region = node.region;
            events.push(StackEvent::new(span.start, StackEventKind::Enter, region, region));
            events.push(StackEvent::new(
                span.end,
                StackEventKind::LeaveCommunicating,
                region,
                RegionId::OUTSIDE,
            ));
            samples.push(Sample {
                instance: LATENESS,
                time: span.start,
                value: node.late_ns as f32,
            });
            samples.push(Sample { instance: LATENESS, time: span.end, value: f32::NAN });
        })?;
        let is_batch_due = events.len() >= EVENTS_PER_BATCH || !has_more;
        if is_batch_due && let Some(last) = events.last() {
            // A node ends a quarter of a step before its step does.
            let end_of_step = last.time + (STEP_NS / 4 - 1);
            let batch = Batch {
                stack_events: &events,
                samples: &samples,
                events: events.len() as u64 / 2,
                lifetime: Some((Time::ZERO, end_of_step)),
                ..Batch::default()
            };
            writer.push(&batch, &mut worker.out);
            events.clear();
            samples.clear();
            cancel.check()?;
        }
    }
    writer.finish(end, &mut worker.out)
}
