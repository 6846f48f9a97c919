//! Gives out the steps. At each, every lane whose next node has all that it needs places it.

use super::ports::{IS_INFERRED, IS_STUB, Port, Role};
use crate::model::{
    Collective, CollectiveOp, CommId, Definitions, Diagnostics, End, LaneId, Lanes, Member,
    Message, MessageKind, Oddity, Rank, Result, Site, Time, units,
};
use crate::store::{
    GraphNode, LinkWriter, RecordReader, RecordWriter, SegmentWriter, Segments, Series, unpair,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// With this many messages under way, senders hold back while others can go on. That bounds the memory.
const MOST_UNDER_WAY: usize = 1 << 19;

/// A lane that has just sent lets the others send for up to this many steps before it receives. So
/// the receives of an exchange stand in one column, however many neighbours each rank has.
const PATIENCE: u64 = 32;

struct Lane<'a> {
    reader: RecordReader<'a>,
    ahead: VecDeque<Port>,
    /// The ports of its next node. Empty at its end.
    next: Vec<Port>,
    /// How many of their messages have not been sent.
    missing: usize,
    joined: Option<LaneId>,
    placed: u64,
    /// The step of its last node, if that sent.
    sent_at: Option<u64>,
    nodes: RecordWriter<GraphNode>,
}

impl Lane<'_> {
    fn join(&self) -> Option<&Port> {
        self.next.iter().find(|port| port.role == Role::Join)
    }

    fn has(&self, role: Role) -> bool {
        self.next.iter().any(|port| port.role == role)
    }

    fn exit(&self) -> Option<Time> {
        self.next.first().map(|port| port.span.end)
    }

    /// In its next node, if that is placed at `step`: at the start, in the middle or at the end.
    fn site(&self, lane: LaneId, step: u64, halves: i64) -> Site {
        let span = GraphNode::span_of(step);
        Site {
            lane,
            time: span.start + span.ns() * halves / 2,
            open_calls: 1,
            step: 2 * self.placed,
        }
    }
}

fn is_edge(port: &Port, role: Role) -> bool {
    port.role == role && unpair(port.about[2]).1 & IS_STUB == 0
}

struct Stepper<'a> {
    definitions: &'a Definitions,
    lanes: Vec<Lane<'a>>,
    /// The lanes that place a node at the next step.
    ready: Vec<LaneId>,
    under_way: FxHashMap<u64, Site>,
    awaited: FxHashMap<u64, LaneId>,
    /// Messages that were let go to break a cycle, before they were sent.
    dropped: FxHashSet<u64>,
    /// The members that have come to each collective, and how many have gone on without the rest.
    gatherings: FxHashMap<u64, (Vec<LaneId>, u32)>,
    diagnostics: Diagnostics,
}

impl Stepper<'_> {
    fn advance(&mut self, id: LaneId) -> Result<()> {
        let lane = &mut self.lanes[id.index()];
        lane.next.clear();
        lane.joined = None;
        while !lane.ahead.is_empty() || lane.reader.chunk(|port| lane.ahead.push_back(port))? {
            let Some(port) =
                lane.ahead.pop_front_if(|port| lane.next.is_empty() || !port.starts_node)
            else {
                break;
            };
            if is_edge(&port, Role::Receive) && !self.under_way.contains_key(&port.id) {
                self.awaited.insert(port.id, id);
                lane.missing += 1;
            }
            lane.next.push(port);
        }
        if lane.missing == 0 && !lane.next.is_empty() {
            self.arrive(id);
        }
        Ok(())
    }

    /// A lane has all its messages.
    fn arrive(&mut self, id: LaneId) {
        let Some(&Port { id: key, about, .. }) = self.lanes[id.index()].join() else {
            return self.ready.push(id);
        };
        let (members, gone) = self.gatherings.entry(key).or_default();
        members.push(id);
        if members.len() as u32 + *gone == unpair(about[2]).1
            && let Some((members, _)) = self.gatherings.remove(&key)
        {
            self.release(members);
        }
    }

    fn release(&mut self, members: Vec<LaneId>) {
        let first = members.iter().min().copied();
        members.iter().for_each(|member| self.lanes[member.index()].joined = first);
        self.ready.extend(members);
    }

    /// Frees the node that really ended first. False if all lanes are at their ends.
    fn break_cycle(&mut self) -> bool {
        let blocked =
            self.lanes.iter().zip(0..).filter_map(|(lane, id)| Some((lane.exit()?, LaneId(id))));
        let Some((time, id)) = blocked.min() else { return false };
        self.diagnostics.report(Oddity::GraphCycle, || {
            format!("{} at {}", self.definitions.lane_title(id), units::instant(time, 1))
        });
        let lane = &mut self.lanes[id.index()];
        if std::mem::take(&mut lane.missing) > 0 {
            let receives = lane.next.iter().filter(|port| port.role == Role::Receive);
            self.dropped.extend(
                receives.map(|port| port.id).filter(|key| self.awaited.remove(key).is_some()),
            );
            self.arrive(id);
        } else if let Some((members, gone)) =
            lane.join().and_then(|port| self.gatherings.get_mut(&port.id))
        {
            *gone += members.len() as u32;
            let members = std::mem::take(members);
            self.release(members);
        }
        true
    }

    fn message(&self, lane: LaneId, port: &Port, [send, receive]: [Option<Site>; 2]) -> Message {
        let ((comm, tag), (other, flags), own) =
            (unpair(port.about[0]), unpair(port.about[2]), self.definitions.lane(lane).rank);
        let (from, to) =
            if port.role == Role::Send { (own, Rank(other)) } else { (Rank(other), own) };
        let (send, receive, kind) =
            (send.map(End::at), receive.map(End::at), MessageKind::ALL[flags as usize % 4]);
        Message {
            from,
            to,
            comm: CommId(comm),
            tag,
            bytes: port.about[1],
            send,
            receive,
            kind,
            is_inferred: flags & IS_INFERRED != 0,
            sparsity: 0,
        }
    }

    fn exchange(&mut self, id: LaneId, step: u64, links: &mut LinkWriter, out: &mut SegmentWriter) {
        let [head, tail] = [0, 2].map(|halves| self.lanes[id.index()].site(id, step, halves));
        for position in 0..self.lanes[id.index()].next.len() {
            let port = self.lanes[id.index()].next[position];
            if port.role == Role::Receive {
                let send = self.under_way.remove(&port.id);
                links.message(self.message(id, &port, [send, Some(head)]), out);
            } else if is_edge(&port, Role::Send) && !self.dropped.remove(&port.id) {
                self.under_way.insert(port.id, tail);
                if let Some(receiver) = self.awaited.remove(&port.id) {
                    self.lanes[receiver.index()].missing -= 1;
                    if self.lanes[receiver.index()].missing == 0 {
                        self.arrive(receiver);
                    }
                }
            } else if port.role == Role::Send {
                links.message(self.message(id, &port, [Some(tail), None]), out);
            }
        }
    }

    /// `now` is in the order of the lanes.
    fn collectives(&self, now: &[LaneId], step: u64, mut each: impl FnMut(&Collective)) {
        let mut members: Vec<_> =
            now.iter().filter_map(|&id| Some((self.lanes[id.index()].joined?, id))).collect();
        members.sort_by_key(|(first, _)| *first);
        for same in members.chunk_by(|a, b| a.0 == b.0) {
            let Some(&Port { about: [call, sequence, root], .. }) =
                self.lanes[same[0].1.index()].join()
            else {
                continue;
            };
            let member = |&(_, id): &(_, LaneId)| Member {
                end: End::at(self.lanes[id.index()].site(id, step, 1)),
                ..Member::default()
            };
            let (comm, op) = unpair(call);
            each(&Collective {
                comm: CommId(comm),
                sequence,
                op: CollectiveOp(op as u8),
                root: unpair(root).0.checked_sub(1).map(Rank),
                members: same.iter().map(member).collect(),
            });
        }
    }
}

/// Writes the links to `out` and the nodes to `nodes_out`, and returns the nodes of each lane.
/// `tick` is told how many ports are done, now and then.
pub(crate) fn place_nodes(
    definitions: &Definitions,
    (ports, scratch): (&[Series], &Segments),
    links: &mut LinkWriter,
    (out, nodes_out): (&mut SegmentWriter, &mut SegmentWriter),
    tick: impl Fn(u64) -> Result<()>,
) -> Result<(Vec<Series>, Diagnostics)> {
    let lane = |series| Lane {
        reader: RecordReader::new(series, scratch),
        ahead: VecDeque::new(),
        next: Vec::new(),
        missing: 0,
        joined: None,
        placed: 0,
        sent_at: None,
        nodes: RecordWriter::default(),
    };
    let (under_way, awaited, dropped, gatherings, diagnostics) = Default::default();
    let mut stepper = Stepper {
        definitions,
        lanes: ports.iter().map(lane).collect(),
        ready: Vec::new(),
        under_way,
        awaited,
        dropped,
        gatherings,
        diagnostics,
    };
    Lanes::new(0, ports.len() as u32).iter().try_for_each(|lane| stepper.advance(lane))?;
    let (mut now, mut done, mut told) = (Vec::new(), 0, 0);
    for step in 0.. {
        while stepper.ready.is_empty() && stepper.break_cycle() {}
        now.clear();
        std::mem::swap(&mut now, &mut stepper.ready);
        let lane = |id: &LaneId| &stepper.lanes[id.index()];
        let senders = now.iter().filter(|id| lane(id).has(Role::Send)).count();
        if (1..now.len()).contains(&senders) {
            let is_crowded = stepper.under_way.len() > MOST_UNDER_WAY;
            let holds_back = |lane: &Lane| match lane.has(Role::Send) {
                true => is_crowded,
                false => {
                    !is_crowded
                        && lane.joined.is_none()
                        && lane.sent_at.is_some_and(|sent| step < sent + PATIENCE)
                }
            };
            stepper.ready = now.extract_if(.., |id| holds_back(lane(id))).collect();
        }
        now.sort_unstable();
        let Some(earliest) = now.iter().filter_map(|id| stepper.lanes[id.index()].exit()).min()
        else {
            break;
        };
        stepper.collectives(&now, step, |collective| links.collective(collective, out));
        for &id in &now {
            stepper.exchange(id, step, links, out);
            let lane = &mut stepper.lanes[id.index()];
            let Port { region, call, span, .. } = lane.next[0];
            lane.nodes.push(
                &GraphNode {
                    step,
                    region,
                    call,
                    start: span.start,
                    late_ns: span.end - earliest,
                    joined: lane.joined,
                },
                nodes_out,
            );
            lane.sent_at = lane.has(Role::Send).then_some(step);
            (lane.placed, done) = (lane.placed + 1, done + lane.next.len() as u64);
        }
        now.iter().try_for_each(|&id| stepper.advance(id))?;
        if done > told + (1 << 17) {
            told = done;
            tick(done).and(out.check())?;
        }
    }
    let nodes = stepper.lanes.iter_mut().map(|lane| lane.nodes.finish(nodes_out)).collect();
    nodes_out.flush().map(|()| (nodes, stepper.diagnostics))
}
