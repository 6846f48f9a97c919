//! Recognises a lane that serves whoever is ready.
//!
//! Most traces do not say whether a receive used `MPI_ANY_SOURCE`. The sign of it is that the lane
//! never waits for one sender while the message of another is pending.

use super::edges::Edge;
use crate::model::{LaneId, Span, WaitKind};
use rustc_hash::FxHashMap;

/// With fewer receives, their order could be chance.
const MIN_RECEIVES: u64 = 8;
/// A message may be this long on its way, and so overtaken.
const MAX_LATENCY_NS: i64 = 50_000;
/// One wait in this many may pass over a pending message all the same.
const WAITS_PER_EXCEPTION: u64 = 20;
/// The order is irregular if one receive in this many follows another sender than it did before.
const RECEIVES_PER_CHANGE: u64 = 10;
/// Two neighbours are asked in all sorts of fixed orders.
const MIN_IRREGULAR_SENDERS: usize = 3;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Senders {
    #[default]
    None,
    Only(LaneId),
    Several,
}

#[derive(Clone, Copy)]
struct Sender {
    messages: u64,
    /// The sender of the message before its last one.
    follows: LaneId,
}

#[derive(Default)]
pub(super) struct ReceiveOrder {
    pub senders: Senders,
    /// From its first wait for one message to its last.
    pub span: Span,
    last: Option<(LaneId, Span)>,
    by_sender: FxHashMap<LaneId, Sender>,
    receives: u64,
    /// How often it has clearly waited, and how often the next message was pending meanwhile.
    waits: u64,
    passed_over: u64,
    changes_of_order: u64,
}

fn is_for_message(edge: &&Edge) -> bool {
    edge.meeting.count == 0 && matches!(edge.kind, WaitKind::LateSender | WaitKind::Polling)
}

impl ReceiveOrder {
    /// Notes a wait with its edges.
    #[inline]
    pub fn add(&mut self, edges: &[Edge], wait: Span) {
        for edge in edges.iter().filter(is_for_message) {
            let only = Senders::Only(edge.target.lane);
            let is_only = self.senders == Senders::None || self.senders == only;
            self.senders = if is_only { only } else { Senders::Several };
        }
        if let [edge] = edges
            && is_for_message(&edge)
            && !self.is_clearly_fixed()
        {
            self.add_receive(edge, wait);
        }
    }

    fn add_receive(&mut self, edge: &Edge, wait: Span) {
        let sender = edge.target.lane;
        self.span = if self.receives == 0 { wait } else { self.span.hull(wait) };
        self.receives += 1;
        self.waits += u64::from(wait.ns() > MAX_LATENCY_NS);
        let (last_sender, last_wait) = self.last.replace((sender, wait)).unwrap_or((sender, wait));
        let pending_since = edge.target.time.max(last_wait.start);
        if last_sender != sender && last_wait.end - pending_since > MAX_LATENCY_NS {
            self.passed_over += 1;
        }
        let known =
            self.by_sender.entry(sender).or_insert(Sender { messages: 0, follows: last_sender });
        known.messages += 1;
        self.changes_of_order += u64::from(known.follows != last_sender);
        known.follows = last_sender;
    }

    /// Most lanes show this soon, and then cost no more time or memory.
    fn is_clearly_fixed(&self) -> bool {
        self.passed_over >= MIN_RECEIVES && 4 * self.passed_over > self.waits
    }

    pub fn serves_whoever_is_ready(&self) -> bool {
        self.receives >= MIN_RECEIVES && self.passed_over <= self.waits / WAITS_PER_EXCEPTION
    }

    /// A lane that is always late passes over nothing, in whatever order it receives. So this asks
    /// for waits too.
    pub fn seems_to_use_wildcards(&self) -> bool {
        self.serves_whoever_is_ready() && self.waits >= MIN_RECEIVES && self.is_irregular()
    }

    pub fn is_irregular(&self) -> bool {
        self.by_sender.len() >= MIN_IRREGULAR_SENDERS
            && self.changes_of_order > self.receives / RECEIVES_PER_CHANGE
    }

    /// Returns each sender with the number of its messages, in no particular order.
    pub fn message_counts(&self) -> impl Iterator<Item = (LaneId, u64)> {
        self.by_sender.iter().map(|(&lane, sender)| (lane, sender.messages))
    }
}
