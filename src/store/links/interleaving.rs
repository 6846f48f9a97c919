//! Reorders messages so that a chunk covers a short time, even if each rank has few of them.
//!
//! Messages are matched one receiver after another. With thousands of ranks, a chunk would then
//! span much of the run, and every time range would have to decode most chunks.

use crate::model::Message;
use crate::store::disk::Packed;

/// The messages of this many receivers are interleaved.
const RECEIVERS: usize = 64;
/// So many of one receiver stay together, because each is stored as its difference from an earlier.
const MESSAGES_PER_TURN: usize = 4;
const MAX_MESSAGES: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Interleaving {
    messages: Vec<Message>,
    receiver_count: usize,
}

impl Interleaving {
    /// Gives earlier messages to `write` once it has enough of them.
    pub fn push(&mut self, message: &Message, write: impl FnMut(&Message)) {
        let is_new_receiver = self.messages.last().is_none_or(|last| last.to != message.to);
        let has_all_receivers = is_new_receiver && self.receiver_count == RECEIVERS;
        if has_all_receivers || self.messages.len() == MAX_MESSAGES {
            self.flush(write);
        }
        self.receiver_count += usize::from(is_new_receiver);
        self.messages.push(*message);
    }

    pub fn flush(&mut self, write: impl FnMut(&Message)) {
        let by_receiver = self.messages.chunk_by(|a, b| a.to == b.to);
        let mut turns: Vec<&[Message]> =
            by_receiver.flat_map(|messages| messages.chunks(MESSAGES_PER_TURN)).collect();
        turns.sort_by_cached_key(|turn| turn[0].bounds().last);
        turns.into_iter().flatten().for_each(write);
        self.messages.clear();
        self.receiver_count = 0;
    }
}
