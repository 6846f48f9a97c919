//! Goes through the streams of a process, and adds up what runs on any of them (a sweep line).

use super::gaps::{Gap, GapExplainer, HostWait};
use crate::analysis::query::QueryContext;
use crate::model::{
    EventPosition, GpuLink, GpuLinkKind, LaneId, Lanes, Message, Rank, RegionRole, Result, Span,
    Time,
};
use crate::store::{Bounds, LinkRecord};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The streams are read in pieces of about so many events, which bounds the memory.
const EVENTS_PER_PIECE: u64 = 1 << 18;

/// The times of one rank's GPU. Where streams overlap, that time counts once.
#[derive(Clone, Copy, Default)]
pub(in crate::analysis) struct GpuUsage {
    pub compute_ns: i64,
    pub communication_ns: i64,
    /// Both at once.
    pub overlap_ns: i64,
    /// The part of the communication that is waiting for other ranks.
    pub waiting_ns: i64,
    /// The part of that during which nothing is computed.
    pub exposed_waiting_ns: i64,
    /// Copies during which no kernel runs.
    pub memory_only_ns: i64,
    pub idle_ns: i64,
}

impl GpuUsage {
    pub fn exposed_communication_ns(&self) -> i64 {
        self.communication_ns - self.overlap_ns
    }

    pub fn busy_ns(&self) -> i64 {
        self.compute_ns + self.exposed_communication_ns() + self.memory_only_ns
    }

    fn add(&mut self, running: &[i32; 4], ns: i64) {
        let [computes, communicates, waits, copies] = running.map(|count| count > 0);
        let ns_if = |condition: bool| if condition { ns } else { 0 };
        self.compute_ns += ns_if(computes);
        self.communication_ns += ns_if(communicates);
        self.overlap_ns += ns_if(computes && communicates);
        self.waiting_ns += ns_if(communicates && waits);
        self.exposed_waiting_ns += ns_if(communicates && waits && !computes);
        self.memory_only_ns += ns_if(copies && !computes && !communicates);
        self.idle_ns += ns_if(!copies && !computes && !communicates);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    Compute,
    Communication,
    Waiting,
    Copy,
}

/// What the passes over all ranks share.
pub(in crate::analysis) struct GpuSurvey<'a> {
    context: &'a QueryContext<'a>,
    /// By lane, when a stream waits for other ranks.
    stream_waits: BTreeMap<LaneId, Vec<Span>>,
    /// OTF2 records a copy as a one-sided transfer, and not as a call on a stream.
    copies: FxHashMap<Rank, Vec<Span>>,
}

/// The links that end in one piece.
#[derive(Default)]
struct PieceLinks {
    /// By the start of the work.
    launches: FxHashMap<Time, EventPosition>,
    /// In the order of their ends. Those that no gap has taken yet may be from the piece before.
    host_waits: Vec<HostWait>,
}

impl<'a> GpuSurvey<'a> {
    pub fn new(
        context: &'a QueryContext<'a>,
        stream_waits: BTreeMap<LaneId, Vec<Span>>,
    ) -> Result<GpuSurvey<'a>> {
        let definitions = context.definitions();
        let mut copies: FxHashMap<Rank, Vec<Span>> = FxHashMap::default();
        if definitions.comms.iter().any(|comm| !comm.peer_lanes.is_empty()) {
            context.visit_records(Span::ALL, |message: Message| {
                if !definitions.comm(message.comm).peer_lanes.is_empty() && !message.is_inferred {
                    let (start, end) = message.arrow();
                    copies.entry(message.from).or_default().push(Span::new(start.time, end.time));
                }
            })?;
        }
        Ok(GpuSurvey { context, stream_waits, copies })
    }

    /// Returns the time from a rank's first work on a GPU to its last, if it has any.
    pub fn life_of(&self, rank: Rank) -> Option<Span> {
        let streams = self.streams_of(rank).into_iter();
        let work = streams.filter_map(|lane| self.context.index.gpu_work(lane));
        let copies = self.copies.get(&rank).into_iter().flatten().copied();
        work.chain(copies).reduce(Span::hull)
    }

    /// Returns a rank's usage in `span`. If there is a `visit`, it is given each gap.
    pub fn usage_of(
        &self,
        rank: Rank,
        span: Span,
        mut visit: Option<&mut dyn FnMut(Gap)>,
    ) -> Result<GpuUsage> {
        let lanes = self.context.definitions().processes[rank.index()].lanes;
        let streams = self.streams_of(rank);
        let events: u64 =
            streams.iter().map(|&lane| self.context.index.lane(lane).info().events).sum();
        let piece_ns = span.ns() / (events / EVENTS_PER_PIECE + 1) as i64 + 1;
        let mut usage = GpuUsage::default();
        let mut explainer = GapExplainer::new(self.context, lanes);
        let mut links = PieceLinks::default();
        let mut idle_since = span.start;
        let mut end_gap = |gap: Span, links: &PieceLinks| {
            let Some(visit) = visit.as_mut().filter(|_| !gap.is_empty()) else { return Ok(()) };
            let launch = links.launches.get(&gap.end).copied();
            let ending_by = |time| links.host_waits.partition_point(|wait| wait.end.time <= time);
            let waits = &links.host_waits[ending_by(gap.start + -1)..ending_by(gap.end)];
            let longest_wait = waits.iter().copied().max_by_key(|wait| wait.blocked_ns);
            explainer.explain(gap, launch, longest_wait).map(visit)
        };

        let mut now = span.start;
        while now < span.end {
            let piece = Span::new(now, span.end.min(now + piece_ns));
            self.read_links(lanes, piece, idle_since, &mut links)?;
            let mut running = [0; 4];
            for (time, change, work) in self.edges(rank, &streams, piece)? {
                usage.add(&running, time - now);
                now = time;
                if running == [0; 4] {
                    end_gap(Span::new(idle_since, now), &links)?;
                }
                running[work as usize] += change;
                idle_since = now;
            }
            usage.add(&running, piece.end - now);
            now = piece.end;
        }
        end_gap(Span::new(idle_since, span.end), &links)?;
        Ok(usage)
    }

    fn streams_of(&self, rank: Rank) -> Vec<LaneId> {
        let definitions = self.context.definitions();
        let has_work = |&lane: &LaneId| self.context.index.gpu_work(lane).is_some();
        definitions.processes[rank.index()].lanes.iter().filter(has_work).collect()
    }

    /// Returns when each kind of work begins and ends in a piece, in the order of time.
    fn edges(&self, rank: Rank, streams: &[LaneId], piece: Span) -> Result<Vec<(Time, i32, Work)>> {
        let index = self.context.index;
        let mut edges = Vec::new();
        let mut add = |work: Work, span: Span| {
            let part = span.intersect(piece);
            // Work of no length still ends a gap.
            if !part.is_empty() || (span.is_empty() && piece.contains(span.start)) {
                edges.extend([(part.start, 1, work), (part.end.max(part.start), -1, work)]);
            }
        };
        for &lane in streams {
            index.lane(lane).calls(piece, self.context.cancel, |call| {
                let span = Span::new(call.start, call.end);
                match index.roles[call.region.index()] {
                    RegionRole::Kernel => add(Work::Compute, span),
                    RegionRole::CommunicationKernel => add(Work::Communication, span),
                    RegionRole::GpuCopy => add(Work::Copy, span),
                    _ => {}
                }
            })?;
            for &span in self.stream_waits.get(&lane).into_iter().flatten() {
                add(Work::Waiting, span);
            }
        }
        for &span in self.copies.get(&rank).into_iter().flatten() {
            add(Work::Copy, span);
        }
        edges.sort_unstable_by_key(|&(time, change, _)| (time, -change));
        Ok(edges)
    }

    fn read_links(
        &self,
        lanes: Lanes,
        piece: Span,
        idle_since: Time,
        links: &mut PieceLinks,
    ) -> Result<()> {
        let index = self.context.index;
        let Some(all) = index.links() else { return Ok(()) };
        links.launches.clear();
        links.host_waits.retain(|wait| wait.end.time >= idle_since);
        let is_wanted = |bounds: &Bounds| bounds.touches(piece) && bounds.lanes.overlaps(lanes);
        GpuLink::scan(&all.gpu_links, &index.segments, self.context.cancel, is_wanted, |link| {
            if !lanes.contains(link.to.lane) || !piece.contains(link.to.time) {
                return;
            }
            if link.kind == GpuLinkKind::Launch {
                links.launches.insert(link.to.time, link.from);
            } else if link.kind == GpuLinkKind::HostWait {
                links
                    .host_waits
                    .push(HostWait { end: link.to, blocked_ns: link.from.time - link.ready });
            }
        })?;
        links.host_waits.sort_by_key(|wait| wait.end.time);
        Ok(())
    }
}
