//! The wait states of point-to-point messages: Late Sender, Late Receiver, and waiting in probes.

use super::completion::{Completion, Completions};
use super::dependency::Dependency;
use super::detected::Detected;
use crate::analysis::query::QueryContext;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{Endpoint, EventPosition, Message, Result, Time, Wait, WaitKind};

/// Messages are examined in batches of this size, so that their calls can be prefetched together.
const BATCH_SIZE: usize = 32;

/// Finds the waits for the messages in the scope of `context`. Returns one result for each thread.
pub(super) fn find(context: &QueryContext, completions: &Completions) -> Result<Vec<Detected>> {
    let workers = context.fold_records(Worker::default, |worker, message| {
        worker.batch.push(message);
        if worker.batch.len() == BATCH_SIZE {
            worker.examine_batch(completions);
        }
    })?;
    let mut results = Vec::new();
    for mut worker in workers {
        worker.examine_batch(completions);
        results.push(worker.detected);
    }
    Ok(results)
}

/// The state of one thread.
#[derive(Default)]
struct Worker {
    batch: Vec<Message>,
    detected: Detected,
}

impl Worker {
    fn examine_batch(&mut self, completions: &Completions) {
        for message in &self.batch {
            prefetch_calls(completions.slice, message);
        }
        for message in &self.batch {
            examine(completions, message, &mut self.detected);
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
fn examine(completions: &Completions, message: &Message, detected: &mut Detected) {
    let (Some(send), Some(receive)) = (&message.send, &message.receive) else {
        let [known_end, _] = message.endpoints();
        completions.note_missing_partner(known_end.finish, 0, detected);
        return;
    };
    if message.is_transfer() {
        return;
    }
    let matched = MatchedMessage { message, send, receive };
    if let Some(wait) = matched.probing(completions, detected) {
        detected.add_or_merge(wait);
    }
    if let Some(wait) = matched.late_sender(completions, detected) {
        detected.add_or_merge(wait);
    }
    if let Some(wait) = matched.late_receiver(completions, detected) {
        detected.add_or_merge(wait);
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
    fn probing(&self, completions: &Completions, detected: &mut Detected) -> Option<Wait> {
        let probing = completions.polls.probing_before(completions.slice, self.receive.start)?;
        let sent = completions.slice.entry_time(self.send.start);
        if !probing.blocked.lasts_until(sent) {
            // The probe has failed, or has found another message.
            return None;
        }
        detected.partners.add_known(probing.blocked.call?.region);
        let dependency = Dependency::new(probing.kind, probing.blocked, self.send.start.lane, sent);
        let wait = dependency.on(self.message.comm).inferred().to_wait()?;
        Some(Wait { tag: self.message.tag, resumed: wait.resumed.max(probing.received), ..wait })
    }

    /// Late Sender: the call that completes the receive waits until the send call is entered.
    #[inline(always)]
    fn late_sender(&self, completions: &Completions, detected: &mut Detected) -> Option<Wait> {
        let completion = completions.of_receive(self.receive.finish, detected)?;
        if self.send.start.time <= completion.blocked.span.start {
            return None;
        }
        let sent = completions.slice.entry_time(self.send.start);
        self.wait_of(WaitKind::LateSender, completion, self.send.start, sent)
    }

    /// Late Receiver: the call that completes the send waits until the receive is posted.
    #[inline(always)]
    fn late_receiver(&self, completions: &Completions, detected: &mut Detected) -> Option<Wait> {
        if is_preposted(self.send, self.receive) {
            return None;
        }
        let completion = completions.of_send(self.send.finish, detected)?;
        if self.receive.start.time <= completion.blocked.span.start {
            return None;
        }
        let posted = completions.slice.entry_time(self.receive.start);
        if posted >= completion.blocked.latest_end() {
            // The send returned without the receive, so it did not depend on it.
            return None;
        }
        self.wait_of(WaitKind::LateReceiver, completion, self.receive.start, posted)
    }

    #[inline(always)]
    fn wait_of(
        &self,
        kind: WaitKind,
        completion: Completion,
        partner: EventPosition,
        arrival: Time,
    ) -> Option<Wait> {
        let kind = completion.kind_for(kind);
        let dependency = Dependency::new(kind, completion.blocked, partner.lane, arrival);
        let wait = dependency.on(self.message.comm).to_wait()?;
        let is_inferred = self.message.is_inferred || completion.is_inferred();
        Some(Wait { tag: self.message.tag, is_inferred, ..wait })
    }
}
