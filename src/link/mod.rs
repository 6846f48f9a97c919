//! Joins lanes: sends to their receives, and the members of each collective to one another.
//!
//! Each process's exchanges become halves of messages and members of collectives, which are spilled
//! to scratch files in buckets. Each bucket is then joined on its own, in bounded memory.

mod collectives;
mod epochs;
mod guesses;
mod handles;
mod messages;
mod packed_exchange;
mod peers;
mod piece;
mod queue;
mod requests;
mod router;
mod spill;
mod threads;
mod windows;

pub(crate) use requests::Process;
pub(crate) use router::{Bucket, Router};
pub(crate) use threads::{Deferred, merge_threads};

use crate::model::{Cancel, Definitions, Diagnostics, Result};
use crate::store::{LinkWriter, SegmentWriter};

/// What one worker needs to join buckets.
pub(crate) struct Joiner<'w, 's> {
    pub definitions: &'w Definitions,
    pub links: &'w mut LinkWriter,
    pub out: &'w mut SegmentWriter<'s>,
    pub scratch: &'w mut SegmentWriter<'s>,
    pub memory_bytes: usize,
    pub cancel: &'w Cancel,
    pub diagnostics: Diagnostics,
    /// Start it as `None`. It is there while a bucket with wildcard receives is joined.
    pub leftovers: Option<guesses::Leftovers>,
}

impl Joiner<'_, '_> {
    pub fn join(mut self, bucket: &Bucket) -> Result<Diagnostics> {
        self.leftovers = (!bucket.wildcards.is_empty()).then(|| guesses::Leftovers::new(&self));
        messages::join(&mut self, &bucket.sends, &bucket.receives, 0)?;
        if let Some(sends) = self.leftovers.take() {
            guesses::join(&mut self, sends, &bucket.wildcards)?;
        }
        epochs::join(&mut self, &bucket.pieces)?;
        collectives::join(&mut self, &bucket.members, 0)?;
        self.out.check().map(|()| self.diagnostics)
    }
}
