//! Finds what a `Target` names, and gathers its details.

use super::executor::Executor;
use super::neighbours::CallFinder;
use crate::analysis::{Chain, Graph, Waits};
use crate::engine::query::{
    CallDetails, CallRecordsQuery, Details, DetailsQuery, Execute, LinkedCall, MessageDetails,
    NodeDetails, Target,
};
use crate::model::{
    AsyncSlice, AsyncSliceFamily, Call, Cancel, Collective, CommId, EventPosition, GpuLink,
    GpuLinkKind, Group, LaneId, Message, Record, RegionId, RegionRole, Result, Span,
};
use crate::store::{Bounds, GraphNode, Index, LinkRecord, ProfileAccumulator, Series};

const MAX_LISTED_MESSAGES: usize = 256;
const MAX_LISTED_COLLECTIVES: usize = 8;
const MAX_LISTED_GPU_LINKS: usize = 256;
const MAX_LISTED_FILE_OPERATIONS: usize = 256;

impl Execute<DetailsQuery> for Executor<'_> {
    fn execute(&self, query: DetailsQuery) -> Result<Option<Details>> {
        self.inspector().inspect(query.target)
    }
}

impl Execute<CallRecordsQuery> for Executor<'_> {
    fn execute(&self, query: CallRecordsQuery) -> Result<Vec<Record>> {
        if self.trace.indexed.prediction.is_some() {
            return Ok(Vec::new());
        }
        self.trace.indexed.source(self.cancel)?.call_records(query.lane, query.call)
    }
}

impl<'a> Executor<'a> {
    pub(super) fn inspector(&self) -> Inspector<'a> {
        Inspector {
            index: self.index(),
            waits: self.trace.known_waits(),
            graph: self.trace.as_graph(),
            cancel: self.cancel,
        }
    }
}

pub(super) struct Inspector<'a> {
    pub index: &'a Index,
    /// Without them, the details of a call do not say what it waits for.
    pub waits: Option<&'a Waits>,
    /// Present if `index` is that of an event graph.
    pub graph: Option<Graph<'a>>,
    pub cancel: &'a Cancel,
}

/// Keeps the first items, and counts the rest.
struct CappedList<T> {
    items: Vec<T>,
    capacity: usize,
    left_out: u64,
}

impl<T> CappedList<T> {
    fn new(capacity: usize) -> CappedList<T> {
        CappedList { items: Vec::new(), capacity, left_out: 0 }
    }

    fn push(&mut self, item: T) {
        if self.items.len() < self.capacity {
            self.items.push(item);
        } else {
            self.left_out += 1;
        }
    }
}

impl Inspector<'_> {
    pub fn inspect(&self, target: Target) -> Result<Option<Details>> {
        let (lane, call) = match target {
            Target::Near { lane, depth, time, reach_ns } => {
                (lane, self.finder(lane).near(time, reach_ns, depth)?)
            }
            Target::Call(lane, call) => (lane, Some(call)),
            Target::CallAround(event) => (event.lane, self.call_around(event)?),
            Target::Neighbour(lane, call, direction) => {
                (lane, self.finder(lane).neighbour(call, direction)?)
            }
            Target::AsyncSlice(slice) => return Ok(Some(Details::AsyncSlice(slice))),
            Target::Message(message) => {
                return Ok(Some(Details::Message(self.message_details(message)?)));
            }
            Target::Collective { comm, sequence, exit } => {
                return Ok(self.find_collective(comm, sequence, exit)?.map(Details::Collective));
            }
        };
        match call {
            Some(call) => Ok(Some(Details::Call(self.call_details(lane, call)?))),
            None => Ok(None),
        }
    }

    fn finder(&self, lane: LaneId) -> CallFinder<'_> {
        CallFinder { lane: self.index.lane(lane), cancel: self.cancel }
    }

    fn call_around(&self, event: EventPosition) -> Result<Option<Call>> {
        self.index.lane(event.lane).call_around(event)
    }

    fn group_of(&self, call: Call) -> Group {
        self.index.groups[call.region.index()]
    }

    fn message_details(&self, message: Message) -> Result<MessageDetails> {
        let mut calls = [None; 4];
        for (call, event) in calls.iter_mut().zip(message.positions()) {
            *call = self.call_around(event)?;
        }
        Ok(MessageDetails { message, calls })
    }

    fn find_collective(
        &self,
        comm: CommId,
        sequence: u64,
        exit: EventPosition,
    ) -> Result<Option<Collective>> {
        let mut found = None;
        let instant = Span::through(exit.time, exit.time);
        self.scan(self.tiers::<Collective>(), exit.lane, instant, |collective: Collective| {
            if collective.comm == comm
                && collective.sequence == sequence
                && collective.members.iter().any(|member| member.endpoint.finish == exit)
            {
                found = Some(collective);
            }
        })?;
        Ok(found)
    }

    fn call_details(&self, lane: LaneId, call: Call) -> Result<CallDetails> {
        let inside = self.time_by_region(lane, call)?;

        let mut messages = CappedList::new(MAX_LISTED_MESSAGES);
        let mut collectives = CappedList::new(MAX_LISTED_COLLECTIVES);
        if self.may_communicate(call) {
            self.find_messages(lane, call, &mut messages)?;
            self.find_collectives(lane, call, &mut collectives)?;
        }
        let mut operations = CappedList::new(MAX_LISTED_FILE_OPERATIONS);
        // A call around many others could span millions of operations, none of them its own.
        if inside.len() <= 2 {
            self.find_file_operations(lane, call, &mut operations)?;
        }
        let gpu_links = self.find_gpu_links(lane, call)?;
        Ok(CallDetails {
            lane,
            call,
            callers: self.finder(lane).callers(call)?,
            inside,
            unlisted: messages.left_out + collectives.left_out + operations.left_out,
            messages: messages.items,
            collectives: collectives.items,
            operations: operations.items,
            gpu_links: gpu_links.items,
            unlisted_gpu_links: gpu_links.left_out,
            chain: self.wait_chain(lane, call)?,
            node: self.node_details(lane, call)?.map(Box::new),
        })
    }

    /// Returns the exclusive time of each region during a call, largest first.
    fn time_by_region(&self, lane: LaneId, call: Call) -> Result<Vec<(RegionId, i64)>> {
        let mut profile = ProfileAccumulator::new(self.index.groups.len());
        self.index.lane(lane).tally(Span::new(call.start, call.end), &mut profile)?;
        let mut times = Vec::new();
        for (region, total) in profile.totals() {
            if total.exclusive_ns > 0 {
                times.push((region, total.exclusive_ns));
            }
        }
        times.sort_by_key(|&(region, ns)| (-ns, region));
        Ok(times)
    }

    fn may_communicate(&self, call: Call) -> bool {
        // An inferred receive ends in an MPI call that has no record of it.
        let has_inferred = self.index.links().is_some_and(|links| links.counts.inferred > 0);
        call.communicates || (has_inferred && self.group_of(call) == Group::Mpi)
    }

    fn find_messages(
        &self,
        lane: LaneId,
        call: Call,
        list: &mut CappedList<Message>,
    ) -> Result<()> {
        self.scan(self.tiers::<Message>(), lane, call.span(), |message: Message| {
            if message.positions().iter().any(|event| event.is_in(lane, call)) {
                list.push(message);
            }
        })?;
        list.items.sort_by_key(|message| {
            let (sent, _) = message.arrow();
            (sent.time, message.from, message.to, message.tag)
        });
        Ok(())
    }

    fn find_collectives(
        &self,
        lane: LaneId,
        call: Call,
        list: &mut CappedList<Collective>,
    ) -> Result<()> {
        self.scan(self.tiers::<Collective>(), lane, call.span(), |collective: Collective| {
            let mut endpoints = collective.members.iter().map(|member| member.endpoint);
            if endpoints.any(|end| end.start.is_in(lane, call) || end.finish.is_in(lane, call)) {
                list.push(collective);
            }
        })?;
        list.items.sort_by_key(|collective| (collective.comm, collective.sequence));
        Ok(())
    }

    fn find_gpu_links(&self, lane: LaneId, call: Call) -> Result<CappedList<LinkedCall>> {
        let role = self.index.roles[call.region.index()];
        let is_operator = matches!(role, RegionRole::Operator | RegionRole::Backward);
        let mut links = CappedList::new(MAX_LISTED_GPU_LINKS);
        if is_operator || matches!(self.group_of(call), Group::Gpu | Group::ThreadWait | Group::Mpi)
        {
            self.scan(self.tiers::<GpuLink>(), lane, call.span(), |link: GpuLink| {
                let is_inside = link.from.lane == lane
                    && link.from.enter_index >= call.enter_index
                    && link.from.time <= call.end
                    && link.from.open_calls > call.depth + 1;
                let is_launch = link.kind == GpuLinkKind::Launch;
                if matches!(link.kind, GpuLinkKind::BackwardStart | GpuLinkKind::BackwardEnd) {
                    // They only join two threads of the host.
                } else if link.to.is_in(lane, call) {
                    links.push((link, false));
                } else if link.from.is_in(lane, call) || (is_operator && is_launch && is_inside) {
                    links.push((link, true));
                }
            })?;
        }
        let mut items = Vec::new();
        for (link, is_effect) in links.items {
            let far_end = if is_effect { link.to } else { link.from };
            let Some(call) = self.call_around(far_end)? else { continue };
            let is_launch = link.kind == GpuLinkKind::Launch && !is_effect;
            let caller =
                if is_launch { self.finder(far_end.lane).callers(call)?.pop() } else { None };
            items.push(LinkedCall { link, is_effect, call, caller });
        }
        items.sort_by_key(|linked| (linked.is_effect, linked.call.start));
        Ok(CappedList { items, capacity: links.capacity, left_out: links.left_out })
    }

    fn find_file_operations(
        &self,
        lane: LaneId,
        call: Call,
        list: &mut CappedList<AsyncSlice>,
    ) -> Result<()> {
        let Some(links) = self.index.links() else {
            return Ok(());
        };
        self.scan(
            &links.async_slices[AsyncSliceFamily::Files as usize],
            lane,
            call.span(),
            |operation: AsyncSlice| {
                if operation.endpoint.start.is_in(lane, call) {
                    list.push(operation);
                }
            },
        )?;
        list.items.sort_by_key(|operation| operation.endpoint.start.time);
        Ok(())
    }

    /// There are none until the import is finished.
    fn tiers<T: LinkRecord>(&self) -> &[Series] {
        self.index.links().map(T::tiers).unwrap_or_default()
    }

    /// Visits at least those records of `tiers` that have an event on `lane` within `span`.
    fn scan<T: LinkRecord>(
        &self,
        tiers: &[Series],
        lane: LaneId,
        span: Span,
        mut visit: impl FnMut(T),
    ) -> Result<()> {
        let is_wanted = |bounds: &Bounds| bounds.touches(span) && bounds.lanes.contains(lane);
        for tier in tiers {
            T::scan(tier, &self.index.segments, self.cancel, is_wanted, &mut visit)?;
        }
        Ok(())
    }

    fn wait_chain(&self, lane: LaneId, call: Call) -> Result<Option<Chain>> {
        let can_wait = matches!(self.group_of(call), Group::Mpi | Group::ThreadWait | Group::Gpu);
        match self.waits {
            Some(waits) if can_wait => waits.chain(self.index, lane, call, self.cancel),
            _ => Ok(None),
        }
    }

    fn node_details(&self, lane: LaneId, call: Call) -> Result<Option<NodeDetails>> {
        let Some(graph) = self.graph else {
            return Ok(None);
        };
        let Some(node) = graph.nodes.at(lane, GraphNode::step_at(call.start))? else {
            return Ok(None);
        };
        let call = timed_call(graph, lane, node)?;
        let cone = graph.cone(lane, node.step, self.cancel)?;
        Ok(Some(NodeDetails { node, call, cone }))
    }
}

/// Returns the call on the timeline that a node of the event graph stands for.
pub(super) fn timed_call(graph: Graph, lane: LaneId, node: GraphNode) -> Result<Option<Call>> {
    match node.real_position(lane) {
        Some(event) => graph.timed.lane(lane).call_around(event),
        None => Ok(None),
    }
}
