//! Looks up calls that lie outside the time slice, such as the sends of a rank that runs far ahead.
//!
//! One such call costs a whole block. Its neighbours are mostly asked for next, so they are kept.

use crate::analysis::query::QueryContext;
use crate::model::{Call, EventPosition, LaneId, Result, Span};
use crate::store::Index;
use lru::LruCache;
use rustc_hash::FxBuildHasher;
use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};

/// The calls that are entered within this many events of a lane are kept together.
const EVENTS_PER_GROUP: u64 = 512;
const BYTES_PER_GROUP: usize = EVENTS_PER_GROUP as usize * size_of::<Call>();
/// The groups take at most one part in this many of a query's memory.
const MEMORY_DIVISOR: usize = 4;

/// Each group is sorted by the calls' entries.
type Groups = LruCache<(LaneId, u64), Vec<Call>, FxBuildHasher>;

pub(super) struct DistantCalls<'a> {
    index: &'a Index,
    /// One for each thread.
    groups: Vec<Mutex<Groups>>,
}

impl<'a> DistantCalls<'a> {
    pub fn new(context: &QueryContext<'a>) -> DistantCalls<'a> {
        let thread_count = rayon::current_num_threads();
        let capacity = context.memory_bytes / MEMORY_DIVISOR / thread_count / BYTES_PER_GROUP;
        let capacity = NonZeroUsize::MIN.saturating_add(capacity);
        let new_groups = |_| Mutex::new(Groups::with_hasher(capacity, FxBuildHasher));
        DistantCalls { index: context.index, groups: (0..thread_count).map(new_groups).collect() }
    }

    /// Gives the same answer as `LaneReader::call_around`.
    pub fn call_around(&self, position: EventPosition) -> Result<Option<Call>> {
        let thread = rayon::current_thread_index().unwrap_or(0) % self.groups.len();
        let mut groups = self.groups[thread].lock().unwrap_or_else(PoisonError::into_inner);
        let key = (position.lane, position.enter_index / EVENTS_PER_GROUP);
        let group = groups.get_or_insert_mut(key, Vec::new);
        if find(group, position).is_none() {
            self.read_neighbours(position, group)?;
        }
        Ok(find(group, position))
    }

    fn read_neighbours(&self, position: EventPosition, group: &mut Vec<Call>) -> Result<()> {
        let mut add = |call: Call| {
            if call.enter_index / EVENTS_PER_GROUP == position.enter_index / EVENTS_PER_GROUP {
                group.push(call);
            }
        };
        let reader = self.index.lane(position.lane);
        let instant = Span::through(position.time, position.time);
        reader.long_calls(instant, 0, &mut add)?;
        let is_around = |first, last| instant.touches(first, last);
        reader.short_calls_where(Span::ALL, is_around, &Default::default(), add)?;
        group.sort_by_key(|call| call.enter_index);
        group.dedup_by_key(|call| call.enter_index);
        Ok(())
    }
}

fn find(group: &[Call], position: EventPosition) -> Option<Call> {
    let found = group.binary_search_by_key(&position.enter_index, |call| call.enter_index).ok()?;
    Some(group[found])
}
