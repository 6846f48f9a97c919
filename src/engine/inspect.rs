//! Finds what a `Target` means, and gathers its details.

use super::details::{CallDetails, Details, Direction, MessageDetails, NodeDetails, Target};
use crate::analysis::{Graph, Waits};
use crate::model::{
    Band, BandFamily, Call, Cancel, Collective, Group, LaneId, Message, Result, Site, Span, Time,
};
use crate::store::{Bounds, GraphNode, Index, Linked, Tally};

const LISTED_MESSAGES: usize = 256;
const LISTED_COLLECTIVES: usize = 8;

pub(super) struct Inspector<'a> {
    pub index: &'a Index,
    pub waits: Option<&'a Waits>,
    pub graph: Option<Graph<'a>>,
    pub cancel: &'a Cancel,
}

impl Inspector<'_> {
    pub fn inspect(&self, target: Target) -> Result<Option<Details>> {
        let (lane, call) = match target {
            Target::Near { lane, depth, time, reach_ns } => {
                (lane, self.near(lane, depth, time, reach_ns)?)
            }
            Target::Call(lane, call) => (lane, Some(call)),
            Target::CallAround(site) => (site.lane, self.around(site)?),
            Target::Neighbour(lane, call, direction) => {
                (lane, self.neighbour(lane, call, direction)?)
            }
            Target::Band(band) => return Ok(Some(Details::Band(band))),
            Target::Message(message) => {
                let [a, b, c, d] = message.sites().map(|site| self.around(site));
                let calls = [a?, b?, c?, d?];
                return Ok(Some(Details::Message(MessageDetails { message, calls })));
            }
            Target::Collective { comm, sequence, exit } => {
                let mut found = None;
                self.links(exit.lane, Span::through(exit.time, exit.time), |c: Collective| {
                    let is_it = (c.comm, c.sequence) == (comm, sequence);
                    if is_it && c.members.iter().any(|member| member.end.finish == exit) {
                        found = Some(Details::Collective(c));
                    }
                })?;
                return Ok(found);
            }
        };
        call.map(|call| self.details(lane, call).map(Details::Call)).transpose()
    }

    /// The call that touches `span` with the lowest score, among those that have one.
    fn best<K: Ord>(
        &self,
        lane: LaneId,
        span: Span,
        score: impl Fn(Call) -> Option<K>,
    ) -> Result<Option<Call>> {
        let mut best: Option<(K, Call)> = None;
        self.index.lane(lane).calls(span, self.cancel, |call| {
            if let Some(score) = score(call).filter(|s| best.as_ref().is_none_or(|(b, _)| s < b)) {
                best = Some((score, call));
            }
        })?;
        Ok(best.map(|(_, call)| call))
    }

    /// The same in a window around `time` that widens until it has a call or reaches `limit`. So
    /// the cost follows the distance to the answer, not the length of the lane.
    fn nearest<K: Ord>(
        &self,
        lane: LaneId,
        (time, limit): (Time, Span),
        score: impl Fn(Call) -> Option<K>,
    ) -> Result<Option<Call>> {
        let mut reach_ns = 0;
        loop {
            let window = Span::through(time, time).padded(reach_ns).intersect(limit);
            let found = self.best(lane, window, &score)?;
            if found.is_some() || window == limit || reach_ns > Time::MAX.0 {
                return Ok(found);
            }
            reach_ns = (reach_ns * 4).max(256);
        }
    }

    fn near(
        &self,
        lane: LaneId,
        depth: Option<u32>,
        time: Time,
        reach_ns: i64,
    ) -> Result<Option<Call>> {
        let limit = Span::through(time, time).padded(reach_ns);
        self.nearest(lane, (time, limit), |call| {
            let distance = (call.start - time).max(time - call.end + 1).max(0);
            depth.is_none_or(|depth| depth == call.depth).then_some((distance, !call.depth))
        })
    }

    fn around(&self, site: Site) -> Result<Option<Call>> {
        self.index.lane(site.lane).call_around(site)
    }

    fn neighbour(&self, lane: LaneId, from: Call, direction: Direction) -> Result<Option<Call>> {
        let (before, after) =
            (Span::through(Time::ZERO, from.start), Span::through(from.end, Time::MAX));
        let (depth, window, later) = match direction {
            Direction::Parent => return Ok(self.callers(lane, from)?.pop()),
            Direction::Child => (from.depth + 1, (from.start, from.span()), true),
            Direction::Previous => (from.depth, (from.start, before), false),
            Direction::Next => (from.depth, (from.end, after), true),
        };
        let found = self.nearest(lane, window, |call| {
            let is_on_that_side = if later { call.step > from.step } else { call.step < from.step };
            (call.depth == depth && is_on_that_side).then_some(call.step.abs_diff(from.step))
        })?;
        // A call that starts just as this one ends may be its neighbour's child.
        match (direction, found) {
            (Direction::Child, Some(child)) if self.callers(lane, child)?.last() != Some(&from) => {
                Ok(None)
            }
            _ => Ok(found),
        }
    }

    fn callers(&self, lane: LaneId, call: Call) -> Result<Vec<Call>> {
        let mut callers: Vec<Option<Call>> = vec![None; call.depth as usize];
        self.index.lane(lane).calls(
            Span::through(call.start, call.start),
            self.cancel,
            |other| {
                if let Some(caller) = callers.get_mut(other.depth as usize)
                    && other.step < call.step
                    && caller.is_none_or(|so_far| so_far.step < other.step)
                {
                    *caller = Some(other);
                }
            },
        )?;
        Ok(callers.into_iter().flatten().collect())
    }

    /// Visits at least those messages or collectives that have a site on `lane` in `span`.
    fn links<T: Linked>(&self, lane: LaneId, span: Span, mut each: impl FnMut(T)) -> Result<()> {
        let wanted = |bounds: &Bounds| bounds.touches(span) && bounds.lanes.contains(lane);
        let mut tiers = self.index.links().map(T::tiers).unwrap_or_default().iter();
        tiers.try_for_each(|tier| {
            T::scan(tier, &self.index.segments, self.cancel, wanted, &mut each)
        })
    }

    fn node(&self, lane: LaneId, call: Call) -> Result<Option<NodeDetails>> {
        let Some(graph) = self.graph else { return Ok(None) };
        let details = |node: GraphNode| {
            let call = node
                .real_site(lane)
                .map(|site| graph.timed.lane(lane).call_around(site))
                .transpose()?
                .flatten();
            Ok(NodeDetails { node, call, cone: graph.cone(lane, node.step, self.cancel)? })
        };
        graph.nodes.at(lane, GraphNode::step_at(call.start))?.map(details).transpose()
    }

    fn details(&self, lane: LaneId, call: Call) -> Result<CallDetails> {
        let mut tally = Tally::new(self.index.groups.len());
        self.index.lane(lane).tally(Span::new(call.start, call.end), &mut tally)?;
        let exclusive = tally.totals().map(|(region, total)| (region, total.exclusive_ns));
        let mut inside: Vec<_> = exclusive.filter(|&(_, ns)| ns > 0).collect();
        inside.sort_by_key(|&(region, ns)| (-ns, region));

        let (mut messages, mut collectives, mut unlisted) = (Vec::new(), Vec::new(), 0);
        // A guessed receive ends in a call that has no record of it.
        let has_guesses = self.index.links().is_some_and(|links| links.counts.inferred > 0);
        if call.communicates
            || (has_guesses && self.index.groups[call.region.index()] == Group::Mpi)
        {
            let is_own = |site: &Site| site.is_in(lane, call);
            self.links(lane, call.span(), |message: Message| {
                match message.sites().iter().any(is_own) {
                    true if messages.len() < LISTED_MESSAGES => messages.push(message),
                    is_own => unlisted += u64::from(is_own),
                }
            })?;
            self.links(lane, call.span(), |collective: Collective| {
                match collective
                    .members
                    .iter()
                    .any(|m| is_own(&m.end.start) || is_own(&m.end.finish))
                {
                    true if collectives.len() < LISTED_COLLECTIVES => collectives.push(collective),
                    is_own => unlisted += u64::from(is_own),
                }
            })?;
        }
        let mut operations = Vec::new();
        let tiers = self.index.links().map(|links| &links.bands[BandFamily::Files as usize][..]);
        // A call around other calls could span millions of operations, and none would be its own.
        for tier in tiers.unwrap_or_default().iter().filter(|_| inside.len() <= 2) {
            let wanted =
                |bounds: &Bounds| bounds.touches(call.span()) && bounds.lanes.contains(lane);
            Band::scan(tier, &self.index.segments, self.cancel, wanted, |band| {
                match band.end.start.is_in(lane, call) {
                    true if operations.len() < LISTED_MESSAGES => operations.push(band),
                    is_own => unlisted += u64::from(is_own),
                }
            })?;
        }
        operations.sort_by_key(|band| band.end.start.time);
        messages
            .sort_by_key(|message| (message.arrow().0.time, message.from, message.to, message.tag));
        collectives.sort_by_key(|collective| (collective.comm, collective.sequence));
        let callers = self.callers(lane, call)?;
        let waits = self.waits.filter(|_| {
            matches!(self.index.groups[call.region.index()], Group::Mpi | Group::ThreadWait)
        });
        let chain = waits
            .map(|waits| waits.chain(self.index, (lane, call.start, call.step), self.cancel))
            .transpose()?
            .flatten();
        let node = self.node(lane, call)?.map(Box::new);
        Ok(CallDetails {
            lane,
            call,
            callers,
            inside,
            messages,
            collectives,
            operations,
            unlisted,
            chain,
            node,
        })
    }
}
