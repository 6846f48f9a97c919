//! Joins lanes: sends to their receives, and the members of each collective to one another.
//!
//! Each process's exchanges become halves of messages and members of collectives, which are spilled
//! to scratch files in buckets. Each bucket is then joined on its own, in bounded memory.

mod collectives;
mod handles;
mod messages;
mod peers;
mod queue;
mod requests;
mod router;
mod spill;
mod threads;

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
}

impl Joiner<'_, '_> {
    pub fn join(mut self, bucket: &Bucket) -> Result<Diagnostics> {
        messages::join(&mut self, &bucket.sends, &bucket.receives, 0)?;
        collectives::join(&mut self, &bucket.members, 0)?;
        self.out.check().map(|()| self.diagnostics)
    }
}
