//! Turns the ends of links into the ports of each lane: finds their MPI calls, and groups them
//! into nodes.

use super::link_ends::{LinkEnd, visit_link_ends};
use super::ports::{Port, Role};
use crate::model::{
    Call, Cancel, Definitions, EventPosition, Group, LaneId, Lanes, Region, RegionId, RegionRole,
    Result, Span,
};
use crate::store::{
    Excerpt, ExternalSorter, Index, LaneReader, MergeReader, RecordWriter, SegmentWriter, Series,
};
use std::cell::Cell;
use strum::VariantArray;

/// The calls of this many ends are looked up in one excerpt of their lane.
const ENDS_PER_BATCH: usize = 2048;
/// An excerpt stops growing at this many stack events. Calls beyond it are looked up one by one.
const MAX_EXCERPT_EVENTS: usize = 1 << 19;

/// Adds a region for each role, after the trace's own. They name the nodes outside any MPI call.
pub(crate) fn add_regions(definitions: &mut Definitions) {
    for role in Role::VARIANTS {
        let name = match role {
            Role::Local => "(one-sided)",
            Role::Send => "(send)",
            Role::Receive => "(receive)",
            Role::Collective => "(collective)",
        };
        definitions.regions.push(Region::without_source(name, RegionRole::OtherMpi));
    }
}

/// Returns the region that `add_regions` adds for a role.
fn placeholder_region(index: &Index, role: Role) -> RegionId {
    let trace_region_count = index.groups.len();
    RegionId((trace_region_count + role as usize) as u32)
}

/// Writes the ports of `lanes` to `scratch`, and returns a series for each lane.
pub(crate) fn gather_ports(
    index: &Index,
    lanes: Lanes,
    memory_bytes: usize,
    scratch: &mut SegmentWriter,
    cancel: &Cancel,
) -> Result<Vec<Series>> {
    let mut sorter = ExternalSorter::new(memory_bytes);
    visit_link_ends(index, cancel, |end| {
        if lanes.contains(end.lane) {
            sorter.push(end, scratch);
        }
    })?;
    let sorted = sorter.finish(scratch)?;

    let mut gatherer = PortGatherer {
        index,
        ends: sorted.read(scratch.segments())?,
        batch: Vec::new(),
        excerpt: Excerpt::default(),
    };
    let mut ports = Vec::new();
    for lane in lanes.iter() {
        ports.push(gatherer.write_lane(lane, scratch, cancel)?);
    }
    scratch.flush()?;
    Ok(ports)
}

/// Reads the sorted ends of links, one lane after another.
struct PortGatherer<'a> {
    index: &'a Index,
    ends: MergeReader<'a, LinkEnd>,
    batch: Vec<LinkEnd>,
    /// The stack events around the ends in `batch`.
    excerpt: Excerpt,
}

impl PortGatherer<'_> {
    fn write_lane(
        &mut self,
        lane: LaneId,
        scratch: &mut SegmentWriter,
        cancel: &Cancel,
    ) -> Result<Series> {
        let reader = self.index.lane(lane);
        let mut writer = RecordWriter::default();
        let mut grouper = NodeGrouper::default();
        loop {
            cancel.check()?;
            let Some(span) = self.read_batch(lane)? else { break };
            self.load_excerpt(&reader, span)?;
            for end in &self.batch {
                let role = end.operation.role();
                let call = self.mpi_call_around(end, &reader)?;
                let call_position = call.map(|call| call.enter_index);
                let (region, span) = match call {
                    Some(call) => (call.region, Span::new(call.start, call.end)),
                    None => (placeholder_region(self.index, role), Span::new(end.time, end.time)),
                };
                let port = Port {
                    link: end.link,
                    operation: end.operation,
                    starts_node: grouper.add_port(call_position, role),
                    region,
                    call: call_position,
                    span,
                };
                writer.push(&port, scratch);
            }
        }
        Ok(writer.finish(scratch))
    }

    /// Reads the next ends of a lane. Returns the time that they cover, or `None` if there are
    /// none.
    fn read_batch(&mut self, lane: LaneId) -> Result<Option<Span>> {
        self.batch.clear();
        while self.batch.len() < ENDS_PER_BATCH
            && let Some(end) = self.ends.next_if(|end| end.lane == lane)?
        {
            self.batch.push(end);
        }
        let first_and_last = self.batch.first().zip(self.batch.last());
        Ok(first_and_last.map(|(first, last)| Span::through(first.time, last.time)))
    }

    fn load_excerpt(&mut self, reader: &LaneReader, span: Span) -> Result<()> {
        let event_count = Cell::new(0);
        reader.excerpt(span, &mut self.excerpt, |more_events| {
            let may_grow = event_count.get() < MAX_EXCERPT_EVENTS;
            event_count.set(event_count.get() + more_events);
            may_grow
        })?;
        Ok(())
    }

    /// Returns the innermost call around an end, if that is an MPI call.
    fn mpi_call_around(&self, end: &LinkEnd, reader: &LaneReader) -> Result<Option<Call>> {
        let is_mpi = |region: RegionId| self.index.groups[region.index()] == Group::Mpi;
        let Some(step) = end.call() else { return Ok(None) };
        // Other calls can be long, so it pays not to search for their leave.
        if self.excerpt.event(step).is_some_and(|enter| !is_mpi(enter.region())) {
            return Ok(None);
        }
        let mut call = self.excerpt.call(step, 0);
        if call.is_none() {
            let position =
                EventPosition { lane: end.lane, time: end.time, open_calls: 1, enter_index: step };
            call = reader.call_around(position)?;
        }
        Ok(call.filter(|call| is_mpi(call.region)))
    }
}

/// Groups the ports of one lane into nodes.
///
/// A call is one node, except that what it sends is a node before what it waits for. A port
/// outside any call is a node of its own.
#[derive(Default)]
struct NodeGrouper {
    open_node: Option<OpenNode>,
}

#[derive(Clone, Copy)]
struct OpenNode {
    call: u64,
    /// The highest role among its ports so far.
    role: Role,
}

impl NodeGrouper {
    /// Adds the next port, and returns whether it starts a node.
    fn add_port(&mut self, call: Option<u64>, role: Role) -> bool {
        if let Some(node) = &mut self.open_node
            && call == Some(node.call)
            && can_share_node(node.role, role)
        {
            node.role = node.role.max(role);
            return false;
        }
        self.open_node = call.map(|call| OpenNode { call, role });
        true
    }
}

fn can_share_node(earlier: Role, later: Role) -> bool {
    matches!(
        (earlier, later),
        (Role::Local, _)
            | (_, Role::Local)
            | (Role::Send, Role::Send)
            | (Role::Receive, Role::Receive | Role::Collective)
    )
}
