//! The wait states of point-to-point messages: Late Sender, Late Receiver, and waiting in probes.

use super::collector::Collector;
use super::completion::{Completion, Completions};
use super::dependency::{Arrival, Blocked, Dependency};
use crate::analysis::query::QueryContext;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{
    Endpoint, EventPosition, Message, RegionRole, Result, Time, UNKNOWN_BYTES, WaitKind,
};
use crate::store::Packed;

/// Messages are examined in batches of this size, so that their calls can be prefetched together.
const BATCH_SIZE: usize = 32;
/// Above this size, MPI libraries hold a message back until its receive is posted.
const MAX_EAGER_BYTES: u64 = 64 << 10;
/// A send that is posted this long before its receive, and lasts until then, did so by no chance.
const MIN_CLEAR_WAIT_NS: i64 = 10_000;

/// Finds the dependencies of the messages in the scope of `context`, with a collector for each
/// thread.
pub(super) fn find<C: Collector>(
    context: &QueryContext,

    completions: &Completions,
) -> Result<Vec<C>> {
    let workers = context.fold_records(Worker::<C>::default, |worker, message: Message| {
        if message.bounds().touches(context.scope.span) {
            worker.batch.push(message);
        }
        if worker.batch.len() == BATCH_SIZE {
            worker.examine_batch(completions);
        }
    })?;
    let mut results = Vec::new();
    for mut worker in workers {
        worker.examine_batch(completions);
        results.push(worker.collector);
    }
    Ok(results)
}

/// The state of one thread.
#[derive(Default)]
struct Worker<C> {
    batch: Vec<Message>,
    collector: C,
}

impl<C: Collector> Worker<C> {
    fn examine_batch(&mut self, completions: &Completions) {
        for message in &self.batch {
            prefetch_calls(completions.slice, message);
        }
        for message in &self.batch {
            examine(completions, message, &mut self.collector);
        }
        self.batch.clear();
    }
}

#[inline]
fn prefetch_calls(slice: &TimeSlice, message: &Message) {
    if let Some(send) = &message.send
        && let Some(receive) = &message.receive
    {
        slice.prefetch(receive.finish);
        slice.prefetch(if is_preposted(send, receive) { send.start } else { send.finish });
    }
}

#[inline]
fn examine(completions: &Completions, message: &Message, collector: &mut impl Collector) {
    let (Some(send), Some(receive)) = (&message.send, &message.receive) else {
        let [known_end, _] = message.endpoints();
        completions.note_missing_partner(known_end.finish, 0, collector);
        return;
    };
    if message.is_transfer() {
        return;
    }
    let matched = MatchedMessage { message, send, receive };
    if let Some(dependency) = matched.probing(completions, collector) {
        collector.add(dependency);
    }
    if let Some(dependency) = matched.on_sender(completions, collector) {
        collector.add(dependency);
    }
    if let Some(dependency) = matched.on_receiver(completions, collector) {
        collector.add(dependency);
    }
}

/// Returns whether the receive is posted before any call that could wait for it: no later than the
/// start of a send that completes in a later call.
#[inline]
fn is_preposted(send: &Endpoint, receive: &Endpoint) -> bool {
    receive.start.time <= send.start.time
        && send.finish.lane == send.start.lane
        && send.finish.enter_index > send.start.enter_index
}

/// A point-to-point message of which both ends are recorded.
struct MatchedMessage<'a> {
    message: &'a Message,
    send: &'a Endpoint,
    receive: &'a Endpoint,
}

impl MatchedMessage<'_> {
    /// The probes before the receive wait until the send call is entered.
    #[inline(always)]
    fn probing(
        &self,
        completions: &Completions,
        collector: &mut impl Collector,
    ) -> Option<Dependency> {
        let probing = completions.polls.probing_before(completions.slice, self.receive.start)?;
        let sent = entry_of(completions.slice, self.send.start);
        if !probing.blocked.lasts_until(sent.time) {
            // The probe has failed, or has found another message.
            return None;
        }
        collector.note_known_partner(probing.blocked.call?.region);
        let dependency = Dependency::new(probing.kind, probing.blocked, sent);
        let dependency = dependency.on(self.message.comm).inferred();
        Some(Dependency { tag: self.message.tag, known_at: probing.received, ..dependency })
    }

    /// Late Sender: the call that completes the receive waits until the send call is entered.
    #[inline(always)]
    fn on_sender<C: Collector>(
        &self,
        completions: &Completions,
        collector: &mut C,
    ) -> Option<Dependency> {
        let completion = completions.of_receive(self.receive.finish, collector)?;
        if !C::WANTS_ALL && self.send.start.time <= completion.blocked.span.start {
            return None;
        }
        let sent = entry_of(completions.slice, self.send.start);
        Some(self.dependency(WaitKind::LateSender, completion, sent))
    }

    /// Late Receiver: the call that completes the send waits until the receive is posted.
    #[inline(always)]
    fn on_receiver<C: Collector>(
        &self,
        completions: &Completions,
        collector: &mut C,
    ) -> Option<Dependency> {
        let slice = completions.slice;
        if !slice.span.contains(self.send.finish.time) {
            return None;
        }
        let is_certain = C::WANTS_ALL && self.always_needs_receiver(slice);
        if !is_certain && is_preposted(self.send, self.receive) {
            return None;
        }
        let completion = completions.of_send(self.send.finish, collector)?;
        if !is_certain && self.receive.start.time <= completion.blocked.span.start {
            return None;
        }
        let posted = entry_of(slice, self.receive.start);
        let blocked = completion.blocked;
        let has_needed_receiver = if is_certain {
            blocked.lasts_until(posted.time)
        } else if C::WANTS_ALL {
            posted.time < blocked.latest_end()
                && self.has_clearly_waited(slice, blocked, posted.time)
        } else {
            posted.time < blocked.latest_end()
        };
        has_needed_receiver.then(|| self.dependency(WaitKind::LateReceiver, completion, posted))
    }

    /// Returns whether the send cannot be complete before its receive is posted, whatever the times.
    #[inline]
    fn always_needs_receiver(&self, slice: &TimeSlice) -> bool {
        let bytes = self.message.bytes;
        (bytes > MAX_EAGER_BYTES && bytes != UNKNOWN_BYTES)
            || slice.role_at(self.send.start).sends_synchronously()
    }

    /// A receive can also be posted by chance while a send lasts, or while a call that completes
    /// several operations waits for another.
    fn has_clearly_waited(&self, slice: &TimeSlice, blocked: Blocked, posted: Time) -> bool {
        let wait_ns = posted - blocked.span.start;
        let role = slice.role_at(self.send.finish);
        let may_wait_for_more = matches!(role, RegionRole::WaitAll | RegionRole::SendReceive);
        wait_ns >= MIN_CLEAR_WAIT_NS && (!may_wait_for_more || blocked.span.end - posted <= wait_ns)
    }

    #[inline(always)]
    fn dependency(&self, kind: WaitKind, completion: Completion, arrival: Arrival) -> Dependency {
        let dependency = Dependency::new(completion.kind_for(kind), completion.blocked, arrival);
        let is_inferred = self.message.is_inferred || completion.is_inferred();
        Dependency { tag: self.message.tag, is_inferred, ..dependency.on(self.message.comm) }
    }
}

#[inline(always)]
fn entry_of(slice: &TimeSlice, position: EventPosition) -> Arrival {
    Arrival::entering(position, slice.entry_time(position))
}
