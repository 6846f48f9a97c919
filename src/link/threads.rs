//! Processes with several lanes. Any thread may complete another's request, so their exchanges are
//! set aside while the lanes are read, and merged by time afterwards.

use super::requests::Process;
use super::router::Router;
use super::spill::SPILL_CHUNK_BYTES;
use crate::model::{
    Cancel, CollectiveCall, CollectiveOp, CommId, Diagnostics, Envelope, Exchange, Handle, LaneId,
    Rank, Result, Root, Site, Time,
};
use crate::store::{Packed, RecordReader, RecordWriter, Series, pair, unpair};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

const MERGE_BATCH: usize = 4096;

/// One lane's exchanges, set aside.
#[derive(Default)]
pub(crate) struct Deferred(RecordWriter<(Site, Exchange)>);

impl Deferred {
    pub fn push(&mut self, exchanges: &[(Site, Exchange)], router: &mut Router) {
        exchanges.iter().for_each(|exchange| self.0.push(exchange, &mut router.scratch));
    }

    pub fn finish(mut self, router: &mut Router) -> Series {
        self.0.finish(&mut router.scratch)
    }
}

/// Routes the exchanges of one process's lanes. Among equal times, the earlier lane goes first.
pub(crate) fn merge_threads(
    rank: Rank,
    lanes: &[Series],
    router: &mut Router,
    cancel: &Cancel,
) -> Result<Diagnostics> {
    let reader = |series| (RecordReader::new(series, router.scratch.segments()), VecDeque::new());
    let mut lanes: Vec<(RecordReader, VecDeque<(Site, Exchange)>)> =
        lanes.iter().map(reader).collect();
    let mut process = Process::new(router.definitions, rank);
    // A lane's first turn only loads it.
    let mut turns: BinaryHeap<_> = (0..lanes.len()).map(|lane| Reverse((Time(-1), lane))).collect();
    let mut merged = Vec::new();
    while let Some(Reverse((_, lane))) = turns.pop() {
        let (reader, loaded) = &mut lanes[lane];
        merged.extend(loaded.pop_front());
        if loaded.is_empty() {
            reader.chunk(|exchange| loaded.push_back(exchange))?;
        }
        turns.extend(loaded.front().map(|(site, _)| Reverse((site.time, lane))));
        if merged.len() == MERGE_BATCH || turns.is_empty() {
            cancel.check()?;
            process.push(&merged, router);
            merged.clear();
        }
    }
    Ok(process.finish(router))
}

impl Packed for (Site, Exchange) {
    /// Time and step; a request, message or time; the variant; and five words of envelope or call.
    type Words = [u64; 10];
    const MOVING: usize = 3;
    const CHUNK_BYTES: usize = SPILL_CHUNK_BYTES;

    fn pack(&self) -> [u64; 10] {
        let sized = |e: Envelope, bytes| [e.comm.0.into(), e.peer.into(), e.tag.into(), bytes, 0];
        let whole = |call: CollectiveCall| {
            let root = match call.root {
                Root::None => 0,
                Root::Own => 1,
                Root::Peer(peer) => u64::from(peer) + 2,
            };
            [call.comm.0.into(), root, call.op.0.into(), call.bytes_sent, call.bytes_received]
        };
        let (variant, id, rest) = match self.1 {
            Exchange::Send { envelope, bytes, request } => {
                (u64::from(request.is_some()), request.unwrap_or(0), sized(envelope, bytes))
            }
            Exchange::Receive { envelope, bytes, request } => {
                (2 + u64::from(request.is_some()), request.unwrap_or(0), sized(envelope, bytes))
            }
            Exchange::SendComplete { request } => (4, request, [0; 5]),
            Exchange::PostReceive { request } => (5, request, [0; 5]),
            Exchange::Cancel { request } => (6, request, [0; 5]),
            Exchange::MatchedProbe { envelope, message } => (7, message, sized(envelope, 0)),
            Exchange::PostProbed { message, request } => (8, request, [0, 0, 0, message, 0]),
            Exchange::ReceiveProbed { handle, bytes } => match handle {
                Handle::Request(id) => (9, id, [0, 0, 0, bytes, 0]),
                Handle::Message(id) => (10, id, [0, 0, 0, bytes, 0]),
            },
            Exchange::Collective { call, start } => (11, start.0 as u64, whole(call)),
            Exchange::PostCollective { request } => (12, request, [0; 5]),
            Exchange::CollectiveComplete { call, request } => (13, request, whole(call)),
        };
        let (Site { lane, time, open_calls, step }, [a, b, c, d, e]) = (self.0, rest);
        [time.0 as u64, step, id, pair(lane.0, open_calls), variant, a, b, c, d, e]
    }

    fn unpack(&[time, step, id, place, variant, a, b, c, bytes, e]: &[u64; 10]) -> Self {
        let comm = CommId(a as u32);
        let envelope = Envelope { comm, peer: b as u32, tag: c as u32 };
        let call = CollectiveCall {
            op: CollectiveOp(c as u8),
            comm,
            root: match b {
                0 => Root::None,
                1 => Root::Own,
                _ => Root::Peer((b - 2) as u32),
            },
            bytes_sent: bytes,
            bytes_received: e,
        };
        let request = (variant % 2 == 1).then_some(id);
        let exchange = match variant {
            0 | 1 => Exchange::Send { envelope, bytes, request },
            2 | 3 => Exchange::Receive { envelope, bytes, request },
            4 => Exchange::SendComplete { request: id },
            5 => Exchange::PostReceive { request: id },
            6 => Exchange::Cancel { request: id },
            7 => Exchange::MatchedProbe { envelope, message: id },
            8 => Exchange::PostProbed { message: bytes, request: id },
            9 => Exchange::ReceiveProbed { handle: Handle::Request(id), bytes },
            10 => Exchange::ReceiveProbed { handle: Handle::Message(id), bytes },
            11 => Exchange::Collective { call, start: Time(id as i64) },
            12 => Exchange::PostCollective { request: id },
            _ => Exchange::CollectiveComplete { call, request: id },
        };
        let (lane, open_calls) = unpair(place);
        (Site { lane: LaneId(lane), time: Time(time as i64), open_calls, step }, exchange)
    }
}
