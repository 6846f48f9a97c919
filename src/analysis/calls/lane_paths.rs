//! Works out the figures of each call path, lane by lane.
//!
//! Waits, their causes and the critical path are stored by lane and region. Where a lane reaches a
//! region on several paths, each total is divided among them. So the sums are those of the other
//! reports.

use super::call_paths::{CallPaths, Node, NodeId, ROOT};
use super::chosen_counter::{ChosenCounter, Evaluator};
use super::counter_tracks::{CounterSum, OwnTracks, for_each_value};
use super::forks::Forks;
use super::parts::{Part, parts_of_scope};
use super::path_figures::{OwnFigures, PathFigure, PathFigures};
use super::path_times::paths_of_parts;
use super::path_walker::PathWalker;
use super::steps::Steps;
use super::stored_totals::{RegionTotals, StoredTotals, TotalsByLane};
use crate::analysis::query::{Filter, QueryContext, Scope};
use crate::analysis::run::ThreadKind;
use crate::analysis::waits::Waits;
use crate::model::{Error, LaneId, Lanes, RegionId, Result, Span};
use rustc_hash::FxHashMap;

/// The usual time of a path is the mean over at most this many ranks.
const SAMPLED_RANKS: usize = 8;

pub(super) struct LanePaths<'a> {
    context: &'a QueryContext<'a>,
    waits: Option<&'a Waits>,
    forks: Forks,
    parts: Vec<Part>,
    /// The mean exclusive time of each path on some main threads.
    usual: CallPaths,
    figure: &'a PathFigure,
    pub counter: Option<Evaluator>,
    tracks: OwnTracks,
}

impl<'a> LanePaths<'a> {
    pub fn new(
        context: &'a QueryContext<'a>,
        waits: Option<&'a Waits>,
        figure: &'a PathFigure,
    ) -> Result<LanePaths<'a>> {
        let counter = match figure {
            PathFigure::Counter(text) => {
                let advice = format!("The figure can be {}.", PathFigure::WORDS);
                let chosen = ChosenCounter::find(text, context.index);
                Some(chosen.map_err(|cause| Error::unusable(cause, advice))?.evaluator(context)?)
            }
            _ => None,
        };
        let mut lanes = LanePaths {
            context,
            waits,
            forks: Forks::of(context)?,
            parts: parts_of_scope(context)?,
            usual: CallPaths::new(),
            figure,
            counter,
            tracks: OwnTracks::of(context.index),
        };
        lanes.usual = lanes.usual_times()?;
        Ok(lanes)
    }

    /// Returns the chosen figure of a path, or `None` if a counter has no value there.
    pub fn value(&self, (node, own): (&Node, &OwnFigures)) -> Option<f64> {
        match self.figure {
            PathFigure::Time => Some(node.exclusive_ns as f64),
            PathFigure::Calls => Some(node.calls as f64),
            PathFigure::Waiting => Some(own.wait_ns as f64),
            PathFigure::Caused => Some(own.caused_ns as f64),
            PathFigure::CriticalPath => Some(own.critical_ns as f64),
            PathFigure::Counter(_) => self.counter.as_ref()?.total_or_mean(&own.counters),
        }
    }

    /// Passes the trees of each rank's lanes to `add_rank`, in parallel, and the accumulators to
    /// `take`.
    pub fn fold_ranks<A: Send>(
        &self,
        new_accumulator: impl Fn() -> A + Sync,
        add_rank: impl Fn(&mut A, &mut dyn Iterator<Item = Result<(LaneId, PathFigures)>>) -> Result<()>
        + Sync,
        take: impl FnMut(A),
    ) -> Result<()> {
        let definitions = self.context.definitions();
        let rank_of = |part: &Part| definitions.lane(part.lane).rank;
        let ranks: Vec<&[Part]> = self.parts.chunk_by(|a, b| rank_of(a) == rank_of(b)).collect();
        let meter = self.context.progress_meter(ranks.len() as u64);
        let steps = Steps::of(self.context);
        let unfiltered = Scope { span: self.context.scope.span, filter: Filter::default() };
        // A rank's causes are those of all waits, also on ranks that the filter leaves out.
        let unfiltered = self.context.within(&unfiltered);
        let stored = self.waits.map(|waits| StoredTotals::read(&unfiltered, waits)).transpose()?;

        let add_batch = |accumulator: &mut A, batch: &&[&[Part]]| {
            let all_parts = batch.iter().copied().flatten();
            let lanes = all_parts.map(|part| Lanes::one(part.lane)).reduce(Lanes::hull);
            let totals = stored.as_ref().map(|stored| stored.on(lanes.unwrap_or_default()));
            let totals = totals.transpose()?.unwrap_or_default();
            for parts in *batch {
                let of_lanes = parts.chunk_by(|a, b| a.lane == b.lane);
                let mut trees = of_lanes.map(|parts| {
                    Ok((parts[0].lane, steps.join_with_figures(self.of_lane(parts, &totals)?)))
                });
                add_rank(accumulator, &mut trees)?;
                meter.add(1)?;
            }
            Ok(())
        };
        let batch_count = stored.as_ref().map_or(ranks.len(), StoredTotals::batch_count);
        let batches = Vec::from_iter(ranks.chunks(ranks.len().div_ceil(batch_count.max(1)).max(1)));
        let quiet = self.context.within(self.context.scope);
        quiet.fold_items(&batches, &new_accumulator, add_batch)?.into_iter().for_each(take);
        Ok(())
    }

    fn usual_times(&self) -> Result<CallPaths> {
        let of_lanes = self.parts.chunk_by(|a, b| a.lane == b.lane);
        let is_main = |parts: &&[Part]| self.forks.threads.kind(parts[0].lane) == ThreadKind::Main;
        let main_threads: Vec<&[Part]> = of_lanes.filter(is_main).collect();
        if self.waits.is_none() || self.context.definitions().drawn_lanes().len() < 2 {
            return Ok(CallPaths::new());
        }
        let step = main_threads.len().div_ceil(SAMPLED_RANKS).max(1);
        let sample: Vec<&[Part]> = main_threads.into_iter().step_by(step).collect();
        let quiet = self.context.within(self.context.scope);
        let mut paths = paths_of_parts(&quiet, &self.forks, &sample.concat())?;
        for node in &mut paths.nodes {
            node.exclusive_ns /= sample.len().max(1) as i128;
        }
        Ok(paths)
    }

    fn of_lane(&self, parts: &[Part], totals: &TotalsByLane) -> Result<PathFigures> {
        let lane = parts[0].lane;
        let quiet = self.context.within(self.context.scope);
        let mut paths = paths_of_parts(&quiet, &self.forks, parts)?;
        // Threads add up the parts in any order, and dividing a total rounds by the order of nodes.
        if parts.len() > 1 {
            paths = paths.in_fixed_order();
        }
        paths.node_mut(ROOT).exclusive_ns = self.outside_calls_ns(lane, &paths);
        let mut tree = PathFigures { own: vec![OwnFigures::default(); paths.nodes.len()], paths };
        if let Some(totals) = totals.get(&lane) {
            self.add_totals(lane, totals, &mut tree)?;
        }
        self.add_counters(lane, &mut tree)?;
        Ok(tree)
    }

    /// Outside its calls a main thread runs the program's code, and any other lane does nothing.
    fn outside_calls_ns(&self, lane: LaneId, paths: &CallPaths) -> i128 {
        if self.forks.threads.kind(lane) != ThreadKind::Main {
            return 0;
        }
        let (first, last) = self.context.index.lane(lane).info().lifetime.unwrap_or_default();
        let life = Span::new(first, last).intersect(self.context.scope.span);
        let in_calls_ns: i128 = paths.nodes[1..].iter().map(|node| node.exclusive_ns).sum();
        (i128::from(life.ns()) - in_calls_ns).max(0)
    }

    fn add_totals(
        &self,
        lane: LaneId,
        totals: &FxHashMap<RegionId, RegionTotals>,
        tree: &mut PathFigures,
    ) -> Result<()> {
        let nodes_of = nodes_by_region(totals.keys().copied(), &mut tree.paths);
        // A region that never waits and is all on the critical path is divided by its own time.
        let needs_events = totals.iter().any(|(region, total)| {
            let nodes = &nodes_of[region];
            let own_ns: i128 = nodes.iter().map(|&node| tree.paths.nodes[node].exclusive_ns).sum();
            let is_partly_critical =
                total.critical_ns > 0 && i128::from(total.critical_ns) != own_ns;
            nodes.len() > 1 && (total.wait_ns > 0 || is_partly_critical)
        });
        let covered =
            if needs_events { self.covered_times(lane, &mut tree.paths)? } else { Vec::new() };
        let usual_nodes = self.usual.counterparts(&tree.paths);
        let PathFigures { paths, own } = tree;
        own.resize(paths.nodes.len(), OwnFigures::default());

        let exclusive_ns = |node: usize| paths.nodes[node].exclusive_ns;
        let covered_at = |node: usize| covered.get(node).copied().unwrap_or_default();
        let excess_ns = |node: usize| {
            let usual_ns = usual_nodes[node].map_or(0, |usual| self.usual.node(usual).exclusive_ns);
            (exclusive_ns(node) - usual_ns).max(0)
        };
        for (region, total) in totals {
            let division = Division { nodes: &nodes_of[region], fallback: &exclusive_ns };
            let waiting = |node| covered_at(node).wait_ns.into();
            division.share(total.wait_ns, &waiting, |node, ns| own[node].wait_ns += ns);
            let on_path = |node| covered_at(node).critical_ns.into();
            division.share(total.critical_ns, &on_path, |node, ns| own[node].critical_ns += ns);
            division.share(total.caused_ns, &excess_ns, |node, ns| own[node].caused_ns += ns);
        }
        Ok(())
    }

    /// Returns for each node how long the lane waits there, and is on the critical path.
    fn covered_times(&self, lane: LaneId, paths: &mut CallPaths) -> Result<Vec<RegionTotals>> {
        let Some(waits) = self.waits else { return Ok(Vec::new()) };
        let mut waiting = waits.waiting(lane).reader(&waits.segments);
        let path = waits.critical_path(self.context)?;
        let mut on_path = path.on_lane(lane).reader(&path.segments);
        let mut covered = vec![RegionTotals::default(); paths.nodes.len()];
        let mut add = |node: NodeId, span: Span| {
            if let Some(covered) = covered.get_mut(node as usize) {
                covered.wait_ns += waiting.covered_ns(span)?;
                covered.critical_ns += on_path.covered_ns(span)?;
            }
            self.context.cancel.check()
        };
        let span = self.context.clipped_span();
        let mut walker = PathWalker::start(self.context, &self.forks, lane, span.start, paths)?;
        walker.advance(span.end, paths, &mut add)?;
        Ok(covered)
    }

    fn add_counters(&self, lane: LaneId, tree: &mut PathFigures) -> Result<()> {
        let Some(counter) = &self.counter else { return Ok(()) };
        let PathFigures { paths, own } = tree;
        let start = self.context.clipped_span().start;
        for (input, &id) in counter.inputs().iter().enumerate() {
            for track in self.tracks.on(lane).iter().filter(|track| track.counter == id) {
                let mut walker = PathWalker::start(self.context, &self.forks, lane, start, paths)?;
                for_each_value(self.context, track, |span, value| {
                    walker.advance(span.start, paths, &mut |_, _| Ok(()))?;
                    walker.advance(span.end, paths, &mut |node: NodeId, part: Span| {
                        if let Some(own) = own.get_mut(node as usize) {
                            own.counters.resize(counter.inputs().len(), CounterSum::default());
                            own.counters[input].add_value(value, part);
                        }
                        Ok(())
                    })
                })?;
            }
        }
        own.resize(paths.nodes.len(), OwnFigures::default());
        Ok(())
    }
}

/// Lists the nodes of some regions. One that is never called, such as a buffer flush, gets a node.
fn nodes_by_region(
    regions: impl Iterator<Item = RegionId>,
    paths: &mut CallPaths,
) -> FxHashMap<RegionId, Vec<usize>> {
    let mut nodes_of: FxHashMap<RegionId, Vec<usize>> =
        regions.map(|region| (region, Vec::new())).collect();
    for (position, node) in paths.nodes.iter().enumerate().filter(|(_, node)| node.is_used()) {
        if let Some(nodes) = nodes_of.get_mut(&node.region) {
            nodes.push(position);
        }
    }
    for (&region, nodes) in &mut nodes_of {
        if region == RegionId::OUTSIDE {
            *nodes = vec![ROOT as usize];
        } else if nodes.is_empty() {
            nodes.push(paths.find_or_add_child(ROOT, region) as usize);
        }
    }
    nodes_of
}

/// Divides totals among the nodes of one region.
struct Division<'a> {
    /// There is at least one.
    nodes: &'a [usize],
    /// Gives the weights if all others are zero.
    fallback: &'a dyn Fn(usize) -> i128,
}

impl Division<'_> {
    /// Rounding the running sum, and not each share, makes the shares add up to `ns` exactly.
    fn share(&self, ns: i64, weight: &dyn Fn(usize) -> i128, mut give: impl FnMut(usize, i128)) {
        let sum_of = |weight: &dyn Fn(usize) -> i128| -> i128 {
            self.nodes.iter().map(|&node| weight(node)).sum()
        };
        let weight = if sum_of(weight) > 0 { weight } else { self.fallback };
        let total_weight = sum_of(weight);
        if total_weight == 0 {
            return give(self.nodes[0], ns.into());
        }
        let mut weight_so_far = 0;
        let mut given_ns = 0;
        for &node in self.nodes {
            weight_so_far += weight(node);
            let due_ns = i128::from(ns) * weight_so_far / total_weight;
            give(node, due_ns - given_ns);
            given_ns = due_ns;
        }
    }
}
